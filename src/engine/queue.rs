//! The Ops that a state has yet to start, in bounded memory.

use crate::op::Op;
use crate::sys::memory::bytes_of;
use std::cell::Cell;

/// This many Ops are handed on at once. That is enough that the one extra pass hardly shows.
const MAX_OPS: usize = 4096;
/// The same where Ops are simplified. Dozens may become one, and the end of a batch cuts gates in two.
/// Simplifying so many takes up to half of the memory that is always left free.
const MAX_SIMPLIFIED_OPS: usize = 4 * MAX_OPS;
/// A queue holds sixteen times its state's bytes, within these bounds.
const BYTES: [u128; 2] = [4 << 10, 4 << 20];

thread_local! {
    /// The room that a queue gave back, for the next to need any. So an idle queue keeps none.
    static SPARE: Cell<Vec<Op>> = const { Cell::new(Vec::new()) };
}

pub(super) struct Queue {
    pub ops: Vec<Op>,
    bytes: usize,
    max_bytes: usize,
    max_ops: usize,
}

impl Queue {
    pub fn new(num_qubits: u32, is_simplified: bool) -> Self {
        let state_bytes = bytes_of(num_qubits).min(BYTES[1]);
        let max_bytes = (16 * state_bytes).clamp(BYTES[0], BYTES[1]) as usize;
        Self { ops: Vec::new(), bytes: 0, max_bytes, max_ops: if is_simplified { MAX_SIMPLIFIED_OPS } else { MAX_OPS } }
    }

    /// Returns whether the queue is now full.
    #[inline(always)]
    pub fn push(&mut self, op: Op) -> bool {
        if self.ops.capacity() == 0 {
            self.ops = SPARE.try_with(Cell::take).unwrap_or_default();
        }
        self.bytes += op.bytes();
        self.ops.push(op);
        self.ops.len() >= self.max_ops || self.bytes >= self.max_bytes
    }

    /// Empties a queue that is about to fill again.
    #[inline]
    pub fn restart(&mut self) {
        self.ops.clear();
        self.bytes = 0;
    }

    /// Empties the queue, and gives its room back.
    #[inline]
    pub fn clear(&mut self) {
        self.restart();
        if self.ops.capacity() > 0 {
            let room = std::mem::take(&mut self.ops);
            _ = SPARE.try_with(|spare| spare.set(room));
        }
    }
}
