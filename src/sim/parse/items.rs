//! Lines as a stream of coefficients, Pauli strings and signs. Of the punctuation between them, only how strongly it
//! separates them is kept, and how deep in brackets they lie.

use super::QubitZero;
use super::coefficient::{Coefficient, Mark};
use super::cursor::{Cursor, Parsed, QUOTES, is_space};
use super::strings::{PauliString, Spelling, is_pauli_letter};
use crate::error::{Error, Result};
use crate::invalid;

const MAX_QUOTED_CHARS: usize = 100;

/// What Qiskit prints around a sum or its parts.
const CONTAINERS: [&str; 6] =
    ["SparsePauliOp.from_list", "SparsePauliOp.from_sparse_list", "SparsePauliOp", "SummedOp", "coeffs=", "array"];

/// A place in the text.
#[derive(Clone, Copy, Default)]
pub struct Spot<'a> {
    pub number: u64,
    pub line: &'a str,
    pub rest: &'a str,
}

impl Spot<'_> {
    pub fn refuse(&self, cause: impl std::fmt::Display) -> Error {
        let mut chars = if self.line.len() > 2 * MAX_QUOTED_CHARS { self.rest } else { self.line }.trim().chars();
        let start: String = chars.by_ref().take(MAX_QUOTED_CHARS).collect();
        let more = if chars.next().is_some() { "..." } else { "" };
        invalid!("Could not interpret line {}, {start:?}{more}: {cause}.", self.number)
    }
}

/// The lines of a text, each with its comment left out of `rest`.
pub fn lines(text: &str) -> impl Iterator<Item = Spot<'_>> + Clone {
    // Those that `str::lines` does not know. Taken for a space, one would join two terms into a wrong one.
    let is_break = |c| matches!(c, '\r' | '\x0b' | '\x0c' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let is_plain = |line: &str| line.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    let lines = text.lines().flat_map(move |line| line.splitn(if is_plain(line) { 1 } else { usize::MAX }, is_break));
    lines.zip(1..).map(|(line, number)| {
        let content = line.split_once('#').map_or(line, |(content, _comment)| content);
        let is_rule = content.len() >= 3 && content.chars().all(|c| matches!(c, '-' | '=' | ' '));
        Spot { number, line, rest: if is_rule { "" } else { content } }
    })
}

#[derive(Clone, Copy, Debug)]
pub enum ItemKind {
    Coefficient(Coefficient),
    String(PauliString),
    Sign { negative: bool },
    End,
}

/// What stands between an item and the one before it, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Space,
    /// The sign of a number, as in "XX -1".
    Sign,
    /// A comma or a semicolon.
    Comma,
    Line,
    /// A sign that can only add or subtract, as in "XX - 1".
    Operator,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub kind: ItemKind,
    pub spot: Spot<'a>,
    pub gap: Gap,
    /// The brackets that are open here, and the fewest that were since the item before.
    pub depth: i64,
    pub least_depth: i64,
}

pub struct Items<'a, Lines> {
    lines: Lines,
    spot: Spot<'a>,
    order: QubitZero,
    depth: i64,
    previous: ItemKind,
    has_indexed: bool,
}

impl<'a, Lines: Iterator<Item = Spot<'a>>> Items<'a, Lines> {
    pub fn new(lines: Lines, order: QubitZero) -> Self {
        Self { lines, spot: Spot::default(), order, depth: 0, previous: ItemKind::End, has_indexed: false }
    }

    pub fn next(&mut self) -> Result<Item<'a>> {
        let (mut gap, mut least_depth) = (Gap::Space, self.depth);
        // The last character of the gap that is not a space, and whether a space follows it.
        let (mut punctuation, mut is_spaced) = (None, false);
        loop {
            let mut cursor = Cursor(self.spot.rest).past_spaces();
            is_spaced |= cursor.0.len() < self.spot.rest.len();
            self.spot.rest = cursor.0;
            let Some(c) = cursor.peek() else {
                (gap, punctuation) = (Gap::Line, None);
                match self.lines.find(|line| !line.rest.is_empty()) {
                    Some(line) => self.spot = line,
                    None => {
                        return Ok(Item { kind: ItemKind::End, spot: self.spot, gap, depth: self.depth, least_depth });
                    }
                }
                continue;
            };
            let (spot, mut sign) = (self.spot, cursor);
            if let Some(kind) = self.item(&mut cursor, gap, punctuation).map_err(|cause| spot.refuse(cause))? {
                if sign.sign().is_some() {
                    let is_tight = gap == Gap::Space && !is_spaced && punctuation.is_none();
                    let is_operator = is_tight || sign.sees(is_space) || matches!(kind, ItemKind::Sign { .. });
                    gap = gap.max(if is_operator { Gap::Operator } else { Gap::Sign });
                }
                (self.previous, self.spot.rest) = (kind, cursor.0);
                return Ok(Item { kind, spot, gap, depth: self.depth, least_depth });
            }
            match c {
                ',' | ';' => gap = gap.max(Gap::Comma),
                '(' | '[' | '{' | '<' => self.depth += 1,
                ')' | ']' | '}' | '>' => self.depth -= 1,
                '*' | '·' | '×' | ':' | '|' | '\\' | '\x1a' => {}
                _ if QUOTES.contains(&c) => {}
                _ if CONTAINERS.iter().any(|name| cursor.eat_text(name)) => {
                    self.spot.rest = cursor.0;
                    continue;
                }
                _ => return Err(spot.refuse(why_unknown(cursor))),
            }
            self.spot.rest = &cursor.0[c.len_utf8()..];
            (least_depth, punctuation, is_spaced) = (least_depth.min(self.depth), Some(c), false);
        }
    }

    fn item(&mut self, cursor: &mut Cursor<'a>, gap: Gap, punctuation: Option<char>) -> Parsed<Option<ItemKind>> {
        let is_in_brackets = matches!(punctuation, Some('(' | '[' | '{' | '*'));
        let after_coefficient = matches!(self.previous, ItemKind::Coefficient(_)) && gap < Gap::Line && !is_in_brackets;
        let mut ahead = *cursor;
        if let Some(string) = ahead.string(self.order, after_coefficient)?
            && !ahead.past_spaces().sees(|c| c.is_ascii_digit() && after_coefficient && is_digits(ahead.since(*cursor)))
        {
            // On a line of its own, "Z 1" is a label and its coefficient, unless the sum is indexed.
            let is_label = !self.has_indexed && gap == Gap::Line && ahead.past_spaces().0.is_empty();
            if is_label && cursor.0.chars().nth(1).is_some_and(is_space) && is_digits(&ahead.since(*cursor)[1..]) {
                let string = Cursor(&cursor.0[..1]).string(self.order, false)?;
                cursor.0 = &cursor.0[1..];
                return Ok(string.map(ItemKind::String));
            }
            self.has_indexed |= string.spelling == Spelling::Indexed;
            *cursor = ahead;
            return Ok(Some(ItemKind::String(string)));
        }
        if let Some(coefficient) = self.coefficient(cursor, punctuation)? {
            return Ok(Some(ItemKind::Coefficient(coefficient)));
        }
        Ok(cursor.sign().map(|negative| ItemKind::Sign { negative }))
    }

    /// A comma between digits marks decimals unless commas separate the columns, as in "1,2,XX" and "1,1103".
    fn coefficient(&self, cursor: &mut Cursor<'a>, punctuation: Option<char>) -> Parsed<Option<Coefficient>> {
        let start = *cursor;
        let coefficient = cursor.coefficient(punctuation != Some(','))?;
        let after_label =
            matches!(self.previous, ItemKind::String(_)) && self.spot.line.trim_start().len() > start.0.len();
        let is_separator = cursor.past_spaces().peek().map_or(!after_label, |c| c == ',');
        if is_separator && coefficient.is_some_and(|coefficient| coefficient.mark >= Mark::Comma) {
            *cursor = start;
            return cursor.coefficient(false);
        }
        Ok(coefficient)
    }
}

fn is_digits(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_digit() || is_space(c))
}

pub fn is_not_finite(word: &str) -> bool {
    ["nan", "nanj", "inf", "infj", "infinity"].iter().any(|name| word.eq_ignore_ascii_case(name))
}

fn why_unknown(mut cursor: Cursor) -> String {
    let stranger = cursor.0.chars().find(|&c| !is_pauli_letter(c) && !('0'..='3').contains(&c)).unwrap_or(' ');
    if cursor.0.starts_with("...") {
        "the list was cut short when it was printed; print to_list(), which is whole".into()
    } else if is_not_finite(cursor.take(u8::is_ascii_alphabetic)) {
        "the coefficient is not a finite number".into()
    } else {
        format!("{stranger:?} is not a Pauli; use I, X, Y and Z, or 0, 1, 2 and 3")
    }
}
