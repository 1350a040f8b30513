//! The steps of a stage in registers.
//!
//! A rotation R passes through a pending CZ. Where the other wire is 1 the CZ is Z on this one, and R · Z = Z · R′,
//! where R′ is R with its off-diagonal elements negated. So the CZ stays pending, and only names a sign.

use super::pending::Rotation;
use super::{Lowering, czs_with};
use crate::op::Targets;
use crate::plan::Step;
use crate::plan::matrix::{Matrix2, NOT};
use crate::plan::schedule::circuit::{Node, NodeGate, NodeId};
use crate::plan::schedule::cut::Group;
use crate::precision::ONE;
use crate::qubits::{MAX_QUBITS, Pattern, Qubits, bit, members};

/// Shears magnify rounding errors by the square root of their gain, so steeper rotations do without them.
const MAX_SHEAR_GAIN: f64 = 10.0;

impl Lowering<'_> {
    /// Takes the held wires in turn, so that steps that follow each other are independent.
    pub(super) fn registers(&mut self, group: &Group, fillers: &[u64]) {
        self.open_registers(self.order_by_czs(group), fillers);
        let (circuit, mut left) = (self.circuit, group.nodes.clone());
        let mut turns = (0..self.held.len()).cycle();
        while let Some(turn) = turns.next().filter(|_| !left.is_empty()) {
            let wire = bit(self.held[turn]);
            if let Some(i) = left.iter().position(|&id| circuit.node(id).moved & !wire == 0)
                && circuit.after(circuit.node(left[i])).iter().all(|earlier| !left[..i].contains(earlier))
            {
                self.narrow(left.remove(i), turn);
            }
        }
    }

    /// Orders a stage's wires so that those joined by a CZ are neighbours, and so within reach of each other's signs.
    fn order_by_czs(&self, group: &Group) -> Qubits {
        let mut joined = [0; MAX_QUBITS];
        members(group.moved).for_each(|wire| joined[usize::from(wire)] = self.pending.czs(wire));
        let links = group.nodes.iter().flat_map(|&id| self.circuit.links_of(self.circuit.node(id)));
        for (_, link) in links.filter(|(_, link)| link.is_cz()) {
            members(link.wires).for_each(|wire| joined[usize::from(wire)] |= link.wires ^ bit(wire));
        }
        // Walk the graph, always to the wire with the fewest ways on, which strands the fewest.
        let (mut order, mut left) = (Qubits::default(), group.moved);
        while left != 0 {
            let near = order.last().map_or(0, |&last| joined[usize::from(last)] & left);
            let ways_on = |&wire: &u8| (joined[usize::from(wire)] & left).count_ones();
            let next = members(if near == 0 { left } else { near }).min_by_key(ways_on).unwrap_or_default();
            order.push(next);
            left ^= bit(next);
        }
        order
    }

    fn narrow(&mut self, id: NodeId, turn: usize) {
        let (node, wire) = (self.circuit.node(id), self.held[turn]);
        let target = self.at(wire);
        match node.gate {
            NodeGate::Single { controls: Pattern::ANY, ref matrix } if *matrix != NOT => {
                self.single(node, turn, matrix)
            }
            NodeGate::Single { controls, matrix } => {
                let due = self.take_due(node, wire, false);
                self.apply_where(wire, due);
                let controls = controls.relabelled(|wire| self.at(wire));
                self.emit(match matrix {
                    NOT => Step::Flip { target, controls },
                    _ => Step::Dense { target, controls, matrix },
                });
            }
            NodeGate::Scale { controls, signs, factors } => {
                let controls = controls.relabelled(|wire| self.at(wire));
                self.emit(Step::Scale { controls, signs: self.all_at(signs), factors });
            }
            NodeGate::Nothing | NodeGate::Wide(_) => {}
        }
    }

    /// The wires that a rotation of this held wire may not have among its signs.
    fn out_of_reach(&self, turn: usize) -> u64 {
        let distance = |other: usize| turn.abs_diff(other).min(self.held.len() - turn.abs_diff(other));
        let far = (0..self.held.len()).filter(|&other| distance(other) > self.shape.sign_reach);
        let unheld = if self.shape.has_tile_signs { 0 } else { self.visit.tile & !self.held.mask() };
        far.fold(unheld, |barred, other| barred | bit(self.held[other]))
    }

    /// A one-qubit gate with no controls.
    fn single(&mut self, node: &Node, turn: usize, matrix: &Matrix2) {
        let wire = self.held[turn];
        let target = self.at(wire);
        let mut due = self.pending.take_links(self.circuit, node, wire, 0);

        // Leave nothing pending that the wire's next gate would need a stage of its own to apply.
        let next = node.next.map(|id| &self.circuit.node(id).gate).filter(|gate| matches!(gate, NodeGate::Wide(_)));
        let may_leave_factor = next.is_none_or(|gate| gate.plain_matrix().is_some());
        let barred = if next.is_none() { self.out_of_reach(turn) } else { u64::MAX };
        let negates = due.is_empty() && self.pending.czs(wire) & barred != 0;
        let stretch_is_free = negates && self.shape.stretches_as_it_negates;
        let Some(rotation) = may_leave_factor.then(|| self.pending.split(wire, matrix, stretch_is_free)).flatten()
        else {
            due.extend(czs_with(self.pending.take_czs(wire, u64::MAX)));
            self.apply_where(wire, due);
            let mut matrix = *matrix;
            self.pending.absorb(self.circuit, node, &Targets::one(wire), &mut matrix);
            return self.emit(Step::Dense { target, controls: Pattern::ANY, matrix });
        };

        let Rotation { stretch, tangent, upper, lower } = rotation;
        let applied_czs = czs_with(self.pending.take_czs(wire, barred));
        let signs = self.all_at(self.pending.czs(wire));
        let (weight, is_diagonal) = (rotation.weight(), upper == 0.0 && lower == 0.0);
        // With k = 1 - upper · lower and the shears S(u, l) = [1 0; l 1] · [1 u; 0 1],
        //     [1 upper; lower 1] = S(upper / k, lower) · diag(1, k) = diag(1, k) · S(upper, lower / k).
        // The first diagonal can join phases that are due anyway, and the second can stay pending.
        let k = 1.0 - upper * lower;
        let has_shears = (0.5..=MAX_SHEAR_GAIN).contains(&k);
        let step = if has_shears && !due.is_empty() {
            due.push((0, weight * k));
            (!is_diagonal).then_some(Step::Shears { target, upper: upper / k, lower, signs })
        } else if has_shears && weight == ONE && self.pending.grow(wire, k) {
            (!is_diagonal).then_some(Step::Shears { target, upper, lower: lower / k, signs })
        } else {
            Some(Step::Rotation { target, stretch, tangent, upper, lower, signs })
        };
        due.extend(applied_czs);
        self.apply_where(wire, due);
        step.into_iter().for_each(|step| self.emit(step));
    }
}
