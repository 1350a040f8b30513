//! Making a program one instruction at a time. All that can be checked without running it is checked here.

use super::blocks::ControlBlock;
use super::expression::{Expr, Variable};
use super::standard::{self, Signature};
use super::{Body, Call, Callee, Channel, Custom, Instruction, Modifiers, Program, Readout, Wire};
use super::{MAX_BITS, MAX_DEPTH, MAX_QUBITS, MAX_SIZE, MAX_STEPS};
use crate::error::Result;
use crate::precision::{C64, narrow};
use crate::sim::Matrix;
use crate::sim::operators::Form;
use crate::sys::memory;
use crate::{ensure, invalid};
use smallvec::SmallVec;
use std::sync::Arc;

/// How far a row of readout probabilities may be from adding up to 1.
const READOUT_TOLERANCE: f64 = 1e-6;

/// A unitary. Letters and the bits of row numbers follow the order of its qubits, the first lowest.
#[derive(Clone, Copy, Debug)]
pub enum Operation<'a> {
    /// By its name in Qiskit or OpenQASM.
    Named(&'a str),
    /// One of I, X, Y and Z for each qubit.
    Pauli(&'a str),
    /// exp(-iθ/2·P) for such a string P.
    Gadget(&'a str),
    /// Row-major.
    Dense(&'a [C64]),
    Diagonal(&'a [C64]),
}

pub struct Builder {
    pub(super) program: Program,
    /// Those that are open, outermost first.
    pub(super) blocks: Vec<ControlBlock>,
    /// How often the open loops are known to repeat an instruction.
    pub(super) repeats: u64,
    /// Where in the source the next instructions stand.
    pub(super) position: Option<u32>,
    size: usize,
}

impl Builder {
    pub fn new(num_qubits: usize, num_bits: usize, num_parameters: usize) -> Result<Self> {
        let program = Program { num_parameters, ..Program::default() };
        let mut builder = Self { program, blocks: Vec::new(), repeats: 1, position: None, size: 0 };
        builder.add_qubits(num_qubits)?;
        builder.add_bits(num_bits)?;
        Ok(builder)
    }

    pub fn finish(self) -> Result<Program> {
        ensure!(self.blocks.is_empty(), "{} blocks of the program have not been ended.", self.blocks.len());
        Ok(self.program)
    }

    /// `qubits` has one for each of `control_states`, and then the operation's own.
    pub fn gate(
        &mut self,
        operation: Operation,
        angles: Vec<Expr>,
        qubits: &[u32],
        control_states: &[bool],
        inverse: bool,
    ) -> Result<()> {
        let (gate, name) = match operation {
            Operation::Named(name) => {
                (Callee::Standard(standard::named(name).ok_or_else(|| invalid!("No gate is named {name:?}."))?), name)
            }
            Operation::Pauli(letters) => (self.add_string(Body::Pauli, letters, 0)?, letters),
            Operation::Gadget(letters) => (self.add_string(Body::Gadget, letters, 1)?, letters),
            Operation::Dense(elements) => (self.add_matrix(Form::Dense, elements)?, "matrix"),
            Operation::Diagonal(elements) => (self.add_matrix(Form::Diagonal, elements)?, "diagonal"),
        };
        let modifiers = (inverse || !control_states.is_empty()).then(|| {
            let exponents = inverse.then(|| Expr::integer(-1)).into_iter().collect();
            Box::new(Modifiers { control_states: control_states.to_vec(), exponents })
        });
        self.call(name, Call { gate, modifiers, angles: angles.into(), qubits: fixed(qubits).collect() })
    }

    pub fn measure(&mut self, qubit: u32, bit: u32) -> Result<()> {
        self.push(Instruction::Measure { qubit: Wire::Fixed(qubit), bit: Some(Wire::Fixed(bit)) })
    }

    pub fn reset(&mut self, qubit: u32) -> Result<()> {
        self.push(Instruction::Reset(Wire::Fixed(qubit)))
    }

    pub fn channel(&mut self, channel: Arc<Channel>, qubits: &[u32]) -> Result<()> {
        self.push(Instruction::Channel(channel, fixed(qubits).collect()))
    }

    /// Changes what `bits` hold from r to c with the probability in row r and column c. The first bit is the lowest.
    pub fn readout_error(&mut self, bits: &[u32], probabilities: &[f64]) -> Result<()> {
        let (count, given) = (bits.len(), probabilities.len());
        ensure!(
            (1..16).contains(&count) && given == 1 << (2 * count),
            "A readout error on {count} bits needs 4^{count} probabilities, but {given} were given."
        );
        for (number, row) in probabilities.chunks_exact(1 << count).enumerate() {
            ensure!(
                row.iter().all(|&p| p >= 0.0) && (row.iter().sum::<f64>() - 1.0).abs() <= READOUT_TOLERANCE,
                "Row {number} of the readout error must have probabilities that add up to 1."
            );
        }
        require_wires(&fixed(bits).collect::<Vec<_>>(), self.program.num_bits, "bit")?;
        let readout = Readout { bits: bits.to_vec(), probabilities: memory::copied(probabilities)? };
        self.push(Instruction::Misread(Arc::new(readout)))
    }

    pub fn variable(&mut self) -> Variable {
        self.program.num_variables += 1;
        Variable(self.program.num_variables as u32 - 1)
    }

    pub fn assign(&mut self, variable: Variable, value: Expr) -> Result<()> {
        Expr::from(variable).require_within(&self.program)?;
        self.push(Instruction::Assign(variable, value))
    }

    /// The first of `bits` takes the lowest bit of `value`.
    pub fn assign_bits(&mut self, bits: &[u32], value: Expr) -> Result<()> {
        self.push(Instruction::AssignBits(fixed(bits).collect(), value))
    }

    /// Returns the number of the first.
    pub(super) fn add_qubits(&mut self, count: usize) -> Result<u32> {
        add(&mut self.program.num_qubits, count, MAX_QUBITS, "qubits")
    }

    pub(super) fn add_bits(&mut self, count: usize) -> Result<u32> {
        add(&mut self.program.num_bits, count, MAX_BITS, "bits")
    }

    /// The wire whose number is `index`, which must be in range.
    pub(super) fn computed(&mut self, index: Expr) -> Result<Wire> {
        self.admit(&index)?;
        memory::push(&mut self.program.indices, index)?;
        Ok(Wire::Computed(self.program.indices.len() as u32 - 1))
    }

    fn add_string(&mut self, body: fn(String) -> Body, letters: &str, num_angles: usize) -> Result<Callee> {
        ensure!(
            letters.chars().all(|letter| "IXYZ".contains(letter)),
            "Invalid Pauli string {letters:?}: use the letters I, X, Y and Z."
        );
        self.define(body(letters.into()), num_angles, letters.len())
    }

    fn add_matrix(&mut self, form: Form, elements: &[C64]) -> Result<Callee> {
        let (size, bits_per_qubit) = (elements.len(), if form == Form::Dense { 2 } else { 1 });
        let num_qubits = size.checked_ilog2().unwrap_or(0) as usize / bits_per_qubit;
        ensure!(
            num_qubits > 0 && size == 1 << (num_qubits * bits_per_qubit),
            "{size} elements are not a matrix on one or more qubits."
        );
        ensure!(elements.iter().all(|element| element.is_finite()), "A matrix's elements must be finite.");
        (form, &memory::collect(elements.iter().copied().map(narrow))?[..]).require_unitary()?;
        memory::keep(size_of_val(elements) as u128)?;
        self.define(Body::Matrix(form, elements.to_vec()), 0, num_qubits)
    }

    /// Any calls in `body` must have passed [`Self::check_call`]. They are expanded as the gate runs.
    pub(super) fn define(&mut self, body: Body, num_angles: usize, num_qubits: usize) -> Result<Callee> {
        let calls = if let Body::Calls(calls) = &body { &calls[..] } else { &[] };
        let num_steps = calls.iter().map(|call| self.steps_of(call)).fold(1, u64::saturating_add);
        let depth = calls.iter().map(|call| self.depth_of(call)).max().unwrap_or(0);
        let gate =
            Custom { is_classical: self.program.is_classical(&body), body, num_angles, num_qubits, num_steps, depth };
        memory::push(&mut self.program.gates, gate)?;
        Ok(Callee::Custom(self.program.gates.len() - 1))
    }

    /// The numbers of angles and of qubits that `gate` takes.
    pub(super) fn signature(&self, gate: Callee) -> (usize, usize) {
        match gate {
            Callee::Standard(gate) => (gate.num_angles(), gate.num_qubits()),
            Callee::Custom(number) => (self.program.gates[number].num_angles, self.program.gates[number].num_qubits),
        }
    }

    pub(super) fn call(&mut self, name: &str, call: Call) -> Result<()> {
        self.check_call(name, &call, self.program.num_qubits)?;
        self.push(Instruction::Call(call))
    }

    /// `call` may use this many qubits.
    pub(super) fn check_call(&mut self, name: &str, call: &Call, available: usize) -> Result<()> {
        let (num_angles, num_qubits) = self.signature(call.gate);
        let num_qubits = num_qubits + call.control_states().len();
        for (what, wanted, given) in
            [("angle", num_angles, call.angles.len()), ("qubit", num_qubits, call.qubits.len())]
        {
            let plural = if wanted == 1 { "" } else { "s" };
            ensure!(
                wanted == given,
                "The gate '{name:.100}' takes {wanted} {what}{plural} here, but was given {given}."
            );
        }
        require_wires(&call.qubits, available, "qubit")?;
        self.grow(call.qubits.len() / 8 + call.angles.len() / 8)?;
        call.angles.iter().chain(call.exponents()).try_for_each(|expression| self.admit(expression))?;
        self.program.can_fail |= !call.exponents().is_empty();
        ensure!(self.depth_of(call) <= MAX_DEPTH, "Gates and their powers nest deeper than the limit of {MAX_DEPTH}.");
        Ok(())
    }

    fn depth_of(&self, call: &Call) -> usize {
        let inner = if let Callee::Custom(number) = call.gate { self.program.gates[number].depth } else { 0 };
        1 + inner + call.exponents().len()
    }

    fn steps_of(&self, call: &Call) -> u64 {
        let once = match call.gate {
            Callee::Standard(gate) if matches!(gate.shape, Signature::Rotation(_) | Signature::PhaseShift) => return 1,
            Callee::Standard(_) => 1,
            Callee::Custom(number) => self.program.gates[number].num_steps,
        };
        let repeats = |exponent| call.repeats(exponent).unwrap_or(1).max(1);
        call.exponents().iter().map(repeats).fold(once, u64::saturating_mul)
    }

    fn admit(&mut self, expression: &Expr) -> Result<()> {
        expression.require_within(&self.program)?;
        self.program.can_fail |= !expression.is_safe();
        self.grow(expression.len() / 2)
    }

    /// Lets a statement at `position` have one instruction beyond the limit. Returns the position before.
    pub(super) fn begin_statement(&mut self, position: u32) -> Option<u32> {
        self.size = self.size.saturating_sub(1);
        self.position.replace(position)
    }

    /// Counts what is about to be stored, in units of about an instruction.
    pub(super) fn grow(&mut self, size: usize) -> Result<()> {
        if size > 0 {
            add(&mut self.size, size, MAX_SIZE, "instructions, once whole registers are written out")?;
            memory::keep(size as u128 * size_of::<Instruction>() as u128)?;
        }
        Ok(())
    }

    pub(super) fn push(&mut self, instruction: Instruction) -> Result<()> {
        self.require_open()?;
        let Program { num_qubits, num_bits, .. } = self.program;
        let mut steps = 1;
        match &instruction {
            Instruction::Call(call) => steps = self.steps_of(call),
            Instruction::Measure { qubit, bit } => {
                require_wires(&[*qubit], num_qubits, "qubit")?;
                require_wires(bit.as_slice(), num_bits, "bit")?;
            }
            Instruction::Reset(qubit) => require_wires(&[*qubit], num_qubits, "qubit")?,
            Instruction::Channel(channel, qubits) => {
                let (wanted, given) = (channel.num_qubits(), qubits.len());
                ensure!(wanted == given, "The channel acts on {wanted} qubits, but was given {given}.");
                require_wires(qubits, num_qubits, "qubit")?;
            }
            Instruction::AssignBits(bits, value) => {
                self.grow(bits.len() / 8)?;
                require_wires(bits, num_bits, "bit").and_then(|()| self.admit(value))?;
            }
            Instruction::Assign(_, value) | Instruction::Unless(value, _) => self.admit(value)?,
            Instruction::Turn { .. } => self.program.can_fail = true,
            Instruction::Misread(_) | Instruction::Jump(_) => {}
        }
        let num_steps = self.program.num_steps.saturating_add(steps.saturating_mul(self.repeats));
        ensure!(
            num_steps <= MAX_STEPS,
            "With its definitions, powers and loops expanded, the program exceeds the limit of {MAX_STEPS} steps."
        );
        self.grow(1)?;
        self.program.num_steps = num_steps;
        if !self.program.continues_classically(&instruction) {
            self.program.classical_from = self.program.instructions.len() + 1;
        }
        self.position.map_or(Ok(()), |position| memory::push(&mut self.program.positions, position))?;
        memory::push(&mut self.program.instructions, instruction)
    }
}

impl Call {
    pub(super) fn control_states(&self) -> &[bool] {
        self.modifiers.as_ref().map_or(&[], |modifiers| &modifiers.control_states)
    }

    /// How often one of its exponents repeats the gate, if that is how the power is known to be taken.
    pub(super) fn repeats(&self, exponent: &Expr) -> Option<u64> {
        let (exponent, num_qubits) = (exponent.constant()?.real(), self.qubits.len() - self.control_states().len());
        super::power::is_repeated(exponent, num_qubits).then_some(exponent.abs() as u64)
    }

    pub(super) fn exponents(&self) -> &[Expr] {
        self.modifiers.as_ref().map_or(&[], |modifiers| &modifiers.exponents)
    }
}

pub(super) fn fixed(numbers: &[u32]) -> impl Iterator<Item = Wire> {
    numbers.iter().copied().map(Wire::Fixed)
}

/// Returns what `total` was.
fn add(total: &mut usize, count: usize, limit: usize, what: &str) -> Result<u32> {
    ensure!(count <= limit - *total, "The program exceeds the limit of {limit} {what}.");
    Ok(std::mem::replace(total, *total + count) as u32)
}

fn require_wires(wires: &[Wire], count: usize, what: &str) -> Result<()> {
    let numbers = wires.iter().filter_map(|&wire| if let Wire::Fixed(number) = wire { Some(number) } else { None });
    let mut numbers: SmallVec<[u32; 8]> = numbers.collect();
    numbers.sort_unstable();
    if let Some(&last) = numbers.last() {
        ensure!((last as usize) < count, "Invalid {what} {last}: the program has {count} {what}s.");
    }
    match numbers.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(invalid!("The same {what} is given twice ({what} {}), but they must be unique.", pair[0])),
        None => Ok(()),
    }
}
