//! Breakpoints on the places that a search has found.

use crate::engine::Target;
use crate::tui::app::App;
use crate::tui::panes::PlacesPane;
use crate::tui::text;

pub fn toggle_breakpoint(app: &mut App) {
    let cx = app.cx();
    let Some(location) = app.get::<PlacesPane>().selected_place(cx) else { return };
    let Some(target) = Target::before(location) else {
        return cx.say("A run cannot stop there: it is a declaration, a comment, or a place with no line.");
    };
    match cx.engine.read(|state| state.breakpoints.iter().find(|known| known.target == target).map(|known| known.id)) {
        Some(id) => cx.order(|engine| async move { engine.remove_breakpoints(vec![id]).await }),
        None => cx.order(|engine| async move { engine.set_breakpoints(vec![target.into()]).await }),
    }
}

pub fn break_at_all(app: &mut App, only_writers: bool) {
    let places = app.get::<PlacesPane>().places().iter().filter(|location| location.writes || !only_writers);
    let targets: Vec<Target> = places.filter_map(Target::before).collect();
    if targets.is_empty() {
        let which = if only_writers { "that writes it" } else { "at which a run can stop" };
        return app.cx().say(format!("The list has no statement {which}."));
    }

    app.try_spawn(
        |engine| async move { engine.set_as_many_as_fit(targets).await },
        |app, fitted| {
            let armed = format!("Armed {}.", text::counted(fitted.armed as u64, "breakpoint"));
            match fitted.shortfall() {
                Some(shortfall) => app.cx().complain(format!("{armed} {shortfall}")),
                None => app.cx().say(armed),
            }
        },
    );
}
