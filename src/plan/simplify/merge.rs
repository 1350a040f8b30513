//! Multiplies together the terms on the same wires that nothing moves between them.

use super::draft::{Draft, Piece};
use super::single::{Pending, Single};
use super::term::PhaseTerm;
use super::{doubles, read};
use crate::precision::{C64, ONE, quotient};
use crate::qubits::{Pattern, bit, members, odd};

/// A search for a term's like goes back no further. Each term makes one, so it is shorter than the others.
const REACH: usize = 256;

pub fn merged(old: Draft) -> Draft {
    let mut draft = Draft::new(old.pieces.len(), old.tolerance);
    (draft.phase, draft.is_read) = (old.phase, true);
    for piece in old.pieces {
        match piece {
            Piece::Single(wire, matrix) => draft.pending.push(wire, matrix),
            Piece::Term(term) => push(&mut draft, term),
            Piece::Other { index, moved, touched } => draft.push_other(index, moved, touched),
            Piece::Removed => {}
        }
    }
    draft.finished()
}

#[inline]
fn push(draft: &mut Draft, term: PhaseTerm) {
    if term.is_gadget() && term.phase == -ONE {
        members(term.parity).for_each(|wire| draft.pending.push(wire, Single::diagonal(ONE, -ONE)));
        draft.phase *= term.at(0);
        return;
    }
    if term.is_gadget() && term.parity.count_ones() == 2 && term.phase.re == 0.0 {
        let turn = quotient(term.at(1 << term.parity.ilog2()), term.at(0));
        draft.phase *= term.at(0);
        let cz = read::quarter_turn(draft, term.parity, turn);
        return push(draft, cz);
    }
    if term.is_cz() && doubles::shorten(draft, term).is_some() {
        return;
    }
    let Some(mut term) = draft.make_way_for(term) else { return };
    // Where the product is to stand. It starts at the end, and moves back to each wider term that it joins.
    let mut home = draft.pieces.len();
    let (lowest, highest) = (term.wires().trailing_zeros() as u8, term.wires().ilog2() as u8);
    let is_alone = !(draft.has_met(lowest, highest) && draft.has_met(highest, lowest));
    draft.append(Piece::Term(term));
    if is_alone {
        return;
    }
    while let Some((position, earlier)) = like(draft, home, &term) {
        (draft.pieces[home], draft.pieces[position]) = (Piece::Removed, Piece::Removed);
        home = if earlier.wires() & !term.wires() != 0 { position } else { home };
        term = product(draft, earlier, term);
        if term.phase == ONE {
            return;
        }
        draft.pieces[home] = Piece::Term(term);
    }
}

/// The latest term before `home` that makes one term with `term`, and commutes with all that lies between them.
fn like(draft: &Draft, home: usize, term: &PhaseTerm) -> Option<(usize, PhaseTerm)> {
    // A term on two wires can take any form, at the price of a phase on each. Those must go to the pending gates.
    let is_pliant = |term: &PhaseTerm| term.wires().count_ones() == 2 && home == draft.pieces.len() - 1;
    let undoes = |wide: &PhaseTerm, narrow: &PhaseTerm| {
        let extra = wide.controls.mask ^ narrow.controls.mask;
        let negated = (wide.controls.value ^ narrow.controls.value) & !extra;
        let phase = if odd(negated) { narrow.phase.conj() } else { narrow.phase };
        (extra & wide.controls.mask).is_power_of_two()
            && (extra & narrow.controls.mask) | wide.parity | narrow.parity == 0
            && (negated == 0 || is_pliant(narrow))
            && draft.tolerance.is_zero(wide.phase * phase - ONE)
    };
    let pieces = draft.pieces[..home].iter().enumerate().rev().take(REACH);
    pieces.take_while(|(_, piece)| piece.moved() & term.wires() == 0).find_map(|(position, piece)| {
        let Piece::Term(other) = piece else { return None };
        let is_like = match other.wires() & term.wires() {
            shared if shared == other.wires() | term.wires() => is_pliant(term) || has_same_condition(other, term),
            shared if shared == term.wires() => undoes(other, term),
            shared => shared == other.wires() && undoes(term, other),
        };
        is_like.then_some((position, *other))
    })
}

fn has_same_condition(a: &PhaseTerm, b: &PhaseTerm) -> bool {
    (a.controls, a.parity, a.is_odd) == (b.controls, b.parity, b.is_odd)
}

/// The product of two terms that are alike.
fn product(draft: &mut Draft, a: PhaseTerm, b: PhaseTerm) -> PhaseTerm {
    if has_same_condition(&a, &b) {
        return PhaseTerm { phase: draft.tolerance.snapped(a.phase * b.phase), ..a };
    }
    if a.wires() == b.wires() {
        let corner = if a.parity == 0 { a.controls } else { Pattern::ones(a.parity) };
        let both = split_pair(corner, |index| a.at(index) * b.at(index), &mut draft.pending, &mut draft.phase);
        return PhaseTerm::controlled(corner, draft.tolerance.snapped(both));
    }
    let (mut wide, narrow) = if a.wires() > b.wires() { (a, b) } else { (b, a) };
    let corner = Pattern { mask: narrow.wires(), value: wide.controls.value & narrow.wires() };
    if corner != narrow.controls {
        split_pair(corner, |index| narrow.at(index), &mut draft.pending, &mut draft.phase);
    }
    // A phase on a set, undone on one half of it, is that phase on the other half.
    wide.negate((a.wires() ^ b.wires()).ilog2() as u8);
    PhaseTerm { phase: wide.phase.conj(), ..wide }
}

/// Splits a diagonal on two wires into a phase on one `corner`, which it returns, a gate on each, and a global phase.
pub fn split_pair(corner: Pattern, entry: impl Fn(u64) -> C64, pending: &mut Pending, global: &mut C64) -> C64 {
    let opposite = corner.value ^ corner.mask;
    let (common, mut both) = (entry(opposite), quotient(entry(corner.value), entry(opposite)));
    for wire in members(corner.mask) {
        let own = quotient(entry(opposite ^ bit(wire)), common);
        let gate = if opposite & bit(wire) == 0 { Single::diagonal(ONE, own) } else { Single::diagonal(own, ONE) };
        pending.set(wire, pending.get(wire) * gate);
        both = quotient(both, own);
    }
    *global *= common;
    both
}
