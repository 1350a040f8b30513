//! Reading and writing amplitudes by index, and the host's copy of them.

use super::{Deployment, Register};
use crate::device::Transfer;
use crate::ensure;
use crate::error::Result;
use crate::precision::Amp;
use std::ops::Range;

const WRITING: &str = "setting amplitudes";

/// A block is copied in pieces of about this size, or else column by column.
const STRIP_AMPS: usize = 1 << 16;
/// Copying this many amplitudes to or from a GPU takes less time than starting a copy does.
const MAX_GAP_AMPS: usize = 1 << 10;

/// Rows and columns of a density matrix, known to lie inside it.
#[derive(Clone, Debug)]
pub struct Block {
    /// Where its first element is stored.
    corner: u64,
    height: usize,
    width: usize,
    /// The height of the whole matrix.
    pitch: usize,
}

/// A run of the stored vector that covers some of a block's columns, and the gaps between them.
struct Strip {
    start: u64,
    len: usize,
    columns: Range<usize>,
}

impl Block {
    /// With `copies_wait`, each copy has a latency, so that crossing a small gap is quicker than starting another.
    fn strips(&self, copies_wait: bool) -> impl Iterator<Item = Strip> {
        let widest_gap = if copies_wait { MAX_GAP_AMPS } else { 0 };
        let count = if self.pitch - self.height <= widest_gap { STRIP_AMPS.div_ceil(self.pitch) } else { 1 };
        (0..self.width).step_by(count).map(move |first| {
            let columns = first..self.width.min(first + count);
            let len = (columns.len() - 1) * self.pitch + self.height;
            Strip { start: self.corner + (first * self.pitch) as u64, len, columns }
        })
    }

    /// Gives the row and column of each element in `strip`, and its place there.
    fn visit(&self, strip: &Strip, mut visit: impl FnMut(usize, usize, usize)) {
        for row in 0..self.height {
            for (number, column) in strip.columns.clone().enumerate() {
                visit(row, column, number * self.pitch + row);
            }
        }
    }
}

impl Register {
    /// The number of a basis state, or of a density matrix's row or column.
    pub fn basis_state(&self, index: i64) -> Result<u64> {
        let last = (1 << self.num_qubits()) - 1;
        ensure!((0..=last).contains(&index), "Basis state index {index} is invalid: it must be from 0 to {last}.");
        Ok(index as u64)
    }

    /// Positions in the stored vector.
    pub fn span(&self, start: i64, count: i64) -> Result<Range<u64>> {
        checked_range(start, count, self.dimensions().num_amps())
    }

    pub fn block(&self, [row, column]: [i64; 2], [height, width]: [i64; 2]) -> Result<Block> {
        self.require_density_matrix()?;
        let size = 1 << self.num_qubits();
        ensure!(
            [row, column].iter().all(|start| (0..size).contains(start)),
            "Either or both of the starting row and column ({row}, {column}) are invalid: they must be from 0 to {}.",
            size - 1
        );
        ensure!(
            [height, width].iter().all(|count| (1..=size).contains(count)),
            "Either or both of the number of rows and columns ({height}, {width}) are invalid: they must be from 1 to {size}."
        );
        ensure!(
            row + height <= size && column + width <= size,
            "The combination of starting row and column ({row}, {column}) and number of rows and columns \
             ({height}, {width}) reaches outside the {size} by {size} density matrix."
        );
        let [height, width, pitch] = [height, width, size].map(|count| count as usize);
        Ok(Block { corner: (row + column * size) as u64, height, width, pitch })
    }

    /// One amplitude of a state vector.
    pub fn amplitude(&mut self, index: i64) -> Result<Amp> {
        self.require_state_vector()?;
        self.stored(self.basis_state(index)?)
    }

    /// One element of a density matrix.
    pub fn element(&mut self, row: i64, column: i64) -> Result<Amp> {
        self.require_density_matrix()?;
        let last = (1 << self.num_qubits()) - 1;
        ensure!(
            (0..=last).contains(&row) && (0..=last).contains(&column),
            "The row and column indices ({row}, {column}) are invalid. Both must be from 0 to {last}."
        );
        self.stored((row | column << self.num_qubits()) as u64)
    }

    pub(super) fn stored(&mut self, position: u64) -> Result<Amp> {
        self.state.amplitude(position)
    }

    /// Reads the stored vector from `start`. A density matrix is stored column by column.
    pub fn get(&mut self, start: i64, amps: &mut [Amp]) -> Result<()> {
        let span = self.span(start, amps.len() as i64)?;
        self.read(|state| state.get(span.start, amps))
    }

    /// Writes the stored vector from `start`.
    pub fn set(&mut self, start: i64, amps: &[Amp]) -> Result<()> {
        let span = self.span(start, amps.len() as i64)?;
        self.write(amps.len() as u64, |state| state.set(span.start, amps))
    }

    /// Hands each element to `store`, with its row and column counted from the block's corner.
    pub fn get_block(&mut self, block: &Block, mut store: impl FnMut(usize, usize, Amp)) -> Result<()> {
        let Deployment { gpu, distributed, .. } = self.deployment();
        let mut buffer = Vec::new();
        self.read(|state| {
            block.strips(gpu || distributed).try_for_each(|strip| {
                buffer.resize(strip.len, Amp::ZERO);
                state.get(strip.start, &mut buffer)?;
                block.visit(&strip, |row, column, place| store(row, column, buffer[place]));
                Ok(())
            })
        })
    }

    /// Takes each element from `load`, with its row and column counted from the block's corner.
    pub fn set_block(&mut self, block: &Block, load: impl Fn(usize, usize) -> Amp) -> Result<()> {
        let (gpu, mut buffer) = (self.deployment().gpu, Vec::new());
        self.write((block.height * block.width) as u64, |state| {
            block.strips(gpu).try_for_each(|strip| {
                buffer.resize(strip.len, Amp::ZERO);
                if strip.len > block.height * strip.columns.len() {
                    state.transfer(Transfer::GetOwn(strip.start, &mut buffer))?;
                }
                block.visit(&strip, |row, column, place| buffer[place] = load(row, column));
                state.set(strip.start, &buffer)
            })
        })
    }

    /// Writing all amplitudes is an initialisation.
    fn write(&mut self, count: u64, body: impl FnOnce(&mut dyn crate::device::Device) -> Result<()>) -> Result<()> {
        if count == self.dimensions().num_amps() { self.overwrite(WRITING, body) } else { self.modify(WRITING, body) }
    }

    /// The number of amplitudes on this rank.
    pub fn num_local_amps(&self) -> i64 {
        1 << self.storage().split.local_qubits
    }

    /// Brings the host's copy of some of this rank's amplitudes up to date.
    pub fn download(&mut self, start: i64, count: i64) -> Result<()> {
        self.anchor_recording()?;
        let Some(range) = self.local_span(start, count)? else { return self.flush() };
        self.read(|state| state.transfer(Transfer::Download(range)))
    }

    /// Makes the host's copy of all of this rank's amplitudes the state.
    pub fn upload_all(&mut self) -> Result<()> {
        let all = 0..self.num_local_amps() as u64;
        // Running it would spoil the host's copy.
        self.announce(WRITING)?;
        self.state.drop_pending();
        // They are most often its own amplitudes, a little changed.
        let rounding = self.rounding;
        self.overwrite(WRITING, |state| state.transfer(Transfer::Upload(all))).map(|()| self.rounding = rounding)
    }

    /// Makes the host's copy of some of this rank's amplitudes part of the state.
    pub fn upload(&mut self, start: i64, count: i64) -> Result<()> {
        let Some(range) = self.local_span(start, count)? else { return self.flush() };
        ensure!(
            self.deployment().gpu || !self.has_queued_ops(),
            "cpuAmps was edited while gates were queued for it. With fusion on, call syncQuregFromGpu before editing."
        );
        self.modify(WRITING, |state| state.transfer(Transfer::Upload(range)))
    }

    /// An empty span may start anywhere, so that a rank can sit a call out.
    fn local_span(&self, start: i64, count: i64) -> Result<Option<Range<u64>>> {
        (count != 0).then(|| checked_range(start, count, self.num_local_amps() as u64)).transpose()
    }
}

fn checked_range(start: i64, count: i64, len: u64) -> Result<Range<u64>> {
    let len = len as i64;
    ensure!((0..len).contains(&start), "Invalid starting basis state index {start}: it must be from 0 to {}.", len - 1);
    ensure!((0..=len).contains(&count), "Invalid number of amplitudes ({count}): it must be from 0 to {len}.");
    let end = start + count;
    ensure!(end <= len, "Taking {count} amplitudes from {start} implies an end index of {end}, but there are {len}.");
    Ok(start as u64..end as u64)
}
