//! The caller's pointers, checked and borrowed. `what` names the argument in a message, as in "target qubits".

use crate::ensure;
use crate::error::Result;
use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// An empty list may be null. Check `len` against any real limit first: it is trusted here.
#[inline]
pub unsafe fn slice<'a, T>(pointer: *const T, len: impl Into<i64>, what: &str) -> Result<&'a [T]> {
    let (pointer, len) = checked(pointer.cast_mut(), len.into(), what)?;
    Ok(std::slice::from_raw_parts(pointer, len))
}

/// As [`slice`], for a list that the call writes.
pub unsafe fn slice_mut<'a, T>(pointer: *mut T, len: impl Into<i64>, what: &str) -> Result<&'a mut [T]> {
    let (pointer, len) = checked(pointer, len.into(), what)?;
    Ok(std::slice::from_raw_parts_mut(pointer, len))
}

/// The one value that a call writes.
pub unsafe fn output<'a, T>(pointer: *mut T, what: &str) -> Result<&'a mut T> {
    Ok(&mut slice_mut(pointer, 1, what)?[0])
}

pub unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a CStr> {
    Ok(CStr::from_ptr(checked(pointer.cast_mut(), 1, what)?.0))
}

pub unsafe fn path<'a>(pointer: *const c_char) -> Result<&'a Path> {
    Ok(Path::new(OsStr::from_bytes(text(pointer, "file name")?.to_bytes())))
}

#[inline]
fn checked<T>(pointer: *mut T, len: i64, what: &str) -> Result<(*mut T, usize)> {
    if len == 0 {
        return Ok((std::ptr::dangling_mut(), 0));
    }
    let most = isize::MAX as i64 / size_of::<T>() as i64;
    ensure!((0..=most).contains(&len), "Invalid number of {what} ({len}): it must be from 0 to {most}.");
    ensure!(!pointer.is_null(), "A null pointer was given for the {what}.");
    ensure!(pointer.is_aligned(), "A misaligned pointer ({pointer:p}) was given for the {what}.");
    Ok((pointer, len as usize))
}
