//! Branches, loops and switches, as jumps. Each `begin` is closed by [`Builder::end`].

use super::expression::{Expr, ExpressionNode, Variable};
use super::value::{Binary, Unary};
use super::{Builder, Instruction, MAX_OPEN_BLOCKS};
use crate::error::Result;
use crate::{ensure, invalid};
use std::collections::HashSet;

/// Where a jump goes until its block ends, and where the program's end is.
pub(super) const END: usize = usize::MAX;

pub(super) struct ControlBlock {
    kind: BlockKind,
    /// The jumps that go to its end.
    exits: Vec<usize>,
}

enum BlockKind {
    If,
    Else,
    Loop { top: usize, step: Option<(Variable, Expr)>, continues: Vec<usize>, outer_repeats: u64 },
    Switch { value: Variable, labels: HashSet<i128>, has_default: bool },
    Case,
}

impl Builder {
    pub fn begin_if(&mut self, condition: Expr) -> Result<()> {
        let exit = self.jump(Some(condition))?;
        self.open(BlockKind::If, vec![exit])
    }

    pub fn begin_else(&mut self) -> Result<()> {
        ensure!(matches!(self.innermost(), Some(BlockKind::If)), "An 'else' must follow an 'if'.");
        let exit = self.jump(None)?;
        self.end()?;
        self.open(BlockKind::Else, vec![exit])
    }

    pub fn begin_while(&mut self, condition: Expr) -> Result<()> {
        self.begin_loop(condition, None, 1)
    }

    /// Counts from `first` up or down to `last`, which is included. Returns the count, for the loop's body.
    pub fn begin_for_range(&mut self, first: Expr, step: Expr, last: Expr) -> Result<Expr> {
        ensure!(step.constant().is_none_or(|step| step.is_true()), "The step of a range cannot be 0.");
        let [first, step, last] = [first, step, last].map(|bound| bound.unary(Unary::Whole));
        let (step, last, counter) = (self.remembered(step)?, self.remembered(last)?, self.variable());
        let turns_from = |count: Expr| {
            let span = last.clone().binary(Binary::Subtract, count).binary(Binary::Add, step.clone());
            span.binary(Binary::Divide, step.clone())
        };
        let known_turns = turns_from(first.clone()).constant().map_or(1, |turns| turns.real() as u64);
        let condition = turns_from(counter.into()).binary(Binary::Greater, Expr::integer(0));
        self.assign(counter, first)?;
        self.begin_loop(condition, Some((counter, step)), known_turns)?;
        Ok(counter.into())
    }

    /// Takes each of `values` in turn. Returns the present one, for the loop's body.
    pub fn begin_for_each(&mut self, values: Vec<Expr>) -> Result<Expr> {
        let first = self.program.num_variables as i128;
        for value in values {
            let variable = self.variable();
            self.assign(variable, value)?;
        }
        let [first, step, last] = [first, 1, self.program.num_variables as i128 - 1].map(Expr::integer);
        Ok(self.begin_for_range(first, step, last)?.then(ExpressionNode::VariableAt))
    }

    pub fn break_loop(&mut self) -> Result<()> {
        self.leave_turn(false)
    }

    pub fn continue_loop(&mut self) -> Result<()> {
        self.leave_turn(true)
    }

    /// It holds only cases, and perhaps last a default.
    pub fn begin_switch(&mut self, value: Expr) -> Result<()> {
        let variable = self.variable();
        self.assign(variable, value)?;
        self.open(BlockKind::Switch { value: variable, labels: HashSet::new(), has_default: false }, Vec::new())
    }

    pub fn begin_case(&mut self, values: &[i128]) -> Result<()> {
        let Some(ControlBlock { kind: BlockKind::Switch { value, labels, has_default: false }, .. }) =
            self.blocks.last_mut()
        else {
            return Err(invalid!("A 'case' must stand in a 'switch', before its 'default'."));
        };
        if let Some(repeated) = values.iter().find(|&&label| !labels.insert(label)) {
            return Err(invalid!("The 'switch' has two cases for {repeated}."));
        }
        let tests = values.iter().map(|&label| Expr::from(*value).binary(Binary::Equal, Expr::integer(label)));
        let condition = tests.reduce(|any, test| any.binary(Binary::Or, test)).unwrap_or(Expr::integer(0));
        self.open(BlockKind::Case, Vec::new())?;
        let exit = self.jump(Some(condition))?;
        self.blocks.last_mut().into_iter().for_each(|case| case.exits.push(exit));
        Ok(())
    }

    pub fn begin_default(&mut self) -> Result<()> {
        match self.blocks.last_mut() {
            Some(ControlBlock { kind: BlockKind::Switch { has_default: has_default @ false, .. }, .. }) => {
                *has_default = true
            }
            _ => return Err(invalid!("A 'default' must stand in a 'switch', once.")),
        }
        self.open(BlockKind::Case, Vec::new())
    }

    /// Closes the innermost block.
    pub fn end(&mut self) -> Result<()> {
        let leaving_case = matches!(self.innermost(), Some(BlockKind::Case)).then(|| self.jump(None)).transpose()?;
        let ControlBlock { kind, exits } =
            self.blocks.pop().ok_or_else(|| invalid!("No block of the program is open."))?;
        self.blocks.last_mut().into_iter().for_each(|switch| switch.exits.extend(leaving_case));
        if let BlockKind::Loop { top, step, continues, outer_repeats } = kind {
            self.land(&continues);
            let is_while = step.is_none();
            if let Some((counter, step)) = step {
                self.assign(counter, Expr::from(counter).binary(Binary::Add, step))?;
            }
            self.push(Instruction::Turn { top, is_while })?;
            self.repeats = outer_repeats;
        }
        self.land(&exits);
        Ok(())
    }

    pub(super) fn require_open(&self) -> Result<()> {
        ensure!(
            !matches!(self.innermost(), Some(BlockKind::Switch { .. })),
            "A 'switch' holds only cases and a default."
        );
        Ok(())
    }

    fn innermost(&self) -> Option<&BlockKind> {
        self.blocks.last().map(|block| &block.kind)
    }

    fn open(&mut self, kind: BlockKind, exits: Vec<usize>) -> Result<()> {
        ensure!(self.blocks.len() < MAX_OPEN_BLOCKS, "Blocks nest deeper than the limit of {MAX_OPEN_BLOCKS}.");
        self.blocks.push(ControlBlock { kind, exits });
        Ok(())
    }

    fn begin_loop(&mut self, condition: Expr, step: Option<(Variable, Expr)>, known_turns: u64) -> Result<()> {
        let top = self.jump(Some(condition))?;
        self.open(BlockKind::Loop { top, step, continues: Vec::new(), outer_repeats: self.repeats }, vec![top])?;
        self.repeats = self.repeats.saturating_mul(known_turns);
        Ok(())
    }

    fn leave_turn(&mut self, goes_on: bool) -> Result<()> {
        let jumps = self.blocks.iter().rposition(|block| matches!(block.kind, BlockKind::Loop { .. }));
        let level = jumps.ok_or_else(|| invalid!("A 'break' or 'continue' must stand in a loop."))?;
        let jump = self.jump(None)?;
        match &mut self.blocks[level] {
            ControlBlock { kind: BlockKind::Loop { continues, .. }, .. } if goes_on => continues.push(jump),
            block => block.exits.push(jump),
        }
        Ok(())
    }

    /// The present value of `expression`, whatever the loop's body goes on to change.
    fn remembered(&mut self, expression: Expr) -> Result<Expr> {
        if expression.constant().is_some() {
            return Ok(expression);
        }
        let variable = self.variable();
        self.assign(variable, expression).map(|()| variable.into())
    }

    /// Adds a jump that is taken `unless` a condition holds, or always, and returns its number.
    fn jump(&mut self, unless: Option<Expr>) -> Result<usize> {
        self.push(unless.map_or(Instruction::Jump(END), |condition| Instruction::Unless(condition, END)))?;
        Ok(self.program.instructions.len() - 1)
    }

    /// Points `jumps` at the next instruction.
    fn land(&mut self, jumps: &[usize]) {
        let next = self.program.instructions.len();
        for &jump in jumps {
            if let Instruction::Jump(to) | Instruction::Unless(_, to) = &mut self.program.instructions[jump] {
                *to = next;
            }
        }
    }
}
