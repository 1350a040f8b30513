//! Saving and loading registers as NumPy files. Under MPI every rank calls these with the same shared file.

use crate::capi::ffi::boundary::boundary;
use crate::capi::ffi::pointers;
use crate::capi::ffi::types::Qureg;
use crate::sim::checkpoint;
use std::ffi::c_char;

/// Saves the state as a NumPy `.npy` array with a checksum. An earlier file is replaced only once the new one is whole.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn saveQuregToFile(qureg: Qureg, file_name: *const c_char) {
    boundary("saveQuregToFile", || checkpoint::save(&mut *qureg.lock()?, pointers::path(file_name)?))
}

/// Creates a register, deployed as suits its size, from a checkpoint or from a complex vector or matrix that NumPy saved.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn createQuregFromFile(file_name: *const c_char) -> Qureg {
    boundary("createQuregFromFile", || Qureg::adopt(checkpoint::load(pointers::path(file_name)?)?))
}
