//! `abapdbg doctor`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::json;

use super::system::{Chosen, endpoint};
use super::{Shared, trial};
use crate::adt::checkup::{self, Check, STEPS, Status};
use crate::adt::{Connection, Credentials, Lane, Session, har, logon};
use crate::config::{Asking, Choice, Config, Profile, write_private};
use crate::engine::{self, trial::Tried};
use crate::tui::{Keymap, clean};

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
    /// Also debug this class or program once, and report what works on this system
    #[arg(long = "try", value_name = "OBJECT:LINE", value_parser = trial::place)]
    place: Option<(String, u32)>,
    /// Do not ask before running it
    #[arg(long, short, requires = "place")]
    yes: bool,
}

#[derive(Default)]
struct Findings {
    system: String,
    url: String,
    checks: Vec<Check>,
    tried: Vec<Tried>,
    connections: Vec<Arc<Connection>>,
}

/// A system that has been logged on to.
struct Reached {
    profile: Profile,
    connection: Arc<Connection>,
    session: Session,
}

impl Findings {
    fn is_sound(&self) -> bool {
        self.checks.iter().all(|check| check.status != Status::Failed)
    }

    /// Fails if the profile cannot be used.
    async fn gather(&mut self, chosen: &Chosen, shared: &Shared) -> Result<Option<Reached>> {
        let mut profile = chosen.profile()?;
        let (endpoint, _) = endpoint(&profile, Asking::IfNeeded).await?;
        let stranger = Connection::new(endpoint.clone(), Credentials::None);
        self.system = profile.name.clone();
        self.url = profile.url.as_str().trim_end_matches('/').into();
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
            return Ok(None);
        }
        let logged_on = async {
            let connection =
                Connection::new(endpoint.clone(), chosen.credentials(&profile, &endpoint, Asking::IfNeeded).await?);
            self.connections.push(connection.clone());
            if profile.user.is_empty() {
                profile.user = logon::user_name(&connection).await?;
            }
            anyhow::Ok(connection)
        };
        let connection = match logged_on.await {
            Ok(connection) => connection,
            Err(error) => {
                self.checks.push(Check::failed("logon", format!("{error:#}")));
                return Ok(None);
            }
        };
        let session = Session::new(&connection, Lane::Stateless);
        let identity = engine::saved_identity(&profile, &chosen.store)?;
        self.checks.extend(checkup::examine(&connection, &session, &identity).await);
        Ok(Some(Reached { profile, connection, session }))
    }

    fn text(&self) -> String {
        let mut text = format!("{} {}\n", self.system, self.url).trim_start().to_owned();
        for Check { name, status, detail, fix } in &self.checks {
            let mark = ["✓", "!", "✗", "-"][*status as usize];
            text += &format!("{mark} {name:<14} {}\n", clean(detail));
            if !fix.is_empty() {
                text += &format!("  {:<14} → {}\n", "", clean(fix));
            }
        }
        text
    }
}

pub async fn run(Arguments { json, har, with_values, place, yes }: Arguments, shared: Shared) -> Result<()> {
    let mut findings = Findings::default();
    let config = Config::load(shared.config.as_deref());
    let fault_in_keys = config.as_ref().ok().and_then(|config| Keymap::new(config).err());
    let chosen = config.and_then(|config| Chosen::new(&shared, &config));
    if let (Ok(chosen), Some(_)) = (&chosen, &place) {
        trial::refuse_production(chosen)?;
    }
    let gathered = match chosen {
        Ok(chosen) => findings.gather(&chosen, &shared).await.map(|reached| Some((chosen, reached?))),
        Err(error) => Err(error),
    };
    let reached = gathered.unwrap_or_else(|error| {
        findings.checks.insert(0, Check::failed("config", format!("{error:#}")));
        None
    });
    // Wrong keys are only a warning, since `abapdbg mcp` works without them.
    if let Some(fault) = fault_in_keys {
        let fix = "Mend this, or the screen will not open.";
        findings.checks.insert(0, Check::new("config", Status::Warning, format!("{fault:#}"), fix));
    }
    let skipped: Vec<_> =
        STEPS.into_iter().filter(|step| findings.checks.iter().all(|check| check.name != *step)).collect();
    findings.checks.extend(skipped.into_iter().map(|step| Check::new(step, Status::Skipped, "not checked", "")));
    if !json {
        write!(std::io::stdout(), "{}", findings.text())?;
    }

    let mut trial = Ok(());
    if let Some((chosen, Reached { profile, connection, session })) = reached {
        if let Some(place) = place
            && findings.is_sound()
        {
            trial = trial::run(&chosen, profile, connection, place, yes).await.map(|tried| findings.tried = tried);
        }
        // A session that cannot be logged off times out on the server.
        drop(session.close_last().await);
    }
    let has_failed_part = findings.tried.iter().any(|tried| tried.status == engine::trial::Status::Fails);
    let Findings { system, url, checks, tried, connections } = &findings;
    if json {
        let is_ok = findings.is_sound() && trial.is_ok() && !has_failed_part;
        let mut report = json!({"ok": is_ok, "system": system, "url": url, "checks": checks});
        if !tried.is_empty() {
            report["tried"] = json!(tried);
        }
        writeln!(std::io::stdout(), "{report:#}")?;
    } else {
        write!(std::io::stdout(), "{}", trial::text(tried))?;
    }
    if let Some(path) = har {
        let mut exchanges = Vec::new();
        for connection in connections {
            let secrets = connection.traffic.secrets.so_far();
            exchanges.extend(connection.traffic.exchanges().iter().map(|exchange| exchange.shown(&secrets)));
        }
        write_private(&path, &har::archive(&exchanges, url, with_values))?;
    }
    ensure!(findings.is_sound(), "debugging cannot work until the failed step is mended");
    ensure!(!has_failed_part, "a part of the trial has failed. For a bug report, add --har FILE");
    trial
}
