//! The program of one tile pass, as `kernels/tile_program.cuh` reads it. It travels by value.

use crate::device::gpu::kernel::GpuAmp;
use crate::precision::Amp;
use bytemuck::Zeroable;

/// Declares constants, and lists them as macros for the kernel.
macro_rules! shared_with_kernel {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $value:expr;)+) => {
        $($(#[$doc])* pub const $name: $type = $value;)+

        pub const fn defines(size: TileSize) -> [(&'static str, u32); [$(stringify!($name)),+].len() + 3] {
            let groups = size.has_groups() as u32;
            [("TILE", size.tile() as u32), ("HELD", size.held() as u32), ("HAS_GROUPS", groups), $((stringify!($name), $name as u32)),+]
        }
    };
}

shared_with_kernel! {
    /// Each thread holds at most 2^this amplitudes, which take 128 registers.
    MAX_HELD: usize = if cfg!(feature = "f32") { 6 } else { 5 };
    /// Signs that differ between lanes keep a rotation's coefficients out of uniform registers. That slows fp64 FMAs,
    /// but in fp32 negating the amplitudes instead costs more.
    LANE_SIGNS: bool = cfg!(feature = "f32");

    MAX_THREAD_BITS: usize = 7;
    MAX_TENSOR_CHAIN: usize = MAX_HELD;
    MAX_PLAIN_CHAIN: usize = 3;
    /// The most qubits whose outcomes a pass sums.
    MAX_BINS: usize = 6;
    MAX_STAGES: usize = 40;
    MAX_GROUPS: usize = 64;
    MAX_INSTRUCTIONS: usize = 256;
    MAX_COEFFICIENTS: usize = 1024;
    /// A tile is loaded 16 bytes at a time, which is 2^this amplitudes. Smaller copies would queue for room in the cache.
    COPY_BITS: usize = (16 / size_of::<Amp>()).ilog2() as usize;
    /// The first seven values of [`swizzle`], in octal.
    SWIZZLE: u32 = 0o5763421;
    /// The coefficients that a row of a gate takes in a plain chain.
    ROW_WEIGHTS: usize = 6;
    /// The phases that depend on the thread are read this many at a time.
    TERM_BATCH: usize = 4;
    /// Phases cost about half as much when they ignore this many of the lowest register bits.
    SKIPPED_RATIOS: usize = 2;

    /// The kinds of stage. One in registers is 0. A matrix adds its targets, and a chain its gates.
    PAULI_STAGE: u32 = 1;
    DIAGONAL_STAGE: u32 = 2;
    MATRIX_STAGE: u32 = 2;
    CHAIN_STAGE: u32 = MATRIX_STAGE + MAX_HELD as u32;

    /// An instruction's code is 0 to end a stage. That of a rotation, or of a weight or phases on y, has its register
    /// bit set.
    /// Any other code is one of these kinds, plus the target's bit, shifted left by MAX_HELD.
    SCALE: u32 = 1;
    PHASES: u32 = SCALE + 1;
    FLIP: u32 = PHASES + 1;
    DENSE: u32 = FLIP + MAX_HELD as u32;

    /// A rotation's code also holds whether the next and the previous register bit are among its signs (for phases,
    /// whether they skip ratios),
    NEIGHBOUR_SHIFT: u32 = 14;
    /// and a weight's which other register bits are (for phases, their group).
    OPERAND_SHIFT: u32 = 16;
    /// Marks a rotation that is two shears.
    SHEARS: u32 = 1 << 12;
    /// Marks a weight, one that is phases, and one whose size is not 1.
    HAS_PHASES: u32 = 1 << 13;
    WEIGHS: u32 = 1 << 23;
    STRETCHES: u32 = 1 << 22;
    /// The bits from here on are zero.
    UNUSED_SHIFT: u32 = 24;
}

/// The builds of the kernel, for different amounts of shared memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TileSize {
    /// 64 KiB, three of which fit a multiprocessor from Ampere's data-centre cards on.
    #[default]
    Full,
    Half,
    /// Exactly 32 KiB, over as many threads as a full tile has, so that two fill 64 KiB and keep four SIMDs busy.
    Spread,
}

impl TileSize {
    pub const fn tile(self) -> usize {
        (0x1_0000 / size_of::<Amp>()).ilog2() as usize - !matches!(self, Self::Full) as usize
    }

    pub const fn held(self) -> usize {
        MAX_HELD - matches!(self, Self::Spread) as usize
    }

    pub const fn threads(self) -> u32 {
        1 << (self.tile() - self.held())
    }

    /// Whether the phases that are the same for a whole tile are multiplied once, into shared memory.
    pub const fn has_groups(self) -> bool {
        !matches!(self, Self::Spread)
    }

    pub const fn shared_bytes(self) -> usize {
        ((1 << self.tile()) + MAX_GROUPS * self.has_groups() as usize) * size_of::<Amp>()
    }
}

/// Memory moves in runs of 2^PINNED amplitudes, which is a cache line, or half of one in single precision.
pub const PINNED: usize = 3;
/// The tile's lowest bits that span shared memory's 128 bytes of banks.
pub const BANK_BITS: usize = 3 + COPY_BITS;
pub const LANE_BITS: usize = 5;

/// A set of a thread's amplitudes.
#[cfg(not(feature = "f32"))]
pub type AmpSet = u32;
#[cfg(feature = "f32")]
pub type AmpSet = u64;

#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C, align(16))]
pub struct GpuInstruction {
    pub code: u32,
    pub signs: u32,
    /// A rotation or a weight keeps its three reals here instead.
    pub operands: Operands,
}

#[derive(Clone, Copy, Default, bytemuck::Pod, Zeroable)]
#[repr(C)]
pub struct Operands {
    pub controls: u32,
    pub states: u32,
    pub selected: AmpSet,
    pub negated: AmpSet,
    pub first: u32,
    pub count: u32,
}

#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C)]
pub struct GpuStage {
    pub thread_slots: [u32; MAX_THREAD_BITS],
    pub register_slots: [u32; MAX_HELD],
    pub kind: u32,
    pub first: u32,
    pub num_gates: u32,
    pub first_word: u32,
    pub same_warps: u32,
    pub zero: u32,
}

/// Which amplitudes hold data.
#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C)]
pub struct Source {
    /// The bits of `who` that are 1 in every tile.
    pub fixed: u32,
    /// The threads that copy from memory, and which of their copies they make.
    pub controls: u32,
    pub states: u32,
    pub copies: u32,
}

/// The sums of |amplitude|² that a program takes.
#[derive(Clone, Copy, Default, Zeroable)]
#[repr(C)]
pub struct Sink {
    /// A row of sums for each warp of each block, or 0 if the program takes none.
    pub rows: u64,
    pub num_bins: u32,
    /// The bits of a sum's number that are register bits.
    pub held: u32,
    /// For each bit of a sum's number, the amplitudes in which it is 1, or else the bit of `who` that it is.
    pub ones: [AmpSet; MAX_BINS],
    pub who: [u32; MAX_BINS],
}

#[derive(Zeroable)]
#[repr(C)]
pub struct GpuProgram {
    pub state: u64,
    pub num_tiles: u64,
    pub outside: u64,
    pub source: Source,
    pub sink: Sink,
    pub load: [u64; MAX_THREAD_BITS + MAX_HELD],
    pub store: [u64; MAX_THREAD_BITS + MAX_HELD],
    pub num_stages: u32,
    pub num_groups: u32,
    pub loading: GpuStage,
    pub stages: [GpuStage; MAX_STAGES],
    pub groups: [u32; MAX_GROUPS],
    pub masks: [u32; MAX_COEFFICIENTS],
    pub instructions: [GpuInstruction; MAX_INSTRUCTIONS],
    pub coefficients: [GpuAmp; MAX_COEFFICIENTS],
}

/// The parts of a [`GpuProgram`] that are in use, which are usually a small share of it.
#[derive(Default)]
pub struct ProgramDraft {
    pub size: TileSize,
    /// The byte at which the first tile starts.
    pub start: u64,
    pub outside: u64,
    pub source: Source,
    pub sink: Sink,
    pub load: [u64; MAX_THREAD_BITS + MAX_HELD],
    pub store: [u64; MAX_THREAD_BITS + MAX_HELD],
    pub loading: GpuStage,
    pub stages: Vec<GpuStage>,
    pub groups: Vec<u32>,
    /// One for each coefficient.
    pub masks: Vec<u32>,
    pub instructions: Vec<GpuInstruction>,
    pub coefficients: Vec<GpuAmp>,
}

impl GpuProgram {
    pub fn fill(&mut self, state: u64, draft: &ProgramDraft) {
        fn copy<T: Copy>(to: &mut [T], from: &[T]) -> u32 {
            to[..from.len()].copy_from_slice(from);
            from.len() as u32
        }
        (self.state, self.num_tiles, self.outside) =
            (state + draft.start, 1 << draft.outside.count_ones(), draft.outside);
        (self.source, self.sink) = (draft.source, draft.sink);
        (self.load, self.store, self.loading) = (draft.load, draft.store, draft.loading);
        self.num_stages = copy(&mut self.stages, &draft.stages);
        self.num_groups = copy(&mut self.groups, &draft.groups);
        copy(&mut self.masks, &draft.masks);
        copy(&mut self.instructions, &draft.instructions);
        copy(&mut self.coefficients, &draft.coefficients);
    }
}
