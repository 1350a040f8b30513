//! OpenQASM 2 and 3, read in one pass straight into a [`Builder`]. One grammar serves both versions.

mod control;
mod declarations;
mod expressions;
mod gates;
mod lexer;
mod names;
mod operands;
mod statements;
mod terms;

use super::sources::SourceText;
use super::{Builder, MAX_DEPTH, Program};
use crate::error::{Error, Result};
use crate::sim::parse::{decode, read_file};
use crate::sys::memory;
use crate::{ensure, invalid};
use lexer::{Lexeme, LexemeKind, Lexer};
use names::Names;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// Of a text and all that it includes.
const MAX_MEBIBYTES: u64 = 1024;
const MAX_FILES: usize = 1000;

impl Program {
    /// Reads OpenQASM 2 or 3, which may include only `qelib1.inc` and `stdgates.inc`.
    ///
    /// ```
    /// use bequest::sim::{Register, Request, environment, program::Program};
    /// environment::init(Request::AUTO)?;
    /// let bell = Program::from_qasm("qubit[2] q; bit[2] c; h q[0]; cx q[0], q[1]; c = measure q;")?;
    /// let shots = Register::state_vector(2)?.sample_program(&bell, &[], 100, &mut |_| Ok(()))?;
    /// assert!(shots.chunks(2).all(|bits| bits[0] == bits[1]));
    /// # Ok::<(), bequest::error::Error>(())
    /// ```
    pub fn from_qasm(text: &str) -> Result<Self> {
        Self::from_qasm_bytes(text.as_bytes())
    }

    /// As [`Self::from_qasm`]. Bytes that are not UTF-8 may stand in comments.
    pub fn from_qasm_bytes(bytes: &[u8]) -> Result<Self> {
        read(bytes, None)
    }

    /// As [`Self::from_qasm`], but it may also include the files in its folder.
    pub fn from_qasm_file(path: &Path) -> Result<Self> {
        read(&read_file(path, MAX_MEBIBYTES)?, Some(path.into()))
    }
}

fn read(bytes: &[u8], path: Option<PathBuf>) -> Result<Program> {
    let mut state = SharedScope {
        builder: Builder::new(0, 0, 0)?,
        names: Names::new(),
        version: None,
        num_statements: 0,
        has_physical_qubits: false,
        depth: 0,
        blamed: None,
    };
    let result = state.read(bytes, path).and_then(|()| {
        ensure!(state.num_statements > 0, "The text holds no OpenQASM statement.");
        Ok(())
    });
    match result {
        Ok(()) => state.builder.finish(),
        Err(error) => Err(state.builder.program.sources.locate(state.blamed.or(Some(0)), error)),
    }
}

/// What a text shares with those that it includes.
struct SharedScope {
    builder: Builder,
    names: Names,
    version: Option<u8>,
    num_statements: usize,
    has_physical_qubits: bool,
    /// Of the parser's recursion.
    depth: usize,
    /// The position of the error that is being returned.
    blamed: Option<u32>,
}

impl SharedScope {
    fn read(&mut self, bytes: &[u8], path: Option<PathBuf>) -> Result<()> {
        let (text, sources) = (decode(bytes)?, &mut self.builder.program.sources.0);
        // The gap gives the end of each text a position of its own.
        let start = sources.last().map_or(0, |last| last.start + last.text.len() as u32 + 1);
        ensure!(
            u64::from(start) + text.len() as u64 <= MAX_MEBIBYTES << 20,
            "The program's text exceeds the limit of {MAX_MEBIBYTES} MiB."
        );
        ensure!(sources.len() < MAX_FILES, "The program exceeds the limit of {MAX_FILES} included files.");
        memory::require(text.len() as u128)?;
        let text = Arc::new(text.into_owned());
        sources.push(SourceText { path: path.clone(), text: text.clone(), start });
        let mut lexer = Lexer::new(&text, start);
        let mut parser = Parser { token: lexer.next_token(), lexer, path, state: self };
        while parser.token.kind != LexemeKind::End {
            parser.statement()?;
        }
        Ok(())
    }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The next one.
    token: Lexeme<'a>,
    path: Option<PathBuf>,
    state: &'a mut SharedScope,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Lexeme<'a> {
        std::mem::replace(&mut self.token, self.lexer.next_token())
    }

    #[inline]
    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.token.text == text;
        if is_next {
            self.advance();
        }
        is_next
    }

    #[inline]
    fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.unexpected(&format!("'{text}'"))) }
    }

    fn take(&mut self, kind: LexemeKind, wanted: &str) -> Result<Lexeme<'a>> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.unexpected(wanted)) }
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str) -> Error {
        self.state.blamed = Some(self.token.position);
        let found = match self.token.text {
            "" => "the end of the text".into(),
            "/*" => "a comment that is never closed".into(),
            "\"" | "'" => "a quote that is never closed".into(),
            text => format!("'{}'", text.chars().take(100).flat_map(char::escape_debug).collect::<String>()),
        };
        invalid!("Expected {wanted}, but found {found}.")
    }

    /// An error in `body` stands at `position`, unless it has a closer place.
    #[inline]
    fn blaming<T>(&mut self, position: u32, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        body(self).inspect_err(|_| _ = self.state.blamed.get_or_insert(position))
    }

    /// Runs a rule that may come to use itself. Its errors stand at its first token.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.blaming(self.token.position, |parser| {
            ensure!(
                parser.state.depth < MAX_DEPTH,
                "Blocks, brackets and includes nest deeper than the limit of {MAX_DEPTH}."
            );
            parser.state.depth += 1;
            rule(parser).inspect(|_| parser.state.depth -= 1)
        })
    }

    /// Items with commas between them, and perhaps one after, and then `closer`.
    fn list<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(closer) {
            memory::push(&mut items, item(self)?)?;
            if !self.accept(",") && self.token.text != closer {
                return Err(self.unexpected(&format!("',' or '{closer}'")));
            }
        }
        Ok(items)
    }

    fn include(&mut self) -> Result<()> {
        let quoted = self.take(LexemeKind::Quoted, "a file name in quotes")?.text;
        self.expect(";")?;
        match &quoted[1..quoted.len() - 1] {
            "qelib1.inc" => _ = self.state.version.get_or_insert(2),
            "stdgates.inc" => {}
            name => {
                let path = self.included_path(name)?;
                self.state.read(&read_file(&path, MAX_MEBIBYTES)?, Some(path))?;
            }
        }
        Ok(())
    }

    fn included_path(&self, name: &str) -> Result<PathBuf> {
        let refused = |cause: &dyn std::fmt::Display| invalid!("Cannot include \"{name:.300}\": {cause}.");
        let own = self.path.as_ref().ok_or_else(|| {
            refused(&"a program that is not read from a file can include only qelib1.inc and stdgates.inc")
        })?;
        let outside = || refused(&"only a file in the folder of the one that names it can be included");
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(outside());
        }
        let path = own.with_file_name(name);
        let [folder, real] = [&own.with_file_name("."), &path].map(|path| path.canonicalize().map_err(|e| refused(&e)));
        let real = real?;
        if real.starts_with(folder?) && real.is_file() { Ok(path) } else { Err(outside()) }
    }
}

/// For a word of OpenQASM 3 that programs cannot use here.
fn unsupported(word: &str) -> Option<Error> {
    let feature = match word {
        "def" | "return" => "subroutines",
        "extern" => "external functions",
        "array" | "sizeof" => "arrays",
        "complex" | "real" | "imag" => "complex numbers",
        "duration" | "stretch" | "durationof" => "durations",
        "cal" | "defcal" | "defcalgrammar" => "calibrations",
        _ => return None,
    };
    Some(invalid!("'{word}' is not supported: a program cannot have {feature}."))
}

#[cfg(test)]
mod tests;
