//! The one place that reads environment variables. `docs/environment.md` lists them. An empty one counts as unset.

use crate::error::Result;
use crate::invalid;
use std::path::PathBuf;

/// With the spaces around it removed.
pub fn text(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The first of `names` to be set, and its text.
pub fn first<'a>(names: &[&'a str]) -> Option<(&'a str, String)> {
    names.iter().find_map(|&name| Some((name, text(name)?)))
}

/// The option that the first of `names` to be set picks, in either case.
pub fn choice<T: Copy>(names: &[&str], options: &[(&str, T)]) -> Result<Option<T>> {
    let Some((name, value)) = first(names) else { return Ok(None) };
    let words = || options.iter().map(|&(word, _)| word).collect::<Vec<_>>().join(", ");
    match options.iter().find(|(word, _)| word.eq_ignore_ascii_case(&value)) {
        Some(&(_, option)) => Ok(Some(option)),
        None => Err(invalid!("The environment variable {name} is {value:?}, but must be one of: {}.", words())),
    }
}
