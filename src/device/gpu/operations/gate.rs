//! One Op in one sweep, and diagonals of any width. An Op travels whole in its kernel's parameter.

use super::walk::{Site, THREADS, blocks_for, walker};
use super::{dense, overwrite};
use crate::device::gpu::amplitudes::GpuDevice;
use crate::device::gpu::kernel::{GpuAmp, GpuC64, Kernel};
use crate::device::{Fill, WideOp};
use crate::error::Result;
use crate::op::{Action, Op};
use crate::plan::simplify::implied_controls;
use crate::precision::{Amp, C64, ONE, ZERO};
use crate::qubits::{Pattern, Qubits, bit, deposit, members};

static MIX_PAIRS: Kernel = walker!("gate.cu", "mixPairs", Pairs);
static MIX_LANES: Kernel = walker!("gate.cu", "mixLanes", Pairs);
static SCALE: Kernel = walker!("gate.cu", "scale", Scaling);
static DIAGONAL: Kernel = walker!("gate.cu", "diagonal", Diagonal);
static WIDE_DIAGONAL: Kernel = walker!("gate.cu", "wideDiagonal<false>", WideDiagonal);
static RAISED_DIAGONAL: Kernel = walker!("gate.cu", "wideDiagonal<true>", WideDiagonal);

pub static KERNELS: &[&Kernel] = &[&MIX_PAIRS, &MIX_LANES, &SCALE, &DIAGONAL, &WIDE_DIAGONAL, &RAISED_DIAGONAL];

/// The amplitudes in one 32-byte sector of device memory.
const SECTOR: u64 = 32 / size_of::<Amp>() as u64;

/// A diagonal with more entries takes two launches, so that the parameter is small enough for any card.
const MAX_ENTRIES: usize = 128;

/// A power costs more than a sweep. For so many amplitudes, a diagonal this narrow is raised on its own.
const MIN_AMPS_TO_RAISE_FIRST: u64 = 1 << 18;
const MAX_RAISED_FIRST_QUBITS: u32 = 16;

#[repr(C)]
struct Pairs {
    at: Site,
    matrix: [GpuAmp; 4],
    count: u64,
    first: Pattern,
    signs: u64,
}

#[repr(C)]
struct Scaling {
    at: Site,
    factors: [GpuAmp; 2],
    count: u64,
}

#[repr(C)]
struct Selection {
    at: Site,
    count: u64,
    entry_of_item: [u64; 4],
}

#[repr(C)]
struct Diagonal {
    selection: Selection,
    entries: [GpuAmp; MAX_ENTRIES],
}

#[repr(C)]
struct WideDiagonal {
    selection: Selection,
    exponent: GpuC64,
    entries: u64,
    conjugate: u64,
}

pub fn apply(state: &GpuDevice, op: &Op) -> Result<()> {
    assert!(op.touched() < state.len());
    let controls = op.controls;
    match &op.action {
        Action::Dense { targets, matrix } => match matrix[..].try_into() {
            Ok(matrix) => mix(state, controls, targets.mask(), 0, matrix),
            Err(_) => dense::apply(state, controls, &targets.resized(), matrix),
        },
        Action::Diagonal { targets, entries } => {
            diagonal(state, implied_controls(controls, targets, entries), &targets.resized(), entries)
        }
        Action::Pauli { identity, term } if term.x == 0 => {
            scale(state, controls, term.z, [identity + term.coefficient, identity - term.coefficient])
        }
        Action::Pauli { identity, term } => {
            mix(state, controls, term.x, term.z, [*identity, term.factor_from(term.x), term.coefficient, *identity])
        }
        Action::Swap(a, b) => {
            let flip = bit(*a) | bit(*b);
            launch_pairs(state, controls, Pattern { mask: flip, value: bit(*a) }, flip, 0, [ZERO, ONE, ONE, ZERO])
        }
    }
}

fn matches(state: &GpuDevice, pattern: Pattern) -> u64 {
    state.len() >> pattern.mask.count_ones()
}

/// The first of each pair has 0 for the highest qubit of `flip`.
fn mix(state: &GpuDevice, controls: Pattern, flip: u64, signs: u64, matrix: [C64; 4]) -> Result<()> {
    let is_by_lanes = flip < SECTOR && controls.mask.is_multiple_of(SECTOR);
    let first = Pattern { mask: if is_by_lanes { 0 } else { 1 << flip.ilog2() }, value: 0 };
    launch_pairs(state, controls, first, flip, signs, matrix)
}

/// With no pattern for the `first` of each pair, each half has a lane of its own.
fn launch_pairs(
    state: &GpuDevice,
    controls: Pattern,
    first: Pattern,
    flip: u64,
    signs: u64,
    matrix: [C64; 4],
) -> Result<()> {
    let count = matches(state, controls) >> first.mask.count_ones();
    let (kernel, items) = if first.mask == 0 { (&MIX_LANES, count) } else { (&MIX_PAIRS, 2 * count) };
    let at = Site::new(state.address, controls, members(flip).collect());
    let pairs = Pairs { at, matrix: matrix.map(GpuAmp::from), count, first, signs };
    // SAFETY: every qubit is the state's.
    unsafe { state.stream.launch(kernel, blocks_for(items), &pairs) }
}

fn scale(state: &GpuDevice, controls: Pattern, signs: u64, factors: [C64; 2]) -> Result<()> {
    let (at, count) = (Site::new(state.address, controls, members(signs).collect()), matches(state, controls));
    // SAFETY: every qubit is the state's.
    unsafe {
        state.stream.launch(&SCALE, blocks_for(count), &Scaling { at, factors: factors.map(GpuAmp::from), count })
    }
}

fn select(state: &GpuDevice, controls: Pattern, targets: Qubits) -> Selection {
    let entry_of_item = [0, 1, 2, 3].map(|item| targets.gather(deposit(item * u64::from(THREADS), !controls.mask)));
    Selection { at: Site::new(state.address, controls, targets), count: matches(state, controls), entry_of_item }
}

/// The `controls` may cover some of the targets.
fn diagonal(state: &GpuDevice, controls: Pattern, targets: &Qubits, entries: &[C64]) -> Result<()> {
    let open: Qubits = members(targets.mask() & !controls.mask).collect();
    let entry = |number: usize| entries[targets.gather(controls.value | open.scatter(number as u64)) as usize];
    if open.len() <= 1 {
        return scale(state, controls, open.mask(), [entry(0), entry(1)]);
    }
    if 1 << open.len() > MAX_ENTRIES {
        let top = bit(open[open.len() - 1]);
        let half = |value| Pattern { mask: controls.mask | top, value: controls.value | value };
        return [0, top].into_iter().try_for_each(|value| diagonal(state, half(value), targets, entries));
    }
    let mut diagonal = Diagonal { selection: select(state, controls, open), entries: [GpuAmp::default(); _] };
    (0..1 << open.len()).for_each(|number| diagonal.entries[number] = entry(number).into());
    // Each block first copies the entries, so with many of them it takes more amplitudes.
    let blocks = blocks_for(diagonal.selection.count);
    let blocks = (blocks >> open.len().saturating_sub(5)).max(blocks.min(1024));
    // SAFETY: every qubit is the state's.
    unsafe { state.stream.launch(&DIAGONAL, blocks, &diagonal) }
}

pub fn wide_diagonal(state: &GpuDevice, op: &WideOp, exponent: C64) -> Result<()> {
    assert_eq!(op.elements.num_qubits as usize, op.targets.len());
    let (entries, width) = (state.resident(&op.elements)?, op.elements.num_qubits);
    if exponent == ONE || matches(state, op.controls) < MIN_AMPS_TO_RAISE_FIRST || width > MAX_RAISED_FIRST_QUBITS {
        return multiply(state, select(state, op.controls, op.targets), entries.address, exponent, op.conjugate);
    }
    let scratch = state.stream.scratch((size_of::<Amp>() as u64) << width)?;
    let raised = state.over(&scratch, width);
    overwrite::fill(&raised, &Fill::Constant(ONE))?;
    multiply(&raised, select(&raised, Pattern::ANY, (0..width as u8).collect()), entries.address, exponent, false)?;
    multiply(state, select(state, op.controls, op.targets), scratch.address, ONE, op.conjugate)
}

fn multiply(state: &GpuDevice, selection: Selection, entries: u64, exponent: C64, conjugate: bool) -> Result<()> {
    let blocks = blocks_for(selection.count);
    let diagonal = WideDiagonal { exponent: GpuC64(exponent), selection, entries, conjugate: conjugate.into() };
    // SAFETY: every qubit is the state's, and there is an entry for each value of the targets.
    unsafe { state.stream.launch(if exponent == ONE { &WIDE_DIAGONAL } else { &RAISED_DIAGONAL }, blocks, &diagonal) }
}
