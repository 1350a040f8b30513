//! Text as tokens. Nothing fails here: what is no token of the language is one that no rule expects.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LexemeKind {
    Name,
    /// With any letters that follow it, such as a unit.
    Number,
    /// `$` and digits.
    PhysicalQubit,
    /// With its quotes.
    Quoted,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Lexeme<'a> {
    pub kind: LexemeKind,
    pub text: &'a str,
    pub position: u32,
}

pub struct Lexer<'a> {
    rest: &'a str,
    /// The position at which the text ends.
    end: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, start: u32) -> Self {
        Self { rest: text, end: start + text.len() as u32 }
    }

    pub fn next_token(&mut self) -> Lexeme<'a> {
        self.skip_blanks();
        let rest = self.rest;
        let (kind, len) = match rest.as_bytes() {
            [] => (LexemeKind::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (LexemeKind::Number, number_len(rest)),
            [b'$', b'0'..=b'9', ..] => (LexemeKind::PhysicalQubit, 1 + name_len(&rest[1..])),
            &[quote @ (b'"' | b'\''), ..] => match rest[1..].find([quote as char, '\n', '\r']) {
                Some(len) if rest.as_bytes()[1 + len] == quote => (LexemeKind::Quoted, len + 2),
                _ => (LexemeKind::Symbol, 1),
            },
            [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'*', b'*', b'=', ..] => (LexemeKind::Symbol, 3),
            [b'=' | b'!' | b'<' | b'>' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..]
            | [b'-', b'>', ..]
            | [b'/', b'*', ..] => (LexemeKind::Symbol, 2),
            [first @ (b'&' | b'|' | b'<' | b'>' | b'*' | b'+'), second, ..] if first == second => {
                (LexemeKind::Symbol, 2)
            }
            _ => match name_len(rest) {
                0 => (LexemeKind::Symbol, rest.chars().next().map_or(0, char::len_utf8)),
                len => (LexemeKind::Name, len),
            },
        };
        self.rest = &rest[len..];
        Lexeme { kind, text: &rest[..len], position: self.end - rest.len() as u32 }
    }

    /// Reads `7]`, if that is next. Most of a large file is such indices.
    pub fn plain_index(&mut self) -> Option<u32> {
        let (digits, after) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        let (index, rest) = (digits.parse().ok()?, after.strip_prefix(']')?);
        self.rest = rest;
        Some(index)
    }

    /// Stops at a comment that is never closed.
    fn skip_blanks(&mut self) {
        // Files that were joined have byte-order marks inside, and DOS ended one with control-Z.
        let is_blank = |letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}' | '\x1a');
        loop {
            self.rest = self.rest.trim_start_matches(is_blank);
            if self.rest.starts_with("//") {
                self.skip_line();
            } else if let Some((_, after)) = self.rest.strip_prefix("/*").and_then(|inside| inside.split_once("*/")) {
                self.rest = after;
            } else {
                return;
            }
        }
    }

    /// Returns what it skipped.
    pub fn skip_line(&mut self) -> &'a str {
        let line;
        (line, self.rest) = self.rest.split_at(self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()));
        line
    }
}

fn name_len(text: &str) -> usize {
    let ascii = text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    if text.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
        return ascii;
    }
    text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len())
}

fn number_len(text: &str) -> usize {
    let mut len = name_len(text);
    if text[len..].starts_with('.') {
        len += 1 + name_len(&text[len + 1..]);
    }
    let is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    if !is_hexadecimal && text[..len].ends_with(['e', 'E']) && text[len..].starts_with(['+', '-']) {
        len += 1 + name_len(&text[len + 1..]);
    }
    len
}
