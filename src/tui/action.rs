//! Every action, declared once. Keys, the command line, the footer, help and the key reference all come from here.

use super::Exit;
use super::app::App;
use super::panes::Pane;
use crate::engine::{Step, Target};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    Anywhere,
    Grid,
}

pub struct Action {
    pub group: &'static str,
    pub name: &'static str,
    /// Separated by blanks.
    pub keys: &'static str,
    /// What may follow the name on the command line.
    pub argument: &'static str,
    pub help: &'static str,
    pub scope: Scope,
    pub run: fn(&mut App, &str),
}

const MOVING: &str = "Moving around";
const BREAKPOINTS: &str = "Breakpoints";
const RUNNING: &str = "Running and stepping";
const VALUES: &str = "Values";
const PAST: &str = "The past";
const GRID: &str = "In the table grid";
const SESSION: &str = "Session and AI";

const fn action(
    group: &'static str,
    name: &'static str,
    keys: &'static str,
    argument: &'static str,
    help: &'static str,
    run: fn(&mut App, &str),
) -> Action {
    Action { group, name, keys, argument, help, scope: Scope::Anywhere, run }
}

const fn in_grid(
    name: &'static str,
    keys: &'static str,
    argument: &'static str,
    help: &'static str,
    run: fn(&mut App, &str),
) -> Action {
    Action { scope: Scope::Grid, ..action(GRID, name, keys, argument, help, run) }
}

#[rustfmt::skip]
pub static ACTIONS: &[Action] = &[
    action(RUNNING, "run", "f9 R", "[OBJECT]", "Run this class or program", App::run_object),
    action(RUNNING, "tests", "T", "[OBJECT]", "Run its unit tests", App::run_tests),
    action(RUNNING, "http", "", "PATH", "GET a path on this system, such as an OData call", App::run_http),
    action(RUNNING, "rerun", "r", "", "Repeat the last run", |app, _| app.rerun()),
    action(RUNNING, "listen", "L", "", "Listen for runs started elsewhere, or stop listening", |app, _| app.toggle_listening()),
    action(RUNNING, "step_into", "f5 s", "", "Step into", |app, _| app.step(Step::Into)),
    action(RUNNING, "step_over", "f6 n", "", "Step over", |app, _| app.step(Step::Over)),
    action(RUNNING, "step_out", "f7 f", "", "Step out", |app, _| app.step(Step::Out)),
    action(RUNNING, "continue", "f8 c", "", "Continue", |app, _| app.step(Step::Continue)),
    action(RUNNING, "run_to_line", "shift-f8 t", "[LINE]", "Run to the cursor's line", App::run_to_line),
    action(RUNNING, "jump", "", "[LINE]", "Jump to the cursor's line, running nothing in between", App::jump),
    action(RUNNING, "release", "", "", "Let the run go on without the debugger", |app, _| app.release()),
    action(RUNNING, "terminate", "", "", "Abort the run", |app, _| app.terminate()),
    action(RUNNING, "frame_up", "u", "", "Show the calling frame", |app, _| app.change_frame(true)),
    action(RUNNING, "frame_down", "d", "", "Show the called frame", |app, _| app.change_frame(false)),
    action(RUNNING, "here", "H", "", "Go back to where the run stands", |app, _| if !app.return_to_present() { app.show_frame(0) }),
    action(RUNNING, "next_run", "N", "", "Switch to the next waiting run", |app, _| app.next_run()),
    action(RUNNING, "only", "", "", "Keep this run, and release all others", |app, _| app.keep_only()),
    action(RUNNING, "dumps", "D", "", "List recent dumps", |app, _| app.list_dumps()),

    action(BREAKPOINTS, "breakpoint", "b space", "[[OBJECT:]LINE]", "Set or remove a breakpoint", App::toggle_breakpoint),
    action(BREAKPOINTS, "edit_breakpoint", "B", "", "Edit its condition, hit count and log message", |app, _| app.edit_breakpoint()),
    action(BREAKPOINTS, "enable", "e", "", "Disable or enable it", |app, _| app.toggle_enabled()),
    action(BREAKPOINTS, "add_breakpoint", "a", "", "Add one of another kind", |app, _| app.choose_breakpoint_kind()),
    action(BREAKPOINTS, "exception", "", "CLASS", "Stop when this exception is raised", |app, text| app.add_typed("Exception class", text, Target::exception)),
    action(BREAKPOINTS, "statement", "", "WORDS", "Stop at this statement, such as CALL FUNCTION", App::add_statement),
    action(BREAKPOINTS, "message", "", "E001(CLASS)", "Stop when this message is sent", |app, text| app.add_typed("Message, such as E001(ZFI)", text, Target::message)),
    action(BREAKPOINTS, "watchpoint", "W", "[NAME [if CONDITION]]", "Stop when a variable changes", App::add_watchpoint),
    action(BREAKPOINTS, "remove", "x delete", "", "Remove the breakpoint or watch under the cursor", |app, _| app.remove_selected()),
    action(BREAKPOINTS, "clear", "", "", "Remove all breakpoints", |app, _| app.clear_breakpoints()),

    action(VALUES, "watch", "w", "[NAME]", "Read a variable or a field with every step, or no longer", App::watch),
    action(VALUES, "set", "=", "[NAME = VALUE]", "Change a value", App::change_value),
    action(VALUES, "inspect", "i", "[NAME]", "Show it in full, with type and hex", App::inspect),
    action(VALUES, "types", "I", "", "Show or hide types in the variable tree", |app, _| app.variables.shows_types ^= true),
    action(VALUES, "table", "v", "[NAME]", "Open a table in the grid", App::open_table),
    action(VALUES, "copy", "y", "[csv|json|abap]", "Copy what is under the cursor; with a format, the grid's rows", App::copy),

    action(PAST, "earlier", "<", "", "The stop before", |app, _| app.travel(-1)),
    action(PAST, "later", ">", "", "The stop after", |app, _| app.travel(1)),
    action(PAST, "first_stop", "{", "", "The first stop of this run", |app, _| app.travel(isize::MIN)),
    action(PAST, "last_stop", "}", "", "Its last stop", |app, _| app.travel(isize::MAX)),
    action(PAST, "life", "V", "[NAME]", "List each change of a variable", App::list_life),
    action(PAST, "trace", "S", "[STEPS] [into] [until LINE|CONDITION]", "Step automatically, keeping every stop", App::trace),
    action(PAST, "history", "Y", "", "The History pane", |app, _| app.focus_on(Pane::History)),
    action(PAST, "runs", "", "", "Choose an earlier run", |app, _| app.list_runs()),
    action(PAST, "save", "", "[FILE] [novalues]", "Save this run for abapdbg replay", App::save_run),
    action(PAST, "compare", "", "[FILE]", "Go to where this run parts from the one before, or from a saved one", App::compare),

    in_grid("pass", "b", "", "Stop when a loop over the table reaches this row", |app, _| app.break_at_row()),
    in_grid("filter", "F", "[FILTER]", "Show only matching rows: AMOUNT < 0, or a text", |app, text| app.scan_grid(text, true)),
    in_grid("columns", "C", "[NAMES]", "Choose columns", App::choose_columns),
    in_grid("hide_column", "x", "", "Hide this column", |app, _| app.hide_column()),
    in_grid("export", "E", "[FILE]", "Save the rows as .csv, .json or .abap", App::export_grid),

    action(MOVING, "open", "o", "[OBJECT[:LINE]]", "Open an object or a package", App::open),
    action(MOVING, "methods", "O", "", "List the methods of this source", |app, _| app.list_methods()),
    action(MOVING, "find", "/", "[TEXT]", "Find in the source or the grid", App::find),
    action(MOVING, "find_next", ".", "", "Next match", |app, _| app.find_again(true)),
    action(MOVING, "find_previous", ",", "", "Previous match", |app, _| app.find_again(false)),
    action(MOVING, "command", ":", "", "Command line; a number goes to that line or row", |app, _| app.open_command_line()),
    action(MOVING, "down", "j down", "", "Down", |app, _| app.move_by(1)),
    action(MOVING, "up", "k up", "", "Up", |app, _| app.move_by(-1)),
    action(MOVING, "left", "h left", "", "Left, or fold", |app, _| app.move_sideways(false)),
    action(MOVING, "right", "l right", "", "Right, or unfold", |app, _| app.move_sideways(true)),
    action(MOVING, "page_down", "pagedown ctrl-d", "", "A page down", |app, _| app.move_by(app.page_height())),
    action(MOVING, "page_up", "pageup ctrl-u", "", "A page up", |app, _| app.move_by(-app.page_height())),
    action(MOVING, "top", "g home", "", "To the top", |app, _| app.move_by(isize::MIN)),
    action(MOVING, "bottom", "G end", "", "To the bottom", |app, _| app.move_by(isize::MAX)),
    action(MOVING, "next_tab", "]", "", "Next include or tab", |app, _| app.change_tab(true)),
    action(MOVING, "previous_tab", "[", "", "Previous include or tab", |app, _| app.change_tab(false)),
    action(MOVING, "next_pane", "tab", "", "Next pane", |app, _| app.change_pane(true)),
    action(MOVING, "previous_pane", "backtab", "", "Previous pane", |app, _| app.change_pane(false)),
    action(MOVING, "zoom", "+", "", "Give this pane the whole screen, or take it back", |app, _| app.is_zoomed ^= true),
    action(MOVING, "enter", "enter", "", "Open or expand", |app, _| app.enter()),
    action(MOVING, "back", "esc", "", "Back, or cancel", |app, _| app.back()),
    action(MOVING, "server", "@", "", "The Server pane", |app, _| app.focus_on(Pane::Server)),
    action(MOVING, "activity", "A", "", "The Activity pane", |app, _| app.focus_on(Pane::Activity)),
    action(MOVING, "reload", "ctrl-r", "", "Fetch source and object tree again", |app, _| app.reload()),

    action(SESSION, "why", "!", "", "Why did it not stop?", |app, _| app.explain()),
    action(SESSION, "system", "", "[NAME]", "Switch to another system", App::switch_system),
    action(SESSION, "logon", "", "", "Log on anew, after a password was rejected", |app, _| app.log_on_anew()),
    action(SESSION, "har", "", "[FILE] [values]", "Save the Server pane for a bug report; without values and source unless asked", App::save_traffic),
    action(SESSION, "settings", "", "", "System debugging, update debugging and others", |app, _| app.list_settings()),
    action(SESSION, "user", "", "[USER]", "Debug another user's runs; with no name, your own", App::debug_user),
    action(SESSION, "terminal", "", "[ID]", "Debug the runs of a terminal id", App::debug_terminal),
    action(SESSION, "mcp", "", "[on|off]", "Start or stop the MCP bridge", App::switch_bridge),
    action(SESSION, "pause_ai", "P", "", "Pause or resume the AI", |app, _| app.pause_ai()),
    action(SESSION, "allow", "", "look|drive|change", "Set what the AI may do", App::allow),
    action(SESSION, "help", "? f1", "", "Help", |app, _| app.show_help()),
    action(SESSION, "quit", "q ctrl-c", "", "Quit, releasing everything", |app, _| app.exit = Some(Exit::Quit)),
];

impl Action {
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = name.trim().to_lowercase().replace('-', "_");
        let name = match name.as_str() {
            "q" | "exit" => "quit",
            "b" | "break" | "toggle_breakpoint" => "breakpoint",
            "into" => "step_into",
            "over" => "step_over",
            "out" => "step_out",
            name => name,
        };
        ACTIONS.iter().find(|action| action.name == name)
    }

    pub fn usage(&self) -> String {
        format!(":{} {}", self.name, self.argument).trim_end().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::tui::Keymap;

    /// `UPDATE_DOCS=1 cargo test` writes the tables anew.
    #[test]
    fn the_key_reference_is_this_table() {
        let keymap = Keymap::new(&Config::default()).unwrap();
        let mut tables = String::new();
        for group in ACTIONS.chunk_by(|a, b| a.group == b.group) {
            tables += &format!("\n## {}\n\n| Keys | Command | Does |\n|---|---|---|\n", group[0].group);
            for action in group {
                let keys: Vec<_> = keymap.labels(action.name).iter().map(|label| format!("`{label}`")).collect();
                assert_eq!(
                    keys.len(),
                    action.keys.split_whitespace().count(),
                    "a key of {} does not parse",
                    action.name
                );
                tables +=
                    &format!("| {} | `{}` | {} |\n", keys.join(" "), action.usage().replace('|', "\\|"), action.help);
            }
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
        let page = std::fs::read_to_string(path).unwrap();
        let expected = format!("{}{tables}", page.split("\n## ").next().unwrap());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &expected).unwrap();
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), expected);
    }

    #[test]
    fn no_key_has_two_meanings() {
        let mut seen = std::collections::HashSet::new();
        for action in ACTIONS {
            action
                .keys
                .split_whitespace()
                .for_each(|key| assert!(seen.insert((action.scope == Scope::Grid, key)), "{key}"));
        }
    }
}
