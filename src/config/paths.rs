//! Files that people name, and writing a file safely.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Linux gives up after as many links.
const MAX_LINKS: usize = 40;

/// A path as people type it: perhaps in quotes, as a shell or "Copy as path" has it, and with `~` for their home folder.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim();
    let unquoted = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    let path = PathBuf::from(unquoted.unwrap_or(text));
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

/// A file for the user's eyes only, which appears whole at `commit`, or not at all.
pub struct PrivateFile {
    draft: NamedTempFile,
    target: PathBuf,
}

impl PrivateFile {
    /// If the path is a link, the file that it points to is written, and the link stays.
    pub fn create(path: &Path) -> io::Result<Self> {
        let target = follow_links(path)?;
        // Renaming onto a device or a pipe would replace it.
        if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(Self { draft: NamedTempFile::new_in(folder)?, target })
    }

    pub fn commit(self) -> io::Result<()> {
        // On Windows only the standard library's rename replaces a file that another process is reading.
        let (_, draft) = self.draft.keep()?;
        std::fs::rename(&draft, self.target).inspect_err(|_| drop(std::fs::remove_file(&draft)))
    }
}

impl Write for PrivateFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.parent().unwrap_or(Path::new("")).join(path.read_link()?);
    }
    Err(io::Error::other("its links form a loop"))
}

/// Writes a `PrivateFile` at once.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = PrivateFile::create(path)?;
        file.write_all(bytes)?;
        file.commit()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
