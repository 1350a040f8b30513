//! The caller's pointers, checked and borrowed. `what` names the argument in a message, as in "target qubits".

use crate::ensure;
use crate::error::Result;
use crate::sys::memory;
use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_char};
use std::ops::Range;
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

/// Gives a way to write by row and column, within these sizes, to rows that may overlap each other.
pub unsafe fn row_writer<T>(rows: *mut *mut T, num_rows: i64, num_columns: i64) -> Result<impl Fn(usize, usize, T)> {
    let starts = slice(rows, num_rows, "output rows")?;
    starts.iter().try_for_each(|&start| checked(start, num_columns, "output row").map(drop))?;
    Ok(move |row, column, value| rows.add(row).read().add(column).write(value))
}

pub unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a CStr> {
    Ok(CStr::from_ptr(checked(pointer.cast_mut(), 1, what)?.0))
}

pub unsafe fn path<'a>(pointer: *const c_char) -> Result<&'a Path> {
    Ok(Path::new(OsStr::from_bytes(text(pointer, "file name")?.to_bytes())))
}

/// As [`slice`], but copied if it lies in the memory that the call is about to write.
pub unsafe fn apart_from<'a, T: Clone>(
    written: Range<*const T>,
    pointer: *const T,
    len: i64,
    what: &str,
) -> Result<Cow<'a, [T]>> {
    let items = slice(pointer, len, what)?;
    Ok(if overlap(written, items.as_ptr_range()) { Cow::Owned(memory::copied(items)?) } else { Cow::Borrowed(items) })
}

pub fn overlap<T>(a: Range<*const T>, b: Range<*const T>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Whether both ends of one or more values lie in this process's memory, as those of an uninitialised struct seldom do.
pub fn is_mapped<T>(pointer: *mut T, len: i64) -> bool {
    // SAFETY: `sysconf` only reads a setting, and `mincore` writes one byte for the one page.
    let is_known = |address: usize| unsafe {
        let page = address - address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::mincore(page as *mut _, 1, &mut 0) == 0
            || std::io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM)
    };
    let Ok((first, len @ 1..)) = checked(pointer, len, "") else { return false };
    is_known(first.addr()) && first.addr().checked_add(len * size_of::<T>() - 1).is_some_and(is_known)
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
