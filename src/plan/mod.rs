//! Pure functions from a queue of Ops to sweeps over the state. No I/O, no devices.
//!
//! [`schedule`] fuses the Ops into a graph, chooses the tiles and divides each tile's gates into stages. [`lower`] turns
//! those into steps, and keeps the phases that the steps leave pending.

mod lower;
mod matrix;
mod route;
mod schedule;
mod sweep;
#[cfg(test)]
pub(crate) mod tests;

pub mod exchange;
pub mod pauli_sum;
pub mod simplify;

pub use sweep::{Not, Pair, Pass, Permutation, Shape, Stage, Step, Sweep};

use crate::op::Op;
use circuit::Circuit;
use lower::PendingPhases as Ledger;
use route::{Leg, Route};
use schedule::{circuit, cones};

/// Ops are planned this many at a time, which keeps the cost linear in their number.
const MAX_BATCH: usize = 8192;

/// The sweeps that apply `ops` to `num_qubits` qubits and leave them in natural order. Each is planned when it is
/// asked for, so a device can run one while the next is chosen.
pub fn plan(ops: &[Op], num_qubits: u32, shape: Shape) -> impl Iterator<Item = Sweep> {
    Sweeps { ops, num_qubits, shape, batch: None }
}

struct Sweeps<'a> {
    ops: &'a [Op],
    num_qubits: u32,
    shape: Shape,
    batch: Option<Box<Batch>>,
}

impl Sweeps<'_> {
    /// How many of the next Ops are worth planning together.
    fn batch_len(&self) -> usize {
        let Shape { tile, effort, .. } = self.shape;
        // Where sweeps take microseconds, a few plain ones cost less than planning does.
        let fewest = if effort == 0 { 4 } else { 2 };
        if self.num_qubits < tile || self.ops.len() < fewest {
            return 0;
        }
        let len = self.ops.iter().take(MAX_BATCH).take_while(|op| self.shape.admits(op)).count();
        if len < fewest { 0 } else { len }
    }
}

impl Iterator for Sweeps<'_> {
    type Item = Sweep;

    #[inline]
    fn next(&mut self) -> Option<Sweep> {
        loop {
            if let Some(sweep) = self.batch.as_mut().and_then(|batch| batch.next()) {
                return Some(sweep);
            }
            self.batch = None;
            match self.batch_len() {
                0 => return self.ops.split_off_first().cloned().map(Sweep::Alone),
                len => self.batch = Some(Batch::new(self.ops.split_off(..len)?, self.num_qubits, self.shape)),
            }
        }
    }
}

/// Ops that are being planned together.
struct Batch {
    circuit: Circuit,
    shape: Shape,
    route: Route,
    ledger: Ledger,
}

impl Batch {
    fn new(ops: &[Op], num_qubits: u32, shape: Shape) -> Box<Self> {
        let circuit = Circuit::new(ops, num_qubits);
        Box::new(Self { route: Route::new(&circuit, shape), ledger: Ledger::new(&circuit, true), circuit, shape })
    }

    fn next(&mut self) -> Option<Sweep> {
        loop {
            let visit = match self.route.next(&self.circuit, self.shape)? {
                Leg::Permute(permutation) => return Some(Sweep::Permute(permutation)),
                Leg::Visit(visit) => visit,
            };
            let pass = lower::pass(&self.circuit, &mut self.ledger, &visit, self.shape);
            if !pass.stages.is_empty() || visit.position != visit.destination {
                return Some(Sweep::Pass(pass));
            }
        }
    }
}
