//! The actions that set, edit and remove breakpoints.

use super::app::App;
use super::navigation::with_line;
use super::overlays::{Choice, Form, Overlay, Picker};
use super::panes::{Item, Pane};
use super::text;
use crate::engine::{Arming, BreakpointId, BreakpointSpec, Result, Snapshot, SourceUri, Target, Who};

impl App {
    pub fn wish(&mut self, wish: BreakpointSpec) {
        if !self.focus.is_tab() {
            self.tab = if wish.target.place().is_some() { Pane::Server } else { Pane::Breakpoints };
            self.cursors.entry(Pane::Server).or_default().follows = true;
        }
        self.order(|engine| async move { engine.set_breakpoints(vec![wish]).await });
    }

    fn remove(&mut self, ids: Vec<BreakpointId>) {
        self.say(format!("Removed {}.", text::counted(ids.len() as u64, "breakpoint")));
        self.order(|engine| async move { engine.remove_breakpoints(ids).await });
    }

    /// Calls `act` with the breakpoint that is selected in the list, or else with the cursor's line.
    fn with_target(
        &mut self,
        act: impl FnOnce(&mut App, Target, Option<(BreakpointId, BreakpointSpec)>) + Send + 'static,
    ) {
        let known = |app: &App, target: &Target| {
            app.engine.read(|state| {
                state.breakpoints.iter().find(|known| known.target == *target).map(|known| (known.id, known.spec()))
            })
        };
        match self.selected() {
            Some(Item::Breakpoint(breakpoint, _)) => {
                act(self, breakpoint.target.clone(), Some((breakpoint.id, breakpoint.spec())))
            }
            _ if self.focus == Pane::Breakpoints || !self.grids.is_empty() => {
                self.say("Put the cursor on a line of source first.")
            }
            _ => self.when_open(move |app, source| {
                let target = Target::Line { source, line: app.editor.line() };
                let known = known(app, &target);
                act(app, target, known);
            }),
        }
    }

    pub fn toggle_breakpoint(&mut self, place: &str) {
        let toggle_line = |line| {
            move |app: &mut App, source: SourceUri| match app
                .engine
                .read(|state| state.breakpoints.at(&source, line).map(|known| known.id))
            {
                Some(id) => app.remove(vec![id]),
                None => app.wish(Target::Line { source, line }.into()),
            }
        };
        match (self.selected(), place.parse(), with_line(place)) {
            (_, Ok(line), _) => self.when_open(toggle_line(line)),
            (_, _, (name, Some(line))) => {
                let name = name.to_owned();
                self.job(|engine| async move { engine.resolve(&name, None).await }, toggle_line(line));
            }
            _ if !place.is_empty() => self.complain("Give a line, or OBJECT:LINE."),
            (Some(Item::Dump(_)), ..) => self.enter(),
            _ => self.with_target(|app, target, known| match known {
                Some((id, _)) => app.remove(vec![id]),
                None => app.wish(target.into()),
            }),
        }
    }

    pub fn toggle_enabled(&mut self) {
        self.with_target(|app, _, known| match known {
            Some((_, wish)) => app.wish(BreakpointSpec { enabled: !wish.enabled, ..wish }),
            None => app.say("There is no breakpoint on this line."),
        });
    }

    pub fn edit_breakpoint(&mut self) {
        self.with_target(|app, target, known| {
            let wish = known.map_or(target.into(), |(_, wish)| wish);
            let fields = vec![
                ("Condition", wish.condition.clone().unwrap_or_default(), "ABAP, such as lv_total > 100"),
                (
                    "Hit count",
                    wish.hit_count.map(|count| count.to_string()).unwrap_or_default(),
                    "stop from this hit on",
                ),
                ("Log", wish.log.clone().unwrap_or_default(), "log and go on, such as total={lv_total}"),
            ];
            app.ask(Form::fields(format!("Breakpoint at {}", wish.target), fields, move |app, typed| {
                let count = typed[1].trim();
                let hit_count = (!count.is_empty()).then(|| count.parse()).transpose();
                let hit_count = hit_count.map_err(|_| format!("The hit count `{count}` is not a whole number."))?;
                let edited = BreakpointSpec {
                    condition: Some(typed[0].clone()),
                    hit_count,
                    log: Some(typed[2].clone()),
                    enabled: true,
                    ..wish.clone()
                };
                app.wish(edited.checked().map_err(|error| error.message)?);
                Ok(())
            }));
        });
        self.expect_text();
    }

    pub fn remove_selected(&mut self) {
        match self.selected() {
            Some(Item::Variable(row)) => match row.watch() {
                Some(name) => self.watch(name),
                None => self.say("Only a watch can be removed here."),
            },
            _ => self.with_target(|app, _, known| known.into_iter().for_each(|(id, _)| app.remove(vec![id]))),
        }
    }

    pub fn clear_breakpoints(&mut self) {
        self.remove(self.state.breakpoints.iter().map(|breakpoint| breakpoint.id).collect());
    }

    pub fn choose_breakpoint_kind(&mut self) {
        let choices =
            ["exception", "statement", "message", "watchpoint"].into_iter().filter_map(super::action::Action::named);
        let choices =
            choices.map(|action| Choice::new(action.name.into(), action.help.into(), |app| (action.run)(app, "")));
        self.overlay = Some(Overlay::Picker(Picker::new("Add a breakpoint", choices.collect())));
    }

    pub fn add_typed(&mut self, prompt: &'static str, text: &str, parse: fn(&str) -> Result<Target>) {
        match parse(text) {
            _ if text.is_empty() => self.ask(Form::line(prompt, move |app, text| app.add_typed(prompt, text, parse))),
            Ok(target) => self.wish(target.into()),
            Err(error) => self.fail(error),
        }
    }

    pub fn add_statement(&mut self, words: &str) {
        let add = |app: &mut App, words: &str| app.add_typed("Statement", words, Target::statement);
        if !words.is_empty() {
            return add(self, words);
        }
        self.overlay = Some(Overlay::Picker(
            Picker::new("Statement", Vec::new()).or_typed(|app, words, _| app.add_statement(words)),
        ));
        self.job(
            |engine| async move { engine.statements().await },
            move |app, names| {
                let choices =
                    names.into_iter().map(|name| Choice::new(name.clone(), String::new(), move |app| add(app, &name)));
                if let Some(Overlay::Picker(picker)) = &mut app.overlay
                    && picker.title == "Statement"
                {
                    picker.offer(choices.collect(), "");
                }
            },
        );
    }

    pub fn add_watchpoint(&mut self, text: &str) {
        let Some(at) = self.require_at() else { return };
        if text.is_empty() {
            return self.ask_name("Watchpoint on NAME [if CONDITION]", App::add_watchpoint);
        }
        let keyword = text.to_ascii_lowercase().find(" if ");
        let (name, condition) = keyword.map_or((text, None), |at| (&text[..at], Some(text[at + 4..].to_owned())));
        match self.engine.watchpoint(at, name) {
            Ok(target) => self.wish(BreakpointSpec { condition, ..target.into() }),
            Err(error) => self.fail(error),
        }
    }

    /// Looks for the loop in the running procedure first, then in the rest of the source.
    pub fn break_at_row(&mut self) {
        let Some((row, table)) = self.grids.last().and_then(|grid| grid.selected_row().zip(grid.table.clone())) else {
            return;
        };
        let (Some(source), Some(frame)) =
            (self.editor.source().cloned(), self.stop().and_then(|stop| stop.frames.get(self.frame)))
        else {
            return;
        };
        let specs = match BreakpointSpec::at_row(&table, row, &source, frame.line) {
            Ok(specs) => specs,
            Err(error) => return self.complain(error.message),
        };
        let choice = |spec: BreakpointSpec| {
            let line = spec.target.place().map_or(0, |(_, line)| line);
            Choice::new(format!("line {line}"), source.line(line).trim().into(), move |app| {
                app.grids.clear();
                app.say(format!("The run stops at {} when the loop reaches row {row}.", spec.target));
                app.wish(spec.clone());
            })
        };
        match &specs.into_iter().map(choice).collect::<Vec<_>>()[..] {
            [only] => (only.take)(self),
            several => self.overlay = Some(Overlay::Picker(Picker::new("Which loop?", several.into()))),
        }
    }

    /// Only while the person has nothing else to look at.
    pub fn reveal_ai_breakpoint(&mut self, old: &Snapshot) {
        let is_new = |id| old.breakpoints.with_id(id).is_none_or(|known| known.set_by != Who::Ai);
        let by_ai = self
            .state
            .breakpoints
            .iter()
            .filter(|known| known.set_by == Who::Ai && known.arming() != Arming::Disabled && is_new(known.id));
        let place = by_ai.filter_map(|known| known.target.place()).map(|(source, line)| (source.clone(), line)).next();
        if let Some((source, line)) = place.filter(|_| self.overlay.is_none() && self.stop().is_none()) {
            self.editor.leave_trail(&source);
            self.show(source, Some(line));
        }
    }
}
