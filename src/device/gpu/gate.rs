//! One Op in one sweep, and diagonals of any width. An Op travels whole in its kernel's parameter.

use super::kernel::{GpuAmp, GpuC64, Kernel};
use super::walk::{Span, THREADS, bits, blocks_for, walker};
use super::{GpuBackend, dense};
use crate::device::WideOp;
use crate::error::Result;
use crate::op::{Action, Elements, MAX_DIAGONAL_TARGETS, Op};
use crate::precision::{Amp, C64, ONE, ZERO};
use crate::qubits::{Pattern, Qubits, bit, lowest};

static MIX_PAIRS: Kernel = walker!("gate.cu", "mixPairs", Pairs);
static MIX_LANES: Kernel = walker!("gate.cu", "mixLanes", Pairs);
static SCALE: Kernel = walker!("gate.cu", "scale", Scaling);
static DIAGONAL: Kernel = walker!("gate.cu", "diagonal", Diagonal);
static WIDE_DIAGONAL: Kernel = walker!("gate.cu", "wideDiagonal<false>", WideDiagonal);
static RAISED_DIAGONAL: Kernel = walker!("gate.cu", "wideDiagonal<true>", WideDiagonal);

pub(super) static KERNELS: &[&Kernel] = &[&MIX_PAIRS, &MIX_LANES, &SCALE, &DIAGONAL, &WIDE_DIAGONAL, &RAISED_DIAGONAL];

/// The amplitudes in one 32-byte sector of device memory.
const SECTOR: u64 = 32 / size_of::<Amp>() as u64;

#[repr(C)]
struct Pairs {
    matrix: [GpuAmp; 4],
    amps: u64,
    count: u64,
    first: Pattern,
    flip: u64,
    signs: u64,
}

#[repr(C)]
struct Scaling {
    factors: [GpuAmp; 2],
    amps: u64,
    count: u64,
    controls: Pattern,
    signs: u64,
}

#[repr(C)]
struct Selection {
    amps: u64,
    count: u64,
    indices: Span,
    entries: Span,
}

#[repr(C)]
struct Diagonal {
    entries: [GpuAmp; THREADS as usize],
    selection: Selection,
    num_entries: u64,
}
const _: () = assert!(1 << MAX_DIAGONAL_TARGETS <= THREADS);

#[repr(C)]
struct WideDiagonal {
    exponent: GpuC64,
    selection: Selection,
    entries: u64,
    conjugate: u64,
}

pub fn apply(state: &GpuBackend, op: &Op) -> Result<()> {
    assert!(op.touched() < state.len());
    let controls = op.controls;
    match &op.action {
        Action::Dense { targets, matrix } => match matrix[..].try_into() {
            Ok(matrix) => mix(state, controls, targets.mask(), 0, matrix),
            Err(_) => dense::apply(state, controls, targets, matrix),
        },
        Action::Diagonal { targets, entries } => diagonal(state, controls, *targets, entries.clone()),
        Action::Pauli { identity, term } if term.x == 0 => {
            scale(state, controls, term.z, [identity + term.coefficient, identity - term.coefficient])
        }
        Action::Pauli { identity, term } => {
            mix(state, controls, term.x, term.z, [*identity, term.factor_from(term.x), term.coefficient, *identity])
        }
        Action::Swap(a, b) => {
            let flip = bit(*a) | bit(*b);
            let first = Pattern { mask: controls.mask | flip, value: controls.value | bit(*a) };
            launch_pairs(state, &MIX_PAIRS, first, flip, 0, [ZERO, ONE, ONE, ZERO])
        }
    }
}

fn matches(state: &GpuBackend, pattern: Pattern) -> u64 {
    state.len() >> pattern.mask.count_ones()
}

/// The first of each pair has 0 for the highest qubit of `flip`.
fn mix(state: &GpuBackend, controls: Pattern, flip: u64, signs: u64, matrix: [C64; 4]) -> Result<()> {
    if flip < SECTOR && controls.mask.is_multiple_of(SECTOR) {
        return launch_pairs(state, &MIX_LANES, controls, flip, signs, matrix);
    }
    let first = Pattern { mask: controls.mask | 1 << flip.ilog2(), ..controls };
    launch_pairs(state, &MIX_PAIRS, first, flip, signs, matrix)
}

fn launch_pairs(
    state: &GpuBackend,
    kernel: &Kernel,
    first: Pattern,
    flip: u64,
    signs: u64,
    matrix: [C64; 4],
) -> Result<()> {
    let count = matches(state, first);
    let items = if first.mask & flip == 0 { count } else { 2 * count };
    let pairs = Pairs { matrix: matrix.map(GpuAmp::from), amps: state.address, count, first, flip, signs };
    // SAFETY: every qubit is the state's.
    unsafe { state.stream.launch(kernel, blocks_for(items), &pairs) }
}

fn scale(state: &GpuBackend, controls: Pattern, signs: u64, factors: [C64; 2]) -> Result<()> {
    let count = matches(state, controls);
    let scaling = Scaling { factors: factors.map(GpuAmp::from), amps: state.address, count, controls, signs };
    // SAFETY: every qubit is the state's.
    unsafe { state.stream.launch(&SCALE, blocks_for(count), &scaling) }
}

fn select(state: &GpuBackend, controls: Pattern, targets: &Qubits) -> Selection {
    let free = bits(lowest(state.num_qubits) & !controls.mask);
    let entries = Span::new(0, free.clone().map(|qubit| targets.gather(qubit)));
    Selection {
        amps: state.address,
        count: matches(state, controls),
        indices: Span::new(controls.value, free),
        entries,
    }
}

fn diagonal(state: &GpuBackend, mut controls: Pattern, mut targets: Qubits, mut entries: Elements) -> Result<()> {
    // A target with nothing but ones for one of its values is a control, which halves the memory touched.
    for (position, &target) in targets.clone().iter().enumerate().rev() {
        let half =
            |value| entries.iter().enumerate().filter(move |(i, _)| i >> position & 1 == value).map(|pair| *pair.1);
        if let Some(active) = (0..2).find(|value| half(1 - value).all(|entry| entry == ONE)) {
            entries = half(active).collect();
            targets = targets.iter().copied().filter(|&other| other != target).collect();
            controls = Pattern { mask: controls.mask | bit(target), value: controls.value | (active as u64) << target };
        }
    }
    if targets.len() <= 1 {
        return scale(state, controls, targets.mask(), [entries[0], entries[targets.len()]]);
    }
    let diagonal = Diagonal {
        entries: std::array::from_fn(|i| entries.get(i).map_or(GpuAmp::default(), |&entry| entry.into())),
        selection: select(state, controls, &targets),
        num_entries: entries.len() as u64,
    };
    // Each block first copies the entries, so with many of them it takes more amplitudes.
    let blocks = blocks_for(diagonal.selection.count);
    let blocks = (blocks >> targets.len().saturating_sub(5)).max(blocks.min(1024));
    // SAFETY: every qubit is the state's.
    unsafe { state.stream.launch(&DIAGONAL, blocks, &diagonal) }
}

pub fn wide_diagonal(state: &GpuBackend, op: &WideOp, exponent: C64) -> Result<()> {
    assert_eq!(op.elements.num_qubits as usize, op.targets.len());
    let entries = state.resident(&op.elements)?;
    let selection = select(state, op.controls, &op.targets);
    let blocks = blocks_for(selection.count);
    let diagonal = WideDiagonal {
        exponent: GpuC64(exponent),
        selection,
        entries: entries.address,
        conjugate: op.conjugate.into(),
    };
    // SAFETY: every qubit is the state's, and there is an entry for each value of the targets.
    unsafe { state.stream.launch(if exponent == ONE { &WIDE_DIAGONAL } else { &RAISED_DIAGONAL }, blocks, &diagonal) }
}
