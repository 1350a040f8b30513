//! Sweeps that only move amplitudes.

use super::walk::{BLOCK_BITS, GpuCoset, bits, walker};
use crate::device::gpu::amplitudes::GpuDevice;
use crate::device::gpu::kernel::{Kernel, swizzle};
use crate::error::Result;
use crate::plan::Permutation;
use crate::qubits::{MAX_QUBITS, bit, extract, lowest, members};

static PERMUTE: Kernel = walker!("permute.cu", "permute", Parameter).min_blocks(4);

pub static KERNELS: &[&Kernel] = &[&PERMUTE];

#[repr(C)]
struct Parameter {
    amps: u64,
    count: u64,
    starts: [u8; MAX_QUBITS],
    destinations: [u8; MAX_QUBITS],
    offsets: GpuCoset,
    written: GpuCoset,
    read: GpuCoset,
}

/// What a bit of an element's number adds to its place in shared memory.
fn slot(element_bit: u64) -> u64 {
    element_bit & !7 | u64::from(swizzle(element_bit.ilog2() as usize))
}

/// Which bit of a tile's number each qubit is. The qubits within a tile get one that is never set.
fn numbering(outer: impl Iterator<Item = u8>) -> [u8; MAX_QUBITS] {
    let mut bits = [63; MAX_QUBITS];
    outer.zip(0..).for_each(|(qubit, i)| bits[usize::from(qubit)] = i);
    bits
}

pub fn run(state: &GpuDevice, &Permutation { inner, ref destination }: &Permutation) -> Result<()> {
    let to = |qubit: u8| bit(destination[usize::from(qubit)]);
    assert!(inner.count_ones() <= BLOCK_BITS && (0..state.num_qubits as u8).all(|qubit| to(qubit) < state.len()));
    let outer = lowest(state.num_qubits) & !inner;
    let source = |place: u64| members(inner).find(|&qubit| to(qubit) == place).expect("inner qubits stay inner");
    let parameter = Parameter {
        amps: state.address,
        count: 1 << outer.count_ones(),
        starts: numbering(members(outer)),
        destinations: numbering(members(outer).map(|qubit| destination[usize::from(qubit)])),
        offsets: GpuCoset::new(0, bits(inner)),
        written: GpuCoset::new(0, bits(lowest(BLOCK_BITS)).map(slot)),
        read: GpuCoset::new(0, bits(inner).map(|place| slot(extract(bit(source(place)), inner)))),
    };
    // Working out its offsets takes a thread longer than moving one tile.
    let blocks = (parameter.count / 16).max(parameter.count.min(4096));
    // SAFETY: every qubit is the state's.
    unsafe { state.stream.launch(&PERMUTE, blocks, &parameter) }
}
