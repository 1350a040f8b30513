//! A beam search for the wires of each tile. A *path* lists passes, the last one first.

use super::positions::Positions;
use crate::plan::schedule::circuit::{Circuit, NodeId};
use crate::plan::schedule::cones::{Cones, NodeSet, Survey};
use crate::plan::{Placement, Shape};
use crate::qubits::{MAX_QUBITS, lowest};
use std::cmp::Reverse;

/// The most nodes that one pass looks at.
const WINDOW: usize = 1024;
/// The most tiles that a search tries after each one.
const BRANCHES: usize = 4;
/// What a sweep costs, and one in [short runs](Shape::has_short_runs).
const SWEEP_COST: u128 = 4;
const SHORT_SWEEP_COST: u128 = 5;

/// Where the plan stands after a pass has run its nodes, and before it has chosen how to store them.
#[derive(Clone)]
pub struct RoutePoint {
    pub tile: u64,
    pub position: Positions,
    /// The wires that no tile has held yet, and of which one half holds no data.
    pub unwritten: u64,
    pub done: NodeSet,
    pub num_done: usize,
    pub passes: usize,
}

/// What holds for a whole route.
#[derive(Clone, Copy)]
pub struct Rules {
    /// How many of the lowest positions every tile includes.
    pub pinned: u32,
    /// Whether other wires may take over those positions before every node has run. That gives each tile more choice,
    /// but may cost passes to undo.
    pub repins: bool,
    /// Whether every wire must end at home.
    pub restores: bool,
}

#[derive(Clone, Copy)]
pub struct Breadth {
    /// The most passes in a path, and how many paths are kept.
    pub depth: usize,
    pub width: usize,
    /// How many cones each pass's tiles are grown from, besides none.
    pub seeds: usize,
}

/// The better path has the greater rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Unfinished { num_done: usize },
    Finished { cost: Reverse<u128> },
}

impl Rank {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Finished { .. })
    }
}

pub struct Search<'a> {
    pub circuit: &'a Circuit,
    pub shape: Shape,
    pub rules: Rules,
}

impl Search<'_> {
    pub fn start(&self, placement: &Placement) -> RoutePoint {
        let (position, unwritten, done) = (placement.position, placement.unwritten(), NodeSet::empty(self.circuit));
        RoutePoint { tile: self.pinned_wires(&position), position, unwritten, done, num_done: 0, passes: 0 }
    }

    pub fn has_run_all(&self, progress: &RoutePoint) -> bool {
        progress.num_done == self.circuit.nodes.len()
    }

    /// Whether at most a permutation is left to do.
    pub fn is_finished(&self, progress: &RoutePoint) -> bool {
        self.has_run_all(progress) && (!self.must_send_home(progress) || self.permutation(progress).is_some())
    }

    pub fn rank(&self, path: &[RoutePoint]) -> Rank {
        if let Some(end) = path.first().filter(|end| !self.is_finished(end)) {
            return Rank::Unfinished { num_done: end.num_done };
        }
        let cost_of = |pass: &RoutePoint| {
            let is_short = self.wires_below(self.shape.pinned, &pass.position) & !pass.tile != 0;
            // Each unwritten wire halves a pass.
            (if is_short { SHORT_SWEEP_COST } else { SWEEP_COST }) << (MAX_QUBITS as u32 - pass.unwritten.count_ones())
        };
        let permutes = path.first().is_some_and(|end| self.must_send_home(end));
        let cost = path.iter().map(cost_of).sum::<u128>() + if permutes { SWEEP_COST << MAX_QUBITS } else { 0 };
        Rank::Finished { cost: Reverse(cost) }
    }

    /// The best path from `start`. It is shorter than `depth` only if it finishes.
    pub fn beam(
        &self,
        survey: &mut Survey,
        start: &RoutePoint,
        Breadth { depth, width, seeds }: Breadth,
    ) -> Vec<RoutePoint> {
        // Level k holds the best ways to make k passes, best first, each with its parent's place in the level before.
        let mut levels = vec![vec![(start.clone(), 0)]];
        while let Some(level) = levels.last().filter(|level| levels.len() <= depth && !self.is_finished(&level[0].0)) {
            let mut next = Vec::new();
            for (parent, (progress, _)) in level.iter().enumerate() {
                next.extend(self.successors(survey, progress, seeds).map(|successor| (successor, parent)));
            }
            if next.len() > 1 {
                next.sort_by_cached_key(|(progress, _)| (Reverse(self.promise(progress)), progress.tile));
                next.dedup_by_key(|(progress, _)| (progress.num_done, progress.tile));
                next.truncate(width);
            }
            levels.push(next);
        }
        let (mut path, mut chosen) = (Vec::with_capacity(levels.len()), 0);
        for mut level in levels.drain(1..).rev() {
            let (progress, parent) = level.swap_remove(chosen);
            path.push(progress);
            chosen = parent;
        }
        path
    }

    /// Orders the ways to make the same number of passes: by the nodes run, in quarters, less what is owed.
    fn promise(&self, progress: &RoutePoint) -> (bool, isize) {
        // A stranded wire will take a place in some later tile, which loses about a quarter of what a place gains.
        let nodes_per_place = progress.num_done / progress.passes / self.shape.tile as usize + 1;
        let stranded = if self.rules.restores { self.stranded(progress) as usize } else { 0 };
        (self.is_finished(progress), (4 * progress.num_done) as isize - (stranded * nodes_per_place) as isize)
    }

    /// The best passes to follow `from`.
    fn successors(&self, survey: &mut Survey, from: &RoutePoint, seeds: usize) -> impl Iterator<Item = RoutePoint> {
        // Whichever wires take the pinned positions must come from this tile, so the next has room for few others.
        let (tile, num_free) = (self.shape.tile, self.shape.tile - self.rules.pinned);
        let may_pin = if self.rules.repins { from.tile } else { self.pinned_wires(&from.position) };
        let fits = |wires: u64| wires.count_ones() <= tile && (wires & !may_pin).count_ones() <= num_free;

        let later = from.done.first_absent()..self.circuit.nodes.len() as NodeId;
        let waiting = later.filter(|&id| !from.done.contains(id)).take(WINDOW);
        survey.run(self.circuit, &from.done, waiting, lowest(self.circuit.num_qubits), |_, cone| fits(cone));

        Cones::new(survey.cones.iter().copied()).choices(seeds, fits).into_iter().take(BRANCHES).map(|wanted| {
            let mut next = RoutePoint { passes: from.passes + 1, ..from.clone() };
            let pinned = self.choose_pinned(from, wanted);
            next.position = self.store(from, wanted, pinned);
            next.tile = self.fill_tile(wanted | pinned, &next);
            next.unwritten &= !next.tile;
            for id in survey.within(next.tile) {
                next.done.toggle(id);
                next.num_done += 1;
            }
            next
        })
    }
}
