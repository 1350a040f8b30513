//! The text of every report. Programs parse it, so it follows QuEST's layout to the last space.

mod elements;
mod tables;

pub use tables::summary;

use super::pauli::Paulis;
use crate::ensure;
use crate::error::Result;
use crate::precision::{Amp, C64, widen};
use crate::sys::fork::Lock;

/// No double has more significant figures than this.
const EXACT_FIGURES: usize = 767;

static STYLE: Lock<Style> = Lock::new(Style::DEFAULT);

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub max_rows: u64,
    pub max_columns: u64,
    pub figures: usize,
    /// How many end a report.
    pub newlines: usize,
    pub pauli_letters: [char; 4],
    /// "X0 Z2 " in place of "ZIX".
    pub indexed_paulis: bool,
}

pub fn style() -> Style {
    *STYLE.read()
}

pub fn restyle(change: impl FnOnce(&mut Style)) {
    change(&mut STYLE.write());
}

impl Style {
    const DEFAULT: Self = Self {
        max_rows: 32,
        max_columns: 4,
        figures: 5,
        newlines: 2,
        pauli_letters: ['I', 'X', 'Y', 'Z'],
        indexed_paulis: false,
    };

    /// Ends a report of one line.
    pub fn line(&self, text: String) -> String {
        text + &"\n".repeat(self.newlines)
    }

    /// Ends a report whose lines all end in a newline.
    pub fn block(&self, text: String) -> Result<String> {
        ensure!(
            self.newlines > 0,
            "setQuESTNumReportedNewlines was given zero, which is not permitted when calling multi-line reports."
        );
        Ok(text + &"\n".repeat(self.newlines - 1))
    }

    pub fn real(&self, value: f64) -> String {
        rounded(value, self.figures)
    }

    pub fn complex(&self, value: Amp) -> String {
        let C64 { re, im } = widen(value);
        if im == 0.0 {
            return self.real(if re == 0.0 { 0.0 } else { re });
        }
        let part = |value| match self.real(value) {
            text if text.contains('e') => format!("({text})"),
            text => text,
        };
        let real = if re == 0.0 { String::new() } else { part(re) };
        let sign = if im < 0.0 {
            "-"
        } else if real.is_empty() {
            ""
        } else {
            "+"
        };
        let size = if im.abs() == 1.0 { String::new() } else { part(im.abs()) };
        format!("{real}{sign}{size}i")
    }

    /// The lowest `width` qubits of a string.
    pub fn paulis(&self, paulis: Paulis, width: u32) -> String {
        let letter = |qubit| self.pauli_letters[paulis.code_at(qubit)];
        if self.indexed_paulis {
            (0..width)
                .filter(|&qubit| paulis.code_at(qubit) != 0)
                .map(|qubit| format!("{}{qubit} ", letter(qubit)))
                .collect()
        } else {
            (0..width).rev().map(letter).collect()
        }
    }
}

/// C's `%g`, but with no leading zero in the exponent, and whatever the locale.
fn rounded(value: f64, figures: usize) -> String {
    let decimals = figures.min(EXACT_FIGURES) - 1;
    let scientific = format!("{value:.decimals$e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific.to_lowercase() };
    let exponent: i32 = exponent.parse().expect("an exponent is an integer");
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    if (-4..=decimals as i32).contains(&exponent) {
        trimmed(&format!("{value:.*}", (decimals as i32 - exponent) as usize))
    } else {
        format!("{}e{exponent:+}", trimmed(mantissa))
    }
}

fn memory_size(bytes: u64) -> String {
    let step = bytes.saturating_sub(1).checked_ilog(1024).unwrap_or(0);
    let unit = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][step as usize];
    format!("{} {unit}", rounded(bytes as f64 / 1024_u64.pow(step) as f64, 4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_as_c_rounds_them() {
        let cases =
            [(0.0001, "0.0001"), (0.000012345, "1.2345e-5"), (99999.5, "1e+5"), (12000.0, "12000"), (-0.0, "-0")];
        let special = [(1e-300, "1e-300"), (f64::NAN, "nan"), (f64::NEG_INFINITY, "-inf")];
        for (value, text) in cases.into_iter().chain(special) {
            assert_eq!(rounded(value, 5), text);
        }
        assert_eq!(rounded(0.5, usize::MAX), "0.5");
    }

    #[test]
    fn complex_numbers_leave_out_what_is_zero_or_one() {
        let cases = [
            (-0.0, 0.0, "0"),
            (0.0, -1.0, "-i"),
            (2.0, 1.0, "2+i"),
            (1e-7, -2e9, "(1e-7)-(2e+9)i"),
            (1e-7, 0.0, "1e-7"),
        ];
        for (re, im, text) in cases {
            assert_eq!(Style::DEFAULT.complex(Amp::new(re, im)), text);
        }
    }

    #[test]
    fn a_unit_is_used_only_above_its_size() {
        assert_eq!([8, 1024, 1025, 3 << 30].map(memory_size), ["8 bytes", "1024 bytes", "1.001 KiB", "3 GiB"]);
    }
}
