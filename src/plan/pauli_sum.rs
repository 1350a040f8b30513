//! Groups the terms of Pauli sums into passes that only read the state.
//!
//! A term pairs amplitude i with amplitude i ^ x. A [`Tile`] is a coset of an XOR-span, so it holds both members of
//! every pair for each mask x in the span, however many qubits the mask has.

use crate::coset::span_member;
use crate::op::PauliTerm;
use crate::precision::{C64, ZERO};
use crate::qubits::{deposit, extract, lowest, odd};
use std::collections::VecDeque;

/// A way to cut the indices into tiles. Place j of tile t is the index `base(t) ^ offset(j)`.
///
/// A state smaller than a tile has one tile, whose places from the state's length on stand for zeros.
#[derive(Clone, Debug)]
pub struct Tile {
    /// In reduced echelon form, ascending. The pinned qubits come first and occur in no other vector.
    pub basis: Vec<u64>,
    /// The qubits that lead no vector of the basis. They number the tiles.
    pub outer: u64,
}

impl Tile {
    pub fn count(&self) -> u64 {
        1 << self.outer.count_ones()
    }

    pub fn base(&self, tile: u64) -> u64 {
        deposit(tile, self.outer)
    }

    pub fn offset(&self, place: u64) -> u64 {
        span_member(&self.basis, place)
    }
}

/// A term, as it acts within a tile.
#[derive(Clone, Copy, Debug)]
pub struct TileTerm {
    /// The term maps place j to place `j ^ x`,
    pub x: u32,
    /// with the sign (-1)^|j & z| · (-1)^|base & outer_z|.
    pub z: u32,
    pub outer_z: u64,
    pub coefficient: C64,
    /// The sum that the term came from.
    pub slot: usize,
}

impl TileTerm {
    /// Whether ⟨X^x Z^z⟩ is imaginary. Otherwise it is real.
    pub fn is_imaginary(&self) -> bool {
        odd(u64::from(self.x & self.z))
    }

    /// The coefficient to use when the sign is taken from the place written, not the place read.
    pub fn coefficient_at_target(&self) -> C64 {
        if self.is_imaginary() { -self.coefficient } else { self.coefficient }
    }
}

/// One trip of the state through memory.
#[derive(Clone, Debug)]
pub struct SumPass {
    pub tile: Tile,
    /// Equal `x` are adjacent, and within them ordered by `is_imaginary`, then `z`.
    pub terms: Vec<TileTerm>,
}

#[derive(Clone, Copy, Debug)]
pub struct SumShape {
    /// A tile has 2^tile places.
    pub tile: u32,
    /// Every tile includes this many of the lowest qubits, so that memory is read in runs.
    pub pinned: u32,
    /// The most terms in a pass.
    pub terms: usize,
}

/// At least the memory that [`plan_sums`] and the results of its passes take, with their lists half full.
pub fn bytes_to_plan(sums: &[&[PauliTerm]]) -> u128 {
    const PER_TERM: usize = 4 * size_of::<TileTerm>() + 128;
    sums.iter().map(|sum| (sum.len() as u128 + 1) * PER_TERM as u128).sum()
}

/// Passes that hold each term of each sum once. The time taken is that of sorting the terms.
pub fn plan_sums(sums: &[&[PauliTerm]], num_qubits: u32, shape: SumShape) -> Vec<SumPass> {
    let mut terms: Vec<(usize, &PauliTerm)> =
        sums.iter().enumerate().flat_map(|(slot, sum)| sum.iter().map(move |term| (slot, term))).collect();
    terms.sort_by_key(|(_, term)| term.x);
    let mut waiting: VecDeque<_> = terms.chunk_by(|a, b| a.1.x == b.1.x).collect();
    // Each tile is chosen for the first few masks, and for more of them where a pass saved is worth more.
    let window = if num_qubits <= shape.tile { usize::MAX } else { 1 << num_qubits.saturating_sub(12).clamp(4, 9) };

    let mut passes = Vec::new();
    while !waiting.is_empty() {
        let candidates: Vec<_> = waiting.drain(..window.min(waiting.len())).collect();
        let mut remainders: Vec<u64> = candidates.iter().map(|group| group[0].1.x).collect();
        let tile = choose_tile(&mut remainders, num_qubits, shape);

        let mut served = Vec::new();
        for (group, remainder) in candidates.into_iter().zip(remainders).rev() {
            if remainder == 0 { served.extend(place_in(&tile, group)) } else { waiting.push_front(group) }
        }
        served.sort_by_key(|term| (term.x, term.is_imaginary(), term.z));
        passes.extend(served.chunks(shape.terms).map(|terms| SumPass { tile: tile.clone(), terms: terms.to_vec() }));
    }
    passes
}

/// The expectation of each sum. `parts` has, for each term in order, the real or imaginary part of ⟨X^x Z^z⟩.
pub fn collect_expectations(passes: &[SumPass], parts: &[f64], num_sums: usize) -> Vec<C64> {
    let (mut totals, mut errors) = (vec![ZERO; num_sums], vec![ZERO; num_sums]);
    for (term, &part) in passes.iter().flat_map(|pass| &pass.terms).zip(parts) {
        let expectation = if term.is_imaginary() { C64::new(0.0, part) } else { C64::new(part, 0.0) };
        // Kahan's summation, since a sum may have millions of terms.
        let addend = term.coefficient * expectation - errors[term.slot];
        let total = totals[term.slot] + addend;
        errors[term.slot] = (total - totals[term.slot]) - addend;
        totals[term.slot] = total;
    }
    totals
}

/// Picks a span greedily and reduces `masks` by it, so that those in the span become zero.
fn choose_tile(masks: &mut [u64], num_qubits: u32, shape: SumShape) -> Tile {
    let pinned = if num_qubits <= shape.tile { shape.tile } else { shape.pinned };
    let mut basis: Vec<u64> = (0..pinned).map(|qubit| 1 << qubit).collect();
    let mut leaders = lowest(pinned);
    masks.iter_mut().for_each(|mask| *mask &= !leaders);

    while basis.len() < shape.tile as usize {
        // Room to spare goes to the lowest free qubit, which lengthens the runs.
        let vector = commonest(masks).unwrap_or(1 << leaders.trailing_ones());
        let leader = 1 << vector.ilog2();
        masks.iter_mut().chain(&mut basis).filter(|mask| **mask & leader != 0).for_each(|mask| *mask ^= vector);
        basis.push(vector);
        leaders |= leader;
    }
    basis.sort_unstable();
    Tile { basis, outer: lowest(num_qubits) & !leaders }
}

/// The non-zero mask that occurs most. Light masks win ties, as they are the likeliest to make others equal.
fn commonest(masks: &[u64]) -> Option<u64> {
    let mut masks: Vec<u64> = masks.iter().copied().filter(|&mask| mask != 0).collect();
    masks.sort_unstable();
    masks.chunk_by(u64::eq).min_by_key(|run| (std::cmp::Reverse(run.len()), run[0].count_ones())).map(|run| run[0])
}

/// `group` shares one X-mask, which is in the tile's span.
fn place_in(tile: &Tile, group: &[(usize, &PauliTerm)]) -> impl Iterator<Item = TileTerm> {
    let whole = tile.outer == 0;
    let x = if whole { group[0].1.x } else { extract(group[0].1.x, !tile.outer) } as u32;
    group.iter().map(move |&(slot, term)| {
        let parities = || tile.basis.iter().rev().fold(0, |z, &vector| z << 1 | u32::from(odd(vector & term.z)));
        let z = if whole { term.z as u32 } else { parities() };
        TileTerm { x, z, outer_z: term.z & tile.outer, coefficient: term.coefficient, slot }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::precision::ONE;
    use proptest::prelude::*;

    const SHAPE: SumShape = SumShape { tile: 5, pinned: 2, terms: 7 };

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_term_acts_in_its_tile_as_on_the_state(
            num_qubits in 1u32..9,
            masks in prop::collection::vec(any::<(u64, u64)>(), 0..40),
        ) {
            let all = lowest(num_qubits);
            let terms: Vec<_> =
                masks.iter().map(|&(x, z)| PauliTerm { x: x & all, z: z & all, coefficient: ONE }).collect();
            let sums: Vec<_> = terms.chunks(1).collect();
            let mut slots = Vec::new();
            for SumPass { tile, terms: placed } in plan_sums(&sums, num_qubits, SHAPE) {
                let places = 1u32 << SHAPE.tile.min(num_qubits);
                let mut indices = Vec::new();
                for (base, place) in (0..tile.count()).flat_map(|t| (0..places).map(move |place| (t, place))) {
                    let base = tile.base(base);
                    let index = base ^ tile.offset(place.into());
                    indices.push(index);
                    for term in &placed {
                        prop_assert_eq!(base ^ tile.offset((place ^ term.x).into()), index ^ terms[term.slot].x);
                        let negative = odd((place & term.z).into()) ^ odd(base & term.outer_z);
                        prop_assert_eq!(negative, odd(index & terms[term.slot].z));
                    }
                }
                indices.sort_unstable();
                prop_assert!(indices.into_iter().eq(0..=all));
                slots.extend(placed.iter().map(|term| term.slot));
            }
            slots.sort_unstable();
            prop_assert!(slots.into_iter().eq(0..terms.len()));
        }
    }

    #[test]
    fn a_pass_serves_a_mask_for_each_free_qubit_of_its_tile() {
        let ring: Vec<_> =
            (0..30).map(|q| PauliTerm { x: 1 << q | 1 << ((q + 1) % 30), z: 0, coefficient: ONE }).collect();
        assert_eq!(plan_sums(&[&ring], 30, SumShape { tile: 12, pinned: 3, terms: 256 }).len(), 4);
    }
}
