//! What has changed in the open source, as it was transported.

use super::inquiry::inquire;
use super::type_ahead::when_open;
use crate::clock;
use crate::engine::{Blame, SourceUri, Version};
use crate::tui::app::App;
use crate::tui::overlays::{self, Choice, Picker};
use crate::tui::panes::{Emphasis, Margin, Mark, SourcePane};

const BLAME: &str = "blame";

/// With a version or a transport request, shows how the active source differs from that.
pub fn versions(app: &mut App, typed: &str) {
    let typed = typed.to_owned();
    when_open(app, move |app, uri| {
        let (subject, sought) = (format!("the versions of {}", uri.title()), uri.clone());
        if typed.is_empty() {
            let listing = |engine: crate::engine::Engine, _| async move { engine.repository().versions(&sought).await };
            return inquire(app, subject, listing, move |app, all| offer(app, &uri, &all));
        }
        inquire(
            app,
            subject,
            |engine, _| async move { engine.repository().version_named(&sought, &typed).await },
            |app, older| show_difference(app, uri, older, Version::active()),
        );
    });
}

fn offer(app: &mut App, uri: &SourceUri, versions: &[Version]) {
    if versions.len() == 1 {
        return app.cx().say(format!("{} has no versions: it is local, or has never been transported.", uri.title()));
    }

    let mut choices = Vec::new();
    for (index, version) in versions.iter().enumerate() {
        let number = if version.is_active() { "active" } else { &version.number };
        let day = clock::parse(&version.time).map(|time| clock::local(time, clock::DAY)).unwrap_or_default();
        let label = format!("{number:<6} {:<10} {day:<10} {}", version.transport, version.author);

        let (uri, newer, older) = (uri.clone(), version.clone(), versions.get(index + 1).cloned());
        choices.push(Choice::new(label, version.description.clone(), move |app| match older.clone() {
            Some(older) => show_difference(app, uri.clone(), older, newer.clone()),
            None => app.cx().say(format!("{} is the first version, so all of it was new.", newer.number)),
        }));
    }
    overlays::pick(app, Picker::new(format!("{} as transported: Enter shows what changed", uri.title()), choices));
}

fn show_difference(app: &mut App, uri: SourceUri, older: Version, newer: Version) {
    let title = format!("{}: from {} to {}", uri.title(), older.name(), newer.name());
    inquire(
        app,
        "the two versions".into(),
        |engine, _| async move { engine.repository().difference(&uri, &older, &newer).await },
        |app, lines| {
            let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
            overlays::view(app, title, vec![("", if lines.is_empty() { "They do not differ.".into() } else { text })]);
        },
    );
}

pub fn toggle_blame(app: &mut App) {
    if app.get_mut::<SourcePane>().close_margin_of(BLAME) {
        return;
    }
    when_open(app, |app, uri| {
        inquire(
            app,
            format!("who changed {}", uri.title()),
            |engine, progress| async move { engine.repository().blame(&uri, &progress).await },
            |app, blame| {
                app.cx()
                    .say(blame.shortfall.clone().unwrap_or("As transported. :blame hides the margin again.".into()));
                app.get_mut::<SourcePane>().show_margin(margin_of(&blame));
            },
        );
    });
}

fn margin_of(blame: &Blame) -> Margin {
    let latest = blame.versions.iter().find(|version| !version.transport.is_empty()).map(|version| &version.transport);

    let mut marks = Vec::new();
    for line in 1..=blame.source.line_count() {
        let Some((version, _)) = blame.of_line(line) else { continue };
        let is_recent = version.is_active() || Some(&version.transport) == latest;
        let emphasis = if is_recent { Emphasis::Strong } else { Emphasis::Quiet };

        let detail = format!("{} {}", blame.label(line).unwrap_or_default(), version.description);
        marks.push((line, Mark { text: blame.short_label(line).unwrap_or_default(), emphasis, detail }));
    }
    Margin::new(BLAME).with(blame.source.uri.clone(), Some(blame.source.clone()), marks)
}
