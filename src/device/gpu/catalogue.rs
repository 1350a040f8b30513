//! Every kernel, and compiling them all ahead of time.

use super::compiler::{Compiler, built_in};
use super::kernel::Kernel;
use super::operations::{dense, gate, overwrite, pauli_sum, permute, reduce, sampling, sparse};
use super::pass;
use super::target::Target;
use crate::error::Result;
use crate::invalid;
use crate::sys::pool::Team;

/// Those that a card of this kind may launch.
pub fn kernels(target: Target) -> impl Iterator<Item = &'static Kernel> {
    let lists = [
        dense::KERNELS,
        gate::KERNELS,
        overwrite::KERNELS,
        pass::KERNELS,
        pauli_sum::KERNELS,
        permute::KERNELS,
        reduce::KERNELS,
        sampling::KERNELS,
        sparse::KERNELS,
    ];
    lists.into_iter().flatten().copied().filter(move |kernel| (kernel.is_for)(target))
}

/// A compiler that knows one architecture. It needs no GPU.
pub struct KernelBuilder {
    compiler: Compiler,
    target: Target,
}

impl KernelBuilder {
    /// The architecture is named as in `sm_90` or `gfx942`.
    pub fn new(architecture: &str) -> Result<Self> {
        let target = Target::named(architecture)
            .ok_or_else(|| invalid!("{architecture:?} names no GPU architecture, as sm_90 and gfx942 do."))?;
        Ok(Self { compiler: Compiler::find(target, None)?, target })
    }

    /// Every kernel, in the form that a build takes through `BEQUEST_KERNELS`. Such lists can be joined end to end.
    pub fn build(&self) -> Result<Vec<u8>> {
        let units: Vec<_> = kernels(self.target).map(|kernel| kernel.unit(self.target)).collect();
        let record = |number: u64| {
            let unit = &units[number as usize];
            Ok(built_in::record(unit, self.compiler.release(), &self.compiler.machine_code(unit)?))
        };
        let records = Team::new(true).map(units.len() as u64, u64::MAX, record);
        records.into_iter().collect::<Result<Vec<_>>>().map(|records| records.concat())
    }
}
