//! Diagonal matrices filled from a Pauli sum, a function or nested lists. Each of these also syncs the matrix.

use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::elements::{set_from_function, set_from_lists, split};
use crate::capi::ffi::operators::{Held, Pointing};
use crate::capi::ffi::types::*;
use crate::sim::Operator;
use std::ffi::{c_int, c_void};

/// Creates the smallest full-state diagonal that equals `sum`, whose Paulis must all be I or Z.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createFullStateDiagMatrFromPauliStrSum(sum: PauliStrSum) -> FullStateDiagMatr {
    boundary("createFullStateDiagMatrFromPauliStrSum", || {
        Ok(FullStateDiagMatr::showing(&Held::adopt(Operator::diagonal_of(&sum.terms()?)?)?))
    })
}

/// Sets a full-state diagonal to `sum`, whose Paulis must all be I or Z.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setFullStateDiagMatrFromPauliStrSum(matrix: FullStateDiagMatr, sum: PauliStrSum) {
    boundary("setFullStateDiagMatrFromPauliStrSum", || matrix.find()?.set_to_sum(&sum.terms()?))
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
        split(matrix.find()?, num_qubits_per_var, num_vars, are_signed)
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
        split(matrix.find()?, num_qubits_per_var, num_vars, are_signed)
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
    boundary("setDiagMatrFromMultiDimLists", || set_from_lists(matrix.find()?, lists, num_qubits_per_dim, num_dims))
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
        set_from_lists(matrix.find()?, lists, num_qubits_per_dim, num_dims)
    })
}
