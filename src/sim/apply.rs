//! Applying gates to a state vector, or to either side of a density matrix.

use super::gate::{Gate, Lowered};
use super::{Register, exponential};
use crate::device::{WideForm, WideOp};
use crate::engine;
use crate::error::Result;
use crate::op::{Action, Op};
use crate::qubits::Pattern;
use std::f64::consts::PI;

/// Where an operator M stands. A state vector has only a left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Mρ
    Left,
    /// ρM
    Right,
    /// MρM†
    Both,
}

impl Register {
    /// Applies a unitary gate.
    pub fn apply(&mut self, gate: Gate) -> Result<()> {
        self.queue_gate(gate)?;
        self.end_call()
    }

    /// Multiplies by an operator, which need not be unitary.
    pub fn multiply(&mut self, side: Side, operator: Gate) -> Result<()> {
        self.require_side(side)?;
        let lowered = operator.lower(self)?;
        self.begin_multiplication("a multiplication")?;
        self.act(side, lowered)?;
        self.end_call()
    }

    /// The quantum Fourier transform, or its inverse, with the first target as the lowest bit.
    pub fn fourier_transform(&mut self, targets: &[i32], inverse: bool) -> Result<()> {
        let count = self.targets(targets)?.len();
        let half_turn = if inverse { -PI } else { PI };
        let mut gates = Vec::new();
        for high in (0..count).rev() {
            gates.push(Gate::hadamard(targets[high]));
            let angle = |low: usize| half_turn / (1_u64 << (high - low)) as f64;
            gates.extend((0..high).rev().map(|low| Gate::phase_shift([targets[high], targets[low]], angle(low))));
        }
        gates.extend((0..count / 2).map(|low| Gate::swap(targets[low], targets[count - 1 - low])));
        if inverse {
            gates.reverse();
        }
        // The one gate that can be refused, so that none is queued unless all are.
        Gate::hadamard(targets[0]).lower(self)?;
        self.reserve_recording(gates.len())?;
        for gate in gates {
            self.queue_constant(gate.lower(self)?)?;
        }
        self.end_call()
    }

    #[inline]
    fn queue_gate(&mut self, gate: Gate) -> Result<()> {
        let lowered = gate.lower(self)?;
        gate.require_unitary()?;
        self.require_intact()?;
        if self.recording.is_none() {
            return self.act(Side::Both, lowered);
        }
        let generator = if let Lowered::Op(op) = &lowered { gate.generator(op)? } else { None };
        self.act_and_record(lowered, generator)
    }

    /// Queues a unitary that is part of a larger call, and so has no angle of its own. Others may have gone before it,
    /// so a refusal loses the state: first call [`Self::reserve_recording`].
    pub(super) fn queue_constant(&mut self, lowered: Lowered) -> Result<()> {
        self.require_intact()?;
        self.act_and_record(lowered, None).map_err(|error| self.lose(error))
    }

    pub(super) fn require_side(&self, side: Side) -> Result<()> {
        if side == Side::Right { self.require_density_matrix() } else { Ok(()) }
    }

    // On a few qubits, each copy of an Op from one call to the next shows in the time of a gate.
    #[inline(always)]
    pub(super) fn act(&mut self, side: Side, lowered: Lowered) -> Result<()> {
        match lowered {
            Lowered::Op(op) if !self.is_density() => self.enqueue(op),
            lowered => self.act_on_sides(side, lowered),
        }
    }

    /// Right-multiplying by M applies Mᵀ to the column qubits, so M† there is the conjugate of M.
    fn act_on_sides(&mut self, side: Side, lowered: Lowered) -> Result<()> {
        let side = if self.is_density() { side } else { Side::Left };
        let to_columns = self.to_columns();
        match (lowered, side) {
            (Lowered::Op(op), Side::Left) => self.enqueue(op),
            (Lowered::Op(op), Side::Right) => self.enqueue(op.transposed().relabelled(to_columns)),
            (Lowered::Op(op), Side::Both) => {
                self.enqueue(op.clone())?;
                self.enqueue(op.conjugated().relabelled(to_columns))
            }
            (Lowered::Wide(op), side) => self.act_wide(side, op),
            (Lowered::Exponential { controls, string, phase }, side) => {
                self.act_in_turn(side, controls, exponential::actions(string, phase))
            }
        }
    }

    fn act_in_turn(&mut self, side: Side, controls: Pattern, mut actions: Vec<Action>) -> Result<()> {
        if side == Side::Right {
            actions.reverse();
        }
        actions.into_iter().try_for_each(|action| self.act(side, Lowered::Op(Op { controls, action })))
    }

    fn act_wide(&mut self, side: Side, mut op: WideOp) -> Result<()> {
        self.rounding.count(2 * op.targets.len() as u64);
        if side != Side::Right {
            self.read(|state| engine::apply_wide(state, &op))?;
        }
        match (side, &mut op.form) {
            (Side::Left, _) => return Ok(()),
            (Side::Both, _) => op.conjugate = true,
            (Side::Right, WideForm::Dense { transpose }) => *transpose = true,
            (Side::Right, WideForm::Diagonal { .. }) => {}
        }
        op.controls = op.controls.relabelled(self.to_columns());
        op.targets = op.targets.iter().copied().map(self.to_columns()).collect();
        // With one side done, no failure leaves the state as it was.
        self.read(|state| engine::apply_wide(state, &op))
            .map_err(|error| if side == Side::Both { self.lose(error) } else { error })
    }

    /// From a qubit of a density matrix to the one that numbers its columns.
    pub(super) fn to_columns(&self) -> impl Fn(u8) -> u8 + Copy + use<> {
        let shift = self.num_qubits() as u8;
        move |qubit| qubit + shift
    }
}
