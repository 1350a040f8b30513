//! Hadamard, S, T, swaps, phase flips and the quantum Fourier transform.

use crate::capi::ffi::arguments::{all_ones, in_states, list};
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::types::*;
use crate::sim::Gate;
use std::ffi::c_int;

/// Applies the Hadamard gate, [[1, 1], [1, -1]] / √2.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyHadamard(qureg: Qureg, target: c_int) {
    boundary("applyHadamard", || qureg.lock()?.apply(Gate::hadamard(target)))
}

/// As `applyHadamard`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledHadamard(qureg: Qureg, control: c_int, target: c_int) {
    boundary("applyControlledHadamard", || qureg.lock()?.apply(Gate::hadamard(target).controlled_by(control)))
}

/// As `applyHadamard`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledHadamard(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiControlledHadamard", || {
        qureg.lock()?.apply(Gate::hadamard(target).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyHadamard`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledHadamard(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiStateControlledHadamard", || {
        qureg.lock()?.apply(Gate::hadamard(target).controlled_by(in_states(controls, states, num_controls)?))
    })
}

/// Applies diag(1, i).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyS(qureg: Qureg, target: c_int) {
    boundary("applyS", || qureg.lock()?.apply(Gate::s(target)))
}

/// As `applyS`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledS(qureg: Qureg, control: c_int, target: c_int) {
    boundary("applyControlledS", || qureg.lock()?.apply(Gate::s(target).controlled_by(control)))
}

/// As `applyS`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledS(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiControlledS", || {
        qureg.lock()?.apply(Gate::s(target).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyS`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledS(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiStateControlledS", || {
        qureg.lock()?.apply(Gate::s(target).controlled_by(in_states(controls, states, num_controls)?))
    })
}

/// Applies diag(1, exp(iπ/4)).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyT(qureg: Qureg, target: c_int) {
    boundary("applyT", || qureg.lock()?.apply(Gate::t(target)))
}

/// As `applyT`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledT(qureg: Qureg, control: c_int, target: c_int) {
    boundary("applyControlledT", || qureg.lock()?.apply(Gate::t(target).controlled_by(control)))
}

/// As `applyT`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledT(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiControlledT", || {
        qureg.lock()?.apply(Gate::t(target).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyT`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledT(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiStateControlledT", || {
        qureg.lock()?.apply(Gate::t(target).controlled_by(in_states(controls, states, num_controls)?))
    })
}

/// Exchanges the states of two qubits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applySwap(qureg: Qureg, qubit1: c_int, qubit2: c_int) {
    boundary("applySwap", || qureg.lock()?.apply(Gate::swap(qubit1, qubit2)))
}

/// As `applySwap`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledSwap(qureg: Qureg, control: c_int, qubit1: c_int, qubit2: c_int) {
    boundary("applyControlledSwap", || qureg.lock()?.apply(Gate::swap(qubit1, qubit2).controlled_by(control)))
}

/// As `applySwap`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledSwap(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    qubit1: c_int,
    qubit2: c_int,
) {
    boundary("applyMultiControlledSwap", || {
        qureg.lock()?.apply(Gate::swap(qubit1, qubit2).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applySwap`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledSwap(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    qubit1: c_int,
    qubit2: c_int,
) {
    boundary("applyMultiStateControlledSwap", || {
        qureg.lock()?.apply(Gate::swap(qubit1, qubit2).controlled_by(in_states(controls, states, num_controls)?))
    })
}

/// Applies the square root of a swap, which takes |01⟩ to ((1 + i)|01⟩ + (1 - i)|10⟩) / 2.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applySqrtSwap(qureg: Qureg, qubit1: c_int, qubit2: c_int) {
    boundary("applySqrtSwap", || qureg.lock()?.apply(Gate::sqrt_swap(qubit1, qubit2)))
}

/// As `applySqrtSwap`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledSqrtSwap(qureg: Qureg, control: c_int, qubit1: c_int, qubit2: c_int) {
    boundary("applyControlledSqrtSwap", || qureg.lock()?.apply(Gate::sqrt_swap(qubit1, qubit2).controlled_by(control)))
}

/// As `applySqrtSwap`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledSqrtSwap(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    qubit1: c_int,
    qubit2: c_int,
) {
    boundary("applyMultiControlledSqrtSwap", || {
        qureg.lock()?.apply(Gate::sqrt_swap(qubit1, qubit2).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applySqrtSwap`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledSqrtSwap(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    qubit1: c_int,
    qubit2: c_int,
) {
    boundary("applyMultiStateControlledSqrtSwap", || {
        qureg.lock()?.apply(Gate::sqrt_swap(qubit1, qubit2).controlled_by(in_states(controls, states, num_controls)?))
    })
}

/// Negates the amplitudes where `target` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyPhaseFlip(qureg: Qureg, target: c_int) {
    boundary("applyPhaseFlip", || qureg.lock()?.apply(Gate::phase_flip(target)))
}

/// Negates the amplitudes where both targets are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTwoQubitPhaseFlip(qureg: Qureg, target1: c_int, target2: c_int) {
    boundary("applyTwoQubitPhaseFlip", || qureg.lock()?.apply(Gate::phase_flip([target1, target2])))
}

/// Negates the amplitudes where all `targets` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiQubitPhaseFlip(qureg: Qureg, targets: *mut c_int, num_targets: c_int) {
    boundary("applyMultiQubitPhaseFlip", || qureg.lock()?.apply(Gate::phase_flip(list(targets, num_targets)?)))
}

/// Applies the quantum Fourier transform, |x⟩ → Σ exp(2πixy/N)|y⟩ / √N, or its inverse. The first of `targets` is the
/// lowest bit of x and y.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyQuantumFourierTransform(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    inverse: bool,
) {
    boundary("applyQuantumFourierTransform", || qureg.lock()?.fourier_transform(list(targets, num_targets)?, inverse))
}

/// As `applyQuantumFourierTransform`, on all qubits in order.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyFullQuantumFourierTransform(qureg: Qureg, inverse: bool) {
    boundary("applyFullQuantumFourierTransform", || {
        let mut register = qureg.lock()?;
        let qubits = register.all_qubits();
        register.fourier_transform(qubits, inverse)
    })
}
