//! Takes Ops apart into one-qubit gates and terms.

use super::draft::Draft;
use super::push_and_collapse;
use super::rounding::{Rounding, is_phase};
use super::single::Single;
use super::term::Term;
use crate::op::{Action, Op, PauliTerm};
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::{Pattern, bit};

/// Adds `op` to `draft`, or returns None and adds nothing if it is not unitary or is better left whole.
#[inline]
pub fn take_apart(op: &Op, draft: &mut Draft) -> Option<()> {
    let controls = op.controls;
    match &op.action {
        Action::Dense { targets, matrix } => match targets[..] {
            [target] => single(draft, controls, target, Single(matrix[..].try_into().ok()?)),
            [low, high] if controls.mask == 0 => pair(draft, low, high, &|row, column| matrix[4 * row + column])
                .or_else(|| {
                    const SWAPPED: [usize; 4] = [0, 2, 1, 3];
                    pair(draft, high, low, &|row, column| matrix[4 * SWAPPED[row] + SWAPPED[column]])
                }),
            _ => None,
        },
        Action::Diagonal { targets, entries } => match targets[..] {
            [] => is_phase(entries[0]).then(|| phase(draft, Term::controlled(controls, entries[0]))),
            [target] => two_valued(draft, controls, bit(target), [entries[0], entries[1]]),
            [low, high] if controls.mask == 0 => {
                pair(draft, low, high, &|row, column| if row == column { entries[row] } else { ZERO })
            }
            _ => None,
        },
        &Action::Pauli { identity, term: term @ PauliTerm { x, z, coefficient } } => match (x, z) {
            (0, _) if z.is_power_of_two() && controls.mask == 0 => single(
                draft,
                controls,
                z.ilog2() as u8,
                Single::diagonal(identity + coefficient, identity - coefficient),
            ),
            (0, 1..) => two_valued(draft, controls, z, [identity + coefficient, identity - coefficient]),
            _ if x.is_power_of_two() && z & !x == 0 => {
                single(draft, controls, x.ilog2() as u8, Single([identity, term.factor_from(x), coefficient, identity]))
            }
            _ => None,
        },
        Action::Swap(..) => None,
    }
}

fn phase(draft: &mut Draft, term: Term) {
    draft.rounding.keep(term.phase - ONE);
    push_and_collapse(draft, Term { phase: draft.rounding.snapped(term.phase), ..term });
}

/// A diagonal whose entry depends on the parity of `wires`.
fn two_valued(draft: &mut Draft, controls: Pattern, wires: u64, [even, odd]: [C64; 2]) -> Option<()> {
    // With more controls, the two terms would each cost as much as the Op.
    if !(is_phase(even) && is_phase(odd) && (even == ONE || controls.mask.count_ones() <= 1)) {
        return None;
    }
    phase(draft, Term::controlled(controls, even));
    phase(draft, Term::on_parity(controls, wires, true, odd / even));
    Some(())
}

#[inline]
fn single(draft: &mut Draft, controls: Pattern, target: u8, matrix: Single) -> Option<()> {
    match matrix.0 {
        [a, b, _, d] if controls.mask == 0 && matrix.is_unitary() => {
            draft.rounding.keep(if b == ZERO { d - a } else { b });
            draft.pending.push(target, matrix);
            Some(())
        }
        [zero, ZERO, ZERO, one] => two_valued(draft, controls, bit(target), [zero, one]),
        [ZERO, up, down, ZERO] if is_phase(down) && up == down.conj() => {
            flip(draft, controls, target, down, Some(target));
            Some(())
        }
        _ => None,
    }
}

/// A controlled reflection about the axis that has `across`, as R·CZ·R⁻¹. It is a NOT if `across` is 1.
fn flip(draft: &mut Draft, controls: Pattern, wire: u8, across: C64, target: Option<u8>) {
    draft.pending.set(wire, draft.pending.get(wire).before_inverse_hadamard(across));
    push_and_collapse(draft, Term { target, ..Term::on_parity(controls, bit(wire), true, -ONE) });
    draft.pending.push(wire, Single::hadamard_then(across));
}

/// A two-qubit matrix that keeps or flips `control`, its low bit, and applies one of two gates to `target`. Those must
/// differ by a diagonal or by a NOT with phases, as in the matrices of CZ, CNOT and ECR.
fn pair(draft: &mut Draft, control: u8, target: u8, element: &dyn Fn(usize, usize) -> C64) -> Option<()> {
    let block = |to: usize, from: usize| Single([0, 1, 2, 3].map(|i| element(i / 2 * 2 + to, i % 2 * 2 + from)));
    let flips = (0..2).find(|flips| (0..2).all(|from| block(from ^ flips ^ 1, from).0 == [ZERO; 4]))?;
    let (off, on, controls) = (block(flips, 0), block(flips ^ 1, 1), Pattern::ones(bit(control)));
    if !(off.is_unitary() && on.is_unitary()) {
        return None;
    }
    match (off.inverse() * on).0 {
        [zero, ZERO, ZERO, one] => two_valued(draft, controls, bit(target), [zero, one])?,
        [a, up, down, _] if Rounding::FINEST.is_zero(a) => {
            let eigenvalue = draft.rounding.snapped((up * down).sqrt());
            phase(draft, Term::controlled(controls, eigenvalue));
            flip(draft, controls, target, draft.rounding.snapped(down / eigenvalue), None);
        }
        _ => return None,
    }
    draft.pending.push(target, off);
    if flips == 1 {
        draft.pending.push(control, Single::NOT);
    }
    Some(())
}
