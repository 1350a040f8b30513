//! Expectation values and images of Pauli sums. Each launch carries its terms by value.

use crate::device::Operand;
use crate::device::gpu::amplitudes::GpuDevice;
use crate::device::gpu::card::Card;
use crate::device::gpu::kernel::{GpuAmp, Kernel, SourceFile, sources};
use crate::error::Result;
use crate::op::PauliTerm;
use crate::plan::pauli_sum::{SumPass, SumShape, Tile, TileTerm, collect_expectations, plan_sums};
use crate::precision::{Amp, C64};
use crate::qubits::lowest;
use bytemuck::Zeroable;

const MAX_TERMS: usize = 256;
const TILE: u32 = 12;
/// Runs of 128 bytes are read at full speed.
const PINNED: u32 = (128 / size_of::<Amp>()).ilog2();
/// The amplitudes that a thread loads.
const READING_ROWS: u32 = 32;
const IMAGE_ROWS: u32 = 16;
/// With 64 KiB of shared memory the tile is halved, and these few rows still leave it 256 threads.
const SMALL_ROWS: u32 = 8;
/// The terms whose expectations are summed together.
const BATCH: usize = 4;

const SOURCES: &[SourceFile] = sources!["pauli_sum.cu"];

const fn defines<const ROWS: u32>() -> &'static [(&'static str, u32)] {
    &[("ROWS", ROWS), ("MAX_TERMS", MAX_TERMS as u32)]
}

const fn reader<const ROWS: u32>(tile: u32) -> Kernel {
    let threads = (1 << tile) / ROWS;
    let sums = threads as usize / 32 * MAX_TERMS * size_of::<f64>();
    let kernel = Kernel::new::<Expectations>(SOURCES, "expectations", threads).defines(defines::<ROWS>());
    kernel.shared_bytes((size_of::<Amp>() << tile) + sums).min_blocks(3)
}

const fn adder<const ROWS: u32>(tile: u32) -> Kernel {
    let kernel = Kernel::new::<ImageSum>(SOURCES, "addImage", (1 << tile) / ROWS).defines(defines::<ROWS>());
    kernel.shared_bytes(size_of::<Amp>() << tile).min_blocks(2)
}

static READER: Kernel = reader::<READING_ROWS>(TILE);
static SMALL_READER: Kernel = reader::<SMALL_ROWS>(TILE - 1);
static ADD_SHARES: Kernel = Kernel::new::<Shares>(SOURCES, "addShares", 128).defines(defines::<READING_ROWS>());
static ADD_IMAGE: Kernel = adder::<IMAGE_ROWS>(TILE);
static SMALL_ADD_IMAGE: Kernel = adder::<SMALL_ROWS>(TILE - 1);

pub static KERNELS: &[&Kernel] = &[&READER, &SMALL_READER, &ADD_SHARES, &ADD_IMAGE, &SMALL_ADD_IMAGE];

/// The first kernel and its tile, or the second where the first's blocks would leave shared memory full or SIMD units idle.
fn choose(card: &Card, large: &'static Kernel, small: &'static Kernel) -> (&'static Kernel, u32) {
    let resident_threads = (card.max_shared_bytes - 1) / large.shared_bytes * large.threads;
    if resident_threads >= card.busy_threads { (large, TILE) } else { (small, TILE - 1) }
}

// kernels/pauli_sum.cu describes these.

#[derive(Zeroable)]
#[repr(C)]
struct SumTiles {
    amps: u64,
    len: u64,
    count: u64,
    leaders: u64,
    thread_offsets: [u64; 8],
    row_offsets: [u64; 32],
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct Couple {
    outer_z: [u64; 2],
    signs: [u16; 2],
    takes_second: u16,
    num_terms: u16,
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct TermBatch {
    couples: [Couple; 2],
    x: u32,
}

#[repr(C)]
struct Expectations {
    tiles: SumTiles,
    sums: u64,
    shares: u32,
    num_batches: u32,
    batches: [TermBatch; MAX_TERMS / BATCH],
}

#[repr(C)]
struct Shares {
    sums: u64,
    totals: u64,
    shares: u32,
    num_terms: u32,
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C)]
struct ImageTerm {
    coefficient: GpuAmp,
    outer_z: u64,
    x: u16,
    z: u16,
    ends_run: u32,
}

#[repr(C)]
struct ImageSum {
    source: SumTiles,
    target: u64,
    num_terms: u64,
    terms: [ImageTerm; MAX_TERMS],
}

const _: () = assert!(size_of::<SumTiles>() == 352 && size_of::<TermBatch>() == 56);

impl SumTiles {
    fn new(amps: u64, num_qubits: u32, tile: &Tile, threads: u32) -> Self {
        let (by_thread, by_row) = tile.basis.split_at(threads.ilog2() as usize);
        let leaders = lowest(num_qubits) & !tile.outer;
        let mut tiles = Self { amps, len: 1 << num_qubits, count: tile.count(), leaders, ..Self::zeroed() };
        tiles.thread_offsets[..by_thread.len()].copy_from_slice(by_thread);
        for row in 0..1 << by_row.len() {
            tiles.row_offsets[row] = tile.offset(row as u64 * u64::from(threads));
        }
        tiles
    }
}

/// The terms of a pass, in order.
fn batches(pass: &SumPass) -> Vec<TermBatch> {
    let top = |term: &TileTerm| 1 << term.x.checked_ilog2().unwrap_or(pass.tile.basis.len() as u32 - 1);
    let second = |term: &TileTerm| if term.x == 0 { term.z & top(term) != 0 } else { term.is_imaginary() };
    let couple = |terms: &[TileTerm]| {
        let (takes_second, num_terms, below) = (second(&terms[0]).into(), terms.len() as u16, top(&terms[0]) - 1);
        let mut couple = Couple { takes_second, num_terms, ..Couple::zeroed() };
        for (place, term) in terms.iter().enumerate() {
            couple.outer_z[place] = term.outer_z;
            couple.signs[place] = ((term.z & below) | (term.z >> 1 & !below)) as u16;
        }
        couple
    };
    let mut batches = Vec::new();
    for terms in pass.terms.chunk_by(|a, b| a.x == b.x) {
        let mut couples = terms.chunk_by(|a, b| second(a) == second(b)).flat_map(|alike| alike.chunks(2)).map(couple);
        while let Some(first) = couples.next() {
            batches.push(TermBatch { couples: [first, couples.next().unwrap_or(Couple::zeroed())], x: terms[0].x });
        }
    }
    batches
}

pub fn expectations(state: &GpuDevice, sums: &[&[PauliTerm]]) -> Result<Vec<C64>> {
    let stream = &state.stream;
    let (reader, tile) = choose(stream.device, &READER, &SMALL_READER);
    let shape = SumShape { tile, pinned: PINNED, terms: usize::MAX };
    let passes = plan_sums(sums, state.num_qubits, shape);
    let Some(first) = passes.first() else { return Ok(collect_expectations(&[], &[], sums.len())) };
    let of_passes: Vec<_> = passes.iter().map(batches).collect();

    // Twelve divides evenly among however many blocks a multiprocessor holds.
    let shares = first.tile.count().min(12 * u64::from(stream.device.multiprocessors)) as u32;
    let mut parts = vec![[[0.0; 2]; 2]; of_passes.iter().map(Vec::len).sum()];
    let results = stream.scratch(size_of_val(&parts[..]) as u64)?;
    let partial = stream.scratch(u64::from(shares) * size_of::<[f64; MAX_TERMS]>() as u64)?;
    let mut totals = results.address;
    for (pass, of_pass) in passes.iter().zip(&of_passes) {
        for of_launch in of_pass.chunks(MAX_TERMS / BATCH) {
            let tiles = SumTiles::new(state.address, state.num_qubits, &pass.tile, reader.threads);
            let (sums, num_batches) = (if shares == 1 { totals } else { partial.address }, of_launch.len() as u32);
            let batches = std::array::from_fn(|number| of_launch.get(number).copied().unwrap_or(TermBatch::zeroed()));
            let num_terms = num_batches * BATCH as u32;
            // SAFETY: the tiles lie in the state, and there is room for each term's shares and for its total.
            unsafe {
                stream.launch(reader, shares.into(), &Expectations { tiles, sums, shares, num_batches, batches })?;
                if shares > 1 {
                    stream.launch(&ADD_SHARES, num_terms.into(), &Shares { sums, totals, shares, num_terms })?;
                }
            }
            totals += u64::from(num_terms) * size_of::<f64>() as u64;
        }
    }
    stream.read(results.address, &mut parts)?;
    // The kernel visits one member of each pair.
    let whole = parts.iter().zip(of_passes.iter().flatten()).flat_map(|(parts, batch)| {
        let used = parts.iter().zip(&batch.couples).flat_map(|(parts, couple)| &parts[..couple.num_terms.into()]);
        used.map(|&part| if batch.x == 0 { part } else { 2.0 * part })
    });
    Ok(collect_expectations(&passes, &whole.collect::<Vec<_>>(), sums.len()))
}

pub fn add_image(state: &GpuDevice, source: &Operand, sum: &[PauliTerm]) -> Result<()> {
    assert_eq!(source.local_qubits(), state.num_qubits);
    let source = state.resident(source)?;
    let (kernel, tile) = choose(state.stream.device, &ADD_IMAGE, &SMALL_ADD_IMAGE);
    let run_of = |term: &TileTerm| (term.x, term.z / kernel.threads);
    for pass in plan_sums(&[sum], state.num_qubits, SumShape { tile, pinned: PINNED, terms: MAX_TERMS }) {
        let mut terms = [ImageTerm::zeroed(); MAX_TERMS];
        for (number, term) in pass.terms.iter().enumerate() {
            terms[number] = ImageTerm {
                coefficient: term.coefficient_at_target().into(),
                outer_z: term.outer_z,
                x: term.x as u16,
                z: term.z as u16,
                ends_run: (pass.terms.get(number + 1).map(run_of) != Some(run_of(term))).into(),
            };
        }
        let source = SumTiles::new(source.address, state.num_qubits, &pass.tile, kernel.threads);
        let job = ImageSum { source, target: state.address, num_terms: pass.terms.len() as u64, terms };
        // SAFETY: the tiles lie in both states, which have one size.
        unsafe { state.stream.launch(kernel, pass.tile.count(), &job)? };
    }
    state.stream.finish()
}
