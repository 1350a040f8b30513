//! Host memory for amplitudes, and how much of it there is.

use crate::error::{Error, Place, Result};
use crate::precision::Amp;
use std::fs::read_to_string;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

const PAGE: u64 = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// Asking the system what is free costs more than a request this small could.
const SMALL: u64 = 4 << 20;
/// Left free for small requests, stacks and tiles, where a failure would end the process.
const HEADROOM: u64 = 32 << 20;

/// 2^n amplitudes at a fixed, page-aligned address. They start as zeros, and a page is placed when first written.
#[derive(Debug)]
pub struct HostAmps {
    mapping: *mut libc::c_void,
    mapped_bytes: usize,
    amps: *mut [Amp],
}

// SAFETY: the mapping is owned, like a `Box<[Amp]>`.
unsafe impl Send for HostAmps {}
// SAFETY: as above.
unsafe impl Sync for HostAmps {}

impl HostAmps {
    /// Fails unless the machine has room for all of the amplitudes now. See [`allocation_turn`].
    pub fn zeroed(num_qubits: u32) -> Result<Self> {
        static UNCHECKED_BYTES: AtomicU64 = AtomicU64::new(0);
        let needed = bytes_of(num_qubits);
        // Small registers that are never destroyed add up.
        let counted = needed.clamp(PAGE.into(), SMALL.into()) as u64;
        if UNCHECKED_BYTES.fetch_add(counted, Relaxed) + counted >= SMALL {
            require_room(needed)?;
            UNCHECKED_BYTES.store(0, Relaxed);
        }
        Self::map(num_qubits, 0)
    }

    /// Takes address space only. Call [`require`] before writing much of it.
    pub fn reserve(num_qubits: u32) -> Result<Self> {
        Self::map(num_qubits, libc::MAP_NORESERVE)
    }

    /// The address that C code may hold for as long as `self` lives.
    pub fn address(&self) -> *mut Amp {
        self.amps.cast()
    }

    fn map(num_qubits: u32, flags: libc::c_int) -> Result<Self> {
        let needed = bytes_of(num_qubits);
        let bytes = isize::try_from(needed).map_err(|_| refusal(needed, available()))? as usize;
        let alignment = if bytes >= HUGE_PAGE { HUGE_PAGE } else { 1 };
        let mapped_bytes = bytes + alignment - 1;
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping overlaps nothing.
        let mapping = unsafe { libc::mmap(std::ptr::null_mut(), mapped_bytes, access, flags, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return Err(refusal(needed, available()));
        }
        let start = mapping.map_addr(|address| address.next_multiple_of(alignment));
        #[cfg(target_os = "linux")]
        if alignment == HUGE_PAGE {
            // SAFETY: the range is inside the mapping. Advice that is not taken costs only speed.
            unsafe { libc::madvise(start, bytes, libc::MADV_HUGEPAGE) };
        }
        Ok(Self { mapping, mapped_bytes, amps: std::ptr::slice_from_raw_parts_mut(start.cast(), 1 << num_qubits) })
    }
}

impl Drop for HostAmps {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `map` made, and no borrow of it is left.
        unsafe { libc::munmap(self.mapping, self.mapped_bytes) };
    }
}

impl std::ops::Deref for HostAmps {
    type Target = [Amp];

    fn deref(&self) -> &[Amp] {
        // SAFETY: the mapping is readable, and any bytes are an amplitude.
        unsafe { &*self.amps }
    }
}

impl std::ops::DerefMut for HostAmps {
    fn deref_mut(&mut self) -> &mut [Amp] {
        // SAFETY: the mapping is writable, and `self` is borrowed exclusively.
        unsafe { &mut *self.amps }
    }
}

/// The size of 2^num_qubits amplitudes, or `u128::MAX` if that is less.
pub fn bytes_of(num_qubits: u32) -> u128 {
    2u128.saturating_pow(num_qubits).saturating_mul(size_of::<Amp>() as u128)
}

/// The system counts a page as free until it is written. Hold this from [`HostAmps::zeroed`] until all are, so that two
/// threads are not promised the same room.
pub fn allocation_turn(num_qubits: u32) -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    (bytes_of(num_qubits) >= HEADROOM.into()).then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Fails unless this process can be given `bytes` more memory.
pub fn require(bytes: u128) -> Result<()> {
    if bytes < SMALL.into() { Ok(()) } else { require_room(bytes) }
}

fn require_room(bytes: u128) -> Result<()> {
    let room = available();
    if bytes <= room.into() { Ok(()) } else { Err(refusal(bytes, room)) }
}

/// The bytes that this process can still use without swapping, within its own limits and its control groups'.
pub fn available() -> u64 {
    let machine = machine_bytes("MemAvailable:").unwrap_or(u64::MAX);
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let room = machine.min(room_in_groups(Path::new("/sys/fs/cgroup"), &groups)).min(room_in_process());
    // Page tables take 8 bytes a page.
    (room - room / PAGE * 8).saturating_sub(HEADROOM)
}

/// The machine's memory in bytes, or 0 if the system does not say.
pub fn total() -> u64 {
    machine_bytes("MemTotal:").unwrap_or(0)
}

fn machine_bytes(key: &str) -> Option<u64> {
    field(Path::new("/proc/meminfo"), key).map(|kibibytes| kibibytes << 10)
}

fn refusal(needed: u128, available: u64) -> Error {
    Error::OutOfMemory { place: Place::Host, needed, available: available.into() }
}

/// What `ulimit -v` and `ulimit -d` leave.
fn room_in_process() -> u64 {
    let room = |(limit, usage)| {
        let limit = field(Path::new("/proc/self/limits"), limit)?;
        Some(limit.saturating_sub(field(Path::new("/proc/self/status"), usage)? << 10))
    };
    let limits = [("Max address space", "VmSize:"), ("Max data size", "VmData:")];
    limits.into_iter().filter_map(room).min().unwrap_or(u64::MAX)
}

/// The least room in any of the listed control groups or their ancestors. Cached files count as room.
fn room_in_groups(root: &Path, groups: &str) -> u64 {
    let room_in_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, limit, usage, prefix) = match controllers {
            "" => (root.to_owned(), "memory.max", "memory.current", ""),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (root.join(controllers), "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
            }
            _ => return None,
        };
        let room_in_group = |group: &Path| {
            let folder = root.join(group);
            let (limit, usage) = (field(&folder.join(limit), "")?, field(&folder.join(usage), "")?);
            let cached = |list| field(&folder.join("memory.stat"), &format!("{prefix}{list}_file ")).unwrap_or(0);
            Some(limit.saturating_sub(usage.saturating_sub(cached("active") + cached("inactive"))))
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(room_in_group).min()
    };
    groups.lines().filter_map(room_in_line).min().unwrap_or(u64::MAX)
}

/// The number after `key` on the first line of `file` that starts with it.
fn field(file: &Path, key: &str) -> Option<u64> {
    read_to_string(file).ok()?.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_what_no_machine_has() {
        for num_qubits in [50, 59, 64, 200] {
            assert!(matches!(HostAmps::zeroed(num_qubits), Err(Error::OutOfMemory { .. })));
        }
        assert!(HostAmps::reserve(63).is_err());
    }

    #[test]
    fn the_tightest_ancestor_limits_a_group() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("job/step")).unwrap();
        std::fs::create_dir_all(root.path().join("memory")).unwrap();
        for (file, text) in [
            ("job/step/memory.max", "max\n"),
            ("job/step/memory.current", "100\n"),
            ("job/memory.max", "1000\n"),
            ("job/memory.current", "700\n"),
            ("job/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
            ("memory/memory.usage_in_bytes", "300\n"),
            ("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 50\n"),
        ] {
            std::fs::write(root.path().join(file), text).unwrap();
        }
        assert_eq!(room_in_groups(root.path(), "0::/job/step\n"), 600);
        assert_eq!(room_in_groups(root.path(), "0::/other\n"), u64::MAX);
        // Version 1 in a container, which sees its own group at the root.
        assert_eq!(room_in_groups(root.path(), "5:cpu:/job\n4:memory:/docker/abc\n0::/\n"), 250);
    }
}
