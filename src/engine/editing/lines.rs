//! Carrying an edit over to a source line by line, so that what was not touched stays byte for byte.

use imara_diff::Hunk;

use crate::abap::diff::{DiffLine, hunks, plain, split};
use crate::engine::{Error, Result};

/// SAP keeps no longer line.
const MAX_LINE_CHARACTERS: usize = 255;
/// They stand before our lines, between ours and theirs, and after theirs.
const MARKERS: [&str; 3] = ["<<<<<<< yours", "=======", ">>>>>>> on the system"];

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
    let (kept, new_lines): (_, Vec<_>) = (split(&whole), new.lines().collect());

    let mut text = String::new();
    let mut copied = 0;
    for Hunk { before, after } in hunks(&old, &new) {
        text.extend(kept[copied..before.start as usize].iter().copied());
        copied = before.end as usize;
        for index in after {
            let line = new_lines[index as usize];
            if line.chars().count() > MAX_LINE_CHARACTERS {
                let number = index + 1;
                let message = format!("Line {number} is longer than SAP's {MAX_LINE_CHARACTERS} characters. Break it.");
                return Err(Error::invalid(message));
            }
            text.extend([line, end]);
        }
    }
    text.extend(kept[copied..].iter().copied());

    if !has_last_end {
        text.truncate(text.strip_suffix("\r\n").or(text.strip_suffix('\n')).map_or(text.len(), str::len));
    }
    Ok(text)
}

/// One side of a merge: its lines, and its changes to the base that are still to be merged.
struct Side<'a> {
    lines: Vec<&'a str>,
    hunks: std::iter::Peekable<std::vec::IntoIter<Hunk>>,
    /// How many lines it has more than the base, up to those changes.
    shift: i64,
}

impl<'a> Side<'a> {
    fn new(base: &str, text: &'a str) -> Self {
        Self { lines: text.lines().collect(), hunks: hunks(base, text).into_iter().peekable(), shift: 0 }
    }

    fn next_start(&mut self) -> Option<u32> {
        self.hunks.peek().map(|hunk| hunk.before.start)
    }

    /// Takes the next change if it touches the base's lines up to `end`, and gives the line at which it ends.
    fn take_touching(&mut self, end: u32) -> Option<u32> {
        let hunk = self.hunks.next_if(|hunk| hunk.before.start <= end)?;
        self.shift = i64::from(hunk.after.end) - i64::from(hunk.before.end);
        Some(hunk.before.end)
    }

    /// Its own index for a line of the base that stands after all changes that were taken.
    fn index_of(&self, base_line: u32) -> usize {
        (i64::from(base_line) + self.shift) as usize
    }
}

/// The user's changes on top of somebody else's. Where both have changed the same or neighbouring lines, it has both
/// between markers.
pub fn merge(base: &str, own: &str, theirs: &str) -> String {
    let (base, own, theirs) = (plain(base), plain(own), plain(theirs));
    let base_lines: Vec<&str> = base.lines().collect();
    let (mut own, mut theirs) = (Side::new(&base, &own), Side::new(&base, &theirs));

    let mut merged = Vec::new();
    let mut copied = 0;
    while let Some(start) = own.next_start().into_iter().chain(theirs.next_start()).min() {
        let (own_start, their_start) = (own.index_of(start), theirs.index_of(start));
        let mut end = start;
        while let Some(hunk_end) = own.take_touching(end).or_else(|| theirs.take_touching(end)) {
            end = end.max(hunk_end);
        }

        let original = &base_lines[start as usize..end as usize];
        let own_lines = &own.lines[own_start..own.index_of(end)];
        let their_lines = &theirs.lines[their_start..theirs.index_of(end)];
        merged.extend_from_slice(&base_lines[copied..start as usize]);
        if their_lines == original || their_lines == own_lines {
            merged.extend_from_slice(own_lines);
        } else if own_lines == original {
            merged.extend_from_slice(their_lines);
        } else {
            merged.extend([&MARKERS[..1], own_lines, &MARKERS[1..2], their_lines, &MARKERS[2..]].concat());
        }
        copied = end as usize;
    }
    merged.extend_from_slice(&base_lines[copied..]);
    merged.join("\n") + "\n"
}

/// The number of the first added line that is a marker of a merge, ours or git's.
pub fn first_marker(diff: &[DiffLine]) -> Option<usize> {
    diff.iter().find_map(|line| match line {
        DiffLine::Added(number, text) if is_marker(text) => Some(*number),
        _ => None,
    })
}

fn is_marker(line: &str) -> bool {
    ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].contains(&line.split(' ').next().unwrap_or_default())
}

/// `base` with `new` in place of `old`, which must stand there exactly once. Line ends and trailing blanks do not matter.
/// An empty `old` fills a text that is empty.
pub fn replace(base: &str, old: &str, new: &str) -> Result<String> {
    let (text, old, new) = (plain(base), with_plain_line_ends(old), with_plain_line_ends(new));
    if old.trim().is_empty() && text.is_empty() {
        return carry_over(base, &new);
    }
    if old.trim().is_empty() {
        return Err(Error::invalid("`old` is empty. Give the text to replace, with a line beside it to add after."));
    }

    let Some(first) = text.find(&old) else {
        return Err(Error::invalid(
            "`old` is not in this source. Copy it exactly, without line numbers, and check the include.",
        ));
    };

    // Matches may overlap, so the search goes on one character after the first.
    let next = text.ceil_char_boundary(first + 1);
    if let Some(distance) = text[next..].find(&old) {
        let [first, second] = [first, next + distance].map(|offset| text[..offset].matches('\n').count() + 1);
        return Err(Error::invalid(format!(
            "`old` occurs more than once, at lines {first} and {second}. Give more of it."
        )));
    }
    carry_over(base, &text.replacen(&old, &new, 1))
}

/// Like `plain`, for a piece of a text, whose last line may go on.
fn with_plain_line_ends(piece: &str) -> String {
    let lines = split(piece).into_iter();
    lines
        .map(|line| if line.ends_with(['\n', '\r']) { format!("{}\n", line.trim_end()) } else { line.into() })
        .collect()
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

    #[test]
    fn a_merge_keeps_both_sides_and_marks_where_they_meet() {
        assert_eq!(merge("a\nb\nc\nd\n", "a\nnew\nb\nc\nd\n", "a\nb\nc\nD\n"), "a\nnew\nb\nc\nD\n");
        assert_eq!(merge("a\nb\n", "A\nb\n", "A\nb\n"), "A\nb\n");

        let merged = merge("a\nb\nc\n", "a\nmine\nc\n", "a\ntheirs\nc\n");
        assert_eq!(merged, "a\n<<<<<<< yours\nmine\n=======\ntheirs\n>>>>>>> on the system\nc\n");
        assert_eq!(first_marker(&crate::abap::diff::diff("a\ntheirs\nc\n", &merged)), Some(2));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_merge_loses_no_added_line(base in "([a-e]\n){1,8}", own in "([a-eX]\n){1,8}", theirs in "([a-eY]\n){1,8}") {
            let merged = merge(&base, &own, &theirs);
            assert_eq!(merged.matches('X').count(), own.matches('X').count());
            assert_eq!(merged.matches('Y').count(), theirs.matches('Y').count());
            assert_eq!(merge(&base, &own, &base), own);
            assert_eq!(merge(&base, &base, &theirs), theirs);
        }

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
