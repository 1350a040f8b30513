//! A device that spreads a state over the local devices of many ranks.
//!
//! Rank r holds the r-th segment of amplitudes. Most methods only restrict their arguments to that segment ([`share`]) and
//! add up the ranks' results; the others trade amplitudes through a [`stream`].
//!
//! A rank whose device fails remembers it, stops computing, and goes on trading. All ranks hear of it at the end of the
//! next method that communicates.

mod gates;
mod handshake;
mod machines;
#[cfg(feature = "mpi")]
mod mpi;
mod share;
mod sparse;
mod stream;
mod sums;
#[cfg(test)]
mod tests;
mod world;

pub use handshake::on_lone_sync;
pub use world::{Launch, World, world};

use super::work::parts;
use super::{Assignment, Coset, Device, Fill, Measure, Operand, Reduction, Shot, Storage, Transfer, Work};
use crate::error::{Error, Place, Result};
use crate::op::PauliTerm;
use crate::plan::Shape;
use crate::plan::exchange::Split;
use crate::precision::{Amp, ZERO};
use share::Segment;
use std::hash::Hash;
use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;

/// Makes a local device of so many qubits.
type Make = Arc<dyn Fn(u32) -> Result<Box<dyn Device>> + Send + Sync>;

pub struct ClusterDevice<'a> {
    local: Box<dyn Device + 'a>,
    share: Segment,
    world: &'static World,
    make: Make,
    /// The same on every rank, and different for every state.
    serial: u64,
    /// What went wrong on this rank that the others have yet to hear.
    failure: Option<Error>,
    /// In half of a state, where the whole keeps its failure.
    failure_of_whole: Option<&'a mut Option<Error>>,
}

impl Drop for ClusterDevice<'_> {
    fn drop(&mut self) {
        if let Some(failure_of_whole) = &mut self.failure_of_whole {
            **failure_of_whole = self.failure.take();
        }
    }
}

impl ClusterDevice<'_> {
    /// Spreads 2^num_qubits amplitudes, at least one for each rank, over the devices that `make` builds at `place`.
    pub fn allocate(
        world: &'static World,
        num_qubits: u32,
        place: Place,
        make: impl Fn(u32) -> Result<Box<dyn Device>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let local_qubits = num_qubits - world.rank_qubits();
        let local = world.allocate(local_qubits, place, || {
            let mut buffer = world.buffers(place);
            if buffer.is_none() {
                *buffer = Some(make(stream::buffer_qubits(world.chunk_qubits(place)))?);
            }
            make(local_qubits)
        })?;
        let share = Segment { start: u64::from(world.rank) << local_qubits, num_qubits: local_qubits };
        Ok(Self {
            local,
            share,
            world,
            make: Arc::new(make),
            serial: world.next_serial(),
            failure: None,
            failure_of_whole: None,
        })
    }

    fn place(&self) -> Place {
        self.local.storage().place
    }

    fn rank_of(&self, index: u64) -> u32 {
        (index >> self.share.num_qubits) as u32
    }

    /// Does local work, unless this rank has failed. A failure, which may come part-way, loses the state.
    fn attempt<T: Default>(&mut self, work: impl FnOnce(&mut dyn Device) -> Result<T>) -> T {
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
    fn handshake(&mut self, topic: impl Hash, counts: [usize; 2]) -> Result<[usize; 2]> {
        self.world.handshake((Location::caller(), self.serial, topic), self.failure.take().as_ref(), counts)
    }

    /// Fails on every rank if any has failed.
    #[track_caller]
    fn agree(&mut self) -> Result<()> {
        self.handshake((), [0; 2]).map(drop)
    }

    /// This rank's part of one complex sum.
    fn own_sum(&mut self, reduction: Reduction) -> Vec<f64> {
        parts(&[self.attempt(|state| state.sum(reduction))])
    }

    fn own_bin_sums(&mut self, over: &Coset, bins: &[u64], measure: Measure) -> Result<Vec<f64>> {
        self.world.require::<f64>(2 << bins.len())?;
        let mut sums = vec![0.0; 1 << bins.len()];
        if let Some((over, bins)) = self.share.bins(over, bins) {
            let own = self.attempt(|state| state.reduce(Reduction::Bins { over: &over, bins: &bins.masks, measure }));
            (0..).zip(own).for_each(|(bin, sum)| sums[bins.number(bin) as usize] = sum);
        }
        Ok(sums)
    }

    /// All of an operand that may be distributed.
    fn whole<'o>(&mut self, operand: &'o Operand) -> Result<Operand<'o>> {
        let held = operand.part(0, operand.local_qubits());
        if held.num_qubits == operand.num_qubits {
            return Ok(held);
        }
        self.world.require::<Amp>(2 << operand.num_qubits)?;
        let (mut amps, make) = (vec![Amp::ZERO; 1 << held.num_qubits], self.make.clone());
        self.attempt(|_| {
            let mut copy = make(held.num_qubits)?;
            copy.copy_from(&held)?;
            copy.get(0, &mut amps)
        });
        self.agree()?;
        Ok(Operand::host(self.world.gather(&amps)))
    }

    /// This rank's part of a vector with one entry for each column.
    fn own_columns<'o>(&self, columns: &'o Operand) -> Operand<'o> {
        let num_qubits = columns.num_qubits - self.world.rank_qubits();
        Segment { start: u64::from(self.world.rank) << num_qubits, num_qubits }.of(columns)
    }

    /// What `rank` holds of the `len` amplitudes from `start`: its first local index, and a range within them.
    fn overlap(&self, rank: u32, start: u64, len: usize) -> (u64, Range<usize>) {
        let [first, end] = [rank, rank + 1].map(|rank| u64::from(rank) << self.share.num_qubits);
        let within = |index: u64| index.saturating_sub(start).min(len as u64) as usize;
        (start.saturating_sub(first), within(first)..within(end))
    }

    /// For the calls that one rank may make alone, and whose failure only it hears of at first. The error is not a
    /// device's, so that the caller still brings this state to the next handshake.
    fn alone(&mut self) -> Result<&mut dyn Device> {
        self.failure.clone().map_or(Ok(&mut *self.local), |failure| Err(Error::Lost(Box::new(failure))))
    }

    /// The X masks decide which messages Pauli terms need. The terms are copied as they are grouped and restricted.
    #[track_caller]
    fn begin_pauli_sums(&mut self, sums: &[&[PauliTerm]]) -> Result<()> {
        let terms = || sums.iter().copied().flatten();
        self.world.require::<PauliTerm>(8 * terms().count())?;
        self.handshake(terms().map(|term| term.x).collect::<Vec<_>>(), [0; 2]).map(drop)
    }
}

impl Device for ClusterDevice<'_> {
    fn storage(&self) -> Storage {
        let Segment { start: first, num_qubits: local_qubits } = self.share;
        let (num_qubits, run_qubits) = (local_qubits + self.world.rank_qubits(), self.world.chunk_qubits(self.place()));
        Storage { split: Split { num_qubits, local_qubits, run_qubits, first }, ..self.local.storage() }
    }

    /// The part must lie within this rank's share.
    fn part(&mut self, start: u64, num_qubits: u32) -> Result<Box<dyn Device + '_>> {
        assert!(self.rank_of(start) == self.world.rank && num_qubits <= self.share.num_qubits);
        let start = start & self.share.mask();
        self.alone()?.part(start, num_qubits)
    }

    fn half(&mut self, upper: bool) -> Result<Box<dyn Device + '_>> {
        self.agree()?;
        let share = Segment { start: self.share.start / 2, num_qubits: self.share.num_qubits - 1 };
        let (world, make, serial, failure_of_whole) =
            (self.world, self.make.clone(), self.serial, Some(&mut self.failure));
        Ok(Box::new(ClusterDevice {
            local: self.local.half(upper)?,
            share,
            world,
            make,
            serial,
            failure: None,
            failure_of_whole,
        }))
    }

    fn lend(&mut self, reader: Place) -> Result<Operand<'_>> {
        let (num_qubits, failure) = (self.storage().split.num_qubits, self.failure.take());
        let lent = self.world.agree(failure.map_or_else(|| self.local.lend(reader), Err))?;
        Ok(Operand { num_qubits, ..lent })
    }

    fn transfer(&mut self, transfer: Transfer) -> Result<()> {
        match transfer {
            Transfer::Get(start, amps) => {
                self.transfer(Transfer::GetOwn(start, amps))?;
                self.handshake((start, amps.len()), [0; 2])?;
                for rank in 0..self.world.size {
                    let held = self.overlap(rank, start, amps.len()).1;
                    self.world.spread(rank, &mut amps[held]);
                }
            }
            Transfer::GetOwn(start, amps) => {
                let (first, own) = self.overlap(self.world.rank, start, amps.len());
                if !own.is_empty() {
                    self.attempt(|state| state.get(first, &mut amps[own]));
                }
            }
            Transfer::Set(start, amps) => {
                let (first, own) = self.overlap(self.world.rank, start, amps.len());
                if !own.is_empty() {
                    self.attempt(|state| state.set(first, &amps[own]));
                }
            }
            Transfer::Upload(_) => self.attempt(|state| state.transfer(transfer)),
            Transfer::Download(_) => {
                self.attempt(|state| state.transfer(transfer));
                self.alone()?;
            }
        }
        Ok(())
    }

    fn shape(&self, moved: u64) -> Option<Shape> {
        self.local.shape(moved)
    }

    fn run(&mut self, work: Work) -> Result<()> {
        match work {
            Work::Wide(op) => self.run_wide(op)?,
            Work::Trade(trade) => self.trade(trade),
            local => self.attempt(|state| state.run(local)),
        }
        Ok(())
    }

    fn assign(&mut self, assignment: Assignment) -> Result<()> {
        let offset = self.share.start;
        match assignment {
            Assignment::Fill(&Fill::Constant(_)) => self.attempt(|state| state.assign(assignment)),
            Assignment::Fill(&Fill::Ramp { first }) => {
                self.attempt(|state| state.fill(&Fill::Ramp { first: first + offset }));
            }
            Assignment::Fill(&Fill::Gaussian { seed, first }) => {
                self.attempt(|state| state.fill(&Fill::Gaussian { seed, first: first + offset }));
            }
            Assignment::Fill(&Fill::Image { of, sum }) => {
                self.world.require::<PauliTerm>(2 * sum.len())?;
                self.fill_with_image(of, sum);
            }
            Assignment::Sum { own, others } => {
                let others: Vec<_> = others.iter().map(|(factor, other)| (*factor, self.share.of(other))).collect();
                self.attempt(|state| state.combine(own, &others));
            }
            Assignment::OuterProduct { own, factor, rows, columns } => {
                let (rows, columns) = (&self.whole(rows)?, &self.own_columns(columns));
                self.attempt(|state| state.assign(Assignment::OuterProduct { own, factor, rows, columns }));
            }
            Assignment::AddImage(source, sum) => {
                self.begin_pauli_sums(&[sum])?;
                self.add_image_of(source, sum);
                self.agree()?;
            }
            Assignment::AddSparseImage(source, matrix) => self.add_sparse_image_of(source, matrix)?,
            Assignment::BinSums { source, over, bins } => {
                self.agree()?;
                self.set_to_sums_of(source, over, bins);
                self.agree()?;
            }
        }
        Ok(())
    }

    fn reduce(&mut self, reduction: Reduction) -> Result<Vec<f64>> {
        let share = self.share;
        let mut sums = match reduction {
            Reduction::Bins { over, bins, measure } => self.own_bin_sums(over, bins, measure)?,
            Reduction::AfterPass(..) => self.local.reduce(reduction)?,
            Reduction::Weighted { over, measure, weights, exponent } => match share.coset(over) {
                Some((over, members)) => {
                    let weights = &members.as_segment().expect("generators come lowest first").of(weights);
                    self.own_sum(Reduction::Weighted { over: &over, measure, weights, exponent })
                }
                None => parts(&[ZERO]),
            },
            Reduction::Expectations(sums) => {
                self.begin_pauli_sums(sums)?;
                parts(&self.own_expectations(sums))
            }
            Reduction::Image(over, sum) => {
                self.world.require::<PauliTerm>(2 * sum.len())?;
                parts(&[self.own_image_sum(over, sum)])
            }
            Reduction::Overlap(other) => self.own_sum(Reduction::Overlap(&share.of(other))),
            Reduction::Distance(factor, other) => self.own_sum(Reduction::Distance(factor, &share.of(other))),
            Reduction::Sandwich { rows, columns } => {
                let (rows, columns) = (&self.whole(rows)?, &self.own_columns(columns));
                self.own_sum(Reduction::Sandwich { rows, columns })
            }
            // A rank's rows of the matrix meet its own columns of the state.
            Reduction::SparseTrace(matrix) => {
                self.agree()?;
                let mut own = matrix.clone();
                own.blocks.iter_mut().for_each(|block| block.row = 0);
                self.world.agree(self.local.reduce(Reduction::SparseTrace(&own)))?
            }
        };
        self.handshake((std::mem::discriminant(&reduction), sums.len()), [0; 2])?;
        self.world.add_up(&mut sums);
        Ok(sums)
    }

    fn locate(&mut self, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
        self.handshake(shots.len(), [0; 2])?;
        self.world.require::<Shot>(2 * shots.len())?;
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

    fn finish(&mut self) -> Result<()> {
        self.attempt(|state| state.finish());
        self.agree()
    }

    fn meet(&mut self, topic: &[u64], counts: [usize; 2]) -> Result<[usize; 2]> {
        self.handshake(topic, counts)
    }
}
