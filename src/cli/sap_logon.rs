//! `abapdbg login --from-sap-logon`: choosing one of SAP Logon's systems, and an address for it.

use std::io::{Write, stderr};

use anyhow::{Context, Result, bail, ensure};

use super::login::ask;
use crate::config::sap_logon::{self, Entry};
use crate::config::typed_path;
use crate::tui::clean;

/// Gives a name for the profile, and the URL that the user has confirmed. Nothing is sent to any of them.
pub fn choose(file: &str) -> Result<(String, String)> {
    let file = if file.is_empty() { sap_logon::usual_file()? } else { typed_path(file) };
    let landscape = sap_logon::read(&file)?;
    for name in &landscape.unread {
        writeln!(stderr(), "The included list {} was not read. Name a copy of it to see its systems.", clean(name))?;
    }
    ensure!(!landscape.entries.is_empty(), "{} lists no system with a host. Run `abapdbg login` alone", file.display());

    let entry = ask_for_system(&landscape.entries)?;
    let url = ask_for_address(entry)?;
    let name = entry.system_id.as_ref().unwrap_or(&entry.name).to_lowercase();
    Ok((name, url))
}

fn ask_for_system(entries: &[Entry]) -> Result<&Entry> {
    let mut out = stderr();
    for (number, entry) in (1..).zip(entries) {
        writeln!(
            out,
            "{number:>3}  {:<3}  {}",
            clean(entry.system_id.as_deref().unwrap_or_default()),
            clean(&entry.name)
        )?;
    }
    let answer = ask("Which system (number or name)", None)?.context("no system was chosen")?;

    let mut chosen = Vec::new();
    for (number, entry) in (1..).zip(entries) {
        let names = [&number.to_string(), &entry.name, entry.system_id.as_ref().unwrap_or(&entry.name)];
        if names.iter().any(|name| name.to_lowercase() == answer.to_lowercase()) {
            chosen.push(entry);
        }
    }
    let [entry] = chosen[..] else { bail!("`{answer}` names {} systems of the list. Give a number", chosen.len()) };
    Ok(entry)
}

fn ask_for_address(entry: &Entry) -> Result<String> {
    let mut out = stderr();
    writeln!(out, "SAP Logon does not know the HTTP port. SMICM, Goto, Services shows it. The usual ones are:")?;
    let urls = entry.urls();
    for (number, url) in (1..).zip(&urls) {
        let warning = if url.starts_with("http:") { "  (the password would travel unencrypted)" } else { "" };
        writeln!(out, "{number:>3}  {}{warning}", clean(url))?;
    }
    if entry.has_short_host() {
        writeln!(out, "The host has no domain, and a certificate usually names it with one.")?;
    }
    if entry.has_router {
        writeln!(out, "SAP Logon reaches it through a SAProuter, which carries no HTTP. You may need a VPN.")?;
    }

    // With no default, a bare Enter cannot send a password to a guess.
    let answer = ask("Which address gets your logon (number or URL)", None)?.context("no address was confirmed")?;
    let url = answer.parse::<usize>().ok().and_then(|number| urls.get(number.checked_sub(1)?));
    Ok(url.cloned().unwrap_or(answer))
}
