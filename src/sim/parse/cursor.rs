//! Reading a line from left to right.

/// The error is a clause that gives the cause.
pub type Parsed<T> = Result<T, String>;

/// What is left of a line. A rule that may not match works on a copy.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

/// Word processors curl them.
pub const QUOTES: [char; 6] = ['\'', '"', '‘', '’', '“', '”'];

/// Joining two files leaves a byte-order mark in the middle, and web pages hold spaces of no width.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

impl<'a> Cursor<'a> {
    pub fn peek(&self) -> Option<char> {
        self.0.chars().next()
    }

    pub fn sees(&self, test: impl Fn(char) -> bool) -> bool {
        self.peek().is_some_and(test)
    }

    pub fn skip(&mut self, test: impl Fn(char) -> bool) -> &mut Self {
        self.0 = self.0.trim_start_matches(test);
        self
    }

    pub fn skip_spaces(&mut self) -> &mut Self {
        self.skip(is_space)
    }

    pub fn past_spaces(mut self) -> Self {
        *self.skip_spaces()
    }

    pub fn eat(&mut self, any_of: &[char]) -> bool {
        self.0.strip_prefix(any_of).map(|rest| self.0 = rest).is_some()
    }

    pub fn eat_text(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text).map(|rest| self.0 = rest).is_some()
    }

    /// The run of ASCII characters that pass `test`.
    pub fn take(&mut self, test: impl Fn(&u8) -> bool) -> &'a str {
        let run;
        (run, self.0) = self.0.split_at(self.0.bytes().take_while(test).count());
        run
    }

    pub fn digits(&mut self) -> &'a str {
        self.take(u8::is_ascii_digit)
    }

    /// Whether a sign is a minus. Word processors turn one into U+2212 or an en dash.
    pub fn sign(&mut self) -> Option<bool> {
        if self.eat(&['-', '\u{2212}', '\u{2013}']) { Some(true) } else { self.eat(&['+']).then_some(false) }
    }

    /// What was read since `start`.
    pub fn since(&self, start: Self) -> &'a str {
        &start.0[..start.0.len() - self.0.len()]
    }
}
