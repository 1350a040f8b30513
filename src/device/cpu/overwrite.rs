//! Kernels that give a state new amplitudes from a formula, or from other states.

use super::simd::dispatch;
use super::state::{HostState, Shared};
use crate::coset::Span;
use crate::device::Fill;
use crate::precision::{Amp, C64, ONE, ZERO, narrow, widen};
use crate::qubits::lowest;

pub fn fill(state: &HostState, fill: &Fill) {
    match *fill {
        Fill::Constant(value) => constant(state, narrow(value)),
        Fill::Ramp { first } => state.update(|index, _| {
            let twice = 2.0 * (first + index).cast_signed() as f64;
            narrow(C64::new(twice / 10.0, (twice + 1.0) / 10.0))
        }),
        Fill::Gaussian { seed, first } => state.update(|index, _| narrow(gaussian(seed, first + index))),
        Fill::Image { of, sum } => {
            constant(state, narrow(ZERO));
            let span = Span::new(&of.generators);
            for term in sum {
                assert!(of.generators.iter().fold(of.base | term.x, |all, generator| all | generator) < state.len());
                state.team.for_each_range(span.len(), 1, |range| {
                    for (_, index) in span.members(of.base, range) {
                        // SAFETY: the index is in range, and one term takes different members to different indices.
                        unsafe { *state.amps.at(index ^ term.x) += narrow(term.factor_from(index)) };
                    }
                });
            }
        }
    }
}

/// On new memory this also places each page near the thread that will use it most.
fn constant(state: &HostState, value: Amp) {
    state.update(move |_, _| value);
}

/// Box and Muller's transform of outputs 2·index + 1 and 2·index + 2 of SplitMix64.
fn gaussian(seed: u64, index: u64) -> C64 {
    let uniform = |draw: u64| {
        let mut z = seed.wrapping_add(draw.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((z ^ z >> 31) >> 11) + 1) as f64 / (1u64 << 53) as f64
    };
    C64::from_polar((-2.0 * uniform(2 * index + 1).ln()).sqrt(), std::f64::consts::TAU * uniform(2 * index + 2))
}

/// Copies in parallel.
///
/// # Safety
/// `count` amplitudes must be readable at `from` and writable at `to`.
pub unsafe fn copy(state: &HostState, from: *const Amp, to: *mut Amp, count: usize) {
    if from.addr().abs_diff(to.addr()) < count * size_of::<Amp>() {
        // SAFETY: the caller's promise. A caller may pass a register's own `cpuAmps` back to it.
        return unsafe { to.copy_from(from, count) };
    }
    let (from, to) = (Shared(from.cast_mut()), Shared(to));
    state.team.for_each_range(count as u64, 1, |range| {
        // SAFETY: the caller's promise, and the ranges are disjoint.
        unsafe { to.at(range.start).copy_from(from.at(range.start), (range.end - range.start) as usize) };
    });
}

pub fn combine(state: &HostState, own: C64, others: &[(C64, &[Amp])]) {
    assert!(others.iter().all(|(_, amps)| amps.len() as u64 == state.len()));
    if let (ZERO, [(ONE, source)]) = (own, others) {
        // SAFETY: both are as long as the state.
        return unsafe { copy(state, source.as_ptr(), state.amps.at(0), source.len()) };
    }
    state.team.for_each_range(state.len(), 1 + others.len() as u64, |range| {
        // SAFETY: the ranges are disjoint parts of the state.
        let (start, amps) = (range.start as usize, unsafe { state.amps.slice(range) });
        match amps.len() % 8 {
            0 => dispatch!(state.level, |_simd| combine_rows::<8>(amps, start, own, others)),
            _ => combine_rows::<1>(amps, start, own, others),
        }
    });
}

/// The sums for a row of `N` amplitudes stay in registers. `amps` are those of the state from `start` on.
#[inline(always)]
fn combine_rows<const N: usize>(amps: &mut [Amp], start: usize, own: C64, others: &[(C64, &[Amp])]) {
    for (row, first) in amps.as_chunks_mut::<N>().0.iter_mut().zip((start..).step_by(N)) {
        let mut sums = [ZERO; N];
        if own != ZERO {
            add_product(&mut sums, own, row);
        }
        for &(factor, other) in others {
            add_product(&mut sums, factor, &other[first..][..N]);
        }
        for (amp, sum) in row.iter_mut().zip(sums) {
            *amp = narrow(sum);
        }
    }
}

#[inline(always)]
fn add_product<const N: usize>(sums: &mut [C64; N], factor: C64, amps: &[Amp]) {
    for i in 0..N {
        sums[i] += factor * widen(amps[i]);
    }
}

pub fn add_outer_product(state: &HostState, own: C64, factor: C64, rows: &[Amp], columns: &[Amp]) {
    let row_qubits = rows.len().ilog2();
    state.update(move |index, amp| {
        let (row, column) = (rows[(index & lowest(row_qubits)) as usize], columns[(index >> row_qubits) as usize]);
        let product = factor * widen(column).conj() * widen(row);
        narrow(if own == ZERO { product } else { own * widen(amp) + product })
    });
}
