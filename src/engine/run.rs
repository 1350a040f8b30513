//! Plans Ops for one rank's amplitudes, and hands the sweeps to its device.

use super::Magnitude;
use crate::device::{Device, Reduction, Storage, Work};
use crate::error::{Place, Result};
use crate::op::Op;
use crate::plan::separate::Separate;
use crate::plan::simplify::{are_in_pieces, simplify};
use crate::plan::{Goal, Placement, Sweep, Sweeps};
use crate::qubits::{Pattern, Qubits};
use std::sync::OnceLock;

/// The sweeps of a smaller state end before anyone could wait for them.
const MIN_WATCHED_QUBITS: u32 = 16;

/// With this many qubits more than simplifying needs, it costs too little to ask first whether it will find anything.
const SURE_MARGIN: u32 = 3;
/// Enough for the unfinished gates of a layer on every qubit.
const MAX_HELD_OPS: usize = 256;

static WATCHER: OnceLock<fn(f64) -> Result<()>> = OnceLock::new();

/// Has `watcher` called before each sweep of a large register on one rank, with the share of the queued gates that has
/// run. An error from it stops them, loses the register, and is returned. Only the first watcher is kept.
pub fn watch_sweeps(watcher: fn(f64) -> Result<()>) {
    _ = WATCHER.set(watcher);
}

/// The qubits for each of whose outcomes the last pass should sum the probabilities, if any.
pub(super) type SummedQubits<'a> = Option<&'a Qubits>;

#[derive(Clone, Copy)]
pub(super) struct Planner {
    /// Those that this rank holds.
    pub num_qubits: u32,
    /// From this many qubits on, an Op takes the device longer than simplifying it takes.
    simplified_qubits: u32,
    /// As [`Goal::drift`].
    drift: i32,
    is_watched: bool,
}

impl Planner {
    pub fn new(storage: &Storage, magnitude: Magnitude) -> Self {
        let drift = magnitude.drift(storage.split.is_spread());
        let simplified_qubits = if storage.place == Place::Gpu { 23 } else { 15 };
        let num_qubits = storage.split.local_qubits;
        let is_watched = num_qubits >= MIN_WATCHED_QUBITS && !storage.split.is_spread();
        Self { num_qubits, simplified_qubits, drift, is_watched }
    }

    pub fn goal(self) -> Goal {
        Goal { drift: self.drift, ..Goal::WHOLE }
    }

    pub fn always_simplifies(self) -> bool {
        self.num_qubits >= self.simplified_qubits + SURE_MARGIN
    }

    /// The sweeps will skip `num_idle` qubits.
    pub fn simplify(self, ops: &mut Vec<Op>, num_idle: u32) {
        let Some(margin) = self.num_qubits.checked_sub(self.simplified_qubits + num_idle) else { return };
        if ops.len() > 1 && (margin >= SURE_MARGIN || are_in_pieces(ops)) {
            simplify(ops);
        }
    }

    /// Turns Ops on the state into simpler ones on what is stored of it. If `more_follow`, it gives the last few back:
    /// they may be the first half of a gate, which would entangle qubits that the whole gate leaves separate.
    pub fn reduce(self, separate: &mut Separate, ops: &mut Vec<Op>, more_follow: bool) -> Vec<Op> {
        if separate.stored == Pattern::ANY {
            self.simplify(ops, 0);
            return Vec::new();
        }
        // What needs no sweep is not worth simplifying, and may not stay so simple.
        let (mut waiting, mut blocked, num_ops) = (Vec::new(), 0, ops.len());
        for op in ops.drain(..) {
            if let Some(op) = if op.touched() & blocked == 0 { separate.absorb(op) } else { Some(op) } {
                blocked |= op.touched();
                waiting.push(op);
            }
        }
        self.simplify(&mut waiting, (separate.stored.mask & !blocked).count_ones());
        let held = if more_follow { MAX_HELD_OPS.min(num_ops / 2).min(waiting.len()) } else { 0 };
        waiting.drain(..waiting.len() - held).for_each(|op| separate.apply(op, ops));
        waiting
    }

    /// Runs `ops` on a state that is whole and in order, and leaves it so.
    #[inline]
    pub fn run_whole(self, device: &mut dyn Device, ops: &[Op]) -> Result<()> {
        match ops.len() > 1 && device.shape(0).is_some() {
            true => self.run(device, ops, &mut { Placement::WHOLE }, self.goal(), None).map(drop),
            false => ops.iter().try_for_each(|op| device.run(Work::Alone(op))),
        }
    }

    /// Gives the sums of the `sink` if the last sweep could take them.
    pub fn run(
        self,
        device: &mut dyn Device,
        ops: &[Op],
        placement: &mut Placement,
        goal: Goal,
        sink: SummedQubits,
    ) -> Result<Option<Vec<f64>>> {
        let (moved, unwritten) = (ops.iter().fold(0, |moved, op| moved | op.moved()), placement.unwritten());
        let in_tiles = moved | unwritten & goal.written | if goal.in_order { placement.displaced() } else { 0 };
        let mut shape = device.shape(in_tiles).expect("the state is large enough for passes");
        // Each qubit that stays out halves the time in which a search must pay.
        shape.effort = shape.effort.saturating_sub((unwritten & !in_tiles).count_ones() / 2);
        let sink = sink.filter(|qubits| qubits.len() <= shape.summed);
        let (mut sweeps, mut sums) = (Sweeps::new(ops, self.num_qubits, shape, *placement, goal), None);
        while let Some(sweep) = sweeps.next() {
            if let Some(watcher) = WATCHER.get().filter(|_| self.is_watched) {
                watcher(1.0 - sweeps.ops_left() / ops.len().max(1) as f64)?;
            }
            match (&sweep, sink) {
                (Sweep::Pass(pass), Some(qubits)) if sweeps.has_ended() => {
                    let bins = qubits.iter().map(|&qubit| sweeps.placement.position_of(qubit)).collect();
                    sums = Some(device.reduce(Reduction::AfterPass(pass, &bins))?);
                }
                _ => device.run(Work::from(&sweep))?,
            }
        }
        *placement = sweeps.placement;
        Ok(sums)
    }
}

impl<'a> From<&'a Sweep> for Work<'a> {
    fn from(sweep: &'a Sweep) -> Self {
        match sweep {
            Sweep::Alone(op) => Self::Alone(op),
            Sweep::Pass(pass) => Self::Pass(pass),
            Sweep::Permute(permutation) => Self::Permute(permutation),
        }
    }
}
