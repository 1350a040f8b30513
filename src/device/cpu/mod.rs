//! The device for host memory: SIMD kernels, and the threads that run them.

#[cfg(test)]
mod formula_tests;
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

use super::work::parts;
use super::{Amps, Assignment, Device, Fill, Operand, Reduction, Shot, Storage, Transfer, Work};
use crate::error::{Error, Place, Result};
use crate::op::{Action, Op, PauliTerm};
use crate::plan::Shape;
use crate::plan::exchange::Split;
use crate::plan::pauli_sum::bytes_to_plan;
use crate::precision::{Amp, ONE, ZERO};
use crate::qubits::Pattern;
use crate::sys::memory::{self, HostAmps};
use crate::sys::pool::{self, Team};
use state::{HostState, Shared};

/// Fails if `OMP_NUM_THREADS` or `QUEST_SIMD` holds something that it may not.
pub fn check_environment() -> Result<()> {
    pool::check_environment().and(simd::check_environment())
}

pub struct CpuDevice {
    state: HostState,
    /// None if the amplitudes are the caller's.
    _memory: Option<HostAmps>,
}

impl CpuDevice {
    /// Every amplitude is zero.
    pub fn allocate(num_qubits: u32, threaded: bool) -> Result<Self> {
        let _turn = memory::allocation_turn(num_qubits);
        let memory = HostAmps::zeroed(num_qubits)?;
        // SAFETY: the device keeps the memory.
        let state = unsafe { Self::borrow(memory.address(), num_qubits, threaded) }.state;
        // Until the pages are written they belong to no NUMA node, and the next allocation would count them as free.
        // The heap has written those of a small state already.
        if memory::bytes_of(num_qubits) >= 2 << 20 {
            overwrite::fill(&state, &Fill::Constant(ZERO));
        }
        Ok(Self { state, _memory: Some(memory) })
    }

    /// Works on the caller's own amplitudes.
    ///
    /// # Safety
    /// 2^num_qubits amplitudes must stay valid at `amps` for the device's life, and be left alone during its calls.
    pub unsafe fn borrow(amps: *mut Amp, num_qubits: u32, threaded: bool) -> Self {
        let (team, level) = (Team::new(threaded), simd_level().within(num_qubits));
        Self { state: HostState { amps: Shared(amps), num_qubits, team, level }, _memory: None }
    }

    /// The address of `count` amplitudes.
    fn range(&self, start: u64, count: usize) -> *mut Amp {
        assert!(start <= self.state.len() && count as u64 <= self.state.len() - start);
        self.state.amps.at(start)
    }
}

fn run_alone(state: &HostState, op: &Op) {
    /// AMD's level 1 caches cannot hold two lines at once whose addresses differ only from this bit up.
    const ALIASED: u64 = (1 << 28) / size_of::<Amp>() as u64;
    assert!(op.touched() < state.len());
    let moved = op.moved();
    if let Some(halves) = odd_halves(op).filter(|_| state.num_qubits >= 10) {
        return halves.iter().for_each(|half| gate::apply(state, half));
    }
    let thrashes = moved >= ALIASED && moved.count_ones() <= 2 && op.controls.mask == 0;
    if thrashes && !matches!(op.action, Action::Swap(..)) { tile::run_alone(state, op) } else { gate::apply(state, op) }
}

/// An Op that scales only where two qubits differ, as dephasing does, as two that visit nothing else.
fn odd_halves(op: &Op) -> Option<[Op; 2]> {
    let Action::Pauli { identity, term: PauliTerm { x: 0, z, coefficient } } = op.action else { return None };
    let (lower, action) = (z & z.wrapping_neg(), || Action::scaling(identity - coefficient));
    let half = |value| Op { controls: op.controls.and(Pattern { mask: z, value }), action: action() };
    (identity + coefficient == ONE && z.count_ones() == 2).then(|| [lower, z ^ lower].map(half))
}

fn on_host<'a>(operand: &'a Operand) -> Result<&'a [Amp]> {
    match &operand.amps {
        Amps::Host(amps) => Ok(amps),
        Amps::Gpu(_) => Err(Error::Device("A CPU register cannot read amplitudes that are in GPU memory.".into())),
    }
}

impl Device for CpuDevice {
    fn storage(&self) -> Storage {
        let (split, host) = (Split::whole(self.state.num_qubits), self.state.amps.at(0));
        Storage { place: Place::Host, split, host, device: std::ptr::null_mut() }
    }

    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Device + '_>> {
        let threaded = self.state.team.size > 1;
        // SAFETY: `range` checks the bounds, and the part borrows `self` exclusively.
        Ok(Box::new(unsafe { Self::borrow(self.range(start, 1 << num_qubits), num_qubits, threaded) }))
    }

    fn lend(&mut self, _: Place) -> Result<Operand<'_>> {
        Ok(Operand::host(self.state.as_slice()))
    }

    fn transfer(&mut self, transfer: Transfer) -> Result<()> {
        let (from, to, count) = match transfer {
            Transfer::Get(start, amps) | Transfer::GetOwn(start, amps) => {
                (self.range(start, amps.len()).cast_const(), amps.as_mut_ptr(), amps.len())
            }
            Transfer::Set(start, amps) => (amps.as_ptr(), self.range(start, amps.len()), amps.len()),
            Transfer::Upload(_) | Transfer::Download(_) => return Ok(()),
        };
        // SAFETY: one side is a slice, and `range` has checked the other.
        unsafe { overwrite::copy(&self.state, from, to, count) };
        Ok(())
    }

    fn shape(&self, moved: u64) -> Option<Shape> {
        tile::shape(&self.state, moved)
    }

    fn run(&mut self, work: Work) -> Result<()> {
        let state = &self.state;
        match work {
            Work::Alone(op) => run_alone(state, op),
            Work::Wide(op) => wide::apply(state, op, on_host(&op.elements)?)?,
            Work::Pass(pass) => tile::run_pass(state, pass),
            Work::Permute(permutation) => tile::permute(state, permutation),
            Work::Encoded(_) | Work::Trade(_) => unreachable!("the CPU has no encoder and no other ranks"),
        }
        Ok(())
    }

    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        let state = &self.state;
        match assignment {
            Assignment::Fill(fill) => overwrite::fill(state, fill),
            Assignment::Sum { own, others } => {
                let others = others.iter().map(|(factor, other)| Ok((*factor, on_host(other)?)));
                overwrite::combine(state, own, &others.collect::<Result<Vec<_>>>()?);
            }
            Assignment::OuterProduct { own, factor, rows, columns } => {
                overwrite::add_outer_product(state, own, factor, on_host(rows)?, on_host(columns)?);
            }
            Assignment::AddImage(source, sum) => {
                memory::require(bytes_to_plan(&[sum]))?;
                pauli_sum::add_image(state, on_host(source)?, sum);
            }
            Assignment::AddSparseImage(source, matrix) => sparse::add_image(state, on_host(source)?, matrix),
            Assignment::BinSums { source, over, bins } => reduce::set_to_bin_sums(state, on_host(source)?, over, bins),
        }
        Ok(())
    }

    fn reduce(&mut self, reduction: Reduction) -> Result<Vec<f64>> {
        let state = &self.state;
        Ok(parts(&[match reduction {
            Reduction::Bins { over, bins, measure } => {
                memory::require((size_of::<f64>() as u128) << bins.len())?;
                return Ok(reduce::bin_sums(state, over, bins, measure));
            }
            Reduction::Expectations(sums) => {
                memory::require(bytes_to_plan(sums))?;
                return Ok(parts(&pauli_sum::expectations(state, sums)));
            }
            Reduction::AfterPass(pass, bins) => return Ok(tile::run_pass_summing(state, pass, bins)),
            Reduction::Weighted { over, measure, weights, exponent } => {
                reduce::weighted_sum(state, over, measure, on_host(weights)?, exponent)
            }
            Reduction::Image(over, sum) => reduce::image_sum(state, over, sum),
            Reduction::Overlap(other) => reduce::inner_product(state, on_host(other)?),
            Reduction::Distance(factor, other) => reduce::distance_squared(state, factor, on_host(other)?).into(),
            Reduction::Sandwich { rows, columns } => reduce::sandwich(state, on_host(rows)?, on_host(columns)?),
            Reduction::SparseTrace(matrix) => sparse::trace(state, matrix),
        }]))
    }

    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
        sampling::locate(&self.state, block_qubits, shots)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
