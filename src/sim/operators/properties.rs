//! The numerical properties of matrices and channels. Each test is QuEST's own, so that both accept the same
//! operators, but NaN fails all of them.

use super::{Flag, Form};
use crate::error::Error;
use crate::invalid;
use crate::precision::{Amp, C64, ZERO, narrow, widen};

/// What an operator may be required to be. Only diagonals are asked for the middle three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    Unitary,
    Hermitian,
    NonZero,
    NonNegative,
    /// Of a Kraus map's matrices, laid end to end.
    TracePreserving {
        num_rows: usize,
    },
}

impl Property {
    /// Where an operator remembers the answer.
    pub fn flag(self) -> Flag {
        match self {
            Self::Unitary => Flag::Unitary,
            Self::Hermitian => Flag::Hermitian,
            Self::NonZero => Flag::NonZero,
            Self::NonNegative => Flag::NonNegative,
            Self::TracePreserving { .. } => Flag::TracePreserving,
        }
    }

    pub fn holds(self, elements: &[Amp], form: Form, epsilon: f64) -> bool {
        let all = |test: &dyn Fn(C64) -> bool| elements.iter().all(|&element| test(widen(element)));
        match self {
            // Of a dense matrix or a Kraus map, epsilon bounds the square of the error.
            Self::Unitary if form == Form::Dense => unitarity_error(elements, form, widen).powi(2) <= epsilon,
            Self::Unitary => unitarity_error(elements, form, widen) <= epsilon,
            Self::Hermitian => all(&|entry| entry.im.abs() <= epsilon && entry.is_finite()),
            Self::NonZero => all(&|entry| entry.norm_sqr().sqrt() > epsilon),
            Self::NonNegative => all(&|entry| entry.re >= 0.0),
            Self::TracePreserving { num_rows } => has_orthonormal_columns(elements, num_rows, epsilon),
        }
    }

    /// The error for an operator that lacks the property.
    pub fn lacking(self, epsilon: f64) -> Error {
        let margin = format!("within the validation epsilon, {epsilon:e}");
        match self {
            Self::Unitary => invalid!(
                "The matrix is not unitary to {margin}. Use a leftapply function for a general matrix, or loosen \
                 the check with setQuESTValidationEpsilon."
            ),
            Self::Hermitian => {
                invalid!("The diagonal matrix is not Hermitian: every element must be real to {margin}.")
            }
            Self::NonZero => {
                invalid!(
                    "An element of the diagonal matrix is zero to {margin}, so a negative power causes divergences."
                )
            }
            Self::NonNegative => {
                invalid!("The diagonal matrix has a negative element, so its fractional power is not Hermitian.")
            }
            Self::TracePreserving { .. } => invalid!(
                "The Kraus map is not completely positive and trace preserving: the sum of adjoint(K) K over its \
                 matrices must be the identity to {margin}."
            ),
        }
    }
}

/// How far a matrix is from unitary: the largest element of UU† - I, or of a diagonal's |D| - I. NaN spreads to it.
pub fn unitarity_error<T: Copy>(elements: &[T], form: Form, widen: impl Fn(T) -> C64) -> f64 {
    let larger = |a: f64, b: f64| if a > b || a.is_nan() { a } else { b };
    if form == Form::Diagonal {
        return elements.iter().map(|&entry| (widen(entry).norm_sqr().sqrt() - 1.0).abs()).fold(0.0, larger);
    }
    let of_size = std::convert::identity(
        #[inline(always)]
        |size: usize| {
            let (row, mut squared) = (|r: usize| &elements[r * size..][..size], 0.0);
            for r in 0..size {
                for s in 0..r + 1 {
                    let overlap: C64 = row(r).iter().zip(row(s)).map(|(&a, &b)| widen(a) * widen(b).conj()).sum();
                    squared = larger(squared, (overlap - f64::from(r == s)).norm_sqr());
                }
            }
            squared.sqrt()
        },
    );
    // Small matrices are checked at every call, and a known size unrolls the loops.
    match elements.len() {
        4 => of_size(2),
        16 => of_size(4),
        len => of_size(1 << (len.ilog2() / 2)),
    }
}

fn has_orthonormal_columns(matrix: &[Amp], num_columns: usize, epsilon: f64) -> bool {
    (0..num_columns).all(|c| {
        let mut overlaps = vec![ZERO; c + 1];
        for row in matrix.chunks_exact(num_columns) {
            overlaps.iter_mut().zip(row).for_each(|(overlap, &other)| *overlap += widen(row[c]).conj() * widen(other));
        }
        overlaps.iter().enumerate().all(|(d, &overlap)| (overlap - f64::from(c == d)).norm_sqr() <= epsilon)
    })
}

/// Writes Σ conj(K) ⊗ K, row-major, over the `num_rows`-square matrices K that lie end to end in `kraus`.
pub fn write_superoperator(kraus: &[Amp], num_rows: usize, superoperator: &mut [Amp]) {
    let size = num_rows * num_rows;
    let mut sums = vec![ZERO; size];
    for (r, row) in superoperator.chunks_exact_mut(size).enumerate() {
        sums.fill(ZERO);
        for matrix in kraus.chunks_exact(size) {
            let [outer, inner] = [r / num_rows, r % num_rows].map(|r| &matrix[r * num_rows..][..num_rows]);
            for (block, &factor) in sums.chunks_exact_mut(num_rows).zip(outer) {
                block.iter_mut().zip(inner).for_each(|(sum, &element)| *sum += widen(factor).conj() * widen(element));
            }
        }
        row.iter_mut().zip(&sums).for_each(|(element, &sum)| *element = narrow(sum));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::precision::Real;

    fn real(values: &[Real]) -> Vec<Amp> {
        values.iter().map(|&value| Amp::new(value, 0.0)).collect()
    }

    #[test]
    fn damping_preserves_the_trace_and_its_transpose_does_not() {
        let holds = |kraus| Property::TracePreserving { num_rows: 2 }.holds(&real(kraus), Form::Dense, 1e-9);
        assert!(holds(&[1.0, 0.0, 0.0, 0.6, 0.0, 0.8, 0.0, 0.0]));
        assert!(!holds(&[1.0, 0.0, 0.0, 0.6, 0.0, 0.0, 0.8, 0.0]));
    }

    #[test]
    fn nan_has_no_property() {
        use Property::*;
        for property in [Unitary, Hermitian, NonZero, NonNegative, TracePreserving { num_rows: 2 }] {
            assert!(!property.holds(&real(&[1.0, 1.0, 1.0, Real::NAN]), Form::Diagonal, 1e9), "{property:?}");
        }
        assert!(!Unitary.holds(&real(&[1.0, 0.0, 0.0, Real::NAN]), Form::Dense, 1e9));
    }
}
