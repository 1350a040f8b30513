//! QuEST's types, with its names and layouts.
#![allow(non_snake_case, non_camel_case_types)]

use crate::precision::{Amp, Real};
use std::ffi::{c_int, c_longlong, c_ulonglong};

/// A real number in the precision that the library was built for.
pub type qreal = Real;
/// A complex number in the precision that the library was built for.
pub type qcomp = Amp;
/// An index or a count of amplitudes.
pub type qindex = c_longlong;

/// The deployments that registers may use.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct QuESTEnv {
    pub isMultithreaded: bool,
    pub isGpuAccelerated: bool,
    pub isDistributed: bool,
    pub isMpiUserOwned: bool,
    pub isCuQuantumEnabled: bool,
    pub isGpuSharingEnabled: c_int,
    pub isMpiGpuAware: c_int,
    pub rank: c_int,
    pub numNodes: c_int,
}

/// A state vector, or a density matrix stored column by column.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Qureg {
    pub isMultithreaded: c_int,
    pub isGpuAccelerated: c_int,
    pub isDistributed: c_int,
    pub rank: c_int,
    pub numNodes: c_int,
    pub logNumNodes: c_int,
    pub isDensityMatrix: c_int,
    pub numQubits: c_int,
    pub numAmps: qindex,
    pub logNumAmps: qindex,
    pub numAmpsPerNode: qindex,
    pub logNumAmpsPerNode: qindex,
    pub logNumColsPerNode: qindex,
    /// This node's amplitudes, or the host's copy of `gpuAmps`.
    pub cpuAmps: *mut qcomp,
    pub gpuAmps: *mut qcomp,
    /// Identifies the register. It does not point to memory.
    pub cpuCommBuffer: *mut qcomp,
    /// Does not point to memory.
    pub gpuCommBuffer: *mut qcomp,
}

/// A one-qubit matrix, held by value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CompMatr1 {
    pub numQubits: c_int,
    pub numRows: qindex,
    pub elems: [[qcomp; 2]; 2],
}

/// A two-qubit matrix, held by value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CompMatr2 {
    pub numQubits: c_int,
    pub numRows: qindex,
    pub elems: [[qcomp; 4]; 4],
}

/// A matrix on any number of qubits. After writing to `cpuElems`, call `syncCompMatr`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CompMatr {
    pub numQubits: c_int,
    pub numRows: qindex,
    pub isApproxUnitary: *mut c_int,
    pub isApproxHermitian: *mut c_int,
    pub wasGpuSynced: *mut c_int,
    pub cpuElems: *mut *mut qcomp,
    pub cpuElemsFlat: *mut qcomp,
    pub gpuElemsFlat: *mut qcomp,
}

/// A one-qubit diagonal matrix, held by value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DiagMatr1 {
    pub numQubits: c_int,
    pub numElems: qindex,
    pub elems: [qcomp; 2],
}

/// A two-qubit diagonal matrix, held by value.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DiagMatr2 {
    pub numQubits: c_int,
    pub numElems: qindex,
    pub elems: [qcomp; 4],
}

/// A diagonal matrix on any number of qubits. After writing to `cpuElems`, call `syncDiagMatr`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DiagMatr {
    pub numQubits: c_int,
    pub numElems: qindex,
    pub isApproxUnitary: *mut c_int,
    pub isApproxHermitian: *mut c_int,
    pub isApproxNonZero: *mut c_int,
    pub isStrictlyNonNegative: *mut c_int,
    pub wasGpuSynced: *mut c_int,
    pub cpuElems: *mut qcomp,
    pub gpuElems: *mut qcomp,
}

/// A diagonal matrix on all of a register's qubits, which may be distributed as a register is.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FullStateDiagMatr {
    pub numQubits: c_int,
    pub numElems: qindex,
    pub isGpuAccelerated: c_int,
    pub isMultithreaded: c_int,
    pub isDistributed: c_int,
    pub numElemsPerNode: qindex,
    pub isApproxUnitary: *mut c_int,
    pub isApproxHermitian: *mut c_int,
    pub isApproxNonZero: *mut c_int,
    pub isStrictlyNonNegative: *mut c_int,
    pub wasGpuSynced: *mut c_int,
    pub cpuElems: *mut qcomp,
    pub gpuElems: *mut qcomp,
}

/// A product of Paulis on up to 64 qubits, two bits to each (I, X, Y, Z are 0 to 3), with qubit 0 lowest.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PauliStr {
    pub lowPaulis: c_ulonglong,
    pub highPaulis: c_ulonglong,
}

/// A weighted sum of Pauli strings.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct PauliStrSum {
    pub numTerms: qindex,
    pub strings: *mut PauliStr,
    pub coeffs: *mut qcomp,
    pub isApproxHermitian: *mut c_int,
}

/// A linear map on the stacked columns of a density matrix. After writing to `cpuElems`, call `syncSuperOp`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SuperOp {
    pub numQubits: c_int,
    pub numRows: qindex,
    pub cpuElems: *mut *mut qcomp,
    pub cpuElemsFlat: *mut qcomp,
    pub gpuElemsFlat: *mut qcomp,
    pub wasGpuSynced: *mut c_int,
}

/// A channel given by its Kraus operators. After writing to `matrices`, call `syncKrausMap`.
/// cbindgen:rename-all=None
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KrausMap {
    pub numQubits: c_int,
    pub numMatrices: c_int,
    pub numRows: qindex,
    pub matrices: *mut *mut *mut qcomp,
    pub superop: SuperOp,
    pub isApproxCPTP: *mut c_int,
}

/// A sparse matrix on all of a register's qubits. It cannot be changed once created.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct SparseMatr {
    /// The number of qubits.
    pub numQubits: c_int,
    /// 1 if each rank keeps only its own rows.
    pub isDistributed: c_int,
    /// 2^numQubits.
    pub numRows: qindex,
    /// The number of rows that this rank keeps.
    pub numRowsPerNode: qindex,
    /// The number of elements over all ranks, once repeated columns are added up and zeros dropped.
    pub numNonZeros: qindex,
    /// Identifies the matrix to the library.
    pub handle: *mut c_int,
}

/// A circuit with its measurements and classical control. It cannot be changed once created.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct QasmProgram {
    /// The number of qubits, which are numbered in the order of their declaration.
    pub numQubits: c_int,
    /// The number of classical bits, in the order of their declaration.
    pub numBits: c_int,
    /// The number of inputs, in the order of their declaration.
    pub numParams: c_int,
    /// Identifies the program to the library.
    pub handle: *mut c_int,
}
