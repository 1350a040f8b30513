//! A register: a state, and what it stands for.

use super::environment::Fusion;
use super::fusion::Access;
use super::gradient::Recording;
use super::random::Random;
use super::rounding::Rounding;
use super::{Deployment, Request};
use crate::device::{Device, Operand, Storage, take_gpu_failure};
use crate::engine::{Magnitude, Start, State};
use crate::ensure;
use crate::error::{Error, Place, Result};
use crate::op::Op;
use crate::precision::Amp;
use crate::sys::memory;

/// The size and kind of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimensions {
    pub num_qubits: u32,
    pub is_density: bool,
}

impl Dimensions {
    pub fn new(num_qubits: i32, is_density: bool) -> Result<Self> {
        ensure!(num_qubits > 0, "Invalid number of qubits ({num_qubits}): a Qureg must contain one or more qubits.");
        let dimensions = Self { num_qubits: num_qubits as u32, is_density };
        let bits = dimensions.index_bits();
        ensure!(
            bits < 63,
            "With {num_qubits} qubits, the {} would contain more amplitudes (2^{bits}) than {}can be addressed by the \
             qindex type.",
            dimensions.kind(),
            if is_density { "" } else { "the maximum which " }
        );
        ensure!(
            bits + size_of::<Amp>().ilog2() < usize::BITS,
            "{num_qubits} qubits need 2^{bits} amplitudes, whose memory would overflow size_t."
        );
        Ok(dimensions)
    }

    /// The qubits of the stored vector. A density matrix's rows take the low half, and its columns the high half.
    pub const fn index_bits(self) -> u32 {
        self.num_qubits << self.is_density as u32
    }

    pub const fn num_amps(self) -> u64 {
        1 << self.index_bits()
    }

    pub const fn kind(self) -> &'static str {
        if self.is_density { "density matrix" } else { "statevector" }
    }
}

impl std::fmt::Display for Dimensions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a {}-qubit {}", self.num_qubits, self.kind())
    }
}

/// A state vector or a density matrix.
pub struct Register {
    pub(super) state: State,
    dimensions: Dimensions,
    deployment: Deployment,
    /// None where the process's mode holds.
    fusion: Option<Fusion>,
    pub(super) random: Random,
    pub(super) rounding: Rounding,
    pub(super) noise_sampling: bool,
    pub(super) recording: Option<Box<Recording>>,
}

impl Register {
    /// The state |0…0⟩, deployed as suits its size.
    pub fn state_vector(num_qubits: i32) -> Result<Self> {
        Self::new(Dimensions::new(num_qubits, false)?, Request::AUTO)
    }

    /// The state |0…0⟩⟨0…0|, deployed as suits its size.
    pub fn density_matrix(num_qubits: i32) -> Result<Self> {
        Self::new(Dimensions::new(num_qubits, true)?, Request::AUTO)
    }

    /// The zero state. What `request` leaves open is chosen by size.
    pub fn new(dimensions: Dimensions, request: Request) -> Result<Self> {
        let mut register = Self::blank(dimensions, request.resolve(dimensions)?)?;
        register.overwrite("an initialisation", |state| state.set(0, &[Amp::ONE]))?;
        register.note_start(Start::Basis(0), false);
        Ok(register)
    }

    /// A register whose amplitudes are all zero.
    pub fn blank(dimensions: Dimensions, deployment: Deployment) -> Result<Self> {
        let device = deployment.allocate(dimensions.index_bits())?;
        Ok(Self { fusion: None, ..Self::around(device, dimensions, deployment) })
    }

    /// A register on someone else's amplitudes, who may look at them between calls.
    pub(crate) fn around(device: Box<dyn Device>, dimensions: Dimensions, deployment: Deployment) -> Self {
        let (state, fusion) = (State::new(device), Some(Fusion::Off));
        let random = Random::default().among_ranks(deployment.distributed);
        Self {
            state,
            dimensions,
            deployment,
            fusion,
            random,
            rounding: Rounding::default(),
            noise_sampling: false,
            recording: None,
        }
    }

    /// Gives this register a generator of its own, in place of the process's.
    pub fn seed(&mut self, seeds: &[u32]) {
        self.random = Random::seeded(seeds).among_ranks(self.deployment.distributed);
    }

    /// This register's own fusion mode, if it has one.
    pub fn fusion(&self) -> Option<Fusion> {
        self.fusion
    }

    /// Gives this register a fusion mode of its own, or with None the process's. It holds from the next gate.
    pub fn set_fusion(&mut self, fusion: Option<Fusion>) {
        self.fusion = fusion;
    }

    /// Whether gates stay queued between calls.
    #[inline]
    pub fn queues(&self) -> bool {
        match self.fusion {
            Some(Fusion::Off) => false,
            Some(Fusion::On) => true,
            Some(Fusion::Auto) | None => {
                super::fusion::queues(self.deployment.gpu, self.noise_sampling, self.dimensions.index_bits())
            }
        }
    }

    /// Whether separate qubits, and the order of the others, may stay pending between calls.
    pub(super) fn follows_qubits(&self) -> bool {
        self.state.can_know() && self.queues()
    }

    /// Whether the program may edit a few of the amplitudes in place, and only then sync. An initialisation must write.
    pub(super) fn may_be_edited(&self) -> bool {
        !self.deployment.gpu && Access::may_write_cpu_amps()
    }

    pub fn dimensions(&self) -> Dimensions {
        self.dimensions
    }

    pub fn num_qubits(&self) -> u32 {
        self.dimensions.num_qubits
    }

    pub fn is_density(&self) -> bool {
        self.dimensions.is_density
    }

    pub fn deployment(&self) -> Deployment {
        self.deployment
    }

    pub(crate) fn storage(&self) -> &Storage {
        self.state.storage()
    }

    pub fn place(&self) -> Place {
        self.storage().place
    }

    pub fn require_state_vector(&self) -> Result<()> {
        ensure!(!self.is_density(), "Expected a statevector Qureg but received a density matrix.");
        Ok(())
    }

    pub fn require_density_matrix(&self) -> Result<()> {
        ensure!(self.is_density(), "Expected a density matrix Qureg but received a statevector.");
        Ok(())
    }

    pub fn require_size(&self, num_qubits: u32) -> Result<()> {
        self.require_qubits(
            num_qubits,
            "The sizes are inconsistent: the Qureg and its operand have a different number of qubits",
        )
    }

    pub(super) fn require_same_qubits(&self, other: &Self) -> Result<()> {
        self.require_qubits(other.num_qubits(), "The Quregs have differing numbers of qubits")
    }

    /// Programs look for QuEST's key phrases in a message, and it has several for this one `problem`.
    pub(super) fn require_qubits(&self, num_qubits: u32, problem: &str) -> Result<()> {
        ensure!(self.num_qubits() == num_qubits, "{problem} ({} and {num_qubits}).", self.num_qubits());
        Ok(())
    }

    pub fn require_same_kind(&self, other: &Self) -> Result<()> {
        let (own, other) = (self.dimensions(), other.dimensions());
        let rule = match own.is_density == other.is_density {
            true => "may not have a different number of qubits",
            false => "must both be statevectors, or both be density matrices",
        };
        ensure!(own == other, "The Quregs have inconsistent attributes: {own} and {other}. They {rule}.");
        Ok(())
    }

    /// Runs `body` on the up-to-date state, which it must leave as it found it.
    pub(crate) fn read<T>(&mut self, body: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
        self.state.with_amplitudes(body)
    }

    /// Lets `body` change the up-to-date state. `what` names the change, as in "a channel".
    pub(crate) fn modify<T>(&mut self, what: &str, body: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
        self.begin_change(what)?;
        let result = self.state.with_amplitudes(body);
        self.state.magnitude = Magnitude::Unknown;
        result
    }

    /// Lets `body` replace the whole state. This drops the queue, and revives a lost register.
    pub(crate) fn overwrite<T>(&mut self, what: &str, body: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
        self.announce(what)?;
        self.state.overwrite(body).inspect(|_| self.rounding = Rounding::default())
    }

    /// The up-to-date amplitudes, for a device at `reader`.
    pub(crate) fn lend(&mut self, reader: Place) -> Result<Operand<'_>> {
        self.finish()?;
        self.state.with_amplitudes(|device| device.lend(reader))
    }

    /// As [`Self::lend`], but a `reader` that is not distributed gets a whole copy of a state that is.
    pub(super) fn lend_to(&mut self, reader: &Self) -> Result<Operand<'_>> {
        if !self.deployment.distributed || reader.deployment.distributed {
            return self.lend(reader.place());
        }
        let len = self.dimensions.num_amps() as usize;
        super::ranks::world().require::<Amp>(len)?;
        let mut whole = memory::filled(Amp::ZERO, len)?;
        self.read(|state| state.get(0, &mut whole))?;
        Ok(Operand::host(whole))
    }

    /// Starts everything that is queued.
    #[inline]
    pub fn flush(&mut self) -> Result<()> {
        self.state.flush()
    }

    /// Starts a distributed register's queue, even if it is about to be dropped: another rank may be waiting to.
    pub fn catch_up(&mut self) -> Result<()> {
        self.state.catch_up()
    }

    /// Runs everything that is queued, and waits for it.
    pub fn finish(&mut self) -> Result<()> {
        self.state.finish()
    }

    /// As [`Self::finish`], for a program that may then touch the amplitudes. A lost register has already said so and passes.
    pub fn settle(&mut self) -> Result<()> {
        if self.state.is_lost() { Ok(()) } else { self.anchor_recording().and_then(|()| self.finish()) }
    }

    /// Queued Ops are about to include some that may change the norm by any factor.
    pub(super) fn begin_multiplication(&mut self, what: &str) -> Result<()> {
        self.begin_change(what)?;
        self.state.magnitude = Magnitude::Changing;
        Ok(())
    }

    /// Frees the register. Unlike dropping it, this reports a GPU fault that no call has met yet.
    pub fn close(mut self) -> Result<()> {
        let caught_up = self.catch_up();
        if !self.deployment.gpu {
            return caught_up;
        }
        self.state.drop_pending();
        self.recording = None;
        let settled = caught_up.and(self.settle());
        drop(self);
        settled.and(take_gpu_failure())
    }

    /// Marks the state as damaged by `error`, unless it already was, and returns `error`.
    #[cold]
    pub(crate) fn lose(&mut self, error: Error) -> Error {
        self.state.lose(error)
    }

    #[inline]
    pub(super) fn require_intact(&self) -> Result<()> {
        self.state.require_intact()
    }

    /// Makes the refusals that every change to part of the state is open to, gates aside.
    pub(super) fn begin_change(&mut self, what: &str) -> Result<()> {
        self.require_intact()?;
        self.announce(what)
    }

    pub(crate) fn has_queued_ops(&self) -> bool {
        self.state.is_pending()
    }

    #[inline]
    pub(crate) fn awaits_other_ranks(&self) -> bool {
        self.state.awaits_other_ranks()
    }

    /// Lets a recording refuse a change that is not a gate.
    pub(super) fn announce(&mut self, what: &str) -> Result<()> {
        self.recording.as_mut().map_or(Ok(()), |recording| recording.interrupt(what))
    }

    /// Queues Ops on the stored vector as one batch, and runs them unless gates are being fused.
    pub(crate) fn submit(&mut self, what: &str, ops: impl IntoIterator<Item = Op>) -> Result<()> {
        self.begin_change(what)?;
        ops.into_iter().try_for_each(|op| self.enqueue(op))?;
        self.end_call()
    }

    #[inline(always)]
    pub(super) fn enqueue(&mut self, op: Op) -> Result<()> {
        self.rounding.count(1);
        if self.state.runs_singly() && !self.queues() { self.state.run_now(&op) } else { self.state.push(op) }
    }

    /// Ends a call that queued Ops.
    #[inline]
    pub(super) fn end_call(&mut self) -> Result<()> {
        if !self.state.is_pending() {
            return Ok(());
        }
        let queues = self.queues();
        // Such a program may have written amplitudes of any size.
        if !queues && Access::is_named(self.deployment.gpu) && self.state.magnitude == Magnitude::Moderate {
            self.state.magnitude = Magnitude::Unknown;
        }
        if !queues || self.awaits_other_ranks() && super::fusion::may_sync_alone() { self.flush() } else { Ok(()) }
    }
}
