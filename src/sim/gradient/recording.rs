//! The gates that a register has been given, kept so that they can be undone.
//!
//! A program can also change the amplitudes behind the library's back. So from the first moment at which it could, the
//! recording is *anchored*: it keeps the state's fingerprint, and a gradient checks that it has come back to it.

use super::fingerprint::Fingerprint;
use super::inverse::{adjoint_undoes, error_of, not_unitary};
use super::wide::WideGates;
use crate::error::{Error, Result};
use crate::op::Op;
use crate::precision::{Real, widen_real};
use crate::sim::gate::Lowered;
use crate::sim::{Deployment, Generator, Register, Side, ranks, settings};
use crate::sys::memory;
use crate::{ensure, invalid};

/// How far applying and undoing one gate may move a fingerprint, if all of their roundings go the same way.
const ROUNDING_PER_GATE: f64 = 8.0 * widen_real(Real::EPSILON);
/// A wide gate rounds, and a fingerprint is rounded, like this many narrow ones.
const WIDE_ROUNDINGS: f64 = 64.0;

/// Hears of every change to a register before it is made. An error refuses the change.
#[derive(Default)]
pub struct Recording {
    phase: RecordingStatus,
    deployment: Deployment,
    /// From the first gate with an angle. Those before it are never undone.
    pub(super) entries: Vec<Entry>,
    pub(super) num_angles: usize,
    pub(super) wide_gates: WideGates,
    /// The state after so many entries.
    pub(super) anchor: Option<(usize, Fingerprint)>,
    /// How far from the anchor rounding may lead, as a fraction of the state's length.
    pub(super) tolerance: f64,
    /// Whether a gate may be hard to undo, so that the result needs checking.
    is_doubtful: bool,
    /// Why this rank dropped its entries. It cannot refuse a gate that the others apply, so the gradient says so.
    shortage: Option<Error>,
}

#[derive(Default, PartialEq)]
enum RecordingStatus {
    #[default]
    Active,
    Stopped,
    /// What changed the state after the recording stopped.
    Outdated(String),
}

#[allow(clippy::large_enum_variant, reason = "wide gates are rare")]
pub enum Entry {
    Narrow { op: Op, is_unitary: bool, angle: Option<(usize, Generator)> },
    Wide(usize),
}

impl Entry {
    pub fn has_angle(&self) -> bool {
        matches!(self, Self::Narrow { angle: Some(_), .. })
    }
}

impl Recording {
    /// Any change but a gate. `what` is a noun phrase such as "a measurement".
    pub fn interrupt(&mut self, what: &str) -> Result<()> {
        ensure!(
            self.phase != RecordingStatus::Active,
            "This Qureg is being recorded, and a gradient cannot pass through {what}. Only unitary gates are allowed \
             until stopRecordingQureg."
        );
        if self.phase == RecordingStatus::Stopped {
            *self =
                Self { phase: RecordingStatus::Outdated(what.into()), num_angles: self.num_angles, ..Self::default() };
        }
        Ok(())
    }

    pub(super) fn require_whole(&self) -> Result<()> {
        if let RecordingStatus::Outdated(what) = &self.phase {
            return Err(invalid!(
                "This Qureg was changed by {what} after stopRecordingQureg, so its recording no longer ends in its \
                 state. Calculate the gradient first, or record again."
            ));
        }
        ranks::agree(self.shortage.clone().map_or(Ok(()), Err))
    }

    /// Makes room for `count` entries, and for `bytes` of their elements.
    fn reserve(&mut self, count: usize, bytes: usize) -> Result<()> {
        if self.shortage.is_some() {
            return Ok(());
        }
        match memory::reserve(&mut self.entries, count).and_then(|()| memory::keep(bytes as u128)) {
            Err(error) if self.deployment.distributed => (self.entries, self.shortage) = (Vec::new(), Some(error)),
            reserved => reserved?,
        }
        Ok(())
    }

    /// The entry for a gate, with room made for it.
    fn prepare(&mut self, gate: &Lowered, generator: Option<Generator>) -> Result<Entry> {
        match gate {
            Lowered::Op(op) => {
                let error = error_of(&op.action);
                let is_unitary = adjoint_undoes(error)?;
                self.reserve(1, op.bytes() - size_of::<Op>())?;
                self.tolerance += ROUNDING_PER_GATE + if is_unitary { 8.0 * error } else { 0.0 };
                self.is_doubtful |= !is_unitary;
                let angle = generator.map(|generator| (self.num_angles, generator));
                Ok(Entry::Narrow { op: op.clone(), is_unitary, angle })
            }
            Lowered::Wide(op) => {
                self.reserve(1, 0)?;
                let (number, has_inverse) = self.wide_gates.push(op, self.deployment.threaded)?;
                self.tolerance += WIDE_ROUNDINGS * ROUNDING_PER_GATE;
                self.is_doubtful |= has_inverse || settings::tolerance().is_none();
                Ok(Entry::Wide(number))
            }
            Lowered::Exponential { .. } => Err(not_unitary()),
        }
    }

    fn push(&mut self, entry: Entry) {
        self.num_angles += usize::from(entry.has_angle());
        if self.shortage.is_none() {
            self.entries.push(entry);
        }
    }

    fn is_keeping(&self) -> bool {
        self.phase == RecordingStatus::Active && self.num_angles > 0
    }
}

impl Register {
    /// Forgets any earlier recording, even one that was not stopped.
    pub fn start_recording(&mut self) -> Result<()> {
        ensure!(!self.is_density(), "A density matrix cannot be recorded: gradients need a statevector Qureg.");
        self.require_intact()?;
        let (deployment, tolerance) = (self.deployment(), WIDE_ROUNDINGS * ROUNDING_PER_GATE);
        self.recording = Some(Box::new(Recording { deployment, tolerance, ..Recording::default() }));
        Ok(())
    }

    pub fn stop_recording(&mut self) -> Result<()> {
        let recording = self.recording.as_mut().filter(|recording| recording.phase == RecordingStatus::Active);
        recording.ok_or_else(|| invalid!("This Qureg is not being recorded. Call startRecordingQureg first."))?.phase =
            RecordingStatus::Stopped;
        Ok(())
    }

    pub fn num_recorded_angles(&self) -> usize {
        self.recording.as_ref().map_or(0, |recording| recording.num_angles)
    }

    /// Applies a unitary, and records it if there is a recording. It has a generator if it has an angle.
    pub(in crate::sim) fn act_and_record(&mut self, gate: Lowered, generator: Option<Generator>) -> Result<()> {
        let Some(mut recording) = self.recording.take() else { return self.act(Side::Both, gate) };
        let act = || {
            if recording.phase != RecordingStatus::Active {
                recording.interrupt("a gate")?;
            }
            if recording.phase != RecordingStatus::Active || recording.num_angles == 0 && generator.is_none() {
                return self.act(Side::Both, gate);
            }
            let entry = recording.prepare(&gate, generator)?;
            // Ranks anchor at once, since one alone may ask to see its amplitudes, and a fingerprint takes them all.
            let is_due = !self.queues() || recording.deployment.distributed || recording.is_doubtful;
            let anchor = match recording.anchor {
                None if is_due => Some((recording.entries.len(), self.read(Fingerprint::of)?)),
                anchor => anchor,
            };
            self.act(Side::Both, gate)?;
            recording.anchor = anchor;
            recording.push(entry);
            Ok(())
        };
        let result = act();
        self.recording = Some(recording);
        result
    }

    /// Lets a call of `count` gates on at most two targets, or Pauli gadgets, be refused before the first is applied.
    pub(in crate::sim) fn reserve_recording(&mut self, count: usize) -> Result<()> {
        let recording = self.recording.as_mut().filter(|recording| recording.is_keeping());
        recording.map_or(Ok(()), |recording| recording.reserve(count, 0))
    }

    /// To be called before the program is shown the amplitudes, and may change them.
    pub(crate) fn anchor_recording(&mut self) -> Result<()> {
        if self.recording.as_ref().is_some_and(|kept| kept.anchor.is_none() && !kept.entries.is_empty()) {
            let fingerprint = self.read(Fingerprint::of)?;
            self.recording.iter_mut().for_each(|kept| kept.anchor = Some((kept.entries.len(), fingerprint)));
        }
        Ok(())
    }
}
