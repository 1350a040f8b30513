//! What the simulator asks of all ranks at once. With one rank, none of it costs anything.

pub use crate::device::cluster::{Launch, on_lone_sync, world};

use crate::error::Result;
use bytemuck::Pod;

/// Fails on every rank if `result` is an error on any.
pub fn agree<T>(result: Result<T>) -> Result<T> {
    world().agree(result)
}

/// The `values` of rank 0.
pub fn broadcast<T: Pod>(values: &[T]) -> Result<Vec<T>> {
    Ok(world().broadcast(values))
}

pub fn gather<T: Pod>(value: T) -> Result<Vec<T>> {
    concatenate(&[value])
}

pub fn all(holds: bool) -> Result<bool> {
    Ok(world().all(holds))
}

/// Every rank's `values`, end to end.
pub fn concatenate<T: Pod>(values: &[T]) -> Result<Vec<T>> {
    world().require::<T>(values.len() * world().size as usize)?;
    Ok(world().gather(values))
}
