//! A file that takes the place of another only once it is complete and on the disk.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const SUFFIX: &str = ".partial";
/// Added to a locked file's name to name the one that many ranks write.
const SHARED: &str = ".ranks";
/// Linux's own limit.
const MAX_LINKS: usize = 40;

/// Dropping it removes the file.
pub struct Staged {
    file: NamedTempFile,
    /// On CIFS only the descriptor that holds a file's lock may write to it, so a shared file's lock is on another.
    _lock: Option<NamedTempFile>,
    target: PathBuf,
}

/// The file that writing to `name` would write, which need not exist. A link stays a link.
pub fn resolve(name: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(name)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path) };
        let folder = folder.canonicalize()?;
        match fs::read_link(folder.join(name)) {
            Ok(next) => path = folder.join(next),
            // Pushing a name would drop the slash that shows a folder was meant.
            Err(_) if path.as_os_str().as_bytes().ends_with(b"/") => return Err(ErrorKind::IsADirectory.into()),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

impl Staged {
    /// An empty file for a [`resolve`]d name. If it `is_shared`, other processes may write to it too.
    pub fn beside(target: &Path, is_shared: bool) -> io::Result<Self> {
        let existing = match target.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Ok(found) if found.is_dir() => {
                return Err(io::Error::other("it is a directory, which is never overwritten"));
            }
            Ok(found) if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
            Ok(found) if found.permissions().readonly() => return Err(io::Error::other("it is read-only")),
            found => Some(found?.permissions()),
        };
        let (Some(folder), Some(name)) = (target.parent(), target.file_name()) else {
            return Err(ErrorKind::InvalidFilename.into());
        };
        // The name itself may be too long to extend.
        let prefix = format!(".bequest-{:08x}-", crc32fast::hash(name.as_bytes()));
        remove_abandoned(folder, &prefix);
        let mode = existing.clone().unwrap_or(Permissions::from_mode(0o666));
        let mut builder = tempfile::Builder::new();
        let locked = builder.prefix(&prefix).suffix(SUFFIX).permissions(mode).tempfile_in(folder)?;
        // Some file systems have neither modes nor locks. There nothing is taken for abandoned.
        let _ = locked.as_file().lock();
        let (file, _lock) = if is_shared {
            locked.as_file().set_len(1)?;
            let name = locked.path().file_name().unwrap_or_default();
            (builder.prefix(name).rand_bytes(0).suffix(SHARED).tempfile_in(folder)?, Some(locked))
        } else {
            (locked, None)
        };
        let _ = existing.map(|mode| file.as_file().set_permissions(mode));
        Ok(Self { file, _lock, target: target.into() })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.file.persist(&self.target)?;
        // The file is in place whatever happens now, and not every file system can sync a folder.
        let _ = self.target.parent().map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

/// Removes what killed saves to the same name left behind. A live save locks its file before it writes to it.
fn remove_abandoned(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(prefix) && name.ends_with(SUFFIX))
            && entry.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
            && File::options().write(true).open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let mut shared = entry.path().into_os_string();
            shared.push(SHARED);
            let _ = fs::remove_file(shared);
            let _ = fs::remove_file(entry.path());
        }
    }
}
