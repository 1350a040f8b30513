//! Pauli sums and sparse matrices.

use crate::call::{call, start};
use bequest::error::Result;
use bequest::precision::C64;
use bequest::sim::parse::{self, ParsedSum, QubitZero};
use bequest::sim::pauli::{self, Paulis};
use bequest::sim::sparse::{self, GivenRows, RowShare};
use bequest::sim::{self, Register, gradient};
use bequest::{ensure, invalid};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use std::path::PathBuf;

/// Letters, the qubit of each, and a coefficient.
type Term = (String, Vec<i32>, C64);

#[pyclass(frozen, module = "bequest._core")]
pub struct PauliSum(pub sim::PauliSum);

#[pymethods]
impl PauliSum {
    #[new]
    fn new(py: Python, terms: Vec<Term>) -> PyResult<Self> {
        call(py, || sim::PauliSum::new(terms.iter().map(weighted_string).collect::<Result<Vec<_>>>()?.into_iter()))
            .map(Self)
    }

    #[staticmethod]
    fn parse(py: Python, text: &str, reverse: bool) -> PyResult<Self> {
        call(py, || {
            let ParsedSum { strings, coefficients } = parse::sum_from_bytes(text.as_bytes(), order(reverse))?;
            sim::PauliSum::new(strings.into_iter().zip(coefficients)).map(Self)
        })
    }

    #[staticmethod]
    fn from_file(py: Python, path: PathBuf, reverse: bool) -> PyResult<Self> {
        call(py, || sim::PauliSum::from_file(&path, order(reverse))).map(Self)
    }

    fn terms(&self) -> Vec<Term> {
        let term = |(string, weight): (Paulis, C64)| {
            let qubits = (0..string.width()).filter(|&qubit| string.code_at(qubit) != 0);
            let (letters, qubits) = qubits.map(|q| (['I', 'X', 'Y', 'Z'][string.code_at(q)], q as i32)).unzip();
            (letters, qubits, weight)
        };
        self.0.strings().map(term).collect()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }
}

fn order(reverse: bool) -> QubitZero {
    if reverse { QubitZero::Leftmost } else { QubitZero::Rightmost }
}

fn weighted_string((letters, qubits, weight): &Term) -> Result<(Paulis, C64)> {
    ensure!(letters.chars().count() == qubits.len(), "The string {letters:?} needs a qubit for each letter.");
    let codes = letters.chars().map(Paulis::code_of).collect::<Option<Vec<_>>>();
    let codes = codes.ok_or_else(|| invalid!("Invalid Pauli string {letters:?}: use the letters I, X, Y and Z."))?;
    Ok((Paulis::placed(codes.into_iter().zip(qubits.iter().copied()))?, *weight))
}

#[pyclass(frozen, module = "bequest._core")]
pub struct SparseMatrix(sparse::SparseMatrix);

#[pymethods]
impl SparseMatrix {
    #[new]
    fn new(
        py: Python,
        num_qubits: i32,
        offsets: PyReadonlyArray1<i64>,
        columns: PyReadonlyArray1<i64>,
        values: PyReadonlyArray1<C64>,
    ) -> PyResult<Self> {
        let (offsets, columns, values) = (offsets.as_slice()?, columns.as_slice()?, values.as_slice()?);
        call(py, || {
            start(None)?;
            let rows = GivenRows { first_row: 0, offsets, columns, values };
            sparse::SparseMatrix::from_rows(RowShare::new(num_qubits)?, || Ok(rows)).map(Self)
        })
    }
}

#[derive(FromPyObject)]
pub enum Observable {
    Sum(Py<PauliSum>),
    Sparse(Py<SparseMatrix>),
}

impl Observable {
    /// Refuses one that is not Hermitian, or does not fit `register`.
    pub fn checked(&self, register: &Register) -> Result<gradient::Observable<'_>> {
        match self {
            Self::Sum(sum) => {
                let terms = &sum.get().0;
                pauli::require_within(terms, register.num_qubits()).and(pauli::require_hermitian(terms))?;
                Ok(gradient::Observable::Sum(terms))
            }
            Self::Sparse(matrix) => {
                let matrix = &matrix.get().0;
                matrix.require_size_of(register).and(matrix.require_hermitian())?;
                Ok(gradient::Observable::Sparse(matrix))
            }
        }
    }
}
