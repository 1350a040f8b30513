//! The process's one GPU runtime, CUDA or HIP, and its failures.

mod api;
pub mod cuda;
pub mod hip;

pub use api::{Api, Driver, Handle, OUT_OF_MEMORY};

use super::library::{FailedCall, Library, Status};
use super::target::{Release, Vendor};
use crate::error::{Error, Result};
use crate::sys::fork::{self, Lock};
use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;

const STUB_LIBRARY: c_int = 34;
/// From `init`: no device, or on some releases of HIP an invalid one.
const NO_DEVICE: [c_int; 2] = [100, 101];

/// After these, the vendors' headers say that all further work fails: uncorrectable errors of memory or NVLink, a
/// contained error, a kernel's faults, a timeout, a destroyed context, leaked tensor memory, and the end of an MPS client.
const STICKY: [c_int; 15] = [214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 810];

/// The first failure in a destructor, until somebody asks for it.
static UNREPORTED: Lock<Option<Error>> = Lock::new(None);

pub struct Runtime {
    pub vendor: Vendor,
    pub release: Release,
    /// At least one.
    pub num_devices: u32,
    pub api: Api,
    pub driver: Box<dyn Driver>,
    /// The first fault after which the runtime refuses all work for the life of the process.
    sticky_fault: OnceLock<Error>,
    /// The process that started the runtime.
    generation: u32,
}

impl Runtime {
    /// The first vendor's runtime that shows a GPU. One that fails is an error only if no other works.
    pub fn find() -> Result<Option<&'static Self>> {
        static FOUND: OnceLock<Runtime> = OnceLock::new();
        if let Some(runtime) = FOUND.get() {
            return Ok(Some(runtime));
        }
        let vendors = if cfg!(feature = "hip") { [Vendor::Amd, Vendor::Nvidia] } else { [Vendor::Nvidia, Vendor::Amd] };
        let mut outcome = Ok(None);
        for vendor in vendors {
            match Self::start(vendor) {
                Ok(Some(runtime)) => return Ok(Some(FOUND.get_or_init(|| runtime))),
                Ok(None) => {}
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        outcome
    }

    fn start(vendor: Vendor) -> Result<Option<Self>> {
        let (library, name, advice) = match vendor {
            Vendor::Nvidia => (cuda::open(), "The NVIDIA driver", "Install driver 530 or later."),
            Vendor::Amd => (hip::open(), "AMD's HIP runtime", "Install ROCm 6 or 7."),
        };
        let Some(library) = library else { return Ok(None) };
        let (api, driver) =
            bind(&library, vendor).map_err(|cause| Error::Device(format!("{name} is too old: {cause}. {advice}")))?;
        let (mut count, mut version) = (0, 0);
        // SAFETY: the outputs are locals.
        let started = unsafe {
            api.init(0).and_then(|()| api.count_devices(&mut count)).and_then(|()| api.version(&mut version))
        };
        match started {
            Err(failure) if NO_DEVICE.contains(&failure.code) => driver.forget_failure(),
            Err(failure) if failure.code == STUB_LIBRARY => Err(Error::Device(
                "libcuda.so.1 is a toolkit's stub, which hides any driver. Take its folder off LD_LIBRARY_PATH.".into(),
            ))?,
            Err(failure) => Err(Error::Device(describe(&api, failure)))?,
            Ok(()) => {}
        }
        let (release, num_devices, generation) = (driver.release(version as u32), count as u32, fork::generation());
        Ok((count > 0).then(|| Self {
            vendor,
            release,
            num_devices,
            api,
            driver,
            sticky_fault: OnceLock::new(),
            generation,
        }))
    }

    #[inline]
    pub fn check<T>(&self, result: std::result::Result<T, FailedCall>) -> Result<T> {
        result.map_err(|failure| self.error(failure))
    }

    #[cold]
    fn error(&self, failure: FailedCall) -> Error {
        let message = describe(&self.api, failure);
        if !STICKY.contains(&failure.code) {
            return Error::Device(message);
        }
        let advice = "Every GPU register is lost, and the GPU cannot be used again until the program restarts.";
        self.sticky_fault.get_or_init(|| Error::Device(format!("{message} {advice}"))).clone()
    }

    /// Whether this process is a forked child of the one that started the runtime, whose state did not come along.
    pub fn is_inherited(&self) -> bool {
        self.generation != fork::generation()
    }

    /// Fails once the GPU is of no more use to this process.
    pub fn check_health(&self) -> Result<()> {
        if self.is_inherited() {
            let advice = "Fork before the environment is initialised, or spawn a new process.";
            return Err(Error::Device(format!("This process was forked after its parent opened the GPU. {advice}")));
        }
        self.sticky_fault.get().cloned().map_or(Ok(()), Err)
    }
}

fn bind(library: &Library, vendor: Vendor) -> std::result::Result<(Api, Box<dyn Driver>), String> {
    let driver: Box<dyn Driver> = match vendor {
        Vendor::Nvidia => Box::new(cuda::Cuda::bind(library, vendor)?),
        Vendor::Amd => Box::new(hip::Hip::bind(library, vendor)?),
    };
    Ok((Api::bind(library, vendor)?, driver))
}

fn describe(api: &Api, FailedCall { function, code }: FailedCall) -> String {
    let ask = |get: unsafe fn(&Api, c_int, &mut *const c_char) -> Status| {
        let mut text = std::ptr::null();
        // SAFETY: on success the runtime points `text` at a static C string.
        unsafe { get(api, code, &mut text).ok().map(|()| CStr::from_ptr(text).to_string_lossy().into_owned()) }
    };
    let name = ask(Api::error_name).unwrap_or_else(|| format!("code {code}"));
    let cause = ask(Api::error_text).unwrap_or_else(|| "the cause is unknown".into());
    format!("The GPU failed in {} with {name}: {cause}.", function.trim_end_matches("_v2"))
}

/// Keeps a failure that has nobody to be reported to yet.
pub fn keep_unreported(error: Error) {
    UNREPORTED.write().get_or_insert(error);
}

/// Returns, once, a failure that happened while GPU resources were being released.
pub fn take_unreported() -> Result<()> {
    UNREPORTED.write().take().map_or(Ok(()), Err)
}
