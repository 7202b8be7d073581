//! Keys that are typed ahead of the source that they are meant for wait until it is there.

use std::collections::VecDeque;

use crossterm::event::Event;

use crate::engine::SourceUri;
use crate::tui::app::App;
use crate::tui::panes::SourcePane;

type WaitingAction = Box<dyn FnOnce(&mut App, SourceUri) + Send>;

#[derive(Default)]
pub struct TypeAhead {
    waiting: VecDeque<WaitingAction>,
    /// One of the waiting actions opens a prompt, so the keys after it are text and no commands.
    awaits_text: bool,
}

impl TypeAhead {
    pub fn awaits_text(&self) -> bool {
        self.awaits_text
    }

    /// Keeps a key or a paste for the prompt that is yet to open.
    pub fn keep(&mut self, event: Event) {
        self.waiting.push_back(Box::new(|app, _| app.handle(event)));
    }

    pub fn expect_commands(&mut self) {
        self.awaits_text = false;
    }

    pub(super) fn clear(&mut self) {
        *self = Self::default();
    }
}

/// Acts on the open source, or on the one that is on its way as soon as it is there.
pub fn when_open(app: &mut App, act: impl FnOnce(&mut App, SourceUri) + Send + 'static) {
    let source = app.get::<SourcePane>();
    if app.get::<TypeAhead>().waiting.is_empty()
        && let Some(uri) = source.ready().cloned()
    {
        act(app, uri);
    } else if source.expects_source() {
        app.get_mut::<TypeAhead>().waiting.push_back(Box::new(act));
    } else {
        app.cx().say(format!("No source is open. Press {} to open an object.", app.cx().keymap.label("open")));
    }
}

/// Takes the next keys for text, if the action that has just asked for a prompt has to wait for its source.
pub fn expect_text(app: &mut App) {
    let type_ahead = app.get_mut::<TypeAhead>();
    type_ahead.awaits_text = !type_ahead.waiting.is_empty();
}

/// Runs the waiting actions if their source has come, and drops them if it will not come.
pub fn run_typed_ahead(app: &mut App) {
    if !app.get::<SourcePane>().expects_source() {
        return app.get_mut::<TypeAhead>().clear();
    }
    while let Some(uri) = app.get::<SourcePane>().ready().cloned() {
        let type_ahead = app.get_mut::<TypeAhead>();
        let Some(act) = type_ahead.waiting.pop_front() else { return };
        type_ahead.awaits_text = false;
        app.call(Box::new(|app| act(app, uri)));
    }
}
