//! `abapdbg doctor`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::json;

use super::system::{Chosen, endpoint};
use super::{Shared, trial};
use crate::adt::checkup::{self, Check, STEPS, Status};
use crate::adt::extras;
use crate::adt::{Connection, Credentials, Endpoint, Lane, Session, har, logon};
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

    /// Runs the checks, as far as each lets the next be tried. Fails if the profile cannot be used.
    async fn gather(&mut self, chosen: &Chosen, shared: &Shared) -> Result<Option<Reached>> {
        let mut profile = chosen.profile()?;
        let (endpoint, _) = endpoint(&profile, Asking::IfNeeded).await?;
        self.system = profile.name.clone();
        self.url = profile.url.as_str().trim_end_matches('/').into();

        // Whether the system can be reached is checked without credentials.
        let anonymous = Connection::new(endpoint.clone(), Credentials::None);
        self.checks = checkup::reach(&anonymous).await;
        if matches!(chosen.choice, Choice::Sandbox) && !shared.sandbox {
            let note = Check::new(
                "config",
                Status::Warning,
                "no system is configured, so this checks the sandbox",
                "Run `abapdbg login`.",
            );
            self.checks.insert(0, note);
        }
        self.connections.push(anonymous.clone());
        if !self.is_sound() {
            return Ok(None);
        }

        let connection = match self.log_on(chosen, &mut profile, &endpoint).await {
            Ok(connection) => connection,
            Err(error) => {
                self.checks.push(Check::failed("logon", format!("{error:#}")));
                return Ok(None);
            }
        };

        let session = Session::new(&connection, Lane::Stateless);
        let identity = engine::saved_identity(&profile, &chosen.store)?;
        self.checks.extend(checkup::examine(&connection, &session, &identity).await);
        if self.is_sound() {
            let (of_user, of_anyone) = tokio::join!(extras::examine(&session, &identity), extras::services(&anonymous));
            self.checks.extend(of_user.into_iter().chain(of_anyone));
        }
        Ok(Some(Reached { profile, connection, session }))
    }

    /// Fills in the profile's user, if it is for the system to name.
    async fn log_on(&mut self, chosen: &Chosen, profile: &mut Profile, endpoint: &Endpoint) -> Result<Arc<Connection>> {
        let credentials = chosen.credentials(profile, endpoint, Asking::IfNeeded).await?;
        let connection = Connection::new(endpoint.clone(), credentials);
        self.connections.push(connection.clone());

        if profile.user.is_empty() {
            profile.user = logon::user_name(&connection).await?;
        }
        Ok(connection)
    }

    /// Lists the steps that an earlier failure has kept from being checked.
    fn add_skipped_steps(&mut self) {
        for step in STEPS {
            if self.checks.iter().all(|check| check.name != step) {
                self.checks.push(Check::new(step, Status::Skipped, "not checked", ""));
            }
        }
    }

    fn json(&self, is_ok: bool) -> serde_json::Value {
        let mut report = json!({"ok": is_ok, "system": self.system, "url": self.url, "checks": self.checks});
        if !self.tried.is_empty() {
            report["tried"] = json!(self.tried);
        }
        report
    }

    /// Saves the traffic of all connections, with their secrets masked.
    fn save_har(&self, path: &Path, with_values: bool) -> Result<()> {
        let mut exchanges = Vec::new();
        for connection in &self.connections {
            let secrets = connection.traffic.secrets.so_far();
            exchanges.extend(connection.traffic.exchanges().iter().map(|exchange| exchange.shown(&secrets)));
        }
        write_private(path, &har::archive(&exchanges, &self.url, with_values))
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
    let config = Config::load(shared.config.as_deref());
    let fault_in_keys = config.as_ref().ok().and_then(|config| Keymap::new(config).err());
    let chosen = config.and_then(|config| Chosen::new(&shared, &config));
    if let (Ok(chosen), Some(_)) = (&chosen, &place) {
        trial::refuse_production(chosen)?;
    }

    let mut findings = Findings::default();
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
    findings.add_skipped_steps();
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
    if json {
        let is_ok = findings.is_sound() && trial.is_ok() && !has_failed_part;
        writeln!(std::io::stdout(), "{:#}", findings.json(is_ok))?;
    } else {
        write!(std::io::stdout(), "{}", trial::text(&findings.tried))?;
    }
    if let Some(path) = har {
        findings.save_har(&path, with_values)?;
    }

    ensure!(findings.is_sound(), "debugging cannot work until the failed step is mended");
    ensure!(!has_failed_part, "a part of the trial has failed. For a bug report, add --har FILE");
    trial
}
