//! Kraus maps and superoperators, which start as zero and live until they are destroyed.

use super::matrices::passes;
use crate::capi::ffi::boundary::{boundary, boundary_at_any_time};
use crate::capi::ffi::handles::Flag;
use crate::capi::ffi::operator::{Kind, Operator};
use crate::capi::ffi::types::*;
use crate::ensure;
use crate::error::Result;
use std::ffi::c_int;
use std::sync::Arc;

impl SuperOp {
    fn showing(operator: &Operator) -> Self {
        Self {
            numQubits: operator.num_qubits() as c_int,
            numRows: operator.rows().len() as qindex,
            cpuElems: operator.rows().as_ptr().cast_mut(),
            cpuElemsFlat: operator.storage().host,
            gpuElemsFlat: operator.storage().device,
            wasGpuSynced: operator.flags().pointer(Flag::Synced),
        }
    }

    fn find(&self) -> Result<Arc<Operator>> {
        Operator::find(Kind::SuperOp, self.numQubits, self.wasGpuSynced, self.cpuElemsFlat)
    }

    pub fn open(&self) -> Result<Arc<Operator>> {
        self.find()?.opened()
    }
}

impl KrausMap {
    fn find(&self) -> Result<Arc<Operator>> {
        let map = Operator::find(Kind::KrausMap, self.numQubits, self.superop.wasGpuSynced, self.superop.cpuElemsFlat)?;
        let (stated, actual) = (self.numMatrices, map.kraus_matrices().len() as c_int);
        ensure!(
            stated == actual,
            "Invalid KrausMap: it has invalid fields (numMatrices={stated}, created as {actual})."
        );
        Ok(map)
    }

    pub fn open(&self) -> Result<Arc<Operator>> {
        self.find()?.opened()
    }
}

fn checked_kraus_count(num_qubits: c_int, count: c_int) -> Result<usize> {
    Kind::KrausMap.index_bits(num_qubits)?;
    ensure!(count > 0, "A KrausMap must be given a strictly positive number of matrices, not {count}.");
    Ok(count as usize)
}

/// Creates a channel of `numOperators` Kraus matrices on `numQubits` qubits. It also holds their superoperator, of
/// 16^numQubits elements.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createKrausMap(num_qubits: c_int, num_operators: c_int) -> KrausMap {
    boundary("createKrausMap", || {
        let map = Operator::create(Kind::KrausMap, num_qubits, checked_kraus_count(num_qubits, num_operators)?)?;
        Ok(KrausMap {
            numQubits: num_qubits,
            numMatrices: num_operators,
            numRows: 1 << num_qubits,
            matrices: map.kraus_matrices().as_ptr().cast_mut(),
            superop: SuperOp::showing(&map),
            isApproxCPTP: map.flags().pointer(Flag::TracePreserving),
        })
    })
}

/// Creates any linear map on `numQubits` qubits of a density matrix: a matrix of 4^numQubits rows, which multiplies
/// the density matrix's columns laid end to end.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createSuperOp(num_qubits: c_int) -> SuperOp {
    boundary("createSuperOp", || Ok(SuperOp::showing(&*Operator::create(Kind::SuperOp, num_qubits, 0)?)))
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
    boundary("syncKrausMap", || map.find()?.sync_kraus_matrices())
}

/// Call this after writing to `cpuElems`. It updates the GPU's copy.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncSuperOp(op: SuperOp) {
    boundary("syncSuperOp", || op.find()?.sync())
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
    passes("createInlineKrausMap", || checked_kraus_count(num_qubits, num_ops))
}

/// Checks the arguments of `createInlineSuperOp`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _validateParamsToCreateInlineSuperOp(num_qubits: c_int) -> bool {
    passes("createInlineSuperOp", || Kind::SuperOp.index_bits(num_qubits))
}
