//! Multiplies out the runs of gates on two qubits that cost more than one 4 × 4 matrix, or that amount to a swap.

use super::rounding::Rounding;
use super::single::Single;
use crate::op::{Action, Op, Targets};
use crate::plan::matrix;
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::{MAX_QUBITS, members};
use smallvec::SmallVec;

/// Costs in a pass, in quarters of a one-qubit gate. A run must cost clearly more than its matrix, which is 16.
const ONE_QUBIT_GATE: u32 = 4;
const WORTH_A_MATRIX: u32 = 20;

/// Ops that follow each other on both of two qubits, and the one-qubit gates just before them.
#[derive(Default)]
struct Run {
    qubits: u64,
    /// Positions. All of them can move to the first Op on both qubits, which is `home`.
    members: SmallVec<[u32; 8]>,
    home: u32,
    two_qubit_gates: u32,
    cost: u32,
}

/// Returns whether it has made one-qubit gates, which may merge with their neighbours.
pub fn multiply_out(ops: &mut Vec<Op>, rounding: Rounding) -> bool {
    let mut replacements: Vec<Option<SmallVec<[Op; 0]>>> = Vec::new();
    let mut has_made_singles = false;
    for run in long_runs(ops) {
        let targets: Targets = members(run.qubits).collect();
        let mut product = matrix::identity(2);
        for &member in &run.members {
            matrix::premultiply(
                &mut product,
                &ops[member as usize].clone().relabelled(|qubit| (qubit == targets[1]).into()),
            );
        }
        let new = match as_swap(&product, targets, rounding) {
            _ if !is_unitary(&product) => continue,
            Some(new) => new.into_iter().collect(),
            None if run.cost >= WORTH_A_MATRIX => {
                SmallVec::from_elem(Action::Dense { targets, matrix: product }.into(), 1)
            }
            None => continue,
        };
        has_made_singles |= new.len() > 1;
        replacements.resize(ops.len(), None);
        run.members.iter().for_each(|&member| replacements[member as usize] = Some(SmallVec::new()));
        replacements[run.home as usize] = Some(new);
    }
    if !replacements.is_empty() {
        for (op, replacement) in
            std::mem::replace(ops, Vec::with_capacity(ops.capacity())).into_iter().zip(replacements)
        {
            match replacement {
                Some(new) => ops.extend(new),
                None => ops.push(op),
            }
        }
    }
    has_made_singles
}

fn long_runs(ops: &[Op]) -> Vec<Run> {
    // An open run is kept under its lower qubit.
    let mut open: [Run; MAX_QUBITS] = std::array::from_fn(|_| Run::default());
    // For each qubit, the two of its open run, and its last Op if that is a one-qubit gate.
    let (mut pair_of, mut single) = ([0_u64; MAX_QUBITS], [None; MAX_QUBITS]);
    let mut long = Vec::new();
    let is_long = |run: &Run| run.cost >= WORTH_A_MATRIX || run.two_qubit_gates >= 3;
    for (position, op) in (0..).zip(ops) {
        let (moved, touched) = (op.moved(), op.touched());
        let lower = touched.trailing_zeros() as usize;
        if touched.is_power_of_two() && single[lower].is_none() {
            single[lower] = Some((position, if moved == 0 { 0 } else { ONE_QUBIT_GATE }));
            continue;
        }
        // The planner multiplies its neighbours into a matrix on two qubits, and a swap costs it nothing.
        let belongs = touched.count_ones() == 2 && (moved != touched || matches!(op.action, Action::Pauli { .. }));
        if !(belongs && members(touched).all(|qubit| pair_of[usize::from(qubit)] == touched)) {
            members(touched).for_each(|qubit| pair_of[usize::from(qubit)] = if belongs { touched } else { 0 });
            if belongs {
                let closed =
                    std::mem::replace(&mut open[lower], Run { qubits: touched, home: position, ..Run::default() });
                long.extend(Some(closed).filter(is_long));
            }
        }
        for qubit in members(touched) {
            if let Some((position, cost)) = single[usize::from(qubit)].take().filter(|_| belongs) {
                open[lower].members.push(position);
                open[lower].cost += cost;
            }
        }
        if belongs {
            let run = &mut open[lower];
            run.members.push(position);
            (run.two_qubit_gates, run.cost) = (run.two_qubit_gates + 1, run.cost + two_qubit_cost(op, moved));
        }
    }
    long.extend(open.into_iter().filter(is_long));
    long
}

fn two_qubit_cost(op: &Op, moved: u64) -> u32 {
    match &op.action {
        Action::Diagonal { entries, .. } if entries[..] == [-ONE] => 0,
        Action::Pauli { identity: ZERO, .. } => ONE_QUBIT_GATE / 2,
        _ if moved == 0 => ONE_QUBIT_GATE + 1,
        _ => 2 * ONE_QUBIT_GATE,
    }
}

fn is_unitary(matrix: &[C64]) -> bool {
    let overlap = |a: usize, b: usize| (0..4).map(|i| matrix[4 * a + i].conj() * matrix[4 * b + i]).sum::<C64>();
    (0..4).all(|a| (0..=a).all(|b| Rounding::COARSEST.is_zero((overlap(a, b) - f64::from(a == b)) / 4.0)))
}

/// The matrix as a gate on each qubit and then a swap, if it is that.
fn as_swap(matrix: &[C64], targets: Targets, rounding: Rounding) -> Option<[Op; 3]> {
    // Element i of the low qubit's gate times element j of the high qubit's.
    let element = |i: usize, j: usize| matrix[4 * (2 * (i / 2) + j / 2) + 2 * (j % 2) + i % 2];
    let pairs = || (0..4).flat_map(|i| (0..4).map(move |j| (i, j)));
    let (i, j) = pairs().max_by(|&(a, b), &(c, d)| element(a, b).norm_sqr().total_cmp(&element(c, d).norm_sqr()))?;
    let scale = element(i % 2, j).norm().hypot(element(i % 2 + 2, j).norm());
    let low = Single([0, 1, 2, 3].map(|i| element(i, j) / scale));
    let high = Single([0, 1, 2, 3].map(|j| element(i, j) / low.0[i]));
    let is_product = pairs().all(|(i, j)| rounding.is_zero(low.0[i] * high.0[j] - element(i, j)));
    let on = |qubit, gate: Single| Action::on_one(qubit, gate.0);
    is_product.then(|| [on(targets[0], low), on(targets[1], high), Action::Swap(targets[0], targets[1])].map(Op::from))
}
