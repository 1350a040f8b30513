//! From the arguments that many exports share to what `sim` takes.

use super::operator::Operator;
use super::pointers::slice;
use super::types::*;
use crate::device::Operand;
use crate::ensure;
use crate::error::{Place, Result};
use crate::precision::{Amp, C64};
use crate::sim::operators::Form;
use crate::sim::{Controls, Gate, Matrix, Register, require_targets, settings};
use std::ffi::c_int;
use std::sync::Arc;

#[inline]
pub unsafe fn list<'a>(targets: *const c_int, count: c_int) -> Result<&'a [c_int]> {
    require_targets(count.into())?;
    slice(targets, count, "targets")
}

pub unsafe fn outcome_list<'a>(outcomes: *const c_int, count: c_int) -> Result<&'a [c_int]> {
    slice(outcomes, count, "outcomes")
}

#[inline]
pub unsafe fn all_ones<'a>(controls: *const c_int, count: c_int) -> Result<Controls<'a>> {
    Ok(slice(controls, count, "control qubits")?.into())
}

/// Null `states` are all ones.
#[inline]
pub unsafe fn in_states<'a>(controls: *const c_int, states: *const c_int, count: c_int) -> Result<Controls<'a>> {
    let controls = all_ones(controls, count)?;
    Ok(Controls {
        states: (!states.is_null()).then(|| slice(states, count, "control states")).transpose()?,
        ..controls
    })
}

/// The qubits from 0 up, as many as a register can have.
pub const ALL_QUBITS: [c_int; 64] = {
    let (mut qubits, mut i) = ([0; 64], 0);
    while i < qubits.len() {
        qubits[i] = i as c_int;
        i += 1;
    }
    qubits
};

/// Hands `act` the register, and a power of `matrix` as a gate on all of it.
pub unsafe fn with_full_state(
    qureg: Qureg,
    matrix: FullStateDiagMatr,
    exponent: C64,
    act: impl FnOnce(&mut Register, Gate) -> Result<()>,
) -> Result<()> {
    let (mut register, matrix) = (qureg.lock()?, matrix.open()?);
    register.require_size(matrix.num_qubits())?;
    act(&mut register, Gate::power(&ALL_QUBITS[..matrix.num_qubits() as usize], &matrix, exponent))
}

impl Matrix for Arc<Operator> {
    fn form(&self) -> Form {
        Operator::form(self)
    }

    fn elements(&self) -> &[Amp] {
        Operator::elements(self)
    }

    fn size(&self) -> u64 {
        if self.deployment().distributed { 1 << self.num_qubits() } else { Operator::elements(self).len() as u64 }
    }

    fn operand(&self, reader: Place) -> Operand<'_> {
        Operator::operand(self, reader)
    }

    fn require_unitary(&self) -> Result<()> {
        Operator::require_unitary(self)
    }

    fn require_finite_power(&self, exponent: C64) -> Result<()> {
        Operator::require_finite_power(self, exponent)
    }
}

/// Gives a matrix that is held by value an `open`, like that of the others.
macro_rules! by_value {
    ($($type:ident, $qubits:literal, $size:ident => $elements:ty;)+) => {
        $(impl $type {
            #[inline]
            pub(crate) fn open(&self) -> Result<$elements> {
                ensure!(
                    (self.numQubits, self.$size) == ($qubits, 1 << $qubits) || !settings::validating(),
                    "Invalid {0} (numQubits={1}, {2}={3}). Was it made by get{0}?",
                    stringify!($type), self.numQubits, stringify!($size), self.$size
                );
                Ok(self.elems)
            }
        })+
    };
}

by_value! {
    CompMatr1, 1, numRows => [[Amp; 2]; 2];
    CompMatr2, 2, numRows => [[Amp; 4]; 4];
    DiagMatr1, 1, numElems => [Amp; 2];
    DiagMatr2, 2, numElems => [Amp; 4];
}
