//! Reads a list of tuples into a program. `bequest/_instructions.py` describes them.

use crate::call::exception;
use bequest::precision::C64;
use bequest::sim::program::{Binary, Builder, Channel, Expr, Operation, Program, Unary, Variable};
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyFloat, PyList};
use std::collections::HashMap;
use std::sync::Arc;

type Object<'py> = Bound<'py, PyAny>;

pub struct Reader {
    builder: Builder,
    /// By the numbers that the instructions give them.
    variables: HashMap<u32, Variable>,
    /// By the address of the object that describes each, so that a channel which recurs is made once.
    channels: HashMap<usize, Arc<Channel>>,
}

impl Reader {
    pub fn read(builder: Builder, instructions: &Bound<PyList>) -> PyResult<Program> {
        let mut reader = Self { builder, variables: HashMap::new(), channels: HashMap::new() };
        let py = instructions.py();
        for (number, instruction) in instructions.iter().enumerate() {
            py.check_signals()?;
            reader.add(&instruction).map_err(|error| {
                let place = if instructions.len() > 1 { format!("Instruction {number}: ") } else { String::new() };
                if error.is_instance_of::<PyOverflowError>(py) {
                    PyValueError::new_err(format!("{place}A number is negative or too large in {instruction:.200}."))
                } else if error.is_instance_of::<PyValueError>(py) {
                    PyValueError::new_err(format!("{place}{}", error.value(py)))
                } else {
                    error
                }
            })?;
        }
        reader.builder.finish().map_err(exception)
    }

    fn add(&mut self, instruction: &Object) -> PyResult<()> {
        let field = |number: usize| instruction.get_item(number);
        let numbers = |number: usize| field(number)?.extract::<Vec<u32>>();
        let kind: PyBackedStr = field(0)?.extract()?;
        let added = match &*kind {
            "named" | "pauli" | "gadget" | "dense" | "diagonal" => return self.add_gate(&kind, instruction),
            "kraus" | "errors" => {
                let channel = self.channel(&kind, &field(1)?)?;
                self.builder.channel(channel, &numbers(2)?)
            }
            "measure" => self.builder.measure(field(1)?.extract()?, field(2)?.extract()?),
            "reset" => self.builder.reset(field(1)?.extract()?),
            "misread" => self.builder.readout_error(&numbers(1)?, &field(2)?.extract::<Vec<f64>>()?),
            "assign" => {
                let (variable, value) = (self.variable(&field(1)?)?, self.expression(&field(2)?)?);
                self.builder.assign(variable, value)
            }
            "store" | "if" | "while" | "switch" => {
                let value = self.expression(&field(1)?)?;
                match &*kind {
                    "store" => self.builder.assign_bits(&numbers(2)?, value),
                    "if" => self.builder.begin_if(value),
                    "while" => self.builder.begin_while(value),
                    _ => self.builder.begin_switch(value),
                }
            }
            "for" => {
                let (variable, count) = (self.variable(&field(1)?)?, field(2)?.extract::<i64>()?);
                let [first, step, last] = [0, 1, i128::from(count) - 1].map(Expr::integer);
                self.builder.begin_for_range(first, step, last).and_then(|turn| self.builder.assign(variable, turn))
            }
            "case" => self.builder.begin_case(&field(1)?.extract::<Vec<i128>>()?),
            "default" => self.builder.begin_default(),
            "else" => self.builder.begin_else(),
            "break" => self.builder.break_loop(),
            "continue" => self.builder.continue_loop(),
            "end" => self.builder.end(),
            other => return Err(PyValueError::new_err(format!("No instruction is named {other:?}."))),
        };
        added.map_err(exception)
    }

    fn add_gate(&mut self, kind: &str, instruction: &Object) -> PyResult<()> {
        let (_, what, qubits, angles, control_states, inverse): (Object, Object, Vec<u32>, Vec<Object>, Vec<bool>, _) =
            instruction.extract()?;
        let angles = angles.iter().map(|angle| self.expression(angle)).collect::<PyResult<_>>()?;
        let (text, matrix): (PyBackedStr, PyReadonlyArrayDyn<C64>);
        let operation = if matches!(kind, "dense" | "diagonal") {
            matrix = what.extract()?;
            let elements = matrix.as_slice()?;
            if kind == "dense" { Operation::Dense(elements) } else { Operation::Diagonal(elements) }
        } else {
            text = what.extract()?;
            match kind {
                "named" => Operation::Named(&text),
                "pauli" => Operation::Pauli(&text),
                _ => Operation::Gadget(&text),
            }
        };
        self.builder.gate(operation, angles, &qubits, &control_states, inverse).map_err(exception)
    }

    fn channel(&mut self, kind: &str, description: &Object) -> PyResult<Arc<Channel>> {
        let address = description.as_ptr().addr();
        if let Some(channel) = self.channels.get(&address) {
            return Ok(channel.clone());
        }
        let channel = if kind == "kraus" {
            let matrices: PyReadonlyArrayDyn<C64> = description.extract()?;
            let num_qubits = matrices.shape().last().and_then(|rows| rows.checked_ilog2()).unwrap_or(0);
            Channel::kraus(num_qubits as usize, matrices.as_slice()?)
        } else {
            let errors: Vec<(PyBackedStr, f64)> = description.extract()?;
            Channel::paulis(&errors.iter().map(|(letters, p)| (&**letters, *p)).collect::<Vec<_>>())
        };
        Ok(self.channels.entry(address).or_insert(Arc::new(channel.map_err(exception)?)).clone())
    }

    fn variable(&mut self, number: &Object) -> PyResult<Variable> {
        Ok(*self.variables.entry(number.extract()?).or_insert_with(|| self.builder.variable()))
    }

    /// A real number, or a list of operands and operators in postfix order.
    fn expression(&mut self, expression: &Object) -> PyResult<Expr> {
        let Ok(nodes) = expression.cast::<PyList>() else { return Ok(expression.extract::<f64>()?.into()) };
        let mut stack = Vec::new();
        let pop = |stack: &mut Vec<Expr>| stack.pop().ok_or_else(|| PyValueError::new_err("An operand is missing."));
        for node in nodes {
            let field = |number: usize| node.get_item(number);
            let kind: PyBackedStr = field(0)?.extract()?;
            let value = match &*kind {
                "number" if field(1)?.is_instance_of::<PyFloat>() => field(1)?.extract::<f64>()?.into(),
                "number" => Expr::integer(field(1)?.extract()?),
                "parameter" => Expr::parameter(field(1)?.extract()?),
                "variable" => self.variable(&field(1)?)?.into(),
                "bits" => Expr::bits(&field(1)?.extract::<Vec<_>>()?),
                "bits_equal" => Expr::bits_equal(&field(1)?.extract::<Vec<_>>()?, &field(2)?.extract::<Vec<_>>()?),
                "WRAP" => pop(&mut stack)?.unary(Unary::Wrap { width: field(1)?.extract()?, signed: false }),
                "TRUTH" => pop(&mut stack)?.unary(Unary::Truth),
                "REAL" => pop(&mut stack)?.unary(Unary::Real),
                "NEGATE" => pop(&mut stack)?.unary(Unary::Negate),
                "LOGIC_NOT" => pop(&mut stack)?.unary(Unary::Not),
                name => {
                    let right = pop(&mut stack)?;
                    pop(&mut stack)?.binary(binary(name)?, right)
                }
            };
            stack.push(value);
        }
        pop(&mut stack)
    }
}

/// By its name in Qiskit.
fn binary(name: &str) -> PyResult<Binary> {
    Ok(match name {
        "ADD" => Binary::Add,
        "SUB" => Binary::Subtract,
        "MUL" => Binary::Multiply,
        "DIV" => Binary::Divide,
        "EQUAL" => Binary::Equal,
        "NOT_EQUAL" => Binary::NotEqual,
        "LESS" => Binary::Less,
        "LESS_EQUAL" => Binary::LessOrEqual,
        "GREATER" => Binary::Greater,
        "GREATER_EQUAL" => Binary::GreaterOrEqual,
        "LOGIC_AND" => Binary::And,
        "LOGIC_OR" => Binary::Or,
        "BIT_AND" => Binary::BitAnd,
        "BIT_OR" => Binary::BitOr,
        "BIT_XOR" => Binary::BitXor,
        "SHIFT_LEFT" => Binary::ShiftLeft,
        "SHIFT_RIGHT" => Binary::ShiftRight,
        _ => return Err(PyValueError::new_err(format!("No operator is named {name:?}."))),
    })
}
