//! Declarations of registers, variables, constants, inputs and aliases.

use super::Parser;
use super::lexer::{Lexeme, LexemeKind};
use super::names::{Symbol, Wires};
use super::operands::WireOperand;
use super::terms::{Term, Type};
use crate::error::Result;
use crate::sim::program::value::MAX_WIDTH;
use crate::sim::program::{Expr, Unary, Wire};
use crate::{ensure, invalid};
use std::sync::Arc;

/// Of an `int` or a `uint` that states none.
const DEFAULT_WIDTH: u8 = 64;

impl Parser<'_> {
    pub fn is_type(word: &str) -> bool {
        matches!(word, "bit" | "bool" | "int" | "uint" | "float" | "angle")
    }

    /// `bit[n]` is taken as `uint[n]`, and every `float` has double precision.
    pub fn scalar_type(&mut self) -> Result<Type> {
        let word = self.token.text;
        if !Self::is_type(word) {
            return Err(super::unsupported(word).unwrap_or_else(|| self.unexpected("a type")));
        }
        self.advance();
        let size = if word == "bool" { None } else { self.size()? };
        if word == "float" {
            return Ok(Type::Real);
        }
        if let Some(size) = size {
            ensure!((1..=MAX_WIDTH as usize).contains(&size), "A number has 1 to {MAX_WIDTH} bits, not {size}.");
        }
        Ok(match (word, size.map(|size| size as u8)) {
            ("bool" | "bit", None) => Type::Bool,
            ("angle", width) => Type::Angle { width },
            (_, width) => Type::Integer { width: width.unwrap_or(DEFAULT_WIDTH), signed: word == "int" },
        })
    }

    fn size(&mut self) -> Result<Option<usize>> {
        if !self.accept("[") {
            return Ok(None);
        }
        let size = self.blaming(self.token.position, |parser| {
            let size = parser.constant_integer()?;
            usize::try_from(size).map_err(|_| invalid!("Invalid size ({size})."))
        })?;
        self.expect("]").map(|()| Some(size))
    }

    pub fn declare(&mut self, name: Lexeme, symbol: Symbol) -> Result<()> {
        self.blaming(name.position, |parser| parser.state.names.declare(name.text, symbol))
    }

    /// The size may stand before the name or after it.
    fn register(&mut self, wires: Wires) -> Result<WireOperand> {
        let size = self.size()?;
        let name = self.take(LexemeKind::Name, "a name for the register")?;
        let size = if size.is_some() { size } else { self.size()? };
        let (count, builder) = (size.unwrap_or(1), &mut self.state.builder);
        let first = if wires == Wires::Qubits { builder.add_qubits(count) } else { builder.add_bits(count) }?;
        if wires == Wires::Bits {
            builder.program.bit_registers.push((name.text.into(), first as usize..first as usize + count));
        }
        let numbers: Arc<[u32]> = (first..first + count as u32).collect();
        self.declare(name, Symbol::Register { wires, numbers: numbers.clone(), is_single: size.is_none() })?;
        Ok(WireOperand::Many(numbers))
    }

    pub fn qubit_declaration(&mut self) -> Result<()> {
        ensure!(!self.state.has_physical_qubits, "A program that uses physical qubits cannot declare others.");
        self.register(Wires::Qubits).and_then(|_| self.expect(";"))
    }

    pub fn bit_declaration(&mut self) -> Result<()> {
        let bits = self.register(Wires::Bits)?;
        // A loop may come here again.
        if !self.state.names.is_outermost() {
            self.assign_bits(&bits, Term::Number(Expr::integer(0), Type::WHOLE))?;
        }
        if self.token.text == "=" { self.bit_assignment(&bits) } else { self.expect(";") }
    }

    pub fn variable_declaration(&mut self) -> Result<()> {
        let kind = self.scalar_type()?;
        let name = self.take(LexemeKind::Name, "a name for the variable")?;
        let value = if self.accept("=") { self.value_for(kind)? } else { kind.convert(Expr::integer(0)) };
        self.declare_variable(name, kind, value).and_then(|()| self.expect(";"))
    }

    fn declare_variable(&mut self, name: Lexeme, kind: Type, value: Expr) -> Result<()> {
        let variable = self.state.builder.variable();
        self.state.builder.assign(variable, value)?;
        self.declare(name, Symbol::Variable(variable, kind))
    }

    pub fn value_for(&mut self, kind: Type) -> Result<Expr> {
        self.checked(|parser| {
            ensure!(parser.token.text != "measure", "A measurement can be stored only in a 'bit'.");
            parser.expression(kind.into())?.converted(kind)
        })
    }

    pub fn constant_declaration(&mut self) -> Result<()> {
        let kind = self.scalar_type()?;
        let name = self.take(LexemeKind::Name, "a name for the constant")?;
        self.expect("=")?;
        let value = self.value_for(kind)?;
        ensure!(value.constant().is_some(), "The value of '{:.100}' is not a constant.", name.text);
        self.declare(name, Symbol::Fixed(Term::Number(value, kind))).and_then(|()| self.expect(";"))
    }

    /// Each input is one parameter. A float or an angle is used as it is given.
    pub fn input_declaration(&mut self) -> Result<()> {
        let (is_register, kind) = (self.token.text == "bit", self.scalar_type()?);
        let name = self.take(LexemeKind::Name, "a name for the input")?;
        let program = &mut self.state.builder.program;
        let given = Expr::parameter(program.num_parameters as u32);
        program.num_parameters += 1;
        program.parameter_names.push(name.text.into());
        match kind {
            Type::Real | Type::Angle { .. } => self.declare(name, Symbol::Fixed(Term::Number(given, Type::Real)))?,
            _ if is_register => {
                return Err(invalid!("An 'input' of type 'bit' is not supported: use a 'bool' or a 'uint'."));
            }
            _ => self.declare_variable(name, kind, kind.convert(given.unary(Unary::Whole)))?,
        }
        self.expect(";")
    }

    /// `let name = a ++ b[0:3];`
    pub fn alias(&mut self) -> Result<()> {
        let name = self.take(LexemeKind::Name, "a name for the alias")?;
        self.expect("=")?;
        let wires = match self.state.names.get(self.token.text) {
            Ok(Symbol::Register { wires, .. }) => wires,
            _ => Wires::Qubits,
        };
        let (mut numbers, mut is_single) = (Vec::new(), true);
        loop {
            let part = self.operand(wires)?;
            self.state.builder.grow(part.len() / 8)?;
            is_single &= numbers.is_empty() && matches!(part, WireOperand::One(_));
            for wire in part.wires() {
                let Wire::Fixed(number) = wire else { return Err(invalid!("An alias's indices must be constants.")) };
                numbers.push(number);
            }
            if !self.accept("++") {
                break;
            }
        }
        self.declare(name, Symbol::Register { wires, numbers: numbers.into(), is_single })
            .and_then(|()| self.expect(";"))
    }
}
