//! Dense and diagonal matrices of any size, which start as zero and live until they are destroyed.

use crate::capi::ffi::boundary::{boundary, boundary_at_any_time};
use crate::capi::ffi::operators::{Held, Pointing, checked_rows, require_elements};
use crate::capi::ffi::pointers;
use crate::capi::ffi::types::*;
use crate::ensure;
use crate::error::Result;
use crate::sim::Request;
use crate::sim::operators::{Kind, Operator};
use std::ffi::{c_char, c_int};

pub(super) fn create<T: Pointing>(kind: Kind, num_qubits: c_int, num_matrices: c_int, request: Request) -> Result<T> {
    Operator::zero(kind, num_qubits, num_matrices.into(), request).and_then(Held::adopt).map(|held| T::showing(&held))
}

/// Creates a dense matrix on `numQubits` qubits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createCompMatr(num_qubits: c_int) -> CompMatr {
    boundary("createCompMatr", || create(Kind::CompMatr, num_qubits, 1, Request::AUTO))
}

/// Creates a diagonal matrix on `numQubits` qubits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createDiagMatr(num_qubits: c_int) -> DiagMatr {
    boundary("createDiagMatr", || create(Kind::DiagMatr, num_qubits, 1, Request::AUTO))
}

/// Creates a diagonal matrix on all the qubits of a register, deployed as a state vector of that size would be.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createFullStateDiagMatr(num_qubits: c_int) -> FullStateDiagMatr {
    boundary("createFullStateDiagMatr", || create(Kind::FullStateDiagMatr, num_qubits, 1, Request::AUTO))
}

/// Creates a full-state diagonal with a chosen deployment. Each flag is 1, 0, or -1 for automatic.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createCustomFullStateDiagMatr(
    num_qubits: c_int,
    use_distrib: c_int,
    use_gpu_accel: c_int,
    use_multithread: c_int,
) -> FullStateDiagMatr {
    boundary("createCustomFullStateDiagMatr", || {
        create(
            Kind::FullStateDiagMatr,
            num_qubits,
            1,
            Request::from_flags(use_distrib, use_gpu_accel, use_multithread)?,
        )
    })
}

/// Frees a dense matrix. Gates that were already applied with it are not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroyCompMatr(matrix: CompMatr) {
    boundary_at_any_time("destroyCompMatr", || matrix.find()?.destroy(Kind::CompMatr))
}

/// Frees a diagonal matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroyDiagMatr(matrix: DiagMatr) {
    boundary_at_any_time("destroyDiagMatr", || matrix.find()?.destroy(Kind::DiagMatr))
}

/// Frees a full-state diagonal.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroyFullStateDiagMatr(matrix: FullStateDiagMatr) {
    boundary_at_any_time("destroyFullStateDiagMatr", || matrix.find()?.destroy(Kind::FullStateDiagMatr))
}

/// Call this after writing to `cpuElems`. It updates the GPU's copy, and forgets whether the matrix was unitary.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncCompMatr(matrix: CompMatr) {
    boundary("syncCompMatr", || matrix.find()?.sync())
}

/// Call this after writing to `cpuElems`. It updates the GPU's copy, and forgets the matrix's known properties.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncDiagMatr(matrix: DiagMatr) {
    boundary("syncDiagMatr", || matrix.find()?.sync())
}

/// Call this on every rank after writing to `cpuElems`, which holds that rank's `numElemsPerNode` elements.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncFullStateDiagMatr(matrix: FullStateDiagMatr) {
    boundary("syncFullStateDiagMatr", || matrix.find()?.sync())
}

/// Sets every element to `elems[row][column]`, and syncs.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setCompMatr(matrix: CompMatr, elems: *mut *mut qcomp) {
    boundary("setCompMatr", || matrix.find()?.set_rows(elems))
}

/// Sets the whole diagonal to `elems`, and syncs.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setDiagMatr(matrix: DiagMatr, elems: *mut qcomp) {
    boundary("setDiagMatr", || matrix.find()?.set_diagonal(0, elems, 1 << matrix.numQubits))
}

/// Sets `numElems` diagonal elements from index `startInd`, and syncs them. Every rank passes the same arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setFullStateDiagMatr(
    matrix: FullStateDiagMatr,
    start_ind: qindex,
    elems: *mut qcomp,
    num_elems: qindex,
) {
    boundary("setFullStateDiagMatr", || matrix.find()?.set_diagonal(start_ind, elems, num_elems))
}

/// Runs a check for one of the header's inline functions, which go on only if it passed.
pub(super) fn passes<T>(function: &str, check: impl FnOnce() -> Result<T>) -> bool {
    boundary(function, || check().map(|_| true))
}

/// As [`passes`], for the fixed-size matrices, which need no environment.
unsafe fn passes_for<T>(caller: *const c_char, check: impl FnOnce() -> Result<T>) -> bool {
    let caller = pointers::text(caller, "caller").ok().and_then(|name| name.to_str().ok());
    boundary_at_any_time(caller.unwrap_or("a matrix getter"), || check().map(|_| true))
}

fn require_declared(matrix: &Operator, declared: c_int) -> Result<()> {
    let actual = matrix.num_qubits() as c_int;
    ensure!(declared == actual, "The declared number of qubits ({declared}) differs from the matrix's ({actual}).");
    Ok(())
}

/// Checks the rows given to `caller`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateNewNestedElemsPtrNotNull(
    rows: *mut *mut qcomp,
    num_qubits: c_int,
    caller: *const c_char,
) -> bool {
    passes_for(caller, || checked_rows(rows, 1 << (Kind::CompMatr.index_bits(num_qubits)? / 2)))
}

/// Checks the elements given to `caller`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateNewElemsPtrNotNull(elems: *mut qcomp, caller: *const c_char) -> bool {
    passes_for(caller, || require_elements(elems))
}

/// Checks the arguments of `setCompMatr` with an array.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToSetCompMatrFromArr(matrix: CompMatr) -> bool {
    passes("setCompMatr", || matrix.find())
}

/// Checks the arguments of `setInlineCompMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToSetInlineCompMatr(matrix: CompMatr, num_qubits: c_int) -> bool {
    passes("setInlineCompMatr", || require_declared(&*matrix.find()?, num_qubits))
}

/// Checks the arguments of `setInlineDiagMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToSetInlineDiagMatr(matrix: DiagMatr, num_qubits: c_int) -> bool {
    passes("setInlineDiagMatr", || require_declared(&*matrix.find()?, num_qubits))
}

/// Checks the arguments of `setInlineFullStateDiagMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToSetInlineFullStateDiagMatr(
    matrix: FullStateDiagMatr,
    start_ind: qindex,
    num_elems: qindex,
) -> bool {
    passes("setInlineFullStateDiagMatr", || matrix.find()?.range(start_ind, num_elems))
}

/// Checks the arguments of `createInlineCompMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToCreateInlineCompMatr(num_qubits: c_int) -> bool {
    passes("createInlineCompMatr", || Kind::CompMatr.index_bits(num_qubits))
}

/// Checks the arguments of `createInlineDiagMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToCreateInlineDiagMatr(num_qubits: c_int) -> bool {
    passes("createInlineDiagMatr", || Kind::DiagMatr.index_bits(num_qubits))
}
