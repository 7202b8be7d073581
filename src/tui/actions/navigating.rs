//! The actions on names: definition, usages, implementations and descriptions, and searching sources.

use super::inquiry::inquire;
use super::opening::with_line_of;
use super::type_ahead::{expect_text, when_open};
use crate::engine::{Description, Location, Locations, Mention, SourceUri, Subject};
use crate::tui::app::App;
use crate::tui::grid::Grids;
use crate::tui::layout::Focus;
use crate::tui::overlays::{self, Choice, Form, Overlays, Picker, Section};
use crate::tui::panes::{PaneId, PlacesPane, SourcePane};
use crate::tui::prompts::Input;
use crate::tui::text;

/// Acts on the name under the cursor. A name that is typed is looked for in the cursor's line first.
fn with_subject(app: &mut App, typed: &str, act: impl FnOnce(&mut App, Subject) + Send + 'static) {
    let typed = typed.to_owned();
    if !typed.is_empty() && !app.get::<SourcePane>().expects_source() {
        return act(app, Subject::Named(typed, None));
    }
    when_open(app, move |app, uri| {
        let pane = app.get::<SourcePane>();
        let mention = if typed.is_empty() {
            pane.name_under_cursor()
        } else {
            pane.source().and_then(|source| Mention::in_line(source, pane.line(), &typed))
        };
        match mention {
            Some(mention) => act(app, Subject::Mention(mention)),
            None if typed.is_empty() => app.cx().say("There is no name on this line."),
            None => act(app, Subject::Named(typed, Some(uri))),
        }
    });
}

pub fn definition(app: &mut App, name: &str) {
    with_subject(app, name, |app, subject| {
        let title = format!("Implementations of {subject}");
        inquire(
            app,
            format!("the definition of {subject}"),
            |engine, progress| async move { engine.repository().definition(&subject, &progress).await },
            |app, found| go_or_choose(app, title, found),
        );
    });
}

pub fn implementations(app: &mut App, name: &str) {
    with_subject(app, name, |app, subject| {
        let name = subject.to_string();
        inquire(
            app,
            format!("the implementations of {name}"),
            |engine, progress| async move { engine.repository().implementations(&subject, &progress).await },
            move |app, found| list(app, "Classes", "implementation", &format!("of {name}"), found),
        );
    });
}

pub fn usages(app: &mut App, name: &str) {
    with_subject(app, name, |app, subject| {
        let name = subject.to_string();
        inquire(
            app,
            format!("the usages of {name}"),
            |engine, progress| async move { engine.repository().usages(&subject, &progress).await },
            move |app, found| list(app, "Usages", "usage", &format!("of {name}"), found),
        );
    });
}

/// Takes `TEXT [in PACKAGE]`. A text in quotes may itself end like that.
pub fn grep(app: &mut App, argument: &str) {
    if argument.is_empty() {
        let offer = app.get::<SourcePane>().name_under_cursor().map(|name| name.word().to_lowercase());
        overlays::ask(app, Form::prompt("Search for TEXT [in PACKAGE]", grep).taking(Input::Grep).offering(offer));
        return expect_text(app);
    }

    match split_package(argument) {
        (sought, Some(package)) => grep_package(app, sought, package),
        (sought, None) => when_open(app, move |app, uri| grep_object(app, sought, uri)),
    }
}

fn grep_package(app: &mut App, sought: String, package: String) {
    let subject = format!("`{sought}` in {package}");
    let of_what = format!("with {subject}");
    inquire(
        app,
        subject,
        |engine, progress| async move { engine.repository().grep_package(&sought, &package, &progress).await },
        move |app, found| list(app, "Found", "line", &of_what, found),
    );
}

fn grep_object(app: &mut App, sought: String, uri: SourceUri) {
    // A search is about the object as it is now, and not as it is shown.
    app.cx().engine.forget_sources();

    let subject = format!("`{sought}` in {}", uri.name());
    let of_what = format!("with {subject}");
    inquire(
        app,
        subject,
        |engine, progress| async move { engine.repository().grep_object(&sought, &uri, &progress).await },
        move |app, found| list(app, "Found", "line", &of_what, found),
    );
}

/// Splits `TEXT [in PACKAGE]`.
fn split_package(argument: &str) -> (String, Option<String>) {
    let (before, package) = argument.trim().rsplit_once(' ').unwrap_or_default();
    match before.trim_end().rsplit_once(' ') {
        Some((sought, word)) if word.eq_ignore_ascii_case("in") && !package.ends_with('"') => {
            (unquoted(sought), Some(package.to_uppercase()))
        }
        _ => (unquoted(argument), None),
    }
}

fn unquoted(text: &str) -> String {
    let text = text.trim();
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text).to_owned()
}

/// Shows what was found in the Places pane, under a heading such as "3 usages of MV_TOTAL."
fn list(app: &mut App, title: &'static str, noun: &str, of_what: &str, found: Locations) {
    let heading = format!("{} {of_what}.", text::counted(found.all.len() as u64, noun));
    if found.all.is_empty() {
        return app.cx().say(format!("{heading} {}", found.note.unwrap_or_default()));
    }
    if let Some(note) = &found.note {
        app.cx().say(note);
    }

    app.get_mut::<PlacesPane>().show(title, heading, found);
    // An answer that comes late must not take the keys from a prompt, or close a grid.
    if app.get::<Overlays>().is_typing() || app.get::<Grids>().has_focus() {
        app.get_mut::<Focus>().show_tab(PaneId::Places);
    } else {
        app.focus_on(PaneId::Places);
    }
}

pub fn go_or_choose(app: &mut App, title: String, Locations { mut all, note }: Locations) {
    if all.len() > 1 && app.get::<Overlays>().is_typing() {
        return list(app, "Classes", "implementation", "to choose from", Locations { all, note });
    }
    if all.len() > 1 {
        overlays::pick(app, Picker::new(title, all.into_iter().map(choice).collect()));
    } else if let Some(only) = all.pop() {
        jump_to(app, only);
    }
    if let Some(note) = note {
        app.cx().say(note);
    }
}

fn choice(location: Location) -> Choice {
    let procedure = location.procedure.as_deref().unwrap_or_default();
    let (class, detail) = match procedure.split_once("=>") {
        Some((local_class, _)) => (local_class, format!("local in {}", location.object)),
        None => (location.object.as_str(), String::new()),
    };
    let detail = if location.is_live { format!("the live object  {detail}") } else { detail };
    Choice::new(class.into(), detail, move |app| jump_to(app, location.clone()))
}

/// What has no source, such as a data element, is described instead.
pub fn jump_to(app: &mut App, location: Location) {
    let Some(place) = location.place else { return describe_subject(app, Subject::Named(location.object, None)) };
    with_line_of(app, place, move |app, source, line| {
        app.focus_on(PaneId::Source);
        app.get_mut::<SourcePane>().jump(source, line, location.column);
    });
}

pub fn describe(app: &mut App, name: &str) {
    with_subject(app, name, describe_subject);
}

pub fn describe_subject(app: &mut App, subject: Subject) {
    inquire(
        app,
        format!("the description of {subject}"),
        |engine, progress| async move { engine.repository().describe(&subject, &progress).await },
        |app, description| overlays::view(app, description.name.clone(), sections(&description)),
    );
}

fn sections(description: &Description) -> Vec<Section> {
    let mut sections = vec![("Type", description.type_text.clone())];
    sections.extend(description.label.clone().map(|label| ("Label", label)));
    sections.extend(description.text.clone().map(|text| ("Text", text)));

    let has_keys = description.fields.iter().any(|field| field.is_key);
    let mut fields = Vec::new();
    for field in &description.fields {
        let key = if field.is_key { "key " } else { "    " };
        let name = format!("{}{}", if has_keys { key } else { "" }, field.name);
        fields.push(vec![name, field.type_text.clone(), field.label.clone().unwrap_or_default()]);
    }

    let heading = match &*description.type_text {
        "method" | "procedure" | "event" => "Parameters",
        "class" | "interface" => "Members",
        _ => "Fields",
    };
    sections.push((heading, text::columns(&fields)));

    let values: Vec<_> = description.values.iter().map(|fixed| vec![fixed.range_text(), fixed.text.clone()]).collect();
    let heading = if description.type_text == "message class" { "Messages" } else { "Fixed values" };
    sections.push((heading, text::columns(&values)));

    sections.extend(description.note.clone().map(|note| ("", note)));
    sections.retain(|(_, text)| !text.is_empty());
    sections
}
