//! Setting a whole state.

use super::{Deployment, Dimensions, Register, environment};
use crate::device::{Assignment, Fill, Operand};
use crate::engine::{Magnitude, Start};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{Amp, ONE, ZERO};
use crate::qubits::Pattern;

pub(super) const INITIALISING: &str = "an initialisation";

impl Register {
    pub fn init_blank(&mut self) -> Result<()> {
        self.fill(&Fill::Constant(ZERO))
    }

    pub fn init_plus(&mut self) -> Result<()> {
        self.init_product(Start::Uniform((self.dimensions().num_amps() as f64).sqrt().recip().into()))
    }

    /// Stored amplitude j becomes (2j + (2j + 1)i) / 10.
    pub fn init_debug(&mut self) -> Result<()> {
        self.fill(&Fill::Ramp { first: 0 })
    }

    pub fn init_classical(&mut self, basis_state: i64) -> Result<()> {
        self.init_product(Start::Basis(self.diagonal_index(self.basis_state(basis_state)?)))
    }

    fn init_product(&mut self, start: Start) -> Result<()> {
        let is_unused = self.follows_qubits() && !self.may_be_edited();
        self.overwrite(INITIALISING, |device| if is_unused { Ok(()) } else { start.write(device) })?;
        self.note_start(start, is_unused);
        Ok(())
    }

    /// The state is `start`. Unless it `is_unused`, the device holds it.
    pub(super) fn note_start(&mut self, start: Start, is_unused: bool) {
        self.state.magnitude = Magnitude::Moderate;
        if self.queues() {
            self.state.know_start(start, is_unused);
        }
    }

    /// The state of the state vector `pure`, which is None for this register.
    pub fn init_pure(&mut self, pure: Option<&mut Self>) -> Result<()> {
        ensure!(
            !pure.as_deref().unwrap_or(self).is_density(),
            "The pure state (the second argument) must be a statevector, but the call received a density matrix."
        );
        let Some(pure) = pure else { return self.require_intact() };
        self.require_qubits(pure.num_qubits(), "The Qureg and the pure state have a differing number of qubits")?;
        self.copy_from(pure)
    }

    /// The pure state with these amplitudes.
    pub fn init_amplitudes(&mut self, amps: &[Amp]) -> Result<()> {
        let (given, wanted) = (amps.len(), 1 << self.num_qubits());
        ensure!(given == wanted, "A pure state of this size has {wanted} amplitudes, but {given} were given.");
        if !self.is_density() {
            return self.set(0, amps);
        }
        let pure = Operand::host(amps);
        self.overwrite(INITIALISING, |state| {
            state.assign(Assignment::OuterProduct { own: ZERO, factor: ONE, rows: &pure, columns: &pure })
        })
    }

    /// A state drawn from the Haar measure.
    pub fn init_random_pure(&mut self) -> Result<()> {
        if self.is_density() {
            return self.init_random_mixed(1);
        }
        self.announce(INITIALISING)?;
        let ranks = if self.deployment().distributed { environment::current()?.num_ranks } else { 1 };
        self.fill(&Fill::Gaussian { seed: self.random.amplitude_seed(ranks), first: 0 })?;
        let total = self.total_probability()?;
        self.scale(self.normaliser(total))?;
        self.flush()?;
        self.state.magnitude = Magnitude::Moderate;
        Ok(())
    }

    /// An even mixture of `count` random pure states.
    pub fn init_random_mixed(&mut self, count: i64) -> Result<()> {
        self.require_density_matrix()?;
        ensure!(count > 0, "Invalid number of random pure states ({count}): there must be one or more.");
        let dimensions = Dimensions { is_density: false, ..self.dimensions() };
        let mut pure = Self::blank(dimensions, Deployment { distributed: false, ..self.deployment() })?;
        self.announce(INITIALISING)?;
        for number in 0..count {
            pure.init_random_pure()?;
            let own = (number > 0).then_some(ONE);
            let added = self.set_to_sum(own, [(ONE / count as f64, &mut pure)]);
            added.map_err(|error| if number > 0 { self.lose(error) } else { error })?;
        }
        Ok(())
    }

    /// A density matrix becomes the operator `sum`.
    pub fn init_pauli_sum(&mut self, sum: &[PauliTerm]) -> Result<()> {
        self.require_density_matrix()?;
        self.require_paulis(sum, Pattern::ANY)?;
        self.fill(&Fill::Image { of: &self.basis_states(Pattern::ANY), sum })
    }

    fn fill(&mut self, fill: &Fill) -> Result<()> {
        self.overwrite(INITIALISING, |state| state.fill(fill))
    }
}
