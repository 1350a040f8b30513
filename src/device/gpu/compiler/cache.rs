//! Compiled kernels, and the verdicts on them, on disk.
//!
//! A file is its contents, then everything that they were made from, then a checksum of both. Files appear by
//! renaming, and one that does not match is made again, so the folder can be shared, damaged or read-only.

use crate::sys::variables;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

pub struct CachedFile {
    /// None if there is no folder for a cache.
    file: Option<PathBuf>,
    recipe: String,
}

impl CachedFile {
    pub fn new(name: &str, extension: &str, recipe: String) -> Self {
        let folder = variables::path("QUEST_KERNEL_CACHE").or_else(|| Some(dirs::cache_dir()?.join("bequest")));
        let name = format!("{name}-{:08x}.{extension}", crc32fast::hash(recipe.as_bytes()));
        Self { file: folder.map(|folder| folder.join(name)), recipe }
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(self.file.as_ref()?).ok()?;
        let (checked, checksum) = bytes.split_last_chunk()?;
        let contents = checked.strip_suffix(self.recipe.as_bytes())?;
        (crc32fast::hash(checked).to_le_bytes() == *checksum).then(|| contents.to_vec())
    }

    /// Failing to save only costs the next run some time.
    pub fn write(&self, contents: &[u8]) {
        _ = self.try_write(&[contents, self.recipe.as_bytes()].concat());
    }

    fn try_write(&self, checked: &[u8]) -> Option<()> {
        let file = self.file.as_ref()?;
        let folder = file.parent()?;
        fs::create_dir_all(folder).ok()?;
        // The umask decides who else may read it, as for any other file.
        let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder).ok()?;
        draft.write_all(checked).ok()?;
        draft.write_all(&crc32fast::hash(checked).to_le_bytes()).ok()?;
        draft.persist(file).ok().map(drop)
    }
}
