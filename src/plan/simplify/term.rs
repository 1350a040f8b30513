//! The one kind of diagonal gate that the simplifier works with.

use crate::precision::{C64, ONE};
use crate::qubits::{Pattern, bit, odd};

/// A phase on the amplitudes where `controls` match and the wires of `parity` add up to `is_odd`.
#[derive(Clone, Copy, Debug)]
pub struct PhaseTerm {
    pub controls: Pattern,
    /// Disjoint from the controls, and never a lone wire. If it is empty, `is_odd` is false.
    pub parity: u64,
    pub is_odd: bool,
    pub phase: C64,
    pub provenance: Provenance,
}

/// The form that a term came in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Diagonal,
    /// A NOT on this wire, or a run of gates on it.
    Target(u8),
    /// A CZ that came with a swap, and is likely to be half of some other gate.
    Iswap,
}

impl PhaseTerm {
    pub fn controlled(controls: Pattern, phase: C64) -> Self {
        Self { controls, parity: 0, is_odd: false, phase, provenance: Provenance::Diagonal }
    }

    /// `parity` must have a wire that is not a control.
    pub fn on_parity(controls: Pattern, parity: u64, is_odd: bool, phase: C64) -> Self {
        let (is_odd, parity) = (is_odd ^ odd(controls.value & parity), parity & !controls.mask);
        if parity.is_power_of_two() {
            let value = controls.value | if is_odd { parity } else { 0 };
            return Self::controlled(Pattern { mask: controls.mask | parity, value }, phase);
        }
        Self { controls, parity, is_odd, phase, provenance: Provenance::Diagonal }
    }

    pub fn target(&self) -> Option<u8> {
        if let Provenance::Target(wire) = self.provenance { Some(wire) } else { None }
    }

    pub fn wires(&self) -> u64 {
        self.controls.mask | self.parity
    }

    pub fn acts_on(&self, index: u64) -> bool {
        self.controls.matches(index) && (self.parity == 0 || odd(index & self.parity) == self.is_odd)
    }

    /// The factor on the amplitude at `index`.
    pub fn at(&self, index: u64) -> C64 {
        if self.acts_on(index) { self.phase } else { ONE }
    }

    /// Whether Hadamards on any one of its wires would make it a controlled NOT.
    pub fn is_flip(&self) -> bool {
        self.phase == -ONE && self.parity == 0
    }

    pub fn is_cz(&self) -> bool {
        self.is_flip() && self.controls.mask.count_ones() == 2
    }

    pub fn is_gadget(&self) -> bool {
        self.controls.mask == 0
    }

    /// Becomes X·self·X, for a NOT on one of its wires.
    pub fn negate(&mut self, wire: u8) {
        self.controls.value ^= self.controls.mask & bit(wire);
        self.is_odd ^= self.parity & bit(wire) != 0;
    }

    /// The same condition on the sum of `wire` and `added`, in place of `wire`, if a term can say that.
    pub fn widened(&self, wire: u8, added: u64) -> Option<Self> {
        if self.parity & bit(wire) != 0 {
            return Some(Self::on_parity(self.controls, self.parity ^ added, self.is_odd, self.phase));
        }
        let Pattern { mask, value } = self.controls;
        let others = Pattern { mask: mask & !bit(wire), value: value & !bit(wire) };
        (self.parity == 0).then(|| Self::on_parity(others, bit(wire) | added, value & bit(wire) != 0, self.phase))
    }
}
