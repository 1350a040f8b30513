//! Shots that leave the state as it is.
//!
//! The probabilities are summed in blocks once. Sorted draws then walk those sums, and the device finds each draw's
//! place within its block.

use super::Register;
use crate::device::{Coset, Measure, Reduction, Shot};
use crate::ensure;
use crate::error::Result;
use crate::qubits::{Qubits, bit, lowest};
use crate::sys::memory;
use crate::sys::pool::Team;
use rand_mt::Mt64;

/// Shots are drawn this many at a time, which bounds the memory that they need.
const BATCH: usize = 1 << 20;
/// A GPU would wait for the host's draws, so threads share them in sorted parts of this size. The CPU takes a batch as
/// one part, since it reads the state once for each.
const GPU_PART: usize = 1 << 17;
/// There are at most 2^this blocks, unless there are more ranks.
const MAX_BIN_QUBITS: u32 = 18;
const MIN_BLOCK_QUBITS: u32 = 8;

impl Register {
    /// Fills `outcomes` with independent measurements of `qubits`, of which the first is the lowest bit.
    pub fn sample(&mut self, qubits: &Qubits, outcomes: &mut [u64]) -> Result<()> {
        let (num_qubits, is_density) = (self.num_qubits(), self.is_density());
        let block_qubits = match is_density {
            true => 0,
            false => {
                num_qubits.saturating_sub(MAX_BIN_QUBITS).max(MIN_BLOCK_QUBITS).min(self.storage().split.local_qubits)
            }
        };
        let block = Coset { base: 0, generators: (0..block_qubits as u8).map(bit).collect() };
        let (measure, copies) =
            if is_density { (Measure::Value, 1 | 1 << num_qubits) } else { (Measure::NormSquared, 1) };
        let bins: Vec<u64> = (block_qubits..num_qubits).map(|qubit| copies << qubit).collect();
        let runs: Vec<&[u8]> = qubits.chunk_by(|low, high| low + 1 == *high).collect();
        let outcome_of = |index: u64| {
            runs.iter().rev().fold(0, |outcome, run| outcome << run.len() | index >> run[0] & lowest(run.len() as u32))
        };
        let team = Team::new(self.deployment().threaded);
        let part_len = if self.deployment().gpu { GPU_PART } else { BATCH };

        let num_shots = 2 * outcomes.len().min(BATCH);
        match self.deployment().distributed {
            true => super::ranks::world().require::<Shot>(num_shots)?,
            false => memory::require((num_shots * size_of::<Shot>()) as u128)?,
        }

        let random = self.random.clone();
        self.read(|state| {
            let mut weights = state.reduce(Reduction::Bins { over: &block, bins: &bins, measure })?;
            // Rounding can leave a density matrix's probability just below zero.
            weights.iter_mut().filter(|weight| **weight < 0.0).for_each(|weight| *weight = 0.0);
            let total: f64 = weights.iter().sum();
            ensure!(
                total.is_finite() && total > 0.0,
                "The Qureg cannot be sampled: its probabilities add up to {total}, which must be positive and finite."
            );
            let mut generator = Mt64::new(random.amplitude_seed(1));
            for batch in outcomes.chunks_mut(BATCH) {
                let parts: Vec<_> = batch.chunks(part_len).map(|part| (generator.next_u64(), part.len())).collect();
                let drawn = team.map(parts.len() as u64, 16 * part_len as u64, |part| {
                    let (seed, count) = parts[part as usize];
                    draw(&mut Mt64::new(seed), count, &weights, total, block_qubits)
                });
                for (outcomes, shots) in batch.chunks_mut(part_len).zip(drawn) {
                    let indices = match block_qubits {
                        0 => shots.iter().map(|shot| shot.first).collect(),
                        _ => state.locate(block_qubits, &shots)?,
                    };
                    // Each outcome takes a random place among those before it, which undoes the sorting.
                    for (count, index) in indices.into_iter().enumerate() {
                        let place = ((u128::from(generator.next_u64()) * (count as u128 + 1)) >> 64) as usize;
                        outcomes[count] = outcomes[place];
                        outcomes[place] = outcome_of(index);
                    }
                }
            }
            Ok(())
        })
    }
}

/// Sorted shots, in blocks that have these weights.
fn draw(generator: &mut Mt64, count: usize, weights: &[f64], total: f64, block_qubits: u32) -> Vec<Shot> {
    // The gaps between sorted uniform draws are exponential draws, scaled to add up to one.
    let mut reached = 0.0;
    let mut advance = || {
        reached -= (((generator.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON).ln();
        reached
    };
    let mut shots: Vec<Shot> = (0..count).map(|_| Shot { first: 0, depth: advance() }).collect();
    let scale = total / advance();

    let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
    let (mut block, mut before) = (0, 0.0);
    for shot in &mut shots {
        let depth = shot.depth * scale;
        while block < last && before + weights[block] <= depth {
            (block, before) = (block + 1, before + weights[block]);
        }
        *shot = Shot { first: (block as u64) << block_qubits, depth: depth - before };
    }
    shots
}
