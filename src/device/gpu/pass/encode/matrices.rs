//! The stages of `kernels/tile_matrices.cuh`.

use super::PassEncoder;
use crate::device::gpu::pass::program::{CHAIN_STAGE, LANE_BITS, MATRIX_STAGE, ROW_WEIGHTS};
use crate::plan::Pair;
use crate::precision::C64;
use crate::qubits::{Pattern, Qubits};

/// Stands for the bit that tells an amplitude's real part from its imaginary part.
const PART: u8 = u8::MAX;

/// The target of `pair` that `other` does not share, or the second if it shares both.
fn unshared(pair: &Pair, other: &Pair) -> u8 {
    pair.targets[usize::from(other.targets.contains(&pair.targets[0]))]
}

/// The qubit that each gate after the first brings into a chain.
fn incoming(pairs: &[Pair]) -> impl Iterator<Item = u8> {
    pairs.windows(2).map(|two| unshared(&two[1], &two[0]))
}

/// The number that `j` has when its `bits` are put in the order of `targets`, with `PART` above them.
fn renumber(j: usize, bits: &[u8], targets: [u8; 2]) -> usize {
    let weight = |qubit| [targets[0], targets[1], PART].into_iter().take_while(|&target| target != qubit).count();
    bits.iter().enumerate().map(|(b, &qubit)| (j >> b & 1) << weight(qubit)).sum()
}

impl PassEncoder<'_> {
    /// Adds a 4×4 complex matrix as the real 8×8 weights of a tensor product. That contracts lane bits 0 and 1 and a
    /// register bit, and deals its result to the two halves of a register and to lane bits 0 and 1.
    fn push_weights(&mut self, pair: &Pair, contracted: [u8; 3], dealt: [u8; 3]) {
        let [rows, columns] =
            [dealt, contracted].map(|bits| std::array::from_fn::<_, 8, _>(|j| renumber(j, &bits, pair.targets)));
        let weight = |row: usize, column: usize| {
            let element = pair.matrix[row % 4 * 4 + column % 4];
            [[element.re, -element.im], [element.im, element.re]][row / 4][column / 4]
        };
        for lane in 0..1 << LANE_BITS {
            let row = rows[lane / 4];
            self.push_coefficient(C64::new(weight(row, columns[lane % 4]), weight(row, columns[lane % 4 + 4])), 0);
        }
    }

    pub(super) fn matrix(&mut self, controls: Pattern, targets: Qubits, matrix: &[C64]) {
        assert!(targets.len() <= self.size.held());
        self.make_room(matrix.len());
        let (lanes, registers) = targets.split_at(if self.has_tensor_cores { 2 } else { 0 });
        let [lanes, registers] = [lanes, registers].map(|qubits| qubits.iter().copied().collect());
        self.begin(MATRIX_STAGE + targets.len() as u32, registers, lanes, 0);
        self.push_other(0, controls, 0, matrix);
    }

    /// Follows the qubits as the products deal them out.
    pub(super) fn tensor_chain(&mut self, pairs: &[Pair]) {
        self.make_room(pairs.len() << LANE_BITS);
        let (registers, lanes, first) =
            (incoming(pairs).collect(), pairs[0].targets, self.program.coefficients.len() as u32);
        self.begin(CHAIN_STAGE + pairs.len() as u32, registers, Qubits::from_iter(lanes), 0).first = first;

        let lane_places = lanes.map(|qubit| self.placement.place[usize::from(qubit)]);
        let mut dealt = [PART, lanes[0], lanes[1]];
        for (i, pair) in pairs.iter().enumerate() {
            let contracted = [dealt[1], dealt[2], if i == 0 { PART } else { registers[i - 1] }];
            if i > 0 {
                self.placement.place[usize::from(dealt[0])] = self.placement.place[usize::from(registers[i - 1])];
            }
            let [low, high] = pair.targets;
            dealt = match pairs.get(i + 1).map(|next| unshared(pair, next)) {
                Some(leaving) => [leaving, PART, low ^ high ^ leaving],
                None => [PART, low, high],
            };
            self.push_weights(pair, contracted, dealt);
        }
        for (qubit, place) in dealt[1..].iter().zip(lane_places) {
            self.placement.place[usize::from(*qubit)] = place;
        }
    }

    pub(super) fn plain_chain(&mut self, pairs: &[Pair]) {
        self.make_room(4 * ROW_WEIGHTS * pairs.len());
        let registers: Qubits = pairs[0].targets.into_iter().chain(incoming(pairs)).collect();
        let first = self.program.coefficients.len() as u32;
        self.begin(CHAIN_STAGE + pairs.len() as u32, registers, Qubits::default(), 0).first = first;

        let mut shared = registers[0];
        for (i, pair) in pairs.iter().enumerate() {
            let before = [shared, registers[i + 1]];
            let leaves = pairs.get(i + 1).is_some_and(|next| !next.targets.contains(&shared));
            let after = if leaves { [before[1], before[0]] } else { before };
            if leaves {
                self.placement.place.swap(before[0].into(), before[1].into());
            }
            for row in (0..4).map(|row| renumber(row, &after, pair.targets)) {
                let elements =
                    [0, 1, 2, 3].map(|column| pair.matrix[4 * row + renumber(column, &before, pair.targets)]);
                elements.chunks(2).for_each(|two| self.push_coefficient(C64::new(two[0].re, two[1].re), 0));
                elements.iter().for_each(|&C64 { re, im }| self.push_coefficient(C64::new(-re - im, im - re), 0));
            }
            shared = after[0];
        }
    }
}
