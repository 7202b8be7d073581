//! Colours. None carries a meaning that a symbol or a word does not carry too.

use ratatui::style::{Color, Style};

use crate::abap::highlight::Role;
use crate::config;

#[derive(Clone, Copy)]
pub struct Theme {
    pub accent: Style,
    pub quiet: Style,
    pub good: Style,
    pub warning: Style,
    pub bad: Style,
    pub keyword: Style,
    pub selected: Style,
    pub cursor_line: Style,
    pub stop_line: Style,
    pub alarm: Style,
    pub past: Style,
}

impl Theme {
    pub fn new(choice: config::Theme) -> Self {
        if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            return Self::without_colour();
        }

        // The numbers are indexes into the terminal's 256 colours.
        let ([accent, quiet, good, warning, bad, keyword], cursor_line) = match known_ground(choice) {
            // Each has a contrast of at least 4.5 to 1 on white, and is as bright as that allows, for a dark ground.
            config::Theme::Auto => ([27, 243, 28, 130, 160, 98], None),
            config::Theme::Dark => ([75, 245, 114, 215, 203, 176], Some(236)),
            config::Theme::Light => ([25, 242, 28, 130, 160, 91], Some(254)),
        };

        let plain = Style::new();
        let ink = |index| plain.fg(Color::Indexed(index));
        let filled = |text, ground| ink(text).bg(Color::Indexed(ground));
        Self {
            accent: ink(accent),
            quiet: ink(quiet),
            good: ink(good),
            warning: ink(warning),
            bad: ink(bad),
            keyword: ink(keyword),
            selected: filled(231, 25),
            cursor_line: cursor_line.map_or(plain, |ground| plain.bg(Color::Indexed(ground))),
            stop_line: filled(16, 222),
            alarm: filled(231, 160).bold(),
            past: filled(231, 97),
        }
    }

    fn without_colour() -> Self {
        let plain = Style::new();
        let bold = plain.bold();
        let reversed = plain.reversed();
        Self {
            accent: bold,
            quiet: plain.dim(),
            good: plain,
            warning: bold,
            bad: bold,
            keyword: bold,
            selected: reversed,
            cursor_line: plain,
            stop_line: reversed,
            alarm: reversed.bold(),
            past: reversed,
        }
    }

    pub fn of(&self, role: Role) -> Style {
        match role {
            Role::Keyword => self.keyword,
            Role::Name => Style::new(),
            Role::Literal => self.good,
            Role::Number => self.accent,
            Role::Comment => self.quiet,
        }
    }
}

/// Whether the background is dark or light, if the terminal names it in `COLORFGBG`. The terminal is not asked, since
/// a late answer would be read as keys.
fn known_ground(choice: config::Theme) -> config::Theme {
    let ground = config::variable("COLORFGBG").and_then(|colours| colours.rsplit(';').next()?.parse::<u8>().ok());
    match (choice, ground) {
        (config::Theme::Auto, Some(0 | 8)) => config::Theme::Dark,
        (config::Theme::Auto, Some(7 | 15)) => config::Theme::Light,
        _ => choice,
    }
}
