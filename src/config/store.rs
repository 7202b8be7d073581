//! One system's files in the state folder.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::write_private;

const VERSION: u32 = 1;

#[derive(Clone)]
pub struct Store {
    folder: PathBuf,
    key: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

impl Store {
    pub fn new(key: &str) -> Result<Self> {
        Ok(Self { folder: super::state_folder()?, key: key.into() })
    }

    /// Another file of the same system, with a version and a lock of its own.
    pub fn beside(&self, name: &str) -> Self {
        Self { folder: self.folder.clone(), key: format!("{}+{name}", self.key) }
    }

    /// The stores `beside` this one that have a file with this ending.
    pub fn all_beside(&self, ending: &str) -> Vec<Self> {
        let (prefix, suffix) = (format!("{}+", self.key), format!(".{ending}"));
        let mut stores = Vec::new();
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = file.file_name().to_string_lossy().into_owned();
            if let Some(own) = name.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(&suffix)) {
                stores.push(self.beside(own));
            }
        }
        stores
    }

    /// For the sandbox with a folder of sources, which shares no session with one that has another folder.
    pub fn of_folder(&self, folder: Option<&Path>) -> Self {
        let Some(folder) = folder else { return self.clone() };
        let digest = ring::digest::digest(&ring::digest::SHA256, folder.as_os_str().as_encoded_bytes());
        self.beside(&digest.as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    }

    pub fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", self.key))
    }

    /// This store's files that are named `KEY.PART.ENDING`, whatever the part is.
    pub fn all(&self, ending: &str) -> Vec<PathBuf> {
        let is_ours = |name: &str| {
            name.strip_prefix(&self.key)
                .is_some_and(|rest| rest.starts_with('.') && rest.matches('.').count() == 2 && rest.ends_with(ending))
        };
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.filter(|file| file.file_name().to_str().is_some_and(is_ours)).map(|file| file.path()).collect()
    }

    pub fn lock_file(&self, name: &str) -> Result<File> {
        let path = self.path(&format!("{name}.lock"));
        let file = fs::create_dir_all(&self.folder)
            .and_then(|()| File::options().create(true).append(true).read(true).open(&path));
        file.with_context(|| format!("cannot write in {}", self.folder.display()))
    }

    /// Gives the content, and a warning if the file was damaged. A damaged file is set aside, not overwritten.
    pub fn load<T: DeserializeOwned + Default>(&self) -> Result<(T, Option<String>)> {
        let path = self.path("json");
        let bytes = match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok((T::default(), None));
            }
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };

        if serde_json::from_slice::<Versioned<()>>(&bytes).is_ok_and(|file| file.version > VERSION) {
            bail!("{} was saved by a newer abapdbg. Upgrade abapdbg, or move the file away", path.display());
        }

        match serde_json::from_slice::<Versioned<T>>(&bytes) {
            Ok(file) => Ok((file.content, None)),
            Err(error) => {
                let aside = self.path(&format!("damaged-{}.json", time::UtcDateTime::now().unix_timestamp()));
                fs::rename(&path, &aside).with_context(|| format!("cannot move the damaged {}", path.display()))?;
                let warning = format!("The saved state is damaged ({error}). It is kept as {}.", aside.display());
                Ok((T::default(), Some(warning)))
            }
        }
    }

    /// Reads, changes and writes under a lock, so that two instances keep each other's changes.
    pub fn update<T: DeserializeOwned + Serialize + Default>(&self, change: impl FnOnce(&mut T)) -> Result<()> {
        let lock = self.lock_file("state")?;
        lock.lock()?;
        let (mut content, _) = self.load()?;
        change(&mut content);
        write_private(&self.path("json"), &serde_json::to_vec_pretty(&Versioned { version: VERSION, content })?)
    }
}
