//! Chooses the tiles: few passes that run every node and, if asked, leave every wire at home.
//!
//! A pass may store its tile's wires in any order. So the pinned positions can change owner, and wires can be sent
//! home, at no cost. [`search`] chooses which wires each tile holds, and [`positions`] where they are stored.
//!
//! A quick search finds the first passes. Wider ones follow while the device runs those, and may replace the rest.

mod positions;
mod search;

pub use positions::{Positions, moves};

use super::circuit::{Circuit, NodeId};
use super::cones::{NodeSet, Survey};
use crate::plan::{Permutation, Placement, Shape};
use search::{Breadth, Rank, RoutePoint, Rules, Search};

/// The most passes that a search looks ahead.
const HORIZON: usize = 16;
/// From this effort on, a pass takes long enough to search again behind it, and to try short runs.
const THOROUGH: u32 = 3;

pub enum RoutedSweep {
    Visit(Box<Visit>),
    Permute(Permutation),
}

/// One tile pass, in terms of wires.
pub struct Visit {
    pub tile: u64,
    pub position: Positions,
    pub destination: Positions,
    /// What has run before this pass, and what it runs.
    pub done: NodeSet,
    pub nodes: Vec<NodeId>,
    /// No tile pass follows.
    pub is_last: bool,
}

pub struct Route {
    /// The pass that was last handed out.
    behind: RoutePoint,
    /// The best passes known to follow it, the next one last.
    ahead: Vec<RoutePoint>,
    survey: Survey,
    rules: Rules,
}

/// The quick search's result under one set of rules.
struct Attempt {
    rank: Rank,
    rules: Rules,
    start: RoutePoint,
    path: Vec<RoutePoint>,
}

impl Route {
    /// If it `restores`, every wire ends at home.
    pub fn new(circuit: &Circuit, shape: Shape, placement: &Placement, restores: bool) -> Self {
        let Shape { pinned, effort, .. } = shape;
        let breadth = Breadth { depth: if effort == 0 { 1 } else { HORIZON }, width: 1, seeds: effort.min(3) as usize };
        let mut survey = Survey::new(circuit);
        let mut attempt = |pinned, repins| {
            let search = Search { circuit, shape, rules: Rules { pinned, repins, restores } };
            let start = search.start(placement);
            let path = search.beam(&mut survey, &start, breadth);
            Attempt { rank: search.rank(&path), rules: search.rules, start, path }
        };
        let mut best = attempt(pinned, false);
        let better = |best: Attempt, other: Attempt| if other.rank > best.rank { other } else { best };
        if effort > 0 && best.path.len() > 1 {
            best = better(best, attempt(pinned, true));
        }
        // Only a finished route has a cost to weigh against theirs, and wide matrices cost more than a pass saves.
        let is_light = || circuit.nodes.iter().all(|node| node.gate.plain_matrix().is_none_or(|(on, _)| on.len() <= 2));
        let may_shorten = effort >= THOROUGH && shape.has_short_runs && best.path.len() > 1;
        if may_shorten && best.rank.is_finished() && is_light() {
            best = [false, true].map(|repins| attempt(pinned - 1, repins)).into_iter().fold(best, better);
        }
        Self { behind: best.start, ahead: best.path, survey, rules: best.rules }
    }

    /// The share of the nodes that are in the passes so far.
    pub fn share_done(&self, circuit: &Circuit) -> f64 {
        self.behind.num_done as f64 / circuit.nodes.len().max(1) as f64
    }

    /// Whether the last tile pass has been handed out.
    pub fn has_ended(&self) -> bool {
        self.ahead.is_empty()
    }

    pub fn next(&mut self, circuit: &Circuit, shape: Shape) -> Option<RoutedSweep> {
        let search = Search { circuit, shape, rules: self.rules };
        let Some(pass) = self.ahead.pop() else {
            let last = search.must_send_home(&self.behind).then(|| search.permutation(&self.behind)).flatten();
            self.behind.position = circuit.home;
            return last.map(RoutedSweep::Permute);
        };
        self.look_past(&search, &pass);

        let before = std::mem::replace(&mut self.behind, pass);
        let pass = &self.behind;
        let destination = match self.ahead.last() {
            Some(next) => next.position,
            None if search.stranded(pass) == 0 => circuit.home,
            None => pass.position,
        };
        let is_new = |&id: &NodeId| pass.done.contains(id) && !before.done.contains(id);
        let count = pass.num_done - before.num_done;
        let mut nodes = Vec::with_capacity(count);
        nodes.extend((before.done.first_absent()..).filter(is_new).take(count));
        let (tile, position, is_last) = (pass.tile, pass.position, self.ahead.is_empty());
        Some(RoutedSweep::Visit(Box::new(Visit { tile, position, destination, done: before.done, nodes, is_last })))
    }

    /// Makes sure of the pass after `pass`, since that decides how `pass` is stored.
    fn look_past(&mut self, search: &Search, pass: &RoutePoint) {
        let effort = search.shape.effort;
        let is_exhausted = self.ahead.is_empty() && !search.is_finished(pass);
        let is_device_busy = effort >= THOROUGH && pass.passes > 1;
        if is_exhausted || (is_device_busy && self.ahead.len() > 1) {
            let effort = effort as usize;
            let breadth = Breadth {
                depth: if effort == 0 { 1 } else { HORIZON },
                // Each pass that the device has been given pays for a beam twice as wide.
                width: 1 << effort.saturating_sub(2).min(pass.passes - 1),
                seeds: effort * effort / 2,
            };
            let path = search.beam(&mut self.survey, pass, breadth);
            if is_exhausted || search.rank(&path) >= search.rank(&self.ahead) {
                self.ahead = path;
            }
        }
    }
}
