//! Short Pauli sums, in which generators are carried through gates.

use crate::op::{Action, Op, PauliTerm, Targets};
use crate::precision::{C64, ONE, ZERO};
use crate::qubits::{Pattern, deposit, members, odd};
use crate::sim::pauli::product;

/// What is left of strings that cancel.
const NEGLIGIBLE: f64 = 4.0 * f64::EPSILON;

pub type Sum = Vec<PauliTerm>;

pub fn times(left: &[PauliTerm], right: &[PauliTerm]) -> Sum {
    let mut sum = Sum::new();
    for term in left.iter().flat_map(|a| right.iter().map(move |b| product(a, b))) {
        match sum.iter_mut().find(|known| (known.x, known.z) == (term.x, term.z)) {
            Some(known) => known.coefficient += term.coefficient,
            None => sum.push(term),
        }
    }
    sum.retain(|term| term.coefficient.l1_norm() > NEGLIGIBLE);
    sum
}

/// `terms` where `controls` match, and zero elsewhere.
pub fn projected(controls: Pattern, terms: &[PauliTerm]) -> Sum {
    let count = 1u32 << controls.mask.count_ones();
    let projector = (0..count).map(|subset| {
        let z = deposit(subset.into(), controls.mask);
        let sign = if odd(z & controls.value) { -ONE } else { ONE };
        PauliTerm { x: 0, z, coefficient: sign / f64::from(count) }
    });
    times(&projector.collect::<Sum>(), terms)
}

/// The Pauli strings on `targets` that make up a matrix.
fn expand(targets: &Targets, element: impl Fn(u64, u64) -> C64) -> Sum {
    let size = 1 << targets.len();
    let term = |(x, z)| {
        let signed = |column| if odd(column & z) { -element(column ^ x, column) } else { element(column ^ x, column) };
        let coefficient = (0..size).map(signed).sum::<C64>() / size as f64;
        PauliTerm { x: targets.scatter(x), z: targets.scatter(z), coefficient }
    };
    (0..size).flat_map(|x| (0..size).map(move |z| (x, z))).map(term).collect()
}

/// An Op as a Pauli sum, if that is short.
pub fn as_strings(op: &Op) -> Option<Sum> {
    let identity = |coefficient| PauliTerm { x: 0, z: 0, coefficient };
    let mut terms = match &op.action {
        _ if op.controls.mask.count_ones() > 2 => return None,
        Action::Dense { targets, .. } | Action::Diagonal { targets, .. } if targets.len() > 2 => return None,
        Action::Dense { targets, matrix } => expand(targets, |r, c| matrix[(r << targets.len() | c) as usize]),
        Action::Diagonal { targets, entries } => {
            expand(targets, |r, c| if r == c { entries[r as usize] } else { ZERO })
        }
        Action::Pauli { identity: own, term } => vec![identity(*own), *term],
        Action::Swap(..) => {
            expand(&members(op.moved()).collect(), |r, c| if r == [0, 2, 1, 3][c as usize] { ONE } else { ZERO })
        }
    };
    // Under controls, U is I + projector · (U - I).
    if op.controls != Pattern::ANY {
        terms.push(identity(-ONE));
        terms = projected(op.controls, &terms);
        terms.push(identity(ONE));
    }
    Some(times(&terms, &[identity(ONE)]))
}
