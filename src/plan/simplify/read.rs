//! Takes Ops apart into one-qubit gates and terms.

use super::draft::Draft;
use super::push_and_collapse;
use super::single::Single;
use super::term::{PhaseTerm, Provenance};
use super::tolerance::{Tolerance, is_phase};
use crate::op::{Action, Op, PauliTerm};
use crate::precision::{C64, ONE, ZERO, quotient};
use crate::qubits::{Pattern, bit, members};

/// Adds `op` to `draft`, or returns None and adds nothing if it is not unitary or is better left whole.
#[inline]
pub fn take_apart(op: &Op, draft: &mut Draft) -> Option<()> {
    let controls = op.controls;
    match &op.action {
        Action::Dense { targets, matrix } => match targets[..] {
            [target] => single(draft, controls, target, Single(matrix[..].try_into().ok()?)),
            [low, high] if controls.mask == 0 => {
                const SWAPPED: [usize; 4] = [0, 2, 1, 3];
                let element = |row: usize, column: usize| matrix[4 * row + column];
                // Each of the forms below is half zeros.
                matrix.contains(&ZERO).then_some(())?;
                pair(draft, low, high, &element, Provenance::Diagonal)
                    .or_else(|| {
                        pair(
                            draft,
                            high,
                            low,
                            &|row, column| element(SWAPPED[row], SWAPPED[column]),
                            Provenance::Diagonal,
                        )
                    })
                    .or_else(|| {
                        pair(draft, low, high, &|row, column| element(SWAPPED[row], column), Provenance::Iswap)?;
                        draft.swap(low, high);
                        Some(())
                    })
            }
            _ => None,
        },
        Action::Diagonal { targets, entries } => match targets[..] {
            [] => is_phase(entries[0]).then(|| phase(draft, PhaseTerm::controlled(controls, entries[0]))),
            [target] => two_valued(draft, controls, bit(target), [entries[0], entries[1]], Provenance::Diagonal),
            [low, high] if controls.mask == 0 => pair(
                draft,
                low,
                high,
                &|row, column| if row == column { entries[row] } else { ZERO },
                Provenance::Diagonal,
            ),
            _ => None,
        },
        // A whole turn, as nearly as a `Real` holds it, must not pass for a small angle.
        &Action::Pauli { identity, term }
            if controls.mask == 0
                && [identity + ONE, term.coefficient].iter().all(|&error| draft.tolerance.is_zero(error)) =>
        {
            draft.phase = -draft.phase;
            Some(())
        }
        &Action::Pauli { identity, term: term @ PauliTerm { x, z, coefficient } } => match (x, z) {
            (0, _) if z.is_power_of_two() && controls.mask == 0 => single(
                draft,
                controls,
                z.ilog2() as u8,
                Single::diagonal(identity + coefficient, identity - coefficient),
            ),
            (0, 1..) => {
                two_valued(draft, controls, z, [identity + coefficient, identity - coefficient], Provenance::Diagonal)
            }
            _ if x.is_power_of_two() && z & !x == 0 => {
                single(draft, controls, x.ilog2() as u8, Single([identity, term.factor_from(x), coefficient, identity]))
            }
            _ if x != 0 && (x | z).count_ones() == 2 && controls.mask == 0 => rotation_of_two(draft, identity, term),
            _ => None,
        },
        &Action::Swap(a, b) => (controls.mask == 0).then(|| draft.swap(a, b)),
    }
}

/// Whether the Op at `position` is one of a row of Pauli rotations on the same two qubits, which are best one matrix.
#[inline]
pub fn has_like_neighbour(ops: &[Op], position: usize) -> bool {
    let pair = |position: usize| match ops.get(position)? {
        Op { controls: Pattern::ANY, action: Action::Pauli { term, .. } } => Some(term.x | term.z),
        _ => None,
    };
    let qubits = pair(position).filter(|qubits| qubits.count_ones() == 2);
    qubits.is_some() && [position.wrapping_sub(1), position + 1].map(pair).contains(&qubits)
}

/// A rotation about two Paulis, as one about Z·Z in their own bases.
fn rotation_of_two(draft: &mut Draft, identity: C64, PauliTerm { x, z, coefficient }: PauliTerm) -> Option<()> {
    // X·Z = -i·Y
    let coefficient = coefficient * (-C64::I).powu((x & z).count_ones());
    let eigenvalues = [identity + coefficient, identity - coefficient];
    eigenvalues.into_iter().all(is_phase).then_some(())?;
    let across = |wire: u8| if z & bit(wire) == 0 { ONE } else { C64::I };
    members(x).for_each(|wire| draft.pending.set(wire, draft.pending.get(wire).before_inverse_hadamard(across(wire))));
    two_valued(draft, Pattern::ANY, x | z, eigenvalues, Provenance::Diagonal)?;
    members(x).for_each(|wire| draft.pending.push(wire, Single::hadamard_then(across(wire))));
    Some(())
}

fn phase(draft: &mut Draft, term: PhaseTerm) {
    draft.tolerance.keep(term.phase - ONE);
    push_and_collapse(draft, PhaseTerm { phase: draft.tolerance.snapped(term.phase), ..term });
}

/// A diagonal whose entry depends on the parity of `wires`.
fn two_valued(
    draft: &mut Draft,
    controls: Pattern,
    wires: u64,
    [even, odd]: [C64; 2],
    provenance: Provenance,
) -> Option<()> {
    // With more controls, the two terms would each cost as much as the Op.
    if !(is_phase(even) && is_phase(odd) && (even == ONE || controls.mask.count_ones() <= 1)) {
        return None;
    }
    phase(draft, PhaseTerm::controlled(controls, even));
    let ratio = quotient(odd, even);
    if controls.mask == 0 && wires.count_ones() == 2 && draft.tolerance.is_zero(ratio.re) {
        let cz = quarter_turn(draft, wires, draft.tolerance.snapped(ratio));
        push_and_collapse(draft, cz);
    } else {
        phase(draft, PhaseTerm { provenance, ..PhaseTerm::on_parity(controls, wires, true, ratio) });
    }
    Some(())
}

/// A phase of ±i where two `wires` differ is that phase on each, which this adds, and a CZ, which it gives.
pub fn quarter_turn(draft: &mut Draft, wires: u64, phase: C64) -> PhaseTerm {
    members(wires).for_each(|wire| draft.pending.push(wire, Single::diagonal(ONE, phase)));
    PhaseTerm::controlled(Pattern::ones(wires), -ONE)
}

#[inline]
fn single(draft: &mut Draft, controls: Pattern, target: u8, matrix: Single) -> Option<()> {
    match matrix.0 {
        [a, b, _, d] if controls.mask == 0 && matrix.is_unitary() => {
            draft.tolerance.keep(if b == ZERO { d - a } else { b });
            draft.pending.push(target, matrix);
            Some(())
        }
        [zero, ZERO, ZERO, one] => two_valued(draft, controls, bit(target), [zero, one], Provenance::Diagonal),
        [ZERO, up, down, ZERO] if is_phase(down) && up == down.conj() => {
            flip(draft, controls, target, down, Provenance::Target(target));
            Some(())
        }
        _ => None,
    }
}

/// A controlled reflection about the axis that has `across`, as R·CZ·R⁻¹. It is a NOT if `across` is 1.
pub fn flip(draft: &mut Draft, controls: Pattern, wire: u8, across: C64, provenance: Provenance) {
    draft.pending.set(wire, draft.pending.get(wire).before_inverse_hadamard(across));
    push_and_collapse(draft, PhaseTerm { provenance, ..PhaseTerm::on_parity(controls, bit(wire), true, -ONE) });
    draft.pending.push(wire, Single::hadamard_then(across));
}

/// A two-qubit matrix that keeps or flips `control`, its low bit, and applies one of two gates to `target`. Those must
/// differ by a diagonal or by a NOT with phases, as in the matrices of CZ, CNOT and ECR.
fn pair(
    draft: &mut Draft,
    control: u8,
    target: u8,
    element: &dyn Fn(usize, usize) -> C64,
    provenance: Provenance,
) -> Option<()> {
    let block = |to: usize, from: usize| Single([0, 1, 2, 3].map(|i| element(i / 2 * 2 + to, i % 2 * 2 + from)));
    let flips = (0..2).find(|flips| (0..2).all(|from| block(from ^ flips ^ 1, from).0 == [ZERO; 4]))?;
    let (off, on, controls) = (block(flips, 0), block(flips ^ 1, 1), Pattern::ones(bit(control)));
    if !(off.is_unitary() && on.is_unitary()) {
        return None;
    }
    match (off.inverse() * on).0 {
        [zero, ZERO, ZERO, one] => two_valued(draft, controls, bit(target), [zero, one], provenance)?,
        [a, up, down, _] if Tolerance::FINEST.is_zero(a) => {
            let eigenvalue = draft.tolerance.snapped((up * down).sqrt());
            phase(draft, PhaseTerm::controlled(controls, eigenvalue));
            flip(draft, controls, target, draft.tolerance.snapped(down / eigenvalue), provenance);
        }
        _ => return None,
    }
    draft.pending.push(target, off);
    if flips == 1 {
        draft.pending.push(control, Single::NOT);
    }
    Some(())
}
