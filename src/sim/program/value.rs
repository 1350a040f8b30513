//! Classical numbers and their operators. A truth value is the integer 0 or 1.

use crate::error::Result;
use crate::{ensure, invalid};
use std::f64::consts::TAU;

/// The most bits that can be read as one number.
pub(super) const MAX_WIDTH: u32 = 126;

/// A real is always finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    Integer(i128),
    Real(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unary {
    Negate,
    Not,
    /// 1 unless it is zero.
    Truth,
    Real,
    /// An integer, from a number that must be whole.
    Whole,
    /// The integer part, cut to `width` bits.
    Wrap {
        width: u8,
        signed: bool,
    },
    /// From 0 to 2π, and with a width the nearest of 2^width such angles.
    Angle {
        width: Option<u8>,
    },
    Sin,
    Cos,
    Tan,
    Arcsin,
    Arccos,
    Arctan,
    Exp,
    Log,
    Sqrt,
    Floor,
    Ceiling,
    Abs,
    Popcount,
}

/// Two integers give an integer, as in C, except that a negative power is real.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    /// Of an unsigned number with so many bits. A negative count turns it to the right.
    RotateLeft {
        width: u8,
    },
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Integer(truth.into())
    }
}

impl Value {
    pub fn finite(real: f64) -> Result<Self> {
        ensure!(real.is_finite(), "An expression gives {real}, which is not a finite number.");
        Ok(Self::Real(real))
    }

    pub fn real(self) -> f64 {
        match self {
            // The processor converts only 64 bits by itself.
            Self::Integer(integer) => i64::try_from(integer).map_or_else(|_| wide_real(integer), |small| small as f64),
            Self::Real(real) => real,
        }
    }

    pub fn integer(self) -> Result<i128> {
        match self {
            Self::Integer(integer) => Ok(integer),
            Self::Real(real) if real as i128 as f64 == real => Ok(real as i128),
            Self::Real(real) => Err(invalid!("{real:?} stands where a whole number must.")),
        }
    }

    pub fn is_true(self) -> bool {
        self.real() != 0.0
    }

    pub fn unary(self, operator: Unary) -> Result<Self> {
        let real = self.real();
        Self::finite(match (operator, self) {
            (Unary::Negate, _) => return Self::Integer(-1).binary(Binary::Multiply, self),
            (Unary::Abs, _) => return if real < 0.0 { self.unary(Unary::Negate) } else { Ok(self) },
            (Unary::Not, _) => return Ok((!self.is_true()).into()),
            (Unary::Truth, _) => return Ok(self.is_true().into()),
            (Unary::Whole, _) => return self.integer().map(Self::Integer),
            (Unary::Popcount, _) => return Ok(Self::Integer(self.integer()?.count_ones().into())),
            (Unary::Wrap { .. }, Self::Real(_)) => {
                return Self::Real(real.trunc()).unary(Unary::Whole)?.unary(operator);
            }
            (Unary::Wrap { width, signed }, Self::Integer(integer)) => {
                let spare = i128::BITS - u32::from(width).clamp(1, MAX_WIDTH);
                let raised = integer << spare;
                return Ok(Self::Integer(if signed { raised >> spare } else { (raised as u128 >> spare) as i128 }));
            }
            (Unary::Real, _) => real,
            (Unary::Angle { width: None }, _) => real.rem_euclid(TAU),
            (Unary::Angle { width: Some(width) }, _) => {
                let count = f64::from(width).exp2();
                (real / TAU * count).round_ties_even().rem_euclid(count) / count * TAU
            }
            (Unary::Sin, _) => real.sin(),
            (Unary::Cos, _) => real.cos(),
            (Unary::Tan, _) => real.tan(),
            (Unary::Arcsin, _) => real.asin(),
            (Unary::Arccos, _) => real.acos(),
            (Unary::Arctan, _) => real.atan(),
            (Unary::Exp, _) => real.exp(),
            (Unary::Log, _) => real.ln(),
            (Unary::Sqrt, _) => real.sqrt(),
            (Unary::Floor, _) => real.floor(),
            (Unary::Ceiling, _) => real.ceil(),
        })
    }

    pub fn binary(self, operator: Binary, right: Self) -> Result<Self> {
        use Binary::*;
        ensure!(right.is_true() || !matches!(operator, Divide | Remainder), "An expression divides by zero.");
        let (a, b) = (self.real(), right.real());
        let (are_integers, order) = match (self, right) {
            (Self::Integer(a), Self::Integer(b)) => (true, a.cmp(&b)),
            _ => (false, (a + 0.0).total_cmp(&(b + 0.0))),
        };
        match operator {
            Equal => Ok(order.is_eq().into()),
            NotEqual => Ok(order.is_ne().into()),
            Less => Ok(order.is_lt().into()),
            LessOrEqual => Ok(order.is_le().into()),
            Greater => Ok(order.is_gt().into()),
            GreaterOrEqual => Ok(order.is_ge().into()),
            And => Ok((self.is_true() && right.is_true()).into()),
            Or => Ok((self.is_true() || right.is_true()).into()),
            Add if !are_integers => Self::finite(a + b),
            Subtract if !are_integers => Self::finite(a - b),
            Multiply if !are_integers => Self::finite(a * b),
            Divide if !are_integers => Self::finite(a / b),
            Remainder if !are_integers => Self::finite(a % b),
            Power if !are_integers || b < 0.0 => Self::finite(a.powf(b)),
            _ => {
                let (a, b) = (self.integer()?, right.integer()?);
                on_integers(a, operator, b).map(Self::Integer).ok_or_else(|| {
                    invalid!("The integers {a} and {b} give a result that is out of range ({operator:?}).")
                })
            }
        }
    }
}

#[cold]
#[inline(never)]
fn wide_real(integer: i128) -> f64 {
    integer as f64
}

fn on_integers(a: i128, operator: Binary, b: i128) -> Option<i128> {
    match operator {
        Binary::Add => a.checked_add(b),
        Binary::Subtract => a.checked_sub(b),
        Binary::Multiply => a.checked_mul(b),
        Binary::Divide => a.checked_div(b),
        Binary::Remainder => a.checked_rem(b),
        Binary::Power => a.checked_pow(b.try_into().ok()?),
        Binary::BitAnd => Some(a & b),
        Binary::BitOr => Some(a | b),
        Binary::BitXor => Some(a ^ b),
        // Bits are lost from the top, as they will be from any register.
        Binary::ShiftLeft => Some(a.unbounded_shl(b.try_into().ok()?)),
        Binary::RotateLeft { width } => {
            let width = u32::from(width).clamp(1, MAX_WIDTH);
            let places = b.rem_euclid(width.into()) as u32;
            Some((a << places | a >> (width - places)) & ((1 << width) - 1))
        }
        Binary::ShiftRight => Some(a.unbounded_shr(b.try_into().ok()?)),
        _ => None,
    }
}
