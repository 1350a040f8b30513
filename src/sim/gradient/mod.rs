//! Gradients of a recorded circuit, by the adjoint method.

mod schedule;

use super::sparse::{SparseMatrix, norm_squared};
use super::{Deployment, Generator, Register, settings};
use crate::device::{Amps, Assignment, Device, Fill, Operand, Reduction, WideForm, WideOp};
use crate::engine;
use crate::error::Result;
use crate::op::{Action, Op, PauliTerm};
use crate::precision::{C64, ONE, Real, ZERO, widen_real};
use crate::qubits::{Pattern, Qubits, odd};
use crate::sys::memory;
use crate::{ensure, invalid};
use schedule::{Step, schedule};

/// A wide gate shares the copy of its elements with any of this many before it that has the same.
const NUM_COMPARED_COPIES: usize = 4;

/// Hears of every change to a register before it is made. An error refuses the change.
pub struct Recording {
    phase: Phase,
    threaded: bool,
    /// From the first gate with an angle. Those before it are never undone.
    entries: Vec<Entry>,
    num_angles: usize,
    wide_gates: Vec<WideGate>,
    copies: Vec<(Deployment, Box<dyn Device>)>,
}

enum Phase {
    Active,
    Stopped,
    /// What changed the state after the recording stopped.
    Outdated(String),
}

#[allow(clippy::large_enum_variant, reason = "wide gates are rare")]
enum Entry {
    Narrow { op: Op, angle: Option<(usize, Generator)> },
    Wide(usize),
}

struct WideGate {
    controls: Pattern,
    targets: Qubits,
    form: WideForm,
    conjugate: bool,
    copy: usize,
}

/// A Hermitian operator.
#[derive(Clone, Copy)]
pub enum Observable<'a> {
    Sum(&'a [PauliTerm]),
    Sparse(&'a SparseMatrix),
}

impl Recording {
    /// A unitary, with its generator if it has an angle.
    pub fn offer(&mut self, op: &Op, generator: Option<&Generator>) -> Result<()> {
        if !matches!(self.phase, Phase::Active) {
            return self.interrupt("a gate");
        }
        if self.num_angles == 0 && generator.is_none() {
            return Ok(());
        }
        // Validation may be off, and only a unitary is undone by its adjoint.
        if !is_unitary(&op.action) {
            return self.interrupt("a gate that is not unitary");
        }
        if self.entries.len() == self.entries.capacity() && self.entries.len() >= 1 << 16 {
            memory::require(size_of_val(&self.entries[..]) as u128)?;
        }
        let angle = generator.map(|generator| (self.num_angles, generator.clone()));
        self.num_angles += usize::from(angle.is_some());
        self.entries.push(Entry::Narrow { op: op.clone(), angle });
        Ok(())
    }

    /// A unitary too wide for an [`Op`].
    pub fn offer_wide(&mut self, op: &WideOp) -> Result<()> {
        if !matches!(self.phase, Phase::Active) {
            return self.interrupt("a gate");
        }
        if self.num_angles > 0 {
            let (WideOp { controls, targets, form, conjugate, .. }, copy) = (op.clone(), self.copy(&op.elements)?);
            self.entries.push(Entry::Wide(self.wide_gates.len()));
            self.wide_gates.push(WideGate { controls, targets, form, conjugate, copy });
        }
        Ok(())
    }

    /// Any other change. `what` is a noun phrase such as "a measurement".
    pub fn interrupt(&mut self, what: &str) -> Result<()> {
        match self.phase {
            Phase::Active => Err(invalid!(
                "This Qureg is being recorded, and a gradient cannot pass through {what}. Only unitary gates are \
                 allowed until stopRecordingQureg."
            )),
            Phase::Stopped => {
                (self.entries, self.wide_gates, self.copies) = Default::default();
                self.phase = Phase::Outdated(what.into());
                Ok(())
            }
            Phase::Outdated(_) => Ok(()),
        }
    }

    /// The number of a copy of `elements`, which the caller may change once the gate has run.
    fn copy(&mut self, elements: &Operand) -> Result<usize> {
        let (gpu, distributed) = (matches!(elements.amps, Amps::Gpu(_)), elements.local_qubits() < elements.num_qubits);
        let deployment = Deployment { threaded: self.threaded, gpu, distributed };
        for (number, (kind, copy)) in self.copies.iter_mut().enumerate().rev().take(NUM_COMPARED_COPIES) {
            if (*kind, copy.num_qubits()) == (deployment, elements.num_qubits)
                && copy.sum(Reduction::Distance(ONE, elements))? == ZERO
            {
                return Ok(number);
            }
        }
        let mut copy = deployment.allocate(elements.num_qubits)?;
        copy.copy_from(elements)?;
        self.copies.push((deployment, copy));
        Ok(self.copies.len() - 1)
    }

    fn differentiate(&mut self, register: &mut Register, observables: &[Observable]) -> Result<Vec<(f64, Vec<f64>)>> {
        let (num_qubits, storage) = (register.num_qubits(), *register.storage());
        // A GPU runs the circuit while the host plans and allocates.
        register.flush()?;
        // The extra qubit is the top one within a rank, so no pair of amplitudes is split between ranks.
        let steps = schedule(&self.entries, num_qubits, storage.split.local_qubits as u8);
        let mut pair = register.deployment().allocate(num_qubits + 1)?;
        let state = register.lend(storage.place)?;
        let each = |observable: &Observable| {
            let mut lower = pair.half(false)?;
            lower.copy_from(&state).and_then(|()| lower.finish())?;
            drop(lower);
            let expectation = observable.set_to_image(&mut *pair.half(true)?, &state)?;
            let mut gradient = vec![0.0; self.num_angles];
            steps.iter().try_for_each(|step| self.take(step, &mut *pair, &mut gradient))?;
            Ok((expectation, gradient))
        };
        observables.iter().map(each).collect()
    }

    fn take(&mut self, step: &Step, pair: &mut dyn Device, gradient: &mut [f64]) -> Result<()> {
        match step {
            Step::Read(sums) => {
                let values = pair.expectations(&sums.iter().map(|(_, sum)| &sum[..]).collect::<Vec<_>>())?;
                sums.iter().zip(values).for_each(|((angle, _), value)| gradient[*angle] += value.re);
                Ok(())
            }
            Step::Apply(ops) => engine::apply(pair, ops),
            Step::UndoWide(number) => {
                let WideGate { controls, targets, form, conjugate, copy } = self.wide_gates[*number];
                let form = match form {
                    WideForm::Dense { transpose } => WideForm::Dense { transpose: !transpose },
                    diagonal => diagonal,
                };
                let elements = self.copies[copy].1.lend(pair.storage().place)?;
                let inverse = WideOp { controls, targets, elements, form, conjugate: !conjugate };
                [false, true].into_iter().try_for_each(|upper| undo_wide(&mut *pair.half(upper)?, &inverse))
            }
        }
    }
}

impl Observable<'_> {
    /// Sets `image` to this applied to `state`, and returns the expectation.
    fn set_to_image(self, image: &mut dyn Device, state: &Operand) -> Result<f64> {
        image.fill(&Fill::Constant(ZERO))?;
        match self {
            Self::Sum(terms) => image.assign(Assignment::AddImage(state, terms))?,
            Self::Sparse(matrix) => matrix.complete_image(image, state)?,
        }
        Ok(image.sum(Reduction::Overlap(state))?.re)
    }
}

/// How far a recorded gate may be from unitary.
fn margin() -> f64 {
    settings::epsilon().max(widen_real(Real::EPSILON).sqrt())
}

/// A wide matrix that validation did not check is caught here by its effect on the norm.
fn undo_wide(state: &mut dyn Device, inverse: &WideOp) -> Result<()> {
    if settings::tolerance().is_some() {
        return engine::apply_wide(state, inverse).and_then(|()| state.finish());
    }
    let before = norm_squared(state)?;
    engine::apply_wide(state, inverse)?;
    let kept = (norm_squared(state)? - before).abs() <= margin() * before;
    ensure!(kept, "A recorded matrix on {} qubits is not unitary, so it has no gradient.", inverse.targets.len());
    Ok(())
}

fn is_unitary(action: &Action) -> bool {
    let margin = margin();
    let near = |value: C64, wanted: bool| (value - f64::from(u8::from(wanted))).norm_sqr() <= margin * margin;
    let is_phase = |value: C64| near(value.norm_sqr().into(), true);
    match action {
        Action::Dense { targets, matrix } => {
            let rows = || matrix.chunks(1 << targets.len()).enumerate();
            let overlap = |a: &[C64], b: &[C64]| a.iter().zip(b).map(|(a, b)| a * b.conj()).sum();
            rows().all(|(i, a)| rows().skip(i).all(|(j, b)| near(overlap(a, b), i == j)))
        }
        Action::Diagonal { entries, .. } => entries.iter().copied().all(is_phase),
        Action::Pauli { identity, term } => {
            let eigenvalue = term.coefficient * if odd(term.x & term.z) { C64::I } else { ONE };
            is_phase(identity + eigenvalue) && (term.x | term.z == 0 || is_phase(identity - eigenvalue))
        }
        Action::Swap(..) => true,
    }
}

impl Register {
    /// Forgets any earlier recording, even one that was not stopped.
    pub fn start_recording(&mut self) -> Result<()> {
        ensure!(!self.is_density(), "A density matrix cannot be recorded: gradients need a statevector Qureg.");
        self.require_intact()?;
        self.recording = Some(Box::new(Recording {
            phase: Phase::Active,
            threaded: self.deployment().threaded,
            entries: Vec::new(),
            num_angles: 0,
            wide_gates: Vec::new(),
            copies: Vec::new(),
        }));
        Ok(())
    }

    pub fn stop_recording(&mut self) -> Result<()> {
        let recording = self.recording.as_mut().filter(|recording| matches!(recording.phase, Phase::Active));
        recording.ok_or_else(|| invalid!("This Qureg is not being recorded. Call startRecordingQureg first."))?.phase =
            Phase::Stopped;
        Ok(())
    }

    pub fn num_recorded_angles(&self) -> usize {
        self.recording.as_ref().map_or(0, |recording| recording.num_angles)
    }

    /// Each observable's expectation, and its derivative by each recorded angle. This takes two states more.
    pub fn differentiate(&mut self, observables: &[Observable]) -> Result<Vec<(f64, Vec<f64>)>> {
        let Some(mut recording) = self.recording.take() else {
            return Err(invalid!("This Qureg has no recording. Call startRecordingQureg before applying the gates."));
        };
        let result = match &recording.phase {
            Phase::Outdated(what) => Err(invalid!(
                "This Qureg was changed by {what} after stopRecordingQureg, so its recording no longer ends in its \
                 state. Calculate the gradient first, or record again."
            )),
            _ => recording.differentiate(self, observables),
        };
        self.recording = Some(recording);
        result
    }
}
