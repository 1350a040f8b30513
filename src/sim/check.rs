//! From the caller's numbers to qubits, outcomes and angles that cannot be wrong.

use super::{Register, pauli, settings};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::C64;
use crate::qubits::{Pattern, Qubits, bit};

/// A numerator and a denominator.
pub(super) type Fraction = [u8; 2];
pub(super) const CERTAIN: Fraction = [1, 1];

/// Qubits as the caller names them, not yet checked.
#[derive(Clone, Copy, Debug)]
pub enum List<'a> {
    One(i32),
    Two([i32; 2]),
    Many(&'a [i32]),
}

impl std::ops::Deref for List<'_> {
    type Target = [i32];

    fn deref(&self) -> &[i32] {
        match self {
            Self::One(qubit) => std::slice::from_ref(qubit),
            Self::Two(qubits) => qubits,
            Self::Many(qubits) => qubits,
        }
    }
}

impl From<i32> for List<'_> {
    fn from(qubit: i32) -> Self {
        Self::One(qubit)
    }
}

impl From<[i32; 2]> for List<'_> {
    fn from(qubits: [i32; 2]) -> Self {
        Self::Two(qubits)
    }
}

impl<'a> From<&'a [i32]> for List<'a> {
    fn from(qubits: &'a [i32]) -> Self {
        Self::Many(qubits)
    }
}

/// Control qubits and the states that they must be in, not yet checked.
#[derive(Clone, Copy, Debug)]
pub struct Controls<'a> {
    pub qubits: List<'a>,
    /// None means all ones.
    pub states: Option<&'a [i32]>,
}

impl Controls<'_> {
    pub const NONE: Self = Self { qubits: List::Many(&[]), states: None };
}

impl<'a, T: Into<List<'a>>> From<T> for Controls<'a> {
    fn from(qubits: T) -> Self {
        Self { qubits: qubits.into(), states: None }
    }
}

impl Register {
    /// One or more distinct qubits of this register.
    #[inline]
    pub fn targets(&self, qubits: &[i32]) -> Result<Qubits> {
        self.target_set(qubits).map(|_| in_order(qubits))
    }

    /// As [`Self::targets`], where their order does not matter. Moving a list costs more than the rest of a gate.
    #[inline]
    pub(super) fn target_set(&self, qubits: &[i32]) -> Result<u64> {
        require_targets(qubits.len() as i64)?;
        self.distinct(qubits, "target")
    }

    #[inline]
    pub(super) fn controls(&self, Controls { qubits, states }: Controls) -> Result<Pattern> {
        let mask = self.distinct(&qubits, "control")?;
        let value = states.map_or(Ok(mask), |states| ones_among(&qubits, states, "control-state"))?;
        Ok(Pattern { mask, value })
    }

    /// The targets, and the basis states in which they show `outcomes`.
    pub(super) fn outcomes(&self, qubits: &[i32], outcomes: &[i32]) -> Result<Pattern> {
        Ok(Pattern {
            mask: self.target_set(qubits)?,
            value: ones_among(qubits, outcomes, "qubit measurement outcome")?,
        })
    }

    /// Checks that `terms` fit this register and leave `controls` alone.
    pub(super) fn require_paulis(&self, terms: &[PauliTerm], controls: Pattern) -> Result<()> {
        pauli::require_within(terms, self.num_qubits())?;
        let shared = pauli::support(terms) & controls.mask;
        ensure!(shared == 0, "A control qubit overlaps a non-identity Pauli operator, on qubit {}.", shared.ilog2());
        Ok(())
    }

    #[inline]
    fn distinct(&self, qubits: &[i32], role: &str) -> Result<u64> {
        let (count, size) = (qubits.len(), self.num_qubits());
        ensure!(
            count <= size as usize,
            "The number of {role} qubits ({count}) exceeds the number of qubits in the Qureg ({size})."
        );
        qubits.iter().try_fold(0, |seen, &qubit| {
            let last = size as i32 - 1;
            ensure!((0..=last).contains(&qubit), "Invalid {role} qubit {qubit}: this Qureg has qubits 0 to {last}.");
            ensure!(
                seen & bit(qubit as u8) == 0,
                "The {role} qubits contained duplicates: {qubit} appears twice, but qubits must be unique."
            );
            Ok(seen | bit(qubit as u8))
        })
    }
}

#[inline]
pub fn require_targets(count: i64) -> Result<()> {
    ensure!(count > 0, "The specified number of target qubits ({count}) is invalid. Must specify one or more targets.");
    Ok(())
}

/// Qubits that have been checked.
#[inline]
pub(super) fn in_order(qubits: &[i32]) -> Qubits {
    qubits.iter().map(|&qubit| qubit as u8).collect()
}

/// The checked `qubits` whose entry of `bits` is 1.
fn ones_among(qubits: &[i32], bits: &[i32], what: &str) -> Result<u64> {
    let (wanted, given) = (qubits.len(), bits.len());
    ensure!(wanted == given, "{given} {what}s are inconsistent with the given number of qubits ({wanted}).");
    qubits.iter().zip(bits).try_fold(0, |ones, (&qubit, &value)| {
        ensure!(
            matches!(value, 0 | 1),
            "Qubit {qubit} has an invalid {what} ({value}): any value but 0 or 1 is invalid."
        );
        Ok(ones | (value as u64) << qubit)
    })
}

#[inline]
pub(super) fn finite<T: Into<C64> + Copy>(value: T, what: &str) -> Result<T> {
    let number = value.into();
    let shown = || if number.im == 0.0 { number.re.to_string() } else { number.to_string() };
    ensure!(number.is_finite(), "Invalid {what} ({}): it must be a finite number.", shown());
    Ok(value)
}

/// With validation off any finite number passes, since error mitigation uses negative ones.
pub(super) fn probability(value: f64, [share, whole]: Fraction) -> Result<f64> {
    ensure!(
        !settings::validating() || (0.0..=f64::from(share) / f64::from(whole)).contains(&value),
        "The probability is invalid: it is {value}, and here must be from 0 to {}.",
        if share == whole { "1".into() } else { format!("{share}/{whole}") }
    );
    finite(value, "probability")
}

/// Whether `error` is small enough for the numerical checks, if they are on.
pub(super) fn negligible(error: f64) -> bool {
    settings::tolerance().is_none_or(|epsilon| error <= epsilon)
}

/// Whether `value` is far enough from zero to divide by.
pub(super) fn significant(value: f64) -> bool {
    value > settings::tolerance().unwrap_or(0.0) && value.is_finite()
}
