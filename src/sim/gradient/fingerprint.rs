//! One number that tells a state from any other, so that a gradient can check where undoing the recording has led.

use crate::device::{Device, Operand, Reduction};
use crate::ensure;
use crate::error::Result;
use crate::precision::{Amp, C64, narrow};
use crate::sim::sparse::norm_squared;
use rand_mt::Mt64;

/// The overlap of a state with a fixed vector of arbitrary phases. It is linear, so changing the state by δ changes it
/// by about ‖δ‖, whether that is in one amplitude or in all. The vector is the product of two short ones.
#[derive(Clone, Copy)]
pub struct Fingerprint(C64);

impl Fingerprint {
    pub fn of(state: &mut dyn Device) -> Result<Self> {
        let split = state.storage().split;
        let row_qubits = split.num_qubits.div_ceil(2).min(split.local_qubits);
        let mut generator = Mt64::new(0);
        let mut phases = |num_qubits: u32| {
            let mut phase = |_| narrow(C64::cis(generator.next_u32() as f64 * 1e-6));
            Operand::host((0..1_u64 << num_qubits).map(&mut phase).collect::<Vec<Amp>>())
        };
        let (rows, columns) = (&phases(row_qubits), &phases(split.num_qubits - row_qubits));
        state.sum(Reduction::Sandwich { rows, columns }).map(Self)
    }

    /// Fails unless this is `state`'s, to within `tolerance` times its length.
    pub fn require_in(self, state: &mut dyn Device, tolerance: f64) -> Result<()> {
        let error = (Self::of(state)?.0 - self.0).norm_sqr().sqrt();
        let length = norm_squared(state)?.sqrt();
        ensure!(
            error <= tolerance * length,
            "Undoing the recording does not lead back to the state that it began from: it is off by about {error:.1e}, \
             where rounding explains {:.1e}. The amplitudes were changed directly or through an altered copy of the \
             Qureg, or the recorded matrices are too far from unitary to be undone.",
            tolerance * length
        );
        Ok(())
    }
}
