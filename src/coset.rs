//! Sets of indices that are closed under some XORs.

/// A set of indices: member j is `base` XOR the generators that the bits of j select.
///
/// Generators are non-empty and share no bits. Single bits give the indices that match a pattern, and pairs of a row
/// and a column bit give a density matrix's diagonal.
#[derive(Clone, Debug, Default)]
pub struct Coset {
    pub base: u64,
    pub generators: Vec<u64>,
}

impl Coset {
    pub fn member(&self, j: u64) -> u64 {
        self.base ^ span_member(&self.generators, j)
    }
}

/// The XOR of the generators that the bits of `j` select.
pub fn span_member(generators: &[u64], j: u64) -> u64 {
    crate::qubits::members(j).fold(0, |index, b| index ^ generators[usize::from(b)])
}
