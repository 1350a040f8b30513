//! The diagonal factor by which the true state differs from the stored one.
//!
//! Leaving it owed cuts a one-qubit gate from 8 FMAs an amplitude to 3, and most CZs to nothing. Whatever moves a wire
//! must first pay what is owed on it, take it into its own matrix, or pass through it.

use super::circuit::{Circuit, Node};
use super::matrix::{self, Matrix2};
use crate::precision::{C64, ONE, Real, quotient, widen_real};
use crate::qubits::{MAX_QUBITS, Qubits, bit, members};
use std::mem::{replace, take};

/// The scale, and the product of any wires' factors, may each be this many powers of two from 1. In double precision
/// that leaves room for amplitudes from 1e-200 to 1e200.
const DRIFT: i32 = if size_of::<Real>() == 8 { 128 } else { 38 };
const EPSILON: f64 = widen_real(Real::EPSILON);

/// The numbers of a [`Step::Rotation`](super::Step::Rotation).
pub struct Rotation {
    pub stretch: i8,
    pub twist: f64,
    pub upper: f64,
    pub lower: f64,
}

/// The tangent of a number's phase. Within rounding of an axis it is 0 or a power of two. Any other stand-in for a
/// quarter turn would have an inverse that is rounded the same way every time, and the norm would drift.
fn tangent(value: C64) -> f64 {
    let is_negligible = |part: f64, beside: f64| part.abs() <= 1.5 * EPSILON * beside.abs();
    if is_negligible(value.im, value.re) {
        0.0
    } else if is_negligible(value.re, value.im) {
        (4.0 / EPSILON).copysign(value.im * value.re)
    } else {
        value.im / value.re
    }
}

pub struct Ledger {
    scale: C64,
    /// A factor where each wire is 1.
    owed: [C64; MAX_QUBITS],
    /// The CZs, as a graph on wires.
    frame: [u64; MAX_QUBITS],
    applied: Vec<bool>,
    /// The least and the greatest squared size of a product of wires' factors.
    extremes: [f64; 2],
    /// The bounds on the squared size of `scale` and of those products, and on that of one wire's factor.
    max_drift: f64,
    max_owed: f64,
}

impl Ledger {
    /// Unless it `may_rescale` the state, it owes only phases.
    pub fn new(circuit: &Circuit, may_rescale: bool) -> Self {
        Self {
            scale: circuit.scale,
            owed: [ONE; MAX_QUBITS],
            frame: [0; MAX_QUBITS],
            applied: vec![false; circuit.links.len()],
            extremes: [1.0; 2],
            max_drift: if may_rescale { 4f64.powi(DRIFT) } else { 0.0 },
            // A factor is spread evenly over its range, so on average it takes a quarter of this from either side.
            max_owed: 4f64.powf((4.0 * f64::from(DRIFT) / f64::from(circuit.num_qubits)).min(16.0)),
        }
    }

    pub fn frame(&self, wire: u8) -> u64 {
        self.frame[usize::from(wire)]
    }

    fn toggle_frame(&mut self, a: u8, b: u8) {
        self.frame[usize::from(a)] ^= bit(b);
        self.frame[usize::from(b)] ^= bit(a);
    }

    /// Takes out the CZs between `wire` and `others`, and returns those other wires.
    pub fn take_frame(&mut self, wire: u8, others: u64) -> u64 {
        let taken = self.frame(wire) & others;
        members(taken).for_each(|other| self.toggle_frame(wire, other));
        taken
    }

    pub fn take_owed(&mut self, wire: u8) -> C64 {
        self.extremes = self.extremes_without(wire);
        replace(&mut self.owed[usize::from(wire)], ONE)
    }

    fn extremes_without(&self, wire: u8) -> [f64; 2] {
        let size = self.owed[usize::from(wire)].norm_sqr();
        [self.extremes[0] / size.min(1.0), self.extremes[1] / size.max(1.0)]
    }

    /// Books a link, or returns false if it is of a kind that cannot be owed.
    fn book(&mut self, wires: u64, phase: C64) -> bool {
        let (low, high) = (wires.trailing_zeros() as u8, wires.ilog2() as u8);
        if low == high {
            self.owed[usize::from(low)] *= phase;
        } else if phase == -ONE {
            self.toggle_frame(low, high);
        }
        low == high || phase == -ONE || phase == ONE
    }

    /// Books the links that `node` waits for on `wire`, but for those between two of the `spared` wires. Returns the
    /// ones that must be paid now, as the other wire and a phase.
    pub fn open_links(&mut self, circuit: &Circuit, node: &Node, wire: u8, spared: u64) -> Vec<(u64, C64)> {
        let mut due = Vec::new();
        for (id, link) in circuit.links_of(node) {
            let concerned = link.wires & bit(wire) != 0 && link.wires & !spared != 0;
            if concerned && !replace(&mut self.applied[id], true) && !self.book(link.wires, link.phase) {
                due.push((link.wires ^ bit(wire), link.phase));
            }
        }
        due
    }

    /// Takes the scale, the targets' factors and the node's remaining links into its matrix.
    pub fn absorb(&mut self, circuit: &Circuit, node: &Node, targets: &Qubits, matrix: &mut [C64]) {
        matrix::scale_columns(matrix, 0, replace(&mut self.scale, ONE));
        for (i, &wire) in targets.iter().enumerate() {
            matrix::scale_columns(matrix, 1 << i, self.take_owed(wire));
        }
        for (id, link) in circuit.links_of(node) {
            if !replace(&mut self.applied[id], true) {
                matrix::scale_columns(matrix, targets.gather(link.wires) as usize, link.phase);
            }
        }
    }

    /// Splits the gate `u` into a rotation to run now, and a diagonal to owe. With r = u / u00,
    ///
    /// ```text
    /// u · diag(1, owed) = u00 · diag(1, corner) · [1 upper; lower 1] · diag(1, w),   w = 2^stretch · (1 + i·twist)
    /// ```
    ///
    /// holds if upper = r01 · owed / w, corner = r11 · owed / w and lower = r10 / corner. The twist is chosen to make
    /// `upper` real, and for a multiple of a unitary `lower` is then real too. The stretch keeps `corner` in range, and
    /// is 0 unless it must be or is free. Fails, changing nothing, if `lower` is not real or a factor leaves its range.
    pub fn factor(&mut self, wire: u8, u: &Matrix2, stretch_is_free: bool) -> Option<Rotation> {
        let ([least, greatest], drift) = (self.extremes_without(wire), self.max_drift);
        let allowed = (drift * least).min(self.max_owed).recip()..=(drift / greatest).min(self.max_owed);
        let owed = self.owed[usize::from(wire)];
        let [r01, r10, r11] = [u[1], u[2], u[3]].map(|element| quotient(element, u[0]));

        let twist = tangent(r01 * owed);
        let mut owed_over_w = quotient(owed, C64::new(1.0, twist));
        // A twist always shrinks what is owed, so a stretch takes that to the top of its range.
        let mut stretch = 0;
        let unstretched = (r11 * owed_over_w).norm_sqr();
        if stretch_is_free || !allowed.contains(&unstretched) {
            stretch = ((unstretched / allowed.end()).log2() / 2.0).ceil().clamp(-100.0, 100.0) as i8;
            owed_over_w *= 0.5f64.powi(stretch.into());
        }
        let (upper, corner) = ((r01 * owed_over_w).re, r11 * owed_over_w);
        let lower = quotient(r10, corner);
        let (scale, size) = (self.scale * u[0], corner.norm_sqr());

        let is_real = (corner * lower.im).l1_norm() <= 8.0 * EPSILON * (r10.l1_norm() + r11.l1_norm());
        let is_tame = upper.abs().max(lower.re.abs()) < 1024.0 * self.max_owed;
        let is_in_range = allowed.contains(&size) && (drift.recip()..=drift).contains(&scale.norm_sqr());
        (is_real && is_tame && is_in_range).then(|| {
            self.extremes = [least * size.min(1.0), greatest * size.max(1.0)];
            (self.owed[usize::from(wire)], self.scale) = (corner, scale);
            Rotation { stretch, twist, upper, lower: lower.re }
        })
    }

    /// Takes out everything, as factors on sets of up to two wires. The links that no node has applied are among them.
    pub fn close(&mut self, circuit: &Circuit) -> Vec<(u64, C64)> {
        let mut terms = Vec::new();
        for (link, applied) in circuit.links.iter().zip(take(&mut self.applied)) {
            if !applied && !self.book(link.wires, link.phase) {
                terms.push((link.wires, link.phase));
            }
        }
        terms.push((0, replace(&mut self.scale, ONE)));
        for wire in 0..circuit.num_qubits as u8 {
            terms.push((bit(wire), self.take_owed(wire)));
            terms.extend(members(self.take_frame(wire, u64::MAX)).map(|other| (bit(wire) | bit(other), -ONE)));
        }
        terms.retain(|&(_, factor)| factor != ONE);
        terms
    }
}
