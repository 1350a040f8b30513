//! Runs Ops on a state that may be spread over ranks.

use super::run::Planner;
use super::{Magnitude, Start};
use crate::device::{Device, Fill, WideForm, WideOp, Work};
use crate::ensure;
use crate::error::Result;
use crate::op::Op;
use crate::plan::exchange::{Leg, Split, route, route_wide};
use crate::precision::ONE;

/// Plans and runs `ops`, and leaves the qubits in natural order. A GPU may still be working on return.
pub fn apply(device: &mut dyn Device, ops: &[Op]) -> Result<()> {
    let storage = device.storage();
    let planner = Planner::new(&storage, Magnitude::Moderate);
    if storage.split.is_spread() { apply_spread(device, ops, None, planner) } else { planner.run_whole(device, ops) }
}

/// A rank that syncs its memory alone runs its queue before the others do. So the ranks may arrive with queues that
/// start and end at different Ops, though always with the same first one that needs a message. They plan together only
/// what they all hold. `start` is the state before `ops`, where this rank knows it.
pub(super) fn apply_spread(
    device: &mut dyn Device,
    mut ops: &[Op],
    mut start: Option<Start>,
    planner: Planner,
) -> Result<()> {
    let split = device.storage().split;
    while let Some(first) = ops.iter().position(|op| split.crosses(op)) {
        // A rank that has left the start holds no more Ops before `first` than one that has not.
        let [least, after] = device.meet(&[], [2 * first + usize::from(start.is_some()), ops.len() - first])?;
        let (before, agreed_start) = (least / 2, start.take().filter(|_| least % 2 == 1));
        let shared = &ops[first - before..first + after];
        let from_ones = agreed_start.and_then(|start| from_ones(start, shared, split, planner));
        let fills = from_ones.is_some();
        let mut shared = from_ones.unwrap_or_else(|| shared.to_vec());
        planner.simplify(&mut shared, 0);
        let legs = route(&shared, split);
        device.meet(&traffic(&legs), [0; 2])?;
        if fills {
            device.fill(&Fill::Constant(ONE))?;
        }
        run_own_part(device, &ops[..first - before], planner)?;
        travel(device, &legs, None, planner)?;
        device.meet(&[], [0; 2])?;
        ops = &ops[first + after..];
    }
    run_own_part(device, ops, planner)
}

/// Ops that make of a state of all ones what `ops` make of `start`, if fewer of them need a message. Whatever happens to
/// a qubit while it is separate becomes one diagonal, which needs none.
fn from_ones(start: Start, ops: &[Op], split: Split, planner: Planner) -> Option<Vec<Op>> {
    let (mut separate, mut stored_ops) = (start.separate(split.num_qubits).stored_as_ones(), ops.to_vec());
    planner.reduce(&mut separate, &mut stored_ops, false);
    separate.join(u64::MAX, &mut stored_ops);
    separate.hand_over_scale(&mut stored_ops, true);
    let crossings = |ops: &[Op]| ops.iter().filter(|op| split.crosses(op)).count();
    (crossings(&stored_ops) < crossings(ops)).then_some(stored_ops)
}

/// It is done with the operator's elements on return.
pub fn apply_wide(device: &mut dyn Device, op: &WideOp) -> Result<()> {
    let split = device.storage().split;
    if matches!(op.form, WideForm::Diagonal { .. }) || op.targets.mask() & split.remote() == 0 {
        return device.run(Work::Wide(op));
    }
    ensure!(
        op.targets.len() <= split.local_qubits as usize,
        "A dense operator on {} qubits mixes more amplitudes than the 2^{} that each node holds. Use fewer nodes.",
        op.targets.len(),
        split.local_qubits
    );
    let legs = route_wide(&op.targets, op.controls, split);
    device.meet(&traffic(&legs), [0; 2])?;
    let planner = Planner::new(&device.storage(), Magnitude::Changing);
    travel(device, &legs, Some(op), planner)?;
    device.meet(&[], [0; 2]).map(drop)
}

fn traffic(legs: &[Leg]) -> Vec<u64> {
    legs.iter().filter_map(Leg::traffic).flatten().collect()
}

/// A rank that fails on the way goes on trading, and all hear of it when they next meet.
fn travel(device: &mut dyn Device, legs: &[Leg], wide: Option<&WideOp>, planner: Planner) -> Result<()> {
    legs.iter().try_for_each(|leg| match leg {
        Leg::Local(ops) => run_own_part(device, ops, planner),
        Leg::Trade(trade) => device.run(Work::Trade(trade)),
        &Leg::Wide { targets, controls } => {
            wide.map_or(Ok(()), |op| device.run(Work::Wide(&WideOp { targets, controls, ..op.clone() })))
        }
    })
}

fn run_own_part(device: &mut dyn Device, ops: &[Op], planner: Planner) -> Result<()> {
    let rank = device.storage().split.own();
    let mut own: Vec<Op> = ops.iter().filter_map(|op| op.clone().given(rank)).collect();
    planner.simplify(&mut own, 0);
    planner.run_whole(device, &own)
}
