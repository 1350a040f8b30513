//! Turns kernels into machine code with NVRTC or hipRTC, which work alike.

pub mod built_in;
pub mod cache;
mod edition;
mod unit;

pub use unit::{SourceFile, Unit};

use super::library::{FailedCall, Status, bindings};
use super::runtime::Handle;
use super::target::{Release, Target};
use crate::error::{Error, Result};
use crate::sys::variables;
use edition::Edition;
use std::ffi::{CStr, CString, c_char, c_int};
use std::path::{Path, PathBuf};

type Texts = *const *const c_char;

bindings! {
    struct Rtc {
        create = nvrtcCreateProgram | hiprtcCreateProgram (
            program: &mut Handle, text: *const c_char, name: *const c_char, num_headers: c_int, headers: Texts, names: Texts
        );
        compile = nvrtcCompileProgram | hiprtcCompileProgram (program: Handle, num_options: c_int, options: Texts);
        destroy = nvrtcDestroyProgram | hiprtcDestroyProgram (program: &mut Handle);
        log_size = nvrtcGetProgramLogSize | hiprtcGetProgramLogSize (program: Handle, size: &mut usize);
        log = nvrtcGetProgramLog | hiprtcGetProgramLog (program: Handle, bytes: *mut u8);
        code_size = nvrtcGetCUBINSize | hiprtcGetCodeSize (program: Handle, size: &mut usize);
        code = nvrtcGetCUBIN | hiprtcGetCode (program: Handle, bytes: *mut u8);
    }
}

pub struct Compiler {
    edition: Edition,
    rtc: Rtc,
}

impl Compiler {
    /// The first compiler whose output runs on this target, under a driver of this release.
    pub fn find(target: Target, driver: Option<Release>) -> Result<Self> {
        let (name, variable) = edition::names(target.vendor);
        let named = variables::path(variable);
        let candidates: Box<dyn Iterator<Item = PathBuf>> = match named.clone() {
            Some(path) => Box::new([path].into_iter()),
            None => Box::new(edition::search(target.vendor)),
        };
        let open = |path: &Path| {
            let edition = Edition::open(target.vendor, path)?;
            Rtc::bind(&edition.library, target.vendor).map(|rtc| Self { edition, rtc })
        };
        let mut reason = format!("{name}, the compiler for the GPU's kernels, was not found.");
        for path in candidates {
            match open(&path) {
                Ok(compiler) => match compiler.edition.objection(target, driver) {
                    Some(fault) => reason = format!("{} {fault}.", compiler.edition.identity),
                    None => return Ok(compiler),
                },
                Err(cause) if named.is_some() || path.is_absolute() => {
                    reason = format!("{name} could not be loaded from {}: {cause}.", path.display());
                }
                Err(_) => {}
            }
        }
        let advice = edition::advice(target, driver);
        Err(Error::Device(format!("{reason} Install {advice}, or set {variable} to the path of a suitable library.")))
    }

    pub fn release(&self) -> Release {
        self.edition.release
    }

    /// From the cache, or else compiled and saved there.
    pub fn machine_code(&self, unit: &Unit) -> Result<Vec<u8>> {
        let recipe = format!("{}\n{}", self.edition.identity, unit.recipe());
        let entry = cache::CachedFile::new(&format!("{}-{}", unit.name, unit.target), "code", recipe);
        match entry.read() {
            Some(code) => Ok(code),
            None => keeping_locale(|| self.compile(unit)).inspect(|code| entry.write(code)),
        }
    }

    fn compile(&self, unit: &Unit) -> Result<Vec<u8>> {
        let main = CTexts::new([unit.text.as_str(), unit.name.as_str()]);
        let names = CTexts::new(unit.headers.iter().map(|header| header.0));
        let headers = CTexts::new(unit.headers.iter().map(|header| header.1));
        let options = CTexts::new(unit.options().iter().map(String::as_str));
        let (rtc, mut handle) = (&self.rtc, Handle::default());
        let refusal = |FailedCall { function, code }, log: &[u8]| {
            let (compiler, kernel, log) = (&self.edition.identity, &unit.name, String::from_utf8_lossy(log));
            let cause = format!("{function} failed with code {code}. {}", log.trim_end_matches(['\0', '\n']));
            Error::Device(format!("{compiler} could not compile the kernel {kernel}: {cause}"))
        };
        // SAFETY: the texts outlive the calls, and each output has the size that the compiler asked for.
        unsafe {
            rtc.create(&mut handle, main.pointers[0], main.pointers[1], names.len(), headers.all(), names.all())
                .map_err(|failure| refusal(failure, &[]))?;
            type GetSize = unsafe fn(&Rtc, Handle, &mut usize) -> Status;
            let fetch = |get_size: GetSize, get_bytes: unsafe fn(&Rtc, Handle, *mut u8) -> Status| {
                let mut size = 0;
                get_size(rtc, handle, &mut size)?;
                // hipRTC may leave a log's final NUL out of its size.
                let mut bytes = vec![0; size + 1];
                get_bytes(rtc, handle, bytes.as_mut_ptr())?;
                bytes.truncate(size);
                Ok(bytes)
            };
            let code =
                rtc.compile(handle, options.len(), options.all()).and_then(|()| fetch(Rtc::code_size, Rtc::code));
            let code = code.map_err(|failure| refusal(failure, &fetch(Rtc::log_size, Rtc::log).unwrap_or_default()));
            _ = rtc.destroy(&mut handle);
            code
        }
    }
}

/// Before 12.6.2, NVRTC leaves the whole process in the C locale.
fn keeping_locale<T>(compile: impl FnOnce() -> T) -> T {
    // SAFETY: asking changes nothing, and gives a C string, which is copied at once.
    let locale = || unsafe { CStr::from_ptr(libc::setlocale(libc::LC_ALL, std::ptr::null())) }.to_owned();
    let before = locale();
    let result = compile();
    if locale() != before {
        // SAFETY: this is a name that setlocale gave.
        unsafe { libc::setlocale(libc::LC_ALL, before.as_ptr()) };
    }
    result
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
