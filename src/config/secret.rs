//! Where the password comes from.

use std::io::IsTerminal;

use anyhow::{Context, Result, bail, ensure};
use secrecy::SecretString;

use super::Profile;

#[derive(Clone, Copy, PartialEq)]
pub enum Prompting {
    Allowed,
    /// Standard input belongs to a protocol, or the terminal to the screen.
    Never,
}

pub fn password(profile: &Profile, prompting: Prompting) -> Result<SecretString> {
    if let Some(password) = super::variable("SAP_PASSWORD") {
        return Ok(password.into());
    }
    let Profile { user, name, .. } = profile;
    if prompting == Prompting::Never || !std::io::stdin().is_terminal() {
        bail!("there is no password for {user} on {name}. Set SAP_PASSWORD");
    }
    let typed = rpassword::prompt_password(format!("Password of {user} on {name}: "));
    let typed = typed.context("cannot ask for the password; set SAP_PASSWORD")?;
    ensure!(!typed.is_empty(), "no password was typed, so no logon was tried");
    Ok(typed.into())
}
