//! Cancels the CNOTs on one target across the diagonal terms between them, which then act on parities.
//!
//! Take a basis for the target, and carry it through the one-qubit gates. In it a CZ whose axis lies across Z is
//! D·CNOT·D⁻¹, for a phase gate D. If every CZ is of that kind and every other term is diagonal in that basis, the wire
//! holds its own bit plus the bits of the CNOTs so far. When each control has come twice, it holds its own again.

use super::draft::{Draft, Piece};
use super::single::Single;
use super::term::PhaseTerm;
use crate::precision::{C64, ONE, quotient};
use crate::qubits::{Pattern, bit};
use smallvec::SmallVec;

/// The most pieces on the wire. A gadget on n qubits needs 2n + 1 if it gathers them all on one.
const MAX_PIECES: usize = 160;

/// Removes the CZs on `wire`, from the last piece back to where they pair up, if they can be.
pub fn collapse(draft: &mut Draft, wire: u8) -> Option<()> {
    let run = paired_run(draft, wire)?;
    let before = draft.gate_before(run[0], wire);
    // Best is the basis of the last term, which needs no gate to reach.
    let unchanged =
        before.and_then(|(position, gate)| Some((position, Piece::Removed, rewrite(draft, wire, &run, gate)?)));
    let (position, entry, (pieces, exit)) = unchanged.or_else(|| {
        bases(draft, &run).find_map(|basis| {
            let (position, gate) = before.unwrap_or((run[0], Single::IDENTITY));
            Some((
                position,
                Piece::Single(wire, (basis.inverse() * gate).straightened()),
                rewrite(draft, wire, &run, basis)?,
            ))
        })
    })?;
    run.iter().zip(pieces).for_each(|(&position, piece)| draft.pieces[position] = piece);
    draft.pieces[position] = entry;
    draft.resume(wire, exit);
    Some(())
}

/// The positions of the last pieces on `wire`, in order, in which each control of a CZ comes twice without moving.
fn paired_run(draft: &Draft, wire: u8) -> Option<SmallVec<[usize; 16]>> {
    let (mut run, mut unpaired) = (SmallVec::<[usize; 16]>::new(), 0);
    for (position, piece) in draft.recent() {
        match piece {
            _ if piece.moved() & unpaired != 0 || run.len() == MAX_PIECES => return None,
            _ if piece.touched() & bit(wire) == 0 => continue,
            Piece::Term(term) if term.is_cz() => unpaired ^= term.wires() ^ bit(wire),
            // On a parity, a Toffoli could never be a NOT again.
            Piece::Term(term) if !term.is_flip() && unpaired != 0 => {}
            Piece::Single(..) => {}
            _ => return None,
        }
        run.push(position);
        if unpaired == 0 {
            run.reverse();
            return Some(run);
        }
    }
    None
}

/// Bases across the first CZ: that of a plain CNOT, and those along and across the first term after a gate.
fn bases(draft: &Draft, run: &[usize]) -> impl Iterator<Item = Single> + use<> {
    let pieces = run.iter().map(|&position| &draft.pieces[position]);
    let gates = pieces.map(|piece| if let Piece::Single(_, matrix) = piece { Some(*matrix) } else { None });
    let gate = gates.skip_while(Option::is_none).map_while(|gate| gate).reduce(|earlier, later| later * earlier);
    let across = gate.map(|gate| gate.axis().across).filter(|&across| !draft.tolerance.is_zero(across));
    let along = across.map(|across| draft.tolerance.snapped(across / across.norm_sqr().sqrt()));
    let phases = [Some(ONE), along, along.map(|along| along * C64::I)];
    phases.into_iter().flatten().map(|phase| Single::hadamard_then(phase).normalised())
}

/// What replaces each piece of `run` in `basis`, and the gate that must follow them.
fn rewrite(draft: &Draft, wire: u8, run: &[usize], mut basis: Single) -> Option<(SmallVec<[Piece; 8]>, Single)> {
    let (tolerance, mut pieces) = (draft.tolerance, SmallVec::new());
    // The wire holds its own bit plus those of `added`, plus 1 if `negated`.
    let (mut added, mut negated) = (0, false);
    // The phases of D for the first CZ and the latest.
    let (mut first, mut latest) = (None, ONE);
    // A phase on two wires costs next to nothing, and one on more costs about as much as a CNOT.
    let mut saved = 0;
    for &position in run {
        let term = match draft.pieces[position] {
            Piece::Single(_, gate) => {
                basis = (gate * basis).near_unit_scale();
                None
            }
            Piece::Term(cz) if cz.is_cz() => {
                let across = basis.mixes_evenly(tolerance).then(|| basis.axis().across)?;
                let across = if cz.controls.value & bit(wire) == 0 { -across } else { across };
                let between = PhaseTerm::on_parity(
                    Pattern::ANY,
                    bit(wire) | added,
                    !negated,
                    tolerance.snapped(quotient(latest, across)),
                );
                let between = Some(between).filter(|term| first.is_some() && term.phase != ONE);
                let control = cz.wires() ^ bit(wire);
                (added, negated) = (added ^ control, negated ^ (cz.controls.value & control == 0));
                (first, latest, saved) = (first.or(Some(across)), across, saved + 1);
                between
            }
            Piece::Term(mut term) if !basis.mixes(tolerance) => {
                if negated != (basis.axis().z < 0.0) {
                    term.negate(wire);
                }
                let widened = term.widened(wire, added)?;
                saved -= i32::from(term.wires().count_ones() <= 2 && widened.wires().count_ones() > 2);
                Some(widened)
            }
            _ => return None,
        };
        pieces.push(term.map_or(Piece::Removed, Piece::Term));
    }
    let not = if negated { Single::NOT } else { Single::IDENTITY };
    let exit = basis * Single::diagonal(ONE, latest) * not * Single::diagonal(ONE, first?.inv());
    (saved >= 0).then_some((pieces, exit))
}
