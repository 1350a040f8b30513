//! What a device must do to hold a state: keep amplitudes, run a sweep that it is handed, and take sums.
//!
//! A device knows nothing of queues, gates or density matrices. The elements of a large operator live in one too. Sums
//! are taken in fp64 and in a fixed order, so a run repeats bit for bit.

pub(crate) mod cluster;
pub(crate) mod cpu;
pub(crate) mod gpu;
mod mirror;
mod operand;
pub mod sparse;
mod work;

pub use crate::coset::{Coset, span_member};
pub use cpu::{CpuDevice, check_environment, simd_level};
pub use gpu::{
    Availability, GpuDevice, Info as GpuInfo, count as count_gpus, info as gpu_info, probe as probe_gpu,
    take_unreported as take_gpu_failure, wait_for_device as wait_for_gpu,
};
pub use mirror::Mirror;
pub use operand::{Amps, DeviceSlice, Operand};
pub use work::{Assignment, Encoded, Encoder, Fill, Measure, Reduction, Shot, Transfer, WideForm, WideOp, Work};

use crate::error::{Place, Result};
use crate::op::PauliTerm;
use crate::plan::Shape;
use crate::plan::exchange::Split;
use crate::precision::{Amp, C64, ONE, ZERO};

/// Callers have checked every qubit, index and size. A method that takes an [`Operand`] is done with it on return.
pub trait Device: Send {
    fn storage(&self) -> Storage;

    /// The 2^num_qubits amplitudes from `start` (a multiple of that length), borrowed as a device of their own.
    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Device + '_>>;

    /// The lower or upper half of every rank's amplitudes, borrowed as a state of one qubit fewer.
    fn half(&mut self, upper: bool) -> Result<Box<dyn Device + '_>> {
        let num_qubits = self.storage().split.num_qubits - 1;
        self.part(u64::from(upper) << num_qubits, num_qubits)
    }

    /// Lends this rank's amplitudes, with all work on them finished, to a device whose own are at `reader`.
    fn lend(&mut self, reader: Place) -> Result<Operand<'_>>;

    fn transfer(&mut self, transfer: Transfer) -> Result<()>;

    /// What to plan for, if tiles must hold the `moved` qubits. None if this rank's amplitudes are too few for a plan.
    fn shape(&self, moved: u64) -> Option<Shape>;

    /// A device that outruns the thread which plans for it offers a way to prepare its passes on another.
    fn encoder(&self) -> Option<Encoder> {
        None
    }

    /// A GPU may still be working on return.
    fn run(&mut self, work: Work) -> Result<()>;

    fn assign(&mut self, assignment: Assignment) -> Result<()>;

    fn reduce(&mut self, reduction: Reduction) -> Result<Vec<f64>>;

    /// The index at which each of the sorted `shots` lands, in blocks of 2^block_qubits that no two ranks share.
    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>>;

    /// Waits for all work, and reports any failure in it.
    fn finish(&mut self) -> Result<()>;

    /// Meets the other ranks, who must bring the same `topic`. Gives the least of each count, or any rank's failure.
    fn meet(&mut self, _topic: &[u64], counts: [usize; 2]) -> Result<[usize; 2]> {
        Ok(counts)
    }
}

/// Where the amplitudes are. This stays the same for a device's life.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    pub place: Place,
    pub split: Split,
    /// The amplitudes, or their host mirror.
    pub host: *mut Amp,
    /// Null without a GPU.
    pub device: *mut Amp,
}

// SAFETY: following the addresses is unsafe, and whoever does so says why they may.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

/// Short forms of the commonest requests.
impl dyn Device + '_ {
    pub fn num_qubits(&self) -> u32 {
        self.storage().split.num_qubits
    }

    pub fn get(&mut self, start: u64, amps: &mut [Amp]) -> Result<()> {
        self.transfer(Transfer::Get(start, amps))
    }

    pub fn set(&mut self, start: u64, amps: &[Amp]) -> Result<()> {
        self.transfer(Transfer::Set(start, amps))
    }

    pub fn fill(&mut self, fill: &Fill) -> Result<()> {
        self.assign(Assignment::Fill(fill))
    }

    pub fn combine(&mut self, own: C64, others: &[(C64, Operand)]) -> Result<()> {
        self.assign(Assignment::Sum { own, others })
    }

    pub fn copy_from(&mut self, source: &Operand) -> Result<()> {
        self.combine(ZERO, &[(ONE, source.clone())])
    }

    /// A reduction that gives one complex number.
    pub fn sum(&mut self, reduction: Reduction) -> Result<C64> {
        self.reduce(reduction).map(|parts| C64::new(parts[0], parts[1]))
    }

    pub fn expectations(&mut self, sums: &[&[PauliTerm]]) -> Result<Vec<C64>> {
        self.reduce(Reduction::Expectations(sums)).map(|parts| bytemuck::cast_slice(&parts).to_vec())
    }
}
