//! Copies and sums of registers.

use super::init::INITIALISING;
use super::rounding::Rounding;
use super::{Register, Side, check};
use crate::device::{Assignment, Device, Fill};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::Pattern;
use crate::sys::memory;

impl Register {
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
        let is_alike = self.dimensions() == source.dimensions() && self.place() == source.place();
        if !(is_alike && self.follows_qubits() && source.follows_qubits()) {
            let magnitude = source.state.magnitude;
            self.set_to_sum(None, [(ONE, source)])?;
            self.state.magnitude = magnitude.after_queue();
            return Ok(());
        }
        self.announce(INITIALISING)?;
        self.state.copy_from(&mut source.state)?;
        self.rounding = source.rounding;
        if self.may_be_edited() { self.flush() } else { Ok(()) }
    }

    /// Becomes `own` times itself plus the weighted `others`. A density matrix may take one state vector instead.
    pub fn set_to_sum<'a>(
        &mut self,
        own: Option<C64>,
        others: impl IntoIterator<Item = (C64, &'a mut Self)>,
    ) -> Result<()> {
        let factor = check::finite(own.unwrap_or(ZERO), "coefficient")?;
        let others = memory::collect(others)?;
        let is_outer_product = matches!(&others[..], [(_, other)] if self.is_density() && !other.is_density());
        let kept = own.map_or_else(Rounding::default, |_| self.rounding);
        let mut rounding = others.iter().fold(kept, |most, (_, other)| most.or(other.rounding));
        rounding.count(1);
        let mut operands = memory::with_capacity(others.len())?;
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
        let transposed = |term: &PauliTerm| PauliTerm { coefficient: term.factor_from(term.x), ..*term };
        let on_columns = |term| transposed(term).relabelled(self.to_columns());
        let sum = if side == Side::Right { &memory::collect(sum.iter().map(on_columns))? } else { sum };
        workspace.copy_from(self)?;
        let old = workspace.lend_to(self)?;
        self.modify(WHAT, |state| state.fill(&Fill::Constant(ZERO)))?;
        self.modify(WHAT, |state| state.assign(Assignment::AddImage(&old, sum))).map_err(|error| self.lose(error))
    }
}
