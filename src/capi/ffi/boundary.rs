//! The one place where a failure, or a panic, becomes a call to the user's handler.

use super::pointers::output;
use super::types::*;
use crate::error::{Error, Result};
use crate::precision::Real;
use crate::sim::{environment, ranks};
use crate::sys::fork::Lock;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

type Handler = unsafe extern "C-unwind" fn(*const c_char, *const c_char);

static HANDLER: Lock<Handler> = Lock::new(print_and_exit);

thread_local! {
    static LAST_ERROR: RefCell<Option<CString>> = const { RefCell::new(None) };
    /// Whether there has been an error since this was last taken.
    pub static HAS_FAILED: Cell<bool> = const { Cell::new(false) };
}

/// Runs the body of the export `function`, which needs a live environment.
///
/// A handler may `longjmp` over the export, so nothing that needs dropping may live outside `body`.
#[inline]
pub fn boundary<T: Neutral>(function: &str, body: impl FnOnce() -> Result<T>) -> T {
    boundary_at_any_time(function, || environment::current().and_then(|_| body()))
}

/// As [`boundary`], for an export that may be called with no live environment.
#[inline]
pub fn boundary_at_any_time<T: Neutral>(function: &str, body: impl FnOnce() -> Result<T>) -> T {
    let error = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(value)) => return value,
        Ok(Err(error)) => error,
        Err(panic) => describe_panic(panic),
    };
    report(function, error);
    T::neutral()
}

/// As [`boundary`], for an export that writes a complex result to `out`, from where the header returns it.
pub unsafe fn complex_result(function: &str, out: *mut qcomp, body: impl FnOnce() -> Result<qcomp>) {
    boundary_at_any_time(function, || {
        let out = output(out, "result")?;
        *out = qcomp::neutral();
        *out = environment::current().and_then(|_| body())?;
        Ok(())
    })
}

#[cold]
fn describe_panic(panic: Box<dyn Any + Send>) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::Internal(text.unwrap_or("no reason was given").into())
}

/// The handler's strings are on the stack: a `longjmp` leaks nothing, and a failing call inside it frees nothing.
#[cold]
#[inline(never)]
fn report(function: &str, error: Error) {
    let function = c_string::<128>(function);
    let message = c_string::<8192>(&error.to_string());
    drop(error);
    // During thread exit there is nowhere to keep it, but the handler still hears.
    let _ = LAST_ERROR.try_with(|last| last.replace(CStr::from_bytes_until_nul(&message).ok().map(CString::from)));
    HAS_FAILED.set(true);
    let handler = *HANDLER.read();
    // SAFETY: both strings end in NUL and outlive the call.
    unsafe { handler(function.as_ptr().cast(), message.as_ptr().cast()) }
}

fn c_string<const N: usize>(text: &str) -> [u8; N] {
    let mut bytes = [0; N];
    bytes[..N - 1].iter_mut().zip(text.bytes()).for_each(|(to, from)| *to = if from == 0 { b'?' } else { from });
    bytes
}

unsafe extern "C-unwind" fn print_and_exit(function: *const c_char, message: *const c_char) {
    let [function, message] = [function, message].map(|text| CStr::from_ptr(text).to_string_lossy());
    libc::fflush(std::ptr::null_mut());
    ranks::world().exit(&format!("QuEST error in {function}: {message}"))
}

pub fn set_handler(handler: Handler) {
    *HANDLER.write() = handler;
}

pub fn last_error() -> *const c_char {
    let last = LAST_ERROR.try_with(|last| last.borrow().as_deref().map(CStr::as_ptr));
    last.ok().flatten().unwrap_or(std::ptr::null())
}

/// What a failed call returns when the handler lets it.
pub trait Neutral: Copy {
    fn neutral() -> Self;
}

macro_rules! neutral {
    ($($type:ty),+ => $value:expr) => {
        $(impl Neutral for $type {
            fn neutral() -> Self {
                $value
            }
        })+
    };
}

neutral!(() => {});
neutral!(bool => false);
neutral!(c_int, qindex => -1);
neutral!(qreal => Real::NAN);
neutral!(qcomp => qcomp::new(Real::NAN, Real::NAN));
// SAFETY: these hold only numbers, flags and raw pointers.
neutral!(
    QuESTEnv, Qureg, CompMatr1, CompMatr2, CompMatr, DiagMatr1, DiagMatr2, DiagMatr, FullStateDiagMatr, PauliStr,
    PauliStrSum, SuperOp, KrausMap, SparseMatr, QasmProgram => unsafe { std::mem::zeroed() }
);
