//! The grammar of classical expressions.

use super::Parser;
use super::lexer::LexemeKind;
use super::names::{Symbol, Wires};
use super::operands::WireOperand;
use super::terms::{Term, Type};
use crate::error::Result;
use crate::sim::program::expression::ExpressionNode;
use crate::sim::program::{Binary, Expr, Unary, Wire};
use crate::{ensure, invalid};

/// Where a real number is wanted, as in an angle, `1/2` is a half, and OpenQASM 2's `^` is a power.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Real,
    Any,
}

impl From<Type> for Wanted {
    fn from(kind: Type) -> Self {
        if matches!(kind, Type::Real | Type::Angle { .. }) { Self::Real } else { Self::Any }
    }
}

/// Only a power binds tighter than a sign, and only it groups from the right.
const POWER: u8 = 11;

/// With how tightly it binds.
pub fn operator(symbol: &str) -> Option<(Binary, u8)> {
    Some(match symbol {
        "||" => (Binary::Or, 1),
        "&&" => (Binary::And, 2),
        "|" => (Binary::BitOr, 3),
        "^" => (Binary::BitXor, 4),
        "&" => (Binary::BitAnd, 5),
        "==" => (Binary::Equal, 6),
        "!=" => (Binary::NotEqual, 6),
        "<" => (Binary::Less, 7),
        "<=" => (Binary::LessOrEqual, 7),
        ">" => (Binary::Greater, 7),
        ">=" => (Binary::GreaterOrEqual, 7),
        "<<" => (Binary::ShiftLeft, 8),
        ">>" => (Binary::ShiftRight, 8),
        "+" => (Binary::Add, 9),
        "-" => (Binary::Subtract, 9),
        "*" => (Binary::Multiply, 10),
        "/" => (Binary::Divide, 10),
        "%" => (Binary::Remainder, 10),
        "**" => (Binary::Power, POWER),
        _ => return None,
    })
}

fn real_function(name: &str) -> Option<Unary> {
    Some(match name {
        "sin" => Unary::Sin,
        "cos" => Unary::Cos,
        "tan" => Unary::Tan,
        "arcsin" | "asin" => Unary::Arcsin,
        "arccos" | "acos" => Unary::Arccos,
        "arctan" | "atan" => Unary::Arctan,
        "exp" => Unary::Exp,
        "log" | "ln" => Unary::Log,
        "sqrt" => Unary::Sqrt,
        "floor" => Unary::Floor,
        "ceiling" => Unary::Ceiling,
        _ => return None,
    })
}

pub fn combine(left: Term, operator: Binary, right: Term, wanted: Wanted) -> Result<Term> {
    if wanted == Wanted::Real && matches!(operator, Binary::Divide | Binary::Power) {
        return Term::Number(left.converted(Type::Real)?, Type::Real).binary(operator, right);
    }
    left.binary(operator, right)
}

impl Parser<'_> {
    pub fn expression(&mut self, wanted: Wanted) -> Result<Term> {
        self.binding_at_least(0, wanted)
    }

    pub fn angle(&mut self) -> Result<Expr> {
        self.checked(|parser| parser.expression(Wanted::Real)?.value())
    }

    pub fn integer(&mut self) -> Result<Expr> {
        self.checked(|parser| parser.expression(Wanted::Any)?.value())
    }

    pub fn constant_integer(&mut self) -> Result<i128> {
        self.blaming(self.token.position, |parser| {
            parser.integer()?.constant().ok_or_else(|| invalid!("This number must be a constant."))?.integer()
        })
    }

    /// So that a constant with no value, such as `1/0`, is an error where it stands.
    pub fn checked(&mut self, rule: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        self.blaming(self.token.position, |parser| {
            let value = rule(parser)?;
            value.require_within(&parser.state.builder.program).map(|()| value)
        })
    }

    fn binding_at_least(&mut self, loosest: u8, wanted: Wanted) -> Result<Term> {
        self.nested(|parser| {
            let mut left = parser.signed(wanted)?;
            loop {
                let is_power = parser.token.text == "^" && wanted == Wanted::Real && parser.state.version == Some(2);
                let found = operator(if is_power { "**" } else { parser.token.text });
                let Some((operator, binding)) = found.filter(|&(_, binding)| binding >= loosest) else {
                    return Ok(left);
                };
                let position = parser.advance().position;
                let right = parser.binding_at_least((binding + 1).min(POWER), wanted)?;
                left = parser.blaming(position, |_| combine(left, operator, right, wanted))?;
            }
        })
    }

    fn signed(&mut self, wanted: Wanted) -> Result<Term> {
        if !matches!(self.token.text, "-" | "+" | "!" | "~") {
            return self.primary(wanted);
        }
        let (sign, operand) = (self.advance().text, self.binding_at_least(POWER, wanted)?);
        match sign {
            "-" => operand.number().map(|(value, kind)| Term::Number(value.unary(Unary::Negate), kind)),
            "!" => Ok(Term::Number(operand.condition()?.unary(Unary::Not), Type::Bool)),
            "~" => operand.complement(),
            _ => Ok(operand),
        }
    }

    fn primary(&mut self, wanted: Wanted) -> Result<Term> {
        let text = self.token.text;
        match self.token.kind {
            LexemeKind::Number => {
                self.advance();
                let real = text.parse().ok().filter(|real: &f64| wanted == Wanted::Real && real.is_finite());
                // Most angles end here. Small whole numbers keep their type, for operators on bits.
                match real {
                    Some(real) if text.len() > 18 || text.contains('.') => Ok(Term::Number(real.into(), Type::Real)),
                    _ => Term::literal(text),
                }
            }
            LexemeKind::Quoted => Term::bit_string(&self.advance().text[1..text.len() - 1]),
            LexemeKind::Name if Self::is_type(text) && !self.state.names.has(text) => self.cast(),
            LexemeKind::Name => {
                self.advance();
                if self.accept("(") { self.function(text, wanted) } else { self.named(text) }
            }
            _ if text == "(" => {
                self.advance();
                self.expression(wanted).and_then(|inner| self.expect(")").map(|()| inner))
            }
            _ => Err(self.unexpected("an expression")),
        }
    }

    fn cast(&mut self) -> Result<Term> {
        let kind = self.scalar_type()?;
        self.expect("(")?;
        let value = self.expression(kind.into())?.converted(kind)?;
        self.expect(")").map(|()| Term::Number(value, kind))
    }

    fn function(&mut self, name: &str, wanted: Wanted) -> Result<Term> {
        let count = match name {
            "pow" | "mod" | "rotl" | "rotr" => 2,
            "abs" | "popcount" => 1,
            _ if real_function(name).is_some() => 1,
            _ => {
                return Err(
                    super::unsupported(name).unwrap_or(invalid!("The function '{name:.100}' is not supported."))
                );
            }
        };
        let wanted = if real_function(name).is_some() { Wanted::Real } else { wanted };
        let arguments = self.list(")", |parser| parser.expression(wanted))?;
        let given = arguments.len();
        ensure!(given == count, "The function '{name}' was given {given} arguments, but takes {count}.");
        let mut arguments = arguments.into_iter();
        let mut next = || arguments.next().expect("they have been counted");
        match name {
            "pow" => combine(next(), Binary::Power, next(), wanted),
            "mod" => next().binary(Binary::Remainder, next()),
            "abs" => next().number().map(|(value, kind)| Term::Number(value.unary(Unary::Abs), kind)),
            "rotl" | "rotr" | "popcount" => {
                let (value, kind) = next().bitwise()?;
                let width = kind.width()?;
                let bits = Type::unsigned(width.into()).convert(value);
                if name == "popcount" {
                    return Ok(Term::Number(bits.unary(Unary::Popcount), Type::WHOLE));
                }
                let places = if name == "rotl" { next().value()? } else { next().value()?.unary(Unary::Negate) };
                Ok(Term::Number(kind.convert(bits.binary(Binary::RotateLeft { width }, places)), kind))
            }
            _ => Ok(Term::Number(real_function(name).into_iter().fold(next().value()?, Expr::unary), Type::Real)),
        }
    }

    fn named(&mut self, name: &str) -> Result<Term> {
        let term = match self.state.names.get(name)? {
            Symbol::Fixed(term) | Symbol::Counter(term) => term,
            Symbol::Variable(variable, kind) => Term::Number(variable.into(), kind),
            Symbol::Register { .. } => return self.selection(name, Wires::Bits).map(|bits| self.term_of(&bits)),
        };
        if !self.accept("[") {
            return Ok(term);
        }
        let (value, kind) = term.bitwise()?;
        Ok(Term::Number(bit_of(value, self.place_in(kind)?), Type::Bool))
    }

    pub fn term_of(&self, bits: &WireOperand) -> Term {
        match *bits {
            WireOperand::Many(ref numbers) => Term::Bits(numbers.clone()),
            WireOperand::One(Wire::Fixed(number)) => Term::Number(Expr::bits(&[number]), Type::Bool),
            WireOperand::One(Wire::Computed(index)) => Term::Number(
                self.state.builder.program.indices[index as usize].clone().then(ExpressionNode::BitAt),
                Type::Bool,
            ),
        }
    }

    /// The place of one bit in a number, and the `]` after it.
    pub fn place_in(&mut self, kind: Type) -> Result<Expr> {
        let places = (0..kind.width()?.into()).collect();
        let place = self.checked(|parser| parser.integer()?.entry_of(&places))?;
        self.expect("]").map(|()| place)
    }
}

pub fn bit_of(value: Expr, place: Expr) -> Expr {
    value.binary(Binary::ShiftRight, place).binary(Binary::BitAnd, Expr::integer(1))
}
