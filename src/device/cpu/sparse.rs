//! Products with sparse matrices.

use super::state::HostState;
use crate::device::sparse::{Csr, CsrBlock, Rows, Sparse};
use crate::precision::{Amp, C64, narrow, widen};

fn row_times(rows: &Rows, row: u64, vector: &[Amp]) -> C64 {
    rows.elements(row).map(|(column, value)| widen(value) * widen(vector[column as usize])).sum()
}

fn work_per_row(csr: &Csr) -> u64 {
    1 + 4 * csr.num_elements as u64 / csr.side
}

pub fn add_image(state: &HostState, source: &[Amp], matrix: &Sparse) {
    let (amps, num_vectors) = (state.amps, state.len() >> matrix.num_qubits);
    for CsrBlock { row: first_row, column, csr } in &matrix.blocks {
        assert!(first_row + csr.side <= 1 << matrix.num_qubits);
        let (rows, row_qubits) = (csr.rows(), csr.side.ilog2());
        state.team.for_each_range(num_vectors << row_qubits, work_per_row(csr), |range| {
            for number in range {
                let (start, row) = (number >> row_qubits << matrix.num_qubits, number & (csr.side - 1));
                let sum = row_times(&rows, row, &source[(start + column) as usize..]);
                // SAFETY: each number has its own amplitude, within the state.
                unsafe { *amps.at(start + first_row + row) += narrow(sum) };
            }
        });
    }
}

pub fn trace(state: &HostState, matrix: &Sparse) -> C64 {
    let of_block = |CsrBlock { row: first_row, column, csr }: &CsrBlock| {
        let rows = csr.rows();
        state.team.sum(csr.side, work_per_row(csr), |row| {
            row_times(&rows, row, &state.as_slice()[(((first_row + row) << matrix.num_qubits) + column) as usize..])
        })
    };
    matrix.blocks.iter().map(of_block).sum()
}
