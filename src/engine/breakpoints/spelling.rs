//! Naming an include to SAP. Some systems take one only together with the program that it is part of.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::adt::breakpoints::Row;
use crate::adt::repository;
use crate::engine::{Engine, ObjectKind, Place, SourceUri};

/// The ways to name a line of an include, in the order in which breakpoints try them.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Plain,
    /// With `?context=` and the main program.
    Context,
    /// As a workbench object of both names.
    Workbench,
}

#[derive(Default)]
pub struct Spellings(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// The spelling in which SAP has taken a breakpoint in each include.
    taken: HashMap<SourceUri, Spelling>,
    /// The last spelling tried for each line that SAP has refused. It may be a comment, which none of them arms.
    tried: HashMap<(SourceUri, u32), Spelling>,
}

impl Known {
    fn spelling(&self, line: &(SourceUri, u32)) -> Spelling {
        *self.taken.get(&line.0).or(self.tried.get(line)).unwrap_or(&Spelling::Plain)
    }
}

/// `None` unless the URI is that of a line in an include.
fn line_of_include(uri: &str) -> Option<(SourceUri, u32)> {
    let place = Place::parse(uri).filter(|place| place.source.kind() == ObjectKind::Include)?;
    let line = place.line()?;
    Some((place.source, line))
}

impl Engine {
    async fn spell(&self, (include, line): &(SourceUri, u32), spelling: Spelling) -> String {
        let program = if spelling == Spelling::Plain { None } else { self.repository().main_program(include).await };
        match program {
            Some(program) if spelling == Spelling::Context => repository::line_in_context(include, *line, &program),
            Some(program) => repository::line_in_workbench(include, *line, &program),
            None => include.at(*line),
        }
    }

    pub(in crate::engine) async fn spelled_rows(&self, rows: &[Row]) -> Vec<Row> {
        let mut rows = rows.to_vec();
        for row in &mut rows {
            if let Some(line) = row.uri.as_deref().and_then(line_of_include) {
                let spelling = self.core.spellings.0.lock().spelling(&line);
                row.uri = Some(self.spell(&line, spelling).await);
            }
        }
        rows
    }

    /// Takes in SAP's answer to each row. Tells whether a refused one has another spelling to try.
    pub(in crate::engine) fn learn_spellings(&self, rows: &[Row], answers: &[Row]) -> bool {
        let known = &mut *self.core.spellings.0.lock();
        let mut has_more = false;
        for (row, answer) in rows.iter().zip(answers) {
            let Some(line) = row.uri.as_deref().and_then(line_of_include) else { continue };
            if known.taken.contains_key(&line.0) {
                continue;
            }

            let next = match known.spelling(&line) {
                spelling if answer.refusal().is_none() => {
                    known.taken.insert(line.0, spelling);
                    continue;
                }
                Spelling::Plain => Spelling::Context,
                Spelling::Context => Spelling::Workbench,
                Spelling::Workbench => continue,
            };
            known.tried.insert(line, next);
            has_more = true;
        }
        has_more
    }

    /// A step is sent once, so it cannot try spellings. It names the main program, which does no harm where that is not needed.
    pub(in crate::engine) async fn spelled_destination(&self, source: &SourceUri, line: u32) -> String {
        if source.kind() != ObjectKind::Include {
            return source.at(line);
        }
        let needs_workbench = self.core.spellings.0.lock().taken.values().any(|taken| *taken == Spelling::Workbench);
        self.spell(&(source.clone(), line), if needs_workbench { Spelling::Workbench } else { Spelling::Context }).await
    }
}
