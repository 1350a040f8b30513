//! Products with sparse matrices.

use super::cusparse::{Cusparse, Slab};
use crate::device::Operand;
use crate::device::gpu::amplitudes::GpuDevice;
use crate::device::gpu::card::Buffer;
use crate::device::gpu::kernel::{Kernel, sources};
use crate::device::gpu::stream::Stream;
use crate::device::sparse::{Arrays, Csr, CsrBlock, Sparse};
use crate::error::Result;
use crate::precision::{Amp, C64, ZERO};
use crate::sys::memory;
use std::ops::Range;

/// cuSPARSE is given this many elements at a time. Before 12.8 it can fail from 2^31, even with 64-bit sizes.
const SLAB_ELEMENTS: u64 = 1 << 26;
const THREADS: u32 = 128;
const AMP_BYTES: u64 = size_of::<Amp>() as u64;

static ADD_IMAGE: Kernel = Kernel::new::<SparseJob>(sources!["sparse.cu"], "addSparseImage", THREADS);
static TRACE: Kernel = Kernel::new::<SparseJob>(sources!["sparse.cu"], "sparseTrace", THREADS);

pub static KERNELS: &[&Kernel] = &[&ADD_IMAGE, &TRACE];

#[repr(C)]
struct SparseJob {
    /// The addresses of the offsets, the columns and the values.
    arrays: [u64; 3],
    source: u64,
    target: u64,
    count: u64,
    row_qubits: u32,
    vector_qubits: u32,
}

/// A matrix in GPU memory, where it stays for as long as it lives.
struct DeviceCopy {
    arrays: [u64; 3],
    /// Each with its first row, and the memory of its own offsets.
    slabs: Vec<(u64, Slab, Buffer)>,
    _memory: Buffer,
}

/// The rows that hold some of a range of elements, and their offsets within it. Its ends may split rows.
fn offsets_within(offsets: &[u64], elements: Range<u64>) -> (usize, impl ExactSizeIterator<Item = u64>) {
    // Some releases of cuSPARSE want the product aligned to 16 bytes, which is two rows in single precision.
    let first_row = (offsets.partition_point(|&offset| offset <= elements.start) - 1) & !1;
    let end = offsets.partition_point(|&offset| offset < elements.end);
    (first_row, offsets[first_row..=end].iter().map(move |&at| at.clamp(elements.start, elements.end) - elements.start))
}

fn on_device<'a>(stream: &Stream, csr: &'a Csr) -> Result<&'a DeviceCopy> {
    let upload = |bytes: &[u8]| {
        let buffer = stream.device.allocate(bytes.len() as u128)?;
        stream.write(buffer.address, bytes).map(|()| buffer)
    };
    if csr.on_device.get().is_none() {
        let (memory, Arrays { values, columns, offsets }) = (upload(csr.bytes())?, csr.starts());
        let arrays @ [_, columns, values] = [offsets, columns, values].map(|start| memory.address + start as u64);
        let slab = |first: u64| {
            let num_elements = SLAB_ELEMENTS.min(csr.num_elements as u64 - first);
            let (first_row, offsets) = offsets_within(csr.rows().offsets, first..first + num_elements);
            let num_rows = offsets.len() as u64 - 1;
            memory::require(Csr::size(num_rows, 0))?;
            let offsets = upload(bytemuck::cast_slice(&offsets.collect::<Vec<_>>()))?;
            let arrays = [offsets.address, columns + first * size_of::<u64>() as u64, values + first * AMP_BYTES];
            Ok((first_row as u64, Slab { num_rows, num_columns: csr.side, num_elements, arrays }, offsets))
        };
        let slabs = (0..csr.num_elements as u64).step_by(SLAB_ELEMENTS as usize).map(slab).collect::<Result<_>>()?;
        _ = csr.on_device.set(Box::new(DeviceCopy { arrays, slabs, _memory: memory }));
    }
    Ok(csr.on_device.get().and_then(|copy| copy.downcast_ref()).expect("it was copied above"))
}

pub fn add_image(state: &GpuDevice, source: &Operand, matrix: &Sparse) -> Result<()> {
    assert_eq!(source.num_qubits, state.num_qubits);
    let (stream, vectors, vector_qubits) = (&state.stream, state.resident(source)?, matrix.num_qubits);
    let cusparse = (state.num_qubits == vector_qubits).then(|| Cusparse::find(stream.device)).flatten();
    for CsrBlock { row, column, csr } in &matrix.blocks {
        assert!(row.max(column) + csr.side <= state.len().min(1 << vector_qubits));
        let (source, target) = (vectors.address + column * AMP_BYTES, state.address + row * AMP_BYTES);
        let (&DeviceCopy { arrays, ref slabs, .. }, count) =
            (on_device(stream, csr)?, csr.side << (state.num_qubits - vector_qubits));
        // SAFETY: the block lies within each vector of both states.
        unsafe {
            if let Some(cusparse) = cusparse {
                for (first_row, slab, _) in slabs {
                    cusparse.add_product(stream, slab, source, target + first_row * AMP_BYTES)?;
                }
            } else {
                let job = SparseJob { arrays, source, target, count, row_qubits: csr.side.ilog2(), vector_qubits };
                stream.launch(&ADD_IMAGE, count.div_ceil(THREADS.into()), &job)?;
            }
        }
    }
    Ok(())
}

pub fn trace(state: &GpuDevice, matrix: &Sparse) -> Result<C64> {
    let (stream, vector_qubits) = (&state.stream, matrix.num_qubits);
    let of_block = |CsrBlock { row, column, csr }: &CsrBlock| {
        let count = csr.side;
        assert!((row + count) << vector_qubits <= state.len() && column + count <= 1 << vector_qubits);
        let mut sums = vec![ZERO; count.div_ceil(THREADS.into()) as usize];
        let room = stream.scratch(size_of_val(&sums[..]) as u64)?;
        let (source, target) = (state.address + ((row << vector_qubits) + column) * AMP_BYTES, room.address);
        let arrays = on_device(stream, csr)?.arrays;
        let job = SparseJob { arrays, source, target, count, row_qubits: 0, vector_qubits };
        // SAFETY: the block lies within the state, and there is room for each sum.
        unsafe { stream.launch(&TRACE, sums.len() as u64, &job)? };
        stream.read(target, &mut sums).map(|()| sums.iter().sum::<C64>())
    };
    matrix.blocks.iter().map(of_block).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_keeps_each_element_in_its_row() {
        let offsets = [0, 0, 3, 4, 4, 4, 9, 10, 10];
        let rows = |first: usize, offsets: &[u64]| -> Vec<usize> {
            (first..).zip(offsets.windows(2)).flat_map(|(row, ends)| (ends[0]..ends[1]).map(move |_| row)).collect()
        };
        for (start, end) in (0..10).flat_map(|start| (start + 1..=10).map(move |end| (start, end))) {
            let (first_row, within) = offsets_within(&offsets, start..end);
            let within: Vec<_> = within.collect();
            assert_eq!(
                (within[0], rows(first_row, &within)),
                (0, rows(0, &offsets)[start as usize..end as usize].to_vec())
            );
        }
    }
}
