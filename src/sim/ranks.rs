//! What the simulator asks of all ranks at once. With one rank, none of it costs anything.

pub use crate::device::cluster::{Launch, world};

use crate::device::gpu;
use crate::ensure;
use crate::error::Result;
use crate::sys::memory;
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
    Ok(world().gather(values))
}

/// Deals each machine's GPUs out to its ranks, if `has_gpu`. Gives the most bytes that all ranks could hold at once,
/// each on the host and on its GPU.
pub(super) fn share_out_machines(has_gpu: bool, gpu_sharing: bool) -> Result<[u64; 2]> {
    let world = world();
    if world.size == 1 {
        return Ok([u64::MAX; 2]);
    }
    let mut on_gpu = u64::MAX;
    if has_gpu {
        let own = agree(gpu::select(world.rank_on_node % gpu::count().max(1)).and_then(|()| gpu::info()))?;
        let ids = gather(own.uuid)?;
        let users =
            |id: &[u8; 16]| (0..).zip(&ids).filter(|user| user.1 == id).map(|user| user.0).collect::<Vec<u32>>();
        let crowd = ids.iter().map(users).find(|ranks| ranks.len() > 1).unwrap_or_default();
        ensure!(
            gpu_sharing || crowd.is_empty(),
            "Ranks {crowd:?} were bound to the same GPU. Start one rank for each GPU, or set \
             QUEST_PERMIT_NODES_TO_SHARE_GPU=1."
        );
        on_gpu = own.free_memory / users(&own.uuid).len() as u64;
    }
    let all = gather([memory::available() / u64::from(world.ranks_on_node), on_gpu])?;
    Ok([0, 1].map(|place| all.iter().map(|rank| rank[place]).min().unwrap_or(0)))
}
