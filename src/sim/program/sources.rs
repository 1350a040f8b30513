//! The texts that a program was read from, so that an error can say where it stands, even while the program runs.

use crate::error::Error;
use crate::invalid;
use std::path::PathBuf;
use std::sync::Arc;

/// A position is a number of bytes into the texts, laid end to end.
#[derive(Default)]
pub(super) struct Sources(pub Vec<SourceText>);

pub(super) struct SourceText {
    pub path: Option<PathBuf>,
    pub text: Arc<String>,
    pub start: u32,
}

impl Sources {
    /// Puts the file, the line and the column before the cause of a fault.
    pub fn locate(&self, position: Option<u32>, error: Error) -> Error {
        let (Some(position), Error::Invalid(cause)) = (position, &error) else { return error };
        let Some(source) = self.0.iter().rfind(|source| source.start <= position) else { return error };
        let before = &source.text[..(position - source.start) as usize];
        let line = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let column = 1 + before.chars().rev().take_while(|letter| !matches!(letter, '\n' | '\r')).count();
        match &source.path {
            Some(path) => invalid!("In the file {path:?}, line {line}, column {column}: {cause}"),
            None => invalid!("At line {line}, column {column}: {cause}"),
        }
    }
}
