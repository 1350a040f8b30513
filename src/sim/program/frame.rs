//! The classical state of shots that have agreed so far, and the running of instructions until they may differ.
//!
//! A measurement or a reset is only noted. It commutes with all that does not move its qubit, so the draw can wait, and
//! gates that depend on its bit are controlled by its qubit. Many draws wait to the end, where one state serves all shots.

use super::expression::{Expr, Halt, Inputs};
use super::gates::{self, Bound, Machine, with_control};
use super::value::Value;
use super::{Channel, Instruction, MAX_WHILE_TURNS, Program, Readout, Wire};
use crate::error::{Error, Result};
use crate::invalid;
use crate::qubits::{Pattern, bit};
use smallvec::SmallVec;
use std::sync::Arc;

/// A condition is explored over this many outcomes of waiting qubits, before one is drawn instead.
const MAX_EXPLORED: usize = 256;
/// The most outcomes for which the gates under a condition are repeated.
const MAX_CONTROLLED_COPIES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bit {
    Known(bool),
    /// What this qubit will show.
    Waiting(u8),
    /// Each shot has its own value, in its row of the results.
    Own,
}

/// What must be decided before the shots can go on.
#[derive(Clone)]
pub(super) enum Event<'a> {
    /// The outcome of a qubit that was measured or reset.
    Collapse(u8),
    Channel(&'a Channel, SmallVec<[i32; 8]>),
    /// What this one of the [`Frame::misreadings`] records. Its bits are known.
    Misread(usize),
    /// The value of a bit that is [`Bit::Own`].
    Recall(u32),
    End,
}

#[derive(Clone)]
pub(super) struct Frame {
    pub next: usize,
    pub bits: Vec<Bit>,
    /// The bits that are [`Bit::Waiting`], and perhaps some that were.
    waiting: SmallVec<[u32; 8]>,
    variables: Vec<Value>,
    /// Qubits that have been measured, and have not yet collapsed.
    pub measured: u64,
    /// Qubits that count as 0, but still hold what they did.
    pub reset: u64,
    /// Readout errors that have yet to be drawn, oldest first, and how many of them each bit has.
    pub misreadings: Vec<Arc<Readout>>,
    misreadings_of: Vec<u32>,
    pub steps: u64,
    while_turns: u64,
    /// Whether every draw is taken at once.
    pub is_eager: bool,
}

enum Pause<'a> {
    Event(Event<'a>),
    Halt(Halt),
    Failed(Error),
}

impl From<Halt> for Pause<'_> {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Error> for Pause<'_> {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

type FrameStep<'a, T = ()> = std::result::Result<T, Pause<'a>>;

impl Frame {
    pub fn new(program: &Program, is_eager: bool) -> Self {
        Self {
            next: 0,
            bits: vec![Bit::Known(false); program.num_bits],
            waiting: SmallVec::new(),
            variables: vec![Value::Integer(0); program.num_variables],
            measured: 0,
            reset: 0,
            misreadings: Vec::new(),
            misreadings_of: Vec::new(),
            steps: 0,
            while_turns: 0,
            is_eager,
        }
    }

    /// Runs up to the next event. The instruction that met it runs again afterwards, unless it is a channel.
    pub fn advance<'a>(&mut self, program: &'a Program, machine: &mut Machine) -> Result<Event<'a>> {
        machine.steps = self.steps;
        let pause = loop {
            if self.is_eager {
                if let Err(collapse) = self.require_collapsed(u64::MAX, u64::MAX) {
                    break collapse;
                }
                if let Some(oldest) = self.misreadings.first() {
                    break Pause::Event(self.to_settle(oldest.bits[0]));
                }
            }
            let Some(instruction) = program.instructions.get(self.next) else { break Pause::Event(Event::End) };
            if let Err(pause) = self.step(instruction, machine) {
                break pause;
            }
        };
        self.steps = machine.steps;
        let located = |error| program.sources.locate(program.positions.get(self.next).copied(), error);
        match pause {
            Pause::Event(event) => Ok(event),
            Pause::Halt(Halt::Unsettled(bit)) => Ok(self.to_settle(bit)),
            Pause::Halt(Halt::Fault(error)) => Err(located(error)),
            Pause::Failed(error) => Err(if machine.is_fault { located(error) } else { error }),
        }
    }

    fn step<'a>(&mut self, instruction: &'a Instruction, machine: &mut Machine) -> FrameStep<'a> {
        let (program, bit_value) = (machine.program, |bit| self.value_of(bit));
        let inputs =
            Inputs { parameters: machine.parameters, variables: &self.variables, arguments: &[], bit: &bit_value };
        let number = |wire| wire_number(program, wire, &inputs);
        let mut next = self.next + 1;
        match instruction {
            Instruction::Call(call) => {
                let call = Bound::new(call, &inputs, |wire| Ok(number(wire)? as u8))?;
                if self.measured | self.reset != 0 {
                    self.require_collapsed(call.moved(program), call.touched())?;
                }
                machine.apply(&call, Pattern::ANY, &inputs)?;
            }
            Instruction::Measure { qubit, bit: target } => {
                let (qubit, target) = (number(*qubit)? as u8, target.map(number).transpose()?);
                let is_zero = self.reset & bit(qubit) != 0;
                if let Some(target) = target {
                    self.require_recorded(target)?;
                    self.bits[target as usize] = if is_zero { Bit::Known(false) } else { Bit::Waiting(qubit) };
                    self.note_waiting(target);
                }
                self.measured |= bit(qubit);
            }
            Instruction::Reset(qubit) => self.reset |= bit(number(*qubit)? as u8),
            Instruction::Channel(channel, qubits) => {
                let qubits =
                    qubits.iter().map(|&wire| Ok(number(wire)? as u8)).collect::<FrameStep<SmallVec<[u8; 8]>>>()?;
                gates::require_unique(&qubits).map_err(Halt::Fault)?;
                self.require_collapsed(gates::mask(&qubits), gates::mask(&qubits))?;
                machine.count_step()?;
                self.next = next;
                return Err(Pause::Event(Event::Channel(channel, gates::numbers(&qubits))));
            }
            Instruction::Misread(readout) => {
                self.misreadings_of.resize(self.bits.len(), 0);
                readout.bits.iter().for_each(|&bit| self.misreadings_of[bit as usize] += 1);
                self.misreadings.push(readout.clone());
            }
            Instruction::Assign(variable, value) => self.variables[variable.0 as usize] = value.evaluate(&inputs)?,
            Instruction::AssignBits(bits, value) => {
                let value = value.evaluate(&inputs)?.integer().map_err(Halt::Fault)?;
                let bits = bits.iter().map(|&wire| Ok(number(wire)?)).collect::<FrameStep<SmallVec<[u32; 8]>>>()?;
                bits.iter().try_for_each(|&bit| self.require_recorded(bit))?;
                for (place, bit) in (0..).zip(bits) {
                    self.bits[bit as usize] = Bit::Known(value.unbounded_shr(place) & 1 == 1);
                }
            }
            Instruction::Unless(condition, otherwise) => match condition.evaluate(&inputs) {
                Ok(truth) => next = if truth.is_true() { next } else { *otherwise },
                Err(halt) => next = self.control_by(condition, *otherwise, machine, &inputs)?.ok_or(halt)?,
            },
            Instruction::Jump(to) => next = *to,
            Instruction::Turn { top, is_while } => {
                self.while_turns += u64::from(*is_while);
                if self.while_turns > MAX_WHILE_TURNS {
                    let cause = invalid!("The 'while' loops of one shot exceed the limit of {MAX_WHILE_TURNS} turns.");
                    return Err(Halt::Fault(cause).into());
                }
                next = *top;
            }
        }
        if !matches!(instruction, Instruction::Call(_)) {
            machine.count_step()?;
        }
        self.next = next;
        Ok(())
    }

    fn note_waiting(&mut self, bit: u32) {
        // A loop can write the same bit for ever with no collapse.
        if self.waiting.len() > 2 * self.bits.len() {
            self.waiting.sort_unstable();
            self.waiting.dedup();
        }
        self.waiting.push(bit);
    }

    fn require_collapsed<'a>(&self, moved: u64, touched: u64) -> FrameStep<'a> {
        match self.measured & moved | self.reset & touched {
            0 => Ok(()),
            qubits => Err(Pause::Event(Event::Collapse(qubits.trailing_zeros() as u8))),
        }
    }

    /// A bit cannot be written while a readout error has yet to read it.
    fn require_recorded<'a>(&self, bit: u32) -> FrameStep<'a> {
        if self.is_misread(bit) { Err(Halt::Unsettled(bit).into()) } else { Ok(()) }
    }

    fn is_misread(&self, bit: u32) -> bool {
        self.misreadings_of.get(bit as usize).is_some_and(|&count| count > 0)
    }

    fn value_of(&self, bit: u32) -> Option<bool> {
        match self.bits[bit as usize] {
            Bit::Known(value) if !self.is_misread(bit) => Some(value),
            _ => None,
        }
    }

    /// The next decision on the way to knowing `bit`.
    fn to_settle<'a>(&self, bit: u32) -> Event<'a> {
        let source = |bit: u32| match self.bits[bit as usize] {
            Bit::Known(_) => None,
            Bit::Waiting(qubit) => Some(Event::Collapse(qubit)),
            Bit::Own => Some(Event::Recall(bit)),
        };
        let (mut oldest, mut bits) = (None, &[bit][..]);
        // A readout error goes before any later one that shares a bit with it.
        while let Some(older) = self.misreadings[..oldest.unwrap_or(self.misreadings.len())]
            .iter()
            .position(|readout| readout.bits.iter().any(|bit| bits.contains(bit)))
        {
            (oldest, bits) = (Some(older), &self.misreadings[older].bits);
        }
        bits.iter().find_map(|&bit| source(bit)).or(oldest.map(Event::Misread)).expect("an unsettled bit has a cause")
    }

    /// Runs a branch whose condition waits for qubits, with those as controls, if both of its arms are only gates.
    /// Returns the instruction after it.
    fn control_by<'a>(
        &self,
        condition: &Expr,
        otherwise: usize,
        machine: &mut Machine,
        inputs: &Inputs,
    ) -> FrameStep<'a, Option<usize>> {
        let program = machine.program;
        let (if_true, end) = match &program.instructions[self.next + 1..otherwise] {
            [arm @ .., Instruction::Jump(end)] if (otherwise..=program.instructions.len()).contains(end) => (arm, *end),
            arm => (arm, otherwise),
        };
        let bind = |instruction: &Instruction| {
            let Instruction::Call(call) = instruction else { return None };
            Bound::new(call, inputs, |wire| Ok(wire_number(program, wire, inputs)? as u8)).ok()
        };
        let arms = [&program.instructions[otherwise..end], if_true]
            .map(|arm| arm.iter().map(bind).collect::<Option<Vec<_>>>());
        let ([Some(if_false), Some(if_true)], Some(mut outcomes)) = (arms, self.explore(condition, inputs)) else {
            return Ok(None);
        };
        let arm = |truth: bool| if truth { &if_true } else { &if_false };
        outcomes.retain(|&(_, truth)| !arm(truth).is_empty());
        let calls = || outcomes.iter().flat_map(|&(outcome, truth)| arm(truth).iter().map(move |call| (outcome, call)));
        if outcomes.len() > MAX_CONTROLLED_COPIES || calls().any(|(outcome, call)| call.touched() & outcome.mask != 0) {
            return Ok(None);
        }
        calls().try_for_each(|(_, call)| self.require_collapsed(call.moved(program), call.touched()))?;
        calls().try_for_each(|(outcome, call)| machine.apply(call, outcome, inputs))?;
        Ok(Some(end))
    }

    /// Disjoint outcomes of waiting qubits that cover all, each with the truth of `condition`.
    fn explore(&self, condition: &Expr, inputs: &Inputs) -> Option<Vec<(Pattern, bool)>> {
        let (mut open, mut found) = (vec![Pattern::ANY], Vec::new());
        while let Some(outcome) = open.pop() {
            let waits_for = |number: u32| match self.bits[number as usize] {
                Bit::Waiting(qubit) if !self.is_misread(number) => Some(qubit),
                _ => None,
            };
            let value = |number| match waits_for(number) {
                Some(qubit) => (outcome.mask & bit(qubit) != 0).then_some(outcome.value & bit(qubit) != 0),
                None => self.value_of(number),
            };
            match condition.evaluate(&Inputs { bit: &value, ..*inputs }) {
                Ok(truth) if found.len() < MAX_EXPLORED => found.push((outcome, truth.is_true())),
                Err(Halt::Unsettled(number)) => {
                    let qubit = waits_for(number)?;
                    open.extend([false, true].map(|state| with_control(outcome, qubit, state)));
                }
                _ => return None,
            }
        }
        Some(found)
    }

    /// Whether a bit waits for `qubit`.
    pub fn awaits(&self, qubit: u8) -> bool {
        self.waiting.iter().any(|&bit| self.bits[bit as usize] == Bit::Waiting(qubit))
    }

    /// Notes that `qubit` has collapsed. Returns whether it was reset, and so must now be made 0.
    pub fn collapsed(&mut self, qubit: u8, outcome: bool) -> bool {
        self.stop_waiting(qubit, Bit::Known(outcome))
    }

    /// As [`Self::collapsed`], where the outcome is not known.
    pub fn forget(&mut self, qubit: u8) {
        self.stop_waiting(qubit, Bit::Own);
    }

    fn stop_waiting(&mut self, qubit: u8, value: Bit) -> bool {
        self.waiting.retain(|&mut number| {
            let bit = &mut self.bits[number as usize];
            if *bit == Bit::Waiting(qubit) {
                *bit = value;
            }
            matches!(bit, Bit::Waiting(_))
        });
        let was_reset = self.reset & bit(qubit) != 0;
        (self.measured, self.reset) = (self.measured & !bit(qubit), self.reset & !bit(qubit));
        was_reset
    }

    pub fn recall(&mut self, bit: u32, value: bool) {
        self.bits[bit as usize] = Bit::Known(value);
    }

    /// What one of the [`Self::misreadings`] records for this draw.
    pub fn misreading(&self, number: usize, draw: f64) -> usize {
        self.misreadings[number].record(|bit| self.bits[bit] == Bit::Known(true), draw)
    }

    pub fn misread(&mut self, number: usize, record: usize) {
        for (place, &bit) in self.misreadings.remove(number).bits.iter().enumerate() {
            self.bits[bit as usize] = Bit::Known(record >> place & 1 == 1);
            self.misreadings_of[bit as usize] -= 1;
        }
    }

    /// Notes that each shot has been given its own value of every bit that was not known.
    pub fn written_out(&mut self) {
        for number in 0..self.bits.len() {
            if self.value_of(number as u32).is_none() {
                self.bits[number] = Bit::Own;
            }
        }
        (self.waiting, self.measured, self.reset, self.misreadings, self.misreadings_of) = Default::default();
    }
}

impl Readout {
    pub(super) fn record(&self, is_one: impl Fn(usize) -> bool, draw: f64) -> usize {
        let row = self.bits.iter().rfold(0, |row, &bit| row << 1 | usize::from(is_one(bit as usize)));
        let probabilities = &self.probabilities[row << self.bits.len()..][..1 << self.bits.len()];
        crate::sim::noise::pick(probabilities.iter().copied(), draw).unwrap_or(row)
    }
}

fn wire_number(program: &Program, wire: Wire, inputs: &Inputs) -> std::result::Result<u32, Halt> {
    match wire {
        Wire::Fixed(number) => Ok(number),
        Wire::Computed(index) => Ok(program.indices[index as usize].evaluate(inputs)?.integer()? as u32),
    }
}
