//! NVIDIA's driver.

use super::api::{Api, Attributes, Driver, Handle};
use crate::device::gpu::library::{FailedCall, Library, Status, bindings};
use crate::device::gpu::target::{Release, Target};
use std::ffi::c_int;
use std::path::Path;

/// The first release and the first architecture whose kernels take large parameters.
pub const OLDEST_CUDA: Release = Release { major: 12, minor: 1 };
const OLDEST_ARCHITECTURE: u32 = 70;

/// Never `libcuda.so`, which is also the name of a stub that toolkits ship for linking.
pub fn open() -> Option<Library> {
    Library::open(Path::new("libcuda.so.1")).ok()
}

bindings! {
    pub struct Cuda {
        retain = cuDevicePrimaryCtxRetain (context: &mut Handle, device: c_int);
        push = cuCtxPushCurrent_v2 (context: Handle);
        pop = cuCtxPopCurrent_v2 (context: &mut Handle);
        set = cuCtxSetCurrent (context: Handle);
        set_attribute = cuFuncSetAttribute (function: Handle, which: c_int, value: u32);
    }
}

// SAFETY, for each call below: outputs are locals, and the driver checks its handles.
impl Driver for Cuda {
    fn attributes(&self) -> Attributes {
        Attributes { multiprocessors: 16, max_shared_bytes: 97, max_blocks: 5, lanes: 10, shares_host_memory: 18 }
    }

    fn release(&self, version: u32) -> Release {
        Release { major: version / 1000, minor: version % 1000 / 10 }
    }

    fn architecture(&self, api: &Api, device: c_int) -> Result<String, FailedCall> {
        const MAJOR: c_int = 75;
        const MINOR: c_int = 76;
        let (mut major, mut minor) = (0, 0);
        unsafe { api.attribute(&mut major, MAJOR, device).and_then(|()| api.attribute(&mut minor, MINOR, device))? };
        Ok(format!("sm_{major}{minor}"))
    }

    fn objection(&self, release: Release, target: Target) -> Option<String> {
        if release < OLDEST_CUDA {
            let advice = "Install driver 530 or later.";
            return Some(format!("The NVIDIA driver supports CUDA {release}, but {OLDEST_CUDA} is needed. {advice}"));
        }
        (target.architecture < OLDEST_ARCHITECTURE)
            .then(|| format!("The GPU is {target}, but sm_{OLDEST_ARCHITECTURE} (Volta) or later is needed."))
    }

    fn context(&self, device: c_int) -> Result<Handle, FailedCall> {
        let mut context = Handle::default();
        unsafe { self.retain(&mut context, device) }.map(|()| context)
    }

    fn enter(&self, context: Handle) -> Result<Handle, FailedCall> {
        // The driver keeps a stack, so there is nothing to remember.
        unsafe { self.push(context) }.map(|()| context)
    }

    fn leave(&self, _: Handle, _: Handle) -> Status {
        unsafe { self.pop(&mut Handle::default()) }
    }

    fn stay(&self, context: Handle) -> Status {
        unsafe { self.set(context) }
    }

    fn allow_shared_bytes(&self, function: Handle, bytes: u32) -> Status {
        const MAX_DYNAMIC_SHARED_BYTES: c_int = 8;
        unsafe { self.set_attribute(function, MAX_DYNAMIC_SHARED_BYTES, bytes) }
    }

    fn forget_failure(&self) {}
}
