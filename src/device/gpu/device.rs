//! Sends each kind of work to the kernels that do it.

use super::amplitudes::GpuDevice;
use super::operations::{dense, gate, overwrite, pauli_sum, permute, reduce, sampling, sparse};
use super::pass;
use crate::device::work::parts;
use crate::device::{
    Amps, Assignment, Device, DeviceSlice, Encoded, Encoder, Operand, Reduction, Shot, Storage, Transfer, WideForm,
    Work,
};
use crate::error::{Place, Result};
use crate::plan::exchange::Split;
use crate::plan::{Pass, Shape};
use crate::precision::Amp;
use crate::sys::memory::{self, bytes_of};
use std::marker::PhantomData;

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

impl Device for GpuDevice {
    fn storage(&self) -> Storage {
        let split = Split::whole(self.num_qubits);
        Storage { place: Place::Gpu, split, host: self.mirror, device: self.address as _ }
    }

    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Device + '_>> {
        Ok(Box::new(self.view(start, num_qubits)))
    }

    fn lend(&mut self, reader: Place) -> Result<Operand<'_>> {
        if reader == Place::Host {
            // The mirror is the caller's, and may hold amplitudes that are yet to be uploaded.
            memory::require(bytes_of(self.num_qubits))?;
            let mut amps = vec![Amp::default(); self.len() as usize];
            return self.stream.read(self.address, &mut amps).map(|()| Operand::host(amps));
        }
        self.stream.finish()?;
        let slice = DeviceSlice { address: self.address, len: self.len(), owner: PhantomData };
        Ok(Operand { num_qubits: self.num_qubits, amps: Amps::Gpu(slice) })
    }

    fn transfer(&mut self, transfer: Transfer) -> Result<()> {
        match transfer {
            Transfer::Get(start, amps) | Transfer::GetOwn(start, amps) => {
                self.stream.read(self.range(start, amps.len() as u64), amps)
            }
            Transfer::Set(start, amps) => self.stream.write(self.range(start, amps.len() as u64), amps),
            Transfer::Upload(range) => {
                let (address, amps) = self.mirrored(range);
                // SAFETY: the range lies in the mirror, which C code leaves alone during a call.
                self.stream.write(address, unsafe { &*amps })
            }
            Transfer::Download(range) => {
                let (address, amps) = self.mirrored(range);
                memory::require(untouched_bytes(amps))?;
                // SAFETY: as above.
                self.stream.read(address, unsafe { &mut *amps })
            }
        }
    }

    fn shape(&self, _: u64) -> Option<Shape> {
        Some(pass::shape(self.stream.device, self.num_qubits)).filter(|shape| shape.tile <= self.num_qubits)
    }

    fn encoder(&self) -> Option<Encoder> {
        let (device, num_qubits) = (self.stream.device, self.num_qubits);
        let encode = move |pass: &Pass| -> Encoded { Box::new(pass::encode(device, num_qubits, pass)) };
        (self.shape(0)?.effort == 0).then(|| Box::new(encode) as Encoder)
    }

    fn run(&mut self, work: Work) -> Result<()> {
        match work {
            Work::Alone(op) => {
                assert!(op.touched() < self.len());
                gate::apply(self, op)
            }
            Work::Wide(op) => {
                assert!(op.controls.mask | op.targets.mask() < self.len());
                self.finished(match op.form {
                    WideForm::Dense { transpose } => dense::apply_wide(self, op, transpose),
                    WideForm::Diagonal { exponent } => gate::wide_diagonal(self, op, exponent),
                })
            }
            Work::Pass(pass) => pass::launch(self, &pass::encode(self.stream.device, self.num_qubits, pass)),
            Work::Encoded(drafts) => {
                pass::launch(self, drafts.downcast_ref::<Vec<pass::ProgramDraft>>().expect("this device encoded it"))
            }
            Work::Permute(permutation) => permute::run(self, permutation),
            Work::Trade(_) => unreachable!("a GPU has no other ranks"),
        }
    }

    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        self.finished(match assignment {
            Assignment::Fill(fill) => return overwrite::fill(self, fill),
            Assignment::Sum { own, others } => overwrite::combine(self, own, others),
            Assignment::OuterProduct { own, factor, rows, columns } => {
                overwrite::add_outer_product(self, own, factor, rows, columns)
            }
            Assignment::AddImage(source, sum) => pauli_sum::add_image(self, source, sum),
            Assignment::AddSparseImage(source, matrix) => sparse::add_image(self, source, matrix),
            Assignment::BinSums { source, over, bins } => {
                assert!(bins.len() == self.num_qubits as usize && reduce::reach(over, bins) >> source.num_qubits == 0);
                let source = self.resident(source)?;
                return self.finished(reduce::sum_into(self, self.address, source.address, over, bins));
            }
        })
    }

    fn reduce(&mut self, reduction: Reduction) -> Result<Vec<f64>> {
        Ok(parts(&[match reduction {
            Reduction::Bins { over, bins, measure } => {
                memory::require((size_of::<f64>() as u128) << bins.len())?;
                return reduce::bin_sums(self, over, bins, measure);
            }
            Reduction::AfterPass(pass, bins) => return pass::run_pass_summing(self, pass, bins),
            Reduction::Expectations(sums) => return Ok(parts(&pauli_sum::expectations(self, sums)?)),
            Reduction::Weighted { over, measure, weights, exponent } => {
                reduce::weighted_sum(self, over, measure, weights, exponent)
            }
            Reduction::Image(over, sum) => reduce::image_sum(self, over, sum),
            Reduction::Overlap(other) => reduce::inner_product(self, other),
            Reduction::Distance(factor, other) => reduce::distance_squared(self, factor, other),
            Reduction::Sandwich { rows, columns } => reduce::sandwich(self, rows, columns),
            Reduction::SparseTrace(matrix) => sparse::trace(self, matrix),
        }?]))
    }

    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
        sampling::locate(self, block_qubits, shots)
    }

    fn finish(&mut self) -> Result<()> {
        self.stream.finish()
    }
}
