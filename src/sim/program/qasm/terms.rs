//! Expressions with their types.

use crate::error::Result;
use crate::sim::program::value::{MAX_WIDTH, Value};
use crate::sim::program::{Binary, Expr, Unary};
use crate::{ensure, invalid};
use num_bigint::BigUint;
use std::sync::Arc;

/// Enough for the value of a register of 30,000 bits.
const MAX_DIGITS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Integer { width: u8, signed: bool },
    Real,
    Angle { width: Option<u8> },
}

impl Type {
    /// That of a literal, which takes the width of what it meets.
    pub const WHOLE: Self = Self::Integer { width: MAX_WIDTH as u8, signed: true };

    pub fn unsigned(width: usize) -> Self {
        Self::Integer { width: width.min(MAX_WIDTH as usize) as u8, signed: false }
    }

    pub fn width(self) -> Result<u8> {
        match self {
            Self::Bool => Ok(1),
            Self::Integer { width, .. } => Ok(width),
            Self::Real | Self::Angle { .. } => Err(invalid!("The bits of a float or an angle cannot be used.")),
        }
    }

    pub fn convert(self, value: Expr) -> Expr {
        value.unary(match self {
            Self::Bool => Unary::Truth,
            Self::Integer { width, signed } => Unary::Wrap { width, signed },
            Self::Real => Unary::Real,
            Self::Angle { width } => Unary::Angle { width },
        })
    }

    fn common(self, other: Self) -> Self {
        match (self.width(), other.width()) {
            (Ok(_), Ok(_)) if self == Self::WHOLE => other,
            (Ok(own), Ok(others)) if own >= others || other == Self::WHOLE => self,
            (Ok(_), Ok(_)) => other,
            _ => Self::Real,
        }
    }
}

/// Registers and literals stay as they are for as long as they can, since they may be wider than any number.
#[derive(Clone)]
pub enum Term {
    Number(Expr, Type),
    Bits(Arc<[u32]>),
    /// The lowest bit is first.
    Wide(Arc<[bool]>),
}

impl Term {
    pub fn literal(text: &str) -> Result<Self> {
        if let Ok(integer) = text.parse::<u64>() {
            return Ok(Self::Number(Expr::integer(integer.into()), Type::WHOLE));
        }
        ensure!(text.len() <= MAX_DIGITS, "A number exceeds the limit of {MAX_DIGITS} digits.");
        let (radix, digits) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', b'o' | b'O', ..] => (8, &text[2..]),
            [b'0', b'b' | b'B', ..] => (2, &text[2..]),
            _ => (10, text),
        };
        if let Some(integer) = BigUint::parse_bytes(digits.as_bytes(), radix) {
            return Ok(Self::of_digits((0..integer.bits()).map(|place| integer.bit(place)).collect(), Type::WHOLE));
        }
        let unit = text.trim_start_matches(|letter: char| !letter.is_alphabetic());
        ensure!(unit != "im", "'{text:.100}' is not supported: a program cannot have complex numbers.");
        let real: f64 = text.replace('_', "").parse().map_err(|_| invalid!("'{text:.100}' is not a number."))?;
        ensure!(real.is_finite(), "The number {text:.100} is too large.");
        Ok(Self::Number(real.into(), Type::Real))
    }

    /// The rightmost digit is the lowest bit.
    pub fn bit_string(digits: &str) -> Result<Self> {
        let bits: Vec<bool> = digits.bytes().rev().filter(|&digit| digit != b'_').map(|digit| digit == b'1').collect();
        ensure!(
            !bits.is_empty() && digits.bytes().all(|digit| b"01_".contains(&digit)),
            "\"{digits:.100}\" is not a string of bits."
        );
        let kind = Type::unsigned(bits.len());
        Ok(Self::of_digits(bits, kind))
    }

    fn of_digits(bits: Vec<bool>, kind: Type) -> Self {
        if bits.len() > MAX_WIDTH as usize { Self::Wide(bits.into()) } else { Self::Number(integer_of(&bits), kind) }
    }

    pub fn number(self) -> Result<(Expr, Type)> {
        match self {
            Self::Number(value, kind) => Ok((value, kind)),
            Self::Bits(bits) => Ok((Expr::bits(&bits), Type::unsigned(bits.len()))),
            Self::Wide(_) => Err(invalid!(
                "A whole number of more than {MAX_WIDTH} bits can only be given to a register, or tested for equality."
            )),
        }
    }

    pub fn value(self) -> Result<Expr> {
        Ok(self.number()?.0)
    }

    /// A value that is zero if this is.
    pub fn condition(self) -> Result<Expr> {
        match self {
            Self::Bits(bits) if bits.len() > 1 => Ok(Expr::bits_equal(&bits, &[]).unary(Unary::Not)),
            other => other.value(),
        }
    }

    pub fn converted(self, kind: Type) -> Result<Expr> {
        Ok(kind.convert(if kind == Type::Bool { self.condition()? } else { self.value()? }))
    }

    /// A number whose lowest `len` bits are its own, from bit `first`.
    pub fn part(&self, first: usize, len: usize) -> Expr {
        let within = |total: usize| first.min(total)..(first + len).min(total);
        match self {
            Self::Number(value, _) => value.clone().binary(Binary::ShiftRight, Expr::integer(first.min(127) as i128)),
            Self::Bits(bits) => Expr::bits(&bits[within(bits.len())]),
            Self::Wide(bits) => integer_of(&bits[within(bits.len())]),
        }
    }

    pub fn complement(self) -> Result<Self> {
        let (value, kind) = self.bitwise()?;
        let flipped =
            if kind == Type::Bool { value.unary(Unary::Not) } else { value.binary(Binary::BitXor, Expr::integer(-1)) };
        Ok(Self::Number(kind.convert(flipped), kind))
    }

    /// For an operator whose result depends on the width.
    pub fn bitwise(self) -> Result<(Expr, Type)> {
        if let Self::Bits(bits) = &self {
            let len = bits.len();
            ensure!(len <= MAX_WIDTH as usize, "This operator is limited to {MAX_WIDTH} bits, but was given {len}.");
        }
        let (value, kind) = self.number()?;
        kind.width().map(|_| (value, kind))
    }

    pub fn binary(self, operator: Binary, right: Self) -> Result<Self> {
        use Binary::*;
        let truth = |value| Ok(Self::Number(value, Type::Bool));
        if matches!(operator, Equal | NotEqual)
            && let Some(equal) = self.bits_equal(&right).or_else(|| right.bits_equal(&self))
        {
            return truth(if operator == Equal { equal } else { equal.unary(Unary::Not) });
        }
        match operator {
            And | Or => truth(self.condition()?.binary(operator, right.condition()?)),
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => {
                truth(self.value()?.binary(operator, right.value()?))
            }
            ShiftLeft | ShiftRight => {
                let (value, kind) = self.bitwise()?;
                Ok(Self::Number(kind.convert(value.binary(operator, right.value()?)), kind))
            }
            _ => {
                let ((left, left_kind), (right, right_kind)) = (self.number()?, right.number()?);
                let kind = left_kind.common(right_kind);
                if matches!(operator, BitAnd | BitOr | BitXor) {
                    kind.width()?;
                }
                Ok(Self::Number(left.binary(operator, right), kind))
            }
        }
    }

    /// Compares a register of any width with a constant.
    fn bits_equal(&self, constant: &Self) -> Option<Expr> {
        let Self::Bits(bits) = self else { return None };
        match constant {
            Self::Wide(values) => Some(Expr::bits_equal(bits, values)),
            Self::Number(value, _) => match value.constant()? {
                Value::Integer(integer @ 0..) => {
                    let places = 0..i128::BITS - integer.leading_zeros();
                    Some(Expr::bits_equal(bits, &places.map(|place| integer >> place & 1 == 1).collect::<Vec<_>>()))
                }
                _ => None,
            },
            Self::Bits(_) => None,
        }
    }
}

fn integer_of(bits: &[bool]) -> Expr {
    Expr::integer(bits.iter().rfold(0, |integer, &bit| integer << 1 | i128::from(bit)))
}
