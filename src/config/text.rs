//! Reading the files that users supply, however their programs have saved them.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub fn read_bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= max_bytes, "{} is over the limit of {} MiB", path.display(), max_bytes >> 20);
    Ok(bytes)
}

/// Takes UTF-8, and UTF-16 with a byte order mark. The flag tells whether some bytes were neither.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    (text, has_errors)
}

pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let bytes = read_bytes(path, max_bytes)?;
    let (text, has_errors) = decode(&bytes);
    ensure!(!has_errors, "{} is not a UTF-8 text file. Save it as UTF-8", path.display());
    Ok(text.into())
}
