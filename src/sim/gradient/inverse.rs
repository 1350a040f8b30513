//! Undoing gates that are only nearly unitary.
//!
//! Validation accepts a matrix typed to seven digits. Its adjoint would undo it to seven digits too.

use crate::error::{Error, Result};
use crate::invalid;
use crate::op::{Action, PauliTerm};
use crate::precision::{C64, ONE, Real, ZERO, widen_real};
use crate::qubits::odd;
use crate::sim::operators::{Form, unitarity_error};
use crate::sim::settings;

/// The furthest that rounding alone takes a gate from unitary.
const ROUNDING: f64 = (4.0 * widen_real(Real::EPSILON)).max(1e-14);

/// Whether its adjoint undoes a gate that is `error` from unitary. One that is far from unitary is refused, unless
/// validation has accepted it.
pub fn adjoint_undoes(error: f64) -> Result<bool> {
    let limit = if settings::tolerance().is_some() { f64::MAX } else { 0.1 };
    if error <= limit { Ok(error <= ROUNDING) } else { Err(not_unitary()) }
}

pub fn not_unitary() -> Error {
    invalid!("This Qureg is being recorded, and a gradient cannot pass through a gate that is not unitary.")
}

/// As [`unitarity_error`].
pub fn error_of(action: &Action) -> f64 {
    let error = |elements: &[C64], form| unitarity_error(elements, form, |element| element);
    match action {
        Action::Dense { matrix, .. } => error(matrix, Form::Dense),
        Action::Diagonal { entries, .. } => error(entries, Form::Diagonal),
        Action::Pauli { identity, term } if term.x | term.z == 0 => {
            error(&[identity + term.coefficient], Form::Diagonal)
        }
        // The eigenvalues. With an odd number of Ys, the product of the Xs and the Zs squares to -1.
        Action::Pauli { identity, term } => {
            let root = term.coefficient * if odd(term.x & term.z) { C64::I } else { ONE };
            error(&[identity + root, identity - root], Form::Diagonal)
        }
        Action::Swap(..) => 0.0,
    }
}

/// It is not finite if there is none.
pub fn inverse(action: &Action) -> Action {
    let mut inverse = action.clone();
    match &mut inverse {
        Action::Dense { matrix, .. } => invert(matrix),
        Action::Diagonal { entries, .. } => entries.iter_mut().for_each(|entry| *entry = entry.inv()),
        Action::Pauli { identity, term: PauliTerm { x: 0, z: 0, coefficient } } => {
            (*identity, *coefficient) = ((*identity + *coefficient).inv(), ZERO);
        }
        // (a + T)(a - T) = a² - T², and the square of a Pauli term is a number.
        Action::Pauli { identity, term } => {
            let square = term.coefficient.powi(2) * if odd(term.x & term.z) { -1.0 } else { 1.0 };
            let scale = (identity.powi(2) - square).inv();
            (*identity, term.coefficient) = (*identity * scale, -term.coefficient * scale);
        }
        Action::Swap(..) => {}
    }
    inverse
}

/// Gauss-Jordan elimination in place, with partial pivoting.
pub fn invert(matrix: &mut [C64]) {
    let size = matrix.len().isqrt();
    let mut pivots = smallvec::SmallVec::<[usize; 32]>::new();
    for k in 0..size {
        let weight = |row: &usize| matrix[row * size + k].norm_sqr();
        let pivot = (k..size).max_by(|a, b| weight(a).total_cmp(&weight(b))).unwrap_or(k);
        (0..size).for_each(|column| matrix.swap(k * size + column, pivot * size + column));
        pivots.push(pivot);

        // Column k is about to become a column of the identity, so its room takes column k of the inverse.
        let (above, rest) = matrix.split_at_mut(k * size);
        let (own, below) = rest.split_at_mut(size);
        let scale = std::mem::replace(&mut own[k], ONE).inv();
        own.iter_mut().for_each(|element| *element *= scale);
        for row in above.chunks_exact_mut(size).chain(below.chunks_exact_mut(size)) {
            let factor = std::mem::replace(&mut row[k], ZERO);
            row.iter_mut().zip(&*own).for_each(|(element, own)| *element -= factor * own);
        }
    }
    // Swapping a matrix's rows swaps its inverse's columns.
    for (k, &pivot) in pivots.iter().enumerate().rev() {
        matrix.chunks_exact_mut(size).for_each(|row| row.swap(k, pivot));
    }
}
