//! Powers of a gate that are taken on its matrix: large ones, and those that are not whole.

use super::expression::Inputs;
use super::gates::{Bound, Machine};
use crate::error::Result;
use crate::invalid;
use crate::precision::{Amp, C64, ONE, Real, ZERO, widen, widen_real};
use crate::qubits::Pattern;
use crate::sim::{Deployment, Dimensions, Fusion, Register};
use std::f64::consts::{PI, TAU};

const MAX_QUBITS: usize = 6;
/// A gate on a few qubits is repeated at most this often. Phase estimation asks for millions.
const MAX_REPEATS: f64 = 256.0;
const MAX_SQUARED_QUBITS: usize = 4;
/// A phase this close to -π is -1's, and only rounding put it below the cut.
const CUT_MARGIN: f64 = 256.0 * widen_real(Real::EPSILON);
const MAX_SWEEPS: usize = 40;

/// Whether a power of a gate on so many qubits is taken by applying the gate again and again.
pub(super) fn is_repeated(exponent: f64, num_qubits: usize) -> bool {
    exponent.fract() == 0.0 && (exponent.abs() <= MAX_REPEATS || num_qubits > MAX_SQUARED_QUBITS)
}

/// The matrix of `call` with its `inner` exponents, raised to `exponent`. None in a rehearsal.
pub(super) fn matrix(
    machine: &mut Machine,
    call: &Bound,
    inner: &[f64],
    exponent: f64,
    inputs: &Inputs,
) -> Result<Option<Vec<C64>>> {
    let count = call.qubits.len();
    if count > MAX_QUBITS {
        let cause = invalid!("A power that is not whole ({exponent}) is limited to {MAX_QUBITS} qubits, not {count}.");
        return Err(machine.fault(cause));
    }
    if machine.register.is_none() {
        return machine.raised(call, inner, Pattern::ANY, false, inputs).map(|()| None);
    }
    // The gate turns the rows of the identity, which are the high qubits of a small register, into its own matrix.
    let rows = 1 << count;
    let mut amps = vec![Amp::ZERO; 2 * rows * rows];
    amps[..rows * rows].iter_mut().step_by(rows + 1).for_each(|amp| *amp = Amp::ONE);
    let dimensions = Dimensions { num_qubits: 2 * count as u32 + 1, is_density: false };
    let mut scratch = Register::blank(dimensions, Deployment::default())?;
    scratch.set_fusion(Some(Fusion::Off));
    scratch.set(0, &amps)?;
    let qubits = (count as u8..2 * count as u8).collect();
    let on_rows = Bound { angles: call.angles.clone(), exponents: Default::default(), qubits, ..*call };
    let mut helper = Machine { register: Some(&mut scratch), report: &mut *machine.report, ..*machine };
    let result = helper.raised(&on_rows, inner, Pattern::ANY, false, inputs);
    (machine.steps, machine.is_fault) = (helper.steps, helper.is_fault);
    result.and_then(|()| scratch.get(0, &mut amps))?;
    let power = if exponent.fract() == 0.0 { whole_power } else { principal_power };
    Ok(Some(power(amps[..rows * rows].iter().copied().map(widen).collect(), rows, exponent)))
}

/// By squaring, which keeps exact zeros. A square doubles any error in the norm, so Newton's step, U·(3 - U†U)/2,
/// follows each.
fn whole_power(matrix: Vec<C64>, rows: usize, exponent: f64) -> Vec<C64> {
    let product = |a: &[C64], b: &[C64]| -> Vec<C64> {
        let element = |r: usize, c: usize| (0..rows).map(|k| a[r * rows + k] * b[k * rows + c]).sum();
        (0..rows * rows).map(|index| element(index / rows, index % rows)).collect()
    };
    let adjoint = |a: &[C64]| -> Vec<C64> { (0..rows * rows).map(|i| a[i % rows * rows + i / rows].conj()).collect() };
    let (base, count) = (if exponent < 0.0 { adjoint(&matrix) } else { matrix }, exponent.abs() as u64);
    (0..count.ilog2()).rfold(base.clone(), |power, place| {
        let square = product(&power, &power);
        let power = if count >> place & 1 == 1 { product(&square, &base) } else { square };
        let cube = product(&power, &product(&adjoint(&power), &power));
        power.iter().zip(cube).map(|(element, cubed)| 1.5 * element - 0.5 * cubed).collect()
    })
}

/// With U = V·D·V†, this is V·D^exponent·V†, where the phase of each eigenvalue is in (-π, π].
fn principal_power(mut matrix: Vec<C64>, rows: usize, exponent: f64) -> Vec<C64> {
    let vectors = diagonalise(&mut matrix, rows);
    let phase = |value: &C64| if value.arg() < CUT_MARGIN - PI { value.arg() + TAU } else { value.arg() };
    let values: Vec<C64> = matrix.iter().step_by(rows + 1).map(|value| C64::cis(exponent * phase(value))).collect();
    let element =
        |r: usize, c: usize| (0..rows).map(|k| vectors[r * rows + k] * values[k] * vectors[c * rows + k].conj()).sum();
    (0..rows * rows).map(|index| element(index / rows, index % rows)).collect()
}

/// Jacobi's method. Turns a unitary into its eigenvalues, and returns its eigenvectors as columns.
///
/// A unitary has the eigenvectors of the Hermitian part of e^(-iα)·U, for any α. The first sweeps use one α, for which
/// they are sure to converge. The later ones give each pair of eigenvalues the α that sets them furthest apart.
fn diagonalise(matrix: &mut [C64], rows: usize) -> Vec<C64> {
    let mut vectors: Vec<C64> =
        (0..rows * rows).map(|index| if index % (rows + 1) == 0 { ONE } else { ZERO }).collect();
    for sweep in 0..MAX_SWEEPS {
        for (p, q) in (0..rows).flat_map(|q| (0..q).map(move |p| (p, q))) {
            let (upper, lower) = (matrix[p * rows + q], matrix[q * rows + p]);
            if upper.norm() + lower.norm() <= 4.0 * f64::EPSILON {
                continue;
            }
            let spread = matrix[p * rows + p] - matrix[q * rows + q];
            let alpha = if sweep < MAX_SWEEPS / 2 { 1.0 } else { (spread * spread + 4.0 * upper * lower).arg() / 2.0 };
            let turn = C64::cis(-alpha);
            let coupling = (turn * upper + (turn * lower).conj()) / 2.0;
            if coupling == ZERO {
                continue;
            }
            let (sin, cos) = ((2.0 * coupling.norm() / (turn * spread).re).atan() / 2.0).sin_cos();
            let sin = coupling.conj() / coupling.norm() * sin;
            let rotate = |elements: &mut [C64], i: usize, j: usize, sin: C64| {
                (elements[i], elements[j]) =
                    (cos * elements[i] + sin * elements[j], cos * elements[j] - sin.conj() * elements[i]);
            };
            for k in 0..rows {
                rotate(matrix, k * rows + p, k * rows + q, sin);
                rotate(&mut vectors, k * rows + p, k * rows + q, sin);
            }
            (0..rows).for_each(|k| rotate(matrix, p * rows + k, q * rows + k, sin.conj()));
        }
    }
    vectors
}
