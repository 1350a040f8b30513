//! Compares passes with a dense reference, on a GPU or on the stand-in for one.

use super::*;
use crate::device::gpu::Current;
use crate::plan::tests::{PartialTrial, Random};
use rand_mt::Mt64;

/// Runs `work` on a state that starts as `amps`, and returns what that becomes.
fn on_device<R>(amps: &[Amp], work: impl FnOnce(&GpuBackend) -> Result<R>) -> (Vec<Amp>, R) {
    let (state, mut end) = (GpuBackend::allocate(amps.len().ilog2()).unwrap(), amps.to_vec());
    state.stream.write(state.address, amps).unwrap();
    let result = work(&state).unwrap();
    state.stream.read(state.address, &mut end).unwrap();
    (end, result)
}

/// Either size of tile, and up to three qubits more.
fn random_shape(random: &mut Random) -> (Shape, u32) {
    let shape = shape(crate::device::gpu::device().unwrap(), 0);
    let tile = shape.tile.min(TILE as u32 - random.below(2));
    (Shape { tile, ..shape }, tile + random.below(4))
}

#[test]
#[ignore = "needs a GPU or its stand-in"]
fn a_pass_reads_only_live_amplitudes_and_sums_what_it_stores() {
    let (_current, mut random) = (Current::enter().unwrap(), Random(Mt64::new(1)));
    for round in 0..60 {
        let (shape, num_qubits) = random_shape(&mut random);
        let trial = PartialTrial::new(&mut random, num_qubits, shape);
        let (amps, sums) = on_device(&trial.start, |state| match round % 4 {
            0 => launch(state, &encode(state.stream.device, num_qubits, &trial.pass)).map(|()| None),
            _ => run_pass_summing(state, &trial.pass, &trial.bins).map(Some),
        });
        trial.check(&amps, sums.as_deref());
    }
}
