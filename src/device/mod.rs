//! What a device must do to hold a state.
//!
//! A back end holds a vector of 2^n amplitudes, always in natural order between calls, and knows nothing of gates or
//! density matrices. The elements of a large operator live in a back end too. Sums are taken in fp64 and in a fixed
//! order, so a run repeats bit for bit.

pub(crate) mod cluster;
pub(crate) mod cpu;
pub(crate) mod gpu;
pub mod sparse;

use crate::device::sparse::Sparse;
use crate::error::{Place, Result};
use crate::op::{Op, PauliTerm};
use crate::precision::{Amp, C64};
use crate::qubits::{Pattern, Qubits};
use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

/// Runs the Ops that [`Backend::defer`] took, as [`Backend::apply`] would, and gives their list back empty. It must not
/// outlive its back end.
pub type Deferred = Box<dyn FnOnce() -> Result<Vec<Op>> + Send>;

/// Callers have checked every qubit, index and size. A method that takes an [`Operand`] is done with it on return.
pub trait Backend: Send {
    fn num_qubits(&self) -> u32;

    fn storage(&self) -> Storage;

    /// The 2^num_qubits amplitudes from `start` (a multiple of that length), borrowed as a back end of their own.
    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Backend + '_>>;

    /// The lower or upper half of every rank's amplitudes, borrowed as a state of one qubit fewer.
    fn half(&mut self, upper: bool) -> Result<Box<dyn Backend + '_>> {
        let num_qubits = self.num_qubits() - 1;
        self.part(u64::from(upper) << num_qubits, num_qubits)
    }

    /// Plans and runs `ops`. A GPU may still be working on return.
    fn apply(&mut self, ops: &[Op]) -> Result<()>;

    /// Takes `ops` to plan them on another thread, if this back end outruns one that also queues them.
    fn defer(&self, _ops: &mut Vec<Op>) -> Option<Deferred> {
        None
    }

    fn apply_wide(&mut self, op: &WideOp) -> Result<()>;

    /// Waits for all work, and reports any failure in it.
    fn finish(&mut self) -> Result<()>;

    fn fill(&mut self, fill: &Fill) -> Result<()>;

    fn get(&mut self, start: u64, amps: &mut [Amp]) -> Result<()>;

    /// As [`Self::get`], but with no communication: the amplitudes that other ranks hold are left as they are.
    fn get_own(&mut self, start: u64, amps: &mut [Amp]) -> Result<()> {
        self.get(start, amps)
    }

    fn set(&mut self, start: u64, amps: &[Amp]) -> Result<()>;

    /// Copies a range of this rank's amplitudes from the host mirror to the GPU, if there is one.
    fn upload(&mut self, range: Range<u64>) -> Result<()>;

    /// Copies a range of this rank's amplitudes from the GPU, if there is one, to the host mirror.
    fn download(&mut self, range: Range<u64>) -> Result<()>;

    /// Lends this rank's amplitudes, with all work on them finished, to a back end whose own are at `reader`.
    fn lend(&mut self, reader: Place) -> Result<Operand<'_>>;

    /// Entry `k` is the sum of `measure` over `over` shifted by the XOR of the `bins` that the bits of `k` select.
    /// The generators and the bins together are independent.
    fn bin_sums(&mut self, over: &Coset, bins: &[u64], measure: Measure) -> Result<Vec<f64>>;

    /// `Σ_j measure(self[over(j)]) · weights[j]^exponent`
    fn weighted_sum(&mut self, over: &Coset, measure: Measure, weights: &Operand, exponent: C64) -> Result<C64>;

    /// ⟨self|H|self⟩ for each sum H. All of them share read-only passes.
    fn expectations(&mut self, sums: &[&[PauliTerm]]) -> Result<Vec<C64>>;

    /// The sum of the amplitudes of H|self⟩ in `over`. Along a density matrix's diagonal this is Tr(Hρ).
    fn image_sum(&mut self, over: &Coset, sum: &[PauliTerm]) -> Result<C64>;

    /// ⟨self|other⟩
    fn inner_product(&mut self, other: &Operand) -> Result<C64>;

    /// Σ |self - other|²
    fn distance_squared(&mut self, other: &Operand) -> Result<f64>;

    /// `Σ conj(rows[r]) · self[r + c · rows.len] · columns[c]`
    fn sandwich(&mut self, rows: &Operand, columns: &Operand) -> Result<C64>;

    /// self = own · self + Σ factor · operand. With `own` zero the old amplitudes are not read.
    fn combine(&mut self, own: C64, others: &[(C64, Operand)]) -> Result<()>;

    /// `self[r + c · rows.len] = own · self[..] + factor · rows[r] · conj(columns[c])`, with `own` as in `combine`.
    fn add_outer_product(&mut self, own: C64, factor: C64, rows: &Operand, columns: &Operand) -> Result<()>;

    /// self += H|source⟩
    fn add_image(&mut self, source: &Operand, sum: &[PauliTerm]) -> Result<()>;

    /// self += M·source, where both are one or more whole vectors of M's size, such as a density matrix's columns.
    fn add_sparse_image(&mut self, source: &Operand, matrix: &Sparse) -> Result<()>;

    /// The sum over r of row r of M times vector r of self. For a density matrix this is Tr(Mρ).
    fn sparse_trace(&mut self, matrix: &Sparse) -> Result<C64>;

    /// The index at which each of the sorted `shots` lands, in blocks of 2^block_qubits that no two ranks share.
    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>>;

    /// `self[k]` = the sum of `source` over `over`, shifted by the `bins` that `k` selects: a partial trace.
    fn set_to_bin_sums(&mut self, source: &Operand, over: &Coset, bins: &[u64]) -> Result<()>;
}

/// The addresses that the C structs show. They stay the same for a back end's life.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub place: Place,
    /// This rank holds 2^local_qubits amplitudes.
    pub local_qubits: u32,
    /// The amplitudes, or their host mirror.
    pub host: *mut Amp,
    /// Null without a GPU.
    pub device: *mut Amp,
}

/// Read-only amplitudes of another state or operator. A GPU accepts either kind of [`Amps`].
#[derive(Clone, Debug)]
pub struct Operand<'a> {
    /// If `amps` holds fewer than 2^num_qubits, they are this rank's share, and only a cluster may be given them.
    pub num_qubits: u32,
    pub amps: Amps<'a>,
}

#[derive(Clone, Debug)]
pub enum Amps<'a> {
    Host(Cow<'a, [Amp]>),
    Gpu(DeviceSlice<'a>),
}

/// Amplitudes in GPU memory that stay alive and unchanged for `'a`.
#[derive(Clone, Copy, Debug)]
pub struct DeviceSlice<'a> {
    pub(crate) address: u64,
    pub(crate) len: u64,
    pub(crate) owner: PhantomData<&'a [Amp]>,
}

impl<'a> Operand<'a> {
    /// A whole vector, whose length is a power of two.
    pub fn host(amps: impl Into<Cow<'a, [Amp]>>) -> Self {
        let amps = amps.into();
        Self { num_qubits: amps.len().ilog2(), amps: Amps::Host(amps) }
    }

    /// This rank holds 2^local_qubits of the amplitudes.
    pub fn local_qubits(&self) -> u32 {
        match &self.amps {
            Amps::Host(amps) => amps.len().ilog2(),
            Amps::Gpu(slice) => slice.len.ilog2(),
        }
    }

    /// The 2^num_qubits local amplitudes from `start`, as a whole vector.
    pub fn part(&self, start: u64, num_qubits: u32) -> Operand<'_> {
        let len = 1 << num_qubits;
        assert!(start + len <= 1 << self.local_qubits());
        let amps = match &self.amps {
            Amps::Host(amps) => Amps::Host(Cow::Borrowed(&amps[start as usize..][..len as usize])),
            Amps::Gpu(slice) => {
                Amps::Gpu(DeviceSlice { address: slice.address + start * size_of::<Amp>() as u64, len, ..*slice })
            }
        };
        Operand { num_qubits, amps }
    }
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
