//! Multiplication by an operator M from one side. `leftapply*` gives M|ψ⟩ or Mρ. `rightapply*` gives ρM, and takes only
//! a density matrix. M need not be unitary, nor an exponent real, and the state is not renormalised.

use crate::capi::ffi::arguments::{list, outcome_list, with_full_state};
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::operators::Pointing;
use crate::capi::ffi::types::*;
use crate::error::Result;
use crate::invalid;
use crate::precision::{C64, ONE, widen, widen_real};
use crate::sim::{Axis, Gate, Side};
use std::ffi::c_int;

/// Left-multiplies by the operator of `applyCompMatr1`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyCompMatr1(qureg: Qureg, target: c_int, matrix: CompMatr1) {
    boundary("leftapplyCompMatr1", || qureg.lock()?.multiply(Side::Left, Gate::matrix(target, &matrix.open()?)))
}

/// Right-multiplies by the operator of `applyCompMatr1`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyCompMatr1(qureg: Qureg, target: c_int, matrix: CompMatr1) {
    boundary("rightapplyCompMatr1", || qureg.lock()?.multiply(Side::Right, Gate::matrix(target, &matrix.open()?)))
}

/// Left-multiplies by the operator of `applyCompMatr2`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyCompMatr2(qureg: Qureg, target1: c_int, target2: c_int, matrix: CompMatr2) {
    boundary("leftapplyCompMatr2", || {
        qureg.lock()?.multiply(Side::Left, Gate::matrix([target1, target2], &matrix.open()?))
    })
}

/// Right-multiplies by the operator of `applyCompMatr2`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyCompMatr2(qureg: Qureg, target1: c_int, target2: c_int, matrix: CompMatr2) {
    boundary("rightapplyCompMatr2", || {
        qureg.lock()?.multiply(Side::Right, Gate::matrix([target1, target2], &matrix.open()?))
    })
}

/// Left-multiplies by the operator of `applyCompMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyCompMatr(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: CompMatr,
) {
    boundary("leftapplyCompMatr", || {
        qureg.lock()?.multiply(Side::Left, Gate::matrix(list(targets, num_targets)?, &*matrix.open()?))
    })
}

/// Right-multiplies by the operator of `applyCompMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyCompMatr(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: CompMatr,
) {
    boundary("rightapplyCompMatr", || {
        qureg.lock()?.multiply(Side::Right, Gate::matrix(list(targets, num_targets)?, &*matrix.open()?))
    })
}

/// Left-multiplies by the operator of `applyDiagMatr1`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyDiagMatr1(qureg: Qureg, target: c_int, matrix: DiagMatr1) {
    boundary("leftapplyDiagMatr1", || qureg.lock()?.multiply(Side::Left, Gate::matrix(target, &matrix.open()?)))
}

/// Right-multiplies by the operator of `applyDiagMatr1`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyDiagMatr1(qureg: Qureg, target: c_int, matrix: DiagMatr1) {
    boundary("rightapplyDiagMatr1", || qureg.lock()?.multiply(Side::Right, Gate::matrix(target, &matrix.open()?)))
}

/// Left-multiplies by the operator of `applyDiagMatr2`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyDiagMatr2(qureg: Qureg, target1: c_int, target2: c_int, matrix: DiagMatr2) {
    boundary("leftapplyDiagMatr2", || {
        qureg.lock()?.multiply(Side::Left, Gate::matrix([target1, target2], &matrix.open()?))
    })
}

/// Right-multiplies by the operator of `applyDiagMatr2`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyDiagMatr2(qureg: Qureg, target1: c_int, target2: c_int, matrix: DiagMatr2) {
    boundary("rightapplyDiagMatr2", || {
        qureg.lock()?.multiply(Side::Right, Gate::matrix([target1, target2], &matrix.open()?))
    })
}

/// Left-multiplies by the operator of `applyDiagMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyDiagMatr(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
) {
    boundary("leftapplyDiagMatr", || {
        qureg.lock()?.multiply(Side::Left, Gate::matrix(list(targets, num_targets)?, &*matrix.open()?))
    })
}

/// Right-multiplies by the operator of `applyDiagMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyDiagMatr(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
) {
    boundary("rightapplyDiagMatr", || {
        qureg.lock()?.multiply(Side::Right, Gate::matrix(list(targets, num_targets)?, &*matrix.open()?))
    })
}

/// Left-multiplies by the operator of `applyDiagMatrPower`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyDiagMatrPower(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
    exponent: qcomp,
) {
    boundary("leftapplyDiagMatrPower", || {
        qureg.lock()?.multiply(Side::Left, Gate::power(list(targets, num_targets)?, &*matrix.open()?, widen(exponent)))
    })
}

/// Right-multiplies by the operator of `applyDiagMatrPower`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyDiagMatrPower(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    matrix: DiagMatr,
    exponent: qcomp,
) {
    boundary("rightapplyDiagMatrPower", || {
        qureg.lock()?.multiply(Side::Right, Gate::power(list(targets, num_targets)?, &*matrix.open()?, widen(exponent)))
    })
}

/// Left-multiplies by the operator of `applyFullStateDiagMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyFullStateDiagMatr(qureg: Qureg, matrix: FullStateDiagMatr) {
    boundary("leftapplyFullStateDiagMatr", || multiply_by_diagonal(qureg, Side::Left, matrix, ONE))
}

/// Right-multiplies by the operator of `applyFullStateDiagMatr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyFullStateDiagMatr(qureg: Qureg, matrix: FullStateDiagMatr) {
    boundary("rightapplyFullStateDiagMatr", || multiply_by_diagonal(qureg, Side::Right, matrix, ONE))
}

/// Left-multiplies by the operator of `applyFullStateDiagMatrPower`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyFullStateDiagMatrPower(
    qureg: Qureg,
    matrix: FullStateDiagMatr,
    exponent: qcomp,
) {
    boundary("leftapplyFullStateDiagMatrPower", || multiply_by_diagonal(qureg, Side::Left, matrix, widen(exponent)))
}

/// Right-multiplies by the operator of `applyFullStateDiagMatrPower`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyFullStateDiagMatrPower(
    qureg: Qureg,
    matrix: FullStateDiagMatr,
    exponent: qcomp,
) {
    boundary("rightapplyFullStateDiagMatrPower", || multiply_by_diagonal(qureg, Side::Right, matrix, widen(exponent)))
}

/// Left-multiplies by the operator of `applySwap`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplySwap(qureg: Qureg, qubit1: c_int, qubit2: c_int) {
    boundary("leftapplySwap", || qureg.lock()?.multiply(Side::Left, Gate::swap(qubit1, qubit2)))
}

/// Right-multiplies by the operator of `applySwap`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplySwap(qureg: Qureg, qubit1: c_int, qubit2: c_int) {
    boundary("rightapplySwap", || qureg.lock()?.multiply(Side::Right, Gate::swap(qubit1, qubit2)))
}

/// Left-multiplies by the operator of `applyPauliX`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyPauliX(qureg: Qureg, target: c_int) {
    boundary("leftapplyPauliX", || qureg.lock()?.multiply(Side::Left, Gate::x(target)))
}

/// Right-multiplies by the operator of `applyPauliX`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyPauliX(qureg: Qureg, target: c_int) {
    boundary("rightapplyPauliX", || qureg.lock()?.multiply(Side::Right, Gate::x(target)))
}

/// Left-multiplies by the operator of `applyPauliY`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyPauliY(qureg: Qureg, target: c_int) {
    boundary("leftapplyPauliY", || qureg.lock()?.multiply(Side::Left, Gate::y(target)))
}

/// Right-multiplies by the operator of `applyPauliY`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyPauliY(qureg: Qureg, target: c_int) {
    boundary("rightapplyPauliY", || qureg.lock()?.multiply(Side::Right, Gate::y(target)))
}

/// Left-multiplies by the operator of `applyPauliZ`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyPauliZ(qureg: Qureg, target: c_int) {
    boundary("leftapplyPauliZ", || qureg.lock()?.multiply(Side::Left, Gate::z(target)))
}

/// Right-multiplies by the operator of `applyPauliZ`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyPauliZ(qureg: Qureg, target: c_int) {
    boundary("rightapplyPauliZ", || qureg.lock()?.multiply(Side::Right, Gate::z(target)))
}

/// Left-multiplies by the operator of `applyPauliStr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyPauliStr(qureg: Qureg, str: PauliStr) {
    boundary("leftapplyPauliStr", || qureg.lock()?.multiply(Side::Left, Gate::pauli(str.term())))
}

/// Right-multiplies by the operator of `applyPauliStr`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyPauliStr(qureg: Qureg, str: PauliStr) {
    boundary("rightapplyPauliStr", || qureg.lock()?.multiply(Side::Right, Gate::pauli(str.term())))
}

/// Left-multiplies by the operator of `applyPauliGadget`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyPauliGadget(qureg: Qureg, str: PauliStr, angle: qreal) {
    boundary("leftapplyPauliGadget", || qureg.lock()?.multiply(Side::Left, Gate::gadget(str.term(), widen_real(angle))))
}

/// Right-multiplies by the operator of `applyPauliGadget`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyPauliGadget(qureg: Qureg, str: PauliStr, angle: qreal) {
    boundary("rightapplyPauliGadget", || {
        qureg.lock()?.multiply(Side::Right, Gate::gadget(str.term(), widen_real(angle)))
    })
}

/// Left-multiplies by the operator of `applyPhaseGadget`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyPhaseGadget(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    angle: qreal,
) {
    boundary("leftapplyPhaseGadget", || {
        qureg.lock()?.multiply(Side::Left, Gate::rotate(Axis::Z, list(targets, num_targets)?, angle))
    })
}

/// Right-multiplies by the operator of `applyPhaseGadget`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyPhaseGadget(
    qureg: Qureg,
    targets: *mut c_int,
    num_targets: c_int,
    angle: qreal,
) {
    boundary("rightapplyPhaseGadget", || {
        qureg.lock()?.multiply(Side::Right, Gate::rotate(Axis::Z, list(targets, num_targets)?, angle))
    })
}

/// Left-multiplies by the operator of `applyMultiQubitNot`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyMultiQubitNot(qureg: Qureg, targets: *mut c_int, num_targets: c_int) {
    boundary("leftapplyMultiQubitNot", || qureg.lock()?.multiply(Side::Left, Gate::x(list(targets, num_targets)?)))
}

/// Right-multiplies by the operator of `applyMultiQubitNot`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyMultiQubitNot(qureg: Qureg, targets: *mut c_int, num_targets: c_int) {
    boundary("rightapplyMultiQubitNot", || qureg.lock()?.multiply(Side::Right, Gate::x(list(targets, num_targets)?)))
}

/// Left-multiplies by the operator of `applyQubitProjector`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyQubitProjector(qureg: Qureg, qubit: c_int, outcome: c_int) {
    boundary("leftapplyQubitProjector", || qureg.lock()?.project(Side::Left, &[qubit], &[outcome]))
}

/// Right-multiplies by the operator of `applyQubitProjector`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyQubitProjector(qureg: Qureg, qubit: c_int, outcome: c_int) {
    boundary("rightapplyQubitProjector", || qureg.lock()?.project(Side::Right, &[qubit], &[outcome]))
}

/// Left-multiplies by the operator of `applyMultiQubitProjector`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyMultiQubitProjector(
    qureg: Qureg,
    qubits: *mut c_int,
    outcomes: *mut c_int,
    num_qubits: c_int,
) {
    boundary("leftapplyMultiQubitProjector", || {
        qureg.lock()?.project(Side::Left, list(qubits, num_qubits)?, outcome_list(outcomes, num_qubits)?)
    })
}

/// Right-multiplies by the operator of `applyMultiQubitProjector`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyMultiQubitProjector(
    qureg: Qureg,
    qubits: *mut c_int,
    outcomes: *mut c_int,
    num_qubits: c_int,
) {
    boundary("rightapplyMultiQubitProjector", || {
        qureg.lock()?.project(Side::Right, list(qubits, num_qubits)?, outcome_list(outcomes, num_qubits)?)
    })
}

/// Left-multiplies by `sum`. `workspace` is another register of the same size and kind, and is left holding the old
/// state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn leftapplyPauliStrSum(qureg: Qureg, sum: PauliStrSum, workspace: Qureg) {
    boundary("leftapplyPauliStrSum", || multiply_by_sum(qureg, Side::Left, sum, workspace))
}

/// Right-multiplies by `sum`. `workspace` is another register of the same size and kind, and is left holding the old
/// state.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rightapplyPauliStrSum(qureg: Qureg, sum: PauliStrSum, workspace: Qureg) {
    boundary("rightapplyPauliStrSum", || multiply_by_sum(qureg, Side::Right, sum, workspace))
}

unsafe fn multiply_by_diagonal(qureg: Qureg, side: Side, matrix: FullStateDiagMatr, exponent: C64) -> Result<()> {
    with_full_state(qureg, matrix, exponent, |register, gate| register.multiply(side, gate))
}

unsafe fn multiply_by_sum(qureg: Qureg, side: Side, sum: PauliStrSum, workspace: Qureg) -> Result<()> {
    let (mut register, workspace) = qureg.lock_pair(&workspace)?;
    let mut workspace = workspace.ok_or_else(|| invalid!("The workspace must not be the Qureg that is multiplied."))?;
    register.multiply_by_sum(side, &sum.terms()?, &mut workspace)
}
