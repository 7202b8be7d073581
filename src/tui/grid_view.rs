//! Drawing the table grid.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use super::app::App;
use super::grid::Grid;
use super::text::{self, count, span};
use crate::abap::value::is_numeric;
use crate::engine::{Shape, Table};

const MAX_COLUMN_WIDTH: usize = 40;
const GAP: usize = 2;

impl Grid {
    /// Columns only ever widen, so that they keep still while rows scroll.
    fn measure(&mut self, table: &Table, shown: &[u64], room: usize) {
        self.widths.resize(self.columns.len(), 0);
        for (place, width) in self.widths.iter_mut().enumerate() {
            let cells = shown
                .iter()
                .filter_map(|index| self.rows.get(index)?.get(place))
                .chain([&table.columns[self.columns[place]].name]);
            *width = cells.map(|cell| text::width(&text::cut(cell, MAX_COLUMN_WIDTH))).fold(*width, usize::max);
        }
        self.first_column = self.first_column.min(self.column);
        let needed =
            |first: usize| self.widths.iter().take(self.column + 1).skip(first).map(|width| width + GAP).sum::<usize>();
        self.first_column =
            (self.first_column..self.column).find(|first| needed(*first) <= room).unwrap_or(self.column);
    }

    fn status(&self) -> Option<String> {
        let found = self.search.as_ref().map(|search| {
            let partly = (self.task.is_none() && search.scanned < self.total())
                .then(|| format!(" in the first {} rows", count(search.scanned)));
            let matches = search.matches.len() as u64;
            format!(
                "{}: {} match{}{}",
                search.text,
                count(matches),
                if matches == 1 { "" } else { "es" },
                partly.unwrap_or_default()
            )
        });
        let progress = self
            .task
            .as_ref()
            .map(|task| format!("{} {}%, Esc cancels", task.verb, task.done * 100 / task.total.max(1)));
        Some([found, progress].into_iter().flatten().collect::<Vec<_>>().join(" · "))
            .filter(|status| !status.is_empty())
    }
}

impl App {
    pub fn click_grid(&mut self, position: Position) {
        if let Some(grid) = self.grids.last_mut().filter(|grid| grid.area.contains(position)) {
            grid.cursor.at = grid.cursor.top() + usize::from(position.y - grid.area.y);
        }
    }

    pub fn draw_grid(&mut self, buffer: &mut Buffer, area: Rect) {
        let Some(mut grid) = self.grids.pop() else { return };
        let mut titles = vec![span(&grid.name, Style::new().bold())];
        titles.extend(grid.table.as_ref().map(|table| span(text::counted(table.total(), "row"), self.theme.quiet)));
        titles.extend(grid.status().map(|status| span(status, self.theme.warning.bold())));
        let inner = self.draw_box(
            buffer,
            area,
            self.overlay.is_none(),
            titles.into_iter().map(|title| (title, None)).collect(),
        );
        grid.area = Rect { y: inner.y + 1, height: inner.height.saturating_sub(1), ..inner };
        match grid.table.clone() {
            None => _ = text::draw(buffer, inner, 0, span(" Loading…", self.theme.quiet)),
            Some(table) if table.total() == 0 => {
                _ = text::draw(buffer, inner, 0, span(" The table is empty.", self.theme.quiet))
            }
            Some(table) => self.draw_rows(buffer, inner, &mut grid, &table),
        }
        if let Some(row) = grid.selected_row() {
            self.draw_corner(
                buffer,
                area,
                &format!("row {}, column {}/{}", count(row), grid.column + 1, grid.columns.len()),
            );
        }
        self.grids.push(grid);
    }

    fn draw_rows(&self, buffer: &mut Buffer, inner: Rect, grid: &mut Grid, table: &Table) {
        let view = grid.cursor.view(grid.length(), grid.area.height.into(), 2);
        let shown: Vec<u64> = view.filter_map(|place| grid.index_at(place)).collect();
        let number_width = table.total().ilog10() as usize + 3;
        grid.measure(table, &shown, usize::from(inner.width).saturating_sub(number_width));
        let cell = |place: usize, value: &str| {
            let column = &table.columns[grid.columns[place]];
            text::pad(
                value,
                grid.widths[place],
                column.shape == Shape::Elementary && is_numeric(&column.technical_type),
            )
        };
        let line = |number: String, number_style: Style, values: &dyn Fn(usize) -> (String, Style)| {
            let cells = (grid.first_column..grid.columns.len()).take(inner.width.into()).flat_map(|place| {
                let (value, style) = values(place);
                [" ".repeat(GAP).into(), span(cell(place, &value), style)]
            });
            [span(format!("{number:>number_width$}"), number_style)].into_iter().chain(cells).collect::<Vec<_>>()
        };
        let heading = |place: usize| {
            let style = self.theme.accent.bold();
            (
                table.columns[grid.columns[place]].name.clone(),
                if place == grid.column { style.underlined() } else { style },
            )
        };
        text::draw(
            buffer,
            inner,
            0,
            line(if grid.first_column > 0 { "‹" } else { "" }.into(), self.theme.quiet, &heading),
        );
        for (row, index) in shown.iter().enumerate() {
            let is_selected = grid.selected_row() == Some(*index);
            let is_match = grid
                .search
                .as_ref()
                .is_some_and(|search| !search.narrows && search.matches.binary_search(index).is_ok());
            let style = if is_match { self.theme.warning } else { Style::new() };
            let value = |place: usize| {
                let text = grid.rows.get(index).and_then(|values| values.get(place)).map_or("·", String::as_str);
                (text.to_owned(), if is_selected && place == grid.column { self.theme.selected } else { style })
            };
            let number = format!("{}{index}", if is_match { "* " } else { "" });
            text::draw(
                buffer,
                grid.area,
                row,
                line(number, if is_selected { self.theme.selected } else { self.theme.quiet }, &value),
            );
        }
    }
}
