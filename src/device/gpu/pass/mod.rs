//! Tile passes: the shape that the planner is given, and the launch of what it returns.

mod encode;
mod placement;
mod program;
#[cfg(test)]
mod tests;

pub(super) use program::ProgramDraft;

use super::GpuDevice;
use super::card::Card;
use super::kernel::{Kernel, sources};
use super::target::Vendor;
use crate::error::Result;
use crate::plan::{Costs, Pass, Shape};
use crate::precision::C64;
use crate::qubits::Qubits;
use bytemuck::Zeroable;
use encode::PassEncoder;
use program::{
    GpuProgram, LANE_BITS, LANE_SIGNS, MAX_BINS, MAX_PLAIN_CHAIN, MAX_TENSOR_CHAIN, PINNED, TileSize, defines,
};

/// A pass that sums keeps at most 2^this partial sums.
const PARTIAL_BITS: u32 = 20;

const fn kernel(size: TileSize, defines: &'static [(&'static str, u32)]) -> Kernel {
    let sources = sources![
        "tile_pass.cu",
        "tile_logic.cuh",
        "tile_matrices.cuh",
        "tile_phases.cuh",
        "tile_program.cuh",
        "tile_rotations.cuh",
        "tile_stages.cuh",
        "tile_steps.cuh"
    ];
    let kernel = Kernel::new::<GpuProgram>(sources, "tilePass", size.threads());
    kernel.shared_bytes(size.shared_bytes()).min_blocks(3).defines(defines)
}

static FULL: Kernel = kernel(TileSize::Full, &defines(TileSize::Full));
static HALF: Kernel =
    kernel(TileSize::Half, &defines(TileSize::Half)).only_for(|target| target.vendor == Vendor::Nvidia);
static SPREAD: Kernel =
    kernel(TileSize::Spread, &defines(TileSize::Spread)).only_for(|target| target.vendor == Vendor::Amd);

pub(super) static KERNELS: &[&Kernel] = &[&FULL, &HALF, &SPREAD];

/// A multiprocessor should hold two tiles, so that one moves while the other is worked on,
/// and have work for each SIMD unit. Half tiles would leave most of AMD's idle.
fn tile_size(card: &Card) -> TileSize {
    let blocks = |size: TileSize| card.max_shared_bytes / size.shared_bytes() as u32;
    match blocks(TileSize::Full) {
        2.. => TileSize::Full,
        _ if card.target.vendor == Vendor::Amd => TileSize::Spread,
        _ => TileSize::Half,
    }
}

fn has_tensor_cores(card: &Card, size: TileSize) -> bool {
    card.target.has_fp64_tensor_cores() && cfg!(not(feature = "f32")) && size != TileSize::Spread
}

pub(super) fn shape(card: &Card, num_qubits: u32) -> Shape {
    shape_with(card, num_qubits, tile_size(card))
}

fn shape_with(card: &Card, num_qubits: u32, size: TileSize) -> Shape {
    // A thread's index must fit the kernel's 32-bit masks. No GPU holds a state so large that it does not.
    let fits = num_qubits <= u32::BITS + size.held() as u32;
    Shape {
        tile: if fits { size.tile() as u32 } else { u64::BITS },
        pinned: PINNED as u32,
        // In single precision a run is already as short as one access to memory.
        has_short_runs: cfg!(not(feature = "f32")),
        held: size.held() as u32,
        sign_reach: 1,
        has_tile_signs: LANE_SIGNS,
        stretches_as_it_negates: LANE_SIGNS,
        has_logic: true,
        // In thousandths of a sweep, fitted to the times of an H100's passes.
        costs: Costs { stage: 57, step: 30, logic: 45, not: 8 },
        dense: size.held(),
        chain: if has_tensor_cores(card, size) { MAX_TENSOR_CHAIN } else { MAX_PLAIN_CHAIN },
        permuted: super::operations::walk::BLOCK_BITS,
        summed: MAX_BINS,
        // A pass takes about 10 µs for each 2^8 tiles.
        effort: match num_qubits.saturating_sub(TileSize::Full.tile() as u32) {
            0..=9 => 0,
            10..=12 => 1,
            13..=14 => 2,
            15 => 3,
            16 => 4,
            _ => 5,
        },
    }
}

/// One program, or several on the same tile if the pass overflows one.
pub(super) fn encode(card: &Card, num_qubits: u32, pass: &Pass) -> Vec<ProgramDraft> {
    encode_with(card, num_qubits, tile_size(card), pass, &Qubits::default())
}

fn encode_with(card: &Card, num_qubits: u32, size: TileSize, pass: &Pass, bins: &Qubits) -> Vec<ProgramDraft> {
    assert_eq!(pass.tile.count_ones() as usize, size.tile());
    PassEncoder::new(pass, num_qubits, size, has_tensor_cores(card, size)).run(bins)
}

pub(super) fn launch(state: &GpuDevice, drafts: &[ProgramDraft]) -> Result<()> {
    drafts.iter().try_for_each(|draft| launch_one(state, draft, draft.outside.count_ones()))
}

fn launch_one(state: &GpuDevice, draft: &ProgramDraft, block_bits: u32) -> Result<()> {
    let kernel = match draft.size {
        TileSize::Full => &FULL,
        TileSize::Half => &HALF,
        TileSize::Spread => &SPREAD,
    };
    let mut program = GpuProgram::zeroed();
    program.fill(state.address, draft);
    // SAFETY: every offset in the program is that of a qubit of this state, and any sink has rows for these blocks.
    unsafe { state.stream.launch(kernel, 1 << block_bits, &program) }
}

/// Runs `pass`, and returns the sum of |amplitude|² over the tiles that run, for each value of `bins` as it stores them.
pub(super) fn run_pass_summing(state: &GpuDevice, pass: &Pass, bins: &Qubits) -> Result<Vec<f64>> {
    let card = state.stream.device;
    launch_summing(state, encode_with(card, state.num_qubits, tile_size(card), pass, bins))
}

fn launch_summing(state: &GpuDevice, mut drafts: Vec<ProgramDraft>) -> Result<Vec<f64>> {
    let mut last = drafts.pop().expect("there is a program");
    let (warp_bits, bin_bits) = (last.size.threads().ilog2() - LANE_BITS as u32, last.sink.num_bins);
    let block_bits = last.outside.count_ones().min(PARTIAL_BITS - warp_bits - bin_bits);
    let bytes = (size_of::<C64>() as u64) << (block_bits + warp_bits + bin_bits);
    let rows = state.stream.scratch(bytes)?;
    state.stream.zero(rows.address, bytes)?;
    last.sink.rows = rows.address;
    launch(state, &drafts)?;
    launch_one(state, &last, block_bits)?;
    super::operations::reduce::add_rows(&state.stream, &rows, block_bits + warp_bits, bin_bits)
}
