//! Pure functions from a queue of Ops to sweeps over the state. No I/O, no devices.
//!
//! [`schedule`] fuses the Ops into a graph, chooses the tiles and divides each tile's gates into stages. [`lower`] turns
//! those into steps, and keeps the phases that the steps leave pending.

mod batches;
mod lower;
mod matrix;
mod schedule;
mod sweep;
#[cfg(test)]
pub(crate) mod tests;

pub mod exchange;
pub mod joining;
pub mod pauli_sum;
pub mod separate;
pub mod simplify;

pub use sweep::{Costs, Not, Pair, Pass, Permutation, Shape, Stage, Step, Sweep};

pub use batches::{Goal, Placement, Sweeps};

/// The sweeps that apply `ops` to a state that is whole and in order, and leave it so.
pub fn plan(ops: &[crate::op::Op], num_qubits: u32, shape: Shape) -> Sweeps<'_> {
    Sweeps::new(ops, num_qubits, shape, Placement::WHOLE, Goal::WHOLE)
}
