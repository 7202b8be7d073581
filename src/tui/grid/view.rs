//! Drawing the table grid.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Grid;
use crate::abap::value::is_numeric;
use crate::engine::{Shape, Table};
use crate::tui::border::{self, Title};
use crate::tui::context::Context;
use crate::tui::text::{self, count, span};
use crate::tui::theme::Theme;

const MAX_COLUMN_WIDTH: usize = 40;
const GAP: usize = 2;

impl Grid {
    pub fn draw(&mut self, Context { theme, .. }: &Context, buffer: &mut Buffer, area: Rect, has_focus: bool) {
        let inner = border::draw(theme, buffer, area, has_focus);
        border::draw_titles(buffer, area, self.titles(theme));
        self.area = Rect { y: inner.y + 1, height: inner.height.saturating_sub(1), ..inner };
        match self.table.clone() {
            Some(table) if table.total() > 0 => self.draw_rows(theme, buffer, inner, &table),
            table => {
                let note = if table.is_some() { " The table is empty." } else { " Loading…" };
                text::draw(buffer, inner, 0, span(note, theme.quiet));
            }
        }
        if let Some(row) = self.selected_row() {
            let position = format!("row {}, column {}/{}", count(row), self.column + 1, self.columns.len());
            border::draw_corner(theme, buffer, area, &position);
        }
    }

    fn titles(&self, theme: &Theme) -> Vec<Title> {
        let mut titles = vec![Title::bold(&self.name)];
        if let Some(table) = &self.table {
            titles.push(Title::styled(text::counted(table.total(), "row"), theme.quiet));
        }
        let mut status = Vec::new();
        if let Some(search) = &self.search {
            let matches = search.matches.len() as u64;
            let mut found =
                format!("{}: {} match{}", search.text, count(matches), if matches == 1 { "" } else { "es" });
            if self.task.is_none() && search.scanned < self.total() {
                found += &format!(" in the first {} rows", count(search.scanned));
            }
            status.push(found);
        }
        if let Some(task) = &self.task {
            status.push(format!("{} {}%, Esc cancels", task.verb, task.done * 100 / task.total.max(1)));
        }
        if !status.is_empty() {
            titles.push(Title::styled(status.join(" · "), theme.warning.bold()));
        }
        titles
    }

    fn draw_rows(&mut self, theme: &Theme, buffer: &mut Buffer, inner: Rect, table: &Table) {
        let view = self.cursor.view(self.length(), self.area.height.into(), 2);
        let shown: Vec<u64> = view.filter_map(|place| self.index_at(place)).collect();
        self.widen_columns(table, &shown);
        self.scroll_to_column(usize::from(inner.width).saturating_sub(number_width(table)));

        let more_to_the_left = span(if self.first_column > 0 { "‹" } else { "" }, theme.quiet);
        let headings = self.line(table, more_to_the_left, |place| {
            let style = if place == self.column { theme.accent.bold().underlined() } else { theme.accent.bold() };
            (&table.columns[self.columns[place]].name, style)
        });
        text::draw(buffer, inner, 0, headings);
        for (row, index) in shown.into_iter().enumerate() {
            text::draw(buffer, self.area, row, self.row_line(theme, table, index));
        }
    }

    /// Columns only ever widen, so that they keep still while rows scroll.
    fn widen_columns(&mut self, table: &Table, shown: &[u64]) {
        self.widths.resize(self.columns.len(), 0);
        for (place, width) in self.widths.iter_mut().enumerate() {
            let heading = &table.columns[self.columns[place]].name;
            for cell in shown.iter().filter_map(|index| self.rows.get(index)?.get(place)).chain([heading]) {
                *width = text::width(&text::cut(cell, MAX_COLUMN_WIDTH)).max(*width);
            }
        }
    }

    /// Scrolls sideways as little as brings the cursor's column into `room`.
    fn scroll_to_column(&mut self, room: usize) {
        let needed =
            |first: usize| self.widths.iter().take(self.column + 1).skip(first).map(|width| width + GAP).sum::<usize>();
        self.first_column =
            (self.first_column..self.column).find(|first| needed(*first) <= room).unwrap_or(self.column);
    }

    fn row_line(&self, theme: &Theme, table: &Table, index: u64) -> Line<'static> {
        let is_selected = self.selected_row() == Some(index);
        let is_match =
            self.search.as_ref().is_some_and(|search| !search.narrows && search.matches.binary_search(&index).is_ok());
        let number = format!("{}{index}", if is_match { "* " } else { "" });
        let style = if is_match { theme.warning } else { Style::new() };
        self.line(table, span(number, if is_selected { theme.selected } else { theme.quiet }), |place| {
            let text = self.rows.get(&index).and_then(|cells| cells.get(place)).map_or("·", String::as_str);
            (text, if is_selected && place == self.column { theme.selected } else { style })
        })
    }

    /// Lays out one line. `cell` gives the text and the style for a place in `columns`.
    fn line<'a>(&self, table: &Table, number: Span, cell: impl Fn(usize) -> (&'a str, Style)) -> Line<'static> {
        let mut line = Line::from(span(format!("{:>1$}", number.content, number_width(table)), number.style));
        for place in (self.first_column..self.columns.len()).take(self.area.width.into()) {
            let column = &table.columns[self.columns[place]];
            let is_number = column.shape == Shape::Elementary && is_numeric(&column.technical_type);
            let (text, style) = cell(place);
            line.push_span(" ".repeat(GAP));
            line.push_span(span(text::pad(text, self.widths[place], is_number), style));
        }
        line
    }
}

/// The width of a row's number, with room for the mark of a match.
fn number_width(table: &Table) -> usize {
    table.total().ilog10() as usize + 3
}
