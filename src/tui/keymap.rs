//! Which key does what: the action table's keys, overridden by the config's.

use anyhow::{Context, Result, bail};
use crokey::{KeyCombination, OneToThree};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use rustc_hash::FxHashMap;

use super::actions::{ACTIONS, Action, Scope};
use crate::config::Config;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Key(KeyCode, KeyModifiers);

#[derive(Clone)]
pub struct Keymap {
    keys: FxHashMap<&'static str, Vec<Key>>,
}

impl From<KeyEvent> for Key {
    /// A character already says whether Shift was held, and Windows reports AltGr as Ctrl+Alt.
    fn from(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        let alt_gr = KeyModifiers::CONTROL | KeyModifiers::ALT;
        match code {
            KeyCode::Char(_) if modifiers.contains(alt_gr) => Self(code, KeyModifiers::NONE),
            KeyCode::Char(_) | KeyCode::BackTab => Self(code, modifiers - KeyModifiers::SHIFT),
            KeyCode::Tab if modifiers == KeyModifiers::SHIFT => Self(KeyCode::BackTab, KeyModifiers::NONE),
            // Some terminals send Shift+F8 as F20.
            KeyCode::F(number @ 13..=24) => Self(KeyCode::F(number - 12), modifiers | KeyModifiers::SHIFT),
            _ => Self(code, modifiers),
        }
    }
}

impl Key {
    fn parse(name: &str) -> Option<Self> {
        let name = if name == " " { name } else { name.trim() };
        if let Ok(character) = name.parse() {
            return Some(Self(KeyCode::Char(character), KeyModifiers::NONE));
        }

        match crokey::parse(&name.replace(' ', "").replace('+', "-")).ok()? {
            KeyCombination { codes: OneToThree::One(code), modifiers } => Some(KeyEvent::new(code, modifiers).into()),
            _ => None,
        }
    }

    fn label(&self) -> String {
        let modifiers =
            [(KeyModifiers::CONTROL, "Ctrl+"), (KeyModifiers::ALT, "Alt+"), (KeyModifiers::SHIFT, "Shift+")];
        let held: String =
            modifiers.into_iter().filter(|(modifier, _)| self.1.contains(*modifier)).map(|(_, name)| name).collect();

        match self.0 {
            KeyCode::BackTab => "Shift+Tab".into(),
            KeyCode::Enter => format!("{held}Enter"),
            KeyCode::Char(letter) if self.1.contains(KeyModifiers::CONTROL) => {
                format!("{held}{}", letter.to_uppercase())
            }
            code => format!("{held}{code}"),
        }
    }
}

impl Keymap {
    /// A key that the config gives to one action is taken from any other.
    pub fn new(config: &Config) -> Result<Self> {
        let defaults =
            ACTIONS.iter().map(|action| (action.name, action.keys.split(' ').filter_map(Key::parse).collect()));
        let mut keymap = Self { keys: defaults.collect() };

        let configured = configured_keys(config)?;
        // An action that the config names loses its default keys, also if it is given none.
        for action in config.keys.keys().filter_map(|name| Action::named(name)) {
            keymap.keys.insert(action.name, Vec::new());
        }

        for (key, action) in configured {
            let rivals = ACTIONS.iter().filter(|other| other.scope == action.scope || action.scope == Scope::Anywhere);
            for rival in rivals {
                keymap.keys.entry(rival.name).or_default().retain(|known| *known != key);
            }
            keymap.keys.entry(action.name).or_default().push(key);
        }
        Ok(keymap)
    }

    /// An action of the present scope goes before a general one.
    pub(super) fn action(&self, event: KeyEvent, scope: Scope) -> Option<&'static Action> {
        let within = |scope| {
            ACTIONS.iter().find(|action| action.scope == scope && self.keys[action.name].contains(&event.into()))
        };
        within(scope).or_else(|| within(Scope::Anywhere))
    }

    pub(super) fn labels(&self, action: &str) -> Vec<String> {
        self.keys.get(action).into_iter().flatten().map(Key::label).collect()
    }

    /// Names the action's first key, or else its command.
    pub(super) fn label(&self, action: &str) -> String {
        match self.keys.get(action).and_then(|keys| keys.first()) {
            Some(key) => key.label(),
            None => format!(":{action}"),
        }
    }
}

/// The keys that the config gives to actions.
fn configured_keys(config: &Config) -> Result<Vec<(Key, &'static Action)>> {
    let place = format!("{}, [keys]", config.path.display());
    let mut given: Vec<(Key, &Action)> = Vec::new();

    for (name, keys) in &config.keys {
        let action = Action::named(name)
            .with_context(|| format!("{place}: there is no action `{name}`. Press ? in abapdbg for their names"))?;

        for text in keys.names() {
            let key = Key::parse(text).with_context(|| {
                format!("{place}: `{text}` is not a key. Write it like \"f6\", \"n\" or \"ctrl-n\"")
            })?;
            for (known, other) in &given {
                if *known == key && other.scope == action.scope && other.name != action.name {
                    bail!("{place}: `{text}` is given to both {} and {}. Remove one", other.name, action.name);
                }
            }
            given.push((key, action));
        }
    }
    Ok(given)
}
