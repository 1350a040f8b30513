//! Turns rows of elements into blocks. One pass counts and another fills, so no more memory is used than is kept.

use crate::device::sparse::{Arrays, Csr, CsrBlock};
use crate::ensure;
use crate::error::Result;
use crate::op::PauliTerm;
use crate::precision::{Amp, C64, ZERO, narrow, widen};
use crate::sys::memory;
use crate::sys::pool::Team;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// The rows are cut into at most this many tasks, of at least `MIN_TASK_ROWS`.
const MAX_TASKS: u64 = 1024;
const MIN_TASK_ROWS: u64 = 64;

/// A column and its value.
type Nonzero = (u64, C64);

/// A rank's rows, and what they show of the whole matrix.
pub struct Built {
    pub blocks: Vec<CsrBlock>,
    /// Im⟨u|M|u⟩ for a fixed, random-looking u. Over all rows this is zero only if M is Hermitian, bar coincidence.
    pub skew: f64,
    pub norm_squared: f64,
}

/// Compressed sparse rows as the user gave them. Columns may repeat, and be in any order.
#[derive(Clone, Copy)]
pub struct GivenRows<'a> {
    /// The row that `offsets[0]` starts.
    pub first_row: u64,
    pub offsets: &'a [i64],
    pub columns: &'a [i64],
    pub values: &'a [Amp],
}

/// The number of elements that these offsets promise.
pub fn count_elements(first_row: u64, offsets: &[i64]) -> Result<i64> {
    ensure!(offsets[0] == 0, "Invalid offset of row {first_row} ({}): the first offset must be 0.", offsets[0]);
    for (row, pair) in (first_row..).zip(offsets.windows(2)) {
        let (start, end) = (pair[0], pair[1]);
        ensure!(start <= end, "Row {row} starts at offset {start} and ends at {end}, but offsets must not decrease.");
    }
    Ok(offsets[offsets.len() - 1])
}

pub fn from_rows(team: Team, num_qubits: u32, own: Range<u64>, given: GivenRows) -> Result<Built> {
    let GivenRows { first_row, offsets, columns, values } = given;
    ensure!(
        first_row <= own.start && offsets.len() as u64 > own.end - first_row,
        "{} offsets from row {first_row} do not cover rows {own:?}: give one for each row, and one more.",
        offsets.len()
    );
    let (count, given_count) = (count_elements(first_row, offsets)?, columns.len().min(values.len()) as i64);
    ensure!(count <= given_count, "The offsets end at {count}, but only {given_count} columns and values were given.");
    let last = (1 << num_qubits) - 1;
    build(team, num_qubits, own, |row, elements| {
        let place = (row - given.first_row) as usize;
        let range = given.offsets[place] as usize..given.offsets[place + 1] as usize;
        memory::reserve(elements, range.len())?;
        for (&column, &value) in given.columns[range.clone()].iter().zip(&given.values[range]) {
            ensure!((0..=last).contains(&column), "Row {row} has column {column}, which must be from 0 to {last}.");
            elements.push((column as u64, widen(value)));
        }
        elements.sort_unstable_by_key(|&(column, _)| column);
        elements.dedup_by(|next, kept| next.0 == kept.0 && (kept.1 += next.1, true).1);
        Ok(())
    })
}

pub fn from_sum(team: Team, num_qubits: u32, own: Range<u64>, mut terms: Vec<PauliTerm>) -> Result<Built> {
    terms.sort_by_key(|term| (term.x, term.z));
    terms.dedup_by(|next, kept| (next.x, next.z) == (kept.x, kept.z) && (kept.coefficient += next.coefficient, true).1);
    terms.retain(|term| term.coefficient != ZERO);
    let groups: Vec<_> = terms.chunk_by(|a, b| a.x == b.x).collect();
    // Counting could take long, so first refuse what cannot fit: k strings cancel in at most all but one row in k.
    let side = own.end - own.start;
    memory::require(Csr::size(side, groups.iter().map(|group| u128::from(side) / group.len() as u128).sum()))?;
    build(team, num_qubits, own, |row, elements| {
        let element = |group: &&[PauliTerm]| {
            let column = row ^ group[0].x;
            (column, group.iter().map(|term| term.factor_from(column)).sum())
        };
        elements.extend(groups.iter().map(element));
        Ok(())
    })
}

/// Where one task writes its rows of one block.
struct Room<'a> {
    /// The end of each row.
    ends: &'a mut [u64],
    columns: &'a mut [u64],
    values: &'a mut [Amp],
    /// The elements of the block before these rows, and those written so far.
    before: u64,
    used: usize,
}

/// `source` lists a row's elements, whose columns are distinct and in range.
fn build(
    team: Team,
    num_qubits: u32,
    own: Range<u64>,
    source: impl Fn(u64, &mut Vec<Nonzero>) -> Result<()> + Sync,
) -> Result<Built> {
    let side = own.end - own.start;
    let (num_blocks, task_rows) = ((1 << num_qubits) / side as usize, (side / MAX_TASKS).max(MIN_TASK_ROWS).min(side));
    let (num_tasks, work) = (side / task_rows, 64 * task_rows);
    let side_qubits = side.ilog2();
    let block_of = |column: u64| (column >> side_qubits) as usize;
    let for_each_row = |task: u64, visit: &mut dyn FnMut(u64, &[Nonzero])| -> Result<()> {
        let mut elements = Vec::new();
        for row in (own.start + task * task_rows..).take(task_rows as usize) {
            elements.clear();
            source(row, &mut elements)?;
            tidy(row, &mut elements)?;
            visit(row, &elements);
        }
        Ok(())
    };

    let counts = team.map(num_tasks, work, |task| {
        let mut counts = vec![0; num_blocks];
        for_each_row(task, &mut |_, row| row.iter().for_each(|&(column, _)| counts[block_of(column)] += 1))?;
        Ok(counts)
    });
    let counts = counts.into_iter().collect::<Result<Vec<Vec<usize>>>>()?;
    let totals = (0..num_blocks).map(|block| (block, counts.iter().map(|counts| counts[block]).sum::<usize>()));
    let (touched, totals): (Vec<_>, Vec<_>) = totals.filter(|&(_, total)| total > 0).unzip();
    memory::require(totals.iter().map(|&total| Csr::size(side, total as u128)).sum())?;
    let mut matrices = totals.iter().map(|&total| Csr::zeroed(side, total)).collect::<Result<Vec<_>>>()?;

    let mut rooms: Vec<Vec<Room>> = counts.iter().map(|_| Vec::new()).collect();
    for (csr, &block) in matrices.iter_mut().zip(&touched) {
        let (Arrays { mut values, mut columns, offsets }, mut before) = (csr.rows_mut(), 0);
        for ((rooms, counts), ends) in rooms.iter_mut().zip(&counts).zip(offsets[1..].chunks_mut(task_rows as usize)) {
            let own = columns.split_off_mut(..counts[block]).zip(values.split_off_mut(..counts[block]));
            let (columns, values) = own.expect("the matrix has room for every task's elements");
            rooms.push(Room { ends, columns, values, before, used: 0 });
            before += counts[block] as u64;
        }
    }
    let rooms: Vec<_> = rooms.into_iter().map(Mutex::new).collect();
    let room_of_block: Vec<_> = (0..num_blocks).map(|block| touched.partition_point(|&other| other < block)).collect();
    let measures = team.map(num_tasks, work, |task| {
        let mut rooms = rooms[task as usize].lock().unwrap_or_else(PoisonError::into_inner);
        let (mut skew, mut norm_squared) = (0.0, 0.0);
        for_each_row(task, &mut |row, elements| {
            for &(column, value) in elements {
                let room = &mut rooms[room_of_block[block_of(column)]];
                (room.columns[room.used], room.values[room.used]) = (column & (side - 1), narrow(value));
                room.used += 1;
            }
            for room in rooms.iter_mut() {
                room.ends[(row & (task_rows - 1)) as usize] = room.before + room.used as u64;
            }
            skew += (probe(row).conj() * elements.iter().map(|&(column, value)| value * probe(column)).sum::<C64>()).im;
            norm_squared += elements.iter().map(|(_, value)| value.norm_sqr()).sum::<f64>();
        })?;
        Ok((skew, norm_squared))
    });
    drop(rooms);

    let measures = measures.into_iter().collect::<Result<Vec<(f64, f64)>>>()?;
    let block = |(csr, block)| CsrBlock { row: own.start, column: block as u64 * side, csr: Arc::new(csr) };
    Ok(Built {
        blocks: matrices.into_iter().zip(touched).map(block).collect(),
        skew: measures.iter().map(|measure| measure.0).sum(),
        norm_squared: measures.iter().map(|measure| measure.1).sum(),
    })
}

/// Drops a row's zeros, and checks the rest.
fn tidy(row: u64, elements: &mut Vec<Nonzero>) -> Result<()> {
    elements.retain(|&(_, value)| value != ZERO);
    for &(column, value) in &*elements {
        ensure!(narrow(value).is_finite(), "Row {row} has the value {value} in column {column}, which is not finite.");
    }
    Ok(())
}

/// Entry `index` of the vector that [`Built::skew`] is taken with. Its parts are spread evenly from -1 to 1.
fn probe(index: u64) -> C64 {
    let stir = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = stir(stir(stir(index + 1)));
    C64::new(f64::from(bits as i32), f64::from((bits >> 32) as i32)) / -f64::from(i32::MIN)
}
