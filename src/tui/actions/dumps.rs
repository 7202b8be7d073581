//! From a dump or a Gateway error in the list to its line, its values, and a run that stops there.

use super::inquiry::inquire;
use super::{breakpoints, history, opening, running};
use crate::engine::{Dump, OpenedDump};
use crate::tui::app::App;
use crate::tui::layout::Focus;
use crate::tui::overlays;
use crate::tui::panes::{DumpsPane, PaneId};

pub fn list(app: &mut App, starts_at_gateway: bool) {
    app.get_mut::<DumpsPane>().begin_anew(starts_at_gateway);
    app.focus_on(PaneId::Dumps);
}

/// With `sets_breakpoint`, the next run stops at its line.
pub fn open(app: &mut App, dump: Dump, sets_breakpoint: bool) {
    if dump.is_of_gateway()
        && sets_breakpoint
        && let Some(place) = dump.place
    {
        breakpoints::break_at(app, place);
        return offer_to_repeat(app, dump.path);
    }

    // A run that is still held at its dump has more than SAP has kept.
    let is_held = app.cx().state.run().and_then(|run| run.dump.as_ref()).is_some_and(|held| held.id == dump.id);
    if is_held && let Some(place) = dump.place {
        return if sets_breakpoint { breakpoints::break_at(app, place) } else { opening::visit_place(app, place) };
    }

    let subject = format!("what SAP kept of {}", dump.error);
    inquire(
        app,
        subject,
        |engine, _| async move { engine.open_dump(&dump.id).await },
        move |app, opened| show(app, opened, sets_breakpoint),
    );
}

fn show(app: &mut App, OpenedDump { dump, text, stop, remark }: OpenedDump, sets_breakpoint: bool) {
    if let Some(stop) = stop {
        history::show_stop(app, stop);
        app.focus_on(PaneId::Source);
        app.get_mut::<Focus>().show_tab(PaneId::Output);
    }

    let place = dump.place.filter(|_| sets_breakpoint);
    // An old release gives a place and no more, and that needs no page.
    if stop.is_none() && (remark.is_some() || place.is_none()) {
        overlays::view(app, dump.error, vec![("", text)]);
    }
    if let Some(place) = place {
        // The exceptions stay in view, and the margin says whether the line is armed.
        let tab = stop.map(|_| PaneId::Output);
        breakpoints::break_at_showing(app, place, tab);
    }
    if let Some(remark) = remark {
        app.cx().complain(remark);
    }
}

fn offer_to_repeat(app: &mut App, path: Option<String>) {
    let Some(path) = path else {
        return app.cx().say("The log gives no path that can be sent again. Repeat the call from its app.");
    };
    let question = format!("Send this, to stop where the error was raised?\n\nGET {path}");
    overlays::confirm(app, "Gateway error", question, move |app| running::run_http(app, &path));
}
