//! A matrix on up to five targets.

use super::{Factor, LoneGate, combinations};
use crate::device::cpu::simd::Simd;
use crate::device::cpu::state::HostState;
use crate::op::MAX_DENSE_TARGETS;
use crate::precision::{C64, ZERO, narrow, widen};
use crate::qubits::{Pattern, bit, deposit, members};
use bytemuck::Zeroable;

/// One product for each value of the `free` qubits. So few take less time than laying the matrix out in vectors does.
fn few_products(state: &HostState, controls: Pattern, free: u64, targets: &[u8], matrix: &[C64]) {
    let offsets = combinations(targets, u64::MAX);
    // SAFETY: a device runs one kernel at a time, and this one runs on one thread.
    let amps = unsafe { state.amps.slice(0..state.len()) };
    for first in (0..1 << free.count_ones()).map(|group| deposit(group, free) | controls.value) {
        let mut inputs = [ZERO; 1 << MAX_DENSE_TARGETS];
        offsets.iter().for_each(|&(offset, row)| inputs[row] = widen(amps[(first | offset) as usize]));
        for (&(offset, _), row) in offsets.iter().zip(matrix.chunks_exact(offsets.len())) {
            amps[(first | offset) as usize] =
                narrow(row.iter().zip(&inputs).map(|(element, input)| element * input).sum());
        }
    }
}

impl<S: Simd> LoneGate<'_, S> {
    #[inline(always)]
    pub(super) fn matrix(self, targets: &[u8], elements: &[C64]) {
        assert_eq!(elements.len(), 1 << (2 * targets.len()));
        let (high, low) = (combinations(targets, !Self::LOW), combinations(targets, Self::LOW));
        match (high.len(), low.len()) {
            (2, 1) => self.dense::<2, 1>(&high, &low, elements),
            (4, 1) => self.dense::<4, 1>(&high, &low, elements),
            (1, 2) if S::AMPS >= 2 => self.dense::<1, 2>(&high, &low, elements),
            (2, 2) if S::AMPS >= 2 => self.dense::<2, 2>(&high, &low, elements),
            (1, 4) if S::AMPS >= 4 => self.dense::<1, 4>(&high, &low, elements),
            _ => match self.state.qubits() & !(self.controls.mask | high[high.len() - 1].0 | low[low.len() - 1].0) {
                free if free.count_ones() <= 2 => few_products(self.state, self.controls, free, targets, elements),
                _ => self.sparse(&high, &low, elements),
            },
        }
    }

    /// A matrix on groups of `HIGH` vectors, in each of which `LOW` amplitudes are mixed.
    #[inline(always)]
    fn dense<const HIGH: usize, const LOW: usize>(self, high: &[(u64, usize)], low: &[(u64, usize)], matrix: &[C64]) {
        let (high, low) = (&high[..HIGH], &low[..LOW]);
        let mut factors = [[[Factor::zeroed(); LOW]; HIGH]; HIGH];
        let (mut offsets, mut flips) = ([0; HIGH], [S::Vector::zeroed(); LOW]);
        for to in 0..HIGH {
            offsets[to] = high[to].0;
            for from in 0..HIGH {
                for flip in 0..LOW {
                    flips[flip] = self.flip(low[flip].0);
                    factors[to][from][flip] = self.by_lane(
                        low,
                        #[inline(always)]
                        |row| matrix[(high[to].1 | row) * HIGH * LOW + (high[from].1 | row ^ low[flip].1)],
                    );
                }
            }
        }
        // Read in place: a copy that does not fit in registers would lie across cache lines.
        let factors = &factors;
        self.visit(
            offsets[HIGH - 1],
            0,
            #[inline(always)]
            move |port, index| {
                let mut inputs = [[S::Vector::zeroed(); LOW]; HIGH];
                for from in 0..HIGH {
                    inputs[from][0] = port.load(index | offsets[from]);
                    for flip in 1..LOW {
                        inputs[from][flip] = port.simd.shuffle(inputs[from][0], flips[flip]);
                    }
                }
                // Terms are the outer loop, so that no sum waits for another.
                let mut sums = [S::Vector::zeroed(); HIGH];
                for from in 0..HIGH {
                    for flip in 0..LOW {
                        for to in 0..HIGH {
                            let (factor, input) = (&factors[to][from][flip], inputs[from][flip]);
                            sums[to] = match from + flip {
                                0 => port.product(factor, input),
                                // Rounding both products first lets equal ones cancel exactly, as in H·H.
                                _ if HIGH * LOW == 2 => port.simd.add(sums[to], port.product(factor, input)),
                                _ => port.plus_product(sums[to], factor, input),
                            };
                        }
                    }
                }
                for to in 0..HIGH {
                    port.store(index | offsets[to], sums[to]);
                }
            },
        );
    }

    /// Any matrix, at a cost of one FMA for each real or imaginary part that is not zero.
    #[inline(always)]
    fn sparse(self, high: &[(u64, usize)], low: &[(u64, usize)], matrix: &[C64]) {
        /// Groups are taken several at a time, so that their sums do not wait for each other.
        const BATCH: usize = 4;
        let (simd, size) = (self.simd, high.len() * low.len());
        // Each output vector has a list of imaginary terms, then one of real terms.
        let (mut terms, mut ends) = (Vec::with_capacity(2 * size), [[0; 2]; 1 << MAX_DENSE_TARGETS]);
        for (&(_, to), ends) in high.iter().zip(&mut ends) {
            for (imaginary, end) in [true, false].into_iter().zip(ends) {
                for input in 0..size {
                    let column = high[input >> low.len().ilog2()].1 | low[input & (low.len() - 1)].1;
                    let part = |row: usize| {
                        let element = matrix[(to | row) * size + (column ^ row)];
                        if imaginary { C64::new(0.0, -element.im) } else { element.re.into() }
                    };
                    if low.iter().any(|&(_, row)| part(row) != ZERO) {
                        let factor = self.by_lane(low, part);
                        terms.push((if imaginary { factor.im } else { factor.re }, input));
                    }
                }
                *end = terms.len();
            }
        }
        let mut flips = [S::Vector::zeroed(); 8];
        for (flip, &(bits, _)) in flips.iter_mut().zip(low) {
            *flip = self.flip(bits);
        }
        // With too few groups, a batch repeats them.
        let moved = high[high.len() - 1].0;
        let mut free = members(self.state.qubits() & !(Self::LOW | self.controls.mask | moved)).map(bit);
        let (first, second) = (free.next().unwrap_or(0), free.next().unwrap_or(0));
        let batch: [u64; BATCH] = [0, first, second, first | second];
        let (terms, ends, flips) = (&terms[..], &ends, &flips[..low.len()]);

        self.visit(
            moved | first | second,
            0,
            #[inline(always)]
            move |port, index| {
                let mut inputs = [std::mem::MaybeUninit::<[S::Vector; BATCH]>::uninit(); 1 << MAX_DENSE_TARGETS];
                let mut slots = inputs.iter_mut();
                for &(offset, _) in high {
                    let mut vectors = [S::Vector::zeroed(); BATCH];
                    for (flip, slot) in flips.iter().zip(&mut slots) {
                        for i in 0..BATCH {
                            vectors[i] = simd.shuffle(port.load(index | offset | batch[i]), *flip);
                        }
                        slot.write(vectors);
                    }
                }
                let mut start = 0;
                for (&(offset, _), ends) in high.iter().zip(ends) {
                    let mut sums = [S::Vector::zeroed(); BATCH];
                    for (list, &end) in ends.iter().enumerate() {
                        for &(factor, input) in &terms[start..end] {
                            // SAFETY: terms name the `size` inputs that were written above.
                            let input = unsafe { inputs.get_unchecked(input).assume_init_ref() };
                            for i in 0..BATCH {
                                sums[i] = simd.mul_add(factor, input[i], sums[i]);
                            }
                        }
                        if list == 0 && end > start {
                            for sum in &mut sums {
                                *sum = simd.swap_parts(*sum);
                            }
                        }
                        start = end;
                    }
                    for i in 0..BATCH {
                        port.store(index | offset | batch[i], sums[i]);
                    }
                }
            },
        );
    }
}
