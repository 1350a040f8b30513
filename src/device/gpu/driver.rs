//! Every call to the CUDA driver.
//!
//! Work runs in the device's primary context, which CUDA's runtime shares, so a caller's own kernels can use our
//! addresses. It is current only for the length of each call.

use super::cache;
use super::kernel::{Kernel, Target};
use super::nvrtc::{Compiler, OLDEST_CUDA};
use crate::error::{Error, Place, Result};
use bytemuck::Pod;
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUfunction_attribute::*, CUresult, CUresult::*};
use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// The oldest architecture whose kernels take large parameters.
const OLDEST_ARCHITECTURE: u32 = 70;

/// A stream keeps this many scratch buffers for reuse, none larger than [`MAX_KEPT_BYTES`].
const MAX_KEPT_BUFFERS: usize = 3;
const MAX_KEPT_BYTES: u64 = 32 << 20;

/// The first fault after which CUDA refuses all work for the life of the process.
static STICKY_FAULT: OnceLock<Error> = OnceLock::new();
/// The first failure in a destructor, until somebody asks for it.
static UNREPORTED: Mutex<Option<Error>> = Mutex::new(None);

/// Calls the driver. Each use is in an `unsafe` block that vouches for the arguments.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => { check(stringify!($function), sys::$function($($argument),*)) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn check(function: &str, status: CUresult) -> Result<()> {
    if status == CUDA_SUCCESS { Ok(()) } else { Err(failure(function, status)) }
}

#[cold]
fn failure(function: &str, status: CUresult) -> Error {
    let describe = |get: unsafe fn(CUresult, *mut *const std::ffi::c_char) -> CUresult| {
        let mut text = c"unknown".as_ptr();
        // SAFETY: on success the driver points `text` at a static C string.
        unsafe { if get(status, &mut text) == CUDA_SUCCESS { CStr::from_ptr(text) } else { c"unknown" } }
            .to_string_lossy()
    };
    let (name, cause) = (describe(sys::cuGetErrorName), describe(sys::cuGetErrorString));
    let message = format!("The GPU failed in {} with {name}: {cause}.", function.trim_end_matches("_v2"));
    let sticky = matches!(
        status,
        CUDA_ERROR_ECC_UNCORRECTABLE
            | CUDA_ERROR_NVLINK_UNCORRECTABLE
            | CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_LAUNCH_TIMEOUT
            | CUDA_ERROR_CONTEXT_IS_DESTROYED
            | CUDA_ERROR_ASSERT
            | CUDA_ERROR_HARDWARE_STACK_ERROR
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUDA_ERROR_INVALID_PC
            | CUDA_ERROR_LAUNCH_FAILED
    );
    if !sticky {
        return Error::Device(message);
    }
    let advice = "Every GPU register is lost, and the GPU cannot be used again until the program restarts.";
    STICKY_FAULT.get_or_init(|| Error::Device(format!("{message} {advice}"))).clone()
}

/// Fails once a fault has ruined the GPU for the whole process.
pub fn check_health() -> Result<()> {
    STICKY_FAULT.get().cloned().map_or(Ok(()), Err)
}

/// Returns, once, a failure that happened while GPU resources were being released.
pub fn take_unreported() -> Result<()> {
    lock(&UNREPORTED).take().map_or(Ok(()), Err)
}

/// The number of GPUs, which is zero if there is no driver.
pub fn count_devices() -> Result<u32> {
    static HAS_DRIVER: OnceLock<bool> = OnceLock::new();
    let mut count = 0;
    // SAFETY: the driver is only called if it is present, and `count` outlives the call.
    unsafe {
        if *HAS_DRIVER.get_or_init(|| sys::is_culib_present()) {
            match sys::cuInit(0) {
                CUDA_ERROR_NO_DEVICE | CUDA_ERROR_STUB_LIBRARY => {}
                status => check("cuInit", status).and_then(|()| call!(cuDeviceGetCount(&mut count)))?,
            }
        }
    }
    Ok(count as u32)
}

/// A GPU that can run our kernels.
pub struct Device {
    pub ordinal: u32,
    pub name: String,
    pub uuid: [u8; 16],
    pub target: Target,
    pub multiprocessors: u32,
    /// The most shared memory that a block can have.
    pub max_shared_bytes: u32,
    max_blocks: u32,
    handle: sys::CUdevice,
    compiler: Compiler,
    context: OnceLock<Handle<sys::CUctx_st>>,
    /// Held while the context or a kernel is being made, so that each is made once.
    making: Mutex<()>,
}

/// An object of the driver's, which any thread may use.
pub struct Handle<T>(*mut T);
pub type Function = Handle<sys::CUfunc_st>;

// SAFETY: the driver's API is thread-safe, and the pointer is never dereferenced here.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl Device {
    /// Checks a GPU that [`count_devices`] has counted, without creating a context on it.
    pub fn inspect(ordinal: u32) -> Result<Self> {
        let (mut version, mut handle, mut name, mut uuid) = (0, 0, [0; 256], sys::CUuuid { bytes: [0; 16] });
        // SAFETY: each output is as large as the driver expects.
        unsafe {
            call!(cuDriverGetVersion(&mut version))?;
            if (version as u32) < OLDEST_CUDA {
                let (major, minor) = (version / 1000, version % 1000 / 10);
                return Err(Error::Device(format!(
                    "The NVIDIA driver supports CUDA {major}.{minor}, but 12.1 is needed. Install driver 530 or later."
                )));
            }
            call!(cuDeviceGet(&mut handle, ordinal as i32))?;
            call!(cuDeviceGetName(name.as_mut_ptr(), name.len() as i32 - 1, handle))?;
            call!(cuDeviceGetUuid_v2(&mut uuid, handle))?;
        }
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: `value` outlives the call.
            unsafe { call!(cuDeviceGetAttribute(&mut value, which, handle)) }.map(|()| value as u32)
        };
        // SAFETY: the last byte is still zero.
        let name = unsafe { CStr::from_ptr(name.as_ptr()) }.to_string_lossy().into_owned();
        let architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if architecture < OLDEST_ARCHITECTURE {
            return Err(Error::Device(format!(
                "The {name} is sm_{architecture}, but sm_{OLDEST_ARCHITECTURE} (Volta) or later is needed."
            )));
        }
        let portable = std::env::var_os("QUEST_GPU_PORTABLE").is_some_and(|value| value == "1");
        Ok(Self {
            ordinal,
            name,
            uuid: bytemuck::cast(uuid.bytes),
            target: Target { architecture, portable },
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            max_shared_bytes: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            max_blocks: attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            handle,
            compiler: Compiler::find(architecture, version as u32)?,
            context: OnceLock::new(),
            making: Mutex::new(()),
        })
    }

    /// The contents of `cell`. A failure to make them is not remembered.
    fn once<'a, T>(&self, cell: &'a OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&'a T> {
        if cell.get().is_none() {
            let _making = lock(&self.making);
            if cell.get().is_none() {
                let _ = cell.set(make()?);
            }
        }
        Ok(cell.get().expect("the cell was filled above"))
    }

    fn context(&self) -> Result<sys::CUcontext> {
        let retain = || {
            let mut context = null_mut();
            // SAFETY: `context` outlives the call.
            unsafe { call!(cuDevicePrimaryCtxRetain(&mut context, self.handle)) }.map(|()| Handle(context))
        };
        Ok(self.once(&self.context, retain)?.0)
    }

    /// Runs `calls` in our context, and puts the caller's back.
    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained for the life of the process.
        unsafe { call!(cuCtxPushCurrent_v2(self.context()?))? };
        let result = calls();
        // SAFETY: this undoes the push above.
        let popped = unsafe { call!(cuCtxPopCurrent_v2(&mut null_mut())) };
        result.and_then(|value| popped.map(|()| value))
    }

    /// As [`Self::enter`], for new work.
    fn run<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        check_health()?;
        self.enter(calls)
    }

    /// As [`Self::enter`], for a destructor, which has nobody to report to.
    fn release(&self, calls: impl FnOnce() -> Result<()>) {
        let (was_healthy, mut calls) = (check_health().is_ok(), Some(calls));
        let mut run_once = || calls.take().map_or(Ok(()), |calls| calls());
        // The driver knows each object's context, so it is worth trying even if ours cannot be entered.
        if let (Err(error), true) = (self.enter(&mut run_once).and(run_once()), was_healthy) {
            lock(&UNREPORTED).get_or_insert(error);
        }
    }

    /// Leaves our context current on this thread.
    pub fn stay(&self) -> Result<()> {
        // SAFETY: the context is retained for the life of the process.
        unsafe { call!(cuCtxSetCurrent(self.context()?)) }
    }

    /// Waits for every stream.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: there are no arguments.
        self.run(|| unsafe { call!(cuCtxSynchronize()) })
    }

    /// Free and total bytes.
    pub fn memory(&self) -> Result<(u64, u64)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: both outlive the call.
        self.run(|| unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) })?;
        Ok((free as u64, total as u64))
    }

    /// Uninitialised memory.
    pub fn allocate(&'static self, bytes: u128) -> Result<Buffer> {
        let buffer = self.run(|| {
            let Ok(size) = isize::try_from(bytes.max(1)) else { return Ok(None) };
            let mut address = 0;
            // SAFETY: `address` outlives the call.
            match unsafe { sys::cuMemAlloc_v2(&mut address, size as usize) } {
                CUDA_ERROR_OUT_OF_MEMORY => Ok(None),
                status => {
                    check("cuMemAlloc", status).map(|()| Some(Buffer { device: self, address, bytes: size as u64 }))
                }
            }
        })?;
        match buffer {
            Some(buffer) => Ok(buffer),
            None => Err(Error::OutOfMemory { place: Place::Gpu, needed: bytes, available: self.memory()?.0.into() }),
        }
    }

    /// Compiles and loads a kernel. Our context must be current.
    fn load(&self, kernel: &Kernel) -> Result<Function> {
        let program = kernel.program(self.target);
        let code = cache::machine_code(&self.compiler, &program)?;
        let name = CString::new(program.name).expect("names hold no NUL");
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: `code` is whole machine code. A module that works stays loaded for the life of the process.
        unsafe {
            call!(cuModuleLoadData(&mut module, code.as_ptr().cast()))?;
            let limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            call!(cuModuleGetFunction(&mut function, module, name.as_ptr()))
                .and_then(|()| call!(cuFuncSetAttribute(function, limit, kernel.shared_bytes as i32)))
                .inspect_err(|_| _ = sys::cuModuleUnload(module))?;
        }
        Ok(Handle(function))
    }
}

/// Keeps our context current on this thread, for a library such as MPI that is handed our addresses.
pub struct Current(());

impl Current {
    pub fn enter() -> Result<Self> {
        // SAFETY: the context is retained for the life of the process.
        unsafe { call!(cuCtxPushCurrent_v2(super::device()?.context()?)) }.map(Self)
    }

    /// Unlike dropping it, this reports a failure at once.
    pub fn leave(self) -> Result<()> {
        drop(self);
        take_unreported()
    }

    /// As [`Self::enter`], but it makes no context where there is none yet. A failure is kept for [`take_unreported`].
    pub fn enter_if_used() -> Option<Self> {
        super::DEVICE.get()?.context.get()?;
        Self::enter().map_err(|error| _ = lock(&UNREPORTED).get_or_insert(error)).ok()
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this undoes the push in `enter`.
        if let Err(error) = unsafe { call!(cuCtxPopCurrent_v2(&mut null_mut())) } {
            lock(&UNREPORTED).get_or_insert(error);
        }
    }
}

/// Device memory. Freeing it waits for the device.
pub struct Buffer {
    device: &'static Device,
    pub address: u64,
    pub bytes: u64,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: this buffer owns the allocation.
        self.device.release(|| unsafe { call!(cuMemFree_v2(self.address)) });
    }
}

/// The blocks to launch: as many as wanted, within the device's limit and below 2^32 work-items, which is AMD's.
pub fn grid_size(wanted: u64, threads: u32, max_blocks: u32) -> u32 {
    wanted.clamp(1, u64::from(max_blocks.min((1 << 31) / threads))) as u32
}

/// A queue of work on the device. It is ordered with CUDA's default stream, where a caller's own kernels run.
pub struct Stream {
    pub device: &'static Device,
    handle: Handle<sys::CUstream_st>,
    idle_scratch: Mutex<Vec<Buffer>>,
}

impl Stream {
    pub fn new(device: &'static Device) -> Result<Self> {
        device.run(|| {
            let mut handle = null_mut();
            // SAFETY: `handle` outlives the call.
            unsafe { call!(cuStreamCreate(&mut handle, 0))? };
            Ok(Self { device, handle: Handle(handle), idle_scratch: Mutex::default() })
        })
    }

    /// Starts a kernel on at most `blocks` blocks. It may get fewer, and must loop over the rest.
    ///
    /// # Safety
    /// `parameter` must have the layout of the kernel's, and keep the kernel within live device memory.
    pub unsafe fn launch<Parameter>(&self, kernel: &Kernel, blocks: u64, parameter: &Parameter) -> Result<()> {
        assert_eq!(size_of::<Parameter>(), kernel.parameter_bytes);
        let (device, threads, shared) = (self.device, kernel.threads, kernel.shared_bytes);
        let blocks = grid_size(blocks, threads, device.max_blocks);
        let mut arguments = [std::ptr::from_ref(parameter).cast::<c_void>().cast_mut()];
        device.run(|| {
            let function = device.once(&kernel.function, || device.load(kernel))?.0;
            let (stream, arguments) = (self.handle.0, arguments.as_mut_ptr());
            // SAFETY: the driver copies the parameter before it returns, and the caller vouches for its contents.
            unsafe {
                call!(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared, stream, arguments, null_mut()))
            }
        })
    }

    /// Runs `calls`, which may queue work on the stream that they are given, and waits even if they fail.
    pub fn run_and_wait(&self, calls: impl FnOnce(sys::CUstream) -> Result<()>) -> Result<()> {
        // SAFETY: the stream is live.
        self.device.run(|| calls(self.handle.0).and(unsafe { call!(cuStreamSynchronize(self.handle.0)) }))
    }

    /// Waits for all work, and reports any failure in it.
    pub fn finish(&self) -> Result<()> {
        self.run_and_wait(|_| Ok(()))
    }

    /// Copies from the device once earlier work is done, and waits for the copy.
    pub fn read<T: Pod>(&self, address: u64, values: &mut [T]) -> Result<()> {
        let (to, bytes) = (values.as_mut_ptr().cast(), size_of_val(values));
        // SAFETY: `values` is borrowed until the copy ends, and any bytes make a `T`. The driver checks `address`.
        self.run_and_wait(|stream| unsafe { call!(cuMemcpyDtoHAsync_v2(to, address, bytes, stream)) })
    }

    /// Copies to the device once earlier work is done, and waits for the copy.
    pub fn write<T: Pod>(&self, address: u64, values: &[T]) -> Result<()> {
        let (from, bytes) = (values.as_ptr().cast(), size_of_val(values));
        // SAFETY: `values` is borrowed until the copy ends. The driver checks `address`.
        self.run_and_wait(|stream| unsafe { call!(cuMemcpyHtoDAsync_v2(address, from, bytes, stream)) })
    }

    pub fn zero(&self, address: u64, bytes: u64) -> Result<()> {
        // SAFETY: the driver checks the range.
        self.device.run(|| unsafe { call!(cuMemsetD8Async(address, 0, bytes as usize, self.handle.0)) })
    }

    /// Uninitialised device memory for this stream's work. Small buffers are reused, so asking is cheap.
    pub fn scratch(&self, bytes: u64) -> Result<Scratch<'_>> {
        let mut idle = lock(&self.idle_scratch);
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
        let handle = self.handle.0;
        // SAFETY: this is the stream's last use.
        self.device.release(|| unsafe { call!(cuStreamSynchronize(handle)).and(call!(cuStreamDestroy_v2(handle))) });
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
        let mut idle = lock(&self.stream.idle_scratch);
        idle.extend(self.buffer.take().filter(|buffer| buffer.bytes <= MAX_KEPT_BYTES));
        idle.sort_by_key(|buffer| buffer.bytes);
        if idle.len() > MAX_KEPT_BUFFERS {
            idle.remove(0);
        }
    }
}
