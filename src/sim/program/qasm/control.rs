//! Branches, loops and switches.

use super::Parser;
use super::expressions::Wanted;
use super::lexer::LexemeKind;
use super::names::Symbol;
use super::terms::{Term, Type};
use crate::error::Result;
use crate::invalid;
use crate::sim::program::Expr;
use crate::sim::program::expression::ExpressionNode;

impl Parser<'_> {
    /// One statement, or any number in braces. Its declarations end with it.
    pub fn body(&mut self) -> Result<()> {
        self.state.names.open();
        if self.accept("{") {
            while !self.accept("}") {
                if self.token.kind == LexemeKind::End { self.expect("}") } else { self.statement() }?;
            }
        } else {
            self.statement()?;
        }
        self.state.names.close();
        Ok(())
    }

    fn body_and_end(&mut self) -> Result<()> {
        self.body().and_then(|()| self.state.builder.end())
    }

    fn condition(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let condition = self.checked(|parser| parser.expression(Wanted::Any)?.condition())?;
        self.expect(")").map(|()| condition)
    }

    /// A chain of `else if` is read in a loop, so that it does not count as nesting.
    pub fn branch(&mut self) -> Result<()> {
        let mut num_open = 0;
        loop {
            let condition = self.condition()?;
            self.state.builder.begin_if(condition)?;
            num_open += 1;
            self.body()?;
            if !self.accept("else") {
                break;
            }
            self.state.builder.begin_else()?;
            self.state.builder.position = Some(self.token.position);
            if !self.accept("if") {
                self.body()?;
                break;
            }
        }
        (0..num_open).try_for_each(|_| self.state.builder.end())
    }

    pub fn while_loop(&mut self) -> Result<()> {
        let condition = self.condition()?;
        self.state.builder.begin_while(condition)?;
        self.body_and_end()
    }

    /// Early writers of OpenQASM 3 give the counter no type.
    pub fn for_loop(&mut self) -> Result<()> {
        let kind = if Self::is_type(self.token.text) { Some(self.scalar_type()?) } else { None };
        let name = self.take(LexemeKind::Name, "a name for the loop's counter")?;
        self.expect("in")?;
        let counter = if self.accept("[") {
            self.begin_range()?
        } else if self.accept("{") {
            let values = self.list("}", |parser| parser.expression(kind.map_or(Wanted::Any, Wanted::from))?.value())?;
            self.state.builder.begin_for_each(values)?
        } else {
            let Term::Bits(bits) = self.expression(Wanted::Any)? else {
                return Err(invalid!("A 'for' loop runs over a range, a set in braces or a register of bits."));
            };
            let [first, step, last] = [0, 1, bits.len() as i128 - 1].map(Expr::integer);
            self.state.builder.begin_for_range(first, step, last)?.entry_of(&bits)?.then(ExpressionNode::BitAt)
        };
        let counter = match kind {
            Some(kind) => Term::Number(kind.convert(counter), kind),
            None => Term::Number(counter, Type::WHOLE),
        };
        self.state.names.open();
        self.declare(name, Symbol::Counter(counter))?;
        self.body_and_end()?;
        self.state.names.close();
        Ok(())
    }

    /// `first:last]` or `first:step:last]`
    fn begin_range(&mut self) -> Result<Expr> {
        let first = self.integer()?;
        self.expect(":")?;
        let second = self.integer()?;
        let (step, last) = if self.accept(":") { (second, self.integer()?) } else { (Expr::integer(1), second) };
        self.expect("]")?;
        self.state.builder.begin_for_range(first, step, last)
    }

    pub fn switch(&mut self) -> Result<()> {
        self.expect("(")?;
        let value = self.integer()?;
        self.expect(")").and_then(|()| self.expect("{"))?;
        self.state.builder.begin_switch(value)?;
        while !self.accept("}") {
            self.blaming(self.token.position, |parser| {
                if parser.accept("default") {
                    return parser.state.builder.begin_default();
                }
                if !parser.accept("case") {
                    return Err(parser.unexpected("'case', 'default' or '}'"));
                }
                let mut labels = vec![parser.constant_integer()?];
                while parser.accept(",") && parser.token.text != "{" {
                    labels.push(parser.constant_integer()?);
                }
                parser.state.builder.begin_case(&labels)
            })?;
            self.body_and_end()?;
        }
        self.state.builder.end()
    }
}
