//! Finds the runs of gates on one target that amount to one or two gates with several controls.
//!
//! While its controls stay unmoved, such a run applies a 2 × 2 matrix M(c) for each value c of the controls. Counting
//! from a corner c = 0, write M(c) = M(0) · Π V(s) over the non-empty subsets s of c, the smaller s acting first. Each
//! V(s) is a gate controlled by s. In a Toffoli, however it is spelt, all but one are phases.

use super::draft::{Draft, Piece};
use super::single::{Motion, Single};
use super::term::{PhaseTerm, Provenance};
use super::tolerance::Tolerance;
use crate::precision::{ONE, quotient};
use crate::qubits::{Pattern, bit, members};
use smallvec::{SmallVec, smallvec};

const MAX_CONTROLS: usize = 3;
/// The most pieces in a run. Three controls can take eight CNOTs, with a gate between each two.
const MAX_PIECES: usize = 20;
/// The most terms in a row with no gate between them.
const MAX_ROW: usize = 3;

/// M(c) for each value c of the controls of a run.
struct Table {
    controls: u64,
    /// The index bits of each c. The control that was met first is its lowest bit.
    indices: SmallVec<[u64; 1 << MAX_CONTROLS]>,
    matrices: SmallVec<[Single; 1 << MAX_CONTROLS]>,
}

/// The run is `controlled`, in order, and then `common`.
struct RunFactors {
    controlled: SmallVec<[(Pattern, Single); 4]>,
    common: Single,
    /// How many of `controlled` are more than a phase.
    gates: usize,
}

/// Replaces the last pieces on `wire`, if that leaves fewer one-qubit gates between their terms.
pub fn collapse(draft: &mut Draft, wire: u8) -> Option<()> {
    let run = latest_run(draft, wire);
    let shortest = shortest_worth_trying(draft, &run)?;
    let mut table = Table { controls: 0, indices: smallvec![0], matrices: smallvec![Single::IDENTITY] };
    let (mut best, mut most_saved, mut singles) = (None, 0, 0);
    for (len, &position) in (1..).zip(&run) {
        match &draft.pieces[position] {
            Piece::Single(_, gate) => {
                table.matrices.iter_mut().for_each(|matrix| *matrix = (*matrix * *gate).near_unit_scale());
                singles += 1;
            }
            Piece::Term(term) => {
                table.prepend(term, wire);
                let factors = (len >= shortest && singles > most_saved).then(|| table.factors(draft.tolerance));
                // Two controlled gates keep a change of basis between them.
                if let Some(factors) = factors.flatten().filter(|factors| singles + 1 > most_saved + factors.gates)
                    && let Some(anchor) = anchor(draft, wire, position)
                {
                    most_saved = singles + 1 - factors.gates;
                    best = Some((len, anchor, factors));
                }
            }
            Piece::Other { .. } | Piece::Removed => {}
        }
    }
    let (len, anchor, factors) = best?;
    replace(draft, wire, &run[..len], anchor, &factors);
    Some(())
}

/// The positions of the last pieces on `wire`, latest first, as far as they have few controls that stay unmoved.
fn latest_run(draft: &Draft, wire: u8) -> SmallVec<[usize; MAX_PIECES]> {
    let (mut run, mut controls, mut moved, mut row) = (SmallVec::<[usize; MAX_PIECES]>::new(), 0, 0, 0);
    for (position, piece) in draft.recent() {
        moved |= piece.moved() & controls;
        if piece.touched() & bit(wire) != 0 {
            let others = piece.touched() ^ bit(wire);
            (controls, row) = (controls | others, if piece.moved() == 0 { row + 1 } else { 0 });
            let is_full = run.len() == MAX_PIECES || row > MAX_ROW || controls.count_ones() as usize > MAX_CONTROLS;
            if is_full || others & moved != 0 || matches!(piece, Piece::Other { .. }) {
                break;
            }
            run.push(position);
        }
    }
    run
}

/// A run needs two gates, two controls, and three terms that are not gadgets. Less is for [`parity`](super::parity),
/// and so is a run that ends in CZ·U·CZ, which would only drag in what came before.
fn shortest_worth_trying(draft: &Draft, run: &[usize]) -> Option<usize> {
    let is_same_cz = |other: usize| match (&draft.pieces[run[0]], &draft.pieces[other]) {
        (Piece::Term(last), Piece::Term(other)) => last.is_cz() && other.is_cz() && last.wires() == other.wires(),
        _ => false,
    };
    if is_same_cz(*run.get(2)?) {
        return None;
    }
    let (mut wires, mut terms, mut singles) = (0, 0, 0);
    let last = run.iter().map(|&position| &draft.pieces[position]).position(|piece| {
        wires |= piece.touched();
        singles += usize::from(matches!(piece, Piece::Single(..)));
        terms += usize::from(matches!(piece, Piece::Term(term) if !term.is_gadget()));
        singles >= 2 && terms >= 3 && wires.count_ones() >= 3
    })?;
    Some(last + 1)
}

/// Where a run that starts at `first` meets its last new control, unless another has moved on by then.
fn anchor(draft: &Draft, wire: u8, first: usize) -> Option<usize> {
    let (mut anchor, mut met, mut has_left) = (first, bit(wire), false);
    for (position, piece) in draft.pieces.iter().enumerate().skip(first) {
        has_left |= piece.moved() & met & !bit(wire) != 0;
        if piece.touched() & bit(wire) != 0 && piece.touched() & !met != 0 {
            (anchor, met) = ((!has_left).then_some(position)?, met | piece.touched());
        }
    }
    Some(anchor)
}

fn replace(draft: &mut Draft, wire: u8, run: &[usize], anchor: usize, factors: &RunFactors) {
    let (tolerance, before) = (draft.tolerance, draft.gate_before(run[run.len() - 1], wire));
    run.iter().copied().chain(before.map(|gate| gate.0)).for_each(|position| draft.pieces[position] = Piece::Removed);

    // The factors are in the basis in which the run starts. This leads there from that of the last term.
    let mut basis = before.map_or(Single::IDENTITY, |gate| gate.1);
    let (mut pieces, mut phases) = (SmallVec::<[Piece; 8]>::new(), SmallVec::<[Piece; 8]>::new());
    for &(controls, gate) in &factors.controlled {
        let mut diagonal = basis.inverse() * gate * basis;
        if diagonal.motion(tolerance) != Motion::Diagonal {
            let is_diagonal = gate.motion(tolerance) == Motion::Diagonal;
            let next = if is_diagonal { Single::IDENTITY } else { gate.eigenvectors(tolerance) };
            pieces.push(Piece::Single(wire, (next.inverse() * basis).straightened()));
            (basis, diagonal) = (next, next.inverse() * gate * next);
        }
        let [zero, .., one] = diagonal.0;
        // The phase is the sum of those on up to eight parities, and has all their errors.
        let ratio = quotient(one, zero);
        let phase = if tolerance.is_zero((ratio + ONE) / 4.0) { -ONE } else { tolerance.snapped(ratio) };
        let provenance = if controls.mask.count_ones() > 1 { Provenance::Target(wire) } else { Provenance::Diagonal };
        let on_target = PhaseTerm { provenance, ..PhaseTerm::on_parity(controls, bit(wire), true, phase) };
        let on_controls = PhaseTerm::controlled(controls, tolerance.snapped(zero));
        pieces.extend((on_target.phase != ONE).then_some(Piece::Term(on_target)));
        phases.extend((on_controls.phase != ONE).then_some(Piece::Term(on_controls)));
    }
    draft.pieces.splice(anchor..=anchor, pieces.into_iter().chain(phases));
    draft.resume(wire, factors.common * basis);
}

impl Table {
    fn prepend(&mut self, term: &PhaseTerm, wire: u8) {
        for control in members(term.wires() & !self.controls & !bit(wire)) {
            self.controls |= bit(control);
            for c in 0..self.matrices.len() {
                self.indices.push(self.indices[c] | bit(control));
                self.matrices.push(self.matrices[c]);
            }
        }
        for (matrix, &index) in self.matrices.iter_mut().zip(&self.indices) {
            for column in (0..2).filter(|&column| term.acts_on(index | (column as u64) << wire)) {
                matrix.0[column] *= term.phase;
                matrix.0[column + 2] *= term.phase;
            }
        }
    }

    /// The fewest factors from any corner.
    fn factors(&self, tolerance: Tolerance) -> Option<RunFactors> {
        // For each corner, the controls that do something there on their own.
        let mut narrow_gates = [0; 1 << MAX_CONTROLS];
        for corner in 0..self.matrices.len() {
            for neighbour in members(corner as u64).map(|control| corner ^ 1 << control) {
                let differs = usize::from(!self.matrices[corner].is_multiple_of(&self.matrices[neighbour], tolerance));
                narrow_gates[corner] += differs;
                narrow_gates[neighbour] += differs;
            }
        }
        // One factor must have several controls.
        [0, 1].into_iter().find_map(|narrow| {
            let corners = (0..self.matrices.len()).filter(|&corner| narrow_gates[corner] == narrow);
            let factors = corners.filter_map(|corner| self.factors_from(corner, tolerance));
            factors.filter(|factors| factors.gates > narrow).min_by_key(|factors| factors.gates)
        })
    }

    /// None if more than two factors are more than a phase.
    fn factors_from(&self, corner: usize, tolerance: Tolerance) -> Option<RunFactors> {
        let common = self.matrices[corner];
        let (undo, mut controlled, mut gates) = (common.inverse(), SmallVec::<[(Pattern, Single); 4]>::new(), 0);
        for subset in 1..self.matrices.len() {
            let (mask, index) = (self.indices[subset], self.indices[subset ^ corner]);
            let earlier = controlled.iter().filter(|(controls, _)| controls.matches(index));
            let factor = earlier.fold(undo * self.matrices[subset ^ corner], |rest, (_, gate)| rest * gate.inverse());
            let [a, b, _, d] = factor.0;
            let is_phase = tolerance.is_zero(b) && tolerance.is_zero(a - d);
            gates += usize::from(!is_phase);
            if gates > 2 {
                return None;
            }
            if !(is_phase && tolerance.is_zero(a - ONE)) {
                controlled.push((Pattern { mask, value: index & mask }, factor));
            }
        }
        Some(RunFactors { controlled, common, gates })
    }
}
