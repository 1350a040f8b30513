//! Gates with an angle, in radians: rotations, gadgets and phase shifts.

use crate::capi::ffi::arguments::{all_ones, in_states, list};
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::types::*;
use crate::precision::{widen, widen_real};
use crate::sim::{Axis, Gate, Side};
use std::ffi::c_int;

/// Applies exp(-i·angle/2·X).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyRotateX(qureg: Qureg, target: c_int, angle: qreal) {
    boundary("applyRotateX", || qureg.lock()?.apply(Gate::rotate(Axis::X, target, angle)))
}

/// As `applyRotateX`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledRotateX(qureg: Qureg, control: c_int, target: c_int, angle: qreal) {
    boundary("applyControlledRotateX", || {
        qureg.lock()?.apply(Gate::rotate(Axis::X, target, angle).controlled_by(control))
    })
}

/// As `applyRotateX`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledRotateX(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
    angle: qreal,
) {
    boundary("applyMultiControlledRotateX", || {
        qureg.lock()?.apply(Gate::rotate(Axis::X, target, angle).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyRotateX`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledRotateX(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
    angle: qreal,
) {
    boundary("applyMultiStateControlledRotateX", || {
        qureg.lock()?.apply(Gate::rotate(Axis::X, target, angle).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies exp(-i·angle/2·Y).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyRotateY(qureg: Qureg, target: c_int, angle: qreal) {
    boundary("applyRotateY", || qureg.lock()?.apply(Gate::rotate(Axis::Y, target, angle)))
}

/// As `applyRotateY`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledRotateY(qureg: Qureg, control: c_int, target: c_int, angle: qreal) {
    boundary("applyControlledRotateY", || {
        qureg.lock()?.apply(Gate::rotate(Axis::Y, target, angle).controlled_by(control))
    })
}

/// As `applyRotateY`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledRotateY(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
    angle: qreal,
) {
    boundary("applyMultiControlledRotateY", || {
        qureg.lock()?.apply(Gate::rotate(Axis::Y, target, angle).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyRotateY`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledRotateY(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
    angle: qreal,
) {
    boundary("applyMultiStateControlledRotateY", || {
        qureg.lock()?.apply(Gate::rotate(Axis::Y, target, angle).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies exp(-i·angle/2·Z).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyRotateZ(qureg: Qureg, target: c_int, angle: qreal) {
    boundary("applyRotateZ", || qureg.lock()?.apply(Gate::rotate(Axis::Z, target, angle)))
}

/// As `applyRotateZ`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledRotateZ(qureg: Qureg, control: c_int, target: c_int, angle: qreal) {
    boundary("applyControlledRotateZ", || {
        qureg.lock()?.apply(Gate::rotate(Axis::Z, target, angle).controlled_by(control))
    })
}

/// As `applyRotateZ`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledRotateZ(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
    angle: qreal,
) {
    boundary("applyMultiControlledRotateZ", || {
        qureg.lock()?.apply(Gate::rotate(Axis::Z, target, angle).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyRotateZ`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledRotateZ(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
    angle: qreal,
) {
    boundary("applyMultiStateControlledRotateZ", || {
        qureg.lock()?.apply(Gate::rotate(Axis::Z, target, angle).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies exp(-i·angle/2·(xX + yY + zZ)), where (x, y, z) is the axis scaled to length 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyRotateAroundAxis(
    qureg: Qureg,
    target: c_int,
    angle: qreal,
    axis_x: qreal,
    axis_y: qreal,
    axis_z: qreal,
) {
    boundary("applyRotateAroundAxis", || {
        qureg.lock()?.apply(Gate::rotate_around([axis_x, axis_y, axis_z], target, angle))
    })
}

/// As `applyRotateAroundAxis`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledRotateAroundAxis(
    qureg: Qureg,
    control: c_int,
    target: c_int,
    angle: qreal,
    axis_x: qreal,
    axis_y: qreal,
    axis_z: qreal,
) {
    boundary("applyControlledRotateAroundAxis", || {
        qureg.lock()?.apply(Gate::rotate_around([axis_x, axis_y, axis_z], target, angle).controlled_by(control))
    })
}

/// As `applyRotateAroundAxis`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledRotateAroundAxis(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
    angle: qreal,
    axis_x: qreal,
    axis_y: qreal,
    axis_z: qreal,
) {
    boundary("applyMultiControlledRotateAroundAxis", || {
        qureg.lock()?.apply(
            Gate::rotate_around([axis_x, axis_y, axis_z], target, angle)
                .controlled_by(all_ones(controls, num_controls)?),
        )
    })
}

/// As `applyRotateAroundAxis`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledRotateAroundAxis(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
    angle: qreal,
    axis_x: qreal,
    axis_y: qreal,
    axis_z: qreal,
) {
    boundary("applyMultiStateControlledRotateAroundAxis", || {
        qureg.lock()?.apply(Gate::rotate_around([axis_x, axis_y, axis_z], target, angle).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies exp(-i·angle/2·str).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyPauliGadget(qureg: Qureg, str: PauliStr, angle: qreal) {
    boundary("applyPauliGadget", || qureg.lock()?.apply(Gate::gadget(str.term(), widen_real(angle))))
}

/// As `applyPauliGadget`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledPauliGadget(qureg: Qureg, control: c_int, str: PauliStr, angle: qreal) {
    boundary("applyControlledPauliGadget", || {
        qureg.lock()?.apply(Gate::gadget(str.term(), widen_real(angle)).controlled_by(control))
    })
}

/// As `applyPauliGadget`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledPauliGadget(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    str: PauliStr,
    angle: qreal,
) {
    boundary("applyMultiControlledPauliGadget", || {
        qureg
            .lock()?
            .apply(Gate::gadget(str.term(), widen_real(angle)).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyPauliGadget`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledPauliGadget(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    str: PauliStr,
    angle: qreal,
) {
    boundary("applyMultiStateControlledPauliGadget", || {
        qureg.lock()?.apply(Gate::gadget(str.term(), widen_real(angle)).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// As `applyPauliGadget`, with a complex `angle`. The state is not renormalised.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyNonUnitaryPauliGadget(qureg: Qureg, str: PauliStr, angle: qcomp) {
    boundary("applyNonUnitaryPauliGadget", || {
        qureg.lock()?.multiply(Side::Both, Gate::gadget(str.term(), widen(angle)))
    })
}

/// Applies exp(-i·angle/2·Z⊗…⊗Z) to `targets`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyPhaseGadget(qureg: Qureg, targets: *mut c_int, num_targets: c_int, angle: qreal) {
    boundary("applyPhaseGadget", || qureg.lock()?.apply(Gate::rotate(Axis::Z, list(targets, num_targets)?, angle)))
}

/// As `applyPhaseGadget`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledPhaseGadget(
    qureg: Qureg,
    control: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    angle: qreal,
) {
    boundary("applyControlledPhaseGadget", || {
        qureg.lock()?.apply(Gate::rotate(Axis::Z, list(targets, num_targets)?, angle).controlled_by(control))
    })
}

/// As `applyPhaseGadget`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledPhaseGadget(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    angle: qreal,
) {
    boundary("applyMultiControlledPhaseGadget", || {
        qureg.lock()?.apply(
            Gate::rotate(Axis::Z, list(targets, num_targets)?, angle).controlled_by(all_ones(controls, num_controls)?),
        )
    })
}

/// As `applyPhaseGadget`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledPhaseGadget(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    angle: qreal,
) {
    boundary("applyMultiStateControlledPhaseGadget", || {
        qureg.lock()?.apply(Gate::rotate(Axis::Z, list(targets, num_targets)?, angle).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Multiplies by exp(i·angle) where `target` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyPhaseShift(qureg: Qureg, target: c_int, angle: qreal) {
    boundary("applyPhaseShift", || qureg.lock()?.apply(Gate::phase_shift(target, angle)))
}

/// Multiplies by exp(i·angle) where both targets are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTwoQubitPhaseShift(qureg: Qureg, target1: c_int, target2: c_int, angle: qreal) {
    boundary("applyTwoQubitPhaseShift", || qureg.lock()?.apply(Gate::phase_shift([target1, target2], angle)))
}

/// Multiplies by exp(i·angle) where all `targets` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiQubitPhaseShift(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    angle: qreal,
) {
    boundary("applyMultiQubitPhaseShift", || qureg.lock()?.apply(Gate::phase_shift(list(targets, num_targets)?, angle)))
}
