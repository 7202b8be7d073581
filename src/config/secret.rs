//! Where secrets come from.

use std::io::IsTerminal;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use secrecy::SecretString;
use serde::Deserialize;

use super::{Auth, Keyring, Profile};

const MAX_KEY_BYTES: u64 = 1 << 20;

/// Whether the person may be asked for a secret at the terminal.
#[derive(Clone, Copy, PartialEq)]
pub enum Asking {
    /// Never ask, since standard input belongs to a protocol.
    Never,
    /// Ask if no secret is stored.
    IfNeeded,
    /// As `IfNeeded`, but ignore SAP_PASSWORD: it was meant for the system that the program was started with.
    ForAnotherSystem,
    /// Ask even if a secret is stored, since that one has been rejected.
    Always,
}

/// This blocks while a command, the keyring or the person answers.
pub fn password(profile: &Profile, asking: Asking) -> Result<SecretString> {
    let Profile { user, name, .. } = profile;
    match stored(profile, asking)? {
        Some(password) => Ok(password),
        None if can_ask(asking) => ask_password(profile),
        None => bail!(
            "there is no password for {user} on {name}. Run `abapdbg login`, or set password_command or SAP_PASSWORD. \
             An MCP client may have to be told to pass on that variable, or on Linux DBUS_SESSION_BUS_ADDRESS for the keyring"
        ),
    }
}

/// The passphrase of the client certificate. It is looked up where a password would be, unless the logon needs a
/// password too.
pub fn passphrase(profile: &Profile, asking: Asking) -> Result<SecretString> {
    let stored = if profile.auth == Auth::Certificate { stored(profile, asking)? } else { None };
    match stored {
        Some(passphrase) => Ok(passphrase),
        None if can_ask(asking) => {
            let prompt = format!("Passphrase of the certificate for {}: ", profile.name);
            Ok(rpassword::prompt_password(prompt).context("no passphrase was typed")?.into())
        }
        None if profile.auth == Auth::Certificate => {
            bail!("there is no passphrase for it. Run `abapdbg login`, or set password_command or SAP_PASSWORD")
        }
        None => bail!("it needs a passphrase. Only with auth = \"certificate\" is that taken from where a password is"),
    }
}

fn can_ask(asking: Asking) -> bool {
    asking != Asking::Never && std::io::stdin().is_terminal()
}

fn stored(profile: &Profile, asking: Asking) -> Result<Option<SecretString>> {
    if asking == Asking::Always {
        return Ok(None);
    }

    if asking != Asking::ForAnotherSystem
        && let Some(password) = super::variable("SAP_PASSWORD")
    {
        return Ok(Some(password.into()));
    }
    if let Some(command) = &profile.password_command {
        let password =
            from_command(command).with_context(|| format!("the password_command of {} failed", profile.name))?;
        return Ok(Some(password));
    }
    Ok(Keyring::of(profile).get())
}

pub fn ask_password(Profile { user, name, .. }: &Profile) -> Result<SecretString> {
    let typed =
        rpassword::prompt_password(format!("Password of {user} on {name}: ")).context("no password was typed")?;
    ensure!(!typed.is_empty(), "no password was typed, so no logon was tried");
    Ok(typed.into())
}

/// Runs the command, and takes the first line that it prints, as `pass` and its like expect.
fn from_command(command: &str) -> Result<SecretString> {
    let output = super::shell(command).stdin(Stdio::null()).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "it ended with {}. Try it in a shell", output.status);

    let (text, has_errors) = super::decode(&output.stdout);
    ensure!(!has_errors, "what it printed is not UTF-8. On Windows, begin it with `chcp 65001 >nul &&`");
    Ok(text.lines().next().filter(|line| !line.is_empty()).context("it printed nothing, so no logon was tried")?.into())
}

/// What SAP BTP issues for an ABAP system.
#[derive(Clone, Deserialize)]
pub struct ServiceKey {
    pub url: String,
    pub uaa: Uaa,
}

#[derive(Clone, Deserialize)]
pub struct Uaa {
    pub url: url::Url,
    pub clientid: String,
    pub clientsecret: SecretString,
}

impl ServiceKey {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = super::read_text(path, MAX_KEY_BYTES).context("the service key cannot be used")?;

        // `cf service-key` prints a line of text above it.
        let json = &text[text.find('{').unwrap_or(0)..];
        let whole: serde_json::Value = serde_json::from_str(json).unwrap_or_default();

        // `cf service-key` wraps it. Serde's message is left out, because it can quote the secret.
        let key = Self::deserialize(whole.get("credentials").unwrap_or(&whole)).ok();
        key.with_context(|| {
            format!(
                "{} is no service key: that is JSON with url, uaa.url, uaa.clientid and uaa.clientsecret",
                path.display()
            )
        })
    }
}
