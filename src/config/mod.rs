//! What the user has set up, and what the program remembers between starts.

pub mod certificates;
mod file;
mod keyring;
mod paths;
mod profile;
pub mod sap_logon;
#[cfg(feature = "pkcs12")]
mod sealed_keys;
mod secret;
mod shell;
mod store;
mod text;
mod writing;

use std::path::PathBuf;

use anyhow::{Context, Result};
use directories::ProjectDirs;

pub use file::{Auth, Config, Level, System, Theme, ToolSet};
pub use keyring::Keyring;
pub use paths::{PrivateFile, typed_path, write_private};
pub use profile::{Choice, Profile, loopback_address};
pub use secret::{Asking, ServiceKey, ask_password, passphrase, password};
pub use shell::shell;
pub use store::Store;
pub use text::{decode, read_bytes, read_text};
pub use writing::save_system;

fn folders() -> Result<ProjectDirs> {
    ProjectDirs::from("", "", "abapdbg").context("there is no home folder to keep settings in; set HOME")
}

pub fn default_path() -> Result<PathBuf> {
    Ok(folders()?.config_dir().join("config.toml"))
}

pub fn state_folder() -> Result<PathBuf> {
    let folders = folders()?;
    Ok(folders.state_dir().unwrap_or(folders.data_local_dir()).into())
}

/// A variable that is set to nothing counts as not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
