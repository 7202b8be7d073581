//! Saving breakpoints in a file that other instances save theirs in too.

use super::Breakpoint;

fn has_target(list: &[Breakpoint], wanted: &Breakpoint) -> bool {
    list.iter().any(|known| known.target == wanted.target)
}

/// Makes in `saved` the changes from `before` to `now`, and no others.
pub fn merge(saved: &mut Vec<Breakpoint>, before: &[Breakpoint], now: &[Breakpoint]) {
    saved.retain(|breakpoint| has_target(now, breakpoint) || !has_target(before, breakpoint));

    for breakpoint in now {
        let is_changed = !before.iter().any(|old| old.spec() == breakpoint.spec() && old.set_by == breakpoint.set_by);
        match saved.iter_mut().find(|known| known.target == breakpoint.target) {
            Some(known) if is_changed => *known = breakpoint.clone(),
            Some(known) => {
                known.id = breakpoint.id;
                known.anchor = breakpoint.anchor.clone();
            }
            None if is_changed => saved.push(breakpoint.clone()),
            // Another instance has removed it.
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{BreakpointId, BreakpointSpec, Target, Who};

    /// Each word is an exception class. One in lower case is disabled.
    fn list(words: &str) -> Vec<Breakpoint> {
        let spec = |word: &str| BreakpointSpec {
            enabled: word == word.to_uppercase(),
            ..Target::exception(word).unwrap().into()
        };
        words.split_whitespace().map(|word| Breakpoint::new(BreakpointId(0), spec(word), Who::Person)).collect()
    }

    #[test]
    fn the_edits_of_two_instances_all_hold() {
        let mut saved = list("A B C");
        merge(&mut saved, &list("A B C"), &list("b C"));
        merge(&mut saved, &list("A B C"), &list("A B C D"));
        assert_eq!(saved, list("b C D"));
        merge(&mut saved, &list("A B C D"), &list("a B D"));
        assert_eq!(saved, list("b D a"));
    }
}
