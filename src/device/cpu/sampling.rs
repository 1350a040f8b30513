//! Finds where shots land within their blocks.

use super::state::{HostState, Shared};
use crate::device::Shot;
use crate::error::Result;
use crate::precision::widen;
use crate::sys::memory;

pub fn locate(state: &HostState, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
    let amps = state.as_slice();
    let mut indices = memory::filled(0, shots.len())?;
    let results = Shared(indices.as_mut_ptr());
    state.team.for_each_range(shots.len() as u64, 32, |range| {
        // Shots in one block carry on from each other.
        let (mut first, mut next, mut found, mut reached) = (u64::MAX, 0, 0, 0.0);
        for number in range {
            let shot = shots[number as usize];
            if shot.first != first {
                (first, next, found, reached) = (shot.first, shot.first, shot.first, 0.0);
            }
            for amp in &amps[next as usize..(first + (1 << block_qubits)) as usize] {
                if reached > shot.depth {
                    break;
                }
                let probability = widen(*amp).norm_sqr();
                found = if probability > 0.0 { next } else { found };
                (next, reached) = (next + 1, reached + probability);
            }
            // SAFETY: the ranges are disjoint parts of `indices`.
            unsafe { *results.at(number) = found };
        }
    });
    Ok(indices)
}
