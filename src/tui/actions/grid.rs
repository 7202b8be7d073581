//! The actions on the table grid.

use std::sync::Arc;

use crate::engine::export::Format;
use crate::engine::order::Order;
use crate::engine::{Shape, Table};
use crate::tui::app::App;
use crate::tui::context::{Context, Request};
use crate::tui::grid::{Grid, Grids};
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Choice, Form, Overlays, Picker};
use crate::tui::panes::{Selection, SourcePane};
use crate::tui::prompts::Input;
use crate::tui::text;

const MAX_LISTED_VALUES: usize = 2_000;

/// Gives the table of the shown grid, or else tells the user that there is none.
pub fn require_table(app: &App) -> Option<Arc<Table>> {
    let table = app.get::<Grids>().shown().and_then(Grid::table).cloned();
    if let Some(absence) = app.get::<Grids>().shown().and_then(Grid::absence) {
        app.cx().say(absence);
    } else if table.is_none() && app.get::<Grids>().is_open() {
        app.cx().say("The table is still loading.");
    } else if table.is_none() {
        app.cx().say(format!("No table is open yet. Press Enter on one, or {}.", app.cx().keymap.label("table")));
    }
    table
}

/// Acts on the shown grid if it has its table, and otherwise tells the user that there is none.
pub fn with_grid(app: &mut App, act: impl FnOnce(&mut Grid, &Context)) {
    if require_table(app).is_some() {
        with_any_grid(app, act);
    }
}

/// Like `with_grid`, for what can be typed ahead of the table.
fn with_any_grid(app: &mut App, act: impl FnOnce(&mut Grid, &Context)) {
    if !app.get::<Grids>().is_open() {
        require_table(app);
    }
    app.update(|grids: &mut Grids, cx| {
        if let Some(grid) = grids.shown_mut() {
            act(grid, cx);
        }
    });
}

pub fn open(app: &mut App, name: &str) {
    if app.cx().past.is_none() && app.cx().require_at().is_none() {
        return;
    }

    if !name.is_empty() {
        app.get_mut::<Grids>().open(name.to_uppercase());
    } else if let Some(Selection::Variable { node: Some(node), .. }) = app.selection() {
        app.get_mut::<Grids>().open(node.path.into());
    } else if let Some(name) = super::values::placed_variable(app) {
        app.get_mut::<Grids>().open(name);
    } else {
        let offer = nearest_table(app);
        overlays::ask(app, Form::prompt("Table", open).taking(Input::Expression).offering(offer));
    }
}

/// Closes the grid, with those that it was opened from. Tells whether there was one.
pub fn close_grid(app: &mut App) -> bool {
    if app.get::<Grids>().has_focus() {
        app.get_mut::<Focus>().end_zoom();
    }
    let was_open = app.get::<Grids>().is_open();
    app.get_mut::<Grids>().close_all();
    was_open
}

/// In a grid, `s`, `f` and `c` are more likely meant as sort, filter and columns, and a step cannot be taken back.
pub fn explain_letter_in_grid(app: &App) {
    let [sort, filter, columns, step, leave] =
        ["sort", "filter", "columns", "step_over", "next_pane"].map(|action| app.cx().keymap.label(action));
    app.cx().say(format!(
        "Letters do not move a run from the grid. {sort} sorts, {filter} filters, {columns} chooses columns, \
         {step} steps, and {leave} goes to the source."
    ));
}

/// Names the first table on the cursor's line, or else the first one in view.
fn nearest_table(app: &App) -> Option<String> {
    let values = app.cx().values()?;
    let names = app.get::<SourcePane>().paths_on_line();
    let on_line = names.into_iter().find(|name| values.find_table(name).is_some()).map(String::from);
    on_line.or_else(|| Some(values.walk().into_iter().find(|node| node.variable.shape == Shape::Table)?.path.into()))
}

/// Finds rows, or if `narrows` is set, filters them.
pub fn scan(app: &mut App, typed: &str, narrows: bool) {
    if typed.is_empty() {
        let label = format!("{}, such as AMOUNT < 0, or a text", if narrows { "Filter" } else { "Find" });
        let prompt = Form::prompt(label, move |app, text| {
            if !text.is_empty() {
                scan(app, text, narrows);
            }
        });
        return overlays::ask(app, prompt.taking(Input::Filter));
    }
    with_any_grid(app, |grid, cx| grid.scan(cx, typed, narrows));
}

/// With no order, it goes through those of the cursor's column.
pub fn sort(app: &mut App, typed: &str) {
    if typed.is_empty() {
        with_grid(app, Grid::cycle_sort);
    } else if let Some(order) = app.cx().check(Order::parse(typed)) {
        with_any_grid(app, |grid, cx| grid.sort(cx, order));
    }
}

/// Acts on the column that is named, or else on the cursor's.
fn with_column(app: &mut App, typed: &str, act: impl FnOnce(&mut Grid, &Context, String)) {
    with_grid(app, |grid, cx| match grid.selected_column() {
        Some(_) if !typed.is_empty() => act(grid, cx, typed.to_uppercase()),
        Some(column) => {
            let name = column.name.clone();
            act(grid, cx, name);
        }
        None => cx.say("The table is empty."),
    });
}

pub fn sum(app: &mut App, column: &str) {
    with_column(app, column, Grid::sum);
}

pub fn distinct(app: &mut App, column: &str) {
    with_column(app, column, |grid, cx, column| {
        grid.count_distinct(cx, column.clone(), move |app, scope, values| list_values(app, &column, &scope, values));
    });
}

/// Choosing a value filters by it.
fn list_values(app: &mut App, column: &str, scope: &str, values: Vec<(String, u64)>) {
    let mut title = format!("{column}: {} in {scope}", text::counted(values.len() as u64, "value"));
    // The list must not take the keys that are meant for a prompt.
    if values.is_empty() || app.get::<Overlays>().is_typing() {
        return app.cx().say(title);
    }

    if values.len() > MAX_LISTED_VALUES {
        title += &format!("; the {} most frequent", text::count(MAX_LISTED_VALUES as u64));
    }

    let mut choices = Vec::new();
    for (value, count) in values.into_iter().take(MAX_LISTED_VALUES) {
        let label = if value.is_empty() { "(empty)".into() } else { text::cut(&value, 200) };
        let column = column.to_owned();
        choices.push(Choice::new(label, text::counted(count, "row"), move |app| {
            with_grid(app, |grid, cx| grid.narrow_to(cx, &column, &value));
        }));
    }
    overlays::pick(app, Picker::new(title, choices));
}

pub fn freeze(app: &mut App, column: &str) {
    with_grid(app, |grid, cx| grid.freeze(cx, column));
}

pub fn choose_columns(app: &mut App, names: &str) {
    if require_table(app).is_none() {
        return;
    }
    let names: Vec<_> = names.split([' ', ',']).filter(|name| !name.is_empty()).map(String::from).collect();
    if names.is_empty() {
        let prompt = Form::prompt("Columns, in order; * for all", choose_columns).taking(Input::Columns);
        return overlays::ask(app, prompt.offering(Some("*".into())));
    }
    with_grid(app, |grid, cx| grid.choose_columns(cx, names));
}

pub fn hide_column(app: &mut App) {
    with_grid(app, |grid, _| grid.hide_column());
}

/// Copies the shown rows in a format, or with no format the cell under the cursor.
pub fn copy(app: &mut App, format: &str) {
    with_grid(app, |grid, cx| match Format::named(format) {
        Some(format) => grid.copy_rows(cx, format),
        None if format.is_empty() => cx.request(Request::Copy(grid.selected_text().unwrap_or_default().into())),
        None => cx.complain("Write :copy csv, :copy json or :copy abap."),
    });
}
