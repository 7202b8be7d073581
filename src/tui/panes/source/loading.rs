//! Fetching and highlighting the open source, and learning its includes.

use std::sync::Arc;

use super::SourcePane;
use crate::abap::highlight::{LineRoles, highlight};
use crate::engine::{Engine, Result, Source, SourceUri, StopId};
use crate::tui::context::{Context, Request};

const MAX_RECENT: usize = 8;

#[derive(Clone)]
pub(super) struct Highlighted {
    pub source: Arc<Source>,
    pub roles: Arc<[LineRoles]>,
}

impl SourcePane {
    /// Fetches the source if it has not been fetched, or may have changed since.
    pub fn load(&mut self, cx: &Context) {
        let Some(uri) = self.uri.clone() else { return };
        self.load_course(cx);
        let fetch = Some((uri.clone(), cx.state.source_version(cx.past_run())));
        if fetch == self.last_fetch {
            return;
        }
        (self.last_fetch, self.is_fetched) = (fetch, false);

        if !self.includes.contains_key(uri.object_uri()) {
            load_metadata(cx, uri.clone());
        }

        let stop = cx.stop().map(|stop| stop.id);
        let known = self.highlighted().cloned();
        let fetched = uri.clone();
        cx.spawn(
            |engine| fetch_and_highlight(engine, stop, fetched, known),
            move |pane: &mut Self, cx, outcome| match outcome {
                Ok(highlighted) => pane.keep(uri, highlighted),
                // The failure no longer matters, since another source is open by now.
                Err(_) if pane.uri.as_ref() != Some(&uri) => {}
                Err(error) if pane.source().is_some() => cx.fail(error),
                Err(error) => pane.problem = Some(error.message),
            },
        );
    }

    fn keep(&mut self, uri: SourceUri, highlighted: Highlighted) {
        if self.uri.as_ref() == Some(&uri) {
            (self.problem, self.is_fetched) = (None, true);
        }
        self.recent.shift_remove(&uri);
        self.recent.insert(uri, highlighted);
        if self.recent.len() > MAX_RECENT
            && let Some(oldest) = self.recent.keys().position(|old| Some(old) != self.uri.as_ref())
        {
            self.recent.shift_remove_index(oldest);
        }
    }
}

async fn fetch_and_highlight(
    engine: Engine,
    stop: Option<StopId>,
    uri: SourceUri,
    known: Option<Highlighted>,
) -> Result<Highlighted> {
    let source = engine.shown_source(stop, &uri).await?;
    if let Some(known) = known.filter(|known| known.source.text == source.text) {
        return Ok(known);
    }

    let shared = source.clone();
    // The task fails only by a panic, which ends the program.
    let roles = tokio::task::spawn_blocking(move || highlight(&shared.text)).await.unwrap_or_default();
    Ok(Highlighted { source, roles: roles.into() })
}

fn load_metadata(cx: &Context, uri: SourceUri) {
    let object = uri.clone();
    cx.spawn(
        // A source can be shown without its metadata, and a fault of the connection shows when the source is fetched.
        |engine| async move { engine.repository().metadata(&object).await.unwrap_or_default() },
        move |pane: &mut SourcePane, cx, metadata| {
            pane.includes.insert(uri.object_uri().into(), metadata.includes);
            if metadata.has_draft {
                cx.complain(format!(
                    "{} has changes that are not activated. This is the active version, which is the one that runs.",
                    uri.name()
                ));
            }
            // The packages of what a run merely passes through would crowd the tree.
            if !metadata.package.is_empty() && cx.stop().is_none() {
                cx.request(Request::AddPackage(metadata.package));
            }
        },
    );
}
