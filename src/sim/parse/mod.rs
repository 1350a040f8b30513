//! Pauli sums from text, as people and their tools write them.
//!
//! `items` turns lines into coefficients, Pauli strings and signs, and `terms` holds the grammar that pairs them. What
//! stands before the first term is left to `titles`.

mod coefficient;
mod cursor;
mod items;
mod strings;
mod terms;
mod titles;

use super::pauli::Paulis;
use crate::error::Result;
use crate::invalid;
use crate::precision::Amp;
use crate::sys::memory;
use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// About 20 million terms of 64 qubits.
const MAX_FILE_MEBIBYTES: u64 = 2048;

/// Which end of a string with one Pauli for every qubit acts on qubit 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QubitZero {
    Rightmost,
    Leftmost,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParsedSum {
    pub strings: Vec<Paulis>,
    pub coefficients: Vec<Amp>,
}

pub fn sum_from_file(path: &Path, order: QubitZero) -> Result<ParsedSum> {
    let bytes = read_file(path, MAX_FILE_MEBIBYTES)?;
    sum_from_bytes(&bytes, order).map_err(|error| invalid!("In the file {path:?}: {error}"))
}

pub fn sum_from_bytes(bytes: &[u8], order: QubitZero) -> Result<ParsedSum> {
    terms::read(&decode(bytes)?, order)
}

/// The limit also stops an endless stream.
pub(super) fn read_file(path: &Path, max_mebibytes: u64) -> Result<Vec<u8>> {
    let unreadable = |cause| invalid!("Could not load and read the given file {path:?}: {cause}.");
    let too_large = || invalid!("The file {path:?} is larger than the limit of {max_mebibytes} MiB.");
    let file = File::open(path).map_err(unreadable)?;
    let (size, limit) = (file.metadata().map_err(unreadable)?.len(), max_mebibytes << 20);
    if size > limit {
        return Err(too_large());
    }
    memory::require(size.into())?;
    let mut bytes = Vec::with_capacity(size as usize + 1);
    if file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// UTF-8, unless a byte-order mark says UTF-16.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    if str::from_utf8(bytes).is_err() {
        // Decoding makes a copy, in which a byte may become three.
        memory::require(3 * bytes.len() as u128)?;
    }
    Ok(encoding_rs::UTF_8.decode(bytes).0)
}

#[cfg(test)]
mod tests;
