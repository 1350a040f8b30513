//! Kraus maps and superoperators, which start as zero and live until they are destroyed.

use super::matrices::{create, passes};
use crate::capi::ffi::boundary::{boundary, boundary_at_any_time};
use crate::capi::ffi::operators::Pointing;
use crate::capi::ffi::types::*;
use crate::ensure;
use crate::sim::Request;
use crate::sim::operators::Kind;
use std::ffi::c_int;

/// Creates a channel of `numOperators` Kraus matrices on `numQubits` qubits. It also holds their superoperator, of
/// 16^numQubits elements.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createKrausMap(num_qubits: c_int, num_operators: c_int) -> KrausMap {
    boundary("createKrausMap", || create(Kind::KrausMap, num_qubits, num_operators, Request::AUTO))
}

/// Creates any linear map on `numQubits` qubits of a density matrix: a matrix of 4^numQubits rows, which multiplies
/// the density matrix's columns laid end to end.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createSuperOp(num_qubits: c_int) -> SuperOp {
    boundary("createSuperOp", || create(Kind::SuperOp, num_qubits, 1, Request::AUTO))
}

/// Frees a Kraus map and its superoperator.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroyKrausMap(map: KrausMap) {
    boundary_at_any_time("destroyKrausMap", || map.find()?.destroy(Kind::KrausMap))
}

/// Frees a superoperator.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroySuperOp(op: SuperOp) {
    boundary_at_any_time("destroySuperOp", || op.find()?.destroy(Kind::SuperOp))
}

/// Call this after writing to `matrices`, with or without a GPU. It recomputes the superoperator that is applied.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncKrausMap(map: KrausMap) {
    boundary("syncKrausMap", || map.find()?.sync())
}

/// Call this after writing to `cpuElems`. It updates the GPU's copy.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncSuperOp(op: SuperOp) {
    boundary("syncSuperOp", || op.find()?.sync_stored())
}

/// Sets every element to `matrices[index][row][column]`, and syncs.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setKrausMap(map: KrausMap, matrices: *mut *mut *mut qcomp) {
    boundary("setKrausMap", || map.find()?.set_kraus_matrices(matrices))
}

/// Sets every element to `matrix[row][column]`, and syncs.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setSuperOp(op: SuperOp, matrix: *mut *mut qcomp) {
    boundary("setSuperOp", || op.find()?.set_rows(matrix))
}

/// Checks the arguments of `setKrausMap` with an array.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToSetKrausMapFromArr(map: KrausMap) -> bool {
    passes("setKrausMap", || map.find())
}

/// Checks the arguments of `setSuperOp` with an array.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToSetSuperOpFromArr(op: SuperOp) -> bool {
    passes("setSuperOp", || op.find())
}

/// Checks the arguments of `setInlineKrausMap`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToSetInlineKrausMap(
    map: KrausMap,
    num_qubits: c_int,
    num_ops: c_int,
) -> bool {
    passes("setInlineKrausMap", || {
        map.find()?;
        ensure!(
            (num_ops, num_qubits) == (map.numMatrices, map.numQubits),
            "The declared number of Kraus operators ({num_ops}) and qubits ({num_qubits}) must be the map's ({} and {}).",
            map.numMatrices,
            map.numQubits
        );
        Ok(())
    })
}

/// Checks the arguments of `setInlineSuperOp`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToSetInlineSuperOp(op: SuperOp, num_qubits: c_int) -> bool {
    passes("setInlineSuperOp", || {
        let actual = op.find()?.num_qubits() as c_int;
        ensure!(
            num_qubits == actual,
            "The specified number of qubits ({num_qubits}) differs from the SuperOp's ({actual})."
        );
        Ok(())
    })
}

/// Checks the arguments of `createInlineKrausMap`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToCreateInlineKrausMap(num_qubits: c_int, num_ops: c_int) -> bool {
    passes("createInlineKrausMap", || Kind::num_kraus_elements(num_qubits, num_ops.into()))
}

/// Checks the arguments of `createInlineSuperOp`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToCreateInlineSuperOp(num_qubits: c_int) -> bool {
    passes("createInlineSuperOp", || Kind::SuperOp.index_bits(num_qubits))
}
