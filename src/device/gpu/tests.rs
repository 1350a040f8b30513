//! What can be checked with no driver. `tests/gpu/` has the rest.

use super::catalogue::{KernelBuilder, kernels};
use super::kernel::Kernel;
use super::stream::grid_size;
use super::target::Target;
use std::collections::BTreeSet;

fn target(name: &str) -> Target {
    Target::named(name).unwrap()
}

#[test]
fn architectures_keep_their_names() {
    for name in ["sm_70", "sm_120", "gfx90a", "gfx950", "gfx1100"] {
        assert_eq!(target(name).to_string(), name);
    }
    assert_eq!(target("gfx942:sramecc+:xnack-"), target("gfx942"));
    assert!(["", "90", "sm_", "sm_90x", "gfx", "gfx11-generic"].into_iter().all(|name| Target::named(name).is_none()));
}

/// The fault tests check that they launch every kernel on that list.
#[test]
fn every_kernel_is_listed() {
    let names: BTreeSet<String> = kernels(target("sm_90")).map(Kernel::name).collect();
    assert_eq!(names, include_str!("../../../tests/gpu/kernels.txt").lines().map(String::from).collect());
}

#[test]
fn no_launch_reaches_two_to_the_32_work_items() {
    for kernel in kernels(target("gfx950")) {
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

macro_rules! compile_tests {
    ($($name:ident: $architecture:literal;)*) => {$(
        /// The results land in the kernel cache, where `cuobjdump` can read them.
        #[test]
        #[ignore = "needs NVRTC"]
        fn $name() {
            let records = KernelBuilder::new($architecture).and_then(|builder| builder.build());
            let records = records.unwrap_or_else(|error| panic!("{error}"));
            let num_files = records.windows(4).filter(|bytes| bytes == b"\x7fELF").count();
            assert!(num_files >= kernels(target($architecture)).count());
        }
    )*};
}

compile_tests! {
    kernels_compile_for_sm_75: "sm_75";
    kernels_compile_for_sm_80: "sm_80";
    kernels_compile_for_sm_90: "sm_90";
    kernels_compile_for_sm_120: "sm_120";
}
