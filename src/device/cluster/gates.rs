//! Runs the planner's legs.

use super::ClusterBackend;
use super::stream::{Route, lend};
use crate::device::{Coset, Operand, WideForm, WideOp};
use crate::ensure;
use crate::error::Result;
use crate::op::{Action, Op, PauliTerm};
use crate::plan::exchange::{Leg, Split, route, route_wide};
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::{Pattern, Qubits, deposit, members};

impl ClusterBackend<'_> {
    fn split(&self) -> Split {
        let local_qubits = self.share.num_qubits;
        Split {
            num_qubits: local_qubits + self.world.rank_qubits(),
            local_qubits,
            run_qubits: self.world.chunk_qubits(self.place()),
        }
    }

    /// A rank that syncs its memory alone runs its queue before the others do. So the ranks may arrive with queues
    /// that start and end at different Ops, though always with the same first one that needs a message. They plan
    /// together only what they all hold.
    pub(super) fn run(&mut self, mut ops: &[Op]) -> Result<()> {
        let split = self.split();
        while let Some(first) = ops.iter().position(|op| split.crosses(op)) {
            let [before, after] = self.roll_call((), [first, ops.len() - first])?;
            let legs = route(&ops[first - before..first + after], split);
            self.roll_call(legs.iter().filter_map(Leg::traffic).collect::<Vec<_>>(), [0; 2])?;
            self.run_local(&ops[..first - before]);
            self.travel(&legs, None);
            self.agree()?;
            ops = &ops[first + after..];
        }
        self.run_local(ops);
        Ok(())
    }

    pub(super) fn run_wide(&mut self, op: &WideOp) -> Result<()> {
        let split = self.split();
        if let WideForm::Diagonal { .. } = op.form {
            return self.run_wide_diagonal(op);
        }
        ensure!(
            op.targets.len() <= split.local_qubits as usize,
            "A dense operator on {} qubits mixes more amplitudes than the 2^{} that each node holds. Use fewer nodes.",
            op.targets.len(),
            split.local_qubits
        );
        let crosses = op.targets.mask() & split.remote() != 0;
        if crosses {
            self.roll_call((&op.targets[..], op.controls.mask, op.controls.value), [0; 2])?;
        }
        self.travel(&route_wide(&op.targets, op.controls, split), Some(op));
        if crosses { self.agree() } else { Ok(()) }
    }

    fn run_wide_diagonal(&mut self, op: &WideOp) -> Result<()> {
        let (targets, used) = self.share.diagonal(&op.targets);
        // A distributed diagonal can be used as it lies when its top qubits are the rank's.
        let ranks = members(self.split().remote()).collect::<Qubits>();
        let whole = if op.targets.ends_with(&ranks) { op.elements.clone() } else { self.whole(&op.elements)? };
        let (controls, make) = (self.share.pattern(op.controls), self.make.clone());
        self.attempt(|state| {
            let Some(controls) = controls else { return Ok(()) };
            let mut apply = |elements: Operand| state.apply_wide(&WideOp { controls, targets, elements, ..*op });
            if let Some(block) = used.as_block() {
                return apply(block.of(&whole));
            }
            let mut picked = make(targets.len() as u32)?;
            let free: Vec<u64> = members(used.free).map(|bit| 1 << bit).collect();
            picked.set_to_bin_sums(&whole, &Coset { base: used.forced, generators: Vec::new() }, &free)?;
            apply(lend(&mut *picked)?)
        });
        Ok(())
    }

    fn run_local(&mut self, ops: &[Op]) {
        let ops: Vec<Op> = ops.iter().filter_map(|op| self.share.op(op)).collect();
        if !ops.is_empty() {
            self.attempt(|state| state.apply(&ops));
        }
    }

    fn travel(&mut self, legs: &[Leg], wide: Option<&WideOp>) {
        for leg in legs {
            match leg {
                Leg::Local(ops) => self.run_local(ops),
                Leg::Exchange { local, remote, controls } => {
                    self.share
                        .pattern(*controls)
                        .into_iter()
                        .for_each(|controls| self.exchange(local, remote, controls));
                }
                Leg::Across(op) => match (self.share.pattern(op.controls), &op.action) {
                    (None, _) => {}
                    (Some(controls), Action::Pauli { identity, term }) => self.pauli_across(*identity, term, controls),
                    (Some(controls), _) => self.matrix_across(op, controls),
                },
                &Leg::Wide { targets, controls } => {
                    if let Some((op, controls)) = wide.zip(self.share.pattern(controls)) {
                        let elements = op.elements.clone();
                        self.attempt(|state| state.apply_wide(&WideOp { controls, targets, elements, ..*op }));
                    }
                }
            }
        }
    }

    /// In each round, every rank trades one block with one other.
    fn exchange(&mut self, local: &Qubits, remote: &Qubits, controls: Pattern) {
        for round in 1..1 << remote.len() {
            let peer = self.share.shifted(remote.scatter(round));
            let shift = local.scatter(remote.gather(peer.start)) | controls.value;
            let peer = [self.rank_of(peer.start)];
            self.stream(
                Route { fixed: local.mask() | controls.mask, slots: 2, to: &peer, from: &peer },
                |state, tray| tray.pack(0, &lend(state)?, &[shift]),
                |state, tray| tray.unpack(state, shift, |chunk, slots| chunk.combine(ZERO, &[(ONE, slots[1].clone())])),
            );
        }
    }

    fn pauli_across(&mut self, identity: C64, term: &PauliTerm, controls: Pattern) {
        let (share, peer) = (self.share, [self.rank_of(self.share.start ^ term.x)]);
        // The higher rank takes its chunks in shifted order, so that each step pairs the two that mix.
        let shift = controls.value | if peer[0] < self.world.rank { term.x & share.mask() } else { 0 };
        self.stream(
            Route { fixed: controls.mask, slots: 2, to: &peer, from: &peer },
            |state, tray| tray.pack(0, &lend(state)?, &[shift]),
            |state, tray| {
                let term = tray.chunk.shifted(share.start ^ shift ^ term.x).term(term);
                tray.unpack(state, shift, |chunk, slots| {
                    if term.x | term.z == 0 {
                        return chunk.combine(identity, &[(term.coefficient, slots[1].clone())]);
                    }
                    chunk.combine(identity, &[])?;
                    chunk.add_image(&slots[1], &[term])
                })
            },
        );
    }

    /// Rebuilds each slice of this rank from the parcels that it keeps and those that it is sent.
    fn matrix_across(&mut self, op: &Op, controls: Pattern) {
        let (split, own, moved) = (self.split(), self.share.start, op.moved());
        let (targets, remote) = (moved & split.local(), moved & split.remote());
        let peers = || (0..1 << remote.count_ones()).map(|flips| own ^ deposit(flips, remote));
        let list = |peers: &mut dyn Iterator<Item = u64>, sending: bool| -> (Vec<u32>, Vec<_>) {
            let parcels = |peer| if sending { split.parcels(op, own, peer) } else { split.parcels(op, peer, own) };
            peers.flat_map(|peer| std::iter::repeat(self.rank_of(peer)).zip(parcels(peer))).unzip()
        };
        let ((to, outgoing), (from, incoming)) = (list(&mut peers(), true), list(&mut peers().skip(1), false));
        let kept = outgoing.iter().enumerate().filter(|&(slot, _)| to[slot] == self.world.rank);
        let sources: Vec<_> = kept.chain((to.len()..).zip(&incoming)).collect();
        self.stream(
            Route { fixed: targets | controls.mask, slots: 2 << moved.count_ones(), to: &to, from: &from },
            |state, tray| {
                let state = lend(state)?;
                outgoing.iter().enumerate().try_for_each(|(slot, parcel)| {
                    tray.pack(slot, &state, &parcel.slices.iter().map(|s| s | controls.value).collect::<Vec<_>>())
                })
            },
            |state, tray| {
                (0..1 << targets.count_ones()).try_for_each(|row| {
                    tray.unpack(state, deposit(row, targets) | controls.value, |chunk, slots| {
                        let terms =
                            sources.iter().map(|(slot, parcel)| (parcel.factors[row as usize], slots[*slot].clone()));
                        chunk.combine(ZERO, &terms.filter(|term| term.0 != ZERO).collect::<Vec<_>>())
                    })
                })
            },
        );
    }
}
