//! What has changed in a source, as it was transported: its versions, and which of them last changed each line.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures_util::StreamExt;
use indexmap::IndexMap;
use parking_lot::Mutex;

use super::{Progress, Repository, Source};
use crate::abap::diff::{DiffLine, diff, hunks, plain};
use crate::adt::versions::{self, Version};
use crate::adt::{ErrorKind, SourceUri};
use crate::clock;
use crate::error::{Error, Kind, Result};

/// Lines that are older count as "or earlier".
const MAX_BLAMED_VERSIONS: usize = 200;
/// The active text, the latest transported one, and the one before that.
const VERSIONS_OF_LATEST_CHANGE: usize = 3;
const MAX_KEPT_BYTES: usize = 24 << 20;
/// Each takes two requests at a time.
const SOURCES_AT_A_TIME: usize = 2;
const MAX_KEPT_CHANGES: usize = 200;

/// With the source that it is of.
type KnownChange = (Arc<Source>, Option<LatestChange>);

#[derive(Default)]
pub struct KeptVersions {
    /// The text of a version never changes. The one that was read last is last.
    texts: Mutex<IndexMap<Version, Arc<str>>>,
    latest_changes: Mutex<IndexMap<SourceUri, KnownChange>>,
    /// By the object's URI, as far as it has been seen.
    packages: Mutex<HashMap<String, String>>,
}

pub struct Blame {
    pub source: Arc<Source>,
    /// Those that were compared. The active one is first.
    pub versions: Vec<Version>,
    /// For each line, the index of the version that has last changed it.
    by_line: Vec<usize>,
    /// Why the comparison has ended before the first version.
    pub shortfall: Option<String>,
}

/// What the latest transport request has changed in a source.
struct LatestChange {
    version: Version,
    lines: BTreeSet<u32>,
}

impl Blame {
    /// The version, and whether the line may be older than that.
    pub fn of_line(&self, line: u32) -> Option<(&Version, bool)> {
        let index = *self.by_line.get(line.checked_sub(1)? as usize)?;
        Some((&self.versions[index], index + 1 == self.versions.len()))
    }

    /// The version that has last changed the line. `≤` stands before one that the line may be older than.
    pub fn short_label(&self, line: u32) -> Option<String> {
        let (version, is_oldest) = self.of_line(line)?;
        Some(format!("{}{}", if is_oldest && self.shortfall.is_some() { "≤" } else { "" }, version.name()))
    }

    /// With the day and the author.
    pub fn label(&self, line: u32) -> Option<String> {
        let (version, _) = self.of_line(line)?;
        let day = clock::parse(&version.time).map(|time| clock::local(time, clock::DAY)).unwrap_or_default();
        Some(format!("{} {day} {}", self.short_label(line)?, version.author).trim().into())
    }

    /// `texts` are those of the versions, in their order.
    fn of(source: Arc<Source>, versions: Vec<Version>, texts: &[Arc<str>], shortfall: Option<String>) -> Self {
        let mut newer = plain(&texts[0]);
        let mut by_line = vec![versions.len() - 1; newer.lines().count()];
        // For each line of the newer text, which line of the active one it is.
        let mut origins: Vec<Option<usize>> = (0..by_line.len()).map(Some).collect();

        for (index, older) in texts[1..].iter().map(|text| plain(text)).enumerate() {
            let (mut carried, mut done) = (Vec::new(), 0);
            for hunk in hunks(&older, &newer) {
                let changed = hunk.after.start as usize..hunk.after.end as usize;
                carried.extend_from_slice(&origins[done..changed.start]);
                carried.extend(hunk.before.map(|_| None));

                done = changed.end;
                for line in origins[changed].iter().flatten() {
                    by_line[*line] = index;
                }
            }
            carried.extend_from_slice(&origins[done..]);
            (origins, newer) = (carried, older);
        }
        Self { source, versions, by_line, shortfall }
    }

    fn latest_change(&self) -> Option<LatestChange> {
        let with_predecessor = self.versions.iter().enumerate().take(self.versions.len() - 1);
        let mut transported = with_predecessor.filter(|(_, version)| !version.transport.is_empty());
        transported.find_map(|(index, version)| {
            let lines: BTreeSet<u32> =
                (1..).zip(&self.by_line).filter(|(_, own)| **own == index).map(|(line, _)| line).collect();
            // The active version stands for the latest transported one where the two are equal.
            (!lines.is_empty() || !version.is_active()).then(|| LatestChange { version: version.clone(), lines })
        })
    }
}

impl LatestChange {
    /// Whether it has changed any line of the statement.
    fn touches(&self, source: &Source, line: u32) -> bool {
        self.lines.range(source.statement_lines(line)).next().is_some()
    }
}

impl KeptVersions {
    pub(super) fn note_package(&self, source: &SourceUri, package: &str) {
        self.packages.lock().insert(source.object_uri().into(), package.into());
    }
}

impl Repository<'_> {
    /// The active version is first, and then come the transported ones from the newest on.
    pub async fn versions(self, uri: &SourceUri) -> Result<Vec<Version>> {
        self.session.call(versions::list(uri)).await.map_err(|error| match error.kind {
            ErrorKind::NotFound => {
                Error::new(Kind::NotFound, format!("This system lists no versions of {}.", uri.title()))
            }
            _ => error.into(),
        })
    }

    /// `typed` is a version's number, with or without its zeros, or its transport request.
    pub async fn version_named(self, uri: &SourceUri, typed: &str) -> Result<Version> {
        let typed = typed.trim();
        let is_meant = |version: &&Version| {
            version.number == format!("{typed:0>5}") || version.transport.eq_ignore_ascii_case(typed)
        };

        let all = self.versions(uri).await?;
        let found = all.iter().filter(is_meant).min_by_key(|version| version.is_active());
        found.filter(|_| !typed.is_empty()).cloned().ok_or_else(|| {
            let numbers: Vec<&str> = all.iter().take(20).map(|version| version.number.as_str()).collect();
            Error::new(
                Kind::NotFound,
                format!("{} has no version {typed}. It has {}.", uri.title(), numbers.join(", ")),
            )
        })
    }

    pub async fn text_of_version(self, uri: &SourceUri, version: &Version) -> Result<Arc<str>> {
        if version.is_active() {
            return Ok(self.source(uri).await?.text.as_str().into());
        }
        if let Some(known) = self.memory.versions.texts.lock().get(version) {
            return Ok(known.clone());
        }

        let text: Arc<str> = self.session.call(versions::text(version)).await?.into();
        let mut texts = self.memory.versions.texts.lock();
        texts.insert(version.clone(), text.clone());
        while texts.values().map(|text| text.len()).sum::<usize>() > MAX_KEPT_BYTES {
            texts.shift_remove_index(0);
        }
        Ok(text)
    }

    pub async fn difference(self, uri: &SourceUri, older: &Version, newer: &Version) -> Result<Vec<DiffLine>> {
        let (old, new) = tokio::try_join!(self.text_of_version(uri, older), self.text_of_version(uri, newer))?;
        tokio::task::spawn_blocking(move || diff(&old, &new)).await.map_err(|_| Error::closing())
    }

    pub async fn blame(self, uri: &SourceUri, progress: &Progress) -> Result<Blame> {
        let (source, versions) = tokio::try_join!(self.source(uri), self.versions(uri))?;
        if versions.len() == 1 {
            let message = format!("{} has no versions: it is local, or has never been transported.", uri.title());
            return Err(Error::new(Kind::NotFound, message));
        }
        self.blame_among(source, versions, MAX_BLAMED_VERSIONS, progress).await
    }

    async fn blame_among(
        self,
        source: Arc<Source>,
        mut versions: Vec<Version>,
        max: usize,
        progress: &Progress,
    ) -> Result<Blame> {
        let jobs =
            versions.iter().take(max).skip(1).map(|version| self.text_of_version(&source.uri, version)).collect();
        let (mut texts, mut cause) = (vec![Arc::from(source.text.as_str())], String::new());
        for text in progress.run(jobs).await {
            match text {
                Ok(text) => texts.push(text),
                Err(error) if texts.len() == 1 => return Err(error),
                Err(error) => {
                    cause = format!(" {error}");
                    break;
                }
            }
        }

        let shortfall = versions
            .get(texts.len())
            .map(|first| format!("Version {} and those before it were not read.{cause}", first.number));
        versions.truncate(texts.len());
        tokio::task::spawn_blocking(move || Blame::of(source, versions, &texts, shortfall))
            .await
            .map_err(|_| Error::closing())
    }

    /// Learns what `recent_transport` says of these sources, as far as they are at hand.
    pub async fn learn_latest_changes(self, uris: impl IntoIterator<Item = SourceUri>) {
        let sources: IndexMap<_, _> =
            uris.into_iter().filter_map(|uri| Some((uri.clone(), self.cached_source(&uri)?))).collect();
        let jobs = sources.into_values().map(|source| self.learn_latest_change(source));
        let jobs: Vec<_> = jobs.collect();
        futures_util::stream::iter(jobs).buffer_unordered(SOURCES_AT_A_TIME).count().await;
    }

    /// It is a courtesy, so a failure counts as no change, and is not tried again.
    async fn learn_latest_change(self, source: Arc<Source>) {
        let kept = &self.memory.versions;
        let is_local =
            kept.packages.lock().get(source.uri.object_uri()).is_some_and(|package| package.starts_with('$'));
        let is_known = kept.latest_changes.lock().get(&source.uri).is_some_and(|(of, _)| of.text == source.text);
        if is_local || is_known || self.debugger.is_replay() {
            return;
        }
        // A second question in the meantime sends nothing.
        kept.latest_changes.lock().insert(source.uri.clone(), (source.clone(), None));

        let versions = self.versions(&source.uri).await.unwrap_or(vec![Version::active()]);
        let blame = self.blame_among(source.clone(), versions, VERSIONS_OF_LATEST_CHANGE, &Progress::default()).await;
        let change = blame.ok().and_then(|blame| blame.latest_change());

        let mut changes = kept.latest_changes.lock();
        changes.insert(source.uri.clone(), (source, change));
        if changes.len() > MAX_KEPT_CHANGES {
            changes.shift_remove_index(0);
        }
    }

    /// The transport request that is the source's latest, if it has changed the statement at this line. It sends nothing.
    pub fn recent_transport(self, uri: &SourceUri, line: u32) -> Option<String> {
        let changes = self.memory.versions.latest_changes.lock();
        let (source, change) = changes.get(uri)?;
        if self.cached_source(uri).is_some_and(|now| !Arc::ptr_eq(&now, source) && now.text != source.text) {
            return None;
        }
        change.as_ref().filter(|change| change.touches(source, line)).map(|change| change.version.transport.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_belongs_to_the_newest_version_that_differs_from_the_one_before_in_it() {
        let texts: Vec<Arc<str>> = ["new\na\nC\nd\n", "a\nC  \r\nd\n", "a\nb\nc\nd\n", "a\nb\n"].map(Arc::from).into();
        let source = Source::new(SourceUri::parse("/sap/bc/adt/programs/programs/z").unwrap(), texts[0].to_string());
        let blame = Blame::of(source.into(), vec![Version::default(); 4], &texts, None);
        assert_eq!(blame.by_line, [0, 3, 1, 2]);
        assert_eq!([1, 2].map(|line| blame.of_line(line).unwrap().1), [false, true]);
    }
}
