//! Known answers, for kernels on a kind of card that the tests have not run on.
//!
//! A kernel's trial is one piece of work on a small state of its own, which the CPU also does.

mod trials;

use super::GpuDevice;
use crate::device::cpu::CpuDevice;
use crate::error::{Error, Result};

/// Relative to the largest number in an answer.
const TOLERANCE: f64 = if cfg!(feature = "f32") { 1e-4 } else { 1e-11 };

/// Whether the GPU agrees with the CPU in the trial of the kernel of this name.
pub fn passes(kernel: &str) -> Result<bool> {
    let trial = trials::of(kernel).ok_or_else(|| Error::Internal(format!("the kernel {kernel} has no trial")))?;
    let known = trial(|num_qubits| Ok(Box::new(CpuDevice::allocate(num_qubits, false)?)))?;
    let given = trial(|num_qubits| Ok(Box::new(GpuDevice::allocate(num_qubits)?)))?;
    let bound = TOLERANCE * known.iter().fold(0.0, |largest, number| number.abs().max(largest));
    Ok(given.len() == known.len() && given.iter().zip(&known).all(|(given, known)| (given - known).abs() <= bound))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::gpu::{catalogue::kernels, target::Target};

    #[test]
    fn every_kernel_has_a_trial_whose_answer_is_finite_and_not_zero() {
        for kernel in ["sm_90", "gfx942"].into_iter().flat_map(|name| kernels(Target::named(name).unwrap())) {
            let trial = trials::of(&kernel.name()).unwrap_or_else(|| panic!("{} has no trial", kernel.name()));
            let answer = trial(|num_qubits| Ok(Box::new(CpuDevice::allocate(num_qubits, false)?))).unwrap();
            assert!(answer.iter().all(|number| number.is_finite()) && answer.iter().any(|&number| number != 0.0));
        }
    }
}
