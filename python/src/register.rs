//! State vectors and density matrices. Threads take turns at one, and wait without the GIL.

use crate::call::{call, hear_program, panicked, start};
use crate::observable::Observable;
use crate::program::Program;
use bequest::error::Result;
use bequest::precision::C64;
use bequest::sim::gradient::Observable::{Sparse, Sum};
use bequest::sim::{self, Dimensions, PauliTerm, Side, checkpoint, pauli, require_memory};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(frozen, module = "bequest._core")]
pub struct Register {
    register: Mutex<sim::Register>,
    #[pyo3(get)]
    num_qubits: u32,
    #[pyo3(get)]
    is_density: bool,
    #[pyo3(get)]
    on_gpu: bool,
}

impl From<sim::Register> for Register {
    fn from(register: sim::Register) -> Self {
        let Dimensions { num_qubits, is_density } = register.dimensions();
        Self { num_qubits, is_density, on_gpu: register.deployment().gpu, register: register.into() }
    }
}

impl Register {
    fn lock(&self) -> Result<MutexGuard<'_, sim::Register>> {
        self.register.lock().map_err(|_| panicked())
    }

    fn with<T: Send>(&self, py: Python, body: impl FnOnce(&mut sim::Register) -> Result<T> + Send) -> PyResult<T> {
        call(py, || body(&mut *self.lock()?))
    }

    /// `body` gets None if `other` is this register.
    fn with_other<T: Send>(
        &self,
        py: Python,
        other: &Self,
        body: fn(&mut sim::Register, Option<&mut sim::Register>) -> Result<T>,
    ) -> PyResult<T> {
        // Locks are taken in order of address, so that two threads cannot each hold one.
        call(py, || match std::ptr::from_ref(self).cmp(&std::ptr::from_ref(other)) {
            std::cmp::Ordering::Equal => body(&mut *self.lock()?, None),
            std::cmp::Ordering::Less => body(&mut *self.lock()?, Some(&mut *other.lock()?)),
            std::cmp::Ordering::Greater => {
                other.lock().and_then(|mut other| body(&mut *self.lock()?, Some(&mut other)))
            }
        })
    }
}

#[pymethods]
impl Register {
    #[new]
    fn new(py: Python, num_qubits: i32, is_density: bool, gpu: Option<bool>) -> PyResult<Self> {
        call(py, || sim::Register::new(Dimensions::new(num_qubits, is_density)?, start(gpu)?).map(Self::from))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf, gpu: Option<bool>) -> PyResult<Self> {
        call(py, || checkpoint::load_as(&path, start(gpu)?).map(Self::from))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.with(py, |register| checkpoint::save(register, &path))
    }

    fn seed(&self, py: Python, words: Vec<u32>) -> PyResult<()> {
        self.with(py, |register| {
            register.seed(&words);
            Ok(())
        })
    }

    fn duplicate(&self, py: Python) -> PyResult<Self> {
        self.with(py, |register| register.duplicate().map(Self::from))
    }

    fn reduced(&self, py: Python, qubits: Vec<i32>) -> PyResult<Self> {
        self.with(py, |register| register.reduced(&qubits, true).map(Self::from))
    }

    fn init_classical(&self, py: Python, basis_state: i64) -> PyResult<()> {
        self.with(py, |register| register.init_classical(basis_state))
    }

    fn init_amplitudes(&self, py: Python, amplitudes: PyReadonlyArray1<C64>) -> PyResult<()> {
        let amplitudes = amplitudes.as_slice()?;
        self.with(py, |register| register.init_amplitudes(amplitudes))
    }

    fn set(&self, py: Python, stored: PyReadonlyArray1<C64>) -> PyResult<()> {
        let stored = stored.as_slice()?;
        self.with(py, |register| register.set(0, stored))
    }

    fn get<'py>(&self, py: Python<'py>, start: i64, count: i64) -> PyResult<Array<'py, C64>> {
        let stored = self.with(py, |register| {
            register.span(start, count)?;
            let mut stored = zeros(count as usize)?;
            register.get(start, &mut stored).map(|()| stored)
        });
        Ok(stored?.into_pyarray(py))
    }

    fn run<'py>(&self, py: Python<'py>, program: &Program, parameters: Vec<f64>) -> PyResult<Array<'py, u8>> {
        Ok(self.with(py, |register| register.run(&program.0, &parameters, &mut hear_program))?.into_pyarray(py))
    }

    fn sample_program<'py>(
        &self,
        py: Python<'py>,
        program: &Program,
        parameters: Vec<f64>,
        shots: usize,
    ) -> PyResult<Array<'py, u8>> {
        let bits = self.with(py, |register| register.sample_program(&program.0, &parameters, shots, &mut hear_program));
        Ok(bits?.into_pyarray(py))
    }

    fn sample<'py>(&self, py: Python<'py>, qubits: Vec<i32>, shots: usize) -> PyResult<Array<'py, u64>> {
        let outcomes = self.with(py, |register| {
            let (qubits, mut outcomes) = (register.targets(&qubits)?, zeros(shots)?);
            register.sample(&qubits, &mut outcomes).map(|()| outcomes)
        });
        Ok(outcomes?.into_pyarray(py))
    }

    fn probabilities<'py>(&self, py: Python<'py>, qubits: Vec<i32>) -> PyResult<Array<'py, f64>> {
        Ok(self.with(py, |register| register.probabilities(&qubits))?.into_pyarray(py))
    }

    fn measure(&self, py: Python, qubit: i32) -> PyResult<u64> {
        self.with(py, |register| Ok(register.measure(qubit)?.outcome))
    }

    fn force(&self, py: Python, qubit: i32, outcome: i32) -> PyResult<f64> {
        self.with(py, |register| register.force(&[qubit], &[outcome]))
    }

    fn purity(&self, py: Python) -> PyResult<f64> {
        self.with(py, sim::Register::purity)
    }

    fn inner_product(&self, py: Python, other: &Self) -> PyResult<C64> {
        self.with_other(py, other, sim::Register::inner_product)
    }

    fn fidelity(&self, py: Python, other: &Self) -> PyResult<f64> {
        self.with_other(py, other, sim::Register::fidelity)
    }

    fn expectations<'py>(&self, py: Python<'py>, observables: Vec<Observable>) -> PyResult<Array<'py, f64>> {
        let values = self.with(py, |register| {
            let checked = observables.iter().map(|each| each.checked(register)).collect::<Result<Vec<_>>>()?;
            let sums: Vec<_> =
                checked.iter().filter_map(|each| if let Sum(sum) = each { Some(*sum) } else { None }).collect();
            let mut of_sums = register.expectations(&sums)?.into_iter();
            let value = |observable| match observable {
                Sum(_) => Ok(of_sums.next().expect("each sum has a value")),
                Sparse(matrix) => register.sparse_expectation(matrix),
            };
            checked.into_iter().map(value).collect::<Result<Vec<_>>>()
        });
        Ok(values?.into_pyarray(py))
    }

    fn variance(&self, py: Python, observable: Observable) -> PyResult<f64> {
        self.with(py, |register| match observable.checked(register)? {
            Sum(sum) => variance(register, sum),
            Sparse(matrix) => register.sparse_variance(matrix),
        })
    }

    fn start_recording(&self, py: Python) -> PyResult<()> {
        self.with(py, sim::Register::start_recording)
    }

    fn stop_recording(&self, py: Python) -> PyResult<()> {
        self.with(py, sim::Register::stop_recording)
    }

    fn differentiate<'py>(
        &self,
        py: Python<'py>,
        observables: Vec<Observable>,
    ) -> PyResult<Vec<(f64, Array<'py, f64>)>> {
        let rows = self.with(py, |register| {
            let checked = observables.iter().map(|each| each.checked(register)).collect::<Result<Vec<_>>>()?;
            register.differentiate(&checked)
        });
        Ok(rows?.into_iter().map(|(value, gradient)| (value, gradient.into_pyarray(py))).collect())
    }

    fn differentiate_weighted<'py>(
        &self,
        py: Python<'py>,
        terms: Vec<(f64, Observable)>,
    ) -> PyResult<(f64, Array<'py, f64>)> {
        let (value, gradient) = self.with(py, |register| {
            let checked = terms.iter().map(|(weight, observable)| Ok((*weight, observable.checked(register)?)));
            let checked = checked.collect::<Result<Vec<_>>>()?;
            register.differentiate_weighted(&checked)
        })?;
        Ok((value, gradient.into_pyarray(py)))
    }
}

fn zeros<T: Clone + Default>(len: usize) -> Result<Vec<T>> {
    require_memory(len as u128 * size_of::<T>() as u128).map(|()| vec![T::default(); len])
}

/// ⟨D²⟩ for the deviation D = H - ⟨H⟩. Taken as ⟨H²⟩ - ⟨H⟩², it would cancel near an eigenstate.
fn variance(register: &mut sim::Register, sum: &[PauliTerm]) -> Result<f64> {
    let shift = PauliTerm { coefficient: (-register.expectation(sum)?).into(), ..pauli::unit(0, 0) };
    let deviation = [sum, &[shift]].concat();
    let mut image = register.duplicate()?;
    image.multiply_by_sum(Side::Left, &deviation, &mut register.duplicate()?)?;
    if image.is_density() { Ok(image.complex_expectation(&deviation)?.re.max(0.0)) } else { image.total_probability() }
}
