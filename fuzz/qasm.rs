//! Any bytes are read as OpenQASM or refused with a place, and a small program runs or is refused with one.
#![no_main]

use bequest::error::{Error, Result};
use bequest::sim::program::Program;
use bequest::sim::{Register, Request, environment};

const MAX_QUBITS: usize = 6;
const MAX_REPORTS: usize = 20;

fn read_and_run(bytes: &[u8]) -> Result<()> {
    let program = Program::from_qasm_bytes(bytes)?;
    if program.num_qubits() > MAX_QUBITS {
        return Ok(());
    }
    let (mut register, inputs) = (Register::state_vector(MAX_QUBITS as i32)?, vec![1.0; program.num_parameters()]);
    register.seed(&[1]);
    let mut reports = 0..MAX_REPORTS;
    let progress = &mut |_| reports.next().map(drop).ok_or_else(|| Error::Invalid("At line: stopped.".into()));
    register.sample_program(&program, &inputs, 6, progress)?;
    register.run(&program, &inputs, progress).map(drop)
}

libfuzzer_sys::fuzz_target!(
    init: environment::init(Request { gpu: Some(false), distributed: Some(false), threaded: Some(false) }).unwrap(),
    |bytes: &[u8]| {
        if let Err(error) = read_and_run(bytes) {
            assert!(error.to_string().starts_with("At line"), "{error}");
        }
    }
);
