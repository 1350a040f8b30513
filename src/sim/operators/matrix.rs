//! What a gate needs of a matrix.

use super::Property::Unitary;
use crate::device::Operand;
use crate::ensure;
use crate::error::{Place, Result};
use crate::precision::{Amp, C64};
use crate::sim::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Square and row-major.
    Dense,
    Diagonal,
}

/// Devices trust a matrix's size, so only this crate's types are matrices.
pub trait Sealed {}

impl<const N: usize> Sealed for [[Amp; N]; N] {}
impl<const N: usize> Sealed for [Amp; N] {}
impl Sealed for (Form, &[Amp]) {}

/// A dense matrix, such as a nested array, or a diagonal one, such as a flat array. A slice is paired with its [`Form`].
pub trait Matrix: Sealed {
    fn form(&self) -> Form;

    /// Row-major, in host memory. Of a distributed diagonal, this rank's share.
    fn elements(&self) -> &[Amp];

    /// The elements, for a device at `reader`.
    #[doc(hidden)]
    fn operand(&self, _reader: Place) -> Operand<'_> {
        Operand::host(self.elements())
    }

    fn require_unitary(&self) -> Result<()> {
        match settings::tolerance() {
            Some(epsilon) if !Unitary.holds(self.elements(), self.form(), epsilon) => Err(Unitary.lacking(epsilon)),
            _ => Ok(()),
        }
    }

    /// Refuses to divide by a zero element.
    fn require_finite_power(&self, exponent: C64) -> Result<()> {
        let diverges = exponent.re < 0.0 && self.elements().contains(&Amp::ZERO);
        ensure!(!diverges, "The exponent {exponent} would cause divergences, since an element is zero.");
        Ok(())
    }

    /// The number of elements on all ranks.
    fn size(&self) -> u64 {
        self.elements().len() as u64
    }
}

impl<const N: usize> Matrix for [[Amp; N]; N] {
    fn form(&self) -> Form {
        Form::Dense
    }

    fn elements(&self) -> &[Amp] {
        self.as_flattened()
    }
}

impl<const N: usize> Matrix for [Amp; N] {
    fn form(&self) -> Form {
        Form::Diagonal
    }

    fn elements(&self) -> &[Amp] {
        self
    }
}

impl Matrix for (Form, &[Amp]) {
    fn form(&self) -> Form {
        self.0
    }

    fn elements(&self) -> &[Amp] {
        self.1
    }
}
