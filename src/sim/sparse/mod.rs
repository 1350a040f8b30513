//! Sparse matrices as observables. With several ranks, each keeps only its own rows.

mod build;

pub use build::{GivenRows, count_elements};

use super::{Register, environment, pauli, ranks, settings};
use crate::device::sparse::{Csr, CsrBlock, Sparse};
use crate::device::{Assignment, Device, Fill, Measure, Operand, Reduction};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{Amp, ONE, ZERO};
use crate::qubits::Pattern;
use crate::sys::memory;
use crate::sys::pool::Team;
use build::Built;
use std::ops::Range;

const MAX_QUBITS: i32 = 58;

/// How many rows a matrix has, and which of them this rank keeps.
#[derive(Clone, Debug)]
pub struct RowShare {
    pub(crate) num_qubits: u32,
    pub(crate) own: Range<u64>,
}

impl RowShare {
    /// A matrix with fewer rows than there are ranks is kept whole by each.
    pub fn new(num_qubits: i32) -> Result<Self> {
        ensure!(
            (1..=MAX_QUBITS).contains(&num_qubits),
            "Invalid number of qubits ({num_qubits}): a SparseMatr has from 1 to {MAX_QUBITS}."
        );
        let (environment, num_rows) = (environment::current()?, 1 << num_qubits);
        let (rank, share) = (u64::from(environment.rank), num_rows / u64::from(environment.num_ranks));
        let own = if share == 0 { 0..num_rows } else { rank * share..(rank + 1) * share };
        Ok(Self { num_qubits: num_qubits as u32, own })
    }

    pub fn with_rows_on_every_rank(num_qubits: i32) -> Result<Self> {
        let (layout, ranks) = (Self::new(num_qubits)?, environment::current()?.num_ranks);
        let rows = layout.num_rows();
        ensure!(rows >= ranks.into(), "{rows} rows cannot be shared among {ranks} nodes. Use createSparseMatr.");
        Ok(layout)
    }

    pub fn num_rows(&self) -> u64 {
        1 << self.num_qubits
    }

    pub fn num_own_rows(&self) -> u64 {
        self.own.end - self.own.start
    }

    pub fn is_distributed(&self) -> bool {
        self.num_own_rows() < self.num_rows()
    }

    /// Each rank's `value`, or just this one's if the matrix is not distributed.
    fn gather<T: bytemuck::Pod>(&self, value: T) -> Result<Vec<T>> {
        if self.is_distributed() { ranks::gather(value) } else { Ok(vec![value]) }
    }
}

pub struct SparseMatrix {
    pub(crate) layout: RowShare,
    pub(crate) num_elements: u64,
    own: Sparse,
    /// The size of the part that is not Hermitian, relative to the whole or to 1, whichever is greater.
    asymmetry: f64,
}

impl SparseMatrix {
    /// `given` supplies at least this rank's rows. It is only asked once their offsets are known to fit in memory.
    pub fn from_rows<'a>(layout: RowShare, given: impl FnOnce() -> Result<GivenRows<'a>>) -> Result<Self> {
        Self::new(&layout, |team| build::from_rows(team, layout.num_qubits, layout.own.clone(), given()?))
    }

    pub fn from_sum(layout: RowShare, terms: Vec<PauliTerm>) -> Result<Self> {
        pauli::require_within(&terms, layout.num_qubits)?;
        Self::new(&layout, |team| build::from_sum(team, layout.num_qubits, layout.own.clone(), terms))
    }

    fn new(layout: &RowShare, build: impl FnOnce(Team) -> Result<Built>) -> Result<Self> {
        let team = Team::new(environment::current()?.deployment.threaded);
        let built = memory::require(Csr::size(layout.num_own_rows(), 0)).and_then(|()| build(team));
        let Built { blocks, skew, norm_squared } = ranks::agree(built)?;
        let count = blocks.iter().map(|block| block.csr.num_elements).sum::<usize>() as f64;
        let of_ranks = layout.gather([count, skew, norm_squared])?;
        let [count, skew, norm_squared] = [0, 1, 2].map(|part| of_ranks.iter().map(|sums| sums[part]).sum::<f64>());
        Ok(Self {
            layout: layout.clone(),
            num_elements: count as u64,
            own: Sparse { num_qubits: layout.num_qubits, blocks },
            asymmetry: skew.abs() / norm_squared.sqrt().max(1.0),
        })
    }

    pub fn num_qubits(&self) -> u32 {
        self.layout.num_qubits
    }

    /// Over all ranks, once repeated columns are added up and zeros dropped.
    pub fn num_elements(&self) -> u64 {
        self.num_elements
    }

    pub(super) fn own_bytes(&self) -> u128 {
        self.own.blocks.iter().map(|block| Csr::size(block.csr.side, block.csr.num_elements as u128)).sum()
    }

    /// The row, the column and the value of this rank's elements, in order.
    pub fn own_elements(&self) -> impl Iterator<Item = (u64, u64, Amp)> {
        (0..self.layout.num_own_rows()).flat_map(move |row| {
            let mut elements = Vec::new();
            for CsrBlock { column: first, csr, .. } in &self.own.blocks {
                elements.extend(csr.rows().elements(row).map(|(column, value)| (first + column, value)));
            }
            elements.sort_by_key(|&(column, _)| column);
            elements.into_iter().map(move |(column, value)| (self.layout.own.start + row, column, value))
        })
    }

    pub fn require_hermitian(&self) -> Result<()> {
        let Some(epsilon) = settings::tolerance() else { return Ok(()) };
        ensure!(
            self.asymmetry <= epsilon,
            "The SparseMatr is not Hermitian: it differs from its adjoint by about {:.0e} of its size, which exceeds \
             the validation epsilon, {epsilon:e}.",
            self.asymmetry
        );
        Ok(())
    }

    pub fn require_size_of(&self, register: &Register) -> Result<()> {
        let (own, wanted) = (self.layout.num_qubits, register.num_qubits());
        ensure!(own == wanted, "The SparseMatr has {own} qubits and the Qureg has {wanted}, but they must be equal.");
        Ok(())
    }

    /// Whether each rank holds all of `state`, and so can do only its own rows' part of the work.
    fn falls_short_on(&self, state: &dyn Device) -> bool {
        self.layout.is_distributed() && state.storage().split.local_qubits == state.num_qubits()
    }

    /// Turns `zeros` into this matrix times `source`.
    pub(super) fn complete_image(&self, zeros: &mut dyn Device, source: &Operand) -> Result<()> {
        let added = zeros.assign(Assignment::AddSparseImage(source, &self.own));
        if !self.falls_short_on(zeros) {
            return added;
        }
        ranks::agree(added.and_then(|()| memory::require(memory::bytes_of(self.layout.num_qubits + 1))))?;
        let mut own = memory::filled(Amp::ZERO, self.layout.num_own_rows() as usize)?;
        (0..1 << zeros.num_qubits()).step_by(self.layout.num_rows() as usize).try_for_each(|vector| {
            ranks::agree(zeros.get(vector + self.layout.own.start, &mut own))?;
            zeros.set(vector, &ranks::concatenate(&own)?)
        })
    }

    /// Tr(Mρ)
    fn trace_with(&self, density: &mut dyn Device) -> Result<f64> {
        let trace = density.sum(Reduction::SparseTrace(&self.own)).map(|trace| trace.re);
        if self.falls_short_on(density) { Ok(ranks::gather(ranks::agree(trace)?)?.iter().sum()) } else { trace }
    }
}

pub(super) fn norm_squared(state: &mut dyn Device) -> Result<f64> {
    Ok(state.expectations(&[&[pauli::unit(0, 0)]])?[0].re)
}

impl Register {
    /// A new state, which is this one multiplied from the left.
    fn sparse_image(&mut self, matrix: &SparseMatrix) -> Result<Box<dyn Device>> {
        matrix.require_size_of(self)?;
        self.catch_up()?;
        let image = self.deployment().allocate(self.dimensions().index_bits());
        let mut image = if matrix.layout.is_distributed() { ranks::agree(image) } else { image }?;
        image.fill(&Fill::Constant(ZERO))?;
        matrix.complete_image(&mut *image, &self.lend(self.place())?)?;
        Ok(image)
    }

    /// The expectation, given the image.
    fn sparse_mean(&mut self, matrix: &SparseMatrix, image: &mut dyn Device) -> Result<f64> {
        if self.is_density() {
            return self.sparse_expectation(matrix);
        }
        Ok(image.sum(Reduction::Overlap(&self.lend(self.place())?))?.re)
    }

    pub fn sparse_expectation(&mut self, matrix: &SparseMatrix) -> Result<f64> {
        matrix.require_size_of(self).and(matrix.require_hermitian())?;
        if self.is_density() {
            return self.read(|state| matrix.trace_with(state));
        }
        self.sparse_image(matrix).and_then(|mut image| self.sparse_mean(matrix, &mut *image))
    }

    /// ⟨D²⟩ for the deviation D = M - ⟨M⟩. Taken as ⟨M²⟩ - ⟨M⟩², it would cancel near an eigenstate.
    pub fn sparse_variance(&mut self, matrix: &SparseMatrix) -> Result<f64> {
        matrix.require_hermitian()?;
        let mut image = self.sparse_image(matrix)?;
        let (expectation, total) = (self.sparse_mean(matrix, &mut *image)?, self.total_probability()?);
        let mean = if total == 0.0 { 0.0 } else { expectation / total };
        if !self.is_density() {
            // |Mψ - mean·ψ|²
            return Ok(image.reduce(Reduction::Distance(mean.into(), &self.lend(self.place())?))?[0]);
        }
        // With X = Dρ, this is Tr(MX) - mean·Tr(X).
        image.combine(ONE, &[((-mean).into(), self.lend(self.place())?)])?;
        let over = &self.basis_states(Pattern::ANY);
        let trace = image.reduce(Reduction::Bins { over, bins: &[], measure: Measure::Value })?[0];
        Ok((matrix.trace_with(&mut *image)? - mean * trace).clamp(0.0, f64::INFINITY))
    }

    pub fn multiply_by_sparse(&mut self, matrix: &SparseMatrix) -> Result<()> {
        let (mut image, place) = (self.sparse_image(matrix)?, self.place());
        self.modify("a multiplication", |state| state.combine(ZERO, &[(ONE, image.lend(place)?)]))
    }
}
