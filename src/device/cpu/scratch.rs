//! Each thread's room for a tile.

use crate::precision::Amp;
use std::cell::Cell;
use std::sync::LazyLock;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

thread_local! {
    static SCRATCH: Cell<Vec<CacheLine>> = const { Cell::new(Vec::new()) };
}

/// A tile of this many qubits fills half of a core's level 2 cache.
pub fn tile_qubits() -> u32 {
    static QUBITS: LazyLock<u32> = LazyLock::new(|| {
        let size = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/cache/index2/size").unwrap_or_default();
        let kibibytes: usize = size.trim().trim_end_matches('K').parse().unwrap_or(1024);
        (kibibytes.clamp(512, 1024) * 512 / size_of::<Amp>()).ilog2()
    });
    *QUBITS
}

/// Lends room for `count` amplitudes, aligned for any vector. It holds whatever this thread last left there.
pub fn with_scratch<R>(count: usize, body: impl FnOnce(&mut [Amp]) -> R) -> R {
    let mut lines = SCRATCH.try_with(Cell::take).unwrap_or_default();
    let needed = (count * size_of::<Amp>()).div_ceil(size_of::<CacheLine>());
    if lines.len() < needed {
        lines = vec![CacheLine([0; 64]); needed];
    }
    // SAFETY: the lines hold `count` amplitudes, for which any bytes are valid.
    let result = body(unsafe { std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), count) });
    _ = SCRATCH.try_with(|scratch| scratch.set(lines));
    result
}
