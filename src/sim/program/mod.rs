//! Whole circuits, with their measurements, noise and classical control.
//!
//! A [`Program`] is a list of instructions with jumps. It comes from OpenQASM or from a [`Builder`], and a register
//! runs one shot of it or samples many.

mod blocks;
mod builder;
mod classical;
mod expression;
mod frame;
mod gates;
mod power;
mod qasm;
mod run;
mod shots;
mod sources;
mod standard;
mod value;

pub use super::noise::Channel;
pub use builder::{Builder, Operation};
pub use expression::{Expr, Variable};
pub use run::Progress;
pub use standard::is_standard_gate;
pub use value::{Binary, Unary};

use super::operators::Form;
use crate::error::Result;
use crate::precision::C64;
use crate::sys::memory;
use smallvec::SmallVec;
use standard::Standard;
use std::ops::Range;
use std::sync::Arc;

const MAX_QUBITS: usize = 1 << 16;
const MAX_BITS: usize = 1 << 20;
/// Of instructions and of the lists that they hold, beyond one for each statement of a text. A statement on a whole
/// register is an instruction for each qubit.
const MAX_SIZE: usize = 1 << 24;
/// The gates and loop turns of one shot, with definitions and powers expanded.
const MAX_STEPS: u64 = 1_000_000_000;
/// The turns of `while` loops in one shot.
const MAX_WHILE_TURNS: u64 = 1_000_000;
/// Of blocks and brackets in a text, and of gates that are defined by others.
const MAX_DEPTH: usize = 200;
/// Each `else if` of a chain is one more.
const MAX_OPEN_BLOCKS: usize = 10_000;

/// A circuit that owns all its data, and that any number of registers can run.
#[derive(Default)]
pub struct Program {
    num_qubits: usize,
    num_bits: usize,
    num_parameters: usize,
    num_variables: usize,
    instructions: Vec<Instruction>,
    gates: Vec<Custom>,
    /// What each [`Wire::Computed`] is.
    indices: Vec<Expr>,
    /// The steps of one shot, if it takes every branch and turns each `while` once.
    num_steps: u64,
    /// Whether a shot computes something that could go wrong, such as an index.
    can_fail: bool,
    /// From this instruction on, a shot's gates and channels take basis states to basis states.
    classical_from: usize,
    parameter_names: Vec<String>,
    bit_registers: Vec<(String, Range<usize>)>,
    /// Where each instruction stands in `sources`.
    positions: Vec<u32>,
    sources: sources::Sources,
}

/// A qubit or a bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Wire {
    Fixed(u32),
    Computed(u32),
}

enum Instruction {
    Call(Call),
    Measure {
        qubit: Wire,
        bit: Option<Wire>,
    },
    Reset(Wire),
    Channel(Arc<Channel>, Box<[Wire]>),
    Misread(Arc<Readout>),
    Assign(Variable, Expr),
    /// The first takes the value's lowest bit.
    AssignBits(Box<[Wire]>, Expr),
    /// Goes to another instruction if the condition is false.
    Unless(Expr, usize),
    Jump(usize),
    /// Goes back to the top of a loop.
    Turn {
        top: usize,
        is_while: bool,
    },
}

struct Call {
    gate: Callee,
    modifiers: Option<Box<Modifiers>>,
    angles: Box<[Expr]>,
    /// The modifiers' controls come first. In a definition, these number its own qubits.
    qubits: SmallVec<[Wire; 2]>,
}

#[derive(Clone, Copy)]
enum Callee {
    Standard(&'static Standard),
    Custom(usize),
}

#[derive(Clone, Default)]
struct Modifiers {
    control_states: Vec<bool>,
    /// Outermost first. The inverse is -1.
    exponents: Vec<Expr>,
}

struct Custom {
    body: Body,
    num_angles: usize,
    num_qubits: usize,
    num_steps: u64,
    depth: usize,
    is_classical: bool,
}

enum Body {
    Calls(Vec<Call>),
    Pauli(String),
    Gadget(String),
    Matrix(Form, Vec<C64>),
}

/// Errors in recording some bits. Row r has the probability of each record when they are really r.
struct Readout {
    bits: Vec<u32>,
    probabilities: Vec<f64>,
}

impl Program {
    pub fn num_qubits(&self) -> usize {
        self.num_qubits
    }

    pub fn num_bits(&self) -> usize {
        self.num_bits
    }

    pub fn num_parameters(&self) -> usize {
        self.num_parameters
    }

    /// The names of an OpenQASM program's inputs.
    pub fn parameter_names(&self) -> &[String] {
        &self.parameter_names
    }

    /// The name and the bits of each of an OpenQASM program's classical registers.
    pub fn bit_registers(&self) -> &[(String, Range<usize>)] {
        &self.bit_registers
    }

    /// If the program measures nothing, gives it a last register, `meas`, that measures every qubit at its end. Returns
    /// whether it did.
    pub fn measure_all(&mut self) -> Result<bool> {
        if self.count(|instruction| matches!(instruction, Instruction::Measure { .. })) > 0 {
            return Ok(false);
        }
        memory::reserve(&mut self.instructions, self.num_qubits)?;
        let (end, first) = (self.instructions.len(), self.num_bits);
        for instruction in &mut self.instructions {
            if let Instruction::Jump(to @ blocks::END) = instruction {
                *to = end;
            }
        }
        self.num_bits += self.num_qubits;
        self.bit_registers.push(("meas".into(), first..self.num_bits));
        let measure = |(qubit, bit)| Instruction::Measure { qubit: Wire::Fixed(qubit), bit: Some(Wire::Fixed(bit)) };
        self.instructions.extend((0..self.num_qubits as u32).zip(first as u32..).map(measure));
        Ok(true)
    }

    fn count(&self, is_counted: impl Fn(&Instruction) -> bool) -> usize {
        self.instructions.iter().filter(|instruction| is_counted(instruction)).count()
    }
}

/// A line for each fact. Instructions are counted as written, with loops and definitions not expanded.
impl std::fmt::Display for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use Instruction::*;
        let registers = self.bit_registers.iter().map(|(name, bits)| format!("{name}[{}]", bits.len())).collect();
        let loops = self.count(|instruction| matches!(instruction, Turn { .. }));
        for (what, count, names) in [
            ("qubits", self.num_qubits, &Vec::new()),
            ("bits", self.num_bits, &registers),
            ("parameters", self.num_parameters, &self.parameter_names),
            ("gates", self.count(|instruction| matches!(instruction, Call(_))), &Vec::new()),
            ("measurements", self.count(|instruction| matches!(instruction, Measure { .. })), &Vec::new()),
            ("resets", self.count(|instruction| matches!(instruction, Reset(_))), &Vec::new()),
            ("channels", self.count(|instruction| matches!(instruction, Channel(..) | Misread(_))), &Vec::new()),
            ("conditions", self.count(|instruction| matches!(instruction, Unless(..))) - loops, &Vec::new()),
            ("loops", loops, &Vec::new()),
        ] {
            let (shown, more) = names.split_at(names.len().min(16));
            write!(f, "    {what:.<16}{count}")?;
            if !shown.is_empty() {
                write!(f, " ({}{})", shown.join(", "), if more.is_empty() { "" } else { ", ..." })?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
