//! What the tests of an object or a package have run, and what they have missed.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{Changes, Measurement};
use crate::adt::coverage::{self, Method, Methods, Statement};
use crate::engine::{Engine, Error, Kind, Launch, ObjectKind, Result, SourceUri};

/// SAP may hand out the methods in pages.
const MAX_PAGES: usize = 50;
const MAX_NAMED_LINES: usize = 5;

pub struct Coverage {
    pub subject: String,
    /// The least covered is first.
    pub methods: Vec<Method>,
    /// It is empty where SAP gives no statements.
    pub sources: IndexMap<SourceUri, CoveredSource>,
    /// The objects of which nothing has run, and of which SAP therefore says nothing.
    pub unmeasured: Vec<String>,
    /// What it lacks.
    pub gaps: Vec<String>,
    /// Whether the tests have run what fixes have changed since the measurement before.
    pub since_fix: Option<String>,
}

#[derive(Default)]
pub struct CoveredSource {
    /// By the first line of each statement. Of several in one line, one that has not run counts.
    pub lines: BTreeMap<u32, Statement>,
    pub is_outdated: bool,
}

impl Coverage {
    /// How many statements there are, and how many have run. `None` if nothing was measured, which is not 0%.
    pub fn counts(&self) -> Option<(u64, u64)> {
        let sum = |count: fn(&Method) -> u64| self.methods.iter().map(count).sum();
        (!self.methods.is_empty()).then(|| (sum(|method| method.statements), sum(|method| method.executed)))
    }

    pub fn summary(&self) -> String {
        match self.counts() {
            // Rounding must not make it 100% while something is missed.
            Some((all, executed)) => {
                format!("The tests ran {executed} of {all} statements in {}, {}%.", self.subject, 100 * executed / all)
            }
            None => format!("{} was not measured: no test has run any of it.", self.subject),
        }
    }
}

impl CoveredSource {
    /// The first lines of the first and the last statement, for each stretch that has not run.
    pub fn missed(&self) -> Vec<[u32; 2]> {
        let all: Vec<(u32, bool)> = self.lines.iter().map(|(line, statement)| (*line, statement.has_run)).collect();
        let stretches = all.chunk_by(|a, b| a.1 == b.1).filter(|stretch| !stretch[0].1);
        stretches.map(|stretch| [stretch[0].0, stretch[stretch.len() - 1].0]).collect()
    }

    /// The conditions that have gone only one way, each with the outcome that it has never had.
    pub fn one_way(&self) -> impl Iterator<Item = (u32, bool)> {
        self.lines.iter().filter_map(|(line, statement)| Some((*line, statement.never?)))
    }
}

impl Engine {
    /// After a run of tests. `measurement` is the URI that its result has named.
    pub(in crate::engine) async fn collect_coverage(&self, launch: &Launch, scope: &str, measurement: Option<String>) {
        let coverage = match measurement {
            Some(measurement) => self.coverage(launch, scope, &measurement).await,
            None => Err(Error::new(Kind::NotFound, "The tests have run, and SAP has not measured their coverage.")),
        };
        self.change(|state| {
            state.measurements.add_of_launch(coverage.map(|coverage| Measurement::Coverage(coverage.into())));
        });
    }

    async fn coverage(&self, launch: &Launch, scope: &str, measurement: &str) -> Result<Coverage> {
        let (methods, (subject, objects)) =
            tokio::join!(self.covered_methods(measurement, scope), self.objects_under_test(launch));
        let Methods { all: mut methods, bulk, statement_links, next } = methods?;
        let mut gaps =
            Vec::from_iter(next.first().map(|_| "SAP has more methods than these. Measure a smaller package.".into()));

        let statements = match bulk.filter(|_| !statement_links.is_empty()) {
            Some(bulk) => self.core.control.call(coverage::statements(&bulk, &statement_links)).await,
            None => Ok(Vec::new()),
        };
        if !methods.is_empty() && !statements.as_ref().is_ok_and(|all| !all.is_empty()) {
            let cause = statements
                .as_ref()
                .err()
                .map(|error| format!(" {error} A single class may have them."))
                .unwrap_or_default();
            gaps.push(format!("SAP gives no statements, so this is by method only.{cause}"));
        }

        let missed = |method: &Method| method.statements.saturating_sub(method.executed);
        methods.sort_by(|a, b| {
            (a.executed * b.statements).cmp(&(b.executed * a.statements)).then(missed(b).cmp(&missed(a)))
        });
        let measured: std::collections::HashSet<&str> =
            methods.iter().map(|method| method.place.source.name()).collect();
        let unmeasured = objects.into_iter().filter(|name| !measured.contains(name.as_str())).collect();

        let sources = by_source(statements.unwrap_or_default());
        let since_fix = self.what_ran_of(&self.read(|state| state.measurements.changes.clone()), &sources).await;
        Ok(Coverage { subject, methods, sources, unmeasured, gaps, since_fix })
    }

    async fn covered_methods(&self, measurement: &str, scope: &str) -> Result<Methods> {
        let mut methods = self.core.control.call(coverage::methods(measurement, scope)).await?;
        for _ in 0..MAX_PAGES {
            let Some(link) = methods.next.pop() else { break };
            let more = self.core.control.call(coverage::more_methods(&link)).await?;
            methods.all.extend(more.all);
            methods.statement_links.extend(more.statement_links);
            methods.next.extend(more.next);
        }
        Ok(methods)
    }

    /// The name of what is measured and, for a package, of the objects directly in it that have code.
    async fn objects_under_test(&self, launch: &Launch) -> (String, Vec<String>) {
        match launch {
            Launch::PackageTests { name, .. } => {
                let members = self.repository().package(name).await.unwrap_or_default();
                let has_code = |uri: &SourceUri| matches!(uri.kind(), ObjectKind::Class | ObjectKind::Program);
                let with_code = members.into_iter().filter(|member| member.source().is_some_and(|uri| has_code(&uri)));
                (format!("package {name}"), with_code.map(|member| member.name).collect())
            }
            Launch::Tests { object, .. } => (object.name().into(), Vec::new()),
            other => (other.to_string(), Vec::new()),
        }
    }

    /// `None` if no measured statement has changed.
    async fn what_ran_of(&self, changes: &Changes, sources: &IndexMap<SourceUri, CoveredSource>) -> Option<String> {
        let (mut has_changed_statement, mut missed) = (false, Vec::new());
        for (uri, covered) in sources.iter().filter(|(uri, _)| changes.contains_key(*uri)) {
            let source = self.repository().source(uri).await.ok()?;
            let mut first_lines: Vec<u32> =
                changes[uri].iter().map(|line| *source.statement_lines(*line).start()).collect();
            first_lines.dedup();

            for (line, statement) in first_lines.iter().filter_map(|line| covered.lines.get_key_value(line)) {
                has_changed_statement = true;
                missed.extend((!statement.has_run).then(|| format!("{}:{line}", uri.title())));
            }
        }

        let more = if missed.len() > MAX_NAMED_LINES { " and more" } else { "" };
        missed.truncate(MAX_NAMED_LINES);
        has_changed_statement.then(|| {
            if missed.is_empty() {
                "The tests have run every statement that the fix has changed.".into()
            } else {
                format!("No test has run what the fix has changed at {}{more}.", missed.join(", "))
            }
        })
    }
}

fn by_source(statements: Vec<Statement>) -> IndexMap<SourceUri, CoveredSource> {
    let mut sources: IndexMap<SourceUri, CoveredSource> = IndexMap::new();
    for statement in statements {
        let Some(line) = statement.place.line() else { continue };
        let source = sources.entry(statement.place.source.clone()).or_default();
        source.is_outdated |= statement.is_outdated;

        let known = source.lines.entry(line).or_insert_with(|| statement.clone());
        known.has_run &= statement.has_run;
        known.never = known.never.or(statement.never);
    }
    sources
}
