//! The actions on the past: look back, trace and compare.

use super::running::show_frame;
use super::values;
use crate::config::typed_path;
use crate::engine::{Frame, Recording, SourceUri, Step, StopId, Trace, Until, clean_expression};
use crate::tui::app::App;
use crate::tui::grid::Grids;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Choice, Form, Picker};
use crate::tui::panes::{HistoryPane, PaneId, SourcePane};
use crate::tui::prompts::Input;
use crate::tui::text;

const DEFAULT_STEPS: u32 = 1_000;

/// Shows a stop that has been kept. The stop where the run stands now is shown as the present.
pub fn show_stop(app: &mut App, stop: StopId) {
    let cx = app.cx();
    let Some(past) = cx.check(cx.engine.past(stop)) else { return };
    let is_present = cx.state.stop().is_some_and(|now| now.id == stop);
    app.set_past(if is_present { None } else { Some(past) });
    app.get_mut::<Grids>().close_all();
    app.get_mut::<HistoryPane>().point_at(stop);
    show_frame(app, 0);
}

/// Tells whether the past was shown. A replay has no present to return to.
pub fn return_to_present(app: &mut App) -> bool {
    let was_past = !app.cx().state.system.is_replay && app.set_past(None).is_some();
    if was_past {
        show_frame(app, 0);
    }
    was_past
}

/// Goes back to where the run stands.
pub fn go_to_run(app: &mut App) {
    if !return_to_present(app) {
        show_frame(app, 0);
    }
}

/// Goes so many stops forward, or with a negative number back.
pub fn travel(app: &mut App, stops: isize) {
    let cx = app.cx();
    let shown = cx.stop().map(|stop| stop.id);
    let found = cx.engine.recording(cx.past_run(), |recording| {
        let here = shown.and_then(|stop| recording.index_of(stop)).unwrap_or(recording.stops.len());
        let there = here.saturating_add_signed(stops).min(recording.stops.len() - 1);
        let has_moved = if stops < 0 { there < here } else { there > here };
        has_moved.then(|| recording.stops[there].id)
    });

    let Some(found) = cx.check(found) else { return };
    if let Some(stop) = found {
        show_stop(app, stop);
    } else if stops < 0 {
        app.cx().say("This is the earliest stop that has been kept.");
    } else if !return_to_present(app) {
        app.cx().say("This is the latest stop.");
    }
}

pub fn list_runs(app: &mut App) {
    let choices = app.cx().engine.recordings(|all| all.iter().rev().map(run_choice).collect());
    overlays::pick(app, Picker::new("Runs", choices));
}

/// A choice that leads to the run's first stop.
fn run_choice(recording: &Recording) -> Choice {
    let first = recording.stops.front().map(|stop| stop.id).unwrap_or_default();
    let label = format!("Run {}: {}", recording.run.0, recording.title);
    Choice::new(label, text::counted(recording.stops.len() as u64, "stop"), move |app| show_stop(app, first))
}

pub fn list_changes(app: &mut App, name: &str) {
    let Some(name) = values::typed_or_selected(app, name) else {
        return values::ask_name(app, "Changes of", list_changes);
    };
    let cx = app.cx();
    let Some(name) = cx.check(clean_expression(&name)) else { return };

    let is_in_view = cx.values().is_some_and(|values| values.find(&name).is_some());
    let within = if is_in_view { cx.shown_frame().cloned() } else { None };
    let engine = cx.engine.clone();
    let run = cx.past_run();
    let sought = name.clone();
    let shown = cx.shown_frame().and_then(|frame| frame.source.clone());

    app.jobs().spawn_local(
        move || {
            engine.recording(run, Recording::clone).map(|kept| change_choices(&kept, &sought, within.as_deref(), shown))
        },
        move |app, choices| {
            let Some(choices) = app.cx().check(choices) else { return };
            if choices.is_empty() {
                app.cx().say(format!("No change of {name} was seen. Only what is read at two stops can be compared."));
            } else {
                overlays::pick(app, Picker::new(format!("Changes of {name}"), choices));
            }
        },
    );
}

/// A choice for each change of the variable, which leads to the stop where the change was seen.
fn change_choices(recording: &Recording, name: &str, within: Option<&Frame>, shown: Option<SourceUri>) -> Vec<Choice> {
    let mut choices = Vec::new();
    for seen in recording.changes_of(name, within) {
        let change = &seen.change;
        let part = change.name.strip_prefix(name).unwrap_or_default();
        let gap = if part.is_empty() { "" } else { " " };
        let label = format!("{part}{gap}{} → {}", text::cut(&change.old, 18), text::cut(&change.value, 18));

        let source = seen.before.source.as_ref().and_then(|uri| recording.source(uri));
        let statement = source.as_ref().map_or("", |source| source.line(seen.before.line).trim());
        let certainty = if seen.is_exact { "by" } else { "at or after" };
        let place =
            if seen.before.source == shown { format!("line {}", seen.before.line) } else { seen.before.position() };
        let detail = format!("{certainty} {place}  {statement}");

        choices.push(Choice::new(label, detail, move |app| show_stop(app, seen.stop)));
    }
    choices
}

pub fn trace(app: &mut App, text: &str) {
    let Some(at) = app.cx().require_at() else { return };
    if text.is_empty() {
        let prompt = Form::prompt("Trace [STEPS] [into] [until LINE or CONDITION]", trace).taking(Input::Trace);
        return overlays::ask(app, prompt.offering(Some("100".into())));
    }

    let wanted = match parse_trace(text, app.get::<SourcePane>().uri()) {
        Ok(wanted) => wanted,
        Err(problem) => return app.cx().complain(problem),
    };

    app.try_spawn(
        |engine| async move { engine.trace(wanted, at.stop).await },
        |app, traced| {
            app.get_mut::<Focus>().show_tab(PaneId::History);
            let steps = text::counted(traced.steps.into(), "step");
            let key = app.cx().keymap.label("earlier");
            app.cx().say(format!("Traced {steps}: {}. {key} goes back.", traced.ending.text()));
        },
    );
}

/// Reads `[STEPS] [into|over] [until LINE|CONDITION]`. A line is one of `source`.
fn parse_trace(text: &str, source: Option<&SourceUri>) -> Result<Trace, String> {
    let mut trace = Trace { steps: DEFAULT_STEPS, step: Step::Over, until: None };
    let mut words = text;
    if let Some(start) = format!(" {} ", text.to_ascii_lowercase()).find(" until ") {
        words = &text[..start];
        let goal = text[start + "until".len()..].trim();
        trace.until = Some(match (goal.trim_start_matches("line ").parse(), source) {
            (Ok(line), Some(source)) => Until::Line(source.clone(), line),
            _ => Until::Condition(goal.into()),
        });
    }

    for word in words.split_whitespace() {
        if let Ok(steps) = word.replace(',', "").parse() {
            trace.steps = steps;
        } else if word.eq_ignore_ascii_case("into") {
            trace.step = Step::Into;
        } else if word.eq_ignore_ascii_case("over") {
            trace.step = Step::Over;
        } else {
            return Err(format!("`{word}` is not understood. Write it like :trace 500 into until lv_total > 100."));
        }
    }
    Ok(trace)
}

pub fn compare(app: &mut App, file: &str) {
    let engine = app.cx().engine.clone();
    let run = app.cx().past_run();
    let file = (!file.is_empty()).then(|| typed_path(file));
    app.jobs().spawn_local(
        move || engine.compare(run, file.as_deref()),
        |app, outcome| {
            let Some(comparison) = app.cx().check(outcome) else { return };
            match comparison.divergence {
                Some(divergence) => {
                    show_stop(app, divergence.stop);
                    app.cx().complain(divergence.difference);
                }
                None => app.cx().say(comparison.verdict()),
            }
        },
    );
}
