//! Partial traces.

use super::init::INITIALISING;
use super::{Dimensions, Register};
use crate::device::Assignment;
use crate::ensure;
use crate::error::Result;
use crate::qubits::{Pattern, bit, lowest, members};

impl Register {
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
}
