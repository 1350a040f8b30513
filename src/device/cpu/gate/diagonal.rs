//! A diagonal on up to eight targets.

use super::{Factor, Kernel, combinations};
use crate::device::cpu::simd::Simd;
use crate::plan::simplify::implied_controls;
use crate::precision::C64;
use smallvec::SmallVec;

impl<S: Simd> Kernel<'_, S> {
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
        let (table, high, first_target) = (&table[..], &high[..], high[1].0);
        self.visit(
            0,
            0,
            #[inline(always)]
            move |port, index| {
                let (mut slot, mut weight) = (usize::from(index & first_target != 0), 2);
                while weight < high.len() {
                    slot |= if index & high[weight].0 == 0 { 0 } else { weight };
                    weight *= 2;
                }
                port.store(index, port.product(&table[slot], port.load(index)));
            },
        );
    }
}
