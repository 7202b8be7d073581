//! How two variables differ, or one from what it was at the stop before.
//!
//! Each side is read by itself, within limits, and then the two are compared. What is read at the present stop is kept
//! with it, so the next stop has something to be compared with.

mod comparing;
mod rows;
mod side;

use super::{At, clean_expression};
use crate::engine::{Engine, Error, NoValue, Result, StopId};
use comparing::Comparison;

pub struct Difference {
    /// That of the first variable, or of the present, unless only the other side has this part.
    pub path: String,
    /// The other side's, if the row has another number there.
    pub other_path: Option<String>,
    /// `None` if that side has no such row or field.
    pub a: Option<String>,
    pub b: Option<String>,
}

#[derive(Default)]
pub struct Diff {
    /// What the sides are called. With one name, `a` is the stop before.
    pub a: String,
    pub b: String,
    pub stop_before: Option<StopId>,
    /// The first ones.
    pub differences: Vec<Difference>,
    pub count: usize,
    /// The first of the parts that may or may not differ.
    pub not_compared: Vec<String>,
    pub not_compared_count: usize,
    /// Why they were not compared, and what to do about it.
    pub advice: Option<&'static str>,
}

impl Diff {
    /// It never says "equal" of what was not compared.
    pub fn verdict(&self) -> String {
        let listed = self.differences.len();
        let found = match self.count {
            0 if self.not_compared_count == 0 => return "They are equal.".into(),
            0 => "No difference".into(),
            1 => "1 difference".into(),
            count if count > listed => format!("The first {listed} of {count} differences"),
            count => format!("{count} differences"),
        };
        if self.not_compared_count == 0 { format!("{found}.") } else { format!("{found} in what could be compared.") }
    }
}

impl Engine {
    /// Takes two names or expressions, or one to compare with the stop before.
    pub async fn diff(&self, at: At, names: &[String]) -> Result<Diff> {
        if !(1..=2).contains(&names.len()) {
            return Err(Error::invalid("A diff takes two names, or one to compare with the stop before."));
        }

        let names = names.iter().map(|name| clean_expression(name)).collect::<Result<Vec<_>>>()?;
        let values = self.compute(at, &names).await?;
        let (name, other) = (&names[0], names.get(1));
        let own = self.read_side(at, name, other.is_some()).await?;
        for name in &names {
            // A table may have been seen without being in view.
            if let Err(reason) = values.value_of(name)
                && !(matches!(reason, NoValue::Unread(_)) && self.seen_table(at, name).await.is_ok())
            {
                return Err(reason.into());
            }
        }

        let mut diff = match other {
            Some(other) => {
                let theirs = self.read_side(at, other, true).await?;
                Diff { a: name.clone(), b: other.clone(), ..Comparison::of_two(&own, &theirs) }
            }
            None => {
                let before = self.stop_before(at, name)?;
                let earlier = self.read_side(before, name, false).await?;
                let (a, b) = (self.name_of_stop(before)?, self.name_of_stop(at)?);
                Diff { a, b, stop_before: Some(before.stop), ..Comparison::over_time(&earlier, &own) }
            }
        };
        if diff.not_compared_count > 0 {
            diff.advice = Some(advice(self.is_past(at.stop), other.is_none()));
        }
        Ok(diff)
    }

    fn name_of_stop(&self, at: At) -> Result<String> {
        Ok(format!("stop {}, {}", at.stop, self.stop(at.stop)?.frames[at.frame].position()))
    }
}

/// Why parts were not compared, and what to do about it.
fn advice(is_past: bool, is_over_time: bool) -> &'static str {
    if is_past {
        "A past stop has only what was read there. Next time, look at the rows or ask for the diff while the run stands \
         there."
    } else if is_over_time {
        "That was not read at the stop before, or passes a diff's limits. Rows and parts that are looked at are kept \
         with their stop, and this diff has read them here: step, and ask again."
    } else {
        "That passes a diff's limits, or SAP has not given it. Ask for the diff of such a part by itself."
    }
}
