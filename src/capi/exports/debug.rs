//! Seeds, validation and the GPU cache.

use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::handles::forget_properties;
use crate::capi::ffi::pointers;
use crate::capi::ffi::types::*;
use crate::ensure;
use crate::precision::narrow_real;
use crate::sim::{environment, random, ranks, settings};
use std::ffi::{c_int, c_uint};

/// Seeds the generator behind measurement, random states and random Trotter ordering. The same seeds give the same
/// outcomes as QuEST does on Linux. Under MPI every rank calls this, and the seeds of rank 0 are used.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTSeeds(seeds: *mut c_uint, num_seeds: c_int) {
    boundary("setQuESTSeeds", || {
        let environment = environment::current()?;
        let checked = || {
            ensure!(num_seeds > 0, "Invalid number of random seeds ({num_seeds}): give one or more.");
            ensure!(!seeds.is_null(), "The given seeds list pointer is NULL.");
            pointers::slice(seeds, num_seeds, "seeds")
        };
        let seeds = if environment.rank == 0 { checked() } else { Ok(&[][..]) };
        random::seed(ranks::agree(seeds)?)
    })
}

/// Seeds the generator afresh from the operating system, as `initQuESTEnv` does.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTSeedsToDefault() {
    boundary("setQuESTSeedsToDefault", random::seed_by_default)
}

/// Returns the number of seeds in use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuESTNumSeeds() -> c_int {
    boundary("getQuESTNumSeeds", || Ok(random::seeds().len() as c_int))
}

/// Writes the `getQuESTNumSeeds()` seeds in use, with which a run can be repeated.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuESTSeeds(seeds: *mut c_uint) {
    boundary("getQuESTSeeds", || {
        let current = random::seeds();
        pointers::slice_mut(seeds, current.len() as i64, "seeds").map(|seeds| seeds.copy_from_slice(&current))
    })
}

/// Turns all checks on, as they are at first.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTValidationOn() {
    set("setQuESTValidationOn", || settings::set_validating(true))
}

/// Skips numerical checks, such as unitarity. Checks that keep memory safe, and device errors, stay on.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTValidationOff() {
    set("setQuESTValidationOff", || settings::set_validating(false))
}

/// Sets the tolerance of numerical checks, such as unitarity. With 0 they are skipped.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTValidationEpsilon(epsilon: qreal) {
    boundary("setQuESTValidationEpsilon", || settings::set_epsilon(epsilon).map(|()| forget_properties()))
}

/// Restores the tolerance to `QUEST_DEFAULT_VALIDATION_EPSILON`, or else 1e-12 (1e-5 in single precision).
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTValidationEpsilonToDefault() {
    set("setQuESTValidationEpsilonToDefault", || {
        settings::restore_default_epsilon();
        forget_properties();
    })
}

/// Returns the tolerance of numerical checks.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuESTValidationEpsilon() -> qreal {
    boundary("getQuESTValidationEpsilon", || Ok(narrow_real(settings::epsilon())))
}

/// Returns 0: wide matrices leave no cache behind on the GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuESTGpuCacheSize() -> qindex {
    boundary("getQuESTGpuCacheSize", || Ok(0))
}

/// Does nothing, since there is no such cache.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn clearQuESTGpuCache() {
    boundary("clearQuESTGpuCache", || Ok(()))
}

fn set(function: &str, change: impl FnOnce()) {
    boundary(function, || {
        change();
        Ok(())
    })
}
