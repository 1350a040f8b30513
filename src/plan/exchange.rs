//! Chooses which qubits the ranks exchange, and when.
//!
//! A rank's memory is a tile: the low *positions* of an index are local, and the others number the rank. A *wire* is a
//! qubit under the name that it had before any swap. Only an Op that moves a rank position needs a message.

use super::matrix::element;
use super::schedule::cones;
use crate::op::{Action, Op};
use crate::precision::{C64, ZERO};
use crate::qubits::{MAX_QUBITS, Pattern, Qubits, bit, deposit, lowest, members, relabel};

/// How many waiting Ops are weighed when the next exchange is chosen.
const LOOK_AHEAD: usize = 2048;

/// How a state is divided.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    pub num_qubits: u32,
    pub local_qubits: u32,
    /// What is sent lies in runs of at least 2^run_qubits amplitudes, where it is that large.
    pub run_qubits: u32,
    /// The index of this rank's first amplitude. No plan depends on it.
    pub first: u64,
}

/// One step that all ranks take. Its qubits are positions.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a plan has few")]
pub enum Leg {
    /// Ops that move only local positions.
    Local(Vec<Op>),
    Trade(Trade),

    /// The operator of [`route_wide`], whose targets are now local.
    Wide {
        targets: Qubits,
        controls: Pattern,
    },
}

/// A step that sends amplitudes.
#[derive(Clone, Debug)]
pub enum Trade {
    /// Where `controls` match, the members of `local` change places with those of `remote`, in order.
    Exchange { local: Qubits, remote: Qubits, controls: Pattern },
    /// An Op that is applied in place, from copies of the other ranks' amplitudes.
    Across(Op),
}

impl Leg {
    /// The positions that this leg moves and its controls, if it sends anything. Ranks compare these before they start.
    pub fn traffic(&self) -> Option<[u64; 3]> {
        match self {
            Self::Local(_) | Self::Wide { .. } => None,
            Self::Trade(Trade::Exchange { local, remote, controls }) => {
                Some([local.mask() | remote.mask(), controls.mask, controls.value])
            }
            Self::Trade(Trade::Across(op)) => Some([op.moved(), op.controls.mask, op.controls.value]),
        }
    }
}

/// What one rank contributes to another under a matrix: the sum of some of its slices, and a factor for each of the
/// receiver's. A slice is named by its values of the local targets.
pub struct Contribution {
    pub slices: Vec<u64>,
    pub factors: Vec<C64>,
}

impl Split {
    /// A state that one rank holds.
    pub fn whole(num_qubits: u32) -> Self {
        Self { num_qubits, local_qubits: num_qubits, run_qubits: 0, first: 0 }
    }

    pub fn is_spread(self) -> bool {
        self.local_qubits < self.num_qubits
    }

    /// The indices that this rank holds.
    pub fn own(self) -> Pattern {
        Pattern { mask: self.remote(), value: self.first }
    }

    pub fn local(self) -> u64 {
        lowest(self.local_qubits)
    }

    pub fn remote(self) -> u64 {
        lowest(self.num_qubits) & !self.local()
    }

    /// Whether `op` needs messages while the qubits are in natural order.
    pub fn crosses(self, op: &Op) -> bool {
        op.moved() & self.remote() != 0
    }

    /// The contributions that `op` takes from the rank whose first index is `from` to the one whose first is `to`. Columns
    /// of zeros are left out and equal ones are added, so a channel sends much less than its size suggests.
    pub fn contributions(self, op: &Op, from: u64, to: u64) -> Vec<Contribution> {
        let targets = op.moved() & self.local();
        let slices = || (0..1 << targets.count_ones()).map(|slice| deposit(slice, targets));
        let index = |rank, slice| rank & op.moved() | slice | op.controls.value;
        let mut contributions: Vec<Contribution> = Vec::new();
        for column in slices() {
            let factors: Vec<C64> = slices().map(|row| element(op, index(to, row), index(from, column))).collect();
            if let Some(contribution) = contributions.iter_mut().find(|contribution| contribution.factors == factors) {
                contribution.slices.push(column);
            } else if factors.iter().any(|&factor| factor != ZERO) {
                contributions.push(Contribution { slices: vec![column], factors });
            }
        }
        contributions
    }

    /// The most that `legs` send, over all ranks, in units of the whole state.
    pub fn cost(self, legs: &[Leg]) -> f64 {
        let cost = |leg: &Leg| match leg {
            Leg::Local(_) | Leg::Wide { .. } => 0.0,
            Leg::Trade(Trade::Exchange { remote, controls, .. }) => {
                (1.0 - fraction(remote.mask())) * fraction(controls.mask)
            }
            Leg::Trade(Trade::Across(op)) => self.cost_across(op),
        };
        legs.iter().map(cost).sum()
    }

    fn cost_across(self, op: &Op) -> f64 {
        if let Action::Pauli { .. } = op.action {
            return fraction(op.controls.mask);
        }
        let remote = op.moved() & self.remote();
        let ranks = || (0..1 << remote.count_ones()).map(|rank| deposit(rank, remote));
        let pairs = ranks().flat_map(|from| ranks().map(move |to| (from, to))).filter(|(from, to)| from != to);
        let contributions: usize = pairs.map(|(from, to)| self.contributions(op, from, to).len()).sum();
        contributions as f64 * fraction(op.moved() | op.controls.mask)
    }
}

/// The share of all indices that have given values on `set`.
fn fraction(set: u64) -> f64 {
    0.5f64.powi(set.count_ones() as i32)
}

/// The legs that apply `ops` and leave the qubits in natural order. They never send more than the Ops would alone.
pub fn route(ops: &[Op], split: Split) -> Vec<Leg> {
    let (early, late) = postpone(ops, split);
    let mut alone = Router::new(split);
    early.iter().for_each(|&op| alone.run_in_place(op.clone()));
    let mut legs = alone.finish();
    if early.iter().filter(|op| split.crosses(op)).count() > 1 {
        let together = Router::new(split).run_ahead(&early);
        if split.cost(&together) < split.cost(&legs) {
            legs = together;
        }
    }
    late.into_iter().for_each(|op| push_local(&mut legs, op.clone()));
    legs
}

/// The legs around one dense operator, which has no more targets than there are local qubits.
pub fn route_wide(targets: &Qubits, controls: Pattern, split: Split) -> Vec<Leg> {
    let mut router = Router::new(split);
    router.visit(targets.mask(), controls, |router| {
        let at = |wire| router.position(wire);
        let leg = Leg::Wide { targets: targets.iter().map(|&t| at(t)).collect(), controls: controls.relabelled(at) };
        router.legs.push(leg);
    });
    router.finish()
}

/// Sets apart the Ops that can wait until every message is sent. They then share their sweeps with the last reordering,
/// and a state that starts mostly zero, as a new one does, travels while it still is.
fn postpone(ops: &[Op], split: Split) -> (Vec<&Op>, Vec<&Op>) {
    let (mut moved, mut touched) = (0, 0);
    let (mut early, mut late): (Vec<&Op>, Vec<&Op>) = ops.iter().rev().partition(|op| {
        let is_early = split.crosses(op) || op.moved() & touched != 0 || op.touched() & moved != 0;
        if is_early {
            (moved, touched) = (moved | op.moved(), touched | op.touched());
        }
        is_early
    });
    early.reverse();
    late.reverse();
    (early, late)
}

fn push_local(legs: &mut Vec<Leg>, op: Op) {
    match legs.last_mut() {
        Some(Leg::Local(ops)) => ops.push(op),
        _ => legs.push(Leg::Local(vec![op])),
    }
}

struct Router {
    split: Split,
    /// Where each wire is.
    positions: [u8; MAX_QUBITS],
    /// Where each wire must end.
    homes: [u8; MAX_QUBITS],
    legs: Vec<Leg>,
}

impl Router {
    fn new(split: Split) -> Self {
        let positions = std::array::from_fn(|wire| wire as u8);
        Self { split, positions, homes: positions, legs: Vec::new() }
    }

    fn position(&self, wire: u8) -> u8 {
        self.positions[usize::from(wire)]
    }

    fn home(&self, wire: u8) -> u8 {
        self.homes[usize::from(wire)]
    }

    fn wire_at(&self, position: u8) -> u8 {
        self.positions.iter().position(|&at| at == position).expect("every position has a wire") as u8
    }

    fn wires_where(&self, holds: impl Fn(u8) -> bool) -> u64 {
        members(lowest(self.split.num_qubits)).filter(|&wire| holds(wire)).fold(0, |set, wire| set | bit(wire))
    }

    fn remote_wires(&self) -> u64 {
        self.wires_where(|wire| bit(self.position(wire)) & self.split.remote() != 0)
    }

    fn placed(&self, op: Op) -> Op {
        op.relabelled(|wire| self.position(wire))
    }

    /// Swaps two wires that are both local, or both remote.
    fn swap(&mut self, a: u8, b: u8) {
        let op = self.placed(Action::Swap(a, b).into());
        self.positions.swap(a.into(), b.into());
        if self.split.crosses(&op) {
            self.legs.push(Leg::Trade(Trade::Across(op)))
        } else {
            push_local(&mut self.legs, op)
        }
    }

    /// Raises the local ones among `wires`, so that fixing their values leaves long runs.
    fn lift(&mut self, wires: u64) {
        let wires = wires & !self.remote_wires();
        let floor = self.split.run_qubits.min(self.split.local_qubits - wires.count_ones());
        for wire in members(wires) {
            if u32::from(self.position(wire)) < floor {
                let free = self.split.local() & !relabel(wires, |wire| self.position(wire));
                self.swap(wire, self.wire_at(free.ilog2() as u8));
            }
        }
    }

    /// Each pair is a local wire and a remote one.
    fn exchange(&mut self, pairs: &[(u8, u8)], controls: Pattern) {
        self.lift(pairs.iter().fold(controls.mask, |set, &(local, _)| set | bit(local)));
        self.legs.push(Leg::Trade(Trade::Exchange {
            local: pairs.iter().map(|pair| self.position(pair.0)).collect(),
            remote: pairs.iter().map(|pair| self.position(pair.1)).collect(),
            controls: controls.relabelled(|wire| self.position(wire)),
        }));
        pairs.iter().for_each(|&(local, remote)| self.positions.swap(local.into(), remote.into()));
    }

    /// The pairs and controls of the exchange that makes `targets` local, if they fit. It gives up other wires before
    /// controls, which confine it to the amplitudes that will change.
    fn detour(&self, targets: u64, controls: Pattern) -> Option<(Vec<(u8, u8)>, Pattern)> {
        let remote = self.remote_wires();
        let mut hosts: Vec<u8> = members(lowest(self.split.num_qubits) & !remote & !targets).collect();
        hosts.sort_by_key(|&wire| (controls.mask & bit(wire), !self.position(wire)));
        let pairs: Vec<(u8, u8)> = hosts.into_iter().zip(members(targets & remote)).collect();
        let mask = pairs.iter().fold(controls.mask, |mask, &(host, _)| mask & !bit(host));
        (targets.count_ones() <= self.split.local_qubits)
            .then_some((pairs, Pattern { mask, value: controls.value & mask }))
    }

    /// Makes `targets` local for the length of `work`.
    fn visit(&mut self, targets: u64, controls: Pattern, work: impl FnOnce(&mut Self)) {
        let (pairs, controls) = self.detour(targets, controls).expect("the targets fit in a rank");
        if pairs.is_empty() {
            return work(self);
        }
        self.exchange(&pairs, controls);
        work(self);
        self.exchange(&pairs.iter().map(|&(host, guest)| (guest, host)).collect::<Vec<_>>(), controls);
    }

    fn run_local(&mut self, op: Op) {
        let op = self.placed(op);
        push_local(&mut self.legs, op);
    }

    /// Runs one Op in the way that sends least, and leaves the same wires remote.
    fn run_in_place(&mut self, op: Op) {
        let moved = op.moved();
        if moved & self.remote_wires() == 0 {
            return self.run_local(op);
        }
        if let Action::Dense { targets, .. } = &op.action
            && targets.len() > 1
            && let Some((pairs, controls)) = self.detour(moved, op.controls)
            && 2.0 * (1.0 - fraction(lowest(pairs.len() as u32))) * fraction(controls.mask)
                <= self.split.cost_across(&self.placed(op.clone()))
        {
            return self.visit(moved, op.controls, |router| router.run_local(op));
        }
        self.lift(op.controls.mask | if let Action::Pauli { .. } = op.action { 0 } else { moved });
        self.legs.push(Leg::Trade(Trade::Across(self.placed(op))));
    }

    /// Runs all that it can, exchanges for the wires that let the most run next, and repeats.
    fn run_ahead(mut self, ops: &[&Op]) -> Vec<Leg> {
        // A swap with no controls only renames wires.
        let mut wires = self.positions;
        let mut waiting = Vec::new();
        for &op in ops {
            match op.action {
                Action::Swap(a, b) if op.controls.mask == 0 => wires.swap(a.into(), b.into()),
                _ => waiting.push(op.clone().relabelled(|qubit| wires[usize::from(qubit)])),
            }
        }
        (0..).zip(wires).for_each(|(qubit, wire)| self.homes[usize::from(wire)] = qubit);

        let (mut unseen, mut window) = (waiting.into_iter(), Vec::new());
        loop {
            window.extend(unseen.by_ref().take(LOOK_AHEAD - window.len()));
            let (remote, needs): (u64, Vec<u64>) = (self.remote_wires(), cones::of_ops(&window).collect());
            if window.is_empty() {
                return self.finish();
            } else if needs.iter().any(|cone| cone & remote == 0) {
                let mut needs = needs.iter();
                let ready = window.extract_if(.., |_| needs.next().is_some_and(|cone| cone & remote == 0));
                ready.for_each(|op| self.run_local(op));
            } else if needs[0].count_ones() > self.split.local_qubits {
                self.run_in_place(window.remove(0));
            } else {
                self.make_remote(self.choose_remote(&needs));
            }
        }
    }

    /// The wires to hold remote next: those that block the fewest Ops for what it costs to send them away. The first
    /// Op, whose cone is only its targets, is never blocked by them all.
    fn choose_remote(&self, cones: &[u64]) -> u64 {
        let (now, all) = (self.remote_wires(), lowest(self.split.num_qubits));
        let last = self.wires_where(|wire| bit(self.home(wire)) & self.split.remote() != 0);
        let ready = |remote: u64| cones.iter().filter(|&&cone| cone & remote == 0).count();
        let cost = |from: u64, to: u64| 1.0 - fraction(to & !from);
        let complete = |mut remote: u64, allowed: u64| {
            while remote.count_ones() < now.count_ones() {
                let merit = |&wire: &u8| (ready(remote | bit(wire)), now & bit(wire) != 0, last & bit(wire) != 0);
                remote |= bit(members(allowed & !remote).max_by_key(merit).expect("enough wires are allowed"));
            }
            remote
        };
        let merit = |remote: u64| match ready(remote) {
            count if count == cones.len() => count as f64 + 4.0 - cost(now, remote) - cost(remote, last),
            count => count as f64 / cost(now, remote).max(0.5) / 2.0,
        };
        let seeds = members(all).map(bit).chain(members(now).map(|wire| now & !bit(wire)));
        let choices = seeds.map(|seed| complete(seed, all)).chain([last, complete(0, all & !cones[0])]);
        choices.map(|remote| (merit(remote), remote)).max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are choices").1
    }

    /// A wire that leaves goes to its home if that is being vacated, and so need not move again.
    fn make_remote(&mut self, wires: u64) {
        let now = self.remote_wires();
        let (mut leaving, mut arriving, mut pairs) = (wires & !now, now & !wires, Vec::new());
        for wire in members(leaving) {
            let tenant = self.wire_at(self.home(wire));
            if arriving & bit(tenant) != 0 {
                pairs.push((wire, tenant));
                (leaving, arriving) = (leaving & !bit(wire), arriving & !bit(tenant));
            }
        }
        pairs.extend(members(leaving).zip(members(arriving)));
        self.exchange(&pairs, Pattern::ANY);
    }

    /// Sends every wire home.
    fn finish(mut self) -> Vec<Leg> {
        loop {
            let is_due = |wire| bit(self.home(wire)) & self.split.remote() != 0;
            let due = members(self.wires_where(is_due) & !self.remote_wires());
            let pairs: Vec<(u8, u8)> = due.map(|wire| (wire, self.wire_at(self.home(wire)))).collect();
            if pairs.is_empty() {
                break;
            }
            self.exchange(&pairs, Pattern::ANY);
        }
        // Remote wires first, so that the local swaps can join the Ops that follow.
        for wire in members(self.remote_wires()).chain(members(lowest(self.split.num_qubits))) {
            if self.position(wire) != self.home(wire) {
                self.swap(wire, self.wire_at(self.home(wire)));
            }
        }
        self.legs
    }
}

#[cfg(test)]
mod tests;
