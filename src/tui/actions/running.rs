//! The actions that start, move and end runs.

use std::path::PathBuf;

use super::history;
use super::opening::with_object;
use crate::abap::names::without_interface;
use crate::config::typed_path;
use crate::engine::{Engine, Error, HttpCall, Kind, Launch, Occasion, Risk, SourceUri, Step, StopId, Test};
use crate::tui::app::App;
use crate::tui::overlays::{self, Form};
use crate::tui::panes::{SourcePane, StackPane};
use crate::tui::prompts::Input;
use crate::tui::text;

/// Calls `run` with the handle to launch by, after a question if this launch needs one.
pub fn after_consent(
    app: &mut App,
    launch: &Launch,
    occasion: Occasion,
    run: impl FnOnce(&mut App, Engine) + Send + 'static,
) {
    let engine = app.cx().engine.clone();
    match engine.question_before(launch, occasion) {
        Some(question) => overlays::confirm(app, "Run", question, move |app| run(app, engine.agreed())),
        None => run(app, engine),
    }
}

pub fn start(app: &mut App, launch: Launch) {
    start_on(app, launch, Occasion::Asked);
}

fn start_on(app: &mut App, launch: Launch, occasion: Occasion) {
    after_consent(app, &launch.clone(), occasion, |app, engine| launch_by(app, engine, launch));
}

fn launch_by(app: &mut App, engine: Engine, launch: Launch) {
    history::return_to_present(app);
    let again = (engine.clone(), launch.clone());
    app.spawn(
        |_| async move { engine.launch(launch).await },
        |app, outcome| match outcome {
            Ok(()) => {}
            Err(error) if error.kind == Kind::Conflict => offer_take_over(app, &error, Some(again)),
            Err(error) => app.cx().fail(error),
        },
    );
}

pub fn run_tests(app: &mut App, typed: &str) {
    with_tests(app, typed, start);
}

/// Takes `[OBJECT or PACKAGE] [RISK LEVEL]`.
pub fn with_tests(app: &mut App, typed: &str, act: fn(&mut App, Launch)) {
    let (name, last_word) = typed.rsplit_once(' ').unwrap_or(("", typed));
    let (name, risk) = match Risk::named(last_word) {
        Some(risk) => (name.trim().to_owned(), risk),
        None => (typed.to_owned(), Risk::Harmless),
    };

    if name.is_empty() {
        return with_object(app, "", move |app, uri| act(app, Launch::tests(&uri).up_to(risk)));
    }
    app.try_spawn(|engine| async move { Ok(engine.tests_named(&name).await?.up_to(risk)) }, act);
}

pub fn debug_test(app: &mut App, test: Test) {
    match test.start {
        Some(place) if !test.method.is_empty() => app.try_spawn(
            |engine| async move { engine.find_test(&place.source, Some(&test.class), &test.method).await },
            start,
        ),
        _ => app.cx().say("SAP does not say where this starts. Set a breakpoint in it, and run the tests again."),
    }
}

pub fn run_http(app: &mut App, path: &str) {
    if path.is_empty() {
        overlays::ask(app, Form::prompt("GET", run_http).taking(Input::Path));
    } else if let Some(launch) = app.cx().check(Launch::http(path)) {
        start(app, launch);
    }
}

/// Takes `PATH FILE`.
pub fn post(app: &mut App, typed: &str) {
    match split_path(typed) {
        ("", _) => overlays::ask(app, Form::prompt("POST PATH FILE", post).taking(Input::Post)),
        (_, "") => app.cx().complain("Name the file that holds the body too: :post PATH FILE. Nothing was sent."),
        (path, file) => offer_post(app, path.into(), typed_path(file)),
    }
}

/// Splits at the first blank outside quotes, since an OData key may hold one.
pub fn split_path(typed: &str) -> (&str, &str) {
    let mut is_quoted = false;
    for (at, character) in typed.char_indices() {
        match character {
            '\'' => is_quoted = !is_quoted,
            ' ' if !is_quoted => return (&typed[..at], typed[at..].trim_start()),
            _ => {}
        }
    }
    (typed, "")
}

/// Reads the file, and sends what has been read if the person says yes.
fn offer_post(app: &mut App, path: String, file: PathBuf) {
    app.jobs().spawn_local(
        move || HttpCall::post(&path, &file),
        |app, call| {
            let Some(call) = app.cx().check(call) else { return };
            let Some(question) = question_before_post(app, &call) else { return };
            overlays::confirm(app, "POST", question, |app| {
                launch_by(app, app.cx().engine.agreed(), Launch::Http(call));
            });
        },
    );
}

fn question_before_post(app: &App, call: &HttpCall) -> Option<String> {
    let body = call.body()?;
    let system = &app.cx().state.system;
    Some(format!(
        "Send this to {}{}, client {}? It may change data there.\n\n{call}\n{}\n{}, {}",
        if system.is_production { "the production system " } else { "" },
        system.name,
        system.client,
        body.file.display(),
        text::counted(body.text.len() as u64, "byte"),
        body.media_type,
    ))
}

pub fn rerun(app: &mut App) {
    run_again(app, Occasion::Asked);
}

pub fn run_again(app: &mut App, occasion: Occasion) {
    let cx = app.cx();
    match cx.state.launch.last() {
        Some(Launch::Http(call)) if let Some(body) = call.body() => {
            offer_post(app, call.path().into(), body.file.clone());
        }
        Some(launch) => start_on(app, launch.clone(), occasion),
        None => cx.say(format!("Nothing has been run yet. Press {} to run this object.", cx.keymap.label("run"))),
    }
}

pub fn toggle_listening(app: &mut App) {
    if app.cx().state.listener.is_on() {
        return app.cx().order(|engine| async move { engine.stop_listening().await });
    }
    app.try_spawn(
        |engine| async move { engine.listen(false).await },
        |app, ()| {
            let state = &app.cx().state;
            app.cx().say(format!(
                "Listening for {} in client {}: HTTP, OData, RFC and ADT runs stop here. Desktop SAP GUI needs a step, which {} gives.",
                state.listener.identity().subject(),
                state.system.client,
                app.cx().keymap.label("why")
            ));
        },
    );
}

/// Asks whether to displace the other debugger. If so, the launch that was refused is tried again.
pub fn offer_take_over(app: &mut App, conflict: &Error, refused: Option<(Engine, Launch)>) {
    let question = format!(
        "{}\n\nTake over? The other debugger stops listening, and its breakpoints are replaced.",
        conflict.message
    );
    overlays::confirm(app, "Another debugger", question, |app| {
        app.try_spawn(
            |engine| async move { engine.listen(true).await },
            |app, ()| {
                if let Some((engine, launch)) = refused {
                    launch_by(app, engine, launch);
                }
            },
        );
    });
}

/// A step that is asked for while the run moves is dropped, never queued.
pub fn step(app: &mut App, step: Step) {
    let cx = app.cx();
    if cx.state.system.is_replay && matches!(step, Step::Into | Step::Over) {
        return history::travel(app, 1);
    }
    if cx.state.run().is_some_and(|run| run.is_moving) {
        return;
    }
    let Some(at) = cx.require_at() else { return };
    cx.order(|engine| async move { engine.step(step, at.stop).await });
}

/// With no name typed, it is the call of the present statement that the cursor has been put on, if there is one.
pub fn step_into(app: &mut App, typed: &str) {
    let name = if typed.is_empty() { call_under_cursor(app) } else { Some(typed.to_owned()) };
    match name {
        Some(name) => skip(app, |engine, stop| async move { engine.step_into_call(&name, stop).await }),
        None => step(app, Step::Into),
    }
}

fn call_under_cursor(app: &App) -> Option<String> {
    let mention = app.get::<SourcePane>().placed_name().filter(|mention| mention.name.last().is_call)?;
    let top = app.cx().state.stop()?.top().clone();
    let statement =
        mention.source.statement_at(top.line).filter(|_| top.source.as_ref() == Some(&mention.source.uri))?;

    let name = without_interface(mention.word());
    let is_called = statement.flow().calls.iter().any(|call| call.name == name && !call.may_be_built_in());
    (statement.covers(mention.line()) && is_called).then(|| name.into())
}

pub fn step_own(app: &mut App) {
    skip(app, |engine, stop| async move { engine.step_to_own_code(stop).await });
}

fn skip<Job>(app: &mut App, job: impl FnOnce(Engine, StopId) -> Job)
where
    Job: Future<Output = Result<Option<String>, Error>> + Send + 'static,
{
    if app.cx().state.run().is_some_and(|run| run.is_moving) {
        return;
    }
    let Some(at) = app.cx().require_at() else { return };
    app.try_spawn(
        |engine| job(engine, at.stop),
        |app, remark| {
            if let Some(remark) = remark {
                app.cx().complain(remark);
            }
        },
    );
}

/// Gives the open source, with the line that was typed or else the cursor's.
fn target_line(app: &App, typed: &str) -> Option<(SourceUri, u32)> {
    let source = app.get::<SourcePane>();
    let line = if typed.is_empty() {
        source.line()
    } else if let Ok(line @ 1..) = typed.parse() {
        line
    } else {
        app.cx().complain(format!("`{typed}` is not a line number."));
        return None;
    };
    Some((source.uri()?.clone(), line))
}

pub fn run_to_line(app: &mut App, typed: &str) {
    if let Some((source, line)) = target_line(app, typed) {
        step(app, Step::RunTo(source, line));
    }
}

pub fn jump(app: &mut App, typed: &str) {
    let Some(at) = app.cx().require_at() else { return };
    let Some((source, line)) = target_line(app, typed) else { return };
    let question =
        format!("Jump to line {line}? Code in between is skipped or repeated, which can leave data inconsistent.");
    overlays::confirm(app, "Jump", question, move |app| {
        app.cx().order(|engine| async move { engine.step(Step::JumpTo(source, line), at.stop).await });
    });
}

pub fn release(app: &App) {
    app.cx().order(|engine| async move { engine.release().await });
}

pub fn terminate(app: &mut App) {
    let Some(at) = app.cx().require_at() else { return };
    let question = "Terminate the run? Whatever it has not committed is rolled back.".into();
    overlays::confirm(app, "Terminate", question, move |app| {
        app.cx().order(|engine| async move { engine.terminate(at.stop).await });
    });
}

pub fn show_frame(app: &mut App, index: usize) {
    let Some(frame) = app.cx().stop().and_then(|stop| stop.frames.get(index)).cloned() else { return };
    app.set_frame(index);
    let Some(source) = frame.source.clone() else {
        return app.cx().say(format!("{} of {} has no ABAP source to show.", frame.procedure, frame.object()));
    };
    app.spawn(
        |engine| async move { engine.located(&frame).await.line },
        |app, line| app.get_mut::<SourcePane>().show(source, Some(line)),
    );
}

/// Shows the next frame that the Stack pane lists, towards the caller or away from it.
pub fn change_frame(app: &mut App, outward: bool) {
    let cx = app.cx();
    let Some(stop) = cx.stop() else { return say_why_no_stop(app) };

    let is_listed = |index: &usize| app.get::<StackPane>().lists(cx, stop, *index);
    let depth = stop.frames.len();
    let next = if outward { (cx.frame + 1..depth).find(is_listed) } else { (0..cx.frame.min(depth)).rfind(is_listed) };
    match next {
        Some(index) => show_frame(app, index),
        None if !outward => cx.say("This is the innermost frame."),
        None if cx.frame + 1 < depth => cx.say("Only framework frames are left. Unfold them in the Stack pane."),
        None => cx.say("This is the outermost frame."),
    }
}

fn say_why_no_stop(app: &App) {
    app.cx().require_at();
}

pub fn next_run(app: &App) {
    let cx = app.cx();
    if let [_, .., last] = &cx.state.runs[..] {
        cx.check(cx.engine.show_run(last.id));
    } else {
        cx.say("No other run is waiting.");
    }
}

pub fn keep_only(app: &App) {
    let Some(run) = app.cx().state.run().map(|run| run.id) else { return say_why_no_stop(app) };
    app.cx().order(|engine| async move { engine.keep_only(run).await });
}
