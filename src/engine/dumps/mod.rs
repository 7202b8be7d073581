//! The runtime errors of the user who is being debugged.

mod gateway;
mod old;

use futures_util::StreamExt;
use indexmap::IndexMap;
use parking_lot::Mutex;
use time::{Duration, UtcDateTime};
use tokio::sync::oneshot;

pub use old::OpenedDump;

use crate::adt::ErrorKind;
use crate::adt::dumps::{self, Feed};
use crate::adt::listener::Hit;
use crate::clock;
use crate::engine::fallbacks::Feature;
use crate::engine::typed;
use crate::engine::{Dump, Engine, Error, Kind, Place, Result};

/// A dump that is older when the feed is read has not ended the run that has just failed.
const MAX_AGE: Duration = Duration::seconds(30);
const PARALLEL_REQUESTS: usize = 4;
/// This many more dumps are asked for than are wanted, since some may be of other clients.
const SPARE_DUMPS: usize = 10;
/// How far back a dump is looked for in the feed, on a release that has nothing else.
const SEARCHED_DUMPS: usize = 50;

/// The details of so many dumps are kept.
const MAX_DETAILED: usize = 300;

pub struct RecentDumps {
    /// The one with the newest dump is first.
    pub groups: Vec<Listed>,
    pub has_more: bool,
}

/// The dumps of one error at one line.
#[derive(Clone)]
pub struct Listed {
    pub latest: Dump,
    pub count: usize,
    pub first_time: String,
}

/// A dump never changes, so its details are asked for once. By its id.
#[derive(Default)]
pub struct DetailedDumps(Mutex<IndexMap<String, Dump>>);

/// `dumps` has the newest first.
fn grouped(dumps: Vec<Dump>) -> Vec<Listed> {
    let mut groups: Vec<Listed> = Vec::new();
    for dump in dumps {
        let is_equal = |group: &&mut Listed| {
            let latest = &group.latest;
            (&latest.error, &latest.exception, &latest.place) == (&dump.error, &dump.exception, &dump.place)
                && dump.place.is_some()
        };
        match groups.iter_mut().find(is_equal) {
            Some(group) => (group.count, group.first_time) = (group.count + 1, dump.time),
            None => groups.push(Listed { first_time: dump.time.clone(), latest: dump, count: 1 }),
        }
    }
    groups
}

/// The id of the newest dump at some moment. `None` if there was none.
pub struct DumpMark(Option<String>);

impl Engine {
    async fn dump_feed(&self, max: usize) -> Result<Feed> {
        let (user, client) = self.read(|state| (state.listener.identity().user.clone(), state.system.client.clone()));
        let mut feed = self.core.control.call(dumps::feed(&user, max + SPARE_DUMPS)).await?;
        feed.dumps.retain(|dump| client.is_empty() || dump.client().is_none_or(|own| own == client));
        feed.dumps.truncate(max);
        Ok(feed)
    }

    /// Old releases have no more than what the feed says.
    async fn detailed(&self, dump: Dump) -> Dump {
        if let Some(known) = self.core.dumps.0.lock().get(&dump.id) {
            return known.clone();
        }
        let found = if dump.is_of_gateway() {
            self.gateway_error(dump.clone()).await.map(|(error, _)| error).ok()
        } else {
            self.core.control.call(dumps::detail(dump.clone())).await.ok()
        };
        let Some(found) = found else { return dump };

        let mut kept = self.core.dumps.0.lock();
        kept.insert(dump.id, found.clone());
        if kept.len() > MAX_DETAILED {
            kept.shift_remove_index(0);
        }
        found
    }

    /// The feed has no positions, so each dump takes a request.
    pub async fn dumps(&self, max: usize) -> Result<RecentDumps> {
        Ok(self.latest_of(self.dump_feed(max + 1).await?.dumps, max).await)
    }

    async fn latest_of(&self, listed: Vec<Dump>, max: usize) -> RecentDumps {
        let has_more = listed.len() > max;
        let detailed = futures_util::stream::iter(listed).take(max).map(|dump| self.detailed(dump));
        RecentDumps { groups: grouped(detailed.buffered(PARALLEL_REQUESTS).collect().await), has_more }
    }

    /// With the whole text, as transaction ST22 shows it, or else with the feed's summary.
    pub async fn dump(&self, id: &str) -> Result<(Dump, String)> {
        let id = dumps::id_in(&typed("dump id", id, 400)?);
        let control = &self.core.control;
        let known = self.core.dumps.0.lock().get(&id).cloned().unwrap_or(Dump { id: id.clone(), ..Dump::default() });
        if known.is_of_gateway() {
            return self.gateway_error(known).await;
        }

        match tokio::try_join!(control.call(dumps::detail(known)), control.call(dumps::formatted(&id))) {
            Err(error) if error.is_refusal() => {
                let dump = self.listed_dump(&id).await?.ok_or_else(|| {
                    Error::new(Kind::NotFound, format!("SAP has no recent dump of this id. List the dumps. {error}"))
                })?;
                let why = if error.kind == ErrorKind::NotAuthorized {
                    format!(
                        "This is only a summary, since your user lacks the right to the rest (S_ABAPDUMP or S_ADT_RES). {error}"
                    )
                } else {
                    "This system gives only a summary. Transaction ST22 has the rest.".into()
                };
                let text = format!("{}\n\n{why}", dump.summary);
                Ok((dump, text))
            }
            outcome => Ok(outcome?),
        }
    }

    async fn listed_dump(&self, id: &str) -> Result<Option<Dump>> {
        Ok(self.dump_feed(SEARCHED_DUMPS).await?.dumps.into_iter().find(|dump| dump.id.trim() == id.trim()))
    }

    /// The dump of a post-mortem that stands at `place`, as far as it can be found.
    pub(in crate::engine) async fn dump_of(&self, hit: &Hit, place: Option<Place>) -> Dump {
        let bare = Dump { id: dumps::id_in(&hit.dump_uri), error: "Runtime error".into(), ..Dump::default() };
        let found = if bare.id.is_empty() {
            self.new_dump(None).await
        } else {
            match self.core.control.call(dumps::detail(bare.clone())).await {
                Ok(dump) => Some(dump),
                Err(_) => self.listed_dump(&bare.id).await.unwrap_or_default(),
            }
        };
        let dump = found.unwrap_or(bare);
        Dump { place: place.or(dump.place.clone()), ..dump }
    }

    /// Asks for the newest dump in the background. A run does not wait for the answer.
    pub(in crate::engine) fn mark_dumps(&self) -> oneshot::Receiver<DumpMark> {
        let (sender, receiver) = oneshot::channel();
        if !self.avoids(Feature::DumpFeed) {
            self.in_background(|engine| async move {
                match engine.dump_feed(1).await {
                    Ok(feed) => drop(sender.send(DumpMark(feed.dumps.into_iter().next().map(|dump| dump.id)))),
                    Err(error) if error.is_refusal() => engine.avoid_quietly(Feature::DumpFeed, error),
                    // Without a mark, the feed's clock decides.
                    Err(_) => {}
                }
            });
        }
        receiver
    }

    /// The dump that has come since `mark`, or with no mark the one that the feed's own clock calls recent. This
    /// machine's clock plays no part: the feed's can be an hour off.
    pub(in crate::engine) async fn new_dump(&self, mark: Option<&DumpMark>) -> Option<Dump> {
        let Feed { time, dumps } = self.dump_feed(1).await.ok()?;
        let newest = dumps.into_iter().next()?;
        let is_recent = match mark {
            Some(DumpMark(earlier)) => earlier.as_ref() != Some(&newest.id),
            None => clock::parse(&time).unwrap_or(UtcDateTime::now()) - clock::parse(&newest.time)? < MAX_AGE,
        };

        let is_new = is_recent && self.read(|state| state.launch.earlier_dump() != Some(&newest.id));
        if is_new { Some(self.detailed(newest).await) } else { None }
    }
}
