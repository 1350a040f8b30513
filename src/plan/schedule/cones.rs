//! Chooses which few wires to hold so that many gates can run.
//!
//! A gate's cone is the set of wires that must be held to run it and everything that it waits for.

use super::circuit::{Circuit, Node, NodeId};
use crate::op::Op;
use crate::qubits::{MAX_QUBITS, bit, members};

/// Each Op's cone.
pub fn of_ops(ops: &[Op]) -> impl Iterator<Item = u64> {
    let (mut of_movers, mut of_users) = ([0; MAX_QUBITS], [0; MAX_QUBITS]);
    ops.iter().map(move |op| {
        let (moved, touched) = (op.moved(), op.touched());
        let waits_on = |wire: u8| if moved & bit(wire) != 0 { &of_users } else { &of_movers }[usize::from(wire)];
        let cone = members(touched).fold(moved, |cone, wire| cone | waits_on(wire));
        members(touched).for_each(|wire| of_users[usize::from(wire)] |= cone);
        members(moved).for_each(|wire| of_movers[usize::from(wire)] = cone);
        cone
    })
}

/// A set of nodes.
#[derive(Clone)]
pub struct NodeSet(smallvec::SmallVec<[u64; 16]>);

impl NodeSet {
    pub fn empty(circuit: &Circuit) -> Self {
        Self(smallvec::smallvec![0; circuit.nodes.len() / 64 + 1])
    }

    pub fn contains(&self, id: NodeId) -> bool {
        self.0[id as usize / 64] >> (id % 64) & 1 == 1
    }

    pub fn toggle(&mut self, id: NodeId) {
        self.0[id as usize / 64] ^= 1 << (id % 64);
    }

    /// The lowest node that is not in the set.
    pub fn first_absent(&self) -> NodeId {
        let full = self.0.iter().take_while(|&&word| word == u64::MAX).count();
        full as NodeId * 64 + self.0[full].trailing_ones()
    }
}

/// Finds cones, reusing its memory.
pub struct Survey {
    /// The nodes whose cones fit, in order.
    pub ids: Vec<NodeId>,
    pub cones: Vec<u64>,
    by_node: Vec<u64>,
}

impl Survey {
    pub fn new(circuit: &Circuit) -> Self {
        let len = circuit.nodes.len();
        Self { ids: Vec::with_capacity(len), cones: Vec::with_capacity(len), by_node: vec![0; len] }
    }

    /// Looks at the `waiting` nodes, which must come in order with none left out that another waits for, until every
    /// wire in `open` is blocked or has ended.
    pub fn run(
        &mut self,
        circuit: &Circuit,
        done: &NodeSet,
        waiting: impl Iterator<Item = NodeId>,
        mut open: u64,
        admits: impl Fn(&Node, u64) -> bool,
    ) {
        self.ids.clear();
        self.cones.clear();
        for id in waiting {
            let node = circuit.node(id);
            let earlier = circuit.after(node).iter().filter(|&&earlier| !done.contains(earlier));
            let cone = earlier.fold(node.moved, |cone, &earlier| cone | self.by_node[earlier as usize]);
            if cone != u64::MAX && admits(node, cone) {
                self.by_node[id as usize] = cone;
                self.ids.push(id);
                self.cones.push(cone);
            } else {
                self.by_node[id as usize] = u64::MAX;
                open &= !node.moved;
            }
            open &= !node.last_on;
            if open == 0 && !self.ids.is_empty() {
                break;
            }
        }
    }

    /// The nodes that can run with these wires held, in order.
    pub fn within(&self, held: u64) -> Vec<NodeId> {
        let (mut ids, mut cones) = (self.ids.clone(), self.cones.iter());
        ids.retain(|_| cones.next().is_some_and(|cone| cone & !held == 0));
        ids
    }
}

/// Distinct cones, each with the number of gates that have it.
pub struct Cones(Vec<(u64, u32)>);

impl Cones {
    pub fn new(cones: impl Iterator<Item = u64>) -> Self {
        let mut counted = Self(Vec::with_capacity(cones.size_hint().1.unwrap_or(0)));
        counted.0.extend(cones.map(|cone| (cone, 1)));
        counted.merge_equal();
        counted
    }

    fn merge_equal(&mut self) {
        self.0.sort_unstable_by_key(|&(cone, _)| cone);
        self.0.dedup_by(|(cone, count), (kept, total)| {
            *total += if cone == kept { *count } else { 0 };
            cone == kept
        });
    }

    /// How many gates can run with these wires held.
    pub fn gates_within(&self, held: u64) -> u32 {
        self.0.iter().map(|&(cone, count)| if cone & !held == 0 { count } else { 0 }).sum()
    }

    /// Adds to `held`, while it `fits`, the cone that gains the most gates for each new wire.
    pub fn grow(&self, mut held: u64, fits: impl Fn(u64) -> bool) -> u64 {
        let mut left = Self(self.0.clone());
        loop {
            left.0.retain_mut(|(cone, _)| {
                *cone &= !held;
                *cone != 0 && fits(*cone | held)
            });
            let all = left.0.iter().fold(held, |all, (cone, _)| all | cone);
            if left.0.is_empty() || fits(all) {
                return all;
            }
            let (mut best, mut best_gain, mut best_cost) = (0, 0, 1);
            for &(cone, _) in &left.0 {
                let (gain, cost) = (left.gates_within(cone), cone.count_ones());
                if gain * best_cost > best_gain * cost {
                    (best, best_gain, best_cost) = (cone, gain, cost);
                }
            }
            held |= best;
        }
    }

    /// Distinct sets, best first, grown from nothing and from the `seeds` most promising cones.
    pub fn choices(&self, seeds: usize, fits: impl Fn(u64) -> bool) -> Vec<u64> {
        use std::cmp::Reverse;
        if seeds == 0 {
            return vec![self.grow(0, fits)];
        }
        let mut starts: Vec<u64> = self.0.iter().map(|&(cone, _)| cone).filter(|&cone| cone != 0).collect();
        starts.sort_by_cached_key(|&cone| Reverse(self.gates_within(cone) * 64 / cone.count_ones()));
        let mut sets: Vec<u64> = starts.into_iter().take(seeds).chain([0]).map(|seed| self.grow(seed, &fits)).collect();
        sets.sort_by_cached_key(|&set| (Reverse(self.gates_within(set)), set));
        sets.dedup();
        sets
    }
}
