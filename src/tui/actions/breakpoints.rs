//! The actions that set, edit and remove breakpoints.

use super::type_ahead::{expect_text, when_open};
use super::{Action, moving, opening, values};
use crate::engine::{Breakpoint, BreakpointId, BreakpointSpec, Place, Result, SourceUri, Target};
use crate::tui::app::App;
use crate::tui::grid::Grids;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Choice, Form, Overlays, Picker};
use crate::tui::panes::{PaneId, Selection, ServerPane, SourcePane, breakpoint_terms};
use crate::tui::prompts::Input;
use crate::tui::text;

/// Sets a breakpoint, and brings the tab into view in which SAP's answer shows.
fn set(app: &mut App, spec: BreakpointSpec) {
    if !app.focused().is_tab() {
        let tab = if spec.target.place().is_some() { PaneId::Server } else { PaneId::Breakpoints };
        app.get_mut::<Focus>().show_tab(tab);
        app.get_mut::<ServerPane>().follow();
    }
    app.cx().order(|engine| async move { engine.set_breakpoints(vec![spec]).await });
}

fn remove(app: &App, ids: Vec<BreakpointId>) {
    app.cx().say(format!("Removed {}.", text::counted(ids.len() as u64, "breakpoint")));
    app.cx().order(|engine| async move { engine.remove_breakpoints(ids).await });
}

/// Calls `act` with the target that is selected in the list, or else with the cursor's line, and with its breakpoint.
fn with_target(app: &mut App, act: impl FnOnce(&mut App, Target, Option<Breakpoint>) + Send + 'static) {
    if let Some(Selection::Breakpoint(breakpoint)) = app.selection() {
        return act(app, breakpoint.target.clone(), Some(*breakpoint));
    }
    if let Some(Selection::Line(source, line)) = app.selection() {
        opening::visit(app, source, Some(line));
    }
    if app.focused() == PaneId::Breakpoints || app.get::<Grids>().has_focus() {
        return app.cx().say("Put the cursor on a line of source first.");
    }

    when_open(app, move |app, source| {
        let target = Target::Line { source, line: app.get::<SourcePane>().line() };
        // The engine is asked, since the snapshot lacks a breakpoint that a key typed ahead has just set.
        let known =
            app.cx().engine.read(|state| state.breakpoints.iter().find(|known| known.target == target).cloned());
        act(app, target, known);
    });
}

/// Takes `[[OBJECT:]LINE]` or `OBJECT=>METHOD`.
pub fn toggle(app: &mut App, place: &str) {
    if let Ok(line) = place.parse() {
        when_open(app, move |app, source| toggle_line(app, source, line));
    } else if let (name, Some(line)) = opening::with_line(place) {
        opening::with_object(app, name, move |app, source| toggle_line(app, source, line));
    } else if let Some((object, method)) = place.split_once("=>").or(place.split_once("->")) {
        let (object, method) = (object.to_owned(), method.to_owned());
        app.try_spawn(
            |engine| async move { engine.method_target(&object, None, &method).await },
            |app, target| {
                if let Target::Line { source, line } = target {
                    toggle_line(app, source, line);
                }
            },
        );
    } else if !place.is_empty() {
        app.cx().complain("Give a line, or OBJECT:LINE, or OBJECT=>METHOD.");
    } else if matches!(app.selection(), Some(Selection::Dump(_))) {
        moving::enter(app);
    } else {
        with_target(app, |app, target, known| match known {
            Some(known) => remove(app, vec![known.id]),
            None => set(app, target.into()),
        });
    }
}

fn toggle_line(app: &mut App, source: SourceUri, line: u32) {
    match app.cx().engine.read(|state| state.breakpoints.at(&source, line).map(|known| known.id)) {
        Some(id) => remove(app, vec![id]),
        None => set(app, Target::Line { source, line }.into()),
    }
}

/// Shows the place, and makes sure that an enabled breakpoint is there.
pub fn break_at(app: &mut App, place: Place) {
    break_at_showing(app, place, None);
}

/// `tab` is shown afterwards, in place of the one with SAP's answer.
pub fn break_at_showing(app: &mut App, place: Place, tab: Option<PaneId>) {
    opening::with_line_of(app, place, move |app, source, line| {
        opening::visit(app, source.clone(), line);
        let Some(line) = line else { return };
        match app.cx().state.breakpoints.at(&source, line) {
            Some(known) if known.enabled => {}
            Some(known) => set(app, BreakpointSpec { enabled: true, ..known.spec() }),
            None => set(app, Target::Line { source, line }.into()),
        }
        if let Some(tab) = tab {
            app.get_mut::<Focus>().show_tab(tab);
        }
    });
}

pub fn toggle_enabled(app: &mut App) {
    with_target(app, |app, _, known| match known {
        Some(known) => set(app, BreakpointSpec { enabled: !known.enabled, ..known.spec() }),
        None => app.cx().say("There is no breakpoint on this line."),
    });
}

pub fn toggle_muted(app: &mut App) {
    let cx = app.cx();
    // The engine is asked, since the snapshot may lack what a key just before has done.
    let is_muted = !cx.engine.read(|state| state.breakpoints.is_muted());
    cx.say(if is_muted {
        format!("The breakpoints are muted. {} switches them on again.", cx.keymap.label("mute"))
    } else {
        "The breakpoints are on again.".into()
    });
    cx.order(move |engine| async move { engine.mute(is_muted).await });
}

pub fn edit(app: &mut App) {
    with_target(app, |app, target, known| {
        let spec = known.map_or(target.into(), |known| known.spec());
        overlays::ask(app, edit_form(spec));
    });
    expect_text(app);
}

fn edit_form(spec: BreakpointSpec) -> Form {
    let hit_count = spec.hit_count.map(|count| count.to_string());
    let fields = vec![
        ("Condition", spec.condition.clone().unwrap_or_default(), "ABAP, such as lv_total > 100"),
        ("Hit count", hit_count.unwrap_or_default(), "stop from this hit on"),
        ("Log", spec.log.clone().unwrap_or_default(), "log and go on, such as total={lv_total}"),
    ];

    let title = format!("Breakpoint at {}", spec.target);
    let form = Form::dialog(title, fields, move |app, typed| save_edited(app, &spec, typed));
    form.taking_each(&[Input::Expression, Input::Text, Input::LogMessage])
}

/// `typed` holds the texts of the fields of `edit_form`, in their order.
fn save_edited(app: &mut App, spec: &BreakpointSpec, typed: &[&str]) -> std::result::Result<(), String> {
    let hit_count = match typed[1].trim() {
        "" => None,
        count => Some(count.parse().map_err(|_| format!("The hit count `{count}` is not a whole number."))?),
    };

    let edited = BreakpointSpec {
        condition: Some(typed[0].into()),
        hit_count,
        log: Some(typed[2].into()),
        enabled: true,
        ..spec.clone()
    };
    set(app, edited.checked().map_err(|error| error.message)?);
    Ok(())
}

pub fn remove_selected(app: &mut App) {
    match app.selection() {
        Some(Selection::Variable { watch: Some(name), .. }) => values::watch(app, &name),
        Some(Selection::Variable { watch: None, .. }) => app.cx().say("Only a watch can be removed here."),
        _ => with_target(app, |app, _, known| {
            if let Some(known) = known {
                remove(app, vec![known.id]);
            }
        }),
    }
}

pub fn clear(app: &App) {
    remove(app, app.cx().state.breakpoints.iter().map(|breakpoint| breakpoint.id).collect());
}

pub fn choose_kind(app: &mut App) {
    let actions = ["exception", "statement", "message", "watchpoint"].into_iter().filter_map(Action::named);
    let choices =
        actions.map(|action| Choice::new(action.name.into(), action.help.into(), |app| (action.run)(app, "")));
    overlays::pick(app, Picker::new("Add a breakpoint", choices.collect()));
}

/// Adds a breakpoint whose target is typed, and asks for the target if there is no text yet.
pub fn add_typed(app: &mut App, prompt: &'static str, input: Input, text: &str, parse: fn(&str) -> Result<Target>) {
    if text.is_empty() {
        overlays::ask(
            app,
            Form::prompt(prompt, move |app, text| add_typed(app, prompt, input, text, parse)).taking(input),
        );
    } else if let Some(target) = app.cx().check(parse(text)) {
        set(app, target.into());
    }
}

pub fn add_statement(app: &mut App, words: &str) {
    if !words.is_empty() {
        return add_typed(app, "Statement", Input::Statement, words, Target::statement);
    }

    let picker = Picker::new("Statement", Vec::new())
        .or_typed(|app, words, _| add_statement(app, words))
        .taking(Input::Statement);
    let id = picker.id();
    overlays::pick(app, picker);

    app.try_spawn(
        |engine| async move { engine.statements().await },
        move |app, names| {
            let choice = |name: String| Choice::new(name.clone(), String::new(), move |app| add_statement(app, &name));
            if let Some(picker) = app.get_mut::<Overlays>().picker(id) {
                picker.offer(names.into_iter().map(choice).collect(), "");
            }
        },
    );
}

/// Takes `NAME [if CONDITION]`.
pub fn add_watchpoint(app: &mut App, text: &str) {
    let Some(at) = app.cx().require_at() else { return };
    if text.is_empty() {
        return match values::placed_variable(app) {
            Some(name) => add_watchpoint(app, &name),
            None => values::ask_name(app, "Watchpoint on NAME [if CONDITION]", add_watchpoint),
        };
    }

    let (name, condition) = match text.to_ascii_lowercase().find(" if ") {
        Some(start) => (&text[..start], Some(text[start + " if ".len()..].to_owned())),
        None => (text, None),
    };
    if let Some(target) = app.cx().check(app.cx().engine.watchpoint(at, name)) {
        set(app, BreakpointSpec { condition, ..target.into() });
    }
}

/// Stops the run when a loop over the grid's table reaches the selected row.
pub fn break_at_row(app: &mut App) {
    let cx = app.cx();
    let Some(grid) = app.get::<Grids>().shown() else { return };
    if grid.is_query() {
        return cx.say("These are database rows, so no loop runs over them. Open an internal table.");
    }

    let (Some(row), Some(table)) = (grid.selected_row(), grid.table()) else { return };
    let (Some(source), Some(frame)) = (app.get::<SourcePane>().source(), cx.shown_frame()) else { return };
    let Some(specs) = cx.check(BreakpointSpec::at_row(table, row, source, frame.line)) else { return };

    let mut choices = Vec::new();
    for spec in specs {
        let line = spec.target.place().map_or(0, |(_, line)| line);
        choices.push(Choice::new(format!("line {line}"), source.line(line).trim().into(), move |app| {
            offer_row_breakpoint(app, spec.clone(), row);
        }));
    }
    match &choices[..] {
        [only] => only.select(app),
        _ => overlays::pick(app, Picker::new("Which loop?", choices)),
    }
}

/// A line has one breakpoint, so the person is asked before its terms are lost. Terms that only name another row are
/// replaced without a question.
fn offer_row_breakpoint(app: &mut App, spec: BreakpointSpec, row: u64) {
    let known = app.cx().state.breakpoints.iter().find(|known| known.target == spec.target);
    let terms = known.filter(|known| !known.spec().is_for_row()).map(breakpoint_terms).unwrap_or_default();
    if terms.is_empty() {
        return set_row_breakpoint(app, spec, row);
    }

    let question =
        format!("The breakpoint at {} has the terms:{terms}\n\nReplace them, to stop at row {row}?", spec.target);
    overlays::confirm(app, "Replace the breakpoint", question, move |app| set_row_breakpoint(app, spec, row));
}

fn set_row_breakpoint(app: &mut App, spec: BreakpointSpec, row: u64) {
    super::close_grid(app);
    app.cx().say(format!("A run stops at {} the next time that the loop reaches row {row}.", spec.target));
    set(app, spec);
}
