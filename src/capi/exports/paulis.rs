//! Pauli strings and weighted sums of them. None of these functions needs the environment to be initialised.

use crate::capi::ffi::boundary::boundary_at_any_time;
use crate::capi::ffi::handles::{self, Flag, Flags};
use crate::capi::ffi::pointers;
use crate::capi::ffi::types::*;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{ONE, widen};
use crate::qubits::MAX_QUBITS;
use crate::sim::parse::{self, ParsedSum, QubitZero};
use crate::sim::pauli::{self, Paulis};
use crate::sim::settings;
use crate::sys::memory;
use crate::{ensure, invalid};
use std::cmp::Ordering;
use std::ffi::{c_char, c_int};
use std::sync::Arc;

const BYTES_PER_TERM: usize = size_of::<PauliStr>() + size_of::<qcomp>();

/// The arrays that a `PauliStrSum` points to. The user may edit them between calls, so nothing derived is kept.
pub(super) struct SumStorage {
    strings: Vec<PauliStr>,
    coefficients: Vec<qcomp>,
    flags: Arc<Flags>,
}

impl From<Paulis> for PauliStr {
    fn from(Paulis(codes): Paulis) -> Self {
        Self { lowPaulis: codes as u64, highPaulis: (codes >> 64) as u64 }
    }
}

impl PauliStr {
    pub(super) fn paulis(self) -> Paulis {
        Paulis(u128::from(self.highPaulis) << 64 | u128::from(self.lowPaulis))
    }

    pub fn term(self) -> PauliTerm {
        self.paulis().weighted(ONE)
    }
}

impl PauliStrSum {
    fn adopt(mut strings: Vec<PauliStr>, mut coefficients: Vec<qcomp>) -> Self {
        let flags = Flags::new();
        let sum = Self {
            numTerms: strings.len() as qindex,
            strings: strings.as_mut_ptr(),
            coeffs: coefficients.as_mut_ptr(),
            isApproxHermitian: flags.pointer(Flag::Hermitian),
        };
        handles::insert_with(
            Arc::new(SumStorage { strings, coefficients, flags: flags.clone() }),
            flags,
            Flag::Hermitian,
        );
        sum
    }

    fn parsed(ParsedSum { strings, mut coefficients }: ParsedSum) -> Self {
        coefficients.shrink_to_fit();
        Self::adopt(strings.iter().map(|&paulis| paulis.into()).collect(), coefficients)
    }

    /// A copy of the struct may have been narrowed to a run of the sum's terms.
    fn find(&self) -> Result<Arc<SumStorage>> {
        fn lies_in<T>(first: *mut T, len: qindex, all: &[T]) -> bool {
            let skipped = first.addr().wrapping_sub(all.as_ptr().addr());
            let room = all.len().saturating_sub(skipped / size_of::<T>());
            skipped.is_multiple_of(size_of::<T>()) && (1..=room as qindex).contains(&len)
        }
        let len = self.numTerms;
        let found = handles::find::<SumStorage>(self.isApproxHermitian);
        found.filter(|all| lies_in(self.strings, len, &all.strings) && lies_in(self.coeffs, len, &all.coefficients)).ok_or_else(|| {
            invalid!(
                "Invalid PauliStrSum: it has invalid fields (numTerms={len}), so it was destroyed, altered or not created \
                 by a function such as createPauliStrSum."
            )
        })
    }

    pub(super) fn read<T>(&self, body: impl FnOnce(&[PauliStr], &[qcomp]) -> Result<T>) -> Result<T> {
        let _alive = self.find()?;
        // SAFETY: `find` has shown that both runs lie in live arrays.
        unsafe {
            body(pointers::slice(self.strings, self.numTerms, "")?, pointers::slice(self.coeffs, self.numTerms, "")?)
        }
    }

    pub fn terms(&self) -> Result<Vec<PauliTerm>> {
        self.read(|strings, weights| {
            if let Some(term) = weights.iter().position(|weight| !weight.is_finite()).filter(|_| settings::validating())
            {
                return Err(invalid!(
                    "Term {term} of the PauliStrSum has coefficient {}, which is not finite.",
                    weights[term]
                ));
            }
            // Planning makes sorted and grouped copies.
            memory::require(4 * (strings.len() * size_of::<PauliTerm>()) as u128)?;
            Ok(strings.iter().zip(weights).map(|(string, &weight)| string.paulis().weighted(widen(weight))).collect())
        })
    }

    /// The check is made each time, since nothing marks an edit of the coefficients. The flag only shows the result.
    pub fn hermitian_terms(&self) -> Result<Vec<PauliTerm>> {
        let terms = self.terms()?;
        let verdict = pauli::require_hermitian(&terms);
        if settings::tolerance().is_some() {
            self.find()?.flags.set(Flag::Hermitian, verdict.is_ok());
        }
        verdict.map(|()| terms)
    }

    unsafe fn sort_by(&self, order: impl Fn(&(PauliStr, qcomp), &(PauliStr, qcomp)) -> Ordering) -> Result<()> {
        let _alive = self.find()?;
        memory::require(2 * self.numTerms as u128 * BYTES_PER_TERM as u128)?;
        let strings = pointers::slice_mut(self.strings, self.numTerms, "")?;
        let coefficients = pointers::slice_mut(self.coeffs, self.numTerms, "")?;
        let mut terms: Vec<_> = strings.iter().copied().zip(coefficients.iter().copied()).collect();
        terms.sort_by(order);
        terms.into_iter().enumerate().for_each(|(i, term)| (strings[i], coefficients[i]) = term);
        Ok(())
    }
}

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
        Ok(PauliStrSum::adopt(strings.to_vec(), pointers::slice(coeffs, num_terms, "coefficients")?.to_vec()))
    })
}

/// Creates a sum from text with one term a line, such as `0.5+1i XYZI`. The rightmost Pauli is on qubit 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createInlinePauliStrSum(text: *const c_char) -> PauliStrSum {
    boundary_at_any_time("createInlinePauliStrSum", || {
        parse::sum_from_bytes(pointers::text(text, "text")?.to_bytes(), QubitZero::Rightmost).map(PauliStrSum::parsed)
    })
}

/// Creates a sum from a file with one term a line. The rightmost Pauli is on qubit 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createPauliStrSumFromFile(file_name: *const c_char) -> PauliStrSum {
    boundary_at_any_time("createPauliStrSumFromFile", || {
        parse::sum_from_file(pointers::path(file_name)?, QubitZero::Rightmost).map(PauliStrSum::parsed)
    })
}

/// Creates a sum from a file with one term a line. The leftmost Pauli is on qubit 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createPauliStrSumFromReversedFile(file_name: *const c_char) -> PauliStrSum {
    boundary_at_any_time("createPauliStrSumFromReversedFile", || {
        parse::sum_from_file(pointers::path(file_name)?, QubitZero::Leftmost).map(PauliStrSum::parsed)
    })
}

/// Frees a sum.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroyPauliStrSum(sum: PauliStrSum) {
    boundary_at_any_time("destroyPauliStrSum", || sum.find().map(|_| handles::remove(sum.isApproxHermitian)))
}

/// Sorts the terms by their Paulis, with I < X < Y < Z and the highest qubit first. Equal strings keep their order.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn sortPauliStrSumLexicographic(sum: PauliStrSum) {
    boundary_at_any_time("sortPauliStrSumLexicographic", || sum.sort_by(|a, b| a.0.paulis().cmp(&b.0.paulis())))
}

/// Sorts the terms by falling magnitude of their coefficients. Equal magnitudes keep their order.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn sortPauliStrSumMagnitude(sum: PauliStrSum) {
    boundary_at_any_time("sortPauliStrSumMagnitude", || sum.sort_by(|a, b| b.1.norm_sqr().total_cmp(&a.1.norm_sqr())))
}
