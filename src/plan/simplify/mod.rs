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
//!
//! Each rewrite is an identity of matrices, global phase included, to within a [`Rounding`]. An Op that is not unitary
//! is kept as it is, and nothing is multiplied across it. Each search is bounded, so the time is linear.

mod block;
mod draft;
mod merge;
mod parity;
mod read;
mod rounding;
mod single;
mod term;
#[cfg(test)]
mod tests;
mod write;

use crate::op::Op;
use crate::qubits::members;
use draft::{Draft, Node};
use rounding::Rounding;

/// Replaces `ops` by cheaper Ops with the same product, or leaves them as they are.
pub fn simplify(ops: &mut Vec<Op>) {
    let mut draft = Draft::new(2 * ops.len(), Rounding::COARSEST);
    for (index, op) in ops.iter().enumerate() {
        if read::take_apart(op, &mut draft).is_none() {
            draft.push_other(index, op.moved(), op.touched());
        }
    }
    write::put_back(merge::merged(draft.finished()), ops);
}

/// Appends a term, and then collapses whatever it completes.
fn push_and_collapse(draft: &mut Draft, term: term::Term) {
    let Some(term) = draft.make_way_for(term) else { return };
    let wires = term.wires();
    let revisited = members(wires).filter(|&wire| draft.is_revisited(wire, wires)).fold(0, |set, wire| set | 1 << wire);
    draft.append(Node::Term(term));
    members(revisited).any(|wire| block::collapse(draft, wire).or_else(|| parity::collapse(draft, wire)).is_some());
}
