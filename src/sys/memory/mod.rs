//! Host memory that is checked before it is taken, so that running out is an error.
//!
//! Rust aborts when an allocation fails, and Linux grants memory that it does not have and kills the process later.
//! So whatever grows with the input is made by the functions here, or follows [`require`] or [`keep`].

mod amps;
mod limits;

pub use amps::{HostAmps, allocation_turn};
pub use limits::{available, available_to_each, max_file_bytes, total};

use crate::error::{Error, Place, Result};
use crate::precision::Amp;
use amps::LEAST_MAPPED;
use limits::{heap_has_room, trim_heap};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Asking the system what is free costs more than a request this small could.
const SMALL: u64 = 4 << 20;

/// What [`keep`] has granted since it last asked the system.
static UNCHECKED_BYTES: AtomicU64 = AtomicU64::new(0);

/// The size of 2^num_qubits amplitudes, or `u128::MAX` if that is less.
pub fn bytes_of(num_qubits: u32) -> u128 {
    2u128.saturating_pow(num_qubits).saturating_mul(size_of::<Amp>() as u128)
}

/// Fails unless this process can be given `bytes` more memory.
#[inline]
pub fn require(bytes: u128) -> Result<()> {
    require_of_each(bytes, 1)
}

/// As [`require`], if this many `processes` on the machine take as much.
#[inline]
pub fn require_of_each(bytes: u128, processes: u32) -> Result<()> {
    if bytes.saturating_mul(processes.into()) < SMALL.into() { Ok(()) } else { require_room(bytes, processes) }
}

/// As [`require`], for one of many allocations that outlive the call, and so add up however small each is.
pub fn keep(bytes: u128) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    let counted = bytes.min(SMALL.into()) as u64;
    if UNCHECKED_BYTES.fetch_add(counted, Relaxed) + counted >= SMALL {
        require_room(bytes, 1)
            .or_else(|error| if bytes < LEAST_MAPPED as u128 && heap_has_room() { Ok(()) } else { Err(error) })?;
        UNCHECKED_BYTES.store(0, Relaxed);
    }
    Ok(())
}

/// The heap has these bytes back, so a loop that creates and destroys never asks the system.
fn note_freed(bytes: usize) {
    _ = UNCHECKED_BYTES.fetch_update(Relaxed, Relaxed, |count| Some(count.saturating_sub(bytes as u64)));
}

#[cold]
fn require_room(bytes: u128, processes: u32) -> Result<()> {
    if bytes <= available_to_each(processes).into() {
        return Ok(());
    }
    trim_heap();
    let room = available_to_each(processes);
    if bytes <= room.into() { Ok(()) } else { Err(refusal(bytes, room)) }
}

fn refusal(needed: u128, available: u64) -> Error {
    Error::OutOfMemory { place: Place::Host, needed, available: available.into() }
}

/// Makes room for `more` items. The capacity at least doubles when it grows, so repeated calls take linear time.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= items.capacity() - items.len() { Ok(()) } else { grow(items, more.max(items.capacity())) }
}

fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    let bytes = more as u128 * size_of::<T>() as u128;
    require(bytes)?;
    items.try_reserve_exact(more).map_err(|_| refusal(bytes, available()))
}

#[inline]
pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    reserve(items, 1)?;
    items.push(item);
    Ok(())
}

pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, capacity)?;
    Ok(items)
}

/// `vec![value; len]`
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut items = with_capacity(len)?;
    items.resize(len, value);
    Ok(items)
}

/// `items.to_vec()`
pub fn copied<T: Clone>(items: &[T]) -> Result<Vec<T>> {
    let mut copy = with_capacity(items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}

pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = items.into_iter();
    let mut list = with_capacity(items.size_hint().0)?;
    items.try_for_each(|item| push(&mut list, item))?;
    Ok(list)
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
    fn a_refused_list_is_left_as_it_was() {
        let mut items = collect((0..100u64).filter(|item| item % 2 == 0)).unwrap();
        for more in [1 << 50, usize::MAX] {
            assert!(matches!(reserve(&mut items, more), Err(Error::OutOfMemory { .. })));
            assert!(matches!(filled(0u8, more), Err(Error::OutOfMemory { .. })));
        }
        assert!(items.into_iter().eq((0..100).step_by(2)));
    }

    #[test]
    fn amplitudes_of_every_size_are_aligned_zeros() {
        for num_qubits in 0..20 {
            let amps = HostAmps::zeroed(num_qubits).unwrap();
            assert!(amps.address().addr().is_multiple_of(64) && amps.len() == 1 << num_qubits);
            assert!(amps.iter().all(|&amp| amp == Amp::ZERO));
        }
    }
}
