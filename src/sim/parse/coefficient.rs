//! Coefficients.
//!
//! ```text
//! coefficient = [sign] (complex | [type name] "(" (coefficient | real "," real) ")")
//! complex     = real | real unit | real sign real unit
//! ```

use super::cursor::{Cursor, Parsed};
use crate::precision::{Amp, Real};

/// What Python prints around a number.
const TYPE_NAMES: [&str; 7] =
    ["np.float64", "np.float32", "np.int64", "np.complex128", "np.complex64", "complex", "array"];
const MAX_BRACKETS: usize = 3;

/// How a number marks its decimals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    #[default]
    None,
    Point,
    Comma,
    /// As in 1,500.
    CommaOrThousands,
}

#[derive(Clone, Copy, Debug)]
pub struct Coefficient {
    pub value: Amp,
    pub mark: Mark,
}

impl Cursor<'_> {
    /// With `decimal_comma`, a comma between digits belongs to the number.
    pub fn coefficient(&mut self, decimal_comma: bool) -> Parsed<Option<Coefficient>> {
        let mut ahead = *self;
        let Some(coefficient) = ahead.signed(decimal_comma, MAX_BRACKETS)? else { return Ok(None) };
        *self = ahead;
        Ok(Some(coefficient))
    }

    fn signed(&mut self, decimal_comma: bool, brackets_left: usize) -> Parsed<Option<Coefficient>> {
        let negative = self.sign().unwrap_or(false);
        if let Some(first) = self.skip_spaces().real(negative, decimal_comma)? {
            return self.complex(first, decimal_comma).map(Some);
        }
        TYPE_NAMES.iter().any(|name| self.eat_text(name));
        if brackets_left == 0 || !self.eat(&['(']) {
            return Ok(None);
        }
        let mut inside = *self.skip_spaces();
        let value = match inside.pair()? {
            Some(pair) => Some(pair),
            None => {
                inside = *self;
                inside.signed(decimal_comma, brackets_left - 1)?
            }
        };
        *self = inside;
        let closed = value.filter(|_| self.skip_spaces().eat(&[')']));
        Ok(closed.map(|inner| Coefficient { value: if negative { -inner.value } else { inner.value }, ..inner }))
    }

    /// The real and imaginary parts as C++ prints them, up to the closing bracket.
    fn pair(&mut self) -> Parsed<Option<Coefficient>> {
        let part = |cursor: &mut Self, end: char| {
            let negative = cursor.skip_spaces().sign().unwrap_or(false);
            Parsed::Ok(cursor.real(negative, false)?.filter(|_| cursor.skip_spaces().peek() == Some(end)))
        };
        let Some((re, _)) = part(self, ',')? else { return Ok(None) };
        self.eat(&[',']);
        Ok(part(self, ')')?.map(|(im, _)| Coefficient { value: Amp::new(re, im), mark: Mark::Point }))
    }

    fn complex(&mut self, (first, mark): (Real, Mark), decimal_comma: bool) -> Parsed<Coefficient> {
        if self.imaginary_unit()? {
            return Ok(Coefficient { value: Amp::new(0.0, first), mark });
        }
        let mut ahead = self.past_spaces();
        if let Some(negative) = ahead.sign()
            && let Some((second, second_mark)) = ahead.skip_spaces().real(negative, decimal_comma)?
            && ahead.imaginary_unit()?
        {
            *self = ahead;
            return Ok(Coefficient { value: Amp::new(first, second), mark: mark.max(second_mark) });
        }
        Ok(Coefficient { value: first.into(), mark })
    }

    /// Julia writes `im`.
    fn imaginary_unit(&mut self) -> Parsed<bool> {
        let found = self.eat_text("im") || self.eat(&['i', 'j', 'I', 'J']);
        if found && self.sees(|c| c.is_alphanumeric() || matches!(c, '(' | '_')) {
            return Err(
                "the letter after the coefficient could be the imaginary unit; put a space after the number".into()
            );
        }
        Ok(found)
    }

    /// Fortran writes its exponents with a D.
    fn real(&mut self, negative: bool, decimal_comma: bool) -> Parsed<Option<(Real, Mark)>> {
        let start = *self;
        let whole = self.digits();
        let has_comma = decimal_comma && !whole.is_empty() && matches!(self.0.as_bytes(), [b',', b'0'..=b'9', ..]);
        let has_mark = self.eat(if has_comma { &[','] } else { &['.'] });
        let fraction = self.digits();
        if whole.is_empty() && fraction.is_empty() {
            *self = start;
            return Ok(None);
        }
        let mark = match has_comma {
            true if fraction.len() == 3 && whole.len() <= 3 && !whole.starts_with('0') => Mark::CommaOrThousands,
            true => Mark::Comma,
            false if has_mark => Mark::Point,
            false => Mark::None,
        };
        let mantissa = self.since(start);
        let (mut exponent_sign, mut exponent) = ("", "0");
        if self.eat(&['e', 'E', 'd', 'D']) {
            exponent_sign = if self.sign() == Some(true) { "-" } else { "" };
            exponent = self.digits();
        }
        let plain = || [whole, ".", fraction, "e", exponent_sign, exponent].concat();
        let value: Real = (self.since(start).parse().or_else(|_| plain().parse()))
            .map_err(|_| "the coefficient's exponent has no digits")?;
        // What single precision rounds to zero is negligible. What double precision does is a mistake.
        let is_nonzero = || mantissa.bytes().any(|digit| (b'1'..=b'9').contains(&digit));
        if value.is_infinite() || value == 0.0 && is_nonzero() && plain().parse() == Ok(0.0_f64) {
            return Err("the coefficient exceeds the range which can be stored in a qcomp".into());
        }
        Ok(Some((if negative { -value } else { value }, mark)))
    }
}
