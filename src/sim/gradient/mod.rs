//! Gradients of a recorded circuit, by the adjoint method.

mod fingerprint;
mod inverse;
mod recording;
mod schedule;
mod strings;
mod wide;

pub(super) use recording::Recording;

use super::sparse::SparseMatrix;
use super::{Register, ranks};
use crate::device::{Assignment, Device, Fill, Operand, Reduction};
use crate::error::Result;
use crate::op::{Action, Op, PauliTerm};
use crate::precision::{ONE, ZERO};
use crate::qubits::{Pattern, bit};
use crate::{engine, invalid};
use schedule::{BackwardStep, Schedule};
use std::borrow::Cow;

/// The observables of a Jacobian share this much of the schedule. The rest is made again for each.
const SHARED_BYTES: usize = 4 << 20;

/// A Hermitian operator.
#[derive(Clone, Copy)]
pub enum Observable<'a> {
    Sum(&'a [PauliTerm]),
    Sparse(&'a SparseMatrix),
}

/// An expectation, and its derivative by each recorded angle.
pub type Gradient = (f64, Vec<f64>);

impl Register {
    /// The gradient of each observable: a Jacobian. This takes two states more.
    pub fn differentiate(&mut self, observables: &[Observable]) -> Result<Vec<Gradient>> {
        self.differentiate_rows(observables.iter().map(|&observable| [(1.0, observable)]))
    }

    /// The gradient of a weighted sum of observables: a vector-Jacobian product, for the cost of one gradient.
    pub fn differentiate_weighted(&mut self, terms: &[(f64, Observable)]) -> Result<Gradient> {
        self.differentiate_rows([terms].into_iter()).map(|mut rows| rows.remove(0))
    }

    fn differentiate_rows<'a>(
        &mut self,
        rows: impl ExactSizeIterator<Item: AsRef<[(f64, Observable<'a>)]>>,
    ) -> Result<Vec<Gradient>> {
        self.catch_up()?;
        let Some(mut recording) = self.recording.take() else {
            return Err(invalid!("This Qureg has no recording. Call startRecordingQureg before applying the gates."));
        };
        let result = recording.require_whole().and_then(|()| differentiate(self, &mut recording, rows));
        self.recording = Some(recording);
        result
    }
}

fn differentiate<'a>(
    register: &mut Register,
    recording: &mut Recording,
    rows: impl ExactSizeIterator<Item: AsRef<[(f64, Observable<'a>)]>>,
) -> Result<Vec<Gradient>> {
    let Recording { entries, num_angles, wide_gates, anchor, tolerance, .. } = recording;
    let (num_qubits, storage) = (register.num_qubits(), *register.storage());
    // A GPU runs the circuit while the host plans and allocates.
    register.flush()?;
    ranks::world().require::<f64>(rows.len().saturating_mul(*num_angles + size_of::<Gradient>()))?;
    let mut gradients = vec![(0.0, vec![0.0; *num_angles]); rows.len()];
    // The extra qubit is the top one within a rank, so no pair of amplitudes is split between ranks.
    let extra = storage.split.local_qubits as u8;
    let mut unshared = Schedule::new(entries, anchor.map(|(position, _)| position), num_qubits, extra);
    let (mut shared, mut shared_bytes) = (Vec::new(), 0);
    while let Some(step) = (shared_bytes < SHARED_BYTES).then(|| unshared.next()).flatten() {
        shared_bytes += step.bytes();
        shared.push(step);
    }
    let mut pair = StateAndImage { device: register.deployment().allocate(num_qubits + 1)?, extra, has_image: true };
    let state = register.lend(storage.place)?;

    let mut unchecked = anchor.map(|(_, fingerprint)| fingerprint);
    for (row, (expectation, gradient)) in rows.zip(&mut gradients) {
        *expectation = pair.set(&state, row.as_ref())?;
        for step in shared.iter().map(Cow::Borrowed).chain(unshared.clone().map(Cow::Owned)) {
            match &*step {
                BackwardStep::Read(sums) => {
                    let values = pair.device.expectations(&sums.iter().map(|(_, sum)| &sum[..]).collect::<Vec<_>>())?;
                    sums.iter().zip(values).for_each(|((angle, _), value)| gradient[*angle] += value.re);
                }
                BackwardStep::Apply(ops) => pair.apply(ops)?,
                BackwardStep::UndoWide(number) => {
                    for &is_image in &[false, true][..1 + usize::from(pair.has_image)] {
                        pair.on_half(is_image, |half| wide_gates.undo(*number, half, is_image))?;
                    }
                }
                BackwardStep::Check => {
                    if let Some(fingerprint) = unchecked.take() {
                        pair.on_half(false, |state| fingerprint.require_in(state, *tolerance))?;
                    }
                }
                BackwardStep::DoneReading if unchecked.is_none() => break,
                BackwardStep::DoneReading => pair.has_image = false,
            }
        }
    }
    Ok(gradients)
}

/// The state ψ and its image λ, as the lower and upper halves of one state.
struct StateAndImage {
    device: Box<dyn Device>,
    /// The qubit that tells them apart.
    extra: u8,
    /// Whether λ is still needed.
    has_image: bool,
}

impl StateAndImage {
    /// Sets ψ to `state`, and λ to Hψ for the weighted sum H of `terms`. Gives ⟨ψ|H|ψ⟩.
    fn set(&mut self, state: &Operand, terms: &[(f64, Observable)]) -> Result<f64> {
        self.has_image = true;
        self.on_half(true, |image| image.fill(&Fill::Constant(ZERO)))?;
        let mut strings = Vec::new();
        for (number, &(weight, observable)) in terms.iter().enumerate() {
            match observable {
                Observable::Sum(sum) => {
                    ranks::world().require::<PauliTerm>(2 * (strings.len() + sum.len()))?;
                    strings
                        .extend(sum.iter().map(|term| PauliTerm { coefficient: weight * term.coefficient, ..*term }));
                }
                Observable::Sparse(matrix) if number == 0 && weight == 1.0 => {
                    self.on_half(true, |image| matrix.complete_image(image, state))?;
                }
                // The product is made in the lower half, and added to the upper by a matrix on the extra qubit.
                Observable::Sparse(matrix) => {
                    self.on_half(false, |spare| {
                        spare.fill(&Fill::Constant(ZERO))?;
                        matrix.complete_image(spare, state)
                    })?;
                    let (targets, matrix) =
                        ([self.extra].into_iter().collect(), [ONE, ZERO, weight.into(), ONE].into());
                    engine::apply(&mut *self.device, &[Action::Dense { targets, matrix }.into()])?;
                }
            }
        }
        self.on_half(false, |lower| lower.copy_from(state))?;
        self.on_half(true, |image| {
            if !strings.is_empty() {
                image.assign(Assignment::AddImage(state, &strings))?;
            }
            Ok(image.sum(Reduction::Overlap(state))?.re)
        })
    }

    fn apply(&mut self, ops: &[Op]) -> Result<()> {
        if self.has_image {
            return engine::apply(&mut *self.device, ops);
        }
        let (lower, extra) = (Pattern { mask: bit(self.extra), value: 0 }, self.extra);
        let on_state = |op: &Op| Some(op.clone().given(lower)?.relabelled(|qubit| qubit - u8::from(qubit > extra)));
        let ops: Vec<Op> = ops.iter().filter_map(on_state).collect();
        self.on_half(false, |state| engine::apply(state, &ops))
    }

    fn on_half<T>(&mut self, upper: bool, work: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
        work(&mut *self.device.half(upper)?)
    }
}
