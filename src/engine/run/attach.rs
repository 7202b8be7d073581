//! From the listener's report to a run's first stop, and keeping the run alive from then on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::hits::HitOutcome;
use super::list::{Answers, Catch};
use super::reading::StopData;
use super::{Ending, Reason, Run, RunId, RunSession, Step, Stop};
use crate::adt::debuggee::{self, StopAnswer};
use crate::adt::listener::Hit;
use crate::adt::{self, ErrorKind, Identity, Session};
use crate::engine::fallbacks::Feature;
use crate::engine::retry::{PATIENT_TRIES, patiently};
use crate::engine::{Engine, Place, Settings};

/// SAP drops a debugger that has been silent for 600 s.
const KEEP_ALIVE: Duration = Duration::from_secs(120);
/// These take less than the 30 s after which SAP lets a run go on that nobody has attached to.
const QUICK_TRIES: usize = 6;
const OLD_RELEASE: &str = "SAP accepted the attach, but has no run in the session. The likely cause is a release below 7.51, \
                           which ignores stateful HTTP sessions, or a proxy that drops the sap-contextid cookie.";

impl Engine {
    /// Attaches at once, or lets the run go on if it cannot be held.
    pub(in crate::engine) fn catch(&self, identity: &Identity, hit: Hit) {
        let catch = self.change(|state| {
            let is_ours = hit.debuggee_user == state.system.user;
            if is_ours && state.launch.lets_pass(hit.is_post_mortem()) {
                return Catch::Pass;
            }

            let catch = state.runs.catch(&hit.debuggee_id, hit.can_attach());
            if matches!(catch, Catch::Attach(_)) && !state.launch.is_awaited() && state.runs.is_empty() {
                state.sources.mark_stale();
            }
            catch
        });

        match catch {
            Catch::Known => {}
            Catch::Attach(run) => {
                let http = Arc::new(self.debug_session(&hit.instance_name));
                self.in_background(|engine| engine.attach(run, http, identity.clone(), hit));
            }
            Catch::Dismiss(reason) => {
                self.warn(format!("A run of {} was released: {reason}.", hit.debuggee_user));
                self.dismiss(hit);
            }
            Catch::Pass => self.dismiss(hit),
        }
    }

    fn dismiss(&self, hit: Hit) {
        let http = self.new_debug_session(&hit.instance_name);
        self.in_background(|_| async move {
            // SAP lets the run go on by itself after 30 s, and ends the session when it is idle.
            drop(patiently(QUICK_TRIES, || http.call(debuggee::dismiss(&hit.debuggee_id))).await);
            drop(patiently(PATIENT_TRIES, || http.close()).await);
        });
    }

    async fn attach(self, run: RunId, http: Arc<Session>, identity: Identity, hit: Hit) {
        let attaching = async {
            // The logon may be repeated, and the attach may not. A logon that fails is reported by the attach.
            drop(patiently(QUICK_TRIES, || http.open()).await);
            http.call(debuggee::attach(&identity, &hit.debuggee_id)).await
        };
        let (attached, has_batch) = tokio::join!(attaching, self.repository().has_resource("/debugger/batch"));
        let mut session =
            self.add_session(run, http, hit, has_batch == Some(true) && !self.avoids(Feature::Batches)).await;

        let settings = self.read(|state| state.listener.settings());
        // System debugging has come with the breakpoints.
        let are_defaults = settings == Settings { system_debugging: settings.system_debugging, ..Settings::default() };
        if attached.is_ok()
            && !are_defaults
            && let Err(error) = session.http.call(debuggee::set_settings(settings)).await
        {
            self.warn(format!("The debugger's settings do not apply to this run. {error}"));
        }

        session.reach_first_stop(attached).await;
        if !session.is_over() {
            tokio::spawn(self.keep_alive(run));
        }
    }

    async fn keep_alive(self, run: RunId) {
        let mut last_sign = Instant::now();
        loop {
            let pause = KEEP_ALIVE.saturating_sub(last_sign.elapsed()).min(self.idle_time_left().unwrap_or(KEEP_ALIVE));
            if self.wait_until(pause, |state| state.runs.with_id(run).is_none()).await {
                return;
            }

            let Ok(mut session) = self.session_of(run).await else { return };
            if self.idle_time_left() == Some(Duration::ZERO) {
                let seconds = self.core.setup.idle_release.as_secs();
                self.warn(format!("The run was released, because no tool was called for {seconds} s."));
                return session.let_go().await;
            }

            if last_sign.elapsed() >= KEEP_ALIVE {
                let answer = session.http.call(debuggee::stack()).await;
                // Only a failure that ends the run is reported. After any other, the next request follows in time.
                drop(session.check(answer));
                last_sign = Instant::now();
            }
        }
    }
}

impl RunSession {
    async fn reach_first_stop(&mut self, attached: adt::Result<StopAnswer>) {
        let Some(data) = self.read_first_stop(&attached).await else { return };
        let answer = attached.unwrap_or_default();
        let is_dump = answer.is_post_mortem || self.hit.is_post_mortem();
        let may_change = answer.may_change != Some(false);
        let answers = Answers {
            debuggee_id: self.hit.debuggee_id.clone(),
            hit: self.hit.answer.clone(),
            attach: answer.verbatim.clone(),
            ..Answers::default()
        };

        let Some((answer, data)) = self.with_inputs(answer, data).await else { return };
        let Some(mut stop) = self.first_stop_that_counts(answer, data, is_dump).await else { return };
        if self.is_release_requested() {
            return self.let_go().await;
        }

        if !is_dump && let Some(awaited) = self.awaited_at(&stop) {
            return self.trace_unshown(stop, awaited).await;
        }

        self.read_globals_at(&mut stop).await;
        self.read_structures_at(&mut stop).await;
        if self.is_over() {
            return;
        }

        let user = self.hit.debuggee_user.clone();
        let verb = if is_dump { "dumped" } else { "stopped" };
        self.engine.tell(format!("a run of {user} {verb} at {}", stop.top().position()));

        let mut dump = None;
        if is_dump {
            dump = Some(self.engine.dump_of(&self.hit, stop.bare_dump().place).await.into());
            self.engine.hand_over_to_post_mortem(self.run, &stop).await;
        }

        let held_back = self.hold_back_values().await;
        let stop = self.remember(stop);
        let run = Run {
            id: self.run,
            user,
            since: Instant::now(),
            is_moving: false,
            stop: stop.clone(),
            dump,
            is_non_exclusive: self.is_non_exclusive,
            may_change,
            answers,
        };
        let away = self.engine.runs_away();
        self.engine.change(|state| {
            if state.runs.is_empty() {
                state.launch.make_way_for_foreign_run();
            }
            state.launch.note_stop();
            state.runs.add(run, &away);
        });

        self.read_secrets(&stop).await;
        drop(held_back);

        // The engine may have begun to close meanwhile, without seeing this run in its list.
        if self.engine.core.closing.is_cancelled() {
            self.let_go().await;
        } else if !is_dump {
            self.arm_ahead().await;
        }
    }

    /// `None` if the run has ended instead.
    async fn read_first_stop(&mut self, attached: &adt::Result<StopAnswer>) -> Option<StopData> {
        let read = match attached {
            Err(error) if !error.is_passing() => Err(error.clone()),
            // An attach whose answer is lost may have worked.
            _ => self.read_stop_patiently().await,
        };
        let error = match read {
            Ok(data) => return Some(data),
            Err(error) => error,
        };

        if attached.is_err() || self.hit.is_post_mortem() {
            // If this fails too, SAP lets the run go on by itself.
            drop(patiently(QUICK_TRIES, || self.http.call(debuggee::dismiss(&self.hit.debuggee_id))).await);
        }

        let ending = self.ending_before_first_stop(attached, error).await;
        self.end(ending);
        None
    }

    async fn ending_before_first_stop(&self, attached: &adt::Result<StopAnswer>, error: adt::Error) -> Ending {
        if error.kind == ErrorKind::GivenUp {
            return Ending::GivenUp;
        }
        if self.hit.is_post_mortem() {
            self.engine.note_lack(Feature::PostMortem, error);
            return Ending::Dumped(self.engine.dump_of(&self.hit, Place::parse(&self.hit.uri)).await.into());
        }

        Ending::Lost(match attached {
            Ok(_) if error.kind == ErrorKind::NotAttached => OLD_RELEASE.into(),
            Ok(_) => format!("The run is lost. {error}"),
            Err(cause) => format!("A run of {} stopped, but could not be attached. {cause}", self.hit.debuggee_user),
        })
    }

    /// Goes on past logpoints and breakpoints that are not due. `None` if the run has ended on the way.
    async fn first_stop_that_counts(&mut self, answer: StopAnswer, data: StopData, is_dump: bool) -> Option<Stop> {
        let (mut stop, outcome) = self.stop_from(answer, data).await;
        if is_dump {
            stop.reason = Reason::Dump;
            return (!self.is_over()).then_some(stop);
        }

        match outcome {
            HitOutcome::Stop => {}
            HitOutcome::GoOn if !self.is_non_exclusive && !self.engine.read(|state| state.launch.stops_at_entry()) => {
                match self.advance(Step::Continue, 0).await {
                    Ok(later) => return later,
                    Err(error) => self.engine.warn(error.message),
                }
            }
            HitOutcome::GoOn | HitOutcome::NoBreakpoint => stop.reason = Reason::Breakpoint(None),
        }

        (!self.is_over()).then_some(stop)
    }
}
