//! Creating, destroying and reading registers. A new register is in the zero state. Different registers may be used
//! from different threads at once; calls on one register take turns.

use crate::capi::ffi::boundary::{boundary, boundary_at_any_time, complex_result};
use crate::capi::ffi::pointers::row_writer;
use crate::capi::ffi::types::*;
use crate::ensure;
use crate::error::Result;
use crate::sim::fusion::Access;
use crate::sim::{Dimensions, Register, Request, environment};
use std::ffi::c_int;

/// Creates a state vector, deployed as suits its size.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createQureg(num_qubits: c_int) -> Qureg {
    boundary("createQureg", || Qureg::adopt(Register::state_vector(num_qubits)?))
}

/// Creates a density matrix, deployed as suits its size.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createDensityQureg(num_qubits: c_int) -> Qureg {
    boundary("createDensityQureg", || Qureg::adopt(Register::density_matrix(num_qubits)?))
}

/// Creates a state vector that uses every deployment of the environment, whatever its size.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createForcedQureg(num_qubits: c_int) -> Qureg {
    boundary("createForcedQureg", || create(num_qubits, false, environment::current()?.deployment.into()))
}

/// Creates a density matrix that uses every deployment of the environment, whatever its size.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createForcedDensityQureg(num_qubits: c_int) -> Qureg {
    boundary("createForcedDensityQureg", || create(num_qubits, true, environment::current()?.deployment.into()))
}

/// Creates a density matrix if `isDensMatr` is 1, or a state vector if it is 0. Each `use` flag is 1, 0, or -1 to
/// choose by size.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createCustomQureg(
    num_qubits: c_int,
    is_dens_matr: c_int,
    use_distrib: c_int,
    use_gpu_accel: c_int,
    use_multithread: c_int,
) -> Qureg {
    boundary("createCustomQureg", || {
        ensure!(matches!(is_dens_matr, 0 | 1), "Invalid isDensityMatrix flag ({is_dens_matr}): it must be 0 or 1.");
        create(num_qubits, is_dens_matr == 1, Request::from_flags(use_distrib, use_gpu_accel, use_multithread)?)
    })
}

/// Creates a register with the same state and deployment as `qureg`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createCloneQureg(qureg: Qureg) -> Qureg {
    boundary("createCloneQureg", || {
        let copy = qureg.lock()?.duplicate()?;
        Qureg::adopt(copy)
    })
}

/// Frees a register. This is allowed after `finalizeQuESTEnv` too.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn destroyQureg(qureg: Qureg) {
    boundary_at_any_time("destroyQureg", || qureg.release()?.close())
}

/// Makes the contents of `cpuAmps` the state. Call it after writing to `cpuAmps` of a GPU register, or with fusion on.
/// It discards queued gates, unless the register is on the CPU and the program cannot have written to `cpuAmps`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncQuregToGpu(qureg: Qureg) {
    boundary("syncQuregToGpu", || {
        let mut register = qureg.lock()?;
        if is_unwritten(&register) { register.settle() } else { register.upload_all() }
    })
}

/// Brings `cpuAmps` up to date. Call it before reading `cpuAmps` of a GPU register, or with fusion on.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncQuregFromGpu(qureg: Qureg) {
    boundary("syncQuregFromGpu", || {
        let mut register = qureg.lock()?;
        let count = register.num_local_amps();
        register.download(0, count)
    })
}

/// As `syncQuregToGpu`, for part of `cpuAmps`. Queued gates run first. On the CPU they are an error if the program may
/// have written to `cpuAmps`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncSubQuregToGpu(qureg: Qureg, local_start_ind: qindex, num_local_amps: qindex) {
    boundary("syncSubQuregToGpu", || {
        let mut register = qureg.lock()?;
        let sync = if is_unwritten(&register) { Register::download } else { Register::upload };
        sync(&mut register, local_start_ind, num_local_amps)
    })
}

/// As `syncQuregFromGpu`, for part of `cpuAmps`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn syncSubQuregFromGpu(qureg: Qureg, local_start_ind: qindex, num_local_amps: qindex) {
    boundary("syncSubQuregFromGpu", || qureg.lock()?.download(local_start_ind, num_local_amps))
}

/// `getQuregAmp`: one amplitude of a state vector.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _wrap_getQuregAmp(out: *mut qcomp, qureg: Qureg, index: qindex) {
    complex_result("getQuregAmp", out, || qureg.lock()?.amplitude(index))
}

/// `getDensityQuregAmp`: one element of a density matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn _wrap_getDensityQuregAmp(out: *mut qcomp, qureg: Qureg, row: qindex, column: qindex) {
    complex_result("getDensityQuregAmp", out, || qureg.lock()?.element(row, column))
}

/// Writes `numAmps` amplitudes of a state vector, from index `startInd`, to `outAmps` on every node.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getQuregAmps(out_amps: *mut qcomp, qureg: Qureg, start_ind: qindex, num_amps: qindex) {
    boundary("getQuregAmps", || {
        let mut register = qureg.lock()?;
        register.require_state_vector()?;
        register.span(start_ind, num_amps)?;
        qureg.read_into(out_amps, num_amps, |out| register.get(start_ind, out))
    })
}

/// Writes element (startRow + r, startCol + c) of a density matrix to `outAmps[r][c]` on every node.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn getDensityQuregAmps(
    out_amps: *mut *mut qcomp,
    qureg: Qureg,
    start_row: qindex,
    start_col: qindex,
    num_rows: qindex,
    num_cols: qindex,
) {
    boundary("getDensityQuregAmps", || {
        let mut register = qureg.lock()?;
        let block = register.block([start_row, start_col], [num_rows, num_cols])?;
        let write = row_writer(out_amps, num_rows, num_cols)?;
        register.get_block(&block, write)
    })
}

/// Whether `cpuAmps` is the state, and only the library can have changed it.
fn is_unwritten(register: &Register) -> bool {
    !register.deployment().gpu && !Access::may_write_cpu_amps()
}

fn create(num_qubits: c_int, is_density: bool, request: Request) -> Result<Qureg> {
    Qureg::adopt(Register::new(Dimensions::new(num_qubits, is_density)?, request)?)
}
