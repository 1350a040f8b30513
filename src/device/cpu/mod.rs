//! The back end for host memory: SIMD kernels, and the threads that run them.

mod gate;
mod overwrite;
mod pauli_sum;

mod reduce;
mod sampling;
pub mod scratch;
pub mod simd;
mod sparse;
pub mod state;
#[cfg(test)]
mod tests;
mod tile;
mod wide;

pub use simd::simd_level;

use crate::device::sparse::Sparse;
use crate::device::{Amps, Backend, Coset, Fill, Measure, Operand, Shot, Storage, WideOp};
use crate::error::{Error, Place, Result};
use crate::op::{Action, Op, PauliTerm};
use crate::plan::{Shape, Sweep, plan};
use crate::precision::{Amp, C64, ZERO};
use crate::sys::memory::HostAmps;
use crate::sys::pool::{self, Team};
use state::{Shared, State};
use std::ops::Range;

/// Fails if `OMP_NUM_THREADS` or `QUEST_SIMD` holds something that it may not.
pub fn check_environment() -> Result<()> {
    pool::check_environment().and(simd::check_environment())
}

pub struct CpuBackend {
    state: State,
    /// None if the amplitudes are the caller's.
    _memory: Option<HostAmps>,
}

impl CpuBackend {
    /// Every amplitude is zero.
    pub fn allocate(num_qubits: u32, threaded: bool) -> Result<Self> {
        let _turn = crate::sys::memory::allocation_turn(num_qubits);
        let memory = HostAmps::zeroed(num_qubits)?;
        // SAFETY: the back end keeps the memory.
        let state = unsafe { Self::borrow(memory.address(), num_qubits, threaded) }.state;
        // Until the pages are written they belong to no NUMA node, and the next allocation would count them as free.
        overwrite::fill(&state, &Fill::Constant(ZERO));
        Ok(Self { state, _memory: Some(memory) })
    }

    /// Works on the caller's own amplitudes.
    ///
    /// # Safety
    /// 2^num_qubits amplitudes must stay valid at `amps` for the back end's life, and be left alone during its calls.
    pub unsafe fn borrow(amps: *mut Amp, num_qubits: u32, threaded: bool) -> Self {
        let (team, level) = (Team::new(threaded), simd_level().within(num_qubits));
        Self { state: State { amps: Shared(amps), num_qubits, team, level }, _memory: None }
    }

    /// The address of `count` amplitudes.
    fn range(&self, start: u64, count: usize) -> *mut Amp {
        assert!(start <= self.state.len() && count as u64 <= self.state.len() - start);
        self.state.amps.at(start)
    }
}

fn run_alone(state: &State, op: &Op) {
    /// AMD's level 1 caches cannot hold two lines at once whose addresses differ only from this bit up.
    const ALIASED: u64 = (1 << 28) / size_of::<Amp>() as u64;
    let moved = op.moved();
    let thrashes = moved >= ALIASED && moved.count_ones() <= 2 && op.controls.mask == 0;
    if thrashes && !matches!(op.action, Action::Swap(..)) { tile::run_alone(state, op) } else { gate::apply(state, op) }
}

fn run_planned(state: &State, ops: &[Op], shape: Shape) {
    for sweep in plan(ops, state.num_qubits, shape) {
        match sweep {
            Sweep::Alone(op) => run_alone(state, &op),
            Sweep::Pass(pass) => tile::run_pass(state, &pass),
            Sweep::Permute(permutation) => tile::permute(state, &permutation),
        }
    }
}

fn on_host<'a>(operand: &'a Operand) -> Result<&'a [Amp]> {
    match &operand.amps {
        Amps::Host(amps) => Ok(amps),
        Amps::Gpu(_) => Err(Error::Device("A CPU register cannot read amplitudes that are in GPU memory.".into())),
    }
}

impl Backend for CpuBackend {
    fn num_qubits(&self) -> u32 {
        self.state.num_qubits
    }

    fn storage(&self) -> Storage {
        let host = self.state.amps.at(0);
        Storage { place: Place::Host, local_qubits: self.state.num_qubits, host, device: std::ptr::null_mut() }
    }

    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Backend + '_>> {
        let threaded = self.state.team.size > 1;
        // SAFETY: `range` checks the bounds, and the part borrows `self` exclusively.
        Ok(Box::new(unsafe { Self::borrow(self.range(start, 1 << num_qubits), num_qubits, threaded) }))
    }

    fn apply(&mut self, ops: &[Op]) -> Result<()> {
        assert!(ops.iter().all(|op| op.touched() < self.state.len()));
        match tile::shape(&self.state, ops) {
            Some(shape) => run_planned(&self.state, ops, shape),
            None => ops.iter().for_each(|op| run_alone(&self.state, op)),
        }
        Ok(())
    }

    fn apply_wide(&mut self, op: &WideOp) -> Result<()> {
        on_host(&op.elements).map(|elements| wide::apply(&self.state, op, elements))
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    fn fill(&mut self, fill: &Fill) -> Result<()> {
        overwrite::fill(&self.state, fill);
        Ok(())
    }

    fn get(&mut self, start: u64, amps: &mut [Amp]) -> Result<()> {
        // SAFETY: `range` checks the state's side.
        unsafe { overwrite::copy(&self.state, self.range(start, amps.len()), amps.as_mut_ptr(), amps.len()) };
        Ok(())
    }

    fn set(&mut self, start: u64, amps: &[Amp]) -> Result<()> {
        // SAFETY: `range` checks the state's side.
        unsafe { overwrite::copy(&self.state, amps.as_ptr(), self.range(start, amps.len()), amps.len()) };
        Ok(())
    }

    fn upload(&mut self, _: Range<u64>) -> Result<()> {
        Ok(())
    }

    fn download(&mut self, _: Range<u64>) -> Result<()> {
        Ok(())
    }

    fn lend(&mut self, _: Place) -> Result<Operand<'_>> {
        Ok(Operand::host(self.state.as_slice()))
    }

    fn bin_sums(&mut self, over: &Coset, bins: &[u64], measure: Measure) -> Result<Vec<f64>> {
        crate::sys::memory::require((size_of::<f64>() as u128) << bins.len())?;
        Ok(reduce::bin_sums(&self.state, over, bins, measure))
    }

    fn weighted_sum(&mut self, over: &Coset, measure: Measure, weights: &Operand, exponent: C64) -> Result<C64> {
        Ok(reduce::weighted_sum(&self.state, over, measure, on_host(weights)?, exponent))
    }

    fn expectations(&mut self, sums: &[&[PauliTerm]]) -> Result<Vec<C64>> {
        Ok(pauli_sum::expectations(&self.state, sums))
    }

    fn image_sum(&mut self, over: &Coset, sum: &[PauliTerm]) -> Result<C64> {
        Ok(reduce::image_sum(&self.state, over, sum))
    }

    fn inner_product(&mut self, other: &Operand) -> Result<C64> {
        Ok(reduce::inner_product(&self.state, on_host(other)?))
    }

    fn distance_squared(&mut self, other: &Operand) -> Result<f64> {
        Ok(reduce::distance_squared(&self.state, on_host(other)?))
    }

    fn sandwich(&mut self, rows: &Operand, columns: &Operand) -> Result<C64> {
        Ok(reduce::sandwich(&self.state, on_host(rows)?, on_host(columns)?))
    }

    fn combine(&mut self, own: C64, others: &[(C64, Operand)]) -> Result<()> {
        let others = others.iter().map(|(factor, other)| Ok((*factor, on_host(other)?)));
        others.collect::<Result<Vec<_>>>().map(|others| overwrite::combine(&self.state, own, &others))
    }

    fn add_outer_product(&mut self, own: C64, factor: C64, rows: &Operand, columns: &Operand) -> Result<()> {
        overwrite::add_outer_product(&self.state, own, factor, on_host(rows)?, on_host(columns)?);
        Ok(())
    }

    fn add_image(&mut self, source: &Operand, sum: &[PauliTerm]) -> Result<()> {
        on_host(source).map(|source| pauli_sum::add_image(&self.state, source, sum))
    }

    fn add_sparse_image(&mut self, source: &Operand, matrix: &Sparse) -> Result<()> {
        on_host(source).map(|source| sparse::add_image(&self.state, source, matrix))
    }

    fn sparse_trace(&mut self, matrix: &Sparse) -> Result<C64> {
        Ok(sparse::trace(&self.state, matrix))
    }

    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
        Ok(sampling::locate(&self.state, block_qubits, shots))
    }

    fn set_to_bin_sums(&mut self, source: &Operand, over: &Coset, bins: &[u64]) -> Result<()> {
        on_host(source).map(|source| reduce::set_to_bin_sums(&self.state, source, over, bins))
    }
}
