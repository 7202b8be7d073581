//! What the assertions of several tests show of one statement: what it did for those that failed, and for the others.

use super::checks::{Check, Event, Spot};

/// From so many assertions on, a decision that never went the other way is worth a word.
const MIN_CHECKS_FOR_ONE_WAY: usize = 3;

/// Of how many assertions something is true.
#[derive(Clone, Copy, Default)]
struct Count {
    failed: usize,
    passed: usize,
}

pub struct Spectrum {
    all: Count,
    ran: Count,
    /// Of what it did for the failure, that which best tells failed assertions from passed ones.
    telling: Option<(Event, Count)>,
    borderline: Option<Count>,
    /// The outcome of a decision that has had only one.
    only_way: Option<bool>,
    /// The share of the passed assertions whose value it had a part in.
    in_right_values: f64,
}

impl Count {
    fn of(checks: &[&Check], is_true: impl Fn(&Check) -> bool) -> Self {
        let with = |has_failed| checks.iter().filter(|check| check.has_failed == has_failed && is_true(check)).count();
        Self { failed: with(true), passed: with(false) }
    }

    /// Ochiai's coefficient. It is 1 for what is true of all failed assertions and of no other.
    fn likeness_to_failure(self, all: Self) -> f64 {
        self.failed as f64 / ((all.failed * (self.failed + self.passed)).max(1) as f64).sqrt()
    }
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Spectrum {
    /// The first of the checks is the failure that is asked about.
    pub fn of(spot: &Spot, checks: &[&Check]) -> Self {
        let all = Count::of(checks, |_| true);
        let count = |event| Count::of(checks, |check| check.events.get(spot).is_some_and(|did| did.contains(&event)));

        let mut events: Vec<Event> = checks[0].events.get(spot).into_iter().flatten().copied().collect();
        events.sort();
        let counted = events.iter().map(|event| (*event, count(*event)));
        let telling =
            counted.max_by(|(_, a), (_, b)| a.likeness_to_failure(all).total_cmp(&b.likeness_to_failure(all)));

        let has_gone = |way| count(Event::Held(way)).failed + count(Event::Held(way)).passed > 0;
        let followed = Count::of(checks, |check| check.origin.is_some());
        let in_origin = Count::of(checks, |check| check.origin.as_ref().is_some_and(|origin| origin.contains(spot)));
        Self {
            all,
            ran: Count::of(checks, |check| check.events.contains_key(spot)),
            telling,
            borderline: events.contains(&Event::Borderline).then(|| count(Event::Borderline)),
            only_way: (has_gone(true) != has_gone(false)).then(|| has_gone(true)),
            in_right_values: share(in_origin.passed, followed.passed),
        }
    }

    pub fn weight(&self) -> f64 {
        let likeness = |count: Count| count.likeness_to_failure(self.all);
        3.3 * self.telling.map_or(0.0, |(_, count)| likeness(count))
            + 0.7 * self.borderline.map_or(0.0, likeness)
            + 2.1 * share(self.ran.failed, self.all.failed)
            - 1.6 * share(self.ran.passed, self.all.passed)
            - 0.7 * self.in_right_values
            + 1.2 * f64::from(self.only_way.is_some())
    }

    /// `None` if the comparison shows nothing against the statement.
    pub fn reason(&self) -> Option<String> {
        let Count { failed, passed } = self.all;
        if let Some((event, count)) = self.telling.filter(|(_, count)| 2 * count.passed < passed) {
            let failures = match (count.failed, failed) {
                (_, 1) => "the failed assertion".into(),
                (some, all) => format!("{some} of {all} failed assertions"),
            };
            let successes = match (count.passed, passed) {
                (0, 1) => "not for the one".into(),
                (0, all) => format!("for none of {all}"),
                (some, all) => format!("for {some} of {all}"),
            };
            return Some(format!("{} for {failures}, and {successes} that passed.", sentence_for(event)));
        }

        let reached = self.ran.failed + self.ran.passed;
        let way = self.only_way.filter(|_| reached >= MIN_CHECKS_FOR_ONE_WAY)?;
        Some(format!("It was {way} each time, for all {reached} assertions that came here."))
    }
}

fn sentence_for(event: Event) -> String {
    match event {
        Event::Ran => "It ran".into(),
        Event::Held(way) => format!("It was {way}"),
        Event::CondHeld(_, way) => format!("A condition in it was {way}"),
        Event::Passes(0) => "It made no pass".into(),
        Event::Passes(1) => "It made one pass".into(),
        Event::Passes(_) => "It made several passes".into(),
        Event::Raised => "It raised an exception".into(),
        Event::Borderline => "It compared two equal values".into(),
    }
}
