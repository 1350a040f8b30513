//! How a kernel is declared, and the types of its parameter.

use super::driver::Function;
use crate::precision::{Amp, C64, narrow};
use bytemuck::{Pod, Zeroable};
use std::sync::OnceLock;

/// The most that CUDA passes to a kernel by value.
const MAX_PARAMETER_BYTES: usize = 32_764;

/// A file of `kernels/`: its name and its text.
pub type Source = (&'static str, &'static str);

/// Embeds files of `kernels/`: the one that defines the kernel, then those that it includes besides `common.cuh`.
macro_rules! sources {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $name)))),+]
    };
}
pub(super) use sources;

/// A device function `void entry(const Parameter&)`, compiled on first use. Declare each as a `static`.
pub struct Kernel {
    sources: &'static [Source],
    entry: &'static str,
    defines: &'static [(&'static str, u32)],
    min_blocks: u32,
    pub(super) threads: u32,
    pub(super) parameter_bytes: usize,
    pub(super) shared_bytes: u32,
    pub(super) function: OnceLock<Function>,
}

/// What kernels are compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// 90 for sm_90.
    pub architecture: u32,
    /// Whether plain C++ stands in for all inline PTX.
    pub portable: bool,
}

/// All that the compiler is given.
pub struct Program {
    pub name: String,
    pub text: String,
    pub headers: Vec<Source>,
    pub options: Vec<String>,
}

impl Kernel {
    /// `entry` may have template arguments. Compiling fails unless its parameter is as large as `Parameter`.
    pub const fn new<Parameter>(sources: &'static [Source], entry: &'static str, threads: u32) -> Self {
        let parameter_bytes = size_of::<Parameter>();
        assert!(parameter_bytes <= MAX_PARAMETER_BYTES);
        let function = OnceLock::new();
        Self { sources, entry, defines: &[], min_blocks: 1, threads, parameter_bytes, shared_bytes: 0, function }
    }

    /// Gives each block this much `dynamicShared`, up to the device's `max_shared_bytes`.
    pub const fn shared_bytes(mut self, bytes: usize) -> Self {
        self.shared_bytes = bytes as u32;
        self
    }

    /// Limits registers so that this many blocks fit on a multiprocessor.
    pub const fn min_blocks(mut self, blocks: u32) -> Self {
        self.min_blocks = blocks;
        self
    }

    /// Macros for the source, so that it shares the host's constants.
    pub const fn defines(mut self, defines: &'static [(&'static str, u32)]) -> Self {
        self.defines = defines;
        self
    }

    /// The symbol of the compiled kernel.
    pub(super) fn name(&self) -> String {
        let words = self.entry.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        ["bequest"].into_iter().chain(words).collect::<Vec<_>>().join("_")
    }

    pub(super) fn program(&self, target: Target) -> Program {
        let standard = [
            ("SINGLE_PRECISION", cfg!(feature = "f32").into()),
            ("ARCHITECTURE", target.architecture),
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
        let options = vec![format!("--gpu-architecture=sm_{}", target.architecture), "--std=c++17".into()];
        Program { name, text, headers, options }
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
