//! Names the shared library as QuEST's is named, so that programs linked against either load this one, and passes on
//! what else CMake has chosen.

use std::path::Path;
use std::{env, fs};

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn main() {
    let soname = setting("BEQUEST_SONAME");
    // Not rustc-link-arg-cdylib, which cargo also applies to the libraries of crates that depend on this one.
    println!("cargo::rustc-link-arg=-Wl,-soname,{}", soname.as_deref().unwrap_or("libQuEST.so.4"));
    if let Some(folders) = setting("BEQUEST_RPATH") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folders}");
    }

    let kernels = setting("BEQUEST_KERNELS").map_or_else(Vec::new, |file| {
        println!("cargo::rerun-if-changed={file}");
        fs::read(&file).unwrap_or_else(|error| panic!("BEQUEST_KERNELS names {file}, which cannot be read: {error}"))
    });
    let folder = env::var_os("OUT_DIR").expect("cargo sets this");
    fs::write(Path::new(&folder).join("kernels"), kernels).expect("cargo's own folder can be written");
}
