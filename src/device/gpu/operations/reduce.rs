//! Sums. Their order depends only on their shape, never on the device or on timing.

use super::walk::{GpuCoset, GpuTerm, THREAD_BITS, bits, walker};
use crate::device::gpu::amplitudes::GpuDevice;
use crate::device::gpu::kernel::{GpuC64, Kernel};
use crate::device::gpu::stream::{Scratch, Stream};
use crate::device::{Coset, Measure, Operand, span_member};
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::lowest;

/// A large sum is spread over 2^this blocks, and a second launch adds up their results.
const BLOCK_BITS: usize = 12;
/// A thread adds at least 2^this terms, so that a small sum needs no second launch.
const MIN_SERIAL_BITS: usize = 4;
/// Bins come back to the host 2^this at a time.
const RETURNED_BITS: usize = 22;

macro_rules! reducer {
    ($summand:literal) => {
        walker!("reduce.cu", concat!("reduce<", $summand, ">"), Summation)
    };
}

static PARTIAL: Kernel = reducer!("Partial");
static VALUE: Kernel = reducer!("Value");
static NORM: Kernel = reducer!("Norm");
static OVERLAP: Kernel = reducer!("Overlap");
static DISTANCE: Kernel = reducer!("Distance");
static SANDWICH: Kernel = reducer!("Sandwich");
static IMAGE: Kernel = reducer!("Image");
static WEIGHTED_VALUE: Kernel = reducer!("Weighted<Value, true>");
static WEIGHTED_NORM: Kernel = reducer!("Weighted<Norm, false>");
static RAISED_NORM: Kernel = reducer!("Weighted<Norm, true>");

pub static KERNELS: &[&Kernel] =
    &[&PARTIAL, &VALUE, &NORM, &OVERLAP, &DISTANCE, &SANDWICH, &IMAGE, &WEIGHTED_VALUE, &WEIGHTED_NORM, &RAISED_NORM];

#[derive(Clone, Copy)]
#[repr(u32)]
enum Format {
    C64,
    RealPart,
    Amp,
}

/// What a kernel needs to turn two indices into a term. `kernels/reduce.cu` gives each kernel's use of it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Summand {
    exponent: GpuC64,
    operands: [u64; 3],
    argument: u64,
}

impl Summand {
    fn of(first: u64, second: u64) -> Self {
        Self { operands: [first, second, 0], ..Self::default() }
    }
}

#[repr(C)]
struct Summation {
    summand: Summand,
    results: u64,
    blocks: u64,
    threads: u32,
    serial_bits: u32,
    summed_thread_bits: u32,
    format: Format,
    first: GpuCoset,
    second: GpuCoset,
    places: GpuCoset,
}

/// What one bit of a term's number adds to its two indices and to its result's place.
#[derive(Clone, Copy)]
struct SumAxis {
    first: u64,
    second: u64,
    /// Zero for an axis that is summed over.
    place: u64,
}

/// The second index is the number of the member.
fn axes(members: impl IntoIterator<Item = u64>, bins: &[u64]) -> Vec<SumAxis> {
    let summed = members.into_iter().zip(bits(!0)).map(|(first, second)| SumAxis { first, second, place: 0 });
    summed.chain(bins.iter().zip(bits(!0)).map(|(&first, place)| SumAxis { first, second: 0, place })).collect()
}

/// Every bit that an index of a shifted coset can have.
pub fn reach(over: &Coset, shifts: &[u64]) -> u64 {
    over.generators.iter().chain(shifts).fold(over.base, |all, generator| all | generator)
}

/// # Safety
/// The axes must keep the summand within its operands, and the places within `results`.
unsafe fn reduce(
    stream: &Stream,
    (kernel, summand): (&Kernel, Summand),
    base: u64,
    mut axes: Vec<SumAxis>,
    (results, format): (u64, Format),
) -> Result<()> {
    // Threads take the lowest axes, so that they read neighbours, and each walks the highest ones that are summed.
    axes.sort_by_key(|axis| axis.first);
    let bin_bits = axes.iter().filter(|axis| axis.place != 0).count();
    let rest = axes.split_off(axes.len().min(THREAD_BITS as usize));
    let serial_bits = rest.len().saturating_sub(BLOCK_BITS).max(MIN_SERIAL_BITS);
    let (mut parts, far_bins): (Vec<SumAxis>, Vec<SumAxis>) = rest.into_iter().partition(|axis| axis.place == 0);
    let serial = parts.split_off(parts.len().saturating_sub(serial_bits));
    parts.iter_mut().zip(bits(!0 << bin_bits)).for_each(|(part, place)| part.place = place);

    let partial_bits = bin_bits + parts.len();
    let partials =
        (!parts.is_empty()).then(|| stream.scratch((size_of::<C64>() as u64) << partial_bits)).transpose()?;
    let ordered = || [&axes, &serial, &parts, &far_bins].into_iter().flatten();
    let summation = Summation {
        summand,
        results: partials.as_ref().map_or(results, |partials| partials.address),
        blocks: 1 << (parts.len() + far_bins.len()),
        threads: 1 << axes.len(),
        serial_bits: serial.len() as u32,
        summed_thread_bits: axes.iter().enumerate().map(|(i, axis)| u32::from(axis.place == 0) << i).sum(),
        format: if partials.is_some() { Format::C64 } else { format },
        first: GpuCoset::new(base, ordered().map(|axis| axis.first)),
        second: GpuCoset::new(0, ordered().map(|axis| axis.second)),
        places: GpuCoset::new(0, ordered().map(|axis| axis.place)),
    };
    // SAFETY: the caller's promise, and `partials` has a place for each bin of each part.
    unsafe {
        stream.launch(kernel, summation.blocks, &summation)?;
        let Some(partials) = &partials else { return Ok(()) };
        let bins: Vec<u64> = bits(lowest(bin_bits as u32)).collect();
        let axes = self::axes(parts.iter().map(|part| part.place), &bins);
        reduce(stream, (&PARTIAL, Summand::of(partials.address, 0)), 0, axes, (results, format))
    }
}

/// # Safety
/// As for [`reduce`].
unsafe fn total(state: &GpuDevice, kernel: &Kernel, summand: Summand, base: u64, axes: Vec<SumAxis>) -> Result<C64> {
    let (mut sum, result) = ([ZERO], state.stream.scratch(size_of::<C64>() as u64)?);
    // SAFETY: the caller's promise.
    unsafe { reduce(&state.stream, (kernel, summand), base, axes, (result.address, Format::C64))? };
    state.stream.read(result.address, &mut sum).map(|()| sum[0])
}

fn every_index(state: &GpuDevice) -> Vec<SumAxis> {
    axes(bits(lowest(state.num_qubits)), &[])
}

pub fn bin_sums(state: &GpuDevice, over: &Coset, bins: &[u64], measure: Measure) -> Result<Vec<f64>> {
    assert!(reach(over, bins) < state.len());
    let summand = (if measure == Measure::Value { &VALUE } else { &NORM }, Summand::of(state.address, 0));
    let (near, far) = bins.split_at(bins.len().min(RETURNED_BITS));
    let results = state.stream.scratch((size_of::<f64>() as u64) << near.len())?;
    let mut sums = vec![0.0; 1 << bins.len()];
    for (batch, sums) in (0..).zip(sums.chunks_mut(1 << near.len())) {
        let (base, axes) = (over.base ^ span_member(far, batch), axes(over.generators.iter().copied(), near));
        // SAFETY: the indices were checked above.
        unsafe { reduce(&state.stream, summand, base, axes, (results.address, Format::RealPart))? };
        state.stream.read(results.address, sums)?;
    }
    Ok(sums)
}

/// Adds up 2^part_bits rows of 2^bin_bits [`C64`] in `partials`, and returns the real parts.
pub fn add_rows(stream: &Stream, partials: &Scratch, part_bits: u32, bin_bits: u32) -> Result<Vec<f64>> {
    let mut sums = vec![0.0; 1 << bin_bits];
    let results = stream.scratch(size_of_val(&sums[..]) as u64)?;
    let axes = axes(bits(lowest(part_bits) << bin_bits), &bits(lowest(bin_bits)).collect::<Vec<_>>());
    // SAFETY: the axes span the rows and the bins.
    unsafe {
        reduce(stream, (&PARTIAL, Summand::of(partials.address, 0)), 0, axes, (results.address, Format::RealPart))?
    };
    stream.read(results.address, &mut sums).map(|()| sums)
}

/// Writes an amplitude for each bin at `results`. The caller has checked that the bins lie in `source`.
pub fn sum_into(state: &GpuDevice, results: u64, source: u64, over: &Coset, bins: &[u64]) -> Result<()> {
    let axes = axes(over.generators.iter().copied(), bins);
    // SAFETY: as the caller has checked.
    unsafe { reduce(&state.stream, (&VALUE, Summand::of(source, 0)), over.base, axes, (results, Format::Amp)) }
}

pub fn weighted_sum(
    state: &GpuDevice,
    over: &Coset,
    measure: Measure,
    weights: &Operand,
    exponent: C64,
) -> Result<C64> {
    assert!(reach(over, &[]) < state.len() && over.generators.len() <= weights.num_qubits as usize);
    let kernel = match measure {
        Measure::Value => &WEIGHTED_VALUE,
        Measure::NormSquared if exponent == ONE => &WEIGHTED_NORM,
        Measure::NormSquared => &RAISED_NORM,
    };
    let weights = state.resident(weights)?;
    let summand = Summand { exponent: GpuC64(exponent), ..Summand::of(state.address, weights.address) };
    // SAFETY: the indices were checked above.
    unsafe { total(state, kernel, summand, over.base, axes(over.generators.iter().copied(), &[])) }
}

pub fn image_sum(state: &GpuDevice, over: &Coset, sum: &[PauliTerm]) -> Result<C64> {
    assert!(sum.iter().all(|term| reach(over, &[term.x]) < state.len()));
    if sum.is_empty() {
        return Ok(ZERO);
    }
    let terms = state.stream.scratch_from(&sum.iter().map(GpuTerm::from).collect::<Vec<_>>())?;
    let summand = Summand { argument: sum.len() as u64, ..Summand::of(state.address, terms.address) };
    let members = over.generators.iter().map(|&first| SumAxis { first, second: 0, place: 0 });
    let numbers = bits(sum.len().next_power_of_two() as u64 - 1).map(|second| SumAxis { first: 0, second, place: 0 });
    // SAFETY: the indices were checked above, and the kernel skips numbers past the last term.
    unsafe { total(state, &IMAGE, summand, over.base, members.chain(numbers).collect()) }
}

/// Sums a function of each amplitude and the matching one of `other`.
fn compare(state: &GpuDevice, kernel: &Kernel, factor: C64, other: &Operand) -> Result<C64> {
    let mut sum = ZERO;
    state.zip(other, |part, address| {
        let summand = Summand { exponent: GpuC64(factor), ..Summand::of(part.address, address) };
        // SAFETY: `zip` matches the lengths.
        sum += unsafe { total(part, kernel, summand, 0, every_index(part))? };
        Ok(())
    })?;
    Ok(sum)
}

pub fn inner_product(state: &GpuDevice, other: &Operand) -> Result<C64> {
    compare(state, &OVERLAP, ONE, other)
}

pub fn distance_squared(state: &GpuDevice, factor: C64, other: &Operand) -> Result<C64> {
    compare(state, &DISTANCE, factor, other)
}

pub fn sandwich(state: &GpuDevice, rows: &Operand, columns: &Operand) -> Result<C64> {
    assert_eq!(rows.num_qubits + columns.num_qubits, state.num_qubits);
    let argument = rows.num_qubits.into();
    let (rows, columns) = (state.resident(rows)?, state.resident(columns)?);
    let summand = Summand { operands: [state.address, rows.address, columns.address], argument, ..Summand::default() };
    // SAFETY: the sizes were checked above.
    unsafe { total(state, &SANDWICH, summand, 0, every_index(state)) }
}
