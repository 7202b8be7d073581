//! From options and config to an engine for one system.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use super::Shared;
use crate::adt::logon::{self, Browser};
use crate::adt::{Connection, Credentials, Endpoint, Transport};
use crate::config::{self, Asking, Auth, Choice, Config, Keyring, Level, Profile, Store, System};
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
        Ok(Self {
            choice,
            store: Store::new(&key)?,
            level,
            idle_release: Duration::from_secs(idle_seconds),
            source: shared.source.clone(),
        })
    }

    /// An embedded sandbox is started here.
    pub fn profile(&self) -> Result<Profile> {
        let Choice::System(profile) = &self.choice else {
            let url = sandbox::start(sandbox::Options { source: self.source.clone(), ..Default::default() })?;
            let system = System {
                url,
                client: Some(sandbox::CLIENT.into()),
                user: Some(sandbox::USER.into()),
                ..System::default()
            };
            return Profile::new("sandbox", system, Path::new(""));
        };
        Ok((**profile).clone())
    }

    pub async fn credentials(&self, profile: &Profile, asking: Asking) -> Result<Credentials> {
        match (&self.choice, profile.auth) {
            (Choice::Sandbox, _) => {
                Ok(Credentials::Basic { user: profile.user.clone(), password: sandbox::PASSWORD.into() })
            }
            (_, Auth::Basic) => {
                let own = profile.clone();
                let password = tokio::task::spawn_blocking(move || config::password(&own, asking)).await??;
                Ok(Credentials::Basic { user: profile.user.clone(), password })
            }
            _ => without_password(profile, asking).await,
        }
    }

    pub async fn start(&self, has_screen: bool, asking: Asking) -> Result<Engine> {
        let mut profile = self.profile()?;
        let connection = Connection::new(endpoint(&profile)?, self.credentials(&profile, asking).await?);
        if profile.user.is_empty() {
            profile.user = logon::user_name(&connection).await?;
        }
        Engine::new(self.setup(profile, connection, has_screen))
    }

    pub fn setup(&self, profile: Profile, connection: Arc<Connection>, has_screen: bool) -> Setup {
        Setup {
            connection,
            profile,
            store: self.store.clone(),
            is_sandbox: matches!(self.choice, Choice::Sandbox),
            has_screen,
            is_replay: false,
            keeps_state: true,
            last_stop_id: 0,
            level: self.level,
            idle_release: self.idle_release,
        }
    }
}

pub fn endpoint(profile: &Profile) -> Result<Endpoint> {
    let transport =
        Transport::new(profile.ca_file.as_deref(), &profile.client_cert, profile.is_insecure, profile.proxy.clone())?;
    Ok(Endpoint {
        url: profile.url.clone(),
        client: profile.client.clone(),
        language: profile.language.clone(),
        transport,
    })
}

/// For the methods that may send the person to the browser.
pub async fn without_password(profile: &Profile, asking: Asking) -> Result<Credentials> {
    let (endpoint, keyring) = (endpoint(profile)?, Keyring::of(profile));
    // A tool call may not wait as long as a person at a terminal does.
    let browser =
        Browser { patience: Duration::from_secs(if asking == Asking::Never { 45 } else { 300 }), open: open_browser };
    Ok(match (profile.auth, &profile.service_key) {
        (Auth::Browser, _) => logon::by_ticket(&endpoint, browser).await?,
        (Auth::ServiceKey, Some(key)) => {
            let stored = keyring.clone();
            let refresh_token =
                tokio::task::spawn_blocking(move || stored.get()).await?.filter(|_| asking != Asking::Always);
            let keep = move |token| {
                let keyring = keyring.clone();
                tokio::task::spawn_blocking(move || keyring.set(&token));
            };
            Credentials::Bearer(
                logon::Tokens::obtain(key, &endpoint.transport, refresh_token, browser, keep).await?.into(),
            )
        }
        _ => Credentials::None,
    })
}

fn open_browser(url: String) {
    super::lifetime::report(&format!("log on in your browser. If none opens, go to\n{url}"));
    std::thread::spawn(move || webbrowser::open(&url));
}
