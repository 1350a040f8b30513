//! Gradients of a recorded circuit. These are not part of QuEST.

use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::pointers;
use crate::capi::ffi::quregs::Locked;
use crate::capi::ffi::types::*;
use crate::ensure;
use crate::error::Result;
use crate::precision::{Real, narrow_real};
use crate::sim::gradient::Observable;
use crate::sim::{Register, pauli};
use std::ffi::c_int;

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
    let sums = sums.iter().map(|sum| sum.hermitian_terms()).collect::<Result<Vec<_>>>()?;
    sums.iter().try_for_each(|terms| pauli::require_within(terms, register.num_qubits()))?;
    differentiate(out, &mut register, &sums.iter().map(|terms| Observable::Sum(terms)).collect::<Vec<_>>())
}

/// Starts recording a statevector's gates, and forgets any earlier recording. Each angle argument of a rotation, phase
/// shift or gadget becomes one parameter, in call order. Until recording stops, only unitaries may change the state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn startRecordingQureg(qureg: Qureg) {
    boundary("startRecordingQureg", || {
        let mut register = qureg.lock()?;
        let built_by_hand = matches!(register, Locked::HandBuilt(_));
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
