//! A GPU: what it can do, its context and its memory.
//!
//! Work runs in the context that the vendor's runtime shares, so a caller's own kernels can use our addresses. It is
//! current only for the length of each call.

use super::library::FailedCall;
use super::runtime::{self, Api, Handle, OUT_OF_MEMORY, Runtime};
use super::target::Target;
use crate::error::{Error, Place, Result};
use crate::sys::{memory, variables};
use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

/// A GPU that can run our kernels.
pub struct Card {
    pub runtime: &'static Runtime,
    pub ordinal: u32,
    /// Such as "NVIDIA H200 (sm_90)".
    pub name: String,
    pub uuid: [u8; 16],
    pub target: Target,
    pub multiprocessors: u32,
    /// The most shared memory that a block can have.
    pub max_shared_bytes: u32,
    pub max_blocks: u32,
    /// The threads that give each of a multiprocessor's four SIMD units some work.
    pub busy_threads: u32,
    /// Whether the kernel of this name gives a known answer.
    pub passes_trial: fn(&str) -> Result<bool>,
    shares_host_memory: bool,
    device: c_int,
    context: OnceLock<Handle>,
}

impl Card {
    /// Checks one of the runtime's GPUs, without creating a context on it.
    pub fn inspect(runtime: &'static Runtime, ordinal: u32, passes_trial: fn(&str) -> Result<bool>) -> Result<Self> {
        let (api, driver) = (&runtime.api, &runtime.driver);
        let (mut device, mut name, mut uuid) = (0, [0; 256], [0; 16]);
        // SAFETY: each output is as large as the runtime expects.
        unsafe {
            runtime.check(api.device(&mut device, ordinal as c_int))?;
            runtime.check(api.name(name.as_mut_ptr(), name.len() as c_int - 1, device))?;
            runtime.check(api.uuid(&mut uuid, device))?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let architecture = runtime.check(driver.architecture(api, device))?;
        let mut target = Target::named(&architecture)
            .ok_or_else(|| Error::Device(format!("The {name} has an unknown architecture, {architecture:?}.")))?;
        target.portable |= variables::text("QUEST_GPU_PORTABLE").is_some_and(|value| value == "1");
        if let Some(objection) = driver.objection(runtime.release, target) {
            return Err(Error::Device(objection));
        }
        let numbers = driver.attributes();
        let attribute = |number| {
            let mut value = 0;
            // SAFETY: the output is a local.
            runtime.check(unsafe { api.attribute(&mut value, number, device) }).map(|()| value)
        };
        Ok(Self {
            runtime,
            ordinal,
            name: format!("{name} ({target})"),
            uuid,
            target,
            multiprocessors: attribute(numbers.multiprocessors)?,
            max_shared_bytes: attribute(numbers.max_shared_bytes)?,
            max_blocks: attribute(numbers.max_blocks)?,
            busy_threads: 4 * attribute(numbers.lanes)?,
            shares_host_memory: attribute(numbers.shares_host_memory)? != 0,
            passes_trial,
            device,
            context: OnceLock::new(),
        })
    }

    /// It is kept for the life of the process. Threads that race to make it are all given the same one.
    fn context(&self) -> Result<Handle> {
        if let Some(&context) = self.context.get() {
            return Ok(context);
        }
        let context = self.runtime.check(self.runtime.driver.context(self.device))?;
        Ok(*self.context.get_or_init(|| context))
    }

    pub fn is_in_use(&self) -> bool {
        self.context.get().is_some() && !self.runtime.is_inherited()
    }

    /// Makes our context current, and returns what [`Self::leave`] needs to put the caller's back.
    pub fn enter(&self) -> Result<Handle> {
        self.runtime.check(self.runtime.driver.enter(self.context()?))
    }

    pub fn leave(&self, previous: Handle) -> Result<()> {
        self.runtime.check(self.runtime.driver.leave(self.context()?, previous))
    }

    /// Leaves our context current on this thread.
    pub fn stay(&self) -> Result<()> {
        self.runtime.check(self.runtime.driver.stay(self.context()?))
    }

    fn within<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        let previous = self.enter()?;
        let result = calls();
        let left = self.leave(previous);
        result.and_then(|value| left.map(|()| value))
    }

    /// Runs `work` in our context.
    pub fn run<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.runtime.check_health()?;
        self.within(work)
    }

    /// Calls the runtime in our context.
    pub fn call<T>(&self, calls: impl FnOnce(&Api) -> std::result::Result<T, FailedCall>) -> Result<T> {
        self.run(|| self.runtime.check(calls(&self.runtime.api)))
    }

    /// As [`Self::call`], for a destructor, which has nobody to report to.
    pub fn release(&self, calls: impl FnOnce(&Api) -> std::result::Result<(), FailedCall>) {
        let (runtime, mut calls) = (self.runtime, Some(calls));
        if runtime.is_inherited() {
            return;
        }
        let was_healthy = runtime.check_health().is_ok();
        let mut run_once = || calls.take().map_or(Ok(()), |calls| runtime.check(calls(&runtime.api)));
        // The runtime knows each object's context, so it is worth trying even if ours cannot be entered.
        if let (Err(error), true) = (self.within(&mut run_once).and(run_once()), was_healthy) {
            runtime::keep_unreported(error);
        }
    }

    /// Waits for every stream.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: there are no arguments.
        self.call(|api| unsafe { api.wait_for_device() })
    }

    /// Free and total bytes.
    pub fn memory(&self) -> Result<(u64, u64)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: both are locals.
        self.call(|api| unsafe { api.memory(&mut free, &mut total) })?;
        // The driver does not count what the host would give up from its caches.
        Ok((if self.shares_host_memory { memory::available().min(total as u64) } else { free as u64 }, total as u64))
    }

    /// Uninitialised memory.
    pub fn allocate(&'static self, bytes: u128) -> Result<Buffer> {
        if self.shares_host_memory {
            // Asked for too much, such a driver can hang the machine instead of failing.
            memory::require(bytes)?;
        }
        let buffer = self.call(|api| {
            let Ok(size) = isize::try_from(bytes.max(1)) else { return Ok(None) };
            let mut address = 0;
            // SAFETY: the output is a local.
            match unsafe { api.allocate(&mut address, size as usize) } {
                Err(FailedCall { code: OUT_OF_MEMORY, .. }) => {
                    self.runtime.driver.forget_failure();
                    Ok(None)
                }
                status => status.map(|()| Some(Buffer { card: self, address, bytes: size as u64 })),
            }
        })?;
        match buffer {
            Some(buffer) => Ok(buffer),
            None => Err(Error::OutOfMemory { place: Place::Gpu, needed: bytes, available: self.memory()?.0.into() }),
        }
    }
}

/// Device memory. Freeing it waits for the device.
pub struct Buffer {
    card: &'static Card,
    pub address: u64,
    pub bytes: u64,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: this buffer owns the allocation.
        self.card.release(|api| unsafe { api.free(self.address) });
    }
}
