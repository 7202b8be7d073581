//! The actions that find and open objects.

use std::time::Duration;

use super::type_ahead::{expect_text, when_open};
use super::{TypeAhead, navigating};
use crate::engine::{Engine, Kind, Locations, Object, Place, Result, SourceUri, Subject};
use crate::tui::app::App;
use crate::tui::overlays::{self, Choice, Overlays, Picker, PickerId};
use crate::tui::panes::{ObjectsPane, PaneId, SourcePane, kind_name};
use crate::tui::prompts::Input;

/// A search waits this long, so that a name typed at speed is searched for once.
const TYPING_PAUSE: Duration = Duration::from_millis(80);
const MAX_HITS: usize = 50;
/// A search for a shorter text inside names would find half the system.
const MIN_INNER_CHARACTERS: usize = 3;

/// Splits `OBJECT:LINE`.
pub fn with_line(text: &str) -> (&str, Option<u32>) {
    if let Some((name, line)) = text.rsplit_once(':')
        && let Ok(line) = line.trim().parse()
    {
        return (name, Some(line));
    }
    (text, Place::parse(text).and_then(|place| place.line()))
}

/// Acts on the source of the named object, or with no name on the open source.
pub fn with_object(app: &mut App, name: &str, act: impl FnOnce(&mut App, SourceUri) + Send + 'static) {
    if name.is_empty() {
        return when_open(app, act);
    }
    let name = name.to_owned();
    app.try_spawn(|engine| async move { engine.repository().resolve(&name, None).await }, act);
}

/// Acts on a place's source and line. A place may name a method, whose line has to be looked up.
pub fn with_line_of(app: &mut App, place: Place, act: impl FnOnce(&mut App, SourceUri, Option<u32>) + Send + 'static) {
    let source = place.source.clone();
    app.spawn(|engine| async move { engine.repository().line_of(&place).await }, |app, line| act(app, source, line));
}

/// Shows a source because the person has asked for it.
pub fn visit(app: &mut App, source: SourceUri, line: Option<u32>) {
    app.cx().engine.repository().begin_question(None);
    app.focus_on(PaneId::Source);
    app.get_mut::<SourcePane>().visit(source, line);
}

pub fn visit_place(app: &mut App, place: Place) {
    with_line_of(app, place, visit);
}

pub fn open(app: &mut App, name: &str) {
    if !name.is_empty() {
        return open_named(app, name, None);
    }
    let picker = Picker::new("Open", object_choices(app))
        .with_search(search_for_picker)
        .or_typed(open_named)
        .taking(Input::Object);
    overlays::pick(app, picker);
}

fn object_choices(app: &App) -> Vec<Choice> {
    let mut choices = Vec::new();
    for object in app.get::<ObjectsPane>().known().cloned() {
        let detail = format!("{}  {}", kind_name(&object), object.description);
        choices.push(Choice::new(object.name.clone(), detail, move |app| open_object(app, &object, None)));
    }
    choices
}

fn search_for_picker(app: &mut App, id: PickerId, text: &str) {
    let engine = app.cx().engine.clone();
    let mailbox = app.cx().mailbox();
    let text = text.to_owned();
    let Some(picker) = app.get_mut::<Overlays>().picker(id) else { return };

    picker.await_choices(async move {
        tokio::time::sleep(TYPING_PAUSE).await;
        let found = search(&engine, with_line(&text).0).await;
        mailbox.call(move |app| offer_found(app, id, &text, found));
    });
}

/// Adds what a search has found to the known objects, and offers them all if the picker is still open.
fn offer_found(app: &mut App, id: PickerId, text: &str, found: Result<Vec<Object>>) {
    if let Some(mut objects) = app.cx().check(found) {
        objects.retain(can_be_opened);
        app.get_mut::<ObjectsPane>().remember(&objects);
    }

    let choices = object_choices(app);
    if let Some(picker) = app.get_mut::<Overlays>().picker(id) {
        picker.offer(choices, text);
    }
}

/// Finds the objects whose name starts with the text, and then those that have it inside.
async fn search(engine: &Engine, text: &str) -> Result<Vec<Object>> {
    let inner = async {
        let is_worthwhile = text.chars().count() >= MIN_INNER_CHARACTERS && !text.contains('*');
        if is_worthwhile {
            engine.repository().search(&format!("*{text}*"), None, MAX_HITS).await
        } else {
            Ok(Vec::new())
        }
    };
    let (starting, inner) = tokio::try_join!(engine.repository().search(text, None, MAX_HITS), inner)?;
    Ok(starting.into_iter().chain(inner).collect())
}

fn can_be_opened(object: &Object) -> bool {
    object.source().is_some() || object.is_package()
}

fn open_object(app: &mut App, object: &Object, line: Option<u32>) {
    if let Some(source) = object.source() {
        return visit(app, source, line);
    }
    app.update(|objects: &mut ObjectsPane, cx| objects.add_package(cx, &object.name));
    app.focus_on(PaneId::Objects);
}

/// Opens `OBJECT[:LINE]`, or anything else that `Engine::locate` takes. If there is no such thing,
/// the `similar` choice is taken in its place.
pub fn open_named(app: &mut App, text: &str, similar: Option<Choice>) {
    let (name, line) = with_line(text.trim());
    let look_up = app.get_mut::<SourcePane>().begin_look_up(name);
    let name = name.trim().to_owned();
    app.focus_on(PaneId::Source);

    let near = app.get::<SourcePane>().uri().cloned();
    app.spawn(
        |engine| find(engine, name, near),
        move |app, found| {
            if !app.get_mut::<SourcePane>().end_look_up(look_up) {
                return;
            }
            match (found, similar) {
                (Ok(Found::Object(object)), _) => open_object(app, &object, line),
                (Ok(Found::Place(found)), _) => open_place(app, found, line),
                (Ok(Found::WithoutSource(name)), _) => navigating::describe_subject(app, Subject::Named(name, None)),
                (Err(error), Some(similar)) if error.kind == Kind::NotFound => similar.select(app),
                (Err(error), _) => {
                    app.get_mut::<TypeAhead>().clear();
                    app.cx().fail(error);
                }
            }
        },
    );
}

fn open_place(app: &mut App, found: Locations, line: Option<u32>) {
    if let Some(note) = found.note {
        app.cx().say(note);
    }
    let Some(location) = found.all.into_iter().next() else { return };
    match location.place {
        Some(Place { source, position: None }) => visit(app, source, line),
        _ => navigating::jump_to(app, location),
    }
}

enum Found {
    Place(Locations),
    Object(Object),
    /// The name of a data element, a domain or a message class.
    WithoutSource(String),
}

/// Finds what has this name, or else the one object that has it in its name.
async fn find(engine: Engine, name: String, near: Option<SourceUri>) -> Result<Found> {
    let not_found = match engine.repository().locate(&name, near.as_ref()).await {
        Ok(found) => return Ok(Found::Place(found)),
        Err(error) if error.kind == Kind::NotFound && !name.contains(['>', '?']) && name.len() < 60 => error,
        Err(error) => return Err(error),
    };

    // If the search fails as well, the first error says more about the name.
    let mut found = search(&engine, &name).await.unwrap_or_default();
    let has_name = |object: &Object| object.name.eq_ignore_ascii_case(&name);
    let exact_without_source = found.iter().find(|object| has_name(object) && !can_be_opened(object)).cloned();
    found.retain(can_be_opened);
    found.sort_by_key(|object| (!has_name(object), object.uri.clone()));
    found.dedup();

    match (found.first(), exact_without_source) {
        (Some(first), _) if has_name(first) => Ok(Found::Object(first.clone())),
        (_, Some(exact)) if is_described(&exact) => Ok(Found::WithoutSource(name)),
        (Some(first), None) if found.len() == 1 => Ok(Found::Object(first.clone())),
        _ => Err(not_found),
    }
}

/// Whether it is a data element, a domain or a message class. These have no source, and a description is shown.
fn is_described(object: &Object) -> bool {
    matches!(&*object.kind, "DTEL/DE" | "DOMA/DD" | "MSAG/N")
}

pub fn list_methods(app: &mut App) {
    when_open(app, |app, uri| {
        let Some(source) = app.get::<SourcePane>().source() else { return };
        let mut choices = Vec::new();
        for procedure in &source.procedures {
            let line = procedure.first_line;
            let class = procedure.class.as_deref().filter(|class| *class != uri.name()).unwrap_or_default();
            let uri = uri.clone();
            let go_there = move |app: &mut App| visit(app, uri.clone(), Some(line));
            choices.push(Choice::new(procedure.name.clone(), format!("{line}  {class}"), go_there));
        }
        overlays::pick(app, Picker::new("Methods", choices).taking(Input::Name));
    });
    expect_text(app);
}

pub fn reload(app: &mut App) {
    app.cx().engine.forget_sources();
    app.cx().engine.repository().forget_answers();
    app.update(ObjectsPane::reload);
    if app.cx().state.run().is_some() {
        app.cx().say("The held run keeps the source that it started with. Edits show when it has ended.");
    }
}
