//! Starting in a program that uses MPI itself.

use super::environment::start;
use crate::capi::ffi::boundary::boundary_at_any_time;
use crate::sim::Request;
use crate::sim::ranks::Launch;
#[cfg(feature = "mpi")]
use mpi::ffi::MPI_Comm;
use std::ffi::c_int;

/// As `initCustomQuESTEnv`. If `userOwnsMpi`, the program has called `MPI_Init`, and will call `MPI_Finalize` after
/// `finalizeQuESTEnv`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initCustomMpiQuESTEnv(
    use_distrib: c_int,
    user_owns_mpi: bool,
    use_gpu_accel: c_int,
    use_multithread: c_int,
) {
    boundary_at_any_time("initCustomMpiQuESTEnv", || {
        let launch = if user_owns_mpi { Launch::Borrowed } else { Launch::Owned };
        start(Request::from_flags(use_distrib, use_gpu_accel, use_multithread)?, launch)
    })
}

/// As `initCustomMpiQuESTEnv` in a program that owns MPI, but on the ranks of `questComm` alone, which is duplicated.
/// It is declared when `QUEST_ENABLE_SUBCOMM` is on.
#[cfg(feature = "mpi")]
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initCustomMpiCommQuESTEnv(
    quest_comm: MPI_Comm,
    use_gpu_accel: c_int,
    use_multithread: c_int,
) {
    boundary_at_any_time("initCustomMpiCommQuESTEnv", || {
        let request = Request::from_flags(1, use_gpu_accel, use_multithread)?;
        start(request, Launch::Within(quest_comm))
    })
}
