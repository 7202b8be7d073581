//! `abapdbg login`.

use std::io::{IsTerminal, Write, stderr, stdin, stdout};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use secrecy::SecretString;

use super::Shared;
use super::system::{endpoint, without_password};
use crate::adt::{Connection, Credentials, Lane, Session, logon};
use crate::config::{self, Asking, Auth, Config, Keyring, Profile, System, typed_path};

const MAX_ROUNDS_OF_QUESTIONS: usize = 3;

/// What is not given is asked for. With --url, only what is required.
#[derive(clap::Args, Clone)]
pub struct Arguments {
    /// Such as https://sap.example.com:44300
    #[arg(long)]
    url: Option<String>,
    /// Choose among the systems of SAP Logon, or of this SAPUILandscape.xml
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "", conflicts_with_all = ["url", "service_key"])]
    from_sap_logon: Option<String>,
    /// Three digits
    #[arg(long)]
    client: Option<String>,
    /// The SAP user to log on as
    #[arg(long)]
    user: Option<String>,
    /// The logon language, such as EN
    #[arg(long)]
    language: Option<String>,
    /// How to log on [default: basic]
    #[arg(long, ignore_case = true)]
    auth: Option<Auth>,
    /// A service key of SAP BTP
    #[arg(long, value_name = "FILE")]
    service_key: Option<String>,
    /// A PEM or DER file of the CA that issued the system's certificate
    #[arg(long, value_name = "FILE")]
    ca_file: Option<String>,
    /// A PEM or PKCS#12 file with a client certificate and its key
    #[arg(long, value_name = "FILE")]
    client_cert: Option<String>,
    /// Accept any certificate
    #[arg(long)]
    insecure: bool,
    /// Reach the system through this proxy; give one with a password in HTTPS_PROXY
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
}

fn read_line() -> Result<String> {
    Ok(stdin().lines().next().transpose()?.unwrap_or_default())
}

/// Asks on standard error. An empty answer gives the default, which is shown in brackets.
pub(super) fn ask(question: &str, default: Option<String>) -> Result<Option<String>> {
    let default = default.filter(|default| !default.is_empty());
    let hint = default.as_ref().map(|default| format!(" [{default}]")).unwrap_or_default();
    write!(stderr(), "{question}{hint}: ")?;

    let answer = read_line()?.trim().to_owned();
    Ok(if answer.is_empty() { default } else { Some(answer) })
}

/// Paths are saved as absolute ones, since the config is read from other folders later.
fn absolute(path: Option<String>) -> Result<Option<String>> {
    path.map(|path| Ok(std::path::absolute(typed_path(&path))?.to_string_lossy().into())).transpose()
}

impl Arguments {
    fn asks_all(&self) -> bool {
        self.from_sap_logon.is_some() || (self.url.is_none() && self.service_key.is_none())
    }

    /// After a wrong answer a person is asked again, with what they typed on offer.
    fn profile(self, name: &str, mut old: System, config: &Config) -> Result<(System, Profile)> {
        let mut rounds = if self.asks_all() && stdin().is_terminal() { MAX_ROUNDS_OF_QUESTIONS } else { 1 };
        loop {
            let system = self.clone().complete(old.clone())?;
            rounds -= 1;
            match Profile::new(name, system.clone(), config.folder()) {
                Err(error) if rounds > 0 => writeln!(stderr(), "Once more, since {error:#}.")?,
                outcome => return Ok((system, outcome?)),
            }

            let System { url, client, user, language, .. } = system;
            // An address with a password in it must not be printed.
            old = System { url: if url.contains('@') { old.url } else { url }, client, user, language, ..old };
        }
    }

    /// Asks for what the flags leave open. `old` is the system's entry in the config, or an empty one.
    fn complete(self, old: System) -> Result<System> {
        ensure!(
            self.proxy.as_ref().is_none_or(|proxy| !proxy.contains('@')),
            "the proxy's password would be stored. Put that proxy in HTTPS_PROXY"
        );

        let asks_all = self.asks_all();
        let given_or_asked = |given: Option<String>, question, default| {
            if given.is_none() && asks_all { ask(question, default) } else { Ok(given.or(default)) }
        };

        let mut service_key = absolute(self.service_key)?;
        let mut client_cert = absolute(self.client_cert)?;
        let mut auth = self
            .auth
            .or(service_key.as_ref().map(|_| Auth::ServiceKey))
            .or(client_cert.as_ref().map(|_| Auth::Certificate));

        let mut url = given_or_asked(self.url, "URL, or the path of a BTP service key", Some(old.url.clone()))?
            .unwrap_or_default();
        if url.ends_with(".json") {
            service_key = absolute(Some(std::mem::take(&mut url)))?;
            auth = Some(Auth::ServiceKey);
        }
        let auth = auth.or(old.auth).or(old.service_key.as_ref().map(|_| Auth::ServiceKey)).unwrap_or(Auth::Basic);

        if auth == Auth::Certificate && client_cert.is_none() && old.client_cert.is_none() {
            client_cert = absolute(ask("PEM or PKCS#12 file with certificate and key", None)?)?;
        }

        let client = if auth == Auth::ServiceKey {
            self.client.or(old.client.clone())
        } else {
            given_or_asked(self.client, "Client", old.client.clone())?
        };
        let user = match self.user {
            None if auth == Auth::Basic && (asks_all || old.user.is_none()) => ask("User", old.user.clone())?,
            given => given.or(old.user.clone()),
        };

        Ok(System {
            url,
            client,
            user,
            language: given_or_asked(self.language, "Language", old.language.clone().or(Some("EN".into())))?,
            auth: Some(auth),
            service_key: service_key.or(old.service_key.clone()),
            client_cert: client_cert.or(old.client_cert.clone()),
            ca_file: absolute(self.ca_file)?.or(old.ca_file.clone()),
            insecure: self.insecure || old.insecure,
            proxy: self.proxy.or(old.proxy.clone()),
            ..old
        })
    }
}

fn password(profile: &Profile) -> Result<SecretString> {
    if let Some(given) = config::variable("SAP_PASSWORD") {
        return Ok(given.into());
    }
    if profile.password_command.is_some() {
        return config::password(profile, Asking::Never);
    }
    if stdin().is_terminal() {
        return config::ask_password(profile);
    }

    let piped = read_line()?;
    ensure!(!piped.is_empty(), "no password was given, so no logon was tried");
    Ok(piped.into())
}

pub async fn run(mut arguments: Arguments, shared: Shared) -> Result<()> {
    let config = match &shared.config {
        Some(path) if !path.exists() => Config::empty(path.clone()),
        named => Config::load(named.as_deref())?,
    };

    let mut default_name = "dev".to_owned();
    if let Some(file) = &arguments.from_sap_logon {
        let (name, url) = super::sap_logon::choose(file)?;
        default_name = name;
        arguments.url = Some(url);
    }
    let typed_name = match shared.system {
        Some(name) => name,
        None => ask("Name of the system", Some(default_name))?.unwrap_or_default(),
    };
    let (name, old) = entry_named(&config, typed_name.trim());
    ensure!(!name.is_empty(), "the system needs a name, such as dev");

    let (system, profile) = arguments.profile(&name, old, &config)?;
    let (secret, user) = prove(&profile).await.context("nothing was saved")?;
    save(&config, &name, system, &profile)?;

    let mut out = stdout();
    writeln!(
        out,
        "Logged on as {}. [systems.{name}] is saved in {}.",
        crate::tui::clean(&user),
        config.path.display()
    )?;

    if let Some(secret) = secret
        && profile.password_command.is_none()
    {
        match tokio::task::spawn_blocking(move || Keyring::of(&profile).set(&secret)).await? {
            Ok(()) => writeln!(out, "The secret is in the OS keyring.")?,
            Err(_) => writeln!(
                out,
                "There is no OS keyring here, or it is locked, so each start asks again. For a password, password_command avoids that."
            )?,
        }
    }
    Ok(writeln!(out, "Next: abapdbg --system {name}")?)
}

/// The config's entry of this name in any letter case, with its name as the config spells it. Else an empty entry.
fn entry_named(config: &Config, name: &str) -> (String, System) {
    match config.systems.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        Some((known, system)) => (known.clone(), system.clone()),
        None => (name.to_owned(), System::default()),
    }
}

/// Writes the system to the config: its address and user in their clean form, its files and proxy as they were given.
fn save(config: &Config, name: &str, system: System, profile: &Profile) -> Result<()> {
    let method = profile.auth.to_possible_value().map(|word| word.get_name().to_owned());
    let texts = [
        ("url", Some(profile.url.as_str().trim_end_matches('/').to_owned())),
        ("client", profile.client.clone()),
        ("user", Some(profile.user.clone()).filter(|user| !user.is_empty())),
        ("language", profile.language.clone()),
        ("auth", method),
        ("service_key", system.service_key),
        ("ca_file", system.ca_file),
        ("client_cert", system.client_cert),
        ("proxy", system.proxy),
    ];

    let mut entries = Vec::new();
    for (key, text) in texts {
        if let Some(text) = text {
            entries.push((key, text.into()));
        }
    }
    if system.insecure {
        entries.push(("insecure", true.into()));
    }
    config::save_system(config, name, entries)
}

/// Logs on once. Gives what is worth keeping in the keyring, and the user's name.
async fn prove(profile: &Profile) -> Result<(Option<SecretString>, String)> {
    // A passphrase in the keyring may be the wrong one that this is to replace.
    let is_given = profile.password_command.is_some() || config::variable("SAP_PASSWORD").is_some();
    let (endpoint, passphrase) = endpoint(profile, if is_given { Asking::IfNeeded } else { Asking::Always }).await?;
    let credentials = match profile.auth {
        Auth::Basic => Credentials::Basic { user: profile.user.clone(), password: password(profile)? },
        _ => without_password(profile, &endpoint, Asking::Always).await?,
    };

    let connection = Connection::new(endpoint, credentials);
    let session = Session::new(&connection, Lane::Stateless);
    session.open().await?;
    let user = if profile.user.is_empty() { logon::user_name(&connection).await } else { Ok(profile.user.clone()) };
    // A session that cannot be logged off times out on the server.
    drop(session.close_last().await);

    let secret = if profile.auth == Auth::Certificate { passphrase } else { None };
    Ok((connection.lasting_secret().await.or(secret), user?))
}
