//! Finds and loads the vendors' libraries, none of which is needed to build or to start a program.

use super::target::Vendor;
use crate::sys::variables;
use std::error::Error as _;
use std::ffi::{CStr, OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A library that is never closed, so its functions can be kept.
pub struct Library(&'static libloading::Library);

impl Library {
    pub fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: these are the vendors' own libraries, which are made to be loaded so.
        let library = unsafe { libloading::Library::new(path) };
        let cause = |error: libloading::Error| error.source().unwrap_or(&error).to_string();
        library.map(|library| Self(Box::leak(Box::new(library)))).map_err(cause)
    }

    /// The library of this name, if the process has it already.
    pub fn loaded(name: &str) -> Option<Self> {
        // SAFETY: nothing is loaded, so no code runs.
        let library = unsafe { libloading::os::unix::Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        Some(Self(Box::leak(Box::new(library.ok()?.into()))))
    }

    /// # Safety
    /// `F` must be the type of the function called `name`.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, String> {
        // SAFETY: the caller's promise.
        unsafe { self.0.get::<F>(name) }.map(|symbol| *symbol).map_err(|_| format!("it lacks {name}"))
    }
}

/// A call that did not return zero. The code is a plain number, since each release adds more.
#[derive(Clone, Copy, Debug)]
pub struct FailedCall {
    pub function: &'static str,
    pub code: c_int,
}

pub type Status = Result<(), FailedCall>;

/// Declares C functions that return a status, as the unsafe methods of a struct that `bind` fills from a library.
/// A function that both vendors have lists NVIDIA's name and then AMD's.
macro_rules! bindings {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident {
        $($method:ident = $($symbol:ident)|+ ($($argument:ident: $type:ty),*);)+
    }) => {
        $(#[$doc])*
        $visibility struct $name {
            $($method: (&'static str, unsafe extern "C" fn($($type),*) -> std::ffi::c_int)),+
        }

        #[allow(clippy::too_many_arguments)]
        impl $name {
            $visibility fn bind(
                library: &$crate::device::gpu::library::Library,
                vendor: $crate::device::gpu::target::Vendor,
            ) -> std::result::Result<Self, String> {
                Ok(Self {$($method: {
                    let symbols = [$(stringify!($symbol)),+];
                    let symbol = *symbols.get(vendor as usize).unwrap_or(&symbols[0]);
                    // SAFETY: each declaration follows the vendor's header.
                    (symbol, unsafe { library.function(symbol)? })
                }),+})
            }

            $($visibility unsafe fn $method(&self, $($argument: $type),*) -> $crate::device::gpu::library::Status {
                // SAFETY: the caller vouches for the arguments.
                match unsafe { (self.$method.1)($($argument),*) } {
                    0 => Ok(()),
                    code => Err($crate::device::gpu::library::FailedCall { function: self.$method.0, code }),
                }
            })+
        }
    };
}
pub(super) use bindings;

/// The entries of a folder whose names start with `prefix`, the last in the alphabet (so the newest) first.
pub fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let matching = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()));
    let mut paths: Vec<_> = matching.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

/// The folder of Python packages, if this library is part of one. Their environment may not have been activated.
fn own_packages() -> Option<PathBuf> {
    // SAFETY: zeros are null pointers, and on success dladdr gives the file's name as a C string.
    let file = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(own_packages as *const _, &mut found) != 0).then(|| CStr::from_ptr(found.dli_fname))?
    };
    Some(Path::new(OsStr::from_bytes(file.to_bytes())).parent()?.parent()?.into())
}

/// Where a library may be: its `names` on the loader's path, then its copies in the `wheels` (folders of Python
/// packages) that were installed with us, then those in the vendor's toolkits and in other Python environments.
pub fn candidates(vendor: Vendor, names: &[&str], wheels: &[&str]) -> impl Iterator<Item = PathBuf> {
    let (homes, roots, versioned): (&[&str], &[&str], _) = match vendor {
        Vendor::Nvidia => {
            (&["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"], &["/usr/local/cuda", "/opt/cuda"], ("/usr/local", "cuda-"))
        }
        Vendor::Amd => (&["ROCM_PATH", "HIP_PATH"], &["/opt/rocm"], ("/opt", "rocm-")),
    };
    let homes = homes.iter().chain(&["CONDA_PREFIX", "VIRTUAL_ENV"]);
    let mut prefixes: Vec<_> = homes.filter_map(|name| variables::path(name)).collect();
    prefixes.extend(roots.iter().map(PathBuf::from));
    let programs = variables::path("PATH").unwrap_or_default();
    prefixes.extend(std::env::split_paths(&programs).filter_map(|bin| Some(bin.parent()?.into())));
    prefixes.extend(dirs::home_dir().map(|home| home.join(".local")));
    prefixes.extend(children(Path::new(versioned.0), versioned.1));

    let in_wheels = move |packages: PathBuf| wheels.iter().map(move |wheel| packages.join(wheel).join("lib"));
    let in_prefixes = prefixes.into_iter().flat_map(move |prefix| {
        let pythons = children(&prefix.join("lib"), "python3");
        let packages =
            pythons.into_iter().flat_map(|python| ["site-packages", "dist-packages"].map(|p| python.join(p)));
        [prefix.join("lib64"), prefix.join("lib")].into_iter().chain(packages.flat_map(in_wheels))
    });
    let folders = own_packages().into_iter().flat_map(in_wheels).chain(in_prefixes);
    let folders = folders.filter(|folder| folder.is_absolute());
    let files = folders.flat_map(move |folder| names.iter().map(move |name| folder.join(name)));
    names.iter().map(PathBuf::from).chain(files.filter(|file| file.is_file()))
}
