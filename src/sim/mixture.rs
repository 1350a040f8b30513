//! The rules for weighted sums and mixtures of registers.

use super::{Register, settings};
use crate::error::Result;
use crate::precision::{C64, ZERO};
use crate::sys::memory;
use crate::{ensure, invalid};

impl Register {
    /// Becomes the sum of `terms`. Each is a weight and a position in `others`, or None for this register.
    pub fn set_to_weighted_sum(&mut self, others: &mut [&mut Self], terms: &[(C64, Option<usize>)]) -> Result<()> {
        require_terms(terms.len() as i64)?;
        others.iter().try_for_each(|other| self.require_summand(other))?;
        // A register that is listed more than once is read once, with the sum of its weights.
        let (mut own, mut totals) = (None, memory::filled(ZERO, others.len())?);
        for &(weight, position) in terms {
            let unknown = |position| invalid!("A term names register {position}, but there are {}.", others.len());
            *match position {
                Some(position) => totals.get_mut(position).ok_or_else(|| unknown(position))?,
                None => own.get_or_insert_default(),
            } += weight;
        }
        self.set_to_sum(own, totals.into_iter().zip(others.iter_mut().map(|other| &mut **other)))
    }

    /// As [`Self::set_to_weighted_sum`], for density matrices and probabilities that sum to one.
    pub fn set_to_mixture(&mut self, others: &mut [&mut Self], terms: &[(f64, Option<usize>)]) -> Result<()> {
        self.require_density_matrix()?;
        others.iter().try_for_each(|other| self.require_component(other))?;
        let probabilities = terms.iter().map(|&(probability, _)| probability);
        if let Some(bad) = probabilities.clone().find(|p| settings::validating() && !(0.0..=1.0).contains(p)) {
            return Err(invalid!("One or more given probabilities are invalid: {bad} is not from 0 to 1."));
        }
        let total: f64 = probabilities.sum();
        ensure!(
            settings::tolerance().is_none_or(|epsilon| (total - 1.0).abs() <= epsilon),
            "The probabilities do not sum to one, but to {total}."
        );
        self.set_to_weighted_sum(others, &memory::collect(terms.iter().map(|&(p, position)| (p.into(), position)))?)
    }

    pub(crate) fn require_summand(&self, other: &Self) -> Result<()> {
        self.require_same_kind(other)?;
        let [own, theirs] = [self, other].map(|register| (register.place(), register.deployment().distributed));
        ensure!(own == theirs, "The Quregs have inconsistent attributes: they differ in GPU use or in distribution.");
        Ok(())
    }

    pub(crate) fn require_component(&self, other: &Self) -> Result<()> {
        ensure!(other.is_density(), "One or more Quregs were statevectors, but a mixture takes density matrices.");
        self.require_summand(other)
    }
}

pub(crate) fn require_terms(count: i64) -> Result<()> {
    ensure!(count > 0, "The number of passed Quregs ({count}) is invalid: there must be one or more.");
    Ok(())
}
