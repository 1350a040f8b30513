//! The Ops that a state has yet to start, in bounded memory.

use crate::op::Op;
use crate::sys::memory::bytes_of;

/// This many Ops are handed on at once. That is enough that the one extra pass hardly shows.
const MAX_OPS: usize = 4096;
/// A queue holds sixteen times its state's bytes, within these bounds.
const BYTES: [u128; 2] = [4 << 10, 4 << 20];
/// An idle queue keeps room for this many Ops, or for a quarter of its state's bytes.
const KEPT_OPS: usize = 8;

pub(super) struct Queue {
    pub ops: Vec<Op>,
    bytes: usize,
    max_bytes: usize,
    kept_ops: usize,
}

impl Queue {
    pub fn for_state_of(num_qubits: u32) -> Self {
        let state_bytes = bytes_of(num_qubits).min(BYTES[1]);
        let max_bytes = (16 * state_bytes).clamp(BYTES[0], BYTES[1]) as usize;
        let kept_ops = (state_bytes as usize / 4 / size_of::<Op>()).max(KEPT_OPS);
        Self { ops: Vec::new(), bytes: 0, max_bytes, kept_ops }
    }

    /// Returns whether the queue is now full.
    #[inline]
    pub fn push(&mut self, op: Op) -> bool {
        self.bytes += op.bytes();
        self.ops.push(op);
        self.ops.len() >= MAX_OPS || self.bytes >= self.max_bytes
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
        if self.ops.capacity() > self.kept_ops {
            self.ops = Vec::new();
        }
    }
}
