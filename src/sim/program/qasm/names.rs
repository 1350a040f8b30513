//! What names stand for. Gates have names of their own, so a register may be called `x`.

use super::terms::{Term, Type};
use super::unsupported;
use crate::error::Result;
use crate::sim::program::{Callee, Expr, Variable, standard};
use crate::{ensure, invalid};
use std::collections::HashMap;
use std::f64::consts::{E, PI, TAU};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wires {
    Qubits,
    Bits,
}

#[derive(Clone)]
pub enum Symbol {
    /// One that is declared with no size is single, and goes with any register in a gate.
    Register {
        wires: Wires,
        numbers: Arc<[u32]>,
        is_single: bool,
    },
    /// A constant, a real input, or an angle of the gate that is being defined.
    Fixed(Term),
    Counter(Term),
    Variable(Variable, Type),
}

#[derive(Clone)]
pub enum NamedGate {
    Known(Callee),
    /// It is, or uses, the gate with this name, whose action is not given.
    Opaque(Arc<str>),
}

pub struct Names {
    /// The program's, and then one for each open block.
    scopes: Vec<HashMap<Box<str>, Symbol>>,
    gates: HashMap<Box<str>, NamedGate>,
    /// Whether the last scope is a gate's, which sees nothing outside it that a shot can change.
    pub in_gate: bool,
}

impl Names {
    pub fn new() -> Self {
        Self { scopes: vec![HashMap::new()], gates: HashMap::new(), in_gate: false }
    }

    pub fn open(&mut self) {
        self.scopes.push(HashMap::new());
    }

    pub fn close(&mut self) {
        self.scopes.pop();
    }

    pub fn is_outermost(&self) -> bool {
        self.scopes.len() == 1
    }

    pub fn declare(&mut self, name: &str, symbol: Symbol) -> Result<()> {
        let earlier = self.scopes.last_mut().and_then(|scope| scope.insert(name.into(), symbol));
        ensure!(earlier.is_none(), "The name '{name:.100}' is already declared.");
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.scopes.iter().any(|scope| scope.contains_key(name))
    }

    pub fn get(&self, name: &str) -> Result<Symbol> {
        let found = self.scopes.iter().rev().enumerate().find_map(|(outward, scope)| Some((outward, scope.get(name)?)));
        if let Some((outward, symbol)) = found {
            ensure!(
                !self.in_gate || outward == 0 || matches!(symbol, Symbol::Fixed(_)),
                "A gate's definition cannot use '{name:.100}': it sees only its own qubits and angles, and constants."
            );
            return Ok(symbol.clone());
        }
        let real = |value: f64| Term::Number(value.into(), Type::Real);
        Ok(Symbol::Fixed(match name {
            "pi" | "π" => real(PI),
            "tau" | "τ" => real(TAU),
            "euler" | "ℇ" => real(E),
            "true" | "false" => Term::Number(Expr::integer((name == "true").into()), Type::Bool),
            _ => return Err(unsupported(name).unwrap_or_else(|| invalid!("The name '{name:.100}' is not declared."))),
        }))
    }

    /// It takes the place of a standard gate with that name.
    pub fn define(&mut self, name: &str, gate: NamedGate) -> Result<()> {
        ensure!(self.gates.insert(name.into(), gate).is_none(), "The gate '{name:.100}' is already defined.");
        Ok(())
    }

    pub fn defines(&self, name: &str) -> bool {
        self.gates.contains_key(name)
    }

    pub fn gate(&self, name: &str) -> Result<NamedGate> {
        let standard = || standard::named(name).map(|gate| NamedGate::Known(Callee::Standard(gate)));
        let undefined = || unsupported(name).unwrap_or_else(|| invalid!("The gate '{name:.100}' is not defined."));
        self.gates.get(name).cloned().or_else(standard).ok_or_else(undefined)
    }
}
