//! Matrices, diagonals, superoperators and Kraus maps of any size, which remember what they were found to be.

mod flags;
mod matrix;
mod properties;
mod variables;

pub(crate) use flags::{Flag, Flags};
pub use matrix::{Form, Matrix};
pub(crate) use properties::{Property, unitarity_error, write_superoperator};
pub use variables::Variables;

use super::{Deployment, Dimensions, Register, Request, environment, pauli, ranks, settings};
use crate::device::{Mirror, Operand};
use crate::error::{Place, Result};
use crate::op::PauliTerm;
use crate::precision::{Amp, C64};
use crate::sys::memory;
use crate::{ensure, invalid};
use std::ops::Range;
use std::sync::Arc;

/// Each is named after its struct in C, and messages rely on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    CompMatr,
    DiagMatr,
    /// A diagonal on all of a register's qubits, which may be distributed as a register is.
    FullStateDiagMatr,
    /// A dense matrix on the stacked columns of a density matrix.
    SuperOp,
    KrausMap,
}

impl Kind {
    /// The bits that each qubit adds to the index of a stored element.
    fn bits_per_qubit(self) -> u32 {
        match self {
            Self::DiagMatr | Self::FullStateDiagMatr => 1,
            Self::CompMatr => 2,
            Self::SuperOp | Self::KrausMap => 4,
        }
    }

    /// The logarithm of the number of stored elements.
    pub(crate) fn index_bits(self, num_qubits: i32) -> Result<u32> {
        let verb = if self.bits_per_qubit() == 4 { "act upon" } else { "target" };
        ensure!(num_qubits > 0, "Invalid number of qubits ({num_qubits}): a {self:?} must {verb} one or more qubits.");
        let bits = u64::from(self.bits_per_qubit()) * num_qubits as u64;
        let too_large = |why| invalid!("A {self:?} of {num_qubits} qubits has 2^{bits} elements, so {why}.");
        if bits >= 63 {
            Err(too_large(
                "the matrix would contain more elements than the maximum which can be addressed by the qindex type",
            ))?;
        }
        let bytes = size_of::<Amp>().checked_mul(1 << bits).filter(|&bytes| isize::try_from(bytes).is_ok());
        bytes.ok_or_else(|| too_large("the necessary memory would overflow size_t"))?;
        Ok(bits as u32)
    }

    /// The number of elements in all of a Kraus map's matrices.
    pub(crate) fn num_kraus_elements(num_qubits: i32, num_matrices: i64) -> Result<usize> {
        let bits = Self::KrausMap.index_bits(num_qubits)? / 2;
        ensure!(
            num_matrices > 0,
            "A KrausMap must be given a strictly positive number of matrices, not {num_matrices}."
        );
        Ok((num_matrices as usize).saturating_mul(1 << bits))
    }
}

/// Give it to [`Gate::matrix`](super::Gate::matrix), [`Register::mix_channel`] and the like.
pub struct Operator {
    kind: Kind,
    num_qubits: u32,
    deployment: Deployment,
    /// The indices of the elements that this rank holds.
    share: Range<u64>,
    /// A Kraus map's are those of its superoperator.
    pub(crate) stored: Mirror,
    /// A Kraus map's matrices, end to end.
    pub(crate) kraus: Vec<Amp>,
    pub(crate) flags: Arc<Flags>,
}

impl Operator {
    /// A copy of `elements`. Dense matrices are row-major, and a Kraus map's lie end to end.
    pub fn new(kind: Kind, num_qubits: i32, elements: &[Amp]) -> Result<Self> {
        let given = elements.len();
        let size = 1 << (kind.index_bits(num_qubits)? >> u32::from(kind == Kind::KrausMap));
        let count = if kind == Kind::KrausMap { given.div_ceil(size) } else { 1 };
        ensure!(given == count * size, "Each matrix of this {kind:?} has {size} elements, but {given} were given.");
        let mut operator = Self::zero(kind, num_qubits, count as i64, Request::AUTO)?;
        operator.set(0, elements).map(|()| operator)
    }

    /// Only a Kraus map heeds `num_matrices`, and only a full-state diagonal heeds `request`. Any other operator is
    /// held whole by every rank, and also on the GPU if the environment has one.
    pub fn zero(kind: Kind, num_qubits: i32, num_matrices: i64, mut request: Request) -> Result<Self> {
        let (index_bits, environment) = (kind.index_bits(num_qubits)?, environment::current()?);
        let num_kraus = if kind == Kind::KrausMap { Kind::num_kraus_elements(num_qubits, num_matrices)? } else { 0 };
        if kind != Kind::FullStateDiagMatr {
            request = Request { gpu: Some(environment.deployment.gpu), distributed: Some(false), threaded: None };
        }
        let num_ranks = environment.num_ranks;
        ensure!(
            request.distributed != Some(true) || index_bits >= num_ranks.ilog2(),
            "With {num_qubits} qubits on {num_ranks} nodes, each node would contain fewer than one element."
        );
        let deployment = request.resolve(Dimensions { num_qubits: index_bits, is_density: false })?;
        let stored = Mirror::new(deployment.allocate_mirrored(index_bits)?);
        let len = stored.host().len() as u64;
        let first = if deployment.distributed { u64::from(environment.rank) * len } else { 0 };
        let (share, kraus) = (first..first + len, memory::filled(Amp::ZERO, num_kraus)?);
        Ok(Self { kind, num_qubits: num_qubits as u32, deployment, share, stored, kraus, flags: Flags::new() })
    }

    /// The smallest full-state diagonal that equals `sum`, whose Paulis must all be I or Z.
    pub fn diagonal_of(sum: &[PauliTerm]) -> Result<Self> {
        pauli::require_diagonal(sum)?;
        let num_qubits = pauli::support(sum).checked_ilog2().unwrap_or(0) + 1;
        let mut diagonal = Self::zero(Kind::FullStateDiagMatr, num_qubits as i32, 1, Request::AUTO)?;
        diagonal.set_to_sum(sum).map(|()| diagonal)
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The qubits that it targets.
    pub fn num_qubits(&self) -> u32 {
        self.num_qubits
    }

    pub fn deployment(&self) -> Deployment {
        self.deployment
    }

    /// Of the stored matrix, which for a Kraus map is its superoperator.
    pub fn num_rows(&self) -> u64 {
        1 << (self.num_qubits * self.kind.bits_per_qubit().div_ceil(2))
    }

    /// The indices of the elements that this rank holds.
    pub fn share(&self) -> Range<u64> {
        self.share.clone()
    }

    /// Replaces elements from `start`, numbered as in [`Self::new`]. Every rank passes the same ones.
    pub fn set(&mut self, start: i64, elements: &[Amp]) -> Result<()> {
        let given = self.range(start, elements.len() as i64)?;
        if self.kind == Kind::KrausMap {
            self.kraus[given.start as usize..given.end as usize].copy_from_slice(elements);
            return self.sync();
        }
        let own = self.share();
        let [first, end] = [given.start, given.end].map(|index| index.clamp(own.start, own.end) - own.start);
        if first < end {
            let from = &elements[(own.start + first - given.start) as usize..][..(end - first) as usize];
            self.stored.host_mut()[first as usize..end as usize].copy_from_slice(from);
        }
        self.sync_part(first..end)
    }

    /// Sets a diagonal to `sum`, whose Paulis must all be I or Z.
    pub fn set_to_sum(&mut self, sum: &[PauliTerm]) -> Result<()> {
        ensure!(self.form() == Form::Diagonal, "Only a diagonal can be set to a Pauli sum, not a {:?}.", self.kind);
        pauli::require_diagonal(sum).and(pauli::require_within(sum, self.num_qubits))?;
        self.stored.set_to_diagonal(sum)?;
        self.sync_part(0..0)
    }

    pub(crate) fn range(&self, start: i64, count: i64) -> Result<Range<u64>> {
        let len = if self.kind == Kind::KrausMap { self.kraus.len() as i64 } else { self.size() as i64 };
        ensure!((0..len).contains(&start), "Invalid start index {start}: the matrix has elements 0 to {}.", len - 1);
        let most = len - start;
        ensure!(
            (1..=most).contains(&count),
            "Invalid number of elements ({count}): from index {start}, give 1 to {most}."
        );
        Ok(start as u64..(start + count) as u64)
    }

    /// Adopts the host's elements as they now are.
    pub(crate) fn sync(&mut self) -> Result<()> {
        if self.kind == Kind::KrausMap {
            write_superoperator(&self.kraus, 1 << self.num_qubits, self.stored.host_mut());
        }
        self.sync_stored()
    }

    /// As [`Self::sync`], but a Kraus map's superoperator is taken as it is.
    pub(crate) fn sync_stored(&mut self) -> Result<()> {
        self.sync_part(0..self.elements().len() as u64)
    }

    /// If the copy fails, the operator is left unsynced.
    fn sync_part(&mut self, range: Range<u64>) -> Result<()> {
        self.flags.forget_properties();
        self.flags.set(Flag::Synced, false);
        self.stored.upload(range)?;
        self.flags.set(Flag::Synced, true);
        Ok(())
    }

    pub(crate) fn require_synced(&self) -> Result<()> {
        let kind = self.kind;
        ensure!(
            self.flags.get(Flag::Synced) == Some(true),
            "The {kind:?} has not been synced. Call set{kind:?}, or sync{kind:?} after writing its elements directly."
        );
        Ok(())
    }

    fn require(&self, property: Property, elements: &[Amp]) -> Result<()> {
        let Some(epsilon) = settings::tolerance() else { return Ok(()) };
        let holds = match self.flags.get(property.flag()) {
            Some(known) => known,
            None if self.deployment.distributed => ranks::all(property.holds(elements, self.form(), epsilon))?,
            None => property.holds(elements, self.form(), epsilon),
        };
        self.flags.set(property.flag(), holds);
        if holds { Ok(()) } else { Err(property.lacking(epsilon)) }
    }
}

impl matrix::Sealed for Operator {}

impl Matrix for Operator {
    fn form(&self) -> Form {
        if self.kind.bits_per_qubit() == 1 { Form::Diagonal } else { Form::Dense }
    }

    fn elements(&self) -> &[Amp] {
        self.stored.host()
    }

    fn size(&self) -> u64 {
        1 << (self.num_qubits * self.kind.bits_per_qubit())
    }

    fn operand(&self, reader: Place) -> Operand<'_> {
        self.stored.operand(reader)
    }

    fn require_unitary(&self) -> Result<()> {
        self.require(Property::Unitary, self.elements())
    }

    fn require_finite_power(&self, exponent: C64) -> Result<()> {
        if exponent.im == 0.0 && exponent.re < 0.0 { self.require(Property::NonZero, self.elements()) } else { Ok(()) }
    }
}

impl Register {
    /// Applies a Kraus map, which must preserve the trace, or any superoperator.
    pub fn mix_channel(&mut self, targets: &[i32], channel: &Operator) -> Result<()> {
        let kind = channel.kind;
        ensure!(kind.bits_per_qubit() == 4, "A channel is a KrausMap or a SuperOp, not a {kind:?}.");
        self.require_channels()?;
        self.targets(targets)?;
        if kind == Kind::KrausMap {
            channel.require(Property::TracePreserving { num_rows: 1 << channel.num_qubits }, &channel.kraus)?;
            // Until then its superoperator is zero, on the CPU too.
            channel.require_synced()?;
            if !self.is_density() {
                return self.draw_from_matrices(targets, channel.num_qubits, &channel.kraus);
            }
        }
        self.apply_superoperator(targets, channel)
    }

    /// The expectation of a power of a Hermitian diagonal on all qubits.
    pub fn hermitian_diagonal_expectation(&mut self, diagonal: &Operator, exponent: f64) -> Result<f64> {
        diagonal.require(Property::Hermitian, diagonal.elements())?;
        if exponent.fract() != 0.0 {
            diagonal.require(Property::NonNegative, diagonal.elements())?;
        }
        diagonal.require_finite_power(exponent.into())?;
        self.diagonal_expectation(diagonal, exponent)
    }
}
