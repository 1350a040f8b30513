//! The diagonal factor by which the true state differs from the stored one.
//!
//! It is one scale, a factor for each wire, some CZs, and the links that no step has applied yet. Leaving it pending
//! cuts a one-qubit gate from 8 FMAs an amplitude to 2 or 3, and most CZs to nothing.

use super::Phase;
use crate::op::Targets;
use crate::plan::matrix::{self, Matrix2};
use crate::plan::schedule::circuit::{Circuit, Link, Node};
use crate::precision::{C64, ONE, Real, quotient, widen_real};
use crate::qubits::{MAX_QUBITS, bit, members};
use std::mem::{replace, take};
use std::ops::RangeInclusive;

const EPSILON: f64 = widen_real(Real::EPSILON);

/// The numbers of a [`Step::Rotation`](crate::plan::Step::Rotation).
#[derive(Clone, Copy)]
pub struct Rotation {
    pub stretch: i8,
    pub tangent: f64,
    pub upper: f64,
    pub lower: f64,
}

impl Rotation {
    /// What it first multiplies by where its target is 1.
    pub fn weight(self) -> C64 {
        C64::new(1.0, self.tangent) * power_of_two(self.stretch)
    }
}

/// `powi` is a call and a loop, and every gate needs this.
fn power_of_two(exponent: i8) -> f64 {
    f64::from_bits(((1023 + i64::from(exponent)) as u64) << 52)
}

/// The tangent of a number's phase. Within rounding of an axis it is 0 or a power of two. Any other stand-in for a
/// quarter turn would have an inverse that is rounded the same way every time, and the norm would drift.
fn tangent_of(value: C64) -> f64 {
    let is_negligible = |part: f64, beside: f64| part.abs() <= 1.5 * EPSILON * beside.abs();
    if is_negligible(value.im, value.re) {
        0.0
    } else if is_negligible(value.re, value.im) {
        (4.0 / EPSILON).copysign(value.im * value.re)
    } else {
        value.im / value.re
    }
}

pub struct PendingPhases {
    scale: C64,
    /// A factor where each wire is 1.
    factors: [C64; MAX_QUBITS],
    /// The CZs, as a graph on wires.
    czs: [u64; MAX_QUBITS],
    applied: Vec<bool>,
    /// The least and the greatest squared size of a product of wires' factors.
    extremes: [f64; 2],
    /// The bounds on the squared size of `scale` and of those products, and on that of one wire's factor.
    max_drift: f64,
    max_factor: f64,
}

impl PendingPhases {
    /// The scale, and the product of any wires' factors, may each be `drift` powers of two from 1. With none, only phases
    /// are left pending.
    pub fn new(circuit: &Circuit, drift: i32) -> Self {
        Self {
            scale: circuit.scale,
            factors: [ONE; MAX_QUBITS],
            czs: [0; MAX_QUBITS],
            applied: vec![false; circuit.links.len()],
            extremes: [1.0; 2],
            max_drift: if drift > 0 { 4f64.powi(drift) } else { 0.0 },
            // A factor is spread evenly over its range, so on average it takes a quarter of this from either side.
            max_factor: 4f64.powf((4.0 * f64::from(drift) / f64::from(circuit.num_qubits)).min(16.0)),
        }
    }

    pub fn czs(&self, wire: u8) -> u64 {
        self.czs[usize::from(wire)]
    }

    pub fn wires(&self) -> u64 {
        (0..MAX_QUBITS).filter(|&wire| self.factors[wire] != ONE || self.czs[wire] != 0).map(|wire| 1 << wire).sum()
    }

    fn toggle_cz(&mut self, a: u8, b: u8) {
        self.czs[usize::from(a)] ^= bit(b);
        self.czs[usize::from(b)] ^= bit(a);
    }

    /// Takes out the CZs between `wire` and `others`, and returns those other wires.
    pub fn take_czs(&mut self, wire: u8, others: u64) -> u64 {
        let taken = self.czs(wire) & others;
        members(taken).for_each(|other| self.toggle_cz(wire, other));
        taken
    }

    pub fn take_factor(&mut self, wire: u8) -> C64 {
        self.extremes = self.extremes_without(wire);
        replace(&mut self.factors[usize::from(wire)], ONE)
    }

    fn set_factor(&mut self, wire: u8, factor: C64) {
        let ([least, greatest], size) = (self.extremes_without(wire), factor.norm_sqr());
        self.extremes = [least * size.min(1.0), greatest * size.max(1.0)];
        self.factors[usize::from(wire)] = factor;
    }

    /// Multiplies a wire's factor by `gain`, unless that would take it out of range.
    pub fn grow(&mut self, wire: u8, gain: f64) -> bool {
        let grown = self.factors[usize::from(wire)] * gain;
        self.allowed_sizes(wire).contains(&grown.norm_sqr()).then(|| self.set_factor(wire, grown)).is_some()
    }

    /// The squared sizes that a wire's factor may have.
    fn allowed_sizes(&self, wire: u8) -> RangeInclusive<f64> {
        let [least, greatest] = self.extremes_without(wire);
        (self.max_drift * least).min(self.max_factor).recip()..=(self.max_drift / greatest).min(self.max_factor)
    }

    fn extremes_without(&self, wire: u8) -> [f64; 2] {
        let size = self.factors[usize::from(wire)].norm_sqr();
        [self.extremes[0] / size.min(1.0), self.extremes[1] / size.max(1.0)]
    }

    /// Makes a link part of a wire's factor or of the CZs, or returns false if it is of neither kind.
    fn take_in(&mut self, link: &Link) -> bool {
        let (low, high) = (link.wires.trailing_zeros() as u8, link.wires.ilog2() as u8);
        if low == high {
            self.factors[usize::from(low)] *= link.phase;
        } else if link.is_cz() {
            self.toggle_cz(low, high);
        }
        low == high || link.is_cz() || link.phase == ONE
    }

    /// Takes in the links that `node` waits for on `wire`, but for those within the `spared` wires. Returns the ones
    /// that must be applied now, with `wire` left unnamed.
    pub fn take_links(&mut self, circuit: &Circuit, node: &Node, wire: u8, spared: u64) -> Vec<Phase> {
        let mut due = Vec::new();
        for (id, link) in circuit.links_of(node) {
            let concerned = link.wires & bit(wire) != 0 && link.wires & !spared != 0;
            if concerned && !replace(&mut self.applied[id], true) && !self.take_in(link) {
                // With room for the phases that follow them.
                due.reserve(circuit.links_of(node).len() + 2 - due.len());
                due.push((link.wires ^ bit(wire), link.phase));
            }
        }
        due
    }

    /// Takes the scale, the targets' factors and the node's remaining links into its matrix.
    pub fn absorb(&mut self, circuit: &Circuit, node: &Node, targets: &Targets, matrix: &mut [C64]) {
        matrix::scale_columns(matrix, 0, replace(&mut self.scale, ONE));
        for (i, &wire) in targets.iter().enumerate() {
            matrix::scale_columns(matrix, 1 << i, self.take_factor(wire));
        }
        for (id, link) in circuit.links_of(node) {
            if !replace(&mut self.applied[id], true) {
                matrix::scale_columns(matrix, targets.gather(link.wires) as usize, link.phase);
            }
        }
    }

    /// Splits the gate `u` into a rotation to run now, and a diagonal to leave pending. With r = u / u00,
    ///
    /// ```text
    /// u · diag(1, old) = u00 · diag(1, corner) · [1 upper; lower 1] · diag(1, w),   w = 2^stretch · (1 + i·tangent)
    /// ```
    ///
    /// holds if upper = r01 · old / w, corner = r11 · old / w and lower = r10 / corner. The tangent is chosen to make
    /// `upper` real, and for a multiple of a unitary `lower` is then real too. The stretch keeps `corner` in range, and
    /// is 0 unless it must be or is free. Fails, changing nothing, if `lower` is not real or a factor leaves its range.
    pub fn split(&mut self, wire: u8, u: &Matrix2, stretch_is_free: bool) -> Option<Rotation> {
        let (allowed, drift) = (self.allowed_sizes(wire), self.max_drift);
        let old = self.factors[usize::from(wire)];
        let [r01, r10, r11] = [u[1], u[2], u[3]].map(|element| quotient(element, u[0]));

        let tangent = tangent_of(r01 * old);
        let mut old_over_w = quotient(old, C64::new(1.0, tangent));
        // A tangent always shrinks the factor, so a stretch takes that to the top of its range.
        let mut stretch = 0;
        let unstretched = (r11 * old_over_w).norm_sqr();
        if stretch_is_free || !allowed.contains(&unstretched) {
            stretch = ((unstretched / allowed.end()).log2() / 2.0).ceil().clamp(-100.0, 100.0) as i8;
            old_over_w *= power_of_two(-stretch);
        }
        let (upper, corner) = ((r01 * old_over_w).re, r11 * old_over_w);
        let lower = quotient(r10, corner);
        let (scale, size) = (self.scale * u[0], corner.norm_sqr());

        let is_real = (corner * lower.im).l1_norm() <= 8.0 * EPSILON * (r10.l1_norm() + r11.l1_norm());
        let is_tame = upper.abs().max(lower.re.abs()) < 1024.0 * self.max_factor;
        let is_in_range = allowed.contains(&size) && (drift.recip()..=drift).contains(&scale.norm_sqr());
        (is_real && is_tame && is_in_range).then(|| {
            self.set_factor(wire, corner);
            self.scale = scale;
            Rotation { stretch, tangent, upper, lower: lower.re }
        })
    }

    /// Takes out everything, with the links that no node has applied.
    pub fn take_all(&mut self, circuit: &Circuit) -> Vec<Phase> {
        let mut terms = Vec::new();
        for (link, applied) in circuit.links.iter().zip(take(&mut self.applied)) {
            if !applied && !self.take_in(link) {
                terms.push((link.wires, link.phase));
            }
        }
        terms.push((0, replace(&mut self.scale, ONE)));
        for wire in 0..circuit.num_qubits as u8 {
            terms.push((bit(wire), self.take_factor(wire)));
            terms.extend(members(self.take_czs(wire, u64::MAX)).map(|other| (bit(wire) | bit(other), -ONE)));
        }
        terms.retain(|&(_, factor)| factor != ONE);
        terms
    }
}
