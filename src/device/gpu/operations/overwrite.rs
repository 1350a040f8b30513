//! Gives a state new amplitudes from a formula, or from other states.

use super::reduce;
use super::walk::{GpuCoset, GpuTerm, blocks_for, walker};
use crate::device::gpu::amplitudes::GpuDevice;
use crate::device::gpu::kernel::{GpuC64, Kernel};
use crate::device::{Amps, Coset, Fill, Operand};
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{C64, ONE, ZERO};

/// How many states one launch combines.
const MAX_SOURCES: usize = 3;

macro_rules! overwriter {
    ($entry:literal, $parameter:ty) => {
        walker!("overwrite.cu", $entry, $parameter).defines(&[("MAX_SOURCES", MAX_SOURCES as u32)])
    };
}

static CONSTANT: Kernel = overwriter!("fillConstant", Filling);
static RAMP: Kernel = overwriter!("fillRamp", Filling);
static GAUSSIAN: Kernel = overwriter!("fillGaussian", Filling);
static IMAGE: Kernel = overwriter!("fillImage", ImageFilling);
static OUTER_PRODUCT: Kernel = overwriter!("addOuterProduct", OuterProduct);
static COMBINE: [Kernel; MAX_SOURCES] = [
    overwriter!("combine<1>", Combination),
    overwriter!("combine<2>", Combination),
    overwriter!("combine<3>", Combination),
];

pub static KERNELS: &[&Kernel] =
    &[&CONSTANT, &RAMP, &GAUSSIAN, &IMAGE, &OUTER_PRODUCT, &COMBINE[0], &COMBINE[1], &COMBINE[2]];

#[repr(C)]
struct Filling {
    value: GpuC64,
    amps: u64,
    count: u64,
    first: u64,
    seed: u64,
}

#[repr(C)]
struct ImageFilling {
    amps: u64,
    terms: u64,
    runs: u64,
    count: u64,
    member_bits: u64,
    coset: GpuCoset,
}

#[derive(Default)]
#[repr(C)]
struct Combination {
    factors: [GpuC64; MAX_SOURCES],
    sources: [u64; MAX_SOURCES],
    amps: u64,
    count: u64,
}

#[repr(C)]
struct OuterProduct {
    own: GpuC64,
    factor: GpuC64,
    amps: u64,
    rows: u64,
    columns: u64,
    count: u64,
    row_bits: u64,
}

pub fn fill(state: &GpuDevice, fill: &Fill) -> Result<()> {
    let (kernel, value, first, seed) = match *fill {
        Fill::Constant(value) => (&CONSTANT, value, 0, 0),
        Fill::Ramp { first } => (&RAMP, ZERO, first, 0),
        Fill::Gaussian { seed, first } => (&GAUSSIAN, ZERO, first, seed),
        Fill::Image { sum: [], .. } => (&CONSTANT, ZERO, 0, 0),
        Fill::Image { of, sum } => return image(state, of, sum),
    };
    let filling = Filling { value: GpuC64(value), amps: state.address, count: state.len(), first, seed };
    // SAFETY: the kernel writes the state and nothing else.
    unsafe { state.stream.launch(kernel, blocks_for(state.len()), &filling) }
}

fn image(state: &GpuDevice, of: &Coset, sum: &[PauliTerm]) -> Result<()> {
    assert!(sum.iter().all(|term| reduce::reach(of, &[term.x]) < state.len()));
    // Terms whose masks differ by generators land on the same amplitudes, so one thread must add them up.
    let shift = |term: &&PauliTerm| of.generators.iter().fold(term.x, |x, generator| x.min(x ^ generator));
    let mut sorted: Vec<&PauliTerm> = sum.iter().collect();
    sorted.sort_by_cached_key(shift);
    let mut end = 0;
    let run = |terms: &[&PauliTerm]| {
        end += terms.len() as u64;
        [shift(&terms[0]), end - terms.len() as u64, end]
    };
    let runs: Vec<[u64; 3]> = sorted.chunk_by(|a, b| shift(a) == shift(b)).map(run).collect();
    let (member_bits, count) = (of.generators.len() as u64, (runs.len() as u64) << of.generators.len());
    let terms = state.stream.scratch_from(&sorted.into_iter().map(GpuTerm::from).collect::<Vec<_>>())?;
    let runs = state.stream.scratch_from(&runs)?;
    let coset = GpuCoset::new(of.base, of.generators.iter().copied());
    let image =
        ImageFilling { amps: state.address, terms: terms.address, runs: runs.address, count, member_bits, coset };
    fill(state, &Fill::Constant(ZERO))?;
    // SAFETY: the indices were checked above.
    unsafe { state.stream.launch(&IMAGE, blocks_for(count), &image) }
}

pub fn combine(state: &GpuDevice, mut own: C64, others: &[(C64, Operand)]) -> Result<()> {
    // Host operands go first, so that nothing has changed if there is no room to bring them over.
    let mut on_gpu = Vec::new();
    for (factor, other) in others {
        assert_eq!(other.local_qubits(), state.num_qubits);
        match other.amps {
            Amps::Gpu(slice) => on_gpu.push((*factor, slice.address)),
            Amps::Host(_) => {
                state.zip(other, |part, address| accumulate(part, own, &[(*factor, address)]))?;
                own = ONE;
            }
        }
    }
    accumulate(state, own, &on_gpu)
}

/// state = own · state + Σ factor · source, for sources at device addresses.
fn accumulate(state: &GpuDevice, mut own: C64, mut sources: &[(C64, u64)]) -> Result<()> {
    if own == ZERO && sources.is_empty() {
        return fill(state, &Fill::Constant(ZERO));
    }
    while own != ONE || !sources.is_empty() {
        let kept = (own != ZERO).then_some((own, state.address));
        let batch;
        (batch, sources) = sources.split_at(sources.len().min(MAX_SOURCES - kept.iter().len()));
        let mut combination = Combination { amps: state.address, count: state.len(), ..Default::default() };
        for (i, &(factor, address)) in kept.iter().chain(batch).enumerate() {
            (combination.factors[i], combination.sources[i]) = (GpuC64(factor), address);
        }
        let kernel = &COMBINE[kept.iter().len() + batch.len() - 1];
        // SAFETY: every source is as long as the state.
        unsafe { state.stream.launch(kernel, blocks_for(state.len()), &combination)? };
        own = ONE;
    }
    Ok(())
}

pub fn add_outer_product(state: &GpuDevice, own: C64, factor: C64, rows: &Operand, columns: &Operand) -> Result<()> {
    assert_eq!(rows.num_qubits + columns.num_qubits, state.num_qubits);
    let row_bits = rows.num_qubits.into();
    let (rows, columns) = (state.resident(rows)?, state.resident(columns)?);
    let product = OuterProduct {
        own: GpuC64(own),
        factor: GpuC64(factor),
        amps: state.address,
        rows: rows.address,
        columns: columns.address,
        count: state.len(),
        row_bits,
    };
    // SAFETY: the sizes were checked above.
    unsafe { state.stream.launch(&OUTER_PRODUCT, blocks_for(state.len()), &product) }
}
