//! The device for NVIDIA's and AMD's GPUs. The vendor's libraries are loaded at run time.

mod amplitudes;
mod card;
mod catalogue;
mod compiler;
mod device;
mod kernel;
mod library;
mod loader;
mod operations;
mod pass;
mod proof;
mod runtime;
mod stream;
mod target;
#[cfg(test)]
mod tests;

pub use amplitudes::GpuDevice;
pub use catalogue::KernelBuilder;
pub use runtime::take_unreported;
pub use target::Vendor;

use crate::error::{Error, Result};
use card::Card;
use runtime::{Handle, Runtime};
use std::sync::OnceLock;
use stream::OWES_DEVICE_WAIT;

/// A process uses one GPU.
static CARD: OnceLock<Card> = OnceLock::new();

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Availability {
    Absent,
    /// Why not, and how to fix it.
    Unusable(String),
    Usable,
}

#[derive(Clone, Debug)]
pub struct Info {
    /// Such as "NVIDIA H200 (sm_90)".
    pub card: String,
    pub uuid: [u8; 16],
    pub total_memory: u64,
    pub free_memory: u64,
}

/// Whether the first GPU, or the one already in use, can run kernels. This creates no context.
pub fn probe() -> Availability {
    let inspected = match Runtime::find() {
        Ok(None) => return Availability::Absent,
        Ok(Some(runtime)) if CARD.get().is_some() => runtime.check_health(),
        found => found.and_then(|_| inspect(0)).map(drop),
    };
    inspected.map_or_else(|error| Availability::Unusable(error.to_string()), |()| Availability::Usable)
}

/// The number of GPUs that the runtime shows.
pub fn count() -> u32 {
    Runtime::find().ok().flatten().map_or(0, |runtime| runtime.num_devices)
}

/// Who made those GPUs. This starts their runtime.
pub fn vendor() -> Option<Vendor> {
    Some(Runtime::find().ok()??.vendor)
}

/// Runs `finish_ours`, and waits for the program's own work on the GPU too. A forked child has none.
///
/// A wait costs 2 µs even when nothing is running, so the first one that `finish_ours` makes serves for both.
pub fn wait_for_device(finish_ours: impl FnOnce() -> Result<()>) -> Result<()> {
    OWES_DEVICE_WAIT.set(true);
    let finished = finish_ours();
    if !OWES_DEVICE_WAIT.take() {
        return finished;
    }
    finished.and(device().and_then(|card| if card.runtime.is_inherited() { Ok(()) } else { card.wait() }))
}

/// Chooses this process's GPU, and leaves this thread on it for the program's own kernels. Without a choice it is the
/// first.
pub fn select(ordinal: u32) -> Result<()> {
    let card = open(ordinal)?;
    let in_use = card.ordinal;
    crate::ensure!(in_use == ordinal, "GPU {ordinal} cannot be chosen: this process already uses GPU {in_use}.");
    card.stay()
}

pub fn info() -> Result<Info> {
    let card = device()?;
    let (free_memory, total_memory) = card.memory()?;
    Ok(Info { card: card.name.clone(), uuid: card.uuid, total_memory, free_memory })
}

fn device() -> Result<&'static Card> {
    open(0)
}

/// The GPU in use, which becomes `ordinal` if there is none yet.
fn open(ordinal: u32) -> Result<&'static Card> {
    match CARD.get() {
        Some(card) => Ok(card),
        None => inspect(ordinal).map(|card| CARD.get_or_init(|| card)),
    }
}

fn inspect(ordinal: u32) -> Result<Card> {
    let runtime = Runtime::find()?.filter(|runtime| ordinal < runtime.num_devices);
    let runtime = runtime.ok_or_else(|| Error::Device(format!("There is no GPU {ordinal}, of {} found.", count())))?;
    runtime.check_health()?;
    let card = Card::inspect(runtime, ordinal, proof::passes)?;
    if !catalogue::kernels(card.target).all(|kernel| loader::is_built_in(&card, kernel)) {
        loader::find_compiler(&card)?;
    }
    Ok(card)
}

/// Keeps our context current on this thread, for a library such as MPI that is handed our addresses.
pub struct Current {
    card: &'static Card,
    previous: Handle,
}

impl Current {
    pub fn enter() -> Result<Self> {
        let card = device()?;
        Ok(Self { card, previous: card.enter()? })
    }

    /// Unlike dropping it, this reports a failure at once.
    pub fn leave(self) -> Result<()> {
        drop(self);
        take_unreported()
    }

    /// As [`Self::enter`], but it makes no context where there is none yet. A failure is kept for [`take_unreported`].
    pub fn enter_if_used() -> Option<Self> {
        CARD.get().filter(|card| card.is_in_use())?;
        Self::enter().map_err(runtime::keep_unreported).ok()
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        self.card.leave(self.previous).unwrap_or_else(runtime::keep_unreported);
    }
}
