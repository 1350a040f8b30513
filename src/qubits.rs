//! Lists and sets of qubits. A set is a `u64` mask, and qubit 0 is the lowest bit of an amplitude's index.

use bytemuck::{Pod, Zeroable};

pub const MAX_QUBITS: usize = 64;

/// An ordered list of at most `N` qubits. Kernels take the full-sized one by value.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct QubitList<const N: usize> {
    len: u32,
    entries: [u8; N],
}

pub type Qubits = QubitList<MAX_QUBITS>;

// SAFETY: it is integers, with no padding.
unsafe impl Zeroable for Qubits {}
// SAFETY: as above.
unsafe impl Pod for Qubits {}

impl<const N: usize> QubitList<N> {
    #[inline(always)]
    pub fn one(qubit: u8) -> Self {
        let mut entries = [0; N];
        entries[0] = qubit;
        Self { len: 1, entries }
    }

    pub fn push(&mut self, qubit: u8) {
        self.entries[self.len as usize] = qubit;
        self.len += 1;
    }

    /// The same qubits in a list of another capacity.
    pub fn resized<const M: usize>(&self) -> QubitList<M> {
        self.iter().copied().collect()
    }

    pub fn mask(&self) -> u64 {
        self.iter().fold(0, |mask, &qubit| mask | bit(qubit))
    }

    /// Packs the listed bits of `index` into a number, the first qubit lowest.
    pub fn gather(&self, index: u64) -> u64 {
        self.iter().enumerate().fold(0, |value, (i, &qubit)| value | (index >> qubit & 1) << i)
    }

    /// The inverse of [`Self::gather`].
    pub fn scatter(&self, value: u64) -> u64 {
        self.iter().enumerate().fold(0, |index, (i, &qubit)| index | (value >> i & 1) << qubit)
    }
}

impl<const N: usize> Default for QubitList<N> {
    fn default() -> Self {
        Self { len: 0, entries: [0; N] }
    }
}

impl<const N: usize> std::ops::Deref for QubitList<N> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.entries[..self.len as usize]
    }
}

impl<const N: usize> FromIterator<u8> for QubitList<N> {
    fn from_iter<I: IntoIterator<Item = u8>>(qubits: I) -> Self {
        let mut list = Self::default();
        qubits.into_iter().for_each(|qubit| list.push(qubit));
        list
    }
}

impl<const N: usize> std::fmt::Debug for QubitList<N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(f)
    }
}

/// The indices whose bits in `mask` equal those of `value`: controls with their states, or a measured outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Pattern {
    pub mask: u64,
    /// A subset of `mask`.
    pub value: u64,
}

impl Pattern {
    pub const ANY: Self = Self { mask: 0, value: 0 };

    pub const fn ones(mask: u64) -> Self {
        Self { mask, value: mask }
    }

    pub const fn matches(self, index: u64) -> bool {
        index & self.mask == self.value
    }

    /// Both patterns at once. They must agree on any qubit that they share.
    pub const fn and(self, other: Self) -> Self {
        Self { mask: self.mask | other.mask, value: self.value | other.value }
    }

    pub const fn without(self, qubits: u64) -> Self {
        Self { mask: self.mask & !qubits, value: self.value & !qubits }
    }

    pub fn relabelled(self, to: impl Fn(u8) -> u8) -> Self {
        Self { mask: relabel(self.mask, &to), value: relabel(self.value, &to) }
    }
}

pub const fn bit(qubit: u8) -> u64 {
    1 << qubit
}

/// The lowest `count` qubits.
pub const fn lowest(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// Whether a set has an odd number of members.
pub const fn odd(set: u64) -> bool {
    set.count_ones() & 1 == 1
}

/// The members of a set, lowest first.
pub fn members(mut set: u64) -> impl Iterator<Item = u8> + Clone {
    std::iter::from_fn(move || {
        let qubit = (set != 0).then_some(set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        qubit
    })
}

/// The set with each member renamed.
pub fn relabel(set: u64, to: impl Fn(u8) -> u8) -> u64 {
    members(set).fold(0, |renamed, qubit| renamed | bit(to(qubit)))
}

/// Spreads the low bits of `value` over the members of `set`.
pub fn deposit(value: u64, set: u64) -> u64 {
    members(set).enumerate().fold(0, |index, (i, qubit)| index | (value >> i & 1) << qubit)
}

/// The inverse of [`deposit`].
pub fn extract(index: u64, set: u64) -> u64 {
    members(set).enumerate().fold(0, |value, (i, qubit)| value | (index >> qubit & 1) << i)
}
