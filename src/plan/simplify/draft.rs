//! A circuit while it is being rewritten.

use super::single::{Motion, Pending, Single};
use super::term::PhaseTerm;
use super::tolerance::Tolerance;
use crate::precision::{C64, ONE};
use crate::qubits::{MAX_QUBITS, bit, members};

/// No search goes back through more pieces than this.
const REACH: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub enum Piece {
    Single(u8, Single),
    Term(PhaseTerm),
    /// The Op of this number, which stays as it is.
    Other {
        index: usize,
        moved: u64,
        touched: u64,
    },
    Removed,
}

impl Piece {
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

/// The circuit is `pieces`, then any swap, then `pending`, times `phase`.
///
/// A one-qubit gate becomes a piece only when something cannot be put before it, so phases and NOTs drift forwards.
pub struct Draft {
    pub pieces: Vec<Piece>,
    /// The wires of that swap, or 0. It lasts only to the end of the Op that is being read.
    swapped: u64,
    pub pending: Pending,
    pub phase: C64,
    pub tolerance: Tolerance,
    /// Whether all Ops have been read. No ladder is then unfinished, and nothing is left for a swap to rename.
    pub is_read: bool,
    /// For each wire, those that have shared a term with it since it last moved. It only saves searches.
    partners: [u64; MAX_QUBITS],
}

impl Draft {
    pub fn new(capacity: usize, tolerance: Tolerance) -> Self {
        let pieces = Vec::with_capacity(capacity);
        Self {
            pieces,
            swapped: 0,
            pending: Pending::NONE,
            phase: ONE,
            tolerance,
            is_read: false,
            partners: [0; MAX_QUBITS],
        }
    }

    #[inline]
    pub fn append(&mut self, piece: Piece) {
        match piece {
            Piece::Term(term) => {
                members(term.wires()).for_each(|wire| self.partners[usize::from(wire)] |= term.wires())
            }
            _ => members(piece.moved()).for_each(|wire| self.partners[usize::from(wire)] = 0),
        }
        self.pieces.push(piece);
    }

    fn commit(&mut self, wire: u8) {
        let matrix = self.pending.take(wire).straightened();
        self.append(Piece::Single(wire, matrix));
    }

    /// Returns `term` as it must be appended, unless it is on fewer than two wires and has been taken in.
    #[inline]
    pub fn make_way_for(&mut self, mut term: PhaseTerm) -> Option<PhaseTerm> {
        match term.wires() {
            0 => self.phase *= term.phase,
            wire if wire.is_power_of_two() => {
                self.pending.push(wire.ilog2() as u8, Single::diagonal(term.at(0), term.at(wire)));
            }
            wires if term.phase != ONE => {
                for wire in members(wires & self.pending.wires) {
                    if !self.pending.let_through(wire, &mut term, self.tolerance) {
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
            if moved & bit(wire) != 0 || self.pending.get(wire).motion(self.tolerance) != Motion::Diagonal {
                self.commit(wire);
            }
        }
        self.append(Piece::Other { index, moved, touched });
    }

    /// Appends a swap of the two wires of the Op that is being read.
    pub fn swap(&mut self, a: u8, b: u8) {
        self.pending.swap(a, b);
        self.swapped ^= bit(a) | bit(b);
    }

    /// Whether the circuit ended in a swap, which is then no longer part of it.
    #[inline]
    pub fn take_swap(&mut self) -> bool {
        let wires = self.swapped;
        if wires != 0 {
            self.swap(wires.trailing_zeros() as u8, wires.ilog2() as u8);
        }
        wires != 0
    }

    /// With nothing pending.
    pub fn finished(mut self) -> Self {
        members(self.pending.wires).for_each(|wire| self.commit(wire));
        self
    }

    /// The pieces within reach and their positions, latest first.
    pub fn recent(&self) -> impl Iterator<Item = (usize, &Piece)> {
        self.pieces.iter().enumerate().rev().take(REACH)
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
        let mut near = self.pieces[..position].iter().enumerate().rev().take(4);
        match near.find(|(_, piece)| piece.touched() & bit(wire) != 0)? {
            (position, &Piece::Single(_, matrix)) => Some((position, matrix)),
            _ => None,
        }
    }

    /// Drops what is pending on `wire`, whose last term was at `position`, and takes back the gate before that.
    pub fn reopen(&mut self, position: usize, wire: u8) {
        self.pending.take(wire);
        if let Some((position, gate)) = self.gate_before(position, wire) {
            self.pieces[position] = Piece::Removed;
            self.pending.set(wire, gate);
        }
        let since_moved = self.recent().map(|(_, piece)| piece).take_while(|piece| piece.moved() & bit(wire) == 0);
        let shared = since_moved.map(Piece::touched).filter(|wires| wires & bit(wire) != 0);
        self.partners[usize::from(wire)] = shared.fold(0, |all, wires| all | wires);
    }

    /// After a rewrite of the pieces on `wire`, puts `matrix` between them and what is pending.
    pub fn resume(&mut self, wire: u8, matrix: Single) {
        self.pending.set(wire, (self.pending.get(wire) * matrix).straightened());
        // The gates that had moved the wire may be gone.
        self.partners[usize::from(wire)] = u64::MAX;
    }
}
