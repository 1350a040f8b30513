//! Tile passes: the shape that the planner is given, and the launch of what it returns.

mod encode;
mod layout;
mod program;
#[cfg(test)]
mod tests;

pub(super) use program::Draft;

use super::GpuBackend;
use super::driver::Device;
use super::kernel::{Kernel, sources};
use crate::error::Result;
use crate::plan::{Pass, Shape, Signs};
use crate::precision::{Amp, C64};
use crate::qubits::Qubits;
use bytemuck::Zeroable;
use encode::Encoder;
use program::{HELD, MAX_GROUPS, MAX_PLAIN_CHAIN, MAX_TENSOR_CHAIN, PINNED, Program, TENSOR_ARCHITECTURE, defines};

/// 64 KiB, three of which fit a multiprocessor from Ampere's data-centre cards on.
const TILE: usize = (0x1_0000 / size_of::<Amp>()).ilog2() as usize;
/// Above this, a thread's index no longer fits the kernel's 32-bit masks. No GPU holds so large a state.
const MAX_QUBITS: u32 = 32 + HELD as u32;

/// A pass that sums keeps at most 2^this partial sums.
const PARTIAL_BITS: u32 = 20;

const fn shared_bytes(tile: usize) -> usize {
    ((1 << tile) + MAX_GROUPS) * size_of::<Amp>()
}

const fn kernel(tile: usize, defines: &'static [(&'static str, u32)]) -> Kernel {
    let sources = sources![
        "tile_pass.cu",
        "tile_matrices.cuh",
        "tile_program.cuh",
        "tile_rotations.cuh",
        "tile_stages.cuh",
        "tile_steps.cuh"
    ];
    let kernel = Kernel::new::<Program>(sources, "tilePass", 1 << (tile - HELD));
    kernel.shared_bytes(shared_bytes(tile)).min_blocks(3).defines(defines)
}

static FULL: Kernel = kernel(TILE, &defines(TILE));
/// For cards whose shared memory holds fewer than two full tiles.
static HALF: Kernel = kernel(TILE - 1, &defines(TILE - 1));

pub(super) static KERNELS: &[&Kernel] = &[&FULL, &HALF];

fn has_tensor_cores(device: &Device) -> bool {
    device.target.architecture == TENSOR_ARCHITECTURE && cfg!(not(feature = "f32"))
}

pub(super) fn shape(device: &Device, num_qubits: u32) -> Shape {
    let tile = if device.max_shared_bytes as usize >= 2 * shared_bytes(TILE) { TILE } else { TILE - 1 } as u32;
    Shape {
        tile: if num_qubits > MAX_QUBITS { u64::BITS } else { tile },
        pinned: PINNED as u32,
        held: HELD as u32,
        signs: if program::LANE_SIGNS { Signs::NotHeld } else { Signs::OutsideTile },
        chain: if has_tensor_cores(device) { MAX_TENSOR_CHAIN } else { MAX_PLAIN_CHAIN },
        permuted: super::walk::BLOCK_BITS,
        summed: program::MAX_BINS,
        // A pass takes about 10 µs for each 2^8 tiles.
        effort: match num_qubits.saturating_sub(TILE as u32) {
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
pub(super) fn encode(device: &Device, num_qubits: u32, pass: &Pass) -> Vec<Draft> {
    Encoder::new(pass, num_qubits, has_tensor_cores(device)).run(&Qubits::default())
}

pub(super) fn launch(state: &GpuBackend, drafts: &[Draft]) -> Result<()> {
    drafts.iter().try_for_each(|draft| launch_one(state, draft, draft.outside.count_ones()))
}

fn launch_one(state: &GpuBackend, draft: &Draft, block_bits: u32) -> Result<()> {
    let kernel = if draft.tile_qubits == TILE { &FULL } else { &HALF };
    let mut program = Program::zeroed();
    program.fill(state.address, draft);
    // SAFETY: every offset in the program is that of a qubit of this state, and any sink has rows for these blocks.
    unsafe { state.stream.launch(kernel, 1 << block_bits, &program) }
}

/// Runs `pass`, and returns the sum of |amplitude|² over the tiles that run, for each value of `bins` as it stores them.
pub(super) fn run_pass_summing(state: &GpuBackend, pass: &Pass, bins: &Qubits) -> Result<Vec<f64>> {
    let mut drafts = Encoder::new(pass, state.num_qubits, has_tensor_cores(state.stream.device)).run(bins);
    let mut last = drafts.pop().expect("there is a program");
    let (warp_bits, bin_bits) = ((last.tile_qubits - HELD - program::LANE_BITS) as u32, bins.len() as u32);
    let block_bits = last.outside.count_ones().min(PARTIAL_BITS - warp_bits - bin_bits);
    let bytes = (size_of::<C64>() as u64) << (block_bits + warp_bits + bin_bits);
    let rows = state.stream.scratch(bytes)?;
    state.stream.zero(rows.address, bytes)?;
    last.sink.rows = rows.address;
    launch(state, &drafts)?;
    launch_one(state, &last, block_bits)?;
    super::reduce::add_rows(&state.stream, &rows, block_bits + warp_bits, bin_bits)
}
