//! The process-wide settings.

use crate::error::Result;
use crate::precision::{Real, widen_real};
use crate::sys::variables;
use crate::{ensure, invalid};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::Relaxed};

const BUILT_IN_EPSILON: f64 = widen_real(if size_of::<Real>() == 4 { 1e-5 } else { 1e-12 });
/// QuEST 4.3's spelling, then 4.2's.
const EPSILON_VARIABLES: [&str; 2] = ["QUEST_DEFAULT_VALIDATION_EPSILON", "DEFAULT_VALIDATION_EPSILON"];

static VALIDATING: AtomicBool = AtomicBool::new(true);
static EPSILON: AtomicU64 = AtomicU64::new(BUILT_IN_EPSILON.to_bits());
static DEFAULT_EPSILON: AtomicU64 = AtomicU64::new(BUILT_IN_EPSILON.to_bits());
static GPU_THREADS_PER_BLOCK: AtomicI32 = AtomicI32::new(0);

pub fn validating() -> bool {
    VALIDATING.load(Relaxed)
}

pub fn set_validating(on: bool) {
    VALIDATING.store(on, Relaxed);
}

pub fn epsilon() -> f64 {
    f64::from_bits(EPSILON.load(Relaxed))
}

/// How far a number may stray in a numerical check, or `None` if the user has turned those checks off.
pub fn tolerance() -> Option<f64> {
    Some(epsilon()).filter(|&epsilon| validating() && epsilon > 0.0)
}

pub fn set_epsilon(epsilon: Real) -> Result<()> {
    ensure!(
        epsilon >= 0.0 && epsilon.is_finite(),
        "Invalid validation epsilon {epsilon}: give a positive number, or 0 to skip the numerical checks."
    );
    EPSILON.store(widen_real(epsilon).to_bits(), Relaxed);
    Ok(())
}

pub fn restore_default_epsilon() {
    EPSILON.store(DEFAULT_EPSILON.load(Relaxed), Relaxed);
}

/// Takes the default epsilon from the environment, if it is set there.
pub(super) fn load_environment() -> Result<()> {
    let Some((name, text)) = variables::first(&EPSILON_VARIABLES) else { return Ok(()) };
    if text.parse().ok().is_none_or(|epsilon| set_epsilon(epsilon).is_err()) {
        return Err(invalid!("{name} is {text:?}: it must be 0 or a positive number, such as 1e-8."));
    }
    DEFAULT_EPSILON.store(EPSILON.load(Relaxed), Relaxed);
    Ok(())
}

/// QuEST's setting, which is only kept and shown: each kernel here has a block size of its own.
pub(crate) fn gpu_threads_per_block() -> i32 {
    GPU_THREADS_PER_BLOCK.load(Relaxed)
}

pub(crate) fn set_gpu_threads_per_block(count: i32, has_gpu: bool) -> Result<()> {
    let problem = match count {
        ..=0 => Some("It must be positive"),
        _ if count % 32 != 0 => Some("It does not divide evenly into the warp size, 32"),
        1025.. if has_gpu => Some("Exceeds the hardware-imposed maximum, 1024"),
        _ => None,
    };
    if let Some(problem) = problem.filter(|_| validating()) {
        return Err(invalid!("Invalid number of GPU threads per block ({count}). {problem}."));
    }
    GPU_THREADS_PER_BLOCK.store(count, Relaxed);
    Ok(())
}

pub(super) fn load_gpu_threads_per_block(has_gpu: bool) -> Result<()> {
    const NAME: &str = "QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK";
    let text =
        variables::text(NAME).unwrap_or_else(|| option_env!("BEQUEST_GPU_THREADS_PER_BLOCK").unwrap_or("128").into());
    let count = text
        .parse()
        .map_err(|_| invalid!("The environment variable {NAME} is {text:?}, but must be a whole number."))?;
    set_gpu_threads_per_block(count, has_gpu)
}
