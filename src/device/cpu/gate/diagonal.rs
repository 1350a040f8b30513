//! A diagonal on up to eight targets.

use super::{Factor, LoneGate, combinations};
use crate::device::cpu::simd::Simd;
use crate::op::MAX_DIAGONAL_TARGETS;
use crate::plan::simplify::implied_controls;
use crate::precision::{C64, ZERO};
use crate::qubits::Pattern;
use bytemuck::Zeroable;
use smallvec::SmallVec;
use std::ops::Range;

impl<S: Simd> LoneGate<'_, S> {
    #[inline(always)]
    pub(super) fn diagonal(mut self, targets: &[u8], entries: &[C64]) {
        self.controls = implied_controls(self.controls, targets, entries);
        let first =
            targets.iter().rev().fold(0, |row, &target| row << 1 | (self.controls.value >> target & 1) as usize);
        let open = !self.controls.mask;
        let (high, low) = (combinations(targets, open & !Self::LOW), combinations(targets, open & Self::LOW));
        let mut table = SmallVec::<[Factor<S::Vector>; 16]>::new();
        for &(_, far) in &high {
            table.push(self.by_lane(
                &low,
                #[inline(always)]
                |near| entries[first | far | near],
            ));
        }
        if let [factor] = table[..] {
            return self.visit(
                0,
                0,
                #[inline(always)]
                move |port, index| port.store(index, port.product(&factor, port.load(index))),
            );
        }
        // A projector clears all vectors but those with one value of the targets.
        let is_kept = |&(_, far): &(u64, usize)| low.iter().any(|&(_, near)| entries[first | far | near] != ZERO);
        let mut kept = high.iter().zip(&table).filter(|(combination, _)| is_kept(combination));
        if let (Some((&(value, _), &factor)), None) = (kept.next(), kept.next()) {
            let kept = Pattern { mask: high[high.len() - 1].0, value };
            return self.visit(
                0,
                0,
                #[inline(always)]
                move |port, index| match kept.matches(index) {
                    true => port.store(index, port.product(&factor, port.load(index))),
                    false => port.store(index, S::Vector::zeroed()),
                },
            );
        }
        // Rotation i brings the i-th target to bit i. The spare ones bring bit 63, which no index has.
        let rotations: [u32; MAX_DIAGONAL_TARGETS] = std::array::from_fn(|i| {
            high.get(1 << i).map_or(63, |(target, _)| target.trailing_zeros()).wrapping_sub(i as u32)
        });
        let table = &table[..];
        self.visit(
            0,
            0,
            #[inline(always)]
            move |port, index| {
                let gather = |places: Range<usize>| {
                    places.fold(0, |slot, i| slot | index.rotate_right(rotations[i]) as usize & 1 << i)
                };
                let slot = gather(0..2)
                    | if table.len() > 4 { gather(2..4) } else { 0 }
                    | if table.len() > 16 { gather(4..MAX_DIAGONAL_TARGETS) } else { 0 };
                port.store(index, port.product(&table[slot], port.load(index)));
            },
        );
    }
}
