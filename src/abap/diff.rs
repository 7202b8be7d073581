//! The lines in which two texts differ. Editors change line ends and trailing blanks by themselves, so neither counts.

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

const CONTEXT_LINES: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub enum DiffLine {
    /// Lines are left out here.
    Gap,
    /// The lines that follow are of this source.
    Title(String),
    /// Each of these has the line's number: in the old text if it is removed, and else in the new.
    Same(usize, String),
    Removed(usize, String),
    Added(usize, String),
}

/// Each line with its end, whichever that is. Converting line ends twice gives CR CR LF.
pub fn split(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (at, sign) in text.match_indices(['\n', '\r']) {
        if sign == "\n" || !text[at + 1..].trim_start_matches('\r').starts_with('\n') {
            lines.push(&text[start..=at]);
            start = at + 1;
        }
    }
    lines.extend(Some(&text[start..]).filter(|last| !last.is_empty()));
    lines
}

/// With `\n` after each line, and without blanks at the ends of lines or of the text.
pub fn plain(text: &str) -> String {
    let lines = split(text.trim_end()).into_iter();
    lines.map(|line| format!("{}\n", line.trim_end_matches([' ', '\t', '\r', '\n']))).collect()
}

/// The stretches of lines, counted from 0, in which two `plain` texts differ. It takes about linear time.
pub fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    diff.hunks().collect()
}

pub fn diff(before: &str, after: &str) -> Vec<DiffLine> {
    let (old, new) = (plain(before), plain(after));
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let hunks = hunks(&old, &new);

    let mut lines = Vec::new();
    // The lines of the new text before this one have been listed or passed over.
    let mut done = 0;
    for (index, hunk) in hunks.iter().enumerate() {
        let (start, end) = (hunk.after.start as usize, hunk.after.end as usize);
        let first = start.saturating_sub(CONTEXT_LINES).max(done);
        if first > done && !lines.is_empty() {
            lines.push(DiffLine::Gap);
        }
        let next_change = hunks.get(index + 1).map_or(new_lines.len(), |next| next.after.start as usize);
        done = next_change.min(end + CONTEXT_LINES);

        lines.extend((first..start).map(|at| DiffLine::Same(at + 1, new_lines[at].into())));
        lines.extend(hunk.before.clone().map(|at| DiffLine::Removed(at as usize + 1, old_lines[at as usize].into())));
        lines.extend((start..end).map(|at| DiffLine::Added(at + 1, new_lines[at].into())));
        lines.extend((end..done).map(|at| DiffLine::Same(at + 1, new_lines[at].into())));
    }
    lines
}

impl std::fmt::Display for DiffLine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Gap => write!(out, "     ⋮"),
            Self::Title(title) => write!(out, "{title}"),
            Self::Same(number, code) => write!(out, "{number:>4}   {code}"),
            Self::Removed(number, code) => write!(out, "{number:>4} - {code}"),
            Self::Added(number, code) => write!(out, "{number:>4} + {code}"),
        }
    }
}
