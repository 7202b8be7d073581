//! Every action, declared once. Keys, the command line, the footer, help and the key reference all come from here.

use super::{
    Sharing, arranging, breakpoints, commands, diff, dumps, files, fixing, grid, history, inspect, measuring, moving,
    navigating, opening, origin, places, print, running, session, sharing, starting, values, versions,
};
use crate::engine::{Step, Target};
use crate::tui::Exit;
use crate::tui::app::App;
use crate::tui::layout::Focus;
use crate::tui::panes::{PaneId, VariablesPane};
use crate::tui::prompts::Input;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Anywhere,
    Grid,
    Places,
    Origin,
    /// Over a page of text.
    Page,
}

pub struct Action {
    pub group: &'static str,
    pub name: &'static str,
    /// The default keys, separated by blanks.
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
const FIXING: &str = "From a wrong value to a fix";
const MEASURING: &str = "Time and coverage";
const ORIGIN: &str = "In an origin";
const GRID: &str = "In the table grid";
const NAMES: &str = "Names";
const PLACES: &str = "In a list of usages or matches";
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

const fn in_places(name: &'static str, keys: &'static str, help: &'static str, run: fn(&mut App, &str)) -> Action {
    Action { scope: Scope::Places, ..action(PLACES, name, keys, "", help, run) }
}

const fn in_origin(name: &'static str, keys: &'static str, help: &'static str, run: fn(&mut App, &str)) -> Action {
    Action { scope: Scope::Origin, ..action(ORIGIN, name, keys, "", help, run) }
}

#[rustfmt::skip]
pub static ACTIONS: &[Action] = &[
    action(RUNNING, "run", "f9 R", "[OBJECT [FIELD=VALUE …]]", "Run this class, report or function module, with a form for its inputs; or a transaction", starting::run),
    action(RUNNING, "tests", "T", "[OBJECT or PACKAGE] [dangerous or critical]", "Run its unit tests", running::run_tests),
    action(RUNNING, "http", "", "PATH", "GET a path on this system, such as an OData call", running::run_http),
    action(RUNNING, "post", "", "PATH FILE", "POST a file to a path on this system; it asks first", running::post),
    action(RUNNING, "rerun", "r", "", "Repeat the last run", |app, _| running::rerun(app)),
    action(RUNNING, "listen", "L", "", "Listen for runs started elsewhere, or stop listening", |app, _| running::toggle_listening(app)),
    action(RUNNING, "step_into", "f5 s", "[METHOD]", "Step into; with the cursor on a call's name, into that call", running::step_into),
    action(RUNNING, "step_over", "f6 n", "", "Step over", |app, _| running::step(app, Step::Over)),
    action(RUNNING, "step_out", "f7 f", "", "Step out", |app, _| running::step(app, Step::Out)),
    action(RUNNING, "step_own", "J", "", "Step on to the next statement that is not SAP's", |app, _| running::step_own(app)),
    action(RUNNING, "continue", "f8 c", "", "Continue", |app, _| running::step(app, Step::Continue)),
    action(RUNNING, "run_to_line", "shift-f8 t", "[LINE]", "Run to the cursor's line", running::run_to_line),
    action(RUNNING, "jump", "", "[LINE]", "Jump to the cursor's line, running nothing in between", running::jump),
    action(RUNNING, "release", "", "", "Let the run go on without the debugger", |app, _| running::release(app)),
    action(RUNNING, "terminate", "", "", "Abort the run", |app, _| running::terminate(app)),
    action(RUNNING, "frame_up", "u", "", "Show the calling frame", |app, _| running::change_frame(app, true)),
    action(RUNNING, "frame_down", "d", "", "Show the called frame", |app, _| running::change_frame(app, false)),
    action(RUNNING, "here", "H", "", "Go back to where the run stands", |app, _| history::go_to_run(app)),
    action(RUNNING, "next_run", "N", "", "Switch to the next waiting run", |app, _| running::next_run(app)),
    action(RUNNING, "only", "", "", "Keep this run, and release all others", |app, _| running::keep_only(app)),
    action(RUNNING, "dumps", "D", "", "List recent dumps", |app, _| dumps::list(app, false)),
    action(RUNNING, "errors", "", "", "List the Gateway's recent errors", |app, _| dumps::list(app, true)),

    action(BREAKPOINTS, "breakpoint", "b space", "[[OBJECT:]LINE or OBJECT=>METHOD]", "Set or remove a breakpoint", breakpoints::toggle),
    action(BREAKPOINTS, "edit_breakpoint", "B", "", "Edit its condition, hit count and log message", |app, _| breakpoints::edit(app)),
    action(BREAKPOINTS, "enable", "e", "", "Disable or enable it", |app, _| breakpoints::toggle_enabled(app)),
    action(BREAKPOINTS, "mute", "M", "", "Switch all breakpoints off, or on again as they were", |app, _| breakpoints::toggle_muted(app)),
    action(BREAKPOINTS, "add_breakpoint", "a", "", "Add one of another kind", |app, _| breakpoints::choose_kind(app)),
    action(BREAKPOINTS, "exception", "", "CLASS", "Stop when this exception is raised", |app, text| breakpoints::add_typed(app, "Exception class", Input::Class, text, Target::exception)),
    action(BREAKPOINTS, "statement", "", "WORDS", "Stop at this statement, such as CALL FUNCTION", breakpoints::add_statement),
    action(BREAKPOINTS, "message", "", "E001(CLASS)", "Stop when this message is sent", |app, text| breakpoints::add_typed(app, "Message, such as E001(ZFI)", Input::Message, text, Target::message)),
    action(BREAKPOINTS, "watchpoint", "W", "[NAME [if CONDITION]]", "Stop when a variable changes", breakpoints::add_watchpoint),
    action(BREAKPOINTS, "remove", "x delete", "", "Remove the breakpoint or watch under the cursor", |app, _| breakpoints::remove_selected(app)),
    action(BREAKPOINTS, "clear", "", "", "Remove all breakpoints", |app, _| breakpoints::clear(app)),

    action(VALUES, "watch", "w", "[EXPRESSION]", "Watch a name or an expression, or stop watching it", values::watch),
    action(VALUES, "print", "p", "[EXPRESSION]", "Compute an expression, such as lines( itab ) - 1", print::print),
    action(VALUES, "set", "=", "[NAME = VALUE]", "Change a value", values::change),
    action(VALUES, "inspect", "i", "[NAME]", "Show it in full, with its type; JSON and XML are indented", inspect::inspect),
    Action { scope: Scope::Page, ..action(VALUES, "hex", "x", "[NAME]", "On that page: show the value as it is, with its bytes in hex", inspect::hex) },
    action(VALUES, "types", "I", "", "Show or hide types in the variable tree", |app, _| app.get_mut::<VariablesPane>().toggle_types()),
    action(VALUES, "table", "v", "[NAME]", "Open a table in the grid", grid::open),
    action(VALUES, "sql", "Q", "[QUERY or TABLE]", "Show database rows in the grid; on a SELECT, those of that statement", super::sql::open),
    action(VALUES, "copy", "y", "[csv|json|abap]", "Copy what is under the cursor; with a format, the grid's rows", values::copy),

    action(FIXING, "origin", "X", "[NAME]", "Show where a value came from, or why a line ran; on a failed test, run it traced first", origin::origin),
    action(FIXING, "reached", "", "[LINE]", "Show why a line ran, or did not", origin::reached),
    action(FIXING, "missing", "", "CONDITION", "Show why no such row is in the grid's table", origin::missing),
    action(FIXING, "calls", "", "[METHOD]", "List the recorded calls, with arguments and results", origin::list_calls),
    action(FIXING, "diff", "", "A [B]", "Compare two variables, or one with itself at the stop before", diff::diff),
    action(FIXING, "versions", "", "[VERSION or TRANSPORT]", "List this source's transported versions, and what each changed", versions::versions),
    action(FIXING, "blame", "", "", "Show or hide the transport that last changed each line", |app, _| versions::toggle_blame(app)),
    action(FIXING, "as_test", "", "", "Write a unit test that repeats this call", |app, _| fixing::as_test(app)),
    action(FIXING, "handover", "", "[FILE]", "Copy place, source, stack, values and origin for a ticket, or save them to a file", files::handover),
    action(FIXING, "fix", "f4", "", "Edit this source in your editor, then check, activate and run again", |app, _| fixing::fix(app)),
    action(FIXING, "undo_fix", "", "", "Put back the source as it was before the last fix", |app, _| fixing::undo(app)),

    in_origin("next_suspect", ".", "Go to the next suspect", |app, _| origin::next_suspect(app)),
    in_origin("trace_again", "S", "Run again with a trace, to close the gaps", |app, _| origin::trace_again(app)),

    action(MEASURING, "profile", "", "[OBJECT or PATH]", "Run it under the profiler, and show where the time goes", measuring::profile),
    action(MEASURING, "profiles", "", "", "Open a profile, or ask for one of the next run elsewhere", |app, _| measuring::list_profiles(app)),
    action(MEASURING, "coverage", "", "[OBJECT or PACKAGE] [dangerous or critical]", "Run its tests, and mark what they miss", measuring::coverage),
    action(MEASURING, "margin", "", "", "Hide the margin, or show the latest times or coverage in it", |app, _| measuring::toggle_margin(app)),

    action(PAST, "earlier", "<", "", "The stop before", |app, _| history::travel(app, -1)),
    action(PAST, "later", ">", "", "The stop after", |app, _| history::travel(app, 1)),
    action(PAST, "first_stop", "{", "", "The first stop of this run", |app, _| history::travel(app, isize::MIN)),
    action(PAST, "last_stop", "}", "", "Its last stop", |app, _| history::travel(app, isize::MAX)),
    action(PAST, "life", "V", "[NAME]", "List each change of a variable", history::list_changes),
    action(PAST, "trace", "S", "[STEPS] [into] [until LINE|CONDITION]", "Step automatically, keeping every stop", history::trace),
    action(PAST, "history", "Y", "", "The History pane", |app, _| app.focus_on(PaneId::History)),
    action(PAST, "runs", "", "", "Choose an earlier run", |app, _| history::list_runs(app)),
    action(PAST, "save", "", "[FILE] [novalues]", "Save this run for abapdbg replay", files::save_run),
    action(PAST, "compare", "", "[FILE]", "Go to where this run first differs from the one before, or from a saved one", history::compare),

    in_grid("pass", "b", "", "Stop when a loop over the table reaches this row", |app, _| breakpoints::break_at_row(app)),
    in_grid("filter", "F", "[FILTER]", "Show only matching rows: AMOUNT < 0, or a text", |app, text| grid::scan(app, text, true)),
    in_grid("columns", "C", "[NAMES]", "Choose columns", grid::choose_columns),
    in_grid("hide_column", "x", "", "Hide this column", |app, _| grid::hide_column(app)),
    in_grid("sort", "^", "[COLUMN [DESC], …]", "Sort by this column: ascending, descending, or unsorted", grid::sort),
    in_grid("sum", "m", "[COLUMN]", "Add up this column", grid::sum),
    in_grid("distinct", "#", "[COLUMN]", "Count the distinct values of this column", grid::distinct),
    in_grid("freeze", "z", "[COLUMN]", "Freeze or unfreeze the columns up to this one", grid::freeze),
    in_grid("export", "E", "[FILE]", "Save the rows as .csv, .json or .abap", files::export),

    action(NAMES, "definition", "f3", "[NAME]", "Go to where the name is defined; at a call, to the code", navigating::definition),
    action(NAMES, "usages", "U", "[NAME]", "List where it is used", navigating::usages),
    action(NAMES, "implementations", "", "[NAME]", "List the classes that implement it", navigating::implementations),
    action(NAMES, "describe", "f2 K", "[NAME]", "Show its signature, type, fields, fixed values or message text", navigating::describe),
    action(NAMES, "find_name", "*", "", "Find it in this source", |app, _| moving::find_name(app)),
    action(NAMES, "grep", "", "TEXT [in PACKAGE]", "Search the sources of this object, or of a package", navigating::grep),

    in_places("break_here", "b space", "Set or remove a breakpoint at this place", |app, _| places::toggle_breakpoint(app)),
    in_places("break_all", "a", "Set one at each place", |app, _| places::break_at_all(app, false)),
    in_places("break_writers", "W", "Set one at each place that writes the name", |app, _| places::break_at_all(app, true)),

    action(MOVING, "open", "o", "[OBJECT[:LINE]]", "Open an object, package, CLASS=>METHOD, transaction or OData path", opening::open),
    action(MOVING, "methods", "O", "", "List the methods of this source", |app, _| opening::list_methods(app)),
    action(MOVING, "find", "/", "[TEXT]", "Find in the source, the grid or a page of text", moving::find),
    action(MOVING, "find_next", ".", "", "Next match", |app, _| moving::find_again(app, true)),
    action(MOVING, "find_previous", ",", "", "Previous match", |app, _| moving::find_again(app, false)),
    action(MOVING, "command", ":", "", "Command line; a number goes to that line or row", |app, _| commands::open_command_line(app)),
    action(MOVING, "down", "j down", "", "Down", |app, _| moving::move_by(app, 1)),
    action(MOVING, "up", "k up", "", "Up", |app, _| moving::move_by(app, -1)),
    action(MOVING, "left", "h left", "", "The name to the left, or fold", |app, _| moving::move_sideways(app, false)),
    action(MOVING, "right", "l right", "", "The name to the right, or unfold", |app, _| moving::move_sideways(app, true)),
    action(MOVING, "page_down", "pagedown ctrl-d", "", "A page down", |app, _| moving::move_by_pages(app, 1)),
    action(MOVING, "page_up", "pageup ctrl-u", "", "A page up", |app, _| moving::move_by_pages(app, -1)),
    action(MOVING, "top", "g home", "", "To the top", |app, _| moving::move_by(app, isize::MIN)),
    action(MOVING, "bottom", "G end", "", "To the bottom; after digits, to that line or row", |app, _| moving::move_by(app, isize::MAX)),
    action(MOVING, "next_tab", "]", "", "Next include or tab", |app, _| moving::change_tab(app, true)),
    action(MOVING, "previous_tab", "[", "", "Previous include or tab", |app, _| moving::change_tab(app, false)),
    action(MOVING, "next_pane", "tab", "", "Next pane", |app, _| moving::change_pane(app, true)),
    action(MOVING, "previous_pane", "backtab", "", "Previous pane", |app, _| moving::change_pane(app, false)),
    action(MOVING, "zoom", "+", "", "Give this pane the whole screen, or take it back", |app, _| app.get_mut::<Focus>().toggle_zoom()),
    action(MOVING, "grow_pane", ")", "", "Make this pane larger", |app, _| arranging::resize(app, 1)),
    action(MOVING, "shrink_pane", "(", "", "Make it smaller", |app, _| arranging::resize(app, -1)),
    action(MOVING, "hide_pane", "-", "[objects|variables|stack|tabs]", "Hide it, or show it again", arranging::hide),
    action(MOVING, "reset_panes", "_", "", "Show all panes, at their usual sizes", |app, _| arranging::reset(app)),
    action(MOVING, "enter", "enter", "", "Open or expand; on a name, go to its definition", |app, _| moving::enter(app)),
    action(MOVING, "back", "esc backspace", "", "Back to the place before, or cancel", |app, _| moving::back(app)),
    action(MOVING, "server", "@", "", "The Server pane", |app, _| app.focus_on(PaneId::Server)),
    action(MOVING, "activity", "A", "", "The Activity pane", |app, _| app.focus_on(PaneId::Activity)),
    action(MOVING, "reload", "ctrl-r", "", "Fetch source and object tree again", |app, _| opening::reload(app)),

    action(SESSION, "why", "!", "", "Why did it not stop?", |app, _| session::explain(app)),
    action(SESSION, "system", "", "[NAME]", "Switch to another system", session::switch_system),
    action(SESSION, "logon", "", "", "Log on anew, after a password was rejected", |app, _| session::leave(app, Exit::LogOnAnew)),
    action(SESSION, "har", "", "[FILE] [values]", "Save the Server pane for a bug report; without values and source unless asked", files::save_traffic),
    action(SESSION, "settings", "", "", "System debugging, update debugging and others", |app, _| session::list_settings(app)),
    action(SESSION, "user", "", "[USER]", "Debug another user's runs; with no name, your own", session::debug_user),
    action(SESSION, "terminal", "", "[ID]", "Debug the runs of a terminal id", session::debug_terminal),
    action(SESSION, "mcp", "", "[on|off]", "Start or stop the MCP bridge", |app, word| app.update(|sharing: &mut Sharing, cx| sharing.switch(cx, word))),
    action(SESSION, "pause_ai", "P", "", "Pause or resume the AI", |app, _| sharing::pause_ai(app)),
    action(SESSION, "allow", "", "look|drive|change|edit", "Set what the AI may do", sharing::allow),
    action(SESSION, "help", "? f1", "", "Help by job, and then every key; after a long message, all of it", |app, _| super::help::show(app)),
    action(SESSION, "quit", "q ctrl-c", "", "Close this page or grid, or else quit. With a run held it asks; Ctrl+C quits at once", |app, _| session::quit(app)),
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

    /// Whether it moves or starts a run.
    pub fn moves_run(&self) -> bool {
        let steps = ["step_into", "step_own", "step_over", "step_out", "continue", "run_to_line", "jump", "trace"];
        steps.contains(&self.name) || ["run", "tests", "rerun", "release"].contains(&self.name)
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
            for key in action.keys.split_whitespace() {
                assert!(seen.insert((action.scope, key)), "{key}");
            }
        }
    }
}
