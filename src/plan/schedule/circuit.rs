//! Fuses Ops into a graph of nodes on wires.
//!
//! A wire is a qubit followed through swaps, so an uncontrolled swap only changes where two wires must end.

use crate::op::{Action, Op, PauliTerm, Targets};
use crate::plan::matrix::{self, Matrix2, NOT};
use crate::precision::{C64, ONE, ZERO, quotient};
use crate::qubits::{MAX_QUBITS, Pattern, bit, members};
use smallvec::SmallVec;
use std::ops::Range;

pub type NodeId = u32;

/// Without its factor, which would be rounded.
const HADAMARD: Matrix2 = [ONE, ONE, ONE, C64::new(-1.0, 0.0)];

pub enum NodeGate {
    /// Multiplied into a later node. Only its place in the order remains.
    Nothing,
    /// A matrix on the node's one moved wire.
    Single { controls: Pattern, matrix: Matrix2 },
    /// A diagonal with two values, as in [`Step::Scale`](crate::plan::Step::Scale).
    Scale { controls: Pattern, signs: u64, factors: [C64; 2] },
    /// An Op that needs a stage of its own, or a place in a chain.
    Wide(Box<Op>),
}

impl NodeGate {
    /// The targets and matrix of a wide gate that other gates can be multiplied into.
    pub fn plain_matrix(&self) -> Option<(&Targets, &[C64])> {
        match self {
            Self::Wide(op) if op.controls.mask == 0 => match &op.action {
                Action::Dense { targets, matrix } => Some((targets, matrix)),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Node {
    /// The controls of a gate that only flips the wires that it moves.
    pub fn not_controls(&self) -> Option<Pattern> {
        match &self.gate {
            NodeGate::Single { controls, matrix: NOT } => Some(*controls),
            NodeGate::Wide(op) => match op.action {
                Action::Pauli { identity: ZERO, term: PauliTerm { z: 0, coefficient: ONE, .. } } => Some(op.controls),
                _ => None,
            },
            _ => None,
        }
    }
}

pub struct Node {
    pub gate: NodeGate,
    pub moved: u64,
    /// The wires that no later node touches.
    pub last_on: u64,
    /// The next node to move this one's wire, if this is a single.
    pub next: Option<NodeId>,
    after: Range<u32>,
    links: Range<u32>,
}

/// A phase where some wires are all 1. It is never scheduled: the next node to move any of them applies it.
pub struct Link {
    pub wires: u64,
    pub phase: C64,
    after: Range<u32>,
}

impl Link {
    pub fn is_cz(&self) -> bool {
        self.phase == -ONE && self.wires.count_ones() == 2
    }
}

pub struct Circuit {
    pub num_qubits: u32,
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// The qubit at which each wire must end.
    pub home: [u8; MAX_QUBITS],
    /// A factor on the whole state.
    pub scale: C64,
    /// Holds the ranges that nodes refer to.
    lists: Vec<u32>,
}

impl Circuit {
    pub fn new(ops: &[Op], num_qubits: u32) -> Self {
        let home = std::array::from_fn(|qubit| qubit as u8);
        let (nodes, lists) = (Vec::with_capacity(ops.len()), Vec::with_capacity(4 * ops.len()));
        let circuit = Self { num_qubits, nodes, links: Vec::with_capacity(ops.len()), home, scale: ONE, lists };
        let wires = (0..num_qubits).map(|_| WireEnd::default()).collect();
        let mut fuser = Fuser { circuit, wires, is_mixed_next: false, in_x_basis: 0 };

        let (mut wire_of, mut renamed) = (home, false);
        for (op, mixed_next) in ops.iter().zip(mixed_next(ops)) {
            fuser.is_mixed_next = mixed_next;
            match op.action {
                Action::Swap(a, b) if op.controls.mask == 0 => {
                    wire_of.swap(a.into(), b.into());
                    renamed = true;
                }
                _ if renamed => fuser.push(&op.clone().relabelled(|qubit| wire_of[usize::from(qubit)])),
                _ => fuser.push(op),
            }
        }
        fuser.finish(&wire_of)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    /// The nodes that must run before this one.
    pub fn after(&self, node: &Node) -> &[NodeId] {
        &self.lists[node.after.start as usize..node.after.end as usize]
    }

    /// The nodes that last moved a link's wires.
    pub fn movers(&self, link: &Link) -> &[NodeId] {
        &self.lists[link.after.start as usize..link.after.end as usize]
    }

    /// The links that must be applied before this node, with their numbers.
    pub fn links_of(&self, node: &Node) -> impl ExactSizeIterator<Item = (usize, &Link)> {
        let ids = &self.lists[node.links.start as usize..node.links.end as usize];
        ids.iter().map(|&id| (id as usize, &self.links[id as usize]))
    }
}

/// For each Op, whether the next thing to happen to what it moves, phases apart, is one gate that mixes 0 with 1.
fn mixed_next(ops: &[Op]) -> Vec<bool> {
    let (mut answers, mut mixed, mut has_gate) = (vec![false; ops.len()], 0, 0);
    for (op, answer) in ops.iter().zip(&mut answers).rev() {
        let (moved, touched) = (op.moved(), op.touched());
        *answer = moved & !mixed == 0;
        if !touched.is_power_of_two() {
            (mixed, has_gate) = (mixed & !touched, has_gate & !touched);
        } else if moved != 0 {
            // Two gates in a row might cancel.
            let mixes = has_gate & moved == 0 && !matrix::on_one_qubit(op, moved.ilog2() as u8).contains(&ZERO);
            (mixed, has_gate) = (if mixes { mixed | moved } else { mixed & !moved }, has_gate | moved);
        }
    }
    answers
}

/// The open end of a wire.
#[derive(Default)]
struct WireEnd {
    mover: Option<NodeId>,
    /// What has read the wire since then.
    readers: SmallVec<[NodeId; 8]>,
    links: SmallVec<[u32; 32]>,
}

impl WireEnd {
    /// The last node to move the wire, if another gate that moves it could follow at once.
    fn exposed_mover(&self) -> Option<NodeId> {
        self.mover.filter(|_| self.readers.is_empty() && self.links.is_empty())
    }
}

struct Fuser {
    circuit: Circuit,
    wires: Vec<WireEnd>,
    /// What [`mixed_next`] says of the Op that is being pushed.
    is_mixed_next: bool,
    /// The targets of CNOTs that became H·CZ·H and still lack the last H, which a further CNOT would only undo.
    in_x_basis: u64,
}

impl Fuser {
    fn wire(&self, wire: u8) -> &WireEnd {
        &self.wires[usize::from(wire)]
    }

    fn push(&mut self, op: &Op) {
        let (moved, touched) = (op.moved(), op.touched());
        let first = moved.trailing_zeros() as u8;
        if touched & self.in_x_basis != 0 {
            let has_one_target = moved.is_power_of_two() && touched == moved | op.controls.mask;
            let is_cnot =
                has_one_target && op.controls.mask.is_power_of_two() && matrix::on_one_qubit(op, first) == NOT;
            if is_cnot && moved & self.in_x_basis != 0 {
                self.leave_x_basis(op.controls.mask);
                return self.push_cz(first, op.controls);
            }
            self.leave_x_basis(touched);
        }
        if moved == touched && moved.is_power_of_two() {
            return self.push_single(first, &matrix::on_one_qubit(op, first));
        }
        let may_merge = !matches!(&op.action, Action::Diagonal { entries, .. } if is_lopsided(entries));
        if may_merge && self.merge(op, moved, touched) {
            return;
        }
        match op.action {
            _ if moved == 0 => self.push_diagonal(op, touched),
            _ if touched & !op.controls.mask == bit(first) => {
                self.push_controlled(first, op.controls, matrix::on_one_qubit(op, first));
            }
            Action::Swap(a, b) => {
                let inner = Pattern { mask: op.controls.mask | bit(a), value: op.controls.value | bit(a) };
                for (target, controls) in [(a, Pattern::ones(bit(b))), (b, inner), (a, Pattern::ones(bit(b)))] {
                    self.add(NodeGate::Single { controls, matrix: NOT }, bit(target), controls.mask);
                }
            }
            Action::Dense { targets, ref matrix } if op.controls.mask == 0 => self.push_matrix(targets, matrix),
            Action::Pauli { .. } if moved == touched && moved.count_ones() == 2 => {
                self.push_matrix(members(moved).collect(), &matrix::identity(2));
                self.merge(op, moved, touched);
            }
            _ => self.add(NodeGate::Wide(Box::new(op.clone())), moved, touched),
        }
    }

    /// Multiplies a one-wire gate into a node, if that is a matrix with no controls.
    fn merge_single(&mut self, into: Option<NodeId>, wire: u8, gate: &Matrix2) -> bool {
        match into.map(|id| &mut self.circuit.nodes[id as usize].gate) {
            Some(NodeGate::Single { controls: Pattern::ANY, matrix }) => matrix::premultiply_one(matrix, 0, gate),
            Some(NodeGate::Wide(op)) => match &mut **op {
                Op { controls: Pattern::ANY, action: Action::Dense { targets, matrix } } => {
                    matrix::premultiply_one(matrix, place_of(wire, targets), gate);
                }
                _ => return false,
            },
            _ => return false,
        }
        true
    }

    /// Multiplies `op` into the last node on its wires, if they have the same one and it is a matrix with no controls.
    fn merge(&mut self, op: &Op, moved: u64, touched: u64) -> bool {
        let last = |wire| if moved & bit(wire) == 0 { self.wire(wire).mover } else { self.wire(wire).exposed_mover() };
        let mut movers = members(touched).map(last);
        let Some(id) = movers.next().flatten().filter(|&id| movers.all(|other| other == Some(id))) else {
            return false;
        };
        let NodeGate::Wide(wide) = &mut self.circuit.nodes[id as usize].gate else { return false };
        let Op { controls: Pattern::ANY, action: Action::Dense { targets, matrix } } = &mut **wide else {
            return false;
        };
        matrix::premultiply(matrix, &op.clone().relabelled(|wire| place_of(wire, targets) as u8));
        true
    }

    fn push_single(&mut self, wire: u8, gate: &Matrix2) {
        if gate[1] == ZERO && gate[2] == ZERO {
            self.push_single_diagonal(wire, [gate[0], gate[3]]);
        } else if !self.merge_single(self.wire(wire).exposed_mover(), wire, gate) {
            self.add(NodeGate::Single { controls: Pattern::ANY, matrix: *gate }, bit(wire), 0);
        }
    }

    fn push_single_diagonal(&mut self, wire: u8, factors: [C64; 2]) {
        // It commutes with whatever has read the wire since it was last moved.
        let gate = [factors[0], ZERO, ZERO, factors[1]];
        if factors == [ONE; 2] || !is_lopsided(&factors) && self.merge_single(self.wire(wire).mover, wire, &gate) {
            return;
        }
        if factors.into_iter().all(is_phase) {
            self.circuit.scale *= factors[0];
            self.link(bit(wire), quotient(factors[1], factors[0]));
        } else {
            self.add(NodeGate::Scale { controls: Pattern::ANY, signs: bit(wire), factors }, 0, bit(wire));
        }
    }

    fn push_diagonal(&mut self, op: &Op, touched: u64) {
        let entry = |index| matrix::element(op, index, index);
        let mut wires = members(touched);
        match (wires.next(), wires.next(), wires.next()) {
            (Some(wire), None, _) => return self.push_single_diagonal(wire, [entry(0), entry(touched)]),
            (Some(a), Some(b), None) => {
                let corners @ [neither, only_a, only_b, both] = [0, bit(a), bit(b), touched].map(entry);
                if corners[..3] == [ONE; 3] && is_phase(both) {
                    return self.link(touched, both);
                }
                if corners.into_iter().all(is_phase) {
                    self.push_single_diagonal(a, [neither, only_a]);
                    self.push_single_diagonal(b, [ONE, quotient(only_b, neither)]);
                    return self.link(touched, quotient(both * neither, only_a * only_b));
                }
            }
            _ => {}
        }
        let (controls, signs) = (op.controls, touched & !op.controls.mask);
        let gate = if signs.count_ones() <= 1 || matches!(op.action, Action::Pauli { term: PauliTerm { x: 0, .. }, .. })
        {
            let factors = [0, signs & signs.wrapping_neg()].map(|odd| entry(controls.value | odd));
            let is_on_ones = controls.value == controls.mask && (signs == 0 || factors[0] == ONE);
            if is_on_ones && touched != 0 && signs.count_ones() <= 1 && is_phase(factors[1]) {
                return self.link(touched, factors[1]);
            }
            NodeGate::Scale { controls, signs, factors }
        } else {
            NodeGate::Wide(Box::new(op.clone()))
        };
        self.add(gate, 0, touched);
    }

    fn push_controlled(&mut self, target: u8, controls: Pattern, matrix: Matrix2) {
        // Beside a gate that only permutes and scales, Hadamards would leave rounding errors in place of exact zeros.
        let mixes = |id| match self.circuit.node(id).gate {
            NodeGate::Single { controls: Pattern::ANY, matrix } => !matrix.contains(&ZERO),
            _ => false,
        };
        // A pending phase takes a step of its own before a NOT, but a Hadamard takes it in.
        let wire = self.wire(target);
        let has_phase = wire.mover.is_some_and(mixes) || !wire.links.is_empty();
        let has_neighbour = wire.exposed_mover().is_some_and(mixes) || (has_phase && self.is_mixed_next);
        if matrix == NOT && controls.mask.is_power_of_two() && has_neighbour {
            // CNOT = H·CZ·H. The Hadamards merge into their neighbours, and a CZ is nearly free.
            self.push_single(target, &HADAMARD);
            self.push_cz(target, controls);
            self.in_x_basis |= bit(target);
        } else {
            self.add(NodeGate::Single { controls, matrix }, bit(target), controls.mask);
        }
    }

    fn push_cz(&mut self, target: u8, control: Pattern) {
        if control.value == 0 {
            self.push_single_diagonal(target, [ONE, -ONE]);
        }
        self.link(control.mask | bit(target), -ONE);
    }

    fn leave_x_basis(&mut self, wires: u64) {
        members(wires & self.in_x_basis)
            .for_each(|wire| self.push_single(wire, &HADAMARD.map(|element| element / 2.0)));
        self.in_x_basis &= !wires;
    }

    /// Adds a matrix on several wires, which takes in the singles just before it that touch no others.
    fn push_matrix(&mut self, targets: Targets, matrix: &[C64]) {
        let mut matrix = crate::op::Elements::from_slice(matrix);
        for (i, &wire) in targets.iter().enumerate() {
            let Some(id) = self.wire(wire).exposed_mover() else { continue };
            let node = &mut self.circuit.nodes[id as usize];
            let is_unmoved_since = |wire: u8| self.wires[usize::from(wire)].mover < Some(id);
            if let NodeGate::Single { controls, matrix: single } = &node.gate
                && node.links.is_empty()
                && members(controls.mask).all(|control| targets.contains(&control) && is_unmoved_since(control))
            {
                let controls = controls.relabelled(|control| place_of(control, &targets) as u8);
                matrix::postmultiply_one(&mut matrix, i, controls, single);
                (node.gate, node.moved) = (NodeGate::Nothing, 0);
            }
        }
        self.add(NodeGate::Wide(Box::new(Action::Dense { targets, matrix }.into())), targets.mask(), 0);
    }

    fn link(&mut self, wires: u64, phase: C64) {
        let Circuit { links, lists, .. } = &mut self.circuit;
        let start = lists.len() as u32;
        for wire in members(wires) {
            let wire = &mut self.wires[usize::from(wire)];
            wire.links.push(links.len() as u32);
            lists.extend(wire.mover);
        }
        links.push(Link { wires, phase, after: start..lists.len() as u32 });
    }

    fn add(&mut self, gate: NodeGate, moved: u64, read: u64) {
        let Circuit { nodes, links, lists, .. } = &mut self.circuit;
        let (id, start) = (nodes.len() as NodeId, lists.len() as u32);
        for wire in members(read & !moved) {
            let wire = &mut self.wires[usize::from(wire)];
            lists.extend(wire.mover);
            wire.readers.push(id);
        }
        for wire in members(moved) {
            let wire = &mut self.wires[usize::from(wire)];
            let previous = wire.mover.replace(id);
            if let Some(previous) = previous {
                nodes[previous as usize].next = Some(id);
                lists.push(previous);
            }
            lists.extend_from_slice(&wire.readers);
            wire.readers.clear();
            for place in wire.links.iter().flat_map(|&link| links[link as usize].after.clone()) {
                lists.extend(Some(lists[place as usize]).filter(|&other| Some(other) != previous));
            }
        }
        let middle = lists.len() as u32;
        for wire in members(moved) {
            let links = &mut self.wires[usize::from(wire)].links;
            lists.extend_from_slice(links);
            links.clear();
        }
        let (after, links) = (start..middle, middle..lists.len() as u32);
        nodes.push(Node { gate, moved, last_on: 0, next: None, after, links });
    }

    fn finish(mut self, wire_of: &[u8; MAX_QUBITS]) -> Circuit {
        self.leave_x_basis(u64::MAX);
        if self.circuit.nodes.is_empty() && (self.circuit.scale != ONE || !self.circuit.links.is_empty()) {
            // Phases are settled by the last pass, so there must be one.
            self.add(NodeGate::Nothing, 0, 0);
        }
        for (qubit, wire) in (0..).zip(&self.wires) {
            if let Some(last) = wire.readers.last().copied().or(wire.mover) {
                self.circuit.nodes[last as usize].last_on |= bit(qubit);
            }
            self.circuit.home[usize::from(wire_of[usize::from(qubit)])] = qubit;
        }
        self.circuit
    }
}

/// Near enough to the unit circle that a whole batch of them, or of their inverses, stays in range.
fn is_phase(factor: C64) -> bool {
    (factor.norm_sqr() - 1.0).abs() < 1e-5
}

/// Whether the smallest of a diagonal's entries would lose its digits in a matrix that adds it to the largest.
fn is_lopsided(entries: &[C64]) -> bool {
    let sizes = || entries.iter().map(C64::l1_norm).filter(|&size| size > 0.0);
    sizes().fold(0.0, f64::max) > 4.0 * sizes().fold(f64::INFINITY, f64::min)
}

fn place_of(wire: u8, targets: &[u8]) -> usize {
    targets.iter().take_while(|&&target| target != wire).count()
}
