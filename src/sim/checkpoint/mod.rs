//! Saving a register to one file, and loading it on any number of ranks. Each rank streams its own share.

mod element;
mod format;
mod staging;

use super::{Register, Request, ranks};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::op::Action;
use crate::precision::Amp;
use crate::sys::memory;
use crate::{ensure, invalid};
use crc32fast::Hasher;
use format::{HEADER_BYTES, Metadata, TRAILER_BYTES};
use staging::{Staged, resolve};
use std::ffi::OsStr;
use std::fs::File;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// A rank holds at most 2^this amplitudes in transit.
const CHUNK_QUBITS: u32 = 18;
/// The largest page of a common machine. An NFS client writes whole pages, so no two ranks may write to one.
const PAGE_BYTES: u64 = 64 << 10;
const AMP_BYTES: u64 = size_of::<Amp>() as u64;

/// On any failure, on any rank, whatever was at `path` stays as it was.
///
/// All ranks write one file of a distributed register. Of any other, each name is written by the first rank to give it.
pub fn save(register: &mut Register, path: &Path) -> Result<()> {
    let unopened = |cause| Error::Io(format!("The file {path:?} could not be opened for writing: {cause}."));
    let failed =
        |cause| Error::Io(format!("Saving to {path:?} failed, and any earlier file there is intact: {cause}."));
    register.finish()?;
    let (share, header) = (Share::of(register), format::header(register.dimensions()));
    let end = offset_of(register.dimensions().num_amps());
    let size = end + TRAILER_BYTES as u64;
    let target = ranks::agree(resolve(path).map_err(unopened))?;
    if share.is_part() {
        require_one_name(&target)?;
    }
    let names = ranks::gather(BuildHasherDefault::<DefaultHasher>::new().hash_one(&target))?;
    let (earlier, own) = names.split_at(ranks::world().rank as usize);
    let is_owner = if share.is_part() { earlier.is_empty() } else { !earlier.contains(&own[0]) };

    let stage = || {
        if (is_owner || share.is_part()) && size > memory::max_file_bytes() {
            return Err(failed(io::Error::other(format!("its {size} bytes are more than `ulimit -f` allows"))));
        } else if !is_owner {
            return Ok(None);
        }
        let staged = Staged::beside(&target, share.is_part()).map_err(unopened)?;
        // An NFS client that finds the file shorter than where it writes fills the gap with zeros.
        staged.file().set_len(size).map_err(failed)?;
        share.is_part().then(|| staged.file().sync_all()).transpose().map_err(failed)?;
        Ok(Some(staged))
    };
    let staged = ranks::agree(stage())?;
    let checksum = register.read(|state| match staged.as_ref() {
        staged if share.is_part() => share.write_together(state, staged, &failed),
        Some(staged) => ranks::agree(share.write(state, staged.file(), share.indices(), &failed)),
        None => ranks::agree(Ok(Hasher::new())),
    })?;
    let checksum = share.whole_checksum(&header, checksum, size_of::<Amp>())?;
    let commit = |staged: Staged| {
        staged.file().write_all_at(&header, 0)?;
        staged.file().write_all_at(&format::trailer(checksum), end)?;
        staged.commit()
    };
    ranks::agree(staged.map_or(Ok(()), commit).map_err(failed))
}

/// Reads a checkpoint, or any array of numbers that NumPy saved, into a register deployed as suits its size.
pub fn load(path: &Path) -> Result<Register> {
    load_as(path, Request::AUTO)
}

/// As [`load`], deployed as `request` says.
pub fn load_as(path: &Path, request: Request) -> Result<Register> {
    let named = |error| match error {
        Error::Invalid(cause) => invalid!("The file {path:?} {cause}."),
        Error::Io(cause) => Error::Io(format!("The file {path:?} {cause}.")),
        other => other,
    };
    let (file, metadata) = ranks::agree(Metadata::open(path).map_err(named))?;
    let Metadata { header, dimensions, element, is_row_major, trailer } = metadata;
    let mut register = Register::blank(dimensions, request.resolve(dimensions)?)?;
    let share = Share::of(&register);
    if share.is_part() {
        require_one_name(&resolve(path).unwrap_or(path.into()))?;
    }

    let (mut checksum, mut bytes) = (Hasher::new(), Vec::new());
    let read = register.overwrite("loading a file", |state| {
        share.stream(state, |local, start, amps| {
            bytes.resize(amps.len() * element.size, 0);
            let offset = header.len() as u64 + (share.indices().start + start) * element.size as u64;
            file.read_exact_at(&mut bytes, offset).map_err(|cause| Error::Io(format!("could not be read: {cause}")))?;
            checksum.update(&bytes);
            element.decode(&bytes, amps)?;
            local.set(start, amps)
        })
    });
    ranks::agree(read.map_err(named))?;
    let checksum = share.whole_checksum(&header, checksum, element.size)?;
    let damage = trailer.filter(|&trailer| trailer != format::trailer(checksum));
    ranks::agree(
        damage.map_or(Ok(()), |_| Err(named(invalid!("is damaged: its checksum does not match its contents")))),
    )?;

    if is_row_major {
        let half = dimensions.num_qubits as u8;
        register.submit("loading a file", (0..half).map(|qubit| Action::Swap(qubit, qubit + half).into()))?;
    }
    register.finish()?;
    register.rounding = super::rounding::Rounding::UNKNOWN;
    Ok(register)
}

/// Where a checkpoint holds an amplitude.
fn offset_of(index: u64) -> u64 {
    HEADER_BYTES as u64 + index * AMP_BYTES
}

fn path_of_root(own: &Path) -> Result<PathBuf> {
    Ok(OsStr::from_bytes(&ranks::broadcast(own.as_os_str().as_bytes())?).into())
}

fn require_one_name(own: &Path) -> Result<()> {
    let (roots, rank) = (path_of_root(own)?, ranks::world().rank);
    let compare = || {
        ensure!(
            resolve(&roots).is_ok_and(|roots| roots == own),
            "A distributed Qureg has one file, but rank 0 named {roots:?} and rank {rank} named {own:?}. Give every \
             rank the same name, on a file system that all of them share."
        );
        Ok(())
    };
    ranks::agree(compare())
}

/// The amplitudes that one rank holds.
#[derive(Clone, Copy)]
struct Share {
    number: u64,
    num_shares: u64,
    num_qubits: u32,
}

impl Share {
    fn of(register: &Register) -> Self {
        let num_qubits = register.storage().split.local_qubits;
        let num_shares = register.dimensions().num_amps() >> num_qubits;
        Self { number: u64::from(ranks::world().rank) % num_shares, num_shares, num_qubits }
    }

    /// Whether other ranks hold other amplitudes.
    fn is_part(self) -> bool {
        self.num_shares > 1
    }

    fn indices(self) -> Range<u64> {
        self.number << self.num_qubits..(self.number + 1) << self.num_qubits
    }

    /// The amplitudes on the pages of a checkpoint that hold nothing but this share.
    fn own_pages(self) -> Range<u64> {
        let Range { start, end } = self.indices();
        let before_first_page = (offset_of(start).next_multiple_of(PAGE_BYTES) - offset_of(start)) / AMP_BYTES;
        let after_last_page = offset_of(end) % PAGE_BYTES / AMP_BYTES;
        let first = end.min(start + before_first_page);
        first..end.saturating_sub(after_last_page).max(first)
    }

    /// Gives `transfer` the share as a device, then the start of each chunk in it with a buffer of that size.
    fn stream(
        self,
        state: &mut dyn Device,
        mut transfer: impl FnMut(&mut dyn Device, u64, &mut [Amp]) -> Result<()>,
    ) -> Result<()> {
        let mut local = state.part(self.indices().start, self.num_qubits)?;
        let mut chunk = memory::filled(Amp::ZERO, 1 << self.num_qubits.min(CHUNK_QUBITS))?;
        (0..1 << self.num_qubits).step_by(chunk.len()).try_for_each(|start| transfer(&mut *local, start, &mut chunk))
    }

    /// Writes the `wanted` amplitudes of the share, and gives the checksum of all of it.
    fn write(self, state: &mut dyn Device, file: &File, wanted: Range<u64>, failed: WriteError) -> Result<Hasher> {
        let mut checksum = Hasher::new();
        self.stream(state, |local, start, amps| {
            local.get(start, amps)?;
            checksum.update(bytemuck::cast_slice(amps));
            let first = self.indices().start + start;
            let [from, to] = [wanted.start, wanted.end].map(|index| index.saturating_sub(first).min(amps.len() as u64));
            let bytes = bytemuck::cast_slice(&amps[from as usize..to as usize]);
            file.write_all_at(bytes, offset_of(first + from)).map_err(failed)
        })?;
        Ok(checksum)
    }

    /// Each rank writes its own pages. Rank 0, which has `staged` the file, writes the pages between them.
    fn write_together(self, state: &mut dyn Device, staged: Option<&Staged>, failed: WriteError) -> Result<Hasher> {
        let path = path_of_root(staged.map_or(Path::new(""), Staged::path))?;
        let checksum = ranks::agree(File::options().write(true).open(path).map_err(failed).and_then(|file| {
            let checksum = self.write(state, &file, self.own_pages(), failed)?;
            file.sync_data().map_err(failed).and(Ok(checksum))
        }))?;
        let mut written = Ok(());
        for share in (0..self.num_shares).map(|number| Self { number, ..self }) {
            let (all, own) = (share.indices(), share.own_pages());
            for edge in [all.start..own.start, own.end..all.end] {
                let mut amps = vec![Amp::ZERO; (edge.end - edge.start) as usize];
                state.get(edge.start, &mut amps)?;
                let write =
                    |staged: &Staged| staged.file().write_all_at(bytemuck::cast_slice(&amps), offset_of(edge.start));
                written = written.and_then(|()| staged.map_or(Ok(()), write));
            }
        }
        ranks::agree(written.map_err(failed)).and(Ok(checksum))
    }

    /// The checksum of the header and every rank's share, from that of this rank's.
    fn whole_checksum(self, header: &[u8], own: Hasher, element_size: usize) -> Result<Hasher> {
        let own = own.finalize();
        let shares = if self.is_part() { ranks::gather(own)? } else { vec![own] };
        let mut whole = Hasher::new();
        whole.update(header);
        for share in shares {
            whole.combine(&Hasher::new_with_initial_len(share, (element_size as u64) << self.num_qubits));
        }
        Ok(whole)
    }
}

/// Puts a failed write in words.
type WriteError<'a> = &'a dyn Fn(io::Error) -> Error;

#[cfg(test)]
mod tests;
