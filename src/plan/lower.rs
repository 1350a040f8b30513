//! Turns the nodes of one pass into stages and steps, and wires into positions.

use super::circuit::{Circuit, Gate, Node, NodeId};
use super::cut::{Group, Kind, cut};
use super::ledger::{Ledger, Rotation};
use super::matrix::{Matrix2, NOT};
use super::route::{Visit, moves};
use super::{Pair, Pass, Shape, Signs, Stage, Step};
use crate::op::Action;
use crate::precision::{C64, ONE};
use crate::qubits::{MAX_QUBITS, Pattern, Qubits, bit, members, relabel};

pub fn pass(circuit: &Circuit, ledger: &mut Ledger, visit: &Visit, shape: Shape) -> Pass {
    let pinned_in = |at: &[u8]| {
        members(visit.tile).filter(|&wire| u32::from(at[usize::from(wire)]) < shape.pinned).map(bit).sum::<u64>()
    };
    let (loaded_pinned, stored_pinned) = (pinned_in(&visit.position), pinned_in(&visit.destination));
    let groups = cut(circuit, visit, shape, stored_pinned);
    let stages = Vec::with_capacity(groups.len() + 1);
    let mut lowering = Lowering { circuit, ledger, visit, shape, stages, held: Qubits::default() };

    let unpinned = visit.tile & !stored_pinned;
    for (i, group) in groups.iter().enumerate() {
        // Idle registers go to wires that a neighbouring stage moves, so that the rest of the tile can stay put.
        let neighbour = groups.get(i + 1).or(groups[..i].last()).map_or(0, |group| group.moved);
        let fillers = [neighbour & unpinned & !loaded_pinned, unpinned & !loaded_pinned, unpinned];
        match group.kind {
            Kind::Registers => lowering.registers(group, &fillers),
            Kind::Chain | Kind::Whole => lowering.wide(group, &fillers),
        }
    }
    if visit.is_last {
        lowering.settle(&[unpinned & !loaded_pinned, unpinned]);
    }
    let mut stages = lowering.stages;
    stages.retain(|stage| !matches!(stage, Stage::Registers { steps, .. } if steps.is_empty()));
    let tile = relabel(visit.tile, |wire| visit.position[usize::from(wire)]);
    Pass { tile, live: Pattern::ANY, stages, destination: moves(&visit.position, &visit.destination) }
}

struct Lowering<'a> {
    circuit: &'a Circuit,
    ledger: &'a mut Ledger,
    visit: &'a Visit,
    shape: Shape,
    stages: Vec<Stage>,
    /// The wires in registers: none unless the last stage is one of registers.
    held: Qubits,
}

impl Lowering<'_> {
    fn at(&self, wire: u8) -> u8 {
        self.visit.position[usize::from(wire)]
    }

    fn all_at(&self, wires: u64) -> u64 {
        relabel(wires, |wire| self.at(wire))
    }

    /// Opens a stage that holds `wires`, and then the highest of each set of `fillers` while there is room.
    fn open_registers(&mut self, wires: Qubits, fillers: &[u64]) {
        self.held = wires;
        for set in fillers {
            let mut spare = set & !self.held.mask();
            while spare != 0 && self.held.len() < self.shape.held as usize {
                self.held.push(spare.ilog2() as u8);
                spare ^= 1 << spare.ilog2();
            }
        }
        let held = self.held.iter().map(|&wire| self.at(wire)).collect();
        self.stages.push(Stage::Registers { held, steps: Vec::with_capacity(16) });
    }

    fn emit(&mut self, step: Step) {
        let Some(Stage::Registers { steps, .. }) = self.stages.last_mut() else { unreachable!("no stage is open") };
        steps.push(step);
    }

    /// Applies the CZs between a held wire and the wires in `signs`, and a phase for each other wire in `terms`.
    fn pay(&mut self, wire: u8, signs: u64, mut terms: Vec<(u64, C64)>) {
        let target = self.at(wire);
        if !terms.is_empty() {
            terms.extend(members(signs).map(|other| (bit(other), -ONE)));
            terms.iter_mut().for_each(|(wires, _)| *wires = self.all_at(*wires));
            self.emit(Step::Phases { target: Some(target), terms });
        } else if signs != 0 {
            self.emit(Step::Negate { target, signs: self.all_at(signs) });
        }
    }

    /// Everything owed on a wire that `node` moves, except what it `absorbs` into its matrix.
    fn debts(&mut self, node: &Node, wire: u8, absorbs: bool) -> (u64, Vec<(u64, C64)>) {
        let mut terms = self.ledger.open_links(self.circuit, node, wire, if absorbs { node.moved } else { 0 });
        if !absorbs {
            terms.extend(Some((0, self.ledger.take_owed(wire))).filter(|&(_, owed)| owed != ONE));
        }
        (self.ledger.take_frame(wire, u64::MAX), terms)
    }

    /// Orders a stage's wires so that those joined by a CZ are neighbours, where a rotation passes through it.
    fn ring(&self, group: &Group) -> Qubits {
        let mut joined = [0; MAX_QUBITS];
        members(group.moved).for_each(|wire| joined[usize::from(wire)] = self.ledger.frame(wire));
        let links = group.nodes.iter().flat_map(|&id| self.circuit.links_of(self.circuit.node(id)));
        for (_, link) in links.filter(|(_, link)| link.phase == -ONE) {
            members(link.wires).for_each(|wire| joined[usize::from(wire)] |= link.wires ^ bit(wire));
        }
        // Walk the graph, always to the wire with the fewest ways on, which strands the fewest.
        let (mut ring, mut left) = (Qubits::default(), group.moved);
        while left != 0 {
            let near = ring.last().map_or(0, |&last| joined[usize::from(last)] & left);
            let ways_on = |&wire: &u8| (joined[usize::from(wire)] & left).count_ones();
            let next = members(if near == 0 { left } else { near }).min_by_key(ways_on).unwrap_or_default();
            ring.push(next);
            left ^= bit(next);
        }
        ring
    }

    /// Visits the held wires in turn, as a GPU's interpreter does.
    fn registers(&mut self, group: &Group, fillers: &[u64]) {
        self.open_registers(self.ring(group), fillers);
        let (circuit, mut left) = (self.circuit, group.nodes.clone());
        for turn in (0..self.held.len()).cycle() {
            let wire = bit(self.held[turn]);
            let Some(i) = left.iter().position(|&id| circuit.node(id).moved & !wire == 0) else {
                if left.is_empty() {
                    return;
                }
                continue;
            };
            if circuit.after(circuit.node(left[i])).iter().all(|earlier| !left[..i].contains(earlier)) {
                self.narrow(left.remove(i), turn);
            }
        }
    }

    fn narrow(&mut self, id: NodeId, turn: usize) {
        let (node, wire) = (self.circuit.node(id), self.held[turn]);
        let target = self.at(wire);
        match node.gate {
            Gate::Single { controls: Pattern::ANY, ref matrix } if *matrix != NOT => self.single(node, turn, matrix),
            Gate::Single { controls, matrix } => {
                let (signs, terms) = self.debts(node, wire, false);
                self.pay(wire, signs, terms);
                let controls = controls.relabelled(|wire| self.at(wire));
                self.emit(match matrix {
                    NOT => Step::Flip { target, controls },
                    _ => Step::Dense { target, controls, matrix },
                });
            }
            Gate::Scale { controls, signs, factors } => {
                let controls = controls.relabelled(|wire| self.at(wire));
                self.emit(Step::Scale { controls, signs: self.all_at(signs), factors });
            }
            Gate::Nothing | Gate::Wide(_) => {}
        }
    }

    fn single(&mut self, node: &Node, turn: usize, matrix: &Matrix2) {
        let wire = self.held[turn];
        let target = self.at(wire);
        let terms = self.ledger.open_links(self.circuit, node, wire, 0);

        // Leave nothing owed that the wire's next gate would need a stage of its own to pay.
        let next = node.next.map(|id| &self.circuit.node(id).gate).filter(|gate| matches!(gate, Gate::Wide(_)));
        let may_owe = next.is_none_or(|gate| gate.plain_matrix().is_some());
        let barred = if next.is_none() { self.shape.signs.barred(self.visit.tile, &self.held, turn) } else { u64::MAX };
        let negates = terms.is_empty() && self.ledger.frame(wire) & barred != 0;
        let stretch_is_free = negates && self.shape.signs == Signs::NotHeld;
        let rotation = if may_owe { self.ledger.factor(wire, matrix, stretch_is_free) } else { None };
        let signs = self.ledger.take_frame(wire, if rotation.is_some() { barred } else { u64::MAX });
        self.pay(wire, signs, terms);

        match rotation {
            Some(Rotation { stretch: 0, twist: 0.0, upper: 0.0, lower: 0.0 }) => {}
            Some(Rotation { stretch, twist, upper, lower }) => {
                let signs = self.all_at(self.ledger.frame(wire));
                self.emit(Step::Rotation { target, stretch, twist, upper, lower, signs });
            }
            None => {
                let mut matrix = *matrix;
                self.ledger.absorb(self.circuit, node, &Qubits::from_iter([wire]), &mut matrix);
                self.emit(Step::Dense { target, controls: Pattern::ANY, matrix });
            }
        }
    }

    fn wide(&mut self, group: &Group, fillers: &[u64]) {
        let circuit = self.circuit;
        let mut ops = Vec::with_capacity(group.nodes.len());
        for &id in &group.nodes {
            let node = circuit.node(id);
            let Gate::Wide(op) = &node.gate else { unreachable!("a narrow gate in a wide stage") };
            let absorbs = node.gate.plain_matrix().is_some();
            for wire in members(node.moved) {
                let (signs, terms) = self.debts(node, wire, absorbs);
                if (signs != 0 || !terms.is_empty()) && !self.held.contains(&wire) {
                    self.open_registers(Qubits::from_iter([wire]), &[&[group.moved], fillers].concat());
                }
                self.pay(wire, signs, terms);
            }
            let mut op = (**op).clone();
            if let (true, Action::Dense { targets, matrix }) = (absorbs, &mut op.action) {
                self.ledger.absorb(circuit, node, targets, matrix);
            }
            ops.push(op.relabelled(|wire| self.at(wire)));
        }
        self.held = Qubits::default();
        if group.kind == Kind::Whole {
            return self.stages.extend(ops.into_iter().map(|op| Stage::Whole(Box::new(op))));
        }
        let pairs = ops.into_iter().filter_map(|op| match op.action {
            Action::Dense { targets, matrix } => {
                Some(Pair { targets: [targets[0], targets[1]], matrix: matrix[..].try_into().ok()? })
            }
            _ => None,
        });
        self.stages.push(Stage::Chain(pairs.collect()));
    }

    /// Pays everything that is still owed.
    fn settle(&mut self, fillers: &[u64]) {
        let mut terms = self.ledger.close(self.circuit);
        if terms.is_empty() {
            return;
        }
        if self.held.is_empty() {
            self.open_registers(Qubits::default(), fillers);
        }
        for &wire in self.held.clone().iter() {
            let pairs = terms.extract_if(.., |(wires, _)| *wires & bit(wire) != 0 && *wires != bit(wire));
            let (negations, phases): (Vec<_>, _) =
                pairs.map(|(wires, factor)| (wires ^ bit(wire), factor)).partition(|&(_, factor)| factor == -ONE);
            self.pay(wire, negations.iter().fold(0, |signs, (other, _)| signs ^ other), phases);
        }
        terms.iter_mut().for_each(|(wires, _)| *wires = self.all_at(*wires));
        if !terms.is_empty() {
            self.emit(Step::Phases { target: None, terms });
        }
    }
}
