//! Makes a kernel ready to launch, on first use: from the library's own machine code, the cache or the compiler.

use super::card::Card;
use super::compiler::{Compiler, built_in};
use super::kernel::Kernel;
use super::runtime::Handle;
use crate::error::Result;
use crate::sys::fork::LongLock;
use std::ffi::CString;
use std::sync::OnceLock;

#[inline]
pub fn function(card: &Card, kernel: &Kernel) -> Result<Handle> {
    kernel.function.get().map_or_else(|| prepare(card, kernel), |&function| Ok(function))
}

/// A failure is not remembered, so the next launch tries again.
#[cold]
fn prepare(card: &Card, kernel: &Kernel) -> Result<Handle> {
    static LOADING: LongLock<()> = LongLock::new(());
    let _only_thread = LOADING.lock();
    if let Some(&function) = kernel.function.get() {
        return Ok(function);
    }
    let function = load(card, kernel, &machine_code(card, kernel)?)?;
    Ok(*kernel.function.get_or_init(|| function))
}

pub fn is_built_in(card: &Card, kernel: &Kernel) -> bool {
    built_in::machine_code(&kernel.program(card.target), card.runtime.release).is_some()
}

pub fn find_compiler(card: &Card) -> Result<Compiler> {
    Compiler::find(card.target, Some(card.runtime.release))
}

fn machine_code(card: &Card, kernel: &Kernel) -> Result<Vec<u8>> {
    static COMPILER: OnceLock<Compiler> = OnceLock::new();
    let program = kernel.program(card.target);
    if let Some(code) = built_in::machine_code(&program, card.runtime.release) {
        // The copy is aligned, as an ELF file must be.
        return Ok(code.to_vec());
    }
    let compiler = match COMPILER.get() {
        Some(compiler) => compiler,
        None => find_compiler(card).map(|found| COMPILER.get_or_init(|| found))?,
    };
    compiler.machine_code(&program)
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
