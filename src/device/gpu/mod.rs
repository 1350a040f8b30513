//! The CUDA back end. The driver and NVRTC are loaded at run time, and each kernel is compiled on first use.

mod backend;
mod cache;
mod cusparse;
mod dense;
mod driver;
mod gate;
mod kernel;
mod nvrtc;
mod overwrite;
mod pass;
mod pauli_sum;
mod permute;
mod reduce;
mod sampling;
mod sparse;
#[cfg(test)]
mod tests;
mod walk;

pub use backend::GpuBackend;
pub use driver::{Current, take_unreported};

use crate::error::{Error, Result};
use driver::Device;
use std::sync::OnceLock;

/// A process uses one GPU.
static DEVICE: OnceLock<Device> = OnceLock::new();

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Availability {
    Absent,
    /// Why not, and how to fix it.
    Unusable(String),
    Usable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Nvidia,
    Amd,
}

#[derive(Clone, Debug)]
pub struct Info {
    /// Such as "NVIDIA H200 (sm_90)".
    pub card: String,
    pub name: String,
    /// 90 for sm_90.
    pub architecture: u32,
    pub uuid: [u8; 16],
    pub total_memory: u64,
    pub free_memory: u64,
}

/// Whether the first GPU, or the one already in use, can run kernels. This creates no context.
pub fn probe() -> Availability {
    let inspected = match driver::count_devices() {
        Ok(0) => return Availability::Absent,
        Ok(_) if DEVICE.get().is_some() => Ok(()),
        counted => counted.and_then(|_| Device::inspect(0)).map(drop),
    };
    inspected.map_or_else(|error| Availability::Unusable(error.to_string()), |()| Availability::Usable)
}

/// The number of GPUs that the driver shows.
pub fn count() -> u32 {
    driver::count_devices().unwrap_or(0)
}

/// Who made those GPUs. This starts their driver.
pub fn vendor() -> Option<Vendor> {
    (count() > 0).then_some(Vendor::Nvidia)
}

/// Waits for all work on the GPU, the program's own included.
pub fn wait_for_device() -> Result<()> {
    device()?.wait()
}

/// Chooses this process's GPU, and leaves this thread on it for the program's own kernels. Without a choice it is the
/// first.
pub fn select(ordinal: u32) -> Result<()> {
    let in_use = open(ordinal)?.ordinal;
    crate::ensure!(in_use == ordinal, "GPU {ordinal} cannot be chosen: this process already uses GPU {in_use}.");
    device()?.stay()
}

pub fn info() -> Result<Info> {
    let device = device()?;
    let (free_memory, total_memory) = device.memory()?;
    let (name, architecture) = (device.name.clone(), device.target.architecture);
    Ok(Info {
        card: format!("{name} (sm_{architecture})"),
        name,
        architecture,
        uuid: device.uuid,
        total_memory,
        free_memory,
    })
}

fn device() -> Result<&'static Device> {
    open(0)
}

/// The GPU in use, which becomes `ordinal` if there is none yet.
fn open(ordinal: u32) -> Result<&'static Device> {
    if let Some(device) = DEVICE.get() {
        return Ok(device);
    }
    let count = driver::count_devices()?;
    if ordinal >= count {
        return Err(Error::Device(format!("There is no GPU {ordinal}: the CUDA driver shows {count}.")));
    }
    let device = Device::inspect(ordinal)?;
    Ok(DEVICE.get_or_init(|| device))
}
