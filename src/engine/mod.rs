//! What a debugger does. It knows no terminal and no MCP: the screen and both tool sets call the same methods.

mod activity;
mod anchor;
mod arming;
mod arrival;
mod batches;
mod breakpoint;
mod breakpoints;
mod debuggee;
mod direct;
mod dumps;
mod error;
pub mod export;
mod fallbacks;
mod filter;
mod frames;
mod globals;
mod hints;
mod history;
mod includes;
mod inspect;
mod launch;
mod leftovers;
mod listening;
mod moving;
mod permission;
mod preferences;
mod reading;
mod recording_file;
mod release;
mod retrospect;
mod saved;
mod shutdown;
mod sources;
mod state;
mod stop;
mod table;
mod table_cells;
mod table_rows;
mod trace;
pub mod trial;
mod trigger;
mod values;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{OnceCell, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use activity::{Activity, Tone, Who};
pub use arrival::SYSTEM_FIELDS;
pub use breakpoint::{Arming, Breakpoint, BreakpointId, Target, Wish};
pub use direct::Replacement;
pub use error::{Error, Kind, Result, typed};
pub use filter::Filter;
pub use hints::Finding;
pub use history::{LogLine, Past, Recording};
pub use inspect::{At, clean_name, require as require_variable};
pub use launch::Launch;
pub use permission::Question;
pub use recording_file::Loaded;
pub use retrospect::{Parting, Stretch};
pub use saved::saved_identity;
pub use sources::Source;
pub use state::{Ending, Listener, Phase, Run, RunId, Snapshot, System};
pub use stop::{Frame, Reason, Stop, StopId};
pub use table::{Row, Table};
pub use trace::{Trace, Traced, Until};
pub use values::{Change, GLOBALS, LOCALS, ME, NEARBY, Node, PARAMETERS, Values};

pub use crate::adt::debuggee::{Settings, Step};
pub use crate::adt::dumps::Dump;
pub use crate::adt::repository::Object;
pub use crate::adt::traffic::Exchange;
pub use crate::adt::unit::{Test, Verdict};
pub use crate::adt::variables::{Shape, Variable};
use crate::adt::{Connection, Lane, Session, checkup, repository, traffic::Traffic};
pub use crate::adt::{ObjectKind, Place, SourceUri};
use crate::config::{Level, Profile, Store};

pub struct Setup {
    pub profile: Profile,
    pub connection: Arc<Connection>,
    pub store: Store,
    pub is_sandbox: bool,
    pub has_screen: bool,
    /// Whether breakpoints and watches are loaded from the store and saved there.
    pub keeps_state: bool,
    pub level: Level,
    /// How long a run is held for an AI that does nothing, when there is no screen.
    pub idle_release: Duration,
}

/// A handle that acts in someone's name.
#[derive(Clone)]
pub struct Engine {
    core: Arc<Core>,
    actor: permission::Actor,
}

struct Core {
    setup: Setup,
    state: watch::Sender<Snapshot>,
    control: Session,
    trigger: Session,
    arming: tokio::sync::Mutex<arming::Lane>,
    listening: tokio::sync::Mutex<listening::Lane>,
    debuggees: Mutex<HashMap<RunId, debuggee::Shared>>,
    features: OnceCell<repository::Features>,
    lacks: fallbacks::Lacks,
    includes: includes::Includes,
    sources: sources::Cache,
    /// Variables that someone has open, and that every step therefore brings along.
    followed: Mutex<reading::Wanted>,
    /// Gives up the wait for the run that was started here.
    launch_wait: Mutex<CancellationToken>,
    last_ai_call: Mutex<Instant>,
    presence: Mutex<Option<leftovers::Presence>>,
    /// The targets of the breakpoints that this instance has last loaded or saved.
    saved_targets: Mutex<Vec<Target>>,
    history: Mutex<history::History>,
    /// Runs that are to be released as soon as they stand still.
    wanted_back: Mutex<Vec<RunId>>,
    tasks: TaskTracker,
    closing: CancellationToken,
}

impl Engine {
    /// Sends nothing to the system, unless an instance that was killed has left something there.
    pub fn new(setup: Setup) -> anyhow::Result<Self> {
        let (snapshot, warning) = saved::restore(&setup)?;
        let connection = &setup.connection;
        let core = Core {
            saved_targets: Mutex::new(snapshot.breakpoints.iter().map(|known| known.target.clone()).collect()),
            state: watch::Sender::new(snapshot),
            control: Session::new(connection, Lane::Stateless),
            trigger: Session::new(connection, Lane::Stateless),
            arming: arming::Lane::new(connection).into(),
            listening: listening::Lane::new(connection).into(),
            debuggees: Mutex::default(),
            features: OnceCell::new(),
            lacks: fallbacks::Lacks::default(),
            includes: includes::Includes::default(),
            sources: sources::Cache::default(),
            followed: Mutex::default(),
            launch_wait: Mutex::default(),
            last_ai_call: Instant::now().into(),
            presence: Mutex::default(),
            history: Mutex::default(),
            wanted_back: Mutex::default(),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
            setup,
        };
        let engine = Self { core: core.into(), actor: permission::Actor::Person };
        warning.into_iter().for_each(|warning| engine.warn(warning));
        engine.in_background(|engine| async move {
            let _no_arming_meanwhile = engine.core.arming.lock().await;
            engine.clear_leftovers(false).await;
        });
        Ok(engine)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.core.state.borrow().clone()
    }

    pub fn subscribe(&self) -> watch::Receiver<Snapshot> {
        self.core.state.subscribe()
    }

    pub fn traffic(&self) -> &Traffic {
        &self.core.setup.connection.traffic
    }

    pub fn store(&self) -> &Store {
        &self.core.setup.store
    }

    /// Whether the condition came to hold in time.
    pub async fn wait_until(&self, patience: Duration, condition: impl FnMut(&Snapshot) -> bool) -> bool {
        let mut state = self.subscribe();
        tokio::time::timeout(patience, state.wait_for(condition)).await.is_ok()
    }

    pub fn read<T>(&self, read: impl FnOnce(&Snapshot) -> T) -> T {
        read(&self.core.state.borrow())
    }

    fn change<T>(&self, transition: impl FnOnce(&mut Snapshot) -> T) -> T {
        let mut outcome = None;
        self.core.state.send_modify(|state| outcome = Some(transition(state)));
        outcome.expect("send_modify calls its closure")
    }

    /// Starts the job now, and finishes it even if the caller stops waiting: dropping a future does not stop SAP.
    fn owned<T: Send + 'static, Job: Future<Output = Result<T>> + Send + 'static, Make: FnOnce(Self) -> Job>(
        &self,
        job: Make,
    ) -> impl Future<Output = Result<T>> + use<T, Job, Make> {
        let task = self.core.tasks.spawn(job(self.clone()));
        async { task.await.unwrap_or_else(|_| Err(Error::closing())) }
    }

    fn in_background<Job: Future<Output = ()> + Send + 'static>(&self, job: impl FnOnce(Self) -> Job) {
        self.core.tasks.spawn(job(self.clone()));
    }

    /// Whether discovery lists the resource. `None` if it cannot be read; that is not remembered.
    async fn has_feature(&self, path: &str) -> Option<bool> {
        let features = self.core.features.get_or_try_init(|| self.core.control.call(repository::discover())).await;
        features.ok().map(|features| features.has(path))
    }

    /// Puts the real cause in place of a "not found", if the system lacks the whole feature.
    async fn name_missing(&self, feature: checkup::Feature, error: Error) -> Error {
        match error.kind == Kind::NotFound && self.has_feature(feature.path).await == Some(false) {
            true => Error::new(Kind::NotFound, format!("This system has no {}: {}.", feature.name, feature.without)),
            false => error,
        }
    }

    /// Why nothing more is sent to the system, if that is so.
    pub fn rejection(&self) -> Option<Error> {
        self.core.setup.connection.rejection().cloned().map(Into::into)
    }
}

/// Pauses between the tries of something that may work again soon.
fn back_off() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(Duration::from_millis(50)), |pause| Some((*pause * 2).min(Duration::from_secs(10))))
}
