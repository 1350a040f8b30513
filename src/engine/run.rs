//! Plans Ops for one rank's amplitudes, and hands the sweeps to its device.

use crate::device::{Device, Work};
use crate::error::Result;
use crate::op::Op;
use crate::plan::{Sweep, plan};

/// The Ops name only the device's `num_qubits` local qubits.
#[inline]
pub(super) fn run(device: &mut dyn Device, ops: &[Op], num_qubits: u32) -> Result<()> {
    match (ops.len() > 1).then(|| device.shape(ops)).flatten() {
        Some(shape) => plan(ops, num_qubits, shape).try_for_each(|sweep| device.run(Work::from(&sweep))),
        None => ops.iter().try_for_each(|op| device.run(Work::Alone(op))),
    }
}

impl<'a> From<&'a Sweep> for Work<'a> {
    fn from(sweep: &'a Sweep) -> Self {
        match sweep {
            Sweep::Alone(op) => Self::Alone(op),
            Sweep::Pass(pass) => Self::Pass(pass),
            Sweep::Permute(permutation) => Self::Permute(permutation),
        }
    }
}
