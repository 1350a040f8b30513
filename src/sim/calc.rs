//! Numbers computed from one state or two.

use super::operators::Form;
use super::rounding::Rounding;
use super::{Matrix, Register, check, settings};
use crate::device::{Coset, Measure, Reduction};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{C64, ONE, widen};
use crate::qubits::{Pattern, bit};

/// Below this squared distance, a difference of overlaps has lost four digits.
const CLOSE: f64 = 1e-4;

impl Register {
    pub fn basis_probability(&mut self, basis_state: i64) -> Result<f64> {
        let amp = widen(self.stored(self.diagonal_index(self.basis_state(basis_state)?))?);
        Ok(if self.is_density() { amp.re } else { amp.norm_sqr() })
    }

    /// Tr(ρ†ρ)
    pub fn purity(&mut self) -> Result<f64> {
        let norm = self.norm_squared()?;
        Ok(if self.is_density() { norm } else { norm * norm })
    }

    fn norm_squared(&mut self) -> Result<f64> {
        let all = Coset { base: 0, generators: (0..self.dimensions().index_bits() as u8).map(bit).collect() };
        Ok(self.state.bin_sums(&all, &[], Measure::NormSquared)?[0])
    }

    /// ⟨ψ|H|ψ⟩ or Tr(Hρ) for a Hermitian sum.
    pub fn expectation(&mut self, sum: &[PauliTerm]) -> Result<f64> {
        self.rounding.real(self.complex_expectation(sum)?, "expectation value")
    }

    /// As [`Self::expectation`] for each sum. On a state vector they share their sweeps.
    pub fn expectations(&mut self, sums: &[&[PauliTerm]]) -> Result<Vec<f64>> {
        if self.is_density() {
            return sums.iter().map(|sum| self.expectation(sum)).collect();
        }
        sums.iter().try_for_each(|sum| self.require_paulis(sum, Pattern::ANY))?;
        let values = self.state.expectations(sums)?;
        values.into_iter().map(|value| self.rounding.real(value, "expectation value")).collect()
    }

    /// ⟨ψ|H|ψ⟩ or Tr(Hρ) for any sum.
    pub fn complex_expectation(&mut self, sum: &[PauliTerm]) -> Result<C64> {
        self.require_paulis(sum, Pattern::ANY)?;
        if !self.is_density() {
            return Ok(self.state.expectations(&[sum])?[0]);
        }
        let diagonal = self.basis_states(Pattern::ANY);
        self.read(|state| state.sum(Reduction::Image(&diagonal, sum)))
    }

    /// As [`Self::complex_diagonal_expectation`], where the power is known to be Hermitian.
    pub fn diagonal_expectation(&mut self, diagonal: &dyn Matrix, exponent: f64) -> Result<f64> {
        let value = self.complex_diagonal_expectation(diagonal, exponent.into())?;
        if self.is_density() { self.rounding.real(value, "expectation value") } else { Ok(value.re) }
    }

    /// The expectation of a power of a diagonal matrix on all qubits.
    pub fn complex_diagonal_expectation(&mut self, diagonal: &dyn Matrix, exponent: C64) -> Result<C64> {
        ensure!(diagonal.form() == Form::Diagonal && diagonal.size().is_power_of_two(), "Expected a diagonal matrix.");
        self.require_size(diagonal.size().ilog2())?;
        check::finite(exponent, "exponent")?;
        let (over, measure, weights) =
            (self.basis_states(Pattern::ANY), self.probability_measure(), self.borrow(diagonal)?);
        self.read(|state| state.sum(Reduction::Weighted { over: &over, measure, weights: &weights, exponent }))
    }

    /// ⟨a|b⟩, Tr(A†B), ⟨a|B|a⟩ or ⟨b|A†|b⟩. Here and below, None stands for this register.
    pub fn inner_product(&mut self, other: Option<&mut Self>) -> Result<C64> {
        let Some(other) = other else { return self.norm_squared().map(C64::from) };
        self.require_same_qubits(other)?;
        if other.is_density() && !self.is_density() {
            return Ok(other.inner_product(Some(self))?.conj());
        }
        let is_sandwich = self.is_density() != other.is_density();
        let other = other.lend_to(self)?;
        self.read(|state| match is_sandwich {
            true => Ok(state.sum(Reduction::Sandwich { rows: &other, columns: &other })?.conj()),
            false => state.sum(Reduction::Overlap(&other)),
        })
    }

    /// |⟨a|b⟩|² or ⟨ψ|ρ|ψ⟩
    pub fn fidelity(&mut self, other: Option<&mut Self>) -> Result<f64> {
        match self.count_density_matrices(&other) {
            0 => Ok(self.inner_product(other)?.norm_sqr()),
            1 => self.rounding_with(&other).real(self.inner_product(other)?, "fidelity"),
            _ => Err(crate::invalid!("For a fidelity, the Quregs cannot both be density matrices: one must be pure.")),
        }
    }

    /// The Bures distance of two state vectors, the Hilbert-Schmidt distance of two density matrices, or the purified
    /// distance of one of each.
    pub fn distance(&mut self, other: Option<&mut Self>) -> Result<f64> {
        let rounding = self.rounding_with(&other);
        let squared = match (self.count_density_matrices(&other), other) {
            (0, other) => self.squared_bures_distance(other, rounding)?,
            (1, other) => 1.0 - rounding.at_most_one(self.fidelity(other)?)?,
            (_, None) => self.flush().map(|()| 0.0)?,
            (_, Some(other)) => {
                self.require_same_qubits(other)?;
                let other = other.lend_to(self)?;
                self.read(|state| state.sum(Reduction::Distance(ONE, &other)))?.re
            }
        };
        Ok(squared.sqrt())
    }

    /// 2 - 2·|⟨a|b⟩|. For close states that difference has no digits left, and Σ|a - phase·b|² is taken instead. The two
    /// are equal if the states are normalised.
    fn squared_bures_distance(&mut self, mut other: Option<&mut Self>, rounding: Rounding) -> Result<f64> {
        let overlap = self.inner_product(other.as_deref_mut())?;
        let difference = 2.0 - 2.0 * rounding.at_most_one(overlap.norm())?;
        if difference > CLOSE {
            return Ok(difference);
        }
        let sum = match other {
            Some(other) => {
                let (phase, other) = (overlap.conj() / overlap.norm(), other.lend_to(self)?);
                self.read(|state| state.sum(Reduction::Distance(phase, &other)))?.re
            }
            None => 0.0,
        };
        let are_normalised = (sum - difference).abs() <= settings::epsilon() + 2.0 * rounding.allowance();
        Ok(if are_normalised { sum } else { difference })
    }

    fn rounding_with(&self, other: &Option<&mut Self>) -> Rounding {
        self.rounding.with(other.as_deref().unwrap_or(self).rounding)
    }

    fn count_density_matrices(&self, other: &Option<&mut Self>) -> u8 {
        u8::from(self.is_density()) + u8::from(other.as_deref().unwrap_or(self).is_density())
    }
}
