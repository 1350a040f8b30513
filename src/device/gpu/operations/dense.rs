//! Dense matrices on two or more targets. A group is the amplitudes that one product mixes.

use super::reduce;
use super::walk::{GpuCoset, Site, bits, walker};
use crate::device::gpu::amplitudes::GpuDevice;
use crate::device::gpu::kernel::{GpuAmp, Kernel};
use crate::device::gpu::target::Vendor;
use crate::device::{Coset, Operand, WideForm, WideOp};
use crate::error::Result;
use crate::op::MAX_DENSE_TARGETS;
use crate::precision::{Amp, C64, narrow};
use crate::qubits::{Pattern, Qubits, bit, deposit, lowest};

const TILE_QUBITS: u32 = 11;
/// The most targets that leave enough groups in a tile to make fetching the matrix worthwhile.
const MAX_TILED_TARGETS: usize = 8;
/// Wider matrices multiply a copy of 2^this amplitudes at a time.
const BATCH_QUBITS: u32 = 21;

/// Matrices travel in parameters of two sizes, since a launch takes longer with a large one.
const SMALL: usize = 1 << 6;
const LARGE: usize = 1 << (2 * MAX_DENSE_TARGETS);

/// Makes room for a tile with up to `rows` padded rows, and for `elements` of a matrix.
const fn tiled(kernel: Kernel, rows: usize, elements: usize) -> Kernel {
    let amps = (1 << TILE_QUBITS) + rows + elements;
    kernel.defines(&[("TILE_QUBITS", TILE_QUBITS)]).shared_bytes(amps * size_of::<Amp>()).min_blocks(3)
}

static SMALL_DENSE: Kernel = tiled(walker!("dense.cu", "dense<64>", Dense<SMALL>), SMALL.isqrt(), SMALL);
static LARGE_DENSE: Kernel = tiled(walker!("dense.cu", "dense<1024>", Dense<LARGE>), LARGE.isqrt(), LARGE)
    .only_for(|target| target.vendor == Vendor::Nvidia);
static WIDE_DENSE: Kernel = tiled(walker!("dense.cu", "wideDense", WideDense), 1 << MAX_TILED_TARGETS, 0);
static PRODUCT: Kernel = walker!("dense.cu", "product", Product).defines(&[("TILE_QUBITS", TILE_QUBITS)]);

pub static KERNELS: &[&Kernel] = &[&SMALL_DENSE, &LARGE_DENSE, &WIDE_DENSE, &PRODUCT];

#[derive(Clone, Copy)]
#[repr(C)]
struct StridedMatrix {
    elements: u64,
    strides: [u64; 2],
    conjugate: u64,
}

#[repr(C)]
struct GroupTiles {
    at: Site,
    count: u64,
    near: u64,
    size: u32,
    offsets: GpuCoset,
    slots: GpuCoset,
}

#[repr(C)]
struct Dense<const CAPACITY: usize> {
    tiles: GroupTiles,
    elements: [GpuAmp; CAPACITY],
}

#[repr(C)]
struct WideDense {
    tiles: GroupTiles,
    matrix: StridedMatrix,
}

#[repr(C)]
struct Product {
    at: Site,
    matrix: StridedMatrix,
    inputs: u64,
    first_group: u64,
    group_bits: u64,
}

/// Splits the qubits that tell groups apart into the lowest `count`, or all if there are fewer, and the rest.
fn split_free(state: &GpuDevice, controls: Pattern, targets: &Qubits, count: u32) -> (u64, u64) {
    let free = lowest(state.num_qubits) & !controls.mask & !targets.mask();
    let near = deposit(lowest(count), free);
    (near, free ^ near)
}

fn tiles(state: &GpuDevice, controls: Pattern, targets: &Qubits) -> GroupTiles {
    let group_bits = TILE_QUBITS - targets.len() as u32;
    let (near, far) = split_free(state, controls, targets, group_bits);
    let tile = near | targets.mask();
    let mut group_slots = bits(lowest(group_bits));
    let mut slots: Vec<u64> = bits(tile)
        .filter_map(
            |qubit| if qubit & near == 0 { Some(targets.gather(qubit) << group_bits) } else { group_slots.next() },
        )
        .collect();
    // A state with few groups leaves the others as zeros.
    slots.extend(group_slots);
    GroupTiles {
        at: Site::new(state.address, controls, *targets),
        count: 1 << far.count_ones(),
        near,
        size: 1 << tile.count_ones(),
        offsets: GpuCoset::new(0, bits(tile)),
        slots: GpuCoset::new(0, slots),
    }
}

pub fn apply(state: &GpuDevice, controls: Pattern, targets: &Qubits, matrix: &[C64]) -> Result<()> {
    fn launch<const CAPACITY: usize>(
        state: &GpuDevice,
        kernel: &Kernel,
        blocks: u64,
        tiles: GroupTiles,
        matrix: &[C64],
    ) -> Result<()> {
        let mut dense = Dense { elements: [GpuAmp::default(); CAPACITY], tiles };
        dense.elements[..matrix.len()].iter_mut().zip(matrix).for_each(|(element, &value)| *element = value.into());
        // SAFETY: every qubit is the state's.
        unsafe { state.stream.launch(kernel, blocks, &dense) }
    }
    let tiles = tiles(state, controls, targets);
    if matrix.len() <= SMALL {
        return launch::<SMALL>(state, &SMALL_DENSE, tiles.count, tiles, matrix);
    }
    if !LARGE_DENSE.takes_value(state.stream.device.target) {
        let elements = Operand::host(matrix.iter().copied().map(narrow).collect::<Vec<_>>());
        let form = WideForm::Dense { transpose: false };
        return apply_wide(state, &WideOp { controls, targets: *targets, elements, form, conjugate: false }, false);
    }
    // Each block first copies the matrix, so it should have many tiles to use it on.
    let blocks = tiles.count.min(24 * u64::from(state.stream.device.multiprocessors));
    launch::<LARGE>(state, &LARGE_DENSE, blocks, tiles, matrix)
}

pub fn apply_wide(state: &GpuDevice, op: &WideOp, transpose: bool) -> Result<()> {
    let (num_targets, dimension) = (op.targets.len() as u32, 1 << op.targets.len());
    assert_eq!(op.elements.num_qubits, 2 * num_targets);
    let elements = state.resident(&op.elements)?;
    let strides = if transpose { [1, dimension] } else { [dimension, 1] };
    let matrix = StridedMatrix { elements: elements.address, strides, conjugate: op.conjugate.into() };
    if (2..=MAX_TILED_TARGETS).contains(&op.targets.len()) {
        let dense = WideDense { matrix, tiles: tiles(state, op.controls, &op.targets) };
        // SAFETY: every qubit is the state's, and the matrix has the targets' size.
        return unsafe { state.stream.launch(&WIDE_DENSE, dense.tiles.count, &dense) };
    }

    let (near, far) = split_free(state, op.controls, &op.targets, BATCH_QUBITS.saturating_sub(num_targets));
    let generators: Vec<u64> = bits(near).chain(op.targets.iter().map(|&target| bit(target))).collect();
    let inputs = state.stream.scratch((size_of::<Amp>() as u64) << generators.len())?;
    (0..1 << far.count_ones()).try_for_each(|batch| {
        let base = op.controls.value | deposit(batch, far);
        reduce::sum_into(state, inputs.address, state.address, &Coset { base, generators: Vec::new() }, &generators)?;
        let (at, group_bits) = (Site::new(state.address, op.controls, op.targets), u64::from(near.count_ones()));
        let product = Product { at, matrix, inputs: inputs.address, first_group: batch << group_bits, group_bits };
        // SAFETY: as above, and `inputs` holds the batch.
        unsafe { state.stream.launch(&PRODUCT, dimension.div_ceil(32) << group_bits.saturating_sub(5), &product) }
    })
}
