//! Pauli gates, alone and in strings.

use crate::capi::ffi::arguments::{all_ones, in_states, list};
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::types::*;
use crate::sim::Gate;
use std::ffi::c_int;

/// Applies Pauli X, [[0, 1], [1, 0]], the NOT gate.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyPauliX(qureg: Qureg, target: c_int) {
    boundary("applyPauliX", || qureg.lock()?.apply(Gate::x(target)))
}

/// As `applyPauliX`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledPauliX(qureg: Qureg, control: c_int, target: c_int) {
    boundary("applyControlledPauliX", || qureg.lock()?.apply(Gate::x(target).controlled_by(control)))
}

/// As `applyPauliX`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledPauliX(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiControlledPauliX", || {
        qureg.lock()?.apply(Gate::x(target).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyPauliX`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledPauliX(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiStateControlledPauliX", || {
        qureg.lock()?.apply(Gate::x(target).controlled_by(in_states(controls, states, num_controls)?))
    })
}

/// Applies Pauli Y, [[0, -i], [i, 0]].
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyPauliY(qureg: Qureg, target: c_int) {
    boundary("applyPauliY", || qureg.lock()?.apply(Gate::y(target)))
}

/// As `applyPauliY`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledPauliY(qureg: Qureg, control: c_int, target: c_int) {
    boundary("applyControlledPauliY", || qureg.lock()?.apply(Gate::y(target).controlled_by(control)))
}

/// As `applyPauliY`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledPauliY(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiControlledPauliY", || {
        qureg.lock()?.apply(Gate::y(target).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyPauliY`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledPauliY(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiStateControlledPauliY", || {
        qureg.lock()?.apply(Gate::y(target).controlled_by(in_states(controls, states, num_controls)?))
    })
}

/// Applies Pauli Z, diag(1, -1).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyPauliZ(qureg: Qureg, target: c_int) {
    boundary("applyPauliZ", || qureg.lock()?.apply(Gate::z(target)))
}

/// As `applyPauliZ`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledPauliZ(qureg: Qureg, control: c_int, target: c_int) {
    boundary("applyControlledPauliZ", || qureg.lock()?.apply(Gate::z(target).controlled_by(control)))
}

/// As `applyPauliZ`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledPauliZ(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiControlledPauliZ", || {
        qureg.lock()?.apply(Gate::z(target).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyPauliZ`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledPauliZ(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
) {
    boundary("applyMultiStateControlledPauliZ", || {
        qureg.lock()?.apply(Gate::z(target).controlled_by(in_states(controls, states, num_controls)?))
    })
}

/// Applies Pauli X to each of `targets`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiQubitNot(qureg: Qureg, targets: *mut c_int, num_targets: c_int) {
    boundary("applyMultiQubitNot", || qureg.lock()?.apply(Gate::x(list(targets, num_targets)?)))
}

/// As `applyMultiQubitNot`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledMultiQubitNot(
    qureg: Qureg,
    control: c_int,
    targets: *mut c_int,
    num_targets: c_int,
) {
    boundary("applyControlledMultiQubitNot", || {
        qureg.lock()?.apply(Gate::x(list(targets, num_targets)?).controlled_by(control))
    })
}

/// As `applyMultiQubitNot`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledMultiQubitNot(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
) {
    boundary("applyMultiControlledMultiQubitNot", || {
        qureg.lock()?.apply(Gate::x(list(targets, num_targets)?).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyMultiQubitNot`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledMultiQubitNot(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
) {
    boundary("applyMultiStateControlledMultiQubitNot", || {
        qureg.lock()?.apply(Gate::x(list(targets, num_targets)?).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies each Pauli of `str` to its qubit.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyPauliStr(qureg: Qureg, str: PauliStr) {
    boundary("applyPauliStr", || qureg.lock()?.apply(Gate::pauli(str.term())))
}

/// As `applyPauliStr`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledPauliStr(qureg: Qureg, control: c_int, str: PauliStr) {
    boundary("applyControlledPauliStr", || qureg.lock()?.apply(Gate::pauli(str.term()).controlled_by(control)))
}

/// As `applyPauliStr`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledPauliStr(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    str: PauliStr,
) {
    boundary("applyMultiControlledPauliStr", || {
        qureg.lock()?.apply(Gate::pauli(str.term()).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyPauliStr`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledPauliStr(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    str: PauliStr,
) {
    boundary("applyMultiStateControlledPauliStr", || {
        qureg.lock()?.apply(Gate::pauli(str.term()).controlled_by(in_states(controls, states, num_controls)?))
    })
}
