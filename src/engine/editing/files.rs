//! What a fix keeps on this machine: the text that is being edited, and the way back from the last one.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::lines::plain;
use crate::config::{Store, read_text, write_private};
use crate::engine::{Error, Kind, ObjectKind, Result, SourceUri};

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;

/// One system's folder of fixes. All its methods block.
#[derive(Clone)]
pub struct Files(PathBuf);

/// The source that a draft was begun from.
#[derive(Serialize, Deserialize)]
struct Base {
    text: String,
}

/// What was last written to a source from here.
#[derive(Clone, Serialize, Deserialize)]
pub struct LastFix {
    pub source: SourceUri,
    /// The text that undoing puts back.
    pub before: String,
    /// The active text since then. Until the fix is active, that is `before`.
    pub after: String,
    /// The texts that have been sent since, and may be the inactive version or have become the active one.
    pub pending: Vec<String>,
}

impl LastFix {
    pub fn has_sent(&self, text: &str) -> bool {
        self.pending.iter().any(|sent| plain(sent) == plain(text))
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

fn failure(error: anyhow::Error) -> Error {
    let text = format!("{error:#}");
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    Error::new(Kind::Refused, format!("{}{rest}.", if first == "c" { "C" } else { first }))
}

/// As abapGit names it, so that an editor knows the language.
fn file_stem(source: &SourceUri) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let name: String = source.name().to_lowercase().chars().map(|c| if is_safe(c) { c } else { '#' }).collect();
    let ending = match (source.kind(), source.include()) {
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
    format!("{name}.{ending}")
}

impl Files {
    pub fn new(store: &Store) -> Self {
        Self(store.path("fixes"))
    }

    pub fn draft(&self, source: &SourceUri) -> PathBuf {
        self.file(source, "abap")
    }

    fn file(&self, source: &SourceUri, ending: &str) -> PathBuf {
        self.0.join(format!("{}.{ending}", file_stem(source)))
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let folder = std::fs::create_dir_all(&self.0).with_context(|| format!("cannot write in {}", self.0.display()));
        folder.and_then(|()| write_private(path, bytes)).map_err(failure)
    }

    fn save(&self, path: &Path, content: impl Serialize) -> Result<()> {
        let bytes =
            serde_json::to_vec(&Versioned { version: VERSION, content }).map_err(|error| failure(error.into()))?;
        self.write(path, &bytes)
    }

    /// `None` if there is no such file.
    fn load<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>> {
        let read = || {
            let shown = path.display();
            let text = read_text(path, 4 * MAX_BYTES)?;
            let damaged = || format!("{shown} is damaged. Move it away");
            let Versioned { version, content: () } = serde_json::from_str(&text).with_context(damaged)?;
            ensure!(version <= VERSION, "{shown} was saved by a newer abapdbg. Upgrade abapdbg, or move the file away");
            Ok(serde_json::from_str::<Versioned<T>>(&text).with_context(damaged)?.content)
        };
        path.exists().then(read).transpose().map_err(failure)
    }

    pub fn begin_draft(&self, source: &SourceUri, base: &str, text: &str) -> Result<()> {
        self.write(&self.draft(source), text.as_bytes())?;
        self.save(&self.file(source, "base.json"), Base { text: base.into() })
    }

    pub fn read_draft(&self, source: &SourceUri) -> Result<String> {
        read_text(&self.draft(source), MAX_BYTES).map_err(failure)
    }

    pub fn base(&self, source: &SourceUri) -> Result<Option<String>> {
        Ok(self.load::<Base>(&self.file(source, "base.json"))?.map(|base| base.text))
    }

    /// A draft that cannot be read may be somebody's work too.
    pub fn has_work(&self, source: &SourceUri) -> bool {
        match (self.read_draft(source), self.base(source)) {
            (Ok(text), Ok(Some(base))) => plain(&text) != plain(&base),
            _ => self.draft(source).exists(),
        }
    }

    /// Copies the draft to a name that no later one takes.
    pub fn set_aside(&self, source: &SourceUri) -> Result<PathBuf> {
        let names = (1..).map(|number| self.file(source, &format!("kept-{number}.abap")));
        let kept = names.into_iter().find(|name| !name.exists()).unwrap_or_default();
        let copied =
            std::fs::copy(self.draft(source), &kept).with_context(|| format!("cannot write {}", kept.display()));
        copied.map(|_| kept).map_err(failure)
    }

    /// An AI's text has a file of its own, so that it never replaces the person's.
    pub fn keep_ai_text(&self, source: &SourceUri, text: &str) -> Result<PathBuf> {
        let path = self.file(source, "ai.abap");
        self.write(&path, text.as_bytes()).map(|()| path)
    }

    /// A file that cannot be removed is only offered once more.
    pub fn remove(&self, source: &SourceUri, text: &Path) {
        if text == self.draft(source) {
            drop(std::fs::remove_file(self.file(source, "base.json")));
        }
        drop(std::fs::remove_file(text));
    }

    /// It is kept for each source, since each may have an inactive version of ours.
    pub fn save_last_fix(&self, fix: &LastFix) -> Result<()> {
        self.save(&self.file(&fix.source, "last.json"), fix)
    }

    pub fn last_fix_of(&self, source: &SourceUri) -> Result<Option<LastFix>> {
        Ok(self.load::<LastFix>(&self.file(source, "last.json"))?.filter(|last| last.source == *source))
    }

    /// The latest of any source.
    pub fn last_fix(&self) -> Result<Option<LastFix>> {
        let files = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let fixes = files.filter(|file| file.file_name().to_string_lossy().ends_with(".last.json"));
        match fixes.max_by_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok()) {
            Some(latest) => self.load(&latest.path()),
            None => Ok(None),
        }
    }

    pub fn forget_last_fix(&self, source: &SourceUri) {
        // A record that stays no longer matches the source, and is refused then.
        drop(std::fs::remove_file(self.file(source, "last.json")));
    }
}
