//! Every call to cuSPARSE, which is loaded on first use.

use super::driver::Stream;
use super::nvrtc::{installed_files, open};
use crate::error::{Error, Result};
use crate::precision::Amp;
use cudarc::cusparse::sys::{self, cusparseStatus_t};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

const AMP_TYPE: sys::cudaDataType =
    if cfg!(feature = "f32") { sys::cudaDataType::CUDA_C_32F } else { sys::cudaDataType::CUDA_C_64F };

/// The process's one handle, or zero until it is needed. Only one thread may use it at a time.
static HANDLE: Mutex<usize> = Mutex::new(0);

/// Calls cuSPARSE. Each use is in an `unsafe` block that vouches for the arguments.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        match sys::$function($($argument),*) {
            cusparseStatus_t::CUSPARSE_STATUS_SUCCESS => Ok(()),
            status => Err(Error::Device(format!("cuSPARSE failed in {} with {status:?}.", stringify!($function)))),
        }
    };
}

/// Our context must be current.
fn create_handle() -> Result<usize> {
    let mut handle = null_mut();
    // cudarc only asks for the library by name, which also finds a copy that is already loaded.
    let load_installed = || installed_files(&["libcusparse.so.12"], "cusparse").any(|file| open(&file).is_ok());
    // SAFETY: cuSPARSE is only called if it is present, and `handle` outlives the call.
    unsafe {
        crate::ensure!(
            sys::is_culib_present() || load_installed(),
            "A SparseMatr needs cuSPARSE on the GPU, and libcusparse.so.12 was not found. Install a CUDA toolkit or \
             NVIDIA's nvidia-cusparse Python package, or put the library's folder on LD_LIBRARY_PATH."
        );
        call!(cusparseCreate(&mut handle))?;
    }
    Ok(handle.expose_provenance())
}

/// Compressed sparse rows in GPU memory.
pub(super) struct Slab {
    pub num_rows: u64,
    pub num_columns: u64,
    pub num_elements: u64,
    /// The addresses of the offsets, the columns and the values.
    pub arrays: [u64; 3],
}

/// Adds the product of `slab` and the vector at `source` to the vector at `target`, and waits for it.
///
/// # Safety
/// The slab's arrays must be live, and the vectors must have an amplitude for each column and each row.
pub(super) unsafe fn add_product(stream: &Stream, slab: &Slab, source: u64, target: u64) -> Result<()> {
    use sys::{cusparseIndexBase_t::*, cusparseIndexType_t::*, cusparseOperation_t::*, cusparseSpMVAlg_t::*};
    let mut known = HANDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let [rows, width, count] = [slab.num_rows, slab.num_columns, slab.num_elements].map(|size| size as i64);
    let (wide, base) = (CUSPARSE_INDEX_64I, CUSPARSE_INDEX_BASE_ZERO);
    let [offsets, columns, values] = slab.arrays.map(|address| address as *mut c_void);
    let aligned_one = super::kernel::GpuAmp(Amp::ONE);
    let one = (&raw const aligned_one).cast();
    // The second algorithm is the one whose results repeat bit for bit.
    let (plain, repeatable) = (CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_SPMV_CSR_ALG2);
    let (mut a, mut x, mut y, mut workspace) = (null_mut(), null_mut(), null_mut(), None);

    // SAFETY: the caller vouches for the addresses. The descriptors and the workspace outlive the wait.
    unsafe {
        let result = stream.run_and_wait(|raw_stream| {
            if *known == 0 {
                *known = create_handle()?;
            }
            let (handle, mut bytes) = (std::ptr::with_exposed_provenance_mut(*known), 0);
            call!(cusparseSetStream(handle, raw_stream.cast()))?;
            call!(cusparseCreateCsr(&mut a, rows, width, count, offsets, columns, values, wide, wide, base, AMP_TYPE))?;
            call!(cusparseCreateDnVec(&mut x, width, source as *mut c_void, AMP_TYPE))?;
            call!(cusparseCreateDnVec(&mut y, rows, target as *mut c_void, AMP_TYPE))?;
            call!(cusparseSpMV_bufferSize(handle, plain, one, a, x, one, y, AMP_TYPE, repeatable, &mut bytes))?;
            let room = workspace.insert(stream.scratch(bytes as u64)?).address as *mut c_void;
            call!(cusparseSpMV(handle, plain, one, a, x, one, y, AMP_TYPE, repeatable, room))
        });
        let vectors = [x, y].into_iter().filter(|vector| !vector.is_null());
        let freed = vectors.map(|vector| call!(cusparseDestroyDnVec(vector))).fold(Ok(()), Result::and);
        result.and(freed).and(if a.is_null() { Ok(()) } else { call!(cusparseDestroySpMat(a)) })
    }
}
