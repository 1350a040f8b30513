//! Pauli strings as users write them, and their algebra as [`PauliTerm`]s.

use super::settings;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{C64, ONE};
use crate::qubits::{MAX_QUBITS, members, odd};
use crate::{ensure, invalid};

/// One code a qubit, in two bits, qubit 0 lowest: 0 is I, 1 is X, 2 is Y and 3 is Z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Paulis(pub u128);

impl Paulis {
    /// The code of a letter in either case, or of a digit.
    pub fn code_of(letter: char) -> Option<u8> {
        // A table, since a branch on random letters is mispredicted.
        const CODES: [Option<u8>; 128] = {
            let (mut codes, mut i) = ([None; 128], 0);
            while i < 12 {
                codes[b"IXYZixyz0123"[i] as usize] = Some(i as u8 % 4);
                i += 1;
            }
            codes
        };
        *CODES.get(letter as usize)?
    }

    /// From pairs of a code and its qubit.
    pub fn placed(codes: impl IntoIterator<Item = (u8, i32)>) -> Result<Self> {
        let (mut paulis, mut used) = (0, 0_u64);
        for (code, qubit) in codes {
            ensure!(qubit >= 0, "Invalid index {qubit}: Pauli indices must be non-negative.");
            ensure!(
                qubit < MAX_QUBITS as i32,
                "Invalid index {qubit}: reaching it would exceed the maximum number of representable Pauli operators, \
                 {MAX_QUBITS}."
            );
            ensure!(
                used >> qubit & 1 == 0,
                "The Pauli indices contained a duplicate, {qubit}. Indices must be unique."
            );
            used |= 1 << qubit;
            paulis |= u128::from(code) << (2 * qubit);
        }
        Ok(Self(paulis))
    }

    /// The string of a term.
    pub fn of(term: &PauliTerm) -> Self {
        let spread = |qubits| members(qubits).fold(0, |bits, qubit| bits | 1_u128 << (2 * qubit));
        Self(spread(term.x ^ term.z) | spread(term.z) << 1)
    }

    pub fn code_at(self, qubit: u32) -> usize {
        (self.0 >> (2 * qubit) & 3) as usize
    }

    /// The number of qubits up to the last that is not I.
    pub fn width(self) -> u32 {
        (u128::BITS - self.0.leading_zeros()).div_ceil(2)
    }

    pub fn weighted(self, weight: C64) -> PauliTerm {
        let (low, high) = (even_bits(self.0), even_bits(self.0 >> 1));
        let (x, z) = (low ^ high, high);
        PauliTerm { x, z, coefficient: times_i(weight, (x & z).count_ones()) }
    }
}

/// Packs bits 0, 2, 4 and so on, closing the gaps in runs that double.
fn even_bits(mut bits: u128) -> u64 {
    const fn runs_of(len: u32) -> u128 {
        u128::MAX / ((1 << len) + 1)
    }
    const RUNS: [u128; 6] = [runs_of(1), runs_of(2), runs_of(4), runs_of(8), runs_of(16), runs_of(32)];
    for (step, runs) in RUNS.iter().enumerate() {
        bits &= runs;
        bits |= bits >> (1 << step);
    }
    bits as u64
}

fn times_i(value: C64, power: u32) -> C64 {
    let turned = if power & 1 == 1 { C64::new(-value.im, value.re) } else { value };
    if power & 2 == 2 { -turned } else { turned }
}

/// The Hermitian string with these masks.
pub fn unit(x: u64, z: u64) -> PauliTerm {
    PauliTerm { x, z, coefficient: times_i(ONE, (x & z).count_ones()) }
}

/// The coefficient of a term's Hermitian string, as the user gave it.
pub fn weight(term: &PauliTerm) -> C64 {
    times_i(term.coefficient, 3 * (term.x & term.z).count_ones())
}

pub fn product(left: &PauliTerm, right: &PauliTerm) -> PauliTerm {
    PauliTerm { x: left.x ^ right.x, z: left.z ^ right.z, coefficient: left.factor_from(right.x) * right.coefficient }
}

pub fn adjoint(term: &PauliTerm) -> PauliTerm {
    let conjugate = term.coefficient.conj();
    PauliTerm { coefficient: if odd(term.x & term.z) { -conjugate } else { conjugate }, ..*term }
}

/// The qubits on which some term is not I.
pub fn support(terms: &[PauliTerm]) -> u64 {
    terms.iter().fold(0, |qubits, term| qubits | term.x | term.z)
}

pub fn require_within(terms: &[PauliTerm], num_qubits: u32) -> Result<()> {
    let highest = support(terms).checked_ilog2().unwrap_or(0);
    ensure!(
        highest < num_qubits,
        "The highest-index non-identity Pauli operator is on qubit {highest}, which exceeds the maximum target, {}. \
         It is only compatible with {} qubits or more.",
        num_qubits - 1,
        highest + 1
    );
    Ok(())
}

pub fn require_diagonal(terms: &[PauliTerm]) -> Result<()> {
    match terms.iter().position(|term| term.x != 0) {
        Some(term) => Err(invalid!("Term {term} of the PauliStrSum has an X or a Y, but a diagonal has only I and Z.")),
        None => Ok(()),
    }
}

pub fn require_hermitian(terms: &[PauliTerm]) -> Result<()> {
    let Some(epsilon) = settings::tolerance() else { return Ok(()) };
    for (index, weight) in terms.iter().map(weight).enumerate() {
        ensure!(
            weight.im.abs() <= epsilon,
            "The PauliStrSum is not Hermitian: term {index} has coefficient {weight}, which must be real to within \
             the validation epsilon, {epsilon:e}."
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const I: C64 = C64::new(0.0, 1.0);

    /// The image of a basis state, found one qubit at a time from the textbook matrices.
    fn image(paulis: Paulis, mut index: u64) -> (u64, C64) {
        let mut factor = ONE;
        for qubit in 0..64 {
            let sign = if index >> qubit & 1 == 1 { -ONE } else { ONE };
            let code = paulis.code_at(qubit);
            factor *= [ONE, ONE, I * sign, sign][code];
            index ^= [0, 1, 1, 0][code] << qubit;
        }
        (index, factor)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn terms_act_as_their_strings_do(a: u128, b: u128, index: u64) {
            let scale = C64::new(2.0, -3.0);
            let (left, right) = (Paulis(a).weighted(scale), Paulis(b).weighted(ONE));
            let (middle, first) = image(Paulis(b), index);
            let (end, second) = image(Paulis(a), middle);
            let both = product(&left, &right);
            prop_assert_eq!((index ^ both.x, both.factor_from(index)), (end, scale * first * second));
            prop_assert_eq!((Paulis::of(&left), weight(&left)), (Paulis(a), scale));
            prop_assert_eq!(weight(&adjoint(&left)), scale.conj());
            prop_assert_eq!(unit(right.x, right.z), right);
        }
    }
}
