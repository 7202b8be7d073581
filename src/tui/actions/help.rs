//! The help page: first what applies now, and then every action.

use super::{ACTIONS, Action};
use crate::tui::app::App;
use crate::tui::context::Context;
use crate::tui::overlays::{self, Overlays};

const IN_A_PROMPT: &str =
    "  Up Down       The history: earlier and later entries. In a form or a list, Ctrl+P and Ctrl+N
  Tab           Complete the name, or go to the next match. In a form, Ctrl+Space
  Esc           Cancel";

const MARKS: &str = "  ● armed   ◆ armed, with a condition or hit count   ○ pending
  ✗ refused   ◌ disabled or muted   ▶ the run stands here   ▷ a calling frame   ◀ it stood here
  Δ in the stack or among suspects: the source's latest transport changed this statement";

pub fn show(app: &mut App) {
    let cx = app.cx();
    let likely = app.likely_actions();
    let mut sections = vec![("Right now", rows(cx, likely.into_iter().filter_map(Action::named)))];
    for group in ACTIONS.chunk_by(|a, b| a.group == b.group) {
        sections.push((group[0].group, rows(cx, group.iter())));
    }
    sections.extend([("In a prompt", IN_A_PROMPT.into()), ("Marks beside the source", MARKS.into())]);

    let title = format!("Help ({} searches)", cx.keymap.label("find"));
    overlays::view(app, title, sections);
    if let Some(viewer) = app.get_mut::<Overlays>().viewer() {
        // The first section only repeats rows of the others.
        viewer.narrow_by_search(1);
    }
}

fn rows<'a>(cx: &Context, actions: impl Iterator<Item = &'a Action>) -> String {
    let mut rows = String::new();
    for action in actions {
        let keys = cx.keymap.labels(action.name).join(" ");
        rows += &format!("  {keys:<13} :{:<16}  {}\n", action.name, action.help);
    }
    rows
}
