//! Estimates what a pass's stages cost, leaving out the gates that cost the same however they are grouped.

use super::circuit::{Circuit, Node};
use super::cut::{Group, StageKind};
use crate::plan::Costs;

/// One step on every amplitude takes the place of this many steps on one wire each.
const STEPS_FOR_ALL_PHASES: usize = 3;

/// What a pass finds, and what it must leave.
#[derive(Clone, Copy)]
pub struct Ends {
    /// The wires that have a pending phase when it starts.
    pub pending: u64,
    /// The wires that it stores in the pinned positions.
    pub stored_pinned: u64,
}

pub fn cost(circuit: &Circuit, groups: &[Group], ends: Ends, costs: Costs) -> usize {
    // Rotations leave a phase pending, and a NOT cannot run until that has been applied.
    let mut pending = ends.pending;
    let mut needs_phase = |node: &Node| {
        let is_due = node.moved & pending != 0 || circuit.links_of(node).next().is_some();
        let is_not = node.not_controls().is_some();
        pending = if is_not { pending & !node.moved } else { pending | node.moved };
        is_not && is_due
    };
    let is_in_registers = |group: Option<&Group>| group.is_some_and(|group| group.kind == StageKind::Registers);

    let mut total = 0;
    for (i, group) in groups.iter().enumerate() {
        let nodes = group.nodes.iter().map(|&id| circuit.node(id));
        let num_nots = nodes.clone().filter(|node| node.not_controls().is_some()).count();
        let num_phases = nodes.filter(|node| needs_phase(node)).count();
        total += match group.kind {
            StageKind::Registers => costs.stage + costs.step * (num_nots + num_phases),
            StageKind::Chain | StageKind::Whole => costs.stage,
            StageKind::Logic => {
                // Its phases join the stage in registers before it, and its NOTs the one after, if there are such.
                let adds_before = num_phases > 0 && !is_in_registers(groups[..i].last());
                let adds_after = i + 1 < groups.len() && !is_in_registers(groups.get(i + 1));
                let stages = usize::from(adds_before) + usize::from(adds_after);
                let steps = num_phases.min(STEPS_FOR_ALL_PHASES);
                costs.logic + costs.not * num_nots + costs.step * steps + costs.stage * stages
            }
        };
    }
    // Only a stage in registers stores straight to memory, and only if it holds no wire that is stored as pinned.
    let stores =
        groups.last().is_some_and(|last| last.kind == StageKind::Registers && last.moved & ends.stored_pinned == 0);
    total + if stores { 0 } else { costs.stage }
}
