//! Decides where a pass stores its wires. A wire's *home* is the position at which it must end.

use super::search::{RoutePoint, Search};
use crate::plan::{Permutation, Placement};
use crate::qubits::{MAX_QUBITS, bit, lowest, members, relabel};

/// The bit of the stored index that each wire is.
pub type Positions = [u8; MAX_QUBITS];

/// Where the wire at each position goes.
pub fn moves(from: &Positions, to: &Positions) -> Positions {
    let mut destination = [0; MAX_QUBITS];
    from.iter().zip(to).for_each(|(&from, &to)| destination[usize::from(from)] = to);
    destination
}

impl Search<'_> {
    fn home(&self, wire: u8) -> u8 {
        self.circuit.home[usize::from(wire)]
    }

    fn wires(&self, which: impl Fn(usize) -> bool) -> u64 {
        (0..self.circuit.num_qubits as usize).fold(0, |set, wire| set | u64::from(which(wire)) << wire)
    }

    pub fn wires_below(&self, limit: u32, position: &Positions) -> u64 {
        self.wires(|wire| u32::from(position[wire]) < limit)
    }

    pub fn pinned_wires(&self, position: &Positions) -> u64 {
        self.wires_below(self.rules.pinned, position)
    }

    /// How many wires this pass cannot send home because they are outside its tile.
    pub fn stranded(&self, progress: &RoutePoint) -> u32 {
        let movable = if progress.passes == 0 { 0 } else { progress.tile };
        (self.wires(|wire| progress.position[wire] != self.circuit.home[wire]) & !movable).count_ones()
    }

    /// Whether some later sweep must bring a wire home.
    pub fn must_send_home(&self, progress: &RoutePoint) -> bool {
        self.rules.restores && self.stranded(progress) > 0
    }

    /// The one sweep that would send every wire home, if there is one. Its inner positions must be whole cycles: all
    /// that are longer than two or have a pinned position, and then the lowest others that fit.
    pub fn permutation(&self, progress: &RoutePoint) -> Option<Permutation> {
        let destination = moves(&progress.position, &self.circuit.home);
        let to = |position: u8| destination[usize::from(position)];
        let with_cycle = |mut set: u64, mut position: u8| {
            while set & bit(position) == 0 {
                (set, position) = (set | bit(position), to(position));
            }
            set
        };
        let positions = 0..self.circuit.num_qubits as u8;
        let is_needed = |&position: &u8| u32::from(position) < self.shape.pinned || to(to(position)) != position;
        let fits = |inner: &u64| inner.count_ones() <= self.shape.permuted;
        let needed = Some(positions.clone().filter(is_needed).fold(0, with_cycle)).filter(fits)?;
        let inner = positions.fold(needed, |inner, at| Some(with_cycle(inner, at)).filter(fits).unwrap_or(inner));
        Some(Permutation { inner, destination })
    }

    fn keeps_pinned(&self, from: &RoutePoint) -> bool {
        from.passes == 0 || !(self.rules.repins || self.has_run_all(from))
    }

    /// The wires of a tile to store in the pinned positions, so that the next can hold `wanted` beside them.
    pub fn choose_pinned(&self, from: &RoutePoint, wanted: u64) -> u64 {
        if self.keeps_pinned(from) {
            return self.pinned_wires(&from.position);
        }
        let positions = relabel(from.tile, |wire| from.position[usize::from(wire)]);
        let ends_pinned = self.pinned_wires(&self.circuit.home);
        // These cannot go home now, and so may as well travel on.
        let homeless = self.wires(|wire| positions & bit(self.circuit.home[wire]) == 0);
        let mut pinned = 0;
        for preferred in [wanted & ends_pinned, wanted & homeless, ends_pinned, homeless, wanted, u64::MAX] {
            for wire in members(preferred & from.tile) {
                let with = pinned | bit(wire);
                if with.count_ones() <= self.rules.pinned && (with | wanted).count_ones() <= self.shape.tile {
                    pinned = with;
                }
            }
        }
        pinned
    }

    /// Deals a tile's positions out again among its wires.
    pub fn store(&self, from: &RoutePoint, wanted: u64, pinned: u64) -> Positions {
        let was_at = |wire: u8| from.position[usize::from(wire)];
        let mut unplaced = if self.keeps_pinned(from) { from.tile & !pinned } else { from.tile };
        let (mut position, mut free) = (from.position, relabel(unplaced, was_at));
        let mut place = |wires: u64, options: &dyn Fn(u8) -> u64| {
            for wire in members(wires & unplaced) {
                if let Some(at) = members(options(wire) & free).next() {
                    position[usize::from(wire)] = at;
                    (free, unplaced) = (free ^ bit(at), unplaced ^ bit(wire));
                }
            }
        };
        let at_home = |wire| bit(self.home(wire));
        place(pinned & self.pinned_wires(&self.circuit.home), &at_home);
        place(pinned, &|_| lowest(self.rules.pinned));
        place(from.tile, &at_home);
        // A wire that is in the next tile too brings its position along, and so lets that position's owner go home.
        let homes_of_next = relabel(wanted | pinned, |wire| self.home(wire));
        place(wanted, &|_| homes_of_next);
        place(from.tile, &|wire| bit(was_at(wire)));
        place(from.tile, &|_| u64::MAX);
        position
    }

    /// Spare room goes to a pinned position that the rules leave out, to wires that sit in a tile wire's home, to others
    /// away from home, and then to the lowest. An unwritten wire comes last, since it doubles every later pass.
    pub fn fill_tile(&self, mut tile: u64, RoutePoint { position, unwritten, .. }: &RoutePoint) -> u64 {
        let wire_at = moves(position, &Placement::WHOLE.position);
        while tile.count_ones() < self.shape.tile {
            let pinned = wire_at.into_iter().take(self.shape.pinned as usize);
            let in_homes = members(tile).map(|wire| wire_at[usize::from(self.home(wire))]);
            let away = wire_at.into_iter().filter(|&wire| position[usize::from(wire)] != self.home(wire));
            let present = wire_at.into_iter().take(self.circuit.num_qubits as usize);
            let candidates = pinned.chain(in_homes).chain(away).chain(present);
            let written = candidates.filter(|&wire| unwritten & bit(wire) == 0);
            tile |= written.chain(wire_at).find(|&wire| tile & bit(wire) == 0).map_or(0, bit);
        }
        tile
    }
}
