//! Moving between and inside panes, and finding text. A key goes to the overlay, or else the grid, or else the pane.

use super::type_ahead::when_open;
use super::{Inquiry, TypeAhead, grid, history};
use crate::tui::app::App;
use crate::tui::arrangement::Arrangement;
use crate::tui::context::Context;
use crate::tui::grid::Grids;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Form, Overlays, Viewer};
use crate::tui::panes::{Pane, PaneId, SourcePane};
use crate::tui::prompts::Input;

/// Gives the item before or after `item`, and wraps around at either end.
fn neighbour<T: PartialEq + Clone>(ring: &[T], item: &T, forward: bool) -> Option<T> {
    let place = ring.iter().position(|known| known == item)?;
    let distance = if forward { 1 } else { ring.len() - 1 };
    Some(ring[(place + distance) % ring.len()].clone())
}

pub fn change_pane(app: &mut App, forward: bool) {
    let mut panes = vec![PaneId::Source];
    if app.cx().stop().is_some() {
        panes.extend([PaneId::Variables, PaneId::Stack]);
    }
    let grids = app.get::<Grids>();
    if !grids.is_open() {
        panes.push(app.get::<Focus>().tab());
    }
    panes.push(PaneId::Objects);
    panes.retain(|pane| app.has_focus(*pane) || !app.get::<Arrangement>().hides(*pane));

    // `None` stands for the grid. It comes last, so that the source is one key away from it.
    let mut order: Vec<_> = panes.into_iter().map(Some).collect();
    if grids.is_open() {
        order.push(None);
    }

    let here = if grids.has_focus() { None } else { Some(app.focused()) };
    match neighbour(&order, &here, forward).unwrap_or(Some(PaneId::Source)) {
        Some(pane) => app.focus_on(pane),
        None => app.get_mut::<Grids>().set_focus(true),
    }
}

/// Goes to another tab at the bottom, or in any other pane to another include.
pub fn change_tab(app: &mut App, forward: bool) {
    if let Some(tab) = neighbour(&app.tabs(), &app.focused(), forward) {
        return app.focus_on(tab);
    }
    when_open(app, move |app, uri| match neighbour(app.get::<SourcePane>().includes(), &uri, forward) {
        Some(include) if include != uri => app.get_mut::<SourcePane>().show(include, None),
        _ => app.cx().say(format!("{} has no other include.", uri.name())),
    });
}

pub fn move_by(app: &mut App, rows: isize) {
    let overlays = app.get_mut::<Overlays>();
    if overlays.is_open() {
        if let Some(viewer) = overlays.viewer() {
            viewer.scroll(rows);
        }
    } else if let Some(grid) = app.get_mut::<Grids>().focused_mut() {
        grid.move_by(rows);
    } else {
        move_in(app, app.focused(), rows);
    }
}

/// Tells whether the action is one that takes a count.
pub fn move_counted(app: &mut App, action: &str, count: u32) -> bool {
    match action {
        "top" | "bottom" => go_to_number(app, count.into()),
        "down" => move_by(app, count as isize),
        "up" => move_by(app, -(count as isize)),
        _ => return false,
    }
    true
}

pub fn move_by_pages(app: &mut App, pages: isize) {
    let height = if let Some(viewer) = app.get_mut::<Overlays>().viewer() {
        viewer.height()
    } else if let Some(grid) = app.get::<Grids>().focused() {
        grid.height()
    } else {
        app.focused_height()
    };
    move_by(app, pages * (height as isize - 1).max(1));
}

pub fn move_in(app: &mut App, id: PaneId, rows: isize) {
    in_pane(app, id, move |pane, cx| pane.move_by(cx, rows));
}

/// A key that is meant for the source waits until that is there.
fn in_pane(app: &mut App, id: PaneId, act: impl FnOnce(&mut dyn Pane, &Context) + Send + 'static) {
    if id == PaneId::Source {
        when_open(app, move |app, _| app.update_pane(id, act));
    } else {
        app.update_pane(id, act);
    }
}

pub fn move_sideways(app: &mut App, to_the_right: bool) {
    if let Some(grid) = app.get_mut::<Grids>().focused_mut() {
        grid.move_sideways(to_the_right);
    } else if app.focused().is_tab() && !matches!(app.focused(), PaneId::Origin | PaneId::Measure) {
        change_tab(app, to_the_right);
    } else {
        in_pane(app, app.focused(), move |pane, cx| pane.move_sideways(cx, to_the_right));
    }
}

pub fn enter(app: &mut App) {
    if app.get::<Grids>().has_focus() {
        grid::with_grid(app, |grid, cx| grid.enter(cx));
    } else {
        in_pane(app, app.focused(), |pane, cx| pane.enter(cx));
    }
}

/// Undoes the first of these that there is: a page's search, an overlay, a look-up, a trace, the grid, a source on its
/// way, the zoom, the past or the focus on another pane, the source's search, the last visit or jump.
pub fn back(app: &mut App) {
    if app.get_mut::<Overlays>().viewer().is_some_and(Viewer::end_search) {
        return;
    }
    if app.get_mut::<Overlays>().close() || app.update(Inquiry::cancel) {
        return;
    }
    if app.cx().engine.cancel_trace() {
        return;
    }
    if app.update(Grids::back) {
        // The zoom was the grid's.
        if !app.get::<Grids>().is_open() {
            app.get_mut::<Focus>().end_zoom();
        }
        return;
    }

    app.get_mut::<TypeAhead>().clear();
    if app.get_mut::<SourcePane>().cancel_look_up() || app.get_mut::<Focus>().end_zoom() {
        return;
    }

    let was_in_source = app.focused() == PaneId::Source;
    app.get_mut::<Focus>().move_to(PaneId::Source);
    if history::return_to_present(app) || !was_in_source || app.get_mut::<SourcePane>().end_search() {
        return;
    }

    let is_at_stop = app.cx().stop().is_some_and(|stop| stop.top().source.as_ref() == app.get::<SourcePane>().uri());
    app.get_mut::<SourcePane>().go_back(is_at_stop);
}

/// Goes to a row of the grid, or else to a line of the source.
pub fn go_to_number(app: &mut App, number: u64) {
    if let Some(grid) = app.get_mut::<Grids>().focused_mut() {
        return grid.go_to(number);
    }
    let line = number.min(u32::MAX.into()) as u32;
    app.focus_on(PaneId::Source);
    when_open(app, move |app, uri| app.get_mut::<SourcePane>().show(uri, Some(line)));
}

pub fn find(app: &mut App, text: &str) {
    if let Some(viewer) = app.get_mut::<Overlays>().viewer() {
        viewer.begin_search();
    } else if app.get::<Grids>().has_focus() {
        grid::scan(app, text, false);
    } else if text.is_empty() {
        let submit = |app: &mut App, text: &str| if text.is_empty() { find_again(app, true) } else { find(app, text) };
        overlays::ask(app, Form::prompt("Find", submit).taking(Input::Search));
    } else {
        app.get_mut::<SourcePane>().search_for(text);
        find_in_source(app, true, true);
    }
}

pub fn find_name(app: &mut App) {
    when_open(app, |app, _| {
        let Some(name) = app.get::<SourcePane>().name_under_cursor() else {
            return app.cx().say("There is no name on this line.");
        };
        app.get_mut::<SourcePane>().search_for_name(name.word());
        app.update(|source: &mut SourcePane, cx| source.go_to_match(cx, true, false));
    });
}

pub fn find_again(app: &mut App, forward: bool) {
    if let Some(viewer) = app.get_mut::<Overlays>().viewer() {
        return viewer.go_to_match(forward);
    }
    let Some(grid) = app.get_mut::<Grids>().focused_mut() else { return find_in_source(app, forward, false) };
    if !grid.go_to_match(forward) {
        app.cx().say(format!("There is no match. Search with {}.", app.cx().keymap.label("find")));
    }
}

fn find_in_source(app: &mut App, forward: bool, includes_cursor_line: bool) {
    when_open(app, move |app, _| {
        if !app.get::<SourcePane>().has_search() {
            return app.cx().say(format!("Press {} to say what to find.", app.cx().keymap.label("find")));
        }
        app.get_mut::<Focus>().move_to(PaneId::Source);
        app.update(|source: &mut SourcePane, cx| source.go_to_match(cx, forward, includes_cursor_line));
    });
}
