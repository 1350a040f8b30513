//! The process's one environment: which deployments registers may use.

pub use super::fusion::{Fusion, fusion, queues, set_fusion};

use super::ranks::{self, Launch};
use super::{Deployment, Request, random, settings};
use crate::device::cluster::World;
use crate::device::{self, Availability};
use crate::error::Result;
use crate::sys::fork::LongLock;
use crate::sys::variables::{self, choice};
use crate::{ensure, invalid};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};

static ENVIRONMENT: OnceLock<Environment> = OnceLock::new();
static FINALISED: AtomicBool = AtomicBool::new(false);
static GPU_THREADS_PER_BLOCK: AtomicI32 = AtomicI32::new(0);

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
pub fn init_with_mpi(request: Request, launch: Launch) -> Result<&'static Environment> {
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
    store_threads_per_block(default_threads_per_block()?, deployment.gpu)?;
    let capacity = ranks::share_out_machines(deployment.gpu, gpu_sharing)?;
    random::seed_by_default()?;
    let (rank, num_ranks, gpu_aware_mpi, user_owns_mpi) =
        (world.rank, world.size, world.gpu_aware, launch != Launch::Owned);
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

/// QuEST's setting, which is only kept and shown: each kernel here has a block size of its own.
pub fn gpu_threads_per_block() -> i32 {
    GPU_THREADS_PER_BLOCK.load(Relaxed)
}

pub fn set_gpu_threads_per_block(count: i32) -> Result<()> {
    store_threads_per_block(count, current()?.deployment.gpu)
}

fn store_threads_per_block(count: i32, has_gpu: bool) -> Result<()> {
    let problem = match count {
        ..=0 => Some("It must be positive"),
        _ if count % 32 != 0 => Some("It does not divide evenly into the warp size, 32"),
        1025.. if has_gpu => Some("Exceeds the hardware-imposed maximum, 1024"),
        _ => None,
    };
    if let Some(problem) = problem.filter(|_| settings::validating()) {
        return Err(invalid!("Invalid number of GPU threads per block ({count}). {problem}."));
    }
    GPU_THREADS_PER_BLOCK.store(count, Relaxed);
    Ok(())
}

fn default_threads_per_block() -> Result<i32> {
    const NAME: &str = "QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK";
    let text =
        variables::text(NAME).unwrap_or_else(|| option_env!("BEQUEST_GPU_THREADS_PER_BLOCK").unwrap_or("128").into());
    text.parse().map_err(|_| invalid!("The environment variable {NAME} is {text:?}, but must be a whole number."))
}

/// Whether there is a GPU to use. Its absence is an error only if one was `demanded`.
fn find_gpu(demanded: bool) -> Result<bool> {
    match (device::probe_gpu(), demanded) {
        (Availability::Usable, _) => return Ok(true),
        (Availability::Absent, true) => {
            Err(invalid!("GPU acceleration was demanded, but no NVIDIA or AMD GPU is available."))?
        }
        (Availability::Unusable(why), true) => Err(invalid!("GPU acceleration was demanded, but is unusable. {why}"))?,
        (Availability::Unusable(why), false) => eprintln!("QuEST is using the CPU, since the GPU is unusable. {why}"),
        (Availability::Absent, false) => {}
    }
    Ok(false)
}
