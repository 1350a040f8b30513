//! Filling a diagonal from the program's function, or from its nested lists.

use super::boundary::boundary;
use super::operators::Held;
use super::pointers;
use super::types::*;
use crate::error::Result;
use crate::sim::operators::Variables;
use crate::{ensure, invalid};
use std::ffi::{c_int, c_void};

/// A diagonal whose index is split among variables.
pub unsafe fn split(matrix: Held, widths: *mut c_int, count: c_int, signed: c_int) -> Result<(Held, Variables)> {
    let num_qubits = matrix.num_qubits() as c_int;
    ensure!((1..=num_qubits).contains(&count), "Invalid number of variables ({count}): give 1 to {num_qubits}.");
    let variables = Variables::new(&matrix, pointers::slice(widths, count, "numbers of qubits")?, signed == 1)?;
    ensure!(matches!(signed, 0 | 1), "Invalid areSigned flag ({signed}): it must be 0 or 1.");
    Ok((matrix, variables))
}

/// The program's function runs between two boundaries, so that it may throw or call the library.
pub unsafe fn set_from_function(
    name: &str,
    function: Option<unsafe extern "C-unwind" fn(*mut qindex) -> qcomp>,
    check: impl FnOnce() -> Result<(Held, Variables)>,
) {
    let mut checked = None;
    boundary(name, || {
        checked = Some((check()?, function.ok_or_else(|| invalid!("A null pointer was given for the function."))?));
        Ok(())
    });
    let Some(((mut matrix, variables), function)) = checked else { return };
    variables.write(&mut matrix, |values| function(values.as_mut_ptr()));
    drop(variables);
    boundary(name, move || matrix.sync())
}

pub unsafe fn set_from_lists(matrix: Held, lists: *mut c_void, widths: *mut c_int, count: c_int) -> Result<()> {
    let (mut matrix, variables) = split(matrix, widths, count, 0)?;
    require_lists(lists, pointers::slice(widths, count, "")?)?;
    // Threads share the address.
    let lists = lists.expose_provenance();
    variables.set(&mut matrix, |indices| {
        let (&last, outer) = indices.split_last().expect("there is a variable");
        let inside = |list: *mut c_void, &index: &qindex| *list.cast::<*mut c_void>().add(index as usize);
        outer.iter().fold(lists as *mut c_void, inside).cast::<qcomp>().add(last as usize).read_unaligned()
    })
}

unsafe fn require_lists(list: *mut c_void, widths: &[c_int]) -> Result<()> {
    let lists = pointers::slice(list.cast::<*mut c_void>(), 1_i64 << widths[0], "lists, or for one inside them");
    match &widths[1..] {
        [] if !list.is_null() => Ok(()),
        inner => lists?.iter().try_for_each(|&list| require_lists(list, inner)),
    }
}
