//! The actions that share the session with an AI.

use clap::ValueEnum;

use super::app::App;
use crate::config::Level;
use crate::mcp::Bridge;

impl App {
    pub fn announce_bridge(&mut self) {
        if let Some(Bridge { url, token_file, .. }) = &self.bridge {
            let text = format!(
                "The MCP bridge is at {url}, and its token in {}. `abapdbg mcp` joins it by itself.",
                token_file.display()
            );
            self.engine.tell(text.clone());
            self.say(text);
        }
    }

    pub fn switch_bridge(&mut self, word: &str) {
        let is_wanted = match word.to_lowercase().as_str() {
            "" => self.bridge.is_none(),
            "on" | "start" => true,
            "off" | "stop" => false,
            _ => return self.complain("Write :mcp on, or :mcp off."),
        };
        if !is_wanted {
            self.say("The MCP bridge is off.");
            match self.bridge.take().map(Bridge::switch_off) {
                Some(Ok(claim)) => self.closed_bridge = claim,
                Some(Err(error)) => self.complain(format!("{error:#}")),
                None => {}
            }
            return;
        }
        self.closed_bridge = None;
        match self.bridge.take().map_or_else(|| Bridge::start(&self.engine, self.bridge_address, self.tools), Ok) {
            Ok(bridge) => self.bridge = Some(bridge),
            Err(error) => self.complain(format!("{error:#}")),
        }
        self.announce_bridge();
    }

    pub fn pause_ai(&mut self) {
        if self.bridge.is_none() {
            return self.say("No AI can reach this debugger. Start the bridge with :mcp on.");
        }
        self.engine.pause_ai(!self.state.access.is_ai_paused());
    }

    pub fn allow(&mut self, level: &str) {
        match Level::from_str(level, true) {
            Ok(level) if level > self.state.access.level() && self.state.system.is_production => {
                self.complain("On a production system only `allow` in its profile can give an AI more.");
            }
            Ok(level) => self.engine.set_level(level),
            Err(_) => self.complain("Write :allow look, :allow drive or :allow change."),
        }
    }
}
