//! Sparse matrices, as devices take them.

use crate::error::Result;
use crate::precision::Amp;
use crate::sys::memory::HostAmps;
use bytemuck::{cast_slice, cast_slice_mut};
use std::any::Any;
use std::sync::{Arc, OnceLock};

/// Each array has room for a multiple of this many entries, so that the next is well aligned on any device.
const ALIGNMENT: usize = 32;

/// A square matrix in compressed sparse rows. A row's columns are distinct, and in any order.
pub struct Csr {
    pub side: u64,
    pub num_elements: usize,
    /// The values, the columns and the offsets, then address space that is never touched.
    memory: HostAmps,
    /// A GPU's copy, which it makes on first use.
    pub on_device: OnceLock<Box<dyn Any + Send + Sync>>,
}

/// A matrix's arrays. There is one more offset than there are rows.
pub struct Arrays<Values, Indices> {
    pub values: Values,
    pub columns: Indices,
    pub offsets: Indices,
}

pub type Rows<'a> = Arrays<&'a [Amp], &'a [u64]>;

impl Csr {
    /// Its pages are placed as they are written, so first check that there is room for [`Self::size`].
    pub fn zeroed(side: u64, num_elements: usize) -> Result<Self> {
        let amps = Self::size(side, (num_elements + ALIGNMENT) as u128).div_ceil(size_of::<Amp>() as u128);
        let memory = HostAmps::reserve(amps.next_power_of_two().ilog2())?;
        Ok(Self { side, num_elements, memory, on_device: OnceLock::new() })
    }

    /// In bytes.
    pub fn size(side: u64, num_elements: u128) -> u128 {
        u128::from(side + 1) * size_of::<u64>() as u128 + num_elements * (size_of::<u64>() + size_of::<Amp>()) as u128
    }

    fn room(&self) -> usize {
        self.num_elements.next_multiple_of(ALIGNMENT)
    }

    /// Where each array starts in [`Self::bytes`].
    pub fn starts(&self) -> Arrays<usize, usize> {
        let columns = self.room() * size_of::<Amp>();
        Arrays { values: 0, columns, offsets: columns + self.room() * size_of::<u64>() }
    }

    pub fn bytes(&self) -> &[u8] {
        &cast_slice(&self.memory)[..Self::size(self.side, self.room() as u128) as usize]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let len = self.bytes().len();
        &mut cast_slice_mut(&mut self.memory)[..len]
    }

    pub fn rows(&self) -> Rows<'_> {
        let (values, indices) = self.bytes().split_at(self.starts().columns);
        let (columns, offsets) = cast_slice(indices).split_at(self.room());
        Arrays { values: cast_slice(values), columns, offsets }
    }

    pub fn rows_mut(&mut self) -> Arrays<&mut [Amp], &mut [u64]> {
        let (start, room) = (self.starts().columns, self.room());
        let (values, indices) = self.bytes_mut().split_at_mut(start);
        let (columns, offsets) = cast_slice_mut(indices).split_at_mut(room);
        Arrays { values: cast_slice_mut(values), columns, offsets }
    }
}

impl<'a> Rows<'a> {
    /// The column and the value of each element of a row.
    #[inline]
    pub fn elements(&self, row: u64) -> impl Iterator<Item = (u64, Amp)> + use<'a> {
        let range = self.offsets[row as usize] as usize..self.offsets[row as usize + 1] as usize;
        self.columns[range.clone()].iter().copied().zip(self.values[range].iter().copied())
    }
}

/// A part of a larger matrix, whose first element is at `row` and `column`.
#[derive(Clone)]
pub struct CsrBlock {
    pub row: u64,
    pub column: u64,
    pub csr: Arc<Csr>,
}

/// A matrix of 2^num_qubits rows that is zero outside `blocks`.
///
/// A cluster is given its own rank's rows, cut where the ranks' shares of a vector meet.
#[derive(Clone)]
pub struct Sparse {
    pub num_qubits: u32,
    pub blocks: Vec<CsrBlock>,
}
