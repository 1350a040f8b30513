//! Whole circuits, read from OpenQASM, and noise on statevectors. These are not part of QuEST.

use crate::capi::ffi::boundary::{boundary, boundary_at_any_time};
use crate::capi::ffi::output::print;
use crate::capi::ffi::types::*;
use crate::capi::ffi::{handles, pointers};
use crate::ensure;
use crate::sim::program::Program;
use std::ffi::{c_char, c_int};

/// Reads OpenQASM 2 or 3. The text may include `qelib1.inc` and `stdgates.inc`, which are built in.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createQasmProgram(text: *const c_char) -> QasmProgram {
    boundary_at_any_time("createQasmProgram", || {
        Program::from_qasm_bytes(pointers::text(text, "program's text")?.to_bytes()).map(QasmProgram::adopt)
    })
}

/// Reads a file of OpenQASM 2 or 3, which may also include the files in its folder.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createQasmProgramFromFile(path: *const c_char) -> QasmProgram {
    boundary_at_any_time("createQasmProgramFromFile", || {
        Program::from_qasm_file(pointers::path(path)?).map(QasmProgram::adopt)
    })
}

/// Frees a program.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroyQasmProgram(program: QasmProgram) {
    boundary_at_any_time("destroyQasmProgram", || program.open().map(|_| handles::remove(program.handle)))
}

/// Prints a program's registers and inputs, and how many instructions of each kind it has.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn reportQasmProgram(program: QasmProgram) {
    print("reportQasmProgram", |style| style.block(format!("QasmProgram:\n{}", program.open()?)))
}

/// Runs one shot on the register's present state, and writes `numBits` values, each 0 or 1, to `outBits`. `params` has
/// the `numParams` values of the inputs. A list with no values may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn applyQasmProgram(
    qureg: Qureg,
    program: QasmProgram,
    params: *const qreal,
    out_bits: *mut c_int,
) {
    boundary("applyQasmProgram", || {
        let (mut register, (opened, params)) = (qureg.lock()?, program.open_with(params)?);
        let out_bits = pointers::slice_mut(out_bits, program.numBits, "bits")?;
        register.run(&opened, &params, &mut |_| Ok(())).map(|bits| write_bits(out_bits, &bits))
    })
}

/// Runs `numShots` independent shots, each from the register's present state, which is left as it is. It writes
/// `numBits` values for each shot to `outBits`, one shot after another.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn sampleQasmProgram(
    out_bits: *mut c_int,
    qureg: Qureg,
    program: QasmProgram,
    params: *const qreal,
    num_shots: qindex,
) {
    boundary("sampleQasmProgram", || {
        let (mut register, (opened, params)) = (qureg.lock()?, program.open_with(params)?);
        ensure!(
            u32::try_from(num_shots).is_ok(),
            "Invalid number of shots ({num_shots}): it must be from 0 to {}.",
            u32::MAX
        );
        let out_bits = pointers::slice_mut(out_bits, num_shots * qindex::from(program.numBits), "bits")?;
        let bits = register.sample_program(&opened, &params, num_shots as usize, &mut |_| Ok(()))?;
        write_bits(out_bits, &bits);
        Ok(())
    })
}

fn write_bits(out_bits: &mut [c_int], bits: &[u8]) {
    out_bits.iter_mut().zip(bits).for_each(|(out, &bit)| *out = bit.into());
}

/// With 1, each `mix` function on this statevector applies one of its channel's Kraus operators, drawn with its
/// probability. With 0, as at first, they are errors. A density matrix takes whole channels either way.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregNoiseSampling(qureg: Qureg, is_on: c_int) {
    boundary("setQuregNoiseSampling", || {
        let mut register = qureg.lock()?;
        ensure!(matches!(is_on, 0 | 1), "Invalid value for isOn ({is_on}): it must be 0 or 1.");
        register.set_noise_sampling(is_on == 1);
        Ok(())
    })
}
