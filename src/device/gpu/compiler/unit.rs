//! A translation unit: all that a compiler is given.

use crate::device::gpu::target::{Target, Vendor};

/// A file of `kernels/`: its name and its text.
pub type SourceFile = (&'static str, &'static str);

pub struct Unit {
    /// The symbol of its one kernel.
    pub name: String,
    pub target: Target,
    pub text: String,
    pub headers: Vec<SourceFile>,
}

impl Unit {
    pub fn options(&self) -> [String; 2] {
        match self.target.vendor {
            Vendor::Nvidia => [format!("--gpu-architecture={}", self.target), "--std=c++17".into()],
            Vendor::Amd => [format!("--offload-arch={}", self.target), "-std=c++17".into()],
        }
    }

    /// Everything that decides the machine code, but for the compiler.
    pub fn recipe(&self) -> String {
        let headers = self.headers.iter().map(|header| header.1);
        [self.options().join(" ").as_str(), &self.text].into_iter().chain(headers).collect::<Vec<_>>().join("\n")
    }
}
