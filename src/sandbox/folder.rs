//! The files of the `--source` folder: finding, reading and writing them back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imara_diff::{Algorithm, Diff, InternedInput};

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
    ensure!(read_source(path)?.lines().eq(old.lines()), "{} has changed since it was read", path.display());
    let permissions = path.metadata()?.permissions();
    ensure!(!permissions.readonly(), "{} is read-only", path.display());

    let text = with_line_ends_of(&read_text(path, MAX_FILE_BYTES)?, new);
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

/// On the wire every line ends in CR LF. In the file, an unchanged line keeps its end, and a new one gets the usual end.
fn with_line_ends_of(file: &str, new: &str) -> String {
    let usual_end = line_end(file);
    let old_lines: Vec<&str> = file.split_inclusive(if usual_end == "\r" { '\r' } else { '\n' }).collect();
    let new_lines: Vec<&str> = new.lines().collect();

    let mut input = InternedInput::default();
    input.update_before(old_lines.iter().map(|line| line.trim_end_matches(['\r', '\n'])));
    input.update_after(new_lines.iter().copied());
    let diff = Diff::compute(Algorithm::Myers, &input);
    let mut kept = (0..).zip(&old_lines).filter(|(index, _)| !diff.is_removed(*index)).map(|(_, line)| *line);

    let mut text = String::new();
    let mut end = "";
    for (index, line) in (0..).zip(new_lines) {
        let old_end = if diff.is_added(index) { None } else { kept.next().map(|old| &old[line.len()..]) };
        end = old_end.filter(|end| !end.is_empty()).unwrap_or(usual_end);
        text.extend([line, end]);
    }

    if !new.ends_with('\n') {
        text.truncate(text.len() - end.len());
    }
    text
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
            ("a\nb\nc\r\n", "a\nB\nx\nc\r\n"),
        ] {
            assert_eq!(with_line_ends_of(file, "a\r\nB\r\nx\r\nc\r\n"), written);
        }
        assert_eq!(with_line_ends_of("a\nb", "a\r\nb\r\nc"), "a\nb\nc");
    }
}
