//! Gates given by a matrix. A gate U takes a state vector to U|ψ⟩ and a density matrix to UρU†. The matrix may be
//! changed or destroyed as soon as the call returns.

use crate::capi::ffi::arguments::{all_ones, in_states, list, with_full_state};
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::operators::Pointing;
use crate::capi::ffi::types::*;
use crate::precision::{ONE, widen};
use crate::sim::{Gate, Register};
use std::ffi::c_int;

/// Applies a unitary one-qubit matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyCompMatr1(qureg: Qureg, target: c_int, matrix: CompMatr1) {
    boundary("applyCompMatr1", || qureg.lock()?.apply(Gate::matrix(target, &matrix.open()?)))
}

/// As `applyCompMatr1`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledCompMatr1(
    qureg: Qureg,
    control: c_int,
    target: c_int,
    matrix: CompMatr1,
) {
    boundary("applyControlledCompMatr1", || {
        qureg.lock()?.apply(Gate::matrix(target, &matrix.open()?).controlled_by(control))
    })
}

/// As `applyCompMatr1`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledCompMatr1(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
    matrix: CompMatr1,
) {
    boundary("applyMultiControlledCompMatr1", || {
        qureg.lock()?.apply(Gate::matrix(target, &matrix.open()?).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyCompMatr1`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledCompMatr1(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
    matrix: CompMatr1,
) {
    boundary("applyMultiStateControlledCompMatr1", || {
        qureg.lock()?.apply(Gate::matrix(target, &matrix.open()?).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies a unitary two-qubit matrix. `target1` is the low bit of its row and column numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyCompMatr2(qureg: Qureg, target1: c_int, target2: c_int, matrix: CompMatr2) {
    boundary("applyCompMatr2", || qureg.lock()?.apply(Gate::matrix([target1, target2], &matrix.open()?)))
}

/// As `applyCompMatr2`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledCompMatr2(
    qureg: Qureg,
    control: c_int,
    target1: c_int,
    target2: c_int,
    matrix: CompMatr2,
) {
    boundary("applyControlledCompMatr2", || {
        qureg.lock()?.apply(Gate::matrix([target1, target2], &matrix.open()?).controlled_by(control))
    })
}

/// As `applyCompMatr2`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledCompMatr2(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target1: c_int,
    target2: c_int,
    matrix: CompMatr2,
) {
    boundary("applyMultiControlledCompMatr2", || {
        qureg
            .lock()?
            .apply(Gate::matrix([target1, target2], &matrix.open()?).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyCompMatr2`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledCompMatr2(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target1: c_int,
    target2: c_int,
    matrix: CompMatr2,
) {
    boundary("applyMultiStateControlledCompMatr2", || {
        qureg.lock()?.apply(Gate::matrix([target1, target2], &matrix.open()?).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies a unitary matrix to as many `targets` as it has qubits, the first being the lowest bit of its row and column
/// numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyCompMatr(qureg: Qureg, targets: *mut c_int, num_targets: c_int, matrix: CompMatr) {
    boundary("applyCompMatr", || qureg.lock()?.apply(Gate::matrix(list(targets, num_targets)?, &*matrix.open()?)))
}

/// As `applyCompMatr`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledCompMatr(
    qureg: Qureg,
    control: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: CompMatr,
) {
    boundary("applyControlledCompMatr", || {
        qureg.lock()?.apply(Gate::matrix(list(targets, num_targets)?, &*matrix.open()?).controlled_by(control))
    })
}

/// As `applyCompMatr`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledCompMatr(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: CompMatr,
) {
    boundary("applyMultiControlledCompMatr", || {
        qureg.lock()?.apply(
            Gate::matrix(list(targets, num_targets)?, &*matrix.open()?)
                .controlled_by(all_ones(controls, num_controls)?),
        )
    })
}

/// As `applyCompMatr`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledCompMatr(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: CompMatr,
) {
    boundary("applyMultiStateControlledCompMatr", || {
        qureg.lock()?.apply(Gate::matrix(list(targets, num_targets)?, &*matrix.open()?).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies a unitary one-qubit diagonal matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyDiagMatr1(qureg: Qureg, target: c_int, matrix: DiagMatr1) {
    boundary("applyDiagMatr1", || qureg.lock()?.apply(Gate::matrix(target, &matrix.open()?)))
}

/// As `applyDiagMatr1`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledDiagMatr1(
    qureg: Qureg,
    control: c_int,
    target: c_int,
    matrix: DiagMatr1,
) {
    boundary("applyControlledDiagMatr1", || {
        qureg.lock()?.apply(Gate::matrix(target, &matrix.open()?).controlled_by(control))
    })
}

/// As `applyDiagMatr1`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledDiagMatr1(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target: c_int,
    matrix: DiagMatr1,
) {
    boundary("applyMultiControlledDiagMatr1", || {
        qureg.lock()?.apply(Gate::matrix(target, &matrix.open()?).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyDiagMatr1`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledDiagMatr1(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target: c_int,
    matrix: DiagMatr1,
) {
    boundary("applyMultiStateControlledDiagMatr1", || {
        qureg.lock()?.apply(Gate::matrix(target, &matrix.open()?).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies a unitary two-qubit diagonal matrix. `target1` is the low bit of an element's number.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyDiagMatr2(qureg: Qureg, target1: c_int, target2: c_int, matrix: DiagMatr2) {
    boundary("applyDiagMatr2", || qureg.lock()?.apply(Gate::matrix([target1, target2], &matrix.open()?)))
}

/// As `applyDiagMatr2`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledDiagMatr2(
    qureg: Qureg,
    control: c_int,
    target1: c_int,
    target2: c_int,
    matrix: DiagMatr2,
) {
    boundary("applyControlledDiagMatr2", || {
        qureg.lock()?.apply(Gate::matrix([target1, target2], &matrix.open()?).controlled_by(control))
    })
}

/// As `applyDiagMatr2`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledDiagMatr2(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    target1: c_int,
    target2: c_int,
    matrix: DiagMatr2,
) {
    boundary("applyMultiControlledDiagMatr2", || {
        qureg
            .lock()?
            .apply(Gate::matrix([target1, target2], &matrix.open()?).controlled_by(all_ones(controls, num_controls)?))
    })
}

/// As `applyDiagMatr2`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledDiagMatr2(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    target1: c_int,
    target2: c_int,
    matrix: DiagMatr2,
) {
    boundary("applyMultiStateControlledDiagMatr2", || {
        qureg.lock()?.apply(Gate::matrix([target1, target2], &matrix.open()?).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// Applies a unitary diagonal matrix to as many `targets` as it has qubits, the first being the lowest bit of an
/// element's number.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyDiagMatr(qureg: Qureg, targets: *mut c_int, num_targets: c_int, matrix: DiagMatr) {
    boundary("applyDiagMatr", || qureg.lock()?.apply(Gate::matrix(list(targets, num_targets)?, &*matrix.open()?)))
}

/// As `applyDiagMatr`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledDiagMatr(
    qureg: Qureg,
    control: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
) {
    boundary("applyControlledDiagMatr", || {
        qureg.lock()?.apply(Gate::matrix(list(targets, num_targets)?, &*matrix.open()?).controlled_by(control))
    })
}

/// As `applyDiagMatr`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledDiagMatr(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
) {
    boundary("applyMultiControlledDiagMatr", || {
        qureg.lock()?.apply(
            Gate::matrix(list(targets, num_targets)?, &*matrix.open()?)
                .controlled_by(all_ones(controls, num_controls)?),
        )
    })
}

/// As `applyDiagMatr`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledDiagMatr(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
) {
    boundary("applyMultiStateControlledDiagMatr", || {
        qureg.lock()?.apply(Gate::matrix(list(targets, num_targets)?, &*matrix.open()?).controlled_by(in_states(
            controls,
            states,
            num_controls,
        )?))
    })
}

/// As `applyDiagMatr`, with each element raised to `exponent`, which must be real.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyDiagMatrPower(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
    exponent: qcomp,
) {
    boundary("applyDiagMatrPower", || {
        qureg.lock()?.apply(Gate::power(list(targets, num_targets)?, &*matrix.open()?, widen(exponent)))
    })
}

/// As `applyDiagMatrPower`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyControlledDiagMatrPower(
    qureg: Qureg,
    control: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
    exponent: qcomp,
) {
    boundary("applyControlledDiagMatrPower", || {
        qureg
            .lock()?
            .apply(Gate::power(list(targets, num_targets)?, &*matrix.open()?, widen(exponent)).controlled_by(control))
    })
}

/// As `applyDiagMatrPower`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiControlledDiagMatrPower(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
    exponent: qcomp,
) {
    boundary("applyMultiControlledDiagMatrPower", || {
        qureg.lock()?.apply(
            Gate::power(list(targets, num_targets)?, &*matrix.open()?, widen(exponent))
                .controlled_by(all_ones(controls, num_controls)?),
        )
    })
}

/// As `applyDiagMatrPower`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyMultiStateControlledDiagMatrPower(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
    exponent: qcomp,
) {
    boundary("applyMultiStateControlledDiagMatrPower", || {
        qureg.lock()?.apply(
            Gate::power(list(targets, num_targets)?, &*matrix.open()?, widen(exponent)).controlled_by(in_states(
                controls,
                states,
                num_controls,
            )?),
        )
    })
}

/// Applies a unitary diagonal matrix to all qubits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyFullStateDiagMatr(qureg: Qureg, matrix: FullStateDiagMatr) {
    boundary("applyFullStateDiagMatr", || with_full_state(qureg, matrix, ONE, Register::apply))
}

/// As `applyFullStateDiagMatr`, with each element raised to `exponent`, which must be real.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyFullStateDiagMatrPower(qureg: Qureg, matrix: FullStateDiagMatr, exponent: qcomp) {
    boundary("applyFullStateDiagMatrPower", || with_full_state(qureg, matrix, widen(exponent), Register::apply))
}
