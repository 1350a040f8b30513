//! Compares the kernels with a dense reference, at every level that the CPU has.

use super::simd::Level;
use super::*;
use crate::plan::tests::{KINDS, PartialTrial, Random, Trial};
use crate::qubits::lowest;
use rand_mt::Mt64;

fn check(random: &mut Random, num_qubits: u32, ops: &[Op], run: impl Fn(&HostState)) {
    let trial = Trial::new(random, num_qubits, ops);
    for level in Level::all() {
        let mut amps = trial.start.clone();
        let (team, level) = (Team::new(true), level.within(num_qubits));
        run(&HostState { amps: Shared(amps.as_mut_ptr()), num_qubits, team, level });
        trial.check(&amps, level.to_string());
    }
}

/// The other tests cover whichever levels there are. These are skipped for any that the CPU lacks, so that it shows.
macro_rules! level_tests {
    ($($name:ident: $level:literal on $arch:literal;)*) => {$(
        #[test]
        #[cfg(target_arch = $arch)]
        #[ignore = "needs that instruction set"]
        fn $name() {
            assert!(Level::all().any(|level| level.name() == $level));
        }
    )*};
}

level_tests! {
    avx2_is_tested: "avx2" on "x86_64";
    avx512f_is_tested: "avx512" on "x86_64";
    asimd_is_tested: "neon" on "aarch64";
}

#[test]
fn every_kind_of_op_matches_the_reference() {
    let mut random = Random(Mt64::new(1));
    for round in 0..3000 {
        let num_qubits = match round {
            0..4 => state::CACHED_QUBITS + 2,
            4..60 => 15,
            _ => 7 + random.below(2),
        };
        let ops = [random.op(num_qubits, lowest(KINDS))];
        check(&mut random, num_qubits, &ops, |state| gate::apply(state, &ops[0]));
    }
}

#[test]
fn an_op_as_a_pass_matches_the_reference() {
    let mut random = Random(Mt64::new(3));
    for _ in 0..200 {
        let ops = [random.op(12, lowest(KINDS))];
        if ops[0].moved().count_ones() <= 2 && !matches!(ops[0].action, Action::Swap(..)) {
            check(&mut random, 12, &ops, |state| tile::run_alone(state, &ops[0]));
        }
    }
}

#[test]
fn passes_match_the_reference_at_every_tile_size_and_effort() {
    let mut random = Random(Mt64::new(2));
    for round in 0..126 {
        let (tile, effort) = (9 + round % 7, round % 6);
        let num_qubits = (tile + random.below(4)).min(tile.max(14));
        let kinds = random.kinds();
        let ops: Vec<Op> = (0..4 + random.below(80)).map(|_| random.op(num_qubits, kinds)).collect();
        check(&mut random, num_qubits, &ops, |state| {
            let mut device = CpuDevice { state: *state, _memory: None };
            let sweeps = crate::plan::plan(&ops, num_qubits, Shape { effort, ..tile::shape_with(state, tile) });
            sweeps.for_each(|sweep| device.run(Work::from(&sweep)).unwrap());
        });
    }
}

#[test]
fn a_pass_reads_only_live_amplitudes_and_sums_what_it_stores() {
    let mut random = Random(Mt64::new(4));
    for round in 0..40 {
        for level in Level::all() {
            let tile = 9 + random.below(4);
            let num_qubits = tile + random.below(4);
            let state = HostState { amps: Shared(std::ptr::null_mut()), num_qubits, team: Team::new(true), level };
            let trial = PartialTrial::new(&mut random, num_qubits, tile::shape_with(&state, tile));
            let mut amps = trial.start.clone();
            let state = HostState { amps: Shared(amps.as_mut_ptr()), ..state };
            let sums = (round % 4 != 0).then(|| tile::run_pass_summing(&state, &trial.pass, &trial.bins));
            if sums.is_none() {
                tile::run_pass(&state, &trial.pass);
            }
            trial.check(&amps, sums.as_deref());
        }
    }
}
