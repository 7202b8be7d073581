//! Which system to work on, with its details in their clean form.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use super::file::{Auth, Config, DebugMode, Level, System};
use super::{ServiceKey, typed_path, variable};

pub enum Choice {
    Sandbox,
    System(Box<Profile>),
}

#[derive(Clone)]
pub struct Profile {
    pub name: String,
    /// The URL has no path of ADT's, no query and no credentials.
    pub url: Url,
    pub client: Option<String>,
    /// The name is empty if it is for the system to tell, after a logon that is not by password.
    pub user: String,
    pub auth: Auth,
    pub password_command: Option<String>,
    pub service_key: Option<ServiceKey>,
    pub ca_file: Option<PathBuf>,
    /// The certificate and its key, in one file or two.
    pub client_cert: Vec<PathBuf>,
    pub is_insecure: bool,
    pub proxy: Option<Url>,
    pub language: Option<String>,
    pub by_terminal: bool,
    pub debug_user: Option<String>,
    pub terminal_id: Option<String>,
    pub ide_id: Option<String>,
    pub system_debugging: bool,
    pub is_production: bool,
    pub allow: Option<Level>,
}

impl Config {
    /// The system is the first of: the one named, that of SAP_URL, the config's default, the sandbox.
    pub fn choose(&self, name: Option<&str>) -> Result<Choice> {
        let profile = if let Some(name) = name {
            self.profile(name)?
        } else if let Some(url) = variable("SAP_URL") {
            self.profile_from_environment(url).context("the SAP_* variables cannot be used")?
        } else if let Some(name) = self.default_name()? {
            self.profile(name)?
        } else {
            ensure!(variable("SAP_USER").is_none(), "SAP_USER is set, but SAP_URL is not. Set it, or pass --sandbox");
            return Ok(Choice::Sandbox);
        };
        Ok(Choice::System(Box::new(profile)))
    }

    /// The system that `default` names, or else the only one. `None` if the config has no system.
    fn default_name(&self) -> Result<Option<&String>> {
        if self.default.is_some() {
            return Ok(self.default.as_ref());
        }

        ensure!(
            self.systems.len() <= 1,
            "{} has several systems ({}). Pass --system NAME, or set `default`",
            self.path.display(),
            self.names()
        );
        Ok(self.systems.keys().next())
    }

    /// Relative paths in the config start here.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn names(&self) -> String {
        self.systems.keys().cloned().collect::<Vec<_>>().join(", ")
    }

    pub fn profile(&self, name: &str) -> Result<Profile> {
        let path = self.path.display();
        let loosely = || self.systems.iter().find(|(known, _)| known.trim().eq_ignore_ascii_case(name.trim()));
        let Some((name, system)) = self.systems.get_key_value(name).or_else(loosely) else {
            let known = if self.systems.is_empty() { "none".into() } else { self.names() };
            bail!("{path} has no system `{name}` (it has: {known}). Add [systems.{name}], or choose another");
        };

        let profile = Profile::new(name, system.clone(), self.folder());
        Ok(self.with_production_mark(profile.with_context(|| format!("{path}, [systems.{name}]"))?))
    }

    fn profile_from_environment(&self, url: String) -> Result<Profile> {
        let user = Some(variable("SAP_USER").context("SAP_URL is set, but SAP_USER is not")?);
        let client = variable("SAP_CLIENT");
        let language = variable("SAP_LANGUAGE");
        // Users of mcp-abap-abap-adt-api have this variable set.
        let insecure = variable("NODE_TLS_REJECT_UNAUTHORIZED").is_some_and(|value| value.trim() == "0");

        let system = System { url, user, client, language, insecure, ..System::default() };
        let mut profile = Profile::new("", system, Path::new(""))?;
        profile.name = profile.url.host_str().unwrap_or_default().into();
        Ok(self.with_production_mark(profile))
    }

    /// Reaching a production system by another profile, or by variables, does not make it less of one.
    fn with_production_mark(&self, profile: Profile) -> Profile {
        if profile.is_production {
            return profile;
        }

        let marking =
            self.systems.values().filter(|system| system.production && may_be(system, &profile, self.folder()));
        let Some(ceiling) = marking.map(|system| system.allow.unwrap_or(Level::Look)).min() else { return profile };
        Profile { is_production: true, allow: Some(ceiling.min(profile.allow.unwrap_or(Level::Look))), ..profile }
    }
}

impl Profile {
    pub fn new(name: &str, system: System, folder: &Path) -> Result<Self> {
        let service_key = file_in(folder, &system.service_key).map(|path| ServiceKey::read(&path)).transpose()?;
        let certificate_files = [file_in(folder, &system.client_cert), file_in(folder, &system.client_key)];
        let client_cert: Vec<_> = certificate_files.into_iter().flatten().collect();
        let auth = logon_method(&system, service_key.is_some(), !client_cert.is_empty())?;
        let user = upper(system.user).or((auth != Auth::Basic).then(String::new));

        let url_of_key = service_key.as_ref().map(|key| key.url.clone());
        let typed = typed_url(&given(Some(system.url)).or(url_of_key).unwrap_or_default())?;
        let client = agreed_client(upper(system.client), upper(query_parameter(&typed, "sap-client")))?;

        let language = upper(system.language).or_else(|| upper(query_parameter(&typed, "sap-language")));
        if let Some(language) = language.as_ref().filter(|language| language.chars().count() > 2) {
            bail!("the language `{language}` is not one of SAP's codes, such as EN or DE");
        }

        Ok(Self {
            name: name.trim().into(),
            url: base_url(&typed),
            client,
            user: user.context("`user` is missing. Add the SAP user to log on as")?,
            auth,
            password_command: given(system.password_command),
            service_key,
            ca_file: file_in(folder, &system.ca_file),
            client_cert,
            is_insecure: system.insecure && typed.scheme() == "https",
            proxy: given(system.proxy).map(|proxy| proxy_url(&proxy)).transpose()?,
            language,
            by_terminal: system.mode == Some(DebugMode::Terminal),
            debug_user: upper(system.debug_user),
            terminal_id: upper(system.terminal_id),
            ide_id: upper(system.ide_id),
            system_debugging: system.system_debugging,
            is_production: system.production,
            allow: system.allow,
        })
    }

    /// On a production system, the highest level that an AI may have.
    pub fn production_ceiling(&self) -> Option<Level> {
        self.is_production.then(|| self.allow.unwrap_or(Level::Look))
    }

    /// Tells apart profiles that have the same `key`, but log on as another user or debug another one. It holds no secret.
    pub fn logon_key(&self) -> String {
        let debugged = self.debug_user.as_deref().unwrap_or_default();
        if self.user.is_empty() { format!("{} {:?} {debugged}", self.name, self.client_cert) } else { debugged.into() }
    }

    /// Names the system's files in the state folder, whatever its profile is called.
    pub fn key(&self) -> String {
        let host = self.url.host_str().unwrap_or_default();
        let port = self.url.port_or_known_default().unwrap_or(0);
        let key = format!("{host}_{port}_{}_{}", self.client.as_deref().unwrap_or_default(), self.user);
        key.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '.' && c != '-', "_")
    }
}

/// A setting that is blank counts as not given.
fn given(setting: Option<String>) -> Option<String> {
    setting.filter(|text| !text.trim().is_empty())
}

/// A setting that SAP keeps in upper case, such as a user's name.
fn upper(setting: Option<String>) -> Option<String> {
    given(setting).map(|text| text.trim().to_uppercase())
}

/// The file that a setting names. A relative path starts at `folder`.
fn file_in(folder: &Path, setting: &Option<String>) -> Option<PathBuf> {
    given(setting.clone()).map(|text| folder.join(typed_path(&text)))
}

fn query_parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.into())
}

/// The method that `auth` names, or else the one that the other settings point to.
fn logon_method(system: &System, has_service_key: bool, has_certificate: bool) -> Result<Auth> {
    if let Some(auth) = system.auth {
        if auth == Auth::ServiceKey && !has_service_key {
            bail!("auth = \"service-key\" needs `service_key`, the path of the key's JSON file");
        }
        if auth == Auth::Certificate && !has_certificate {
            bail!("auth = \"certificate\" needs `client_cert`, the path of a PEM or PKCS#12 file");
        }
        return Ok(auth);
    }

    if has_service_key {
        Ok(Auth::ServiceKey)
    } else if has_certificate && system.password_command.is_none() {
        Ok(Auth::Certificate)
    } else {
        Ok(Auth::Basic)
    }
}

/// The client may stand in a setting of its own and in the URL. If it stands in both, they must agree.
fn agreed_client(given: Option<String>, in_url: Option<String>) -> Result<Option<String>> {
    let given = given.as_deref().map(three_digits).transpose()?;
    let in_url = in_url.as_deref().map(three_digits).transpose()?;
    if let (Some(given), Some(in_url)) = (&given, &in_url) {
        ensure!(given == in_url, "the client is {given}, but the url says {in_url}. Remove one of them");
    }
    Ok(given.or(in_url))
}

/// Whether a system of the config may be the one that `profile` names. Its entry may have flaws, and what cannot be
/// read in it is taken to match: a guard must not fail open.
fn may_be(system: &System, profile: &Profile, folder: &Path) -> bool {
    let mut url = system.url.trim().to_owned();
    if url.is_empty() {
        let key = system.service_key.as_ref().and_then(|file| ServiceKey::read(&folder.join(typed_path(file))).ok());
        url = key.map(|key| key.url).unwrap_or_default();
    }
    let Some(url) = Url::parse(&url).ok().filter(Url::has_host) else { return true };
    let is_same_address = url.origin() == profile.url.origin() && base_url(&url).path() == profile.url.path();

    let in_url = query_parameter(&url, "sap-client");
    let clients = [system.client.clone(), in_url].into_iter().flatten().filter(|client| !client.trim().is_empty());
    let clients: Vec<_> = clients.map(|client| three_digits(client.trim()).ok()).collect();

    // With no client named, the system chooses one, which may be the productive one.
    let is_unnamed = profile.client.is_none() || clients.is_empty() || clients.contains(&None);
    is_same_address && (is_unnamed || clients.contains(&profile.client))
}

fn typed_url(text: &str) -> Result<Url> {
    const EXAMPLE: &str = "Write it like https://sap.example.com:44300";
    ensure!(!text.trim().is_empty(), "`url` is missing. {EXAMPLE}");
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.with_context(|| format!("the url is not an http or https address. {EXAMPLE}"))?;
    ensure!(url.username().is_empty() && url.password().is_none(), "the url holds a user or password. {EXAMPLE}");
    Ok(url)
}

/// The message does not quote the URL, since it may hold a password.
fn proxy_url(text: &str) -> Result<Url> {
    let text = if text.contains("://") { text.trim().into() } else { format!("http://{}", text.trim()) };
    let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.context("the proxy is not an http or https address. Write it like http://proxy.example.com:8080")
}

/// People paste the address of any SAP service. What stands before `/sap` is a reverse proxy's.
fn base_url(typed: &Url) -> Url {
    let mut url = typed.clone();
    let segments = typed.path().split('/').take_while(|segment| !segment.eq_ignore_ascii_case("sap"));
    url.set_path(segments.collect::<Vec<_>>().join("/").trim_end_matches('/'));
    url.set_query(None);
    url.set_fragment(None);
    url
}

fn three_digits(client: &str) -> Result<String> {
    let is_valid = client.len() <= 3 && client.bytes().all(|byte| byte.is_ascii_digit());
    ensure!(is_valid, "the client `{client}` is not a number from 000 to 999");
    Ok(format!("{client:0>3}"))
}

/// Takes `127.0.0.1:7707`, `localhost:7707` or a bare port.
pub fn loopback_address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim().to_lowercase();
    let port = text.strip_prefix("localhost:").unwrap_or(&text).parse::<u16>();
    let address = port.map(|port| SocketAddr::from(([127, 0, 0, 1], port))).or_else(|_| text.parse());
    let address = address.ok().filter(|address| address.ip().is_loopback());
    address.ok_or_else(|| format!("`{text}` is not a loopback address with a port, such as 127.0.0.1:7707"))
}
