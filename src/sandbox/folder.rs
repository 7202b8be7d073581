//! The files of the `--source` folder: finding, reading and writing them back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::config::{read_bytes, read_text, write_private};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Every `.abap` file in the folder and below it.
pub fn abap_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.with_context(|| format!("cannot read the --source folder {}", folder.display()))?;
        if entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("abap")) {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

pub fn read_source(path: &Path) -> Result<String> {
    // A line may end in CR alone, as some converters leave it.
    let text = read_text(path, MAX_FILE_BYTES)?;
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// Replaces the text `old` by `new`, in the encoding and with the permissions that the file has.
pub fn write_source(path: &Path, old: &str, new: &str) -> Result<()> {
    ensure!(read_source(path)? == old, "{} has changed since it was read", path.display());
    let permissions = path.metadata()?.permissions();
    ensure!(!permissions.readonly(), "{} is read-only", path.display());

    let marked = format!("\u{feff}{new}");
    let bytes = match read_bytes(path, MAX_FILE_BYTES)?[..] {
        [0xef, 0xbb, 0xbf, ..] => marked.into_bytes(),
        [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => new.into(),
    };
    write_private(path, &bytes)?;
    Ok(std::fs::set_permissions(path, permissions)?)
}
