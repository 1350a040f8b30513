//! A queue of work on a GPU, and the one function that launches kernels.

use super::card::{Buffer, Card};
use super::kernel::Kernel;
use super::loader;
use super::runtime::Handle;
use crate::error::Result;
use crate::sys::fork::LongLock;
use bytemuck::Pod;
use std::cell::Cell;
use std::ffi::c_void;

/// A stream keeps this many scratch buffers for reuse, none larger than [`MAX_KEPT_BYTES`].
const MAX_KEPT_BUFFERS: usize = 3;
const MAX_KEPT_BYTES: u64 = 32 << 20;

thread_local! {
    /// Whether this thread's next wait for a stream is to be one for the whole device.
    pub static OWES_DEVICE_WAIT: Cell<bool> = const { Cell::new(false) };
}

/// The blocks to launch: as many as wanted, within the device's limit and below 2^32 work-items, which is AMD's.
pub fn grid_size(wanted: u64, threads: u32, max_blocks: u32) -> u32 {
    wanted.clamp(1, u64::from(max_blocks.min((1 << 31) / threads))) as u32
}

/// It is ordered with the default stream, where a caller's own kernels run.
pub struct Stream {
    pub device: &'static Card,
    handle: Handle,
    idle_scratch: LongLock<Vec<Buffer>>,
}

impl Stream {
    pub fn new(device: &'static Card) -> Result<Self> {
        device.call(|api| {
            let mut handle = Handle::default();
            // SAFETY: the output is a local.
            unsafe { api.create_stream(&mut handle, 0)? };
            Ok(Self { device, handle, idle_scratch: LongLock::default() })
        })
    }

    /// Starts a kernel on at most `blocks` blocks. It may get fewer, and must loop over the rest.
    ///
    /// # Safety
    /// `parameter` must have the layout of the kernel's, and keep the kernel within live device memory.
    pub unsafe fn launch<Parameter>(&self, kernel: &Kernel, blocks: u64, parameter: &Parameter) -> Result<()> {
        assert_eq!(size_of::<Parameter>(), kernel.parameter_bytes);
        let function = loader::function(self.device, kernel)?;
        let (threads, shared_bytes) = (kernel.threads, kernel.shared_bytes);
        let blocks = grid_size(blocks, threads, self.device.max_blocks);
        let start = |argument: *const c_void| {
            let (arguments, extra) = (&raw const argument, std::ptr::null());
            // SAFETY: the runtime copies the argument before it returns, and the caller vouches for its contents.
            self.device.call(|api| unsafe {
                api.launch(function, blocks, 1, 1, threads, 1, 1, shared_bytes, self.handle, arguments, extra)
            })
        };
        let parameter = std::ptr::from_ref(parameter).cast();
        if kernel.takes_value(self.device.target) {
            return start(parameter);
        }
        let copy = self.scratch(kernel.parameter_bytes as u64)?;
        // SAFETY: these are the parameter's bytes.
        unsafe { self.write_bytes(copy.address, parameter, kernel.parameter_bytes)? };
        start((&raw const copy.address).cast())
    }

    /// Runs `calls`, which may queue work on the stream that they are given, and waits even if they fail.
    pub fn run_and_wait(&self, calls: impl FnOnce(Handle) -> Result<()>) -> Result<()> {
        let runtime = self.device.runtime;
        // SAFETY: the stream is live.
        self.device.run(|| calls(self.handle).and(runtime.check(unsafe { runtime.api.wait_for_stream(self.handle) })))
    }

    /// Waits for all work, and reports any failure in it.
    pub fn finish(&self) -> Result<()> {
        let own = || self.run_and_wait(|_| Ok(()));
        // After a failure, this stream's work must still be seen to have ended.
        if OWES_DEVICE_WAIT.take() { self.device.wait().inspect_err(|_| _ = own()) } else { own() }
    }

    /// Copies from the device once earlier work is done, and waits for the copy.
    pub fn read<T: Pod>(&self, address: u64, values: &mut [T]) -> Result<()> {
        let (runtime, to, bytes) = (self.device.runtime, values.as_mut_ptr().cast(), size_of_val(values));
        // SAFETY: `values` is borrowed until the copy ends, and any bytes make a `T`. The runtime checks `address`.
        self.run_and_wait(|stream| runtime.check(unsafe { runtime.api.read(to, address, bytes, stream) }))
    }

    /// Copies to the device once earlier work is done, and waits for the copy.
    pub fn write<T: Pod>(&self, address: u64, values: &[T]) -> Result<()> {
        // SAFETY: these are the bytes of `values`.
        unsafe { self.write_bytes(address, values.as_ptr().cast(), size_of_val(values)) }
    }

    /// # Safety
    /// `from` must be readable for so many `bytes`.
    unsafe fn write_bytes(&self, address: u64, from: *const c_void, bytes: usize) -> Result<()> {
        let runtime = self.device.runtime;
        // SAFETY: the copy ends before this returns. The runtime checks `address`.
        self.run_and_wait(|stream| runtime.check(unsafe { runtime.api.write(address, from, bytes, stream) }))
    }

    pub fn zero(&self, address: u64, bytes: u64) -> Result<()> {
        // SAFETY: the runtime checks the range.
        self.device.call(|api| unsafe { api.set_bytes(address, 0, bytes as usize, self.handle) })
    }

    /// Uninitialised device memory for this stream's work. Small buffers are reused, so asking is cheap.
    pub fn scratch(&self, bytes: u64) -> Result<Scratch<'_>> {
        let mut idle = self.idle_scratch.lock();
        let buffer = match idle.iter().position(|buffer| buffer.bytes >= bytes) {
            Some(smallest) => idle.remove(smallest),
            None if bytes <= MAX_KEPT_BYTES => self.device.allocate(bytes.next_power_of_two().into())?,
            None => self.device.allocate(bytes.into())?,
        };
        Ok(Scratch { address: buffer.address, buffer: Some(buffer), stream: self })
    }

    /// Scratch that holds a copy of `values`.
    pub fn scratch_from<T: Pod>(&self, values: &[T]) -> Result<Scratch<'_>> {
        let scratch = self.scratch(size_of_val(values) as u64)?;
        self.write(scratch.address, values).map(|()| scratch)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: this is the stream's last use.
        self.device.release(|api| unsafe { api.wait_for_stream(self.handle).and(api.destroy_stream(self.handle)) });
    }
}

/// Device memory on loan from a [`Stream`].
pub struct Scratch<'a> {
    pub address: u64,
    buffer: Option<Buffer>,
    stream: &'a Stream,
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let mut idle = self.stream.idle_scratch.lock();
        idle.extend(self.buffer.take().filter(|buffer| buffer.bytes <= MAX_KEPT_BYTES));
        idle.sort_by_key(|buffer| buffer.bytes);
        if idle.len() > MAX_KEPT_BUFFERS {
            idle.remove(0);
        }
    }
}
