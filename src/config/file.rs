//! `config.toml`.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

const VERSION: u32 = 1;
pub(super) const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(skip)]
    pub path: PathBuf,
    version: Option<u32>,
    pub default: Option<String>,
    pub systems: BTreeMap<String, System>,
    pub mcp: Mcp,
    pub ui: Ui,
    /// By the name of an action.
    pub keys: BTreeMap<String, Keys>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct System {
    pub url: String,
    #[serde(deserialize_with = "text_or_number")]
    pub client: Option<String>,
    pub user: Option<String>,
    pub language: Option<String>,
    #[serde(deserialize_with = "word")]
    pub auth: Option<Auth>,
    pub password_command: Option<String>,
    pub service_key: Option<String>,
    pub ca_file: Option<String>,
    pub client_cert: Option<String>,
    pub client_key: Option<String>,
    pub insecure: bool,
    pub proxy: Option<String>,
    #[serde(deserialize_with = "word")]
    pub mode: Option<DebugMode>,
    pub debug_user: Option<String>,
    pub terminal_id: Option<String>,
    pub ide_id: Option<String>,
    pub system_debugging: bool,
    pub production: bool,
    #[serde(deserialize_with = "word")]
    pub allow: Option<Level>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    pub enabled: bool,
    #[serde(deserialize_with = "address")]
    pub listen: Option<SocketAddr>,
    #[serde(deserialize_with = "word")]
    pub tools: Option<ToolSet>,
    #[serde(deserialize_with = "word")]
    pub allow: Option<Level>,
    #[serde(deserialize_with = "seconds")]
    pub idle_release_s: Option<u64>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ui {
    #[serde(deserialize_with = "word")]
    pub theme: Option<Theme>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a key such as \"f6\", or a list of keys")]
pub enum Keys {
    One(String),
    Many(Vec<String>),
}

impl Keys {
    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum Auth {
    /// User and password
    Basic,
    /// A client certificate
    Certificate,
    /// Single sign-on by Kerberos, as the user who is logged on to the domain
    Kerberos,
    /// Single sign-on in the browser, by reentrance ticket
    Browser,
    /// SAP BTP: a service key, and the browser
    #[value(alias = "service_key")]
    ServiceKey,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub enum DebugMode {
    User,
    Terminal,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Theme {
    /// Colours that read well on a dark and on a light background
    #[default]
    Auto,
    Dark,
    Light,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolSet {
    /// Tools made for models
    #[default]
    Core,
    /// The debugging tools of mcp-abap-abap-adt-api
    AdtApi,
}

/// What an AI may do. Each level includes the ones before it.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Read
    Look,
    /// Also set breakpoints, run and step
    #[default]
    Drive,
    /// Also write values, jump, terminate, take over and debug other users
    Change,
    /// Also change and activate source
    Edit,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["look", "drive", "change", "edit"][self as usize]
    }
}

impl Config {
    pub fn empty(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    /// A file that was named must exist; the usual one need not.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let path = named.map_or_else(super::default_path, |path| Ok(path.into()))?;
        if named.is_none() && !path.exists() {
            return Ok(Self::empty(path));
        }

        let shown = path.display();
        let text = super::read_text(&path, MAX_BYTES).context("the config cannot be used")?;
        let config = Self::parse(&text).map_err(|problem| anyhow!("{shown}, {problem}"))?;
        if config.version.is_some_and(|version| version > VERSION) {
            bail!("{shown} was written for a newer abapdbg; this one reads version {VERSION}. Upgrade abapdbg");
        }

        Ok(Self { path, default: config.default.filter(|name| !name.trim().is_empty()), ..config })
    }

    /// The message never quotes the line, which may hold a password.
    fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1;
            format!("line {line}: {}", reworded(error.message().trim()))
        })
    }
}

/// The TOML parser's message, with the fix for mistakes that people often make.
fn reworded(problem: &str) -> String {
    if problem.starts_with("unknown field `password`") {
        "the key `password` is not read from the config. Remove it, and run `abapdbg login` or set password_command"
            .into()
    } else if problem.contains("escape") || problem.contains("unicode") {
        "between double quotes, a backslash starts an escape. Put a Windows path in single quotes, as in 'C:\\Users\\me\\ca.pem'".into()
    } else {
        problem.replace("unknown field", "unknown key")
    }
}

/// One of an enum's words, in any letter case.
fn word<'de, D: Deserializer<'de>, T: ValueEnum>(deserializer: D) -> Result<Option<T>, D::Error> {
    let text = String::deserialize(deserializer)?;
    T::from_str(text.trim(), true).map(Some).map_err(|_| {
        let words = T::value_variants().iter().filter_map(T::to_possible_value);
        let words: Vec<_> = words.map(|word| format!("`{}`", word.get_name())).collect();
        D::Error::custom(format!("`{text}` is not one of {}", words.join(", ")))
    })
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SocketAddr>, D::Error> {
    super::profile::loopback_address(&String::deserialize(deserializer)?).map(Some).map_err(D::Error::custom)
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    let seconds = text_or_number(deserializer)?
        .and_then(|text| text.trim().parse().ok())
        .filter(|seconds| (1..=86_400).contains(seconds));
    seconds.map(Some).ok_or_else(|| D::Error::custom("expected seconds, from 1 to 86400"))
}

fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => Ok(Some(text)),
        toml::Value::Integer(number) => Ok(Some(number.to_string())),
        _ => Err(D::Error::custom("expected a whole number, such as 100")),
    }
}
