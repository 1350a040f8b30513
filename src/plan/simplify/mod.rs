//! Puts together again the gates that people and compilers write in pieces: a pure function from Ops to Ops.
//!
//! Every gate that we can see through is one-qubit gates around a diagonal [`PhaseTerm`]; a CNOT is H·CZ·H. So one
//! circuit has the same form in CNOTs, CZs, ECRs, RXXs or iSWAPs, however its one-qubit gates were merged.
//!
//! | step | does | so that |
//! |---|---|---|
//! | [`read`] | writes each Op in that form, multiplying out each run of one-qubit gates | H·H moves nothing |
//! | [`doubles`] | shortens two CZs in a row on the same qubits | three CNOTs are a swap, and two iSWAPs a CNOT |
//! | [`block`] | multiplies out a run on one target for each value of two or three controls | 15 gates are a Toffoli |
//! | [`parity`] | cancels CNOTs across diagonal terms, which then act on parities | a ladder is one gadget |
//! | [`merge`] | multiplies terms on the same qubits | the phases that those two leave behind cancel |
//! | [`nots`] | takes a last NOT back into the gate before it | no sweep is spent on a rewrite's choice of basis |
//! | [`write`] | takes the one-qubit gates around a term into it where that saves work | H·CCZ·H is a Toffoli again |
//! | [`pairs`] | multiplies out long runs on two qubits | a general gate in pieces is one matrix |
//!
//! A swap only renames the qubits of what follows it, so it divides no pattern. Those still needed come last.
//!
//! Each rewrite is an identity of matrices, global phase included, to within a [`Tolerance`]. An Op that is not unitary
//! is kept as it is, and nothing is multiplied across it. Each search is bounded, so the time is linear.

mod block;
mod controls;
mod doubles;
mod draft;
mod gain;
mod merge;
mod nots;
mod pairs;
mod parity;
mod read;
mod single;
mod term;
#[cfg(test)]
mod tests;
mod tolerance;
mod write;

pub use controls::implied_controls;

use crate::op::{Action, Op};
use crate::qubits::{MAX_QUBITS, members};
use draft::{Draft, Piece};
use std::mem::replace;
use term::{PhaseTerm, Provenance};
use tolerance::Tolerance;

/// Replaces `ops` by Ops that have the same product and cost no more.
pub fn simplify(ops: &mut Vec<Op>) {
    let len = ops.len();
    let mut draft = merge::merged(read_all(ops));
    nots::take_back(&mut draft);
    write::put_back(draft, ops, len);
    pairs::multiply_out(ops);
}

/// Whether `ops` look compiled, at a fiftieth of the cost of simplifying them. In any gate that is spelt out, about half
/// of the two-qubit gates repeat the last such gate on one of their qubits.
pub fn are_in_pieces(ops: &[Op]) -> bool {
    let (mut last, mut entangling, mut repeats) = ([None; MAX_QUBITS], 0, 0);
    for (position, op) in ops.iter().enumerate() {
        let touched = op.touched();
        if touched.count_ones() > 1 {
            let gate = Some((touched, std::mem::discriminant(&op.action)));
            let is_repeat = members(touched)
                .fold(false, |seen, qubit| seen | (replace(&mut last[usize::from(qubit)], gate) == gate));
            entangling += 1;
            repeats += usize::from(is_repeat && touched.count_ones() == 2 && !read::has_like_neighbour(ops, position));
        }
    }
    3 * repeats > entangling
}

/// The draft names the Ops that stay whole by their positions. Those that it renames or makes are appended to `ops`.
fn read_all(ops: &mut Vec<Op>) -> Draft {
    let mut draft = Draft::new(2 * ops.len(), Tolerance::COARSEST);
    let mut wire_of: [u8; MAX_QUBITS] = std::array::from_fn(|qubit| qubit as u8);
    let (mut renamed, len) = (0, ops.len());
    for position in 0..len {
        let (touched, is_in_a_sum) = (ops[position].touched(), read::has_like_neighbour(&ops[..len], position));
        let copy =
            (touched & renamed != 0).then(|| ops[position].clone().relabelled(|qubit| wire_of[usize::from(qubit)]));
        let op = copy.as_ref().unwrap_or(&ops[position]);
        if is_in_a_sum || read::take_apart(op, &mut draft).is_none() {
            draft.push_other(if copy.is_some() { ops.len() } else { position }, op.moved(), op.touched());
            ops.extend(copy);
        } else if draft.take_swap() {
            wire_of.swap(touched.trailing_zeros() as usize, touched.ilog2() as usize);
            renamed |= touched;
        }
    }
    for qubit in members(renamed) {
        let wire = wire_of[usize::from(qubit)];
        if wire != qubit {
            let swap = Op::from(Action::Swap(qubit.min(wire), qubit.max(wire)));
            draft.push_other(ops.len(), swap.moved(), swap.touched());
            ops.push(swap);
            wire_of = wire_of.map(|other| if other == qubit { wire } else { other });
        }
    }
    draft.finished()
}

/// Appends a term, and then collapses whatever it completes.
fn push_and_collapse(draft: &mut Draft, term: PhaseTerm) {
    // The first half of a gate completes nothing.
    let is_half = |(_, earlier): (usize, PhaseTerm)| earlier.provenance == Provenance::Iswap;
    if term.provenance == Provenance::Iswap && !doubles::last_cz(draft, term.wires()).is_some_and(is_half) {
        return draft.make_way_for(term).into_iter().for_each(|term| draft.append(Piece::Term(term)));
    }
    if term.is_cz() && doubles::shorten(draft, term).is_some() {
        return;
    }
    let Some(term) = draft.make_way_for(term) else { return };
    let wires = term.wires();
    let revisited = members(wires).filter(|&wire| draft.is_revisited(wire, wires)).fold(0, |set, wire| set | 1 << wire);
    draft.append(Piece::Term(term));
    members(revisited).any(|wire| block::collapse(draft, wire).or_else(|| parity::collapse(draft, wire)).is_some());
}
