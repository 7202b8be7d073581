//! The bridge, and the actions that share the session with an AI.

use std::net::SocketAddr;

use clap::ValueEnum;

use crate::config::{Level, ToolSet};
use crate::mcp::Bridge;
use crate::tui::app::App;
use crate::tui::context::Context;

#[derive(Default)]
pub struct Sharing {
    bridge: Option<Bridge>,
    is_switching: bool,
    address: Option<SocketAddr>,
    tools: ToolSet,
}

impl Sharing {
    pub fn new(bridge: Option<Bridge>, address: Option<SocketAddr>, tools: ToolSet) -> Self {
        Self { bridge, address, tools, ..Self::default() }
    }

    pub fn is_on(&self) -> bool {
        self.bridge.is_some()
    }

    pub fn announce(&self, cx: &Context) {
        let Some(Bridge { url, token_file, .. }) = &self.bridge else { return };
        let text = format!(
            "The MCP bridge is at {url}, and its token in {}. `abapdbg mcp` joins it by itself.",
            token_file.display()
        );
        cx.engine.tell(text.clone());
        cx.say(text);
    }

    /// Takes `[on|off]`.
    pub(super) fn switch(&mut self, cx: &Context, word: &str) {
        let is_wanted = match word.to_lowercase().as_str() {
            "" => !self.is_on(),
            "on" | "start" => true,
            "off" | "stop" => false,
            _ => return cx.complain("Write :mcp on, or :mcp off."),
        };
        if self.is_switching {
            cx.complain("The MCP bridge is still being switched. Try again in a moment.");
        } else if is_wanted {
            self.switch_on(cx);
        } else {
            self.switch_off(cx);
        }
    }

    fn switch_on(&mut self, cx: &Context) {
        if self.is_on() {
            return self.announce(cx);
        }

        self.is_switching = true;
        let Self { address, tools, .. } = *self;
        cx.spawn_local(
            move |engine| Bridge::start(&engine, address, tools),
            |sharing: &mut Self, cx, started| {
                sharing.is_switching = false;
                match started {
                    Ok(bridge) => sharing.bridge = Some(bridge),
                    Err(error) => cx.complain(format!("{error:#}")),
                }
                sharing.announce(cx);
            },
        );
    }

    fn switch_off(&mut self, cx: &Context) {
        const OFF: &str = "The MCP bridge is off.";
        let Some(bridge) = self.bridge.take() else { return cx.say(OFF) };
        self.is_switching = true;
        cx.spawn_local(
            |_| bridge.switch_off(),
            |sharing: &mut Self, cx, ()| {
                sharing.is_switching = false;
                cx.say(OFF);
            },
        );
    }
}

pub fn pause_ai(app: &App) {
    let cx = app.cx();
    if app.get::<Sharing>().is_on() || cx.state.listener.predecessor().is_some() {
        cx.engine.pause_ai(!cx.state.access.is_ai_paused());
    } else {
        cx.say("No AI can reach this debugger. Start the bridge with :mcp on.");
    }
}

pub fn allow(app: &mut App, level: &str) {
    let cx = app.cx();
    match Level::from_str(level, true) {
        Ok(level) if level > cx.state.access.level() && cx.state.system.is_production => {
            cx.complain("On a production system only `allow` in its profile can give an AI more.");
        }
        Ok(level) => cx.engine.set_level(level),
        Err(_) => cx.complain("Write :allow look, :allow drive, :allow change or :allow edit."),
    }
}
