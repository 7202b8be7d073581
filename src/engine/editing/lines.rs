//! Carrying an edit over to a source line by line, so that what was not touched stays byte for byte.
//!
//! Editors change line ends and trailing blanks by themselves, so neither counts as an edit.

use diffy::{DiffOptions, Line};

use crate::engine::{Error, Result};

/// SAP keeps no longer line.
const MAX_LINE_CHARACTERS: usize = 255;
const CONTEXT_LINES: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub enum DiffLine {
    /// Lines are left out here.
    Gap,
    /// Each of these has the line's number: in the old text if it is removed, and else in the new.
    Same(usize, String),
    Removed(usize, String),
    Added(usize, String),
}

/// Each line with its end, whichever that is. Converting line ends twice gives CR CR LF.
fn split(text: &str) -> Vec<&str> {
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

/// `base` with the lines that differ in `edited`. New lines get the line end that `base` has.
pub fn carry_over(base: &str, edited: &str) -> Result<String> {
    let (old, new) = (plain(base), plain(edited));
    if new.is_empty() {
        return Err(Error::invalid("The text is empty. An object cannot be deleted from here."));
    }
    let end = if base.contains("\r\n") { "\r\n" } else { "\n" };
    // A last line with no end gets one for the time being, since a line may be added after it.
    let has_last_end = base.ends_with(['\n', '\r']);
    let whole = if has_last_end { base.to_owned() } else { format!("{base}{end}") };
    let mut kept = split(&whole).into_iter();
    let mut text = String::new();
    for line in differences(&old, &new, usize::MAX / 4) {
        match line {
            DiffLine::Same(..) => text += kept.next().unwrap_or_default(),
            DiffLine::Removed(..) => drop(kept.next()),
            DiffLine::Added(number, line) if line.chars().count() > MAX_LINE_CHARACTERS => {
                let message = format!("Line {number} is longer than SAP's {MAX_LINE_CHARACTERS} characters. Break it.");
                return Err(Error::invalid(message));
            }
            DiffLine::Added(_, line) => text.extend([&line, end]),
            DiffLine::Gap => {}
        }
    }
    text.extend(kept);
    if !has_last_end {
        text.truncate(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).map_or(text.len(), str::len));
    }
    Ok(text)
}

pub fn diff(before: &str, after: &str) -> Vec<DiffLine> {
    differences(&plain(before), &plain(after), CONTEXT_LINES)
}

fn differences(old: &str, new: &str, context: usize) -> Vec<DiffLine> {
    let patch = DiffOptions::new().set_context_len(context).create_patch(old, new);
    let mut lines = Vec::new();
    for hunk in patch.hunks() {
        if !lines.is_empty() {
            lines.push(DiffLine::Gap);
        }
        let (mut old_number, mut new_number) = (hunk.old_range().start(), hunk.new_range().start());
        for line in hunk.lines() {
            lines.push(match line {
                Line::Context(text) => DiffLine::Same(new_number, text.trim_end_matches('\n').into()),
                Line::Delete(text) => DiffLine::Removed(old_number, text.trim_end_matches('\n').into()),
                Line::Insert(text) => DiffLine::Added(new_number, text.trim_end_matches('\n').into()),
            });
            old_number += usize::from(!matches!(line, Line::Insert(_)));
            new_number += usize::from(!matches!(line, Line::Delete(_)));
        }
    }
    lines
}

/// The user's changes on top of somebody else's. Where both have changed a line, it has both between markers.
pub fn merge(base: &str, own: &str, theirs: &str) -> String {
    diffy::merge(&plain(base), &plain(own), &plain(theirs)).unwrap_or_else(|with_markers| with_markers)
}

/// `base` with `new` in place of `old`, which must stand there exactly once. Line ends and trailing blanks do not matter.
pub fn replace(base: &str, old: &str, new: &str) -> Result<String> {
    let loose = |piece: &str| {
        let lines = split(piece).into_iter();
        lines
            .map(|line| if line.ends_with(['\n', '\r']) { format!("{}\n", line.trim_end()) } else { line.into() })
            .collect()
    };
    let (text, old, new): (String, String, String) = (plain(base), loose(old), loose(new));
    if old.trim().is_empty() {
        return Err(Error::invalid("`old` is empty. Give the text to replace, with a line beside it to add after."));
    }
    // Matches may overlap, so the search goes on one character after each.
    let second =
        |first: usize| Some(text.ceil_char_boundary(first + 1)).and_then(|next| Some(next + text[next..].find(&old)?));
    let line_of = |offset: usize| text[..offset].matches('\n').count() + 1;
    let Some(first) = text.find(&old) else {
        return Err(Error::invalid(
            "`old` is not in this source. Copy it exactly, without line numbers, and check the include.",
        ));
    };
    if let Some(second) = second(first) {
        let (first, second) = (line_of(first), line_of(second));
        return Err(Error::invalid(format!(
            "`old` occurs more than once, at lines {first} and {second}. Give more of it."
        )));
    }
    carry_over(base, &text.replacen(&old, &new, 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_editor_does_by_itself_is_no_edit() {
        let base = "a  \r\n\tb\nc\r\n\r\nd";
        assert_eq!(carry_over(base, "a\n\tb\nc\n\nd\n").unwrap(), base);
        assert_eq!(carry_over(base, "a\n\tb\nnew\n\nd\ne\n").unwrap(), "a  \r\n\tb\nnew\r\n\r\nd\r\ne");
        assert_eq!(carry_over("a\nb\n\n", "b\r").unwrap(), "b\n\n");
    }

    #[test]
    fn a_replaced_text_must_stand_exactly_once() {
        assert_eq!(replace("a. \r\nb.\r\n", "a.\nb", "a.\nc.\nb").unwrap(), "a. \r\nc.\r\nb.\r\n");
        assert!(replace("aaa\n", "aa", "b").unwrap_err().message.contains("more than once"));
        assert!(replace("a\n", "A", "b").unwrap_err().message.contains("is not in this source"));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_result_reads_as_the_edit_and_keeps_the_lines_around_it(
            head in "([ab] ?(\n|\r\n)){0,5}", tail in "([ab] ?(\n|\r\n)){0,4}z ?", added in "([cd]\n){1,3}"
        ) {
            let base = format!("{head}{tail}");
            let edited = format!("{}{added}{}", plain(&head), plain(&tail));
            let result = carry_over(&base, &edited).unwrap();
            assert_eq!(plain(&result), plain(&edited));
            assert!(result.starts_with(&head) && result.ends_with(&tail), "{result:?}");
        }
    }
}
