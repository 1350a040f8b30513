//! Reports that are tables of names and values.

use super::{Style, memory_size};
use crate::device::{GpuInfo, count_gpus, gpu_info, simd_level};
use crate::error::Result;
use crate::precision::{Amp, Real};
use crate::sim::environment::{self, Environment};
use crate::sim::{Deployment, Dimensions, Register, Request, settings};
use crate::sys::memory;

const MIN_DOTS: usize = 5;

/// A value of `None` does not apply.
fn table<Name: AsRef<str>>(title: &str, rows: &[(Name, Option<String>)]) -> String {
    let width = rows.iter().map(|(name, _)| name.as_ref().len()).max().unwrap_or(0) + MIN_DOTS;
    let row = |(name, value): &(Name, Option<String>)| {
        format!("    {:.<width$}{}\n", name.as_ref(), value.as_deref().unwrap_or("N/A"))
    };
    format!("  [{title}]\n{}", rows.iter().map(row).collect::<String>())
}

fn shown(value: impl ToString) -> Option<String> {
    Some(value.to_string())
}

fn flag(value: bool) -> Option<String> {
    shown(u8::from(value))
}

fn power(exponent: u32, suffix: &str) -> Option<String> {
    Some(format!("2^{exponent} = {}{suffix}", 1_u64 << exponent))
}

fn only_if(applies: bool, value: Option<String>) -> Option<String> {
    value.filter(|_| applies)
}

pub fn summary(environment: &Environment) -> String {
    let Deployment { threaded, gpu, distributed } = environment.deployment;
    let [gpu, threaded, distributed, users_mpi, direct] =
        [gpu, threaded, distributed, environment.user_owns_mpi, gpu && environment.gpu_aware_mpi].map(u8::from);
    let (threads, ranks) = (crate::sys::pool::num_threads(), environment.num_ranks);
    format!(
        "CUDA={gpu} OpenMP={threaded} MPI={distributed} userOwnsMPI={users_mpi} threads={threads} ranks={ranks} \
         cuQuantum=0 gpuDirect={direct}"
    )
}

impl Style {
    pub fn register_parameters(&self, register: &Register) -> Result<String> {
        let (dimensions, Deployment { threaded, gpu, distributed }) = (register.dimensions(), register.deployment());
        let (Dimensions { num_qubits, is_density }, bits) = (dimensions, dimensions.index_bits());
        let local_bits = register.storage().split.local_qubits;
        let share = memory_size((size_of::<Amp>() as u64) << local_bits) + if distributed { " per node" } else { "" };
        let total = (size_of::<Amp>() as u64) << bits << u32::from(gpu);
        let tables = [
            table(
                "deployment",
                &[("isMpiEnabled", flag(distributed)), ("isGpuEnabled", flag(gpu)), ("isOmpEnabled", flag(threaded))],
            ),
            table(
                "dimension",
                &[
                    ("isDensMatr", flag(is_density)),
                    ("numQubits", shown(num_qubits)),
                    ("numCols", only_if(is_density, power(num_qubits, ""))),
                    ("numAmps", power(bits, "")),
                ],
            ),
            table(
                "distribution",
                &[
                    ("numNodes", only_if(distributed, power(bits - local_bits, ""))),
                    (
                        "numCols",
                        only_if(distributed && is_density, power(local_bits.saturating_sub(num_qubits), " per node")),
                    ),
                    ("numAmps", only_if(distributed, power(local_bits, " per node"))),
                ],
            ),
            table(
                "memory",
                &[
                    ("cpuAmps", shown(&share)),
                    ("gpuAmps", only_if(gpu, shown(&share))),
                    ("cpuCommBuffer", None),
                    ("gpuCommBuffer", None),
                    ("globalTotal", shown(memory_size(total))),
                ],
            ),
        ];
        self.block(format!("Qureg:\n{}", tables.concat()))
    }

    pub fn environment(&self, environment: &Environment) -> Result<String> {
        let Deployment { threaded, gpu: uses_gpu, distributed } = environment.deployment;
        let device = uses_gpu.then(gpu_info).transpose()?;
        let of_gpu = |value: &dyn Fn(&GpuInfo) -> String| device.as_ref().map(value);
        let real = if size_of::<Real>() == 4 { "float" } else { "double" };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let free_memory = memory::available();
        let mut tables = vec![
            table(
                "precision",
                &[
                    ("qreal", shown(format!("{real} ({} bytes)", size_of::<Real>()))),
                    ("qcomp", shown(format!("std::complex<{real}> ({} bytes)", size_of::<Amp>()))),
                    ("qindex", shown("long long int (8 bytes)")),
                    ("validationEpsilon", shown(self.real(settings::epsilon()))),
                ],
            ),
            table(
                "compilation",
                &[
                    ("isOmpCompiled", flag(!cfg!(feature = "serial"))),
                    ("isMpiCompiled", flag(cfg!(feature = "mpi"))),
                    ("isMpiSubCommCompiled", flag(cfg!(feature = "mpi"))),
                    ("isGpuCompiled", flag(true)),
                    ("isHipCompiled", flag(cfg!(feature = "hip"))),
                    ("isCuQuantumCompiled", flag(false)),
                    ("isCheckpointingCompiled", flag(true)),
                ],
            ),
            table(
                "deployment",
                &[
                    ("isOmpEnabled", flag(threaded)),
                    ("isMpiEnabled", flag(distributed)),
                    ("isGpuEnabled", flag(uses_gpu)),
                    ("isCuQuantumEnabled", flag(false)),
                    ("fusion", shown(format!("{:?}", environment::fusion()).to_lowercase())),
                ],
            ),
            table(
                "cpu",
                &[
                    ("numCpuCores", shown(format!("{cores} per machine"))),
                    ("numOmpProcs", shown(format!("{cores} per machine"))),
                    ("numOmpThrds", shown(format!("{} per node", crate::sys::pool::num_threads()))),
                    ("cpuMemory", shown(memory_size(memory::total()) + " per machine")),
                    ("cpuMemoryFree", shown(memory_size(free_memory) + " per machine")),
                    ("simdLevel", shown(simd_level())),
                ],
            ),
            table(
                "gpu",
                &[
                    ("numGpus", of_gpu(&|_| count_gpus().to_string())),
                    ("gpuDirect", only_if(uses_gpu, flag(environment.gpu_aware_mpi))),
                    ("gpuMemPools", only_if(uses_gpu, flag(false))),
                    ("gpuMemory", of_gpu(&|device| memory_size(device.total_memory) + " per gpu")),
                    ("gpuMemoryFree", of_gpu(&|device| memory_size(device.free_memory) + " per gpu")),
                    ("gpuCache", only_if(uses_gpu, shown("0 bytes per gpu"))),
                    ("numThreadsPerBlock", only_if(uses_gpu, shown(settings::gpu_threads_per_block()))),
                    ("gpuName", of_gpu(&|device| device.card.clone())),
                ],
            ),
            table(
                "distribution",
                &[
                    ("isMpiUserOwned", only_if(distributed, flag(environment.user_owns_mpi))),
                    ("isMpiGpuAware", only_if(distributed, flag(environment.gpu_aware_mpi))),
                    ("isGpuSharingEnabled", only_if(distributed && uses_gpu, flag(environment.gpu_sharing))),
                    ("numMpiNodes", shown(environment.num_ranks)),
                ],
            ),
        ];
        let kinds = [("statevector", false), ("density matrix", true)];
        let free_gpu_memory = device.map(|device| device.free_memory);
        tables.extend(kinds.map(|kind| size_limits(kind, environment, free_memory, free_gpu_memory)));
        tables.extend(kinds.map(automatic_deployments));
        self.block(format!("QuEST execution environment:\n{}", tables.concat()))
    }
}

fn size_limits((kind, is_density): (&str, bool), environment: &Environment, host: u64, gpu: Option<u64>) -> String {
    let (rank_bits, distributed) = (environment.num_ranks.ilog2(), environment.deployment.distributed);
    let qubits = |bits: u32| shown(bits >> u32::from(is_density));
    let fitting = |bytes: u64, rank_bits: u32| qubits((bytes / size_of::<Amp>() as u64).max(1).ilog2() + rank_bits);
    table(
        &format!("{kind} limits"),
        &[
            ("minQubitsForMpi", only_if(rank_bits > 0, shown(rank_bits))),
            ("maxQubitsForCpu", fitting(host, 0)),
            ("maxQubitsForGpu", gpu.and_then(|bytes| fitting(bytes, 0))),
            ("maxQubitsForMpiCpu", only_if(distributed, fitting(host, rank_bits))),
            ("maxQubitsForMpiGpu", only_if(distributed, gpu.and_then(|bytes| fitting(bytes, rank_bits)))),
            ("maxQubitsForMemOverflow", fitting(u64::MAX, 0)),
            ("maxQubitsForIndOverflow", qubits(i64::MAX.ilog2())),
        ],
    )
}

/// Each size at which the automatic choice changes.
fn automatic_deployments((kind, is_density): (&str, bool)) -> String {
    let sizes = (1..).map_while(|num_qubits| Dimensions::new(num_qubits, is_density).ok());
    let mut last = Deployment::default();
    let mut rows = Vec::new();
    for (size, chosen) in sizes.filter_map(|size| Some((size, Request::AUTO.resolve(size).ok()?))) {
        if std::mem::replace(&mut last, chosen) != chosen {
            let tags = [(chosen.threaded, "[omp] "), (chosen.gpu, "[gpu] "), (chosen.distributed, "[mpi] ")];
            let tags = tags.iter().filter(|(used, _)| *used).map(|&(_, tag)| tag).collect();
            rows.push((format!("{} qubits", size.num_qubits), Some(tags)));
        }
    }
    table(&format!("{kind} autodeployment"), &rows)
        + if rows.is_empty() { "    (no parallelisations available)\n" } else { "" }
}
