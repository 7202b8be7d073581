//! Changing the list of breakpoints and watches. What is wanted changes at once; `arming` then tells SAP.

use futures_util::future::join_all;

use super::anchor::Anchor;
use super::error::typed;
use super::{At, Breakpoint, BreakpointId, Engine, Error, Kind, Result, Snapshot, SourceUri, Target, Who, Wish};
use crate::adt::breakpoints::statements;
use crate::config::Level;

/// SAP's limit for one set.
pub const MAX_ARMED: usize = 30;
const MAX_KEPT: usize = 300;
const MAX_WATCHES: usize = 50;

impl Snapshot {
    pub fn breakpoint(&self, id: BreakpointId) -> Option<&Breakpoint> {
        self.breakpoints.iter().find(|breakpoint| breakpoint.id == id)
    }

    pub fn breakpoint_at(&self, source: &SourceUri, line: u32) -> Option<&Breakpoint> {
        // One that has lost its statement may share a line with one that has moved there.
        self.breakpoints
            .iter()
            .filter(|breakpoint| breakpoint.target.place() == Some((source, line)))
            .min_by_key(|breakpoint| breakpoint.is_adrift)
    }

    pub(super) fn breakpoint_mut(&mut self, id: BreakpointId) -> Option<&mut Breakpoint> {
        self.breakpoints.iter_mut().find(|breakpoint| breakpoint.id == id)
    }

    /// A wish for a target that has a breakpoint replaces that one, and keeps its id.
    pub(super) fn add_breakpoint(&mut self, wish: Wish, set_by: Who) -> &mut Breakpoint {
        let place = match self.breakpoints.iter().position(|known| known.target == wish.target) {
            Some(place) => {
                let old = self.breakpoints[place].clone();
                let answer = old.answer.filter(|_| old.condition == wish.condition && old.enabled && wish.enabled);
                self.breakpoints[place] = Breakpoint { answer, ..Breakpoint::new(old.id, wish, set_by) };
                place
            }
            None => {
                self.last_breakpoint += 1;
                self.breakpoints.push(Breakpoint::new(BreakpointId(self.last_breakpoint), wish, set_by));
                self.breakpoints.len() - 1
            }
        };
        &mut self.breakpoints[place]
    }

    pub fn require_breakpoint(&self, id: BreakpointId) -> Result<&Breakpoint> {
        self.breakpoint(id).ok_or_else(|| {
            let known: Vec<_> = self.breakpoints.iter().map(|breakpoint| breakpoint.id.0).collect();
            Error::new(
                Kind::NotFound,
                format!("There is no breakpoint {}, so nothing was changed. The ids are {known:?}.", id.0),
            )
        })
    }
}

impl Engine {
    /// Adds to the set, and starts listening. Gives the breakpoints in the order of the wishes.
    pub async fn set_breakpoints(&self, wishes: Vec<Wish>) -> Result<Vec<Breakpoint>> {
        self.require(Level::Drive, "set breakpoints")?;
        let only_disables = !wishes.is_empty() && wishes.iter().all(|wish| !wish.enabled);
        let ids = self.wish_for(wishes)?;
        self.owned(move |engine| async move {
            engine.check_spelling(&ids).await;
            if only_disables {
                engine.sync_if_armed().await?
            } else {
                engine.engage(false).await?
            }
            Ok(engine.read(|state| ids.iter().filter_map(|id| state.breakpoint(*id).cloned()).collect()))
        })
        .await
    }

    /// SAP arms a misspelt class without a word, and a statement is not sent before a run is caught.
    async fn check_spelling(&self, ids: &[BreakpointId]) {
        for id in ids {
            let note = match self.read(|state| Some(state.breakpoint(*id)?.target.clone())) {
                Some(Target::Exception { class })
                    if self.resolve(&class, None).await.is_err_and(|error| error.kind == Kind::NotFound) =>
                {
                    "no global class has this name: unless it is a local one, it never stops"
                }
                Some(Target::Statement { statement })
                    if self.statements().await.is_ok_and(|known| !known.contains(&statement)) =>
                {
                    "SAP does not list this statement: check its spelling"
                }
                _ => continue,
            };
            self.change(|state| state.breakpoint_mut(*id).map(|breakpoint| breakpoint.note = Some(note.into())));
        }
    }

    pub(super) fn wish_for(&self, wishes: Vec<Wish>) -> Result<Vec<BreakpointId>> {
        if wishes.len() + self.read(|state| state.breakpoints.len()) > MAX_KEPT {
            return Err(Error::invalid(format!(
                "The list keeps at most {MAX_KEPT} breakpoints, and SAP arms {MAX_ARMED}. Remove some."
            )));
        }
        let wishes = wishes.into_iter().map(Wish::checked).collect::<Result<Vec<_>>>()?;
        let subjects: Vec<_> = wishes
            .iter()
            .map(|wish| format!("{}{}", wish.target, if wish.enabled { "" } else { " (disabled)" }))
            .collect();
        let add = |wish: Wish| {
            let anchor =
                wish.target.place().and_then(|(uri, line)| Some(Anchor::new(&*self.cached_source(uri)?, line)));
            self.change(|state| {
                let breakpoint = state.add_breakpoint(wish, self.who());
                breakpoint.anchor = anchor;
                breakpoint.id
            })
        };
        let ids = wishes.into_iter().map(add).collect();
        if !subjects.is_empty() {
            self.did(format!("set a breakpoint at {}", subjects.join(", ")));
        }
        self.save_breakpoints();
        Ok(ids)
    }

    /// A watchpoint on a variable that is visible in a frame.
    pub fn watchpoint(&self, at: At, variable: &str) -> Result<Target> {
        let run = self.read(|state| state.run_at(at.stop).map(|run| run.id))?;
        Ok(Target::Watch { variable: super::clean_name(variable)?, run, frame: at.frame })
    }

    pub async fn remove_breakpoints(&self, ids: Vec<BreakpointId>) -> Result<()> {
        self.require(Level::Drive, "remove breakpoints")?;
        let subjects = self.read(|state| {
            ids.iter().map(|id| Ok(state.require_breakpoint(*id)?.target.to_string())).collect::<Result<Vec<_>>>()
        })?;
        self.change(|state| state.breakpoints.retain(|breakpoint| !ids.contains(&breakpoint.id)));
        if !subjects.is_empty() {
            self.did(format!("removed the breakpoint at {}", subjects.join(", ")));
        }
        self.save_breakpoints();
        self.owned(|engine| async move { engine.sync_if_armed().await }).await
    }

    /// Moves each line breakpoint to where its statement now stands.
    pub(super) async fn relocate_breakpoints(&self) {
        let mut uris: Vec<SourceUri> = self.read(|state| {
            state.breakpoints.iter().filter_map(|breakpoint| Some(breakpoint.target.place()?.0.clone())).collect()
        });
        uris.sort_by_key(SourceUri::to_string);
        uris.dedup();
        for source in join_all(uris.iter().map(|uri| self.source(uri))).await.into_iter().flatten() {
            self.follow_source(&source);
        }
    }

    pub fn follow_source(&self, source: &super::Source) {
        let mut news = Vec::new();
        let has_changed = self.core.state.send_if_modified(|state| {
            let before = state.breakpoints.clone();
            for breakpoint in &mut state.breakpoints {
                let Some((_, line)) = breakpoint.target.place().filter(|(uri, _)| **uri == source.uri) else {
                    continue;
                };
                let Some(found) = breakpoint.anchor.as_ref().map_or(Some(line), |anchor| anchor.find(source, line))
                else {
                    let note = "its statement is no longer in the source; set it anew";
                    news.extend(
                        (!breakpoint.is_adrift).then(|| format!("Breakpoint at {}: {note}.", breakpoint.target)),
                    );
                    (breakpoint.is_adrift, breakpoint.answer, breakpoint.note) = (true, None, Some(note.into()));
                    continue;
                };
                if found != line || breakpoint.is_adrift {
                    news.push(format!(
                        "The breakpoint at {} has moved with its statement to line {found}.",
                        breakpoint.target
                    ));
                    breakpoint.target = Target::Line { source: source.uri.clone(), line: found };
                    (breakpoint.is_adrift, breakpoint.answer, breakpoint.note) =
                        (false, None, Some(format!("moved from line {line}")));
                }
                breakpoint.anchor = Some(Anchor::new(source, found));
            }
            state.breakpoints != before
        });
        news.into_iter().for_each(|text| self.warn(text));
        if has_changed {
            self.save_breakpoints();
        }
    }

    /// What a statement breakpoint can be set on.
    pub async fn statements(&self) -> Result<Vec<String>> {
        Ok(self.core.control.call(statements()).await?)
    }

    /// Adds an expression that is read with every step, or removes it. Tells whether it is now watched.
    pub fn toggle_watch(&self, expression: &str) -> Result<bool> {
        self.require_level(Level::Drive, "change the watches")?;
        let expression = typed("expression", expression, 255)?.to_uppercase();
        let is_new = self.change(|state| match state.watches.iter().position(|known| *known == expression) {
            Some(place) => Ok(state.watches.remove(place).is_empty()),
            None if state.watches.len() == MAX_WATCHES => {
                Err(Error::invalid(format!("There are {MAX_WATCHES} watches already. Remove one.")))
            }
            None => {
                state.watches.push(expression.clone());
                Ok(true)
            }
        })?;
        self.save_watch(&expression, is_new);
        Ok(is_new)
    }
}
