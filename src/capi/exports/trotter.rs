//! Exponentials of Pauli sums, approximated by `reps` repetitions of Suzuki's formula of the given `order`, which is 1
//! or an even number up to 20. With `permuteTerms`, each repetition takes the terms in a fresh random order. The sum
//! itself is never changed.

use crate::capi::ffi::arguments::{all_ones, in_states};
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::pointers::slice;
use crate::capi::ffi::types::*;
use crate::error::Result;
use crate::precision::{C64, widen, widen_real};
use crate::sim::{Controls, Trotter};
use std::ffi::c_int;

/// Applies exp(+i·angle·sum) for a Hermitian `sum`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTrotterizedPauliStrSumGadget(
    qureg: Qureg,
    sum: PauliStrSum,
    angle: qreal,
    order: c_int,
    reps: c_int,
    permute_terms: bool,
) {
    boundary("applyTrotterizedPauliStrSumGadget", || {
        let trotter = Trotter { order, repetitions: reps, shuffle: permute_terms };
        qureg.lock()?.apply_exponential(Controls::NONE, &sum.hermitian_terms()?, widen_real(angle), trotter)
    })
}

/// As `applyTrotterizedPauliStrSumGadget`, where `control` is 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTrotterizedControlledPauliStrSumGadget(
    qureg: Qureg,
    control: c_int,
    sum: PauliStrSum,
    angle: qreal,
    order: c_int,
    reps: c_int,
    permute_terms: bool,
) {
    boundary("applyTrotterizedControlledPauliStrSumGadget", || {
        let trotter = Trotter { order, repetitions: reps, shuffle: permute_terms };
        qureg.lock()?.apply_exponential(control.into(), &sum.hermitian_terms()?, widen_real(angle), trotter)
    })
}

/// As `applyTrotterizedPauliStrSumGadget`, where all `controls` are 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTrotterizedMultiControlledPauliStrSumGadget(
    qureg: Qureg,
    controls: *mut c_int,
    num_controls: c_int,
    sum: PauliStrSum,
    angle: qreal,
    order: c_int,
    reps: c_int,
    permute_terms: bool,
) {
    boundary("applyTrotterizedMultiControlledPauliStrSumGadget", || {
        let trotter = Trotter { order, repetitions: reps, shuffle: permute_terms };
        let (mut register, controls) = (qureg.lock()?, all_ones(controls, num_controls)?);
        register.apply_exponential(controls, &sum.hermitian_terms()?, widen_real(angle), trotter)
    })
}

/// As `applyTrotterizedPauliStrSumGadget`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTrotterizedMultiStateControlledPauliStrSumGadget(
    qureg: Qureg,
    controls: *mut c_int,
    states: *mut c_int,
    num_controls: c_int,
    sum: PauliStrSum,
    angle: qreal,
    order: c_int,
    reps: c_int,
    permute_terms: bool,
) {
    boundary("applyTrotterizedMultiStateControlledPauliStrSumGadget", || {
        let trotter = Trotter { order, repetitions: reps, shuffle: permute_terms };
        let (mut register, controls) = (qureg.lock()?, in_states(controls, states, num_controls)?);
        register.apply_exponential(controls, &sum.hermitian_terms()?, widen_real(angle), trotter)
    })
}

/// Multiplies by M = exp(+i·angle·sum) for any `sum` and complex `angle`, giving M|ψ⟩ or MρM†, not renormalised.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTrotterizedNonUnitaryPauliStrSumGadget(
    qureg: Qureg,
    sum: PauliStrSum,
    angle: qcomp,
    order: c_int,
    reps: c_int,
    permute_terms: bool,
) {
    boundary("applyTrotterizedNonUnitaryPauliStrSumGadget", || {
        let trotter = Trotter { order, repetitions: reps, shuffle: permute_terms };
        qureg.lock()?.multiply_by_exponential(&sum.terms()?, widen(angle), trotter)
    })
}

/// Applies exp(-i·time·hamil) for a Hermitian `hamil`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTrotterizedUnitaryTimeEvolution(
    qureg: Qureg,
    hamil: PauliStrSum,
    time: qreal,
    order: c_int,
    reps: c_int,
    permute_terms: bool,
) {
    boundary("applyTrotterizedUnitaryTimeEvolution", || {
        let trotter = Trotter { order, repetitions: reps, shuffle: permute_terms };
        qureg.lock()?.apply_exponential(Controls::NONE, &hamil.hermitian_terms()?, -widen_real(time), trotter)
    })
}

/// Multiplies by exp(-tau·hamil) for a Hermitian `hamil`, on both sides of a density matrix, and does not renormalise.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTrotterizedImaginaryTimeEvolution(
    qureg: Qureg,
    hamil: PauliStrSum,
    tau: qreal,
    order: c_int,
    reps: c_int,
    permute_terms: bool,
) {
    boundary("applyTrotterizedImaginaryTimeEvolution", || {
        let trotter = Trotter { order, repetitions: reps, shuffle: permute_terms };
        qureg.lock()?.multiply_by_exponential(&hamil.hermitian_terms()?, C64::new(0.0, widen_real(tau)), trotter)
    })
}

/// Evolves a density matrix for `time` under dρ/dt = -i[H, ρ] + Σ γ(JρJ† - {J†J, ρ}/2), where H is `hamil`, each J is
/// one of `jumps`, and γ is its entry of `damps`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyTrotterizedNoisyTimeEvolution(
    qureg: Qureg,
    hamil: PauliStrSum,
    damps: *mut qreal,
    jumps: *mut PauliStrSum,
    num_jumps: c_int,
    time: qreal,
    order: c_int,
    reps: c_int,
    permute_terms: bool,
) {
    boundary("applyTrotterizedNoisyTimeEvolution", || {
        let trotter = Trotter { order, repetitions: reps, shuffle: permute_terms };
        let (mut register, hamiltonian) = (qureg.lock()?, hamil.hermitian_terms()?);
        let jumps = slice(jumps, num_jumps, "jump operators")?.iter().zip(slice(damps, num_jumps, "damping rates")?);
        let jumps =
            jumps.map(|(jump, &rate)| Ok((widen_real(rate), jump.terms()?.into()))).collect::<Result<Vec<_>>>()?;
        register.evolve_lindblad(&hamiltonian, &jumps, widen_real(time), trotter)
    })
}
