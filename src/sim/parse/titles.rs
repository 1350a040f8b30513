//! Titles, headers and names before the first term. Skipping a mistyped term would be silently wrong, so a title must
//! read as words, and must not hold Paulis that would fit the sum.

use super::QubitZero;
use super::cursor::{Cursor, QUOTES};
use super::items::{ItemKind, Items, Spot, is_not_finite};
use super::strings::{Spelling, is_pauli_letter};
use crate::error::Result;
use std::iter::once;

const MAX_TITLE_LINES: usize = 100;

/// The titles, and the lines that are left.
pub fn split_off<'a>(mut lines: impl Iterator<Item = Spot<'a>>) -> (Vec<Spot<'a>>, impl Iterator<Item = Spot<'a>>) {
    let mut titles = Vec::new();
    let first = lines.find_map(|line| {
        match contents(line) {
            Some(Contents::Nothing) => return None,
            Some(_) => return Some(line),
            None if titles.len() == MAX_TITLE_LINES => return Some(line),
            None => {}
        }
        // As in "H = 0.5 XX". SparseObservable's name opens a bracket that its last term closes.
        let named = line.rest.split_once(['=', ':']).map(|(name, rest)| {
            let rest = if name.starts_with('<') { rest.trim_end().trim_end_matches('>') } else { rest };
            (Spot { rest: name, ..line }, Spot { rest, ..line })
        });
        let (title, rest) = match named {
            Some((name, rest)) if contents(rest) == Some(Contents::Terms) => (name, Some(rest)),
            _ => (line, None),
        };
        if !reads_as_words(title.rest) {
            return Some(line);
        }
        titles.push(title);
        rest
    });
    (titles, first.into_iter().chain(lines))
}

#[derive(PartialEq)]
enum Contents {
    Nothing,
    /// Numbers alone or letters alone, as in "qubits: 4" and "model: XY".
    Parts,
    Terms,
}

/// None if the line holds something that is no part of a sum.
fn contents(line: Spot) -> Option<Contents> {
    let mut items = Items::new(once(line), QubitZero::Rightmost);
    let (mut has_number, mut has_string) = (false, false);
    loop {
        let item = items.next().ok()?;
        match item.kind {
            ItemKind::Coefficient(_) | ItemKind::Sign { .. } => has_number = true,
            ItemKind::String(string) => {
                (has_string, has_number) = (true, has_number || string.spelling == Spelling::Indexed)
            }
            ItemKind::End if has_number && has_string || item.depth > 0 => return Some(Contents::Terms),
            ItemKind::End => return Some(if has_number || has_string { Contents::Parts } else { Contents::Nothing }),
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// A count may open a title, as in "4 qubits", but no other number.
fn reads_as_words(text: &str) -> bool {
    let mut start = Cursor(text);
    start.skip(|c| c.is_whitespace() || "([{".contains(c) || QUOTES.contains(&c));
    let number = { start }.coefficient(true).ok().flatten();
    let opens_with_coefficient = number.is_some() && (start.digits().is_empty() || start.sees(|c| ".,+".contains(c)));
    let is_prose = |word: &str| word.chars().filter(|&c| c.is_alphabetic() && !is_pauli_letter(c)).count() >= 2;
    let has_number = words(text).any(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let is_setting = text.contains('=');
    !opens_with_coefficient
        && !words(text).any(is_not_finite)
        && (words(text).any(is_prose) || !has_number || is_setting)
}

/// `width` is that of the sum's dense strings.
pub fn require_no_terms(titles: Vec<Spot>, width: Option<usize>, is_indexed: bool) -> Result<()> {
    let fits = |text: &str| match Cursor(text).string(QubitZero::Rightmost, true) {
        Ok(Some(string)) => match string.spelling {
            Spelling::Indexed => is_indexed,
            Spelling::Dense { width: own, .. } => Some(own) == width,
        },
        Ok(None) => false,
        Err(_) => true,
    };
    for title in titles {
        let text = title.rest;
        let mut starts =
            text.match_indices(is_pauli_letter).filter(|&(at, _)| !text[..at].ends_with(char::is_alphabetic));
        if starts.any(|(at, _)| fits(&text[at..])) {
            return Err(
                title.refuse("it holds Paulis but is not a term; give a term a number, and start a title with #")
            );
        }
    }
    Ok(())
}
