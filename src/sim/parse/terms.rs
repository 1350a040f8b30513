//! The grammar of a sum, and what its terms must agree on.
//!
//! ```text
//! sum  = {title} term {separator term}
//! term = [sign] coefficient string
//!      | [sign] string coefficient
//!      | string "," string {"," string} coefficient coefficient {coefficient}
//!      | sign string                    the coefficient is 1
//!      | [sign] coefficient             a constant, among indexed terms
//! ```

use super::coefficient::{Coefficient, Mark};
use super::items::{self, Gap, Item, ItemKind, Items, Spot};
use super::strings::{PauliString, Spelling};
use super::{ParsedSum, QubitZero, titles};
use crate::error::Result;
use crate::invalid;
use crate::precision::Amp;
use crate::sim::pauli::Paulis;
use crate::sys::memory;

const NO_COEFFICIENT: &str = "a number is missing; each term has a coefficient such as -0.5 or 1+2i";
const NO_PAULIS: &str = "no Paulis follow the coefficient; write I for each qubit of a constant term";
const TWO_NUMBERS: &str =
    "a second number follows the coefficient; write a complex one as 1+2i, and leave out row numbers";
const BRACKETS: &str = "brackets must close, and hold either part of one term or the whole sum; multiply them out";

pub fn read(text: &str, order: QubitZero) -> Result<ParsedSum> {
    let (titles, lines) = titles::split_off(items::lines(text));
    let mut items = Items::new(lines, order);
    let first = items.next()?;
    let mut reader = Reader { next: first, items, floor: 0, sum: ParsedSum::default(), seen: Seen::default() };
    let mut depth = i64::MAX;
    loop {
        let next = reader.next;
        if next.least_depth > depth || next.least_depth < 0 || matches!(next.kind, ItemKind::End) && next.depth != 0 {
            return Err(next.spot.refuse(BRACKETS));
        }
        if matches!(next.kind, ItemKind::End) {
            break;
        }
        (depth, reader.floor) = (next.depth, next.least_depth);
        reader.term()?;
    }
    let Reader { sum, seen, .. } = reader;
    if sum.strings.is_empty() {
        let empty = || invalid!("The Pauli sum is empty. Give one term a line, such as \"0.5 XYZI\".");
        return Err(titles.last().map_or_else(empty, |title| title.refuse("the text has no term such as 0.5 XYZI")));
    }
    seen.require_agreement(sum.strings.len())?;
    titles::require_no_terms(titles, seen.dense.map(|(width, _)| width), seen.widest_indexed.is_some())?;
    Ok(sum)
}

struct Reader<'a, Lines> {
    items: Items<'a, Lines>,
    next: Item<'a>,
    /// The brackets that were open before this term began. It may not close them.
    floor: i64,
    sum: ParsedSum,
    seen: Seen<'a>,
}

impl<'a, Lines: Iterator<Item = Spot<'a>>> Reader<'a, Lines> {
    fn advance(&mut self) -> Result<Item<'a>> {
        let item = self.next;
        if item.least_depth < self.floor {
            return Err(item.spot.refuse(BRACKETS));
        }
        self.next = self.items.next()?;
        Ok(item)
    }

    fn term(&mut self) -> Result<()> {
        let mut first = self.advance()?;
        let (gap, mut sign) = (first.gap, None);
        if let ItemKind::Sign { negative } = first.kind {
            (sign, first) = (Some(if negative { -Amp::ONE } else { Amp::ONE }), self.advance()?);
        }
        let signed = |value: Amp| if sign == Some(-Amp::ONE) { -value } else { value };
        match first.kind {
            ItemKind::End | ItemKind::Sign { .. } => Err(first.spot.refuse("a term must follow the sign")),
            _ if gap == Gap::Space => Err(first.spot.refuse(
                "more follows a whole term; give one coefficient a term, with indices beside their Paulis as in Z0 Z1",
            )),
            ItemKind::Coefficient(coefficient) => {
                self.seen.note_coefficient(coefficient, first.spot);
                let string = self.string_after(first, gap)?;
                self.push(string, signed(coefficient.value))
            }
            ItemKind::String(string) => {
                self.seen.note_string(string, first.spot)?;
                if matches!(self.next.kind, ItemKind::String(_)) && sign.is_none() && self.next.gap >= Gap::Comma {
                    return self.columns(string.paulis, first.spot);
                }
                let coefficient = self.coefficient_after(string, first.spot, sign.is_some())?;
                self.push(string.paulis, signed(coefficient))
            }
        }
    }

    fn string_after(&mut self, coefficient: Item<'a>, gap: Gap) -> Result<Paulis> {
        let (spot, next) = (coefficient.spot, self.next);
        match next.kind {
            ItemKind::String(string) => {
                self.advance()?;
                self.seen.note_string(string, next.spot)?;
                self.seen.spans_lines |= next.gap == Gap::Line;
                if next.gap == Gap::Line
                    && matches!(self.next.kind, ItemKind::Coefficient(_))
                    && self.next.gap < Gap::Line
                {
                    return Err(spot.refuse(NO_PAULIS));
                }
                Ok(string.paulis)
            }
            ItemKind::Coefficient(_) if next.gap < Gap::Line => Err(spot.refuse(TWO_NUMBERS)),
            _ if next.depth > coefficient.depth => Err(spot.refuse(BRACKETS)),
            // A whole number on a line of its own may be a count, and a last I may have been meant as a Pauli.
            ItemKind::Coefficient(_) | ItemKind::Sign { .. } | ItemKind::End if gap >= Gap::Line => {
                let text = spot.rest.trim_end();
                if text.bytes().all(|byte| byte.is_ascii_digit())
                    || text.split(' ').next().is_some_and(|number| number.ends_with('I'))
                {
                    return Err(spot.refuse(NO_PAULIS));
                }
                self.seen.constant.get_or_insert(spot);
                Ok(Paulis(0))
            }
            _ => Err(spot.refuse("a number follows a whole term; give each term one coefficient and one string")),
        }
    }

    fn coefficient_after(&mut self, string: PauliString, spot: Spot<'a>, is_signed: bool) -> Result<Amp> {
        let next = self.next;
        let is_own = if is_signed { next.gap == Gap::Space } else { next.gap < Gap::Operator };
        if let ItemKind::Coefficient(coefficient) = next.kind
            && is_own
        {
            self.advance()?;
            if next.gap == Gap::Line && matches!(self.next.kind, ItemKind::String(_)) && self.next.gap < Gap::Line {
                return Err(spot.refuse(NO_COEFFICIENT));
            }
            self.seen.note_coefficient(coefficient, next.spot);
            self.seen.spans_lines |= next.gap == Gap::Line;
            return Ok(coefficient.value);
        }
        let is_indexed = string.spelling == Spelling::Indexed;
        let opens_expression = match next.kind {
            ItemKind::End => is_indexed,
            _ => next.gap == Gap::Operator && (is_indexed || next.spot.number == spot.number),
        };
        if is_signed || opens_expression && self.sum.strings.is_empty() {
            return Ok(Amp::ONE);
        }
        Err(spot.refuse(NO_COEFFICIENT))
    }

    /// All the strings, and then all their coefficients.
    fn columns(&mut self, first: Paulis, spot: Spot<'a>) -> Result<()> {
        if !self.sum.strings.is_empty() {
            return Err(spot.refuse(NO_COEFFICIENT));
        }
        self.push(first, Amp::ZERO)?;
        while let ItemKind::String(string) = self.next.kind {
            self.seen.note_string(string, self.next.spot)?;
            self.push(string.paulis, Amp::ZERO)?;
            self.advance()?;
        }
        let mut count = 0;
        while let ItemKind::Coefficient(coefficient) = self.next.kind {
            self.seen.note_coefficient(coefficient, self.next.spot);
            self.sum.coefficients.get_mut(count).into_iter().for_each(|value| *value = coefficient.value);
            count += 1;
            self.advance()?;
        }
        match self.sum.strings.len() {
            strings if strings == count && matches!(self.next.kind, ItemKind::End) => Ok(()),
            strings => Err(spot.refuse(format!("{NO_COEFFICIENT}, but here {strings} strings have {count}"))),
        }
    }

    fn push(&mut self, paulis: Paulis, coefficient: Amp) -> Result<()> {
        memory::push(&mut self.sum.strings, paulis)?;
        memory::push(&mut self.sum.coefficients, coefficient)
    }
}

/// The first use of each form whose meaning depends on the rest of the sum.
#[derive(Default)]
struct Seen<'a> {
    dense: Option<(usize, Spot<'a>)>,
    has_dense_paulis: bool,
    widest_indexed: Option<(usize, Spot<'a>)>,
    digits_and_letters: Option<Spot<'a>>,
    constant: Option<Spot<'a>>,
    spans_lines: bool,
    /// By [`Mark`].
    marks: [Option<Spot<'a>>; 4],
}

impl<'a> Seen<'a> {
    fn note_coefficient(&mut self, coefficient: Coefficient, spot: Spot<'a>) {
        self.marks[coefficient.mark as usize].get_or_insert(spot);
    }

    fn note_string(&mut self, PauliString { paulis, spelling }: PauliString, spot: Spot<'a>) -> Result<()> {
        let Spelling::Dense { width, mixes_digits_and_letters } = spelling else {
            if self.widest_indexed.is_none_or(|(widest, _)| paulis.width() as usize > widest) {
                self.widest_indexed = Some((paulis.width() as usize, spot));
            }
            return Ok(());
        };
        self.has_dense_paulis |= paulis.0 != 0;
        if mixes_digits_and_letters {
            self.digits_and_letters.get_or_insert(spot);
        }
        let (first_width, first) = *self.dense.get_or_insert((width, spot));
        if width == first_width || self.digits_and_letters.is_some() {
            return Ok(());
        }
        Err(spot.refuse(format!(
            "its {width} Paulis are inconsistent with the {first_width} on line {}; write I for each qubit that a term \
             leaves alone",
            first.number
        )))
    }

    fn require_agreement(&self, num_terms: usize) -> Result<()> {
        if let Some(spot) = self.digits_and_letters.filter(|_| num_terms > 1) {
            return Err(spot.refuse(
                "its Paulis mix letters and digits, which could be indices or another column of numbers; write ZIIX, or \
                 an index after each letter as in X0 Z3",
            ));
        }
        if let Some(spot) = self.constant
            && (self.widest_indexed.is_none() || self.has_dense_paulis || self.spans_lines)
        {
            return Err(spot.refuse(NO_PAULIS));
        }
        if let (Some((width, spot)), Some((widest, indexed))) = (self.dense, self.widest_indexed)
            && self.has_dense_paulis
            && widest > width
        {
            let (qubit, line) = (widest - 1, indexed.number);
            return Err(spot.refuse(format!(
                "its {width} Paulis are inconsistent with the index {qubit} on line {line}; give them indices too"
            )));
        }
        // Spreadsheets separate with semicolons where the comma marks decimals.
        let used = |mark: Mark| self.marks[mark as usize];
        match used(Mark::CommaOrThousands) {
            Some(spot) if used(Mark::Comma).is_none() && (used(Mark::Point).is_some() || !spot.line.contains(';')) => {
                Err(spot.refuse("the coefficient's comma may mark decimals or thousands; write 1.5 or 1500"))
            }
            _ => Ok(()),
        }
    }
}
