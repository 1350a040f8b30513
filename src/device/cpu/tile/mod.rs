//! Passes: each thread takes a tile into its level 2 cache, does all the work on it there, and writes it back.
//!
//! The same idea serves one level down. A *trip* takes each *block* of the tile in turn into the level 1 cache, and
//! runs there every step that moves only the block's qubits. The buffer holds [`Planes`](super::simd::Planes) vectors.

mod execute;
mod instruction;
mod trips;

use super::scratch::{tile_qubits, with_scratch};
use super::simd::{Simd, dispatch};
use super::state::{CACHED_QUBITS, HostState, Shared};
use crate::coset::Span;
use crate::op::{MAX_DENSE_TARGETS, Op};
use crate::plan::{Costs, Pass, Permutation, Shape, Stage};
use crate::precision::Amp;
use crate::qubits::{Pattern, Qubits, bit, deposit, extract, lowest, members, odd, relabel};
use execute::{BlockCursor, Lookahead};
use instruction::{BlockInstruction, address};
use trips::Trip;

/// Below this size an Op costs less to run than to plan.
const MIN_QUBITS: u32 = 11;
/// A block fills half of the smallest level 1 cache.
const BLOCK_QUBITS: u32 = ((16 << 10) / size_of::<Amp>()).ilog2();
/// Memory moves in runs of at least this many qubits' amplitudes.
const RUN_QUBITS: u32 = (512 / size_of::<Amp>()).ilog2();
/// Tiles shrink to give every thread one, but no further than this.
const MIN_SHARED_TILE: u32 = 12;
/// A thread takes small tiles several at a time, up to this many qubits in all.
const TASK_QUBITS: u32 = 15;
/// A pass that sums has at most this many tasks, whatever the number of threads, which fixes the order of its sums.
const SUMMING_TASKS: u64 = 2048;

/// What to plan for, or None if Ops should run one by one.
pub fn shape(state: &HostState, moved: u64) -> Option<Shape> {
    if state.num_qubits < MIN_QUBITS {
        return None;
    }
    let share = state.num_qubits.saturating_sub(state.team.size.next_power_of_two().ilog2());
    // If few qubits move, a small tile keeps everything in the level 1 cache.
    let enough = RUN_QUBITS + moved.count_ones();
    let tile = share.clamp(MIN_SHARED_TILE, tile_qubits()).min(enough.max(BLOCK_QUBITS)).min(state.num_qubits);
    Some(Shape { effort: (share.saturating_sub(16) / 2).min(5), ..shape_with(state, tile) })
}

pub fn shape_with(state: &HostState, tile: u32) -> Shape {
    let held = (BLOCK_QUBITS - state.level.lanes().ilog2()).min(tile - RUN_QUBITS);
    Shape {
        tile,
        pinned: RUN_QUBITS,
        has_short_runs: false,
        held,
        sign_reach: usize::MAX,
        has_tile_signs: true,
        stretches_as_it_negates: false,
        has_logic: false,
        costs: Costs::ONLY_STAGES,
        dense: MAX_DENSE_TARGETS,
        chain: 3,
        permuted: tile - 1,
        summed: 8,
        effort: 0,
    }
}

pub fn run_pass(state: &HostState, pass: &Pass) {
    run_with(state, pass, None);
}

/// Also returns the sum of |amplitude|² over the tiles that run, for each value of `bins` as the pass stores them.
pub fn run_pass_summing(state: &HostState, pass: &Pass, bins: &Qubits) -> Vec<f64> {
    run_with(state, pass, Some(bins))
}

fn run_with(state: &HostState, pass: &Pass, bins: Option<&Qubits>) -> Vec<f64> {
    let work = trips::work_of(&pass.stages);
    let mut trips = trips::cut(state.level.lanes().ilog2(), pass.tile, pass.live, &work, &pass.destination);
    if let Some((bins, Trip { bins: slots, store: Some(store), .. })) = bins.zip(trips.last_mut()) {
        *slots = Some(bins.iter().map(|&qubit| trips::slot_of(qubit, store)).collect());
    }
    dispatch!(state.level, |simd| run(simd, state, pass.tile, pass.live, &trips, &|start| start))
}

/// One Op, which is not a swap, as a pass of its own. That reads each run of the state at a different time.
pub fn run_alone(state: &HostState, op: &Op) {
    let (tile, stages) = (op.moved() | lowest(BLOCK_QUBITS - 1), vec![Stage::Whole(Box::new(op.clone()))]);
    run_pass(state, &Pass { tile, live: Pattern::ANY, stages, destination: std::array::from_fn(|qubit| qubit as u8) });
}

pub fn permute(state: &HostState, permutation: &Permutation) {
    let to = |qubit: u8| permutation.destination[usize::from(qubit)];
    // Larger tiles move memory in longer runs.
    let mut tile = permutation.inner;
    for qubit in members(state.qubits()) {
        let larger = tile | bit(qubit) | bit(to(qubit));
        tile = if larger.count_ones() < tile_qubits() - 1 { larger } else { tile };
    }
    let trips = trips::cut(state.level.lanes().ilog2(), tile, Pattern::ANY, &[], &permutation.destination);
    dispatch!(state.level, |simd| run(simd, state, tile, Pattern::ANY, &trips, &|start| relabel(start, to)));
}

/// A trip, ready to run.
struct ReadyTrip<V> {
    instructions: Vec<BlockInstruction<V>>,
    /// Where each block starts: its slots, and its offset in the state if the trip goes there.
    blocks: Vec<(u64, u64)>,
}

impl<V> ReadyTrip<V> {
    fn new<S: Simd<Vector = V>>(simd: S, trip: &Trip, tile_qubits: u32) -> Self {
        let qubit = |slot: u8| trip.store.as_ref().or(trip.load.as_ref()).map_or(slot, |map| map[usize::from(slot)]);
        let mut slots: Vec<u8> = members(lowest(tile_qubits) & !trip.block & !(S::LANES as u64 - 1)).collect();
        slots.sort_by_key(|&slot| qubit(slot));
        let span = Span::new(&slots.into_iter().map(bit).collect::<Vec<_>>());
        let blocks = span.members(0, 0..span.len()).map(|(_, slots)| (slots, relabel(slots, qubit))).collect();
        Self { instructions: instruction::encode(simd, trip), blocks }
    }

    fn cost(&self) -> u64 {
        self.blocks.len() as u64 * self.instructions.iter().map(BlockInstruction::cost).sum::<u64>()
    }
}

/// Makes `trips` on every `live` tile, and returns any sums that they take. A tile that starts at index i is stored at
/// `partner(i)`, and that one at i.
#[inline(never)]
fn run<S: Simd>(
    simd: S,
    state: &HostState,
    tile: u64,
    live: Pattern,
    trips: &[Trip],
    partner: &(dyn Fn(u64) -> u64 + Sync),
) -> Vec<f64> {
    let (outside, tile_qubits) = (state.qubits() & !tile, tile.count_ones());
    let programs: Vec<_> = trips.iter().map(|trip| ReadyTrip::new(simd, trip, tile_qubits)).collect();
    let (cost, (last, others)) =
        (programs.iter().map(ReadyTrip::cost).sum(), programs.split_last().expect("there is a trip"));
    let make = |program: &ReadyTrip<S::Vector>,
                number: u64,
                home: u64,
                buffer: *mut u8,
                lookahead: &mut Lookahead,
                sums: &mut [f64]| {
        for &(slots, offset) in &program.blocks {
            let (buffer, home) = (buffer.wrapping_add(address(slots)), state.amps.at(home | offset));
            let block = BlockCursor { buffer, home, index: number << tile_qubits | slots, lookahead, sums };
            // SAFETY: the instructions stay within the buffer and the tile at `home`, which are this task's alone.
            unsafe { execute::run(simd, &program.instructions, block) };
        }
    };
    // Either task could do a pair of tiles. Choosing by parity spreads the pairs evenly over the threads.
    let homes_of = |number: u64| {
        let start = deposit(number, outside & !live.mask) | live.value & outside;
        let other = partner(start);
        (start == other || (start < other) == odd((start ^ other) & 0x5555_5555_5555_5555)).then_some([start, other])
    };
    let (count, room) = (1u64 << (outside & !live.mask).count_ones(), address(1 << tile_qubits));
    let num_bins = trips.last().and_then(|trip| trip.bins).map_or(0, |bins| 1 << bins.len());
    let batch = match num_bins {
        0 => (1 << TASK_QUBITS.saturating_sub(tile_qubits)).min(count.div_ceil(8 * state.team.size as u64)),
        _ => count.div_ceil(SUMMING_TASKS),
    };
    let mut partials = vec![0.0; count.div_ceil(batch) as usize * num_bins];
    let rows = Shared(partials.as_mut_ptr());
    let is_far = state.num_qubits > CACHED_QUBITS;

    state.team.for_each(count.div_ceil(batch), batch * cost / 2, |task| {
        with_scratch(2 * room / size_of::<Amp>(), |scratch| {
            let buffers = [0, room].map(|start| scratch.as_mut_ptr().cast::<u8>().wrapping_add(start));
            let mut sums = vec![0.0; num_bins];
            let mut own = (task * batch..count).filter_map(|number| Some((number, homes_of(number)?))).peekable();
            while let Some((_, homes)) = own.next_if(|&(number, _)| number < (task + 1) * batch) {
                let ahead = |start| Lookahead::new(state.amps.at(start), tile, cost);
                let mut ahead = own.peek().filter(|_| is_far).map_or([Lookahead::IDLE; 2], |next| next.1.map(ahead));
                let number = extract(homes[0], outside);
                let tiles = if homes[0] == homes[1] { 1 } else { 2 };
                for i in 0..tiles {
                    others
                        .iter()
                        .for_each(|program| make(program, number, homes[i], buffers[i], &mut ahead[i], &mut []));
                }
                (0..tiles).for_each(|i| make(last, number, homes[1 - i], buffers[i], &mut ahead[i], &mut sums));
            }
            // SAFETY: each task has a row of its own.
            unsafe { rows.at(task * num_bins as u64).copy_from(sums.as_ptr(), num_bins) };
        });
    });
    (0..num_bins).map(|bin| partials[bin..].iter().step_by(num_bins).sum()).collect()
}
