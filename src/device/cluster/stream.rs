//! Moves amplitudes between ranks a chunk at a time, through a fixed amount of memory.
//!
//! That memory is two *buffers*. A buffer is a row of *slots*, each the size of a chunk: the first half are sent, and the
//! second half received. Chunk k uses buffer k mod 2, so it is packed while chunk k - 1 is still under way:
//!
//! ```text
//! pack 0, post 0;  pack 1, post 1, wait 0, unpack 0;  pack 2, post 2, wait 1, unpack 1;  ...  wait last, unpack last
//! ```
//!
//! Unpacking chunk k - 1 may overwrite the state, so it must not write what a later chunk packs.

use super::ClusterDevice;
use super::share::Segment;
use super::world::{Message, Transport, Wait};
use crate::device::{Device, Operand, Transfer, gpu};
use crate::error::{Place, Result};
use crate::op::MAX_DENSE_TARGETS;
use crate::precision::{Amp, ONE, ZERO};
use crate::qubits::{deposit, lowest};

/// Two buffers of two whole chunks, and no less than one amplitude for each slot of the widest Op.
pub(super) fn buffer_qubits(chunk_qubits: u32) -> u32 {
    chunk_qubits.max(MAX_DENSE_TARGETS as u32) + 2
}

/// Who takes part in a stream. Every rank gives the same `fixed` and `width`, so that all cut the same chunks.
pub(super) struct Peers {
    /// The local qubits that are zero in every chunk's start.
    pub fixed: u64,
    /// The slots in half of a buffer: a power of two.
    pub width: usize,
    /// Where each slot of the first half goes. One for this rank itself is only packed.
    pub to: Vec<u32>,
    /// Where each slot of the second half comes from.
    pub from: Vec<u32>,
}

impl Peers {
    /// Slot 0 goes to `peer`, and slot 1 comes from it.
    pub fn pair(peer: u32, fixed: u64) -> Self {
        Self { fixed, width: 1, to: vec![peer], from: vec![peer] }
    }

    /// A pair in which this rank may only send or only receive. None if it does neither.
    pub fn partial_pair(peer: u32, sends: bool, receives: bool) -> Option<Self> {
        let [to, from] = [sends, receives].map(|does| vec![peer; usize::from(does)]);
        (sends || receives).then_some(Self { fixed: 0, width: 1, to, from })
    }
}

/// One chunk of the state, and its slots.
pub(super) struct ChunkBuffer<'a> {
    pub chunk: Segment,
    pub slots: Box<dyn Device + 'a>,
}

impl ChunkBuffer<'_> {
    pub fn slot(&mut self, slot: usize) -> Result<Box<dyn Device + '_>> {
        self.slots.part((slot as u64) << self.chunk.num_qubits, self.chunk.num_qubits)
    }

    /// Fills a slot with the sum of this chunk of `source` under each of the shifts.
    pub fn pack(&mut self, slot: usize, source: &Operand, shifts: &[u64]) -> Result<()> {
        let parts: Vec<_> = shifts.iter().map(|&shift| (ONE, self.chunk.shifted(shift).of(source))).collect();
        self.slot(slot)?.combine(ZERO, &parts)
    }

    /// Hands `body` this chunk of `state` under a shift, and the slots' contents.
    pub fn unpack(
        &mut self,
        state: &mut dyn Device,
        shift: u64,
        body: impl FnOnce(&mut dyn Device, &[Operand]) -> Result<()>,
    ) -> Result<()> {
        let Segment { start, num_qubits } = self.chunk.shifted(shift);
        let all = lend(&mut *self.slots)?;
        let slots: Vec<_> =
            (0..1 << (all.num_qubits - num_qubits)).map(|i| all.part(i << num_qubits, num_qubits)).collect();
        body(&mut *state.part(start, num_qubits)?, &slots)
    }
}

/// A device's amplitudes, where they are.
pub(super) fn lend(device: &mut dyn Device) -> Result<Operand<'_>> {
    device.lend(device.storage().place)
}

/// The two buffers, as one stream uses them.
struct Pipeline<'a> {
    peers: Peers,
    transport: &'static dyn Transport,
    rank: u32,
    /// Both buffers.
    memory: &'a mut dyn Device,
    chunk_qubits: u32,
    /// The local qubits that number the chunks.
    varying: u64,
    /// Whether MPI is handed the GPU's memory, and not its mirror on the host.
    is_direct: bool,
}

impl Pipeline<'_> {
    /// Where in the memory a slot of chunk `number` starts.
    fn start_of(&self, number: u64, slot: usize) -> u64 {
        (number % 2 * 2 * self.peers.width as u64 + slot as u64) << self.chunk_qubits
    }

    fn buffer(&mut self, number: u64) -> Result<ChunkBuffer<'_>> {
        let chunk = Segment { start: deposit(number, self.varying), num_qubits: self.chunk_qubits };
        let buffer_qubits = self.chunk_qubits + self.peers.width.ilog2() + 1;
        Ok(ChunkBuffer { chunk, slots: self.memory.part(self.start_of(number, 0), buffer_qubits)? })
    }

    /// Puts the packed slots where MPI will read them.
    fn release(&mut self, number: u64) -> Result<()> {
        let sent = self.start_of(number, 0)..self.start_of(number, self.peers.to.len());
        if self.is_direct { self.memory.finish() } else { self.memory.transfer(Transfer::Download(sent)) }
    }

    /// Brings the received slots from where MPI wrote them.
    fn acquire(&mut self, number: u64) -> Result<()> {
        let [first, end] = [0, self.peers.from.len()].map(|slot| self.start_of(number, self.peers.width + slot));
        if self.is_direct { Ok(()) } else { self.memory.transfer(Transfer::Upload(first..end)) }
    }

    /// Starts a chunk's messages. The result waits for them.
    ///
    /// # Safety
    /// The chunk's buffer must be left alone until then.
    unsafe fn post(&self, number: u64, has_failed: bool) -> Wait<'static, ()> {
        // MPI would end the job on touching a failed GPU, before anyone had heard why.
        let (on_host, storage) = (!self.is_direct || has_failed, self.memory.storage());
        let message = |(slot, &peer): (usize, &u32)| {
            let memory = if on_host { storage.host } else { storage.device };
            let address = memory.wrapping_add(self.start_of(number, slot) as usize).cast();
            Message { peer, address, len: size_of::<Amp>() << self.chunk_qubits }
        };
        let mut sends: Vec<_> = (0..).zip(&self.peers.to).map(message).filter(|send| send.peer != self.rank).collect();
        let receives: Vec<_> = (self.peers.width..).zip(&self.peers.from).map(message).collect();
        // SAFETY: the messages are slots of the buffer, which the caller leaves alone.
        unsafe {
            sends.iter_mut().filter(|_| on_host).for_each(|send| drop_trailing_zeros(send));
            let wait = self.transport.post(&sends, &receives);
            Box::new(move || {
                for (arrived, slot) in wait().into_iter().zip(receives).filter(|_| on_host) {
                    slot.address.add(arrived).write_bytes(0, slot.len - arrived);
                }
            })
        }
    }
}

impl ClusterDevice<'_> {
    /// The largest chunk that the buffers' `memory` has room for: it holds 2 buffers of 2·width slots. A chunk's
    /// amplitudes are consecutive, so it also lies below the lowest fixed qubit.
    fn chunk_qubits(&self, memory: &dyn Device, peers: &Peers) -> u32 {
        let room = memory.num_qubits() - (4 * peers.width).ilog2();
        let consecutive = self.share.num_qubits.min(peers.fixed.trailing_zeros());
        room.min(consecutive).min(self.world.chunk_qubits(self.place()))
    }

    /// For each chunk, lets `pack` fill the slots to be sent, trades them, and lets `unpack` use all of the slots. In a
    /// partial pair only one of them is called. A rank that has failed still trades, so none waits for ever.
    pub(super) fn stream(
        &mut self,
        peers: Peers,
        mut pack: impl FnMut(&mut dyn Device, &mut ChunkBuffer) -> Result<()>,
        mut unpack: impl FnMut(&mut dyn Device, &mut ChunkBuffer) -> Result<()>,
    ) {
        let (world, place) = (self.world, self.place());
        let mut locked = world.buffers(place);
        let (transport, memory) = world.transport().zip(locked.as_deref_mut()).expect("MPI is still running");
        let chunk_qubits = self.chunk_qubits(memory, &peers);
        let varying = self.share.mask() & !peers.fixed & !lowest(chunk_qubits);
        let packs = !peers.to.is_empty();
        // With more than one slot, a rank may keep all that it needs, and receive nothing.
        let unpacks = !peers.from.is_empty() || peers.width > 1;
        let is_direct = place == Place::Gpu && world.is_gpu_aware();
        let mut pipeline = Pipeline { peers, transport, rank: world.rank, memory, chunk_qubits, varying, is_direct };
        // MPI reaches GPU memory only from the context that owns it.
        let context = self.attempt(|_| is_direct.then(gpu::Current::enter).transpose());

        let (num_chunks, mut under_way) = (1 << varying.count_ones(), None);
        for number in 0..=num_chunks {
            let earlier: Option<Wait<()>> = under_way.take();
            if number < num_chunks {
                self.attempt(|state| {
                    packs.then(|| pack(state, &mut pipeline.buffer(number)?)).transpose()?;
                    pipeline.release(number)
                });
                // SAFETY: this buffer rests until the wait in the next round.
                under_way = Some(unsafe { pipeline.post(number, self.failure.is_some()) });
            }
            if let Some(wait) = earlier {
                wait();
                self.attempt(|state| {
                    pipeline.acquire(number - 1)?;
                    if unpacks { unpack(state, &mut pipeline.buffer(number - 1)?) } else { Ok(()) }
                });
            }
        }
        self.attempt(|_| pipeline.memory.finish().and(context.map_or(Ok(()), gpu::Current::leave)));
    }
}

/// New and measured states are largely zero. A dense message costs one comparison.
///
/// # Safety
/// The message must be amplitudes on the host.
unsafe fn drop_trailing_zeros(message: &mut Message) {
    // SAFETY: the caller's promise.
    let amps = unsafe { std::slice::from_raw_parts(message.address.cast::<Amp>(), message.len / size_of::<Amp>()) };
    message.len = amps.iter().rposition(|&amp| amp != Amp::ZERO).map_or(0, |last| (last + 1) * size_of::<Amp>());
}
