//! Drawing the source with its gutter and colours. Only the lines in view are touched.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::SourcePane;
use super::loading::Highlighted;
use super::remarks::Remarks;
use crate::engine::Source;
use crate::tui::border::{Link, Title};
use crate::tui::context::Context;
use crate::tui::panes::{Pane, breakpoints};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const MARKS_WIDTH: u16 = 2;
pub(super) const MAX_DRAWN_BYTES: usize = 4_000;

fn number_width(source: &Source) -> u16 {
    (source.line_count().ilog10() as u16 + 1).max(3)
}

pub(super) fn gutter_width(source: &Source) -> u16 {
    MARKS_WIDTH + number_width(source) + 1
}

/// The byte of a line that is drawn in this cell, counted from the line's start.
pub(super) fn byte_at(line: &str, cell: usize) -> usize {
    let mut used = 0;
    for (byte, letter) in line.char_indices() {
        used += text::width(letter.encode_utf8(&mut [0; 4]));
        if used > cell {
            return byte;
        }
    }
    line.len()
}

impl SourcePane {
    /// The name of the source, and a tab for each of its object's includes.
    pub fn titles(&self, cx: &Context) -> Vec<Title> {
        if let Some(look_up) = &self.look_up {
            return vec![Title::bold(format!("Looking for {}…", look_up.name))];
        }
        let (Some(uri), includes @ [_, _, ..]) = (&self.uri, self.includes()) else {
            return vec![Title::bold(self.name(cx))];
        };
        let mut titles = vec![Title::bold(uri.name())];
        for include in includes {
            let tab = Title::tab(&cx.theme, include.include_label().into(), include == uri);
            titles.push(tab.linked(Link::Include(include.clone())));
        }
        titles
    }

    /// Says why there is no source to draw.
    pub(super) fn draw_placeholder(&self, cx: &Context, buffer: &mut Buffer, area: Rect) {
        let (note, style) = if let Some(problem) = &self.problem {
            (format!("{problem}\n\n{} tries again.", cx.keymap.label("reload")), cx.theme.bad)
        } else if self.expects_source() {
            ("Loading…".into(), cx.theme.quiet)
        } else {
            (format!("Press {} to open a class or a program.", cx.keymap.label("open")), cx.theme.quiet)
        };
        let inner = area.inner(Margin::new(1, 1));
        for (row, line) in text::wrap(&note, inner.width.into()).into_iter().enumerate() {
            text::draw(buffer, inner, row, span(line, style));
        }
    }

    /// Gives the cursor's position, for the border.
    pub(super) fn draw_source(&mut self, cx: &Context, buffer: &mut Buffer, area: Rect, shown: &Highlighted) -> String {
        let source = &shown.source;
        let remarks = Remarks::new(cx, source);
        if std::mem::take(&mut self.must_reveal_name) {
            self.reveal_name(area.width.saturating_sub(gutter_width(source) + 1).into());
        }
        let view = self.cursor.view(source.line_count() as usize, area.height.into(), 3);
        for (index, row) in view.zip(area.rows()) {
            self.draw_line(cx, buffer, row, shown, index as u32 + 1, &remarks);
        }
        let line = self.line();
        let procedure = source.procedure_at(line).map(|procedure| format!("{}  ", procedure.name));
        format!("{}{line}/{}", procedure.unwrap_or_default(), source.line_count())
    }

    /// The cells that the name under the cursor takes, counted from the line's start.
    fn cells_of_name(&self) -> Option<Range<usize>> {
        let mention = self.name_under_cursor()?;
        let start = text::width(&mention.source.text[mention.source.start_of(self.line())..mention.name.span.start]);
        Some(start..start + text::width(mention.text()))
    }

    /// Scrolls no further than it takes.
    fn reveal_name(&mut self, width: usize) {
        if let Some(cells) = self.cells_of_name() {
            self.left = cells.end.saturating_sub(width).min(cells.start);
        }
    }

    /// A name that the person has chosen stands out more than one that is only the line's first.
    fn mark_name(&self, theme: &Theme, buffer: &mut Buffer, code_area: Rect) {
        let Some(cells) = self.cells_of_name() else { return };
        let column = |cell: usize| cell.saturating_sub(self.left).min(code_area.width.into()) as u16;
        let (start, end) = (column(cells.start), column(cells.end));
        let style = if self.placed_name().is_some() { theme.selected.underlined() } else { Style::new().underlined() };
        buffer.set_style(Rect { x: code_area.x + start, width: end - start, ..code_area }, style);
    }

    fn draw_line(
        &self,
        cx: &Context,
        buffer: &mut Buffer,
        row: Rect,
        shown: &Highlighted,
        number: u32,
        remarks: &Remarks,
    ) {
        let source = &shown.source;
        let theme = &cx.theme;
        let frame = cx.stop().and_then(|stop| stop.frames.iter().position(|frame| frame.is_at(&source.uri, number)));
        let is_cursor = number == self.line();
        text::draw(buffer, row, 0, gutter(cx, source, number, frame, is_cursor));

        let indent = gutter_width(source).min(row.width);
        let code_area = Rect { x: row.x + indent, width: row.width - indent, ..row };
        let code = self.coloured_line(theme, shown, number);
        let code_width = code.width().saturating_sub(self.left);
        Paragraph::new(code).scroll((0, self.left.min(MAX_DRAWN_BYTES) as u16)).render(code_area, buffer);
        if code_width > code_area.width.into() {
            text::draw(buffer, Rect { x: row.right() - 1, width: 1, ..row }, 0, span("›", theme.quiet));
        }

        let used = (code_width + 2).min(code_area.width.into()) as u16;
        let remark_area = Rect { x: code_area.x + used, width: code_area.width - used, ..row };
        if remark_area.width > 3 {
            text::draw(buffer, remark_area, 0, remarks.beside(number, remark_area.width.into()));
        }
        match frame {
            Some(0) if cx.past.is_some() => buffer.set_style(code_area, theme.past),
            Some(0) if cx.state.dump().is_some() => buffer.set_style(code_area, theme.alarm.not_bold()),
            Some(0) if cx.state.stop().is_some() => buffer.set_style(code_area, theme.stop_line),
            _ if is_cursor => buffer.set_style(code_area, theme.cursor_line),
            _ => {}
        }
        if is_cursor {
            self.mark_name(theme, buffer, code_area);
        }
    }

    fn coloured_line(&self, theme: &Theme, Highlighted { source, roles }: &Highlighted, number: u32) -> Line<'static> {
        let line = source.line(number).trim_end();
        let line = &line[..line.floor_char_boundary(MAX_DRAWN_BYTES)];
        let mut styles = vec![Style::new(); line.len()];
        if let Some(roles) = roles.get(number as usize - 1) {
            for (range, role) in roles {
                styles[range.start.min(line.len())..range.end.min(line.len())].fill(theme.of(*role));
            }
        }
        if let Some(sought) = &self.sought {
            for found in sought.matches(line) {
                styles[found].fill(theme.warning.reversed());
            }
        }
        let mut coloured = Line::default();
        let mut start = 0;
        for run in styles.chunk_by(|a, b| a == b) {
            coloured.push_span(span(text::clean(line.get(start..start + run.len()).unwrap_or_default()), run[0]));
            start += run.len();
        }
        coloured
    }
}

/// `frame` is the index of the innermost frame that stands at this line.
fn gutter(cx: &Context, source: &Source, number: u32, frame: Option<usize>, is_cursor: bool) -> Vec<Span<'static>> {
    let theme = &cx.theme;
    let breakpoint = cx.state.breakpoints.at(&source.uri, number);
    let arrow = match frame {
        Some(0) if cx.past.is_some() => "◀",
        Some(0) => "▶",
        Some(_) => "▷",
        None => " ",
    };
    let width = usize::from(number_width(source));
    vec![
        breakpoint.map_or(" ".into(), |breakpoint| breakpoints::mark(theme, breakpoint)),
        span(arrow, theme.warning.bold()),
        span(format!("{number:>width$} "), if is_cursor { theme.selected } else { theme.quiet }),
    ]
}
