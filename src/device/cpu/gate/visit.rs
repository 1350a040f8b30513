//! The order in which a lone gate visits the state, and how threads share it.

use super::{LoneGate, Port};
use crate::device::cpu::simd::{CACHE_LINE, Simd, prefetch};
use crate::device::cpu::state::{CACHED_QUBITS, Shared, next_subset};
use crate::precision::Amp;
use crate::qubits::{Pattern, deposit, lowest};
use crate::sys::pool::Direction;
use smallvec::SmallVec;
use std::cell::Cell;

/// Fetches cache lines ahead of their groups and in the order of their addresses. A kernel that hops about within a
/// page would otherwise lose a third of memory's speed.
struct Streams {
    /// The bits that every stream counts through, and the subset of them at which it starts.
    bits: u64,
    lead: u64,
    /// What tells the streams apart.
    offsets: SmallVec<[u64; 4]>,
    lines_per_burst: u64,
}

impl Streams {
    /// Amplitudes that differ only in these bits are in one cache line, and in one stream.
    const LINE: u64 = (CACHE_LINE / size_of::<Amp>() - 1) as u64;
    const NEAR: u64 = (8192 / size_of::<Amp>() - 1) as u64;

    fn new(within: u64, burst: u64, spread: u64, partner: u64) -> Self {
        let (near, far) = (spread & Self::NEAR & !Self::LINE, spread & !Self::NEAR);
        let offsets = match partner {
            0 => (0..1 << far.count_ones()).map(|stream| deposit(stream, far)).collect(),
            _ => [0, partner].into_iter().collect(),
        };
        let (bits, lines_per_burst) = ((within | near) & !Self::LINE, 1 << ((burst | near) & !Self::LINE).count_ones());
        // A stream stays a group's length ahead of what is being loaded, and 2 KiB more if it is the only one.
        let length = if near == 0 { 1 } else { 1 << (bits & lowest(near.ilog2() + 1)).count_ones() };
        Self { bits, lead: deposit(length + (32 >> far.count_ones()), bits), offsets, lines_per_burst }
    }

    /// Fetches a burst's worth from `ahead`, and returns where to go on.
    #[inline(always)]
    fn fetch(&self, amps: Shared<Amp>, first: u64, ahead: u64) -> u64 {
        let mut line = ahead;
        for offset in &self.offsets {
            line = ahead;
            for _ in 0..self.lines_per_burst {
                prefetch(amps.at((first | line) ^ offset));
                line = next_subset(line, self.bits);
            }
        }
        line
    }
}

impl<S: Simd> LoneGate<'_, S> {
    /// Calls `group` with the first index of each selected group of vectors that differ only in `spread`.
    /// If `partner` is not zero, a group is instead the two vectors whose indices differ by it.
    #[inline(always)]
    pub(super) fn visit(self, spread: u64, partner: u64, group: impl Fn(Port<S>, u64) + Copy + Sync) {
        thread_local! {
            static DIRECTION: Cell<Direction> = const { Cell::new(Direction::Up) };
        }
        let Self { simd, state, controls } = self;
        let low_controls = Pattern { mask: controls.mask & Self::LOW, value: controls.value & Self::LOW };
        let selected = if low_controls.mask == 0 { None } else { Some(self.lanes_where(low_controls)) };
        let port = Port { simd, amps: state.amps, selected };
        let free = state.qubits() & !(Self::LOW | controls.mask | spread);

        // Tasks of 2^10 to 2^15 amplitudes, and several for each thread.
        let qubits = (free | spread | Self::LOW).count_ones();
        let task_qubits = qubits.saturating_sub(3 + state.team.size.ilog2()).clamp(10, 15).min(qubits);
        let mut within = free;
        for _ in 0..(qubits - task_qubits).min(free.count_ones()) {
            within ^= 1 << within.ilog2();
        }
        // Groups are visited in bursts of eight, with the prefetching between them.
        let is_far = qubits > CACHED_QUBITS;
        let burst = if is_far { deposit(7, within) } else { within };
        let streams = is_far.then(|| Streams::new(within, burst, spread, partner & (!Streams::NEAR | controls.mask)));
        let task = |number: u64| {
            simd.enter(
                #[inline(always)]
                || {
                    // Copies, which no store can be suspected of changing.
                    let (group, port, within, burst, streams) = (group, port, within, burst, streams.as_ref());
                    let first = deposit(number, free ^ within) | controls.value & !Self::LOW;
                    let (mut offset, mut ahead) = (0, streams.map_or(0, |streams| streams.lead));
                    loop {
                        if let Some(streams) = streams {
                            ahead = streams.fetch(port.amps, first, ahead);
                        }
                        let mut step = 0;
                        loop {
                            group(port, first | offset | step);
                            step = next_subset(step, burst);
                            if step == 0 {
                                break;
                            }
                        }
                        offset = next_subset(offset, within ^ burst);
                        if offset == 0 {
                            break;
                        }
                    }
                },
            )
        };
        let direction = if free == within { Direction::Up } else { DIRECTION.replace(DIRECTION.get().reversed()) };
        state.team.for_each_in(direction, 1 << (free ^ within).count_ones(), 1 << task_qubits, &task);
    }
}
