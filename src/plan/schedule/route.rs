//! Chooses the tiles: few passes that run every node and, if asked, leave every wire at home.
//!
//! A pass may store its tile's wires in any order. So the pinned positions can change owner, and wires can be sent
//! home, at no cost.

use super::circuit::{Circuit, NodeId};
use super::cones::{Cones, NodeSet, Survey};
use crate::plan::{Permutation, Placement, Shape};
use crate::qubits::{MAX_QUBITS, bit, lowest, members, relabel};
use std::cmp::Reverse;

/// The most nodes that one pass looks at.
const WINDOW: usize = 1024;
/// The most passes that a search looks ahead.
const HORIZON: usize = 16;
/// The most tiles that a search tries after each one.
const BRANCHES: usize = 4;

/// The bit of the stored index that each wire is.
pub type Positions = [u8; MAX_QUBITS];

pub enum Leg {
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

/// Where the plan stands after a pass has run its nodes, and before it has chosen how to store them.
#[derive(Clone)]
struct Progress {
    tile: u64,
    position: Positions,
    /// The wires that no tile has held yet, and of which one half holds no data.
    unwritten: u64,
    done: NodeSet,
    num_done: usize,
    passes: usize,
}

pub struct Route {
    /// The pass that was last handed out.
    behind: Progress,
    /// The best passes known to follow it, the next one last.
    ahead: Vec<Progress>,
    survey: Survey,
    repins: bool,
    restores: bool,
}

impl Route {
    /// If it `restores`, every wire ends at home.
    pub fn new(circuit: &Circuit, shape: Shape, placement: &Placement, restores: bool) -> Self {
        let (position, unwritten, done) = (placement.position, placement.unwritten(), NodeSet::empty(circuit));
        let tile = Search { circuit, shape, repins: false, restores }.pinned_wires(&position);
        let start = Progress { tile, position, unwritten, done, num_done: 0, passes: 0 };
        let mut survey = Survey::new(circuit);
        let mut route = |repins| {
            let search = Search { circuit, shape, repins, restores };
            let ahead = if shape.effort == 0 { 1 } else { HORIZON };
            let path = search.beam(&mut survey, &start, ahead, 1, shape.effort.min(3) as usize);
            (search.rank(&path), repins, path)
        };
        // Handing the pinned positions on gives each tile more choice, but may cost passes to undo.
        let mut best = route(false);
        if shape.effort > 0 {
            best = std::cmp::max_by_key(route(true), best, |(rank, ..)| *rank);
        }
        Self { behind: start, ahead: best.2, survey, repins: best.1, restores }
    }

    /// The share of the nodes that are in the passes so far.
    pub fn share_done(&self, circuit: &Circuit) -> f64 {
        self.behind.num_done as f64 / circuit.nodes.len().max(1) as f64
    }

    /// Whether the last tile pass has been handed out.
    pub fn has_ended(&self) -> bool {
        self.ahead.is_empty()
    }

    pub fn next(&mut self, circuit: &Circuit, shape: Shape) -> Option<Leg> {
        let search = Search { circuit, shape, repins: self.repins, restores: self.restores };
        let Some(pass) = self.ahead.pop() else {
            let last = search.must_send_home(&self.behind).then(|| search.permutation(&self.behind)).flatten();
            self.behind.position = circuit.home;
            return last.map(Leg::Permute);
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
        let nodes = (before.done.first_absent()..).filter(is_new).take(pass.num_done - before.num_done).collect();
        let (tile, position, is_last) = (pass.tile, pass.position, self.ahead.is_empty());
        Some(Leg::Visit(Box::new(Visit { tile, position, destination, done: before.done, nodes, is_last })))
    }

    /// Makes sure of the pass after `pass`. Once the device has work, there is time to look for a better route.
    fn look_past(&mut self, search: &Search, pass: &Progress) {
        let effort = search.shape.effort as usize;
        let exhausted = self.ahead.is_empty() && !search.is_finished(pass);
        if exhausted || (effort >= 3 && pass.passes > 1 && self.ahead.len() > 1) {
            let (depth, seeds) = if effort == 0 { (1, 0) } else { (HORIZON, effort * effort / 2) };
            let width = 1 << effort.saturating_sub(2).min(pass.passes - 1);
            let path = search.beam(&mut self.survey, pass, depth, width, seeds);
            if exhausted || search.rank(&path) >= search.rank(&self.ahead) {
                self.ahead = path;
            }
        }
    }
}

struct Search<'a> {
    circuit: &'a Circuit,
    shape: Shape,
    /// Whether other wires may take over the pinned positions before every node has run.
    repins: bool,
    restores: bool,
}

impl Search<'_> {
    fn wires(&self, which: impl Fn(usize) -> bool) -> u64 {
        (0..self.circuit.num_qubits as usize).fold(0, |set, wire| set | u64::from(which(wire)) << wire)
    }

    fn pinned_wires(&self, position: &Positions) -> u64 {
        self.wires(|wire| u32::from(position[wire]) < self.shape.pinned)
    }

    fn has_run_all(&self, progress: &Progress) -> bool {
        progress.num_done == self.circuit.nodes.len()
    }

    /// How many wires this pass cannot send home because they are outside its tile.
    fn stranded(&self, progress: &Progress) -> u32 {
        let movable = if progress.passes == 0 { 0 } else { progress.tile };
        (self.wires(|wire| progress.position[wire] != self.circuit.home[wire]) & !movable).count_ones()
    }

    /// Whether some later sweep must bring a wire home.
    fn must_send_home(&self, progress: &Progress) -> bool {
        self.restores && self.stranded(progress) > 0
    }

    fn is_finished(&self, progress: &Progress) -> bool {
        self.has_run_all(progress) && (!self.must_send_home(progress) || self.permutation(progress).is_some())
    }

    /// Orders paths: those that finish by their sweeps, then the others by how far they get.
    fn rank(&self, path: &[Progress]) -> (bool, Reverse<usize>, usize) {
        match path.first() {
            Some(end) if self.is_finished(end) => {
                (true, Reverse(path.len() + usize::from(self.must_send_home(end))), 0)
            }
            Some(end) => (false, Reverse(0), end.num_done),
            None => (true, Reverse(0), 0),
        }
    }

    /// The one sweep that would send every wire home, if there is one.
    fn permutation(&self, progress: &Progress) -> Option<Permutation> {
        let destination = moves(&progress.position, &self.circuit.home);
        let to = |qubit: u8| destination[usize::from(qubit)];
        let cycle = |start: u8| {
            let rest = std::iter::successors(Some(to(start)), |&qubit| Some(to(qubit))).take_while(|&at| at != start);
            rest.fold(bit(start), |cycle, qubit| cycle | bit(qubit))
        };
        let qubits = 0..self.circuit.num_qubits as u8;
        let awkward = qubits.clone().filter(|&qubit| u32::from(qubit) < self.shape.pinned || to(to(qubit)) != qubit);
        let needed = awkward.fold(0, |inner, qubit| inner | cycle(qubit));
        let fits = |inner: &u64| inner.count_ones() <= self.shape.permuted;
        let filled = |needed| qubits.fold(needed, |inner, at| Some(inner | cycle(at)).filter(fits).unwrap_or(inner));
        Some(needed).filter(fits).map(|needed| Permutation { inner: filled(needed), destination })
    }

    /// The best `depth` passes after `start`, or fewer if they finish, last pass first.
    fn beam(&self, survey: &mut Survey, start: &Progress, depth: usize, width: usize, seeds: usize) -> Vec<Progress> {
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
        let mut chosen = 0;
        let trace = |mut level: Vec<(Progress, usize)>| {
            let (progress, parent) = level.swap_remove(chosen);
            chosen = parent;
            progress
        };
        levels.drain(1..).rev().map(trace).collect()
    }

    fn promise(&self, progress: &Progress) -> (bool, usize) {
        // A stranded wire must be fetched into some later tile, which costs about a quarter of a pass's gain for it.
        let per_wire = progress.num_done / progress.passes / self.shape.tile as usize;
        let penalty = if self.restores { self.stranded(progress) as usize * (per_wire + 1) } else { 0 };
        (self.is_finished(progress), (4 * progress.num_done + (1 << 20)).saturating_sub(penalty))
    }

    fn successors(&self, survey: &mut Survey, from: &Progress, seeds: usize) -> impl Iterator<Item = Progress> {
        let Shape { tile, pinned, .. } = self.shape;
        // The next tile shares the pinned positions with this one.
        let shared = if self.repins { from.tile } else { self.pinned_wires(&from.position) };
        let fits = |wires: u64| wires.count_ones() <= tile && (wires & !shared).count_ones() <= tile - pinned;
        let later = from.done.first_absent()..self.circuit.nodes.len() as NodeId;
        let waiting = later.filter(|&id| !from.done.contains(id)).take(WINDOW);
        survey.run(self.circuit, &from.done, waiting, lowest(self.circuit.num_qubits), |_, cone| fits(cone));

        Cones::new(&survey.cones).choices(seeds, fits).into_iter().take(BRANCHES).map(|wanted| {
            let mut next = Progress { passes: from.passes + 1, ..from.clone() };
            let pinned_wires = self.store(from, wanted, &mut next.position);
            next.tile = self.fill_tile(wanted | pinned_wires, &next);
            next.unwritten &= !next.tile;
            for id in survey.within(next.tile) {
                next.done.toggle(id);
                next.num_done += 1;
            }
            next
        })
    }

    /// Stores a tile so that the next can hold `wanted`, sending wires home where it can. Returns the pinned wires.
    fn store(&self, from: &Progress, wanted: u64, position: &mut Positions) -> u64 {
        let home = |wire: u8| self.circuit.home[usize::from(wire)];
        let was_at = |wire: u8| from.position[usize::from(wire)];
        let (mut free, mut unplaced) = (relabel(from.tile, was_at), from.tile);
        let ends_pinned = self.pinned_wires(&self.circuit.home);

        let mut pinned = 0;
        if from.passes == 0 || !(self.repins || self.has_run_all(from)) {
            pinned = self.pinned_wires(&from.position);
            (free, unplaced) = (free & !lowest(self.shape.pinned), unplaced & !pinned);
        }
        let far_from_home = self.wires(|wire| free & bit(self.circuit.home[wire]) == 0);
        for preferred in [wanted & ends_pinned, wanted & far_from_home, ends_pinned, far_from_home, wanted, u64::MAX] {
            for wire in members(preferred & from.tile) {
                let with = pinned | bit(wire);
                if with.count_ones() <= self.shape.pinned && (with | wanted).count_ones() <= self.shape.tile {
                    pinned = with;
                }
            }
        }

        let mut place = |wires: u64, options: &dyn Fn(u8) -> u64| {
            for wire in members(wires & unplaced) {
                if let Some(at) = members(options(wire) & free).next() {
                    position[usize::from(wire)] = at;
                    (free, unplaced) = (free ^ bit(at), unplaced ^ bit(wire));
                }
            }
        };
        let homes_of_next = relabel(wanted | pinned, home);
        place(pinned & ends_pinned, &|wire| bit(home(wire)));
        place(pinned, &|_| lowest(self.shape.pinned));
        place(from.tile, &|wire| bit(home(wire)));
        place(wanted, &|_| homes_of_next);
        place(from.tile, &|wire| bit(was_at(wire)));
        place(from.tile, &|_| u64::MAX);
        pinned
    }

    /// Spare room goes to wires that sit in a tile wire's home, then to others away from home, then to the lowest. An
    /// unwritten wire comes last, since it doubles every later pass.
    fn fill_tile(&self, mut tile: u64, Progress { position, unwritten, .. }: &Progress) -> u64 {
        let home = |wire: u8| self.circuit.home[usize::from(wire)];
        let wire_at = moves(position, &std::array::from_fn(|wire| wire as u8));
        while tile.count_ones() < self.shape.tile {
            let outside = |wire: &u8| tile & bit(*wire) == 0;
            let squatters = members(tile).map(|wire| wire_at[usize::from(home(wire))]);
            let away = wire_at.into_iter().filter(|&wire| position[usize::from(wire)] != home(wire));
            let present = wire_at.into_iter().take(self.circuit.num_qubits as usize);
            let written = squatters.chain(away).chain(present).filter(|&wire| unwritten & bit(wire) == 0);
            tile |= written.chain(wire_at).find(outside).map_or(0, bit);
        }
        tile
    }
}

/// Where the wire at each position goes.
pub fn moves(from: &Positions, to: &Positions) -> Positions {
    let mut destination = [0; MAX_QUBITS];
    from.iter().zip(to).for_each(|(&from, &to)| destination[usize::from(from)] = to);
    destination
}
