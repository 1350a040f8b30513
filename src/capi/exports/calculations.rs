//! Numbers computed from a state, which is left as it is. Sums are taken in double precision and in a fixed order.

use crate::capi::ffi::arguments::{list, outcome_list};
use crate::capi::ffi::boundary::{boundary, complex_result};
use crate::capi::ffi::operators::Pointing;
use crate::capi::ffi::pointers::slice_mut;
use crate::capi::ffi::types::*;
use crate::precision::{ONE, narrow, narrow_real, widen, widen_real};
use std::ffi::c_int;

/// Returns ⟨ψ|str|ψ⟩ or Tr(str·ρ).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcExpecPauliStr(qureg: Qureg, str: PauliStr) -> qreal {
    boundary("calcExpecPauliStr", || qureg.lock()?.expectation(&[str.term()]).map(narrow_real))
}

/// Returns ⟨ψ|sum|ψ⟩ or Tr(sum·ρ) for a Hermitian `sum`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcExpecPauliStrSum(qureg: Qureg, sum: PauliStrSum) -> qreal {
    boundary("calcExpecPauliStrSum", || qureg.lock()?.expectation(&sum.hermitian_terms()?).map(narrow_real))
}

/// Returns the expectation of a Hermitian diagonal matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcExpecFullStateDiagMatr(qureg: Qureg, matrix: FullStateDiagMatr) -> qreal {
    boundary("calcExpecFullStateDiagMatr", || {
        qureg.lock()?.hermitian_diagonal_expectation(&*matrix.open()?, 1.0).map(narrow_real)
    })
}

/// Returns the expectation of a Hermitian diagonal matrix raised to `exponent`. A fractional exponent needs elements
/// that are not negative.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcExpecFullStateDiagMatrPower(
    qureg: Qureg,
    matrix: FullStateDiagMatr,
    exponent: qreal,
) -> qreal {
    boundary("calcExpecFullStateDiagMatrPower", || {
        qureg.lock()?.hermitian_diagonal_expectation(&*matrix.open()?, widen_real(exponent)).map(narrow_real)
    })
}

/// `calcExpecNonHermitianPauliStrSum`: the complex expectation of any `sum`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _wrap_calcExpecNonHermitianPauliStrSum(
    out: *mut qcomp,
    qureg: Qureg,
    sum: PauliStrSum,
) {
    complex_result("calcExpecNonHermitianPauliStrSum", out, || {
        qureg.lock()?.complex_expectation(&sum.terms()?).map(narrow)
    })
}

/// `calcExpecNonHermitianFullStateDiagMatr`: the complex expectation of any diagonal matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _wrap_calcExpecNonHermitianFullStateDiagMatr(
    out: *mut qcomp,
    qureg: Qureg,
    matrix: FullStateDiagMatr,
) {
    complex_result("calcExpecNonHermitianFullStateDiagMatr", out, || {
        qureg.lock()?.complex_diagonal_expectation(&*matrix.open()?, ONE).map(narrow)
    })
}

/// `calcExpecNonHermitianFullStateDiagMatrPower`: the complex expectation of any power of a diagonal matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _wrap_calcExpecNonHermitianFullStateDiagMatrPower(
    out: *mut qcomp,
    qureg: Qureg,
    matrix: FullStateDiagMatr,
    exponent: qcomp,
) {
    complex_result("calcExpecNonHermitianFullStateDiagMatrPower", out, || {
        qureg.lock()?.complex_diagonal_expectation(&*matrix.open()?, widen(exponent)).map(narrow)
    })
}

/// Returns the probability of the basis state `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcProbOfBasisState(qureg: Qureg, index: qindex) -> qreal {
    boundary("calcProbOfBasisState", || qureg.lock()?.basis_probability(index).map(narrow_real))
}

/// Returns the probability that measuring `qubit` gives `outcome`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcProbOfQubitOutcome(qureg: Qureg, qubit: c_int, outcome: c_int) -> qreal {
    boundary("calcProbOfQubitOutcome", || qureg.lock()?.probability(&[qubit], &[outcome]).map(narrow_real))
}

/// Returns the probability that measuring `qubits` gives `outcomes`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcProbOfMultiQubitOutcome(
    qureg: Qureg,
    qubits: *mut c_int,
    outcomes: *mut c_int,
    num_qubits: c_int,
) -> qreal {
    boundary("calcProbOfMultiQubitOutcome", || {
        qureg.lock()?.probability(list(qubits, num_qubits)?, outcome_list(outcomes, num_qubits)?).map(narrow_real)
    })
}

/// Writes the probability of each of the 2^numQubits outcomes of `qubits`. The first qubit is the lowest bit of an
/// outcome's number.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcProbsOfAllMultiQubitOutcomes(
    outcome_probs: *mut qreal,
    qureg: Qureg,
    qubits: *mut c_int,
    num_qubits: c_int,
) {
    boundary("calcProbsOfAllMultiQubitOutcomes", || {
        let (mut register, qubits) = (qureg.lock()?, list(qubits, num_qubits)?);
        let num_outcomes = 1_i64 << register.targets(qubits)?.len();
        register.write_probabilities(qubits, slice_mut(outcome_probs, num_outcomes, "outcome probabilities")?)
    })
}

/// Returns ⟨ψ|ψ⟩, or the real part of Tr(ρ).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcTotalProb(qureg: Qureg) -> qreal {
    boundary("calcTotalProb", || qureg.lock()?.total_probability().map(narrow_real))
}

/// Returns Tr(ρ†ρ), or ⟨ψ|ψ⟩².
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcPurity(qureg: Qureg) -> qreal {
    boundary("calcPurity", || qureg.lock()?.purity().map(narrow_real))
}

/// Returns |⟨a|b⟩|² for two state vectors, or ⟨ψ|ρ|ψ⟩ for one of each kind. Two density matrices are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcFidelity(qureg: Qureg, other: Qureg) -> qreal {
    boundary("calcFidelity", || {
        let (mut register, mut other) = qureg.lock_pair(&other)?;
        register.fidelity(other.as_deref_mut()).map(narrow_real)
    })
}

/// Returns √(2 - 2|⟨a|b⟩|) for two state vectors, the Hilbert-Schmidt distance for two density matrices, or √(1 -
/// ⟨ψ|ρ|ψ⟩) for one of each.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcDistance(qureg: Qureg, other: Qureg) -> qreal {
    boundary("calcDistance", || {
        let (mut register, mut other) = qureg.lock_pair(&other)?;
        register.distance(other.as_deref_mut()).map(narrow_real)
    })
}

/// `calcInnerProduct`: ⟨a|b⟩, Tr(A†B), ⟨a|B|a⟩ or ⟨b|A†|b⟩, by the kinds of the two registers.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _wrap_calcInnerProduct(qureg: Qureg, other: Qureg, out: *mut qcomp) {
    complex_result("calcInnerProduct", out, || {
        let (mut register, mut other) = qureg.lock_pair(&other)?;
        register.inner_product(other.as_deref_mut()).map(narrow)
    })
}

/// Returns a new density matrix with `traceOutQubits` traced out. The others keep their order. Destroy it after use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcPartialTrace(
    qureg: Qureg,
    trace_out_qubits: *mut c_int,
    num_trace_qubits: c_int,
) -> Qureg {
    boundary("calcPartialTrace", || {
        let reduced = qureg.lock()?.reduced(list(trace_out_qubits, num_trace_qubits)?, false)?;
        Qureg::adopt(reduced)
    })
}

/// As `calcPartialTrace`, given the qubits to keep. The order in which they are listed does not matter.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn calcReducedDensityMatrix(
    qureg: Qureg,
    retain_qubits: *mut c_int,
    num_retain_qubits: c_int,
) -> Qureg {
    boundary("calcReducedDensityMatrix", || {
        let reduced = qureg.lock()?.reduced(list(retain_qubits, num_retain_qubits)?, true)?;
        Qureg::adopt(reduced)
    })
}
