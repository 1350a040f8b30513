//! Printing, in QuEST's layout. Under MPI every rank calls these, and rank 0 prints.

use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::operators::Pointing;
use crate::capi::ffi::output::{SINK, print};
use crate::capi::ffi::pointers;
use crate::capi::ffi::types::*;
use crate::precision::widen_real;
use crate::sim::environment;
use crate::sim::operators::{Kind, Matrix};
use crate::sim::report::{self, Style};
use crate::{ensure, invalid};
use std::ffi::{c_char, c_int};

/// The size of the buffer that `getQuESTEnvironmentString` is given.
const ENVIRONMENT_STRING_BYTES: usize = 200;
const MAX_NEWLINES: c_int = 1 << 16;

/// Sends reports to `sink`, or to `stdout` if it is NULL. The C++ header points it at `std::cout`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _setQuESTReportSink(
    sink: Option<unsafe extern "C-unwind" fn(text: *const c_char, length: usize)>,
) {
    *SINK.write() = sink;
}

/// The user's text is passed on as bytes, whatever its encoding.
unsafe fn print_labelled(function: &str, label: *const c_char, value: impl FnOnce(&Style) -> String) {
    print(function, |style| {
        environment::current()?;
        let (label, value) = (pointers::text(label, "text")?.to_bytes(), value(style));
        let separator = if label.is_empty() || value.is_empty() { "" } else { ": " };
        Ok([label, separator.as_bytes(), style.line(value).as_bytes()].concat())
    })
}

/// Prints a string.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportStr(text: *const c_char) {
    print_labelled("reportStr", text, |_| String::new())
}

/// Prints a number, after `label` and a colon unless the label is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportScalar(label: *const c_char, number: qcomp) {
    print_labelled("reportScalar", label, |style| style.complex(number))
}

/// `reportScalar` for a real number.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _reportScalar_real(label: *const c_char, number: qreal) {
    print_labelled("reportScalar", label, |style| style.real(widen_real(number)))
}

unsafe fn print_fixed<T>(function: &str, [stated_qubits, num_qubits]: [c_int; 2], matrix: &dyn Matrix) {
    let name = function.trim_start_matches("report");
    print(function, |style| {
        ensure!(
            stated_qubits == num_qubits,
            "Invalid {name} (numQubits={stated_qubits}): it was not made by get{name}."
        );
        style.fixed(name, matrix, size_of::<T>())
    })
}

/// Prints a one-qubit dense matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportCompMatr1(matrix: CompMatr1) {
    print_fixed::<CompMatr1>("reportCompMatr1", [matrix.numQubits, 1], &matrix.elems)
}

/// Prints a two-qubit dense matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportCompMatr2(matrix: CompMatr2) {
    print_fixed::<CompMatr2>("reportCompMatr2", [matrix.numQubits, 2], &matrix.elems)
}

/// Prints a one-qubit diagonal matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportDiagMatr1(matrix: DiagMatr1) {
    print_fixed::<DiagMatr1>("reportDiagMatr1", [matrix.numQubits, 1], &matrix.elems)
}

/// Prints a two-qubit diagonal matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportDiagMatr2(matrix: DiagMatr2) {
    print_fixed::<DiagMatr2>("reportDiagMatr2", [matrix.numQubits, 2], &matrix.elems)
}

/// Prints a dense matrix, or its corners if it is large.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportCompMatr(matrix: CompMatr) {
    print("reportCompMatr", |style| style.operator(&*matrix.open()?, Kind::CompMatr, size_of::<CompMatr>()))
}

/// Prints a diagonal matrix, or its ends if it is large.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportDiagMatr(matrix: DiagMatr) {
    print("reportDiagMatr", |style| style.operator(&*matrix.open()?, Kind::DiagMatr, size_of::<DiagMatr>()))
}

/// Prints a full-state diagonal, or its ends if it is large.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportFullStateDiagMatr(matrix: FullStateDiagMatr) {
    print("reportFullStateDiagMatr", |style| {
        style.operator(&*matrix.open()?, Kind::FullStateDiagMatr, size_of::<FullStateDiagMatr>())
    })
}

/// Prints a superoperator, or its corners if it is large.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportSuperOp(op: SuperOp) {
    print("reportSuperOp", |style| style.operator(&*op.open()?, Kind::SuperOp, size_of::<SuperOp>()))
}

/// Prints each matrix of a Kraus map.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportKrausMap(map: KrausMap) {
    print("reportKrausMap", |style| style.operator(&*map.open()?, Kind::KrausMap, size_of::<KrausMap>()))
}

/// Prints a Pauli string, up to its last Pauli that is not I.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportPauliStr(string: PauliStr) {
    print("reportPauliStr", |style| Ok(style.line(style.paulis(string.paulis(), string.paulis().width()))))
}

/// Prints a Pauli sum, or its first and last terms if it is long.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportPauliStrSum(sum: PauliStrSum) {
    print("reportPauliStrSum", |style| {
        sum.read(|strings, coefficients| {
            let bytes = size_of::<PauliStrSum>() + size_of_val(strings) + size_of_val(coefficients);
            style.pauli_sum(coefficients, |term| strings[term as usize].paulis(), bytes)
        })
    })
}

/// Prints a register's amplitudes, or the first and last if there are many.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportQureg(qureg: Qureg) {
    print("reportQureg", |style| {
        environment::current().and_then(|_| style.register(&mut *qureg.lock()?, size_of::<Qureg>()))
    })
}

/// Prints a register's size, deployment and memory.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportQuregParams(qureg: Qureg) {
    print("reportQuregParams", |style| environment::current().and_then(|_| style.register_parameters(&*qureg.lock()?)))
}

/// Prints the precision, the hardware in use with its SIMD level, the fusion mode, and the largest registers that fit.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportQuESTEnv() {
    print("reportQuESTEnv", |style| style.environment(environment::current()?))
}

/// Writes a one-line summary of the deployment to `text`, which has room for 200 characters.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuESTEnvironmentString(text: *mut c_char) {
    boundary("getQuESTEnvironmentString", || {
        let summary = report::summary(environment::current()?) + "\0";
        assert!(summary.len() <= ENVIRONMENT_STRING_BYTES);
        pointers::slice_mut(text.cast(), summary.len() as i64, "text")
            .map(|text| text.copy_from_slice(summary.as_bytes()))
    })
}

/// Sets how many rows and columns a report shows before it leaves out the middle: at first 32 and 4. With 0 it shows all.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTMaxNumReportedItems(num_rows: qindex, num_cols: qindex) {
    boundary("setQuESTMaxNumReportedItems", || {
        ensure!(
            num_rows >= 0 && num_cols >= 0,
            "Invalid number of reported items ({num_rows} by {num_cols}): give a positive number, or 0 for all."
        );
        let [rows, columns] = [num_rows, num_cols].map(|most| if most == 0 { u64::MAX } else { most as u64 });
        report::restyle(|style| (style.max_rows, style.max_columns) = (rows, columns));
        Ok(())
    })
}

/// Sets how many significant figures a report shows at most: at first 5.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTMaxNumReportedSigFigs(num_sig_figs: c_int) {
    boundary("setQuESTMaxNumReportedSigFigs", || {
        ensure!(num_sig_figs >= 1, "Invalid number of significant figures ({num_sig_figs}). Cannot be less than one.");
        report::restyle(|style| style.figures = num_sig_figs as usize);
        Ok(())
    })
}

/// Sets how many newlines end a report: at first 2. With 0, only one-line reports may be printed.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTNumReportedNewlines(num_newlines: c_int) {
    boundary("setQuESTNumReportedNewlines", || {
        ensure!(
            (0..=MAX_NEWLINES).contains(&num_newlines),
            "Invalid number of newlines ({num_newlines}). Cannot generally be less than zero, or more than {MAX_NEWLINES}."
        );
        report::restyle(|style| style.newlines = num_newlines as usize);
        Ok(())
    })
}

/// Sets the four characters that reports show for I, X, Y and Z.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTReportedPauliChars(paulis: *const c_char) {
    boundary("setQuESTReportedPauliChars", || {
        let letters: Vec<_> = pointers::text(paulis, "Pauli characters")?.to_string_lossy().chars().collect();
        let count = letters.len();
        let letters =
            letters.try_into().map_err(|_| invalid!("Give exactly 4 characters, for I, X, Y and Z, not {count}."))?;
        report::restyle(|style| style.pauli_letters = letters);
        Ok(())
    })
}

/// Sets how reports show a Pauli string: 0 for `ZIX`, as at first, or 1 for `X0 Z2`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuESTReportedPauliStrStyle(style: c_int) {
    boundary("setQuESTReportedPauliStrStyle", || {
        ensure!(matches!(style, 0 | 1), "Invalid Pauli string style ({style}): give 0 for ZIX, or 1 for X0 Z2.");
        report::restyle(|current| current.indexed_paulis = style == 1);
        Ok(())
    })
}
