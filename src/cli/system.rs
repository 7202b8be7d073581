//! From options and config to an engine for one system.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::Shared;
use crate::adt::{Connection, Credentials, Endpoint};
use crate::config::{self, Choice, Config, Level, Profile, Prompting, Store, System};
use crate::engine::{Engine, Setup};
use crate::sandbox;

const IDLE_RELEASE_SECONDS: u64 = 300;

/// A system that has been chosen, and not yet contacted.
pub struct Chosen {
    pub choice: Choice,
    pub store: Store,
    level: Level,
    idle_release: Duration,
    source: Option<PathBuf>,
}

impl Chosen {
    pub fn new(shared: &Shared, config: &Config) -> Result<Self> {
        let choice = if shared.sandbox { Choice::Sandbox } else { config.choose(shared.system.as_deref())? };
        let general = shared.allow.or(config.mcp.allow).unwrap_or_default();
        let (key, level) = match &choice {
            Choice::Sandbox => ("sandbox".into(), general),
            Choice::System(_) if shared.source.is_some() => {
                bail!("--source is for the sandbox, but a system is configured. Add --sandbox")
            }
            // A flag in a client's set-up is the same for every system, so it cannot open up production.
            Choice::System(profile) if profile.is_production => {
                (profile.key(), profile.allow.unwrap_or(Level::Look).min(shared.allow.unwrap_or(Level::Change)))
            }
            Choice::System(profile) => (profile.key(), shared.allow.or(profile.allow).unwrap_or(general)),
        };
        let idle_seconds = config.mcp.idle_release_s.unwrap_or(IDLE_RELEASE_SECONDS);
        ensure!(
            (1..=86_400).contains(&idle_seconds),
            "{}: idle_release_s must be from 1 to 86400",
            config.path.display()
        );
        Ok(Self {
            choice,
            store: Store::new(&key)?,
            level,
            idle_release: Duration::from_secs(idle_seconds),
            source: shared.source.clone(),
        })
    }

    pub fn start(&self, has_screen: bool, prompting: Prompting) -> Result<Engine> {
        let (profile, password) = match &self.choice {
            Choice::System(profile) => ((**profile).clone(), config::password(profile, prompting)?),
            Choice::Sandbox => {
                let url = sandbox::start(sandbox::Options { source: self.source.clone(), ..Default::default() })?;
                let system = System {
                    url,
                    client: Some(sandbox::CLIENT.into()),
                    user: Some(sandbox::USER.into()),
                    ..System::default()
                };
                (Profile::new("sandbox", system)?, sandbox::PASSWORD.into())
            }
        };
        let endpoint =
            Endpoint { url: profile.url.clone(), client: profile.client.clone(), language: profile.language.clone() };
        Engine::new(Setup {
            connection: Connection::new(endpoint, Credentials::Basic { user: profile.user.clone(), password }),
            profile,
            store: self.store.clone(),
            is_sandbox: matches!(self.choice, Choice::Sandbox),
            has_screen,
            level: self.level,
            idle_release: self.idle_release,
        })
    }
}
