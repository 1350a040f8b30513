//! Compiled kernels on disk.
//!
//! A file is the machine code, then everything that it was made from, then a checksum of both. Files appear by
//! renaming, and one that does not match is compiled again, so the folder can be shared, damaged or read-only.

use super::kernel::Program;
use super::nvrtc::Compiler;
use crate::error::Result;
use std::io::Write;
use std::path::Path;

pub fn machine_code(compiler: &Compiler, program: &Program) -> Result<Vec<u8>> {
    let named = crate::sys::variables::path("QUEST_KERNEL_CACHE");
    let Some(folder) = named.or_else(|| Some(dirs::cache_dir()?.join("bequest"))) else {
        return compiler.compile(program);
    };
    let mut recipe = [compiler.identity(), program.options.join(" "), program.text.clone()].join("\n");
    recipe.extend(program.headers.iter().map(|header| header.1));
    let file = folder.join(format!("{}-{:08x}.cubin", program.name, crc32fast::hash(recipe.as_bytes())));

    if let Some(code) = read(&file, recipe.as_bytes()) {
        return Ok(code);
    }
    let code = compiler.compile(program)?;
    // Failing to save only costs the next run some time.
    let _ = write(&folder, &file, &[&code, recipe.as_bytes()].concat());
    Ok(code)
}

fn read(file: &Path, recipe: &[u8]) -> Option<Vec<u8>> {
    let bytes = std::fs::read(file).ok()?;
    let (contents, checksum) = bytes.split_last_chunk()?;
    let code = contents.strip_suffix(recipe)?;
    (crc32fast::hash(contents).to_le_bytes() == *checksum).then(|| code.to_vec())
}

fn write(folder: &Path, file: &Path, contents: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(contents)?;
    draft.write_all(&crc32fast::hash(contents).to_le_bytes())?;
    draft.persist(file)?;
    Ok(())
}
