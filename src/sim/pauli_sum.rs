//! Weighted sums of Pauli strings.

use super::parse::{self, ParsedSum, QubitZero};
use super::pauli::{self, Paulis};
use super::settings;
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{C64, widen};
use crate::sys::memory;
use std::path::Path;

/// It dereferences to the list of terms that registers take.
#[derive(Clone, Debug, PartialEq)]
pub struct PauliSum(Vec<PauliTerm>);

/// Terms that tie keep their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sorting {
    /// I < X < Y < Z, with the highest qubit first.
    Lexicographic,
    /// The largest coefficient first.
    Magnitude,
}

impl PauliSum {
    /// From strings and their coefficients.
    pub fn new(terms: impl ExactSizeIterator<Item = (Paulis, C64)>) -> Result<Self> {
        // Planning makes sorted and grouped copies.
        memory::require(4 * terms.len() as u128 * size_of::<PauliTerm>() as u128)?;
        let sum = Self(terms.map(|(string, weight)| string.weighted(weight)).collect());
        if let Some(term) = sum.iter().position(|term| !term.coefficient.is_finite()) {
            let weight = pauli::weight(&sum[term]);
            ensure!(
                !settings::validating(),
                "Term {term} of the PauliStrSum has coefficient {weight}, which is not finite."
            );
        }
        Ok(sum)
    }

    /// From text with one term a line, such as `0.5 XYZI`, where the rightmost Pauli is on qubit 0.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parsed(parse::sum_from_bytes(text.as_bytes(), QubitZero::Rightmost)?)
    }

    pub fn from_file(path: &Path, order: QubitZero) -> Result<Self> {
        Self::parsed(parse::sum_from_file(path, order)?)
    }

    fn parsed(ParsedSum { strings, coefficients }: ParsedSum) -> Result<Self> {
        Self::new(strings.into_iter().zip(coefficients.into_iter().map(widen)))
    }

    /// Each string and its coefficient.
    pub fn strings(&self) -> impl ExactSizeIterator<Item = (Paulis, C64)> {
        self.iter().map(|term| (Paulis::of(term), pauli::weight(term)))
    }

    /// This sum, if its coefficients are real.
    pub fn hermitian(self) -> Result<Self> {
        pauli::require_hermitian(&self).map(|()| self)
    }

    pub fn sort(&mut self, sorting: Sorting) {
        match sorting {
            Sorting::Lexicographic => self.0.sort_by_cached_key(Paulis::of),
            Sorting::Magnitude => self.0.sort_by(|a, b| b.coefficient.norm_sqr().total_cmp(&a.coefficient.norm_sqr())),
        }
    }
}

impl std::ops::Deref for PauliSum {
    type Target = [PauliTerm];

    fn deref(&self) -> &[PauliTerm] {
        &self.0
    }
}

impl From<PauliSum> for Vec<PauliTerm> {
    fn from(sum: PauliSum) -> Self {
        sum.0
    }
}
