//! Restricts Ops, Pauli terms, cosets and operands to one aligned block of indices, such as a rank's.

use crate::device::{Coset, Operand};
use crate::op::PauliTerm;
use crate::qubits::{Pattern, Qubits, bit, lowest};

/// The 2^num_qubits indices from `start`, which is a multiple of that.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub start: u64,
    pub num_qubits: u32,
}

/// What is left of a list of index masks, each selected by one bit of a number, within a block.
pub(super) struct Selection {
    /// The bits of the number that are still free, and their masks.
    pub free: u64,
    pub masks: Vec<u64>,
    /// The values that the block forces on the other bits.
    pub forced: u64,
}

impl Block {
    pub fn mask(self) -> u64 {
        lowest(self.num_qubits)
    }

    /// The block that `flips` carries this one to.
    pub fn shifted(self, flips: u64) -> Self {
        Self { start: self.start ^ flips & !self.mask(), ..self }
    }

    /// `None` if nothing in the block matches.
    pub fn pattern(self, pattern: Pattern) -> Option<Pattern> {
        let inside = Pattern { mask: pattern.mask & self.mask(), value: pattern.value & self.mask() };
        pattern.matches(self.start | inside.value).then_some(inside)
    }

    /// The term as a map from this block to the one that it shifts this to.
    pub fn term(self, term: &PauliTerm) -> PauliTerm {
        PauliTerm { x: term.x & self.mask(), z: term.z & self.mask(), coefficient: term.factor_from(self.start) }
    }

    /// The targets in the block, and which entries of a diagonal on `targets` the block uses.
    pub fn diagonal(self, targets: &Qubits) -> (Qubits, Selection) {
        let masks: Vec<u64> = targets.iter().map(|&target| bit(target)).collect();
        let inside = targets.iter().copied().filter(|&target| bit(target) & self.mask() != 0).collect();
        (inside, self.select(&masks, &mut 0))
    }

    /// Forces each mask that reaches outside the block, shifting `base` towards the block by those that must be taken.
    /// Outside the block, the masks share no bits.
    pub fn select(self, masks: &[u64], base: &mut u64) -> Selection {
        let mut selection = Selection { free: 0, masks: Vec::new(), forced: 0 };
        for (i, &mask) in masks.iter().enumerate() {
            if mask & !self.mask() == 0 {
                selection.free |= 1 << i;
                selection.masks.push(mask);
            } else if (*base ^ self.start) & mask & !self.mask() != 0 {
                selection.forced |= 1 << i;
                *base ^= mask;
            }
        }
        selection
    }

    /// The members of `coset` in this block, if there are any, and the numbers that they have in `coset`.
    pub fn coset(self, coset: &Coset) -> Option<(Coset, Selection)> {
        let mut base = coset.base;
        let selection = self.select(&coset.generators, &mut base);
        let inside = Coset { base: base & self.mask(), generators: selection.masks.clone() };
        (base & !self.mask() == self.start).then_some((inside, selection))
    }

    /// The members in this block of `over`, shifted by any of `bins`, and which of the bins those are.
    pub fn bins(self, over: &Coset, bins: &[u64]) -> Option<(Coset, Selection)> {
        let mut over = over.clone();
        let bins = self.select(bins, &mut over.base);
        Some((self.coset(&over)?.0, bins))
    }

    /// This block of an operand, which is whole or is a share that includes the block.
    pub fn of<'a>(self, operand: &'a Operand) -> Operand<'a> {
        operand.part(self.start & lowest(operand.local_qubits()), self.num_qubits)
    }
}

impl Selection {
    /// The whole number whose free bits are those of `free`.
    pub fn number(&self, free: u64) -> u64 {
        self.forced | crate::qubits::deposit(free, self.free)
    }

    /// The numbers selected, if they are consecutive.
    pub fn as_block(&self) -> Option<Block> {
        let block = Block { start: self.forced, num_qubits: self.free.count_ones() };
        (self.free == block.mask()).then_some(block)
    }
}
