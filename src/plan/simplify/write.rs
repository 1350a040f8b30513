//! Turns a draft into the Ops that the native calls give.
//!
//! A term may be written in any basis B of each of its wires: the pending gate P is written as B⁻¹·P, and B becomes
//! pending. That is always exact. It is done where it leaves fewer gates that mix amplitudes.

use super::draft::{Draft, Piece};
use super::gain::mean_gain;
use super::merge::split_pair;
use super::single::{Motion, Pending, Single};
use super::term::PhaseTerm;
use super::tolerance::Tolerance;
use crate::op::{Action, Elements, Op, PauliTerm};
use crate::precision::{C64, ONE, ZERO, quotient};
use crate::qubits::{MAX_QUBITS, Pattern, bit, members};

/// With more gadgets than this in a row on a wire, two Hadamards cost less than mixing that wire in each.
const MAX_GADGETS_IN_A_BASIS: u8 = 4;
/// A gadget that mixes amplitudes costs about this many one-qubit gates more than a diagonal one.
const MIXING_GADGET_COST: f64 = 1.5;
/// The same for one that mixes both its wires, which runs as a 4 × 4 matrix.
const TWO_QUBIT_MATRIX_COST: f64 = 3.0;

/// What lies ahead on one wire of a term, up to the next one-qubit gate. The counts include the term.
#[derive(Clone, Copy, Default)]
struct Outlook {
    /// The position of that gate, unless something comes first that must have the wire in its own basis.
    next: Option<u32>,
    flips: u8,
    /// The flips that came as CZs, which cost less than CNOTs.
    czs: u8,
    gadgets: u8,
}

/// A way to write a flip as a NOT.
#[derive(Clone, Copy)]
struct NotChoice {
    target: u8,
    /// As [`Writer::change_basis`] takes it.
    phase: C64,
    /// Twice the mixing gates that it saves. The form in which the flip came gets 3 more, as its neighbours' will suit it.
    rank: i32,
}

/// Whether a term might be written in another basis.
fn is_open(term: &PhaseTerm) -> bool {
    term.is_flip() || term.is_gadget()
}

/// The outlook for each wire of each open term, last first.
fn outlooks(pieces: &[Piece]) -> Vec<Outlook> {
    let (mut all, mut ahead) = (Vec::with_capacity(2 * pieces.len()), [Outlook::default(); MAX_QUBITS]);
    for (position, piece) in pieces.iter().enumerate().rev() {
        let first = all.len();
        for wire in members(piece.touched()) {
            let outlook = &mut ahead[usize::from(wire)];
            match piece {
                Piece::Term(term) if is_open(term) => {
                    outlook.gadgets = outlook.gadgets.saturating_add(term.is_gadget().into());
                    outlook.flips = outlook.flips.saturating_add(term.is_flip().into());
                    outlook.czs = outlook.czs.saturating_add((term.is_cz() && term.target().is_none()).into());
                    all.push(*outlook);
                    if term.target().is_some_and(|target| target != wire) {
                        *outlook = Outlook::default();
                    }
                }
                Piece::Single(..) => *outlook = Outlook { next: Some(position as u32), ..Outlook::default() },
                _ => *outlook = Outlook::default(),
            }
        }
        all[first..].reverse();
    }
    all
}

/// Replaces the `len` Ops from which `draft` was made, if that leaves less to do, and drops any others.
/// An Op counts once, and once more for each qubit that it moves.
pub fn put_back(draft: Draft, ops: &mut Vec<Op>, len: usize) {
    let Draft { pieces, phase, tolerance, .. } = draft;
    let (outlooks, new) = (outlooks(&pieces), Vec::with_capacity(ops.capacity()));
    let mut writer =
        Writer { pieces: &pieces, outlooks, pending: Pending::NONE, phase, tolerance, ops: new, carrier: None };
    let mut kept = Vec::new();
    for piece in &pieces {
        match *piece {
            Piece::Single(wire, matrix) => writer.pending.push(wire, matrix),
            Piece::Term(term) => writer.term(term),
            Piece::Other { index, moved, touched } => {
                writer.make_way_for_other(moved, touched);
                kept.push((index, writer.ops.len()));
                writer.ops.push(scaling(Pattern::ANY, ONE));
            }
            Piece::Removed => {}
        }
    }
    let mut new = writer.finish();
    let moves = |op: &Op| op.moved().count_ones() as usize;
    let cost = |ops: &[Op]| ops.len() + ops.iter().map(moves).sum::<usize>();
    if cost(&new) + kept.iter().map(|&(from, _)| moves(&ops[from])).sum::<usize>() < cost(&ops[..len]) {
        kept.into_iter().for_each(|(from, to)| std::mem::swap(&mut ops[from], &mut new[to]));
        *ops = new;
    } else {
        ops.truncate(len);
    }
}

struct Writer<'a> {
    pieces: &'a [Piece],
    outlooks: Vec<Outlook>,
    pending: Pending,
    phase: C64,
    tolerance: Tolerance,
    ops: Vec<Op>,
    /// An Op on one wire that can take the global phase at no cost.
    carrier: Option<usize>,
}

fn scaling(controls: Pattern, factor: C64) -> Op {
    Op { controls, action: Action::scaling(factor) }
}

fn not(controls: Pattern, target: u8) -> Op {
    Op {
        controls,
        action: Action::Pauli { identity: ZERO, term: PauliTerm { x: bit(target), z: 0, coefficient: ONE } },
    }
}

impl Writer<'_> {
    fn single(&mut self, wire: u8, matrix: Single) {
        let (tolerance, matrix @ Single([a, b, c, d])) = (self.tolerance, matrix.normalised());
        let dense = |matrix| Action::on_one(wire, matrix).into();
        let op = match matrix.motion(tolerance) {
            Motion::Diagonal => {
                self.phase *= a;
                if tolerance.is_zero(d - a) {
                    return;
                }
                scaling(Pattern::ones(bit(wire)), tolerance.snapped(quotient(d, a)))
            }
            Motion::Antidiagonal if tolerance.is_zero(b - c) => {
                self.phase *= b;
                return self.ops.push(not(Pattern::ANY, wire));
            }
            Motion::Antidiagonal => dense([ZERO, b, c, ZERO]),
            Motion::Mixing => dense(matrix.0),
        };
        self.carrier = Some(self.ops.len());
        self.ops.push(op);
    }

    fn flush(&mut self, wire: u8) {
        let matrix = self.pending.take(wire);
        self.single(wire, matrix);
    }

    fn make_way_for_other(&mut self, moved: u64, touched: u64) {
        for wire in members(touched & self.pending.wires) {
            if moved & bit(wire) != 0 || self.pending.get(wire).motion(self.tolerance) != Motion::Diagonal {
                self.flush(wire);
            }
        }
    }

    fn make_way(&mut self, term: &mut PhaseTerm, wires: u64) {
        for wire in members(wires & self.pending.wires) {
            if !self.pending.let_through(wire, term, self.tolerance) {
                self.flush(wire);
            }
        }
    }

    /// Leaves pending on `wire` the basis in which Z is X: diag(1, phase)·H. For -Z, it starts with a further Z.
    fn change_basis(&mut self, wire: u8, phase: C64, is_negated: bool) {
        let (mut rest, mut basis) =
            (self.pending.get(wire).before_inverse_hadamard(phase), Single::hadamard_then(phase));
        if is_negated {
            (rest, basis) = (Single::diagonal(ONE, -ONE) * rest, basis * Single::diagonal(ONE, -ONE));
        }
        self.single(wire, rest);
        self.pending.set(wire, basis);
    }

    fn next_gate(&self, outlook: Outlook) -> Option<Single> {
        if let Piece::Single(_, matrix) = self.pieces[outlook.next? as usize] { Some(matrix) } else { None }
    }

    fn term(&mut self, mut term: PhaseTerm) {
        if term.is_gadget() {
            return self.gadget(term);
        }
        let mut best = None;
        for wire in members(if is_open(&term) { term.wires() } else { 0 }) {
            let outlook = self.outlooks.pop().unwrap_or_default();
            let choice = self.basis_for_not(&term, wire, outlook);
            best = choice.filter(|choice| best.is_none_or(|best: NotChoice| choice.rank > best.rank)).or(best);
        }
        if let Some(NotChoice { target, phase, .. }) = best {
            self.change_basis(target, phase, term.controls.value & bit(target) == 0);
            let controls = term.wires() ^ bit(target);
            self.make_way(&mut term, controls);
            return self.ops.push(not(Pattern { mask: controls, value: term.controls.value & controls }, target));
        }
        let wires = term.wires();
        self.make_way(&mut term, wires);
        self.ops.push(match term.parity {
            0 => scaling(term.controls, term.phase),
            z => {
                let coefficient = (ONE - term.phase) * if term.is_odd { 0.5 } else { -0.5 };
                let action =
                    Action::Pauli { identity: (ONE + term.phase) / 2.0, term: PauliTerm { x: 0, z, coefficient } };
                Op { controls: term.controls, action }
            }
        });
    }

    /// How to write `flip` as a NOT on `target`, if that is worth it.
    fn basis_for_not(&self, flip: &PhaseTerm, target: u8, outlook: Outlook) -> Option<NotChoice> {
        let (tolerance, before) = (self.tolerance, self.pending.get(target));
        let after = self.next_gate(outlook).filter(|_| outlook.gadgets == 0).unwrap_or(Single::IDENTITY);
        let came_so = flip.target() == Some(target);
        // The basis diag(1, phase)·H can match the gate on either side, if that is a Hadamard between diagonals. The
        // planner does better with a Hadamard and a CZ than with a CNOT, if a general gate follows.
        let (phase, needed) = if before.mixes_evenly(tolerance) {
            (before.0[2] / before.0[0], if flip.is_cz() { 2 } else { 1 })
        } else if after.mixes_evenly(tolerance) {
            (after.0[0] / after.0[1], 1)
        } else {
            (came_so.then_some(ONE)?, 0)
        };
        let phase = tolerance.snapped(phase);
        let mixing = |gate: Single| i32::from(gate.mixes(tolerance));
        let left = mixing(before.before_inverse_hadamard(phase)) + mixing(after.after_hadamard(phase));
        let saved = mixing(before) + mixing(after) - left;
        let needed = if came_so {
            0
        } else if flip.target().is_some() {
            2
        } else {
            needed.max(outlook.czs.into())
        };
        (saved >= needed).then_some(NotChoice { target, phase, rank: 2 * saved + 3 * i32::from(came_so) })
    }

    fn gadget(&mut self, mut term: PhaseTerm) {
        // A Hadamard that stays pending joins the next gate, and may cancel it.
        let (tolerance, mut x, mut saved) = (self.tolerance, 0, 0.0);
        for wire in members(term.parity) {
            let (before, outlook) = (self.pending.get(wire), self.outlooks.pop().unwrap_or_default());
            if let Some(after) = self.next_gate(outlook)
                && outlook.flips == 0
                && outlook.gadgets <= MAX_GADGETS_IN_A_BASIS
                && before.mixes_evenly(tolerance)
            {
                x |= bit(wire);
                saved += if (after * before).mixes(tolerance) { 1.0 } else { 2.0 } / f64::from(outlook.gadgets);
            }
        }
        let is_matrix = x == term.parity && x.count_ones() == 2;
        let x = if saved >= if is_matrix { TWO_QUBIT_MATRIX_COST } else { MIXING_GADGET_COST } { x } else { 0 };
        let (mut z, mut coefficient) = (term.parity & !x, -C64::I);
        self.make_way(&mut term, z);
        if x == 0 && z.count_ones() == 2 {
            return self.controlled_phase(term);
        }
        for wire in members(x) {
            let before = self.pending.get(wire);
            match tolerance.snapped(before.axis().across) {
                C64 { re, im: 0.0 } => coefficient *= re,
                // Y = iXZ
                across @ C64 { re: 0.0, .. } => (z, coefficient) = (z | bit(wire), coefficient * across),
                _ => self.change_basis(wire, before.0[2] / before.0[0], false),
            }
        }
        // A phase g² where P is -1 is g·(Re g - i·Im g·P).
        let root = square_root(term.phase);
        self.phase *= root;
        coefficient *= if term.is_odd { root.im } else { -root.im };
        self.ops.push(Action::Pauli { identity: root.re.into(), term: PauliTerm { x, z, coefficient } }.into());
    }

    /// A diagonal on two wires. What it does to each alone joins the pending gates, and may cancel there.
    fn controlled_phase(&mut self, term: PhaseTerm) {
        let both = Pattern::ones(term.wires());
        let phase =
            self.tolerance.snapped(split_pair(both, |index| term.at(index), &mut self.pending, &mut self.phase));
        self.ops.extend((phase != ONE).then(|| scaling(both, phase)));
    }

    fn finish(mut self) -> Vec<Op> {
        members(self.pending.wires).for_each(|wire| self.flush(wire));
        let gain = Some(mean_gain(&self.ops)).filter(|gain| gain.abs() > 4.0 * f64::EPSILON).unwrap_or(0.0);
        let phase = self.tolerance.snapped(self.phase / self.phase.norm()) * (1.0 - gain / 2.0);
        match self.carrier.map(|carrier| &mut self.ops[carrier]) {
            _ if phase == ONE => {}
            Some(Op { action: Action::Dense { matrix, .. }, .. }) => {
                matrix.iter_mut().for_each(|element| *element *= phase)
            }
            Some(Op { controls, action: Action::Diagonal { targets, entries } }) => {
                *targets = members(std::mem::take(controls).mask).collect();
                *entries = Elements::from_slice(&[phase, phase * entries[0]]);
            }
            _ => self.ops.push(scaling(Pattern::ANY, phase)),
        }
        self.ops
    }
}

/// Either root of a phase. It bisects the angle from 1 or from -1, whichever is nearer.
fn square_root(phase: C64) -> C64 {
    let bisector = if phase.re >= 0.0 { ONE + phase } else { C64::I * (ONE - phase) };
    bisector / bisector.norm_sqr().sqrt()
}
