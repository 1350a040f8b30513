//! Starting and ending the library. A process starts it once, before any call but those that set the error handler.

use crate::capi::ffi::access;
use crate::capi::ffi::boundary::{boundary, boundary_at_any_time};
use crate::capi::ffi::registers::settle_all;
use crate::capi::ffi::types::*;
use crate::device::wait_for_gpu;
use crate::ensure;
use crate::error::Result;
use crate::sim::fusion::Access;
use crate::sim::ranks::Launch;
use crate::sim::{Fusion, Request, environment, ranks, settings};
use std::ffi::{c_int, c_uint};

/// Starts the library, with threads if there are several cores, MPI if it was built in, and a GPU if there is one and
/// `QUEST_GPU` or the build's `QUEST_ENABLE_CUDA` asks for it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initQuESTEnv() {
    boundary_at_any_time("initQuESTEnv", || start(Request::AUTO, Launch::Owned))
}

/// As `initQuESTEnv`. Each flag is 1 to demand that deployment, 0 to forbid it, or -1 for the default.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initCustomQuESTEnv(use_distrib: c_int, use_gpu_accel: c_int, use_multithread: c_int) {
    boundary_at_any_time("initCustomQuESTEnv", || {
        start(Request::from_flags(use_distrib, use_gpu_accel, use_multithread)?, Launch::Owned)
    })
}

/// Finishes all work, reports any failure in it, and ends the library for good.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn finalizeQuESTEnv() {
    boundary("finalizeQuESTEnv", || settle_all().and(environment::finalise()))
}

/// Runs the queued gates of every register, and waits for all work on the GPU, the program's own included, and
/// for the other nodes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncQuESTEnv() {
    boundary("syncQuESTEnv", || {
        let has_gpu = environment::current()?.deployment.gpu;
        ranks::agree(if has_gpu { wait_for_gpu(settle_all) } else { settle_all() })
    })
}

/// Returns 1 from the start of the library to its end, and 0 otherwise.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn isQuESTEnvInit() -> c_int {
    environment::current().is_ok().into()
}

/// Returns the deployments that registers may use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuESTEnv() -> QuESTEnv {
    boundary("getQuESTEnv", || {
        let environment = environment::current()?;
        Ok(QuESTEnv {
            isMultithreaded: environment.deployment.threaded,
            isGpuAccelerated: environment.deployment.gpu,
            isDistributed: environment.deployment.distributed,
            isMpiUserOwned: environment.user_owns_mpi,
            isCuQuantumEnabled: false,
            isGpuSharingEnabled: environment.gpu_sharing.into(),
            isMpiGpuAware: environment.gpu_aware_mpi.into(),
            rank: environment.rank as c_int,
            numNodes: environment.num_ranks as c_int,
        })
    })
}

/// Sets whether gates may stay queued between calls, to run many in one sweep: 1 for all registers, 0 for none, or -1
/// for GPU registers alone. Any mode but 1 first runs what is queued. With 1 the program promises to sync before it uses
/// `cpuAmps` or `gpuAmps`; otherwise naming either field keeps gates from being queued on its device.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTFusion(mode: c_int) {
    boundary("setQuESTFusion", || {
        ensure!(
            (-1..=1).contains(&mode),
            "Invalid fusion mode ({mode}): it must be 1 for on, 0 for off or -1 for automatic."
        );
        environment::set_fusion([Fusion::Auto, Fusion::Off, Fusion::On][(mode + 1) as usize]);
        if mode == 1 { Ok(()) } else { settle_all() }
    })
}

/// Returns the value last given to `setQuESTNumGpuThreadsPerBlock`, or else the default.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuESTNumGpuThreadsPerBlock() -> c_int {
    boundary("getQuESTNumGpuThreadsPerBlock", || Ok(settings::gpu_threads_per_block()))
}

/// Keeps a positive multiple of 32, for programs that tune QuEST. It has no effect: each kernel has its own block size.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTNumGpuThreadsPerBlock(num_threads_per_block: c_int) {
    boundary("setQuESTNumGpuThreadsPerBlock", || {
        settings::set_gpu_threads_per_block(num_threads_per_block, environment::current()?.deployment.gpu)
    })
}

/// Takes what the header has found of how the program reaches the amplitudes. A plug-in may be loaded while gates are
/// queued, and they must run before it looks.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _noteQuESTAccess(access: c_uint) {
    if access::note(access) && environment::current().is_ok() {
        boundary("_noteQuESTAccess", settle_all)
    }
}

pub(super) fn start(request: Request, launch: Launch) -> Result<()> {
    Access::FromC.note();
    access::read_notes();
    environment::init_with_mpi(request, launch).map(drop)
}
