//! Runs the planner's trades, and operators whose elements are borrowed.

use super::ClusterDevice;
use super::stream::{ChunkBuffer, Peers, lend};
use crate::device::{Assignment, Coset, Device, Operand, WideForm, WideOp, Work};
use crate::error::Result;
use crate::op::{Action, Op, PauliTerm};
use crate::plan::exchange::{Contribution, Trade};
use crate::precision::{C64, ZERO};
use crate::qubits::{Pattern, Qubits, deposit, members};

impl ClusterDevice<'_> {
    pub(super) fn run_wide(&mut self, op: &WideOp) -> Result<()> {
        if let WideForm::Diagonal { .. } = op.form {
            return self.run_wide_diagonal(op);
        }
        if let Some(controls) = self.share.pattern(op.controls) {
            self.attempt(|state| state.run(Work::Wide(&WideOp { controls, ..op.clone() })));
        }
        Ok(())
    }

    fn run_wide_diagonal(&mut self, op: &WideOp) -> Result<()> {
        let (targets, used) = self.share.diagonal(&op.targets);
        // A distributed diagonal can be used as it lies when its top qubits are the rank's.
        let ranks = members(self.storage().split.remote()).collect::<Qubits>();
        let whole = if op.targets.ends_with(&ranks) { op.elements.clone() } else { self.whole(&op.elements)? };
        let (controls, make) = (self.share.pattern(op.controls), self.make.clone());
        self.attempt(|state| {
            let Some(controls) = controls else { return Ok(()) };
            let mut apply = |elements: Operand| state.run(Work::Wide(&WideOp { controls, targets, elements, ..*op }));
            if let Some(segment) = used.as_segment() {
                return apply(segment.of(&whole));
            }
            let mut picked = make(targets.len() as u32)?;
            let free: Vec<u64> = members(used.free).map(|bit| 1 << bit).collect();
            let over = Coset { base: used.forced, generators: Vec::new() };
            picked.assign(Assignment::BinSums { source: &whole, over: &over, bins: &free })?;
            apply(lend(&mut *picked)?)
        });
        Ok(())
    }

    pub(super) fn trade(&mut self, trade: &Trade) {
        let (Trade::Exchange { controls, .. } | Trade::Across(Op { controls, .. })) = trade;
        let Some(controls) = self.share.pattern(*controls) else { return };
        match trade {
            Trade::Exchange { local, remote, .. } => self.exchange(local, remote, controls),
            Trade::Across(Op { action: Action::Pauli { identity, term }, .. }) => {
                self.pauli_across(*identity, term, controls);
            }
            Trade::Across(op) => self.matrix_across(op, controls),
        }
    }

    /// In each round, every rank trades one segment with one other.
    fn exchange(&mut self, local: &Qubits, remote: &Qubits, controls: Pattern) {
        for round in 1..1 << remote.len() {
            let peer = self.share.shifted(remote.scatter(round));
            let shift = local.scatter(remote.gather(peer.start)) | controls.value;
            self.stream(
                Peers::pair(self.rank_of(peer.start), local.mask() | controls.mask),
                |state, buffer| buffer.pack(0, &lend(state)?, &[shift]),
                |state, buffer| buffer.unpack(state, shift, |chunk, slots| chunk.copy_from(&slots[1])),
            );
        }
    }

    /// ψ becomes identity·ψ + term·ψ, where the term's image on this rank comes from one peer.
    fn pauli_across(&mut self, identity: C64, term: &PauliTerm, controls: Pattern) {
        let (share, peer) = (self.share, self.rank_of(self.share.start ^ term.x));
        // The higher rank takes its chunks in shifted order, so that each step pairs the two that mix.
        let shift = controls.value | if peer < self.world.rank { term.x & share.mask() } else { 0 };
        self.stream(
            Peers::pair(peer, controls.mask),
            |state, buffer| buffer.pack(0, &lend(state)?, &[shift]),
            |state, buffer| {
                let term = buffer.chunk.shifted(share.start ^ shift ^ term.x).term(term);
                buffer.unpack(state, shift, |chunk, slots| {
                    if term.x | term.z == 0 {
                        return chunk.combine(identity, &[(term.coefficient, slots[1].clone())]);
                    }
                    chunk.combine(identity, &[])?;
                    chunk.assign(Assignment::AddImage(&slots[1], &[term]))
                })
            },
        );
    }

    /// A *slice* is the amplitudes of a rank that have given values on the Op's local targets. Afterwards
    ///
    /// ```text
    /// slice `row` of this rank = Σ over ranks, and their contributions c to this one:  c.factors[row] · Σ c.slices
    /// ```
    ///
    /// Each sum of slices takes one slot. A rank packs those that it keeps too, since unpacking overwrites the slices.
    fn matrix_across(&mut self, op: &Op, controls: Pattern) {
        let (split, own, moved) = (self.storage().split, self.share.start, op.moved());
        let (targets, remote) = (moved & split.local(), moved & split.remote());
        let (mut to, mut outgoing, mut from, mut incoming) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for peer in (0..1 << remote.count_ones()).map(|flips| own ^ deposit(flips, remote)) {
            outgoing.extend(split.contributions(op, own, peer));
            to.resize(outgoing.len(), self.rank_of(peer));
            if peer != own {
                incoming.extend(split.contributions(op, peer, own));
                from.resize(incoming.len(), self.rank_of(peer));
            }
        }
        let width = 1 << moved.count_ones();
        let kept = outgoing.iter().enumerate().filter(|&(slot, _)| to[slot] == self.world.rank);
        let sources: Vec<(usize, &Contribution)> = kept.chain((width..).zip(&incoming)).collect();

        let pack = |state: &mut dyn Device, buffer: &mut ChunkBuffer| {
            let state = lend(state)?;
            for (slot, contribution) in outgoing.iter().enumerate() {
                let shifts: Vec<u64> = contribution.slices.iter().map(|slice| slice | controls.value).collect();
                buffer.pack(slot, &state, &shifts)?;
            }
            Ok(())
        };
        let unpack = |state: &mut dyn Device, buffer: &mut ChunkBuffer| {
            for row in 0..1 << targets.count_ones() {
                buffer.unpack(state, deposit(row as u64, targets) | controls.value, |chunk, slots| {
                    let terms = sources.iter().map(|&(slot, source)| (source.factors[row], slots[slot].clone()));
                    chunk.combine(ZERO, &terms.filter(|&(factor, _)| factor != ZERO).collect::<Vec<_>>())
                })?;
            }
            Ok(())
        };
        self.stream(Peers { fixed: targets | controls.mask, width, to, from }, pack, unpack);
    }
}
