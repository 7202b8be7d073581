//! From F4 to the repeated run: the editor, the check, the question, and what has come of it.

use std::time::{Duration, Instant};

use super::{history, opening, running, type_ahead::when_open};
use crate::clock;
use crate::engine::{
    Applied, Edit, Error, Fix, FixState, Kind, Message, Occasion, Outcome, Review, Severity, SourceUri, Transports,
};
use crate::tui::app::App;
use crate::tui::editor;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Choice, DiffView, Overlays, Picker, Proposal};
use crate::tui::panes::{OriginPane, PaneId, Selection, SourcePane};

const MAX_NAMED_WARNINGS: usize = 3;
/// An editor that returns sooner has probably left its window open.
const AT_ONCE: Duration = Duration::from_secs(2);
const WERE_TYPING: &str = "You were typing, so the fix was not offered.";

/// Edits the statement that is selected in an origin or a measurement, or else the cursor's line.
pub fn fix(app: &mut App) {
    if let Some(Selection::Line(source, line)) = app.selection() {
        return begin(app, source, line, Vec::new());
    }
    let in_origin = app.get::<OriginPane>().selected_place(app.cx());
    match in_origin {
        Some((source, line)) if app.focused() == PaneId::Origin => begin(app, source, line, Vec::new()),
        _ => when_open(app, |app, source| begin(app, source, app.get::<SourcePane>().line(), Vec::new())),
    }
}

/// Opens the editor on the test include, with a new test at its end. Where no source can take it, it is only shown.
pub fn as_test(app: &mut App) {
    let Some(at) = app.cx().shown_at() else {
        return app.cx().say("A test repeats the call that a stop is in. Stop in one, or choose one with :calls.");
    };
    app.try_spawn(
        |engine| async move {
            let draft = engine.as_test(at).await?;
            let edit = match &draft.source {
                Some(source) => {
                    engine.edit_with_addition(source, draft.text.clone()).await.map_err(|error| error.message)
                }
                None => Err("It belongs in a test include of this procedure's program.".into()),
            };
            Ok((draft, edit))
        },
        |app, (draft, edit)| match edit {
            Ok((edit, lines)) => open_editor(app, edit, lines + draft.expectation_line, Vec::new()),
            Err(reason) => {
                overlays::view(app, "A test of this call", vec![("", draft.text)]);
                app.cx().complain(reason);
            }
        },
    );
}

/// `others` are edits of the same object, which are to become active together with this one.
fn begin(app: &mut App, source: SourceUri, line: u32, others: Vec<Edit>) {
    let sought = source.clone();
    app.try_spawn(
        |engine| async move { engine.unfinished_edits(&sought).await },
        move |app, unfinished| {
            if unfinished.is_empty() {
                start_anew(app, source, line, Vec::new(), others);
            } else {
                offer_unfinished(app, source, line, unfinished, others);
            }
        },
    );
}

fn offer_unfinished(app: &mut App, source: SourceUri, line: u32, unfinished: Vec<Edit>, others: Vec<Edit>) {
    let title = format!("A text for {} has not become active", source.title());
    let mut choices = Vec::new();
    for edit in unfinished.clone() {
        let saved = edit.last_saved().map(|time| clock::local(time.into(), clock::DAY_AND_MINUTE));
        let detail = format!("saved {}", saved.unwrap_or_default());
        let others = others.clone();
        choices.push(Choice::new("Go on with my text".into(), detail, move |app| {
            open_editor(app, edit.clone(), line, others.clone());
        }));
    }

    let detail = "from the active source; the file is kept under another name".into();
    let anew = move |app: &mut App| start_anew(app, source.clone(), line, unfinished.clone(), others.clone());
    choices.push(Choice::new("Start anew".into(), detail, anew));
    overlays::pick(app, Picker::new(title, choices));
}

fn start_anew(app: &mut App, source: SourceUri, line: u32, in_place_of: Vec<Edit>, others: Vec<Edit>) {
    app.try_spawn(
        |engine| async move { engine.new_edit(&source, in_place_of).await },
        move |app, (edit, kept)| {
            for file in kept {
                app.cx().engine.tell(format!("Your earlier text is kept in {}", file.display()));
            }
            open_editor(app, edit, line, others);
        },
    );
}

fn open_editor(app: &mut App, edit: Edit, line: u32, mut others: Vec<Edit>) {
    app.cx().engine.note_opened(&edit, false);
    let started = Instant::now();
    app.lend_terminal(editor::command(&edit.file, line), move |app, ending| match ending {
        Ok(status) if status.success() => {
            app.cx().engine.note_opened(&edit, started.elapsed() < AT_ONCE);
            others.retain(|other| other.source != edit.source);
            check_edits(app, [vec![edit], others].concat(), line);
        }
        ending => {
            let cause = ending.map_or_else(|error| error.to_string(), |status| status.to_string());
            app.cx().complain(format!(
                "The editor `{}` has failed ({cause}), so nothing was written. VISUAL or EDITOR names another. \
                 The text is kept in {}",
                editor::name(),
                edit.file.display()
            ));
        }
    });
}

fn check_edits(app: &mut App, edits: Vec<Edit>, line: u32) {
    app.cx().say("Checking the syntax…");
    app.try_spawn(
        |engine| async move { engine.review_edits(edits).await },
        move |app, review| match review {
            Some(review) => show_review(app, review, line),
            None => {
                let key = app.cx().keymap.label("fix");
                app.cx().say(format!(
                    "Nothing has changed. If your editor is still open, save there and press {key} again."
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
        |app, review| show_review(app, review, 1),
    );
}

fn not_written(app: &App, fix: &Fix, reason: &str) {
    app.cx().complain(fix.keeping_text(Error::new(Kind::Refused, reason)).message);
}

fn show_review(app: &mut App, review: Review, line: u32) {
    app.cx().clear_toast();
    let fix = &review.fix;
    if review.has_errors() && !app.get::<Overlays>().is_typing() {
        not_written(app, fix, "The source has errors, so it was not written.");
        let choices = error_choices(&review.messages, fix);
        return overlays::pick(app, Picker::new("Syntax errors: Enter goes to the line", choices));
    }

    let Transports::Choose(open) = &review.transports else { return propose(app, review, None, line) };
    if open.is_empty() {
        let reason = "The object needs a transport request, and you have no open one. Create one in SE09 or Eclipse.";
        return not_written(app, fix, reason);
    }
    if app.get::<Overlays>().is_typing() {
        return not_written(app, fix, WERE_TYPING);
    }

    let mut choices = Vec::new();
    for transport in open {
        let (review, number) = (review.clone(), transport.number.clone());
        let choose = move |app: &mut App| propose(app, review.clone(), Some(number.clone()), line);
        choices.push(Choice::new(transport.number.clone(), format!("{}  {}", transport.text, transport.owner), choose));
    }
    overlays::pick(app, Picker::new("Which transport request?", choices));
}

/// An error leads into the editor, also one in another include of the class, which then joins the fix.
fn error_choices(messages: &[Message], fix: &Fix) -> Vec<Choice> {
    let mut choices = Vec::new();
    for message in messages.iter().filter(|message| message.severity == Severity::Error) {
        let place = message.place.clone();
        let line = place.as_ref().and_then(|place| place.line());
        let source = place.as_ref().map_or(fix.source(), |place| &place.source).clone();

        let label = match line {
            Some(line) if source == *fix.source() && fix.parts.len() == 1 => format!("Line {line}: {}", message.text),
            Some(line) => format!("{}:{line}: {}", source.title(), message.text),
            None => message.text.clone(),
        };

        let edits = fix.edits();
        let can_join = !edits.is_empty() && source.object_uri() == fix.source().object_uri();
        choices.push(Choice::new(label, String::new(), move |app| {
            match (edits.iter().find(|edit| edit.source == source), place.clone()) {
                (Some(edit), _) => open_editor(app, edit.clone(), line.unwrap_or(1), edits.clone()),
                (None, _) if can_join => begin(app, source.clone(), line.unwrap_or(1), edits.clone()),
                (None, Some(place)) => opening::visit_place(app, place),
                (None, None) => {}
            }
        }));
    }
    choices
}

fn propose(app: &mut App, review: Review, chosen: Option<String>, line: u32) {
    let fix = review.fix.clone();
    // A letter that was meant for a prompt must not answer the question.
    if app.get::<Overlays>().is_typing() {
        return not_written(app, &fix, WERE_TYPING);
    }

    let ends_run = app.cx().state.runs.has_live_run();
    let edits = fix.edits();
    let edit_again =
        edits.first().cloned().map(|edit| Box::new(move |app: &mut App| open_editor(app, edit, line, edits)) as _);
    let proposal = Proposal {
        title: format!("{} {}", if fix.is_undo { "Undo the fix of" } else { "Fix" }, fix.title()),
        question: question(app, &review, chosen.as_deref(), ends_run),
        diff: review.diff.clone(),
        view: DiffView::default(),
        edit_again,
        yes: Box::new(move |app| apply(app, review, chosen, ends_run, line)),
        no: Box::new(move |app| not_written(app, &fix, "Nothing was written.")),
    };
    overlays::propose(app, proposal);
}

fn question(app: &App, review: &Review, chosen: Option<&str>, ends_run: bool) -> String {
    let state = &app.cx().state;
    let transport = match (&review.transports, chosen) {
        (Transports::Held(holder), _) => format!(", in {} ({}) of {}", holder.number, holder.text, holder.owner),
        (_, Some(number)) => format!(", in {number}"),
        _ => String::new(),
    };
    let mut question =
        format!("Write and activate this on {}, client {}{transport}?", state.system.name, state.system.client);

    if ends_run {
        question += " The held run is released first, and goes on to its end with the old code.";
    }
    if let Some(launch) = state.launch.last() {
        question += &match app.cx().engine.question_before(launch, Occasion::Repeat) {
            None => format!(" Then {launch} will be run again."),
            Some(_) => format!(" Then you are asked whether to run {launch} again."),
        };
    }

    for caution in review.cautions() {
        question += &format!("\n{caution}");
    }
    let warnings: Vec<_> = review.messages.iter().filter(|message| message.severity == Severity::Warning).collect();
    for warning in warnings.iter().take(MAX_NAMED_WARNINGS) {
        let line = warning.place.as_ref().and_then(|place| place.line()).map(|line| format!(" in line {line}"));
        question += &format!("\nWarning{}: {}", line.unwrap_or_default(), warning.text);
    }
    if warnings.len() > MAX_NAMED_WARNINGS {
        question += &format!("\nThe syntax check has {} warnings in all.", warnings.len());
    }
    if review.diff.is_empty() {
        question += "\nThe active text stays as it is, and replaces the inactive version.";
    }
    question
}

/// Only a run that the question has named is ended.
fn apply(app: &mut App, review: Review, transport: Option<String>, ends_run: bool, line: u32) {
    let (fix, chosen) = (review.fix.clone(), transport.clone());
    app.cx().say("Writing and activating…");
    app.try_spawn(
        |engine| async move {
            // A run that has dumped is over, and would keep its old source on the screen.
            let has_only_dumps = engine.read(|state| !state.runs.is_empty() && !state.runs.has_live_run());
            if ends_run || has_only_dumps {
                engine.finish_runs().await.map_err(|error| review.fix.keeping_text(error))?;
            }
            engine.apply(review, transport.as_deref()).await
        },
        move |app, applied| match applied {
            Applied::Written(outcome) => show_outcome(app, fix, outcome),
            Applied::AskAgain(review) => {
                app.cx().complain("Nothing was written yet: SAP's lock shows that this is a modification.");
                propose(app, *review, chosen, line);
            }
        },
    );
}

fn show_outcome(app: &mut App, fix: Fix, outcome: Outcome) {
    app.catch_up();
    history::return_to_present(app);
    let (title, problem) = match outcome.state {
        FixState::Active => return show_success(app, &fix),
        FixState::NotActive(problem) => ("Not activated", problem),
        FixState::NotKnown(problem) => ("It may or may not be active", problem),
    };

    app.cx().complain(problem);
    if app.get::<Overlays>().is_typing() {
        return;
    }
    let mut choices = error_choices(&outcome.messages, &fix);
    let put_back = move |app: &mut App| undo_in(app, Some(fix.source().clone()));
    choices.push(Choice::new("Put the old text back".into(), ":undo_fix does so later too".into(), put_back));
    overlays::pick(app, Picker::new(title, choices));
}

fn show_success(app: &mut App, fix: &Fix) {
    app.get_mut::<OriginPane>().clear();
    app.get_mut::<SourcePane>().forget_includes(fix.source());
    app.focus_on(PaneId::Source);
    app.get_mut::<Focus>().show_tab(PaneId::Server);
    app.cx().say(format!("{} is active.", fix.title()));
    if app.cx().state.launch.last().is_some() {
        running::run_again(app, Occasion::Repeat);
    }
}
