//! From options and config to an engine for one system.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use tokio::task::JoinHandle;

use super::Shared;
use crate::adt::logon::{self, Browser};
use crate::adt::{Connection, Credentials, Endpoint, Transport};
use crate::config::{self, Asking, Auth, Choice, Config, Keyring, Level, Profile, Store, System, certificates};
use crate::engine::{Engine, Setup};
use crate::mcp::{Limits, Purpose, Reach};
use crate::sandbox;

const IDLE_RELEASE_SECONDS: u64 = 300;
/// With nobody at a terminal, a call says after this long that the password is what it waits for.
const PASSWORD_PATIENCE: Duration = Duration::from_secs(10);

/// A system that has been chosen, and not yet contacted.
pub struct Chosen {
    pub choice: Choice,
    pub store: Store,
    pub limits: Limits,
    idle_release: Duration,
    source: Option<PathBuf>,
    /// A look-up of the password that has not answered in time. It is waited for again, and not started twice.
    password: Mutex<Option<JoinHandle<Result<SecretString>>>>,
}

impl Chosen {
    pub fn new(shared: &Shared, config: &Config) -> Result<Self> {
        let choice = if shared.sandbox { Choice::Sandbox } else { config.choose(shared.system.as_deref())? };

        let general_level = shared.allow.or(config.mcp.allow);
        let (key, level) = match &choice {
            Choice::Sandbox => ("sandbox".into(), general_level),
            Choice::System(_) if shared.source.is_some() => {
                bail!("--source is for the sandbox, but a system is configured. Add --sandbox")
            }
            // A flag in a client's set-up is the same for every system, so it cannot open up production.
            Choice::System(profile) if let Some(ceiling) = profile.production_ceiling() => {
                (profile.key(), Some(ceiling.min(shared.allow.unwrap_or(ceiling))))
            }
            Choice::System(profile) => (profile.key(), shared.allow.or(profile.allow).or(general_level)),
        };

        let production = if let Choice::System(profile) = &choice { profile.production_ceiling() } else { None };
        let idle_seconds = config.mcp.idle_release_s.unwrap_or(IDLE_RELEASE_SECONDS);
        Ok(Self {
            choice,
            store: Store::new(&key)?,
            limits: Limits {
                alone: level.unwrap_or_default(),
                with_screen: level.unwrap_or(Limits::NONE.with_screen),
                production,
            },
            idle_release: Duration::from_secs(idle_seconds),
            // A folder that is not there is reported when the sandbox starts.
            source: shared.source.as_ref().map(|folder| folder.canonicalize().unwrap_or(folder.clone())),
            password: Mutex::default(),
        })
    }

    /// Where the owner of this system's session is found.
    pub fn session_store(&self) -> Store {
        self.store.of_folder(self.source.as_deref())
    }

    pub fn reach(&self) -> Reach {
        if matches!(self.choice, Choice::Sandbox) { Reach::Private } else { Reach::Shared }
    }

    /// For the sandbox, this starts it, since its address is not known before.
    pub fn profile(&self) -> Result<Profile> {
        match &self.choice {
            Choice::System(profile) => Ok((**profile).clone()),
            Choice::Sandbox => self.start_sandbox(),
        }
    }

    fn start_sandbox(&self) -> Result<Profile> {
        let options = sandbox::Options { source: self.source.clone(), writes_back: true, ..Default::default() };
        let system = System {
            url: sandbox::start(options)?,
            client: Some(sandbox::CLIENT.into()),
            user: Some(sandbox::USER.into()),
            ..System::default()
        };
        Profile::new("sandbox", system, Path::new(""))
    }

    pub async fn credentials(&self, profile: &Profile, endpoint: &Endpoint, asking: Asking) -> Result<Credentials> {
        match (&self.choice, profile.auth) {
            (Choice::Sandbox, _) => {
                Ok(Credentials::Basic { user: profile.user.clone(), password: sandbox::PASSWORD.into() })
            }
            (_, Auth::Basic) => {
                Ok(Credentials::Basic { user: profile.user.clone(), password: self.password(profile, asking).await? })
            }
            _ => without_password(profile, endpoint, asking).await,
        }
    }

    async fn password(&self, profile: &Profile, asking: Asking) -> Result<SecretString> {
        let own = profile.clone();
        let unanswered = self.password.lock().take();
        let mut looking_up =
            unanswered.unwrap_or_else(|| tokio::task::spawn_blocking(move || config::password(&own, asking)));
        if asking != Asking::Never {
            return looking_up.await?;
        }

        if let Ok(outcome) = tokio::time::timeout(PASSWORD_PATIENCE, &mut looking_up).await {
            return outcome?;
        }
        *self.password.lock() = Some(looking_up);
        let source = if profile.password_command.is_some() { "password_command" } else { "keyring" };
        bail!(
            "the {source} of {} has not given the password yet. It may wait for the person: ask them, and call again",
            profile.name
        )
    }

    /// Stop ids go on above those of the `earlier` engine of this screen.
    pub async fn start_with_screen(&self, asking: Asking, earlier: Option<&Engine>) -> Result<Engine> {
        let last_stop_id = earlier.map_or(0, |engine| engine.read(|state| state.runs.last_stop_id()));
        Engine::new(Setup { has_screen: true, last_stop_id, ..self.log_on(asking).await? })
    }

    pub async fn start_headless(&self, purpose: Purpose) -> Result<Engine> {
        let mut setup = self.log_on(Asking::Never).await?;
        match purpose {
            // The engine serves clients of every level. Each call brings its client's own.
            Purpose::Owning => setup.level = Limits::NONE.alone,
            Purpose::Browsing => {
                setup.level = Level::Look;
                setup.keeps_state = false;
            }
        }
        Engine::new(setup)
    }

    async fn log_on(&self, asking: Asking) -> Result<Setup> {
        let mut profile = self.profile()?;
        let (endpoint, _) = endpoint(&profile, asking).await?;
        let credentials = self.credentials(&profile, &endpoint, asking).await?;
        let connection = Connection::new(endpoint, credentials);
        if profile.user.is_empty() {
            profile.user = logon::user_name(&connection).await?;
        }
        Ok(self.setup(profile, connection))
    }

    pub fn setup(&self, profile: Profile, connection: Arc<Connection>) -> Setup {
        Setup {
            connection,
            profile,
            store: self.store.clone(),
            is_sandbox: matches!(self.choice, Choice::Sandbox),
            source_folder: self.source.clone(),
            has_screen: false,
            is_replay: false,
            keeps_state: true,
            last_stop_id: 0,
            level: self.limits.alone,
            idle_release: self.idle_release,
        }
    }
}

/// Also gives the passphrase of the client certificate, if it has needed one.
pub async fn endpoint(profile: &Profile, asking: Asking) -> Result<(Endpoint, Option<SecretString>)> {
    let profile = profile.clone();
    // A passphrase may come from a command, the keyring or the person.
    tokio::task::spawn_blocking(move || {
        let authorities = profile.ca_file.as_deref().map(certificates::authorities).transpose()?;

        let mut passphrase = None;
        let ask = || Ok(passphrase.insert(config::passphrase(&profile, asking)?).clone());
        let identity = certificates::identity(&profile.client_cert, ask)?;
        let identity = if profile.client_cert.is_empty() { None } else { Some(identity.expose_secret()) };

        let transport = Transport::new(authorities.as_deref(), identity, profile.is_insecure, profile.proxy)?;
        Ok((Endpoint { url: profile.url, client: profile.client, language: profile.language, transport }, passphrase))
    })
    .await?
}

/// For the methods that need no password. Some send the person to the browser.
pub async fn without_password(profile: &Profile, endpoint: &Endpoint, asking: Asking) -> Result<Credentials> {
    // A tool call may not wait as long as a person at a terminal does.
    let browser =
        Browser { patience: Duration::from_secs(if asking == Asking::Never { 45 } else { 300 }), open: open_browser };

    match (profile.auth, &profile.service_key) {
        (Auth::Kerberos, _) => Ok(Credentials::Kerberos(logon::Kerberos::new()?)),
        (Auth::Browser, _) => Ok(logon::by_ticket(endpoint, browser).await?),
        (Auth::ServiceKey, Some(key)) => by_service_key(key, Keyring::of(profile), endpoint, browser, asking).await,
        _ => Ok(Credentials::None),
    }
}

/// Logs on to SAP BTP. A refresh token in the keyring spares the person the browser.
async fn by_service_key(
    key: &config::ServiceKey,
    keyring: Keyring,
    endpoint: &Endpoint,
    browser: Browser,
    asking: Asking,
) -> Result<Credentials> {
    let mut refresh_token = None;
    if asking != Asking::Always {
        let stored = keyring.clone();
        refresh_token = tokio::task::spawn_blocking(move || stored.get()).await?;
    }

    // A token that cannot be kept costs another logon in the browser at the next start.
    let keep = move |token| {
        let keyring = keyring.clone();
        tokio::task::spawn_blocking(move || keyring.set(&token));
    };
    let tokens = logon::Tokens::obtain(key, &endpoint.transport, refresh_token, browser, keep).await?;
    Ok(Credentials::Bearer(tokens.into()))
}

fn open_browser(url: String) {
    super::lifetime::report(&format!("log on in your browser. If none opens, go to\n{url}"));
    std::thread::spawn(move || webbrowser::open(&url));
}
