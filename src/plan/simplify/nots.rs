//! Takes back each NOT that has drifted to the end of its wire, into the gate that last mixed that wire.

use super::draft::{Draft, Piece};
use super::single::{Motion, Single};
use crate::qubits::{bit, members};

pub fn take_back(draft: &mut Draft) {
    // The wires on which only terms have followed a gate that mixes, and the NOTs that come next on them.
    let (mut mixed, mut nots) = (0, Vec::new());
    for (position, piece) in draft.pieces.iter().enumerate() {
        match *piece {
            Piece::Single(wire, gate) => {
                let motion = gate.motion(draft.tolerance);
                nots.extend((motion == Motion::Antidiagonal && mixed & bit(wire) != 0).then_some(position));
                mixed = if motion == Motion::Mixing { mixed | bit(wire) } else { mixed & !bit(wire) };
            }
            Piece::Other { touched, .. } => mixed &= !touched,
            Piece::Term(_) | Piece::Removed => {}
        }
    }
    let mut carried = 0;
    for (position, piece) in draft.pieces.iter_mut().enumerate().rev() {
        match piece {
            Piece::Single(wire, gate) if nots.pop_if(|not| *not == position).is_some() => {
                (*gate, carried) = (*gate * Single::NOT, carried | bit(*wire));
            }
            Piece::Single(wire, gate) if carried & bit(*wire) != 0 => {
                (*gate, carried) = (Single::NOT * *gate, carried ^ bit(*wire));
            }
            Piece::Term(term) => members(term.wires() & carried).for_each(|wire| term.negate(wire)),
            _ => {}
        }
    }
}
