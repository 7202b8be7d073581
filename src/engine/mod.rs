//! What a debugger does. It knows no terminal and no MCP: the screen and both tool sets call the same methods.
//!
//! Each folder is a part that owns its state. Its fields are private, and other parts change them only by asking for a
//! named transition. docs/architecture.md has the map, and the order of the locks.

mod access;
mod activity;
mod adt_api;
mod asking;
mod breakpoints;
mod dumps;
mod editing;
mod fallbacks;
mod gate;
mod hints;
mod history;
mod listener;
mod measuring;
mod notes;
mod prompts;
mod retry;
mod run;
mod saved;
mod shutdown;
mod snapshot;
mod sources;
mod table;
pub mod trial;
mod values;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use crate::adt::profiler::{Entry, Listing};
pub use access::{BridgeStatus, Question};
pub use activity::{Activity, Tone, Who};
pub use adt_api::Replacement;
pub use asking::{Asker, Inquiry};
pub use breakpoints::{Arming, Breakpoint, BreakpointId, BreakpointSpec, Target};
pub use dumps::{Listed, OpenedDump, RecentDumps};
pub use editing::{Applied, DiffLine, Edit, Fix, FixState, Message, Outcome, Replacing, Review, Severity, Transports};
pub use gate::{Asked, Gate};
pub use hints::{Finding, Hint};
pub use history::{
    Concern, Course, Explanation, Loaded, LogLine, Origin, OutlineRow, Past, RecordedCall, Recording, SeenChange,
    Start, Suspect, Trail,
};
pub use listener::{Handover, ListenerStatus, Predecessor};
pub use measuring::{CallTree, Coverage, Hot, Measurement, Profile, duration};
pub use prompts::EnteredLines;
pub use run::{
    Beginning, BrowserStart, Ending, Frame, HttpCall, InputField, Inputs, Launch, Occasion, Reason, Run, RunId,
    Runnable, Step, Stop, StopId, Trace, Traced, Until,
};
pub use saved::saved_identity;
pub use snapshot::{Phase, Snapshot, System};
pub use sources::SourceVersion;
pub use table::{Column, Filter, Row, Table, export, order, sql, summary};
pub use values::{
    At, Branch, Change, Diff, GLOBALS, LOCALS, ME, NEARBY, NoValue, Node, PARAMETERS, SYSTEM_FIELDS, Values,
    clean_expression, clean_name,
};

pub use crate::adt::debuggee::Settings;
pub use crate::adt::dumps::Dump;
pub use crate::adt::repository::Object;
pub use crate::adt::traffic::Exchange;
pub use crate::adt::unit::{Risk, Test, Verdict};
pub use crate::adt::variables::{Shape, Variable};
pub use crate::adt::versions::Version;
use crate::adt::{Connection, Lane, Session, traffic::Traffic};
pub use crate::adt::{ObjectKind, Place, SourceUri};
use crate::config::{self, Level, Store};
pub use crate::error::{Error, Kind, Result, typed};
pub use crate::recording::KEPT;
pub use crate::repository::{Blame, Description, FieldInfo, Location, Locations, Mention, Progress, Source, Subject};

pub struct Setup {
    pub profile: config::Profile,
    pub connection: Arc<Connection>,
    pub store: Store,
    pub is_sandbox: bool,
    /// The folder whose files the sandbox serves beside its own.
    pub source_folder: Option<PathBuf>,
    /// Whether there is no system, but only a recording.
    pub is_replay: bool,
    pub has_screen: bool,
    /// Whether breakpoints and watches are loaded from the store and saved there.
    pub keeps_state: bool,
    pub level: Level,
    /// How long a run is held for an AI that does nothing, when there is no screen.
    pub idle_release: Duration,
    /// Stop ids go on above this one, which an earlier engine may have given out.
    pub last_stop_id: u64,
}

/// A handle that acts in someone's name.
#[derive(Clone)]
pub struct Engine {
    core: Arc<Core>,
    actor: access::Actor,
    /// Whether the person has agreed to the one launch that this handle was made for.
    may_launch: bool,
}

/// What front ends see is in `state`. Beside it, each part has what they do not: sessions, caches and locks.
struct Core {
    setup: Setup,
    state: watch::Sender<Snapshot>,
    /// For the requests that need no context: search, source, dumps and checks.
    control: Session,
    idle: access::IdleClock,
    prompts: prompts::PromptSaver,
    user_set: breakpoints::UserSet,
    polling: listener::Polling,
    presence: listener::Presence,
    sessions: run::Sessions,
    launcher: run::Launcher,
    followed: values::Followed,
    tables: table::Tables,
    history: history::History,
    dumps: dumps::DetailedDumps,
    editing: editing::Editing,
    profiler: measuring::Profiler,
    repository: crate::repository::Memory,
    spellings: breakpoints::Spellings,
    saver: saved::Saver,
    missing_features: fallbacks::MissingFeatures,
    tasks: TaskTracker,
    closing: CancellationToken,
}

impl Engine {
    /// Sends nothing to the system, unless an instance that was killed has left something there.
    pub fn new(setup: Setup) -> anyhow::Result<Self> {
        let (snapshot, warning) = saved::restore(&setup)?;
        let connection = &setup.connection;
        let core = Core {
            saver: saved::Saver::new(&snapshot),
            state: watch::Sender::new(snapshot),
            control: Session::new(connection, Lane::Stateless),
            idle: access::IdleClock::new(),
            prompts: prompts::PromptSaver::default(),
            user_set: breakpoints::UserSet::new(connection),
            polling: listener::Polling::new(connection),
            presence: listener::Presence::default(),
            sessions: run::Sessions::default(),
            launcher: run::Launcher::new(connection),
            followed: values::Followed::default(),
            tables: table::Tables::default(),
            history: history::History::default(),
            dumps: dumps::DetailedDumps::default(),
            editing: editing::Editing::default(),
            profiler: measuring::Profiler::default(),
            repository: crate::repository::Memory::default(),
            spellings: breakpoints::Spellings::default(),
            missing_features: fallbacks::MissingFeatures::default(),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
            setup,
        };

        let engine = Self { core: core.into(), actor: access::Actor::Person, may_launch: false };
        if let Some(warning) = warning {
            engine.warn(warning);
        }
        // An engine beside the owner's leaves that to the owner, which may be arming just now.
        if engine.core.setup.keeps_state {
            engine.in_background(|engine| async move { engine.clear_leftovers(false).await });
        }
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

    /// Where other processes find this engine's session.
    pub fn session_store(&self) -> Store {
        self.store().of_folder(self.core.setup.source_folder.as_deref())
    }

    /// Why nothing more is sent to the system, if that is so.
    pub fn rejection(&self) -> Option<Error> {
        self.core.setup.connection.rejection().cloned().map(Into::into)
    }

    /// Whether the condition came to hold in time.
    pub async fn wait_until(&self, patience: Duration, condition: impl FnMut(&Snapshot) -> bool) -> bool {
        let mut state = self.subscribe();
        tokio::time::timeout(patience, state.wait_for(condition)).await.is_ok()
    }

    pub fn read<T>(&self, read: impl FnOnce(&Snapshot) -> T) -> T {
        read(&self.core.state.borrow())
    }

    /// Makes a transition, and wakes everyone who watches the state.
    fn change<T>(&self, transition: impl FnOnce(&mut Snapshot) -> T) -> T {
        let mut outcome = None;
        self.core.state.send_modify(|state| {
            let before = state.outline();
            outcome = Some(transition(state));
            let after = state.outline();
            if after != before {
                tracing::info!("{after:?}");
            }
        });
        outcome.expect("send_modify calls its closure")
    }

    /// Starts the job now, and finishes it even if the caller stops waiting: dropping a future does not stop SAP.
    fn owned<T: Send + 'static, Job: Future<Output = Result<T>> + Send + 'static, Make: FnOnce(Self) -> Job>(
        &self,
        job: Make,
    ) -> impl Future<Output = Result<T>> + use<T, Job, Make> {
        let outcome = self.core.tasks.spawn(job(self.clone()));
        async { outcome.await.unwrap_or_else(|_| Err(Error::closing())) }
    }

    /// The shutdown waits for the job.
    fn in_background<Job: Future<Output = ()> + Send + 'static>(&self, job: impl FnOnce(Self) -> Job) {
        self.core.tasks.spawn(job(self.clone()));
    }

    /// Like `in_background`, for work that waits for the disk or for a file's lock.
    fn on_another_thread(&self, work: impl FnOnce(Self) + Send + 'static) -> JoinHandle<()> {
        let engine = self.clone();
        self.core.tasks.spawn_blocking(move || work(engine))
    }
}
