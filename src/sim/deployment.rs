//! Where amplitudes live, and how that is chosen.

use super::{Dimensions, environment};
use crate::device::cluster::{ClusterDevice, world};
use crate::device::{CpuDevice, Device, GpuDevice};
use crate::ensure;
use crate::error::{Place, Result};
use crate::sys::memory;

// The qubits per rank from which each deployment is chosen unasked, as in QuEST.
const MIN_THREADED_QUBITS: u32 = 8;
const MIN_GPU_QUBITS: u32 = 12;
const MIN_DISTRIBUTED_QUBITS: u32 = 26;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deployment {
    pub threaded: bool,
    pub gpu: bool,
    pub distributed: bool,
}

impl Deployment {
    /// `num_qubits` counts all ranks' amplitudes, which are zeros. It succeeds on every rank or on none.
    pub(crate) fn allocate(self, num_qubits: u32) -> Result<Box<dyn Device>> {
        self.allocate_with(num_qubits, GpuDevice::allocate)
    }

    /// As [`Self::allocate`], with the same zeros in host memory.
    pub(crate) fn allocate_mirrored(self, num_qubits: u32) -> Result<Box<dyn Device>> {
        self.allocate_with(num_qubits, GpuDevice::allocate_mirrored)
    }

    /// The one place that makes devices.
    fn allocate_with(self, num_qubits: u32, on_gpu: fn(u32) -> Result<GpuDevice>) -> Result<Box<dyn Device>> {
        let place = if self.gpu { Place::Gpu } else { Place::Host };
        let make = move |num_qubits| -> Result<Box<dyn Device>> {
            Ok(match self.gpu {
                true => Box::new(on_gpu(num_qubits)?),
                false => Box::new(CpuDevice::allocate(num_qubits, self.threaded)?),
            })
        };
        if self.distributed {
            return Ok(Box::new(ClusterDevice::allocate(world(), num_qubits, place, make)?));
        }
        world().allocate(num_qubits, place, || make(num_qubits))
    }
}

/// A deployment with some choices left open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub threaded: Option<bool>,
    pub gpu: Option<bool>,
    pub distributed: Option<bool>,
}

impl Request {
    pub const AUTO: Self = Self { threaded: None, gpu: None, distributed: None };

    /// From QuEST's flags, each 1, 0, or -1 for automatic.
    pub fn from_flags(distributed: i32, gpu: i32, threaded: i32) -> Result<Self> {
        let choice = |name, flag| {
            ensure!((-1..=1).contains(&flag), "Invalid {name} flag ({flag}): it must be 1, 0, or -1 for automatic.");
            Ok((flag >= 0).then_some(flag == 1))
        };
        Ok(Self {
            distributed: choice("useDistrib", distributed)?,
            gpu: choice("useGpuAccel", gpu)?,
            threaded: choice("useMultithread", threaded)?,
        })
    }

    /// Checks the request against the environment, and settles what it leaves open.
    pub fn resolve(self, dimensions: Dimensions) -> Result<Deployment> {
        // Its fields are public, so it may not have been checked.
        Dimensions::new(dimensions.num_qubits.try_into().unwrap_or(i32::MAX), dimensions.is_density)?;
        let environment = environment::current()?;
        let offered = environment.deployment;
        for (asked, offered, kind) in [
            (self.distributed, offered.distributed, "distributed"),
            (self.gpu, offered.gpu, "GPU-accelerated"),
            (self.threaded, offered.threaded, "multithreaded"),
        ] {
            ensure!(offered || asked != Some(true), "Nothing can be {kind} in a non-{kind} QuEST environment.");
        }

        let Dimensions { num_qubits, is_density } = dimensions;
        let (bits, ranks) = (dimensions.index_bits(), environment.num_ranks);
        let divisible = num_qubits >= ranks.ilog2();
        let may_use_gpu = offered.gpu && self.gpu != Some(false);
        let [on_host, on_gpu] = environment.capacity;
        let fits_alone = memory::bytes_of(bits) <= u128::from(if may_use_gpu { on_gpu } else { on_host });
        let wants_ranks = || !fits_alone || bits - ranks.ilog2() >= MIN_DISTRIBUTED_QUBITS;
        let distributed = ranks > 1 && self.distributed.unwrap_or_else(|| divisible && wants_ranks());
        ensure!(
            divisible || !distributed,
            "{num_qubits} qubits cannot be spread over {ranks} nodes: each node would contain fewer than {}. \
             At least {} are needed.",
            if is_density { "a column" } else { "one amplitude" },
            ranks.ilog2()
        );
        let local_bits = if distributed { bits - ranks.ilog2() } else { bits };
        Ok(Deployment {
            threaded: self.threaded.unwrap_or(offered.threaded && local_bits >= MIN_THREADED_QUBITS),
            gpu: self.gpu.unwrap_or(may_use_gpu && local_bits >= MIN_GPU_QUBITS),
            distributed,
        })
    }
}

impl From<Deployment> for Request {
    fn from(Deployment { threaded, gpu, distributed }: Deployment) -> Self {
        Self { threaded: Some(threaded), gpu: Some(gpu), distributed: Some(distributed) }
    }
}
