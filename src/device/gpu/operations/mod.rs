//! The host's side of every kernel but the tile pass. Each file launches those in its namesake in `kernels/`.

mod cusparse;
pub mod dense;
pub mod gate;
pub mod overwrite;
pub mod pauli_sum;
pub mod permute;
pub mod reduce;
pub mod sampling;
pub mod sparse;
pub mod walk;
