//! The four kinds of operation that everything done in place is lowered to.

use crate::precision::{C64, ONE, ZERO};
use crate::qubits::{Pattern, QubitList, bit, deposit, lowest, members, odd, relabel};
use smallvec::SmallVec;

/// Wider matrices are borrowed, as a [`WideOp`](crate::device::WideOp).
pub const MAX_DENSE_TARGETS: usize = 5;
/// Wider diagonals are borrowed, as a [`WideOp`](crate::device::WideOp).
pub const MAX_DIAGONAL_TARGETS: usize = 8;

/// Short, since every gate's Op is copied several times.
pub type Targets = QubitList<MAX_DIAGONAL_TARGETS>;

/// A one-qubit matrix needs no allocation. Room for more would cost every gate more in copying than it saves.
pub type Elements = SmallVec<[C64; 4]>;

/// A linear map, not always unitary, on the amplitudes that `controls` selects. It owns its data.
#[derive(Clone, Debug)]
pub struct Op {
    /// Disjoint from the qubits of `action`.
    pub controls: Pattern,
    pub action: Action,
}

/// The first target is the lowest bit of a row or column number.
#[derive(Clone, Debug)]
pub enum Action {
    /// Row-major, on one or more targets.
    Dense {
        targets: Targets,
        matrix: Elements,
    },
    /// With no targets, this multiplies by its one entry.
    Diagonal {
        targets: Targets,
        entries: Elements,
    },
    /// `identity · I + term`.
    Pauli {
        identity: C64,
        term: PauliTerm,
    },
    Swap(u8, u8),
}

/// `coefficient · X^x · Z^z`, which maps |i⟩ to `coefficient · (-1)^|i & z| · |i ^ x⟩`.
/// Since Y = iXZ, a Y is in both masks and leaves a factor of i in the coefficient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PauliTerm {
    pub x: u64,
    pub z: u64,
    pub coefficient: C64,
}

impl PauliTerm {
    /// The factor that the amplitude at `index` carries to `index ^ x`.
    pub fn factor_from(&self, index: u64) -> C64 {
        if odd(index & self.z) { -self.coefficient } else { self.coefficient }
    }

    pub fn relabelled(&self, to: impl Fn(u8) -> u8) -> Self {
        Self { x: relabel(self.x, &to), z: relabel(self.z, &to), ..*self }
    }
}

impl Action {
    #[inline(always)]
    pub fn scaling(factor: C64) -> Self {
        Self::Diagonal { targets: Targets::default(), entries: Elements::from_buf_and_len([factor; 4], 1) }
    }

    /// A row-major matrix on one qubit.
    #[inline(always)]
    pub fn on_one(target: u8, matrix: [C64; 4]) -> Self {
        Self::Dense { targets: Targets::one(target), matrix: Elements::from_buf(matrix) }
    }
}

impl Op {
    /// Diagonals on up to `width` qubits each, which scale the amplitudes that match `outcome` and clear the rest.
    /// The highest qubits come first, so that each later one sweeps only the long runs that those have kept.
    pub fn projectors(outcome: Pattern, scale: C64, width: u32) -> impl Iterator<Item = Self> {
        let later = move |left: u64| deposit(lowest(left.count_ones().saturating_sub(width)), left);
        std::iter::successors(Some(outcome.mask), move |&left| Some(later(left)).filter(|&left| left != 0)).map(
            move |left| {
                let (controls, targets): (_, Targets) = (outcome.without(left), members(left ^ later(left)).collect());
                let mut entries = smallvec::smallvec![ZERO; 1 << targets.len()];
                entries[targets.gather(outcome.value) as usize] = if controls == Pattern::ANY { scale } else { ONE };
                Self { controls, action: Action::Diagonal { targets, entries } }
            },
        )
    }

    /// The qubits between whose values amplitudes are mixed. They must lie in the tile that runs this Op.
    pub fn moved(&self) -> u64 {
        match &self.action {
            Action::Dense { targets, .. } => targets.mask(),
            Action::Diagonal { .. } => 0,
            Action::Pauli { term, .. } => term.x,
            Action::Swap(a, b) => bit(*a) | bit(*b),
        }
    }

    /// The qubits moved or read. Two Ops commute unless one moves a qubit that the other touches.
    pub fn touched(&self) -> u64 {
        self.controls.mask
            | match &self.action {
                Action::Diagonal { targets, .. } => targets.mask(),
                Action::Pauli { term, .. } => term.x | term.z,
                Action::Dense { .. } | Action::Swap(..) => self.moved(),
            }
    }

    /// The same Op with each qubit renamed.
    pub fn relabelled(mut self, to: impl Fn(u8) -> u8) -> Self {
        self.controls = self.controls.relabelled(&to);
        match &mut self.action {
            Action::Dense { targets, .. } | Action::Diagonal { targets, .. } => {
                *targets = targets.iter().map(|&target| to(target)).collect();
            }
            Action::Pauli { term, .. } => *term = term.relabelled(&to),
            Action::Swap(a, b) => (*a, *b) = (to(*a), to(*b)),
        }
        self
    }

    /// What this Op does to the amplitudes that match `known`, none of whose qubits it moves. The result does not name
    /// them. None if the controls rule those amplitudes out.
    pub fn given(mut self, known: Pattern) -> Option<Self> {
        let Pattern { mask, value } = self.controls;
        if (value ^ known.value) & mask & known.mask != 0 {
            return None;
        }
        self.controls = self.controls.without(known.mask);
        match &mut self.action {
            Action::Diagonal { targets, entries } if targets.mask() & known.mask != 0 => {
                let free: Targets = targets.iter().copied().filter(|&target| bit(target) & known.mask == 0).collect();
                let entry = |number| entries[targets.gather(free.scatter(number) | known.value) as usize];
                (*entries, *targets) = ((0..1 << free.len()).map(entry).collect(), free);
            }
            Action::Pauli { term, .. } => {
                *term = PauliTerm { x: term.x, z: term.z & !known.mask, coefficient: term.factor_from(known.value) };
            }
            _ => {}
        }
        Some(self)
    }

    /// The memory that this Op takes.
    #[inline]
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + match &self.action {
                Action::Dense { matrix: elements, .. } | Action::Diagonal { entries: elements, .. }
                    if elements.spilled() =>
                {
                    size_of_val(&elements[..])
                }
                _ => 0,
            }
    }

    pub fn conjugated(mut self) -> Self {
        match &mut self.action {
            Action::Dense { matrix: elements, .. } | Action::Diagonal { entries: elements, .. } => {
                elements.iter_mut().for_each(|element| *element = element.conj());
            }
            Action::Pauli { identity, term } => {
                (*identity, term.coefficient) = (identity.conj(), term.coefficient.conj())
            }
            Action::Swap(..) => {}
        }
        self
    }

    pub fn transposed(mut self) -> Self {
        match &mut self.action {
            Action::Dense { targets, matrix } => {
                let size = 1 << targets.len();
                for row in 0..size {
                    (0..row).for_each(|column| matrix.swap(row * size + column, column * size + row));
                }
            }
            Action::Pauli { term, .. } => term.coefficient = term.factor_from(term.x),
            Action::Diagonal { .. } | Action::Swap(..) => {}
        }
        self
    }
}

impl From<Action> for Op {
    fn from(action: Action) -> Self {
        Self { controls: Pattern::ANY, action }
    }
}
