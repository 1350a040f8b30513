//! Saving a register to one file, and loading it on any number of ranks. Each rank streams its own share.

mod format;
mod staging;

use super::environment::{self, Environment};
use super::{Register, Request, ranks};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::op::Action;
use crate::precision::Amp;
use crate::{ensure, invalid};
use crc32fast::Hasher;
use format::Layout;
use staging::Staged;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// A rank holds at most 2^this amplitudes in transit.
const CHUNK_QUBITS: u32 = 18;

/// On any failure, on any rank, whatever was at `path` stays as it was.
pub fn save(register: &mut Register, path: &Path) -> Result<()> {
    let environment = environment::current()?;
    let is_root = environment.rank == 0;
    let failed =
        |cause: io::Error| invalid!("Saving to {path:?} failed, and any earlier file there is intact: {cause}.");
    register.finish()?;
    let staged = ranks::agree(is_root.then(|| Staged::beside(path)).transpose())?;
    let staged_path = ranks::broadcast(staged.as_ref().map_or(&[], |staged| staged.path().as_os_str().as_bytes()))?;
    let staged_path = PathBuf::from(OsStr::from_bytes(&staged_path));

    let (header, share) = (format::header(register.dimensions()), Share::of(register, environment));
    let mut checksum = Hasher::new();
    let mut write = |state: &mut dyn Device| {
        let file = File::options().write(true).open(&staged_path).map_err(failed)?;
        share.stream(state, |local, start, amps| {
            local.get(start, amps)?;
            let bytes = bytemuck::cast_slice(amps);
            checksum.update(bytes);
            file.write_all_at(bytes, header.len() as u64 + (share.first + start) * size_of::<Amp>() as u64)
                .map_err(failed)
        })?;
        file.sync_data().map_err(failed)
    };
    register.read(|state| ranks::agree(if is_root || share.is_part { write(state) } else { Ok(()) }))?;

    let checksum = share.whole_checksum(&header, checksum, size_of::<Amp>())?;
    let end = header.len() as u64 + register.dimensions().num_amps() * size_of::<Amp>() as u64;
    let commit = |staged: Staged| {
        staged.file().write_all_at(&header, 0)?;
        staged.file().write_all_at(&format::trailer(checksum), end)?;
        staged.commit()
    };
    ranks::agree(staged.map_or(Ok(()), commit).map_err(failed))
}

/// Reads a checkpoint, or any complex array that NumPy saved, into a register deployed as suits its size.
pub fn load(path: &Path) -> Result<Register> {
    let environment = environment::current()?;
    let named = |error| match error {
        Error::Invalid(cause) => invalid!("The file {path:?} {cause}."),
        other => other,
    };
    let (file, layout) = ranks::agree(Layout::open(path).map_err(named))?;
    let dimensions = layout.dimensions;
    let mut register = Register::blank(dimensions, Request::AUTO.resolve(dimensions)?)?;

    let share = Share::of(&register, environment);
    let (mut checksum, mut bytes) = (Hasher::new(), Vec::new());
    let read = register.overwrite("loading a file", |state| {
        share.stream(state, |local, start, amps| {
            bytes.resize(amps.len() * layout.element.size(), 0);
            let offset = layout.header.len() as u64 + (share.first + start) * layout.element.size() as u64;
            file.read_exact_at(&mut bytes, offset).map_err(|cause| invalid!("could not be read: {cause}"))?;
            checksum.update(&bytes);
            layout.element.decode(&bytes, amps)?;
            local.set(start, amps)
        })
    });
    ranks::agree(read.map_err(named))?;
    let checksum = share.whole_checksum(&layout.header, checksum, layout.element.size())?;
    let intact = layout.trailer.is_none_or(|trailer| trailer == format::trailer(checksum));
    ranks::agree((|| {
        ensure!(intact, "The file {path:?} is damaged: its checksum does not match its contents.");
        Ok(())
    })())?;

    if layout.is_row_major {
        let half = dimensions.num_qubits as u8;
        register.submit("loading a file", (0..half).map(|qubit| Action::Swap(qubit, qubit + half).into()))?;
    }
    register.finish()?;
    register.rounding = super::rounding::Rounding::UNKNOWN;
    Ok(register)
}

/// The amplitudes that this rank holds.
struct Share {
    first: u64,
    num_qubits: u32,
    /// Whether other ranks hold other amplitudes.
    is_part: bool,
}

impl Share {
    fn of(register: &Register, environment: &Environment) -> Self {
        let (num_qubits, is_part) = (register.storage().split.local_qubits, register.deployment().distributed);
        Self { first: if is_part { u64::from(environment.rank) << num_qubits } else { 0 }, num_qubits, is_part }
    }

    /// Gives `transfer` the share as a back end, then the start of each chunk in it with a buffer of that size.
    fn stream(
        &self,
        state: &mut dyn Device,
        mut transfer: impl FnMut(&mut dyn Device, u64, &mut [Amp]) -> Result<()>,
    ) -> Result<()> {
        let mut local = state.part(self.first, self.num_qubits)?;
        let mut chunk = vec![Amp::ZERO; 1 << self.num_qubits.min(CHUNK_QUBITS)];
        (0..1 << self.num_qubits).step_by(chunk.len()).try_for_each(|start| transfer(&mut *local, start, &mut chunk))
    }

    /// The checksum of the header and every rank's share, from that of this rank's.
    fn whole_checksum(&self, header: &[u8], own: Hasher, element_size: usize) -> Result<Hasher> {
        let own = own.finalize();
        let shares = if self.is_part { ranks::gather(own)? } else { vec![own] };
        let mut whole = Hasher::new();
        whole.update(header);
        for share in shares {
            whole.combine(&Hasher::new_with_initial_len(share, (element_size as u64) << self.num_qubits));
        }
        Ok(whole)
    }
}

#[cfg(test)]
mod tests;
