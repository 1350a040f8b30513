//! From a `PauliStrSum` to its [`PauliSum`]. The program may edit the arrays between calls, so nothing derived is kept.

use super::types::*;
use super::{handles, pointers};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{ONE, narrow, widen};
use crate::sim::operators::{Flag, Flags};
use crate::sim::parse::ParsedSum;
use crate::sim::pauli::Paulis;
use crate::sim::{PauliSum, Sorting, settings};
use crate::sys::memory;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

/// The arrays of a sum that the library created.
struct SumArrays {
    strings: Vec<PauliStr>,
    coefficients: Vec<qcomp>,
}

impl From<Paulis> for PauliStr {
    fn from(Paulis(codes): Paulis) -> Self {
        Self { lowPaulis: codes as u64, highPaulis: (codes >> 64) as u64 }
    }
}

impl PauliStr {
    pub fn paulis(self) -> Paulis {
        Paulis(u128::from(self.highPaulis) << 64 | u128::from(self.lowPaulis))
    }

    pub fn term(self) -> PauliTerm {
        self.paulis().weighted(ONE)
    }
}

/// Whether `len` items at `first` are a run of `created`, or else start outside it, in memory of the program's own.
fn is_readable<T>(first: *mut T, len: qindex, created: &[T]) -> bool {
    if !created.as_ptr_range().contains(&first.cast_const()) {
        return pointers::is_mapped(first, len);
    }
    let skipped = first.addr() - created.as_ptr().addr();
    skipped.is_multiple_of(size_of::<T>()) && (1..=(created.len() - skipped / size_of::<T>()) as qindex).contains(&len)
}

impl PauliStrSum {
    pub fn adopt(mut strings: Vec<PauliStr>, mut coefficients: Vec<qcomp>) -> Result<Self> {
        memory::keep((size_of_val(&*strings) + size_of_val(&*coefficients)).clamp(512, 1 << 20) as u128)?;
        Ok(Self {
            numTerms: strings.len() as qindex,
            strings: strings.as_mut_ptr(),
            coeffs: coefficients.as_mut_ptr(),
            isApproxHermitian: handles::insert_with(
                Arc::new(SumArrays { strings, coefficients }),
                Flags::new(),
                Flag::Hermitian,
            ),
        })
    }

    pub fn parsed(ParsedSum { strings, mut coefficients }: ParsedSum) -> Result<Self> {
        coefficients.shrink_to_fit();
        Self::adopt(memory::collect(strings.into_iter().map(PauliStr::from))?, coefficients)
    }

    /// Checks the fields, and keeps the library's arrays alive. As in QuEST, the struct may have been narrowed to a run
    /// of terms, or built by hand.
    unsafe fn find(&self) -> Result<Option<Arc<SumArrays>>> {
        let (len, flag) = (self.numTerms, self.isApproxHermitian);
        let found = handles::find::<SumArrays>(flag);
        let (strings, coefficients) =
            found.as_ref().map_or((&[][..], &[][..]), |all| (&all.strings, &all.coefficients));
        ensure!(
            (found.is_some() || pointers::is_mapped(flag, 1) && (-1..=1).contains(&*flag))
                && is_readable(self.strings, len, strings)
                && is_readable(self.coeffs, len, coefficients),
            "Invalid PauliStrSum: it has invalid fields (numTerms={len}), so it was destroyed, altered or not created \
             by a function such as createPauliStrSum."
        );
        Ok(found)
    }

    /// The arrays of a sum that was built by hand are left to the program.
    pub unsafe fn destroy(&self) -> Result<()> {
        self.find().map(|found| found.map_or((), |_| handles::remove(self.isApproxHermitian)))
    }

    pub unsafe fn read<T>(&self, body: impl FnOnce(&[PauliStr], &[qcomp]) -> Result<T>) -> Result<T> {
        let _alive = self.find()?;
        body(pointers::slice(self.strings, self.numTerms, "")?, pointers::slice(self.coeffs, self.numTerms, "")?)
    }

    pub unsafe fn terms(&self) -> Result<PauliSum> {
        self.read(|strings, weights| {
            PauliSum::new(strings.iter().zip(weights).map(|(string, &weight)| (string.paulis(), widen(weight))))
        })
    }

    /// The check is made each time, since nothing marks an edit of the coefficients. The flag only shows the result.
    pub unsafe fn hermitian_terms(&self) -> Result<PauliSum> {
        let _alive = self.find()?;
        let verdict = self.terms()?.hermitian();
        if settings::tolerance().is_some() {
            AtomicI32::from_ptr(self.isApproxHermitian).store(verdict.is_ok().into(), Relaxed);
        }
        verdict
    }

    pub unsafe fn sort(&self, sorting: Sorting) -> Result<()> {
        let (_alive, mut sum) = (self.find()?, self.terms()?);
        sum.sort(sorting);
        for (i, (string, weight)) in sum.strings().enumerate() {
            self.strings.add(i).write(string.into());
            self.coeffs.add(i).write(narrow(weight));
        }
        Ok(())
    }
}
