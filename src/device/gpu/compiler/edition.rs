//! What a vendor's run-time compiler says of itself, and where to look for one.

use crate::device::gpu::library::{FailedCall, Library, bindings, candidates, children};
use crate::device::gpu::runtime::cuda::OLDEST_CUDA;
use crate::device::gpu::runtime::hip;
use crate::device::gpu::target::{Release, Target, Vendor};
use std::ffi::{CStr, c_char, c_int};
use std::path::{Path, PathBuf};

/// A compiler's library, which may turn out not to suit.
pub struct Edition {
    pub library: Library,
    pub release: Release,
    /// Tells it from any other compiler.
    pub identity: String,
    targets: Vec<Target>,
}

bindings! {
    struct Nvrtc {
        version = nvrtcVersion (major: &mut u32, minor: &mut u32);
        count_architectures = nvrtcGetNumSupportedArchs (count: &mut c_int);
        architectures = nvrtcGetSupportedArchs (list: *mut u32);
    }
}

bindings! {
    struct HipRuntime {
        version = hipRuntimeGetVersion (version: &mut u32);
    }
}

bindings! {
    /// The library that does hipRTC's work.
    struct Comgr {
        count_targets = amd_comgr_get_isa_count (count: &mut usize);
        target = amd_comgr_get_isa_name (number: usize, name: &mut *const c_char);
    }
}

/// The compiler's name, and the variable that may give its path.
pub fn names(vendor: Vendor) -> (&'static str, &'static str) {
    match vendor {
        Vendor::Nvidia => ("NVRTC", "QUEST_NVRTC"),
        Vendor::Amd => ("hipRTC", "QUEST_HIPRTC"),
    }
}

pub fn search(vendor: Vendor) -> impl Iterator<Item = PathBuf> {
    match vendor {
        Vendor::Nvidia => candidates(
            vendor,
            &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"],
            &["nvidia/cu13", "nvidia/cuda_nvrtc"],
        ),
        Vendor::Amd => candidates(vendor, &["libhiprtc.so.7", "libhiprtc.so.6"], hip::WHEELS),
    }
}

/// What to install in order to compile for this target, under a driver of this release.
pub fn advice(target: Target, driver: Option<Release>) -> &'static str {
    // CUDA 13 dropped Volta, and its output needs a driver of its own age.
    let takes_13 = target.architecture >= 75 && driver.is_none_or(|driver| driver.major >= 13);
    match target.vendor {
        Vendor::Nvidia if takes_13 => "a CUDA 13 toolkit or NVIDIA's nvidia-cuda-nvrtc Python package",
        Vendor::Nvidia => "a CUDA 12 toolkit or NVIDIA's nvidia-cuda-nvrtc-cu12 Python package",
        Vendor::Amd => "a release of ROCm that supports this GPU",
    }
}

impl Edition {
    pub fn open(vendor: Vendor, path: &Path) -> Result<Self, String> {
        match vendor {
            Vendor::Nvidia => Self::nvrtc(path),
            Vendor::Amd => Self::hiprtc(path),
        }
    }

    fn nvrtc(path: &Path) -> Result<Self, String> {
        // NVRTC opens this companion by name, which fails outside the loader's path unless it is already loaded.
        for builtins in path.parent().into_iter().flat_map(|folder| children(folder, "libnvrtc-builtins.so.")) {
            Library::open(&builtins)?;
        }
        let library = Library::open(path)?;
        let nvrtc = Nvrtc::bind(&library, Vendor::Nvidia)?;
        let (mut release, mut count) = (Release { major: 0, minor: 0 }, 0);
        // SAFETY: the outputs are locals, and the list has the length that NVRTC asked for.
        let architectures = unsafe {
            nvrtc.version(&mut release.major, &mut release.minor).map_err(cause)?;
            nvrtc.count_architectures(&mut count).map_err(cause)?;
            let mut list = vec![0; count as usize];
            nvrtc.architectures(list.as_mut_ptr()).map_err(cause)?;
            list
        };
        let targets = architectures.iter().filter_map(|number| Target::named(&format!("sm_{number}"))).collect();
        Ok(Self { library, release, identity: format!("NVRTC {release} ({})", path.display()), targets })
    }

    /// hipRTC gives the same version in every release, and may crash on a target that it does not know. So the
    /// libraries beside it are asked instead.
    fn hiprtc(path: &Path) -> Result<Self, String> {
        let library = Library::open(path)?;
        let beside = |names: [&str; 2]| {
            Library::open(&path.with_file_name(names[0])).or_else(|_| Library::open(&path.with_file_name(names[1])))
        };
        let newer = path.extension().is_none_or(|major| major != "6");
        let runtimes = if newer { ["libamdhip64.so.7", "libamdhip64.so.6"] } else { ["libamdhip64.so.6"; 2] };
        let mut version = 0;
        // SAFETY: the output is a local.
        unsafe { HipRuntime::bind(&beside(runtimes)?, Vendor::Amd)?.version(&mut version) }.map_err(cause)?;
        let release = hip::release(version);

        let is_third = release >= Release { major: 6, minor: 4 };
        let comgr = beside([if is_third { "libamd_comgr.so.3" } else { "libamd_comgr.so.2" }, "libamd_comgr.so"])?;
        let (comgr, mut count, mut targets) = (Comgr::bind(&comgr, Vendor::Amd)?, 0, Vec::new());
        // SAFETY: the outputs are locals, and each name is a static C string such as amdgcn-amd-amdhsa--gfx942.
        unsafe {
            comgr.count_targets(&mut count).map_err(cause)?;
            for number in 0..count {
                let mut name = c"".as_ptr();
                comgr.target(number, &mut name).map_err(cause)?;
                targets.extend(CStr::from_ptr(name).to_string_lossy().rsplit("--").next().and_then(Target::named));
            }
        }
        let identity = format!("hipRTC {release}.{} ({})", version % 100_000, path.display());
        Ok(Self { library, release, identity, targets })
    }

    /// Why its output would not run on this target under a driver of this release, if so.
    pub fn objection(&self, target: Target, driver: Option<Release>) -> Option<String> {
        if target.vendor == Vendor::Nvidia && self.release < OLDEST_CUDA {
            return Some(format!("is older than {OLDEST_CUDA}"));
        }
        if let Some(driver) = driver.filter(|driver| self.release.major > driver.major) {
            return Some(format!("is too new for a driver of release {driver}"));
        }
        let is_known = self.targets.iter().any(|known| known.architecture == target.architecture);
        (!is_known).then(|| format!("cannot compile for {target}"))
    }
}

fn cause(FailedCall { function, code }: FailedCall) -> String {
    format!("{function} failed with code {code}")
}
