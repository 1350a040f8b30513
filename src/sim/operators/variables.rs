//! Diagonals whose elements are a function of the numbers that parts of their index spell.

use super::{Form, Kind, Matrix, Operator};
use crate::ensure;
use crate::error::Result;
use crate::precision::Amp;
use crate::qubits::MAX_QUBITS;
use crate::sys::pool::Team;
use std::sync::{Mutex, PoisonError};

/// Fewer elements than this are not worth another thread.
const TASK_ELEMENTS: usize = 1 << 16;

/// How a diagonal's index is split: the first variable has the lowest bits.
#[derive(Clone, Debug)]
pub struct Variables {
    widths: Vec<i32>,
    /// Two's complement.
    signed: bool,
}

impl Variables {
    /// Variables with these numbers of qubits, for `diagonal`.
    pub fn new(diagonal: &Operator, widths: &[i32], signed: bool) -> Result<Self> {
        ensure!(diagonal.form() == Form::Diagonal, "Only a diagonal has variables, not a {:?}.", diagonal.kind);
        let num_qubits = diagonal.num_qubits as i32;
        ensure!(
            widths.iter().all(|width| (1..=num_qubits).contains(width))
                && widths.iter().copied().map(i64::from).sum::<i64>() == num_qubits.into(),
            "Invalid numbers of qubits {widths:?}: each must be positive, and they must add up to the matrix's {num_qubits}."
        );
        Ok(Self { widths: widths.to_vec(), signed })
    }

    fn split(&self, mut index: u64, values: &mut [i64]) {
        for (value, &width) in values.iter_mut().zip(&self.widths) {
            let raised = index << (64 - width);
            *value = if self.signed { raised as i64 >> (64 - width) } else { (raised >> (64 - width)) as i64 };
            index >>= width;
        }
    }

    /// As [`Self::set`], less the sync.
    pub(crate) fn write(&self, diagonal: &mut Operator, element: impl Fn(&mut [i64]) -> Amp + Sync) {
        let write_part = |first: u64, part: &mut [Amp]| {
            let values = &mut [0; MAX_QUBITS][..self.widths.len()];
            for (index, to) in (first..).zip(part) {
                self.split(index, values);
                *to = element(values);
            }
        };
        let threaded = diagonal.deployment.threaded && diagonal.kind == Kind::FullStateDiagMatr;
        let (first, elements) = (diagonal.share.start, diagonal.stored.host_mut());
        let team = Team::new(threaded && elements.len() > TASK_ELEMENTS);
        if team.size == 1 {
            return write_part(first, elements);
        }
        let parts: Vec<_> = elements.chunks_mut(TASK_ELEMENTS).map(Mutex::new).collect();
        team.map(parts.len() as u64, 16 * TASK_ELEMENTS as u64, |task| {
            let mut part = parts[task as usize].lock().unwrap_or_else(PoisonError::into_inner);
            write_part(first + task * TASK_ELEMENTS as u64, &mut part);
        });
    }

    /// Sets each element to a function of the variables, which for a large full-state diagonal runs on several threads.
    pub fn set(&self, diagonal: &mut Operator, element: impl Fn(&[i64]) -> Amp + Sync) -> Result<()> {
        Self::new(diagonal, &self.widths, self.signed)?.write(diagonal, |values| element(values));
        diagonal.sync()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signed_variables_are_twos_complement() {
        for (signed, expected) in [(true, [-2, 3, -1]), (false, [6, 3, 1])] {
            let mut values = [0; 3];
            Variables { widths: vec![3, 3, 1], signed }.split(0o136, &mut values);
            assert_eq!(values, expected);
        }
    }
}
