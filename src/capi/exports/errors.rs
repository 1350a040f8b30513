//! Errors go to a handler, which by default prints them and exits.

use crate::capi::ffi::boundary::{HAS_FAILED, boundary_at_any_time, last_error, set_handler};
use crate::capi::ffi::pointers::text;
use crate::error::Error;
use crate::invalid;
use std::ffi::{c_char, c_int};

/// Sets the function that is told of every error, with the name of the failing call and a message. It may exit, throw,
/// `longjmp` or return. The default prints both and exits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTInputErrorHandler(
    callback: Option<unsafe extern "C-unwind" fn(func: *const c_char, msg: *const c_char)>,
) {
    boundary_at_any_time("setQuESTInputErrorHandler", || {
        let callback = callback.ok_or_else(|| invalid!("A null pointer was given for the error handler."))?;
        set_handler(callback);
        Ok(())
    })
}

/// Returns this thread's latest error message, valid until its next error, or NULL if there has been none.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuESTLastError() -> *const c_char {
    last_error()
}

/// Returns 1 if this thread has had an error since it last called this, and 0 otherwise.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _takeQuESTErrorFlag() -> c_int {
    HAS_FAILED.take().into()
}

/// Lets the headers report an error of their own.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _raiseQuESTInputError(function: *const c_char, message: *const c_char) {
    let function = text(function, "function").ok().and_then(|name| name.to_str().ok()).unwrap_or("an unnamed function");
    boundary_at_any_time(function, || Err(Error::Invalid(text(message, "message")?.to_string_lossy().into())))
}
