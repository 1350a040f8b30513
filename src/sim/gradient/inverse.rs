//! Undoing gates that are only nearly unitary.
//!
//! Validation accepts a matrix typed to seven digits. Its adjoint would undo it to seven digits too.

use crate::error::{Error, Result};
use crate::invalid;
use crate::op::{Action, Op, PauliTerm};
use crate::precision::{C64, ONE, Real, ZERO, widen_real};
use crate::qubits::odd;
use crate::sim::settings;

/// The most that rounding alone sets between a unitary's inverse and its adjoint.
pub const ROUNDING: f64 = (4.0 * widen_real(Real::EPSILON)).max(1e-14);

/// Whether a gate whose inverse is `gap` away from its adjoint is unitary. It is refused if it can hardly be undone, or
/// if it is far from unitary and validation has not looked at it.
pub fn is_unitary(gap: f64) -> Result<bool> {
    let limit = if settings::tolerance().is_some() { 1e3 } else { 0.1 };
    if gap <= limit { Ok(gap <= ROUNDING) } else { Err(not_unitary()) }
}

pub fn not_unitary() -> Error {
    invalid!("This Qureg is being recorded, and a gradient cannot pass through a gate that is not unitary.")
}

/// The largest difference between an element of the inverse and of the adjoint, or NaN.
pub fn gap(action: &Action) -> f64 {
    let largest = |a: &[C64], b: &[C64]| a.iter().zip(b).map(|(a, b)| (a - b).l1_norm()).max_by(f64::total_cmp);
    let gap = match (inverse(action), Op::from(action.clone()).transposed().conjugated().action) {
        (Action::Dense { matrix: a, .. }, Action::Dense { matrix: b, .. })
        | (Action::Diagonal { entries: a, .. }, Action::Diagonal { entries: b, .. }) => largest(&a, &b),
        (Action::Pauli { identity: a, term: p }, Action::Pauli { identity: b, term: q }) if p.x | p.z == 0 => {
            largest(&[a + p.coefficient], &[b + q.coefficient])
        }
        (Action::Pauli { identity: a, term: p }, Action::Pauli { identity: b, term: q }) => {
            largest(&[a, p.coefficient], &[b, q.coefficient])
        }
        _ => None,
    };
    gap.unwrap_or(0.0)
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
