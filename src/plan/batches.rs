//! Cuts a list of Ops into batches, and hands out each batch's sweeps as they are asked for.

use super::lower::PendingPhases;
use super::schedule::circuit::Circuit;
use super::schedule::route::{Positions, Route, RoutedSweep, moves};
use super::{Pass, Shape, Sweep, lower};
use crate::op::{Action, Op};
use crate::precision::Real;
use crate::qubits::{Pattern, lowest, members, relabel};

/// Ops are planned this many at a time, which keeps the cost linear in their number.
pub(super) const MAX_BATCH: usize = 8192;

/// How a state lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The qubit map: the bit of the stored index that each qubit is.
    pub position: Positions,
    /// The stored indices that hold data, as in [`Pass::live`].
    pub live: Pattern,
}

impl Placement {
    /// Whole, and in natural order.
    pub const WHOLE: Self = {
        let (mut position, mut qubit) = ([0; _], 0);
        while qubit < position.len() {
            position[qubit] = qubit as u8;
            qubit += 1;
        }
        Self { position, live: Pattern::ANY }
    };

    pub fn position_of(&self, qubit: u8) -> u8 {
        self.position[usize::from(qubit)]
    }

    pub fn positions_of(&self, qubits: u64) -> u64 {
        relabel(qubits, |qubit| self.position_of(qubit))
    }

    /// The qubits that are not at their own positions.
    pub fn displaced(&self) -> u64 {
        (0..).zip(self.position).map(|(qubit, position)| u64::from(qubit != position) << qubit).sum()
    }

    pub fn is_in_order(&self) -> bool {
        self.position == Self::WHOLE.position
    }

    /// The qubits of which one half holds no data.
    pub fn unwritten(&self) -> u64 {
        match self.live.mask {
            0 => 0,
            positions => members(u64::MAX).map(|qubit| (positions >> self.position_of(qubit) & 1) << qubit).sum(),
        }
    }
}

/// What must hold after the last sweep.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub in_order: bool,
    /// Both halves of these qubits hold data.
    pub written: u64,
    /// On the way, amplitudes may be scaled by twice this many powers of two.
    pub drift: i32,
}

impl Goal {
    /// Its drift leaves the amplitudes two fifths of the exponent's range.
    pub const WHOLE: Self = Self { in_order: true, written: u64::MAX, drift: Real::MAX_EXP * 3 / 10 };
}

/// Each sweep is planned when it is asked for, so a device can run one while the next is chosen.
pub struct Sweeps<'a> {
    ops: &'a [Op],
    num_qubits: u32,
    shape: Shape,
    goal: Goal,
    /// As it is after the sweeps so far. In the middle of a batch the qubit map means nothing.
    pub placement: Placement,
    batch: Option<Box<Batch>>,
    /// A sweep that waits for the memory which it reads to be written, and the positions that it needs.
    waiting: Option<(Box<Sweep>, u64)>,
}

impl<'a> Sweeps<'a> {
    pub fn new(ops: &'a [Op], num_qubits: u32, shape: Shape, placement: Placement, goal: Goal) -> Self {
        Self { ops, num_qubits, shape, goal, placement, batch: None, waiting: None }
    }

    /// True only if no sweep follows. It plans nothing to find out.
    pub fn has_ended(&self) -> bool {
        self.ops.is_empty()
            && self.waiting.is_none()
            && self.batch.as_ref().is_none_or(|batch| batch.route.has_ended())
            && !self.must_reorder()
            && self.placement.unwritten() & self.goal.written == 0
    }

    /// Roughly how many Ops the later sweeps apply.
    pub fn ops_left(&self) -> f64 {
        let in_batch = |batch: &Batch| batch.num_ops as f64 * (1.0 - batch.route.share_done(&batch.circuit));
        self.ops.len() as f64 + self.batch.as_deref().map_or(0.0, in_batch)
    }

    fn must_reorder(&self) -> bool {
        self.goal.in_order && !self.placement.is_in_order()
    }

    /// How many of the next Ops are worth planning together.
    fn batch_len(&self, first: &Op) -> usize {
        let len = self.ops.iter().take(MAX_BATCH).take_while(|op| self.shape.admits(op)).count();
        let joins = self.placement.positions_of(first.moved()) & self.placement.live.mask != 0;
        // A pass writes and reorders on its way.
        let is_worthwhile = joins || self.must_reorder() || !self.are_cheaper_alone(&self.ops[..len]);
        if is_worthwhile && self.num_qubits >= self.shape.tile { len } else { 0 }
    }

    fn are_cheaper_alone(&self, ops: &[Op]) -> bool {
        // Where sweeps take microseconds, a few plain ones cost less than planning does.
        let (fewest, most) = if self.shape.effort == 0 { (4, 8) } else { (2, 32) };
        // Alone, an Op visits only the runs of memory that its controls select.
        let share = |op: &Op| {
            let halvings = (self.placement.positions_of(op.controls.mask) >> self.shape.pinned).count_ones();
            1.0 / (1_u64 << halvings) as f64
        };
        ops.len() < fewest || ops.len() <= most && ops.iter().map(share).sum::<f64>() < 1.0
    }

    fn open_batch(&mut self, len: usize) {
        let ops = self.ops.split_off(..len).unwrap_or_default();
        let circuit = Circuit::new(ops, self.num_qubits);
        let route = Route::new(&circuit, self.shape, &self.placement, self.goal.in_order && self.ops.is_empty());
        let pending = PendingPhases::new(&circuit, self.goal.drift);
        let batch = Box::new(Batch { num_ops: len, circuit, route, pending });
        self.placement.position = batch.by_qubit(&self.placement.position);
        self.batch = Some(batch);
    }

    /// The next sweep of the open batch.
    fn continue_batch(&mut self) -> Option<Sweep> {
        loop {
            let batch = self.batch.as_mut()?;
            let visit = match batch.route.next(&batch.circuit, self.shape)? {
                RoutedSweep::Visit(visit) => visit,
                RoutedSweep::Permute(permutation) => {
                    self.placement.position = Placement::WHOLE.position;
                    return Some(self.once_written(Sweep::Permute(permutation), u64::MAX));
                }
            };
            self.placement.position = batch.by_qubit(&visit.destination);
            let pass = lower::pass(&batch.circuit, &mut batch.pending, &visit, self.shape);
            if !pass.stages.is_empty() || visit.position != visit.destination {
                return Some(self.on_live_tiles(pass));
            }
        }
    }

    /// An Op as a sweep of its own, unless it is a swap that need only change the qubit map.
    fn alone(&mut self, op: &Op) -> Option<Sweep> {
        if let (Action::Swap(a, b), Pattern::ANY) = (&op.action, op.controls)
            && (!self.goal.in_order || self.must_reorder())
        {
            self.placement.position.swap(usize::from(*a), usize::from(*b));
            return None;
        }
        let op = op.clone().relabelled(|qubit| self.placement.position_of(qubit));
        let moved = op.moved();
        Some(self.once_written(Sweep::Alone(op), moved))
    }

    /// `sweep`, or else a pass that writes zeros for some of the `positions` that it needs, with `sweep` to follow.
    fn once_written(&mut self, sweep: Sweep, positions: u64) -> Sweep {
        if let Some(zeros) = self.write_zeros(positions) {
            self.waiting = Some((Box::new(sweep), positions));
            return zeros;
        }
        let live = self.placement.live;
        match sweep {
            // More controls keep it to the amplitudes that hold data. If its own rule those out, it has nothing to do.
            Sweep::Alone(op) if live != Pattern::ANY => {
                let op = op.given(live).unwrap_or_else(|| Action::scaling(1.0.into()).into());
                Sweep::Alone(Op { controls: op.controls.and(live), ..op })
            }
            sweep => sweep,
        }
    }

    fn write_zeros(&mut self, positions: u64) -> Option<Sweep> {
        let wanted = Some(positions & self.placement.live.mask).filter(|&wanted| wanted != 0)?;
        let Shape { tile, pinned, .. } = self.shape;
        // The highest come last, as many as fit, so that the one large pass reads next to nothing.
        let count = (wanted.count_ones() - 1) % (tile - pinned) + 1;
        let all = lowest(self.num_qubits);
        let fillers = members(all & !self.placement.live.mask).chain(members(all));
        let tile = members(wanted)
            .take(count as usize)
            .chain(fillers)
            .fold(lowest(pinned), |set, position| if set.count_ones() < tile { set | 1 << position } else { set });
        let destination = Placement::WHOLE.position;
        Some(self.on_live_tiles(Pass { tile, live: Pattern::ANY, stages: Vec::new(), destination }))
    }

    fn on_live_tiles(&mut self, pass: Pass) -> Sweep {
        let live = self.placement.live;
        self.placement.live = live.without(pass.tile);
        Sweep::Pass(Pass { live, ..pass })
    }
}

impl Iterator for Sweeps<'_> {
    type Item = Sweep;

    fn next(&mut self) -> Option<Sweep> {
        if let Some((sweep, positions)) = self.waiting.take() {
            return Some(self.once_written(*sweep, positions));
        }
        loop {
            if let Some(sweep) = self.continue_batch() {
                return Some(sweep);
            }
            self.batch = None;
            match self.ops.first().map(|first| (first, self.batch_len(first))) {
                Some((op, 0)) => {
                    self.ops = &self.ops[1..];
                    if let Some(sweep) = self.alone(op) {
                        return Some(sweep);
                    }
                }
                Some((_, len)) => self.open_batch(len),
                None if self.must_reorder() => self.open_batch(0),
                None if self.placement.live == Pattern::ANY => return None,
                None => return self.write_zeros(self.placement.positions_of(self.goal.written)),
            }
        }
    }
}

/// Ops that are being planned together. Its wires are the qubits as they are named when it starts.
struct Batch {
    num_ops: usize,
    circuit: Circuit,
    route: Route,
    pending: PendingPhases,
}

impl Batch {
    /// The qubit map at the end of the batch, if the wires were left at these positions.
    fn by_qubit(&self, by_wire: &Positions) -> Positions {
        moves(&self.circuit.home, by_wire)
    }
}
