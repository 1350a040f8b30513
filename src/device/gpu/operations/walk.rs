//! The host's side of `kernels/walk.cuh`.

use crate::device::gpu::kernel::GpuC64;
use crate::op::PauliTerm;
use crate::qubits::{MAX_QUBITS, Pattern, Qubits, bit, members};
use bytemuck::{Pod, Zeroable};

pub const THREAD_BITS: u32 = 8;
pub const THREADS: u32 = 1 << THREAD_BITS;
/// A block takes 2^this items at a time.
pub const BLOCK_BITS: u32 = THREAD_BITS + 2;

pub fn blocks_for(items: u64) -> u64 {
    items.div_ceil(1 << BLOCK_BITS)
}

/// A kernel of a file that includes `walk.cuh`.
macro_rules! walker {
    ($file:literal, $entry:expr, $parameter:ty) => {
        $crate::device::gpu::kernel::Kernel::new::<$parameter>(
            $crate::device::gpu::kernel::sources![$file, "walk.cuh"],
            $entry,
            $crate::device::gpu::operations::walk::THREADS,
        )
    };
}
pub(super) use walker;

/// Maps a number to `base` XOR the generators that its bits select.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GpuCoset {
    base: u64,
    generators: [u64; MAX_QUBITS],
}

impl GpuCoset {
    pub fn new(base: u64, generators: impl IntoIterator<Item = u64>) -> Self {
        let mut span = Self { base, generators: [0; MAX_QUBITS] };
        generators.into_iter().enumerate().for_each(|(i, generator)| span.generators[i] = generator);
        span
    }
}

/// Where a lone gate acts.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Site {
    controls: Qubits,
    targets: Qubits,
    states: u64,
    amps: u64,
}

impl Site {
    pub fn new(amps: u64, controls: Pattern, targets: Qubits) -> Self {
        let list: Qubits = members(controls.mask).collect();
        Self { controls: list, targets, states: list.gather(controls.value), amps }
    }
}

/// Each member of a set as a set of its own, lowest first.
pub fn bits(set: u64) -> impl Iterator<Item = u64> + Clone {
    members(set).map(bit)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuTerm {
    coefficient: GpuC64,
    x: u64,
    z: u64,
}

impl From<&PauliTerm> for GpuTerm {
    fn from(term: &PauliTerm) -> Self {
        Self { coefficient: GpuC64(term.coefficient), x: term.x, z: term.z }
    }
}
