//! The screen. It holds cursor, focus and folding; everything else is the engine's.

mod action;
mod app;
mod breakpoints;
mod chrome;
mod commands;
mod cursor;
mod grid;
mod grid_view;
mod history;
mod input;
mod keymap;
mod layout;
mod navigation;
mod overlays;
mod panes;
mod running;
mod sharing;
mod system;
mod text;
mod theme;
mod values;

use std::io::stdout;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event, EventStream,
};
use crossterm::execute;
use futures_util::StreamExt;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

pub use keymap::Keymap;
pub use navigation::with_line;
pub use text::clean;

use crate::config::{Theme, ToolSet};
use crate::engine::Engine;
use crate::mcp::Bridge;

/// News from the engine is drawn at most this often. Keys are drawn at once.
const FRAME: Duration = Duration::from_millis(12);

pub struct Options {
    pub keymap: Keymap,
    pub theme: Theme,
    /// `OBJECT[:LINE]`.
    pub first_object: Option<String>,
    pub packages: Vec<String>,
    pub systems: Vec<String>,
    pub bridge: Option<Bridge>,
    pub bridge_address: Option<SocketAddr>,
    pub tools: ToolSet,
}

/// Why the screen has closed.
pub enum Exit {
    Quit,
    Switch(String),
    LogOnAnew,
}

/// Gives the terminal back however the screen ends.
struct Modes;

impl Drop for Modes {
    fn drop(&mut self) {
        restore_terminal();
    }
}

pub fn restore_terminal() {
    if crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
        drop(execute!(stdout(), DisableMouseCapture, DisableBracketedPaste, crossterm::cursor::Show));
        drop(ratatui::try_restore());
    }
}

/// In a channel, so that a burst of keys can be drained before one frame is drawn.
fn terminal_events() -> mpsc::UnboundedReceiver<Event> {
    let (sender, receiver) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut events = EventStream::new();
        while let Some(Ok(event)) = tokio::select! { event = events.next() => event, () = sender.closed() => None } {
            let is_hover =
                matches!(event, Event::Mouse(mouse) if mouse.kind == crossterm::event::MouseEventKind::Moved);
            if !is_hover {
                drop(sender.send(event));
            }
        }
    });
    receiver
}

/// Also tells whether the bridge was on at the end.
pub async fn run(engine: Engine, options: Options) -> Result<(Exit, bool)> {
    let _modes = Modes;
    // After a hang-up, dropping the terminal would panic when it reports that it cannot show the cursor.
    let mut terminal = std::mem::ManuallyDrop::new(ratatui::try_init()?);
    execute!(stdout(), EnableMouseCapture, EnableBracketedPaste)?;
    let (mut state, mut traffic, mut events) = (engine.subscribe(), engine.traffic().subscribe(), terminal_events());
    let (mut app, mut results) = app::App::new(engine, options);
    while app.exit.is_none() {
        state.mark_unchanged();
        traffic.mark_unchanged();
        app.catch_up();
        terminal.draw(|frame| app.draw(frame))?;
        let (next_frame, next_tick) = (Instant::now() + FRAME, app.next_tick());
        let news = async {
            sleep_until(next_frame).await;
            drop(tokio::select! { changed = state.changed() => changed, changed = traffic.changed() => changed });
        };
        tokio::select! {
            biased;
            event = events.recv() => {
                let Some(event) = event else { break };
                app.handle(event);
                while let Some(event) = events.try_recv().ok().filter(|_| app.exit.is_none()) {
                    app.catch_up();
                    app.handle(event);
                }
            }
            Some(result) = results.recv() => {
                result(&mut app);
                while let Ok(result) = results.try_recv() {
                    result(&mut app);
                }
            }
            () = news => {}
            () = sleep_until(next_tick.unwrap_or(next_frame)), if next_tick.is_some() => {}
        }
    }
    Ok((app.exit.take().unwrap_or(Exit::Quit), app.bridge.is_some()))
}
