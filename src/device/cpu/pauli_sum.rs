//! Expectation values and images of Pauli sums, a tile at a time.

use super::scratch::{tile_qubits, with_scratch};
use super::simd::{Planes, Simd, dispatch, lanes, prefetch};
use super::state::{HostState, Shared};
use crate::coset::Span;
use crate::op::PauliTerm;
use crate::plan::pauli_sum::{SumPass, SumShape, Tile, TileTerm, collect_expectations, plan_sums};
use crate::precision::{Amp, C64, Real, narrow, widen, widen_real};
use crate::qubits::odd;
use std::borrow::Cow;
use std::ops::Range;

/// Vectors are taken this many at a time, to be transformed or summed in registers.
const ROW: usize = 8;
/// All masks work on a block of this many vectors, which stays in the level 1 cache, before the next block.
const BLOCK: usize = 2 * ROW * ROW;
/// A pass is cut into at most this many tasks, whatever the number of threads, so that sums keep their order.
const MAX_TASKS: u64 = 256;
/// This many products of two amplitudes take less time than a plan does.
const MAX_UNPLANNED_PRODUCTS: u64 = 2048;

fn shape(state: &HostState) -> SumShape {
    let lane_qubits = state.level.lanes().ilog2();
    // Middling states get smaller tiles, so that there are some to share among threads.
    let wanted = state.num_qubits.min(12).max(state.num_qubits.saturating_sub(4));
    let tile = wanted.min(tile_qubits()).max(lane_qubits + BLOCK.ilog2());
    SumShape { tile, pinned: tile.saturating_sub(9).max(4), terms: 1024 }
}

fn padded_to_tile(amps: &[Amp], shape: SumShape) -> Cow<'_, [Amp]> {
    let mut amps = Cow::from(amps);
    if amps.len() < 1 << shape.tile {
        amps.to_mut().resize(1 << shape.tile, Amp::ZERO);
    }
    amps
}

/// The work in one tile, in amplitudes visited.
fn work(pass: &SumPass) -> u64 {
    (1 + pass.terms.len() as u64 / 8) << pass.tile.basis.len()
}

/// ⟨term⟩, straight from its definition. The two members of a pair give conjugate products, so one of them is enough.
#[inline(always)]
fn expectation(amps: &[Amp], term: &PauliTerm) -> C64 {
    let (pivot, mut sum) = (term.x & term.x.wrapping_neg(), C64::ZERO);
    let mut index = 0;
    while let Some(&amp) = amps.get(index as usize) {
        sum += widen(amps[(index ^ term.x) as usize]).conj() * widen(amp) * widen_real(sign(index & term.z));
        index = ((index | pivot) + 1) & !pivot;
    }
    let sum = if pivot == 0 { sum } else { 2.0 * sum };
    term.coefficient * if odd(term.x & term.z) { C64::new(0.0, sum.im) } else { sum.re.into() }
}

pub fn expectations(state: &HostState, sums: &[&[PauliTerm]]) -> Vec<C64> {
    if sums.iter().map(|sum| sum.len() as u64).sum::<u64>() <= MAX_UNPLANNED_PRODUCTS / state.len() {
        let value = |term| dispatch!(state.level, |_simd| expectation(state.as_slice(), term));
        return sums.iter().map(|sum| sum.iter().map(value).sum()).collect();
    }
    let shape = shape(state);
    let passes = plan_sums(sums, state.num_qubits, shape);
    let amps = padded_to_tile(state.as_slice(), shape);
    let tiles = amps.len() as u64 >> shape.tile;
    let tasks = tiles.min(MAX_TASKS);
    let share = tiles / tasks;

    let mut parts = Vec::new();
    // Passes of few tiles run side by side.
    for passes in passes.chunks((MAX_TASKS / tasks) as usize) {
        let results = state.team.map(passes.len() as u64 * tasks, share * work(&passes[0]), |task| {
            let (pass, first) = (&passes[(task / tasks) as usize], task % tasks * share);
            with_scratch(1 << shape.tile, |room| {
                dispatch!(state.level, |simd| read_tiles(simd, &amps, pass, first..first + share, room))
            })
        });
        for of_pass in results.chunks(tasks as usize) {
            parts.extend((0..of_pass[0].len()).map(|term| of_pass.iter().map(|task| task[term]).sum::<f64>()));
        }
    }
    collect_expectations(&passes, &parts, sums.len())
}

pub fn add_image(state: &HostState, source: &[Amp], sum: &[PauliTerm]) {
    let shape = shape(state);
    assert_eq!(source.len() as u64, state.len());
    let source = padded_to_tile(source, shape);
    let mut padded = (state.num_qubits < shape.tile).then(|| vec![Amp::ZERO; source.len()]);
    let target = padded.as_mut().map_or(state.amps, |padded| Shared(padded.as_mut_ptr()));
    for pass in plan_sums(&[sum], state.num_qubits, shape) {
        state.team.for_each(pass.tile.count(), work(&pass), |number| {
            with_scratch(1 << shape.tile, |room| {
                // SAFETY: `target` is as long as `source`, and no other task has this tile.
                dispatch!(state.level, |simd| unsafe { add_tile_image(simd, &source, target, &pass, number, room) })
            });
        });
    }
    if let Some(image) = padded {
        state.update(|index, amp| amp + image[index as usize]);
    }
}

#[inline(always)]
fn sign(set: u64) -> Real {
    [1.0, -1.0][set.count_ones() as usize & 1]
}

/// Copies the tile at `base` into `room`, with real and imaginary parts apart.
#[inline(always)]
fn gather<'a, S: Simd>(simd: S, amps: &[Amp], tile: &Tile, base: u64, room: &'a mut [Amp]) -> &'a [Planes<S::Vector>] {
    /// How many vectors ahead to ask for memory. Runs are too short for the hardware to guess the next.
    const AHEAD: u64 = 32;
    let count = room.len() / S::LANES;
    // SAFETY: scratch is aligned for any vector, and a Split is as large as LANES amplitudes.
    let vectors = unsafe { std::slice::from_raw_parts_mut(room.as_mut_ptr().cast::<Planes<S::Vector>>(), count) };
    let (evens, odds) = (simd.order(|lane| 2 * lane), simd.order(|lane| 2 * lane + 1));
    let span = Span::new(&tile.basis[S::LANES.ilog2() as usize..]);
    let mut coming = span.members(base, AHEAD..span.len());
    for (vector, (_, start)) in vectors.iter_mut().zip(span.members(base, 0..span.len())) {
        if let Some((_, later)) = coming.next() {
            prefetch(amps.as_ptr().wrapping_add(later as usize));
            prefetch(amps.as_ptr().wrapping_add(later as usize + S::AMPS));
        }
        let run = &amps[start as usize..][..S::LANES];
        // SAFETY: the run fills two vectors.
        let (low, high) = unsafe { (simd.load(run.as_ptr()), simd.load(run[S::AMPS..].as_ptr())) };
        *vector = Planes { re: simd.shuffle_two(low, high, evens), im: simd.shuffle_two(low, high, odds) };
    }
    vectors
}

/// Terms with one X-mask whose expectations are all real, or all imaginary. Each is a signed sum of the same products.
///
/// The two members of a pair contribute alike, so only one is visited. In each block, those are the vectors whose
/// number lacks the `pivot` bit, or if the mask leaves no bit of the block, the half that `half_from` names.
struct MaskGroup<'a, V> {
    terms: &'a [TileTerm],
    /// The mask among vectors, and among lanes.
    flip: usize,
    lane_flip: Option<V>,
    pivot: usize,
    half_from: usize,
}

impl<'a, V: Copy> MaskGroup<'a, V> {
    #[inline(always)]
    fn new<S: Simd<Vector = V>>(simd: S, terms: &'a [TileTerm]) -> Self {
        let (flip, among_lanes) = (terms[0].x as usize / S::LANES, terms[0].x as usize % S::LANES);
        let lane_flip = if among_lanes == 0 { None } else { Some(simd.order(|lane| lane ^ among_lanes)) };
        let (pivot, half_from) = match flip % BLOCK {
            0 => (BLOCK / 2, flip & flip.wrapping_neg()),
            within => (1 << within.ilog2(), 0),
        };
        Self { terms, flip, lane_flip, pivot, half_from }
    }

    /// Adds to `sums` what each term gets from the half block at `start`, but for the signs of lanes and tiles.
    #[inline(always)]
    fn read_half<S: Simd<Vector = V>>(
        &self,
        simd: S,
        tile: &[Planes<V>],
        start: usize,
        waves: &mut [[V; ROW]; ROW],
        sums: &mut [V],
    ) {
        match (self.terms[0].is_imaginary(), self.lane_flip) {
            (false, None) => self.transform::<S, false>(simd, tile, start, None, waves),
            (true, None) => self.transform::<S, true>(simd, tile, start, None, waves),
            (false, Some(order)) => self.transform::<S, false>(simd, tile, start, Some(order), waves),
            (true, Some(order)) => self.transform::<S, true>(simd, tile, start, Some(order), waves),
        }
        let (mut known, mut value) = (usize::MAX, simd.splat(0.0));
        for (term, sum) in self.terms.iter().zip(sums) {
            let z = term.z as usize / S::LANES;
            let wave = (z & (self.pivot - 1)) | ((z % BLOCK / 2) & !(self.pivot - 1));
            if wave != known {
                let mut rows = waves[wave % ROW];
                for half in [4, 2, 1] {
                    let sign = simd.splat(if (wave / ROW) & half == 0 { 1.0 } else { -1.0 });
                    for row in 0..half {
                        rows[row] = simd.mul_add(rows[row + half], sign, rows[row]);
                    }
                }
                (known, value) = (wave, rows[0]);
            }
            *sum = simd.mul_add(value, simd.splat(sign((z & start) as u64)), *sum);
        }
    }

    /// Sets `waves[w][row]` to the sum over a row of (-1)^|w & column| · conj(partner) · amplitude, or one part of it.
    #[inline(always)]
    fn transform<S: Simd<Vector = V>, const IMAGINARY: bool>(
        &self,
        simd: S,
        tile: &[Planes<V>],
        start: usize,
        lane_flip: Option<V>,
        waves: &mut [[V; ROW]; ROW],
    ) {
        let skip_pivot = |number: usize| number + (number & self.pivot.wrapping_neg());
        let columns: [usize; ROW] = std::array::from_fn(|column| skip_pivot(column) * size_of::<Planes<V>>());
        for row in 0..ROW {
            let own = start + skip_pivot(row * ROW);
            let (own, partner) = (own * size_of::<Planes<V>>(), (own ^ self.flip) * size_of::<Planes<V>>());
            let mut products = [simd.splat(0.0); ROW];
            for (product, column) in products.iter_mut().zip(columns) {
                // SAFETY: the block and the mask are within the tile, whose length is a power of two.
                let (a, mut b) =
                    unsafe { (*tile.as_ptr().byte_add(own ^ column), *tile.as_ptr().byte_add(partner ^ column)) };
                if let Some(order) = lane_flip {
                    b = Planes { re: simd.shuffle(b.re, order), im: simd.shuffle(b.im, order) };
                }
                *product = match IMAGINARY {
                    false => simd.mul_add(b.im, a.im, simd.mul(b.re, a.re)),
                    true => simd.neg_mul_add(b.im, a.re, simd.mul(b.re, a.im)),
                };
            }
            for step in [1, 2, 4] {
                for pair in 0..ROW / 2 {
                    let low = pair + (pair & !(step - 1));
                    let (a, b) = (products[low], products[low + step]);
                    (products[low], products[low + step]) = (simd.add(a, b), simd.sub(a, b));
                }
            }
            for (wave, product) in waves.iter_mut().zip(products) {
                wave[row] = product;
            }
        }
    }
}

/// What each term's expectation, a real or an imaginary part, gets from some tiles.
#[inline(always)]
fn read_tiles<S: Simd>(simd: S, amps: &[Amp], pass: &SumPass, tiles: Range<u64>, room: &mut [Amp]) -> Vec<f64> {
    let mut groups = Vec::new();
    for terms in pass.terms.chunk_by(|a, b| a.x == b.x && a.is_imaginary() == b.is_imaginary()) {
        groups.push(MaskGroup::new(simd, terms));
    }
    let lane_signs = lane_signs(simd);
    let mut sums = vec![simd.splat(0.0); pass.terms.len()];
    let mut parts = vec![0.0; pass.terms.len()];
    let mut waves = [[simd.splat(0.0); ROW]; ROW];
    for number in tiles {
        let base = pass.tile.base(number);
        let tile = gather(simd, amps, &pass.tile, base, room);
        for block in (0..tile.len()).step_by(BLOCK) {
            let mut sums = &mut sums[..];
            for group in &groups {
                let first = usize::from(block & group.half_from != 0);
                for half in first..=first + usize::from(group.flip == 0) {
                    group.read_half(simd, tile, block + half * BLOCK / 2, &mut waves, sums);
                }
                sums = &mut sums[group.terms.len()..];
            }
        }
        for ((term, sum), part) in pass.terms.iter().zip(&mut sums).zip(&mut parts) {
            let signed = simd.mul(std::mem::replace(sum, simd.splat(0.0)), lane_signs[term.z as usize % S::LANES]);
            let weight = if (term.x as usize) < S::LANES { 1.0 } else { 2.0 } * sign(base & term.outer_z);
            *part += widen_real(weight) * lanes(&signed).iter().map(|&lane| widen_real(lane)).sum::<f64>();
        }
    }
    parts
}

/// Lane l of entry z is (-1)^|l & z|.
#[inline(always)]
fn lane_signs<S: Simd>(simd: S) -> [S::Vector; 16] {
    std::array::from_fn(|z| simd.vector(|lane| sign((lane & z) as u64)))
}

/// Each of a row of vectors, far apart in the tile, gathers every term's contribution in registers.
///
/// # Safety
/// The tile's indices must be valid in `target`, and no other thread may use them.
#[inline(always)]
unsafe fn add_tile_image<S: Simd>(
    simd: S,
    source: &[Amp],
    target: Shared<Amp>,
    pass: &SumPass,
    number: u64,
    room: &mut [Amp],
) {
    let base = pass.tile.base(number);
    let tile = gather(simd, source, &pass.tile, base, room);
    let stride = tile.len() / ROW;
    let row_shift = (stride * S::LANES).ilog2();
    let row_offsets: [u64; ROW] = std::array::from_fn(|row| pass.tile.offset((row as u64) << row_shift));
    let row_signs: [[Real; ROW]; ROW] = std::array::from_fn(|z| std::array::from_fn(|r| 0.0 * sign((z & r) as u64)));
    let lane_signs = lane_signs(simd);
    let lane_flips: [S::Vector; 16] = std::array::from_fn(|x| simd.order(|lane| (lane ^ x) % S::LANES));
    let joins = [0, S::AMPS].map(|first| simd.order(|lane| first + lane / 2 + lane % 2 * S::LANES));
    let coefficient = |term: &TileTerm| {
        let value = narrow(term.coefficient_at_target());
        if odd(base & term.outer_z) { [-value, value] } else { [value, -value] }
    };
    let terms: Vec<_> = pass.terms.iter().map(|term| (term.x as usize, term.z as usize, coefficient(term))).collect();
    // The terms of a run differ in nothing that varies along the row, so they add up to one factor.
    let runs: Vec<_> = terms.chunk_by(|a, b| a.0 == b.0 && a.1 >> row_shift == b.1 >> row_shift).collect();

    let zero = Planes::splat(simd, Amp::ZERO);
    let span = Span::new(&pass.tile.basis[S::LANES.ilog2() as usize..]);
    for (first, start) in span.members(base, 0..stride as u64) {
        let first = first as usize;
        for offset in row_offsets {
            prefetch(target.at(start ^ offset));
            prefetch(target.at((start ^ offset) + S::AMPS as u64));
        }
        let mut sums = [zero; ROW];
        for run in &runs {
            let mut factor = zero;
            for (_, z, values) in *run {
                let value = Planes::splat(simd, values[usize::from(odd(((z / S::LANES) & first) as u64))]);
                factor.re = simd.mul_add(value.re, lane_signs[z % S::LANES], factor.re);
                factor.im = simd.mul_add(value.im, lane_signs[z % S::LANES], factor.im);
            }
            let (x, z, _) = run[0];
            let order = lane_flips[x % S::LANES];
            for (row, sum) in sums.iter_mut().enumerate() {
                let from = tile[(first + row * stride) ^ (x / S::LANES)];
                let from = Planes { re: simd.shuffle(from.re, order), im: simd.shuffle(from.im, order) };
                let flip = simd.splat(row_signs[(z >> row_shift) % ROW][row]);
                let factor = Planes { re: simd.xor(factor.re, flip), im: simd.xor(factor.im, flip) };
                *sum = sum.plus_product(simd, factor, from);
            }
        }
        for (sum, offset) in sums.into_iter().zip(row_offsets) {
            for (half, join) in joins.into_iter().enumerate() {
                let to = target.at((start ^ offset) + (half * S::AMPS) as u64);
                // SAFETY: these amplitudes are in the caller's tile.
                unsafe { simd.store(to, simd.add(simd.load(to), simd.shuffle_two(sum.re, sum.im, join))) };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::simd::Level;
    use super::*;
    use crate::qubits::lowest;
    use crate::sys::pool::Team;

    #[test]
    fn sums_match_their_definition_at_every_width() {
        let mut generator = rand_mt::Mt64::new(1);
        let mut draw = || generator.next_u64();
        let complex = |bits: u64| C64::new(f64::from(bits as i32), f64::from((bits >> 32) as i32)) / 2e9;
        for (num_qubits, level) in [1, 3, 7, 11, 13, 14].into_iter().flat_map(|n| Level::all().map(move |l| (n, l))) {
            let all = lowest(num_qubits);
            let mut masks: Vec<u64> = (0..num_qubits).map(|qubit| 1 << qubit).collect();
            masks.extend([0, 0, 0, 0, 3, all, draw(), draw(), draw(), draw(), draw()]);
            let term = |&x: &u64| PauliTerm { x: x & all, z: draw() & all, coefficient: complex(draw()) };
            let sum: Vec<_> = masks.iter().cycle().take(3 * masks.len()).map(term).collect();
            let source: Vec<Amp> = (0..=all).map(|_| narrow(complex(draw()))).collect();
            let image = |sum: &[PauliTerm], i: u64| -> C64 {
                sum.iter().map(|term| term.factor_from(i ^ term.x) * widen(source[(i ^ term.x) as usize])).sum()
            };
            let tolerance = 100.0 * widen_real(Real::EPSILON);

            let mut amps = source.clone();
            let (team, level) = (Team::new(true), level.within(num_qubits));
            let state = HostState { amps: Shared(amps.as_mut_ptr()), num_qubits, team, level };
            let sums: Vec<_> = sum.chunks(2).collect();
            for (sum, value) in sums.iter().zip(expectations(&state, &sums)) {
                let expected: C64 = (0..=all).map(|i| widen(source[i as usize]).conj() * image(sum, i)).sum();
                for value in [value, expectations(&state, &[sum])[0]] {
                    assert!((value - expected).norm() < tolerance * all as f64, "{level} at {num_qubits}: {sum:?}");
                }
            }
            add_image(&state, &source, &sum);
            for (i, (&new, &old)) in (0..).zip(amps.iter().zip(&source)) {
                assert!((widen(new - old) - image(&sum, i)).norm() < tolerance, "{level} at {num_qubits}: {i}");
            }
        }
    }
}
