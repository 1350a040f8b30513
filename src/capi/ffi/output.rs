//! Where reports are printed.

use super::boundary::boundary_at_any_time;
use crate::error::Result;
use crate::sim::environment;
use crate::sim::report::{self, Style};
use crate::sys::fork::Lock;
use std::ffi::c_char;

pub static SINK: Lock<Option<unsafe extern "C-unwind" fn(*const c_char, usize)>> = Lock::new(None);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// The sink is called outside the boundary, since it may throw.
pub unsafe fn print<T: AsRef<[u8]>>(function: &str, compose: impl FnOnce(&Style) -> Result<T>) {
    let mut composed = None;
    boundary_at_any_time(function, || compose(&report::style()).map(|text| composed = Some(text)));
    let Some(text) = composed.filter(|_| environment::current().map_or(true, |current| current.rank == 0)) else {
        return;
    };
    let (text, sink) = (text.as_ref(), *SINK.read());
    if sink.is_none() {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
    }
    libc::fflush(stdout);
    if let Some(sink) = sink {
        sink(text.as_ptr().cast(), text.len());
    }
}
