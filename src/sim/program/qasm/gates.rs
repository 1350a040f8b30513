//! Calls of gates, and their definitions.

use super::Parser;
use super::lexer::{Lexeme, LexemeKind};
use super::names::{NamedGate, Symbol, Wires};
use super::operands::{WireOperand, repeats};
use super::terms::{Term, Type};
use crate::error::Result;
use crate::sim::program::expression::ExpressionNode;
use crate::sim::program::{Body, Call, Callee, Expr, MAX_QUBITS, Modifiers};
use crate::sys::memory;
use crate::{ensure, invalid};

/// A gate's statement, before it is repeated over registers.
struct Written<'a> {
    name: &'a str,
    gate: NamedGate,
    modifiers: Option<Box<Modifiers>>,
    angles: Vec<Expr>,
    operands: Vec<WireOperand>,
}

impl Written<'_> {
    /// The call for one `place` in its registers. The last takes the lists, which saves most statements a copy.
    fn call(&mut self, gate: Callee, place: usize, is_last: bool) -> Call {
        let (modifiers, angles) = match is_last {
            true => (self.modifiers.take(), std::mem::take(&mut self.angles)),
            false => (self.modifiers.clone(), self.angles.clone()),
        };
        let qubits = self.operands.iter().map(|operand| operand.wire(place)).collect();
        Call { gate, modifiers, angles: angles.into(), qubits }
    }
}

impl<'a> Parser<'a> {
    /// The rest of a statement that begins with the name of a gate or a modifier.
    pub fn gate_call(&mut self, first: Lexeme<'a>) -> Result<()> {
        let mut written = self.written_call(first)?;
        let gate = match &written.gate {
            NamedGate::Known(gate) => *gate,
            NamedGate::Opaque(name) => Err(invalid!("The gate '{name:.100}' is opaque, so it cannot be simulated."))?,
        };
        let count = repeats(&written.operands)?;
        (0..count)
            .try_for_each(|place| self.state.builder.call(written.name, written.call(gate, place, place + 1 == count)))
    }

    fn written_call(&mut self, mut name: Lexeme<'a>) -> Result<Written<'a>> {
        let mut modifiers: Option<Box<Modifiers>> = None;
        while matches!(name.text, "ctrl" | "negctrl" | "inv" | "pow") && !self.state.names.defines(name.text) {
            self.blaming(name.position, |parser| parser.modifier(name.text, modifiers.get_or_insert_default()))?;
            name = self.take(LexemeKind::Name, "a gate")?;
        }
        let gate = self.blaming(name.position, |parser| parser.state.names.gate(name.text))?;
        let angles = if self.accept("(") { self.list(")", Self::angle)? } else { Vec::new() };
        self.skip_duration()?;
        let mut operands = self.list(";", Self::qubits)?;
        if name.text == "gphase" && !self.state.names.defines(name.text) {
            // It may name qubits besides its controls, which changes nothing.
            operands.truncate(modifiers.as_ref().map_or(0, |modifiers| modifiers.control_states.len()));
        }
        Ok(Written { name: name.text, gate, modifiers, angles, operands })
    }

    fn modifier(&mut self, word: &str, modifiers: &mut Modifiers) -> Result<()> {
        match word {
            "inv" => modifiers.exponents.push(Expr::integer(-1)),
            "pow" => {
                self.expect("(")?;
                modifiers.exponents.push(self.angle()?);
                self.expect(")")?;
            }
            _ => {
                let count = if self.accept("(") {
                    self.constant_integer().and_then(|n| self.expect(")").map(|()| n))?
                } else {
                    1
                };
                let held = modifiers.control_states.len();
                ensure!((1..=(MAX_QUBITS - held) as i128).contains(&count), "Invalid number of controls ({count}).");
                modifiers.control_states.resize(held + count as usize, word == "ctrl");
            }
        }
        self.expect("@")
    }

    /// A simulation takes no time, so what stands in the brackets is not read.
    pub fn skip_duration(&mut self) -> Result<()> {
        let mut depth = usize::from(self.accept("["));
        while depth > 0 {
            match self.token.text {
                "[" => depth += 1,
                "]" => depth -= 1,
                "" | ";" | "/*" => return Err(self.unexpected("']'")),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }

    /// A barrier, a delay or a `nop`, of which only the qubits are checked.
    pub fn idle(&mut self) -> Result<()> {
        self.skip_duration()?;
        self.list(";", Self::qubits).map(drop)
    }

    pub fn gate_definition(&mut self, is_opaque: bool) -> Result<()> {
        let name = self.take(LexemeKind::Name, "a name for the gate")?;
        self.state.names.open();
        self.state.names.in_gate = true;
        let angle = |number| Symbol::Fixed(Term::Number(ExpressionNode::Argument(number).into(), Type::Real));
        let qubit = |number| Symbol::Register { wires: Wires::Qubits, numbers: [number].into(), is_single: true };
        let num_angles = if self.accept("(") { self.formal_names(")", angle)? } else { 0 };
        let num_qubits = self.formal_names(if is_opaque { ";" } else { "{" }, qubit)?;
        let gate =
            if is_opaque { NamedGate::Opaque(name.text.into()) } else { self.gate_body(num_angles, num_qubits)? };
        self.state.names.in_gate = false;
        self.state.names.close();
        // This is how Qiskit writes a delay in OpenQASM 2.
        if is_opaque && name.text == "delay" {
            return Ok(());
        }
        self.blaming(name.position, |parser| parser.state.names.define(name.text, gate))
    }

    /// Declares each as the `symbol` for its number, and returns how many there are.
    fn formal_names(&mut self, closer: &str, symbol: impl Fn(u32) -> Symbol) -> Result<usize> {
        let names = self.list(closer, |parser| parser.take(LexemeKind::Name, "a name"))?;
        (0..).zip(&names).try_for_each(|(number, &name)| self.declare(name, symbol(number)))?;
        Ok(names.len())
    }

    fn gate_body(&mut self, num_angles: usize, num_qubits: usize) -> Result<NamedGate> {
        let (mut calls, mut opaque) = (Vec::new(), None);
        while !self.accept("}") {
            let first = self.take(LexemeKind::Name, "a gate or '}'")?;
            self.blaming(first.position, |parser| {
                let word = if parser.state.names.defines(first.text) { "" } else { first.text };
                if parser.is_idling(word) {
                    return parser.idle();
                }
                ensure!(
                    !matches!(word, "measure" | "reset" | "if" | "for" | "while" | "switch" | "gate" | "const"),
                    "'{word}' cannot stand in a gate's definition, which holds only gates."
                );
                let mut written = parser.written_call(first)?;
                let NamedGate::Known(gate) = written.gate else {
                    opaque = Some(written.gate);
                    return Ok(());
                };
                let call = written.call(gate, 0, true);
                parser.state.builder.check_call(written.name, &call, num_qubits)?;
                memory::push(&mut calls, call)
            })?;
        }
        opaque.map_or_else(
            || self.state.builder.define(Body::Calls(calls), num_angles, num_qubits).map(NamedGate::Known),
            Ok,
        )
    }

    /// Whether `word`, which has just been read, begins a statement for [`Self::idle`].
    pub fn is_idling(&self, word: &str) -> bool {
        matches!(word, "barrier" | "nop") || word == "delay" && self.token.text == "["
    }
}
