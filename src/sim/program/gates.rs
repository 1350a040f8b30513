//! Applying a program's gates. Definitions and powers are expanded as they run, and never stored.

use super::expression::{Halt, Inputs};
use super::standard::Signature;
use super::{Body, Call, Callee, MAX_STEPS, Program, Wire, power};
use crate::error::{Error, Result};
use crate::op::{Action, MAX_DENSE_TARGETS, MAX_DIAGONAL_TARGETS, Op, PauliTerm};
use crate::precision::{C64, ZERO, narrow};
use crate::qubits::{Pattern, bit, members};
use crate::sim::gate::Lowered;
use crate::sim::operators::Form;
use crate::sim::{Controls, Gate, List, Register, pauli};
use crate::sys::memory;
use crate::{ensure, invalid};
use smallvec::SmallVec;

/// The caller hears of a shot's progress this often.
const STEPS_PER_REPORT: u64 = 256;

type Numbers = SmallVec<[i32; 8]>;

/// A call whose expressions have been worked out.
pub(super) struct Bound {
    pub gate: Callee,
    pub angles: SmallVec<[f64; 4]>,
    pub exponents: SmallVec<[f64; 2]>,
    /// Those of its modifiers.
    pub controls: Pattern,
    pub qubits: SmallVec<[u8; 16]>,
}

impl Bound {
    /// `qubit` gives the register's qubit for each of the call's.
    pub fn new(
        call: &Call,
        inputs: &Inputs,
        qubit: impl Fn(Wire) -> std::result::Result<u8, Halt>,
    ) -> std::result::Result<Self, Halt> {
        let (angles, exponents, qubits) = Default::default();
        let mut bound = Self { gate: call.gate, angles, exponents, controls: Pattern::ANY, qubits };
        for angle in &call.angles {
            bound.angles.push(angle.evaluate(inputs)?.real());
        }
        for exponent in call.exponents() {
            bound.exponents.push(exponent.evaluate(inputs)?.real());
        }
        let (mut seen, mut states) = (0, call.control_states().iter());
        for &wire in &call.qubits {
            let qubit = qubit(wire)?;
            if seen & bit(qubit) != 0 {
                return Err(invalid!("The same qubit is given twice (qubit {qubit}), but they must be unique.").into());
            }
            seen |= bit(qubit);
            match states.next() {
                Some(&state) => bound.controls = with_control(bound.controls, qubit, state),
                None => bound.qubits.push(qubit),
            }
        }
        Ok(bound)
    }

    pub fn touched(&self) -> u64 {
        mask(&self.qubits) | self.controls.mask
    }

    /// The qubits whose measurement it may not commute with.
    pub fn moved(&self, program: &Program) -> u64 {
        let flipped = |letters: &str, targets| string(letters, targets).x;
        match self.gate {
            Callee::Standard(gate) => match (gate.shape, &self.qubits[gate.num_controls..]) {
                (Signature::Identity(_) | Signature::Phase(_) | Signature::PhaseShift, _) => 0,
                (Signature::Rotation(letters), targets) => flipped(letters, targets),
                (_, targets) => mask(targets),
            },
            Callee::Custom(number) => match &program.gates[number].body {
                Body::Pauli(letters) | Body::Gadget(letters) => flipped(letters, &self.qubits),
                Body::Matrix(Form::Diagonal, _) => 0,
                Body::Matrix(Form::Dense, _) | Body::Calls(_) => mask(&self.qubits),
            },
        }
    }
}

/// Where a shot's gates go.
pub(super) struct Machine<'a> {
    pub program: &'a Program,
    pub parameters: &'a [f64],
    pub register: Option<&'a mut Register>,
    /// The state where there is no register. It means nothing after a gate that is not classical, as in a rehearsal.
    pub basis_state: u64,
    /// Hears the number of steps so far.
    pub report: &'a mut dyn FnMut(u64) -> Result<()>,
    pub steps: u64,
    /// Whether the last error was the program's own, and so belongs to a line of it.
    pub is_fault: bool,
}

impl Machine<'_> {
    #[inline]
    pub fn count_step(&mut self) -> Result<()> {
        self.steps += 1;
        if !self.steps.is_multiple_of(STEPS_PER_REPORT) {
            return Ok(());
        }
        if self.steps > MAX_STEPS {
            return Err(self.fault(invalid!("A shot has exceeded the limit of {MAX_STEPS} steps.")));
        }
        (self.report)(self.steps)
    }

    pub fn fault(&mut self, error: Error) -> Error {
        self.is_fault = true;
        error
    }

    /// Applies `call` where `outer` matches. `inputs` has the shot's variables.
    pub fn apply(&mut self, call: &Bound, outer: Pattern, inputs: &Inputs) -> Result<()> {
        self.raised(call, &call.exponents, joined(outer, call.controls), false, inputs)
    }

    /// Applies the gate of `call`, raised to the last of `exponents`, then to the one before, and so on.
    pub fn raised(
        &mut self,
        call: &Bound,
        exponents: &[f64],
        controls: Pattern,
        inverse: bool,
        inputs: &Inputs,
    ) -> Result<()> {
        let sign = if inverse { -1.0 } else { 1.0 };
        let is_rotation = match call.gate {
            Callee::Standard(gate) => matches!(gate.shape, Signature::Rotation(_) | Signature::PhaseShift),
            Callee::Custom(_) => false,
        };
        match exponents {
            [] => self.once(call, controls, sign, inputs),
            _ if is_rotation && exponents.iter().all(|exponent| exponent.fract() == 0.0) => {
                self.once(call, controls, sign * exponents.iter().product::<f64>(), inputs)
            }
            [exponent, ..] if exponent.abs() > MAX_STEPS as f64 => {
                Err(self.fault(invalid!("The power {exponent:e} exceeds the limit of {MAX_STEPS}.")))
            }
            [exponent, inner @ ..] if power::is_repeated(*exponent, call.qubits.len()) => {
                self.count_step()?;
                (0..exponent.abs() as u64)
                    .try_for_each(|_| self.raised(call, inner, controls, sign * exponent < 0.0, inputs))
            }
            [exponent, inner @ ..] => match power::matrix(self, call, inner, sign * exponent, inputs)? {
                Some(matrix) => {
                    self.emit(|register| apply_matrix(register, controls, &call.qubits, Form::Dense, &matrix))
                }
                None => Ok(()),
            },
        }
    }

    /// `times` is 1 or -1, or any whole number for a rotation.
    fn once(&mut self, call: &Bound, controls: Pattern, times: f64, inputs: &Inputs) -> Result<()> {
        self.count_step()?;
        let angle = call.angles.first().map_or(0.0, |angle| angle * times);
        if !angle.is_finite() {
            return Err(self.fault(invalid!("A power makes the angle {angle}, which is not a finite number.")));
        }
        let (inverse, qubits) = (times < 0.0, &call.qubits[..]);
        let body = match call.gate {
            Callee::Standard(gate) => {
                let (own_controls, targets) = qubits.split_at(gate.num_controls);
                let controls = joined(controls, Pattern::ones(mask(own_controls)));
                if self.register.is_none() {
                    self.permute(call, controls, targets);
                }
                let site = GateSite { controls, targets, inverse };
                return self.emit(|register| site.standard(register, gate.shape, angle, &call.angles));
            }
            Callee::Custom(number) => &self.program.gates[number].body,
        };
        if self.register.is_none() {
            self.permute(call, controls, qubits);
        }
        let site = GateSite { controls, targets: qubits, inverse };
        match body {
            Body::Pauli(letters) => self.emit(|register| site.pauli(register, letters)),
            Body::Gadget(letters) => self.emit(|register| site.rotation(register, letters, angle)),
            Body::Matrix(form, elements) => self.emit(|register| site.matrix(register, *form, elements)),
            Body::Calls(calls) => (0..calls.len()).try_for_each(|number| {
                let inner = &calls[if inverse { calls.len() - 1 - number } else { number }];
                let qubit = |(Wire::Fixed(number) | Wire::Computed(number))| Ok(qubits[number as usize]);
                let inner = match Bound::new(inner, &Inputs { arguments: &call.angles, ..*inputs }, qubit) {
                    Ok(inner) => inner,
                    Err(Halt::Fault(error)) => return Err(self.fault(error)),
                    Err(Halt::Unsettled(_)) => unreachable!("a definition reads no bits"),
                };
                self.raised(&inner, &inner.exponents, joined(controls, inner.controls), inverse, inputs)
            }),
        }
    }

    #[inline]
    pub fn emit(&mut self, action: impl FnOnce(&mut Register) -> Result<()>) -> Result<()> {
        self.register.as_deref_mut().map_or(Ok(()), action)
    }
}

/// Where and which way round one gate acts.
#[derive(Clone, Copy)]
struct GateSite<'a> {
    controls: Pattern,
    targets: &'a [u8],
    inverse: bool,
}

impl GateSite<'_> {
    /// `angle` is the first of `angles`, already turned for an inverse or a power.
    fn standard(self, register: &mut Register, shape: Signature, angle: f64, angles: &[f64]) -> Result<()> {
        let Self { controls, targets, inverse } = self;
        match shape {
            Signature::Identity(_) => Ok(()),
            Signature::Pauli(letters) => self.pauli(register, letters),
            Signature::Rotation(letters) => self.rotation(register, letters, angle),
            Signature::PhaseShift => apply_gate(register, controls, Gate::phase_shift(i32::from(targets[0]), angle)),
            Signature::GlobalPhase => apply_matrix(register, controls, &[], Form::Diagonal, &[C64::cis(angle)]),
            Signature::Phase(factor) => {
                let controls = with_control(controls, targets[0], true);
                GateSite { controls, targets: &[], inverse }.matrix(register, Form::Diagonal, &[factor])
            }
            Signature::Swap => {
                register.queue_constant(Lowered::Op(Op { controls, action: Action::Swap(targets[0], targets[1]) }))
            }
            Signature::Fixed(matrix) => self.matrix(register, Form::Dense, matrix),
            Signature::Angles(_, matrix) => self.matrix(register, Form::Dense, &matrix(angles)),
            Signature::Either(matrices) => [false, true].into_iter().zip(matrices).try_for_each(|(state, matrix)| {
                let controls = with_control(controls, targets[0], state);
                GateSite { controls, targets: &targets[1..], inverse }.matrix(register, Form::Dense, &matrix)
            }),
        }
    }

    fn pauli(self, register: &mut Register, letters: &str) -> Result<()> {
        let action = Action::Pauli { identity: ZERO, term: string(letters, self.targets) };
        register.queue_constant(Lowered::Op(Op { controls: self.controls, action }))
    }

    fn rotation(self, register: &mut Register, letters: &str, angle: f64) -> Result<()> {
        apply_gate(register, self.controls, Gate::gadget(string(letters, self.targets), angle))
    }

    fn matrix(self, register: &mut Register, form: Form, elements: &[C64]) -> Result<()> {
        if !self.inverse {
            return apply_matrix(register, self.controls, self.targets, form, elements);
        }
        let rows = 1 << self.targets.len();
        let mirrored = |index: usize| if form == Form::Dense { index % rows * rows + index / rows } else { index };
        let adjoint = memory::collect((0..elements.len()).map(|index| elements[mirrored(index)].conj()))?;
        apply_matrix(register, self.controls, self.targets, form, &adjoint)
    }
}

/// A narrow matrix keeps double precision whatever the amplitudes have.
fn apply_matrix(
    register: &mut Register,
    controls: Pattern,
    targets: &[u8],
    form: Form,
    elements: &[C64],
) -> Result<()> {
    let action = match form {
        Form::Dense if (1..=MAX_DENSE_TARGETS).contains(&targets.len()) => {
            register.dense(targets.iter().copied().collect(), elements)?
        }
        _ if targets.is_empty() || form == Form::Diagonal && targets.len() <= MAX_DIAGONAL_TARGETS => {
            Action::Diagonal { targets: targets.iter().copied().collect(), entries: elements.into() }
        }
        _ => {
            let stored = memory::collect(elements.iter().copied().map(narrow))?;
            return apply_gate(register, controls, Gate::matrix(&numbers(targets)[..], &(form, &stored[..])));
        }
    };
    register.queue_constant(Lowered::Op(Op { controls, action }))
}

fn apply_gate(register: &mut Register, controls: Pattern, gate: Gate) -> Result<()> {
    let qubits: Numbers = members(controls.mask).map(i32::from).collect();
    let states: Numbers = qubits.iter().map(|qubit| (controls.value >> qubit & 1) as i32).collect();
    register.apply(gate.controlled_by(Controls { qubits: List::Many(&qubits), states: Some(&states) }))
}

pub(super) fn string(letters: &str, targets: &[u8]) -> PauliTerm {
    let on = |wanted: [u8; 2]| {
        letters.bytes().zip(targets).filter(|(letter, _)| wanted.contains(letter)).map(|(_, &qubit)| bit(qubit)).sum()
    };
    pauli::unit(on(*b"XY"), on(*b"ZY"))
}

pub(super) fn numbers(qubits: &[u8]) -> Numbers {
    qubits.iter().copied().map(i32::from).collect()
}

pub(super) fn mask(qubits: &[u8]) -> u64 {
    qubits.iter().fold(0, |mask, &qubit| mask | bit(qubit))
}

pub(super) fn with_control(controls: Pattern, qubit: u8, state: bool) -> Pattern {
    joined(controls, Pattern { mask: bit(qubit), value: u64::from(state) << qubit })
}

fn joined(a: Pattern, b: Pattern) -> Pattern {
    Pattern { mask: a.mask | b.mask, value: a.value | b.value }
}

pub(super) fn require_unique(qubits: &[u8]) -> Result<()> {
    ensure!(mask(qubits).count_ones() as usize == qubits.len(), "The qubits {qubits:?} must be unique.");
    Ok(())
}
