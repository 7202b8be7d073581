//! The actions that find and open objects.

use std::time::Duration;

use super::TypeAhead;
use super::type_ahead::{expect_text, when_open};
use crate::engine::{Engine, Kind, Object, Place, Result, SourceUri};
use crate::tui::app::App;
use crate::tui::overlays::{self, Choice, Overlays, Picker, PickerId};
use crate::tui::panes::{ObjectsPane, PaneId, SourcePane, kind_name};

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
    app.try_spawn(|engine| async move { engine.resolve(&name, None).await }, act);
}

/// Acts on a place's source and line. A place may name a method, whose line has to be looked up.
pub fn with_line_of(app: &mut App, place: Place, act: impl FnOnce(&mut App, SourceUri, Option<u32>) + Send + 'static) {
    let source = place.source.clone();
    app.spawn(|engine| async move { engine.line_of(&place).await }, |app, line| act(app, source, line));
}

/// Shows a source because the person has asked for it.
pub fn visit(app: &mut App, source: SourceUri, line: Option<u32>) {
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
    let picker = Picker::new("Open", object_choices(app)).with_search(search_for_picker).or_typed(open_named);
    overlays::pick(app, picker);
}

fn object_choices(app: &App) -> Vec<Choice> {
    let choice = |object: &Object| {
        let detail = format!("{}  {}", kind_name(object), object.description);
        let object = object.clone();
        Choice::new(object.name.clone(), detail, move |app| open_object(app, &object, None))
    };
    app.get::<ObjectsPane>().known().map(choice).collect()
}

fn search_for_picker(app: &mut App, id: PickerId, text: &str) {
    let engine = app.cx().engine.clone();
    let mailbox = app.cx().mailbox();
    let text = text.to_owned();
    let Some(picker) = app.get_mut::<Overlays>().picker(id) else { return };
    picker.await_choices(async move {
        tokio::time::sleep(TYPING_PAUSE).await;
        let found = search(&engine, with_line(&text).0).await;
        mailbox.call(move |app| {
            if let Some(objects) = app.cx().check(found) {
                app.get_mut::<ObjectsPane>().remember(&objects);
            }
            let choices = object_choices(app);
            if let Some(picker) = app.get_mut::<Overlays>().picker(id) {
                picker.offer(choices, &text);
            }
        });
    });
}

/// Finds the objects whose name starts with the text, and then those that have it inside.
async fn search(engine: &Engine, text: &str) -> Result<Vec<Object>> {
    let inner = async {
        let is_worthwhile = text.chars().count() >= MIN_INNER_CHARACTERS && !text.contains('*');
        if is_worthwhile { engine.search(&format!("*{text}*"), None, MAX_HITS).await } else { Ok(Vec::new()) }
    };
    let (starting, inner) = tokio::try_join!(engine.search(text, None, MAX_HITS), inner)?;
    Ok(starting.into_iter().chain(inner).filter(|object| object.source().is_some() || object.is_package()).collect())
}

fn open_object(app: &mut App, object: &Object, line: Option<u32>) {
    if let Some(source) = object.source() {
        return visit(app, source, line);
    }
    app.update(|objects: &mut ObjectsPane, cx| objects.add_package(cx, &object.name));
    app.focus_on(PaneId::Objects);
}

/// Opens `OBJECT[:LINE]`. If there is no such object, the `similar` choice is taken in its place.
pub fn open_named(app: &mut App, text: &str, similar: Option<Choice>) {
    let (name, line) = with_line(text.trim());
    let look_up = app.get_mut::<SourcePane>().begin_look_up(name);
    let name = name.trim().to_owned();
    app.focus_on(PaneId::Source);
    app.spawn(
        |engine| find_object(engine, name),
        move |app, found| {
            if !app.get_mut::<SourcePane>().end_look_up(look_up) {
                return;
            }
            match (found, similar) {
                (Ok(object), _) => open_object(app, &object, line),
                (Err(error), Some(similar)) if error.kind == Kind::NotFound => similar.select(app),
                (Err(error), _) => {
                    app.get_mut::<TypeAhead>().clear();
                    app.cx().fail(error);
                }
            }
        },
    );
}

/// Finds the object of this name, or else the one object that has it in its name.
async fn find_object(engine: Engine, name: String) -> Result<Object> {
    let not_found = match engine.resolve(&name, None).await {
        Ok(source) => return Ok(Object { uri: source.into(), ..Object::default() }),
        Err(error) if error.kind == Kind::NotFound => error,
        Err(error) => return Err(error),
    };
    // If the search fails as well, the first error says more about the name.
    let mut found = search(&engine, &name).await.unwrap_or_default();
    found.sort_by_key(|object| (!object.name.eq_ignore_ascii_case(&name), object.uri.clone()));
    found.dedup();
    match found.first() {
        Some(first) if found.len() == 1 || first.name.eq_ignore_ascii_case(&name) => Ok(first.clone()),
        _ => Err(not_found),
    }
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
        overlays::pick(app, Picker::new("Methods", choices));
    });
    expect_text(app);
}

pub fn reload(app: &mut App) {
    app.cx().engine.forget_sources();
    app.update(ObjectsPane::reload);
    if app.cx().state.run().is_some() {
        app.cx().say("The held run keeps the source that it started with. Edits show when it has ended.");
    }
}
