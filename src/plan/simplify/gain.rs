//! Measures what rounding has done to the norm of new gates.
//!
//! Some roundings always err one way: 1/√2 rounds up, so each Hadamard that a rewrite makes would grow the norm.

use crate::op::{Action, Op};
use crate::precision::C64;

/// How much unitary `ops` add to a squared norm of 1, on average over all states.
pub fn mean_gain(ops: &[Op]) -> f64 {
    let gain = |op: &Op| match &op.action {
        Action::Dense { targets, matrix: elements } | Action::Diagonal { targets, entries: elements } => {
            excess(elements, f64::from(1 << targets.len()))
        }
        Action::Pauli { identity, term } => excess(&[*identity, term.coefficient], 1.0),
        Action::Swap(..) => 0.0,
    };
    ops.iter().map(|op| gain(op) / (1_u64 << op.controls.mask.count_ones()) as f64).sum()
}

/// Σ|element|² / expected - 1, to far less than one rounding. No element is much above 1.
fn excess(elements: &[C64], expected: f64) -> f64 {
    /// Adding this and taking it away leaves a multiple of 2^-25, and the squares of those add up exactly.
    const SPLITTER: f64 = (3 << 26) as f64;
    let (mut exact, mut rest) = (-expected, 0.0);
    for part in elements.iter().flat_map(|element| [element.re, element.im]) {
        let high = part + SPLITTER - SPLITTER;
        exact += high * high;
        rest += (part - high) * (part + high);
    }
    (exact + rest) / expected
}
