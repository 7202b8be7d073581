//! A recording as the bytes of its file.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;
use time::UtcDateTime;

use super::file::{Entry, FORMAT, Header, NOT_SAVED, SavedStop, VERSION};
use super::{Change, Expression, Layout, LogLine, Named, Reason, Recording, SeenTable, Stop, Values};
use crate::adt::variables::{Shape, Variable};
use crate::clock;
use crate::secrets::{Secrets, spells_a_secret};

/// What a file holds besides the recording.
pub struct Surroundings {
    pub system: String,
    pub client: String,
    pub user: String,
    /// The run's own lines.
    pub log: Vec<Arc<LogLine>>,
    pub output: Option<String>,
}

impl Recording {
    /// The secrets are hidden in whatever comes from the system.
    pub fn to_file(&self, surroundings: Surroundings, secrets: Secrets, with_values: bool) -> Vec<u8> {
        let Surroundings { system, client, user, log, output } = surroundings;
        let (frames, layouts, variables) = Default::default();
        let mut writer = Writer { bytes: Vec::new(), secrets, with_values, frames, layouts, variables };

        let header = Header {
            format: FORMAT.into(),
            version: VERSION,
            system,
            client,
            user,
            title: self.title.clone(),
            saved: clock::utc(UtcDateTime::now(), clock::RFC_3339_MILLISECONDS),
            has_values: with_values,
            forgotten: self.forgotten,
        };
        write_line(&mut writer.bytes, &header);

        for source in self.sources_at_hand() {
            let text = writer.secrets.hide_in_code(&source.text);
            write_line(&mut writer.bytes, &Entry::Source { uri: source.uri.clone(), text });
        }
        for stop in &self.stops {
            writer.stop(stop, &self.tables_at(stop));
        }

        // The log and the output are values too.
        for line in log.iter().filter(|_| with_values) {
            let line = LogLine { text: writer.secrets.hide_in_text(&line.text), ..LogLine::clone(line) };
            write_line(&mut writer.bytes, &Entry::Log(line.into()));
        }
        let output = output.filter(|_| with_values).map(|output| writer.secrets.hide_in_text(&output).into());
        write_line(&mut writer.bytes, &Entry::End { output });
        writer.bytes
    }
}

/// The numbers given so far to the entries of one kind, by their addresses: what stops share in memory they share in the file.
#[derive(Default)]
struct Numbers(HashMap<(usize, usize), usize>);

struct Writer {
    bytes: Vec<u8>,
    secrets: Secrets,
    with_values: bool,
    frames: Numbers,
    layouts: Numbers,
    variables: Numbers,
}

fn address<T>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

fn write_line(bytes: &mut Vec<u8>, entry: &impl Serialize) {
    serde_json::to_writer(&mut *bytes, entry).expect("an entry is plain data, and memory takes any write");
    bytes.push(b'\n');
}

impl Numbers {
    /// Writes the entry if it is new.
    fn of(&mut self, key: (usize, usize), bytes: &mut Vec<u8>, entry: impl FnOnce() -> Entry) -> usize {
        let next = self.0.len();
        let number = *self.0.entry(key).or_insert(next);
        if number == next {
            write_line(bytes, &entry());
        }
        number
    }
}

impl Writer {
    fn stop(&mut self, stop: &Stop, tables: &[Arc<SeenTable>]) {
        let mut frames = Vec::new();
        for frame in &stop.frames {
            frames.push(self.frames.of((address(frame), 0), &mut self.bytes, || Entry::Frame(frame.clone())));
        }

        let mut values = BTreeMap::new();
        for (frame, own) in &stop.values {
            values.insert(*frame, (self.layout(own), self.variables(own)));
        }

        let mut saved = SavedStop {
            id: stop.id,
            reason: self.reason(&stop.reason),
            is_single_step: stop.is_single_step,
            is_step_into: stop.is_step_into,
            is_leap: stop.is_leap,
            frames,
            values,
            compared_with: stop.compared_with,
            changed: self.changes(&stop.changed),
            changed_at: stop.changed_at,
            raised_at: stop.raised_at.clone(),
            revision: stop.revision,
            written: self.changes(&stop.written),
            tables: Vec::new(),
        };
        if self.with_values {
            saved.tables = tables.iter().map(|table| table.without_secrets(&self.secrets).into()).collect();
        }
        write_line(&mut self.bytes, &Entry::Stop(saved.into()));
    }

    /// Gives the layout's number.
    fn layout(&mut self, values: &Values) -> usize {
        let Layout { children, named } = values.layout();
        let with_values = self.with_values;
        self.layouts.of((address(&children), address(&named)), &mut self.bytes, || {
            let mut named = Named::clone(&named);
            named.retain(|name, _| may_be_named(name, with_values));
            Entry::Layout { children, named: named.into() }
        })
    }

    /// Gives the variables' numbers.
    fn variables(&mut self, values: &Values) -> Vec<usize> {
        let mut numbers = Vec::new();
        for variable in values.variables() {
            if variable.is_computed() && !may_be_named(&variable.name, self.with_values) {
                continue;
            }
            numbers.push(self.variables.of((address(variable), 0), &mut self.bytes, || {
                Entry::Variable(if self.with_values {
                    self.secrets.hide_in_variable(variable)
                } else {
                    without_value(variable).into()
                })
            }));
        }
        numbers
    }

    fn reason(&self, reason: &Reason) -> Reason {
        match reason {
            Reason::Watchpoint(change) => Reason::Watchpoint(self.change(change)),
            Reason::BrokenCondition(condition) if self.with_values => {
                Reason::BrokenCondition(self.secrets.hide_in_code(condition))
            }
            Reason::BrokenCondition(_) => Reason::BrokenCondition(NOT_SAVED.into()),
            other => other.clone(),
        }
    }

    fn changes(&self, changes: &[Change]) -> Vec<Change> {
        let saved = changes.iter().filter(|change| may_be_named(&change.name, self.with_values));
        saved.map(|change| self.change(change)).collect()
    }

    fn change(&self, change: &Change) -> Change {
        if self.with_values {
            return self.secrets.hide_in_change(change);
        }
        Change { name: change.name.clone(), old: NOT_SAVED.into(), value: NOT_SAVED.into() }
    }
}

/// The text of an expression can hold a value, as in `lt[ name = 'Becker' ]-city`.
fn may_be_named(name: &str, with_values: bool) -> bool {
    if with_values {
        !spells_a_secret(name)
    } else {
        !name.contains([' ', '\'', '`', '|']) && Expression::parse(name).is_none()
    }
}

fn without_value(variable: &Variable) -> Variable {
    let has_parts = matches!(variable.shape, Shape::Structure | Shape::Object);
    let shape = if has_parts { variable.shape } else { Shape::Unknown };
    Variable {
        value: NOT_SAVED.into(),
        hex: String::new(),
        rows: 0,
        length: 0,
        is_cut: false,
        shape,
        ..variable.clone()
    }
}
