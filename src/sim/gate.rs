//! Gates as the caller describes them, and the one Op that each becomes.

use super::check::{self, Controls, List, in_order};
use super::operators::{Form, Matrix};
use super::{Register, exponential, pauli};
use crate::device::{Operand, WideForm, WideOp};
use crate::ensure;
use crate::error::Result;
use crate::op::{Action, Elements, MAX_DENSE_TARGETS, MAX_DIAGONAL_TARGETS, Op, PauliTerm};
use crate::precision::{Amp, C64, ONE, ZERO, power, widen};
use crate::qubits::{MAX_QUBITS, Pattern, Qubits};
use smallvec::{SmallVec, smallvec};
use std::f64::consts::FRAC_1_SQRT_2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// This Pauli on each of `qubits`.
    fn on(self, qubits: u64) -> PauliTerm {
        pauli::unit(if self == Self::Z { 0 } else { qubits }, if self == Self::X { 0 } else { qubits })
    }
}

/// A gate and its qubits. The register that applies it checks both.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    operation: GateForm<'a>,
    controls: Controls<'a>,
}

#[derive(Clone, Copy)]
enum GateForm<'a> {
    /// A Pauli string, or with an angle θ, exp(-iθ/2 · string).
    String(PauliTerm, Option<C64>),
    On(List<'a>, Targeted<'a>),
}

#[derive(Clone, Copy)]
enum Targeted<'a> {
    /// As [`GateForm::String`], with the same Pauli on each target.
    Paulis(Axis, Option<f64>),
    /// This factor where all targets are 1.
    Phase(C64),
    PhaseShift(f64),
    Rotation(f64, [f64; 3]),
    Swap,
    Constant(&'static [C64]),
    Matrix(&'a dyn Matrix, C64),
}

/// For a gate U(θ), dU/dθ = G·U, where G is the sum of `terms` where `controls` match and zero elsewhere.
#[derive(Clone, Debug)]
pub struct Generator {
    pub controls: Pattern,
    pub terms: SmallVec<[PauliTerm; 3]>,
}

/// A gate that has been checked against a register. Boxing the Op would cost every gate an allocation.
#[allow(clippy::large_enum_variant)]
pub(super) enum Lowered<'a> {
    Op(Op),
    Wide(WideOp<'a>),
    /// exp(i·phase·string), too far from unitary to be one Op.
    Exponential {
        controls: Pattern,
        string: PauliTerm,
        phase: C64,
    },
}

const HALF_TURN: C64 = C64::new(0.0, -0.5);

impl<'a> Gate<'a> {
    fn on(targets: impl Into<List<'a>>, gate: Targeted<'a>) -> Self {
        Self { operation: GateForm::On(targets.into(), gate), controls: Controls::NONE }
    }

    pub fn hadamard(target: i32) -> Self {
        const ROOT: C64 = C64::new(FRAC_1_SQRT_2, 0.0);
        const MATRIX: [C64; 4] = [ROOT, ROOT, ROOT, C64::new(-FRAC_1_SQRT_2, 0.0)];
        Self::on(target, Targeted::Constant(&MATRIX))
    }

    /// X on each target.
    pub fn x(targets: impl Into<List<'a>>) -> Self {
        Self::on(targets, Targeted::Paulis(Axis::X, None))
    }

    pub fn y(target: i32) -> Self {
        Self::on(target, Targeted::Paulis(Axis::Y, None))
    }

    pub fn z(target: i32) -> Self {
        Self::phase_flip(target)
    }

    pub fn s(target: i32) -> Self {
        Self::on(target, Targeted::Phase(C64::I))
    }

    pub fn t(target: i32) -> Self {
        Self::on(target, Targeted::Phase(C64::new(FRAC_1_SQRT_2, FRAC_1_SQRT_2)))
    }

    /// -1 where all targets are 1.
    pub fn phase_flip(targets: impl Into<List<'a>>) -> Self {
        Self::on(targets, Targeted::Phase(C64::new(-1.0, 0.0)))
    }

    /// exp(i·angle) where all targets are 1.
    pub fn phase_shift(targets: impl Into<List<'a>>, angle: impl Into<f64>) -> Self {
        Self::on(targets, Targeted::PhaseShift(angle.into()))
    }

    /// exp(-i·angle/2·P), where P is the product of `axis` on each target.
    pub fn rotate(axis: Axis, targets: impl Into<List<'a>>, angle: impl Into<f64>) -> Self {
        Self::on(targets, Targeted::Paulis(axis, Some(angle.into())))
    }

    /// A rotation about `axis`, whose length does not matter.
    pub fn rotate_around<T: Into<f64>>(axis: [T; 3], target: i32, angle: T) -> Self {
        Self::on(target, Targeted::Rotation(angle.into(), axis.map(T::into)))
    }

    pub fn swap(a: i32, b: i32) -> Self {
        Self::on([a, b], Targeted::Swap)
    }

    pub fn sqrt_swap(a: i32, b: i32) -> Self {
        const MATRIX: [C64; 16] = {
            let (o, stay, cross) = (ZERO, C64::new(0.5, 0.5), C64::new(0.5, -0.5));
            [ONE, o, o, o, o, stay, cross, o, o, cross, stay, o, o, o, o, ONE]
        };
        Self::on([a, b], Targeted::Constant(&MATRIX))
    }

    /// The Hermitian string of `string`, whose weight is ignored.
    pub fn pauli(string: PauliTerm) -> Self {
        Self { operation: GateForm::String(string, None), controls: Controls::NONE }
    }

    /// exp(-i·angle/2·P) for the Hermitian string P of `string`.
    pub fn gadget(string: PauliTerm, angle: impl Into<C64>) -> Self {
        Self { operation: GateForm::String(string, Some(angle.into())), controls: Controls::NONE }
    }

    /// The first target is the lowest bit of a row or column number.
    pub fn matrix(targets: impl Into<List<'a>>, matrix: &'a dyn Matrix) -> Self {
        Self::power(targets, matrix, ONE)
    }

    /// A diagonal matrix with each element raised to `exponent`.
    pub fn power(targets: impl Into<List<'a>>, diagonal: &'a dyn Matrix, exponent: C64) -> Self {
        Self::on(targets, Targeted::Matrix(diagonal, exponent))
    }

    /// As [`Self::power`], on all of a register's qubits.
    pub fn on_all(register: &Register, diagonal: &'a dyn Matrix, exponent: C64) -> Result<Self> {
        register.require_size(diagonal.size().checked_ilog2().unwrap_or(0))?;
        Ok(Self::power(register.all_qubits(), diagonal, exponent))
    }

    pub fn controlled_by(self, controls: impl Into<Controls<'a>>) -> Self {
        Self { controls: controls.into(), ..self }
    }

    #[inline]
    pub(super) fn require_unitary(&self) -> Result<()> {
        let (number, what) = match self.operation {
            GateForm::On(_, Targeted::Matrix(matrix, exponent)) => {
                matrix.require_unitary().map(|()| (exponent, "exponent"))?
            }
            GateForm::String(_, Some(angle)) => (angle, "angle"),
            _ => return Ok(()),
        };
        ensure!(
            check::negligible(number.im.abs()),
            "The {what} was not approximately real ({number}), so the operator is not unitary."
        );
        Ok(())
    }

    // Each arm builds its Op where it is returned: a copy of what has only just been written stalls the processor.
    #[inline(always)]
    pub(super) fn lower(&self, register: &Register) -> Result<Lowered<'a>> {
        let controls = register.controls(self.controls)?;
        let (targets, gate): (&[i32], _) = match &self.operation {
            GateForm::On(targets, gate) => (targets, gate),
            &GateForm::String(string, angle) => {
                register.require_paulis(&[string], controls)?;
                let string = pauli::unit(string.x, string.z);
                return Ok(match angle {
                    Some(angle) => Lowered::exponential(controls, string, check::finite(angle, "angle")? * -0.5),
                    None => Lowered::Op(Op { controls, action: Action::Pauli { identity: ZERO, term: string } }),
                });
            }
        };
        let mask = register.target_set(targets)?;
        let shared = mask & controls.mask;
        ensure!(shared == 0, "A qubit appeared among both the control and target qubits: {}.", shared.ilog2());

        let all_ones = controls.and(Pattern::ones(mask));
        match *gate {
            Targeted::Paulis(axis, None) => {
                Ok(Lowered::Op(Op { controls, action: Action::Pauli { identity: ZERO, term: axis.on(mask) } }))
            }
            Targeted::Paulis(axis, Some(angle)) => {
                let phase = C64::from(check::finite(angle, "angle")? * -0.5);
                Ok(Lowered::Op(Op { controls, action: exponential::one_action(axis.on(mask), phase) }))
            }
            Targeted::Phase(factor) => Ok(Lowered::Op(Op { controls: all_ones, action: Action::scaling(factor) })),
            Targeted::PhaseShift(angle) => {
                let factor = C64::cis(check::finite(angle, "angle")?);
                Ok(Lowered::Op(Op { controls: all_ones, action: Action::scaling(factor) }))
            }
            Targeted::Rotation(angle, axis) => {
                let (sin, cos) = (check::finite(angle, "angle")? / 2.0).sin_cos();
                let [x, y, z] = direction(axis)?.map(|component| component * sin);
                let matrix = [C64::new(cos, -z), C64::new(-y, -x), C64::new(y, -x), C64::new(cos, z)];
                Ok(Lowered::Op(Op { controls, action: Action::on_one(targets[0] as u8, matrix) }))
            }
            Targeted::Swap => {
                Ok(Lowered::Op(Op { controls, action: Action::Swap(targets[0] as u8, targets[1] as u8) }))
            }
            Targeted::Constant(&[a, b, c, d]) => {
                Ok(Lowered::Op(Op { controls, action: Action::on_one(targets[0] as u8, [a, b, c, d]) }))
            }
            Targeted::Constant(matrix) => {
                Ok(Lowered::Op(Op { controls, action: register.dense(in_order(targets), matrix)? }))
            }
            Targeted::Matrix(matrix, exponent) => {
                register.lower_matrix(controls, targets.iter().map(|&target| target as u8), matrix, exponent)
            }
        }
    }

    /// The generator of a gate with an angle, given the Op that it became.
    pub(super) fn generator(&self, op: &Op) -> Result<Option<Generator>> {
        let scaled = |term: PauliTerm, by: C64| PauliTerm { coefficient: term.coefficient * by, ..term };
        let targets = op.touched() & !op.controls.mask;
        let terms = match self.operation {
            GateForm::String(string, Some(_)) => smallvec![scaled(pauli::unit(string.x, string.z), HALF_TURN)],
            GateForm::On(_, Targeted::Paulis(axis, Some(_))) => smallvec![scaled(axis.on(targets), HALF_TURN)],
            GateForm::On(_, Targeted::PhaseShift(_)) => smallvec![scaled(pauli::unit(0, 0), C64::I)],
            GateForm::On(_, Targeted::Rotation(_, axis)) => {
                std::iter::zip([Axis::X, Axis::Y, Axis::Z], direction(axis)?)
                    .map(|(axis, component)| scaled(axis.on(targets), HALF_TURN * component))
                    .collect()
            }
            _ => return Ok(None),
        };
        Ok(Some(Generator { controls: op.controls, terms }))
    }
}

impl Lowered<'_> {
    /// exp(i·phase·P) for a Hermitian string P.
    #[inline]
    pub(super) fn exponential(controls: Pattern, string: PauliTerm, phase: C64) -> Self {
        match exponential::is_mild(phase) {
            true => Self::Op(Op { controls, action: exponential::one_action(string, phase) }),
            false => Self::Exponential { controls, string, phase },
        }
    }
}

fn direction(axis @ [x, y, z]: [f64; 3]) -> Result<[f64; 3]> {
    let length = x.hypot(y).hypot(z);
    ensure!(check::significant(length), "Invalid axis ({x}, {y}, {z}): it must be finite and not the zero vector.");
    Ok(axis.map(|component| component / length))
}

impl Register {
    /// From 0 up.
    pub fn all_qubits(&self) -> &'static [i32] {
        static QUBITS: [i32; MAX_QUBITS] = {
            let (mut qubits, mut i) = ([0; MAX_QUBITS], 0);
            while i < MAX_QUBITS {
                qubits[i] = i as i32;
                i += 1;
            }
            qubits
        };
        &QUBITS[..self.num_qubits() as usize]
    }

    #[inline]
    pub(super) fn dense(&self, targets: Qubits, matrix: &[C64]) -> Result<Action> {
        self.require_room_to_mix(targets.len())?;
        Ok(Action::Dense { targets: targets.resized(), matrix: Elements::from_slice(matrix) })
    }

    /// An Op that owns a copy of a small matrix, or else one that borrows it.
    pub(super) fn lower_matrix<'a>(
        &self,
        controls: Pattern,
        mut targets: impl ExactSizeIterator<Item = u8>,
        matrix: &'a dyn Matrix,
        exponent: C64,
    ) -> Result<Lowered<'a>> {
        let (count, size, is_dense) = (targets.len(), matrix.size(), matrix.form() == Form::Dense);
        ensure!(
            size == 1_u64.unbounded_shl((count as u32) << u32::from(is_dense)),
            "The matrix has an inconsistent size: it has {} rows, but {count} targets need 2^{count}.",
            if is_dense { size.isqrt() } else { size }
        );
        ensure!(!is_dense || exponent == ONE, "Only a diagonal matrix can be raised to a power.");
        matrix.require_finite_power(check::finite(exponent, "exponent")?)?;
        if is_dense {
            self.require_room_to_mix(count)?;
        }
        let elements = matrix.elements();
        if let (1, &[a, b, c, d]) = (count, elements)
            && let Some(target) = targets.next()
        {
            return Ok(Lowered::Op(Op { controls, action: Action::on_one(target, [a, b, c, d].map(widen)) }));
        }
        if elements.len() as u64 == size && count <= if is_dense { MAX_DENSE_TARGETS } else { MAX_DIAGONAL_TARGETS } {
            let mut owned = Elements::from_elem(ZERO, elements.len());
            owned.iter_mut().zip(elements).for_each(|(to, &from)| *to = widen(from));
            if exponent != ONE {
                owned.iter_mut().for_each(|element| *element = power(*element, exponent));
            }
            let targets = targets.collect();
            let action = match is_dense {
                true => Action::Dense { targets, matrix: owned },
                false => Action::Diagonal { targets, entries: owned },
            };
            return Ok(Lowered::Op(Op { controls, action }));
        }
        let form = if is_dense { WideForm::Dense { transpose: false } } else { WideForm::Diagonal { exponent } };
        Ok(Lowered::Wide(WideOp {
            controls,
            targets: targets.collect(),
            elements: self.borrow(matrix)?,
            form,
            conjugate: false,
        }))
    }

    /// A matrix's elements in a form that this register's device can read.
    pub(super) fn borrow<'a>(&self, matrix: &'a dyn Matrix) -> Result<Operand<'a>> {
        if matrix.elements().len() as u64 == matrix.size() || self.deployment().distributed {
            return Ok(matrix.operand(self.place()));
        }
        crate::sys::memory::require(u128::from(matrix.size()) * size_of::<Amp>() as u128)?;
        Ok(Operand::host(super::ranks::concatenate(matrix.elements())?))
    }

    #[inline]
    fn require_room_to_mix(&self, count: usize) -> Result<()> {
        let local = self.storage().split.local_qubits;
        ensure!(
            count <= local.max(1) as usize,
            "With 2^{local} amplitudes, each node's communication buffer cannot simultaneously store the 2^{count} \
             remote amplitudes that this operator mixes. Use fewer nodes."
        );
        Ok(())
    }
}
