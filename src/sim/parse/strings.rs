//! Pauli strings.
//!
//! ```text
//! string  = dense | indexed
//! dense   = one letter or digit for every qubit                      XXIZ   X X I Z   1103
//! indexed = factor {["*" | "@" | ","] factor}                        Z0X2   Z 0 X 2   Z(0) @ X(2)   Z_0*X_2
//!         | dense "[" index {"," index} "]"                          'ZX', [0, 2]
//!         | "(" {"(" index "," letter ")" [","]} ")" | "[]"          ((0, 'Z'), (2, 'X'))
//! ```

use super::QubitZero;
use super::cursor::{Cursor, Parsed, QUOTES, is_space};
use crate::qubits::MAX_QUBITS;
use crate::sim::pauli::Paulis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Indexed,
    Dense { width: usize, mixes_digits_and_letters: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct PauliString {
    pub paulis: Paulis,
    pub spelling: Spelling,
}

/// Indexed Paulis as they are found. A fault counts only if all of the string turns out to be indexed.
#[derive(Default)]
struct Placed {
    codes: u128,
    fault: Option<String>,
}

impl Placed {
    fn add(&mut self, code: u8, index: &str) {
        match index.parse::<usize>().ok().filter(|&qubit| qubit < MAX_QUBITS) {
            None => self.fault = Some(format!("the index {index:.20} exceeds the maximum of {}", MAX_QUBITS - 1)),
            Some(qubit) if code != 0 && self.codes >> (2 * qubit) & 3 != 0 => {
                self.fault = Some(format!("qubit {qubit} appears twice in one term; multiply its Paulis out"));
            }
            Some(qubit) => self.codes |= u128::from(code) << (2 * qubit),
        }
    }

    fn finish(self) -> Parsed<Option<PauliString>> {
        self.fault.map_or(Ok(Some(PauliString { paulis: Paulis(self.codes), spelling: Spelling::Indexed })), Err)
    }
}

pub fn is_pauli_letter(c: char) -> bool {
    c.is_ascii_alphabetic() && Paulis::code_of(c).is_some()
}

fn is_product_sign(c: char) -> bool {
    matches!(c, '*' | '@' | '⊗' | '·' | '^')
}

impl<'a> Cursor<'a> {
    /// Digits can be Paulis only `after_coefficient`.
    pub fn string(&mut self, order: QubitZero, after_coefficient: bool) -> Parsed<Option<PauliString>> {
        let start = *self;
        for rule in [Self::factors, Self::tuples] {
            let mut ahead = start;
            let Some(placed) = rule(&mut ahead) else { continue };
            let goes_on = ahead.past_spaces().sees(|c| is_pauli_letter(c) || after_coefficient && c.is_ascii_digit());
            if !goes_on {
                *self = ahead;
                return placed.finish();
            }
        }
        let Some(dense) = self.dense(order, after_coefficient)? else { return Ok(None) };
        let mut ahead = *self;
        let Some(placed) = ahead.sites(self.since(start)) else { return Ok(Some(dense)) };
        *self = ahead;
        placed.finish()
    }

    fn dense(&mut self, order: QubitZero, with_digits: bool) -> Parsed<Option<PauliString>> {
        let (mut codes, mut width, mut kinds) = (0_u128, 0, 0);
        let mut ahead = *self;
        loop {
            let word = ahead.take(|&byte| Paulis::code_of(byte.into()).is_some());
            if word.is_empty() || !with_digits && word.as_bytes()[0].is_ascii_digit() {
                break;
            }
            if ahead.sees(|c| c.is_alphanumeric() || c == '.') {
                // The word is something else, such as a name or the start of a number.
                break;
            }
            width += word.len();
            if width > MAX_QUBITS {
                return Err(format!("the number of Paulis exceeds the maximum of {MAX_QUBITS}"));
            }
            for byte in word.bytes() {
                codes = codes << 2 | u128::from(Paulis::code_of(byte.into()).unwrap_or(0));
                kinds |= 1 << u8::from(byte.is_ascii_digit());
            }
            *self = ahead;
            // A table may give each qubit a column, and a tensor product each qubit a factor.
            ahead.skip(|c| is_space(c) || word.len() == 1 && (matches!(c, ',' | ';' | '⊗' | '^')));
        }
        let paulis = match order {
            QubitZero::Rightmost => codes,
            QubitZero::Leftmost => (0..width).fold(0, |reversed, qubit| reversed << 2 | codes >> (2 * qubit) & 3),
        };
        let spelling = Spelling::Dense { width, mixes_digits_and_letters: kinds == 3 };
        Ok((width > 0).then_some(PauliString { paulis: Paulis(paulis), spelling }))
    }

    fn factors(&mut self) -> Option<Placed> {
        let mut placed = Placed::default();
        self.factor(&mut placed)?;
        loop {
            let mut ahead = *self;
            if ahead.skip(|c| is_space(c) || is_product_sign(c) || c == ',').factor(&mut placed).is_none() {
                return Some(placed);
            }
            *self = ahead;
        }
    }

    /// As in `X3`, `X 3`, `X_{3}`, `X(3)`, `X(q(3))`, `qml.PauliX(wires=[3])` and `I([0, 1])`.
    fn factor(&mut self, placed: &mut Placed) -> Option<()> {
        self.eat_text("qml.");
        self.eat_text("Pauli");
        let code = if self.eat_text("Identity") { 0 } else { self.letter()? };
        self.eat(&['_']);
        let mut brackets = 0;
        while self.eat(&['(', '[', '{']) {
            brackets += 1;
            let _ = self.eat_text("wires=") || self.eat(&['q']);
        }
        let index = self.skip_spaces().digits();
        if brackets == 0 {
            // Otherwise the digits begin a coefficient, as in "Z 0.5" and "Z 2j".
            let is_whole = !self.sees(|c| matches!(c, '.' | 'e' | 'E' | 'd' | 'D' | 'j' | 'J'));
            return (is_whole && !index.is_empty()).then(|| placed.add(code, index));
        }
        if code == 0 {
            self.skip(|c| c == ',' || c == ' ' || c.is_ascii_digit());
        }
        let is_closed = (0..brackets).all(|_| self.skip_spaces().eat(&[')', ']', '}']));
        (is_closed && (code == 0 || !index.is_empty())).then(|| placed.add(code, if code == 0 { "0" } else { index }))
    }

    fn letter(&mut self) -> Option<u8> {
        let letter = self.peek().filter(|&c| is_pauli_letter(c))?;
        self.eat(&[letter]);
        Paulis::code_of(letter)
    }

    /// A key of OpenFermion's `terms`, or either way of writing no Paulis.
    fn tuples(&mut self) -> Option<Placed> {
        let mut placed = Placed::default();
        if self.eat(&['[']) {
            return self.skip_spaces().eat(&[']']).then_some(placed);
        }
        self.eat(&['(']).then_some(())?;
        let is_filler = |c| is_space(c) || c == ',' || QUOTES.contains(&c);
        while self.skip(is_filler).eat(&['(']) {
            let index = Some(self.digits()).filter(|index| !index.is_empty())?;
            placed.add(self.skip(is_filler).letter()?, index);
            self.skip(is_filler).eat(&[')']).then_some(())?;
        }
        self.eat(&[')']).then_some(placed)
    }

    /// The qubits of `letters`, as Qiskit's sparse lists give them.
    fn sites(&mut self, letters: &str) -> Option<Placed> {
        self.skip(|c| is_space(c) || c == ',' || QUOTES.contains(&c)).eat(&['[']).then_some(())?;
        let mut placed = Placed::default();
        for letter in letters.chars() {
            let index = Some(self.skip_spaces().digits()).filter(|index| !index.is_empty())?;
            placed.add(Paulis::code_of(letter).filter(|_| is_pauli_letter(letter))?, index);
            self.skip_spaces().eat(&[',']);
        }
        self.eat(&[']']).then_some(placed)
    }
}
