//! Reading a file that a user has supplied.

use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Takes UTF-8, and UTF-16 with a byte order mark, as Windows programs write it.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let shown = path.display();
    // The check comes first, since opening a pipe waits for a writer.
    let metadata = path.metadata().with_context(|| format!("cannot read {shown}"))?;
    ensure!(metadata.is_file(), "{shown} is no file");
    ensure!(metadata.len() <= max_bytes, "{shown} is larger than the limit of {} MiB", max_bytes >> 20);
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {shown}"))?;
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!has_errors, "{shown} is not UTF-8 text. Save it as UTF-8");
    Ok(text.into())
}
