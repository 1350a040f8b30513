//! AMD's runtime, from ROCm 6 or 7. It has no contexts to speak of, so a device's number stands for one.

use super::api::{Api, Attributes, Driver, Handle};
use crate::device::gpu::library::{FailedCall, Library, Status, bindings, candidates};
use crate::device::gpu::target::{Release, Target, Vendor};
use std::ffi::{CStr, c_int};

/// The folders of Python packages that hold ROCm.
pub const WHEELS: &[&str] = &["_rocm_sdk_core"];

/// A program that is linked to HIP must share its copy with us, since two would not know each other's memory.
pub fn open() -> Option<Library> {
    const NAMES: &[&str] = &["libamdhip64.so.7", "libamdhip64.so.6"];
    let linked = NAMES.iter().find_map(|name| Library::loaded(name));
    linked.or_else(|| candidates(Vendor::Amd, NAMES, WHEELS).find_map(|path| Library::open(&path).ok()))
}

pub fn release(version: u32) -> Release {
    Release { major: version / 10_000_000, minor: version / 100_000 % 100 }
}

/// `hipDeviceProp_tR0600`.
#[repr(C, align(8))]
pub struct Properties {
    before: [u8; 1160],
    architecture: [u8; 256],
    after: [u8; 56],
}

bindings! {
    pub struct Hip {
        properties = hipGetDevicePropertiesR0600 (properties: &mut Properties, device: c_int);
        get_device = hipGetDevice (device: &mut c_int);
        set_device = hipSetDevice (device: c_int);
        take_last_error = hipGetLastError ();
    }
}

// SAFETY, for each call below: outputs are locals, and the runtime checks device numbers.
impl Driver for Hip {
    fn attributes(&self) -> Attributes {
        Attributes { multiprocessors: 63, max_shared_bytes: 74, max_blocks: 29, lanes: 87, shares_host_memory: 16 }
    }

    fn release(&self, version: u32) -> Release {
        release(version)
    }

    fn architecture(&self, _: &Api, device: c_int) -> Result<String, FailedCall> {
        let mut properties = Properties { before: [0; _], architecture: [0; _], after: [0; _] };
        unsafe { self.properties(&mut properties, device)? };
        Ok(CStr::from_bytes_until_nul(&properties.architecture).unwrap_or_default().to_string_lossy().into())
    }

    fn objection(&self, _: Release, target: Target) -> Option<String> {
        (target.architecture < 0x900).then(|| format!("The GPU is {target}, but gfx900 or later is needed."))
    }

    fn context(&self, device: c_int) -> Result<Handle, FailedCall> {
        Ok(Handle(device as usize))
    }

    fn enter(&self, context: Handle) -> Result<Handle, FailedCall> {
        let mut device = 0;
        unsafe { self.get_device(&mut device)? };
        let previous = Handle(device as usize);
        if previous != context {
            self.stay(context)?;
        }
        Ok(previous)
    }

    fn leave(&self, context: Handle, previous: Handle) -> Status {
        if previous == context { Ok(()) } else { self.stay(previous) }
    }

    fn stay(&self, context: Handle) -> Status {
        unsafe { self.set_device(context.0 as c_int) }
    }

    fn allow_shared_bytes(&self, _: Handle, _: u32) -> Status {
        Ok(())
    }

    fn forget_failure(&self) {
        _ = unsafe { self.take_last_error() };
    }
}
