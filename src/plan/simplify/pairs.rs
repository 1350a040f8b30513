//! Multiplies out the runs of gates on two qubits that cost more than one 4 × 4 matrix.

use super::tolerance::Tolerance;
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
    cost: u32,
}

pub fn multiply_out(ops: &mut Vec<Op>) {
    let mut is_taken = Vec::new();
    for run in long_runs(ops) {
        let targets: Targets = members(run.qubits).collect();
        let mut product = matrix::identity(2);
        for &member in &run.members {
            let op = ops[member as usize].clone().relabelled(|qubit| (qubit == targets[1]).into());
            matrix::premultiply(&mut product, &op);
        }
        if is_unitary(&product) {
            is_taken.resize(ops.len(), false);
            run.members.iter().for_each(|&member| is_taken[member as usize] = member != run.home);
            ops[run.home as usize] = Action::Dense { targets, matrix: product }.into();
        }
    }
    if !is_taken.is_empty() {
        let mut is_taken = is_taken.into_iter();
        ops.retain(|_| is_taken.next() == Some(false));
    }
}

fn long_runs(ops: &[Op]) -> Vec<Run> {
    // An open run is kept under its lower qubit.
    let mut open: [Run; MAX_QUBITS] = std::array::from_fn(|_| Run::default());
    // For each qubit, the two of its open run, and its last Op if that is a one-qubit gate.
    let (mut pair_of, mut single) = ([0_u64; MAX_QUBITS], [None; MAX_QUBITS]);
    let mut long = Vec::new();
    let is_long = |run: &Run| run.cost >= WORTH_A_MATRIX;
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
            run.cost += two_qubit_cost(op, moved);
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
    (0..4).all(|a| (0..=a).all(|b| Tolerance::COARSEST.is_zero((overlap(a, b) - f64::from(a == b)) / 4.0)))
}
