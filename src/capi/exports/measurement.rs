//! Measurement in the computational basis. The state must be normalised, and is renormalised afterwards. The same seeds
//! give the same outcomes as in QuEST.

use crate::capi::ffi::arguments::{list, outcome_list};
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::pointers::{output, slice_mut};
use crate::capi::ffi::types::*;
use crate::precision::narrow_real;
use crate::sim::Side;
use std::ffi::c_int;

/// Measures `target`, and returns 0 or 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyQubitMeasurement(qureg: Qureg, target: c_int) -> c_int {
    boundary("applyQubitMeasurement", || Ok(qureg.lock()?.measure(target)?.outcome as c_int))
}

/// As `applyQubitMeasurement`, and writes the probability that the outcome had.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyQubitMeasurementAndGetProb(
    qureg: Qureg,
    target: c_int,
    probability: *mut qreal,
) -> c_int {
    boundary("applyQubitMeasurementAndGetProb", || {
        let (mut register, probability) = (qureg.lock()?, output(probability, "probability")?);
        let measurement = register.measure(target)?;
        *probability = narrow_real(measurement.probability);
        Ok(measurement.outcome as c_int)
    })
}

/// Collapses `target` to `outcome`, and returns the probability that it had, which must exceed the validation epsilon.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyForcedQubitMeasurement(qureg: Qureg, target: c_int, outcome: c_int) -> qreal {
    boundary("applyForcedQubitMeasurement", || qureg.lock()?.force(&[target], &[outcome]).map(narrow_real))
}

/// Measures `qubits`, and returns their outcomes as the bits of a number, the first lowest.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiQubitMeasurement(
    qureg: Qureg,
    qubits: *mut c_int,
    num_qubits: c_int,
) -> qindex {
    boundary("applyMultiQubitMeasurement", || {
        Ok(qureg.lock()?.measure_many(list(qubits, num_qubits)?)?.outcome as qindex)
    })
}

/// As `applyMultiQubitMeasurement`, and writes the probability that the outcomes had together.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiQubitMeasurementAndGetProb(
    qureg: Qureg,
    qubits: *mut c_int,
    num_qubits: c_int,
    probability: *mut qreal,
) -> qindex {
    boundary("applyMultiQubitMeasurementAndGetProb", || {
        let (mut register, probability) = (qureg.lock()?, output(probability, "probability")?);
        let measurement = register.measure_many(list(qubits, num_qubits)?)?;
        *probability = narrow_real(measurement.probability);
        Ok(measurement.outcome as qindex)
    })
}

/// As `applyForcedQubitMeasurement`, for several qubits at once.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyForcedMultiQubitMeasurement(
    qureg: Qureg,
    qubits: *mut c_int,
    outcomes: *mut c_int,
    num_qubits: c_int,
) -> qreal {
    boundary("applyForcedMultiQubitMeasurement", || {
        qureg.lock()?.force(list(qubits, num_qubits)?, outcome_list(outcomes, num_qubits)?).map(narrow_real)
    })
}

/// Clears the amplitudes where `target` is not `outcome`, and does not renormalise.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyQubitProjector(qureg: Qureg, target: c_int, outcome: c_int) {
    boundary("applyQubitProjector", || qureg.lock()?.project(Side::Both, &[target], &[outcome]))
}

/// Clears the amplitudes where any of `qubits` differs from its entry of `outcomes`, and does not renormalise.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiQubitProjector(
    qureg: Qureg,
    qubits: *mut c_int,
    outcomes: *mut c_int,
    num_qubits: c_int,
) {
    boundary("applyMultiQubitProjector", || {
        qureg.lock()?.project(Side::Both, list(qubits, num_qubits)?, outcome_list(outcomes, num_qubits)?)
    })
}

/// Writes `numShots` independent measurements of `qubits`, the first of which is an outcome's lowest bit. The state is
/// left as it is. Every rank gets the same outcomes. This is not part of QuEST.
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
        register.sample(&qubits, bytemuck::cast_slice_mut(slice_mut(out_outcomes, num_shots, "shots")?))
    })
}
