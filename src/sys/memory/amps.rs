//! Host memory for amplitudes.

use super::limits::{HEADROOM, PAGE};
use super::{available, bytes_of, keep, note_freed, refusal};
use crate::error::Result;
use crate::precision::Amp;
use crate::sys::fork::LongLock;
use std::alloc::{Layout, alloc, dealloc};
use std::ptr::NonNull;
use std::sync::MutexGuard;

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
/// Less than this always comes from the heap, since a process may have only about 65,000 mappings.
pub(super) const LEAST_MAPPED: usize = 128 << 10;

/// 2^n amplitudes at a fixed address, aligned for any vector. They start as zeros. Those of a large array are
/// page-aligned, and a page is placed when first written.
#[derive(Debug)]
pub struct HostAmps {
    origin: Origin,
    amps: *mut [Amp],
}

#[derive(Debug)]
enum Origin {
    Heap { start: *mut u8, layout: Layout },
    Mapping { start: *mut libc::c_void, bytes: usize },
}

// SAFETY: the memory is owned, like a `Box<[Amp]>`.
unsafe impl Send for HostAmps {}
// SAFETY: as above.
unsafe impl Sync for HostAmps {}

impl HostAmps {
    /// Fails unless the machine has room for all of the amplitudes now. See [`allocation_turn`].
    pub fn zeroed(num_qubits: u32) -> Result<Self> {
        // A tiny register's other parts outweigh its amplitudes.
        keep(bytes_of(num_qubits).max(4 << 10))?;
        // The heap reuses its pages, where a new mapping would fault on each.
        Self::allocate(num_qubits, HUGE_PAGE, 0)
    }

    /// As [`Self::zeroed`], with every page placed by this thread.
    pub fn claimed(num_qubits: u32) -> Result<Self> {
        let _turn = allocation_turn(num_qubits);
        let mut amps = Self::zeroed(num_qubits)?;
        amps.iter_mut().step_by(PAGE as usize / size_of::<Amp>()).for_each(|amp| *amp = Amp::ZERO);
        Ok(amps)
    }

    /// Takes address space only. Call [`require`](super::require) before writing much of it.
    pub fn reserve(num_qubits: u32) -> Result<Self> {
        Self::allocate(num_qubits, LEAST_MAPPED, libc::MAP_NORESERVE)
    }

    /// The address that C code may hold for as long as `self` lives.
    pub fn address(&self) -> *mut Amp {
        self.amps.cast()
    }

    fn allocate(num_qubits: u32, least_mapped: usize, flags: libc::c_int) -> Result<Self> {
        let needed = bytes_of(num_qubits);
        let allocated = match isize::try_from(needed).map(isize::cast_unsigned) {
            Ok(bytes) if bytes < least_mapped => from_heap(bytes),
            Ok(bytes) => map(bytes, flags),
            Err(_) => None,
        };
        let (origin, first) = allocated.ok_or_else(|| refusal(needed, available()))?;
        Ok(Self { origin, amps: std::ptr::slice_from_raw_parts_mut(first, 1 << num_qubits) })
    }
}

/// Whole cache lines, so that threads on different registers share none.
fn from_heap(bytes: usize) -> Option<(Origin, *mut Amp)> {
    // Asked to align a large block, glibc maps new pages for it every time.
    let layout = Layout::array::<u8>(bytes.next_multiple_of(CACHE_LINE) + CACHE_LINE).ok()?;
    // SAFETY: the size is not zero.
    let start = NonNull::new(unsafe { alloc(layout) })?.as_ptr();
    let first = start.map_addr(|address| address.next_multiple_of(CACHE_LINE));
    // SAFETY: the layout has room to align these bytes.
    unsafe { first.write_bytes(0, bytes) };
    Some((Origin::Heap { start, layout }, first.cast()))
}

fn map(bytes: usize, flags: libc::c_int) -> Option<(Origin, *mut Amp)> {
    let alignment = if bytes >= HUGE_PAGE { HUGE_PAGE } else { 1 };
    let padded = bytes + alignment - 1;
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping overlaps nothing.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), padded, access, flags, -1, 0) };
    if start == libc::MAP_FAILED {
        return None;
    }
    let first = start.map_addr(|address| address.next_multiple_of(alignment));
    #[cfg(target_os = "linux")]
    if alignment == HUGE_PAGE {
        // SAFETY: the range is inside the mapping. Advice that is not taken costs only speed.
        unsafe { libc::madvise(first, bytes, libc::MADV_HUGEPAGE) };
    }
    Some((Origin::Mapping { start, bytes: padded }, first.cast()))
}

impl Drop for HostAmps {
    fn drop(&mut self) {
        // SAFETY: this is what `allocate` took, and no borrow of it is left.
        unsafe {
            match self.origin {
                Origin::Heap { start, layout } => {
                    dealloc(start, layout);
                    note_freed(layout.size());
                }
                Origin::Mapping { start, bytes } => _ = libc::munmap(start, bytes),
            }
        }
    }
}

impl std::ops::Deref for HostAmps {
    type Target = [Amp];

    fn deref(&self) -> &[Amp] {
        // SAFETY: the memory is readable, and any bytes are an amplitude.
        unsafe { &*self.amps }
    }
}

impl std::ops::DerefMut for HostAmps {
    fn deref_mut(&mut self) -> &mut [Amp] {
        // SAFETY: the memory is writable, and `self` is borrowed exclusively.
        unsafe { &mut *self.amps }
    }
}

/// The system counts a page as free until it is written. Hold this from [`HostAmps::zeroed`] until all are, so that two
/// threads are not promised the same room.
pub fn allocation_turn(num_qubits: u32) -> Option<MutexGuard<'static, ()>> {
    static TURN: LongLock<()> = LongLock::new(());
    (bytes_of(num_qubits) >= HEADROOM.into()).then(|| TURN.lock())
}
