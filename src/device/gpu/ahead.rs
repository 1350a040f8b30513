//! Plans and encodes a full queue on another thread. On a small state a pass takes the device less time than that.

use super::GpuBackend;
use super::pass::{self, Draft};
use crate::device::Deferred;
use crate::op::Op;
use crate::plan::{Sweep, plan};
use std::sync::mpsc;

enum Ready {
    Pass(Vec<Draft>),
    Other(Box<Sweep>),
}

/// Only the caller of the result uses the driver, so the process may exit at any time.
pub(super) fn defer(state: &GpuBackend, ops: &mut Vec<Op>) -> Option<Deferred> {
    let (device, num_qubits) = (state.stream.device, state.num_qubits);
    let shape = pass::shape(device, num_qubits);
    if shape.effort > 0 || num_qubits < shape.tile {
        return None;
    }
    let (mut ops, (sender, work)) = (std::mem::take(ops), mpsc::channel());
    let planner = std::thread::spawn(move || {
        assert!(ops.iter().all(|op| op.touched() >> num_qubits == 0));
        let prepare = |sweep| match sweep {
            Sweep::Pass(pass) => Ready::Pass(pass::encode(device, num_qubits, &pass)),
            other => Ready::Other(Box::new(other)),
        };
        // Sending fails once the queue has been dropped.
        _ = plan(&ops, num_qubits, shape).map(prepare).try_for_each(|ready| sender.send(ready));
        ops.clear();
        ops
    });
    let state = state.view(0, num_qubits);
    Some(Box::new(move || {
        work.iter().try_for_each(|ready| match ready {
            Ready::Pass(drafts) => pass::launch(&state, &drafts),
            Ready::Other(sweep) => state.run(*sweep),
        })?;
        Ok(planner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }))
}
