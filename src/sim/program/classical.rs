//! The end of a program in which every gate takes basis states to basis states.
//!
//! There, no outcome can depend on a phase. So all qubits can be measured first, and each shot finished on one word.

use super::frame::{Event, Frame};
use super::gates::{Bound, Machine, string};
use super::standard::Signature;
use super::{Body, Call, Callee, Instruction, Program};
use crate::error::Result;
use crate::qubits::{Pattern, bit};
use crate::sim::operators::Form;

fn is_diagonal(letters: &str) -> bool {
    !letters.contains(['X', 'Y'])
}

impl Program {
    /// Whether `instruction`, as the program's next, lets its classical end go on.
    pub(super) fn continues_classically(&self, instruction: &Instruction) -> bool {
        match instruction {
            Instruction::Call(call) => self.is_classical_call(call),
            Instruction::Channel(channel, _) => channel.is_pauli(),
            Instruction::Turn { top, .. } => *top >= self.classical_from,
            _ => true,
        }
    }

    pub(super) fn is_classical(&self, body: &Body) -> bool {
        match body {
            Body::Calls(calls) => calls.iter().all(|call| self.is_classical_call(call)),
            Body::Pauli(_) => true,
            Body::Gadget(letters) => is_diagonal(letters),
            Body::Matrix(form, _) => *form == Form::Diagonal,
        }
    }

    fn is_classical_call(&self, call: &Call) -> bool {
        call.exponents().iter().all(|exponent| call.repeats(exponent).is_some())
            && match call.gate {
                Callee::Custom(number) => self.gates[number].is_classical,
                Callee::Standard(gate) => match gate.shape {
                    Signature::Rotation(letters) => is_diagonal(letters),
                    Signature::Fixed(_) | Signature::Angles(..) | Signature::Either(_) => false,
                    Signature::Identity(_) | Signature::Pauli(_) | Signature::Swap => true,
                    Signature::Phase(_) | Signature::PhaseShift | Signature::GlobalPhase => true,
                },
            }
    }
}

impl Machine<'_> {
    /// Moves the basis state as a classical gate would. `controls` include the gate's own.
    pub fn permute(&mut self, call: &Bound, controls: Pattern, targets: &[u8]) {
        let state = self.basis_state;
        let flipped = match call.gate {
            Callee::Standard(gate) => match gate.shape {
                Signature::Pauli(letters) => string(letters, targets).x,
                Signature::Swap if (state >> targets[0] ^ state >> targets[1]) & 1 == 1 => {
                    bit(targets[0]) | bit(targets[1])
                }
                _ => 0,
            },
            Callee::Custom(number) => match &self.program.gates[number].body {
                Body::Pauli(letters) => string(letters, targets).x,
                _ => 0,
            },
        };
        if controls.matches(state) {
            self.basis_state ^= flipped;
        }
    }
}

impl Frame {
    /// Whether `event`, which has just been met, and all that can follow it are classical.
    pub fn ends_classically(&self, program: &Program, event: &Event) -> bool {
        self.next >= program.classical_from && !matches!(event, Event::Channel(channel, _) if !channel.is_pauli())
    }

    /// Runs one shot from `event` to its end, on the basis state of a machine with no register. Returns whether any
    /// other shot from that state would end in the same way, since this one needed no `draw` and no bit of its own.
    pub fn finish_classically<'a>(
        &mut self,
        program: &'a Program,
        machine: &mut Machine,
        mut event: Event<'a>,
        mut draw: impl FnMut() -> f64,
        own_bits: &[u8],
    ) -> Result<bool> {
        self.is_eager = true;
        let mut is_shared = true;
        loop {
            is_shared &= matches!(event, Event::Collapse(_) | Event::End);
            match event {
                Event::Collapse(qubit) => {
                    if self.collapsed(qubit, machine.basis_state & bit(qubit) != 0) {
                        machine.basis_state &= !bit(qubit);
                    }
                }
                Event::Channel(channel, qubits) => machine.basis_state ^= channel.flipped(draw(), &qubits),
                Event::Misread(number) => self.misread(number, self.misreading(number, draw())),
                Event::Recall(bit) => self.recall(bit, own_bits[bit as usize] == 1),
                Event::End => return Ok(is_shared),
            }
            event = self.advance(program, machine)?;
        }
    }
}
