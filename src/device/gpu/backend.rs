//! Amplitudes in GPU memory.

use super::driver::{Buffer, Scratch, Stream};
use super::{ahead, dense, gate, overwrite, pass, pauli_sum, permute, reduce, sampling, sparse};
use crate::device::sparse::Sparse;
use crate::device::{
    Amps, Backend, Coset, Deferred, DeviceSlice, Fill, Measure, Operand, Shot, Storage, WideForm, WideOp,
};
use crate::error::{Place, Result};
use crate::op::{Op, PauliTerm};
use crate::plan::{Sweep, plan};
use crate::precision::{Amp, C64};
use crate::sys::memory::{self, HostAmps, bytes_of};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

const AMP_BYTES: u64 = size_of::<Amp>() as u64;

/// Host operands that can be read in order come over 2^this amplitudes at a time.
const STAGED_QUBITS: u32 = 21;

pub struct GpuBackend {
    /// Declared first, so that its work ends before the memory goes.
    pub(super) stream: Arc<Stream>,
    pub(super) address: u64,
    pub(super) num_qubits: u32,
    mirror: *mut Amp,
    /// None in a view of another back end.
    _memory: Option<(Buffer, HostAmps)>,
}

// SAFETY: `mirror` points into memory that this back end owns, or borrows exclusively.
unsafe impl Send for GpuBackend {}

/// An operand's amplitudes in GPU memory.
pub(super) struct Resident<'a> {
    pub address: u64,
    _copy: Option<Scratch<'a>>,
}

impl GpuBackend {
    /// Every amplitude is zero.
    pub fn allocate(num_qubits: u32) -> Result<Self> {
        let device = super::device()?;
        let stream = Arc::new(Stream::new(device)?);
        let amps = device.allocate(bytes_of(num_qubits))?;
        stream.zero(amps.address, amps.bytes)?;
        let mirror = HostAmps::reserve(num_qubits)?;
        Ok(Self { stream, address: amps.address, num_qubits, mirror: mirror.address(), _memory: Some((amps, mirror)) })
    }

    pub(super) fn len(&self) -> u64 {
        1 << self.num_qubits
    }

    /// The device address of `count` amplitudes.
    fn range(&self, start: u64, count: u64) -> u64 {
        assert!(start <= self.len() && count <= self.len() - start);
        self.address + start * AMP_BYTES
    }

    /// The 2^num_qubits amplitudes from `start`, on the same stream. The view must not outlive `self`.
    pub(super) fn view(&self, start: u64, num_qubits: u32) -> Self {
        let (address, mirror) = (self.range(start, 1 << num_qubits), self.mirror.wrapping_add(start as usize));
        Self { stream: self.stream.clone(), address, num_qubits, mirror, _memory: None }
    }

    /// Copies a host operand to scratch. Finish the stream before an operand's borrow ends.
    pub(super) fn resident(&self, operand: &Operand) -> Result<Resident<'_>> {
        assert_eq!(operand.local_qubits(), operand.num_qubits);
        match &operand.amps {
            Amps::Gpu(slice) => Ok(Resident { address: slice.address, _copy: None }),
            Amps::Host(amps) => {
                self.stream.scratch_from(amps).map(|copy| Resident { address: copy.address, _copy: Some(copy) })
            }
        }
    }

    /// Calls `visit` with views of this back end and the matching addresses in an operand of its size.
    pub(super) fn zip(&self, operand: &Operand, mut visit: impl FnMut(&Self, u64) -> Result<()>) -> Result<()> {
        assert_eq!(operand.num_qubits, self.num_qubits);
        let staged = matches!(operand.amps, Amps::Host(_));
        let qubits = if staged { self.num_qubits.min(STAGED_QUBITS) } else { self.num_qubits };
        (0..self.len()).step_by(1 << qubits).try_for_each(|start| {
            visit(&self.view(start, qubits), self.resident(&operand.part(start, qubits))?.address)
        })
    }

    /// The device address of a range, and its place in the mirror.
    fn mirrored(&self, range: Range<u64>) -> (u64, *mut [Amp]) {
        let count = range.end - range.start;
        let first = self.mirror.wrapping_add(range.start as usize);
        (self.range(range.start, count), std::ptr::slice_from_raw_parts_mut(first, count as usize))
    }

    pub(super) fn run(&self, sweep: Sweep) -> Result<()> {
        match sweep {
            Sweep::Alone(op) => gate::apply(self, &op),
            Sweep::Pass(pass) => pass::launch(self, &pass::encode(self.stream.device, self.num_qubits, &pass)),
            Sweep::Permute(permutation) => permute::run(self, &permutation),
        }
    }

    /// Waits even after a failure, so that no kernel still reads an operand.
    fn finished(&self, started: Result<()>) -> Result<()> {
        started.and(self.stream.finish())
    }
}

/// The bytes of a range of the mirror that have no pages yet.
fn untouched_bytes(amps: *mut [Amp]) -> u128 {
    // SAFETY: sysconf only reads a setting.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let first = amps.cast::<u8>().map_addr(|address| address / page * page);
    let bytes = amps.addr() - first.addr() + amps.len() * size_of::<Amp>();
    let mut present = vec![0u8; bytes.div_ceil(page)];
    // SAFETY: `present` has a byte for each page. If the call fails, every page counts as missing.
    unsafe { libc::mincore(first.cast(), bytes, present.as_mut_ptr().cast()) };
    (present.iter().filter(|&&flags| flags & 1 == 0).count() * page) as u128
}

impl Backend for GpuBackend {
    fn num_qubits(&self) -> u32 {
        self.num_qubits
    }

    fn storage(&self) -> Storage {
        Storage { place: Place::Gpu, local_qubits: self.num_qubits, host: self.mirror, device: self.address as _ }
    }

    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Backend + '_>> {
        Ok(Box::new(self.view(start, num_qubits)))
    }

    fn apply(&mut self, ops: &[Op]) -> Result<()> {
        assert!(ops.iter().all(|op| op.touched() < self.len()));
        if let [op] = ops {
            return gate::apply(self, op);
        }
        plan(ops, self.num_qubits, pass::shape(self.stream.device, self.num_qubits))
            .try_for_each(|sweep| self.run(sweep))
    }

    fn defer(&self, ops: &mut Vec<Op>) -> Option<Deferred> {
        ahead::defer(self, ops)
    }

    fn apply_wide(&mut self, op: &WideOp) -> Result<()> {
        assert!(op.controls.mask | op.targets.mask() < self.len());
        self.finished(match op.form {
            WideForm::Dense { transpose } => dense::apply_wide(self, op, transpose),
            WideForm::Diagonal { exponent } => gate::wide_diagonal(self, op, exponent),
        })
    }

    fn finish(&mut self) -> Result<()> {
        self.stream.finish()
    }

    fn fill(&mut self, fill: &Fill) -> Result<()> {
        overwrite::fill(self, fill)
    }

    fn get(&mut self, start: u64, amps: &mut [Amp]) -> Result<()> {
        self.stream.read(self.range(start, amps.len() as u64), amps)
    }

    fn set(&mut self, start: u64, amps: &[Amp]) -> Result<()> {
        self.stream.write(self.range(start, amps.len() as u64), amps)
    }

    fn upload(&mut self, range: Range<u64>) -> Result<()> {
        let (address, amps) = self.mirrored(range);
        // SAFETY: the range lies in the mirror, which C code leaves alone during a call.
        self.stream.write(address, unsafe { &*amps })
    }

    fn download(&mut self, range: Range<u64>) -> Result<()> {
        let (address, amps) = self.mirrored(range);
        memory::require(untouched_bytes(amps))?;
        // SAFETY: as in `upload`.
        self.stream.read(address, unsafe { &mut *amps })
    }

    fn lend(&mut self, reader: Place) -> Result<Operand<'_>> {
        if reader == Place::Host {
            // The mirror is the caller's, and may hold amplitudes that are yet to be uploaded.
            memory::require(bytes_of(self.num_qubits))?;
            let mut amps = vec![Amp::default(); self.len() as usize];
            return self.get(0, &mut amps).map(|()| Operand::host(amps));
        }
        self.stream.finish()?;
        let slice = DeviceSlice { address: self.address, len: self.len(), owner: PhantomData };
        Ok(Operand { num_qubits: self.num_qubits, amps: Amps::Gpu(slice) })
    }

    fn bin_sums(&mut self, over: &Coset, bins: &[u64], measure: Measure) -> Result<Vec<f64>> {
        memory::require((size_of::<f64>() as u128) << bins.len())?;
        reduce::bin_sums(self, over, bins, measure)
    }

    fn weighted_sum(&mut self, over: &Coset, measure: Measure, weights: &Operand, exponent: C64) -> Result<C64> {
        reduce::weighted_sum(self, over, measure, weights, exponent)
    }

    fn expectations(&mut self, sums: &[&[PauliTerm]]) -> Result<Vec<C64>> {
        pauli_sum::expectations(self, sums)
    }

    fn image_sum(&mut self, over: &Coset, sum: &[PauliTerm]) -> Result<C64> {
        reduce::image_sum(self, over, sum)
    }

    fn inner_product(&mut self, other: &Operand) -> Result<C64> {
        reduce::inner_product(self, other)
    }

    fn distance_squared(&mut self, other: &Operand) -> Result<f64> {
        reduce::distance_squared(self, other)
    }

    fn sandwich(&mut self, rows: &Operand, columns: &Operand) -> Result<C64> {
        reduce::sandwich(self, rows, columns)
    }

    fn combine(&mut self, own: C64, others: &[(C64, Operand)]) -> Result<()> {
        self.finished(overwrite::combine(self, own, others))
    }

    fn add_outer_product(&mut self, own: C64, factor: C64, rows: &Operand, columns: &Operand) -> Result<()> {
        self.finished(overwrite::add_outer_product(self, own, factor, rows, columns))
    }

    fn add_image(&mut self, source: &Operand, sum: &[PauliTerm]) -> Result<()> {
        self.finished(pauli_sum::add_image(self, source, sum))
    }

    fn add_sparse_image(&mut self, source: &Operand, matrix: &Sparse) -> Result<()> {
        self.finished(sparse::add_image(self, source, matrix))
    }

    fn sparse_trace(&mut self, matrix: &Sparse) -> Result<C64> {
        sparse::trace(self, matrix)
    }

    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
        sampling::locate(self, block_qubits, shots)
    }

    fn set_to_bin_sums(&mut self, source: &Operand, over: &Coset, bins: &[u64]) -> Result<()> {
        assert!(bins.len() == self.num_qubits as usize && reduce::reach(over, bins) >> source.num_qubits == 0);
        let source = self.resident(source)?;
        self.finished(reduce::sum_into(self, self.address, source.address, over, bins))
    }
}
