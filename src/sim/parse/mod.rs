//! Pauli sums from text: one term a line, a coefficient and then its Paulis.

use super::pauli::Paulis;
use crate::error::Result;
use crate::precision::{Amp, Real};
use crate::qubits::MAX_QUBITS;
use crate::sys::memory;
use crate::{ensure, invalid};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// About 20 million terms of 64 qubits. It also stops an endless stream.
const MAX_FILE_BYTES: u64 = 2 << 30;
const MAX_QUOTED_CHARS: usize = 100;

/// Which end of a line's Paulis acts on qubit 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QubitZero {
    Rightmost,
    Leftmost,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParsedSum {
    pub strings: Vec<Paulis>,
    pub coefficients: Vec<Amp>,
}

pub fn sum_from_file(path: &Path, order: QubitZero) -> Result<ParsedSum> {
    let unreadable = |cause| invalid!("Could not load and read the given file {path:?}: {cause}.");
    let too_large = || invalid!("The file {path:?} is larger than the limit of 2 GiB for a Pauli sum.");
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    memory::require(size.into())?;
    let mut bytes = Vec::with_capacity(size as usize + 1);
    if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    sum_from_bytes(&bytes, order).map_err(|error| invalid!("In the file {path:?}: {error}"))
}

pub fn sum_from_bytes(bytes: &[u8], order: QubitZero) -> Result<ParsedSum> {
    if str::from_utf8(bytes).is_err() {
        // Decoding makes a copy, in which a byte may become three.
        memory::require(3 * bytes.len() as u128)?;
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut sum = ParsedSum::default();
    let mut first = None;
    for (line, number) in text.lines().flat_map(|line| line.split(is_line_break)).zip(1_u64..) {
        let mut cursor = Cursor(line.split_once('#').map_or(line, |(term, _comment)| term));
        if cursor.skip_spaces().0.is_empty() {
            continue;
        }
        let refuse = |cause| invalid!("Could not interpret line {number}, {}: {cause}.", quoted(line));
        let coefficient = cursor.coefficient().map_err(refuse)?;
        let (paulis, width) = cursor.paulis(order).map_err(refuse)?;
        let (first_number, first_width) = *first.get_or_insert((number, width));
        if width != first_width {
            return Err(refuse(format!(
                "its {width} Paulis are inconsistent with the {first_width} on line {first_number}; write I for each \
                 qubit that a term leaves alone"
            )));
        }
        if sum.strings.len() >= 1 << 20 && sum.strings.len() == sum.strings.capacity() {
            // Both lists double, and the caller then copies the strings.
            memory::require(2 * (sum.strings.len() * size_of::<(Paulis, Amp)>()) as u128)?;
        }
        sum.strings.push(paulis);
        sum.coefficients.push(coefficient);
    }
    ensure!(first.is_some(), "The Pauli sum is empty. Give one term a line, such as \"0.5 XYZI\".");
    Ok(sum)
}

/// Those that `str::lines` does not know. Taken for a space, one would join two terms into a wrong one.
fn is_line_break(c: char) -> bool {
    matches!(c, '\r' | '\x0b' | '\x0c' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Joining two files leaves a byte-order mark in the middle.
fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn quoted(line: &str) -> String {
    let mut chars = line.trim().chars();
    let start: String = chars.by_ref().take(MAX_QUOTED_CHARS).collect();
    format!("{start:?}{}", if chars.next().is_some() { "..." } else { "" })
}

/// What is left of a line.
struct Cursor<'a>(&'a str);

/// The error is a clause that gives the cause.
type Parsed<T> = std::result::Result<T, String>;

impl<'a> Cursor<'a> {
    fn skip_spaces(&mut self) -> &mut Self {
        self.0 = self.0.trim_start_matches(is_space);
        self
    }

    fn eat(&mut self, any_of: &[char]) -> bool {
        self.0.strip_prefix(any_of).map(|rest| self.0 = rest).is_some()
    }

    fn digits(&mut self) -> &'a str {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        digits
    }

    /// Word processors turn a minus into U+2212 or an en dash.
    fn sign(&mut self) -> Option<&'static str> {
        if self.eat(&['-', '\u{2212}', '\u{2013}']) { Some("-") } else { self.eat(&['+']).then_some("+") }
    }

    /// A real part, an imaginary part or both, perhaps in Python's brackets, and then a space.
    fn coefficient(&mut self) -> Parsed<Amp> {
        let bracketed = self.eat(&['(']);
        let sign = self.skip_spaces().sign().unwrap_or("+");
        let mut value = Amp::from(self.skip_spaces().real(sign)?);
        let mut ahead = Cursor(self.0);
        if self.imaginary_unit() {
            value = Amp::new(0.0, value.re);
        } else if let Some(sign) = ahead.skip_spaces().sign() {
            *self = ahead;
            value.im = self.skip_spaces().real(sign)?;
            if !self.imaginary_unit() {
                return Err("the second part of the coefficient must end in i or j".into());
            }
        }
        if bracketed && !self.skip_spaces().eat(&[')']) {
            return Err("the coefficient's bracket must close after a number such as 0.5+0.25j".into());
        }
        match self.0.chars().next() {
            Some(',') => {
                Err("the coefficient has a comma; write decimals with a point, and separate with spaces".into())
            }
            Some(c) if !is_space(c) => Err(format!("{c:?} follows the coefficient, where a space must")),
            _ => Ok(value),
        }
    }

    fn imaginary_unit(&mut self) -> bool {
        self.eat(&['i', 'j', 'I', 'J'])
    }

    /// Fortran writes its exponents with a D.
    fn real(&mut self, sign: &str) -> Parsed<Real> {
        let start = self.0;
        let whole = self.digits();
        let fraction = if self.eat(&['.']) { self.digits() } else { "" };
        if whole.is_empty() && fraction.is_empty() {
            let named = |name: &str| start.get(..3).is_some_and(|word| word.eq_ignore_ascii_case(name));
            let cause = if named("nan") || named("inf") {
                "the coefficient is not a finite number"
            } else {
                "a number is missing; each line starts with a coefficient such as -0.5 or 1+2i, or with # for a comment"
            };
            return Err(cause.into());
        }
        let (exponent_sign, exponent) =
            if self.eat(&['e', 'E', 'd', 'D']) { (self.sign().unwrap_or("+"), self.digits()) } else { ("+", "0") };
        let plain = [sign, whole, ".", fraction, "e", exponent_sign, exponent].concat();
        let value: Real = plain.parse().map_err(|_| "the coefficient's exponent has no digits")?;
        // What single precision rounds to zero is negligible. What double precision does is a mistake.
        let nonzero = |digits: &str| digits.bytes().any(|digit| digit != b'0');
        let vanished = value == 0.0 && (nonzero(whole) || nonzero(fraction)) && plain.parse() == Ok(0.0_f64);
        if vanished || value.is_infinite() {
            return Err("the coefficient exceeds the range which can be stored in a qcomp".into());
        }
        Ok(value)
    }

    /// The rest of the line, and how many Paulis it holds.
    fn paulis(&self, order: QubitZero) -> Parsed<(Paulis, usize)> {
        let (mut codes, mut width) = (0, 0);
        for letter in self.0.chars().filter(|&c| !is_space(c)) {
            let code = Paulis::code_of(letter)
                .ok_or_else(|| format!("{letter:?} is not a Pauli; use I, X, Y and Z, or 0, 1, 2 and 3"))?;
            if width == MAX_QUBITS {
                return Err(format!("the number of Paulis exceeds the maximum of {MAX_QUBITS}"));
            }
            codes = match order {
                QubitZero::Rightmost => codes << 2 | u128::from(code),
                QubitZero::Leftmost => codes | u128::from(code) << (2 * width),
            };
            width += 1;
        }
        if width == 0 {
            return Err("no Paulis follow the coefficient; write I for each qubit of a constant term".into());
        }
        if is_indexed(self.0) {
            return Err("the Paulis look indexed, as in X0 Z3; write one letter for every qubit, as in ZIIX".into());
        }
        Ok((Paulis(codes), width))
    }
}

/// Other tools write "X0 Z3". Since digits are Paulis too, that would be read as the four Paulis XIZZ.
fn is_indexed(paulis: &str) -> bool {
    let is_letter_and_index = |word: &str| match word.as_bytes() {
        [letter, index @ ..] => {
            letter.is_ascii_alphabetic() && !index.is_empty() && index.iter().all(u8::is_ascii_digit)
        }
        [] => true,
    };
    paulis.split(is_space).all(is_letter_and_index)
}

#[cfg(test)]
mod tests;
