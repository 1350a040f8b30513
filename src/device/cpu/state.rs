//! What every kernel is given: amplitudes that threads share, and ways to walk their indices.

use super::simd::{Level, dispatch};
use crate::precision::Amp;
use crate::qubits::lowest;
use crate::sys::pool::Team;
use std::ops::Range;

/// This many qubits' amplitudes are near enough that prefetching them costs more than it saves.
pub const CACHED_QUBITS: u32 = ((4 << 20) / size_of::<Amp>()).ilog2();

/// 2^num_qubits amplitudes that stay valid while this exists, and the means to work on them.
#[derive(Clone, Copy, Debug)]
pub struct HostState {
    pub amps: Shared<Amp>,
    pub num_qubits: u32,
    pub team: Team,
    /// The amplitudes fill at least one of its vectors.
    pub level: Level,
}

#[allow(clippy::len_without_is_empty, reason = "never empty")]
impl HostState {
    pub fn len(&self) -> u64 {
        1 << self.num_qubits
    }

    /// Every qubit, as a set.
    pub fn qubits(&self) -> u64 {
        lowest(self.num_qubits)
    }

    /// For kernels that only read: nothing may be written through `amps` while this lives.
    pub fn as_slice(&self) -> &[Amp] {
        // SAFETY: the amplitudes are valid, and a device runs one kernel at a time.
        unsafe { std::slice::from_raw_parts(self.amps.at(0), self.len() as usize) }
    }

    /// Replaces each amplitude by a function of its index and value.
    pub fn update(&self, new: impl Fn(u64, Amp) -> Amp + Sync) {
        self.team.for_each_range(self.len(), 1, |range| {
            // SAFETY: the ranges are disjoint parts of the state.
            let amps = unsafe { self.amps.slice(range.clone()) };
            dispatch!(self.level, |_simd| {
                for (amp, index) in amps.iter_mut().zip(range) {
                    *amp = new(index, *amp);
                }
            })
        });
    }
}

/// An array whose elements the tasks of one loop divide among themselves.
#[derive(Clone, Copy, Debug)]
pub struct Shared<T>(pub *mut T);

// SAFETY: using the pointer is unsafe, and each use says why no other task has the same element.
unsafe impl<T: Send> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for Shared<T> {}

impl<T> Shared<T> {
    #[inline(always)]
    pub fn at(self, index: u64) -> *mut T {
        self.0.wrapping_add(index as usize)
    }

    /// # Safety
    /// `range` must be within the array, and nothing else may read or write it while the slice lives.
    #[inline(always)]
    pub unsafe fn slice<'a>(self, range: Range<u64>) -> &'a mut [T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.at(range.start), (range.end - range.start) as usize) }
    }
}

/// The subset of `set` that follows `subset` in numerical order. After the last comes the first, zero.
#[inline(always)]
pub fn next_subset(subset: u64, set: u64) -> u64 {
    subset.wrapping_sub(set) & set
}
