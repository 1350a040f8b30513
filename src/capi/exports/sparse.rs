//! Sparse matrices as observables. These are not part of QuEST.

use crate::capi::ffi::boundary::{boundary, boundary_at_any_time};
use crate::capi::ffi::handles;
use crate::capi::ffi::output::print;
use crate::capi::ffi::sparse::given_rows;
use crate::capi::ffi::types::*;
use crate::precision::narrow_real;
use crate::sim::sparse::{RowShare, SparseMatrix};
use std::ffi::c_int;

/// Copies a matrix in compressed sparse rows: row r has the columns and values from `rowOffsets[r]` up to
/// `rowOffsets[r + 1]`. Columns may be in any order, and repeated ones add up. Every rank passes the whole matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createSparseMatr(
    num_qubits: c_int,
    row_offsets: *const qindex,
    columns: *const qindex,
    values: *const qcomp,
) -> SparseMatr {
    boundary("createSparseMatr", || {
        let layout = RowShare::new(num_qubits)?;
        let rows = 0..layout.num_rows();
        SparseMatrix::from_rows(layout, || given_rows(rows, row_offsets, columns, values)).map(SparseMatr::adopt)
    })
}

/// As `createSparseMatr`, but each rank passes only its own 2^numQubits / numNodes consecutive rows. Its offsets start
/// at 0, and its columns are those of the whole matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createSparseMatrFromLocalRows(
    num_qubits: c_int,
    row_offsets: *const qindex,
    columns: *const qindex,
    values: *const qcomp,
) -> SparseMatr {
    boundary("createSparseMatrFromLocalRows", || {
        let layout = RowShare::with_rows_on_every_rank(num_qubits)?;
        let rows = layout.own.clone();
        SparseMatrix::from_rows(layout, || given_rows(rows, row_offsets, columns, values)).map(SparseMatr::adopt)
    })
}

/// Creates the matrix of a Pauli sum on `numQubits` qubits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createSparseMatrFromPauliStrSum(sum: PauliStrSum, num_qubits: c_int) -> SparseMatr {
    boundary("createSparseMatrFromPauliStrSum", || {
        SparseMatrix::from_sum(RowShare::new(num_qubits)?, sum.terms()?.into()).map(SparseMatr::adopt)
    })
}

/// Frees a sparse matrix, and any copy of it on the GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroySparseMatr(matrix: SparseMatr) {
    boundary_at_any_time("destroySparseMatr", || matrix.open().map(|_| handles::remove(matrix.handle)))
}

/// Prints a sparse matrix's size and its first elements. Under MPI these come from the rows of rank 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportSparseMatr(matrix: SparseMatr) {
    print("reportSparseMatr", |style| style.sparse(&*matrix.open()?))
}

/// Returns the expectation of a Hermitian sparse matrix. For a statevector this needs memory for one more state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcExpecSparseMatr(qureg: Qureg, matrix: SparseMatr) -> qreal {
    boundary("calcExpecSparseMatr", || qureg.lock()?.sparse_expectation(&*matrix.open()?).map(narrow_real))
}

/// Returns the variance <(M - <M>)^2> of a Hermitian sparse matrix, which is never negative. This needs memory for one
/// more state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcVarianceSparseMatr(qureg: Qureg, matrix: SparseMatr) -> qreal {
    boundary("calcVarianceSparseMatr", || qureg.lock()?.sparse_variance(&*matrix.open()?).map(narrow_real))
}

/// Multiplies a statevector or density matrix from the left by any sparse matrix. This needs memory for one more state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplySparseMatr(qureg: Qureg, matrix: SparseMatr) {
    boundary("leftapplySparseMatr", || qureg.lock()?.multiply_by_sparse(&*matrix.open()?))
}
