//! For each kernel, work that makes a GPU launch it.

use crate::device::sparse::{Csr, CsrBlock, Sparse};
use crate::device::{Assignment, Coset, Device, Fill, Measure, Operand, Reduction, Shot, WideForm, WideOp, Work};
use crate::error::{Place, Result};
use crate::op::{Action, Op, PauliTerm};
use crate::plan::{Pass, Sweep, plan};
use crate::precision::{Amp, C64, ONE, ZERO, narrow, widen_real};
use crate::qubits::{Pattern, Qubits, bit, lowest, members, odd};
use std::sync::Arc;

/// Makes a state of so many qubits on the device under trial.
type Allocate = fn(u32) -> Result<Box<dyn Device>>;
type Answer = Result<Vec<f64>>;

/// More than any tile, so that every kernel has several blocks.
const QUBITS: u32 = 15;
const CONTROLS: Pattern = Pattern { mask: 1 << 13 | 1 << 4, value: 1 << 13 };
/// The first few of these are a gate's targets.
const TARGETS: [u8; 9] = [14, 1, 7, 0, 11, 5, 9, 2, 12];
const ROOT: C64 = C64::new(0.5, 0.25);

pub fn of(kernel: &str) -> Option<fn(Allocate) -> Answer> {
    Some(match kernel.strip_prefix("bequest_")? {
        "mixPairs" => |on| alone(on, &[dense(&[14]), pauli(0x4206, 0x1803), Action::Swap(2, 12)]),
        "mixLanes" => |on| alone(on, &[dense(&[0]), pauli(1, 0x1803)]),
        "scale" => |on| alone(on, &[diagonal(&[3]), pauli(0, 0x4803)]),
        "diagonal" => |on| alone(on, &[diagonal(&TARGETS[..2]), diagonal(&TARGETS[..8])]),
        "dense_64" => |on| alone(on, &[dense(&TARGETS[..2]), dense(&TARGETS[..3])]),
        "dense_1024" => |on| alone(on, &[dense(&TARGETS[..4]), dense(&TARGETS[..5])]),
        "wideDense" => |on| wide(on, 6, WideForm::Dense { transpose: true }),
        "product" => |on| wide(on, 9, WideForm::Dense { transpose: false }),
        "wideDiagonal_false" => |on| wide(on, 9, WideForm::Diagonal { exponent: ONE }),
        "wideDiagonal_true" => |on| wide(on, 9, WideForm::Diagonal { exponent: ROOT }),
        "tilePass" => |on| Ok([planned(on, &[circuit(), layers()].concat())?, summed_by_a_pass(on)?].concat()),
        "permute" => |on| planned(on, &(0..7).map(|qubit| Action::Swap(qubit, 14 - qubit).into()).collect::<Vec<_>>()),

        "fillConstant" => |on| assign(on, Assignment::Fill(&Fill::Constant(ROOT))),
        "fillRamp" => |on| assign(on, Assignment::Fill(&Fill::Ramp { first: 5 })),
        "fillGaussian" => |on| assign(on, Assignment::Fill(&Fill::Gaussian { seed: 7, first: 5 })),
        "fillImage" => |on| assign(on, Assignment::Fill(&Fill::Image { of: &coset(), sum: &terms() })),
        "combine_1" => |on| combine(on, 0),
        "combine_2" => |on| combine(on, 1),
        "combine_3" => |on| combine(on, 2),
        "addOuterProduct" => |on| {
            assign(on, Assignment::OuterProduct { own: ROOT, factor: ONE, rows: &operand(8), columns: &operand(7) })
        },
        "addImage" => |on| assign(on, Assignment::AddImage(&operand(QUBITS), &terms())),
        "addSparseImage" => |on| assign(on, Assignment::AddSparseImage(&operand(QUBITS), &sparse(8)?)),

        "reduce_Norm" | "reduce_Partial" => |on| bins(on, Measure::NormSquared),
        "reduce_Value" => |on| bins(on, Measure::Value),
        "reduce_Weighted_Norm_false" => |on| weighted(on, Measure::NormSquared, ONE),
        "reduce_Weighted_Norm_true" => |on| weighted(on, Measure::NormSquared, ROOT),
        "reduce_Weighted_Value_true" => |on| weighted(on, Measure::Value, ROOT),
        "reduce_Image" => |on| state(on)?.reduce(Reduction::Image(&coset(), &terms())),
        "reduce_Overlap" => |on| state(on)?.reduce(Reduction::Overlap(&operand(QUBITS))),
        "reduce_Distance" => |on| state(on)?.reduce(Reduction::Distance(ROOT, &operand(QUBITS))),
        "reduce_Sandwich" => |on| state(on)?.reduce(Reduction::Sandwich { rows: &operand(8), columns: &operand(7) }),
        "expectations" | "addShares" => {
            |on| state(on)?.reduce(Reduction::Expectations(&terms().chunks(1).collect::<Vec<_>>()))
        }
        "sparseTrace" => |on| filled(on, 16)?.reduce(Reduction::SparseTrace(&sparse(8)?)),
        "locate" => locate,
        _ => return None,
    })
}

/// Numbers of size 1 with no pattern that a kernel's faults could hide in.
fn phase(number: u64) -> C64 {
    C64::cis((number * number % 1009) as f64 + 0.3)
}

/// The real parts are positive, so that sums do not cancel, and no root is near its branch cut.
fn amps(num_qubits: u32, seed: u64) -> Vec<Amp> {
    (0..1 << num_qubits).map(|index| narrow(phase(index + seed) + 1.5)).collect()
}

fn operand(num_qubits: u32) -> Operand<'static> {
    Operand::host(amps(num_qubits, 100))
}

fn filled(on: Allocate, num_qubits: u32) -> Result<Box<dyn Device>> {
    let mut state = on(num_qubits)?;
    state.set(0, &amps(num_qubits, 0)).map(|()| state)
}

fn state(on: Allocate) -> Result<Box<dyn Device>> {
    filled(on, QUBITS)
}

fn contents(mut state: Box<dyn Device>) -> Answer {
    let mut amps = vec![Amp::ZERO; 1 << QUBITS];
    state.get(0, &mut amps)?;
    Ok(amps.iter().flat_map(|amp| [amp.re, amp.im]).map(widen_real).collect())
}

/// Unitary: Hadamards between two diagonals.
fn matrix(num_targets: usize) -> impl Iterator<Item = C64> {
    let side = 1 << num_targets;
    let element =
        move |row: u64, column| phase(row + 3) * phase(column + 50) * if odd(row & column) { -1.0 } else { 1.0 };
    (0..side * side).map(move |number| element(number / side, number % side) / (side as f64).sqrt())
}

fn dense(targets: &[u8]) -> Action {
    Action::Dense { targets: targets.iter().copied().collect(), matrix: matrix(targets.len()).collect() }
}

fn diagonal(targets: &[u8]) -> Action {
    Action::Diagonal {
        targets: targets.iter().copied().collect(),
        entries: (0..1 << targets.len()).map(phase).collect(),
    }
}

/// A rotation about a Pauli string.
fn pauli(x: u64, z: u64) -> Action {
    let coefficient = if odd(x & z) { C64::from(0.6) } else { C64::new(0.0, 0.6) };
    Action::Pauli { identity: C64::from(0.8), term: PauliTerm { x, z, coefficient } }
}

fn plain(x: u64, z: u64) -> Action {
    Action::Pauli { identity: ZERO, term: PauliTerm { x, z, coefficient: ONE } }
}

fn terms() -> Vec<PauliTerm> {
    let term = |(x, z)| PauliTerm { x, z, coefficient: phase(x + z) };
    [(0, 0), (0, 0x4001), (0x21, 0), (0x21, 0x1020), (0x4406, 0x402), (0x3800, 0x8)].map(term).into()
}

fn coset() -> Coset {
    Coset { base: 1 << 6, generators: members(0x2f3f).map(bit).chain([0x4080]).collect() }
}

/// Two elements in each row.
fn sparse(num_qubits: u32) -> Result<Sparse> {
    let side = 1 << num_qubits;
    let mut csr = Csr::zeroed(side, 2 * side as usize)?;
    let arrays = csr.rows_mut();
    arrays.values[..2 * side as usize].copy_from_slice(&amps(num_qubits + 1, 200));
    arrays.columns.iter_mut().zip(0..).for_each(|(column, element)| *column = element * 37 % side);
    arrays.offsets.iter_mut().zip(0..).for_each(|(offset, row)| *offset = 2 * row);
    Ok(Sparse { num_qubits, blocks: vec![CsrBlock { row: 0, column: 0, csr: Arc::new(csr) }] })
}

fn alone(on: Allocate, actions: &[Action]) -> Answer {
    let mut state = state(on)?;
    for action in actions {
        state.run(Work::Alone(&Op { controls: CONTROLS, action: action.clone() }))?;
    }
    contents(state)
}

fn wide(on: Allocate, num_targets: usize, form: WideForm) -> Answer {
    let elements = match form {
        WideForm::Dense { .. } => Operand::host(matrix(num_targets).map(narrow).collect::<Vec<_>>()),
        WideForm::Diagonal { .. } => operand(num_targets as u32),
    };
    let (mut state, targets) = (state(on)?, TARGETS[..num_targets].iter().copied().collect::<Qubits>());
    state.run(Work::Wide(&WideOp { controls: CONTROLS, targets, elements, form, conjugate: true }))?;
    contents(state)
}

/// Every kind of gate that a pass can hold, on each qubit in turn.
fn circuit() -> Vec<Op> {
    let mut ops = Vec::new();
    for turn in 0..QUBITS as u8 {
        let qubits = [0, 4, 8, 12, 1, 5].map(|step| (turn + step) % QUBITS as u8);
        let [a, b, c, d, _, control] = qubits;
        let controlled = |action| Op { controls: Pattern::ones(bit(control)), action };

        let wide = dense(&qubits[..2 + usize::from(turn) % 4]);
        ops.extend([dense(&[a]), dense(&[c]), diagonal(&[a, c]), pauli(0, bit(a) | bit(b) | bit(d))].map(Op::from));
        ops.extend([plain(bit(b), 0), dense(&[d]), diagonal(&[c]), wide].map(controlled));
        ops.extend([pauli(bit(a) | bit(c) | bit(d), bit(b) | bit(c)), diagonal(&qubits[..4])].map(Op::from));
        ops.extend([dense(&[a, b]), dense(&[b, c]), dense(&[c, d])].map(Op::from));
    }
    ops
}

/// Layers of rotations between CZs, phases and reversible logic, which a pass runs in ways of their own.
fn layers() -> Vec<Op> {
    let at = |step: u8| bit(step % QUBITS as u8);
    let on_ones = |controls, action| Op { controls: Pattern::ones(controls), action };
    let mut ops = Vec::new();
    for (layer, turn) in (0..12).flat_map(|layer| (0..QUBITS as u8).map(move |turn| (layer, turn))) {
        let (next, far) = (at(turn + 1), at(turn + 2 + layer));
        ops.push(match layer {
            0 | 4 => dense(&[turn]).into(),
            2 | 7 | 11 => pauli(at(turn), at(turn) * u64::from(turn % 2)).into(),
            1 => on_ones(next, plain(0, at(turn))),
            3 => on_ones(far, plain(0, at(turn))),
            5 | 6 => on_ones(far, diagonal(&[turn])),
            8 => on_ones(next, plain(at(turn), 0)),
            _ => on_ones(next | far, plain(at(turn), 0)),
        });
    }
    ops
}

/// The CPU applies each Op alone. The state is zero outside `live`, which the GPU's first pass is told.
fn planned(on: Allocate, ops: &[Op]) -> Answer {
    let mut live = Pattern { mask: CONTROLS.mask, value: 0 };
    let mut start = amps(QUBITS, 0);
    start.iter_mut().zip(0..).filter(|(_, index)| !live.matches(*index)).for_each(|(amp, _)| *amp = Amp::ZERO);
    let mut state = on(QUBITS)?;
    state.set(0, &start)?;
    let sweeps: Vec<Sweep> = match state.shape(u64::MAX).filter(|_| state.storage().place == Place::Gpu) {
        Some(shape) => plan(ops, QUBITS, shape).collect(),
        None => ops.iter().cloned().map(Sweep::Alone).collect(),
    };
    for sweep in sweeps {
        let live = std::mem::replace(&mut live, Pattern::ANY);
        match sweep {
            Sweep::Alone(op) => state.run(Work::Alone(&op))?,
            Sweep::Pass(pass) => state.run(Work::Pass(&Pass { live, ..pass }))?,
            Sweep::Permute(permutation) => state.run(Work::Permute(&permutation))?,
        }
    }
    contents(state)
}

/// The sums are means, so that they are no larger than the amplitudes beside them.
fn summed_by_a_pass(on: Allocate) -> Answer {
    const BINS: [u8; 4] = [14, 1, 6, 10];
    let mut state = state(on)?;
    let sums = match state.shape(u64::MAX).filter(|_| state.storage().place == Place::Gpu) {
        Some(shape) => {
            let (tile, destination) = (lowest(shape.tile), std::array::from_fn(|qubit| qubit as u8));
            let pass = Pass { tile, destination, live: Pattern::ANY, stages: Vec::new() };
            state.reduce(Reduction::AfterPass(&pass, &BINS.into_iter().collect()))?
        }
        None => {
            let others = (0..QUBITS as u8).filter(|qubit| !BINS.contains(qubit));
            let over = &Coset { base: 0, generators: others.map(bit).collect() };
            state.reduce(Reduction::Bins { over, bins: &BINS.map(bit), measure: Measure::NormSquared })?
        }
    };
    Ok(sums.iter().map(|sum| sum / f64::from(1 << (QUBITS - BINS.len() as u32))).collect())
}

fn assign(on: Allocate, assignment: Assignment) -> Answer {
    let mut state = state(on)?;
    state.assign(assignment)?;
    contents(state)
}

fn combine(on: Allocate, num_others: u64) -> Answer {
    let mut others = (0..num_others).map(|_| state(on)).collect::<Result<Vec<_>>>()?;
    let mut operands = Vec::new();
    for (other, seed) in others.iter_mut().zip(1..) {
        other.set(0, &amps(QUBITS, seed))?;
        operands.push((phase(seed), other.lend(other.storage().place)?));
    }
    assign(on, Assignment::Sum { own: ROOT, others: &operands })
}

fn bins(on: Allocate, measure: Measure) -> Answer {
    let over = Coset { base: 0, generators: members(0x6ffd).map(bit).collect() };
    state(on)?.reduce(Reduction::Bins { over: &over, bins: &[1 << 12, 1 << 1], measure })
}

fn weighted(on: Allocate, measure: Measure, exponent: C64) -> Answer {
    let over = coset();
    let weights = &operand(over.generators.len() as u32);
    state(on)?.reduce(Reduction::Weighted { over: &over, measure, weights, exponent })
}

/// Each shot is aimed at the middle of an amplitude's share, where rounding cannot move it.
fn locate(on: Allocate) -> Answer {
    const BLOCK_QUBITS: u32 = 8;
    let chances: Vec<f64> = amps(QUBITS, 0).iter().map(|amp| widen_real(amp.norm_sqr())).collect();
    let aim = |index: usize| {
        let first = index >> BLOCK_QUBITS << BLOCK_QUBITS;
        Shot { first: first as u64, depth: chances[first..index].iter().sum::<f64>() + chances[index] / 2.0 }
    };
    let shots: Vec<Shot> = (0..1 << 12).step_by(77).map(aim).collect();
    Ok(state(on)?.locate(BLOCK_QUBITS, &shots)?.into_iter().map(|index| index as f64).collect())
}
