//! Getting a profile from SAP, and leaving nothing of it there.
//!
//! All that an instance makes has a title that starts with its own tag. Nothing with another title is ever deleted.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use time::UtcDateTime;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Measurement, Profile};
use crate::adt::profiler::{self, Entry, Listing, Wish};
use crate::adt::{self, Call, ErrorKind};
use crate::clock;
use crate::config::Level;
use crate::engine::notes::{Endings, LockedNote};
use crate::engine::retry::patiently;
use crate::engine::saved::fresh_id;
use crate::engine::{Engine, Error, Kind, Result, typed};

const ENDINGS: Endings = Endings { usual: "profiling", after_rejection: "profiled" };
const NOTE_VERSION: u32 = 1;
/// SAP writes a profile a moment after its run has ended.
const WRITING_PATIENCE: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// For a run that is started from here, and one that is started elsewhere.
const SHORT_WISH: Duration = Duration::from_secs(2 * 60);
const LONG_WISH: Duration = Duration::from_secs(30 * 60);
const MAX_KEPT: usize = 10;

#[derive(Default)]
pub struct Profiler(Mutex<State>);

#[derive(Default)]
struct State {
    /// There is one while something of ours may be on the system.
    tag: Option<(String, Option<LockedNote>)>,
    made: u32,
    /// By their ids, the latest last.
    kept: IndexMap<String, Arc<Profile>>,
    /// The runs whose profile was too large with a call tree.
    too_large: Vec<String>,
    /// Dropping it ends the wait for a run elsewhere.
    waiting: Option<DropGuard>,
}

#[derive(Serialize, Deserialize)]
struct Note {
    version: u32,
    tag: String,
}

/// SAP is set to profile a run.
pub(in crate::engine) struct Prepared {
    title: String,
    parameters: String,
    subject: String,
    has_wish: bool,
}

impl Prepared {
    /// A class or a report names the parameters itself.
    pub fn run<T>(&self, call: Call<T>) -> Call<T> {
        if self.has_wish { call } else { call.with_request(|request| request.query("profilerId", &self.parameters)) }
    }
}

impl Engine {
    /// SAP lists a profile under the user who has asked for it.
    fn asking_user(&self) -> String {
        self.read(|state| state.system.user.clone())
    }

    fn next_title(&self) -> String {
        let mut state = self.core.profiler.0.lock();
        state.made += 1;
        let number = state.made;
        let (tag, _) = state.tag.get_or_insert_with(|| {
            let tag = format!("abapdbg {}", &fresh_id()[..12]);
            (tag.clone(), self.write_note(&ENDINGS, &Note { version: NOTE_VERSION, tag }))
        });
        format!("{tag} #{number}.")
    }

    /// With `path`, it is for the next HTTP call of that.
    pub(in crate::engine) async fn prepare_profile(
        &self,
        subject: String,
        path: Option<&str>,
    ) -> adt::Result<Prepared> {
        let wish = path.map(|path| (Entry::Http, path, self.asking_user(), SHORT_WISH));
        self.set_profiler(subject, wish).await
    }

    async fn set_profiler(
        &self,
        subject: String,
        wish: Option<(Entry, &str, String, Duration)>,
    ) -> adt::Result<Prepared> {
        let (title, control) = (self.next_title(), &self.core.control);
        let is_aggregated = self.core.profiler.0.lock().too_large.contains(&subject);
        let parameters =
            control.call(profiler::parameters(&title, is_aggregated)).await.map_err(|error| match error.kind {
                ErrorKind::NotFound => {
                    adt::Error::new(ErrorKind::Refused, "This system has no profiler in ADT. Use transaction SAT.")
                }
                _ => error,
            })?;

        if let Some((entry, object, user, lifetime)) = &wish {
            let client = &self.read(|state| state.system.client.clone());
            let expires = clock::utc(UtcDateTime::now() + *lifetime, clock::RFC_3339);
            let wish = Wish { entry: *entry, object, user, client, title: &title, parameters: &parameters, expires };
            // A wish whose answer is lost may stand all the same.
            if let Err(error) = control.call(profiler::wish(&wish)).await {
                self.withdraw_wish(&title).await;
                return Err(adt::Error::new(ErrorKind::Refused, format!("Nothing was run or profiled. {error}")));
            }
        }
        Ok(Prepared { title, parameters, subject, has_wish: wish.is_some() })
    }

    /// After the run, however that has ended.
    pub(in crate::engine) async fn collect_profile(&self, prepared: Prepared, has_run: bool) {
        let withdrawing = async {
            if prepared.has_wish {
                self.withdraw_wish(&prepared.title).await;
            }
        };
        let reading = async {
            let listing =
                self.await_listing(&prepared.title, if has_run { WRITING_PATIENCE } else { Duration::ZERO }).await?;
            self.read_profile(listing, prepared.subject.clone()).await
        };

        let (profile, ()) = tokio::join!(reading, withdrawing);
        self.change(|state| state.measurements.add_of_launch(profile.map(Measurement::Profile)));
    }

    async fn await_listing(&self, title: &str, patience: Duration) -> Result<Listing> {
        let (deadline, mut pause) = (Instant::now() + patience, FIRST_PAUSE);
        loop {
            let all = self.core.control.call(profiler::list(&self.asking_user())).await?;
            if let Some(found) = all.into_iter().find(|listing| listing.title == title && !listing.is_active) {
                return Ok(found);
            }

            let sleep = self.core.closing.run_until_cancelled(tokio::time::sleep(pause));
            if Instant::now() >= deadline || sleep.await.is_none() {
                return Err(Error::new(Kind::NotFound, "SAP has written no profile of the run."));
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    async fn read_profile(&self, listing: Listing, subject: String) -> Result<Arc<Profile>> {
        if listing.is_too_large {
            self.core.profiler.0.lock().too_large.push(subject);
            let message = "The profile has passed SAP's size limit. Profile the run again: it is then summed up by line, \
                           which is small and has no call tree.";
            return Err(Error::new(Kind::Refused, message));
        }

        let before = self.core.profiler.0.lock().kept.values().rfind(|kept| kept.subject == subject).cloned();
        let mut profile = self.analyse(listing, subject).await?;
        let has_fix = self.read(|state| state.measurements.is_outdated());
        let caveat = if has_fix { "" } else { " No fix was made here in between, so that may be buffers or load." };
        profile.comparison = before.map(|before| profile.compared_with(&before) + caveat);

        let (profile, kept) = (Arc::new(profile), &mut self.core.profiler.0.lock().kept);
        kept.insert(profile.listing.id.clone(), profile.clone());
        if kept.len() > MAX_KEPT {
            kept.shift_remove_index(0);
        }
        Ok(profile)
    }

    /// The user's profiles on the system, the newest first. Those that have been read here are named after their run.
    pub async fn profiles(&self) -> Result<Vec<Listing>> {
        let mut all = self.core.control.call(profiler::list(&self.asking_user())).await?;
        all.reverse();
        all.sort_by(|a, b| b.time.cmp(&a.time));

        let kept = &self.core.profiler.0.lock().kept;
        for listing in &mut all {
            if let Some(known) = kept.get(&listing.id) {
                listing.title = known.subject.clone();
            }
        }
        Ok(all)
    }

    pub async fn profile(&self, id: &str) -> Result<Arc<Profile>> {
        let id = id.trim();
        if let Some(known) = self.core.profiler.0.lock().kept.get(id) {
            return Ok(known.clone());
        }

        let listing = self.profiles().await?.into_iter().find(|listing| listing.id == id);
        let listing =
            listing.ok_or_else(|| Error::new(Kind::NotFound, "You have no profile of this id. List the profiles."))?;
        let subject = format!("{} ({})", listing.title, listing.object);
        self.read_profile(listing, subject).await
    }

    /// Makes it the latest measurement, which the screen shows.
    pub async fn show_profile(&self, id: &str) -> Result<()> {
        let profile = self.profile(id).await?;
        self.change(|state| state.measurements.add(Ok(Measurement::Profile(profile))));
        Ok(())
    }

    /// What the person must say yes to before a profile of a run elsewhere is asked for, if anything.
    pub fn question_before_wish(&self, entry: Entry, name: &str) -> Option<String> {
        let system = self.read(|state| state.system.clone());
        let what = format!("Profile the next {} {name} on the production system {}", entry.noun(), system.name);
        system.is_production.then(|| format!("{what}, client {}? That run will be slower.", system.client))
    }

    /// Asks for the profile of one run of the user who is being debugged, in place of any earlier wish. Says what it awaits.
    pub async fn profile_next(&self, entry: Entry, name: &str) -> Result<String> {
        self.require(Level::Drive, "ask for a profile")?;
        let name = typed("name", name, 200)?;
        if name.contains(['*', '+', '?', ' ']) || (entry == Entry::Http) != name.starts_with("/sap/") {
            return Err(Error::invalid(format!(
                "A profile is of one {}. Name it in full, with no pattern or query.",
                entry.noun()
            )));
        }

        let name = if entry == Entry::Http { name } else { name.to_uppercase() };
        self.permit_on_production(format!("profile the next {} {name}", entry.noun())).await?;
        let user = self.read(|state| state.listener.identity().user.clone());
        let awaited = format!("the next {} {name} of {user}", entry.noun());

        self.owned(move |engine| async move {
            let prepared = engine.set_profiler(name.clone(), Some((entry, &name, user, LONG_WISH))).await?;
            let ended = engine.core.closing.child_token();
            engine.core.profiler.0.lock().waiting = Some(ended.clone().drop_guard());
            engine.change(|state| state.measurements.awaited = Some(awaited.clone()));
            engine.did(format!("asked for a profile of {awaited}"));

            engine.in_background(|engine| async move { engine.await_run_elsewhere(prepared, ended).await });
            Ok(awaited)
        })
        .await
    }

    /// Tells whether a profile was awaited.
    pub fn stop_awaiting_profile(&self) -> bool {
        self.core.profiler.0.lock().waiting = None;
        self.change(|state| state.measurements.awaited.take().is_some())
    }

    async fn await_run_elsewhere(&self, prepared: Prepared, ended: CancellationToken) {
        let waiting = async {
            let listing = self.await_listing(&prepared.title, LONG_WISH).await?;
            self.read_profile(listing, prepared.subject.clone()).await
        };
        let outcome = ended.run_until_cancelled(waiting).await;
        // At the end of the program, everything is cleared at once.
        if !self.core.closing.is_cancelled() {
            self.withdraw_wish(&prepared.title).await;
        }

        if let Some(profile) = outcome {
            self.change(|state| {
                state.measurements.awaited = None;
                state.measurements.add(profile.map(Measurement::Profile));
            });
        }
    }

    /// One that stays is deleted when the program ends, and expires in any case.
    async fn withdraw_wish(&self, title: &str) {
        drop(patiently(3, || self.delete_wishes(title)).await);
    }

    async fn delete_wishes(&self, title_start: &str) -> adt::Result<()> {
        let control = &self.core.control;
        for wish in control.call(profiler::standing_wishes(&self.asking_user())).await? {
            if wish.title.starts_with(title_start) {
                control.call(profiler::delete_wish(&wish.id)).await?;
            }
        }
        Ok(())
    }

    async fn delete_all_of(&self, tag: &str) -> adt::Result<()> {
        let (control, start) = (&self.core.control, format!("{tag} #"));
        let profiles = async {
            let mut all = control.call(profiler::list(&self.asking_user()).if_not_found(Vec::new())).await?;
            all.retain(|listing| listing.title.starts_with(&start));
            let deletions = all.iter().map(|listing| control.call(profiler::delete(&listing.id))).collect();
            crate::repository::Progress::default().run(deletions).await.into_iter().collect()
        };
        let wishes = async {
            match self.delete_wishes(&start).await {
                Err(error) if error.kind == ErrorKind::NotFound => Ok(()),
                outcome => outcome,
            }
        };

        let (profiles, wishes): (adt::Result<()>, _) = tokio::join!(profiles, wishes);
        wishes.and(profiles)
    }

    /// For the end of the program. If it fails, the note stays for the next start.
    pub(in crate::engine) async fn delete_own_profiles(&self) -> adt::Result<()> {
        let Some(tag) = self.core.profiler.0.lock().tag.as_ref().map(|(tag, _)| tag.clone()) else { return Ok(()) };
        patiently(3, || self.delete_all_of(&tag)).await?;

        if let Some((_, Some(note))) = self.core.profiler.0.lock().tag.take() {
            note.remove();
        }
        Ok(())
    }

    pub(in crate::engine) async fn delete_profiles_of_dead_instances(&self, is_asked_for: bool) {
        let clear =
            |Note { version, tag }| (version == NOTE_VERSION).then_some(async move { self.delete_all_of(&tag).await });
        self.clear_after_dead_instances(&ENDINGS, is_asked_for, clear).await;
    }
}
