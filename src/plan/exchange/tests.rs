//! What plans send. That they compute the right state is tested in `cluster`, which runs them.

use super::*;
use crate::op::PauliTerm;
use crate::plan::tests::Random;
use crate::precision::ONE;
use rand_mt::Mt64;

const SMALL: Split = Split { num_qubits: 10, local_qubits: 7, run_qubits: 3, first: 0 };

fn dense(targets: &[u8]) -> Op {
    let matrix = (1..=1 << (2 * targets.len())).map(|element| f64::from(element).into()).collect();
    Action::Dense { targets: targets.iter().copied().collect(), matrix }.into()
}

fn rotation(x: u64, z: u64, controls: u64) -> Op {
    let action = Action::Pauli { identity: ONE, term: PauliTerm { x, z, coefficient: ONE } };
    Op { controls: Pattern::ones(controls), action }
}

fn cost(ops: &[Op], split: Split) -> f64 {
    split.cost(&route(ops, split))
}

fn cost_one_by_one(ops: &[Op], split: Split) -> f64 {
    ops.chunks(1).map(|op| cost(op, split)).sum()
}

#[test]
fn a_lone_gate_sends_only_what_it_mixes() {
    let decay = [1, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1].map(|element| f64::from(element).into());
    for (op, states) in [
        (rotation(0, bit(8) | bit(9), bit(7)), 0.0),
        (rotation(bit(0), bit(9), bit(8)), 0.0),
        (dense(&[9]), 1.0),
        (rotation(bit(9) | bit(8), 0, bit(0) | bit(7)), 0.25),
        (Action::Swap(0, 9).into(), 0.5),
        (dense(&[7, 9]), 1.5),
        (Action::Dense { targets: [4, 9].into_iter().collect(), matrix: decay[..].into() }.into(), 0.25),
    ] {
        assert_eq!(cost(std::slice::from_ref(&op), SMALL), states, "{op:?}");
    }
}

#[test]
fn planning_together_never_sends_more() {
    let mut random = Random(Mt64::new(1));
    for _ in 0..300 {
        let kinds = random.0.next_u64() & lowest(17) | 1;
        let ops: Vec<Op> = (0..random.below(40)).map(|_| random.op(10, kinds)).collect();
        assert!(cost(&ops, SMALL) <= cost_one_by_one(&ops, SMALL), "{ops:?}");
    }
}

/// Exchanges and TiB sent, gate by gate and then planned together, for circuits shaped as `benches/workloads.cpp`'s.
#[test]
fn forty_qubits_on_256_ranks_need_few_exchanges() {
    let split = Split { num_qubits: 40, local_qubits: 32, run_qubits: 19, first: 0 };
    let [mut qft, mut grid, mut volume, mut trotter] = [const { Vec::new() }; 4];
    for target in (0..40).rev() {
        qft.push(dense(&[target]));
        qft.extend((0..target).map(|control| rotation(0, bit(target), bit(control))));
    }
    qft.extend((0..20).map(|qubit| Op::from(Action::Swap(qubit, 39 - qubit))));
    for cycle in 0..20 {
        grid.extend((0..40).map(|qubit| dense(&[qubit])));
        let (step, side) = if cycle % 2 == 0 { (1, 5) } else { (5, 8) };
        let couples = |&qubit: &u8| qubit / step % side % 2 == cycle / 2 % 2 && qubit / step % side + 1 < side;
        grid.extend((0..40).filter(couples).map(|qubit| rotation(0, bit(qubit + step), bit(qubit))));
    }
    let (mut random, mut order) = (Mt64::new(2), Vec::from_iter(0..40));
    for _ in 0..10 {
        order.sort_by_cached_key(|_| random.next_u64());
        volume.extend(order.chunks(2).map(dense));
    }
    for (site, pair) in (0..40).map(|site| (bit(site), bit(site) | bit((site + 1) % 40))) {
        trotter.extend([(pair, 0), (pair, pair), (0, pair), (0, site)].map(|(x, z)| rotation(x, z, 0)));
    }
    let trotter: Vec<Op> = trotter.iter().chain(trotter.iter().rev()).cycle().take(4 * 160).cloned().collect();

    let exchanges = |ops: &[Op]| route(ops, split).iter().filter_map(Leg::traffic).count();
    let tebibytes = |states: f64| (16.0 * states).round() as usize;
    let figures = [qft, grid, volume, trotter].map(|ops| {
        let one_by_one = ops.chunks(1).map(exchanges).sum();
        [one_by_one, tebibytes(cost_one_by_one(&ops, split)), exchanges(&ops), tebibytes(cost(&ops, split))]
    });
    assert_eq!(figures, [[16, 192, 3, 48], [160, 2560, 2, 32], [150, 1240, 4, 64], [72, 1152, 4, 64]]);
}
