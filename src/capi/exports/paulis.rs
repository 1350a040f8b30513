//! Pauli strings and weighted sums of them. None of these functions needs the environment to be initialised.

use crate::capi::ffi::boundary::boundary_at_any_time;
use crate::capi::ffi::pointers;
use crate::capi::ffi::types::*;
use crate::error::Result;
use crate::qubits::MAX_QUBITS;
use crate::sim::Sorting;
use crate::sim::parse::{self, QubitZero};
use crate::sim::pauli::Paulis;
use crate::sys::memory;
use crate::{ensure, invalid};
use std::ffi::{c_char, c_int};

const BYTES_PER_TERM: usize = size_of::<PauliStr>() + size_of::<qcomp>();

unsafe fn placed(indices: *mut c_int, count: c_int, code_at: impl Fn(usize) -> Result<u8>) -> Result<PauliStr> {
    ensure!(count > 0, "Invalid number of Paulis ({count}): a string must contain at least one Pauli operator.");
    ensure!(count <= MAX_QUBITS as c_int, "The number of Paulis ({count}) exceeds the maximum of {MAX_QUBITS}.");
    let codes = (0..count as usize).map(code_at).collect::<Result<Vec<_>>>()?;
    let qubits = pointers::slice(indices, count, "qubit indices")?;
    Ok(Paulis::placed(codes.into_iter().zip(qubits.iter().copied()))?.into())
}

/// Returns the string with `paulis[i]` on qubit `indices[i]`. A Pauli is I, X, Y or Z in either case, or 0 to 3.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getPauliStr(paulis: *const c_char, indices: *mut c_int, num_paulis: c_int) -> PauliStr {
    boundary_at_any_time("getPauliStr", || {
        // The letters need not end in NUL, and nothing may be read past one.
        placed(indices, num_paulis, |i| {
            let letter = char::from(pointers::slice(paulis.cast::<u8>(), i as i64 + 1, "Paulis")?[i]);
            ensure!(letter != '\0', "The text ends after {i} Paulis, but {num_paulis} were declared.");
            Paulis::code_of(letter).ok_or_else(|| {
                invalid!("{letter:?} at position {i} is an unrecognised Pauli character. Use I, X, Y and Z, or 0 to 3.")
            })
        })
    })
}

/// `getPauliStr` for the codes 0 to 3, which stand for I, X, Y and Z.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _getPauliStrFromInts(
    paulis: *mut c_int,
    indices: *mut c_int,
    num_paulis: c_int,
) -> PauliStr {
    boundary_at_any_time("getPauliStr", || {
        placed(indices, num_paulis, |i| {
            let code = pointers::slice(paulis, num_paulis, "Paulis")?[i];
            ensure!(
                (0..4).contains(&code),
                "Position {i} has an invalid Pauli code ({code}): use 0 to 3 for I, X, Y and Z."
            );
            Ok(code as u8)
        })
    })
}

/// Creates the sum of `coeffs[i]` times `strings[i]`, from copies of both.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createPauliStrSum(
    strings: *mut PauliStr,
    coeffs: *mut qcomp,
    num_terms: qindex,
) -> PauliStrSum {
    boundary_at_any_time("createPauliStrSum", || {
        ensure!(num_terms > 0, "The number of terms must be a positive integer, not {num_terms}.");
        let bytes = num_terms as u128 * BYTES_PER_TERM as u128;
        ensure!(usize::try_from(bytes).is_ok(), "The memory for {num_terms} terms would overflow size_t.");
        memory::require(bytes)
            .map_err(|error| invalid!("{num_terms} terms cannot fit in the available RAM. {error}"))?;
        let strings = pointers::slice(strings, num_terms, "Pauli strings")?;
        PauliStrSum::adopt(
            memory::copied(strings)?,
            memory::copied(pointers::slice(coeffs, num_terms, "coefficients")?)?,
        )
    })
}

/// Creates a sum from text with one term a line, such as `0.5+1i XYZI`. The rightmost Pauli is on qubit 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createInlinePauliStrSum(text: *const c_char) -> PauliStrSum {
    boundary_at_any_time("createInlinePauliStrSum", || {
        parse::sum_from_bytes(pointers::text(text, "text")?.to_bytes(), QubitZero::Rightmost)
            .and_then(PauliStrSum::parsed)
    })
}

/// Creates a sum from a file with one term a line. The rightmost Pauli is on qubit 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createPauliStrSumFromFile(file_name: *const c_char) -> PauliStrSum {
    boundary_at_any_time("createPauliStrSumFromFile", || {
        parse::sum_from_file(pointers::path(file_name)?, QubitZero::Rightmost).and_then(PauliStrSum::parsed)
    })
}

/// Creates a sum from a file with one term a line. The leftmost Pauli is on qubit 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createPauliStrSumFromReversedFile(file_name: *const c_char) -> PauliStrSum {
    boundary_at_any_time("createPauliStrSumFromReversedFile", || {
        parse::sum_from_file(pointers::path(file_name)?, QubitZero::Leftmost).and_then(PauliStrSum::parsed)
    })
}

/// Frees a sum. The arrays of one that was built by hand are left to the program.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroyPauliStrSum(sum: PauliStrSum) {
    boundary_at_any_time("destroyPauliStrSum", || sum.destroy())
}

/// Sorts the terms by their Paulis, with I < X < Y < Z and the highest qubit first. Equal strings keep their order.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn sortPauliStrSumLexicographic(sum: PauliStrSum) {
    boundary_at_any_time("sortPauliStrSumLexicographic", || sum.sort(Sorting::Lexicographic))
}

/// Sorts the terms by falling magnitude of their coefficients. Equal magnitudes keep their order.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn sortPauliStrSumMagnitude(sum: PauliStrSum) {
    boundary_at_any_time("sortPauliStrSumMagnitude", || sum.sort(Sorting::Magnitude))
}
