//! Diagonal matrices filled from a Pauli sum, a function or nested lists. Each of these also syncs the matrix.

use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::operator::Operator;
use crate::capi::ffi::pointers;
use crate::capi::ffi::types::*;
use crate::device::{Coset, Fill};
use crate::error::Result;
use crate::op::PauliTerm;
use crate::qubits::{MAX_QUBITS, bit};
use crate::sim::operators::split_index;
use crate::sim::{Request, pauli};
use crate::{ensure, invalid};
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::Arc;

/// Fewer elements than this are not worth starting a thread for.
const MIN_ELEMENTS_PER_THREAD: usize = 1 << 16;

/// Creates the smallest full-state diagonal that equals `sum`, whose Paulis must all be I or Z.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createFullStateDiagMatrFromPauliStrSum(sum: PauliStrSum) -> FullStateDiagMatr {
    boundary("createFullStateDiagMatrFromPauliStrSum", || {
        let terms = diagonal_terms(&sum)?;
        let highest = pauli::support(&terms).checked_ilog2().unwrap_or(0);
        let created = FullStateDiagMatr::create(highest as c_int + 1, Request::AUTO)?;
        let matrix = created.find()?;
        set_to_terms(&matrix, &terms).inspect_err(|_| drop(matrix.destroy(matrix.kind())))?;
        Ok(created)
    })
}

/// Sets a full-state diagonal to `sum`, whose Paulis must all be I or Z.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setFullStateDiagMatrFromPauliStrSum(matrix: FullStateDiagMatr, sum: PauliStrSum) {
    boundary("setFullStateDiagMatrFromPauliStrSum", || set_to_terms(&*matrix.find()?, &diagonal_terms(&sum)?))
}

fn diagonal_terms(sum: &PauliStrSum) -> Result<Vec<PauliTerm>> {
    let terms = sum.terms()?;
    match terms.iter().position(|term| term.x != 0) {
        Some(term) => Err(invalid!("Term {term} of the PauliStrSum has an X or a Y, but a diagonal has only I and Z.")),
        None => Ok(terms),
    }
}

fn set_to_terms(matrix: &Operator, sum: &[PauliTerm]) -> Result<()> {
    pauli::require_within(sum, matrix.num_qubits())?;
    let everything = Coset { base: 0, generators: (0..matrix.num_qubits() as u8).map(bit).collect() };
    matrix.with_backend(|backend| {
        backend.fill(&Fill::Image { of: &everything, sum })?;
        backend.transfer(crate::device::Transfer::Download(0..matrix.elements().len() as u64))
    })?;
    matrix.sync_part(0..0)
}

/// Sets each element to `func(values)`. Variable `v` is the next `numQubitsPerVar[v]` bits of the element's index,
/// from the lowest, in two's complement if `areSigned` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setDiagMatrFromMultiVarFunc(
    matrix: DiagMatr,
    func: Option<unsafe extern "C-unwind" fn(values: *mut qindex) -> qcomp>,
    num_qubits_per_var: *mut c_int,
    num_vars: c_int,
    are_signed: c_int,
) {
    set_from_function("setDiagMatrFromMultiVarFunc", func, || {
        Variables::new(matrix.find()?, num_qubits_per_var, num_vars, are_signed)
    })
}

/// As `setDiagMatrFromMultiVarFunc`. For a large, multithreaded matrix, several threads call `func` at once.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setFullStateDiagMatrFromMultiVarFunc(
    matrix: FullStateDiagMatr,
    func: Option<unsafe extern "C-unwind" fn(values: *mut qindex) -> qcomp>,
    num_qubits_per_var: *mut c_int,
    num_vars: c_int,
    are_signed: c_int,
) {
    set_from_function("setFullStateDiagMatrFromMultiVarFunc", func, || {
        Variables::new(matrix.find()?, num_qubits_per_var, num_vars, are_signed)
    })
}

/// Sets each element to `lists[i0][i1]...`, through `numDims` levels of pointers that end in `qcomp`s. Index `d` is
/// the next `numQubitsPerDim[d]` bits of the element's index, from the lowest.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setDiagMatrFromMultiDimLists(
    matrix: DiagMatr,
    lists: *mut c_void,
    num_qubits_per_dim: *mut c_int,
    num_dims: c_int,
) {
    boundary("setDiagMatrFromMultiDimLists", || {
        Variables::new(matrix.find()?, num_qubits_per_dim, num_dims, 0)?.set_from_lists(lists)
    })
}

/// As `setDiagMatrFromMultiDimLists`. Every rank passes the same lists.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setFullStateDiagMatrFromMultiDimLists(
    matrix: FullStateDiagMatr,
    lists: *mut c_void,
    num_qubits_per_dim: *mut c_int,
    num_dims: c_int,
) {
    boundary("setFullStateDiagMatrFromMultiDimLists", || {
        Variables::new(matrix.find()?, num_qubits_per_dim, num_dims, 0)?.set_from_lists(lists)
    })
}

/// The user's function runs between two boundaries, so that it may throw or call the library.
unsafe fn set_from_function(
    name: &str,
    func: Option<unsafe extern "C-unwind" fn(*mut qindex) -> qcomp>,
    check: impl FnOnce() -> Result<Variables>,
) {
    let mut checked = None;
    boundary(name, || {
        checked = Some((check()?, func.ok_or_else(|| invalid!("A null pointer was given for the function."))?));
        Ok(())
    });
    let Some((variables, func)) = checked else { return };
    let (share, matrix) = (variables.share.clone(), &variables.matrix);
    let fill = |part| variables.fill(part, |values| func(values.as_mut_ptr()));
    let len = matrix.elements().len();
    let threads = crate::sys::pool::num_threads().min(len / MIN_ELEMENTS_PER_THREAD);
    if threads > 1
        && matrix.deployment().threaded
        && matrix.kind() == crate::capi::ffi::operator::Kind::FullStateDiagMatr
    {
        let step = len.div_ceil(threads);
        std::thread::scope(|scope| {
            for start in share.clone().step_by(step) {
                scope.spawn(move || fill(start..share.end.min(start + step as u64)));
            }
        });
    } else {
        fill(share);
    }
    boundary(name, move || variables.matrix.sync())
}

/// A diagonal whose index is split among variables.
struct Variables {
    matrix: Arc<Operator>,
    share: Range<u64>,
    widths: Vec<c_int>,
    signed: bool,
}

impl Variables {
    unsafe fn new(matrix: Arc<Operator>, widths: *mut c_int, count: c_int, signed: c_int) -> Result<Self> {
        let num_qubits = matrix.num_qubits() as c_int;
        ensure!((1..=num_qubits).contains(&count), "Invalid number of variables ({count}): give 1 to {num_qubits}.");
        let widths = pointers::slice(widths, count, "numbers of qubits")?.to_vec();
        ensure!(
            widths.iter().all(|width| (1..=num_qubits).contains(width)) && widths.iter().sum::<c_int>() == num_qubits,
            "Invalid numbers of qubits {widths:?}: each must be positive, and they must add up to the matrix's {num_qubits}."
        );
        ensure!(matches!(signed, 0 | 1), "Invalid areSigned flag ({signed}): it must be 0 or 1.");
        Ok(Self { share: matrix.share()?, matrix, widths, signed: signed == 1 })
    }

    /// `part` lies in this rank's share, and no one else is using it.
    unsafe fn fill(&self, part: Range<u64>, element: impl Fn(&mut [qindex]) -> qcomp) {
        let values = &mut [0; MAX_QUBITS][..self.widths.len()];
        for index in part {
            split_index(index, &self.widths, self.signed, values);
            self.matrix.storage().host.add((index - self.share.start) as usize).write(element(values));
        }
    }

    unsafe fn set_from_lists(&self, lists: *mut c_void) -> Result<()> {
        require_lists(lists, &self.widths)?;
        self.fill(self.share.clone(), |indices| {
            let (&last, outer) = indices.split_last().expect("there is a variable");
            let innermost = outer.iter().fold(lists, |list, &index| *list.cast::<*mut c_void>().add(index as usize));
            innermost.cast::<qcomp>().add(last as usize).read_unaligned()
        });
        self.matrix.sync()
    }
}

unsafe fn require_lists(list: *mut c_void, widths: &[c_int]) -> Result<()> {
    let lists = pointers::slice(list.cast::<*mut c_void>(), 1_i64 << widths[0], "lists, or for one inside them");
    match &widths[1..] {
        [] if !list.is_null() => Ok(()),
        inner => lists?.iter().try_for_each(|&list| require_lists(list, inner)),
    }
}
