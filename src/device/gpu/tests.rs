//! What can be checked with no driver. `tests/gpu/` has the rest.

use super::driver::grid_size;
use super::kernel::{Kernel, Target};
use super::nvrtc::Compiler;
use super::{cache, dense, gate, overwrite, pass, pauli_sum, permute, reduce, sampling, sparse};
use std::collections::BTreeSet;

fn kernels() -> Vec<&'static Kernel> {
    [
        dense::KERNELS,
        gate::KERNELS,
        overwrite::KERNELS,
        pass::KERNELS,
        pauli_sum::KERNELS,
        permute::KERNELS,
        reduce::KERNELS,
        sampling::KERNELS,
        sparse::KERNELS,
    ]
    .concat()
}

/// The fault tests check that they launch every kernel on that list.
#[test]
fn every_kernel_is_listed() {
    let names: BTreeSet<String> = kernels().into_iter().map(Kernel::name).collect();
    assert_eq!(names, include_str!("../../../tests/gpu/kernels.txt").lines().map(String::from).collect());
}

#[test]
fn no_launch_reaches_two_to_the_32_work_items() {
    for kernel in kernels() {
        // No kernel wants more than a block for each amplitude.
        for wanted in (0..=40).flat_map(|qubits| [(1 << qubits) - 1, 1 << qubits]) {
            for device_limit in [65_535, i32::MAX as u32] {
                let blocks = grid_size(wanted, kernel.threads, device_limit);
                assert!((1..=device_limit).contains(&blocks) && u64::from(blocks) <= wanted.max(1));
                assert!(u64::from(blocks) * u64::from(kernel.threads) < 1 << 32);
            }
        }
    }
}

/// The results land in the kernel cache, where `cuobjdump` can read them.
fn compile_all(architecture: u32, portable: bool) {
    let compiler = Compiler::find(architecture, u32::MAX).unwrap();
    for kernel in kernels() {
        let code = cache::machine_code(&compiler, &kernel.program(Target { architecture, portable }));
        assert!(code.unwrap_or_else(|error| panic!("{error}")).starts_with(b"\x7fELF"));
    }
}

macro_rules! compile_tests {
    ($($name:ident: $architecture:literal, $portable:literal;)*) => {$(
        #[test]
        #[ignore = "needs NVRTC"]
        fn $name() {
            compile_all($architecture, $portable);
        }
    )*};
}

compile_tests! {
    kernels_compile_for_sm_75: 75, false;
    kernels_compile_for_sm_80: 80, false;
    kernels_compile_for_sm_90: 90, false;
    kernels_compile_for_sm_120: 120, false;
}
