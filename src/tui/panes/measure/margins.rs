//! What a profile and a coverage say of each line, for the margin.

use std::collections::HashMap;

use crate::engine::{Coverage, Measurement, Profile, SourceUri, duration};
use crate::tui::panes::{Emphasis, Margin, Mark};
use crate::tui::text;

/// A line with this share of the time stands out.
const HOT_SHARE: f64 = 0.1;

type Marks = HashMap<SourceUri, Vec<(u32, Mark)>>;

pub fn margin_of(measurement: &Measurement) -> Margin {
    let (name, marks) = match measurement {
        Measurement::Profile(profile) => ("profile", of_profile(profile)),
        Measurement::Coverage(coverage) => ("coverage", of_coverage(coverage)),
    };
    marks.into_iter().fold(Margin::new(name), |margin, (source, marks)| margin.with(source, None, marks))
}

/// A line has its time with all that it calls.
fn of_profile(profile: &Profile) -> Marks {
    let mut marks = Marks::new();
    for hot in &profile.own {
        let Some((source, line)) = &hot.place else { continue };
        let share = profile.share_of(hot.gross);
        let mark = Mark {
            text: format!("{} {:>7}", duration(hot.gross), format!("{}×", text::count(hot.count))),
            emphasis: if share >= HOT_SHARE { Emphasis::Strong } else { Emphasis::Quiet },
            detail: format!("{:.0}% of the run", 100.0 * share),
        };
        marks.entry(source.clone()).or_default().push((*line, mark));
    }
    marks
}

fn of_coverage(coverage: &Coverage) -> Marks {
    let mark = |text: &str, emphasis, detail: String| Mark { text: text.into(), emphasis, detail };
    let mut marks = Marks::new();
    for (uri, source) in &coverage.sources {
        let lines =
            source.lines.iter().filter(|_| !source.is_outdated).map(|(line, statement)| match statement.never {
                Some(never) => (*line, mark("◐", Emphasis::Strong, format!("never {never} in any test"))),
                None if statement.has_run => (*line, mark("✓", Emphasis::Good, "a test has run it".into())),
                None => (*line, mark("✗", Emphasis::Bad, "no test has run it".into())),
            });
        marks.insert(uri.clone(), lines.collect());
    }

    for method in coverage.methods.iter().filter(|method| !coverage.sources.contains_key(&method.place.source)) {
        let Some(line) = method.place.line() else { continue };
        let emphasis = if method.executed == method.statements { Emphasis::Good } else { Emphasis::Bad };
        let counts = format!("{}/{}", method.executed, method.statements);
        marks
            .entry(method.place.source.clone())
            .or_default()
            .push((line, mark(&counts, emphasis, "statements that ran".into())));
    }
    marks
}
