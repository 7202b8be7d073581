//! Locks, inactive versions and the active repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, Weak};
use std::time::{Duration, Instant, SystemTime};

use super::Server;
use super::http::{Answer, Request, Response, failure, fresh_id, invalid_data, not_found};
use super::logon::Context;
use super::transports::Transports;
use super::xml::element;
use crate::sandbox::folder::abap_files;
use crate::sandbox::repository::{RECORDED_PACKAGE, Repository, SYSTEM_PACKAGE, SourceFile};

/// A folder of more files is not looked at for each request, since a search makes one for each file.
const MANY_FILES: usize = 100;
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

/// What runs see: the sources as they were loaded, under those that have been activated since.
pub struct Active {
    /// When each file of the `--source` folder was last changed.
    stamps: Vec<(PathBuf, Option<SystemTime>)>,
    last_look: Instant,
    loaded: Arc<Repository>,
    current: Arc<Repository>,
}

/// The context that took a lock is its only owner, so the lock ends with it.
pub struct Lock {
    home: String,
    object: String,
    user: String,
    handle: String,
}

#[derive(Clone)]
pub struct Inactive {
    pub user: String,
    pub file: Arc<SourceFile>,
}

#[derive(Default)]
pub struct Edits {
    locks: Vec<Weak<Lock>>,
    /// By the source's URI. A source has one inactive version, which is that of its last writer.
    pub inactive: BTreeMap<String, Inactive>,
    pub transports: Transports,
    writes: usize,
}

impl Active {
    pub fn new(repository: Repository) -> Self {
        let loaded = Arc::new(repository);
        Self { stamps: Vec::new(), last_look: Instant::now(), current: loaded.clone(), loaded }
    }

    /// Loads the `--source` folder again if a file in it has changed.
    fn follow_folder(&mut self, folder: &Path) {
        if self.stamps.len() > MANY_FILES && self.last_look.elapsed() < LOOK_INTERVAL {
            return;
        }
        self.last_look = Instant::now();

        let stamp = |path: PathBuf| (path.clone(), path.metadata().and_then(|file| file.modified()).ok());
        let stamps: Vec<_> = abap_files(folder).unwrap_or_default().into_iter().map(stamp).collect();
        if stamps == self.stamps {
            return;
        }
        let Ok(loaded) = Repository::load(Some(folder)) else { return };

        // What has been activated stays, unless its file has changed.
        let kept =
            self.current.files().filter(|file| text_at(&loaded, &file.uri()) == text_at(&self.loaded, &file.uri()));
        let current = loaded.with(kept.cloned()).into();
        *self = Self { stamps, last_look: Instant::now(), loaded: loaded.into(), current };
    }
}

fn text_at<'a>(repository: &'a Repository, uri: &str) -> Option<&'a str> {
    repository.file(uri).map(|file| file.text.as_str())
}

impl Edits {
    pub fn locked_objects(&self) -> Vec<String> {
        self.locks.iter().filter_map(Weak::upgrade).map(|lock| lock.object.clone()).collect()
    }

    pub fn write_count(&self) -> usize {
        self.writes
    }

    /// Fails if anyone holds the object's lock, the asking user included.
    pub fn require_unlocked(&self, object: &SourceFile) -> Result<(), Response> {
        let Some(lock) = self.locks.iter().filter_map(Weak::upgrade).find(|lock| lock.home == object.home) else {
            return Ok(());
        };

        let key =
            [("T100KEY-ID", "EU"), ("T100KEY-NO", "510"), ("T100KEY-V1", &lock.user), ("T100KEY-V2", &lock.object)];
        let text = format!("User {} is currently editing {}", lock.user, lock.object);
        Err(failure(403, "ExceptionResourceNoAccess", text, &key))
    }

    pub fn inactive_in(&self, home: &str) -> Vec<Arc<SourceFile>> {
        self.inactive.values().filter(|version| version.file.home == home).map(|version| version.file.clone()).collect()
    }
}

/// The main source of the object that a URI names, by itself or by one of its sources.
pub fn object_of<'a>(repository: &'a Repository, uri: &str) -> Option<&'a Arc<SourceFile>> {
    let path = uri.split(['?', '#']).next()?;
    repository.object_at(repository.file(path).map_or(path, |file| &file.home))
}

impl Server {
    /// Loaded again when a file in the `--source` folder has changed. That file then replaces what was activated.
    pub(super) fn repository(&self) -> Arc<Repository> {
        let mut active = self.active.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = &self.options.source {
            active.follow_folder(folder);
        }
        active.current.clone()
    }

    /// The sources as they were before any activation.
    pub(super) fn loaded_repository(&self) -> Arc<Repository> {
        self.active.lock().unwrap_or_else(PoisonError::into_inner).loaded.clone()
    }

    pub(super) fn make_active(&self, files: Vec<Arc<SourceFile>>) {
        let mut active = self.active.lock().unwrap_or_else(PoisonError::into_inner);
        active.current = active.current.with(files).into();
    }

    /// The inactive version, if there is one and it is meant. Unless a version is named, each user gets their own.
    pub(super) fn inactive_version(&self, request: &Request, file: &SourceFile) -> Option<Arc<SourceFile>> {
        let version = self.shared().edits.inactive.get(&file.uri())?.clone();
        let is_meant = match request.optional("version") {
            "active" => false,
            "inactive" => true,
            _ => version.user == request.user,
        };
        is_meant.then_some(version.file)
    }

    pub(super) fn lock_or_unlock(&self, request: &Request, context: &mut Context) -> Answer {
        let repository = self.repository();
        let object = object_of(&repository, &request.path).ok_or_else(|| not_found(&request.path))?;
        match request.optional("_action") {
            "LOCK" => self.lock(object, request, context),
            "UNLOCK" => {
                let handle = request.required("lockHandle")?;
                context.locks.retain(|lock| lock.handle != handle || lock.home != object.home);
                Ok(Response::empty())
            }
            other => Err(invalid_data(format!("Action {other} is not supported"))),
        }
    }

    fn lock(&self, object: &SourceFile, request: &Request, context: &mut Context) -> Answer {
        if object.package == SYSTEM_PACKAGE {
            let text = format!("{} is part of the sandbox itself, and cannot be changed", object.object);
            return Err(failure(403, "ExceptionResourceNoAccess", text, &[]));
        }

        let edits = &mut self.shared().edits;
        edits.require_unlocked(object)?;
        let (home, user) = (object.home.clone(), request.user.clone());
        let lock = Arc::new(Lock { home, object: object.object.clone(), user, handle: fresh_id() });
        edits.locks.retain(|lock| lock.strong_count() > 0);
        edits.locks.push(Arc::downgrade(&lock));

        let holder = edits.transports.holder(object).cloned().unwrap_or_default();
        let fields = [
            ("LOCK_HANDLE", lock.handle.as_str()),
            ("CORRNR", &holder.number),
            ("CORRUSER", &holder.user),
            ("CORRTEXT", holder.text),
            ("IS_LOCAL", if object.package == RECORDED_PACKAGE { "" } else { "X" }),
            ("IS_LINK_UP", ""),
            ("MODIFICATION_SUPPORT", "NoModification"),
            ("SCOPE_MESSAGES", ""),
        ];
        let answer = Response::data("lock.Result", fields.map(|(name, value)| element(name).text(value)).into());

        context.locks.push(lock);
        Ok(answer)
    }

    pub(super) fn create_test_include(&self, request: &Request, context: &Context) -> Answer {
        let repository = self.repository();
        let class =
            repository.object_at(request.path.trim_end_matches("/includes")).ok_or_else(|| not_found(&request.path))?;
        require_lock(class, request, context)?;

        let include = class.empty_test_include();
        if !request.body.contains("testclasses") || repository.file(&include.uri()).is_some() {
            return Err(invalid_data("The include exists already, or cannot be created"));
        }
        self.shared().edits.transports.record(class, request.optional("corrNr"), &request.user)?;
        self.make_active(vec![include]);
        Ok(Response::empty())
    }

    pub(super) fn write(&self, request: &Request, context: &Context) -> Answer {
        let repository = self.repository();
        let file = repository.file(&request.path).ok_or_else(|| not_found(&request.path))?;
        require_lock(file, request, context)?;

        let edits = &mut self.shared().edits;
        edits.transports.record(file, request.optional("corrNr"), &request.user)?;
        edits.inactive.insert(file.uri(), Inactive { user: request.user.clone(), file: file.with_text(&request.body) });
        edits.writes += 1;
        Ok(Response::empty().with("etag", format!("{:018}", edits.writes)))
    }
}

fn require_lock(file: &SourceFile, request: &Request, context: &Context) -> Result<(), Response> {
    let handle = request.required("lockHandle")?;
    if context.locks.iter().any(|lock| lock.handle == handle && lock.home == file.home) {
        return Ok(());
    }

    let key =
        [("T100KEY-ID", "SADT_RESOURCE"), ("T100KEY-NO", "026"), ("T100KEY-V2", &file.object), ("T100KEY-V3", handle)];
    let text = format!("Resource {} is not locked (invalid lock handle: {handle})", file.object);
    Err(failure(423, "ExceptionResourceInvalidLockHandle", text, &key))
}
