//! The actions on the past: look back, trace, save and compare.

use super::app::App;
use super::overlays::{Choice, Form, Overlay, Picker};
use super::panes::Pane;
use super::text;
use crate::config::typed_path;
use futures_util::FutureExt;

use crate::engine::{Engine, Recording, RunId, Step, StopId, Trace, Until, clean_name};

const USUAL_STEPS: u32 = 1_000;

impl App {
    /// The run whose stop is on the screen. With none, the engine takes the latest.
    pub fn shown_run(&self) -> Option<RunId> {
        self.past.as_ref().map(|past| past.run)
    }

    /// The stop where the run stands now is the present, and no past.
    pub fn go_to_stop(&mut self, stop: StopId) {
        match self.engine.past(stop) {
            Ok(past) => {
                self.past = Some(past).filter(|_| self.state.stop().is_none_or(|now| now.id != stop));
                self.grids.clear();
                self.point_at_stop(stop);
                self.show_frame(0);
            }
            Err(error) => self.fail(error),
        }
    }

    /// Tells whether the past was shown. A replay has no present.
    pub fn return_to_present(&mut self) -> bool {
        let was_past = !self.state.system.is_replay && self.past.take().is_some();
        if was_past {
            self.show_frame(0);
        }
        was_past
    }

    pub fn travel(&mut self, stops: isize) {
        let shown = self.stop().map(|stop| stop.id);
        let found = self.engine.recording(self.shown_run(), |recording| {
            let here = shown.and_then(|stop| recording.index_of(stop)).unwrap_or(recording.stops.len());
            let there = here.saturating_add_signed(stops).min(recording.stops.len() - 1);
            (there != here && (stops < 0 || there > here)).then(|| recording.stops[there].id)
        });
        match found {
            Ok(Some(stop)) => self.go_to_stop(stop),
            Ok(None) if stops < 0 => self.say("This is the earliest stop that has been kept."),
            Ok(None) if self.return_to_present() => {}
            Ok(None) => self.say("This is the latest stop."),
            Err(error) => self.fail(error),
        }
    }

    pub fn list_runs(&mut self) {
        let choice = |recording: &Recording| {
            let first = recording.stops.front().map(|stop| stop.id).unwrap_or_default();
            Choice::new(
                format!("Run {}: {}", recording.run.0, recording.title),
                text::counted(recording.stops.len() as u64, "stop"),
                move |app| app.go_to_stop(first),
            )
        };
        self.overlay = Some(Overlay::Picker(Picker::new(
            "Runs",
            self.engine.recordings(|all| all.iter().rev().map(choice).collect()),
        )));
    }

    pub fn list_life(&mut self, name: &str) {
        let Some(name) = (!name.is_empty()).then(|| name.to_owned()).or_else(|| self.selected_name()) else {
            return self.ask_name("The life of", App::list_life);
        };
        let found =
            clean_name(&name).and_then(|name| Ok((name, self.engine.recording(self.shown_run(), Recording::clone)?)));
        let (name, recording) = match found {
            Ok(found) => found,
            Err(error) => return self.fail(error),
        };
        let is_in_view = self.values().is_some_and(|values| values.find(&name).is_some());
        let within = self.stop().filter(|_| is_in_view).and_then(|stop| stop.frames.get(self.frame)).cloned();
        let choices = recording.changes_of(&name, within.as_deref()).into_iter().map(|turn| {
            let part = turn
                .change
                .name
                .strip_prefix(&name)
                .filter(|part| !part.is_empty())
                .map(|part| format!("{part} "))
                .unwrap_or_default();
            let source = turn.before.source.as_ref().and_then(|uri| recording.source(uri));
            let statement = source.as_ref().map_or("", |source| source.line(turn.before.line).trim());
            let label = format!("{part}{} → {}", text::cut(&turn.change.old, 18), text::cut(&turn.change.value, 18));
            let detail =
                format!("{} line {}  {statement}", if turn.is_exact { "by" } else { "at or after" }, turn.before.line);
            Choice::new(label, detail, move |app| app.go_to_stop(turn.stop))
        });
        match choices.collect::<Vec<_>>() {
            none if none.is_empty() => {
                self.say(format!("No change of {name} was seen. Only what is read at two stops can be compared."))
            }
            choices => self.overlay = Some(Overlay::Picker(Picker::new(format!("Changes of {name}"), choices))),
        }
    }

    /// Takes `[STEPS] [into|over] [until LINE|CONDITION]`.
    pub fn trace(&mut self, text: &str) {
        let Some(at) = self.require_at() else { return };
        if text.is_empty() {
            return self.ask(
                Form::line("Trace [STEPS] [into] [until LINE or CONDITION]", App::trace).offering(Some("100".into())),
            );
        }
        let goal = format!(" {} ", text.to_ascii_lowercase()).find(" until ");
        let (words, goal) =
            goal.map_or((text, None), |start| (&text[..start], Some(text.get(start + 5..).unwrap_or_default().trim())));
        let until = goal.map(|goal| match (goal.trim_start_matches("line ").parse(), &self.editor.uri) {
            (Ok(line), Some(source)) => Until::Line(source.clone(), line),
            _ => Until::Condition(goal.into()),
        });
        let mut trace = Trace { steps: USUAL_STEPS, step: Step::Over, until };
        for word in words.split_whitespace() {
            match (word.to_lowercase().as_str(), word.replace(',', "").parse()) {
                (_, Ok(steps)) => trace.steps = steps,
                ("into", _) => trace.step = Step::Into,
                ("over", _) => trace.step = Step::Over,
                _ => {
                    return self.complain(format!(
                        "`{word}` is not understood. Write it like :trace 500 into until lv_total > 100."
                    ));
                }
            }
        }
        self.job(
            |engine| async move { engine.trace(trace, at.stop).await },
            |app, traced| {
                if app.focus.is_tab() {
                    app.focus = Pane::History;
                }
                app.tab = Pane::History;
                app.say(format!(
                    "Traced {}: {}. {} goes back.",
                    text::counted(traced.steps.into(), "step"),
                    traced.ending,
                    app.keymap.label("earlier")
                ));
            },
        );
    }

    /// Takes `FILE [novalues]`.
    pub fn save_run(&mut self, text: &str) {
        let (run, title) =
            match self.engine.recording(self.shown_run(), |recording| (recording.run, recording.title.clone())) {
                Ok(found) => found,
                Err(error) => return self.fail(error),
            };
        let text = format!(" {text}");
        let (file, with_values) =
            text.strip_suffix(" novalues").map_or((text.trim(), true), |file| (file.trim(), false));
        if file.is_empty() {
            let name = title
                .rsplit(' ')
                .next()
                .unwrap_or_default()
                .to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), "_");
            return self.ask(
                Form::line("Save to FILE [novalues]", App::save_run)
                    .offering(Some(format!("{name}.abaprun{text}").trim().into())),
            );
        }
        let mut path = typed_path(file);
        if path.extension().is_none() {
            path.set_extension("abaprun");
        }
        self.save_as(path, move |app, path| {
            let shown = path.display().to_string();
            app.job(
                |engine| async move { engine.save_run(Some(run), &path, with_values).await },
                move |app, stops| {
                    let saved = format!("Saved {} to {shown}", text::counted(stops as u64, "stop"));
                    match with_values {
                        true => app
                            .complain(format!("{saved}. It holds business data; :save FILE novalues leaves that out.")),
                        false => app.say(format!("{saved}, with source and without values.")),
                    }
                },
            );
        });
    }

    pub fn compare(&mut self, file: &str) {
        let (run, file) = (self.shown_run(), (!file.is_empty()).then(|| typed_path(file)));
        let compare = move |engine: Engine| tokio::task::spawn_blocking(move || engine.compare(run, file.as_deref()));
        self.job(
            |engine| compare(engine).map(|outcome| outcome.unwrap_or(Ok(None))),
            |app, parting| match parting {
                Some(parting) => {
                    app.go_to_stop(parting.stop);
                    app.complain(parting.difference);
                }
                None => app.say("The two runs agree in path and in every value that both have read."),
            },
        );
    }
}
