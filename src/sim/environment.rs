//! The process's one environment: which deployments registers may use.

pub use super::fusion::{Fusion, fusion, set_fusion};

use super::ranks::{self, Launch};
use super::{Deployment, Request, random, settings};
use crate::device::cluster::World;
use crate::device::{self, Availability};
use crate::error::{Error, Result};
use crate::sys::fork::LongLock;
use crate::sys::variables::choice;
use crate::{ensure, invalid};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static ENVIRONMENT: OnceLock<Environment> = OnceLock::new();
static FINALISED: AtomicBool = AtomicBool::new(false);

#[derive(Debug)]
pub struct Environment {
    /// What registers may use.
    pub deployment: Deployment,
    pub rank: u32,
    /// A power of two.
    pub num_ranks: u32,
    pub user_owns_mpi: bool,
    pub gpu_sharing: bool,
    pub gpu_aware_mpi: bool,
    /// The most bytes that every rank could hold alone at the start, on the host and on its GPU. All ranks agree on
    /// these, so they choose the same deployments with no message.
    pub(super) capacity: [u64; 2],
}

/// Starts the environment. A process may do so once, though a start that fails may be tried again.
pub fn init(request: Request) -> Result<&'static Environment> {
    init_with_mpi(request, Launch::Owned)
}

/// As [`init`]. A distributed environment comes by MPI as `launch` says.
pub(crate) fn init_with_mpi(request: Request, launch: Launch) -> Result<&'static Environment> {
    static STARTING: LongLock<()> = LongLock::new(());
    let _only_thread = STARTING.lock();
    ensure!(!FINALISED.load(Relaxed), "The QuEST environment was finalised, and cannot be initialised again.");
    ensure!(ENVIRONMENT.get().is_none(), "The QuEST environment has already been initialised.");

    let distributed = request.distributed.unwrap_or(cfg!(feature = "mpi"));
    let world = World::start(distributed.then_some(launch))?;
    super::fusion::load_environment()?;
    let gpu_by_default = choice(&["QUEST_GPU"], &[("on", true), ("off", false)])?.unwrap_or(cfg!(feature = "cuda"));
    let sharing = ["QUEST_PERMIT_NODES_TO_SHARE_GPU", "PERMIT_NODES_TO_SHARE_GPU"];
    let gpu_sharing = choice(&sharing, &[("1", true), ("0", false)])?.unwrap_or(false);
    settings::load_environment()?;
    device::check_environment()?;

    let has_gpu = if request.gpu.unwrap_or(gpu_by_default) { find_gpu(request.gpu.is_some()) } else { Ok(false) };
    let deployment = Deployment {
        threaded: request.threaded.unwrap_or(!cfg!(feature = "serial") && crate::sys::pool::may_use_threads()),
        gpu: world.all(world.agree(has_gpu)?),
        distributed,
    };
    settings::load_gpu_threads_per_block(deployment.gpu)?;
    let capacity = world.share_out_machines(deployment.gpu, gpu_sharing)?;
    random::seed_by_default()?;
    let (rank, num_ranks, gpu_aware_mpi, user_owns_mpi) =
        (world.rank, world.size, world.is_gpu_aware(), launch != Launch::Owned);
    let environment = Environment { deployment, rank, num_ranks, user_owns_mpi, gpu_sharing, gpu_aware_mpi, capacity };
    Ok(ENVIRONMENT.get_or_init(|| environment))
}

/// Ends the environment for good.
pub fn finalise() -> Result<()> {
    current()?;
    FINALISED.store(true, Relaxed);
    ranks::world().finish();
    device::take_gpu_failure()
}

#[inline]
pub fn current() -> Result<&'static Environment> {
    ensure!(!FINALISED.load(Relaxed), "The QuEST environment is not initialised: it has been finalised.");
    ENVIRONMENT.get().ok_or_else(|| invalid!("The QuEST environment is not initialised. Call initQuESTEnv first."))
}

/// Whether there is a GPU to use. Its absence is an error only if one was `demanded`.
fn find_gpu(demanded: bool) -> Result<bool> {
    match (device::probe_gpu(), demanded) {
        (Availability::Usable, _) => return Ok(true),
        (Availability::Absent, true) => {
            Err(Error::Device("GPU acceleration was demanded, but no NVIDIA or AMD GPU is available.".into()))?
        }
        (Availability::Unusable(why), true) => {
            Err(Error::Device(format!("GPU acceleration was demanded, but is unusable. {why}")))?
        }
        (Availability::Unusable(why), false) => eprintln!("QuEST is using the CPU, since the GPU is unusable. {why}"),
        (Availability::Absent, false) => {}
    }
    Ok(false)
}
