//! exp(i·phase·P) for a Hermitian Pauli string P, in a form that keeps both of its eigenvalues.

use super::pauli::{product, unit};
use crate::op::{Action, MAX_DIAGONAL_TARGETS, PauliTerm, Targets};
use crate::precision::{C64, ONE};
use crate::qubits::{members, odd};

/// cos·I + i·sin·P finds the smaller eigenvalue as a difference, and so loses a factor of exp(2·|Im phase|) in
/// accuracy. Up to this that is three bits.
const MAX_GROWTH: f64 = 1.0;
/// Past this, one eigenvalue overflows and the other underflows in any precision.
const OVERFLOWING_GROWTH: f64 = 750.0;

/// Whether [`one_action`] is accurate.
#[inline]
pub(super) fn is_mild(phase: C64) -> bool {
    phase.im.abs() <= MAX_GROWTH
}

/// cos(phase)·I + i·sin(phase)·P
#[inline(always)]
pub(super) fn one_action(string: PauliTerm, phase: C64) -> Action {
    let (sin, cos) = if phase.im == 0.0 {
        let (sin, cos) = phase.re.sin_cos();
        (sin.into(), cos.into())
    } else {
        (phase.sin(), phase.cos())
    };
    Action::Pauli { identity: cos, term: PauliTerm { coefficient: string.coefficient * C64::I * sin, ..string } }
}

/// Actions to apply in turn, none of which takes a difference of large numbers.
pub(super) fn actions(string: PauliTerm, phase: C64) -> Vec<Action> {
    let eigenvalues = [C64::I * phase, -C64::I * phase].map(C64::exp);
    let diagonal = |qubits: u64, scale: f64| {
        let targets: Targets = members(qubits).collect();
        let entries = (0..1 << targets.len()).map(|bits| eigenvalues[usize::from(odd(bits))] * scale).collect();
        Action::Diagonal { targets, entries }
    };
    if string.x != 0 {
        // A Z that anticommutes with P gives R = I + Z·P, which only adds and subtracts, and R·P·R† = 2Z.
        let pivot = 1 << string.x.trailing_zeros();
        let term = product(&unit(0, pivot), &string);
        let [there, back] = [term.coefficient, -term.coefficient]
            .map(|coefficient| Action::Pauli { identity: ONE, term: PauliTerm { coefficient, ..term } });
        return vec![there, diagonal(pivot, 0.5), back];
    }
    if string.z.count_ones() as usize <= MAX_DIAGONAL_TARGETS {
        return vec![diagonal(string.z, 1.0)];
    }
    let steps = (phase.im.abs().min(OVERFLOWING_GROWTH) / MAX_GROWTH).ceil();
    vec![one_action(string, phase / steps); steps as usize]
}
