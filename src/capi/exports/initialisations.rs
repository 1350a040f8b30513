//! Setting the state. A call that sets all of it discards any queued gates, and makes a register that was lost to a
//! device failure usable again. Nothing is normalised unless it says so.

use crate::capi::ffi::arguments::list;
use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::pointers::slice;
use crate::capi::ffi::types::*;
use crate::error::Result;
use crate::precision::{narrow_real, widen, widen_real};
use crate::sim::{Register, mixture};
use crate::sys::memory;
use std::ffi::c_int;

/// Sets every amplitude to zero.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initBlankState(qureg: Qureg) {
    boundary("initBlankState", || qureg.lock()?.init_blank())
}

/// Puts every qubit in |0⟩.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initZeroState(qureg: Qureg) {
    boundary("initZeroState", || qureg.lock()?.init_classical(0))
}

/// Puts every qubit in (|0⟩ + |1⟩) / √2.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initPlusState(qureg: Qureg) {
    boundary("initPlusState", || qureg.lock()?.init_plus())
}

/// Sets `qureg`, of either kind, to the state of the state vector `pure`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initPureState(qureg: Qureg, pure: Qureg) {
    boundary("initPureState", || {
        let (mut register, mut pure) = qureg.lock_pair(&pure)?;
        register.init_pure(pure.as_deref_mut())
    })
}

/// Sets the basis state `stateInd`, whose lowest bit is qubit 0.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initClassicalState(qureg: Qureg, state_ind: qindex) {
    boundary("initClassicalState", || qureg.lock()?.init_classical(state_ind))
}

/// Sets stored amplitude j to (2j + (2j + 1)i) / 10, which is of use only in tests.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initDebugState(qureg: Qureg) {
    boundary("initDebugState", || qureg.lock()?.init_debug())
}

/// Sets `qureg`, of either kind, to the pure state with these 2^numQubits amplitudes.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initArbitraryPureState(qureg: Qureg, amps: *mut qcomp) {
    boundary("initArbitraryPureState", || {
        let mut register = qureg.lock()?;
        register.init_amplitudes(&qureg.apart(amps, 1 << qureg.numQubits)?)
    })
}

/// Sets element (r, c) of a density matrix to `amps[r][c]`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initArbitraryMixedState(qureg: Qureg, amps: *mut *mut qcomp) {
    boundary("initArbitraryMixedState", || {
        let mut register = qureg.lock()?;
        set_block(&mut register, &qureg, [0, 0], amps, [1 << qureg.numQubits; 2])
    })
}

/// Sets a normalised pure state, drawn uniformly.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initRandomPureState(qureg: Qureg) {
    boundary("initRandomPureState", || qureg.lock()?.init_random_pure())
}

/// Sets a density matrix to an even mixture of `numPureStates` random pure states.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn initRandomMixedState(qureg: Qureg, num_pure_states: qindex) {
    boundary("initRandomMixedState", || qureg.lock()?.init_random_mixed(num_pure_states))
}

/// Sets `numAmps` amplitudes of a state vector, from index `startInd`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregAmps(qureg: Qureg, start_ind: qindex, amps: *mut qcomp, num_amps: qindex) {
    boundary("setQuregAmps", || {
        let mut register = qureg.lock()?;
        register.require_state_vector()?;
        register.span(start_ind, num_amps)?;
        register.set(start_ind, &qureg.apart(amps, num_amps)?)
    })
}

/// Sets element (startRow + r, startCol + c) of a density matrix to `amps[r][c]`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setDensityQuregAmps(
    qureg: Qureg,
    start_row: qindex,
    start_col: qindex,
    amps: *mut *mut qcomp,
    num_rows: qindex,
    num_cols: qindex,
) {
    boundary("setDensityQuregAmps", || {
        set_block(&mut *qureg.lock()?, &qureg, [start_row, start_col], amps, [num_rows, num_cols])
    })
}

/// As `setQuregAmps`, for a density matrix, whose element (r, c) has index r + c·2^numQubits.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setDensityQuregFlatAmps(
    qureg: Qureg,
    start_ind: qindex,
    amps: *mut qcomp,
    num_amps: qindex,
) {
    boundary("setDensityQuregFlatAmps", || {
        let mut register = qureg.lock()?;
        register.require_density_matrix()?;
        register.span(start_ind, num_amps)?;
        register.set(start_ind, &qureg.apart(amps, num_amps)?)
    })
}

/// Copies the state of `inQureg`, which has the same size and kind.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregToClone(out_qureg: Qureg, in_qureg: Qureg) {
    boundary("setQuregToClone", || {
        let (mut register, Some(mut source)) = out_qureg.lock_pair(&in_qureg)? else { return Ok(()) };
        register.require_same_kind(&source)?;
        register.copy_from(&mut source)
    })
}

/// Sets `out` to Σ coeffs[i]·inputs[i]. All have the same size, kind and deployment, and `out` may be among `inputs`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregToWeightedSum(
    out: Qureg,
    coeffs: *mut qcomp,
    inputs: *mut Qureg,
    num_in: c_int,
) {
    boundary("setQuregToWeightedSum", || {
        set_to_sum(out, (inputs, coeffs, num_in), widen, Register::require_summand, Register::set_to_weighted_sum)
    })
}

/// As `setQuregToWeightedSum`, for density matrices and probabilities that sum to one.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregToMixture(out: Qureg, probs: *mut qreal, inputs: *mut Qureg, num_in: c_int) {
    boundary("setQuregToMixture", || {
        out.lock()?.require_density_matrix()?;
        set_to_sum(out, (inputs, probs, num_in), widen_real, Register::require_component, Register::set_to_mixture)
    })
}

/// Scales the state to a total probability of 1, and returns the factor.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregToRenormalized(qureg: Qureg) -> qreal {
    boundary("setQuregToRenormalized", || qureg.lock()?.renormalise().map(narrow_real))
}

/// Sets a density matrix to the matrix of `sum`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregToPauliStrSum(qureg: Qureg, sum: PauliStrSum) {
    boundary("setQuregToPauliStrSum", || qureg.lock()?.init_pauli_sum(&sum.terms()?))
}

/// As `calcPartialTrace`, into the existing density matrix `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregToPartialTrace(
    out: Qureg,
    input: Qureg,
    trace_out_qubits: *mut c_int,
    num_trace_qubits: c_int,
) {
    boundary("setQuregToPartialTrace", || set_to_reduced(out, input, list(trace_out_qubits, num_trace_qubits)?, false))
}

/// As `calcReducedDensityMatrix`, into the existing density matrix `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn setQuregToReducedDensityMatrix(
    out: Qureg,
    input: Qureg,
    retain_qubits: *mut c_int,
    num_retain_qubits: c_int,
) {
    boundary("setQuregToReducedDensityMatrix", || {
        set_to_reduced(out, input, list(retain_qubits, num_retain_qubits)?, true)
    })
}

unsafe fn set_block(
    register: &mut Register,
    qureg: &Qureg,
    corner: [qindex; 2],
    amps: *mut *mut qcomp,
    size @ [height, width]: [qindex; 2],
) -> Result<()> {
    let block = register.block(corner, size)?;
    memory::require(32 * height as u128)?;
    let rows = slice(amps, height, "rows")?.iter().map(|&row| qureg.apart(row, width)).collect::<Result<Vec<_>>>()?;
    register.set_block(&block, |row, column| rows[row][column])
}

/// Hands `set` the locked registers, and each of `weights` with its register's position among the others. As in QuEST,
/// the registers meet `check` before the weights are read.
unsafe fn set_to_sum<Given: Copy, Weight>(
    out: Qureg,
    (inputs, weights, count): (*const Qureg, *const Given, c_int),
    widen: fn(Given) -> Weight,
    check: fn(&Register, &Register) -> Result<()>,
    set: impl FnOnce(&mut Register, &mut [&mut Register], &[(Weight, Option<usize>)]) -> Result<()>,
) -> Result<()> {
    drop(out.lock()?);
    mixture::require_terms(count.into())?;
    let (mut register, mut others, positions) = out.lock_with(slice(inputs, count, "Quregs")?)?;
    others.iter().try_for_each(|other| check(&register, other))?;
    let terms = memory::collect(slice(weights, count, "weights")?.iter().copied().map(widen).zip(positions))?;
    set(&mut register, &mut memory::collect(others.iter_mut().map(|other| &mut **other))?, &terms)
}

unsafe fn set_to_reduced(out: Qureg, input: Qureg, qubits: &[c_int], retain: bool) -> Result<()> {
    match out.lock_pair(&input)? {
        (mut register, Some(mut source)) => register.set_to_reduced(&mut source, qubits, retain),
        (register, None) => register.require_size(register.remaining_qubits(qubits, retain)?.count_ones()),
    }
}
