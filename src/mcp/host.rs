//! An engine with its clients: what each has been told, and what each relies on.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use rmcp::model::CallToolResult;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use super::tool::Effect;
use super::{Context, Invocation, adt_api, core, refusal};
use crate::config::{Level, ToolSet};
use crate::engine::{Arming, Asker, BreakpointId, BridgeStatus, Engine, Error, Handover, Kind, RunId, Snapshot};

/// Beyond this many, the oldest client that has not joined is forgotten.
const MAX_CLIENTS: usize = 64;
/// Calls are served after this long even if the system has not armed the breakpoints again yet.
const INHERIT_PATIENCE: Duration = Duration::from_secs(4);
/// A `wait` that has just seen a run end gets this long to tell of it, before the engine is given up.
const LAST_WORD: Duration = Duration::from_millis(300);

/// A client's own level. Joining never raises it above these.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub alone: Level,
    /// It is higher only for a client for which no level is set, which takes the one that the person chooses.
    pub with_screen: Level,
    /// If the client's profile marks the system as production, the highest level that it permits.
    #[serde(default)]
    pub production: Option<Level>,
}

impl Limits {
    pub const NONE: Self = Self { alone: Level::Edit, with_screen: Level::Edit, production: None };
}

/// What a client takes along to the next owner, if this one ends: what to arm again, and where stop ids go on.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ClientStake {
    /// Rises with each change, so that a client can tell the newer of two reports from the older.
    pub serial: u64,
    /// Whether the client expects its breakpoints to stay armed.
    pub relies_on_breakpoints: bool,
    own_breakpoints: Vec<BreakpointId>,
    handover: Handover,
}

impl ClientStake {
    pub fn for_another_system(self) -> Self {
        Self { handover: self.handover.only_stop_ids(), ..Self::default() }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Done(Box<CallToolResult>, Box<ClientStake>),
    /// The owner is leaving, and has done nothing.
    NotBegun,
    /// The owner has left during the call.
    Interrupted,
    /// The owner is a screen whose bridge has not been started.
    NoBridge,
    /// The person has switched the bridge off.
    ShutOut,
    /// The call waits for the person's answer to this text. Another `Answer` follows.
    Asks(String),
}

#[derive(Default)]
pub(super) struct Memory {
    pub core: core::ClientKnowledge,
    pub adt_api: adt_api::Position,
    /// The breakpoints that the client has set with the `core` tools.
    pub own_breakpoints: Vec<BreakpointId>,
    has_joined: bool,
    /// The client may drive, and has used the session while breakpoints were armed.
    relies_on_breakpoints: bool,
    /// The run that was shown when the client last acted.
    run: Option<RunId>,
    /// The client has started the launch that was awaited at its last call. That run may not have stopped by then.
    has_launched: bool,
    stake: ClientStake,
}

#[derive(Clone)]
pub(super) struct Host {
    pub engine: Engine,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    clients: Mutex<IndexMap<String, Arc<Mutex<Memory>>>>,
    calls: watch::Sender<Calls>,
    /// Calls that may drive read this, and clearing up after a client writes it, so that it undoes nobody's work.
    driving: tokio::sync::RwLock<()>,
    closed: CancellationToken,
    /// How things stood before the engine began to shut down.
    last_handover: OnceLock<Handover>,
}

/// The calls that are under way.
#[derive(Default)]
struct Calls {
    all: usize,
    /// Those that could not be made again at the next owner.
    unrepeatable: usize,
    is_closed: bool,
}

/// Counts a call for as long as it lives.
struct CountedCall<'a>(&'a watch::Sender<Calls>, Effect);

impl<'a> CountedCall<'a> {
    fn begin(calls: &'a watch::Sender<Calls>, effect: Effect) -> Option<Self> {
        let is_counted = calls.send_if_modified(|calls| {
            if !calls.is_closed {
                calls.all += 1;
                calls.unrepeatable += usize::from(!effect.can_be_repeated());
            }
            !calls.is_closed
        });
        is_counted.then(|| Self(calls, effect))
    }
}

impl Drop for CountedCall<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|calls| {
            calls.all -= 1;
            calls.unrepeatable -= usize::from(!self.1.can_be_repeated());
        });
    }
}

impl Memory {
    /// Notes what the client relies on after a call. `was_launched` is whether a launch was awaited before it.
    fn note_use(&mut self, state: &Snapshot, effect: Effect, was_launched: bool) {
        self.relies_on_breakpoints |= is_armed(state);
        self.has_launched &= state.launch.is_awaited();

        if !effect.only_reads() {
            self.run = state.run().map(|run| run.id);
            self.has_launched |= state.launch.is_awaited() && !was_launched;
        }
    }
}

fn is_armed(state: &Snapshot) -> bool {
    state.listener.is_on() || state.breakpoints.iter().any(|breakpoint| breakpoint.arming() == Arming::Armed)
}

impl Host {
    pub fn new(engine: Engine) -> Self {
        Self { engine, shared: Arc::default() }
    }

    fn memory(&self, client: &str) -> Arc<Mutex<Memory>> {
        let mut clients = self.shared.clients.lock();
        if let Some(memory) = clients.get(client) {
            return memory.clone();
        }

        if clients.len() >= MAX_CLIENTS
            && let Some(oldest) = clients.values().position(|memory| !memory.lock().has_joined)
        {
            clients.shift_remove_index(oldest);
        }

        let is_first = clients.is_empty() && !self.engine.has_screen();
        let memory = Memory { core: core::ClientKnowledge::new(&self.engine, is_first), ..Memory::default() };
        clients.entry(client.into()).or_insert(Mutex::new(memory).into()).clone()
    }

    /// Reads the memory of every client but this one.
    fn of_others<T>(&self, client: &str, read: impl Fn(&Memory) -> T) -> Vec<T> {
        let clients = self.shared.clients.lock();
        clients.iter().filter(|(name, _)| *name != client).map(|(_, memory)| read(&memory.lock())).collect()
    }

    fn as_ai(&self, limits: Limits, reason: Option<&str>, asker: Option<Asker>) -> Engine {
        if let Some(ceiling) = limits.production {
            self.engine.mark_as_production(ceiling);
        }
        let ceiling = if self.engine.has_screen() { limits.with_screen } else { limits.alone };
        self.engine.as_ai(ceiling, limits.production, reason, asker)
    }

    /// The answer for every call while the screen's bridge is not on.
    fn refusal_by_bridge(&self) -> Option<Answer> {
        match self.engine.read(|state| state.access.bridge()) {
            BridgeStatus::NotStarted if self.engine.has_screen() => Some(Answer::NoBridge),
            BridgeStatus::SwitchedOff => Some(Answer::ShutOut),
            _ => None,
        }
    }

    pub async fn call(&self, invocation: Invocation) -> Answer {
        let Some(_counted) = CountedCall::begin(&self.shared.calls, invocation.effect()) else {
            return Answer::NotBegun;
        };
        if let Some(answer) = self.refusal_by_bridge() {
            return answer;
        }

        let client = invocation.client.clone();
        let mut state = self.engine.subscribe();
        let shut_out =
            async { state.wait_for(|state| state.access.bridge() == BridgeStatus::SwitchedOff).await.is_ok() };
        tokio::select! {
            biased;
            () = self.shared.closed.cancelled() => Answer::Interrupted,
            true = shut_out => Answer::ShutOut,
            result = self.answer(invocation) => Answer::Done(result.into(), self.stake(&client).into()),
        }
    }

    /// Runs the tool, whether the bridge is on or not.
    pub async fn answer(&self, invocation: Invocation) -> CallToolResult {
        let effect = invocation.effect();
        let Invocation { tools, limits, client, name, mut arguments, folder, waited, asker, .. } = invocation;
        let memory = self.memory(&client);
        let reason = arguments.shift_remove("reason");
        let engine = self.as_ai(limits, reason.as_ref().and_then(|reason| reason.as_str()), asker);

        let may_drive = engine.level() >= Level::Drive;
        let _driving = if may_drive { Some(self.shared.driving.read().await) } else { None };

        let of_others = self.of_others(&client, |other| other.own_breakpoints.clone());
        let context = Context {
            is_shared: engine.has_screen() || !of_others.is_empty(),
            breakpoints_of_others: of_others.concat(),
            others_rely_on_breakpoints: self.of_others(&client, |other| other.relies_on_breakpoints).contains(&true),
            engine,
            memory: memory.clone(),
            folder,
            started: Instant::now().checked_sub(waited).unwrap_or_else(Instant::now),
        };

        // A client that leaves during a wait must not leave its listener behind.
        memory.lock().relies_on_breakpoints |= may_drive && effect == Effect::Waits;
        let was_launched = self.engine.read(|state| state.launch.is_awaited());
        let result = match tools {
            ToolSet::Core => core::call(context, &name, arguments).await,
            ToolSet::AdtApi => adt_api::call(context, &name, arguments).await,
        };

        self.engine.note_ai_call();
        if may_drive && effect != Effect::Browses {
            let state = self.engine.snapshot();
            memory.lock().note_use(&state, effect, was_launched);
        }
        result
    }

    /// For the bridge's own HTTP clients, which have nowhere else to go.
    pub async fn call_directly(&self, invocation: Invocation) -> CallToolResult {
        let tools = invocation.tools;
        match self.call(invocation).await {
            Answer::Done(result, _) => *result,
            _ => refusal(tools, &Error::new(Kind::NotAllowed, "The person has switched off the bridge.")),
        }
    }

    pub fn handover(&self) -> Handover {
        // The present one is read first, so that it cannot be that of an engine which has begun to shut down.
        let present = self.engine.handover();
        self.shared.last_handover.get().cloned().unwrap_or(present)
    }

    pub fn stake(&self, client: &str) -> ClientStake {
        let memory = self.memory(client);
        // The engine's state is read under this lock, so that serials follow the order of the states.
        let _one_at_a_time = self.shared.clients.lock();
        let handover = self.handover();
        let is_held_back = self.must_not_rearm();

        let mut memory = memory.lock();
        let now = ClientStake {
            serial: memory.stake.serial,
            relies_on_breakpoints: memory.relies_on_breakpoints && !is_held_back,
            own_breakpoints: memory.own_breakpoints.clone(),
            handover,
        };
        if now != memory.stake {
            memory.stake = ClientStake { serial: now.serial + 1, ..now };
        }
        memory.stake.clone()
    }

    /// Whether clients must not arm anything by themselves when this owner ends.
    fn must_not_rearm(&self) -> bool {
        let is_stopped_by_person = self.refusal_by_bridge().is_some()
            || self.engine.read(|state| state.access.is_ai_paused() || state.access.level() < Level::Drive);

        // After a rejected password, each client that took over would spend another failed logon.
        is_stopped_by_person || self.engine.rejection().is_some()
    }

    /// Takes a client in, and arms again what it relies on. An owner that is leaving takes none.
    pub async fn admit(&self, client: &str, limits: Limits, earlier: ClientStake) -> bool {
        if self.shared.calls.borrow().is_closed {
            return false;
        }
        {
            let memory = self.memory(client);
            let mut memory = memory.lock();
            memory.has_joined = true;
            memory.relies_on_breakpoints = earlier.relies_on_breakpoints;
            memory.own_breakpoints = earlier.own_breakpoints;
        }

        // A clearing that is under way ends first, and one that waits learns of this client.
        drop(self.shared.driving.read().await);
        self.shared.calls.send_modify(|_| {});

        let may_arm = earlier.relies_on_breakpoints && self.refusal_by_bridge().is_none();
        let handover = if may_arm { earlier.handover } else { earlier.handover.only_stop_ids() };
        self.inherit(&self.as_ai(limits, None, None), &handover).await;
        true
    }

    pub async fn inherit(&self, actor: &Engine, handover: &Handover) {
        let (actor, handover) = (actor.clone(), handover.clone());
        // The task goes on if the system is slow, and warns if it fails.
        drop(timeout(INHERIT_PATIENCE, tokio::spawn(async move { actor.inherit(handover).await })).await);
    }

    /// With no person to look after them, a client's run and listener end with it unless another client needs them.
    pub async fn dismiss(&self, client: &str) {
        let Some(memory) = self.shared.clients.lock().shift_remove(client) else { return };
        let own_run = memory.lock().run;
        // This wakes whoever waits for the other clients.
        self.shared.calls.send_modify(|_| {});
        if self.engine.has_screen() {
            return;
        }

        let Some(_counted) = CountedCall::begin(&self.shared.calls, Effect::Drives) else { return };
        let unneeded = self.await_unneeded(client).await;
        let shown = self.engine.read(|state| state.run().map(|run| run.id));
        let outcome = if unneeded.is_some() {
            self.engine.stand_down().await
        } else if shown.is_some() && shown == own_run && !self.holds_run_of_others(client) {
            self.engine.release().await
        } else {
            Ok(())
        };

        if let Err(error) = outcome {
            self.engine.warn(format!("What a client that has left was using could not be cleared. {error}"));
        }
    }

    /// Keeps out every call that may drive, unless another client turns out to rely on the breakpoints.
    async fn await_unneeded(&self, client: &str) -> Option<tokio::sync::RwLockWriteGuard<'_, ()>> {
        let mut calls = self.shared.calls.subscribe();
        loop {
            let alone = self.shared.driving.try_write().ok();
            if self.of_others(client, |other| other.relies_on_breakpoints).contains(&true) {
                return None;
            }
            if alone.is_some() {
                return alone;
            }
            calls.changed().await.ok()?;
        }
    }

    fn holds_run_of_others(&self, client: &str) -> bool {
        let state = self.engine.snapshot();
        let is_held = |other: &Memory| {
            (other.has_launched && state.launch.is_awaited()) || state.runs.iter().any(|run| other.run == Some(run.id))
        };
        self.of_others(client, is_held).contains(&true)
    }

    /// Returns when no run is held here that a client other than this one is working on.
    pub async fn await_runs_of_others(&self, client: &str) {
        let (mut state, mut calls) = (self.engine.subscribe(), self.shared.calls.subscribe());
        loop {
            if !self.holds_run_of_others(client) && self.close_unless_acting() {
                return;
            }
            tokio::select! { _ = state.changed() => {}, _ = calls.changed() => {} }
        }
    }

    /// Returns when no run is held and no call would be lost. No further call is begun then.
    pub async fn close_when_idle(&self) {
        let (mut state, mut calls) = (self.engine.subscribe(), self.shared.calls.subscribe());
        loop {
            if !self.engine.read(Snapshot::is_busy) {
                // Waits that have nothing to tell are made again at the next owner.
                drop(timeout(LAST_WORD, calls.wait_for(|calls| calls.all == 0)).await);
                if !self.engine.read(Snapshot::is_busy) && self.close_unless_acting() {
                    return;
                }
            }
            tokio::select! { _ = state.changed() => {}, _ = calls.changed() => {} }
        }
    }

    /// Takes no further call, unless one is under way that could not be repeated. Tells whether it is closed.
    fn close_unless_acting(&self) -> bool {
        self.shared.calls.send_if_modified(|calls| {
            calls.is_closed |= calls.unrepeatable == 0;
            calls.is_closed
        })
    }

    /// Call it before the engine shuts down.
    pub fn close(&self) {
        self.shared.calls.send_modify(|calls| calls.is_closed = true);
        self.shared.last_handover.get_or_init(|| self.engine.handover());
        self.shared.closed.cancel();
    }
}
