//! What keys and commands do: the table of actions, and a file of handlers for each group.

mod arranging;
mod breakpoints;
mod commands;
mod diff;
mod dumps;
mod files;
mod fixing;
mod grid;
mod help;
mod history;
mod inquiry;
mod inspect;
mod measuring;
mod moving;
mod navigating;
mod opening;
mod origin;
mod places;
mod print;
mod running;
mod session;
mod sharing;
mod sql;
mod starting;
mod table;
mod type_ahead;
mod values;
mod versions;

pub use arranging::toggle_region;
pub use commands::{commands_for, suggestions};
pub use grid::{close_grid, explain_letter_in_grid};
pub use help::turn_to_all_keys;
pub use history::travel;
pub use inquiry::Inquiry;
pub use measuring::show_measurement;
pub use moving::{move_by, move_counted, move_in};
pub use opening::{open_named, with_line};
pub use running::{show_frame, split_path};
pub use session::Systems;
pub use sharing::Sharing;
pub use starting::LastInputs;
pub use table::{ACTIONS, Action, Scope};
pub use type_ahead::{TypeAhead, run_typed_ahead};
pub use values::to_clipboard;

use super::app::App;
use super::context::Request;
use super::grid::Grids;
use super::overlays;
use super::panes::{ObjectsPane, SourcePane};

/// Does what a pane has asked for.
pub fn carry_out(app: &mut App, request: Request) {
    match request {
        Request::Visit(source, line) => opening::visit(app, source, Some(line)),
        Request::VisitPlace(place) => opening::visit_place(app, place),
        Request::DebugTest(test) => running::debug_test(app, *test),
        Request::JumpTo(location) => navigating::jump_to(app, *location),
        Request::Definition => navigating::definition(app, ""),
        Request::BreakAt(place) => breakpoints::break_at(app, place),
        Request::OpenDump(dump) => dumps::open(app, *dump, true),
        Request::ShowFrame(index) => show_frame(app, index),
        Request::ShowStop(stop) => history::show_stop(app, stop),
        Request::ShowStopAt(stop, source, line) => {
            history::show_stop(app, stop);
            app.get_mut::<SourcePane>().show(source, Some(line));
        }
        Request::AddPackage(name) => app.update(|objects: &mut ObjectsPane, cx| objects.add_package(cx, &name)),
        Request::OpenTable(name) => grid::open(app, &name),
        Request::ShowRows(table, caption) => app.update(|grids: &mut Grids, cx| grids.open_rows(cx, *table, caption)),
        Request::Inspect(name) => inspect::inspect(app, &name),
        Request::View(title, sections) => overlays::view(app, title, sections),
        Request::ToggleBreakpoint => breakpoints::toggle(app, ""),
        Request::EditBreakpoint => breakpoints::edit(app),
        Request::Copy(text) => values::put_on_clipboard(app.cx(), &text),
        Request::OfferTakeOver(conflict) => running::offer_take_over(app, &conflict, None),
    }
}
