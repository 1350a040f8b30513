//! How a kernel is declared, and the types of its parameter.

pub use super::compiler::SourceFile;

use super::compiler::Unit;
use super::runtime::Handle;
use super::target::{Target, Vendor};
use crate::precision::{Amp, C64, narrow};
use bytemuck::{Pod, Zeroable};
use std::sync::OnceLock;

/// Embeds files of `kernels/`: the one that defines the kernel, then those that it includes besides `common.cuh`.
macro_rules! sources {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $name)))),+]
    };
}
pub(super) use sources;

/// A device function `void entry(const Parameter&)`, compiled on first use. Declare each as a `static`.
pub struct Kernel {
    sources: &'static [SourceFile],
    entry: &'static str,
    defines: &'static [(&'static str, u32)],
    min_blocks: u32,
    pub(super) is_for: fn(Target) -> bool,
    pub(super) threads: u32,
    pub(super) parameter_bytes: usize,
    pub(super) shared_bytes: u32,
    /// Its function, and the checksum of the machine code.
    pub(super) loaded: OnceLock<(Handle, u32)>,
    /// The same function, once it may touch a user's state.
    pub(super) trusted: OnceLock<Handle>,
}

impl Kernel {
    /// `entry` may have template arguments. Compiling fails unless its parameter is as large as `Parameter`.
    pub const fn new<Parameter>(sources: &'static [SourceFile], entry: &'static str, threads: u32) -> Self {
        let parameter_bytes = size_of::<Parameter>();
        Self {
            sources,
            entry,
            defines: &[],
            min_blocks: 1,
            is_for: |_| true,
            threads,
            parameter_bytes,
            shared_bytes: 0,
            loaded: OnceLock::new(),
            trusted: OnceLock::new(),
        }
    }

    /// Gives each block this much `dynamicShared`, up to the device's `max_shared_bytes`.
    pub const fn shared_bytes(mut self, bytes: usize) -> Self {
        self.shared_bytes = bytes as u32;
        self
    }

    /// Limits registers so that this many blocks fit on one of NVIDIA's multiprocessors.
    pub const fn min_blocks(mut self, blocks: u32) -> Self {
        self.min_blocks = blocks;
        self
    }

    /// Macros for the source, so that it shares the host's constants.
    pub const fn defines(mut self, defines: &'static [(&'static str, u32)]) -> Self {
        self.defines = defines;
        self
    }

    /// Says that no other target launches this kernel, which then need not be built for them.
    pub const fn only_for(mut self, is_for: fn(Target) -> bool) -> Self {
        self.is_for = is_for;
        self
    }

    /// Whether the parameter travels by value. Otherwise each launch first copies it to device memory.
    pub(super) fn takes_value(&self, target: Target) -> bool {
        self.parameter_bytes <= target.max_parameter_bytes()
    }

    /// The symbol of the compiled kernel.
    pub(super) fn name(&self) -> String {
        let words = self.entry.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        ["bequest"].into_iter().chain(words).collect::<Vec<_>>().join("_")
    }

    pub(super) fn unit(&self, target: Target) -> Unit {
        let standard = [
            ("SINGLE_PRECISION", cfg!(feature = "f32").into()),
            ("HIP", (target.vendor == Vendor::Amd).into()),
            ("FP64_TENSOR_CORES", target.has_fp64_tensor_cores().into()),
            ("ASYNC_COPIES", target.has_async_copies().into()),
            ("WARP_REDUCTIONS", target.has_warp_reductions().into()),
            ("BY_VALUE", self.takes_value(target).into()),
            ("PORTABLE", target.portable.into()),
            ("THREADS", self.threads),
            ("MIN_BLOCKS", self.min_blocks),
            ("PARAMETER_BYTES", self.parameter_bytes as u32),
        ];
        let name = self.name();
        let mut text = format!("#define NAME {name}\n#define ENTRY {}\n", self.entry);
        text.extend(standard.iter().chain(self.defines).map(|(name, value)| format!("#define {name} {value}\n")));
        text.extend([self.sources[0].0, "entry.cu"].map(|file| format!("#include \"{file}\"\n")));
        let headers = self.sources.iter().chain(sources!["common.cuh", "entry.cu"]).copied().collect();
        Unit { name, target, text, headers }
    }
}

/// The bits of a shared-memory bank that this bit of an index flips. They are a shift register's sequence, so any three
/// neighbours are independent, as are most other choices, and independent lanes never share a bank.
pub fn swizzle(index_bit: usize) -> u32 {
    [1, 2, 4, 3, 6, 7, 5][index_bit % 7]
}

/// An [`Amp`] in a kernel's parameter, aligned as the kernels' `amp` is.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[cfg_attr(feature = "f32", repr(C, align(8)))]
#[cfg_attr(not(feature = "f32"), repr(C, align(16)))]
pub struct GpuAmp(pub Amp);

/// A [`C64`] in a kernel's parameter, aligned as the kernels' `c64` is.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct GpuC64(pub C64);

impl From<C64> for GpuAmp {
    fn from(value: C64) -> Self {
        Self(narrow(value))
    }
}
