//! Turns the nodes of one pass into stages and steps, and wires into positions.
//!
//! Between any two steps, true state = D · stored state, where D is diagonal: the [`PendingPhases`]. A diagonal gate
//! only changes D. A gate G that moves a wire commutes with the part of D that does not name the wire. The rest is
//! *due*, and is dealt with in one of three ways:
//!
//! | way | identity | used by |
//! |---|---|---|
//! | applied first, as a step | G · D = G ∘ (step D) | NOTs, controlled gates and wide Ops |
//! | absorbed | G · D is one matrix | matrices with no controls |
//! | passed through | G · D = D′ · rotation | one-qubit gates, in [`registers`] |

mod pending;
mod registers;

pub use pending::PendingPhases;

use super::schedule::circuit::{Circuit, Node, NodeGate};
use super::schedule::cost::Ends;
use super::schedule::cut::{Group, StageKind, cut};
use super::schedule::route::{Visit, moves};
use super::{Not, Pair, Pass, Shape, Stage, Step};
use crate::op::Action;
use crate::precision::{C64, ONE};
use crate::qubits::{Pattern, Qubits, bit, members, relabel};

/// A factor on the amplitudes where some wires are all 1.
type Phase = (u64, C64);

pub fn pass(circuit: &Circuit, pending: &mut PendingPhases, visit: &Visit, shape: Shape) -> Pass {
    let pinned_in = |at: &[u8]| {
        members(visit.tile).filter(|&wire| u32::from(at[usize::from(wire)]) < shape.pinned).map(bit).sum::<u64>()
    };
    let (loaded_pinned, stored_pinned) = (pinned_in(&visit.position), pinned_in(&visit.destination));
    let groups = cut(circuit, visit, shape, Ends { pending: pending.wires(), stored_pinned });
    let stages = Vec::with_capacity(groups.len() + 1);
    let mut lowering = Lowering { circuit, pending, visit, shape, stages, held: Qubits::default() };

    let unpinned = visit.tile & !stored_pinned;
    for (i, group) in groups.iter().enumerate() {
        // Idle registers go to wires that a neighbouring stage moves, so that the rest of the tile can stay put.
        let neighbour = groups.get(i + 1).or(groups[..i].last()).map_or(0, |group| group.moved);
        let fillers = [neighbour & unpinned & !loaded_pinned, unpinned & !loaded_pinned, unpinned];
        match group.kind {
            StageKind::Registers => lowering.registers(group, &fillers),
            StageKind::Logic => lowering.logic(group, &fillers),
            StageKind::Chain | StageKind::Whole => lowering.wide(group, &fillers),
        }
    }
    if visit.is_last {
        let phases = lowering.pending.take_all(circuit);
        lowering.apply(phases, &[unpinned & !loaded_pinned, unpinned]);
    }
    let mut stages = lowering.stages;
    stages.retain(|stage| !matches!(stage, Stage::Registers { steps, .. } if steps.is_empty()));
    let tile = relabel(visit.tile, |wire| visit.position[usize::from(wire)]);
    Pass { tile, live: Pattern::ANY, stages, destination: moves(&visit.position, &visit.destination) }
}

struct Lowering<'a> {
    circuit: &'a Circuit,
    pending: &'a mut PendingPhases,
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

    /// Takes out what is due on a wire that `node` moves, but for what it `absorbs`. The phases leave the wire unnamed.
    fn take_due(&mut self, node: &Node, wire: u8, absorbs: bool) -> Vec<Phase> {
        let mut phases = self.pending.take_links(self.circuit, node, wire, if absorbs { node.moved } else { 0 });
        if !absorbs {
            phases.extend(Some((0, self.pending.take_factor(wire))).filter(|&(_, factor)| factor != ONE));
        }
        phases.extend(czs_with(self.pending.take_czs(wire, u64::MAX)));
        phases
    }

    /// Applies `phases` where a held wire is 1.
    fn apply_where(&mut self, wire: u8, mut phases: Vec<Phase>) {
        let target = self.at(wire);
        phases.iter_mut().for_each(|(wires, _)| *wires = self.all_at(*wires));
        if phases.iter().any(|&(others, factor)| factor != -ONE || !others.is_power_of_two()) {
            self.emit(Step::Phases { target: Some(target), terms: phases });
        } else if !phases.is_empty() {
            self.emit(Step::Negate { target, signs: phases.iter().fold(0, |signs, (other, _)| signs ^ other) });
        }
    }

    /// Applies any phases. Those that share a held wire with other wires take a step on that wire, and the rest one
    /// step on every amplitude, which costs as much as two of the others.
    fn apply(&mut self, mut phases: Vec<Phase>, fillers: &[u64]) {
        if self.held.is_empty() && !phases.is_empty() {
            self.open_registers(Qubits::default(), fillers);
        }
        for &wire in self.held.clone().iter() {
            let names_wire = |&(wires, _): &Phase| wires & bit(wire) != 0;
            let takes_all = phases.iter().all(names_wire);
            let own = phases.extract_if(.., |phase| names_wire(phase) && (takes_all || phase.0 != bit(wire)));
            let own = own.map(|(wires, factor)| (wires ^ bit(wire), factor)).collect();
            self.apply_where(wire, own);
        }
        phases.iter_mut().for_each(|(wires, _)| *wires = self.all_at(*wires));
        if !phases.is_empty() {
            self.emit(Step::Phases { target: None, terms: phases });
        }
    }

    /// The phases that are due anywhere in a run of NOTs were all pending before it, as [`cut`] has made sure.
    fn logic(&mut self, group: &Group, fillers: &[u64]) {
        let (mut due, mut nots) = (Vec::new(), Vec::with_capacity(group.nodes.len()));
        for node in group.nodes.iter().map(|&id| self.circuit.node(id)) {
            for wire in members(node.moved) {
                let phases = self.take_due(node, wire, false);
                due.extend(phases.into_iter().map(|(others, factor)| (others | bit(wire), factor)));
            }
            let controls = node.not_controls().expect("logic is made of NOTs").relabelled(|wire| self.at(wire));
            nots.push(Not { targets: self.all_at(node.moved), controls });
        }
        self.apply(due, fillers);
        self.held = Qubits::default();
        self.stages.push(Stage::Logic(nots));
    }

    fn wide(&mut self, group: &Group, fillers: &[u64]) {
        let circuit = self.circuit;
        let mut ops = Vec::with_capacity(group.nodes.len());
        for &id in &group.nodes {
            let node = circuit.node(id);
            let NodeGate::Wide(op) = &node.gate else { unreachable!("a narrow gate in a wide stage") };
            let absorbs = node.gate.plain_matrix().is_some();
            for wire in members(node.moved) {
                let due = self.take_due(node, wire, absorbs);
                if !due.is_empty() && !self.held.contains(&wire) {
                    self.open_registers(Qubits::one(wire), &[&[group.moved], fillers].concat());
                }
                self.apply_where(wire, due);
            }
            let mut op = (**op).clone();
            if let (true, Action::Dense { targets, matrix }) = (absorbs, &mut op.action) {
                self.pending.absorb(circuit, node, targets, matrix);
            }
            ops.push(op.relabelled(|wire| self.at(wire)));
        }
        self.held = Qubits::default();
        if group.kind == StageKind::Whole {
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
}

fn czs_with(others: u64) -> impl Iterator<Item = Phase> {
    members(others).map(|other| (bit(other), -ONE))
}
