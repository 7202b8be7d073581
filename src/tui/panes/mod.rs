//! The panes. Each keeps its own state, and is handed a `Context` for the rest.

mod activity;
mod breakpoints;
mod dumps;
mod history;
mod list;
mod measure;
mod objects;
mod origin;
mod output;
mod places;
mod server;
mod source;
mod stack;
mod variables;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

pub use activity::ActivityPane;
pub use breakpoints::{BreakpointsPane, terms as breakpoint_terms};
pub use dumps::{DumpsPane, view_dump};
pub use history::HistoryPane;
pub use measure::{MeasurePane, margin_of};
pub use objects::{ObjectsPane, kind_name};
pub use origin::OriginPane;
pub use output::OutputPane;
pub use places::PlacesPane;
pub use server::ServerPane;
pub use source::{Emphasis, Margin, Mark, SourcePane};
pub use stack::StackPane;
pub use variables::VariablesPane;

use super::context::Context;
use crate::engine::{Breakpoint, Dump, Node, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PaneId {
    Objects,
    Source,
    Variables,
    Stack,
    Server,
    Breakpoints,
    Output,
    Activity,
    Dumps,
    History,
    Places,
    Origin,
    Measure,
}

impl PaneId {
    /// These panes share the bottom of the screen. The last three are there only once they have something to show.
    pub const TABS: [Self; 9] = [
        Self::Server,
        Self::Breakpoints,
        Self::Output,
        Self::Activity,
        Self::Dumps,
        Self::History,
        Self::Places,
        Self::Origin,
        Self::Measure,
    ];

    pub fn is_tab(self) -> bool {
        Self::TABS.contains(&self)
    }
}

/// What is under a pane's cursor, as far as actions and the footer need to know.
pub enum Selection {
    /// A row of the variable tree. `watch` is the expression, if the row is a watch.
    Variable {
        node: Option<Node>,
        watch: Option<String>,
    },
    Breakpoint(Box<Breakpoint>),
    Dump(Box<Dump>),
    /// A name in the source that the person has put the cursor on.
    Name,
    /// A row that stands for a line of source.
    Line(crate::engine::SourceUri, u32),
    Exchange,
    Test(Verdict),
    Run,
    Other,
}

/// What the app can do with any pane.
pub trait Pane {
    fn name(&self, cx: &Context) -> String;
    /// Draws inside the border. Gives a note for the lower border, such as the cursor's position.
    fn draw(&mut self, cx: &Context, buffer: &mut Buffer, area: Rect, has_focus: bool) -> Option<String>;
    fn move_by(&mut self, cx: &Context, rows: isize);
    fn move_sideways(&mut self, cx: &Context, to_the_right: bool);
    /// The position counts from the pane's corner.
    fn click(&mut self, cx: &Context, position: Position, had_focus: bool);
    fn enter(&mut self, cx: &Context);
    fn copy(&self, cx: &Context);
    fn selection(&self, cx: &Context) -> Option<Selection>;
}
