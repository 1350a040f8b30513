//! From a `QasmProgram` to its [`Program`], and back.

use super::types::*;
use super::{handles, pointers};
use crate::error::Result;
use crate::invalid;
use crate::precision::widen_real;
use crate::sim::program::Program;
use std::ffi::c_int;
use std::sync::Arc;

fn sizes(program: &Program) -> [c_int; 3] {
    [program.num_qubits(), program.num_bits(), program.num_parameters()].map(|size| size as c_int)
}

impl QasmProgram {
    pub fn adopt(program: Program) -> Self {
        let [qubits, bits, parameters] = sizes(&program);
        Self { numQubits: qubits, numBits: bits, numParams: parameters, handle: handles::insert(program) }
    }

    pub fn open(&self) -> Result<Arc<Program>> {
        let is_unaltered = |found: &Arc<Program>| sizes(found) == [self.numQubits, self.numBits, self.numParams];
        handles::find(self.handle).filter(is_unaltered).ok_or_else(|| {
            invalid!(
                "Invalid QasmProgram (numQubits={}): it was destroyed, altered or not created by a function such as \
                 createQasmProgram.",
                self.numQubits
            )
        })
    }

    pub unsafe fn open_with(&self, parameters: *const qreal) -> Result<(Arc<Program>, Vec<f64>)> {
        let program = self.open()?;
        let parameters = pointers::slice(parameters, self.numParams, "parameters")?;
        Ok((program, parameters.iter().copied().map(widen_real).collect()))
    }
}
