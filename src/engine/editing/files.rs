//! The folder in which one system's edits and last fixes are kept, and the form of its files. All of this blocks.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::{Store, read_text, write_private};
use crate::engine::{Error, Kind, ObjectKind, Result, SourceUri};

const VERSION: u32 = 1;
pub const MAX_TEXT_BYTES: u64 = 16 << 20;
const MAX_RECORD_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Files {
    pub(super) folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl Files {
    pub fn new(store: &Store) -> Self {
        Self { folder: store.path("fixes") }
    }
}

/// Makes a sentence of a failure with a file.
pub fn failure(error: anyhow::Error) -> Error {
    let text = format!("{error:#}.");
    Error::new(Kind::Refused, text.strip_prefix("cannot").map_or(text.clone(), |rest| format!("Cannot{rest}")))
}

/// As abapGit names it, so that an editor knows the language.
pub fn file_name(source: &SourceUri, ending: &str) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let name: String = source.name().to_lowercase().chars().map(|c| if is_safe(c) { c } else { '#' }).collect();
    let kind = match (source.kind(), source.include()) {
        (ObjectKind::Class, "main") => "clas",
        (ObjectKind::Class, "definitions") => "clas.locals_def",
        (ObjectKind::Class, "implementations") => "clas.locals_imp",
        (ObjectKind::Class, "macros") => "clas.macros",
        (ObjectKind::Class, _) => "clas.testclasses",
        (ObjectKind::Interface, _) => "intf",
        (ObjectKind::Function, _) => "func",
        (ObjectKind::FunctionGroup, _) => "fugr",
        _ => "prog",
    };
    format!("{name}.{kind}.{ending}")
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let made = std::fs::create_dir_all(folder).with_context(|| format!("cannot write in {}", folder.display()));
    made.and_then(|()| write_private(path, bytes)).map_err(failure)
}

pub fn save(path: &Path, content: impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(&Versioned { version: VERSION, content }).map_err(|error| failure(error.into()))?;
    write(path, &bytes)
}

/// `None` if there is no such file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    if path.exists() { read_record(path).map(Some).map_err(failure) } else { Ok(None) }
}

fn read_record<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let shown = path.display();
    let damaged = || format!("{shown} is damaged. Move it away");
    let text = read_text(path, MAX_RECORD_BYTES)?;

    let Versioned { version, content: () } = serde_json::from_str(&text).with_context(damaged)?;
    ensure!(version <= VERSION, "{shown} was saved by a newer abapdbg. Upgrade abapdbg, or move the file away");
    Ok(serde_json::from_str::<Versioned<T>>(&text).with_context(damaged)?.content)
}
