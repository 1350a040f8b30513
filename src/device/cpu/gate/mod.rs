//! One Op at a time, on amplitudes as they lie in a state.
//!
//! The lowest qubits lie within a vector. Moving one of them shuffles lanes and reading one changes a factor from lane
//! to lane, so every target costs the same. Vectors that the other controls rule out are never loaded.

mod dense;
mod diagonal;
mod pauli;
mod visit;

use super::simd::{Simd, dispatch};
use super::state::{HostState, Shared};
use crate::op::{Action, MAX_DENSE_TARGETS, Op, PauliTerm};
use crate::precision::{Amp, C64, ONE, ZERO, narrow_real};
use crate::qubits::{Pattern, bit};
use bytemuck::Zeroable;
use smallvec::SmallVec;

/// The caller has checked that the Op's qubits are the state's.
pub fn apply(state: &HostState, op: &Op) {
    dispatch!(state.level, |simd| LoneGate { simd, state, controls: op.controls }.apply(&op.action))
}

#[derive(Clone, Copy)]
struct LoneGate<'a, S> {
    simd: S,
    state: &'a HostState,
    controls: Pattern,
}

/// A complex factor for each amplitude of a vector.
#[derive(Clone, Copy, Zeroable)]
struct Factor<V> {
    re: V,
    /// Negated in the lanes of real parts.
    im: V,
}

/// Loads and stores vectors, keeping the lanes that the controls rule out.
#[derive(Clone, Copy)]
struct Port<S: Simd> {
    simd: S,
    amps: Shared<Amp>,
    selected: Option<S::Vector>,
}

impl<S: Simd> Port<S> {
    #[inline(always)]
    fn load(self, index: u64) -> S::Vector {
        // SAFETY: `LoneGate::visit` gives out each group of the state's vectors once, and a kernel keeps to its group.
        unsafe { self.simd.load(self.amps.at(index)) }
    }

    #[inline(always)]
    fn store(self, index: u64, new: S::Vector) {
        let value = match self.selected {
            Some(selected) if S::AMPS > 1 => self.simd.select(selected, new, self.load(index)),
            _ => new,
        };
        // SAFETY: as in `load`.
        unsafe { self.simd.store(self.amps.at(index), value) }
    }

    #[inline(always)]
    fn product(self, factor: &Factor<S::Vector>, v: S::Vector) -> S::Vector {
        self.simd.mul_add(factor.im, self.simd.swap_parts(v), self.simd.mul(factor.re, v))
    }

    #[inline(always)]
    fn plus_product(self, sum: S::Vector, factor: &Factor<S::Vector>, v: S::Vector) -> S::Vector {
        self.simd.mul_add(factor.im, self.simd.swap_parts(v), self.simd.mul_add(factor.re, v, sum))
    }
}

/// Each combination of some targets, as index bits and as the bits of a row number.
type Combinations = SmallVec<[(u64, usize); 1 << MAX_DENSE_TARGETS]>;

/// The combinations of those `targets` that are in `set`.
#[inline(always)]
fn combinations(targets: &[u8], set: u64) -> Combinations {
    let mut all = Combinations::new();
    all.push((0, 0));
    for (i, &target) in targets.iter().enumerate() {
        for known in 0..if bit(target) & set == 0 { 0 } else { all.len() } {
            all.push((all[known].0 | bit(target), all[known].1 | 1 << i));
        }
    }
    all
}

impl<S: Simd> LoneGate<'_, S> {
    /// The qubits that lie within a vector.
    const LOW: u64 = S::AMPS as u64 - 1;

    #[inline(always)]
    fn apply(mut self, action: &Action) {
        const SWAP: [C64; 16] = {
            let mut matrix = [ZERO; 16];
            (matrix[0], matrix[6], matrix[9], matrix[15]) = (ONE, ONE, ONE, ONE);
            matrix
        };
        let (pair, parity_entries, qubit);
        let (targets, elements, diagonal): (&[u8], &[C64], bool) = match *action {
            Action::Dense { ref targets, ref matrix } => (targets, matrix, false),
            Action::Diagonal { ref targets, ref entries } => (targets, entries, true),
            Action::Pauli { identity, term } if term.x == 0 && term.z.is_power_of_two() => {
                (qubit, parity_entries) =
                    ([term.z.ilog2() as u8], [identity + term.coefficient, identity - term.coefficient]);
                (&qubit, &parity_entries, true)
            }
            Action::Pauli { identity, term } => return self.pauli(identity, term),
            Action::Swap(a, b) if bit(a.min(b)) > Self::LOW => {
                self.controls =
                    Pattern { mask: self.controls.mask | bit(a) | bit(b), value: self.controls.value | bit(a) };
                return self.pauli(ZERO, PauliTerm { x: bit(a) | bit(b), z: 0, coefficient: ONE });
            }
            Action::Swap(a, b) if S::AMPS > 1 && bit(a.max(b)) > Self::LOW => {
                return self.swap_lanes_with_vectors(bit(a.min(b)), bit(a.max(b)));
            }
            Action::Swap(a, b) => {
                pair = [a, b];
                (&pair, &SWAP, false)
            }
        };
        if diagonal { self.diagonal(targets, elements) } else { self.matrix(targets, elements) }
    }

    /// A swap of the bit `low`, which lies within a vector, with the bit `high`, which does not.
    #[inline(always)]
    fn swap_lanes_with_vectors(self, low: u64, high: u64) {
        let (simd, flip, upper_lanes) = (self.simd, self.flip(low), self.lanes_where(Pattern::ones(low)));
        self.visit(
            high,
            0,
            #[inline(always)]
            move |port, index| {
                let (x, y) = (port.load(index), port.load(index | high));
                port.store(index, simd.select(upper_lanes, simd.shuffle(y, flip), x));
                port.store(index | high, simd.select(upper_lanes, y, simd.shuffle(x, flip)));
            },
        );
    }

    #[inline(always)]
    fn lanes_where(self, pattern: Pattern) -> S::Vector {
        self.simd.mask(
            #[inline(always)]
            |lane| pattern.matches(lane as u64 / 2),
        )
    }

    /// The shuffle that flips the qubits in `set`.
    #[inline(always)]
    fn flip(self, set: u64) -> S::Vector {
        self.simd.order(
            #[inline(always)]
            |lane| lane ^ (2 * set as usize),
        )
    }

    #[inline(always)]
    fn uniform(self, value: C64) -> Factor<S::Vector> {
        let real_parts = self.simd.vector(
            #[inline(always)]
            |lane| if lane % 2 == 0 { -0.0 } else { 0.0 },
        );
        let im = self.simd.xor(self.simd.splat(narrow_real(value.im)), real_parts);
        Factor { re: self.simd.splat(narrow_real(value.re)), im }
    }

    /// In the lanes of each of the `low` combinations, `value` of its row bits.
    #[inline(always)]
    fn by_lane(self, low: &[(u64, usize)], value: impl Fn(usize) -> C64) -> Factor<S::Vector> {
        let mut factor = self.uniform(value(0));
        for &(bits, row) in &low[1..] {
            let (lanes, new) =
                (self.lanes_where(Pattern { mask: low[low.len() - 1].0, value: bits }), self.uniform(value(row)));
            factor = Factor {
                re: self.simd.select(lanes, new.re, factor.re),
                im: self.simd.select(lanes, new.im, factor.im),
            };
        }
        factor
    }
}
