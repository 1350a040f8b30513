//! A state: a device's amplitudes, and all that is pending about them.

use super::Magnitude;
use super::ahead::Ahead;
use super::known::{Known, Start};
use super::queue::Queue;
use super::ranks::apply_spread;
use super::run::Planner;
use crate::device::{Device, Measure, Reduction, Storage, Work};
use crate::error::{Error, Place, Result};
use crate::op::Op;
use crate::qubits::{Pattern, Qubits, bit, lowest, members};
use std::collections::VecDeque;

/// The most batches that are being planned while the next one fills.
const MAX_AHEAD: usize = 2;
/// On fewer qubits a sweep costs less than knowing how to avoid it.
const MIN_KNOWN_QUBITS: u32 = 14;
/// This many Ops pay for a read of the norm, which may let them run faster.
const OPS_PER_NORM: usize = 64;
/// The widest diagonal that a GPU applies in one launch.
const QUBITS_PER_LAUNCH: u32 = 7;

/// How far to take a state.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    /// Its queue has room.
    Room,
    /// Its queue is empty.
    Read,
    /// It is also whole and in order.
    Whole,
}

pub struct State {
    device: Box<dyn Device>,
    storage: Storage,
    /// Oldest first. They all come before the queue, and there are none while anything is `known`.
    ahead: VecDeque<Ahead>,
    queue: Queue,
    /// Whether the device runs passes on a state of this size.
    has_passes: bool,
    /// None if the amplitudes are whole and in order.
    pub(super) known: Option<Box<Known>>,
    /// Among ranks, all that is known: the state before the queue.
    spread_start: Option<Start>,
    pub magnitude: Magnitude,
    /// The failure that damaged the state. The call that met it has reported it.
    lost: Option<Error>,
    /// An Op that needs other ranks has been queued since the queue was last empty.
    crosses: bool,
}

impl State {
    pub fn new(device: Box<dyn Device>) -> Self {
        let storage = device.storage();
        Self {
            has_passes: device.shape(0).is_some(),
            device,
            storage,
            ahead: VecDeque::new(),
            queue: Queue::new(storage.split.num_qubits, Planner::new(&storage, Magnitude::Unknown).always_simplifies()),
            known: None,
            spread_start: None,
            magnitude: Magnitude::Unknown,
            lost: None,
            crosses: false,
        }
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    /// Whether anything is gained by leaving more pending than the queue.
    pub fn can_know(&self) -> bool {
        let split = self.storage.split;
        self.has_passes && !split.is_spread() && split.num_qubits >= MIN_KNOWN_QUBITS
    }

    /// Whether [`Self::run_now`] may take the place of a push and a flush: there would be nothing to plan.
    #[inline]
    pub fn runs_singly(&self) -> bool {
        let is_on_one_cpu = self.storage.place == Place::Host && !self.storage.split.is_spread();
        !self.has_passes && is_on_one_cpu && self.queue.ops.is_empty()
    }

    #[inline]
    pub fn run_now(&mut self, op: &Op) -> Result<()> {
        self.device.run(Work::Alone(op)).map_err(|error| self.lose(error))
    }

    #[inline(always)]
    pub fn push(&mut self, op: Op) -> Result<()> {
        if self.storage.split.is_spread() {
            self.crosses = self.awaits_other_ranks() || self.storage.split.crosses(&op);
        }
        if self.queue.push(op) { self.guarded(Self::make_room) } else { Ok(()) }
    }

    fn make_room(&mut self) -> Result<()> {
        match self.device.encoder() {
            None if self.can_know() => return self.run_known(Until::Room, |_| 0, |_| None).map(drop),
            // Its passes take microseconds, so a thread to plan them is worth more than what is known.
            Some(_) if self.known.is_some() => {
                self.run_known(Until::Room, |_| 0, |_| None)?;
                let is_unused = self.known.as_ref().is_some_and(|known| known.is_unused);
                return if is_unused { Ok(()) } else { self.make_whole() };
            }
            Some(encoder) => {
                let planner = self.planner()?;
                let shape = self.device.shape(u64::MAX).expect("a device that encodes has passes");
                match Ahead::start(&mut self.queue.ops, planner, shape, encoder) {
                    Some(batch) => self.ahead.push_back(batch),
                    None => self.run_whole()?,
                }
                if self.ahead.len() > MAX_AHEAD
                    && let Some(oldest) = self.ahead.pop_front()
                {
                    // Reusing its list saves a page fault for every 25 Ops.
                    self.queue.ops = oldest.run(&mut *self.device)?;
                }
            }
            None => self.run_whole()?,
        }
        self.queue.restart();
        Ok(())
    }

    /// Starts work, any failure of which loses the state.
    #[inline]
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        work(self).map_err(|error| self.lose(error))
    }

    /// Runs what was planned ahead, and says how to plan the queue.
    #[inline]
    fn begin(&mut self) -> Result<Planner> {
        while let Some(batch) = self.ahead.pop_front() {
            batch.run(&mut *self.device)?;
        }
        self.planner()
    }

    #[inline]
    fn planner(&mut self) -> Result<Planner> {
        if self.magnitude == Magnitude::Unknown && self.queue.ops.len() >= OPS_PER_NORM {
            self.read_magnitude()?;
        }
        Ok(Planner::new(&self.storage, self.magnitude))
    }

    /// A rank may be here alone, so it cannot ask the others.
    #[cold]
    fn read_magnitude(&mut self) -> Result<()> {
        if self.storage.split.is_spread() || !self.ahead.is_empty() || !self.has_passes {
            return Ok(());
        }
        let known = self.known.as_ref();
        if known.is_none_or(|known| known.separate.stored == Pattern::ANY && known.separate.scale == 1.0.into()) {
            let generators = members(lowest(self.storage.split.num_qubits)).map(bit).collect();
            let over = &crate::coset::Coset { base: 0, generators };
            let norm = self.device.reduce(Reduction::Bins { over, bins: &[], measure: Measure::NormSquared })?;
            self.note_norm(norm[0]);
        }
        Ok(())
    }

    /// Learns the magnitude of the amplitudes from a total probability.
    pub fn note_norm(&mut self, norm: f64) {
        self.magnitude = Magnitude::of_norm(norm);
    }

    #[inline]
    fn run_whole(&mut self) -> Result<()> {
        let planner = self.begin()?;
        if self.storage.split.is_spread() {
            return apply_spread(&mut *self.device, &self.queue.ops, self.spread_start.take(), planner);
        }
        planner.simplify(&mut self.queue.ops, 0);
        planner.run_whole(&mut *self.device, &self.queue.ops)
    }

    /// Runs the queue. Given the qubits that are separate after it, `joins` names some that must join all the same, and
    /// `sink` those whose outcomes to sum. Gives those sums if the last sweep could take them.
    fn run_known(
        &mut self,
        until: Until,
        joins: impl FnOnce(u64) -> u64,
        sink: impl FnOnce(u64) -> Option<Qubits>,
    ) -> Result<Option<Vec<f64>>> {
        let planner = self.begin()?;
        let mut known = self.known.take().unwrap_or_else(|| Known::nothing(planner.num_qubits));
        let (ops, stored) = (&mut self.queue.ops, known.stored());
        if !ops.is_empty() {
            known.touch();
        }
        let held = planner.reduce(&mut known.separate, ops, until == Until::Room);
        known.join(joins(known.separate.stored.mask), ops);
        let sink = sink(known.separate.stored.mask);
        let sums = known.run(&mut *self.device, ops, (stored, planner), until == Until::Whole, sink.as_ref())?;
        self.queue.restart();
        held.into_iter().for_each(|op| _ = self.queue.push(op));
        self.known = Some(known).filter(|known| !known.is_spent());
        Ok(sums)
    }

    /// Runs the queue, and leaves the amplitudes in whatever form is cheapest. The rest is as in [`Self::run_known`].
    pub(super) fn advance(
        &mut self,
        joins: impl FnOnce(u64) -> u64,
        sink: impl FnOnce(u64) -> Option<Qubits>,
    ) -> Result<Option<Vec<f64>>> {
        self.require_intact()?;
        if !self.can_know() || self.known.is_none() && self.queue.ops.is_empty() {
            return self.flush().map(|()| None);
        }
        self.guarded(|state| state.run_known(Until::Read, joins, sink)).inspect(|_| self.end_batch())
    }

    /// Starts everything that is pending, so that the amplitudes will be whole and in order.
    #[inline]
    pub fn flush(&mut self) -> Result<()> {
        self.require_intact()?;
        if self.known.is_some() {
            self.guarded(Self::make_whole)?;
        } else if self.is_pending() {
            self.guarded(Self::run_whole)?;
        }
        self.end_batch();
        Ok(())
    }

    fn make_whole(&mut self) -> Result<()> {
        let needs_no_plan = |known: &mut Box<Known>| known.start.is_some() || known.is_projection;
        match self.known.take_if(|known| needs_no_plan(known) && self.queue.ops.is_empty()).as_deref() {
            Some(&Known { start: Some(start), is_unused: true, .. }) => start.write(&mut *self.device),
            Some(Known { is_projection: true, separate, .. }) => {
                Op::projectors(separate.stored, separate.scale, QUBITS_PER_LAUNCH)
                    .try_for_each(|projector| self.device.run(Work::Alone(&projector)))
            }
            Some(_) => Ok(()),
            None => self.run_known(Until::Whole, |separate| separate, |_| None).map(drop),
        }
    }

    #[inline]
    fn end_batch(&mut self) {
        self.queue.clear();
        self.spread_start = None;
        self.magnitude = self.magnitude.after_queue();
    }

    /// Runs everything that is pending, and waits for it.
    pub fn finish(&mut self) -> Result<()> {
        self.with_amplitudes(|device| device.finish())
    }

    /// Runs `body` on the amplitudes, whole and in order.
    pub fn with_amplitudes<'a, T>(&'a mut self, body: impl FnOnce(&'a mut dyn Device) -> Result<T>) -> Result<T> {
        self.flush()?;
        self.with_stored(body)
    }

    /// Runs `body` on the amplitudes as they lie.
    pub(super) fn with_stored<'a, T>(&'a mut self, body: impl FnOnce(&'a mut dyn Device) -> Result<T>) -> Result<T> {
        let result = body(&mut *self.device);
        // It may be the late news of an earlier launch.
        if let Err(error @ Error::Device(_)) = &result {
            (self.lost, self.known) = (Some(error.clone()), None);
        }
        result
    }

    /// Lets `body` replace all amplitudes. That drops what is pending, and revives a lost state.
    pub fn overwrite<T>(&mut self, body: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
        self.catch_up()?;
        let result = body(&mut *self.device);
        match result {
            Ok(_) => {
                (self.lost, self.magnitude) = (None, Magnitude::Unknown);
                self.drop_pending();
            }
            Err(error @ Error::Device(_)) => return Err(self.lose(error)),
            Err(_) => {}
        }
        result
    }

    /// Becomes `start`. With `is_unused` no amplitude is written until one is needed; otherwise the device holds them.
    pub fn know_start(&mut self, start: Start, is_unused: bool) {
        if self.can_know() {
            self.known = Some(Known::starting(start, self.storage.split.num_qubits, is_unused));
        } else if self.storage.split.is_spread() {
            self.spread_start = Some(start);
        }
    }

    /// Keeps only the amplitudes that match `outcome`, times `scale`, with no sweep. Returns false, having done nothing,
    /// if that must wait its turn behind other Ops.
    pub fn project(&mut self, outcome: Pattern, scale: f64) -> bool {
        let is_next = self.can_know() && self.queue.ops.is_empty() && self.ahead.is_empty();
        if is_next {
            let num_qubits = self.storage.split.num_qubits;
            self.known.get_or_insert_with(|| Known::nothing(num_qubits)).project(outcome, scale);
        }
        is_next
    }

    /// Takes the state of `source`, which is of the same size and in the same place. It copies only the part of memory
    /// that holds data.
    pub fn copy_from(&mut self, source: &mut Self) -> Result<()> {
        source.advance(|_| 0, |_| None)?;
        let (place, num_qubits) = (self.storage.place, self.storage.split.num_qubits);
        let pinned = self.device.shape(0).map_or(1, |shape| shape.pinned);
        let (known, magnitude) = (source.known.clone(), source.magnitude);
        match known.as_ref().map_or(Some((0, num_qubits)), |known| known.used_block(num_qubits, pinned)) {
            None => self.overwrite(|_| Ok(()))?,
            Some((first, qubits)) => {
                let amps = source.with_stored(|device| device.lend(place))?;
                self.overwrite(|device| device.part(first, qubits)?.copy_from(&amps.part(first, qubits)))?;
            }
        }
        (self.known, self.magnitude) = (known.map(Known::of_used_block), magnitude);
        Ok(())
    }

    /// Starts the queue of a state on several ranks, even if it is about to be dropped: another may be waiting to.
    pub fn catch_up(&mut self) -> Result<()> {
        if self.storage.split.is_spread() && self.is_pending() { self.flush() } else { Ok(()) }
    }

    pub fn drop_pending(&mut self) {
        self.ahead.clear();
        self.queue.clear();
        (self.known, self.spread_start) = (None, None);
    }

    /// Whether the device's amplitudes are not yet the state.
    #[inline]
    pub fn is_pending(&self) -> bool {
        !self.queue.ops.is_empty()
            || !self.ahead.is_empty()
            || self.known.as_ref().is_some_and(|known| !known.is_in_memory())
    }

    /// Whether a flush needs the other ranks to flush too.
    #[inline]
    pub fn awaits_other_ranks(&self) -> bool {
        self.crosses && self.is_pending()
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
