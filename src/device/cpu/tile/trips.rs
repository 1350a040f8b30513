//! Decides where each qubit lies during a pass, and cuts the pass into trips.
//!
//! Qubits lie in slots, the bits of an index into the thread's buffer. The lowest slots are a vector's lanes, and the
//! slots past the tile number the tiles. A qubit can be read anywhere, but moved only between vectors. So a trip that
//! must move a lane's qubit first exchanges it with the qubit that will be needed last, and does not exchange it back.

use super::{BLOCK_QUBITS, RUN_QUBITS};
use crate::op::Op;
use crate::plan::{Pair, Stage, Step};
use crate::qubits::{MAX_QUBITS, Pattern, Qubits, bit, lowest, members, relabel};

/// Indexed by qubit or by slot.
pub type Map = [u8; MAX_QUBITS];

pub fn slot_of(qubit: u8, qubits: &Map) -> u8 {
    qubits.iter().take_while(|&&other| other != qubit).count() as u8
}

/// What happens to each block of a tile, in the order of the fields.
pub struct Trip<'a> {
    /// The slots that tell a block's vectors apart.
    pub block: u64,
    /// If the block comes from the state, the qubit in each slot.
    pub load: Option<Map>,
    /// The amplitudes of the tile that are loaded. The others start as zero.
    pub live: Pattern,
    /// Pairs of a lane's slot and one of the block's.
    pub before: Vec<(u8, u8)>,
    /// Each qubit's slot during the work.
    pub slots: Map,
    pub work: &'a [TripItem<'a>],
    pub after: Vec<(u8, u8)>,
    /// If squared sizes are summed, the slots whose values choose the sum.
    pub bins: Option<Qubits>,
    /// If the block goes back to the state, the qubit that each slot becomes.
    pub store: Option<Map>,
}

#[derive(Clone, Copy)]
pub enum TripItem<'a> {
    Step(&'a Step),
    Pair(&'a Pair),
    Whole(&'a Op),
}

impl TripItem<'_> {
    fn moved(&self) -> u64 {
        match *self {
            Self::Step(
                &(Step::Rotation { target, .. }
                | Step::Shears { target, .. }
                | Step::Dense { target, .. }
                | Step::Flip { target, .. }),
            ) => bit(target),
            Self::Step(Step::Negate { .. } | Step::Phases { .. } | Step::Scale { .. }) => 0,
            Self::Pair(pair) => bit(pair.targets[0]) | bit(pair.targets[1]),
            Self::Whole(op) => op.moved(),
        }
    }
}

pub fn work_of(stages: &[Stage]) -> Vec<TripItem<'_>> {
    let mut work = Vec::new();
    for stage in stages {
        match stage {
            Stage::Registers { steps, .. } => work.extend(steps.iter().map(TripItem::Step)),
            Stage::Chain(pairs) => work.extend(pairs.iter().map(TripItem::Pair)),
            Stage::Logic(_) => unreachable!("the shape has no logic"),
            Stage::Whole(op) => work.push(TripItem::Whole(op)),
        }
    }
    work
}

/// The trips that do `work` and store each qubit of `tile` at its `destination`. Unless every qubit stays where it
/// is, the trip that stores is not the one that loads.
pub fn cut<'a>(
    lane_slots: u32,
    tile: u64,
    live: Pattern,
    mut work: &'a [TripItem<'a>],
    destination: &Map,
) -> Vec<Trip<'a>> {
    let mut cutter = TripCutter {
        lane_slots,
        tile,
        live: Pattern { mask: live.mask & tile, value: live.value & tile },
        destination,
        qubits: [0; MAX_QUBITS],
        trips: Vec::new(),
    };
    cutter.qubits.iter_mut().zip(members(tile).chain(members(!tile))).for_each(|(slot, qubit)| *slot = qubit);
    // Splitting two vectors into real and imaginary parts puts the qubit that told them apart in the first lane slot.
    cutter.qubits[..lane_slots as usize].rotate_right(1);

    // Memory is read in runs if the first block holds the qubits within one.
    let mut held = tile & lowest(RUN_QUBITS) & !lowest(lane_slots);
    loop {
        let mut count = 0;
        while let Some(next) = work.get(count)
            && (held == 0 || (held | next.moved()).count_ones() <= cutter.room().max(held.count_ones()))
        {
            (held, count) = (held | next.moved(), count + 1);
        }
        let (now, later) = work.split_at(count);
        cutter.trip(std::mem::take(&mut held), now, later);
        work = later;
        if work.is_empty() {
            return cutter.finish();
        }
    }
}

struct TripCutter<'a, 'b> {
    lane_slots: u32,
    tile: u64,
    live: Pattern,
    destination: &'b Map,
    /// The qubit in each slot.
    qubits: Map,
    trips: Vec<Trip<'a>>,
}

impl<'a> TripCutter<'a, '_> {
    /// How many slots a block has, unless one Op moves more.
    fn room(&self) -> u32 {
        self.tile.count_ones().min(BLOCK_QUBITS) - self.lane_slots
    }

    fn vector_slots(&self) -> u64 {
        lowest(self.tile.count_ones()) & !lowest(self.lane_slots)
    }

    fn qubit(&self, slot: u8) -> u8 {
        self.qubits[usize::from(slot)]
    }

    fn home(&self, slot: u8) -> u8 {
        self.destination[usize::from(self.qubit(slot))]
    }

    /// The qubits that would best be in a lane slot when the tile is stored. Any would do in the first.
    fn suits(&self, lane: u8, slot: u8) -> bool {
        if lane == 0 { u32::from(self.home(slot)) + 1 >= self.lane_slots } else { self.home(slot) + 1 == lane }
    }

    fn trip(&mut self, held: u64, work: &'a [TripItem<'a>], later: &[TripItem]) {
        assert!(held & !self.tile == 0, "a stage moves a qubit outside its tile");
        let mut load = self.trips.is_empty().then_some(self.qubits);
        let mut before = Vec::new();
        for lane in members(lowest(self.lane_slots)) {
            if held & bit(self.qubit(lane)) == 0 {
                continue;
            }
            let merit = |&slot: &u8| {
                let wait = later.iter().take_while(|work| work.moved() & bit(self.qubit(slot)) == 0).count();
                (wait, self.suits(lane, slot), self.suits(0, slot), std::cmp::Reverse(slot))
            };
            let idle = members(self.vector_slots()).filter(|&slot| held & bit(self.qubit(slot)) == 0);
            let slot = idle.max_by_key(merit).expect("a tile has a qubit to spare for each lane");
            self.qubits.swap(lane.into(), slot.into());
            match &mut load {
                // A vector is loaded whole or not at all.
                Some(load) if lane == 0 && self.live.mask & bit(self.qubits[0]) == 0 => load.swap(0, slot.into()),
                _ => before.push((lane, slot)),
            }
        }
        let mut slots = [0; MAX_QUBITS];
        self.qubits.iter().zip(0..).for_each(|(&qubit, slot)| slots[usize::from(qubit)] = slot);
        let block = relabel(held, |qubit| slots[usize::from(qubit)]);
        self.trips.push(Trip {
            block,
            load,
            live: self.live,
            before,
            slots,
            work,
            after: Vec::new(),
            bins: None,
            store: None,
        });
    }

    fn finish(mut self) -> Vec<Trip<'a>> {
        let in_run = members(self.vector_slots()).filter(|&slot| u32::from(self.home(slot)) < RUN_QUBITS);
        let run: u64 = in_run.map(bit).sum();
        let spare = members(run).max_by_key(|&slot| self.home(slot)).unwrap_or(self.lane_slots as u8);
        let (run, stays) = (run | bit(spare), self.destination.iter().zip(0..).all(|(&to, from)| to == from));
        let has_room = |last: &Trip| (last.block | run).count_ones() <= self.room() && (stays || last.load.is_none());
        if !self.trips.last().is_some_and(has_room) {
            self.trip(0, &[], &[]);
        }

        let mut after = Vec::new();
        for lane in members(lowest(self.lane_slots) & !1) {
            while let Some(slot) = members(lowest(self.tile.count_ones())).find(|&slot| self.suits(lane, slot))
                && slot != lane
            {
                // One lane's qubit reaches another by way of the block.
                let (lane, slot) = if u32::from(slot) < self.lane_slots { (slot, spare) } else { (lane, slot) };
                self.qubits.swap(lane.into(), slot.into());
                after.push((lane, slot));
            }
        }
        let store = std::array::from_fn(|slot| self.home(slot as u8));
        let (vector_slots, room) = (self.vector_slots(), self.room());
        let last = self.trips.last_mut().expect("there is a trip");
        (last.block, last.after, last.store) = (last.block | run, after, Some(store));

        for Trip { block, load, store, .. } in &mut self.trips {
            // Spare room lengthens the runs.
            let mut others: Vec<u8> = members(vector_slots & !*block).collect();
            others.sort_by_key(|&slot| store.or(*load).map_or(slot, |qubits| qubits[usize::from(slot)]));
            others.truncate(room.saturating_sub(block.count_ones()) as usize);
            *block |= others.into_iter().map(bit).sum::<u64>();
        }
        self.trips
    }
}
