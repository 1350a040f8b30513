//! Compares passes with a dense reference, on a GPU or on the stand-in for one.

use super::*;
use crate::device::gpu::Current;
use crate::device::{Device as _, Work};
use crate::op::Op;
use crate::plan::tests::{KINDS, PartialTrial, Random, Trial};
use crate::plan::{Sweep, plan};
use crate::precision::Amp;
use crate::qubits::lowest;
use rand_mt::Mt64;

/// Runs `work` on a state that starts as `amps`, and returns what that becomes.
fn on_device<R>(amps: &[Amp], work: impl FnOnce(&mut GpuDevice) -> Result<R>) -> (Vec<Amp>, R) {
    let (mut state, mut end) = (GpuDevice::allocate(amps.len().ilog2()).unwrap(), amps.to_vec());
    state.stream.write(state.address, amps).unwrap();
    let result = work(&mut state).unwrap();
    state.stream.read(state.address, &mut end).unwrap();
    (end, result)
}

/// Each size that the device has room for, in turn.
fn sizes() -> impl Iterator<Item = (&'static Card, TileSize)> {
    let device = crate::device::gpu::device().unwrap();
    let fits = |size: &TileSize| size.shared_bytes() <= device.max_shared_bytes as usize;
    [TileSize::Full, TileSize::Half, TileSize::Spread].into_iter().filter(fits).cycle().map(move |size| (device, size))
}

fn check(random: &mut Random, (device, size): (&Card, TileSize), effort: u32, kinds: u64, len: u32) {
    let num_qubits = size.tile() as u32 + random.below(3);
    let mut shape = Shape { effort, ..shape_with(device, num_qubits, size) };
    // Short runs seldom pay on so small a state, so some trials have no others.
    if shape.has_short_runs && random.below(3) == 0 {
        (shape.pinned, shape.has_short_runs) = (shape.pinned - 1, false);
    }
    let ops: Vec<Op> = (0..len).map(|_| random.op(num_qubits, kinds)).collect();
    let trial = Trial::new(random, num_qubits, &ops);
    let (amps, ()) = on_device(&trial.start, |state| {
        plan(&ops, num_qubits, shape).try_for_each(|sweep| match sweep {
            Sweep::Pass(pass) => launch(state, &encode_with(device, num_qubits, size, &pass, &Qubits::default())),
            other => state.run(Work::from(&other)),
        })
    });
    trial.check(&amps, (size, effort, kinds));
}

#[test]
#[ignore = "needs a GPU or its stand-in"]
fn passes_match_the_reference_at_every_tile_size_and_effort() {
    let (_current, mut random) = (Current::enter().unwrap(), Random(Mt64::new(2)));
    for (round, size) in (0..72).zip(sizes()) {
        let (kinds, len) = (random.kinds(), 4 + random.below(80));
        check(&mut random, size, round / 3 % 6, kinds, len);
    }
}

#[test]
#[ignore = "needs a GPU or its stand-in"]
fn passes_that_overflow_a_program_match_the_reference() {
    let (_current, mut random) = (Current::enter().unwrap(), Random(Mt64::new(3)));
    let (nots, rotations_and_phases) = (1 << 5 | 1 << 6 | 1 << 13 | 1 << 16, 1 | 1 << 2 | 1 << 17);
    for kinds in [nots, nots | rotations_and_phases, lowest(KINDS)] {
        sizes().take(3).for_each(|size| check(&mut random, size, 1, kinds, 600));
    }
}

#[test]
#[ignore = "needs a GPU or its stand-in"]
fn a_pass_reads_only_live_amplitudes_and_sums_what_it_stores() {
    let (_current, mut random) = (Current::enter().unwrap(), Random(Mt64::new(1)));
    for (round, (device, size)) in (0..48).zip(sizes()) {
        let num_qubits = size.tile() as u32 + random.below(4);
        let trial = PartialTrial::new(&mut random, num_qubits, shape_with(device, num_qubits, size));
        let drafts = encode_with(device, num_qubits, size, &trial.pass, &trial.bins);
        let (amps, sums) = on_device(&trial.start, |state| match round % 4 {
            0 => launch(state, &drafts).map(|()| None),
            _ => launch_summing(state, drafts).map(Some),
        });
        trial.check(&amps, sums.as_deref());
    }
}
