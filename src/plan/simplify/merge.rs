//! Multiplies together the terms on the same wires that nothing moves between them.

use super::draft::{Draft, Node};
use super::single::Single;
use super::term::Term;
use crate::precision::{C64, ONE};
use crate::qubits::{Pattern, bit, members};

/// A search for a term's like goes back no further. Each term makes one, so it is shorter than the others.
const REACH: usize = 256;

pub fn merged(old: Draft) -> Draft {
    let mut draft = Draft::new(old.nodes.len(), old.rounding);
    draft.phase = old.phase;
    for node in old.nodes {
        match node {
            Node::Single(wire, matrix) => draft.pending.push(wire, matrix),
            Node::Term(term) => push(&mut draft, term),
            Node::Other { index, moved, touched } => draft.push_other(index, moved, touched),
            Node::Removed => {}
        }
    }
    draft.finished()
}

#[inline]
fn push(draft: &mut Draft, term: Term) {
    let Some(mut term) = draft.make_way_for(term) else { return };
    // Where the product is to stand. It starts at the end, and moves back to each wider term that it joins.
    let mut home = draft.nodes.len();
    let (lowest, highest) = (term.wires().trailing_zeros() as u8, term.wires().ilog2() as u8);
    let is_alone = !(draft.has_met(lowest, highest) && draft.has_met(highest, lowest));
    draft.append(Node::Term(term));
    if is_alone {
        return;
    }
    while let Some((position, earlier)) = like(draft, home, &term) {
        (draft.nodes[home], draft.nodes[position]) = (Node::Removed, Node::Removed);
        home = if earlier.wires() & !term.wires() != 0 { position } else { home };
        term = product(draft, home, earlier, term);
        if term.phase == ONE {
            return;
        }
        draft.nodes[home] = Node::Term(term);
    }
}

/// The latest term before `home` that makes one term with `term`, and commutes with all that lies between them.
fn like(draft: &Draft, home: usize, term: &Term) -> Option<(usize, Term)> {
    let wires = term.wires();
    let is_pair = wires.count_ones() == 2 && home == draft.nodes.len() - 1;
    let undoes = |wide: &Term, narrow: &Term| {
        (wide.controls.mask ^ narrow.controls.mask).is_power_of_two()
            && wide.parity | narrow.parity == 0
            && narrow.controls.mask & !wide.controls.mask == 0
            && narrow.controls.matches(wide.controls.value)
            && draft.rounding.is_zero(wide.phase * narrow.phase - ONE)
    };
    let nodes = draft.nodes[..home].iter().enumerate().rev().take(REACH);
    nodes.take_while(|(_, node)| node.moved() & wires == 0).find_map(|(position, node)| {
        let Node::Term(other) = node else { return None };
        let is_like = match other.wires() == wires {
            true => is_pair || has_same_condition(other, term),
            false => undoes(other, term) || undoes(term, other),
        };
        is_like.then_some((position, *other))
    })
}

fn has_same_condition(a: &Term, b: &Term) -> bool {
    (a.controls, a.parity, a.is_odd) == (b.controls, b.parity, b.is_odd)
}

/// The product of two terms that are alike.
fn product(draft: &mut Draft, home: usize, a: Term, b: Term) -> Term {
    if has_same_condition(&a, &b) {
        return Term { phase: draft.rounding.snapped(a.phase * b.phase), ..a };
    }
    if a.wires() != b.wires() {
        // A phase on a set, undone on one half of it, is that phase on the other half.
        let (mut wide, narrow) = if a.wires() > b.wires() { (a, b) } else { (b, a) };
        wide.negate((a.wires() ^ b.wires()).ilog2() as u8);
        return Term { phase: narrow.phase, ..wide };
    }
    debug_assert_eq!(home, draft.nodes.len() - 1);
    let (singles, common, both) = split_pair(a.wires(), |index| a.at(index) * b.at(index));
    for (wire, phase) in singles {
        draft.pending.set(wire, draft.pending.get(wire) * Single::diagonal(ONE, phase));
    }
    draft.phase *= common;
    Term { phase: draft.rounding.snapped(both.phase), ..both }
}

/// A diagonal on two wires as a phase on each, a global phase, and a phase where both are 1.
pub fn split_pair(wires: u64, entry: impl Fn(u64) -> C64) -> (impl Iterator<Item = (u8, C64)>, C64, Term) {
    let low = wires & wires.wrapping_neg();
    let both = entry(wires) * entry(0) / (entry(low) * entry(wires ^ low));
    let common = entry(0);
    (
        members(wires).map(move |wire| (wire, entry(bit(wire)) / common)),
        common,
        Term::controlled(Pattern::ones(wires), both),
    )
}
