//! `abapdbg doctor`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Shared;
use super::system::{Chosen, endpoint};
use crate::adt::checkup::{self, Check, STEPS, Status};
use crate::adt::{Connection, Credentials, har, logon};
use crate::config::{Asking, Choice, Config, write_private};
use crate::engine;
use crate::tui::clean;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Save the traffic for a bug report, with secrets masked
    #[arg(long, value_name = "FILE")]
    har: Option<PathBuf>,
    /// Keep all bodies in that file, such as error pages
    #[arg(long, requires = "har")]
    with_values: bool,
}

#[derive(Default)]
struct Findings {
    system: String,
    url: String,
    checks: Vec<Check>,
    connections: Vec<Arc<Connection>>,
}

impl Findings {
    fn is_sound(&self) -> bool {
        self.checks.iter().all(|check| check.status != Status::Failed)
    }

    /// Fails if the profile cannot be used.
    async fn gather(&mut self, shared: &Shared) -> Result<()> {
        let chosen = Chosen::new(shared, &Config::load(shared.config.as_deref())?)?;
        let mut profile = chosen.profile()?;
        let (endpoint, stranger) = (endpoint(&profile)?, Connection::new(endpoint(&profile)?, Credentials::None));
        (self.system, self.url) = (profile.name.clone(), profile.url.as_str().trim_end_matches('/').into());
        self.checks = checkup::reach(&stranger).await;
        if matches!(chosen.choice, Choice::Sandbox) && !shared.sandbox {
            let note = Check::new(
                "config",
                Status::Warning,
                "no system is configured, so this checks the sandbox",
                "Run `abapdbg login`.",
            );
            self.checks.insert(0, note);
        }
        self.connections.push(stranger);
        if !self.is_sound() {
            return Ok(());
        }
        let logged_on = async {
            let connection = Connection::new(endpoint, chosen.credentials(&profile, Asking::IfNeeded).await?);
            self.connections.push(connection.clone());
            if profile.user.is_empty() {
                profile.user = logon::user_name(&connection).await?;
            }
            anyhow::Ok(connection)
        };
        match logged_on.await {
            Ok(connection) => self
                .checks
                .extend(checkup::examine(&connection, &engine::saved_identity(&profile, &chosen.store)?).await),
            Err(error) => self.checks.push(Check::failed("logon", format!("{error:#}"))),
        }
        Ok(())
    }

    fn text(&self) -> String {
        let mut text = format!("{} {}\n", self.system, self.url).trim_start().to_owned();
        for Check { name, status, detail, fix } in &self.checks {
            let mark = ["✓", "!", "✗", "-"][*status as usize];
            text += &format!("{mark} {name:<14} {}\n", clean(detail));
            text.extend((!fix.is_empty()).then(|| format!("  {:<14} → {}\n", "", clean(fix))));
        }
        text
    }
}

pub async fn run(Arguments { json, har, with_values }: Arguments, shared: Shared) -> Result<()> {
    let mut findings = Findings::default();
    if let Err(error) = findings.gather(&shared).await {
        findings.checks.insert(0, Check::failed("config", format!("{error:#}")));
    }
    let skipped: Vec<_> =
        STEPS.into_iter().filter(|step| findings.checks.iter().all(|check| check.name != *step)).collect();
    findings.checks.extend(skipped.into_iter().map(|step| Check::new(step, Status::Skipped, "not checked", "")));
    let Findings { system, url, checks, connections } = &findings;
    let report = json!({"ok": findings.is_sound(), "system": system, "url": url, "checks": checks});
    write!(std::io::stdout(), "{}", if json { format!("{report:#}\n") } else { findings.text() })?;
    if let Some(path) = har {
        let exchanges: Vec<_> = connections.iter().flat_map(|connection| connection.traffic.exchanges()).collect();
        write_private(&path, &har::archive(&exchanges, url, with_values))?;
    }
    ensure!(findings.is_sound(), "debugging cannot work until the failed step is mended");
    Ok(())
}
