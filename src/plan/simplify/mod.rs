//! Puts together again the gates that people and compilers write in pieces: a pure function from Ops to Ops.
//!
//! Every gate that we can see through is one-qubit gates around a diagonal [`Term`](term::Term); a CNOT is H·CZ·H. So
//! one circuit has the same form whether it came in CNOTs, CZs or ECRs, however its one-qubit gates were merged.
//!
//! | step | does | so that |
//! |---|---|---|
//! | [`read`] | writes each Op in that form, multiplying out each run of one-qubit gates | H·H moves nothing |
//! | [`block`] | multiplies out a run on one target for each value of two or three controls | 15 gates are a Toffoli |
//! | [`parity`] | cancels CNOTs across diagonal terms, which then act on parities | a ladder is one gadget |
//! | [`merge`] | multiplies terms on the same qubits | the phases that those two leave behind cancel |
//! | [`write`] | takes the one-qubit gates around a term into it where that saves work | H·CCZ·H is a Toffoli again |
//! | [`pairs`] | multiplies out long runs on two qubits | three CNOTs are a swap, or one matrix |
//!
//! Each rewrite is an identity of matrices, global phase included, to within a [`Rounding`]. An Op that is not unitary
//! is kept as it is, and nothing is multiplied across it. Each search is bounded, so the time is linear.

mod block;
mod controls;
mod draft;
mod merge;
mod pairs;
mod parity;
mod read;
mod rounding;
mod single;
mod term;
#[cfg(test)]
mod tests;
mod write;

pub use controls::implied_controls;

use crate::op::{Action, Op};
use crate::qubits::{MAX_QUBITS, Pattern, members};
use draft::{Draft, Node};
use rounding::Rounding;

/// Replaces `ops` by Ops that have the same product and cost no more.
pub fn simplify(ops: &mut Vec<Op>) {
    let rounding = rewrite(ops);
    if pairs::multiply_out(ops, rounding) {
        rewrite(ops);
    }
}

/// All steps but the last. Returns what these Ops allow to count as zero.
fn rewrite(ops: &mut Vec<Op>) -> Rounding {
    defer_swaps(ops);
    let mut draft = Draft::new(2 * ops.len(), Rounding::COARSEST);
    for (index, op) in ops.iter().enumerate() {
        if read::take_apart(op, &mut draft).is_none() {
            draft.push_other(index, op.moved(), op.touched());
        }
    }
    let rounding = draft.rounding;
    write::put_back(merge::merged(draft.finished()), ops);
    rounding
}

/// Moves the plain swaps to the end, renaming the qubits of what they pass, so that they divide no pattern.
fn defer_swaps(ops: &mut Vec<Op>) {
    let swapped =
        |op: &Op| if let (Pattern::ANY, &Action::Swap(a, b)) = (op.controls, &op.action) { Some((a, b)) } else { None };
    let Some(first) = ops.iter().position(|op| swapped(op).is_some()) else { return };
    let (mut wire_of, mut swaps): ([u8; MAX_QUBITS], _) = (std::array::from_fn(|qubit| qubit as u8), Vec::new());
    for op in ops.split_off(first) {
        if let Some((a, b)) = swapped(&op) {
            wire_of.swap(a.into(), b.into());
            swaps.push(op);
        } else {
            ops.push(op.relabelled(|qubit| wire_of[usize::from(qubit)]));
        }
    }
    ops.append(&mut swaps);
}

/// Appends a term, and then collapses whatever it completes.
fn push_and_collapse(draft: &mut Draft, term: term::Term) {
    let Some(term) = draft.make_way_for(term) else { return };
    let wires = term.wires();
    let revisited = members(wires).filter(|&wire| draft.is_revisited(wire, wires)).fold(0, |set, wire| set | 1 << wire);
    draft.append(Node::Term(term));
    members(revisited).any(|wire| block::collapse(draft, wire).or_else(|| parity::collapse(draft, wire)).is_some());
}
