//! The files of the `--source` folder: finding, reading and writing them back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

use super::signature;
use crate::config::{read_bytes, read_text, write_private};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Every `.abap` file in the folder and below it. What is hidden is left out, since drafts and backups lie there.
pub fn abap_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.with_context(|| format!("cannot read the --source folder {}", folder.display()))?;
        if entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("abap")) {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

pub fn read_source(path: &Path) -> Result<String> {
    let text = read_lines(path)?;
    Ok(signature::as_code(&text).unwrap_or(text))
}

fn read_lines(path: &Path) -> Result<String> {
    let text = read_text(path, MAX_FILE_BYTES)?;
    Ok(if line_end(&text) == "\r" { text.replace('\r', "\n") } else { text })
}

/// That of the first line. It may be CR alone, as some converters leave it.
fn line_end(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => "\r\n",
        None if text.contains('\r') => "\r",
        _ => "\n",
    }
}

/// Replaces the text `old` by `new`, with the encoding, the line ends and the permissions that the file has.
pub fn write_source(path: &Path, old: &str, new: &str) -> Result<()> {
    // A test include may be new.
    if old.is_empty() && !path.exists() {
        return write_private(path, new.replace("\r\n", "\n").as_bytes());
    }
    ensure!(read_source(path)?.lines().eq(old.lines()), "{} has changed since it was read", path.display());
    let permissions = path.metadata()?.permissions();
    ensure!(!permissions.readonly(), "{} is read-only", path.display());

    let file = read_lines(path)?;
    let commented = signature::as_code(&file).and_then(|_| signature::as_comments(new, &file));
    let text = with_line_ends_of(&read_text(path, MAX_FILE_BYTES)?, commented.as_deref().unwrap_or(new));
    let marked = format!("\u{feff}{text}");
    let bytes = match read_bytes(path, MAX_FILE_BYTES)?[..] {
        [0xef, 0xbb, 0xbf, ..] => marked.into_bytes(),
        [0xff, 0xfe, ..] => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    write_private(path, &bytes)?;
    Ok(std::fs::set_permissions(path, permissions)?)
}

/// On the wire every line ends in CR LF. In the file, a line keeps its end, and one that is added gets the usual end.
fn with_line_ends_of(file: &str, new: &str) -> String {
    let usual_end = line_end(file);
    let (mut old_lines, mut ends) = (Vec::new(), Vec::new());
    for whole in file.split_inclusive(if usual_end == "\r" { '\r' } else { '\n' }) {
        let (line, end) = whole.split_at(whole.trim_end_matches(['\r', '\n']).len());
        old_lines.push(line);
        ends.push(if end.is_empty() { usual_end } else { end });
    }

    let mut input = InternedInput::default();
    input.update_before(old_lines.into_iter());
    input.update_after(new.lines());
    let hunks: Vec<Hunk> = Diff::compute(Algorithm::Myers, &input).hunks().collect();
    for Hunk { before, after } in hunks.into_iter().rev() {
        let staying = before.len().min(after.len());
        let first_change = before.start as usize + staying;
        ends.splice(first_change..before.end as usize, vec![usual_end; after.len() - staying]);
    }

    if !new.ends_with('\n')
        && let Some(last) = ends.last_mut()
    {
        *last = "";
    }
    new.lines().zip(ends).flat_map(|(line, end)| [line, end]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_keeps_its_line_ends() {
        for (file, written) in [
            ("a\nb\nc\n", "a\nB\nx\nc\n"),
            ("a\r\nb\r\nc\r\n", "a\r\nB\r\nx\r\nc\r\n"),
            ("a\rb\rc\r", "a\rB\rx\rc\r"),
            ("a\nb\r\nc\r\n", "a\nB\r\nx\nc\r\n"),
        ] {
            assert_eq!(with_line_ends_of(file, "a\r\nB\r\nx\r\nc\r\n"), written);
        }
        assert_eq!(with_line_ends_of("a\nb", "a\r\nb\r\nc"), "a\nb\nc");
    }
}
