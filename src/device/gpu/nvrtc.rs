//! Finds NVIDIA's run-time compiler, and compiles with it.

use super::kernel::Program;
use crate::error::{Error, Result};
use std::env;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

/// The first CUDA release, as 1000·major + 10·minor, whose kernels take large parameters.
pub const OLDEST_CUDA: u32 = 12_010;

const FILE_NAMES: [&str; 3] = ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"];

type Handle = *mut c_void;
type Texts = *const *const c_char;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

/// A loaded NVRTC. It is bound by hand because cudarc only looks on the loader's path.
pub struct Compiler {
    path: PathBuf,
    version: (c_int, c_int),
    architectures: Vec<c_int>,
    create: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, c_int, Texts, Texts) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, Texts) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    describe: unsafe extern "C" fn(c_int) -> *const c_char,
    log: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
}

impl Compiler {
    /// The first NVRTC whose output runs on this architecture, under a driver for this release of CUDA.
    pub fn find(architecture: u32, driver_version: u32) -> Result<Self> {
        let named = env::var_os("QUEST_NVRTC").filter(|path| !path.is_empty()).map(PathBuf::from);
        let candidates: Box<dyn Iterator<Item = PathBuf>> = match named.clone() {
            Some(path) => Box::new([path].into_iter()),
            None => {
                Box::new(FILE_NAMES.map(PathBuf::from).into_iter().chain(installed_files(&FILE_NAMES, "cuda_nvrtc")))
            }
        };
        let driver_major = driver_version / 1000;
        let mut reason = String::from("NVRTC, the compiler for the GPU's kernels, was not found.");
        for path in candidates {
            let compiler = match Self::load(&path) {
                Ok(compiler) => compiler,
                Err(cause) if named.is_some() || path.is_absolute() => {
                    reason = format!("NVRTC could not be loaded from {}: {cause}.", path.display());
                    continue;
                }
                Err(_) => continue,
            };
            let (major, minor) = (compiler.version.0 as u32, compiler.version.1 as u32);
            let fault = if 1000 * major + 10 * minor < OLDEST_CUDA {
                "is older than 12.1".into()
            } else if major > driver_major {
                format!("is too new for a CUDA {driver_major} driver")
            } else if !compiler.architectures.contains(&(architecture as c_int)) {
                format!("cannot compile for this GPU (sm_{architecture})")
            } else {
                return Ok(compiler);
            };
            reason = format!("{} {fault}.", compiler.identity());
        }
        Err(Error::Device(format!(
            "{reason} Install a CUDA {driver_major} toolkit or NVIDIA's nvidia-cuda-nvrtc Python package, or set \
             QUEST_NVRTC to the path of a suitable libnvrtc.so."
        )))
    }

    fn load(path: &Path) -> std::result::Result<Self, String> {
        // NVRTC opens this companion by name, which fails outside the loader's path unless it is already loaded.
        for builtins in path.parent().into_iter().flat_map(|folder| children(folder, "libnvrtc-builtins.so.")) {
            open(&builtins)?;
        }
        let library = open(path)?;
        // SAFETY: each symbol is given the type that nvrtc.h declares, and the library is never closed.
        unsafe {
            let (mut version, mut count) = ((0, 0), 0);
            type Query = unsafe extern "C" fn(*mut c_int) -> c_int;
            let get_version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int = symbol(library, c"nvrtcVersion")?;
            get_version(&mut version.0, &mut version.1);
            symbol::<Query>(library, c"nvrtcGetNumSupportedArchs")?(&mut count);
            let mut architectures = vec![0; count as usize];
            symbol::<Query>(library, c"nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());
            Ok(Self {
                path: path.into(),
                version,
                architectures,
                create: symbol(library, c"nvrtcCreateProgram")?,
                compile: symbol(library, c"nvrtcCompileProgram")?,
                destroy: symbol(library, c"nvrtcDestroyProgram")?,
                describe: symbol(library, c"nvrtcGetErrorString")?,
                log: (symbol(library, c"nvrtcGetProgramLogSize")?, symbol(library, c"nvrtcGetProgramLog")?),
                cubin: (symbol(library, c"nvrtcGetCUBINSize")?, symbol(library, c"nvrtcGetCUBIN")?),
            })
        }
    }

    pub fn identity(&self) -> String {
        format!("NVRTC {}.{} ({})", self.version.0, self.version.1, self.path.display())
    }

    /// Machine code for the program's architecture.
    pub fn compile(&self, program: &Program) -> Result<Vec<u8>> {
        let main = CTexts::new([program.text.as_str(), program.name.as_str()]);
        let names = CTexts::new(program.headers.iter().map(|header| header.0));
        let headers = CTexts::new(program.headers.iter().map(|header| header.1));
        let options = CTexts::new(program.options.iter().map(String::as_str));
        let check = |status| if status == 0 { Ok(()) } else { Err(status) };
        let mut handle = null_mut();
        // SAFETY: the texts outlive the calls, and each output has the size that NVRTC asked for.
        unsafe {
            let (text, name) = (main.pointers[0], main.pointers[1]);
            let created = check((self.create)(&mut handle, text, name, names.len(), headers.all(), names.all()));
            let fetch = |(get_size, get_bytes): (GetSize, GetBytes)| {
                let mut size = 0;
                check(get_size(handle, &mut size))?;
                let mut bytes = vec![0; size];
                check(get_bytes(handle, bytes.as_mut_ptr())).map(|()| bytes)
            };
            let compiled = created.and_then(|()| check((self.compile)(handle, options.len(), options.all())));
            let cubin = compiled.and_then(|()| fetch(self.cubin)).map_err(|status| {
                let cause = CStr::from_ptr((self.describe)(status)).to_string_lossy();
                let log = created.and_then(|()| fetch(self.log)).unwrap_or_default();
                let log = String::from_utf8_lossy(&log);
                let (compiler, log) = (self.identity(), log.trim_end_matches(['\0', '\n']));
                Error::Device(format!("{compiler} could not compile the kernel {}: {cause}. {log}", program.name))
            });
            if created.is_ok() {
                (self.destroy)(&mut handle);
            }
            cubin
        }
    }
}

/// An array of C strings.
struct CTexts {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl CTexts {
    fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let owned: Vec<_> = texts.into_iter().map(|text| CString::new(text).expect("sources hold no NUL")).collect();
        Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned }
    }

    fn len(&self) -> c_int {
        self.pointers.len() as c_int
    }

    fn all(&self) -> Texts {
        self.pointers.as_ptr()
    }
}

pub(super) fn open(path: &Path) -> std::result::Result<Handle, String> {
    let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
    // SAFETY: the path is a C string, and dlerror describes the failure that has just happened.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
        if library.is_null() { Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into()) } else { Ok(library) }
    }
}

/// # Safety
/// `F` must be the type of the function called `name`.
unsafe fn symbol<F>(library: Handle, name: &CStr) -> std::result::Result<F, String> {
    // SAFETY: `library` is open, and the caller vouches for the type.
    unsafe {
        let address = libc::dlsym(library, name.as_ptr());
        if address.is_null() { Err(format!("it lacks {name:?}")) } else { Ok(std::mem::transmute_copy(&address)) }
    }
}

/// The entries of a folder whose names start with `prefix`, the last in the alphabet (so the newest) first.
fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let matching = entries.filter(|entry| entry.file_name().as_bytes().starts_with(prefix.as_bytes()));
    let mut paths: Vec<_> = matching.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

/// Copies of a library in CUDA toolkits and in Python environments. Before CUDA 13, each `wheel` has its own folder.
pub(super) fn installed_files(names: &[&str], wheel: &str) -> impl Iterator<Item = PathBuf> {
    let variables = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX", "VIRTUAL_ENV"];
    let mut prefixes: Vec<_> = variables.into_iter().filter_map(env::var_os).map(PathBuf::from).collect();
    prefixes.extend(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from));
    prefixes.extend(
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter_map(|bin| Some(bin.parent()?.into())),
    );
    prefixes.extend(dirs::home_dir().map(|home| home.join(".local")));
    prefixes.extend(children(Path::new("/usr/local"), "cuda-"));

    let folders = prefixes.into_iter().filter(|prefix| prefix.is_absolute()).flat_map(move |prefix| {
        let pythons = children(&prefix.join("lib"), "python3");
        let packages =
            pythons.into_iter().flat_map(|python| ["site-packages", "dist-packages"].map(|p| python.join(p)));
        let wheels = packages.flat_map(move |folder| ["cu13", wheel].map(|p| folder.join(format!("nvidia/{p}/lib"))));
        [prefix.join("lib64"), prefix.join("lib")].into_iter().chain(wheels)
    });
    folders.flat_map(|folder| names.iter().map(move |name| folder.join(name))).filter(|file| file.is_file())
}
