//! A circuit while it is being rewritten.

use super::rounding::Rounding;
use super::single::{Motion, Pending, Single};
use super::term::Term;
use crate::precision::{C64, ONE};
use crate::qubits::{MAX_QUBITS, bit, members};

/// No search goes back through more nodes than this.
const REACH: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub enum Node {
    Single(u8, Single),
    Term(Term),
    /// The Op of this number, which stays as it is.
    Other {
        index: usize,
        moved: u64,
        touched: u64,
    },
    Removed,
}

impl Node {
    pub fn moved(&self) -> u64 {
        match *self {
            Self::Single(wire, _) => bit(wire),
            Self::Other { moved, .. } => moved,
            Self::Term(_) | Self::Removed => 0,
        }
    }

    pub fn touched(&self) -> u64 {
        match self {
            Self::Term(term) => term.wires(),
            Self::Other { touched, .. } => *touched,
            Self::Single(..) | Self::Removed => self.moved(),
        }
    }
}

/// The circuit is `nodes`, then `pending`, times `phase`.
///
/// A one-qubit gate becomes a node only when something cannot be put before it, so phases and NOTs drift forwards.
pub struct Draft {
    pub nodes: Vec<Node>,
    pub pending: Pending,
    pub phase: C64,
    pub rounding: Rounding,
    /// For each wire, those that have shared a term with it since it last moved. It only saves searches.
    partners: [u64; MAX_QUBITS],
}

impl Draft {
    pub fn new(capacity: usize, rounding: Rounding) -> Self {
        let nodes = Vec::with_capacity(capacity);
        Self { nodes, pending: Pending::NONE, phase: ONE, rounding, partners: [0; MAX_QUBITS] }
    }

    #[inline]
    pub fn append(&mut self, node: Node) {
        match node {
            Node::Term(term) => members(term.wires()).for_each(|wire| self.partners[usize::from(wire)] |= term.wires()),
            _ => members(node.moved()).for_each(|wire| self.partners[usize::from(wire)] = 0),
        }
        self.nodes.push(node);
    }

    fn commit(&mut self, wire: u8) {
        let matrix = self.pending.take(wire);
        self.append(Node::Single(wire, matrix));
    }

    /// Returns `term` as it must be appended, unless it is on fewer than two wires and has been taken in.
    #[inline]
    pub fn make_way_for(&mut self, mut term: Term) -> Option<Term> {
        match term.wires() {
            0 => self.phase *= term.phase,
            wire if wire.is_power_of_two() => {
                self.pending.push(wire.ilog2() as u8, Single::diagonal(term.at(0), term.at(wire)));
            }
            wires if term.phase != ONE => {
                for wire in members(wires & self.pending.wires) {
                    if !self.pending.let_through(wire, &mut term, self.rounding) {
                        self.commit(wire);
                    }
                }
                return Some(term);
            }
            _ => {}
        }
        None
    }

    pub fn push_other(&mut self, index: usize, moved: u64, touched: u64) {
        for wire in members(touched & self.pending.wires) {
            if moved & bit(wire) != 0 || self.pending.get(wire).motion(self.rounding) != Motion::Diagonal {
                self.commit(wire);
            }
        }
        self.append(Node::Other { index, moved, touched });
    }

    /// With nothing pending.
    pub fn finished(mut self) -> Self {
        members(self.pending.wires).for_each(|wire| self.commit(wire));
        self
    }

    /// The nodes within reach and their positions, latest first.
    pub fn recent(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().rev().take(REACH)
    }

    /// Whether `wire` may have shared a term with `other` since it last moved.
    pub fn has_met(&self, wire: u8, other: u8) -> bool {
        self.partners[usize::from(wire)] & bit(other) != 0
    }

    /// Whether `wire` has moved since it shared a term with one of `wires`, which has not.
    pub fn is_revisited(&self, wire: u8, wires: u64) -> bool {
        members(wires ^ bit(wire)).any(|other| self.has_met(other, wire) && !self.has_met(wire, other))
    }

    /// The gate that was committed to make way on `wire` for the term at `position`, and its own position.
    pub fn gate_before(&self, position: usize, wire: u8) -> Option<(usize, Single)> {
        let mut near = self.nodes[..position].iter().enumerate().rev().take(4);
        match near.find(|(_, node)| node.touched() & bit(wire) != 0)? {
            (position, &Node::Single(_, matrix)) => Some((position, matrix)),
            _ => None,
        }
    }

    /// After a rewrite of the nodes on `wire`, puts `matrix` between them and what is pending.
    pub fn resume(&mut self, wire: u8, matrix: Single) {
        self.pending.set(wire, self.pending.get(wire) * matrix);
        // The gates that had moved the wire may be gone.
        self.partners[usize::from(wire)] = u64::MAX;
    }
}
