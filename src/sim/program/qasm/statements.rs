//! Telling statements apart, and those that measure or assign.

use super::Parser;
use super::expressions::{Wanted, bit_of, combine, operator};
use super::lexer::LexemeKind;
use super::names::{Symbol, Wires};
use super::operands::WireOperand;
use super::terms::{Term, Type};
use crate::error::Result;
use crate::sim::program::blocks::END;
use crate::sim::program::value::MAX_WIDTH;
use crate::sim::program::{Binary, Expr, Instruction, Variable, Wire};
use crate::{ensure, invalid};

impl Parser<'_> {
    pub fn statement(&mut self) -> Result<()> {
        let outer = self.state.builder.begin_statement(self.token.position);
        self.nested(Self::bare_statement)?;
        self.state.builder.position = outer;
        Ok(())
    }

    /// No word is reserved, since a program in OpenQASM 2 may give any of those that 3 added to a gate or a register.
    fn bare_statement(&mut self) -> Result<()> {
        self.state.num_statements += 1;
        let is_own = self.state.names.defines(self.token.text) || self.state.names.has(self.token.text);
        let word = if is_own { "" } else { self.token.text };
        match word {
            ";" => return self.expect(";"),
            "{" => return self.body(),
            "#" | "pragma" => return self.pragma(),
            "@" => return Err(invalid!("Annotations are not supported: '@{:.100}'.", self.lexer.skip_line())),
            _ if Self::is_type(word) && word != "bit" => return self.variable_declaration(),
            _ => {}
        }
        let first = self.take(LexemeKind::Name, "a statement")?;
        ensure!(
            self.state.names.is_outermost()
                || !matches!(word, "include" | "qreg" | "qubit" | "gate" | "opaque" | "input"),
            "'{word}' cannot stand inside a block."
        );
        match word {
            "OPENQASM" => self.header(),
            "include" => self.include(),
            "qreg" | "qubit" => self.qubit_declaration(),
            "creg" | "bit" => self.bit_declaration(),
            "const" => self.constant_declaration(),
            "input" => self.input_declaration(),
            "output" if self.accept("bit") => self.bit_declaration(),
            "output" => Err(invalid!("An 'output' that is not of type 'bit' is not supported.")),
            "let" => self.alias(),
            "gate" | "opaque" => self.gate_definition(word == "opaque"),
            "measure" => self.measurement(None),
            "reset" => {
                let qubits = self.qubits()?;
                qubits.wires().try_for_each(|qubit| self.state.builder.push(Instruction::Reset(qubit)))?;
                self.expect(";")
            }
            "if" => self.branch(),
            "for" => self.for_loop(),
            "while" => self.while_loop(),
            "switch" => self.switch(),
            "box" => self.skip_duration().and_then(|()| self.body()),
            "break" => self.state.builder.break_loop().and_then(|()| self.expect(";")),
            "continue" => self.state.builder.continue_loop().and_then(|()| self.expect(";")),
            "end" => self.state.builder.push(Instruction::Jump(END)).and_then(|()| self.expect(";")),
            "else" | "case" | "default" => Err(invalid!("This '{word}' has no 'if' or 'switch' to belong to.")),
            _ if self.is_idling(word) => self.idle(),
            _ if self.token.text.ends_with('=') => self.assignment(first.text),
            _ if self.token.text == "[" && (is_own || self.state.names.gate(word).is_err()) => {
                self.assignment(first.text)
            }
            _ => self.gate_call(first),
        }
    }

    fn header(&mut self) -> Result<()> {
        let number = self.take(LexemeKind::Number, "a version")?.text;
        let version = match number {
            "2" | "2.0" => 2,
            "3" | "3.0" | "3.1" => 3,
            _ => return Err(invalid!("OpenQASM {number:.100} is not supported: the versions are 2.0, 3.0 and 3.1.")),
        };
        let is_included = self.state.depth > 1;
        ensure!(
            self.state.num_statements == 1 || is_included && self.state.version.is_none_or(|own| own == version),
            "'OPENQASM' must be the first statement, and can give only one version."
        );
        self.state.version = Some(version);
        self.expect(";")
    }

    /// Those that are ignored are Amazon Braket's requests to its compiler and for results. Others may change the circuit.
    fn pragma(&mut self) -> Result<()> {
        let (first, rest) = (self.token.text, self.lexer.skip_line());
        let words: Vec<&str> = rest.split_whitespace().skip(usize::from(first == "#")).take(2).collect();
        ensure!(
            first != "#" || rest.starts_with("pragma"),
            "Expected a statement, but found '#'. A comment begins with '//'."
        );
        ensure!(
            matches!(words[..], ["braket", "verbatim" | "result"]),
            "'pragma {:.100}' is not supported.",
            words.join(" ")
        );
        self.advance();
        Ok(())
    }

    /// What follows the word `measure`. With no `bits`, an arrow may give them.
    fn measurement(&mut self, bits: Option<&WireOperand>) -> Result<()> {
        let qubits = self.qubits()?;
        let after_arrow = if bits.is_none() && self.accept("->") { Some(self.operand(Wires::Bits)?) } else { None };
        let bits = bits.or(after_arrow.as_ref());
        let (count, held) = (qubits.len(), bits.map_or(qubits.len(), WireOperand::len));
        ensure!(count == held, "The measurement has different numbers of qubits and bits, {count} and {held}.");
        for place in 0..count {
            let (qubit, bit) = (qubits.wire(place), bits.map(|bits| bits.wire(place)));
            self.state.builder.push(Instruction::Measure { qubit, bit })?;
        }
        self.expect(";")
    }

    fn assignment(&mut self, name: &str) -> Result<()> {
        match self.state.names.get(name)? {
            Symbol::Register { .. } => self.selection(name, Wires::Bits).and_then(|bits| self.bit_assignment(&bits)),
            Symbol::Variable(variable, kind) => self.variable_assignment(variable, kind),
            Symbol::Fixed(_) | Symbol::Counter(_) => Err(invalid!("'{name:.100}' cannot be changed.")),
        }
    }

    /// The operator of `+=` and its like, or None for `=`.
    fn assignment_sign(&mut self) -> Result<Option<Binary>> {
        let compound = self.token.text.strip_suffix('=').filter(|sign| !matches!(*sign, "<" | ">")).and_then(operator);
        match compound {
            Some((operator, _)) => self.expect(self.token.text).map(|()| Some(operator)),
            None => self.expect("=").map(|()| None),
        }
    }

    /// The value of type `kind` that the rest of an assignment makes of `old`.
    fn new_value(&mut self, old: Term, kind: Type) -> Result<Expr> {
        match self.assignment_sign()? {
            Some(operator) => combine(old, operator, self.expression(kind.into())?, kind.into())?.converted(kind),
            None => self.value_for(kind),
        }
    }

    fn variable_assignment(&mut self, variable: Variable, kind: Type) -> Result<()> {
        let value = if self.accept("[") {
            let place = self.place_in(kind)?;
            let old = bit_of(variable.into(), place.clone());
            let new = self.new_value(Term::Number(old.clone(), Type::Bool), Type::Bool)?;
            let change = old.binary(Binary::BitXor, new).binary(Binary::ShiftLeft, place);
            kind.convert(change.binary(Binary::BitXor, variable.into()))
        } else {
            self.new_value(Term::Number(variable.into(), kind), kind)?
        };
        self.state.builder.assign(variable, value).and_then(|()| self.expect(";"))
    }

    pub fn bit_assignment(&mut self, bits: &WireOperand) -> Result<()> {
        let value = match self.assignment_sign()? {
            Some(operator) => self.term_of(bits).binary(operator, self.expression(Wanted::Any)?)?,
            None if self.accept("measure") => return self.measurement(Some(bits)),
            None => {
                let given =
                    (self.token.kind == LexemeKind::Quoted).then(|| self.token.text.matches(['0', '1']).count());
                let (value, held) = (self.expression(Wanted::Any)?, bits.len());
                let given = if let Term::Bits(source) = &value { source.len() } else { given.unwrap_or(held) };
                ensure!(given == held, "{given} bits cannot be assigned to {held}.");
                value
            }
        };
        self.assign_bits(bits, value).and_then(|()| self.expect(";"))
    }

    /// A register that is wider than a number is written in parts, once all of them have been read.
    pub fn assign_bits(&mut self, bits: &WireOperand, value: Term) -> Result<()> {
        let (wires, builder): (Vec<Wire>, _) = (bits.wires().collect(), &mut self.state.builder);
        let width = MAX_WIDTH as usize;
        let value = match value {
            Term::Number(value, _) => return builder.push(Instruction::AssignBits(wires.into(), value)),
            listed => listed,
        };
        let parts: Vec<_> = wires.chunks(width).map(|part| (part, builder.variable())).collect();
        for (number, &(_, variable)) in parts.iter().enumerate() {
            builder.assign(variable, value.part(number * width, width))?;
        }
        parts
            .into_iter()
            .try_for_each(|(part, variable)| builder.push(Instruction::AssignBits(part.into(), variable.into())))
    }
}
