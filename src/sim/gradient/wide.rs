//! Recorded gates whose elements are borrowed, and so must be copied.

use super::inverse::{adjoint_undoes, invert};
use crate::device::{Amps, Device, Operand, Reduction, WideForm, WideOp};
use crate::engine;
use crate::error::Result;
use crate::precision::{Amp, C64, ONE, ZERO, narrow, widen};
use crate::qubits::{Pattern, Qubits};
use crate::sim::{Deployment, ranks};
use crate::sys::memory;

/// A gate shares the copy of its elements with any of this many before it that has the same.
const NUM_COMPARED: usize = 4;

#[derive(Default)]
pub struct WideGates {
    gates: Vec<WideGate>,
    matrices: Vec<KeptMatrix>,
}

struct WideGate {
    controls: Pattern,
    targets: Qubits,
    form: WideForm,
    conjugate: bool,
    matrix: usize,
}

struct KeptMatrix {
    deployment: Deployment,
    is_dense: bool,
    elements: Box<dyn Device>,
    /// Of a dense matrix that is not quite unitary.
    inverse: Option<Vec<Amp>>,
}

impl WideGates {
    /// Gives the gate's number, and whether it needs an inverse that is not its adjoint.
    pub fn push(&mut self, op: &WideOp, threaded: bool) -> Result<(usize, bool)> {
        let &WideOp { controls, targets, form, conjugate, ref elements } = op;
        let matrix = self.keep(elements, matches!(form, WideForm::Dense { .. }), threaded)?;
        memory::push(&mut self.gates, WideGate { controls, targets, form, conjugate, matrix })?;
        Ok((self.gates.len() - 1, self.matrices[matrix].inverse.is_some()))
    }

    /// The number of a copy of `elements`, which the caller may change once the gate has run.
    fn keep(&mut self, elements: &Operand, is_dense: bool, threaded: bool) -> Result<usize> {
        let (gpu, distributed) = (matches!(elements.amps, Amps::Gpu(_)), elements.local_qubits() < elements.num_qubits);
        let deployment = Deployment { threaded, gpu, distributed };
        for (number, kept) in self.matrices.iter_mut().enumerate().rev().take(NUM_COMPARED) {
            if (kept.deployment, kept.is_dense, kept.elements.num_qubits())
                == (deployment, is_dense, elements.num_qubits)
                && kept.elements.sum(Reduction::Distance(ONE, elements))? == ZERO
            {
                return Ok(number);
            }
        }
        let mut copy = deployment.allocate(elements.num_qubits)?;
        copy.copy_from(elements)?;
        let inverse = if is_dense { ranks::agree(inverse_unless_unitary(&mut *copy))? } else { None };
        self.matrices.push(KeptMatrix { deployment, is_dense, elements: copy, inverse });
        Ok(self.matrices.len() - 1)
    }

    /// Applies a gate's inverse to the state ψ, or its adjoint to the image λ.
    pub fn undo(&mut self, number: usize, half: &mut dyn Device, is_image: bool) -> Result<()> {
        let WideGate { controls, targets, form, conjugate, matrix } = self.gates[number];
        let KeptMatrix { elements, inverse, .. } = &mut self.matrices[matrix];
        let elements = elements.lend(half.storage().place)?;
        let (elements, form, conjugate) = match (form, inverse.as_deref()) {
            (WideForm::Diagonal { .. }, _) if is_image => (elements, form, !conjugate),
            (WideForm::Diagonal { exponent }, _) => (elements, WideForm::Diagonal { exponent: -exponent }, conjugate),
            (_, Some(inverse)) if !is_image => (Operand::host(inverse), form, conjugate),
            (WideForm::Dense { transpose }, _) => (elements, WideForm::Dense { transpose: !transpose }, !conjugate),
        };
        engine::apply_wide(half, &WideOp { controls, targets, elements, form, conjugate })?;
        half.finish()
    }
}

/// Inverting takes cubic time, so first see whether U†U changes one arbitrary vector.
fn inverse_unless_unitary(elements: &mut dyn Device) -> Result<Option<Vec<Amp>>> {
    let mut matrix = memory::filled(Amp::ZERO, 1 << elements.num_qubits())?;
    elements.get(0, &mut matrix)?;
    let size = matrix.len().isqrt();
    let probe: Vec<C64> = (0..size).map(|i| C64::cis((i * i) as f64)).collect();
    let mut change: Vec<C64> = probe.iter().map(|entry| -entry).collect();
    for row in matrix.chunks_exact(size) {
        let image: C64 = row.iter().zip(&probe).map(|(&element, entry)| widen(element) * entry).sum();
        change.iter_mut().zip(row).for_each(|(entry, &element)| *entry += widen(element).conj() * image);
    }
    if adjoint_undoes((change.iter().map(C64::norm_sqr).sum::<f64>() / size as f64).sqrt())? {
        return Ok(None);
    }
    let mut inverse = memory::collect(matrix.iter().copied().map(widen))?;
    invert(&mut inverse);
    matrix.iter_mut().zip(inverse).for_each(|(element, inverse)| *element = narrow(inverse));
    Ok(Some(matrix))
}
