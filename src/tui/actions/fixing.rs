//! From F4 to the repeated run: the editor, the check, the question, and what has come of it.

use std::path::PathBuf;

use super::{history, opening, running, type_ahead::when_open};
use crate::engine::{Error, Fix, Message, Occasion, Outcome, Review, Severity, SourceUri, Transports};
use crate::tui::app::App;
use crate::tui::editor;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Choice, DiffView, Overlays, Picker, Proposal};
use crate::tui::panes::{OriginPane, PaneId, SourcePane};

const MAX_NAMED_WARNINGS: usize = 3;

/// Edits the statement that is selected in an origin, or else the cursor's line.
pub fn fix(app: &mut App) {
    let in_origin = app.get::<OriginPane>().selected_node(app.cx()).and_then(|node| node.place.clone());
    match in_origin {
        Some((source, line)) if app.focused() == PaneId::Origin => begin(app, source, line),
        _ => when_open(app, |app, source| begin(app, source, app.get::<SourcePane>().line())),
    }
}

fn begin(app: &mut App, source: SourceUri, line: u32) {
    let sought = source.clone();
    app.try_spawn(
        |engine| async move { engine.earlier_draft(&sought).await },
        move |app, earlier| {
            let Some(file) = earlier else { return open_editor(app, source, line, false) };
            let choice = |label: &str, detail: String, resumes| {
                let source = source.clone();
                Choice::new(label.into(), detail, move |app| open_editor(app, source.clone(), line, resumes))
            };
            let choices = vec![
                choice("Go on with my text", file.file_name().unwrap_or_default().display().to_string(), true),
                choice("Start anew", "from the active source; the file is kept under another name".into(), false),
            ];
            overlays::pick(app, Picker::new(format!("A text for {} has not become active", source.title()), choices));
        },
    );
}

fn open_editor(app: &mut App, source: SourceUri, line: u32, resumes: bool) {
    let opened = source.clone();
    app.try_spawn(
        |engine| async move { engine.open_draft(&opened, resumes).await },
        move |app, draft| {
            app.lend_terminal(editor::command(&draft.file, line), move |app, ending| match ending {
                Ok(status) if status.success() => check_draft(app, source, line, draft.note),
                ending => {
                    let cause = ending.map_or_else(|error| error.to_string(), |status| status.to_string());
                    app.cx().complain(format!(
                        "The editor `{}` has failed ({cause}), so nothing was written. VISUAL or EDITOR names another. {}",
                        editor::name(),
                        kept_in(&draft.file)
                    ));
                }
            });
        },
    );
}

fn kept_in(file: &std::path::Path) -> String {
    format!("The text is kept in {}", file.display())
}

fn check_draft(app: &mut App, source: SourceUri, line: u32, note: Option<String>) {
    app.cx().say("Checking the syntax…");
    app.try_spawn(
        |engine| async move {
            match engine.fix_from_draft(&source).await? {
                Some(fix) => engine.review(fix).await.map(Some),
                None => Ok(None),
            }
        },
        move |app, review| match review {
            Some(review) => show_review(app, review, line, note),
            None => {
                let key = app.cx().keymap.label("fix");
                let note = note.unwrap_or_default();
                app.cx().say(format!(
                    "Nothing has changed. If your editor is still open, save there and press {key} again. {note}"
                ));
            }
        },
    );
}

pub fn undo(app: &mut App) {
    undo_in(app, None);
}

fn undo_in(app: &mut App, source: Option<SourceUri>) {
    app.try_spawn(
        |engine| async move { engine.review(engine.fix_by_undoing(source.as_ref()).await?).await },
        |app, review| show_review(app, review, 1, None),
    );
}

fn not_written(app: &App, fix: &Fix, reason: &str) {
    app.cx().complain(format!("{reason} {}", fix.file.as_deref().map(kept_in).unwrap_or_default()));
}

fn show_review(app: &mut App, review: Review, line: u32, note: Option<String>) {
    app.cx().clear_toast();
    let fix = &review.fix;
    // A letter that was meant for a prompt must not answer the question.
    if app.get::<Overlays>().is_typing() {
        return not_written(app, fix, "You were typing, so the fix was not offered.");
    }
    if review.has_errors() {
        not_written(app, fix, "The source has errors, so it was not written.");
        let choices = error_choices(&review.messages, &fix.source, fix.file.is_some());
        return overlays::pick(app, Picker::new("Syntax errors: Enter goes to the line", choices));
    }
    let Transports::Choose(open) = &review.transports else { return propose(app, review, None, line, note) };
    if open.is_empty() {
        let reason = "The object needs a transport request, and you have no open one. Create one in SE09 or Eclipse.";
        return not_written(app, fix, reason);
    }
    let mut choices = Vec::new();
    for transport in open {
        let (review, number, note) = (review.clone(), transport.number.clone(), note.clone());
        let choose = move |app: &mut App| propose(app, review.clone(), Some(number.clone()), line, note.clone());
        choices.push(Choice::new(transport.number.clone(), format!("{}  {}", transport.text, transport.owner), choose));
    }
    overlays::pick(app, Picker::new("Which transport request?", choices));
}

/// An error in the edited text leads back into the editor, and one in another source to that.
fn error_choices(messages: &[Message], edited: &SourceUri, has_draft: bool) -> Vec<Choice> {
    let mut choices = Vec::new();
    for message in messages.iter().filter(|message| message.severity == Severity::Error) {
        let place = message.place.clone();
        let line = place.as_ref().and_then(|place| place.line());
        let source = place.as_ref().map_or(edited, |place| &place.source).clone();
        let is_in_draft = has_draft && source == *edited;
        let label = match line {
            Some(line) if is_in_draft => format!("Line {line}: {}", message.text),
            Some(line) => format!("{}:{line}: {}", source.title(), message.text),
            None => message.text.clone(),
        };
        choices.push(Choice::new(label, String::new(), move |app| match place.clone() {
            Some(place) if !is_in_draft => opening::visit_place(app, place),
            _ if is_in_draft => open_editor(app, source.clone(), line.unwrap_or(1), true),
            _ => {}
        }));
    }
    choices
}

fn propose(app: &mut App, review: Review, chosen: Option<String>, line: u32, note: Option<String>) {
    let (state, fix) = (&app.cx().state, review.fix.clone());
    let mut question = format!("Write and activate this on {}, client {}", state.system.name, state.system.client);
    match (&review.transports, &chosen) {
        (Transports::Held(holder), _) => {
            question += &format!(", in {} ({}) of {}", holder.number, holder.text, holder.owner);
        }
        (_, Some(number)) => question += &format!(", in {number}"),
        _ => {}
    }
    question += "?";
    let ends_run = state.runs.has_live_run();
    if ends_run {
        question += " The held run is released first, and goes on to its end with the old code.";
    }
    if let Some(launch) = state.launch.last() {
        question += &match app.cx().engine.question_before(launch, Occasion::Repeat) {
            None => format!(" Then {launch} will be run again."),
            Some(_) => format!(" Then you are asked whether to run {launch} again."),
        };
    }
    for warning in review.messages.iter().take(MAX_NAMED_WARNINGS) {
        let line = warning.place.as_ref().and_then(|place| place.line()).map(|line| format!(" in line {line}"));
        question += &format!("\nWarning{}: {}", line.unwrap_or_default(), warning.text);
    }
    question.extend(note.map(|note| format!("\n{note}")));
    if review.diff.is_empty() {
        question += "\nThe active text stays as it is, and replaces the inactive version.";
    }
    let source = fix.source.clone();
    let edit_again = move |app: &mut App| open_editor(app, source, line, true);
    overlays::propose(
        app,
        Proposal {
            title: format!("{} {}", if fix.is_undo { "Undo the fix of" } else { "Fix" }, fix.source.title()),
            question,
            diff: review.diff.clone(),
            view: DiffView::default(),
            edit_again: if fix.is_undo { None } else { Some(Box::new(edit_again)) },
            yes: Box::new(move |app| apply(app, review, chosen, ends_run)),
            no: Box::new(move |app| not_written(app, &fix, "Nothing was written.")),
        },
    );
}

/// Only a run that the question has named is ended.
fn apply(app: &mut App, review: Review, transport: Option<String>, ends_run: bool) {
    let fix = review.fix.clone();
    let file: Option<PathBuf> = fix.file.clone();
    app.cx().say("Writing and activating…");
    app.try_spawn(
        |engine| async move {
            if ends_run {
                let with_file = |error: Error| Error {
                    message: format!("{error} {}", file.as_deref().map(kept_in).unwrap_or_default()),
                    ..error
                };
                engine.finish_runs().await.map_err(with_file)?;
            }
            engine.apply(review, transport.as_deref()).await
        },
        |app, outcome| show_outcome(app, fix, outcome),
    );
}

fn show_outcome(app: &mut App, fix: Fix, outcome: Outcome) {
    app.catch_up();
    history::return_to_present(app);
    let Some(problem) = outcome.problem else {
        app.get_mut::<OriginPane>().clear();
        app.focus_on(PaneId::Source);
        app.get_mut::<Focus>().show_tab(PaneId::Server);
        app.cx().say(format!("{} is active.", fix.source.title()));
        if app.cx().state.launch.last().is_some() {
            running::run_again(app, Occasion::Repeat);
        }
        return;
    };
    app.cx().complain(problem);
    if app.get::<Overlays>().is_typing() {
        return;
    }
    let mut choices = error_choices(&outcome.messages, &fix.source, fix.file.is_some());
    let put_back = move |app: &mut App| undo_in(app, Some(fix.source.clone()));
    choices.push(Choice::new("Put the old text back".into(), ":undo_fix does so later too".into(), put_back));
    overlays::pick(app, Picker::new("Not activated", choices));
}
