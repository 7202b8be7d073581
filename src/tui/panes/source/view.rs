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
use super::rows::{MAX_DRAWN_BYTES, Piece, SourceRow, drawn_text};
use crate::engine::Source;
use crate::tui::border::{Link, Title};
use crate::tui::context::Context;
use crate::tui::panes::{Pane, breakpoints};
use crate::tui::text::{self, span};
use crate::tui::theme::Theme;

const MARKS_WIDTH: u16 = 2;

fn number_width(line_count: u32) -> u16 {
    (line_count.ilog10() as u16 + 1).max(3)
}

pub(super) fn gutter_width(line_count: u32) -> u16 {
    MARKS_WIDTH + number_width(line_count) + 1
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
        let remarks = Remarks::new(cx, source, self.course.at(cx).filter(|_| self.marks().is_none()));
        let indent = self.gutter_width().min(area.width);
        let width = usize::from(area.width - indent).max(1);

        if std::mem::take(&mut self.must_reveal_name) {
            // A wrapped line has all its names in view.
            if remarks.is_in_statement(self.line()) {
                self.left = 0;
            } else {
                self.reveal_name(width - 1);
            }
        }

        self.drawn = self.lay_out(source, &remarks, width, area.height.into());
        for (row, place) in self.drawn.iter().zip(area.rows()) {
            let code_area = Rect { x: place.x + indent, width: place.width - indent, ..place };
            match row {
                SourceRow::Code(piece) => {
                    if piece.is_first() {
                        let mut spans = gutter(cx, source, piece.line, piece.line == self.line(), &remarks);
                        spans.insert(0, self.margin_cell(&cx.theme, piece.line));
                        text::draw(buffer, place, 0, spans);
                    }
                    self.draw_piece(cx, buffer, code_area, shown, piece, &remarks);
                }
                SourceRow::Values(values) => {
                    text::draw(buffer, code_area, 0, span(values, cx.theme.accent.italic()));
                }
            }
        }

        let line = self.line();
        let about = self.margin_note().or_else(|| Some(source.procedure_at(line)?.name.clone()));
        let about = about.map(|about| text::cut(&about, usize::from(area.width).saturating_sub(16)) + "  ");
        format!("{}{line}/{}", about.unwrap_or_default(), source.line_count())
    }

    /// The bytes of the cursor's line that the name under the cursor takes. The name may have begun in an earlier line.
    fn bytes_of_name(&self) -> Option<Range<usize>> {
        let mention = self.name_under_cursor()?;
        let line_start = mention.source.start_of(self.line());
        Some(mention.name.span.start.saturating_sub(line_start)..mention.name.span.end.saturating_sub(line_start))
    }

    /// The cells that the name under the cursor takes, counted from the line's start.
    fn cells_of_name(&self) -> Option<Range<usize>> {
        let bytes = self.bytes_of_name()?;
        let start = text::width(&self.line_text()[..bytes.start]);
        Some(start..start + text::width(&self.line_text()[bytes]))
    }

    /// Scrolls no further than it takes.
    fn reveal_name(&mut self, width: usize) {
        if let Some(cells) = self.cells_of_name() {
            self.left = cells.end.saturating_sub(width).min(cells.start);
        }
    }

    /// A name that the person has chosen stands out more than one that is only the line's first.
    fn mark_name(&self, theme: &Theme, buffer: &mut Buffer, code_area: Rect, piece: &Piece) {
        let Some(bytes) = self.bytes_of_name() else { return };
        let [start, end] = [bytes.start, bytes.end]
            .map(|byte| piece.column_of(self.line_text(), byte).min(code_area.width.into()) as u16);
        let style = if self.placed_name().is_some() { theme.selected.underlined() } else { Style::new().underlined() };
        buffer.set_style(Rect { x: code_area.x + start, width: end - start, ..code_area }, style);
    }

    fn draw_piece(
        &self,
        cx: &Context,
        buffer: &mut Buffer,
        area: Rect,
        shown: &Highlighted,
        piece: &Piece,
        remarks: &Remarks,
    ) {
        let theme = &cx.theme;
        let mut code = self.coloured(theme, shown, piece);
        if remarks.is_skipped(piece.line) {
            code = span(code.to_string(), theme.quiet.dim()).into();
        }
        let code_width = code.width().saturating_sub(piece.scroll);
        if piece.scroll == 0 {
            text::draw_clean(buffer, area, &code);
        } else {
            Paragraph::new(code).scroll((0, piece.scroll.min(MAX_DRAWN_BYTES) as u16)).render(area, buffer);
        }
        if code_width > area.width.into() {
            text::draw(buffer, Rect { x: area.right() - 1, width: 1, ..area }, 0, span("›", theme.quiet));
        }

        let used = (code_width + 2).min(area.width.into()) as u16;
        let remark_area = Rect { x: area.x + used, width: area.width - used, ..area };
        if piece.is_last && remark_area.width > 3 {
            text::draw(buffer, remark_area, 0, remarks.beside(piece.line, remark_area.width.into()));
        }

        if let Some(style) = self.line_style(cx, &shown.source, remarks, piece.line) {
            buffer.set_style(area, style);
        }
        if piece.line == self.line() {
            self.mark_name(theme, buffer, area, piece);
        }
    }

    /// The colours of a line at which the run stands, or else of the cursor's line.
    fn line_style(&self, cx: &Context, source: &Source, remarks: &Remarks, number: u32) -> Option<Style> {
        let is_current = cx.stop().is_some_and(|stop| stop.top().is_at(&source.uri, number))
            || (cx.frame == 0 && remarks.is_in_statement(number));

        if is_current && cx.past.is_some() {
            Some(cx.theme.past)
        } else if is_current && cx.state.dump().is_some() {
            Some(cx.theme.alarm.not_bold())
        } else if is_current && cx.state.stop().is_some() {
            Some(cx.theme.stop_line)
        } else if number == self.line() {
            Some(cx.theme.cursor_line)
        } else {
            None
        }
    }

    fn coloured(&self, theme: &Theme, Highlighted { source, roles }: &Highlighted, piece: &Piece) -> Line<'static> {
        let line = drawn_text(source, piece.line);

        // Each byte gets a style, and then each run of one style becomes a span.
        let mut styles = vec![Style::new(); line.len()];
        if let Some(roles) = roles.get(piece.line as usize - 1) {
            for (range, role) in roles {
                styles[range.start.min(line.len())..range.end.min(line.len())].fill(theme.of(*role));
            }
        }
        if let Some(search) = &self.search {
            for found in search.matches(line) {
                styles[found].fill(theme.warning.reversed());
            }
        }

        let mut coloured = Line::from(" ".repeat(piece.indent));
        let mut start = piece.bytes.start;
        for run in styles[piece.bytes.clone()].chunk_by(|a, b| a == b) {
            coloured.push_span(span(text::clean(line.get(start..start + run.len()).unwrap_or_default()), run[0]));
            start += run.len();
        }
        coloured
    }
}

fn gutter(cx: &Context, source: &Source, number: u32, is_cursor: bool, remarks: &Remarks) -> Vec<Span<'static>> {
    let frame = cx.stop().and_then(|stop| stop.frames.iter().position(|frame| frame.is_at(&source.uri, number)));
    let theme = &cx.theme;
    let breakpoint = cx.state.breakpoints.at(&source.uri, number);
    let arrow = match frame {
        Some(0) if cx.past.is_some() => "◀",
        Some(0) => "▶",
        Some(_) => "▷",
        None => " ",
    };
    let width = usize::from(number_width(source.line_count()));
    let edge = if remarks.is_skipped(number) { '┊' } else { ' ' };
    vec![
        breakpoint.map_or(" ".into(), |breakpoint| breakpoints::mark(theme, breakpoint)),
        span(arrow, theme.warning.bold()),
        span(format!("{number:>width$}{edge}"), if is_cursor { theme.selected } else { theme.quiet }),
    ]
}
