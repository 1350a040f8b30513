//! What is known of a state beyond its amplitudes: which qubits are separate, and where each is stored.

use super::run::{Planner, SummedQubits};
use crate::device::{Device, Fill};
use crate::error::Result;
use crate::op::{Action, Op, Targets};
use crate::plan::separate::Separate;
use crate::plan::{Goal, Placement, joining};
use crate::precision::{Amp, C64, ONE, ZERO};
use crate::qubits::{Pattern, bit, lowest, members};

/// A pending scale stays within this factor of 1, so that the stored amplitudes keep their range.
const MAX_SCALE: f64 = 256.0;

/// A product state that a register is set to.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    Basis(u64),
    /// Every amplitude has this value.
    Uniform(C64),
}

impl Start {
    pub(super) fn separate(self, num_qubits: u32) -> Separate {
        match self {
            Self::Basis(index) => Separate::basis_state(num_qubits, index),
            Self::Uniform(value) => Separate::uniform(num_qubits, value),
        }
    }

    pub fn write(self, device: &mut dyn Device) -> Result<()> {
        match self {
            Self::Basis(index) => device.fill(&Fill::Constant(ZERO)).and_then(|()| device.set(index, &[Amp::ONE])),
            Self::Uniform(value) => device.fill(&Fill::Constant(value)),
        }
    }
}

#[derive(Clone)]
pub(super) struct Known {
    pub separate: Separate,
    pub placement: Placement,
    /// Memory holds nothing yet. Every qubit is separate, and the stored state is one amplitude of 1.
    pub is_unused: bool,
    /// The state is still this one. Memory, unless it is unused, holds the whole of it.
    pub start: Option<Start>,
    /// Memory holds a whole state, in order, of which this one is the stored part times the scale.
    pub is_projection: bool,
    /// Positions of separate qubits whose other half still holds old amplitudes.
    uncleared: u64,
    /// How many amplitudes have been read one by one since the state changed.
    pub lone_reads: u64,
}

impl Known {
    /// For a state that is whole and in order.
    pub fn nothing(num_qubits: u32) -> Box<Self> {
        let (separate, placement) = (Separate::none(num_qubits), Placement::WHOLE);
        Box::new(Self {
            separate,
            placement,
            is_unused: false,
            start: None,
            is_projection: true,
            uncleared: 0,
            lone_reads: 0,
        })
    }

    pub fn starting(start: Start, num_qubits: u32, is_unused: bool) -> Box<Self> {
        let (separate, uncleared) = match start {
            Start::Uniform(_) if !is_unused => (Separate::uniform(num_qubits, ONE), lowest(num_qubits)),
            _ => (start.separate(num_qubits), 0),
        };
        let placement = Placement::WHOLE;
        Box::new(Self {
            separate,
            placement,
            is_unused,
            start: Some(start),
            is_projection: false,
            uncleared,
            lone_reads: 0,
        })
    }

    /// Whether the device holds just the state, and nothing is left to know.
    pub fn is_spent(&self) -> bool {
        self.separate.stored == Pattern::ANY && self.separate.scale == ONE && self.placement.is_in_order()
    }

    /// The stored indices that hold data.
    pub fn stored(&self) -> Pattern {
        self.separate.stored.relabelled(|qubit| self.placement.position_of(qubit))
    }

    /// Whether memory holds the whole state, in order, though more is known of it.
    pub fn is_in_memory(&self) -> bool {
        !self.is_unused && self.start.is_some()
    }

    /// The first index and the qubits of the least block of memory that holds all data, if there is any.
    pub fn used_block(&self, num_qubits: u32, pinned: u32) -> Option<(u64, u32)> {
        let stored = self.stored();
        // The pinned positions of a separate qubit hold zeros that count.
        let block_qubits = (lowest(num_qubits) & !stored.mask | lowest(pinned)).ilog2() + 1;
        (!self.is_unused).then_some((stored.value & !lowest(block_qubits), block_qubits))
    }

    /// What holds for a copy of the [`Self::used_block`] alone.
    pub fn of_used_block(mut self: Box<Self>) -> Box<Self> {
        if !self.is_unused {
            self.touch();
        }
        self
    }

    /// Records that the state has changed.
    pub fn touch(&mut self) {
        (self.start, self.is_projection, self.lone_reads) = (None, false, 0);
    }

    /// Keeps only the amplitudes that match `outcome`, times `scale`.
    pub fn project(&mut self, outcome: Pattern, scale: f64) {
        (self.start, self.lone_reads) = (None, 0);
        self.uncleared |= self.placement.positions_of(outcome.mask & !self.separate.stored.mask);
        self.separate.project(outcome);
        self.separate.scale *= scale;
    }

    /// Appends the gates after which none of `qubits` is separate.
    pub fn join(&mut self, qubits: u64, ops: &mut Vec<Op>) {
        if qubits & self.separate.stored.mask != 0 {
            self.touch();
            self.separate.join(qubits, ops);
        }
    }

    /// Runs Ops from [`Planner::reduce`]. `stored` is [`Self::stored`] as it was before that. Gives the sums of the `sink`
    /// if the last sweep could take them.
    pub fn run(
        &mut self,
        device: &mut dyn Device,
        ops: &mut Vec<Op>,
        (stored, planner): (Pattern, Planner),
        in_order: bool,
        sink: SummedQubits,
    ) -> Result<Option<Vec<f64>>> {
        let written = lowest(planner.num_qubits) & !self.separate.stored.mask;
        let is_current = self.placement.positions_of(written) & stored.mask == 0;
        if ops.is_empty() && is_current && !in_order {
            return Ok(None);
        }
        let is_tame = (MAX_SCALE.recip()..MAX_SCALE).contains(&self.separate.scale.l1_norm());
        self.separate.hand_over_scale(ops, in_order || !is_tame);

        let shape = device.shape(0).expect("a state that is followed is large enough for passes");
        self.make_live(device, ops, stored, lowest(shape.pinned))?;
        if shape.effort > 0 {
            let goal = Goal { in_order: false, written: 0, ..planner.goal() };
            for early in joining::take_early(ops, self.placement.unwritten()) {
                planner.run(device, &early, &mut self.placement, goal, None)?;
            }
        }
        planner.run(device, ops, &mut self.placement, Goal { in_order, written, ..planner.goal() }, sink)
    }

    /// Passes skip the other half of a separate qubit, but memory moves in runs: at a pinned position it must be zeros.
    fn make_live(&mut self, device: &mut dyn Device, ops: &mut Vec<Op>, stored: Pattern, pinned: u64) -> Result<()> {
        self.placement.live = stored.without(pinned);
        if std::mem::take(&mut self.is_unused) {
            let mut run = vec![Amp::ZERO; pinned as usize + 1];
            run[(stored.value & pinned) as usize] = Amp::ONE;
            device.set(stored.value & !pinned, &run)?;
        }
        let uncleared = std::mem::take(&mut self.uncleared) & pinned;
        let projectors = members(lowest(device.num_qubits())).filter_map(|qubit| {
            let position = bit(self.placement.position_of(qubit));
            let entries = if stored.value & position == 0 { [ONE, ZERO] } else { [ZERO, ONE] };
            let projector = || Action::Diagonal { targets: Targets::one(qubit), entries: entries[..].into() };
            (uncleared & position != 0).then(|| projector().into())
        });
        ops.splice(..0, projectors);
        Ok(())
    }
}
