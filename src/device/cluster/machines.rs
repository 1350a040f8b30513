//! How the ranks on one machine share its memory and its GPUs.

use super::World;
use crate::device::gpu::{self, Vendor};
use crate::ensure;
use crate::error::Result;
use crate::sys::memory;
use std::sync::atomic::Ordering::Relaxed;

impl World {
    /// Deals each machine's GPUs out to its ranks, if `has_gpu`. Gives the most bytes that all ranks could hold at once,
    /// each on the host and on its GPU.
    pub fn share_out_machines(&self, has_gpu: bool, gpu_sharing: bool) -> Result<[u64; 2]> {
        if let Some(transport) = &self.transport {
            let vendor = has_gpu.then(gpu::vendor).flatten().unwrap_or(Vendor::Nvidia);
            self.reads_gpu_memory.store(self.all(self.agree(transport.reads_gpu_memory(vendor))?), Relaxed);
        }
        if self.size == 1 {
            return Ok([u64::MAX; 2]);
        }
        let mut on_gpu = u64::MAX;
        if has_gpu {
            let own = self.agree(gpu::select(self.rank_on_node % gpu::count().max(1)).and_then(|()| gpu::info()))?;
            let ids = self.gather(&[own.uuid]);
            let users = |id| (0..self.size).filter(|&rank| ids[rank as usize] == id).collect::<Vec<_>>();
            let crowd = ids.iter().copied().map(users).find(|ranks| ranks.len() > 1).unwrap_or_default();
            ensure!(
                gpu_sharing || crowd.is_empty(),
                "Ranks {crowd:?} were bound to the same GPU. Start one rank for each GPU, or set \
                 QUEST_PERMIT_NODES_TO_SHARE_GPU=1."
            );
            on_gpu = own.free_memory / users(own.uuid).len() as u64;
        }
        let all = self.gather(&[[memory::available_to_each(self.ranks_on_node), on_gpu]]);
        Ok([0, 1].map(|place| all.iter().map(|rank| rank[place]).min().unwrap_or(0)))
    }
}
