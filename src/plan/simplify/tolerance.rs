//! What counts as zero.

use crate::precision::{C64, ONE, Real, widen_real};

/// What a compiler's products of gates in double precision, and then ours, may be off by.
const ARITHMETIC_ERROR: f64 = 32.0 * f64::EPSILON;

/// How far from unitary a gate may be left. Correcting less would only round it again.
pub const STRAY: f64 = 4.0 * f64::EPSILON;

/// The size below which a difference is put down to rounding.
#[derive(Clone, Copy)]
pub struct Tolerance {
    squared: f64,
}

impl Tolerance {
    /// Angles and matrices arrive as `Real`s.
    pub const COARSEST: Self = Self::of(f64::max(8.0 * widen_real(Real::EPSILON), ARITHMETIC_ERROR));
    /// A gate that is this near to doing nothing is what a compiler has left of one that does nothing.
    pub const FINEST: Self = Self::of(ARITHMETIC_ERROR);

    const fn of(size: f64) -> Self {
        Self { squared: size * size }
    }

    /// Tightens, so that a gate which is only `distance` from doing nothing still acts.
    pub fn keep(&mut self, distance: C64) {
        let quarter_squared = distance.norm_sqr() / 16.0;
        if quarter_squared < self.squared && !Self::FINEST.is_zero(distance) {
            self.squared = quarter_squared;
        }
    }

    /// False for NaN.
    pub fn is_zero(self, value: impl Into<C64>) -> bool {
        value.into().norm_sqr() <= self.squared
    }

    /// The same phase, [`on_circle`], or exactly ±1 or ±i if it is that near to one of them.
    pub fn snapped(self, phase: C64) -> C64 {
        if self.is_zero(phase.im) {
            ONE * phase.re.signum()
        } else if self.is_zero(phase.re) {
            C64::new(0.0, phase.im.signum())
        } else {
            on_circle(phase)
        }
    }
}

/// The same phase, brought back if it has strayed from the unit circle. Rewrites undo a phase by its conjugate, which
/// doubles an error in its size, and each hands its errors on to the next.
#[inline]
pub fn on_circle(phase: C64) -> C64 {
    let squared = phase.norm_sqr();
    if (squared - 1.0).abs() <= STRAY { phase } else { phase / squared.sqrt() }
}

pub fn is_phase(value: C64) -> bool {
    Tolerance::COARSEST.is_zero(value.norm_sqr() - 1.0)
}
