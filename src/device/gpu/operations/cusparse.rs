//! Every call to cuSPARSE, which is loaded on first use.

use crate::device::gpu::card::Card;
use crate::device::gpu::kernel::GpuAmp;
use crate::device::gpu::library::{FailedCall, Library, Status, bindings, candidates};
use crate::device::gpu::runtime::Handle;
use crate::device::gpu::stream::Stream;
use crate::device::gpu::target::Vendor;
use crate::error::{Error, Result};
use crate::precision::Amp;
use crate::sys::fork::LongLock;
use std::ffi::c_int;
use std::path::PathBuf;
use std::sync::OnceLock;

// The values of cuSPARSE's enumerations.
const AMP_TYPE: c_int = if cfg!(feature = "f32") { 4 } else { 5 };
const INDEX_64: c_int = 3;
const BASE_ZERO: c_int = 0;
const NON_TRANSPOSE: c_int = 0;
const MINOR_VERSION: c_int = 1;
/// `CUSPARSE_SPMV_CSR_ALG2`, whose results repeat bit for bit.
const REPEATABLE: c_int = 3;

/// CUDA 12 and 13 both ship a libcusparse.so.12. From this minor version on it is CUDA 13's.
const FIRST_FOR_CUDA_13: u32 = 6;

bindings! {
    pub struct Cusparse {
        property = cusparseGetProperty (which: c_int, value: &mut u32);
        create = cusparseCreate (handle: &mut Handle);
        set_stream = cusparseSetStream (handle: Handle, stream: Handle);
        create_matrix = cusparseCreateCsr (
            matrix: &mut Handle, rows: u64, columns: u64, elements: u64, offsets: u64, column_numbers: u64, values: u64,
            offset_type: c_int, column_type: c_int, base: c_int, value_type: c_int
        );
        create_vector = cusparseCreateDnVec (vector: &mut Handle, len: u64, values: u64, value_type: c_int);
        destroy_matrix = cusparseDestroySpMat (matrix: Handle);
        destroy_vector = cusparseDestroyDnVec (vector: Handle);
        workspace_size = cusparseSpMV_bufferSize (
            handle: Handle, operation: c_int, alpha: &GpuAmp, a: Handle, x: Handle, beta: &GpuAmp, y: Handle,
            value_type: c_int, algorithm: c_int, bytes: &mut usize
        );
        multiply = cusparseSpMV (
            handle: Handle, operation: c_int, alpha: &GpuAmp, a: Handle, x: Handle, beta: &GpuAmp, y: Handle,
            value_type: c_int, algorithm: c_int, workspace: u64
        );
    }
}

/// Compressed sparse rows in GPU memory.
pub(super) struct Slab {
    pub num_rows: u64,
    pub num_columns: u64,
    pub num_elements: u64,
    /// The addresses of the offsets, the columns and the values.
    pub arrays: [u64; 3],
}

fn check(status: Status) -> Result<()> {
    status.map_err(|FailedCall { function, code }| {
        Error::Device(format!("cuSPARSE failed in {function} with status {code}."))
    })
}

impl Cusparse {
    /// The first copy that runs on this card and its driver, if there is one.
    pub fn find(card: &Card) -> Option<&'static Self> {
        static FOUND: OnceLock<Option<Cusparse>> = OnceLock::new();
        let takes_13 = card.runtime.release.major >= 13 && card.target.architecture >= 75;
        let open = |path: PathBuf| {
            let (cusparse, mut minor) = (Self::bind(&Library::open(&path).ok()?, Vendor::Nvidia).ok()?, 0);
            // SAFETY: the output is a local.
            unsafe { cusparse.property(MINOR_VERSION, &mut minor) }.ok()?;
            (takes_13 || minor < FIRST_FOR_CUDA_13).then_some(cusparse)
        };
        let search =
            || candidates(Vendor::Nvidia, &["libcusparse.so.12"], &["nvidia/cu13", "nvidia/cusparse"]).find_map(open);
        (card.target.vendor == Vendor::Nvidia).then(|| FOUND.get_or_init(search))?.as_ref()
    }

    /// Adds the product of `slab` and the vector at `source` to the vector at `target`, and waits for it.
    ///
    /// # Safety
    /// The slab's arrays must be live, and the vectors must have an amplitude for each column and each row.
    pub(super) unsafe fn add_product(&self, stream: &Stream, slab: &Slab, source: u64, target: u64) -> Result<()> {
        /// The process's one handle, which only one thread may use at a time.
        static HANDLE: LongLock<Option<Handle>> = LongLock::new(None);
        let mut known = HANDLE.lock();
        let &Slab { num_rows: rows, num_columns: width, num_elements: count, arrays: [offsets, columns, values] } =
            slab;
        let (one, wide) = (&GpuAmp(Amp::ONE), INDEX_64);
        let ([mut a, mut x, mut y], mut workspace) = ([Handle::default(); 3], None);

        // SAFETY: the caller vouches for the addresses. The descriptors and the workspace outlive the wait.
        unsafe {
            let result = stream.run_and_wait(|raw_stream| {
                let (mut handle, mut bytes) = (known.unwrap_or_default(), 0);
                if known.is_none() {
                    check(self.create(&mut handle))?;
                    *known = Some(handle);
                }
                check(self.set_stream(handle, raw_stream))?;
                check(self.create_matrix(
                    &mut a, rows, width, count, offsets, columns, values, wide, wide, BASE_ZERO, AMP_TYPE,
                ))?;
                check(self.create_vector(&mut x, width, source, AMP_TYPE))?;
                check(self.create_vector(&mut y, rows, target, AMP_TYPE))?;
                check(self.workspace_size(handle, NON_TRANSPOSE, one, a, x, one, y, AMP_TYPE, REPEATABLE, &mut bytes))?;
                let room = workspace.insert(stream.scratch(bytes as u64)?).address;
                check(self.multiply(handle, NON_TRANSPOSE, one, a, x, one, y, AMP_TYPE, REPEATABLE, room))
            });
            let destroy = |made: Handle, by: unsafe fn(&Self, Handle) -> Status| {
                if made == Handle::default() { Ok(()) } else { check(by(self, made)) }
            };
            let vectors = destroy(x, Self::destroy_vector).and(destroy(y, Self::destroy_vector));
            result.and(vectors).and(destroy(a, Self::destroy_matrix))
        }
    }
}
