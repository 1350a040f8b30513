//! Compiles every GPU kernel ahead of time, into a file that a later build embeds when `BEQUEST_KERNELS` names it.

use bequest::KernelBuilder;
use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

const USAGE: &str = "usage: compile_kernels [--optional] FILE ARCHITECTURE...
An architecture is named as in sm_90 or gfx942. With --optional, one that no compiler here knows is left out.";

fn run(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let optional = arguments.first().is_some_and(|first| first == "--optional");
    let [file, architectures @ ..] = &arguments[optional.into()..] else { Err(USAGE)? };
    if architectures.is_empty() || file.starts_with('-') {
        Err(USAGE)?;
    }
    let mut records = Vec::new();
    for architecture in architectures {
        match KernelBuilder::new(architecture) {
            Ok(builder) => records.extend(builder.build()?),
            Err(reason) if optional => eprintln!("Kernels for {architecture} will be compiled at run time: {reason}"),
            Err(reason) => Err(reason)?,
        }
    }
    // A newer file would make cargo build the library again.
    if fs::read(file).ok().as_ref() != Some(&records) {
        fs::write(file, records).map_err(|cause| format!("{file} could not be written: {cause}"))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = run(&env::args().skip(1).collect::<Vec<_>>());
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
