//! The actions that profile a run, and that measure what tests cover.

use super::inquiry::inquire;
use super::opening::{self, with_object};
use super::running::{self, start};
use crate::clock;
use crate::engine::{Entry, Launch, Listing, Measurement, duration};
use crate::tui::app::App;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Choice, Form, Overlays, Picker};
use crate::tui::panes::{MeasurePane, PaneId, SourcePane, margin_of};
use crate::tui::prompts::Input;

/// Takes `[OBJECT or PATH]`.
pub fn profile(app: &mut App, typed: &str) {
    let measure = |app: &mut App, launch: crate::engine::Result<Launch>| {
        if let Some(launch) = app.cx().check(launch.and_then(Launch::measured)) {
            start(app, launch);
        }
    };
    if typed.to_lowercase().starts_with("/sap/") || typed.contains("://") {
        measure(app, Launch::http(typed));
    } else {
        with_object(app, typed, move |app, uri| measure(app, Launch::object(&uri)));
    }
}

pub fn coverage(app: &mut App, typed: &str) {
    running::with_tests(app, typed, |app, tests| {
        if let Some(launch) = app.cx().check(tests.measured()) {
            start(app, launch);
        }
    });
}

pub fn list_profiles(app: &mut App) {
    inquire(app, "your profiles".into(), |engine, _| async move { engine.profiles().await }, offer);
}

fn offer(app: &mut App, profiles: Vec<Listing>) {
    let mut choices = Vec::new();
    if let Some(awaited) = app.cx().state.measurements.awaited() {
        choices.push(Choice::new("Stop waiting".into(), format!("for {awaited}"), |app| {
            app.cx().engine.stop_awaiting_profile();
        }));
    }

    for Listing { id, title, time, total, problem, .. } in profiles {
        let time = clock::parse(&time).map(|time| clock::local(time, clock::DAY_AND_MINUTE)).unwrap_or_default();
        choices.push(Choice::new(format!("{time}  {title}"), problem.unwrap_or(duration(total)), move |app| {
            let id = id.clone();
            inquire(app, "the profile".into(), |engine, _| async move { engine.show_profile(&id).await }, |_, ()| {});
        }));
    }

    for entry in Entry::ALL {
        let label = format!("Profile the next {}…", entry.noun());
        choices.push(Choice::new(label, "that is started elsewhere".into(), move |app| ask_name(app, entry)));
    }
    overlays::pick(app, Picker::new("Profiles", choices));
}

fn ask_name(app: &mut App, entry: Entry) {
    let (label, input) = match entry {
        Entry::Transaction => ("Transaction", Input::Object),
        Entry::Report | Entry::Job => ("Report", Input::Object),
        Entry::Rfc => ("Function module", Input::Object),
        Entry::Http => ("Path", Input::Path),
    };

    let form = Form::prompt(label, move |app, name| {
        let name = name.to_owned();
        match app.cx().engine.question_before_wish(entry, &name) {
            Some(question) => overlays::confirm(app, "Profile", question, move |app| wish(app, entry, name)),
            None => wish(app, entry, name),
        }
    });
    overlays::ask(app, form.taking(input));
}

fn wish(app: &mut App, entry: Entry, name: String) {
    app.try_spawn(
        |engine| async move { engine.profile_next(entry, &name).await },
        |app, awaited| app.cx().say(format!("SAP profiles {awaited}, within 30 minutes. It opens here by itself.")),
    );
}

/// Opens the latest measurement on its answer: the worst line, or the least covered method.
pub fn show_measurement(app: &mut App) {
    let measurement = match app.cx().state.measurements.latest().cloned() {
        Some(Ok(measurement)) => measurement,
        Some(Err(error)) => return app.cx().complain(error.message),
        None => return,
    };
    app.get_mut::<SourcePane>().show_margin(margin_of(&measurement));
    let place = app.update(|pane: &mut MeasurePane, cx| pane.show(cx, measurement.clone()));

    // A failed test is more urgent than what the tests have missed.
    let has_failed_test = matches!(measurement, Measurement::Coverage(_)) && app.focused() == PaneId::Output;
    if app.get::<Overlays>().is_open() || app.cx().stop().is_some() {
        app.get_mut::<Focus>().show_tab(PaneId::Measure);
    } else if !has_failed_test {
        if let Some((source, line)) = place {
            opening::visit(app, source, Some(line));
        }
        app.focus_on(PaneId::Measure);
    }
}

pub fn toggle_margin(app: &mut App) {
    if app.get_mut::<SourcePane>().close_margin() {
        return;
    }
    match app.cx().state.measurements.latest().cloned() {
        Some(Ok(measurement)) => app.get_mut::<SourcePane>().show_margin(margin_of(&measurement)),
        _ => app.cx().say("Nothing has been measured. :profile, :coverage and :blame fill the margin."),
    }
}
