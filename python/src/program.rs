//! Whole circuits, from instructions or from OpenQASM.

use crate::call::{call, exception};
use crate::instructions::Reader;
use bequest::sim::program::{self, Builder};
use pyo3::prelude::*;
use pyo3::types::PyList;
use std::path::PathBuf;

#[pyclass(module = "bequest._core")]
pub struct Program(pub program::Program);

#[pymethods]
impl Program {
    #[new]
    #[pyo3(signature = (instructions, num_qubits, num_bits = 0, num_parameters = 0))]
    fn new(instructions: &Bound<PyList>, num_qubits: usize, num_bits: usize, num_parameters: usize) -> PyResult<Self> {
        let builder = Builder::new(num_qubits, num_bits, num_parameters).map_err(exception)?;
        Reader::read(builder, instructions).map(Self)
    }

    #[staticmethod]
    fn from_qasm(py: Python, text: &str) -> PyResult<Self> {
        call(py, || program::Program::from_qasm(text)).map(Self)
    }

    #[staticmethod]
    fn from_qasm_file(py: Python, path: PathBuf) -> PyResult<Self> {
        call(py, || program::Program::from_qasm_file(&path)).map(Self)
    }

    #[staticmethod]
    fn is_standard_gate(name: &str) -> bool {
        program::is_standard_gate(name)
    }

    #[getter]
    fn num_qubits(&self) -> usize {
        self.0.num_qubits()
    }

    #[getter]
    fn parameter_names(&self) -> Vec<String> {
        self.0.parameter_names().to_vec()
    }

    #[getter]
    fn bit_registers(&self) -> Vec<(String, usize, usize)> {
        self.0.bit_registers().iter().map(|(name, bits)| (name.clone(), bits.start, bits.end)).collect()
    }

    fn measure_all(&mut self) -> PyResult<bool> {
        self.0.measure_all().map_err(exception)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}
