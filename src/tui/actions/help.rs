//! The help page: first the jobs, and a key away every action.

use super::{ACTIONS, Action};
use crate::tui::app::App;
use crate::tui::context::Context;
use crate::tui::overlays::{self, Overlays};

const BY_JOB: &str = "Help";

/// Each job has its actions in the order of use, with the words that stand beside their keys.
#[rustfmt::skip]
const JOBS: &[(&str, &[(&str, &str)])] = &[
    ("Stop at a line", &[("open", "open"), ("breakpoint", "breakpoint"), ("run", "run"), ("listen", "listen"), ("why", "no stop?")]),
    ("Step", &[("step_into", "into"), ("step_over", "over"), ("step_out", "out"), ("continue", "continue"), ("earlier", "back")]),
    ("See values", &[("next_pane", "pane"), ("print", "print"), ("watch", "watch"), ("table", "table"), ("sql", "database")]),
    ("Find your way", &[("methods", "methods"), ("definition", "definition"), ("usages", "usages"), ("back", "back")]),
    ("", &[]),
    ("A red test", &[("tests", "run tests"), ("origin", "why?"), ("fix", "fix")]),
    ("A dump", &[("dumps", "list"), ("enter", "open"), ("frame_up", "caller"), ("blame", "")]),
    ("A wrong value", &[("origin", "origin"), ("life", "changes"), ("watchpoint", "watchpoint"), ("trace", "trace")]),
    ("A missing row", &[("table", "table"), ("missing", ""), ("reached", "")]),
    ("A Fiori error", &[("errors", ""), ("enter", "break there"), ("http", "")]),
    ("A slow program", &[("profile", ""), ("enter", "go"), ("fix", "fix")]),
    ("Prove the fix", &[("rerun", "run again"), ("as_test", ""), ("coverage", ""), ("handover", "")]),
    ("With an AI", &[("mcp", ""), ("allow", ""), ("pause_ai", "pause"), ("activity", "activity")]),
];

const IN_A_PROMPT: &str =
    "  Up Down       The history: earlier and later entries. In a form or a list, Ctrl+P and Ctrl+N
  Tab           Complete the name, or go to the next match. In a form, Ctrl+Space
  Esc           Cancel";

const MARKS: &str = "  ● armed   ◆ armed, with a condition or hit count   ○ pending
  ✗ refused   ◌ disabled or muted   ▶ the run stands here   ▷ a calling frame   ◀ it stood here
  Δ in the stack or among suspects: the source's latest transport changed this statement";

pub fn show(app: &mut App) {
    let keymap = &app.cx().keymap;
    let mut page = String::new();
    for (job, actions) in JOBS {
        let keys = actions.iter().map(|(action, words)| format!("{} {words}", keymap.label(action)).trim().to_owned());
        page += &format!("{job:<16}{}\n", keys.collect::<Vec<_>>().join("   "));
    }
    page += &format!("\n{} lists every key, and {} searches them.", keymap.label("help"), keymap.label("find"));
    overlays::view(app, BY_JOB, vec![("", page)]);
}

/// Tells whether the page of jobs was open.
pub fn turn_to_all_keys(app: &mut App) -> bool {
    if app.get_mut::<Overlays>().viewer().is_none_or(|viewer| viewer.title() != BY_JOB) {
        return false;
    }

    let mut sections = Vec::new();
    for group in ACTIONS.chunk_by(|a, b| a.group == b.group) {
        sections.push((group[0].group, rows(app.cx(), group.iter())));
    }
    sections.extend([("In a prompt", IN_A_PROMPT.into()), ("Marks beside the source", MARKS.into())]);

    overlays::view(app, "Every key", sections);
    if let Some(viewer) = app.get_mut::<Overlays>().viewer() {
        viewer.narrow_by_search();
    }
    true
}

fn rows<'a>(cx: &Context, actions: impl Iterator<Item = &'a Action>) -> String {
    let mut rows = String::new();
    for action in actions {
        let keys = cx.keymap.labels(action.name).join(" ");
        rows += &format!("  {keys:<13} :{:<16}  {}\n", action.name, action.help);
    }
    rows
}
