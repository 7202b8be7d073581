//! Adding a system to the config, with its comments and layout kept.

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table, Value};

use super::file::MAX_BYTES;
use super::{Config, read_text, write_private};

/// Keys that are not in `entries` stay as they are.
pub fn save_system(config: &Config, name: &str, entries: Vec<(&str, Value)>) -> Result<()> {
    let is_new = !config.path.exists();
    let old = if is_new { "version = 1\n".into() } else { read_text(&config.path, MAX_BYTES)? };
    let mut document: DocumentMut = old.parse()?;

    // With a second system, the only one would stop being the default.
    if config.default.is_none() && config.systems.len() < 2 {
        document["default"] = toml_edit::value(config.systems.keys().next().map_or(name, String::as_str));
    }

    // An implicit table is written without a `[systems]` line of its own.
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let systems =
        document.entry("systems").or_insert(implicit.into()).as_table_like_mut().context("`systems` is no table")?;
    let system = systems.entry(name).or_insert(Table::new().into());
    for (key, mut value) in entries {
        // The comments around a value that is replaced stay.
        if let Some(old) = system.get(key).and_then(Item::as_value) {
            *value.decor_mut() = old.decor().clone();
        }
        system[key] = value.into();
    }

    let text = document.to_string();
    let text = if old.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text };
    std::fs::create_dir_all(config.folder())?;
    write_private(&config.path, text.as_bytes())
}
