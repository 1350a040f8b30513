//! How far rounding alone may have taken a state from being normalised, or Hermitian.

use super::check::negligible;
use crate::ensure;
use crate::error::Result;
use crate::precision::{C64, Real, widen_real};

const EPSILON: f64 = widen_real(Real::EPSILON);
/// A gate's elements are rounded, the same way each time that it is applied, so errors can add up in step.
const ERROR_PER_OP: f64 = 2.0 * EPSILON;
/// A state that is further off than this is of no use, whatever the cause.
const MAX_ALLOWANCE: f64 = 0.1;
/// Sums over a whole state may stray this many times further than the validation epsilon, as in QuEST.
const REDUCTION_SLACK: f64 = 100.0;

/// The number of Ops that a state has been through since its norm was last known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rounding(u64);

impl Rounding {
    /// For a state whose history is not known. It may have lost half of its digits.
    pub const UNKNOWN: Self = Self(1 << (Real::MANTISSA_DIGITS / 2 - 1));

    #[inline]
    pub fn count(&mut self, ops: u64) {
        self.0 = self.0.saturating_add(ops);
    }

    /// For a number or a state that is made from two states.
    pub fn with(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    /// For a sum of states.
    pub fn or(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    pub fn allowance(self) -> f64 {
        (self.0 as f64 * ERROR_PER_OP).min(MAX_ALLOWANCE)
    }

    /// Whether the part of `error` that rounding does not explain passes the numerical checks.
    pub fn explains(self, error: f64) -> bool {
        negligible(error - self.allowance())
    }

    fn explains_in_sum(self, error: f64) -> bool {
        negligible((error - self.allowance()) / REDUCTION_SLACK)
    }

    /// The real part of a sum over a state that ought to be real.
    pub fn real(self, value: C64, what: &str) -> Result<f64> {
        ensure!(
            self.explains_in_sum(value.im.abs() / value.re.abs().max(1.0)),
            "The {what} ({value}) was not approximately real, so the state is not valid: is it Hermitian and finite?"
        );
        Ok(value.re)
    }

    /// An overlap of two states, which only rounding may push above 1.
    pub fn at_most_one(self, overlap: f64) -> Result<f64> {
        ensure!(
            self.explains_in_sum(overlap - 1.0),
            "The overlap of the two states ({overlap}) exceeds one, so they are not both normalised."
        );
        Ok(overlap.clamp(f64::NEG_INFINITY, 1.0))
    }
}
