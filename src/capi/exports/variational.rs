//! Gradients of a recorded circuit, sparse observables and sampling. These are not part of QuEST.

use super::reports;
use crate::capi::ffi::arguments::list;
use crate::capi::ffi::boundary::{Neutral, boundary, boundary_at_any_time};
use crate::capi::ffi::handles;
use crate::capi::ffi::pointers;
use crate::capi::ffi::types::*;
use crate::error::Result;
use crate::precision::{Real, narrow_real};
use crate::sim::gradient::Observable;
use crate::sim::sparse::{GivenRows, Layout, SparseMatrix, count_elements};
use crate::sim::{Register, pauli};
use crate::{ensure, invalid};
use std::ffi::c_int;
use std::sync::Arc;

/// A sparse matrix on all of a register's qubits. It cannot be changed once created.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(non_snake_case)]
pub struct SparseMatr {
    /// The number of qubits.
    pub numQubits: c_int,
    /// 1 if each rank keeps only its own rows.
    pub isDistributed: c_int,
    /// 2^numQubits.
    pub numRows: qindex,
    /// The number of rows that this rank keeps.
    pub numRowsPerNode: qindex,
    /// The number of elements over all ranks, once repeated columns are added up and zeros dropped.
    pub numNonZeros: qindex,
    /// Identifies the matrix to the library.
    pub handle: *mut c_int,
}

impl Neutral for SparseMatr {
    fn neutral() -> Self {
        // SAFETY: it holds only numbers and a raw pointer.
        unsafe { std::mem::zeroed() }
    }
}

impl SparseMatr {
    fn adopt(matrix: SparseMatrix) -> Self {
        let layout = &matrix.layout;
        Self {
            numQubits: layout.num_qubits as c_int,
            isDistributed: layout.is_distributed().into(),
            numRows: layout.num_rows() as qindex,
            numRowsPerNode: layout.num_own_rows() as qindex,
            numNonZeros: matrix.num_elements as qindex,
            handle: handles::insert(matrix),
        }
    }

    fn open(&self) -> Result<Arc<SparseMatrix>> {
        handles::find::<SparseMatrix>(self.handle)
            .filter(|found| found.layout.num_qubits as c_int == self.numQubits)
            .ok_or_else(|| {
                invalid!(
                    "Invalid SparseMatr (numQubits={}): it was destroyed, altered or not created by a function such as \
                 createSparseMatr.",
                    self.numQubits
                )
            })
    }
}

unsafe fn given_rows<'a>(
    rows: std::ops::Range<u64>,
    offsets: *const qindex,
    columns: *const qindex,
    values: *const qcomp,
) -> Result<GivenRows<'a>> {
    let offsets = pointers::slice(offsets, (rows.end - rows.start + 1) as qindex, "row offsets")?;
    let count = count_elements(rows.start, offsets)?;
    let (columns, values) = (pointers::slice(columns, count, "columns")?, pointers::slice(values, count, "values")?);
    Ok(GivenRows { first_row: rows.start, offsets, columns, values })
}

/// Writes a row of derivatives for each observable, and returns the first's expectation.
unsafe fn differentiate(out: *mut qreal, register: &mut Register, observables: &[Observable]) -> Result<Real> {
    let len = observables.len() * register.num_recorded_angles();
    let out = pointers::slice_mut(out, len as qindex, "derivatives")?;
    let rows = register.differentiate(observables)?;
    out.iter_mut().zip(rows.iter().flat_map(|(_, row)| row)).for_each(|(to, &value)| *to = narrow_real(value));
    Ok(narrow_real(rows[0].0))
}

unsafe fn differentiate_sums(out: *mut qreal, qureg: Qureg, sums: &[PauliStrSum]) -> Result<Real> {
    let mut register = qureg.lock()?;
    let sums = sums.iter().map(PauliStrSum::hermitian_terms).collect::<Result<Vec<_>>>()?;
    sums.iter().try_for_each(|terms| pauli::require_within(terms, register.num_qubits()))?;
    differentiate(out, &mut register, &sums.iter().map(|terms| Observable::Sum(terms)).collect::<Vec<_>>())
}

/// Starts recording a statevector's gates, and forgets any earlier recording. Each angle argument of a rotation, phase
/// shift or gadget becomes one parameter, in call order. Until recording stops, only unitaries may change the state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn startRecordingQureg(qureg: Qureg) {
    boundary("startRecordingQureg", || {
        let mut register = qureg.lock()?;
        let built_by_hand = matches!(register, crate::capi::ffi::registry::Locked::HandBuilt(_));
        ensure!(!built_by_hand, "A Qureg that was built by hand cannot be recorded. Use one from createQureg.");
        register.start_recording()
    })
}

/// Stops recording. Gradients can be calculated until the state next changes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn stopRecordingQureg(qureg: Qureg) {
    boundary("stopRecordingQureg", || qureg.lock()?.stop_recording())
}

/// Returns the number of parameters in the latest recording, which is the length of a gradient.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getNumRecordedAngles(qureg: Qureg) -> qindex {
    boundary("getNumRecordedAngles", || Ok(qureg.lock()?.num_recorded_angles() as qindex))
}

/// Returns the expectation of a Hermitian sum, and writes its derivative by each recorded angle. The state is left as
/// it is. This needs memory for two more states.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcGradientOfExpecPauliStrSum(
    out_gradient: *mut qreal,
    qureg: Qureg,
    sum: PauliStrSum,
) -> qreal {
    boundary("calcGradientOfExpecPauliStrSum", || differentiate_sums(out_gradient, qureg, &[sum]))
}

/// As `calcGradientOfExpecPauliStrSum`, for a Hermitian sparse matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcGradientOfExpecSparseMatr(
    out_gradient: *mut qreal,
    qureg: Qureg,
    matrix: SparseMatr,
) -> qreal {
    boundary("calcGradientOfExpecSparseMatr", || {
        let (mut register, matrix) = (qureg.lock()?, matrix.open()?);
        matrix.require_size_of(&register).and(matrix.require_hermitian())?;
        differentiate(out_gradient, &mut register, &[Observable::Sparse(&matrix)])
    })
}

/// Writes the gradient of each sum's expectation as one row of `outJacobian`, which has room for `numSums` times
/// `getNumRecordedAngles(qureg)` numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcJacobianOfExpecPauliStrSums(
    out_jacobian: *mut qreal,
    qureg: Qureg,
    sums: *mut PauliStrSum,
    num_sums: c_int,
) {
    boundary("calcJacobianOfExpecPauliStrSums", || {
        ensure!(num_sums > 0, "Invalid number of sums ({num_sums}): a Jacobian needs one or more.");
        differentiate_sums(out_jacobian, qureg, pointers::slice(sums, num_sums, "sums")?).map(drop)
    })
}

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
        let layout = Layout::new(num_qubits)?;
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
        let layout = Layout::with_rows_on_every_rank(num_qubits)?;
        let rows = layout.own.clone();
        SparseMatrix::from_rows(layout, || given_rows(rows, row_offsets, columns, values)).map(SparseMatr::adopt)
    })
}

/// Creates the matrix of a Pauli sum on `numQubits` qubits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createSparseMatrFromPauliStrSum(sum: PauliStrSum, num_qubits: c_int) -> SparseMatr {
    boundary("createSparseMatrFromPauliStrSum", || {
        SparseMatrix::from_sum(Layout::new(num_qubits)?, sum.terms()?).map(SparseMatr::adopt)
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
    reports::print("reportSparseMatr", |style| style.sparse(&*matrix.open()?))
}

/// Returns the expectation of a Hermitian sparse matrix. For a statevector this needs memory for one more state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcExpecSparseMatr(qureg: Qureg, matrix: SparseMatr) -> qreal {
    boundary("calcExpecSparseMatr", || qureg.lock()?.sparse_expectation(&*matrix.open()?).map(narrow_real))
}

/// Returns the variance <M^2> - <M>^2 of a Hermitian sparse matrix. This needs memory for one more state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcVarianceSparseMatr(qureg: Qureg, matrix: SparseMatr) -> qreal {
    boundary("calcVarianceSparseMatr", || qureg.lock()?.sparse_variance(&*matrix.open()?).map(narrow_real))
}

/// Multiplies a statevector or density matrix from the left by any sparse matrix. This needs memory for one more state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplySparseMatr(qureg: Qureg, matrix: SparseMatr) {
    boundary("leftapplySparseMatr", || qureg.lock()?.multiply_by_sparse(&*matrix.open()?))
}

/// Writes `numShots` independent measurements of `qubits`, the first of which is an outcome's lowest bit. The state is
/// left as it is. Every rank gets the same outcomes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn sampleQureg(
    out_outcomes: *mut qindex,
    qureg: Qureg,
    qubits: *const c_int,
    num_qubits: c_int,
    num_shots: qindex,
) {
    boundary("sampleQureg", || {
        let mut register = qureg.lock()?;
        let qubits = register.targets(list(qubits, num_qubits)?)?;
        register.sample(&qubits, bytemuck::cast_slice_mut(pointers::slice_mut(out_outcomes, num_shots, "shots")?))
    })
}
