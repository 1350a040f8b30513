//! Decides which of a tile's qubits are register, lane and warp bits in each stage.

use super::program::{AmpSet, BANK_BITS, COPY_BITS, GpuStage, LANE_BITS, TileSize};
use crate::device::gpu::kernel::swizzle;
use crate::plan::Pass;
use crate::precision::Amp;
use crate::qubits::{MAX_QUBITS, Qubits, bit, lowest, members};

pub struct TilePlacement {
    tile: u64,
    /// Which bit of the index into shared memory each qubit is.
    pub place: [u8; MAX_QUBITS],
    /// Which bit of the kernel's `who` each qubit is, or 0 in registers.
    who: [u32; MAX_QUBITS],
    pub registers: Qubits,
    /// Lanes, then warps.
    pub threads: Qubits,
}

impl TilePlacement {
    /// The placement in which a tile is loaded. The qubits that number the tiles come before those that are fixed.
    pub fn new(&Pass { tile, live, .. }: &Pass, num_qubits: u32, size: TileSize) -> Self {
        let outside = lowest(num_qubits) & !tile;
        let thread_bits = size.tile() - size.held();
        let (mut place, mut who) = ([0; MAX_QUBITS], [0; MAX_QUBITS]);
        members(tile).zip(0..).for_each(|(qubit, i)| place[usize::from(qubit)] = i);
        for (qubit, i) in members(outside & !live.mask).chain(members(outside & live.mask)).zip(thread_bits..) {
            who[usize::from(qubit)] = 1 << i;
        }
        let (threads, registers) =
            (members(tile).take(thread_bits).collect(), members(tile).skip(thread_bits).collect());
        Self { tile, place, who, registers, threads }
    }

    fn bank(&self, qubit: u8) -> u32 {
        // The amplitudes of one copy stay side by side.
        let place = usize::from(self.place[usize::from(qubit)]);
        place.checked_sub(COPY_BITS).map_or(1, |place| swizzle(place) << COPY_BITS)
    }

    /// What a qubit's bit contributes to a byte offset into the tile.
    pub fn slot(&self, qubit: u8) -> u32 {
        (1 << self.place[usize::from(qubit)] >> BANK_BITS << BANK_BITS ^ self.bank(qubit)) * size_of::<Amp>() as u32
    }

    pub fn stage(&self) -> GpuStage {
        self.slots(self.threads.iter().chain(self.registers.iter()).copied())
    }

    /// The slots of a tile's copies from memory.
    pub fn loading(&self) -> GpuStage {
        self.slots(members(self.tile).skip(COPY_BITS))
    }

    /// Deals qubits to the thread bits, and then to the register bits.
    fn slots(&self, qubits: impl Iterator<Item = u8>) -> GpuStage {
        let mut stage = GpuStage::default();
        let slots = stage.thread_slots[..self.threads.len()].iter_mut().chain(&mut stage.register_slots);
        slots.zip(qubits).for_each(|(slot, qubit)| *slot = self.slot(qubit));
        stage
    }

    /// Completes the first `registers` and `lanes` of a stage that moves `moved`. If the warp bits must change, they
    /// go to the qubits that come last by `next_use`. Returns whether they stayed.
    pub fn arrange(
        &mut self,
        mut registers: Qubits,
        mut lanes: Qubits,
        moved: u64,
        may_stay: bool,
        next_use: impl Fn(u8) -> usize,
    ) -> bool {
        let taken = registers.mask() | lanes.mask();
        let mut warps: Qubits = self.threads[LANE_BITS..].iter().copied().collect();
        let stays = may_stay && warps.mask() & (taken | moved) == 0;
        if !stays {
            let mut idle = self.tile & !taken & !moved;
            let mut latest = || members(idle).max_by_key(|&qubit| next_use(qubit)).inspect(|&qubit| idle ^= bit(qubit));
            warps = (0..warps.len()).filter_map(|_| latest()).collect();
        }

        let mut rest = self.tile & !taken & !warps.mask();
        while lanes.len() < LANE_BITS {
            let reached = |banks: u32, &lane: &u8| {
                members(banks.into()).fold(banks, |all, bank| all | 1 << (u32::from(bank) ^ self.bank(lane)))
            };
            let banks = if lanes.len() < BANK_BITS { lanes.iter().fold(1, reached) } else { 0 };
            let lane =
                members(rest).find(|&qubit| banks >> self.bank(qubit) & 1 == 0).unwrap_or(rest.trailing_zeros() as u8);
            lanes.push(lane);
            rest ^= bit(lane);
        }
        members(rest).for_each(|qubit| registers.push(qubit));
        warps.iter().for_each(|&qubit| lanes.push(qubit));

        (self.registers, self.threads) = (registers, lanes);
        self.registers.iter().for_each(|&qubit| self.who[usize::from(qubit)] = 0);
        self.threads.iter().zip(0..).for_each(|(&qubit, i)| self.who[usize::from(qubit)] = 1 << i);
        stays
    }

    /// The bits of `who` that these qubits are.
    pub fn who(&self, qubits: u64) -> u32 {
        members(qubits).fold(0, |who, qubit| who | self.who[usize::from(qubit)])
    }

    /// For each of `qubits` that is in registers, the set of a thread's amplitudes in which it is 1.
    pub fn ones(&self, qubits: u64) -> impl Iterator<Item = AmpSet> {
        let held = self.registers.iter().zip(0..).filter(move |&(&qubit, _)| qubits & bit(qubit) != 0);
        // 0xaaaa…, 0xcccc…, 0xf0f0…
        held.map(|(_, k)| !(AmpSet::MAX / ((1 << (1 << k)) + 1)))
    }
}
