//! Asking where a value came from: at a stop, at a dump, or for a failed test.

use super::history::{return_to_present, show_stop};
use super::running::after_consent;
use super::values::{ask_name, typed_or_selected};
use crate::engine::{At, Concern, Launch, Occasion, Origin, Reason, Start, Test, Verdict};
use crate::tui::app::App;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Overlays};
use crate::tui::panes::{OriginPane, OutputPane, PaneId};

pub fn origin(app: &mut App, name: &str) {
    let cx = app.cx();
    if name.is_empty() && app.focused() == PaneId::Origin {
        return of_selected_node(app);
    }
    if name.is_empty()
        && let Some(test) = failed_test(app)
    {
        return of_failed_test(app, test);
    }
    let Some(stop) = cx.stop() else {
        return cx.say("An origin starts from a value at a stop, or from a failed test. Stop a run, or run the tests.");
    };
    let at = At { stop: stop.id, frame: cx.frame };
    let is_dump = stop.reason == Reason::Dump;
    match typed_or_selected(app, name) {
        Some(name) => ask(app, at, Start::Value(name)),
        None if is_dump => ask(app, at, Start::Statement),
        None => ask_name(app, "Origin of", origin),
    }
}

/// The test under the cursor, or with no stop on the screen the first that has failed.
fn failed_test(app: &App) -> Option<Test> {
    let cx = app.cx();
    let has_failed = |test: &Test| test.verdict() == Verdict::Failed;
    let selected = if app.focused() == PaneId::Output { app.get::<OutputPane>().selected_test(cx) } else { None };
    let first = || cx.state.launch.tests()?.iter().find(|test| has_failed(test) && cx.stop().is_none()).cloned();
    selected.filter(has_failed).or_else(first)
}

fn ask(app: &mut App, at: At, start: Start) {
    let question = (at, start.clone());
    app.try_spawn(|engine| async move { engine.origin(at, start).await }, |app, root| show(app, root, Some(question)));
}

fn of_selected_node(app: &mut App) {
    match app.get::<OriginPane>().selected_node(app.cx()).map(|node| (node.read_at, node.name.clone())) {
        Some((Some(stop), name)) => ask(app, At { stop, frame: 0 }, Start::Value(name)),
        _ => app.cx().say("This value was not read at any stop. Choose another row."),
    }
}

fn of_failed_test(app: &mut App, test: Test) {
    let Some(launch) = app.cx().check(Launch::of_failed_test(&test)) else { return };
    after_consent(app, &launch, Occasion::Repeat, |app, engine| {
        return_to_present(app);
        app.cx().say(format!("Running {} with a trace…", test.method));
        app.try_spawn(|_| async move { engine.origin_of_failure(&test).await }, show_traced);
    });
}

fn show(app: &mut App, root: Origin, question: Option<(At, Start)>) {
    app.update(|pane: &mut OriginPane, cx| pane.show(cx, root, question));
    if app.get::<Overlays>().is_typing() {
        app.get_mut::<Focus>().show_tab(PaneId::Origin);
    } else {
        app.focus_on(PaneId::Origin);
    }
}

/// The traced run has ended, so the source can go to the moment that matters most.
fn show_traced(app: &mut App, root: Origin) {
    // The run's results must not take the focus after the origin has got it.
    app.catch_up();
    app.cx().clear_toast();
    let suspect = root.walk().into_iter().find(|node| node.concern == Concern::Suspicious && node.stop.is_some());
    if let Some(stop) = suspect.unwrap_or(&root).stop.or(root.read_at) {
        show_stop(app, stop);
    }
    show(app, root, None);
}

pub fn next_suspect(app: &mut App) {
    if !app.update(OriginPane::go_to_suspect) {
        app.cx().say("None of the listed values looks suspicious.");
    }
}

pub fn trace_again(app: &mut App) {
    let Some((at, start)) = app.get::<OriginPane>().question().cloned() else {
        return app.cx().say("There is no origin with a gap that a trace would close.");
    };
    let cx = app.cx();
    let Some(launch) = cx.check(cx.engine.launch_behind(at.stop)) else { return };
    if launch.is_post() {
        return cx.complain("The last run was a POST, which may change data, so it is not repeated for a trace.");
    }

    let mut question = cx.engine.question_before(&launch, Occasion::Repeat);
    if cx.state.runs.has_live_run() {
        let again = question.unwrap_or_else(|| format!("Run {launch} again, with a trace?"));
        question = Some(format!("The held run goes on to its end first. {again}"));
    }
    match question {
        Some(question) => overlays::confirm(app, "Run again", question, move |app| run_traced(app, at, start)),
        None => run_traced(app, at, start),
    }
}

fn run_traced(app: &mut App, at: At, start: Start) {
    return_to_present(app);
    app.try_spawn(|engine| async move { engine.agreed().origin_anew(at, start).await }, show_traced);
}
