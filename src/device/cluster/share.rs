//! Restricts Ops, Pauli terms, cosets and operands to one aligned segment of indices, such as a rank's.

use crate::device::{Coset, Operand};
use crate::op::PauliTerm;
use crate::qubits::{Pattern, Qubits, bit, lowest};

/// The 2^num_qubits indices from `start`, which is a multiple of that.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub start: u64,
    pub num_qubits: u32,
}

/// What is left of a list of index masks, each selected by one bit of a number, within a segment.
pub(super) struct Restriction {
    /// The bits of the number that are still free, and their masks.
    pub free: u64,
    pub masks: Vec<u64>,
    /// The values that the segment forces on the other bits.
    pub forced: u64,
}

impl Segment {
    pub fn mask(self) -> u64 {
        lowest(self.num_qubits)
    }

    /// The segment that `flips` carries this one to.
    pub fn shifted(self, flips: u64) -> Self {
        Self { start: self.start ^ flips & !self.mask(), ..self }
    }

    /// `None` if nothing in the segment matches.
    pub fn pattern(self, pattern: Pattern) -> Option<Pattern> {
        let inside = Pattern { mask: pattern.mask & self.mask(), value: pattern.value & self.mask() };
        pattern.matches(self.start | inside.value).then_some(inside)
    }

    /// The term as a map from this segment to the one that it shifts this to.
    pub fn term(self, term: &PauliTerm) -> PauliTerm {
        PauliTerm { x: term.x & self.mask(), z: term.z & self.mask(), coefficient: term.factor_from(self.start) }
    }

    /// The targets in the segment, and which entries of a diagonal on `targets` the segment uses.
    pub fn diagonal(self, targets: &Qubits) -> (Qubits, Restriction) {
        let masks: Vec<u64> = targets.iter().map(|&target| bit(target)).collect();
        let inside = targets.iter().copied().filter(|&target| bit(target) & self.mask() != 0).collect();
        (inside, self.select(&masks, &mut 0))
    }

    /// Forces each mask that reaches outside the segment, shifting `base` towards the segment by those that must be taken.
    /// Outside the segment, the masks share no bits.
    pub fn select(self, masks: &[u64], base: &mut u64) -> Restriction {
        let mut restriction = Restriction { free: 0, masks: Vec::new(), forced: 0 };
        for (i, &mask) in masks.iter().enumerate() {
            if mask & !self.mask() == 0 {
                restriction.free |= 1 << i;
                restriction.masks.push(mask);
            } else if (*base ^ self.start) & mask & !self.mask() != 0 {
                restriction.forced |= 1 << i;
                *base ^= mask;
            }
        }
        restriction
    }

    /// The members of `coset` in this segment, if there are any, and the numbers that they have in `coset`.
    pub fn coset(self, coset: &Coset) -> Option<(Coset, Restriction)> {
        let mut base = coset.base;
        let restriction = self.select(&coset.generators, &mut base);
        let inside = Coset { base: base & self.mask(), generators: restriction.masks.clone() };
        (base & !self.mask() == self.start).then_some((inside, restriction))
    }

    /// The members in this segment of `over`, shifted by any of `bins`, and which of the bins those are.
    pub fn bins(self, over: &Coset, bins: &[u64]) -> Option<(Coset, Restriction)> {
        let mut over = over.clone();
        let bins = self.select(bins, &mut over.base);
        Some((self.coset(&over)?.0, bins))
    }

    /// This segment of an operand, which is whole or is a share that includes the segment.
    pub fn of<'a>(self, operand: &'a Operand) -> Operand<'a> {
        operand.part(self.start & lowest(operand.local_qubits()), self.num_qubits)
    }
}

impl Restriction {
    /// The whole number whose free bits are those of `free`.
    pub fn number(&self, free: u64) -> u64 {
        self.forced | crate::qubits::deposit(free, self.free)
    }

    /// The numbers selected, if they are consecutive.
    pub fn as_segment(&self) -> Option<Segment> {
        let segment = Segment { start: self.forced, num_qubits: self.free.count_ones() };
        (self.free == segment.mask()).then_some(segment)
    }
}
