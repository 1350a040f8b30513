//! Finds where shots land within their blocks.

use crate::device::Shot;
use crate::device::gpu::amplitudes::GpuDevice;
use crate::device::gpu::kernel::{Kernel, sources};
use crate::error::Result;

const WARPS: u32 = 4;

static LOCATE: Kernel = Kernel::new::<Locate>(sources!["sampling.cu"], "locate", 32 * WARPS);

pub static KERNELS: &[&Kernel] = &[&LOCATE];

#[repr(C)]
struct Locate {
    amps: u64,
    shots: u64,
    indices: u64,
    num_shots: u64,
    block_len: u64,
}

pub fn locate(state: &GpuDevice, block_qubits: u32, shots: &[Shot]) -> Result<Vec<u64>> {
    let (stream, num_shots, block_len) = (&state.stream, shots.len() as u64, 1 << block_qubits);
    assert!(shots.iter().all(|shot| shot.first + block_len <= state.len()));
    let mut indices = vec![0; shots.len()];
    if num_shots > 0 {
        let (given, found) = (stream.scratch_from(shots)?, stream.scratch(size_of_val(&indices[..]) as u64)?);
        let job = Locate { amps: state.address, shots: given.address, indices: found.address, num_shots, block_len };
        // SAFETY: each block lies in the state, and there is room for each result.
        unsafe { stream.launch(&LOCATE, num_shots.div_ceil(WARPS.into()), &job)? };
        stream.read(found.address, &mut indices)?;
    }
    Ok(indices)
}
