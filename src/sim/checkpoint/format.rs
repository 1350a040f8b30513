//! The bytes of a checkpoint: a NumPy header, the amplitudes and a trailer. `docs/checkpoints.md` specifies them.
//!
//! An error here is the rest of a sentence that begins with the file's name.

use super::element::Element;
use crate::error::{Error, Result};
use crate::sim::Dimensions;
use crate::{ensure, invalid};
use crc32fast::Hasher;
use npyz::{NpyHeader, Order};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;

const VERSION: u32 = 1;
const NPY_MAGIC: &[u8] = b"\x93NUMPY";
const TRAILER_MAGIC: &[u8; 8] = b"bequest\0";
pub const TRAILER_BYTES: usize = 16;
/// NumPy pads less and orders its keys otherwise, so the header alone shows that a trailer must follow.
pub const HEADER_BYTES: usize = 512;
/// NumPy's own limit.
const MAX_HEADER_BYTES: u64 = 10_000;

pub type Trailer = [u8; TRAILER_BYTES];

pub fn header(dimensions: Dimensions) -> Vec<u8> {
    header_with(dimensions, Element::NATIVE)
}

/// Written here and not by `npyz`, since these exact bytes are part of the format.
fn header_with(Dimensions { num_qubits, is_density }: Dimensions, element: Element) -> Vec<u8> {
    let len = 1_u64 << num_qubits;
    let (shape, by_columns) =
        if is_density { (format!("({len}, {len})"), "True") } else { (format!("({len},)"), "False") };
    let fields = format!("{{'shape': {shape}, 'fortran_order': {by_columns}, 'descr': {}}}", element.description());
    let room = HEADER_BYTES - NPY_MAGIC.len() - 4;
    [NPY_MAGIC, &[1, 0], &(room as u16).to_le_bytes(), format!("{fields:0$}\n", room - 1).as_bytes()].concat()
}

/// `checksum` has seen all that comes before the trailer.
pub fn trailer(mut checksum: Hasher) -> Trailer {
    let start = [&TRAILER_MAGIC[..], &VERSION.to_le_bytes()].concat();
    checksum.update(&start);
    [&start[..], &checksum.finalize().to_le_bytes()].concat().try_into().expect("the parts fill a trailer")
}

/// All of a file but its amplitudes, checked against its size.
pub struct Metadata {
    pub header: Vec<u8>,
    pub dimensions: Dimensions,
    pub element: Element,
    /// A matrix stored the other way round from a register's.
    pub is_row_major: bool,
    /// A plain NumPy file has none.
    pub trailer: Option<Trailer>,
}

impl Metadata {
    pub fn open(path: &Path) -> Result<(File, Self)> {
        let unopened = |cause| Error::Io(format!("could not be opened: {cause}"));
        // Opening a pipe would wait for a writer.
        let found = path.metadata().map_err(unopened)?;
        ensure!(
            !(found.is_dir() && (path.join("md.idx").exists() || path.extension().is_some_and(|end| end == "bp"))),
            "is an ADIOS2 checkpoint, as QuEST writes, and cannot be read. Convert its amplitudes to a NumPy array"
        );
        if !found.is_file() {
            return Err(unopened(std::io::Error::other("it is a directory or a device, not a regular file")));
        }
        let file = File::open(path).map_err(unopened)?;
        let mut start = Vec::new();
        (&file).take(MAX_HEADER_BYTES).read_to_end(&mut start).map_err(unopened)?;
        let mut metadata = Self::from_header(&start)?;
        metadata.trailer = metadata.read_trailer(&file, file.metadata().map_err(unopened)?.len())?;
        Ok((file, metadata))
    }

    fn from_header(start: &[u8]) -> Result<Self> {
        ensure!(!start.starts_with(b"ADIOS"), "is part of an ADIOS2 checkpoint, as QuEST writes, and cannot be read");
        ensure!(
            !start.starts_with(b"PK\x03\x04"),
            "is a zip archive, as numpy.savez writes. Save one array with numpy.save"
        );
        ensure!(start.starts_with(NPY_MAGIC), "is not a checkpoint or a NumPy .npy array, or is truncated");
        let damaged = || invalid!("has a NumPy header that is truncated, damaged, or not that of a plain array");
        let stated_len = match *start.get(NPY_MAGIC.len()..).unwrap_or_default() {
            [1, _, a, b, ..] => 10 + usize::from(u16::from_le_bytes([a, b])),
            [_, _, a, b, c, d, ..] => 12 + u32::from_le_bytes([a, b, c, d]) as usize,
            _ => return Err(damaged()),
        };
        // The parser's time grows exponentially with nesting, and a plain array's header has two brackets.
        let is_flat = |header: &&[u8]| header.iter().skip(10).filter(|byte| b"([{".contains(byte)).count() <= 4;
        let header = start.get(..stated_len).filter(is_flat).ok_or_else(damaged)?;
        let array = NpyHeader::from_reader(header).map_err(|_| damaged())?;

        let description = array.dtype().descr();
        let element = Element::named(&description).ok_or_else(|| {
            invalid!(
                "holds elements of type {description}, which cannot be read as amplitudes. Save array.astype(complex)"
            )
        })?;
        let (len, is_density) = match *array.shape() {
            [len] | [len, 1] | [1, len] => (len, false),
            [rows, columns] if rows == columns => (rows, true),
            _ => (0, false),
        };
        ensure!(
            len >= 2 && len.is_power_of_two(),
            "holds an array of shape {:?}, but a state is a vector or a square matrix of side 2, 4, 8 and so on",
            array.shape()
        );
        let dimensions = Dimensions::new(len.ilog2() as i32, is_density).map_err(|_| damaged())?;
        let is_row_major = is_density && array.order() == Order::C;
        Ok(Self { header: header.to_vec(), dimensions, element, is_row_major, trailer: None })
    }

    fn read_trailer(&self, file: &File, size: u64) -> Result<Option<Trailer>> {
        let end = self.header.len() as u128 + u128::from(self.dimensions.num_amps()) * self.element.size as u128;
        let is_ours = self.header == header_with(self.dimensions, self.element);
        if u128::from(size) == end && !is_ours {
            return Ok(None);
        }
        let expected = if is_ours { end + TRAILER_BYTES as u128 } else { end };
        ensure!(u128::from(size) >= expected, "is truncated: it has {size} of its {expected} bytes");
        let mut trailer = Trailer::default();
        let is_trailer = file.read_exact_at(&mut trailer, end as u64).is_ok() && trailer.starts_with(TRAILER_MAGIC);
        let version = u32::from_le_bytes(trailer.as_chunks().0[2]);
        ensure!(
            !is_trailer || version == VERSION,
            "has format version {version}, and this release reads {VERSION}. It is damaged, or needs a newer release"
        );
        ensure!(
            is_trailer && u128::from(size) == end + TRAILER_BYTES as u128,
            "is damaged or holds more than one array: the {} bytes after its amplitudes are not a checkpoint's trailer",
            u128::from(size) - end
        );
        Ok(Some(trailer))
    }
}
