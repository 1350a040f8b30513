//! Whether a state's amplitudes are of a size that leaves the planner room to scale them.

use crate::plan::Goal;
use crate::precision::{Real, widen_real};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Magnitude {
    Moderate,
    Unknown,
    /// Queued Ops may change it by any factor.
    Changing,
}

impl Magnitude {
    /// Of a state with this total probability.
    pub(super) fn of_norm(norm: f64) -> Self {
        let most = widen_real(Real::MAX).powf(0.25);
        if (most.recip()..most).contains(&norm) { Self::Moderate } else { Self::Unknown }
    }

    /// Once the queued Ops have run.
    pub fn after_queue(self) -> Self {
        if self == Self::Changing { Self::Unknown } else { self }
    }

    /// As [`Goal::drift`].
    pub(super) fn drift(self, is_spread: bool) -> i32 {
        match self {
            Self::Moderate => Goal::WHOLE.drift,
            // A rank may be here alone, and cannot ask for the norm. In double precision this has room for 1e±200.
            Self::Unknown if is_spread => Real::MAX_EXP / 8,
            Self::Unknown | Self::Changing => 0,
        }
    }
}
