//! From a `SparseMatr` to its [`SparseMatrix`], and back.

use super::types::*;
use super::{handles, pointers};
use crate::error::Result;
use crate::invalid;
use crate::sim::sparse::{GivenRows, SparseMatrix, count_elements};
use std::ffi::c_int;
use std::sync::Arc;

impl SparseMatr {
    pub fn adopt(matrix: SparseMatrix) -> Self {
        let layout = &matrix.layout;
        Self {
            numQubits: layout.num_qubits as c_int,
            isDistributed: layout.is_distributed().into(),
            numRows: layout.num_rows() as qindex,
            numRowsPerNode: layout.num_own_rows() as qindex,
            numNonZeros: matrix.num_elements as qindex,
            handle: handles::insert(matrix),
        }
    }

    pub fn open(&self) -> Result<Arc<SparseMatrix>> {
        handles::find::<SparseMatrix>(self.handle)
            .filter(|found| found.layout.num_qubits as c_int == self.numQubits)
            .ok_or_else(|| {
                invalid!(
                    "Invalid SparseMatr (numQubits={}): it was destroyed, altered or not created by a function such as \
                 createSparseMatr.",
                    self.numQubits
                )
            })
    }
}

pub unsafe fn given_rows<'a>(
    rows: std::ops::Range<u64>,
    offsets: *const qindex,
    columns: *const qindex,
    values: *const qcomp,
) -> Result<GivenRows<'a>> {
    let offsets = pointers::slice(offsets, (rows.end - rows.start + 1) as qindex, "row offsets")?;
    let count = count_elements(rows.start, offsets)?;
    let (columns, values) = (pointers::slice(columns, count, "columns")?, pointers::slice(values, count, "values")?);
    Ok(GivenRows { first_row: rows.start, offsets, columns, values })
}
