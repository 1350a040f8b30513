//! What CUDA's driver and HIP's runtime have in common, and what each must add.

use crate::device::gpu::library::{FailedCall, Status, bindings};
use crate::device::gpu::target::{Release, Target};
use std::ffi::{c_char, c_int, c_uint, c_void};

/// A context, stream, module or function. Any thread may use it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub usize);

bindings! {
    /// The two vendors give these the same arguments and the same codes.
    pub struct Api {
        init = cuInit | hipInit (flags: c_uint);
        version = cuDriverGetVersion | hipRuntimeGetVersion (version: &mut c_int);
        error_name = cuGetErrorName | hipDrvGetErrorName (code: c_int, text: &mut *const c_char);
        error_text = cuGetErrorString | hipDrvGetErrorString (code: c_int, text: &mut *const c_char);

        count_devices = cuDeviceGetCount | hipGetDeviceCount (count: &mut c_int);
        device = cuDeviceGet | hipDeviceGet (device: &mut c_int, ordinal: c_int);
        name = cuDeviceGetName | hipDeviceGetName (name: *mut u8, len: c_int, device: c_int);
        uuid = cuDeviceGetUuid_v2 | hipDeviceGetUuid (uuid: &mut [u8; 16], device: c_int);
        attribute = cuDeviceGetAttribute | hipDeviceGetAttribute (value: &mut u32, which: c_int, device: c_int);
        wait_for_device = cuCtxSynchronize | hipDeviceSynchronize ();

        memory = cuMemGetInfo_v2 | hipMemGetInfo (free: &mut usize, total: &mut usize);
        allocate = cuMemAlloc_v2 | hipMalloc (address: &mut u64, bytes: usize);
        free = cuMemFree_v2 | hipFree (address: u64);

        create_stream = cuStreamCreate | hipStreamCreateWithFlags (stream: &mut Handle, flags: c_uint);
        destroy_stream = cuStreamDestroy_v2 | hipStreamDestroy (stream: Handle);
        wait_for_stream = cuStreamSynchronize | hipStreamSynchronize (stream: Handle);
        read = cuMemcpyDtoHAsync_v2 | hipMemcpyDtoHAsync (to: *mut c_void, from: u64, bytes: usize, stream: Handle);
        write = cuMemcpyHtoDAsync_v2 | hipMemcpyHtoDAsync (to: u64, from: *const c_void, bytes: usize, stream: Handle);
        set_bytes = cuMemsetD8Async | hipMemsetD8Async (to: u64, value: u8, bytes: usize, stream: Handle);

        load_module = cuModuleLoadData | hipModuleLoadData (module: &mut Handle, code: *const u8);
        unload_module = cuModuleUnload | hipModuleUnload (module: Handle);
        function = cuModuleGetFunction | hipModuleGetFunction (function: &mut Handle, module: Handle, name: *const c_char);
        launch = cuLaunchKernel | hipModuleLaunchKernel (
            function: Handle, blocks_x: u32, blocks_y: u32, blocks_z: u32, threads_x: u32, threads_y: u32, threads_z: u32,
            shared_bytes: u32, stream: Handle, arguments: *const *const c_void, extra: *const c_void
        );
    }
}

pub const OUT_OF_MEMORY: c_int = 2;

/// A vendor's numbers for the attributes of a card.
pub struct Attributes {
    pub multiprocessors: c_int,
    pub max_shared_bytes: c_int,
    pub max_blocks: c_int,
    pub lanes: c_int,
    pub shares_host_memory: c_int,
}

/// Where the vendors differ.
pub trait Driver: Send + Sync {
    fn attributes(&self) -> Attributes;

    /// Reads the number that [`Api::version`] gives.
    fn release(&self, version: u32) -> Release;

    /// The card's name for its instruction set, as [`Target::named`] reads it.
    fn architecture(&self, api: &Api, device: c_int) -> Result<String, FailedCall>;

    /// Why this card or release cannot run our kernels, if so.
    fn objection(&self, release: Release, target: Target) -> Option<String>;

    /// The context that the program's own kernels share, so that they can use our addresses.
    fn context(&self, device: c_int) -> Result<Handle, FailedCall>;

    /// Makes a context current on this thread, and returns what [`Self::leave`] needs to undo that.
    fn enter(&self, context: Handle) -> Result<Handle, FailedCall>;

    fn leave(&self, context: Handle, previous: Handle) -> Status;

    /// Makes a context current for good.
    fn stay(&self, context: Handle) -> Status;

    /// Lets a loaded kernel's blocks have this much shared memory.
    fn allow_shared_bytes(&self, function: Handle, bytes: u32) -> Status;

    /// Keeps a failure that was expected from the program's own error checks.
    fn forget_failure(&self);
}
