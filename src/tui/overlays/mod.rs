//! What lies over the panes and takes the keys.

mod approval;
mod changes;
mod dialog;
mod field;
mod form;
mod picker;
mod viewer;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

pub use approval::Approval;
pub use changes::{DiffView, Proposal};
use field::Field;
pub use form::Form;
pub use picker::{Choice, Picker, PickerId};
pub use viewer::{Section, Viewer};

use super::app::App;
use super::context::Context;
use super::jobs::Callback;
use super::prompts::Completion;
use super::text;

/// More than this is refused whole. It is well above the longest value that the engine writes.
const MAX_PASTED_CHARACTERS: usize = 200_000;

pub enum Overlay {
    Form(Form),
    Picker(Picker),
    Confirm(Confirm),
    Proposal(Proposal),
    Viewer(Viewer),
}

/// A question that is answered with yes or no.
pub struct Confirm {
    title: &'static str,
    question: String,
    yes: Callback,
}

/// Holds the overlay that is open. There is one at most.
#[derive(Default)]
pub struct Overlays {
    shown: Option<Overlay>,
}

impl Overlays {
    pub fn shown(&self) -> Option<&Overlay> {
        self.shown.as_ref()
    }

    pub fn is_open(&self) -> bool {
        self.shown.is_some()
    }

    /// Whether keys are text or answers now, and no actions.
    pub fn is_typing(&self) -> bool {
        match &self.shown {
            Some(Overlay::Viewer(viewer)) => viewer.is_typing(),
            shown => shown.is_some(),
        }
    }

    /// Tells whether an overlay was open.
    pub fn close(&mut self) -> bool {
        self.shown.take().is_some()
    }

    /// Gives the picker if it is still the one that is open.
    pub fn picker(&mut self, id: PickerId) -> Option<&mut Picker> {
        match &mut self.shown {
            Some(Overlay::Picker(picker)) if picker.id() == id => Some(picker),
            _ => None,
        }
    }

    pub fn form(&mut self) -> Option<&mut Form> {
        match &mut self.shown {
            Some(Overlay::Form(form)) => Some(form),
            _ => None,
        }
    }

    /// The field of a form or a picker that is being typed in.
    pub fn field(&mut self) -> Option<&mut Field> {
        match &mut self.shown {
            Some(Overlay::Form(form)) => Some(form.field()),
            Some(Overlay::Picker(picker)) => Some(picker.field()),
            _ => None,
        }
    }

    pub fn viewer(&mut self) -> Option<&mut Viewer> {
        match &mut self.shown {
            Some(Overlay::Viewer(viewer)) => Some(viewer),
            _ => None,
        }
    }

    /// Gives the place of the caret, if something is being typed.
    pub fn draw(&mut self, cx: &Context, buffer: &mut Buffer, body: Rect, footer: Rect) -> Option<Position> {
        let theme = &cx.theme;
        match self.shown.as_mut()? {
            Overlay::Form(form) => return Some(form.draw(theme, buffer, body, footer)),
            Overlay::Picker(picker) => return Some(picker.draw(theme, buffer, body)),
            Overlay::Confirm(Confirm { title, question, .. }) => {
                dialog::draw_question(theme, buffer, body, title, question, "y yes   n no");
            }
            Overlay::Proposal(Proposal { title, question, diff, view, edit_again, .. }) => {
                let answers = if edit_again.is_some() { "y yes   e edit again   n no" } else { "y yes   n no" };
                view.draw(theme, buffer, body, [title, question, answers], diff);
            }
            Overlay::Viewer(viewer) => return viewer.draw(theme, buffer, body, footer),
        }
        None
    }
}

fn open(app: &mut App, overlay: Overlay) {
    app.get_mut::<Overlays>().shown = Some(overlay);
}

pub fn ask(app: &mut App, form: Form) {
    open(app, Overlay::Form(form));
}

/// A list that arrives while the person is typing must not take their prompt away.
pub fn pick(app: &mut App, picker: Picker) {
    if !app.get::<Overlays>().is_typing() {
        open(app, Overlay::Picker(picker));
    }
}

pub fn confirm(app: &mut App, title: &'static str, question: String, yes: impl FnOnce(&mut App) + Send + 'static) {
    if app.get::<Overlays>().is_typing() {
        // A letter that was meant for a prompt must not answer the question.
        return app.cx().complain(question.lines().next().unwrap_or_default());
    }
    open(app, Overlay::Confirm(Confirm { title, question, yes: Box::new(yes) }));
}

pub fn propose(app: &mut App, proposal: Proposal) {
    open(app, Overlay::Proposal(proposal));
}

/// Shows a page of text, unless the person is typing.
pub fn view(app: &mut App, title: impl Into<String>, sections: Vec<Section>) {
    if !app.get::<Overlays>().is_typing() {
        open(app, Overlay::Viewer(Viewer::new(title.into(), sections)));
    }
}

/// A page that tells how to start a run elsewhere. `starter` is the address or the command for that.
pub fn view_until_stop(app: &mut App, title: String, sections: Vec<Section>, starter: String) {
    view(app, title, sections);
    if let Some(viewer) = app.get_mut::<Overlays>().viewer() {
        viewer.run_starter = Some(starter);
    }
}

/// Hands a key to the overlay. The overlay is closed meanwhile, so that its answer can open the next one.
pub fn press(app: &mut App, key: KeyEvent) {
    let Some(overlay) = app.get_mut::<Overlays>().shown.take() else { return };
    match overlay {
        Overlay::Proposal(proposal) => answer_proposal(app, proposal, key.code),
        Overlay::Confirm(confirm) => match key.code {
            KeyCode::Char('y' | 'Y') => (confirm.yes)(app),
            KeyCode::Char('n' | 'N') | KeyCode::Esc => {}
            _ => open(app, Overlay::Confirm(confirm)),
        },
        Overlay::Viewer(mut viewer) => {
            viewer.press(key);
            open(app, Overlay::Viewer(viewer));
        }
        Overlay::Form(_) | Overlay::Picker(_) if key.code == KeyCode::Esc => {}
        Overlay::Form(form) => form.press(app, key),
        Overlay::Picker(picker) => picker.press(app, key),
    }
}

/// A key that is no answer may scroll the diff, and leaves the proposal open.
fn answer_proposal(app: &mut App, mut proposal: Proposal, key: KeyCode) {
    if matches!(key, KeyCode::Esc | KeyCode::Char('n' | 'N')) {
        return (proposal.no)(app);
    }
    if matches!(key, KeyCode::Char('y' | 'Y')) && proposal.view.has_shown_end() {
        return (proposal.yes)(app);
    }
    if matches!(key, KeyCode::Char('e' | 'E'))
        && let Some(edit_again) = proposal.edit_again
    {
        return edit_again(app);
    }

    proposal.view.scroll(key);
    propose(app, proposal);
}

pub fn take_completion(app: &mut App, completion: Completion) {
    match &mut app.get_mut::<Overlays>().shown {
        Some(Overlay::Form(form)) => form.field().take_completion(completion),
        Some(Overlay::Picker(picker)) => {
            if let Some(search) = picker.take_completion(completion) {
                search(app);
            }
        }
        _ => {}
    }
}

/// Puts all of the text into the prompt that is open, or none of it.
pub fn paste(app: &mut App, pasted: &str) {
    if !app.get::<Overlays>().is_typing() {
        return app.cx().say("Pasted text is ignored here. Open a prompt first.");
    }

    let pasted = pasted.trim();
    if pasted.chars().nth(MAX_PASTED_CHARACTERS).is_some() {
        let limit = text::count(MAX_PASTED_CHARACTERS as u64);
        return app.cx().complain(format!("Nothing was pasted: the text is longer than {limit} characters."));
    }

    app.cx().clear_toast();
    match &mut app.get_mut::<Overlays>().shown {
        Some(Overlay::Form(form)) => form.paste(pasted),
        Some(Overlay::Viewer(viewer)) => viewer.paste(pasted),
        Some(Overlay::Picker(picker)) => {
            if let Some(search) = picker.paste(pasted) {
                search(app);
            }
        }
        _ => {}
    }
}
