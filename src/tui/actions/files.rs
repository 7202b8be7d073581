//! The actions that write files: a table, a run, a handover, and the traffic.

use std::path::PathBuf;

use super::grid::{require_table, with_grid};
use super::values::to_clipboard;
use crate::adt::har;
use crate::config::{typed_path, write_private};
use crate::engine::export::Format;
use crate::engine::{At, RunId};
use crate::tui::app::App;
use crate::tui::grid::{Grid, Grids};
use crate::tui::overlays::{self, Form};
use crate::tui::panes::OriginPane;
use crate::tui::prompts::Input;
use crate::tui::text;

/// Calls `save`, after asking if a file would be overwritten.
fn save_as(app: &mut App, path: PathBuf, save: impl FnOnce(&mut App, PathBuf) + Send + 'static) {
    let checked = path.clone();
    app.jobs().spawn_local(
        move || checked.exists(),
        |app, exists| {
            if !exists {
                return save(app, path);
            }
            let question = format!("{} exists. Overwrite it?", path.display());
            overlays::confirm(app, "Overwrite", question, |app| save(app, path));
        },
    );
}

/// Splits `[FILE] [WORD]` into the file and whether the word was there.
fn file_and_flag<'a>(text: &'a str, word: &str) -> (&'a str, bool) {
    match text.strip_suffix(word) {
        Some(file) if file.is_empty() || file.ends_with(' ') => (file.trim(), true),
        _ => (text, false),
    }
}

fn file_stem(name: &str) -> String {
    name.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "_")
}

pub fn export(app: &mut App, file: &str) {
    let Some(table) = require_table(app) else { return };
    if app.get::<Grids>().shown().is_some_and(Grid::is_busy) {
        return app.cx().complain("The grid is still busy. Wait, or cancel that first.");
    }

    if file.is_empty() {
        let offer = format!("{}.csv", file_stem(&table.name).trim_matches('_'));
        let prompt = Form::prompt("Export to (.csv, .json, .abap)", export).taking(Input::File);
        return overlays::ask(app, prompt.offering(Some(offer)));
    }

    let path = typed_path(file);
    let Some(format) = path.extension().and_then(|ending| Format::named(ending.to_str()?)) else {
        return app.cx().complain("The file's name must end in .csv, .json or .abap, which chooses the format.");
    };
    save_as(app, path, move |app, path| with_grid(app, |grid, cx| grid.export(cx, path, format)));
}

/// Takes `FILE [novalues]`.
pub fn save_run(app: &mut App, text: &str) {
    let cx = app.cx();
    let found = cx.engine.recording(cx.past_run(), |recording| (recording.run, recording.title.clone()));
    let Some((run, title)) = cx.check(found) else { return };

    let (file, omits_values) = file_and_flag(text, "novalues");
    if file.is_empty() {
        let offer = format!("{}.abaprun {text}", file_stem(title.rsplit(' ').next().unwrap_or_default()));
        let prompt =
            Form::prompt("Save to FILE [novalues]", save_run).taking(Input::File).offering(Some(offer.trim().into()));
        return overlays::ask(app, prompt);
    }

    let mut path = typed_path(file);
    if path.extension().is_none() {
        path.set_extension("abaprun");
    }
    save_as(app, path, move |app, path| write_run(app, run, path, !omits_values));
}

fn write_run(app: &mut App, run: RunId, path: PathBuf, with_values: bool) {
    let shown = path.display().to_string();
    app.try_spawn(
        |engine| async move { engine.save_run(Some(run), &path, with_values).await },
        move |app, stops| {
            let saved = format!("Saved {} to {shown}", text::counted(stops as u64, "stop"));
            if with_values {
                app.cx().complain(format!("{saved}. It holds business data; :save FILE novalues leaves that out."));
            } else {
                app.cx().say(format!("{saved}, with source and without values."));
            }
        },
    );
}

/// With no file, it goes to the clipboard.
pub fn handover(app: &mut App, file: &str) {
    let origin = app.get::<OriginPane>().root().cloned();
    let of_origin = origin.as_ref().and_then(|root| root.read_at.or(root.stop)).map(|stop| At { stop, frame: 0 });

    // With no stop and no dump on the screen, the handover is of the stop that the origin starts at.
    let mut at = app.cx().shown_at();
    if at.is_none() && app.cx().state.dump().is_none() {
        at = of_origin;
    }

    let path = (!file.is_empty()).then(|| typed_path(file));
    app.try_spawn(
        |engine| async move { engine.ticket(at, origin.as_ref()).await },
        |app, text| match path {
            Some(path) => save_as(app, path, |app, path| write_handover(app, path, text)),
            None => report_handover(app, to_clipboard(&text).map(|()| "Copied the handover".into())),
        },
    );
}

fn write_handover(app: &App, path: PathBuf, text: String) {
    let saved = format!("Saved {}", path.display());
    app.jobs().spawn_local(
        move || write_private(&path, text.as_bytes()).map(|()| saved).map_err(|error| format!("{error:#}")),
        |app, outcome| report_handover(app, outcome),
    );
}

fn report_handover(app: &App, outcome: Result<String, String>) {
    match outcome {
        Ok(done) => app.cx().complain(format!("{done}. It holds business data and source.")),
        Err(problem) => app.cx().complain(problem),
    }
}

/// Takes `FILE [values]`.
pub fn save_traffic(app: &mut App, text: &str) {
    let (file, with_values) = file_and_flag(text, "values");
    if file.is_empty() {
        let offer = format!("abapdbg.har {text}").trim().into();
        let prompt = Form::prompt("Save the traffic to", save_traffic).taking(Input::File);
        return overlays::ask(app, prompt.offering(Some(offer)));
    }
    save_as(app, typed_path(file), move |app, path| {
        app.spawn(
            |engine| async move { engine.await_secrets().await },
            move |app, ()| write_traffic(app, path, with_values),
        );
    });
}

fn write_traffic(app: &App, path: PathBuf, with_values: bool) {
    let (exchanges, gate) = (app.cx().engine.traffic().exchanges(), app.cx().engine.gate());
    let url = app.cx().state.system.url.clone();
    let saved = format!("Saved {}", path.display());

    app.jobs().spawn_local(
        move || {
            let shown: Vec<_> = exchanges.iter().map(|exchange| gate.exchange(exchange)).collect();
            write_private(&path, &har::archive(&shown, &url, with_values))
        },
        move |app, outcome| match outcome {
            Ok(()) if with_values => app.cx().complain(format!("{saved}. It holds business data and source.")),
            Ok(()) => app
                .cx()
                .say(format!("{saved}, without secrets, values and source. It names the host, the user and objects.")),
            Err(error) => app.cx().complain(format!("{error:#}")),
        },
    );
}
