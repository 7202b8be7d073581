//! Text on its way to the terminal. Whatever the server has sent passes through here.

use std::borrow::Cow;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Most text has only characters that are safe, and take one byte and one cell each.
fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// Shows control characters as pictures, so that they are neither obeyed nor hidden.
pub fn clean(text: &str) -> Cow<'_, str> {
    if is_plain(text) || !text.contains(is_unsafe) {
        return text.into();
    }
    text.replace('\t', "  ").chars().map(picture).collect::<String>().into()
}

/// Control characters, and the marks that change the direction of writing.
fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// What is shown for a character. Unicode has pictures of the ASCII control characters, from U+2400 on.
fn picture(character: char) -> char {
    if character < ' ' {
        char::from_u32(0x2400 + character as u32).unwrap_or('�')
    } else if is_unsafe(character) {
        '�'
    } else {
        character
    }
}

pub fn width(text: &str) -> usize {
    clean(text).width()
}

/// Fits the text into so many columns. A text that has been cut ends in an ellipsis.
pub fn cut(text: &str, columns: usize) -> String {
    // The text may be huge, so only as many bytes are looked at as could fill the columns.
    let text = clean(&text[..text.floor_char_boundary(columns * 8 + 8)]);
    if text.width() <= columns {
        return text.into();
    }

    let mut kept = String::new();
    let mut used = 0;
    for character in text.chars() {
        used += character.width().unwrap_or(0);
        if used >= columns {
            break;
        }
        kept.push(character);
    }

    if columns > 0 {
        kept.push('…');
    }
    kept
}

/// Like `cut`, but keeps the end of the text.
pub fn cut_start(text: &str, columns: usize) -> String {
    let text = clean(&text[text.floor_char_boundary(text.len().saturating_sub(columns * 8 + 8))..]);
    cut(&text.chars().rev().collect::<String>(), columns).chars().rev().collect()
}

/// Like `cut`, but keeps both ends, since names often differ only at one of them.
pub fn cut_middle(text: &str, columns: usize) -> String {
    if width(text) <= columns {
        return clean(text).into();
    }
    let start = cut(text, columns.div_ceil(2));
    let end = cut_start(text, columns + 1 - width(&start));
    start + end.strip_prefix('…').unwrap_or(&end)
}

/// Wraps a message into at most `rows` lines. A longer one loses its middle, since its reason is often at the end.
pub fn wrap_within(message: &str, columns: usize, rows: usize) -> Vec<String> {
    let mut lines = wrap(message, columns);
    if lines.len() > rows {
        let kept = rows.div_ceil(2);
        lines.drain(kept..lines.len() - rows / 2);
        if let Some(line) = lines[..kept].last_mut() {
            *line = cut(&format!("{line} …"), columns);
        }
    }
    lines
}

pub fn pad(text: &str, columns: usize, to_the_right: bool) -> String {
    let text = cut(text, columns);
    let blanks = " ".repeat(columns.saturating_sub(text.width()));
    if to_the_right { blanks + &text } else { text + &blanks }
}

/// Lays rows out so that their cells line up. The last cell of a row is not padded.
pub fn columns(rows: &[Vec<String>]) -> String {
    const WIDEST_PADDED: usize = 44;
    let widest = |column: usize| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0).min(WIDEST_PADDED);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(widest).collect();

    let mut lines = Vec::new();
    for row in rows {
        let padded = row.iter().zip(&widths).map(|(cell, columns)| pad(cell, (*columns).max(width(cell)), false));
        lines.push(padded.collect::<Vec<_>>().join("  ").trim_end().to_owned());
    }
    lines.join("\n")
}

pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    text.lines().flat_map(|line| wrap_line(line, columns)).collect()
}

fn wrap_line(line: &str, columns: usize) -> Vec<String> {
    let line = clean(line);

    // Further lines start under the last column of a row, or else under the indentation.
    let start = &line[..line.floor_char_boundary(columns / 2)];
    let indent = " ".repeat(start.rfind("  ").map_or(0, |gap| start[..gap + 2].width()));

    let options = textwrap::Options::new(columns.max(4))
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&line, options).into_iter().map(Cow::into_owned).collect()
}

pub fn span(text: impl Into<String>, style: Style) -> Span<'static> {
    Span::styled(text.into(), style)
}

/// Draws on row `row` of `area`, if there is one, and marks a line that does not fit.
pub fn draw(buffer: &mut Buffer, area: Rect, row: usize, line: impl Into<Line<'static>>) -> Rect {
    let y = area.y.saturating_add(row.try_into().unwrap_or(u16::MAX));
    let place = Rect { y, height: 1, ..area }.intersection(area).intersection(buffer.area);
    let mut line = line.into();
    fit(&mut line, place.width.into());

    if line.style != Style::new() {
        buffer.set_style(place, line.style);
    }
    draw_clean(buffer, place, &line);
    place
}

/// Cleans the spans, and cuts the line to so many columns, with an ellipsis where it was cut.
fn fit(line: &mut Line, columns: usize) {
    let mut left = columns;
    let last = line.spans.iter().rposition(|span| !span.content.is_empty()).unwrap_or(0);
    for (index, span) in line.spans.iter_mut().enumerate() {
        if span.content.len() < left && is_plain(&span.content) {
            left -= span.content.len();
            continue;
        }

        let mut fitted = cut(&span.content, left);
        // A span that ends right at the edge has to carry the mark for those after it.
        if index < last && fitted.width() == left {
            fitted = cut(&format!("{fitted}…"), left);
        }

        let is_cut = fitted.ends_with('…') && !span.content.ends_with('…');
        left = if is_cut { 0 } else { left.saturating_sub(fitted.width()) };
        span.content = fitted.into();
    }
}

/// For a line whose spans have been cleaned. It touches only the cells that the text takes, unlike ratatui's widgets.
pub fn draw_clean(buffer: &mut Buffer, place: Rect, line: &Line) {
    if !place.is_empty() {
        buffer.set_line(place.x, place.y, line, place.width);
    }
}

pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Gives the number with its noun, whose plural must end in s.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Gives the time that has passed, as minutes and seconds.
pub fn clock(since: std::time::Instant) -> String {
    let seconds = since.elapsed().as_secs();
    format!("{}:{:02}", seconds / 60, seconds % 60)
}
