//! Sets of indices that are closed under some XORs.

use crate::qubits::{MAX_QUBITS, members};
use std::ops::Range;

/// A set of indices: member j is `base` XOR the generators that the bits of j select.
///
/// Generators are non-empty and share no bits. Single bits give the indices that match a pattern, and pairs of a row
/// and a column bit give a density matrix's diagonal.
#[derive(Clone, Debug, Default)]
pub struct Coset {
    pub base: u64,
    pub generators: Vec<u64>,
}

/// The XOR of the generators that the bits of `j` select.
pub fn span_member(generators: &[u64], j: u64) -> u64 {
    members(j).fold(0, |index, b| index ^ generators[usize::from(b)])
}

/// Walks a [`Coset`] of these generators, from any base, at one XOR a member.
pub struct Span {
    dimension: usize,
    /// Entry i is the XOR of generators 0 to i: what changes when a carry reaches bit i.
    carries: [u64; MAX_QUBITS + 1],
}

impl Span {
    pub fn new(generators: &[u64]) -> Self {
        let (mut carries, mut all) = ([0; MAX_QUBITS + 1], 0);
        for (carry, generator) in carries.iter_mut().zip(generators) {
            all ^= generator;
            *carry = all;
        }
        Self { dimension: generators.len(), carries }
    }

    pub fn len(&self) -> u64 {
        1 << self.dimension
    }

    /// The XOR of members `number` and `number + 1`.
    #[inline(always)]
    pub fn step(&self, number: u64) -> u64 {
        self.carries[number.trailing_ones() as usize]
    }

    /// Each number in `numbers`, with its member XOR `base`.
    #[inline(always)]
    pub fn members(&self, base: u64, numbers: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
        // Carry i is the XOR of generators 0 to i, so a number's Gray code selects the carries that make its member.
        let mut next = base ^ span_member(&self.carries, numbers.start ^ numbers.start >> 1);
        numbers.map(
            #[inline(always)]
            move |number| {
                let member = next;
                next ^= self.step(number);
                (number, member)
            },
        )
    }
}
