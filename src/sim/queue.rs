//! The Ops that a register has yet to start.

use crate::device::{Backend, Deferred};
use crate::error::Result;
use crate::op::Op;
use std::collections::VecDeque;

/// This many Ops are handed on at once. That is enough that the one extra pass hardly shows.
const BATCH: usize = 4096;
/// The most batches that are being planned while the next one fills.
const MAX_DEFERRED: usize = 2;

#[derive(Default)]
pub(super) struct Queue {
    /// Oldest first. They all come before `ops`.
    deferred: VecDeque<Deferred>,
    ops: Vec<Op>,
}

impl Queue {
    /// Hands the Ops on to `backend` whenever they fill a batch.
    #[inline]
    pub fn push(&mut self, op: Op, backend: &mut dyn Backend) -> Result<()> {
        self.ops.push(op);
        if self.ops.len() < BATCH { Ok(()) } else { self.make_room(backend) }
    }

    fn make_room(&mut self, backend: &mut dyn Backend) -> Result<()> {
        let Some(batch) = backend.defer(&mut self.ops) else { return self.start(backend) };
        self.deferred.push_back(batch);
        let oldest = if self.deferred.len() > MAX_DEFERRED { self.deferred.pop_front() } else { None };
        // Reusing its list saves a page fault for every 25 Ops.
        self.ops = oldest.map_or_else(|| Ok(Vec::with_capacity(BATCH)), |start| start())?;
        Ok(())
    }

    /// Starts everything.
    #[inline]
    pub fn start(&mut self, backend: &mut dyn Backend) -> Result<()> {
        let started = std::iter::from_fn(|| self.deferred.pop_front()).try_for_each(|start| start().map(drop));
        let result = started.and_then(|()| backend.apply(&self.ops));
        self.ops.clear();
        result
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ops.is_empty() && self.deferred.is_empty()
    }

    pub fn clear(&mut self) {
        self.deferred.clear();
        self.ops.clear();
    }
}
