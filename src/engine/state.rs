//! A state: a device's amplitudes, and all that is pending about them.

use super::ahead::Ahead;
use super::queue::Queue;
use super::ranks::apply;
use crate::device::{Device, Storage};
use crate::error::{Error, Result};
use crate::op::Op;
use std::collections::VecDeque;

/// The most batches that are being planned while the next one fills.
const MAX_AHEAD: usize = 2;

pub struct State {
    device: Box<dyn Device>,
    storage: Storage,
    /// Oldest first. They all come before the queue.
    ahead: VecDeque<Ahead>,
    queue: Queue,
    /// The failure that damaged the state. The call that met it has reported it.
    lost: Option<Error>,
    /// Nothing has been started since the device was last waited for.
    is_finished: bool,
    /// An Op that needs other ranks has been queued since the queue was last empty.
    crosses: bool,
}

impl State {
    pub fn new(device: Box<dyn Device>) -> Self {
        let storage = device.storage();
        let queue = Queue::for_state_of(storage.split.num_qubits);
        Self { device, storage, ahead: VecDeque::new(), queue, lost: None, is_finished: false, crosses: false }
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    #[inline]
    pub fn push(&mut self, op: Op) -> Result<()> {
        if self.storage.split.is_spread() {
            self.crosses = self.awaits_other_ranks() || self.storage.split.crosses(&op);
        }
        if self.queue.push(op) { self.make_room().map_err(|error| self.lose(error)) } else { Ok(()) }
    }

    fn make_room(&mut self) -> Result<()> {
        let (ops, num_qubits) = (&mut self.queue.ops, self.storage.split.num_qubits);
        let planning = self.device.encoder().and_then(|encoder| {
            let shape = self.device.shape(ops)?;
            Ahead::start(ops, num_qubits, shape, encoder)
        });
        match planning {
            Some(batch) => self.ahead.push_back(batch),
            None => self.start()?,
        }
        if self.ahead.len() > MAX_AHEAD
            && let Some(oldest) = self.ahead.pop_front()
        {
            // Reusing its list saves a page fault for every 25 Ops.
            self.queue.ops = oldest.run(&mut *self.device)?;
        }
        self.queue.restart();
        self.is_finished = false;
        Ok(())
    }

    #[inline]
    fn start(&mut self) -> Result<()> {
        while let Some(batch) = self.ahead.pop_front() {
            batch.run(&mut *self.device)?;
        }
        apply(&mut *self.device, &self.queue.ops)
    }

    /// Starts everything that is pending, so that the amplitudes will be whole and in order.
    #[inline]
    pub fn flush(&mut self) -> Result<()> {
        self.require_intact()?;
        if !self.is_pending() {
            return Ok(());
        }
        self.is_finished = false;
        self.start().map_err(|error| self.lose(error))?;
        self.queue.clear();
        Ok(())
    }

    /// Runs everything that is pending, and waits for it.
    pub fn finish(&mut self) -> Result<()> {
        self.with_amplitudes(|device| device.finish())?;
        self.is_finished = true;
        Ok(())
    }

    /// Runs `body` on the amplitudes, whole and in order.
    pub fn with_amplitudes<'a, T>(&'a mut self, body: impl FnOnce(&'a mut dyn Device) -> Result<T>) -> Result<T> {
        self.flush()?;
        self.is_finished = false;
        let result = body(&mut *self.device);
        // It may be the late news of an earlier launch.
        if let Err(error @ Error::Device(_)) = &result {
            self.lost = Some(error.clone());
        }
        result
    }

    /// Lets `body` replace all amplitudes. That drops what is pending, and revives a lost state.
    pub fn overwrite<T>(&mut self, body: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
        self.catch_up()?;
        self.is_finished = false;
        let result = body(&mut *self.device);
        match result {
            Ok(_) => {
                self.lost = None;
                self.drop_pending();
            }
            Err(error @ Error::Device(_)) => return Err(self.lose(error)),
            Err(_) => {}
        }
        result
    }

    /// Starts the queue of a state on several ranks, even if it is about to be dropped: another may be waiting to.
    pub fn catch_up(&mut self) -> Result<()> {
        if self.storage.split.is_spread() && self.is_pending() { self.flush() } else { Ok(()) }
    }

    pub fn drop_pending(&mut self) {
        self.ahead.clear();
        self.queue.clear();
    }

    /// Whether the device's amplitudes are not yet the state.
    #[inline]
    pub fn is_pending(&self) -> bool {
        !self.queue.ops.is_empty() || !self.ahead.is_empty()
    }

    /// Whether a flush needs the other ranks to flush too.
    #[inline]
    pub fn awaits_other_ranks(&self) -> bool {
        self.crosses && self.is_pending()
    }

    /// Whether [`Self::finish`] would do nothing.
    pub fn is_idle(&self) -> bool {
        let never_waits = self.storage.device.is_null();
        !self.is_pending() && (self.is_finished || never_waits) && !self.storage.split.is_spread()
    }

    /// Marks the state as damaged by `error`, unless it already was, and returns `error`.
    #[cold]
    pub fn lose(&mut self, error: Error) -> Error {
        self.drop_pending();
        self.lost.get_or_insert_with(|| error.clone());
        error
    }

    pub fn is_lost(&self) -> bool {
        self.lost.is_some()
    }

    #[inline]
    pub fn require_intact(&self) -> Result<()> {
        let Some(error) = &self.lost else { return Ok(()) };
        Err(Error::Lost(Box::new(error.clone())))
    }
}
