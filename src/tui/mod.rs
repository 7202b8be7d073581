//! The screen. It holds cursor, focus and folding; everything else is the engine's.

mod actions;
mod app;
mod arrangement;
mod border;
mod chrome;
mod context;
mod cursor;
mod editor;
mod grid;
mod indent;
mod jobs;
mod keyboard;
mod keymap;
mod layout;
mod overlays;
mod panes;
mod prompts;
mod terminal;
mod text;
mod theme;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep_until};

pub use actions::with_line;
pub use keymap::Keymap;
pub use terminal::{is_terminal_lent, restore_terminal};
pub use text::clean;

use crate::config::{Theme, ToolSet};
use crate::engine::Engine;
use crate::mcp::Bridge;
use actions::Sharing;
use app::App;
use terminal::Terminal;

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

/// Shows the screen until it closes. The flag tells whether the bridge was on at the end.
pub async fn run(engine: Engine, options: Options) -> Result<(Exit, bool)> {
    let mut terminal = Terminal::enter()?;
    let mut state = engine.subscribe();
    let mut traffic = engine.traffic().subscribe();
    let (mut app, mut callbacks) = App::new(engine, options);

    let exit = loop {
        if let Some(exit) = app.take_exit() {
            break exit;
        }
        if let Some((command, returned)) = app.take_external_program() {
            let ending;
            (terminal, ending) = terminal.lend(command).await?;
            app.call(Box::new(|app| returned(app, ending)));
        }

        state.mark_unchanged();
        traffic.mark_unchanged();
        app.catch_up();
        terminal.draw(|frame| app.draw(frame))?;

        let next_frame = Instant::now() + FRAME;
        let keys_resume = app.jobs().keys_wait_until();
        let next_tick = keys_resume.or(app.next_tick());
        let news = async {
            sleep_until(next_frame).await;
            // Neither channel can close, since the app holds the engine.
            tokio::select! { _ = state.changed() => {}, _ = traffic.changed() => {} }
        };

        tokio::select! {
            biased;
            event = terminal.next_event(), if keys_resume.is_none() => {
                let Some(event) = event else { break Exit::Quit };
                app.handle(event);
                handle_burst(&mut app, &mut terminal);
            }
            Some(callback) = callbacks.recv() => {
                app.call(callback);
                while let Ok(callback) = callbacks.try_recv() {
                    app.call(callback);
                }
                // A key that has waited goes next, so that a stream of local jobs cannot keep it waiting.
                if keys_resume.is_some()
                    && app.jobs().keys_wait_until().is_none()
                    && let Some(event) = terminal.take_event()
                {
                    app.catch_up();
                    app.handle(event);
                }
            }
            () = news => {}
            () = sleep_until(next_tick.unwrap_or(next_frame)), if next_tick.is_some() => {}
        }
    };
    Ok((exit, app.get::<Sharing>().is_on()))
}

/// Handles the events that are waiting already, so that a burst of keys costs one frame.
fn handle_burst(app: &mut App, terminal: &mut Terminal) {
    while terminal.has_event() && !app.is_closing() {
        app.catch_up();
        if app.jobs().keys_wait_until().is_some() {
            return;
        }
        if let Some(event) = terminal.take_event() {
            app.handle(event);
        }
    }
}
