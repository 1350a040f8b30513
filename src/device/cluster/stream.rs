//! Moves amplitudes between ranks a chunk at a time, through one fixed buffer.
//!
//! The buffer is two trays. While one chunk's messages travel in one, the next is packed into the other.

use super::ClusterBackend;
use super::share::Block;
use super::world::Message;
use crate::device::gpu;
use crate::device::{Device, Operand, Transfer};
use crate::error::{Place, Result};
use crate::op::MAX_DENSE_TARGETS;
use crate::precision::{Amp, ONE, ZERO};
use crate::qubits::deposit;

/// Two trays of two whole chunks, and no less than one amplitude for each slot of the widest Op.
pub(super) fn buffer_qubits(chunk_qubits: u32) -> u32 {
    chunk_qubits.max(MAX_DENSE_TARGETS as u32) + 2
}

/// Who takes part in a stream. Every rank gives the same `fixed` and `slots`, so that all cut the same chunks.
pub(super) struct Route<'a> {
    /// The local qubits that are zero in every chunk's start.
    pub fixed: u64,
    /// At least as many as `to` and `from` have together.
    pub slots: usize,
    /// A tray has a slot for each of `to`, then one for each of `from`. A slot for this rank itself is only packed.
    pub to: &'a [u32],
    pub from: &'a [u32],
}

/// One chunk's place in the state and in the buffer.
pub(super) struct Tray<'a> {
    pub chunk: Block,
    pub slots: &'a mut dyn Device,
}

impl Tray<'_> {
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
        let Block { start, num_qubits } = self.chunk.shifted(shift);
        let all = lend(self.slots)?;
        let slots: Vec<_> =
            (0..1 << (all.num_qubits - num_qubits)).map(|i| all.part(i << num_qubits, num_qubits)).collect();
        body(&mut *state.part(start, num_qubits)?, &slots)
    }
}

/// A back end's amplitudes, where they are.
pub(super) fn lend(backend: &mut dyn Device) -> Result<Operand<'_>> {
    backend.lend(backend.storage().place)
}

impl ClusterBackend<'_> {
    /// For each chunk, lets `pack` fill the outgoing slots, trades them, and lets `absorb` use the tray. A chunk is
    /// packed before the one ahead of it is absorbed. A rank that has failed still trades, so none waits for ever.
    pub(super) fn stream(
        &mut self,
        route: Route,
        mut pack: impl FnMut(&mut dyn Device, &mut Tray) -> Result<()>,
        mut absorb: impl FnMut(&mut dyn Device, &mut Tray) -> Result<()>,
    ) {
        let (world, place) = (self.world, self.place());
        let mut locked = world.buffer(place);
        let (link, buffer) = world.peers().zip(locked.as_mut()).expect("MPI is still running");
        let slot_qubits = route.slots.next_power_of_two().ilog2();
        let room = (buffer.num_qubits() - 1 - slot_qubits).min(world.chunk_qubits(place));
        let num_qubits = room.min(self.share.num_qubits).min(route.fixed.trailing_zeros());
        let (tray_qubits, len) = (num_qubits + slot_qubits, 1 << num_qubits);
        let varying = self.share.mask() & !route.fixed & !(len - 1);
        let (is_direct, storage) = (place == Place::Gpu && world.gpu_aware, buffer.storage());
        let context = self.attempt(|_| is_direct.then(gpu::Current::enter).transpose());

        let tray_start = |step: u64| (step & 1) << tray_qubits;
        let slot_start = |step, slot: usize| tray_start(step) + slot as u64 * len;
        let message = |on_host, step, slot, peer| {
            let memory = if on_host { storage.host } else { storage.device };
            let address = memory.wrapping_add(slot_start(step, slot) as usize).cast();
            Message { peer, address, len: len as usize * size_of::<Amp>() }
        };
        type Work<'a> = &'a mut dyn FnMut(&mut dyn Device, &mut Tray) -> Result<()>;
        let work_on = |step, buffer: &mut dyn Device, state: &mut dyn Device, work: Work| {
            let chunk = Block { start: deposit(step, varying), num_qubits };
            work(state, &mut Tray { chunk, slots: &mut *buffer.part(tray_start(step), tray_qubits)? })
        };
        let (num_out, num_used) = (route.to.len(), route.to.len() + route.from.len());

        let (steps, mut travelling) = (1 << varying.count_ones(), None);
        for step in 0..=steps {
            let posted = (step < steps).then(|| {
                self.attempt(|state| {
                    work_on(step, &mut **buffer, state, &mut pack)?;
                    let outgoing = slot_start(step, 0)..slot_start(step, num_out);
                    if is_direct { buffer.finish() } else { buffer.transfer(Transfer::Download(outgoing)) }
                });
                // MPI would end the job on touching a failed GPU, before anyone had heard why.
                let on_host = !is_direct || self.failure.is_some();
                let leaving = route.to.iter().enumerate().filter(|&(_, &peer)| peer != world.rank);
                let mut sends: Vec<_> = leaving.map(|(slot, &peer)| message(on_host, step, slot, peer)).collect();
                let receives: Vec<_> =
                    (num_out..).zip(route.from).map(|(slot, &peer)| message(on_host, step, slot, peer)).collect();
                // SAFETY: the messages are slots of the locked buffer, and this tray rests until the next step's wait.
                unsafe {
                    sends.iter_mut().filter(|_| on_host).for_each(|send| drop_trailing_zeros(send));
                    (step, link.post(&sends, &receives), if on_host { receives } else { Vec::new() })
                }
            });
            if let Some((step, wait, on_host)) = std::mem::replace(&mut travelling, posted) {
                for (arrived, message) in wait().into_iter().zip(on_host) {
                    // SAFETY: the rest of the same slot.
                    unsafe { message.address.add(arrived).write_bytes(0, message.len - arrived) };
                }
                self.attempt(|state| {
                    if !is_direct {
                        buffer.transfer(Transfer::Upload(slot_start(step, num_out)..slot_start(step, num_used)))?;
                    }
                    work_on(step, &mut **buffer, state, &mut absorb)
                });
            }
        }
        self.attempt(|_| buffer.finish().and(context.map_or(Ok(()), gpu::Current::leave)));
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
