//! Products with a sparse matrix of which each rank keeps its own rows, in a block for each rank's columns.

use super::ClusterDevice;
use super::stream::{Peers, lend};
use crate::device::sparse::{Csr, CsrBlock, Sparse};
use crate::device::{Assignment, Operand};
use crate::error::Result;
use std::sync::Arc;

/// This rank's blocks, and the size of every rank's.
struct Blocks<'a> {
    own: Vec<Option<&'a Arc<Csr>>>,
    /// The elements in one rank's rows and another's columns, row-major.
    counts: Vec<usize>,
}

impl Blocks<'_> {
    fn count(&self, rows: u32, columns: u32) -> usize {
        self.counts[rows as usize * self.own.len() + columns as usize]
    }
}

impl ClusterDevice<'_> {
    /// A rank that fails goes on trading, and then all ranks fail.
    pub(super) fn add_sparse_image_of(&mut self, source: &Operand, matrix: &Sparse) -> Result<()> {
        self.agree()?;
        let share_qubits = matrix.num_qubits - self.world.rank_qubits();
        let mut own = vec![None; self.world.size as usize];
        matrix.blocks.iter().for_each(|block| own[(block.column >> share_qubits) as usize] = Some(&block.csr));
        let counts: Vec<usize> = own.iter().map(|csr| csr.map_or(0, |csr| csr.num_elements)).collect();
        let blocks = Blocks { own, counts: self.world.gather(&counts) };
        let added = match share_qubits == self.share.num_qubits {
            true => self.multiply_vector(source, &blocks),
            false => self.multiply_columns(source, &blocks, matrix.num_qubits),
        };
        self.agree()?;
        self.world.agree(added)
    }

    /// Fetches, one at a time, the shares of the vector that this rank's rows touch.
    fn multiply_vector(&mut self, source: &Operand, blocks: &Blocks) -> Result<()> {
        let (world, num_qubits, mut added) = (self.world, self.share.num_qubits, Ok(()));
        let mut add = |cluster: &mut Self, rank: u32, share: Result<Operand>| {
            let blocks = blocks.own[rank as usize].map(|csr| CsrBlock { row: 0, column: 0, csr: csr.clone() });
            let matrix = Sparse { num_qubits, blocks: blocks.into_iter().collect() };
            added = added.clone().and_then(|()| cluster.local.assign(Assignment::AddSparseImage(&share?, &matrix)));
        };
        let own = self.share.of(source);
        add(self, world.rank, Ok(own.clone()));
        if (0..world.size).any(|rows| (0..world.size).any(|other| other != rows && blocks.count(rows, other) > 0)) {
            let mut fetched = world.allocate(num_qubits, self.place(), || (self.make)(num_qubits))?;
            for peer in (1..world.size).map(|flips| world.rank ^ flips) {
                let (sends, receives) = (blocks.count(peer, world.rank) > 0, blocks.count(world.rank, peer) > 0);
                let Some(peers) = Peers::partial_pair(peer, sends, receives) else { continue };
                self.stream(
                    peers,
                    |_, buffer| buffer.pack(0, &own, &[0]),
                    |_, buffer| buffer.unpack(&mut *fetched, 0, |chunk, slots| chunk.copy_from(&slots[1])),
                );
                add(self, peer, lend(&mut *fetched));
            }
        }
        added
    }

    /// A rank holds whole columns of a density matrix, so it borrows the other ranks' blocks, one at a time.
    fn multiply_columns(&mut self, source: &Operand, blocks: &Blocks, num_qubits: u32) -> Result<()> {
        let (world, own, mut added) = (self.world, self.share.of(source), Ok(()));
        let side = 1 << (num_qubits - world.rank_qubits());
        let largest = blocks.counts.iter().max().map_or(0, |&count| count as u128);
        world.require::<u8>(Csr::size(side, largest) as usize)?;
        for peer in (0..world.size).map(|flips| world.rank ^ flips) {
            for (columns, csr) in (0..).zip(&blocks.own) {
                let mut csr = csr.cloned();
                if peer != world.rank {
                    let count = blocks.count(peer, columns);
                    let mut theirs = world.agree((count > 0).then(|| Csr::zeroed(side, count)).transpose())?;
                    let incoming = theirs.as_mut().map(Csr::bytes_mut).unwrap_or_default();
                    world.trade(peer, csr.as_deref().map(Csr::bytes).unwrap_or_default(), incoming);
                    csr = theirs.map(Arc::new);
                }
                let block = |csr| CsrBlock { row: u64::from(peer) * side, column: u64::from(columns) * side, csr };
                let matrix = Sparse { num_qubits, blocks: csr.into_iter().map(block).collect() };
                added = added.and_then(|()| self.local.assign(Assignment::AddSparseImage(&own, &matrix)));
            }
        }
        added
    }
}
