//! One-qubit gates.

use super::term::PhaseTerm;
use super::tolerance::{STRAY, Tolerance, on_circle};
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::{MAX_QUBITS, bit};
use std::ops::Mul;

/// A row-major 2 × 2 unitary, times a power of √2.
///
/// The Hadamards around a CNOT are left unnormalised. They are then exact, and do not make the norm drift.
#[derive(Clone, Copy, Debug)]
pub struct Single(pub [C64; 4]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Diagonal,
    /// A NOT, with phases.
    Antidiagonal,
    Mixing,
}

/// The Pauli operator x·X + y·Y + z·Z, for a unit vector.
#[derive(Clone, Copy)]
pub struct BlochVector {
    /// x + iy
    pub across: C64,
    pub z: f64,
}

impl Single {
    pub const IDENTITY: Self = Self::diagonal(ONE, ONE);
    pub const NOT: Self = Self([ZERO, ONE, ONE, ZERO]);

    pub const fn diagonal(zero: C64, one: C64) -> Self {
        Self([zero, ZERO, ZERO, one])
    }

    /// diag(1, phase)·H·√2. Its columns are the eigenvectors of the axis that has `phase` across.
    pub fn hadamard_then(phase: C64) -> Self {
        Self([ONE, ONE, phase, -phase])
    }

    /// self · hadamard_then(phase), in fewer steps.
    #[inline]
    pub fn after_hadamard(&self, phase: C64) -> Self {
        let [a, b, c, d] = self.0;
        let (b, d) = (b * phase, d * phase);
        Self([a + b, a - b, c + d, c - d])
    }

    /// hadamard_then(phase)⁻¹ · self, in fewer steps.
    #[inline]
    pub fn before_inverse_hadamard(&self, phase: C64) -> Self {
        let ([a, b, c, d], phase) = (self.0, phase.conj());
        let (c, d) = (c * phase, d * phase);
        Self([a + c, b + d, a - c, b - d]).times(0.5)
    }

    fn scale_squared(&self) -> f64 {
        self.0[0].norm_sqr() + self.0[2].norm_sqr()
    }

    pub fn times(&self, factor: f64) -> Self {
        let [a, b, c, d] = self.0;
        Self([a * factor, b * factor, c * factor, d * factor])
    }

    /// Without its power of √2. A matrix that has none keeps its bits.
    pub fn normalised(&self) -> Self {
        let squared = self.scale_squared();
        if (0.75..1.5).contains(&squared) { *self } else { Self(self.0.map(|element| element / squared.sqrt())) }
    }

    /// The same gate, exactly. Any product of many must be brought back so, or all of it could pass for zero.
    #[inline]
    pub fn near_unit_scale(self) -> Self {
        match self.scale_squared() {
            0.4..2.5 => self,
            squared => self.times((-squared.log2() / 2.0).round().exp2()),
        }
    }

    /// The same gate, brought back if it has strayed from a multiple of a unitary. Rewrites undo a gate by its adjoint,
    /// so along a chain of them such an error would grow exponentially.
    #[inline]
    pub fn straightened(self) -> Self {
        let ([a, b, c, d], squared) = (self.0, self.scale_squared());
        let errors =
            C64::from(b.norm_sqr() + d.norm_sqr() - squared).norm_sqr() + (a.conj() * b + c.conj() * d).norm_sqr();
        if errors <= (STRAY * squared).powi(2) {
            return self;
        }
        let phase = on_circle((a * d - b * c) / squared);
        Self([a, -phase * c.conj(), c, phase * a.conj()])
    }

    pub fn inverse(&self) -> Self {
        let [a, b, c, d] = self.0;
        Self([a.conj(), c.conj(), b.conj(), d.conj()]).times(self.scale_squared().recip())
    }

    /// With no power of √2.
    pub fn is_unitary(&self) -> bool {
        let [a, b, c, d] = self.0;
        let errors = [self.scale_squared() - 1.0, b.norm_sqr() + d.norm_sqr() - 1.0];
        errors.iter().all(|error| Tolerance::COARSEST.is_zero(error))
            && Tolerance::COARSEST.is_zero(a.conj() * b + c.conj() * d)
    }

    /// Whether other⁻¹·self has equal entries on its diagonal, and none off it.
    pub fn is_multiple_of(&self, other: &Self, tolerance: Tolerance) -> bool {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, other.0);
        tolerance.is_zero(h * b - f * d) && tolerance.is_zero(h * a - f * c - (e * d - g * b))
    }

    pub fn motion(&self, tolerance: Tolerance) -> Motion {
        debug_assert!((0.03..33.0).contains(&self.scale_squared()), "{self:?}");
        match self.0 {
            [_, b, ..] if tolerance.is_zero(b) => Motion::Diagonal,
            [a, ..] if tolerance.is_zero(a) => Motion::Antidiagonal,
            _ => Motion::Mixing,
        }
    }

    pub fn mixes(&self, tolerance: Tolerance) -> bool {
        self.motion(tolerance) == Motion::Mixing
    }

    /// Whether it is a Hadamard between two diagonals.
    pub fn mixes_evenly(&self, tolerance: Tolerance) -> bool {
        tolerance.is_zero((self.0[0].norm_sqr() - self.0[2].norm_sqr()) / 2.0)
    }

    /// M⁻¹·Z·M: what a Z after this gate is before it.
    pub fn axis(&self) -> BlochVector {
        let ([a, b, c, d], scale) = (self.0, self.scale_squared().recip());
        BlochVector { across: (b.conj() * a - d.conj() * c) * scale, z: (a.norm_sqr() - c.norm_sqr()) * scale }
    }

    /// A unitary R for which R⁻¹·M·R is diagonal. M is not diagonal already. For a NOT, R is H.
    pub fn eigenvectors(&self, tolerance: Tolerance) -> Self {
        // M = trace/2 + γ·axis
        let [a, b, c, d] = self.0;
        let half_gap = (a - d) / 2.0;
        let gamma = (half_gap * half_gap + b * c).sqrt();
        let (across, z) = ((c / gamma + (b / gamma).conj()) / 2.0, (half_gap / gamma).re);
        let z = if tolerance.is_zero(z) { 0.0 } else { z };
        // Either direction of the axis serves. This one is far from -Z, where the formula below cancels.
        let length = (across.norm_sqr() + z * z).sqrt().copysign(z + across.re / 2.0 + across.im / 4.0);
        let (across, top) = (across / length, 1.0 + z / length);
        Self([top.into(), across.conj(), across, (-top).into()]).times((2.0 * top).sqrt().recip())
    }
}

impl Mul for Single {
    type Output = Self;

    #[inline]
    fn mul(self, earlier: Self) -> Self {
        let ([a, b, c, d], [e, f, g, h]) = (self.0, earlier.0);
        Self([a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h])
    }
}

/// For each wire, the product of the one-qubit gates that have yet to be written down.
pub struct Pending {
    matrices: [Single; MAX_QUBITS],
    /// The other wires have none.
    pub wires: u64,
}

impl Pending {
    pub const NONE: Self = Self { matrices: [Single::IDENTITY; MAX_QUBITS], wires: 0 };

    pub fn get(&self, wire: u8) -> Single {
        if self.wires & bit(wire) == 0 { Single::IDENTITY } else { self.matrices[usize::from(wire)] }
    }

    pub fn set(&mut self, wire: u8, matrix: Single) {
        self.matrices[usize::from(wire)] = matrix.near_unit_scale();
        self.wires |= bit(wire);
    }

    #[inline]
    pub fn push(&mut self, wire: u8, later: Single) {
        self.set(wire, if self.wires & bit(wire) == 0 { later } else { later * self.matrices[usize::from(wire)] });
    }

    pub fn swap(&mut self, a: u8, b: u8) {
        let (on_a, on_b) = (self.get(a), self.get(b));
        self.set(a, on_b);
        self.set(b, on_a);
    }

    pub fn take(&mut self, wire: u8) -> Single {
        self.wires &= !bit(wire);
        self.matrices[usize::from(wire)]
    }

    /// Puts `term` before the gate that is pending on `wire`, or returns false if that gate mixes.
    pub fn let_through(&mut self, wire: u8, term: &mut PhaseTerm, tolerance: Tolerance) -> bool {
        let matrix = &mut self.matrices[usize::from(wire)];
        match matrix.motion(tolerance) {
            Motion::Diagonal => (matrix.0[1], matrix.0[2]) = (ZERO, ZERO),
            Motion::Antidiagonal => {
                (matrix.0[0], matrix.0[3]) = (ZERO, ZERO);
                term.negate(wire);
            }
            Motion::Mixing => return false,
        }
        true
    }
}
