//! Makes a kernel ready to launch, on first use: from the library's own machine code, the cache or the compiler.
//!
//! On a kind of card that is untried, the kernel must then pass its trial, or have passed it in an earlier run.

use super::card::Card;
use super::compiler::{Compiler, built_in, cache};
use super::kernel::Kernel;
use super::runtime::Handle;
use crate::error::{Error, Result};
use crate::sys::fork::LongLock;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::CString;
use std::sync::OnceLock;

thread_local! {
    /// While this thread runs a trial: the kernels that it has launched and that are not yet trusted.
    static ON_TRIAL: RefCell<Option<BTreeSet<String>>> = const { RefCell::new(None) };
}

#[inline]
pub fn function(card: &Card, kernel: &Kernel) -> Result<Handle> {
    kernel.trusted.get().map_or_else(|| prepare(card, kernel), |&function| Ok(function))
}

/// A failure is not remembered, so the next launch tries again.
#[cold]
fn prepare(card: &Card, kernel: &Kernel) -> Result<Handle> {
    let (function, checksum) = load_once(card, kernel)?;
    if !card.target.is_tried() {
        if ON_TRIAL.with_borrow_mut(|launched| launched.as_mut().map(|names| names.insert(kernel.name()))).is_some() {
            return Ok(function);
        }
        let circumstances =
            format!("{} under {} gave a known answer with code {checksum:08x}", card.name, card.runtime.release);
        let verdict = cache::CachedFile::new(&format!("{}-{}", kernel.name(), card.target), "passed", circumstances);
        if verdict.read().is_none() {
            hold_trial(card, &kernel.name())?;
            verdict.write(&[]);
        }
    }
    Ok(*kernel.trusted.get_or_init(|| function))
}

fn hold_trial(card: &Card, kernel: &str) -> Result<()> {
    /// Even a panic must not leave this thread free to launch what is not trusted.
    struct Session;
    impl Drop for Session {
        fn drop(&mut self) {
            ON_TRIAL.set(None);
        }
    }
    let _session = Session;
    ON_TRIAL.set(Some(BTreeSet::new()));
    let passed = (card.passes_trial)(kernel)?;
    let mut launched = ON_TRIAL.take().unwrap_or_default();
    if !launched.remove(kernel) {
        return Err(Error::Internal(format!("the trial of the kernel {kernel} did not launch it")));
    }
    if passed {
        return Ok(());
    }
    let suspects: String = launched.iter().map(|other| format!(" or {other}")).collect();
    Err(Error::Device(format!(
        "On the {}, the kernel {kernel}{suspects} gave a wrong answer to a known problem, so it was kept from this \
         register. Use the CPU, or try another release of the GPU's driver and compiler.",
        card.name
    )))
}

fn load_once(card: &Card, kernel: &Kernel) -> Result<(Handle, u32)> {
    static LOADING: LongLock<()> = LongLock::new(());
    let _only_thread = LOADING.lock();
    if let Some(&loaded) = kernel.loaded.get() {
        return Ok(loaded);
    }
    let code = machine_code(card, kernel)?;
    let function = load(card, kernel, &code)?;
    Ok(*kernel.loaded.get_or_init(|| (function, crc32fast::hash(&code))))
}

pub fn is_built_in(card: &Card, kernel: &Kernel) -> bool {
    built_in::machine_code(&kernel.unit(card.target), card.runtime.release).is_some()
}

pub fn find_compiler(card: &Card) -> Result<Compiler> {
    Compiler::find(card.target, Some(card.runtime.release))
}

fn machine_code(card: &Card, kernel: &Kernel) -> Result<Vec<u8>> {
    static COMPILER: OnceLock<Compiler> = OnceLock::new();
    let unit = kernel.unit(card.target);
    if let Some(code) = built_in::machine_code(&unit, card.runtime.release) {
        // The copy is aligned, as an ELF file must be.
        return Ok(code.to_vec());
    }
    let compiler = match COMPILER.get() {
        Some(compiler) => compiler,
        None => find_compiler(card).map(|found| COMPILER.get_or_init(|| found))?,
    };
    compiler.machine_code(&unit)
}

/// A module that works stays loaded for the life of the process.
fn load(card: &Card, kernel: &Kernel, code: &[u8]) -> Result<Handle> {
    let name = CString::new(kernel.name()).expect("names hold no NUL");
    let (mut module, mut function) = (Handle::default(), Handle::default());
    // SAFETY: `code` is whole machine code, and the outputs are locals.
    card.call(|api| unsafe {
        api.load_module(&mut module, code.as_ptr())?;
        api.function(&mut function, module, name.as_ptr())
            .and_then(|()| card.runtime.driver.allow_shared_bytes(function, kernel.shared_bytes))
            .inspect_err(|_| _ = api.unload_module(module))
    })?;
    Ok(function)
}
