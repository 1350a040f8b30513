//! What a device can be asked to do.

use super::Operand;
use super::sparse::Sparse;
use crate::coset::Coset;
use crate::op::{Op, PauliTerm};
use crate::plan::exchange::Trade;
use crate::plan::{Pass, Permutation};
use crate::precision::{Amp, C64};
use crate::qubits::{Pattern, Qubits};
use std::any::Any;
use std::ops::Range;

/// A copy between a device and the host.
pub enum Transfer<'a> {
    /// The amplitudes from an index on, to every rank.
    Get(u64, &'a mut [Amp]),
    /// The same with no communication: the amplitudes that other ranks hold are left as they are.
    GetOwn(u64, &'a mut [Amp]),
    Set(u64, &'a [Amp]),
    /// A range of this rank's amplitudes, from the host mirror to the GPU if there is one.
    Upload(Range<u64>),
    /// The reverse.
    Download(Range<u64>),
}

/// One trip of the state through memory, in place. Among ranks, all but `Wide` and `Trade` name only local qubits.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Alone(&'a Op),
    /// A dense one moves only local qubits.
    Wide(&'a WideOp<'a>),
    Pass(&'a Pass),
    /// A pass that this device's [`Encoder`] has prepared.
    Encoded(&'a Encoded),
    Permute(&'a Permutation),
    Trade(&'a Trade),
}

pub type Encoded = Box<dyn Any + Send>;

/// Prepares a pass over so many qubits. It touches no amplitudes, so any thread may call it.
pub type Encoder = Box<dyn Fn(&Pass) -> Encoded + Send>;

/// New amplitudes, from a formula or from other states. Where `own` is zero the old ones are not read.
#[derive(Clone, Copy)]
pub enum Assignment<'a> {
    Fill(&'a Fill<'a>),
    /// self = own · self + Σ factor · operand
    Sum {
        own: C64,
        others: &'a [(C64, Operand<'a>)],
    },
    /// `self[r + c · rows.len] = own · self[..] + factor · rows[r] · conj(columns[c])`
    OuterProduct {
        own: C64,
        factor: C64,
        rows: &'a Operand<'a>,
        columns: &'a Operand<'a>,
    },
    /// self += H|source⟩
    AddImage(&'a Operand<'a>, &'a [PauliTerm]),
    /// self += M·source, where both are one or more whole vectors of M's size.
    AddSparseImage(&'a Operand<'a>, &'a Sparse),
    /// `self[k]` = the sum of `source` over `over`, shifted by the `bins` that `k` selects: a partial trace.
    BinSums {
        source: &'a Operand<'a>,
        over: &'a Coset,
        bins: &'a [u64],
    },
}

/// Sums over the state. A complex one comes as its real part, then its imaginary part.
#[derive(Clone, Copy)]
pub enum Reduction<'a> {
    /// Real entry `k` is the sum of `measure` over `over`, shifted by the XOR of the `bins` that the bits of `k` select.
    /// The generators and the bins together are independent.
    Bins { over: &'a Coset, bins: &'a [u64], measure: Measure },
    /// Runs a pass, and sums |amplitude|² over its tiles for each value of these qubits, as it stores them.
    AfterPass(&'a Pass, &'a Qubits),
    /// `Σ_j measure(self[over(j)]) · weights[j]^exponent`
    Weighted { over: &'a Coset, measure: Measure, weights: &'a Operand<'a>, exponent: C64 },
    /// ⟨self|H|self⟩ for each sum H. All of them share read-only passes.
    Expectations(&'a [&'a [PauliTerm]]),
    /// The sum of the amplitudes of H|self⟩ in a coset.
    Image(&'a Coset, &'a [PauliTerm]),
    /// ⟨self|other⟩
    Overlap(&'a Operand<'a>),
    /// Σ |self - factor · other|²
    Distance(C64, &'a Operand<'a>),
    /// `Σ conj(rows[r]) · self[r + c · rows.len] · columns[c]`
    Sandwich { rows: &'a Operand<'a>, columns: &'a Operand<'a> },
    /// The sum over r of row r of M times vector r of self.
    SparseTrace(&'a Sparse),
}

/// Complex sums in the form that a [`Reduction`] gives them.
pub(super) fn parts(sums: &[C64]) -> Vec<f64> {
    bytemuck::cast_slice(sums).to_vec()
}

/// An operator too large for an [`Op`] to own. It runs at once.
#[derive(Clone, Debug)]
pub struct WideOp<'a> {
    pub controls: Pattern,
    pub targets: Qubits,
    pub elements: Operand<'a>,
    pub form: WideForm,
    /// Conjugates each element, after raising it to any exponent.
    pub conjugate: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum WideForm {
    /// Row-major.
    Dense {
        transpose: bool,
    },
    Diagonal {
        exponent: C64,
    },
}

#[derive(Clone, Debug)]
pub enum Fill<'a> {
    Constant(C64),
    /// Amplitude i is (2j + (2j + 1)i) / 10, where j = first + i.
    Ramp {
        first: u64,
    },
    /// Independent standard normal parts, each a function of `seed` and `first + i` alone.
    Gaussian {
        seed: u64,
        first: u64,
    },
    /// H applied to the vector that is 1 on `of` and 0 elsewhere. Along a density matrix's diagonal this is H itself.
    Image {
        of: &'a Coset,
        sum: &'a [PauliTerm],
    },
}

/// Lands on the first index of its block at which the running sum of probabilities exceeds `depth`. If rounding
/// leaves none, it lands on the last that has any probability.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Shot {
    /// The block's first index.
    pub first: u64,
    pub depth: f64,
}

/// What a sum takes from each amplitude.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    NormSquared,
    /// The amplitude itself, or its real part where the sum is real.
    Value,
}
