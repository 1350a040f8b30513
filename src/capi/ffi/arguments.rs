//! From the arguments that many exports share to what `sim` takes.

use super::operators::Pointing;
use super::pointers::slice;
use super::types::*;
use crate::error::Result;
use crate::precision::C64;
use crate::sim::{Controls, Gate, Register, require_targets};
use std::ffi::c_int;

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

/// Hands `act` the register, and a power of `matrix` as a gate on all of it.
pub unsafe fn with_full_state(
    qureg: Qureg,
    matrix: FullStateDiagMatr,
    exponent: C64,
    act: impl FnOnce(&mut Register, Gate) -> Result<()>,
) -> Result<()> {
    let (mut register, matrix) = (qureg.lock()?, matrix.open()?);
    let gate = Gate::on_all(&register, &*matrix, exponent)?;
    act(&mut register, gate)
}
