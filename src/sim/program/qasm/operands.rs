//! Qubits and bits as statements name them: one, a register, or part of one.

use super::Parser;
use super::lexer::LexemeKind;
use super::names::{Symbol, Wires};
use crate::error::Result;
use crate::sim::program::expression::place_in;
use crate::sim::program::{Expr, Wire};
use crate::{ensure, invalid};
use std::sync::Arc;

/// A mention of so many bits of a register takes as long to read as one instruction takes to store.
const BITS_PER_INSTRUCTION: usize = 256;

pub enum WireOperand {
    One(Wire),
    Many(Arc<[u32]>),
}

impl WireOperand {
    pub fn len(&self) -> usize {
        if let Self::Many(numbers) = self { numbers.len() } else { 1 }
    }

    /// One wire stands beside each of a register's.
    pub fn wire(&self, place: usize) -> Wire {
        match self {
            Self::One(wire) => *wire,
            Self::Many(numbers) => Wire::Fixed(numbers[place]),
        }
    }

    pub fn wires(&self) -> impl Iterator<Item = Wire> {
        (0..self.len()).map(|place| self.wire(place))
    }
}

/// How often a gate on `operands` is repeated.
pub fn repeats(operands: &[WireOperand]) -> Result<usize> {
    let mut sizes = operands.iter().filter(|operand| matches!(operand, WireOperand::Many(_))).map(WireOperand::len);
    let size = sizes.next().unwrap_or(1);
    match sizes.find(|&other| other != size) {
        Some(other) => Err(invalid!("The registers have different sizes, {size} and {other}.")),
        None => Ok(size),
    }
}

impl Parser<'_> {
    pub fn qubits(&mut self) -> Result<WireOperand> {
        self.operand(Wires::Qubits)
    }

    pub fn operand(&mut self, wires: Wires) -> Result<WireOperand> {
        self.blaming(self.token.position, |parser| {
            if wires == Wires::Qubits && parser.token.kind == LexemeKind::PhysicalQubit {
                return parser.physical_qubit();
            }
            let name = parser.take(LexemeKind::Name, if wires == Wires::Qubits { "a qubit" } else { "a bit" })?;
            parser.selection(name.text, wires)
        })
    }

    fn physical_qubit(&mut self) -> Result<WireOperand> {
        let (text, state) = (self.advance().text, &mut *self.state);
        let number: u32 = text[1..].parse().map_err(|_| invalid!("'{text:.100}' is not a physical qubit."))?;
        let count = state.builder.program.num_qubits;
        ensure!(!state.names.in_gate, "A gate's definition cannot use the physical qubit {text}.");
        ensure!(state.has_physical_qubits || count == 0, "A program that declares qubits cannot use physical ones.");
        state.has_physical_qubits = true;
        state.builder.add_qubits((number as usize + 1).saturating_sub(count))?;
        Ok(WireOperand::One(Wire::Fixed(number)))
    }

    /// The register `name`, or what the brackets after it choose.
    pub fn selection(&mut self, name: &str, wanted: Wires) -> Result<WireOperand> {
        let (numbers, is_single) = match self.state.names.get(name)? {
            Symbol::Register { wires, numbers, is_single } if wires == wanted => (numbers, is_single),
            _ if wanted == Wires::Qubits => return Err(invalid!("'{name:.100}' stands where a qubit must.")),
            _ => return Err(invalid!("'{name:.100}' stands where a bit must.")),
        };
        if self.token.text != "[" {
            if wanted == Wires::Bits {
                self.state.builder.grow(numbers.len() / BITS_PER_INSTRUCTION)?;
            }
            return Ok(if is_single { WireOperand::One(Wire::Fixed(numbers[0])) } else { WireOperand::Many(numbers) });
        }
        ensure!(!is_single, "'{name:.100}' is not a register, so it cannot be indexed.");
        let index = self.lexer.plain_index();
        let inside = self.advance().position + 1;
        if let Some(index) = index {
            let place = self.blaming(inside, |_| place_in(numbers.len(), index.into()))?;
            return Ok(WireOperand::One(Wire::Fixed(numbers[place])));
        }
        let chosen = self.blaming(self.token.position, |parser| parser.choice(&numbers))?;
        self.expect("]").map(|()| chosen)
    }

    fn choice(&mut self, numbers: &Arc<[u32]>) -> Result<WireOperand> {
        let place = |index| place_in(numbers.len(), index);
        if self.accept("{") {
            let chosen = self.list("}", |parser| Ok(numbers[place(parser.constant_integer()?)?]))?;
            return Ok(WireOperand::Many(chosen.into()));
        }
        let first = self.bound()?;
        if !self.accept(":") {
            let index = first.ok_or_else(|| self.unexpected("an index"))?;
            let is_negative = index.constant().is_some_and(|index| index.real() < 0.0);
            ensure!(!is_negative || self.state.version != Some(2), "An index cannot be negative in OpenQASM 2.");
            let number = index.entry_of(numbers)?;
            return Ok(WireOperand::One(match number.constant() {
                Some(number) => Wire::Fixed(number.integer()? as u32),
                None => self.state.builder.computed(number)?,
            }));
        }
        let second = self.bound()?;
        let (step, last) = if self.accept(":") { (second, self.bound()?) } else { (None, second) };
        let constant = |bound: Option<Expr>, default: i128| match bound {
            Some(bound) => bound.constant().ok_or_else(|| invalid!("A slice's bounds must be constants."))?.integer(),
            None => Ok(default),
        };
        let step = constant(step, 1)?;
        ensure!(step != 0, "The step of a range cannot be 0.");
        let (start, end) = if step > 0 { (0, -1) } else { (-1, 0) };
        let (first, last) = (place(constant(first, start)?)?, place(constant(last, end)?)?);
        let stride = usize::try_from(step.unsigned_abs()).unwrap_or(usize::MAX);
        let chosen: Arc<[u32]> = match step > 0 {
            true => (first..=last).step_by(stride).map(|place| numbers[place]).collect(),
            false => (last..=first).rev().step_by(stride).map(|place| numbers[place]).collect(),
        };
        self.state.builder.grow(chosen.len() / 8).map(|()| WireOperand::Many(chosen))
    }

    fn bound(&mut self) -> Result<Option<Expr>> {
        if matches!(self.token.text, ":" | "]") { Ok(None) } else { self.integer().map(Some) }
    }
}
