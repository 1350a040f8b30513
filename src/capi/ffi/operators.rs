//! From a `CompMatr`, `DiagMatr`, `FullStateDiagMatr`, `SuperOp` or `KrausMap` to its [`Operator`], and back.
//!
//! The program owns the host elements as much as we do, and may write them between calls. Writing or setting an
//! operator while another thread applies it is its data race, as it is in QuEST.

use super::types::*;
use super::{handles, pointers};
use crate::error::Result;
use crate::sim::operators::{Flag, Form, Kind, Matrix, Operator};
use crate::sim::settings;
use crate::sys::memory;
use crate::{ensure, invalid};
use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::sync::Arc;

/// An operator, and the lists of pointers through which C indexes it.
struct Indexed {
    operator: UnsafeCell<Operator>,
    /// Empty for a diagonal.
    rows: Vec<*mut qcomp>,
    kraus_rows: Vec<*mut qcomp>,
    kraus_matrices: Vec<*mut *mut qcomp>,
}

// SAFETY: the pointers lead only to memory that the operator owns and never moves.
unsafe impl Send for Indexed {}
// SAFETY: as above, and the module's comment says who may write that memory when.
unsafe impl Sync for Indexed {}

/// An operator that a program holds. It outlives this, even if another thread destroys it.
pub struct Held(Arc<Indexed>);

impl std::ops::Deref for Held {
    type Target = Operator;

    fn deref(&self) -> &Operator {
        // SAFETY: see the module's comment.
        unsafe { &*self.0.operator.get() }
    }
}

impl std::ops::DerefMut for Held {
    fn deref_mut(&mut self) -> &mut Operator {
        // SAFETY: see the module's comment.
        unsafe { &mut *self.0.operator.get() }
    }
}

/// Pointers to the runs of `len` among the `total` items at `first`.
fn row_starts<T>(first: *mut T, total: usize, len: usize) -> Result<Vec<*mut T>> {
    memory::collect((0..total).step_by(len).map(|start| first.wrapping_add(start)))
}

impl Held {
    pub fn adopt(mut operator: Operator) -> Result<Self> {
        let (side, flags) = (1 << operator.num_qubits(), operator.flags.clone());
        let num_dense = if operator.form() == Form::Dense { operator.elements().len() } else { 0 };
        let rows = row_starts(operator.stored.storage().host, num_dense, operator.num_rows() as usize)?;
        let mut kraus_rows = row_starts(operator.kraus.as_mut_ptr(), operator.kraus.len(), side)?;
        let kraus_matrices = row_starts(kraus_rows.as_mut_ptr(), kraus_rows.len(), side)?;
        let indexed = Arc::new(Indexed { operator: operator.into(), rows, kraus_rows, kraus_matrices });
        handles::insert_with(indexed.clone(), flags, Flag::Synced);
        Ok(Self(indexed))
    }

    /// The live operator that a struct with these fields names. A Kraus map also serves as its superoperator.
    fn find(kind: Kind, num_qubits: c_int, synced: *mut c_int, host: *mut qcomp) -> Result<Self> {
        let found = handles::find(synced).map(Self).filter(|found| {
            (found.kind() == kind || (found.kind(), kind) == (Kind::KrausMap, Kind::SuperOp))
                && (found.num_qubits() as c_int, found.stored.storage().host) == (num_qubits, host)
        });
        found.ok_or_else(|| {
            invalid!(
                "Invalid {kind:?}: it has invalid fields (numQubits={num_qubits}), so it was destroyed, altered or not \
                 created by create{kind:?}."
            )
        })
    }

    pub fn destroy(self, kind: Kind) -> Result<()> {
        ensure!(self.kind() == kind, "This {kind:?} belongs to a KrausMap, and is freed by destroyKrausMap.");
        handles::remove(self.flag(Flag::Synced));
        Ok(())
    }

    fn flag(&self, flag: Flag) -> *mut c_int {
        self.flags.cell(flag).as_ptr()
    }

    /// Copies the caller's elements over a diagonal's, which they may lie among.
    pub unsafe fn set_diagonal(mut self, start: qindex, elements: *mut qcomp, count: qindex) -> Result<()> {
        self.range(start, count)?;
        require_elements(elements)?;
        let elements = pointers::apart_from(self.elements().as_ptr_range(), elements, count, "elements")?;
        self.set(start, &elements)
    }

    /// Copies the caller's rows over a dense operator's.
    pub unsafe fn set_rows(mut self, from: *mut *mut qcomp) -> Result<()> {
        copy_rows(checked_rows(from, self.0.rows.len())?, &self.0.rows);
        self.sync_stored()
    }

    /// Copies the caller's matrices over a Kraus map's.
    pub unsafe fn set_kraus_matrices(mut self, from: *mut *mut *mut qcomp) -> Result<()> {
        let side = 1 << self.num_qubits();
        let from = pointers::slice(from, self.0.kraus_matrices.len() as i64, "Kraus matrices")?;
        from.iter().try_for_each(|&matrix| checked_rows(matrix, side).map(drop))?;
        for (&matrix, to) in from.iter().zip(self.0.kraus_rows.chunks(side)) {
            copy_rows(checked_rows(matrix, side)?, to);
        }
        self.sync()
    }
}

pub fn require_elements<T>(pointer: *mut T) -> Result<()> {
    ensure!(!pointer.is_null(), "The list of new elements was a null pointer.");
    Ok(())
}

pub unsafe fn checked_rows<'a>(rows: *mut *mut qcomp, num_rows: usize) -> Result<&'a [*mut qcomp]> {
    require_elements(rows)?;
    let rows = pointers::slice(rows, num_rows as i64, "rows")?;
    match rows.iter().position(|row| row.is_null()) {
        Some(row) => Err(invalid!("The list of rows contained a null pointer, at row {row}.")),
        None => Ok(rows),
    }
}

/// A matrix may be set from itself. Bytes are copied, so the caller's rows need no alignment.
unsafe fn copy_rows(from: &[*mut qcomp], to: &[*mut qcomp]) {
    let bytes = from.len() * size_of::<qcomp>();
    from.iter().zip(to).for_each(|(from, to)| from.cast::<u8>().copy_to(to.cast(), bytes));
}

/// A struct that points to an operator.
pub trait Pointing {
    fn showing(held: &Held) -> Self;

    fn find(&self) -> Result<Held>;

    /// For use: this refuses an operator whose GPU copy was never written.
    fn open(&self) -> Result<Held> {
        let held = self.find()?;
        if held.deployment().gpu { held.require_synced().map(|()| held) } else { Ok(held) }
    }
}

impl Pointing for CompMatr {
    fn showing(held: &Held) -> Self {
        Self {
            numQubits: held.num_qubits() as c_int,
            numRows: held.num_rows() as qindex,
            isApproxUnitary: held.flag(Flag::Unitary),
            isApproxHermitian: held.flag(Flag::Hermitian),
            wasGpuSynced: held.flag(Flag::Synced),
            cpuElems: held.0.rows.as_ptr().cast_mut(),
            cpuElemsFlat: held.stored.storage().host,
            gpuElemsFlat: held.stored.storage().device,
        }
    }

    fn find(&self) -> Result<Held> {
        Held::find(Kind::CompMatr, self.numQubits, self.wasGpuSynced, self.cpuElemsFlat)
    }
}

impl Pointing for DiagMatr {
    fn showing(held: &Held) -> Self {
        Self {
            numQubits: held.num_qubits() as c_int,
            numElems: held.num_rows() as qindex,
            isApproxUnitary: held.flag(Flag::Unitary),
            isApproxHermitian: held.flag(Flag::Hermitian),
            isApproxNonZero: held.flag(Flag::NonZero),
            isStrictlyNonNegative: held.flag(Flag::NonNegative),
            wasGpuSynced: held.flag(Flag::Synced),
            cpuElems: held.stored.storage().host,
            gpuElems: held.stored.storage().device,
        }
    }

    fn find(&self) -> Result<Held> {
        Held::find(Kind::DiagMatr, self.numQubits, self.wasGpuSynced, self.cpuElems)
    }
}

impl Pointing for FullStateDiagMatr {
    fn showing(held: &Held) -> Self {
        Self {
            numQubits: held.num_qubits() as c_int,
            numElems: held.num_rows() as qindex,
            isGpuAccelerated: held.deployment().gpu.into(),
            isMultithreaded: held.deployment().threaded.into(),
            isDistributed: held.deployment().distributed.into(),
            numElemsPerNode: held.elements().len() as qindex,
            isApproxUnitary: held.flag(Flag::Unitary),
            isApproxHermitian: held.flag(Flag::Hermitian),
            isApproxNonZero: held.flag(Flag::NonZero),
            isStrictlyNonNegative: held.flag(Flag::NonNegative),
            wasGpuSynced: held.flag(Flag::Synced),
            cpuElems: held.stored.storage().host,
            gpuElems: held.stored.storage().device,
        }
    }

    fn find(&self) -> Result<Held> {
        Held::find(Kind::FullStateDiagMatr, self.numQubits, self.wasGpuSynced, self.cpuElems)
    }
}

impl Pointing for SuperOp {
    fn showing(held: &Held) -> Self {
        Self {
            numQubits: held.num_qubits() as c_int,
            numRows: held.num_rows() as qindex,
            cpuElems: held.0.rows.as_ptr().cast_mut(),
            cpuElemsFlat: held.stored.storage().host,
            gpuElemsFlat: held.stored.storage().device,
            wasGpuSynced: held.flag(Flag::Synced),
        }
    }

    fn find(&self) -> Result<Held> {
        Held::find(Kind::SuperOp, self.numQubits, self.wasGpuSynced, self.cpuElemsFlat)
    }
}

impl Pointing for KrausMap {
    fn showing(held: &Held) -> Self {
        Self {
            numQubits: held.num_qubits() as c_int,
            numMatrices: held.0.kraus_matrices.len() as c_int,
            numRows: 1 << held.num_qubits(),
            matrices: held.0.kraus_matrices.as_ptr().cast_mut(),
            superop: SuperOp::showing(held),
            isApproxCPTP: held.flag(Flag::TracePreserving),
        }
    }

    fn find(&self) -> Result<Held> {
        let map = Held::find(Kind::KrausMap, self.numQubits, self.superop.wasGpuSynced, self.superop.cpuElemsFlat)?;
        let (stated, actual) = (self.numMatrices, map.0.kraus_matrices.len() as c_int);
        ensure!(
            stated == actual,
            "Invalid KrausMap: it has invalid fields (numMatrices={stated}, created as {actual})."
        );
        Ok(map)
    }
}

/// Gives a matrix that is held by value an `open`, like that of the others.
macro_rules! by_value {
    ($($type:ident, $qubits:literal, $size:ident => $elements:ty;)+) => {
        $(impl $type {
            #[inline]
            pub fn open(&self) -> Result<$elements> {
                ensure!(
                    (self.numQubits, self.$size) == ($qubits, 1 << $qubits) || !settings::validating(),
                    "Invalid {0} (numQubits={1}, {2}={3}). Was it made by get{0}?",
                    stringify!($type), self.numQubits, stringify!($size), self.$size
                );
                Ok(self.elems)
            }
        })+
    };
}

by_value! {
    CompMatr1, 1, numRows => [[qcomp; 2]; 2];
    CompMatr2, 2, numRows => [[qcomp; 4]; 4];
    DiagMatr1, 1, numElems => [qcomp; 2];
    DiagMatr2, 2, numElems => [qcomp; 4];
}
