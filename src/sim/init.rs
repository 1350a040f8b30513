//! Setting a whole state, from nothing or from other registers.

use super::gate::scaling;
use super::rounding::Rounding;
use super::{Deployment, Dimensions, Register, Side, check, environment};
use crate::device::{Assignment, Device, Fill, Operand};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{Amp, C64, ONE, ZERO};
use crate::qubits::{Pattern, bit, lowest, members};

const INITIALISING: &str = "an initialisation";

impl Register {
    pub fn init_blank(&mut self) -> Result<()> {
        self.fill(&Fill::Constant(ZERO))
    }

    pub fn init_plus(&mut self) -> Result<()> {
        self.fill(&Fill::Constant((self.dimensions().num_amps() as f64).sqrt().recip().into()))
    }

    /// Stored amplitude j becomes (2j + (2j + 1)i) / 10.
    pub fn init_debug(&mut self) -> Result<()> {
        self.fill(&Fill::Ramp { first: 0 })
    }

    pub fn init_classical(&mut self, basis_state: i64) -> Result<()> {
        let position = self.diagonal_index(self.basis_state(basis_state)?);
        self.overwrite(INITIALISING, |state| {
            state.fill(&Fill::Constant(ZERO))?;
            state.set(position, &[Amp::ONE])
        })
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
        self.flush()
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

    /// Scales the state to a total probability of 1, and returns the factor.
    pub fn renormalise(&mut self) -> Result<f64> {
        let total = self.total_probability()?;
        ensure!(check::significant(total.abs()), "A state whose total probability is {total} cannot be renormalised.");
        let factor = self.normaliser(total);
        self.scale(factor)?;
        self.note_normalised();
        Ok(factor)
    }

    fn scale(&mut self, factor: f64) -> Result<()> {
        self.submit("a rescaling", [scaling(factor.into()).into()])
    }

    /// A new register with the same state and deployment.
    pub fn duplicate(&mut self) -> Result<Self> {
        self.require_intact()?;
        self.catch_up()?;
        let mut copy = Self::blank(self.dimensions(), self.deployment())?;
        copy.copy_from(self)?;
        Ok(copy)
    }

    /// Takes the state of `source`. A density matrix may take a state vector's.
    pub fn copy_from(&mut self, source: &mut Self) -> Result<()> {
        self.set_to_sum(None, [(ONE, source)])
    }

    /// Becomes `own` times itself plus the weighted `others`. A density matrix may take one state vector instead.
    pub fn set_to_sum<'a>(
        &mut self,
        own: Option<C64>,
        others: impl IntoIterator<Item = (C64, &'a mut Self)>,
    ) -> Result<()> {
        let factor = check::finite(own.unwrap_or(ZERO), "coefficient")?;
        let others: Vec<_> = others.into_iter().collect();
        let is_outer_product = matches!(&others[..], [(_, other)] if self.is_density() && !other.is_density());
        let kept = own.map_or_else(Rounding::default, |_| self.rounding);
        let mut rounding = others.iter().fold(kept, |most, (_, other)| most.or(other.rounding));
        rounding.count(1);
        let mut operands = Vec::with_capacity(others.len());
        for (weight, other) in others {
            if is_outer_product {
                self.require_same_qubits(other)?
            } else {
                self.require_same_kind(other)?
            }
            operands.push((check::finite(weight, "coefficient")?, other.lend_to(self)?));
        }
        let body = |state: &mut dyn Device| match &operands[..] {
            [(weight, pure)] if is_outer_product => {
                state.assign(Assignment::OuterProduct { own: factor, factor: *weight, rows: pure, columns: pure })
            }
            operands => state.combine(factor, operands),
        };
        if own.is_some() { self.modify("a sum of states", body) } else { self.overwrite(INITIALISING, body) }?;
        self.rounding = rounding;
        Ok(())
    }

    /// Multiplies by a Pauli sum from one side. `workspace` is left holding the old state.
    pub fn multiply_by_sum(&mut self, side: Side, sum: &[PauliTerm], workspace: &mut Self) -> Result<()> {
        const WHAT: &str = "a multiplication";
        ensure!(side != Side::Both, "A Pauli sum multiplies from the left or from the right, not from both.");
        self.require_side(side)?;
        self.require_paulis(sum, Pattern::ANY)?;
        self.require_same_kind(workspace)?;
        self.begin_change(WHAT)?;
        workspace.copy_from(self)?;
        let transposed = |term: &PauliTerm| PauliTerm { coefficient: term.factor_from(term.x), ..*term };
        let on_columns = |term| transposed(term).relabelled(self.to_columns());
        let sum = if side == Side::Right { &sum.iter().map(on_columns).collect::<Vec<_>>() } else { sum };
        let old = workspace.lend_to(self)?;
        self.modify(WHAT, |state| state.fill(&Fill::Constant(ZERO)))?;
        self.modify(WHAT, |state| state.assign(Assignment::AddImage(&old, sum))).map_err(|error| self.lose(error))
    }

    /// The qubits of a density matrix that are left when `qubits` are traced out, or with `retain`, the others are.
    pub fn remaining_qubits(&self, qubits: &[i32], retain: bool) -> Result<u64> {
        self.require_density_matrix()?;
        let named = self.target_set(qubits)?;
        let remaining = if retain { named } else { lowest(self.num_qubits()) & !named };
        ensure!(remaining != 0, "All {} qubits would be traced out: at least one must remain.", self.num_qubits());
        Ok(remaining)
    }

    /// A new density matrix on the [remaining qubits](Self::remaining_qubits), which keep their order.
    pub fn reduced(&mut self, qubits: &[i32], retain: bool) -> Result<Self> {
        let dimensions =
            Dimensions { num_qubits: self.remaining_qubits(qubits, retain)?.count_ones(), is_density: true };
        self.catch_up()?;
        let mut reduced = Self::blank(dimensions, super::Request::from(self.deployment()).resolve(dimensions)?)?;
        reduced.set_to_reduced(self, qubits, retain)?;
        Ok(reduced)
    }

    /// As [`Self::reduced`], into this register.
    pub fn set_to_reduced(&mut self, source: &mut Self, qubits: &[i32], retain: bool) -> Result<()> {
        self.require_density_matrix()?;
        let remaining = source.remaining_qubits(qubits, retain)?;
        self.require_size(remaining.count_ones())?;
        let traced = source.basis_states(Pattern { mask: remaining, value: 0 });
        let bins: Vec<_> = members(source.diagonal_index(remaining)).map(bit).collect();
        let (rounding, source) = (source.rounding, source.lend_to(self)?);
        self.overwrite(INITIALISING, |state| {
            state.assign(Assignment::BinSums { source: &source, over: &traced, bins: &bins })
        })?;
        self.rounding = rounding;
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
}
