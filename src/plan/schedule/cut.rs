//! Divides the nodes of one pass into stages: greedily, several times over with some noise, keeping the cheapest.

use super::circuit::{Circuit, Node, NodeGate, NodeId};
use super::cones::{Cones, NodeSet, Survey};
use super::cost::{Ends, cost};
use super::route::Visit;
use crate::plan::{Costs, Shape};
use crate::qubits::members;

/// The most nodes that one stage looks at.
const WINDOW: usize = 96;
/// A run of NOTs is not held to a few wires, and so looks further.
const LOGIC_WINDOW: usize = 4 * WINDOW;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StageKind {
    Registers,
    Logic,
    Chain,
    Whole,
}

/// Where NOTs run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nots {
    InRegisters,
    /// As logic, unless a stage in registers has more to do after them.
    Either,
    AsLogic,
}

impl StageKind {
    fn of(node: &Node) -> Self {
        match &node.gate {
            gate if gate.plain_matrix().is_some_and(|(targets, _)| targets.len() == 2) => Self::Chain,
            NodeGate::Wide(_) => Self::Whole,
            _ => Self::Registers,
        }
    }
}

/// The nodes of one stage, in an order in which they can run.
pub struct Group {
    pub kind: StageKind,
    pub moved: u64,
    pub nodes: Vec<NodeId>,
}

pub fn cut(circuit: &Circuit, visit: &Visit, shape: Shape, ends: Ends) -> Vec<Group> {
    let num_nots = visit.nodes.iter().filter(|&&id| circuit.node(id).not_controls().is_some()).count();
    // The likeliest comes first, since the lowest effort tries no other.
    let ways: &[Nots] = match num_nots {
        _ if num_nots == 0 || !shape.has_logic => &[Nots::InRegisters],
        _ if 4 * num_nots >= 3 * visit.nodes.len() => &[Nots::AsLogic, Nots::Either, Nots::InRegisters],
        _ => &[Nots::InRegisters, Nots::Either, Nots::AsLogic],
    };
    let mut survey = Survey::new(circuit);
    let mut attempt = |number: usize| {
        let (nots, noise) = (ways[number % ways.len()], (number / ways.len()) as u64);
        Cutter { circuit, visit, shape, nots, done: visit.done.clone(), noise }.run(&mut survey)
    };
    if shape.effort == 0 {
        return attempt(0);
    }
    (0..1 << shape.effort)
        .map(attempt)
        .min_by_key(|groups| cost(circuit, groups, ends, shape.costs))
        .unwrap_or_default()
}

struct Cutter<'a> {
    circuit: &'a Circuit,
    visit: &'a Visit,
    shape: Shape,
    nots: Nots,
    done: NodeSet,
    /// The state of a xorshift generator, which stays 0 for the plain greedy attempt.
    noise: u64,
}

impl Cutter<'_> {
    fn random_below(&mut self, limit: usize) -> usize {
        self.noise ^= self.noise << 13;
        self.noise ^= self.noise >> 7;
        self.noise ^= self.noise << 17;
        (self.noise >> 8) as usize % limit
    }

    fn is_ready(&self, id: NodeId) -> bool {
        let after = self.circuit.after(self.circuit.node(id));
        !self.done.contains(id) && after.iter().all(|&earlier| self.done.contains(earlier))
    }

    fn run(mut self, survey: &mut Survey) -> Vec<Group> {
        let (mut groups, mut left) = (Vec::new(), self.visit.nodes.as_slice());
        let has_wide = left.iter().any(|&id| matches!(self.circuit.node(id).gate, NodeGate::Wide(_)));
        loop {
            left = &left[left.iter().take_while(|&&id| self.done.contains(id)).count()..];
            if left.is_empty() {
                return groups;
            }
            let window = &left[..left.len().min(WINDOW)];
            let follows_logic = groups.last().is_some_and(|last: &Group| last.kind == StageKind::Logic);
            let whole = if has_wide { self.whole(window) } else { None };
            let Some(group) = whole
                .or_else(|| self.logic(left, follows_logic))
                .or_else(|| self.registers(survey, window))
                .or_else(|| self.chain(window))
            else {
                continue;
            };
            group.nodes.iter().for_each(|&id| self.done.toggle(id));
            groups.push(group);
        }
    }

    fn group(&self, kind: StageKind, nodes: Vec<NodeId>) -> Option<Group> {
        let moved = nodes.iter().fold(0, |moved, &id| moved | self.circuit.node(id).moved);
        (!nodes.is_empty()).then_some(Group { kind, moved, nodes })
    }

    /// Such a node takes a stage whenever it runs, so it runs as soon as it can.
    fn whole(&self, window: &[NodeId]) -> Option<Group> {
        let is_whole = |id| StageKind::of(self.circuit.node(id)) == StageKind::Whole && !self.suits_logic(id);
        let id = *window.iter().find(|&&id| is_whole(id) && self.is_ready(id))?;
        self.group(StageKind::Whole, vec![id])
    }

    fn suits_logic(&self, id: NodeId) -> bool {
        self.nots != Nots::InRegisters && self.circuit.node(id).not_controls().is_some()
    }

    /// Every NOT that waits only for other NOTs, with no phase between them.
    fn logic(&mut self, left: &[NodeId], follows_logic: bool) -> Option<Group> {
        if self.nots == Nots::InRegisters {
            return None;
        }
        let (circuit, mut nodes) = (self.circuit, Vec::new());
        for &id in left.iter().take(LOGIC_WINDOW) {
            // A link is applied before the run, so none of its wires may have moved within it.
            let mut movers = circuit.links_of(circuit.node(id)).flat_map(|(_, link)| circuit.movers(link));
            if self.suits_logic(id) && self.is_ready(id) && movers.all(|mover| nodes.binary_search(mover).is_err()) {
                self.done.toggle(id);
                nodes.push(id);
            }
        }
        nodes.iter().for_each(|&id| self.done.toggle(id));
        let has_wide = nodes.iter().any(|&id| StageKind::of(self.circuit.node(id)) == StageKind::Whole);
        let is_worthwhile = has_wide || self.nots == Nots::AsLogic || (nodes.len() > 1 && !follows_logic);
        self.group(StageKind::Logic, nodes).filter(|_| is_worthwhile)
    }

    fn registers(&mut self, survey: &mut Survey, window: &[NodeId]) -> Option<Group> {
        let room = self.shape.held;
        let fits = |wires: u64| wires.count_ones() <= room;
        let waiting = window.iter().copied().filter(|&id| !self.done.contains(id));
        let admits_nots = self.nots != Nots::AsLogic;
        let admits = |node: &Node, cone| {
            !matches!(node.gate, NodeGate::Wide(_)) && fits(cone) && (admits_nots || node.not_controls().is_none())
        };
        survey.run(self.circuit, &self.done, waiting, self.visit.tile, admits);
        if survey.ids.iter().all(|&id| matches!(self.circuit.node(id).gate, NodeGate::Nothing)) {
            survey.ids.iter().for_each(|&id| self.done.toggle(id));
            return None;
        }
        // NOTs that can run as logic do not count towards the choice of wires.
        let counts = |id| !self.suits_logic(id) && !matches!(self.circuit.node(id).gate, NodeGate::Nothing);
        let defers_nots = self.nots == Nots::Either && survey.ids.iter().any(|&id| counts(id));
        let counted = survey.ids.iter().zip(&survey.cones).filter(|&(&id, _)| !defers_nots || counts(id));
        let mut cones = Vec::with_capacity(survey.ids.len());
        cones.extend(counted.map(|(_, &cone)| cone));
        let seed = if self.noise == 0 { 0 } else { cones[self.random_below(cones.len())] };
        let mut nodes = survey.within(Cones::new(cones.into_iter()).grow(seed, fits));
        if defers_nots {
            self.drop_trailing_nots(&mut nodes);
        }
        self.group(StageKind::Registers, nodes)
    }

    /// Leaves out the NOTs that nothing else here waits for, unless they are a few that end the pass.
    fn drop_trailing_nots(&self, nodes: &mut Vec<NodeId>) {
        let (mut kept, mut awaited) = (Vec::new(), NodeSet::empty(self.circuit));
        for &id in nodes.iter().rev() {
            if !self.suits_logic(id) || awaited.contains(id) {
                kept.insert(0, id);
                for &earlier in self.circuit.after(self.circuit.node(id)) {
                    if !awaited.contains(earlier) {
                        awaited.toggle(earlier);
                    }
                }
            }
        }
        let ends_pass = self.visit.nodes.iter().filter(|&&id| !self.done.contains(id)).count() == nodes.len();
        let Costs { stage, step, logic, not } = self.shape.costs;
        let num_dropped = nodes.len() - kept.len();
        if !ends_pass || step * num_dropped > stage + logic + not * num_dropped {
            *nodes = kept;
        }
    }

    fn chain(&mut self, window: &[NodeId]) -> Option<Group> {
        let is_pair =
            |&id: &NodeId| !self.done.contains(id) && StageKind::of(self.circuit.node(id)) == StageKind::Chain;
        // A chain is found near the front or not at all.
        let pairs: Vec<_> = window.iter().copied().filter(is_pair).take(2 * members(self.visit.tile).count()).collect();
        let mut best = (0, Vec::new());
        self.extend_chain(&pairs, &mut Vec::new(), 0, &mut best);
        self.group(StageKind::Chain, best.1)
    }

    /// Tries every way to continue `chain`, which has moved the wires in `seen`, and keeps the longest.
    fn extend_chain(&mut self, pairs: &[NodeId], chain: &mut Vec<NodeId>, seen: u64, best: &mut (usize, Vec<NodeId>)) {
        let score = 4 * chain.len() + self.random_below(6);
        if !chain.is_empty() && score > best.0 {
            best.0 = score;
            best.1.clone_from(chain);
        }
        if chain.len() == self.shape.chain {
            return;
        }
        let last = chain.last().map(|&id| self.circuit.node(id).moved);
        for &id in pairs {
            let node = self.circuit.node(id);
            // A link to another wire needs a step, and there is no room for one inside a chain.
            let follows = |last| {
                node.moved & last != 0
                    && node.moved & !seen != 0
                    && self.circuit.links_of(node).all(|(_, link)| link.wires & !node.moved == 0)
            };
            if last.is_none_or(follows) && self.is_ready(id) {
                chain.push(id);
                self.done.toggle(id);
                self.extend_chain(pairs, chain, seen | node.moved, best);
                self.done.toggle(id);
                chain.pop();
            }
        }
    }
}
