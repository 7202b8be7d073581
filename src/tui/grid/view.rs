//! Drawing the table grid.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Grid;
use super::search::Search;
use super::tasks::{Task, Work};
use crate::engine::sql::{Cause, Query, Shortfall};
use crate::engine::{Shape, Table};
use crate::tui::border::{self, Title};
use crate::tui::context::Context;
use crate::tui::text::{self, count, span};
use crate::tui::theme::Theme;

const MAX_COLUMN_WIDTH: usize = 40;
const GAP: usize = 2;
const FROZEN_EDGE: &str = "  │";
/// The statement and a note stand above the rows of a query.
const QUERY_LINES: u16 = 2;

impl Grid {
    pub fn draw(&mut self, Context { theme, .. }: &Context, buffer: &mut Buffer, area: Rect, has_focus: bool) {
        let mut inner = border::draw(theme, buffer, area, has_focus);
        border::draw_titles(buffer, border::beside_cross(area), self.titles(theme));
        if let Some(absence) = &self.absence {
            let note = format!("{absence} The rows come back at a stop where they can be read.");
            for (row, line) in text::wrap(&note, usize::from(inner.width) - 2).into_iter().enumerate() {
                text::draw(buffer, inner, row, span(format!(" {line}"), theme.quiet));
            }
            return;
        }

        if self.is_query() {
            self.draw_query(theme, buffer, inner);
            inner = below(inner, QUERY_LINES);
        }
        self.area = below(inner, 1);
        match self.table.clone() {
            Some(table) if table.total() > 0 => self.draw_rows(theme, buffer, inner, &table),
            table => {
                let empty = if self.is_query() { " No row matches." } else { " The table is empty." };
                text::draw(buffer, inner, 0, span(if table.is_some() { empty } else { " Loading…" }, theme.quiet));
            }
        }
        self.draw_lower_border(theme, buffer, area);
    }

    /// The cursor's place, and what the dictionary says of its cell.
    fn draw_lower_border(&self, theme: &Theme, buffer: &mut Buffer, area: Rect) {
        let (Some(row), Some(column)) = (self.selected_row(), self.selected_column()) else { return };
        let kind = if column.type_name.is_empty() { String::new() } else { format!("type {} · ", column.type_name) };
        let position = format!("{kind}row {}, column {}/{}", count(row), self.column + 1, self.columns.len());
        border::draw_corner(theme, buffer, area, &position);

        if let Some(label) = self.label() {
            let width = area.width.saturating_sub(text::width(&position) as u16 + 4);
            let lower_border = Rect { y: area.bottom().saturating_sub(1), width, ..area };
            border::draw_titles(buffer, lower_border, vec![Title::styled(label, theme.accent)]);
        }
    }

    /// The statement, and what its rows do not tell.
    fn draw_query(&self, theme: &Theme, buffer: &mut Buffer, inner: Rect) {
        let sent = self.table.as_ref().and_then(|table| table.query.as_ref()).map(Query::statement);
        let statement = sent.or(self.query.as_deref()).unwrap_or_default();
        text::draw(buffer, inner, 0, format!(" {}", text::cut(statement, inner.width.into())));

        // The title may have no room to say that a filter or an order is of a part, so this line starts with it.
        let mut notes = Line::default();
        if let Some(Shortfall { held, cause, .. }) = self.shortfall() {
            if self.has_search() || self.order().is_some() {
                let warning = format!(" Only {} searched and sorted.", text::counted(held, "row"));
                notes.push_span(span(warning, theme.warning.bold()));
            }
            notes.push_span(span(self.way_to_more_rows(cause), theme.quiet));
        }
        notes.push_span(span(" SQL cannot see a run's uncommitted changes.", theme.quiet));
        text::draw(buffer, inner, 1, notes);
    }

    fn way_to_more_rows(&self, cause: Cause) -> &'static str {
        match cause {
            Cause::FirstLook if !self.has_declined_rest => " A filter or a sort fetches all.",
            Cause::FirstLook | Cause::Asked => " UP TO n ROWS fetches more.",
            Cause::Ceiling => " WHERE and ORDER BY work on all.",
        }
    }

    fn shortfall(&self) -> Option<Shortfall> {
        self.table.as_ref()?.shortfall()
    }

    fn titles(&self, theme: &Theme) -> Vec<Title> {
        let mut status = Vec::from_iter(self.search.as_ref().map(|search| self.search_status(search)));
        if self.is_busy() {
            let progress: Vec<_> = self.tasks.iter().map(Task::progress).collect();
            status.push(format!("{}, Esc cancels", progress.join(", ")));
        }

        let mut titles = vec![Title::bold(&self.name)];
        if let Some(table) = self.table() {
            let row_type = match &table.row_type {
                Some(name) if status.is_empty() => format!(" of {name}"),
                _ => String::new(),
            };
            titles.push(Title::styled(size(table) + &row_type, theme.quiet));
        }
        if !status.is_empty() {
            titles.push(Title::styled(status.join(" · "), theme.warning.bold()));
        }
        match (self.order(), self.shortfall()) {
            (Some(order), None) => titles.push(Title::styled(format!("sorted by {order}"), theme.accent)),
            (Some(order), Some(Shortfall { held, .. })) => {
                let title = format!("only these {} sorted by {order}", count(held));
                titles.push(Title::styled(title, theme.warning.bold()));
            }
            (None, _) => {}
        }
        titles
    }

    fn search_status(&self, search: &Search) -> String {
        let matches = search.matches.len() as u64;
        let ending = if matches == 1 { "" } else { "es" };
        let found = format!("{}: {} match{ending}", search.wanted.text(), count(matches));

        let has_seen_all = search.scanned == self.total() && self.shortfall().is_none();
        if has_seen_all || self.is_doing(Work::Scanning) || self.table.is_none() {
            return found;
        }
        format!("{found} in the first {}", text::counted(search.scanned, "row"))
    }

    fn draw_rows(&mut self, theme: &Theme, buffer: &mut Buffer, inner: Rect, table: &Table) {
        let view = self.cursor.view(self.length(), self.area.height.into(), 2);
        let shown: Vec<u64> = view.filter_map(|place| self.index_at(place)).collect();
        let headings: Vec<_> = self.columns.iter().map(|column| self.heading(&table.columns[*column].name)).collect();
        self.widen_columns(&headings, &shown);
        let frozen = self.scroll_to_column(usize::from(inner.width).saturating_sub(number_width(table)));
        let lines = Lines { grid: self, theme, table, frozen };

        let more_to_the_left = span(if self.first_column > frozen { "‹" } else { "" }, theme.quiet);
        let headings = lines.line(more_to_the_left, |place| {
            let style = if place == self.column { theme.accent.bold().underlined() } else { theme.accent.bold() };
            (&headings[place], style)
        });
        text::draw(buffer, inner, 0, headings);

        for (row, index) in shown.into_iter().enumerate() {
            text::draw(buffer, self.area, row, lines.row(index));
        }
    }

    fn heading(&self, name: &str) -> String {
        match self.order().and_then(|order| order.0.iter().find(|key| key.column == name)) {
            Some(key) => format!("{name} {}", if key.is_descending { '▼' } else { '▲' }),
            None => name.into(),
        }
    }

    /// Columns only ever widen, so that they keep still while rows scroll.
    fn widen_columns(&mut self, headings: &[String], shown: &[u64]) {
        self.widths.resize(self.columns.len(), 0);
        for (place, width) in self.widths.iter_mut().enumerate() {
            for cell in shown.iter().filter_map(|index| self.rows.get(index)?.get(place)).chain([&headings[place]]) {
                *width = text::width(&text::cut(cell, MAX_COLUMN_WIDTH)).max(*width);
            }
        }
    }

    /// Scrolls sideways as little as brings the cursor's column into `room`. Gives how many of the frozen columns leave
    /// room for it.
    fn scroll_to_column(&mut self, room: usize) -> usize {
        let mut frozen = self.frozen;
        while frozen > 0 && self.width_up_to_cursor(frozen, self.column.max(frozen)) > room {
            frozen -= 1;
        }

        let last = self.column.max(frozen);
        let mut first = self.first_column.clamp(frozen, last);
        while first < last && self.width_up_to_cursor(frozen, first) > room {
            first += 1;
        }
        self.first_column = first;
        frozen
    }

    /// The width of the frozen columns, and of those from `first` to the cursor's.
    fn width_up_to_cursor(&self, frozen: usize, first: usize) -> usize {
        let end = (self.column + 1).min(self.widths.len());
        let edge = if frozen > 0 { FROZEN_EDGE.chars().count() } else { 0 };
        let widths = self.widths[..frozen.min(end)].iter().chain(&self.widths[first.min(end)..end]);
        edge + widths.map(|width| width + GAP).sum::<usize>()
    }
}

/// Lays out the lines of one frame.
struct Lines<'a> {
    grid: &'a Grid,
    theme: &'a Theme,
    table: &'a Table,
    frozen: usize,
}

impl Lines<'_> {
    fn row(&self, index: u64) -> Line<'static> {
        let Self { grid, theme, .. } = self;
        let is_selected = grid.selected_row() == Some(index);
        let is_match = grid.filter().is_none() && grid.is_match(index);
        let number = format!("{}{index}", if is_match { "* " } else { "" });
        let style = if is_match { theme.warning } else { Style::new() };
        self.line(span(number, if is_selected { theme.selected } else { theme.quiet }), |place| {
            let text = grid.rows.get(&index).and_then(|cells| cells.get(place)).map_or("·", String::as_str);
            (text, if is_selected && place == grid.column { theme.selected } else { style })
        })
    }

    /// `cell` gives the text and the style for a place in the grid's columns.
    fn line<'a>(&self, number: Span, cell: impl Fn(usize) -> (&'a str, Style)) -> Line<'static> {
        let Self { grid, table, .. } = self;
        let mut line = Line::from(span(format!("{:>1$}", number.content, number_width(table)), number.style));
        for place in (0..self.frozen).chain(grid.first_column..grid.columns.len()).take(grid.area.width.into()) {
            let column = &table.columns[grid.columns[place]];
            let is_number = column.shape == Shape::Elementary && column.technical_type.may_be_numeric();
            let (text, style) = cell(place);
            line.push_span(" ".repeat(GAP));
            line.push_span(span(text::pad(text, grid.widths[place], is_number), style));
            if place + 1 == self.frozen {
                line.push_span(span(FROZEN_EDGE, self.theme.quiet));
            }
        }
        line
    }
}

/// How many rows there are, and for a query of how many.
fn size(table: &Table) -> String {
    let rows = text::counted(table.total(), "row");
    match table.shortfall() {
        Some(shortfall) => fetched_rows(shortfall),
        None if table.query.is_some() => format!("{} of {rows}", count(table.total())),
        None => rows,
    }
}

pub(super) fn fetched_rows(Shortfall { held, matching, .. }: Shortfall) -> String {
    match matching {
        Some(matching) => format!("{} of {}", count(held), text::counted(matching, "row")),
        None => format!("the first {}", text::counted(held, "row")),
    }
}

fn below(area: Rect, lines: u16) -> Rect {
    Rect { y: area.y + lines, height: area.height.saturating_sub(lines), ..area }
}

/// The width of a row's number, with room for the mark of a match.
fn number_width(table: &Table) -> usize {
    table.total().ilog10() as usize + 3
}
