//! How much memory the machine, the control groups and the process's own limits leave.

use std::fs::read_to_string;
use std::path::Path;

pub(super) const PAGE: u64 = 4 << 10;
/// Left free for small requests, stacks and tiles, where a failure would end the process.
pub(super) const HEADROOM: u64 = 32 << 20;

/// The bytes that this process can still use without swapping, within its own limits and its control groups'.
pub fn available() -> u64 {
    available_to_each(1)
}

/// As [`available`], if this many `processes` take as much. They share the machine, but each has its own `ulimit`.
pub fn available_to_each(processes: u32) -> u64 {
    room_for_each(processes).saturating_sub(HEADROOM)
}

/// Whether small allocations can reuse freed memory, which the system still counts as taken.
pub(super) fn heap_has_room() -> bool {
    // SAFETY: this only reads the allocator's counts. They wrap at 4 GiB, which can only hide room.
    let free = u64::from(unsafe { libc::mallinfo() }.fordblks.cast_unsigned());
    free >= HEADROOM / 4 && room_for_each(1) >= HEADROOM / 2
}

/// Hands freed memory back to the system.
pub(super) fn trim_heap() {
    // SAFETY: any thread may call this at any time.
    unsafe { libc::malloc_trim(0) };
}

fn room_for_each(processes: u32) -> u64 {
    let machine = machine_bytes("MemAvailable:").unwrap_or(u64::MAX);
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let shared = machine.min(room_in_groups(Path::new("/sys/fs/cgroup"), &groups));
    let room = (shared / u64::from(processes)).min(room_in_process());
    // Page tables take 8 bytes a page.
    room - room / PAGE * 8
}

/// The machine's memory in bytes, or 0 if the system does not say.
pub fn total() -> u64 {
    machine_bytes("MemTotal:").unwrap_or(0)
}

/// What `ulimit -f` allows. A write beyond it ends the process.
pub fn max_file_bytes() -> u64 {
    field(Path::new("/proc/self/limits"), "Max file size").unwrap_or(u64::MAX)
}

fn machine_bytes(key: &str) -> Option<u64> {
    field(Path::new("/proc/meminfo"), key).map(|kibibytes| kibibytes << 10)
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
