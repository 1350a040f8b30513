//! Classical expressions. They are kept in postfix order, so that however long one is, nothing recurses over it.

use super::Program;
use super::value::{Binary, MAX_WIDTH, Unary, Value};
use crate::ensure;
use crate::error::{Error, Result};
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;

/// An angle, an index or a condition. Parts that are constant are worked out as it is built.
#[derive(Clone, Debug)]
pub struct Expr(SmallVec<[ExpressionNode; 1]>);

/// A number that a shot can change. It starts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable(pub(super) u32);

#[derive(Clone, Debug)]
pub(super) enum ExpressionNode {
    Constant(Value),
    Parameter(u32),
    Variable(u32),
    /// An angle of the gate that is being defined.
    Argument(u32),
    /// The number that neighbouring bits hold, in a register whose bit `shift` is the first of them.
    Bits {
        first: u32,
        len: u32,
        shift: u32,
    },
    /// Reads no further than the first bit that differs.
    BitsEqual {
        first: u32,
        len: u32,
        value: u64,
    },
    /// Turns an index into that entry. A negative one counts from the end.
    Entry(Arc<[u32]>),
    /// Each turns a number into the value of the bit or variable that has it.
    BitAt,
    VariableAt,
    Unary(Unary),
    Binary(Binary),
    /// If the last value has this truth, that is the answer, and so many nodes are skipped.
    Decided(bool, usize),
}

/// What an expression can read.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub parameters: &'a [f64],
    pub variables: &'a [Value],
    pub arguments: &'a [f64],
    /// None if the shots have yet to settle it.
    pub bit: &'a dyn Fn(u32) -> Option<bool>,
}

/// Why an expression has no value.
pub(super) enum Halt {
    Unsettled(u32),
    Fault(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

impl From<ExpressionNode> for Expr {
    fn from(node: ExpressionNode) -> Self {
        Self(smallvec![node])
    }
}

impl From<f64> for Expr {
    fn from(real: f64) -> Self {
        ExpressionNode::Constant(Value::Real(real)).into()
    }
}

impl From<Variable> for Expr {
    fn from(variable: Variable) -> Self {
        ExpressionNode::Variable(variable.0).into()
    }
}

impl Expr {
    pub fn integer(integer: i128) -> Self {
        ExpressionNode::Constant(Value::Integer(integer)).into()
    }

    pub fn parameter(number: u32) -> Self {
        ExpressionNode::Parameter(number).into()
    }

    /// The number that `bits` hold, the first lowest.
    pub fn bits(bits: &[u32]) -> Self {
        let parts = runs(bits, usize::MAX)
            .map(|(shift, first, len)| ExpressionNode::Bits { first, len, shift: shift as u32 }.into());
        parts.reduce(|low: Self, high| low.binary(Binary::BitOr, high)).unwrap_or(Self::integer(0))
    }

    /// Whether `bits`, of any number, have `values`. Those that are missing from either list count as 0.
    pub fn bits_equal(bits: &[u32], values: &[bool]) -> Self {
        if values.iter().skip(bits.len()).any(|&value| value) {
            return Self::integer(0);
        }
        let parts = runs(bits, 64).map(|(start, first, len)| {
            let wanted = values.get(start..).unwrap_or_default().iter().take(len as usize);
            ExpressionNode::BitsEqual { first, len, value: wanted.rfold(0, |value, &bit| value << 1 | u64::from(bit)) }
                .into()
        });
        parts.reduce(|low: Self, high| low.binary(Binary::And, high)).unwrap_or(Self::integer(1))
    }

    pub fn unary(self, operator: Unary) -> Self {
        match self.constant().map(|value| value.unary(operator)) {
            Some(Ok(value)) => ExpressionNode::Constant(value).into(),
            _ => self.then(ExpressionNode::Unary(operator)),
        }
    }

    pub fn binary(mut self, operator: Binary, right: Self) -> Self {
        if let Some(Ok(value)) = self.constant().zip(right.constant()).map(|(a, b)| a.binary(operator, b)) {
            return ExpressionNode::Constant(value).into();
        }
        if matches!(operator, Binary::And | Binary::Or) {
            self.0.push(ExpressionNode::Decided(operator == Binary::Or, right.0.len() + 1));
        }
        self.0.extend(right.0);
        self.then(ExpressionNode::Binary(operator))
    }

    pub(super) fn then(mut self, node: ExpressionNode) -> Self {
        self.0.push(node);
        self
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn constant(&self) -> Option<Value> {
        match self.0[..] {
            [ExpressionNode::Constant(Value::Real(real))] if !real.is_finite() => None,
            [ExpressionNode::Constant(value)] => Some(value),
            _ => None,
        }
    }

    /// The entry of `list` at this index. A negative one counts from the end.
    pub(super) fn entry_of(self, list: &Arc<[u32]>) -> Result<Self> {
        match self.constant() {
            Some(index) => Ok(Self::integer(list[place_in(list.len(), index.integer()?)?].into())),
            None => Ok(self.then(ExpressionNode::Entry(list.clone()))),
        }
    }

    /// Whether it is only a test of bits or a constant, which cannot go wrong.
    pub(super) fn is_safe(&self) -> bool {
        matches!(
            self.0[..],
            [ExpressionNode::Constant(_)
                | ExpressionNode::BitsEqual { .. }
                | ExpressionNode::Bits { len: 1, shift: 0, .. }]
        )
    }

    /// Refuses what `program` does not have, and a constant that has no value.
    pub(super) fn require_within(&self, program: &Program) -> Result<()> {
        let mut is_constant = true;
        for node in &self.0 {
            let (what, last, count) = match *node {
                ExpressionNode::Constant(value) => {
                    Value::finite(value.real())?;
                    continue;
                }
                ExpressionNode::Unary(_) | ExpressionNode::Binary(_) | ExpressionNode::Decided(..) => continue,
                ExpressionNode::Parameter(number) => ("parameter", number, program.num_parameters),
                ExpressionNode::Variable(number) => ("variable", number, program.num_variables),
                ExpressionNode::Bits { first, len, .. } | ExpressionNode::BitsEqual { first, len, .. } => {
                    ("bit", first + (len - 1), program.num_bits)
                }
                ExpressionNode::Argument(_)
                | ExpressionNode::Entry(_)
                | ExpressionNode::BitAt
                | ExpressionNode::VariableAt => ("", 0, 1),
            };
            ensure!((last as usize) < count, "An expression reads {what} {last}, but the program has {count}.");
            is_constant = false;
        }
        let nothing = Inputs { parameters: &[], variables: &[], arguments: &[], bit: &|_| None };
        match (is_constant && self.len() > 1).then(|| self.evaluate(&nothing)) {
            Some(Err(Halt::Fault(error))) => Err(error),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(super) fn evaluate(&self, inputs: &Inputs) -> std::result::Result<Value, Halt> {
        if let [ExpressionNode::Constant(value)] = self.0[..] {
            return Ok(value);
        }
        let bit = |number: u32| (inputs.bit)(number).ok_or(Halt::Unsettled(number));
        let mut stack = SmallVec::<[Value; 8]>::new();
        let mut nodes = self.0.iter();
        while let Some(node) = nodes.next() {
            let mut pop = || stack.pop().expect("an operator follows its operands");
            let value = match *node {
                ExpressionNode::Constant(value) => value,
                ExpressionNode::Parameter(number) => Value::Real(inputs.parameters[number as usize]),
                ExpressionNode::Variable(number) => inputs.variables[number as usize],
                ExpressionNode::Argument(number) => Value::Real(inputs.arguments[number as usize]),
                ExpressionNode::Bits { first, len, shift } => Value::Integer(number_in(first, len, shift, bit)?),
                ExpressionNode::BitsEqual { first, len, value } => {
                    let differs = |i| bit(first + i).map(|bit| u64::from(bit) != value >> i & 1);
                    (0..len).map(differs).find(|found| !matches!(found, Ok(false))).transpose()?.is_none().into()
                }
                ExpressionNode::Entry(ref list) => Value::Integer(list[place_in(list.len(), pop().integer()?)?].into()),
                ExpressionNode::BitAt => bit(pop().integer()? as u32)?.into(),
                ExpressionNode::VariableAt => inputs.variables[pop().integer()? as usize],
                ExpressionNode::Unary(operator) => pop().unary(operator)?,
                ExpressionNode::Binary(operator) => {
                    let right = pop();
                    pop().binary(operator, right)?
                }
                ExpressionNode::Decided(truth, skipped) => {
                    let left = pop().is_true();
                    if left == truth {
                        nodes.nth(skipped - 1);
                    }
                    left.into()
                }
            };
            stack.push(value);
        }
        Ok(stack[0])
    }
}

fn number_in(
    first: u32,
    len: u32,
    shift: u32,
    bit: impl Fn(u32) -> std::result::Result<bool, Halt>,
) -> std::result::Result<i128, Halt> {
    (0..len).try_fold(0, |number, i| match (bit(first + i)?, shift + i) {
        (false, _) => Ok(number),
        (true, place @ ..MAX_WIDTH) => Ok(number | 1 << place),
        (true, place) => {
            Err(crate::invalid!("Bit {place} of a register is 1, but a number has {MAX_WIDTH} bits.").into())
        }
    })
}

/// Runs of at most `longest` neighbouring bits: where each starts in the list, its first bit and its length.
fn runs(bits: &[u32], longest: usize) -> impl Iterator<Item = (usize, u32, u32)> {
    let runs = bits.chunk_by(|low, high| low.checked_add(1) == Some(*high)).flat_map(move |run| run.chunks(longest));
    runs.scan(0, |end, run| Some((std::mem::replace(end, *end + run.len()), run[0], run.len() as u32)))
}

pub(super) fn place_in(len: usize, index: i128) -> Result<usize> {
    let place = if index < 0 { index + len as i128 } else { index };
    ensure!((0..len as i128).contains(&place), "The index {index} is out of range for a register of size {len}.");
    Ok(place as usize)
}
