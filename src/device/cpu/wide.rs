//! Matrices and diagonals on any number of targets, read where they lie.

use super::simd::{Planes, Simd, dispatch, lanes};
use super::state::{HostState, next_subset};
use crate::coset::Span;
use crate::device::{WideForm, WideOp};
use crate::error::Result;
use crate::precision::{Amp, C64, ONE, narrow, power, widen};
use crate::qubits::{bit, deposit, lowest, members};
use crate::sys::memory;
use bytemuck::Zeroable;
use std::ops::Range;

pub fn apply(state: &HostState, op: &WideOp, elements: &[Amp]) -> Result<()> {
    assert!(op.controls.mask | op.targets.mask() < state.len());
    match op.form {
        WideForm::Diagonal { exponent } => diagonal(state, op, elements, exponent),
        WideForm::Dense { transpose } => {
            let size = 1 << op.targets.len();
            assert_eq!(elements.len(), size * size);
            // Each thread lists a vector of inputs and an offset for each row.
            memory::require((state.team.size * size * (state.level.lanes() + 1) * size_of::<Amp>()) as u128)?;
            let free = state.qubits() & !op.targets.mask() & !op.controls.mask;
            let strides = if transpose { [1, size] } else { [size, 1] };
            let (groups, batch) = (1u64 << free.count_ones(), state.level.lanes() as u64);
            state.team.for_each_range(groups.div_ceil(batch), elements.len() as u64, |batches| {
                let groups = batches.start * batch..groups.min(batches.end * batch);
                dispatch!(state.level, |simd| dense(simd, state, op, elements, strides, free, groups))
            });
        }
    }
    Ok(())
}

/// Works a block of neighbouring amplitudes at a time, with a factor for each.
fn diagonal(state: &HostState, op: &WideOp, entries: &[Amp], exponent: C64) {
    const BLOCK_QUBITS: u32 = 8;
    const MAX_RAISED: usize = 1 << 16;
    let raise = |entry: Amp| narrow(power(widen(entry), exponent));
    if exponent != ONE && entries.len() <= MAX_RAISED.min(state.len() as usize / state.team.size / 2) {
        return diagonal(state, op, &entries.iter().copied().map(raise).collect::<Vec<_>>(), ONE);
    }
    let near = lowest(state.num_qubits.min(BLOCK_QUBITS));
    let far = state.qubits() & !near & !op.controls.mask;
    let span = |set: u64, to: &dyn Fn(u64) -> u64| Span::new(&members(set).map(bit).map(to).collect::<Vec<_>>());
    let (starts, far_entries) = (span(far, &|index| index), span(far, &|index| op.targets.gather(index)));
    // The amplitudes of a block that the controls select, and the part of an entry's number that each gives.
    let open = near & !op.controls.mask;
    let (offsets, near_entries) = (span(open, &|index| index), span(open, &|index| op.targets.gather(index)));
    let entries_are_in_order =
        open == near && members(near).all(|qubit| op.targets.get(qubit as usize) == Some(&qubit));

    state.team.for_each_range(starts.len(), near + 1, |blocks| {
        let (mut gathered, mut gathered_for) = ([Amp::ONE; 1 << BLOCK_QUBITS], None);
        let starts = starts.members(op.controls.value & !near, blocks.clone());
        for ((_, start), (_, far_entry)) in starts.zip(far_entries.members(0, blocks)) {
            let mut factors = &entries[far_entry as usize..];
            if !(entries_are_in_order && exponent == ONE) {
                if gathered_for.replace(far_entry) != Some(far_entry) {
                    let offsets = offsets.members(op.controls.value & near, 0..offsets.len());
                    for ((_, offset), (_, entry)) in offsets.zip(near_entries.members(0, 0..near_entries.len())) {
                        gathered[offset as usize] = raise(factors[entry as usize]);
                    }
                }
                factors = &gathered;
            }
            // SAFETY: the blocks are disjoint parts of the state.
            let block = unsafe { state.amps.slice(start..start + near + 1) };
            dispatch!(state.level, |simd| multiply(simd, block, factors, op.conjugate));
        }
    });
}

/// `amps` fills whole vectors.
#[inline(always)]
fn multiply<S: Simd>(simd: S, amps: &mut [Amp], factors: &[Amp], conjugate: bool) {
    let (real_parts, imaginary_parts) = (simd.order(|lane| lane & !1), simd.order(|lane| lane | 1));
    let signs = simd.vector(|lane| if (lane % 2 == 0) != conjugate { -0.0 } else { 0.0 });
    for (amps, factors) in amps.chunks_exact_mut(S::AMPS).zip(factors.chunks_exact(S::AMPS)) {
        // SAFETY: each chunk is a vector long.
        unsafe {
            let (old, factor) = (simd.load(amps.as_ptr()), simd.load(factors.as_ptr()));
            let (re, im) = (simd.shuffle(factor, real_parts), simd.xor(simd.shuffle(factor, imaginary_parts), signs));
            simd.store(amps.as_mut_ptr(), simd.mul_add(im, simd.swap_parts(old), simd.mul(re, old)));
        }
    }
}

/// A group is the amplitudes that one product mixes. Each lane of a vector works on a different group.
#[inline(always)]
fn dense<S: Simd>(
    simd: S,
    state: &HostState,
    op: &WideOp,
    matrix: &[Amp],
    [row_stride, column_stride]: [usize; 2],
    free: u64,
    groups: Range<u64>,
) {
    /// Rows are taken several at a time, so that their sums do not wait for each other.
    const ROWS: usize = 4;
    let targets: Vec<u64> = op.targets.iter().map(|&target| bit(target)).collect();
    let span = Span::new(&targets);
    let offsets: Vec<u64> = span.members(op.controls.value, 0..span.len()).map(|(_, offset)| offset).collect();
    let mut inputs = vec![Planes::<S::Vector>::zeroed(); offsets.len()];
    // conj(M)·v = conj(M·conj(v))
    let sign = if op.conjugate { -1.0 } else { 1.0 };
    let (mut bases, mut next) = (Vec::new(), deposit(groups.start, free));
    for first in groups.clone().step_by(S::LANES) {
        bases.clear();
        for _ in first..groups.end.min(first + S::LANES as u64) {
            bases.push(next);
            next = next_subset(next, free);
        }
        for (input, offset) in inputs.iter_mut().zip(&offsets) {
            // SAFETY: each group lies in the state and belongs to one task. Spare lanes repeat a group.
            let amp = |lane: usize| unsafe { *state.amps.at(bases[lane.min(bases.len() - 1)] | offset) };
            *input = Planes { re: simd.vector(|lane| amp(lane).re), im: simd.vector(|lane| sign * amp(lane).im) };
        }
        for first_row in (0..offsets.len()).step_by(ROWS) {
            let mut sums = [Planes::zeroed(); ROWS];
            for (column, &input) in inputs.iter().enumerate() {
                for (row, sum) in sums.iter_mut().enumerate() {
                    let element = ((first_row + row) & (offsets.len() - 1)) * row_stride + column * column_stride;
                    *sum = sum.plus_product(simd, Planes::splat(simd, matrix[element]), input);
                }
            }
            for (sum, offset) in sums.into_iter().zip(&offsets[first_row..]) {
                for ((base, &re), im) in bases.iter().zip(lanes(&sum.re)).zip(lanes(&sum.im)) {
                    // SAFETY: as above.
                    unsafe { *state.amps.at(base | offset) = Amp::new(re, sign * im) };
                }
            }
        }
    }
}
