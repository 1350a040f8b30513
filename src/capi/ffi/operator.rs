//! What lies behind a `CompMatr`, `DiagMatr`, `FullStateDiagMatr`, `SuperOp` or `KrausMap`.
//!
//! The user owns the host elements as much as we do, and may write them between calls. Writing or setting an
//! operator while another thread applies it is the user's data race, as it is in QuEST.

use super::handles::{self, Flag, Flags};
use super::pointers;
use crate::device::{Amps, Device, DeviceSlice, Fill, Operand, Storage};
use crate::error::{Place, Result};
use crate::precision::{Amp, C64, ZERO};
use crate::sim::operators::{Form, Property, write_superoperator};
use crate::sim::{Deployment, Dimensions, Request, environment, ranks, settings};
use crate::sys::memory;
use crate::{ensure, invalid};
use std::ffi::c_int;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// Each is named after its struct, and messages rely on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    CompMatr,
    DiagMatr,
    FullStateDiagMatr,
    SuperOp,
    KrausMap,
}

impl Kind {
    /// The logarithm of the number of stored elements.
    pub(crate) fn index_bits(self, num_qubits: c_int) -> Result<u32> {
        let (per_qubit, verb) = match self {
            Self::DiagMatr | Self::FullStateDiagMatr => (1, "target"),
            Self::CompMatr => (2, "target"),
            Self::SuperOp | Self::KrausMap => (4, "act upon"),
        };
        ensure!(num_qubits > 0, "Invalid number of qubits ({num_qubits}): a {self:?} must {verb} one or more qubits.");
        let bits = per_qubit * num_qubits as u64;
        let too_large = |why| invalid!("A {self:?} of {num_qubits} qubits has 2^{bits} elements, so {why}.");
        if bits >= 63 {
            Err(too_large(
                "the matrix would contain more elements than the maximum which can be addressed by the qindex type",
            ))?;
        }
        let bytes = size_of::<Amp>().checked_mul(1 << bits).filter(|&bytes| isize::try_from(bytes).is_ok());
        bytes.ok_or_else(|| too_large("the necessary memory would overflow size_t"))?;
        Ok(bits as u32)
    }
}

pub struct Operator {
    kind: Kind,
    num_qubits: u32,
    index_bits: u32,
    deployment: Deployment,
    backend: Mutex<Box<dyn Device>>,
    storage: Storage,
    /// Empty for a diagonal.
    rows: Vec<*mut Amp>,
    kraus: KrausMatrices,
    flags: Arc<Flags>,
}

// SAFETY: the pointers lead only to memory that the operator owns and never moves.
unsafe impl Send for Operator {}
// SAFETY: as above, and the module's comment says who may write that memory when.
unsafe impl Sync for Operator {}

/// The matrices lie end to end. Other kinds of operator have none.
#[derive(Default)]
struct KrausMatrices {
    elements: Vec<Amp>,
    rows: Vec<*mut Amp>,
    matrices: Vec<*mut *mut Amp>,
}

impl KrausMatrices {
    fn new(count: usize, num_rows: usize) -> Result<Self> {
        let bytes_each = num_rows * num_rows * size_of::<Amp>() + (num_rows + 1) * size_of::<usize>();
        memory::require(count as u128 * bytes_each as u128)?;
        let mut elements = vec![Amp::ZERO; count * num_rows * num_rows];
        let mut rows = row_starts(elements.as_mut_ptr(), count * num_rows, num_rows);
        let matrices = row_starts(rows.as_mut_ptr(), count, num_rows);
        Ok(Self { elements, rows, matrices })
    }
}

fn row_starts<T>(first: *mut T, count: usize, len: usize) -> Vec<*mut T> {
    (0..count).map(|row| first.wrapping_add(row * len)).collect()
}

impl Operator {
    pub fn flags(&self) -> &Arc<Flags> {
        &self.flags
    }

    /// A zero operator that every rank holds whole, and also on the GPU if the environment has one.
    pub(crate) fn create(kind: Kind, num_qubits: c_int, num_kraus_matrices: usize) -> Result<Arc<Self>> {
        let gpu = Some(environment::current()?.deployment.gpu);
        Self::create_with(
            kind,
            num_qubits,
            num_kraus_matrices,
            Request { gpu, distributed: Some(false), threaded: None },
        )
    }

    pub(crate) fn create_with(kind: Kind, num_qubits: c_int, num_kraus: usize, request: Request) -> Result<Arc<Self>> {
        let index_bits = kind.index_bits(num_qubits)?;
        let num_ranks = environment::current()?.num_ranks;
        ensure!(
            request.distributed != Some(true) || index_bits >= num_ranks.ilog2(),
            "With {num_qubits} qubits on {num_ranks} nodes, each node would contain fewer than one element."
        );
        let deployment = request.resolve(Dimensions { num_qubits: index_bits, is_density: false })?;
        let mut backend = deployment.allocate(index_bits)?;
        backend.fill(&Fill::Constant(ZERO))?;
        let storage = backend.storage();
        // Unlike a register's, an operator's host mirror is always in use.
        backend.transfer(crate::device::Transfer::Download(0..1 << storage.split.local_qubits))?;
        let num_rows = if matches!(kind, Kind::DiagMatr | Kind::FullStateDiagMatr) { 0 } else { 1 << (index_bits / 2) };
        let operator = Arc::new(Self {
            kind,
            num_qubits: num_qubits as u32,
            index_bits,
            deployment,
            backend: Mutex::new(backend),
            storage,
            rows: row_starts(storage.host, num_rows, num_rows),
            kraus: if num_kraus > 0 { KrausMatrices::new(num_kraus, 1 << num_qubits)? } else { Default::default() },
            flags: Flags::new(),
        });
        handles::insert_with(operator.clone(), operator.flags.clone(), Flag::Synced);
        Ok(operator)
    }

    /// The live operator that a struct with these fields names. A Kraus map also serves as its superoperator.
    pub(crate) fn find(kind: Kind, num_qubits: c_int, synced: *mut c_int, host: *mut Amp) -> Result<Arc<Self>> {
        let found = handles::find::<Self>(synced).filter(|found| {
            (found.kind == kind || (found.kind, kind) == (Kind::KrausMap, Kind::SuperOp))
                && (found.num_qubits as c_int, found.storage.host) == (num_qubits, host)
        });
        found.ok_or_else(|| {
            invalid!(
                "Invalid {kind:?}: it has invalid fields (numQubits={num_qubits}), so it was destroyed, altered or not \
                 created by create{kind:?}."
            )
        })
    }

    pub(crate) fn destroy(&self, kind: Kind) -> Result<()> {
        ensure!(self.kind == kind, "This {kind:?} belongs to a KrausMap, and is freed by destroyKrausMap.");
        handles::remove(self.flags.pointer(Flag::Synced));
        Ok(())
    }

    /// The qubits that the user targets with it.
    pub fn num_qubits(&self) -> u32 {
        self.num_qubits
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn form(&self) -> Form {
        if self.rows.is_empty() { Form::Diagonal } else { Form::Dense }
    }

    pub fn deployment(&self) -> Deployment {
        self.deployment
    }

    pub(crate) fn storage(&self) -> Storage {
        self.storage
    }

    pub(crate) fn rows(&self) -> &[*mut Amp] {
        &self.rows
    }

    pub(crate) fn kraus_matrices(&self) -> &[*mut *mut Amp] {
        &self.kraus.matrices
    }

    pub(crate) fn kraus_elements(&self) -> &[Amp] {
        &self.kraus.elements
    }

    /// The indices of the elements that this rank holds.
    pub(crate) fn share(&self) -> Result<Range<u64>> {
        let rank = if self.deployment.distributed { environment::current()?.rank.into() } else { 0_u64 };
        Ok(rank << self.storage.split.local_qubits..(rank + 1) << self.storage.split.local_qubits)
    }

    /// This rank's elements, in host memory. A channel's are those of its superoperator.
    pub fn elements(&self) -> &[Amp] {
        // SAFETY: the back end keeps this many initialised elements at this address.
        unsafe { std::slice::from_raw_parts(self.storage.host, 1 << self.storage.split.local_qubits) }
    }

    /// The elements for a back end at `reader`, from the GPU if both are there.
    pub fn operand(&self, reader: Place) -> Operand<'_> {
        let amps = if reader == Place::Gpu && self.deployment.gpu {
            let address = self.storage.device.addr() as u64;
            Amps::Gpu(DeviceSlice { address, len: 1 << self.storage.split.local_qubits, owner: PhantomData })
        } else {
            Amps::Host(self.elements().into())
        };
        Operand { num_qubits: self.index_bits, amps }
    }

    pub(crate) fn with_backend<T>(&self, body: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
        body(&mut **self.backend.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Adopts the host elements as they now are.
    pub(crate) fn sync(&self) -> Result<()> {
        self.sync_part(0..self.elements().len() as u64)
    }

    /// Adopts a range of this rank's host elements. If the copy fails, the operator is left unsynced.
    pub(crate) fn sync_part(&self, range: Range<u64>) -> Result<()> {
        self.flags.forget_properties();
        self.flags.set(Flag::Synced, false);
        self.with_backend(|backend| {
            backend.transfer(crate::device::Transfer::Upload(range)).and_then(|()| backend.finish())
        })?;
        self.flags.set(Flag::Synced, true);
        Ok(())
    }

    /// Copies the caller's rows over a dense operator's.
    pub(crate) unsafe fn set_rows(&self, from: *mut *mut Amp) -> Result<()> {
        copy_rows(checked_rows(from, self.rows.len())?, &self.rows);
        self.sync()
    }

    /// Copies the caller's matrices over a Kraus map's.
    pub(crate) unsafe fn set_kraus_matrices(&self, from: *mut *mut *mut Amp) -> Result<()> {
        let num_rows = 1 << self.num_qubits;
        let from = pointers::slice(from, self.kraus.matrices.len() as i64, "Kraus matrices")?;
        let from = from.iter().map(|&matrix| checked_rows(matrix, num_rows)).collect::<Result<Vec<_>>>()?;
        from.into_iter().zip(self.kraus.rows.chunks(num_rows)).for_each(|(from, to)| copy_rows(from, to));
        self.sync_kraus_matrices()
    }

    pub(crate) fn sync_kraus_matrices(&self) -> Result<()> {
        // SAFETY: as in `elements`, and no other reference to them is alive.
        let superoperator = unsafe { std::slice::from_raw_parts_mut(self.storage.host, 1 << self.index_bits) };
        write_superoperator(&self.kraus.elements, 1 << self.num_qubits, superoperator);
        self.sync()
    }

    /// Refuses an operator whose GPU copy was never written.
    pub(crate) fn opened(self: Arc<Self>) -> Result<Arc<Self>> {
        if self.deployment.gpu {
            self.require_synced()?;
        }
        Ok(self)
    }

    fn require_synced(&self) -> Result<()> {
        let kind = self.kind;
        ensure!(
            self.flags.get(Flag::Synced) == Some(true),
            "The {kind:?} has not been synced. Call set{kind:?}, or sync{kind:?} after writing its elements directly."
        );
        Ok(())
    }

    fn require(&self, property: Property, flag: Flag, elements: &[Amp]) -> Result<()> {
        let Some(epsilon) = settings::tolerance() else { return Ok(()) };
        let holds = match self.flags.get(flag) {
            Some(known) => known,
            None if self.deployment.distributed => ranks::all(property.holds(elements, self.form(), epsilon))?,
            None => property.holds(elements, self.form(), epsilon),
        };
        self.flags.set(flag, holds);
        if holds { Ok(()) } else { Err(property.lacking(epsilon)) }
    }

    pub fn require_unitary(&self) -> Result<()> {
        self.require(Property::Unitary, Flag::Unitary, self.elements())
    }

    /// For a diagonal, as are the next two.
    pub fn require_hermitian(&self) -> Result<()> {
        self.require(Property::Hermitian, Flag::Hermitian, self.elements())
    }

    pub fn require_finite_power(&self, exponent: C64) -> Result<()> {
        if exponent.im == 0.0 && exponent.re < 0.0 {
            self.require(Property::NonZero, Flag::NonZero, self.elements())?;
        }
        Ok(())
    }

    pub fn require_hermitian_power(&self, exponent: f64) -> Result<()> {
        self.require_hermitian()?;
        if exponent.fract() != 0.0 {
            self.require(Property::NonNegative, Flag::NonNegative, self.elements())?;
        }
        self.require_finite_power(exponent.into())
    }

    /// For a Kraus map. Until it is synced its superoperator is zero, on the CPU too.
    pub fn require_trace_preserving(&self) -> Result<()> {
        let property = Property::TracePreserving { num_rows: 1 << self.num_qubits };
        self.require(property, Flag::TracePreserving, &self.kraus.elements)?;
        self.require_synced()
    }
}

pub(crate) fn require_elements<T>(pointer: *mut T) -> Result<()> {
    ensure!(!pointer.is_null(), "The list of new elements was a null pointer.");
    Ok(())
}

pub(crate) unsafe fn checked_rows<'a>(rows: *mut *mut Amp, num_rows: usize) -> Result<&'a [*mut Amp]> {
    require_elements(rows)?;
    let rows = pointers::slice(rows, num_rows as i64, "rows")?;
    match rows.iter().position(|row| row.is_null()) {
        Some(row) => Err(invalid!("The list of rows contained a null pointer, at row {row}.")),
        None => Ok(rows),
    }
}

/// A matrix may be set from itself. Bytes are copied, so the caller's rows need no alignment.
unsafe fn copy_rows(from: &[*mut Amp], to: &[*mut Amp]) {
    let bytes = from.len() * size_of::<Amp>();
    from.iter().zip(to).for_each(|(from, to)| from.cast::<u8>().copy_to(to.cast(), bytes));
}
