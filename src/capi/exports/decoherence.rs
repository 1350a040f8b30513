//! Noise on a density matrix. A channel whose probability is 0 does nothing, and accepts a state vector too.

use crate::capi::ffi::arguments::list;
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::operators::Pointing;
use crate::capi::ffi::types::*;
use crate::precision::widen_real;
use std::ffi::c_int;

/// Applies Z with probability `prob`, which is at most 1/2.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixDephasing(qureg: Qureg, target: c_int, prob: qreal) {
    boundary("mixDephasing", || qureg.lock()?.dephase(target, widen_real(prob)))
}

/// Applies one of ZI, IZ and ZZ, each with probability `prob`/3. `prob` is at most 3/4.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixTwoQubitDephasing(qureg: Qureg, target1: c_int, target2: c_int, prob: qreal) {
    boundary("mixTwoQubitDephasing", || qureg.lock()?.dephase_pair([target1, target2], widen_real(prob)))
}

/// Applies one of X, Y and Z, each with probability `prob`/3. `prob` is at most 3/4.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixDepolarising(qureg: Qureg, target: c_int, prob: qreal) {
    boundary("mixDepolarising", || qureg.lock()?.depolarise(target, widen_real(prob)))
}

/// Applies one of the 15 two-qubit Pauli errors, each with probability `prob`/15. `prob` is at most 15/16.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixTwoQubitDepolarising(qureg: Qureg, target1: c_int, target2: c_int, prob: qreal) {
    boundary("mixTwoQubitDepolarising", || qureg.lock()?.depolarise_pair([target1, target2], widen_real(prob)))
}

/// Lets `target` decay from 1 to 0 with probability `prob`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixDamping(qureg: Qureg, target: c_int, prob: qreal) {
    boundary("mixDamping", || qureg.lock()?.damp(target, widen_real(prob)))
}

/// Applies X, Y or Z with the given probabilities, none of which may exceed that of no error.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixPaulis(qureg: Qureg, target: c_int, prob_x: qreal, prob_y: qreal, prob_z: qreal) {
    boundary("mixPaulis", || qureg.lock()?.mix_paulis(target, [prob_x, prob_y, prob_z].map(widen_real)))
}

/// Sets `qureg` to (1 - prob)·qureg + prob·other, where `other` is a density matrix or a state vector.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixQureg(qureg: Qureg, other: Qureg, prob: qreal) {
    boundary("mixQureg", || {
        let (mut register, mut other) = qureg.lock_pair(&other)?;
        register.mix_with(other.as_deref_mut(), widen_real(prob))
    })
}

/// Takes ρ to Σ KρK† over the operators K of `map`, which must preserve the trace.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixKrausMap(qureg: Qureg, targets: *mut c_int, num_targets: c_int, map: KrausMap) {
    boundary("mixKrausMap", || qureg.lock()?.mix_channel(list(targets, num_targets)?, &*map.open()?))
}

/// Applies `superop` to the stacked columns of the part of ρ that belongs to `targets`. It need not be physical.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn mixSuperOp(qureg: Qureg, targets: *mut c_int, num_targets: c_int, superop: SuperOp) {
    boundary("mixSuperOp", || qureg.lock()?.apply_superoperator(list(targets, num_targets)?, &*superop.open()?))
}
