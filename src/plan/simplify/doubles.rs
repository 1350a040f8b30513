//! Shortens two CZs in a row on the same wires. Between them each wire has a phase gate, a NOT, or L·H·R for diagonal
//! L and R. Those commute with a CZ, which leaves three cases:
//!
//! | CZ·M·CZ for M | is | as in |
//! |---|---|---|
//! | I | I | a CNOT beside a swap that routing has put in |
//! | H on b | S† on a, and H on b, after a controlled Y | a CNOT that is written as two iSWAPs |
//! | H on both | a swap after M·CZ·M | the first two CNOTs of a swap |

use super::draft::{Draft, Piece};
use super::single::Single;
use super::term::{PhaseTerm, Provenance};
use super::{push_and_collapse, read};
use crate::precision::{C64, ONE};
use crate::qubits::{Pattern, bit, members};

/// The CZ on `wires` that is the last piece on both of them, and its position.
pub fn last_cz(draft: &Draft, wires: u64) -> Option<(usize, PhaseTerm)> {
    match draft.recent().find(|(_, piece)| piece.touched() & wires != 0)? {
        (position, &Piece::Term(term)) if term.is_cz() && term.wires() == wires => Some((position, term)),
        _ => None,
    }
}

/// Adds `cz` to the draft if it makes one of these with the CZ before it. Otherwise it changes nothing.
pub fn shorten(draft: &mut Draft, mut cz: PhaseTerm) -> Option<()> {
    let (tolerance, wires) = (draft.tolerance, [cz.wires().trailing_zeros() as u8, cz.wires().ilog2() as u8]);
    let [a, b] = wires;
    if !(draft.has_met(a, b) && draft.has_met(b, a)) {
        return None;
    }
    let mixes = wires.map(|wire| draft.pending.get(wire).mixes(tolerance));
    let is_wanted = match mixes {
        [false, false] => true,
        [true, true] => !draft.is_read,
        // CNOT·S·CNOT is the second case too, but is worth more as the middle of a ladder.
        _ => draft.is_read || cz.provenance == Provenance::Iswap,
    };
    if !is_wanted || (0..2).any(|i| mixes[i] && !draft.pending.get(wires[i]).mixes_evenly(tolerance)) {
        return None;
    }
    let (position, first) = last_cz(draft, cz.wires())?;

    draft.pieces[position] = Piece::Removed;
    for wire in members(cz.wires() & draft.pending.wires) {
        draft.pending.let_through(wire, &mut cz, tolerance);
    }
    // With a control on 0, a CZ is a plain one and a Z on the other wire. With both, it is also negated.
    let extra_z = |term: &PhaseTerm, other: u8| {
        Single::diagonal(ONE, if term.controls.value & bit(other) == 0 { -ONE } else { ONE })
    };
    draft.phase *= first.at(0) * cz.at(0);
    let after = [(a, b, mixes[0]), (b, a, mixes[1])].map(|(wire, other, mixes)| {
        let gate = draft.pending.get(wire);
        let (left, right) = if mixes {
            let [top, top_right, bottom, _] = gate.0;
            (
                extra_z(&cz, other) * Single::diagonal(top, bottom),
                Single::diagonal(ONE, tolerance.snapped(top_right / top)),
            )
        } else {
            (gate * extra_z(&cz, other), Single::IDENTITY)
        };
        draft.reopen(position, wire);
        draft.pending.push(wire, right * extra_z(&first, other));
        left
    });

    let hadamard = Single::hadamard_then(ONE);
    match mixes {
        [false, false] => {}
        [true, true] => {
            wires.into_iter().for_each(|wire| draft.pending.push(wire, hadamard.times(0.5)));
            push_and_collapse(draft, PhaseTerm::controlled(Pattern::ones(cz.wires()), -ONE));
            wires.into_iter().for_each(|wire| draft.pending.push(wire, hadamard));
            draft.swap(a, b);
        }
        [is_reversed, _] => {
            let (control, target) = if is_reversed { (b, a) } else { (a, b) };
            read::flip(draft, Pattern::ones(bit(control)), target, C64::I, Provenance::Diagonal);
            draft.pending.push(control, Single::diagonal(ONE, -C64::I));
            draft.pending.push(target, hadamard);
        }
    }
    for (wire, gate) in wires.into_iter().zip(after) {
        draft.pending.push(wire, gate);
    }
    Some(())
}
