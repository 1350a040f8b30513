//! Plans and encodes a full queue on another thread. On a small state a pass takes a GPU less time than that.

use super::run::Planner;
use crate::device::{Device, Encoded, Encoder, Work};
use crate::error::Result;
use crate::op::Op;
use crate::plan::{Placement, Shape, Sweep, Sweeps};
use crate::sys::pool;
use std::sync::mpsc::{Receiver, channel};
use std::thread::JoinHandle;

enum Ready {
    Pass(Encoded),
    Other(Box<Sweep>),
}

/// Ops that are being planned. The thread never sees the device, so this may be dropped at any time.
pub(super) struct Ahead {
    sweeps: Receiver<Ready>,
    planner: JoinHandle<Vec<Op>>,
}

impl Ahead {
    /// Takes `ops`, unless no thread can be started.
    pub fn start(ops: &mut Vec<Op>, planner: Planner, shape: Shape, encode: Encoder) -> Option<Self> {
        let ((hand_over, handed), (sender, sweeps)) = (channel::<Vec<Op>>(), channel());
        let planner = move || {
            let mut ops = handed.recv().unwrap_or_default();
            planner.simplify(&mut ops, 0);
            let prepare = |sweep| match sweep {
                Sweep::Pass(pass) => Ready::Pass(encode(&pass)),
                other => Ready::Other(Box::new(other)),
            };
            // Sending fails once the queue has been dropped.
            let sweeps = Sweeps::new(&ops, planner.num_qubits, shape, Placement::WHOLE, planner.goal());
            _ = sweeps.map(prepare).try_for_each(|ready| sender.send(ready));
            ops.clear();
            ops
        };
        let planner = pool::spawn(planner).ok()?;
        hand_over.send(std::mem::take(ops)).expect("the planner waits for its Ops");
        Some(Self { sweeps, planner })
    }

    /// Runs each sweep as it comes, and gives the list of Ops back empty.
    pub fn run(self, device: &mut dyn Device) -> Result<Vec<Op>> {
        self.sweeps.iter().try_for_each(|ready| match &ready {
            Ready::Pass(pass) => device.run(Work::Encoded(pass)),
            Ready::Other(sweep) => device.run(Work::from(&**sweep)),
        })?;
        Ok(self.planner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}
