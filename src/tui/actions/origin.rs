//! Asking where a value came from: at a stop, at a dump, or for a failed test.

use super::grid::{close_grid, require_table};
use super::history::{return_to_present, show_stop};
use super::running::after_consent;
use super::values::{ask_name, typed_or_selected};
use crate::engine::{At, Engine, Explanation, Launch, Occasion, Reason, RecordedCall, SourceUri, Start, Test, Verdict};
use crate::tui::app::App;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Choice, Overlays, Picker};
use crate::tui::panes::{OriginPane, OutputPane, PaneId, Selection, SourcePane};

pub fn origin(app: &mut App, name: &str) {
    let cx = app.cx();
    if name.is_empty() && app.focused() == PaneId::Origin {
        return of_selected_node(app);
    }
    if name.is_empty()
        && app.focused() == PaneId::Dumps
        && let Some(Selection::Dump(dump)) = app.selection()
    {
        return super::dumps::open(app, *dump, false);
    }
    if name.is_empty()
        && let Some(test) = failed_test(app)
    {
        return of_failed_test(app, test);
    }

    let name = typed_or_selected(app, name);
    let is_dump = cx.stop().is_some_and(|stop| stop.reason == Reason::Dump);
    if name.is_none() && !is_dump && app.focused() == PaneId::Source {
        return reached(app, "");
    }

    let Some(stop) = cx.stop() else {
        return cx.say("An origin starts from a value at a stop, or from a failed test. Stop a run, or run the tests.");
    };
    let at = At { stop: stop.id, frame: cx.frame };
    match name {
        Some(name) => ask(app, at, Start::Value(name)),
        None if is_dump => ask(app, at, Start::Statement),
        None => ask_name(app, "Origin of", origin),
    }
}

/// Shows why a line of the open source ran, or did not. With no number, it is the cursor's.
pub fn reached(app: &mut App, line: &str) {
    let (cx, pane) = (app.cx(), app.get::<SourcePane>());
    let Some(source) = pane.source().cloned() else { return cx.say("No source is open.") };
    let Ok(line) = (if line.is_empty() { Ok(pane.line()) } else { line.trim().parse() }) else {
        return cx.complain(format!("`{line}` is not the number of a line."));
    };
    ask_of_last_run(app, Start::Line(source, line));
}

/// For a line whose breakpoint the last run has not stopped at.
pub fn offer_why_not_reached(app: &mut App, uri: SourceUri, line: u32) {
    let Ok(launch) = app.cx().engine.traceable_launch() else { return };
    let place = format!("{}:{line}", uri.title());
    app.try_spawn(
        |engine| async move { engine.repository().source(&uri).await },
        move |app, source| {
            let cause = format!("The run has ended, and has not stopped at {place}. A trace can show why.");
            offer_whole_trace(app, &launch, Start::Line(source, line), cause);
        },
    );
}

fn ask_of_last_run(app: &mut App, start: Start) {
    let cx = app.cx();
    let last_kept = cx.engine.recording(None, |recording| recording.stops.back().map(|stop| stop.id)).ok().flatten();
    let last_kept = last_kept.filter(|_| !cx.engine.last_run_has_no_stop());
    if let Some(stop) = cx.stop().map(|stop| stop.id).or(last_kept) {
        return ask(app, At { stop, frame: 0 }, start);
    }

    let Some(launch) = cx.check(cx.engine.traceable_launch()) else { return };
    offer_whole_trace(app, &launch, start, "The last run has not stopped, so this needs a trace.".into());
}

fn offer_whole_trace(app: &mut App, launch: &Launch, start: Start, cause: String) {
    let question = app.cx().engine.question_before(launch, Occasion::Repeat).unwrap_or(format!("Run {launch} again?"));
    overlays::confirm(app, "Run again", format!("{cause} {question}"), move |app| {
        app.get_mut::<Overlays>().close();
        let job = |engine: Engine| async move { engine.agreed().origin_in_whole_run(start).await };
        app.try_spawn(job, |app, explanation| show_traced(app, explanation, None));
    });
}

/// Shows why no row of the grid's table fits the condition.
pub fn missing(app: &mut App, condition: &str) {
    let Some(table) = require_table(app) else { return };
    let cx = app.cx();
    let Some(stop) = cx.stop().filter(|_| table.query.is_none()) else {
        return cx.say("This is for an internal table at a stop. The database's rows have no recording.");
    };

    let at = At { stop: stop.id, frame: cx.frame };
    let start = Start::MissingRow { table: table.name.clone(), condition: condition.into() };
    close_grid(app);
    ask(app, at, start);
}

pub fn list_calls(app: &mut App, procedure: &str) {
    let run = app.cx().past_run();
    let procedure = Some(procedure.trim().to_owned()).filter(|name| !name.is_empty() && name != "*");
    app.try_spawn(
        |engine| async move { engine.recorded_calls(run, procedure.as_deref()).await },
        |app, calls| {
            if calls.is_empty() {
                return app.cx().say("The recording has no such call from its start. Trace with steps into calls.");
            }
            overlays::pick(app, Picker::new("Calls", calls.iter().map(choice_of_call).collect()));
        },
    );
}

fn choice_of_call(call: &RecordedCall) -> Choice {
    let arguments: Vec<String> = call.arguments.iter().map(|(name, value)| format!("{name} = {value} ")).collect();
    let label = format!("{}{}( {})", " ".repeat(call.depth), call.procedure, arguments.concat());
    let result = call.result.as_ref().map(|(_, value)| format!("→ {value}")).unwrap_or_default();

    let stop = call.stop;
    Choice::new(label, result, move |app| show_stop(app, stop))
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
        Some((Some(stop), name)) if !name.is_empty() => ask(app, At { stop, frame: 0 }, Start::Value(name)),
        _ => app.cx().say("This value was not read at any stop. Choose another row."),
    }
}

fn of_failed_test(app: &mut App, test: Test) {
    let Some(launch) = app.cx().check(Launch::of_failed_test(&test)) else { return };
    after_consent(app, &launch, Occasion::Repeat, |app, engine| {
        return_to_present(app);
        app.cx().say(format!("Running {} with a trace…", test.method));
        let traced = test.clone();
        app.try_spawn(
            |_| async move { engine.origin_of_test(&traced).await },
            |app, explanation| {
                show_traced(app, explanation.clone(), None);
                rank_with_neighbours(app, test, explanation);
            },
        );
    });
}

/// The tree can be read meanwhile.
fn rank_with_neighbours(app: &mut App, test: Test, explanation: Explanation) {
    let shown = app.get::<OriginPane>().generation();
    app.try_spawn(
        |engine| async move { engine.compare_with_neighbours(&test, explanation).await },
        move |app, ranked| {
            mark_changes(app, &ranked);
            let is_untouched = app.focused() == PaneId::Origin && !app.get::<Overlays>().is_open();
            if app.update(|pane: &mut OriginPane, cx| pane.take_ranking(cx, shown, ranked)) && is_untouched {
                follow_selection(app);
            }
        },
    );
}

/// The suspects that the latest transport has changed get their mark when that is known.
fn mark_changes(app: &mut App, explanation: &Explanation) {
    let sources: Vec<SourceUri> = explanation.suspects.iter().map(|suspect| suspect.source.clone()).collect();
    app.spawn(|engine| async move { engine.repository().learn_latest_changes(sources).await }, |_, ()| {});
}

fn show(app: &mut App, explanation: Explanation, question: Option<(At, Start)>) {
    mark_changes(app, &explanation);
    app.update(|pane: &mut OriginPane, cx| pane.show(cx, explanation, question));
    if app.get::<Overlays>().is_typing() {
        app.get_mut::<Focus>().show_tab(PaneId::Origin);
    } else {
        app.focus_on(PaneId::Origin);
    }
}

/// The traced run has ended, so the source can go to the moment that matters most.
fn show_traced(app: &mut App, explanation: Explanation, question: Option<(At, Start)>) {
    // The run's results must not take the focus after the origin has got it.
    app.catch_up();
    app.cx().clear_toast();

    let of_suspect = explanation.suspects.first().and_then(|suspect| suspect.stop);
    if let Some(stop) = of_suspect.or(explanation.tree.stop).or(explanation.tree.read_at) {
        show_stop(app, stop);
    }
    show(app, explanation, question);
}

pub fn next_suspect(app: &mut App) {
    if app.update(OriginPane::go_to_next_suspect) {
        follow_selection(app);
    } else {
        app.cx().say("This tree has no suspect.");
    }
}

/// The source shows the moment of what is selected.
fn follow_selection(app: &mut App) {
    app.update_pane(PaneId::Origin, |pane, cx| pane.enter(cx));
    app.focus_on(PaneId::Origin);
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
    let again = start.clone();
    app.try_spawn(
        |engine| async move { engine.agreed().origin_anew(at, start).await },
        move |app, explanation| {
            // A trace that has skipped passes can be repeated with all of them.
            let stop = explanation.tree.read_at.or(explanation.tree.stop).filter(|_| explanation.has_skipped_passes);
            show_traced(app, explanation, stop.map(|stop| (At { stop, ..at }, again)));
        },
    );
}
