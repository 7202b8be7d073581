//! `abapdbg model`: prints how ABAP files are understood, for comparing that with another parser.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::abap::source::SourceModel;

/// Prints one line of JSON for each file. Its places are bytes of that file.
pub fn run(files: &[PathBuf]) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    for file in files {
        let text = std::fs::read_to_string(file).with_context(|| format!("Cannot read {}", file.display()))?;
        serde_json::to_writer(&mut out, &SourceModel::parse(text).description())?;
        writeln!(out)?;
    }
    Ok(out.flush()?)
}
