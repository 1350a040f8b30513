//! A back end that spreads a state over the local back ends of many ranks.
//!
//! Rank r holds the r-th block of amplitudes. Most methods only restrict their arguments to that block ([`share`]) and
//! add up the ranks' results; the others trade amplitudes through a [`stream`].
//!
//! A rank whose device fails remembers it, stops computing, and goes on trading. All ranks hear of it at the end of the
//! next method that communicates.

mod gates;
#[cfg(feature = "mpi")]
mod link;
mod share;
mod sparse;
mod stream;
mod sums;
#[cfg(test)]
mod tests;
mod world;

pub use world::{Launch, World, world};

use crate::device::sparse::Sparse;
use crate::device::{Backend, Coset, Fill, Measure, Operand, Shot, Storage, WideOp};
use crate::error::{Error, Place, Result};
use crate::op::{Op, PauliTerm};
use crate::precision::{Amp, C64, ONE, ZERO};
use share::Block;
use std::hash::Hash;
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;

/// Makes a local back end of so many qubits.
type Make = Arc<dyn Fn(u32) -> Result<Box<dyn Backend>> + Send + Sync>;

pub struct ClusterBackend<'a> {
    local: Box<dyn Backend + 'a>,
    share: Block,
    world: &'static World,
    make: Make,
    /// The same on every rank, and different for every state.
    serial: u64,
    /// What went wrong on this rank that the others have yet to hear.
    failure: Option<Error>,
    /// In half of a state, where the whole keeps its failure.
    heir: Option<&'a mut Option<Error>>,
}

impl Drop for ClusterBackend<'_> {
    fn drop(&mut self) {
        if let Some(heir) = &mut self.heir {
            **heir = self.failure.take();
        }
    }
}

impl ClusterBackend<'_> {
    /// Spreads 2^num_qubits amplitudes, at least one for each rank, over the back ends that `make` builds at `place`.
    pub fn allocate(
        world: &'static World,
        num_qubits: u32,
        place: Place,
        make: impl Fn(u32) -> Result<Box<dyn Backend>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let local_qubits = num_qubits - world.rank_qubits();
        let local = world.allocate(local_qubits, place, || {
            let mut buffer = world.buffer(place);
            if buffer.is_none() {
                *buffer = Some(make(stream::buffer_qubits(world.chunk_qubits(place)))?);
            }
            make(local_qubits)
        })?;
        let share = Block { start: u64::from(world.rank) << local_qubits, num_qubits: local_qubits };
        Ok(Self { local, share, world, make: Arc::new(make), serial: world.next_serial(), failure: None, heir: None })
    }

    fn place(&self) -> Place {
        self.local.storage().place
    }

    fn rank_of(&self, index: u64) -> u32 {
        (index >> self.share.num_qubits) as u32
    }

    /// Does local work, unless this rank has failed. A failure, which may come part-way, loses the state.
    fn attempt<T: Default>(&mut self, work: impl FnOnce(&mut dyn Backend) -> Result<T>) -> T {
        if self.failure.is_some() {
            return T::default();
        }
        work(&mut *self.local).unwrap_or_else(|error| {
            self.failure = Some(Error::Device(error.to_string()));
            T::default()
        })
    }

    /// Ranks that call this from different places, or on different states, have made different calls.
    #[track_caller]
    fn roll_call(&mut self, topic: impl Hash, counts: [usize; 2]) -> Result<[usize; 2]> {
        self.world.roll_call((Location::caller(), self.serial, topic), self.failure.take().as_ref(), counts)
    }

    /// Fails on every rank if any has failed.
    #[track_caller]
    fn agree(&mut self) -> Result<()> {
        self.roll_call((), [0; 2]).map(drop)
    }

    /// Adds up the ranks' parts of some sums.
    #[track_caller]
    fn total<T: bytemuck::Pod>(&mut self, mut parts: Vec<T>) -> Result<Vec<T>> {
        self.roll_call(parts.len(), [0; 2])?;
        self.world.add_up(bytemuck::cast_slice_mut(&mut parts));
        Ok(parts)
    }

    #[track_caller]
    fn total_of<T: bytemuck::Pod + Default>(&mut self, part: impl FnOnce(&mut dyn Backend) -> Result<T>) -> Result<T> {
        let part = self.attempt(part);
        Ok(self.total(vec![part])?[0])
    }

    /// All of an operand that may be distributed. It is no longer than a density matrix's column, so it fits.
    fn whole<'o>(&mut self, operand: &'o Operand) -> Result<Operand<'o>> {
        let held = operand.part(0, operand.local_qubits());
        if held.num_qubits == operand.num_qubits {
            return Ok(held);
        }
        let (mut amps, make) = (vec![Amp::ZERO; 1 << held.num_qubits], self.make.clone());
        self.attempt(|_| {
            let mut copy = make(held.num_qubits)?;
            copy.combine(ZERO, &[(ONE, held)])?;
            copy.get(0, &mut amps)
        });
        self.agree()?;
        Ok(Operand::host(self.world.gather(&amps)))
    }

    /// This rank's part of a vector with one entry for each column.
    fn own_columns<'o>(&self, columns: &'o Operand) -> Operand<'o> {
        let num_qubits = columns.num_qubits - self.world.rank_qubits();
        Block { start: u64::from(self.world.rank) << num_qubits, num_qubits }.of(columns)
    }

    /// What `rank` holds of the `len` amplitudes from `start`: its first local index, and a range within them.
    fn overlap(&self, rank: u32, start: u64, len: usize) -> (u64, Range<usize>) {
        let [first, end] = [rank, rank + 1].map(|rank| u64::from(rank) << self.share.num_qubits);
        let within = |index: u64| index.saturating_sub(start).min(len as u64) as usize;
        (start.saturating_sub(first), within(first)..within(end))
    }

    /// For the calls that one rank may make alone, and whose failure only it hears of at first. The error is not a
    /// device's, so that the caller still brings this state to the next roll call.
    fn alone(&mut self) -> Result<&mut dyn Backend> {
        self.failure.clone().map_or(Ok(&mut *self.local), |failure| Err(Error::Lost(Box::new(failure))))
    }
}

/// All that decides which messages some Pauli terms need.
fn shifts<'a>(terms: impl IntoIterator<Item = &'a PauliTerm>) -> Vec<u64> {
    terms.into_iter().map(|term| term.x).collect()
}

impl Backend for ClusterBackend<'_> {
    fn num_qubits(&self) -> u32 {
        self.share.num_qubits + self.world.rank_qubits()
    }

    fn storage(&self) -> Storage {
        self.local.storage()
    }

    /// The part must lie within this rank's share.
    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Backend + '_>> {
        assert!(self.rank_of(start) == self.world.rank && num_qubits <= self.share.num_qubits);
        let start = start & self.share.mask();
        self.alone()?.part(start, num_qubits)
    }

    fn half(&mut self, upper: bool) -> Result<Box<dyn Backend + '_>> {
        self.agree()?;
        let share = Block { start: self.share.start / 2, num_qubits: self.share.num_qubits - 1 };
        let (world, make, serial, heir) = (self.world, self.make.clone(), self.serial, Some(&mut self.failure));
        Ok(Box::new(ClusterBackend { local: self.local.half(upper)?, share, world, make, serial, failure: None, heir }))
    }

    fn apply(&mut self, ops: &[Op]) -> Result<()> {
        self.run(ops)
    }

    fn apply_wide(&mut self, op: &WideOp) -> Result<()> {
        self.run_wide(op)
    }

    fn finish(&mut self) -> Result<()> {
        self.attempt(|state| state.finish());
        self.agree()
    }

    fn fill(&mut self, fill: &Fill) -> Result<()> {
        let offset = self.share.start;
        match *fill {
            Fill::Constant(_) => self.attempt(|state| state.fill(fill)),
            Fill::Ramp { first } => self.attempt(|state| state.fill(&Fill::Ramp { first: first + offset })),
            Fill::Gaussian { seed, first } => {
                self.attempt(|state| state.fill(&Fill::Gaussian { seed, first: first + offset }))
            }
            Fill::Image { of, sum } => self.fill_with_image(of, sum),
        }
        Ok(())
    }

    fn get(&mut self, start: u64, amps: &mut [Amp]) -> Result<()> {
        self.get_own(start, amps)?;
        self.roll_call((start, amps.len()), [0; 2])?;
        for rank in 0..self.world.size {
            let held = self.overlap(rank, start, amps.len()).1;
            self.world.spread(rank, &mut amps[held]);
        }
        Ok(())
    }

    fn get_own(&mut self, start: u64, amps: &mut [Amp]) -> Result<()> {
        let (first, own) = self.overlap(self.world.rank, start, amps.len());
        if !own.is_empty() {
            self.attempt(|state| state.get(first, &mut amps[own]));
        }
        Ok(())
    }

    fn set(&mut self, start: u64, amps: &[Amp]) -> Result<()> {
        let (first, own) = self.overlap(self.world.rank, start, amps.len());
        if !own.is_empty() {
            self.attempt(|state| state.set(first, &amps[own]));
        }
        Ok(())
    }

    fn upload(&mut self, range: Range<u64>) -> Result<()> {
        self.attempt(|state| state.upload(range));
        Ok(())
    }

    fn download(&mut self, range: Range<u64>) -> Result<()> {
        self.attempt(|state| state.download(range));
        self.alone().map(drop)
    }

    fn lend(&mut self, reader: Place) -> Result<Operand<'_>> {
        let (num_qubits, failure) = (self.num_qubits(), self.failure.take());
        let lent = self.world.agree(failure.map_or_else(|| self.local.lend(reader), Err))?;
        Ok(Operand { num_qubits, ..lent })
    }

    fn bin_sums(&mut self, over: &Coset, bins: &[u64], measure: Measure) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; 1 << bins.len()];
        if let Some((over, bins)) = self.share.bins(over, bins) {
            let own = self.attempt(|state| state.bin_sums(&over, &bins.masks, measure));
            (0..).zip(own).for_each(|(bin, sum)| sums[bins.number(bin) as usize] = sum);
        }
        self.total(sums)
    }

    fn weighted_sum(&mut self, over: &Coset, measure: Measure, weights: &Operand, exponent: C64) -> Result<C64> {
        let own = self.share.coset(over);
        self.total_of(|state| {
            let Some((over, members)) = own else { return Ok(ZERO) };
            let members = members.as_block().expect("generators come lowest first");
            state.weighted_sum(&over, measure, &members.of(weights), exponent)
        })
    }

    fn expectations(&mut self, sums: &[&[PauliTerm]]) -> Result<Vec<C64>> {
        self.roll_call(shifts(sums.iter().copied().flatten()), [0; 2])?;
        let parts = self.own_expectations(sums);
        self.total(parts)
    }

    fn image_sum(&mut self, over: &Coset, sum: &[PauliTerm]) -> Result<C64> {
        let part = self.own_image_sum(over, sum);
        self.total_of(|_| Ok(part))
    }

    fn inner_product(&mut self, other: &Operand) -> Result<C64> {
        let other = self.share.of(other);
        self.total_of(|state| state.inner_product(&other))
    }

    fn distance_squared(&mut self, other: &Operand) -> Result<f64> {
        let other = self.share.of(other);
        self.total_of(|state| state.distance_squared(&other))
    }

    fn sandwich(&mut self, rows: &Operand, columns: &Operand) -> Result<C64> {
        let (rows, columns) = (self.whole(rows)?, self.own_columns(columns));
        self.total_of(|state| state.sandwich(&rows, &columns))
    }

    fn combine(&mut self, own: C64, others: &[(C64, Operand)]) -> Result<()> {
        let others: Vec<_> = others.iter().map(|(factor, other)| (*factor, self.share.of(other))).collect();
        self.attempt(|state| state.combine(own, &others));
        Ok(())
    }

    fn add_outer_product(&mut self, own: C64, factor: C64, rows: &Operand, columns: &Operand) -> Result<()> {
        let (rows, columns) = (self.whole(rows)?, self.own_columns(columns));
        self.attempt(|state| state.add_outer_product(own, factor, &rows, &columns));
        Ok(())
    }

    fn add_image(&mut self, source: &Operand, sum: &[PauliTerm]) -> Result<()> {
        self.roll_call(shifts(sum), [0; 2])?;
        self.add_image_of(source, sum);
        self.agree()
    }

    fn add_sparse_image(&mut self, source: &Operand, matrix: &Sparse) -> Result<()> {
        self.add_sparse_image_of(source, matrix)
    }

    /// A rank's rows of the matrix meet its own columns of the state.
    fn sparse_trace(&mut self, matrix: &Sparse) -> Result<C64> {
        self.agree()?;
        let mut own = matrix.clone();
        own.blocks.iter_mut().for_each(|block| block.row = 0);
        let part = self.world.agree(self.local.sparse_trace(&own))?;
        self.total_of(|_| Ok(part))
    }

    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
        self.roll_call(shots.len(), [0; 2])?;
        let (start, mut indices) = (self.share.start, vec![0; shots.len()]);
        let firsts: Vec<usize> =
            (0..=self.world.size).map(|rank| shots.partition_point(|shot| self.rank_of(shot.first) < rank)).collect();
        let of_rank = |rank: u32| firsts[rank as usize]..firsts[rank as usize + 1];
        let own = shots[of_rank(self.world.rank)].iter().map(|shot| Shot { first: shot.first - start, ..*shot });
        let found = self.world.agree(self.local.locate(block_qubits, &own.collect::<Vec<_>>()))?;
        indices[of_rank(self.world.rank)].iter_mut().zip(found).for_each(|(index, found)| *index = start + found);
        (0..self.world.size).for_each(|rank| self.world.spread(rank, &mut indices[of_rank(rank)]));
        Ok(indices)
    }

    fn set_to_bin_sums(&mut self, source: &Operand, over: &Coset, bins: &[u64]) -> Result<()> {
        self.agree()?;
        self.set_to_sums_of(source, over, bins);
        self.agree()
    }
}
