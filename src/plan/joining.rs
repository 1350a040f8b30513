//! Orders Ops so that qubits join the stored state late. Each one that has not yet joined halves every sweep.

use super::schedule::cones::{Cones, of_ops};
use crate::op::Op;

/// How many qubits a phase leaves for later ones, and the fewest gates that pay for its extra sweeps.
const PHASES: [(u32, u32); 3] = [(6, 4), (3, 12), (1, 48)];

/// Takes out of `ops` lists to run in turn, before the rest. The `unwritten` qubits join when they are first moved.
pub fn take_early(ops: &mut Vec<Op>, mut unwritten: u64) -> Vec<Vec<Op>> {
    let mut phases = Vec::new();
    for (num_late, fewest_gates) in PHASES {
        let joining = ops.iter().fold(0, |moved, op| moved | op.moved()) & unwritten;
        let Some(num_early) = joining.count_ones().checked_sub(num_late) else { continue };
        let cones: Vec<u64> = of_ops(ops).collect();
        // A gate on one qubit that waits for no other is no reason for that qubit to join.
        let entangled = ops.iter().zip(&cones).filter(|(op, cone)| op.moved() != 0 && cone.count_ones() > 1);
        let needs = Cones::new(&entangled.map(|(_, cone)| cone & joining).collect::<Vec<_>>());
        let early = needs.grow(0, |qubits| qubits.count_ones() <= num_early);
        if needs.gates_within(early) >= fewest_gates {
            let mut cones = cones.iter();
            phases
                .push(ops.extract_if(.., |_| cones.next().is_some_and(|cone| cone & joining & !early == 0)).collect());
            unwritten &= !early;
        }
    }
    phases
}
