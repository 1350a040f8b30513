//! What kernels are compiled for, and what such a card can do.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Nvidia,
    Amd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub vendor: Vendor,
    /// 90 for sm_90, and 0x90a for gfx90a.
    pub architecture: u32,
    /// Whether plain C++ stands in for all inline PTX.
    pub portable: bool,
}

impl Target {
    /// Reads `sm_90` or `gfx90a`. Features such as `:xnack-` are dropped, since code built with none runs with any.
    pub fn named(name: &str) -> Option<Self> {
        let (vendor, architecture) = match name.strip_prefix("sm_") {
            Some(number) => (Vendor::Nvidia, number.parse()),
            None => (Vendor::Amd, u32::from_str_radix(name.strip_prefix("gfx")?.split(':').next()?, 16)),
        };
        Some(Self { vendor, architecture: architecture.ok()?, portable: vendor == Vendor::Amd })
    }

    /// Whether the tests have passed on such a card. On any other, each kernel must first give a known answer.
    pub fn is_tried(self) -> bool {
        self.is_nvidia(90..=90) && !self.portable
    }

    /// Whether they are faster than FMAs.
    pub fn has_fp64_tensor_cores(self) -> bool {
        self.is_nvidia(90..=90)
    }

    /// Whether a copy to shared memory can bypass the registers.
    pub fn has_async_copies(self) -> bool {
        self.is_nvidia(80..) && !self.portable
    }

    /// Whether one instruction combines a value from each lane of a warp.
    pub fn has_warp_reductions(self) -> bool {
        self.is_nvidia(80..) && !self.portable
    }

    /// The most that a kernel takes by value. HIP's 4 KiB include 256 bytes of its own.
    pub fn max_parameter_bytes(self) -> usize {
        match self.vendor {
            Vendor::Nvidia => 32_764,
            Vendor::Amd => 4096 - 256,
        }
    }

    fn is_nvidia(self, architectures: impl std::ops::RangeBounds<u32>) -> bool {
        self.vendor == Vendor::Nvidia && architectures.contains(&self.architecture)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.vendor {
            Vendor::Nvidia => write!(f, "sm_{}", self.architecture),
            Vendor::Amd => write!(f, "gfx{:x}", self.architecture),
        }
    }
}

/// A release of CUDA or ROCm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
