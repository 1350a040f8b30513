//! Orders Ops so that qubits join the stored state late. Each one that has not yet joined halves every sweep.

use super::schedule::cones::{Cones, of_ops};
use crate::op::Op;

/// How many qubits each phase leaves for later ones, if so many are yet to join.
const LATE_QUBITS: [u32; 3] = [6, 3, 1];
/// The fewest gates that pay for a phase's extra sweeps, by the number of qubits that it leaves.
const FEWEST_GATES: [usize; 7] = [usize::MAX, 24, 16, 12, 8, 6, 4];

/// Takes out of `ops` lists to run in turn, before the rest. The `unwritten` qubits join when they are first moved.
pub fn take_early(ops: &mut Vec<Op>, mut unwritten: u64) -> Vec<Vec<Op>> {
    let mut phases = Vec::new();
    for most_late in LATE_QUBITS {
        let joining = ops.iter().fold(0, |moved, op| moved | op.moved()) & unwritten;
        if joining == 0 {
            break;
        }
        let num_late = most_late.min(joining.count_ones());
        let num_early = joining.count_ones() - num_late;
        let cones: Vec<u64> = of_ops(ops).collect();
        // A gate on one qubit that waits for no other is no reason for that qubit to join.
        let entangled = ops.iter().zip(&cones).filter(|(op, cone)| op.moved() != 0 && cone.count_ones() > 1);
        let needs = Cones::new(entangled.map(|(_, cone)| cone & joining));
        let early = needs.grow(0, |qubits| qubits.count_ones() <= num_early);
        let is_early = |cone: &u64| cone & joining & !early == 0;
        let num_gates = ops.iter().zip(&cones).filter(|(op, cone)| op.moved() != 0 && is_early(cone)).count();
        if num_gates >= FEWEST_GATES[num_late as usize] {
            let mut cones = cones.iter();
            phases.push(ops.extract_if(.., |_| cones.next().is_some_and(is_early)).collect());
            unwritten &= !early;
        }
    }
    phases
}
