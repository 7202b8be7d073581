//! Asking for a query, and offering the SELECT under the cursor.

use std::sync::{Arc, Weak};

use super::type_ahead::{expect_text, when_open};
use crate::abap::select::{Known, Offer, Select};
use crate::engine::{At, Source};
use crate::tui::app::App;
use crate::tui::context::Context;
use crate::tui::grid::{Grid, Grids, LastQuery, TypedQuery};
use crate::tui::overlays::{self, Form, Overlays};
use crate::tui::panes::SourcePane;
use crate::tui::prompts::Input;

pub fn open(app: &mut App, query: &str) {
    if !query.is_empty() {
        let at = app.cx().at().ok();
        send(app, query, at);
    } else if app.get::<SourcePane>().expects_source() && !app.get::<Grids>().has_focus() {
        when_open(app, |app, _| ask(app));
        expect_text(app);
    } else {
        ask(app);
    }
}

fn send(app: &mut App, text: &str, at: Option<At>) {
    let asked = TypedQuery { text: text.into(), at, line: app.get::<SourcePane>().line() };
    app.update(|grids: &mut Grids, cx| grids.open_query(cx, asked));
}

/// Opens the prompt. Gives a handle that can be upgraded for as long as the prompt is open.
fn prompt(app: &mut App, offer: Option<String>, at: Option<At>) -> Weak<Option<At>> {
    let at = Arc::new(at);
    let handle = Arc::downgrade(&at);
    let form = Form::prompt("SELECT or table", move |app, text| {
        if !text.is_empty() {
            send(app, text, *at);
        }
    });
    overlays::ask(app, form.offering(offer).taking(Input::Sql));
    handle
}

fn ask(app: &mut App) {
    let (cx, grids, pane) = (app.cx(), app.get::<Grids>(), app.get::<SourcePane>());
    let in_source = pane.source().and_then(|source| Select::at_line(source.model(), pane.line()));
    let at = match pane.source() {
        Some(source) if in_source.is_some() => frame_of(cx, source, pane.line()),
        _ => cx.at().ok(),
    };

    if let Some(LastQuery { asked, has_given_rows }) = grids.last_query() {
        // A query that has failed here is offered again, so that what was typed is not lost.
        let has_failed_here = !has_given_rows && (asked.line, asked.at) == (pane.line(), at);
        if has_failed_here || in_source.is_none() || grids.focused().is_some_and(Grid::is_query) {
            let text = asked.text.clone();
            prompt(app, Some(text), at);
            return;
        }
    }

    match in_source {
        Some(Ok(select)) => offer(app, select, at),
        Some(Err(problem)) => {
            prompt(app, None, at);
            app.cx().complain(format!("This SELECT cannot be offered. {problem}"));
        }
        None => drop(prompt(app, None, at)),
    }
}

/// The frame in which the names on this line mean what they mean there: the shown one, or else the innermost.
fn frame_of(cx: &Context, source: &Source, line: u32) -> Option<At> {
    let at = cx.at().ok()?;
    let frames = &cx.stop()?.frames;
    let procedure = source.procedure_at(line);
    for index in std::iter::once(at.frame).chain(0..frames.len()) {
        if let Some(frame) = frames.get(index)
            && frame.source.as_ref() == Some(&source.uri)
            && source.procedure_at(frame.line) == procedure
        {
            return Some(At { frame: index, ..at });
        }
    }
    None
}

/// The prompt opens at once, with the names. Their values take their place as soon as they have been read.
fn offer(app: &mut App, select: Select, at: Option<At>) {
    let handle = prompt(app, Some(select.offer(&Known::default()).text), at);
    app.try_spawn(
        |engine| async move { engine.offer_query(&select, at).await },
        move |app, Offer { text, notes }| {
            if handle.strong_count() == 0 {
                return;
            }
            if notes.is_empty() {
                // The prompt may cut the query off, so it is shown as a message too.
                app.cx().say(&text);
            } else {
                app.cx().complain(notes.join(" "));
            }
            if let Some(form) = app.get_mut::<Overlays>().form() {
                form.set_offer(Some(text));
            }
        },
    );
}
