//! Which source is open, and where the cursor is in it.

use std::collections::HashMap;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyEvent};

use crate::abap::highlight::{LineRoles, highlight};
use crate::engine::{Engine, Result, Source, SourceUri, SourceVersion, StopId};
use crate::tui::app::App;
use crate::tui::cursor::Cursor;

const MAX_TRAIL: usize = 50;
const MAX_KEPT: usize = 8;

type Waiting = Box<dyn FnOnce(&mut App, SourceUri) + Send>;

#[derive(Clone)]
pub struct Coloured {
    pub source: Arc<Source>,
    pub roles: Arc<[LineRoles]>,
}

#[derive(Default)]
pub struct Editor {
    pub uri: Option<SourceUri>,
    pub cursor: Cursor,
    pub left: usize,
    /// In lower case.
    pub sought: Option<Arc<str>>,
    /// Why the source is not there.
    pub problem: Option<String>,
    /// The name that is being looked up, and a ticket that tells one look-up from the next.
    pub opening: Option<(String, u64)>,
    last_ticket: u64,
    /// The sources shown lately, so that stepping between them draws at once.
    kept: indexmap::IndexMap<SourceUri, Coloured>,
    /// What was last asked for.
    requested: Option<(SourceUri, SourceVersion)>,
    /// By object.
    includes: HashMap<String, Vec<SourceUri>>,
    cursors: HashMap<SourceUri, Cursor>,
    trail: Vec<SourceUri>,
    /// Keys that were typed ahead of the source that they are meant for.
    waiting: Vec<Waiting>,
    /// One of them opens a prompt, so the keys after it are text and no commands.
    awaits_text: bool,
}

impl Editor {
    pub fn coloured(&self) -> Option<&Coloured> {
        self.kept.get(self.uri.as_ref()?)
    }

    pub fn source(&self) -> Option<&Arc<Source>> {
        self.coloured().map(|coloured| &coloured.source)
    }

    fn length(&self) -> usize {
        self.source().map_or(u32::MAX, |source| source.line_count()) as usize
    }

    pub fn line(&self) -> u32 {
        self.cursor.index(self.length()) as u32 + 1
    }

    pub fn move_by(&mut self, rows: isize) {
        self.cursor.move_by(rows, self.length());
    }

    pub fn includes(&self) -> Vec<SourceUri> {
        self.uri.as_ref().and_then(|uri| self.includes.get(uri.object_uri())).cloned().unwrap_or_default()
    }

    pub fn leave_trail(&mut self, next: &SourceUri) {
        self.trail.extend(self.uri.clone().filter(|uri| uri != next));
        self.trail.drain(..self.trail.len().saturating_sub(MAX_TRAIL));
    }

    pub fn begin_opening(&mut self, name: &str) -> u64 {
        self.last_ticket += 1;
        self.opening.insert((name.to_uppercase(), self.last_ticket)).1
    }

    /// Whether this look-up is still the wanted one.
    pub fn end_opening(&mut self, ticket: u64, is_found: bool) -> bool {
        let is_wanted = self.opening.take_if(|(_, wanted)| *wanted == ticket).is_some();
        if is_wanted && !is_found {
            self.waiting.clear();
        }
        is_wanted
    }

    pub fn cancel_opening(&mut self) -> bool {
        self.waiting.clear();
        self.opening.take().is_some()
    }
}

impl App {
    pub fn show(&mut self, uri: SourceUri, line: Option<u32>) {
        let editor = &mut self.editor;
        if editor.uri.as_ref() != Some(&uri) {
            editor.cursors.extend(editor.uri.take().map(|old| (old, editor.cursor)));
            (editor.cursor, editor.left, editor.problem) =
                (editor.cursors.get(&uri).copied().unwrap_or_default(), 0, None);
            editor.uri = Some(uri);
        }
        line.into_iter().for_each(|line| editor.cursor.at = line.saturating_sub(1) as usize);
        if editor.problem.take().is_some() {
            editor.requested = None;
        }
    }

    pub fn show_earlier_source(&mut self) {
        self.editor.trail.pop().into_iter().for_each(|uri| self.show(uri, None));
    }

    fn is_source_ready(&self) -> bool {
        let editor = &self.editor;
        let has_includes = editor.uri.as_ref().is_some_and(|uri| editor.includes.contains_key(uri.object_uri()));
        editor.opening.is_none() && editor.source().is_some() && has_includes
    }

    /// Acts on the open source, or on the one that is on its way as soon as it is there.
    pub fn when_open(&mut self, act: impl FnOnce(&mut App, SourceUri) + Send + 'static) {
        match self.editor.uri.clone() {
            Some(uri) if self.is_source_ready() && self.editor.waiting.is_empty() => act(self, uri),
            uri if self.editor.opening.is_some() || (uri.is_some() && self.editor.problem.is_none()) => {
                self.editor.waiting.push(Box::new(act))
            }
            _ => self.say(format!("No source is open. Press {} to open an object.", self.keymap.label("open"))),
        }
    }

    /// Call it after asking for a prompt by `when_open`.
    pub fn expect_text(&mut self) {
        self.editor.awaits_text = !self.editor.waiting.is_empty();
    }

    /// Tells whether the key has been kept for a prompt that is yet to open.
    pub fn keep_for_prompt(&mut self, key: KeyEvent) -> bool {
        let editor = &mut self.editor;
        editor.awaits_text &= !editor.waiting.is_empty() && key.code != KeyCode::Esc;
        if editor.awaits_text {
            editor.waiting.push(Box::new(move |app, _| app.handle(Event::Key(key))));
        }
        editor.awaits_text
    }

    /// Fetches the source if it has not been, or may have changed since.
    pub fn refresh_source(&mut self) {
        while self.is_source_ready() && !self.editor.waiting.is_empty() {
            self.editor.awaits_text = false;
            let act = self.editor.waiting.remove(0);
            self.editor.uri.clone().into_iter().zip([act]).for_each(|(uri, act)| act(self, uri));
        }
        let Some(uri) = self.editor.uri.clone() else { return };
        let wanted = (uri.clone(), self.state.source_version(self.shown_run()));
        let stop = self.stop().map(|stop| stop.id);
        if self.editor.requested.replace(wanted.clone()) == Some(wanted) {
            return;
        }
        let (known, fetched) = (self.editor.coloured().cloned(), uri.clone());
        if !self.editor.includes.contains_key(uri.object_uri()) {
            self.fetch_metadata(uri.clone());
        }
        self.spawn(
            |engine| colour(engine, stop, fetched, known),
            move |app, outcome| match outcome {
                Ok(coloured) => {
                    let kept = &mut app.editor.kept;
                    kept.shift_remove(&uri);
                    kept.insert(uri, coloured);
                    let oldest = kept.keys().position(|old| Some(old) != app.editor.uri.as_ref());
                    oldest.filter(|_| kept.len() > MAX_KEPT).map(|oldest| kept.shift_remove_index(oldest));
                }
                Err(error) if app.editor.uri.as_ref() != Some(&uri) => drop(error),
                Err(error) if app.editor.source().is_some() => app.fail(error),
                Err(error) => {
                    app.editor.waiting.clear();
                    app.editor.problem = Some(error.message);
                }
            },
        );
    }

    fn fetch_metadata(&mut self, uri: SourceUri) {
        let object = uri.clone();
        self.spawn(|engine| async move { engine.metadata(&object).await.unwrap_or_default() }, move |app, metadata| {
            app.editor.includes.insert(uri.object_uri().into(), metadata.includes);
            if metadata.has_draft {
                app.complain(format!("{} has changes that are not activated. This is the active version, which is the one that runs.", uri.name()));
            }
            // The packages of what a run merely passes through would crowd the tree.
            if !metadata.package.is_empty() && app.stop().is_none() {
                app.add_package(&metadata.package);
            }
        });
    }

    /// Wraps around.
    pub fn find_in_source(&mut self, forward: bool, from_here: bool) {
        let (Some(source), Some(sought)) = (self.editor.source().cloned(), self.editor.sought.clone()) else {
            return self.say(format!("Press {} to say what to find.", self.keymap.label("find")));
        };
        let (count, here) = (source.line_count(), self.editor.line() - 1);
        let distances = (0..count).map(|distance| distance + u32::from(!from_here));
        let mut lines =
            distances.map(|distance| (here + if forward { distance } else { count - distance }) % count + 1);
        self.focus = super::Pane::Source;
        match lines.find(|line| source.line(*line).to_lowercase().contains(&*sought)) {
            Some(line) => self.show(source.uri.clone(), Some(line)),
            None => self.complain(format!("`{sought}` is not in this source.")),
        }
    }
}

async fn colour(engine: Engine, stop: Option<StopId>, uri: SourceUri, known: Option<Coloured>) -> Result<Coloured> {
    let source = engine.shown_source(stop, &uri).await?;
    if let Some(known) = known.filter(|known| known.source.text == source.text) {
        return Ok(known);
    }
    let text = source.clone();
    let roles = tokio::task::spawn_blocking(move || highlight(&text.text)).await.unwrap_or_default();
    Ok(Coloured { source, roles: roles.into() })
}
