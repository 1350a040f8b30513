//! What the planner hands to a device.
//!
//! Every qubit here is a bit of the stored index as it is when the sweep starts. Between sweeps the qubits may be
//! out of order, and the amplitudes may be off by a diagonal factor; the last sweep has put both right.

use crate::op::{Action, Op};
use crate::precision::C64;
use crate::qubits::{MAX_QUBITS, Pattern, Qubits};

/// What the planner knows of a device.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// A tile is 2^tile amplitudes. A smaller state gets no passes.
    pub tile: u32,
    /// Every tile includes this many of the lowest qubits, so that memory moves in runs.
    pub pinned: u32,
    /// Whether a tile may leave out the highest of them after all. Runs of half the length take about 5/4 of the time.
    pub has_short_runs: bool,
    /// How many qubits a stage holds in registers. At most `tile - pinned`.
    pub held: u32,
    /// A rotation's signs may name the held qubits this near its target, counting round the end of the list,
    pub sign_reach: usize,
    /// and, if this is set, the rest of the tile. They may always name the qubits outside it.
    pub has_tile_signs: bool,
    /// Whether a rotation that follows a [`Step::Negate`] can stretch at no cost.
    pub stretches_as_it_negates: bool,
    /// Whether it runs [`Stage::Logic`].
    pub has_logic: bool,
    pub costs: Costs,
    /// The most targets of a matrix in a pass.
    pub dense: usize,
    /// The most gates in a [`Stage::Chain`].
    pub chain: usize,
    /// The most qubits in [`Permutation::inner`].
    pub permuted: u32,
    /// The most qubits whose outcomes a pass can sum while it stores.
    pub summed: usize,
    /// How hard to search, from 0 (greedy, for passes of microseconds) to 5 (passes of 10 ms, planned meanwhile).
    pub effort: u32,
}

/// What the parts of a pass cost a device, in any one unit.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// A stage with no work.
    pub stage: usize,
    /// A [`Step::Flip`], or [`Step::Phases`] on one target.
    pub step: usize,
    /// A [`Stage::Logic`] with no NOTs, and each NOT in one.
    pub logic: usize,
    pub not: usize,
}

impl Costs {
    pub const ONLY_STAGES: Self = Self { stage: 1, step: 0, logic: 0, not: 0 };
}

impl Shape {
    /// Whether a pass can run `op`.
    pub fn admits(&self, op: &Op) -> bool {
        let is_too_wide = matches!(&op.action, Action::Dense { targets, .. } if targets.len() > self.dense);
        op.moved().count_ones() <= self.tile - self.pinned && !is_too_wide
    }
}

/// One trip of the state through memory.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "sweeps are consumed one at a time")]
pub enum Sweep {
    /// An Op that has nothing to share a pass with, or moves more qubits than a tile holds.
    Alone(Op),
    Pass(Pass),
    Permute(Permutation),
}

/// Loads each tile, runs the stages on it, and stores it.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Exactly [`Shape::tile`] qubits.
    pub tile: u64,
    /// Only the amplitudes that match hold data. The others count as zero, and their memory is never read. A tile with
    /// no match is skipped, and any other is stored whole. The mask has no pinned qubit.
    pub live: Pattern,
    pub stages: Vec<Stage>,
    /// Where each qubit is stored. Only the tile's qubits change places, among themselves.
    pub destination: [u8; MAX_QUBITS],
}

/// Only moves amplitudes.
#[derive(Clone, Debug)]
pub struct Permutation {
    /// These qubits, the pinned ones among them, change places in any way. The others stay, or change places in twos.
    pub inner: u64,
    pub destination: [u8; MAX_QUBITS],
}

/// One trip of a tile through registers. What it moves is in the tile; what it only reads may be anywhere.
#[derive(Clone, Debug)]
pub enum Stage {
    /// Steps whose targets are all in `held`: exactly [`Shape::held`] qubits.
    Registers { held: Qubits, steps: Vec<Step> },
    /// Each gate after the first shares one qubit with the gate before it, and its other qubit is new to the chain.
    Chain(Vec<Pair>),
    /// A run of NOTs. It only permutes the tile, so it can share its trip with a stage in registers that follows it.
    Logic(Vec<Not>),
    /// Any other Op. It is never a swap.
    Whole(Box<Op>),
}

/// Flips every one of `targets` where the controls match.
#[derive(Clone, Copy, Debug)]
pub struct Not {
    pub targets: u64,
    pub controls: Pattern,
}

/// A two-qubit gate with no controls.
#[derive(Clone, Debug)]
pub struct Pair {
    pub targets: [u8; 2],
    pub matrix: [C64; 16],
}

/// Below, x and y are the amplitudes where the target is 0 and 1.
#[derive(Clone, Debug)]
pub enum Step {
    /// y *= 2^stretch · (1 + i·tangent), then (x, y) = (x + s·upper·y, y + s·lower·x): three FMAs for each amplitude
    /// when `stretch` is 0, as it mostly is. s is -1 where an odd number of the qubits in `signs` are 1.
    Rotation { target: u8, stretch: i8, tangent: f64, upper: f64, lower: f64, signs: u64 },
    /// x += s·upper·y, and then y += s·lower·x: two FMAs for each amplitude.
    Shears { target: u8, upper: f64, lower: f64, signs: u64 },
    /// Negates y where an odd number of the qubits in `signs` are 1.
    Negate { target: u8, signs: u64 },
    /// Multiplies y, or every amplitude if there is no target, by each factor whose qubits are all 1. No factor is
    /// zero. No term names the target.
    Phases { target: Option<u8>, terms: Vec<(u64, C64)> },
    /// A row-major matrix.
    Dense { target: u8, controls: Pattern, matrix: [C64; 4] },
    /// Exchanges x and y.
    Flip { target: u8, controls: Pattern },
    /// Multiplies by `factors[1]` where an odd number of the qubits in `signs` are 1, and by `factors[0]` elsewhere.
    Scale { controls: Pattern, signs: u64, factors: [C64; 2] },
}
