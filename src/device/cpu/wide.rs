//! Matrices and diagonals on any number of targets, read where they lie.

use super::simd::{Simd, Split, dispatch, lanes};
use super::state::{State, next_subset};
use crate::coset::Span;
use crate::device::{WideForm, WideOp};
use crate::error::Result;
use crate::precision::{Amp, C64, narrow, power, widen};
use crate::qubits::{bit, deposit, lowest};
use crate::sys::memory;
use bytemuck::Zeroable;
use std::ops::Range;

pub fn apply(state: &State, op: &WideOp, elements: &[Amp]) -> Result<()> {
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

fn diagonal(state: &State, op: &WideOp, entries: &[Amp], exponent: C64) {
    let block_qubits = state.num_qubits.min(8);
    let near = lowest(block_qubits);
    let near_entries: Vec<(u64, u64)> = (0..=near)
        .filter(|offset| (offset ^ op.controls.value) & op.controls.mask & near == 0)
        .map(|offset| (offset, op.targets.gather(offset)))
        .collect();
    let far = state.qubits() & !near & !op.controls.mask;
    state.team.for_each_range(1 << far.count_ones(), near_entries.len() as u64, |blocks| {
        for start in blocks.map(|block| deposit(block, far) | op.controls.value & !near) {
            let far_entry = op.targets.gather(start);
            for &(offset, near_entry) in &near_entries {
                let entry = power(widen(entries[(far_entry | near_entry) as usize]), exponent);
                // SAFETY: the blocks are disjoint parts of the state.
                unsafe { *state.amps.at(start | offset) *= narrow(if op.conjugate { entry.conj() } else { entry }) };
            }
        }
    });
}

/// A group is the amplitudes that one product mixes. Each lane of a vector works on a different group.
#[inline(always)]
fn dense<S: Simd>(
    simd: S,
    state: &State,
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
    let mut inputs = vec![Split::<S::Vector>::zeroed(); offsets.len()];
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
            *input = Split { re: simd.vector(|lane| amp(lane).re), im: simd.vector(|lane| sign * amp(lane).im) };
        }
        for first_row in (0..offsets.len()).step_by(ROWS) {
            let mut sums = [Split::zeroed(); ROWS];
            for (column, &input) in inputs.iter().enumerate() {
                for (row, sum) in sums.iter_mut().enumerate() {
                    let element = ((first_row + row) & (offsets.len() - 1)) * row_stride + column * column_stride;
                    *sum = sum.plus_product(simd, Split::splat(simd, matrix[element]), input);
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
