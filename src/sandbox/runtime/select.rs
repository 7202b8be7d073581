//! `SELECT`, which is refused as long as there is no database.

use std::rc::Rc;

use super::{Env, Machine, OUTSIDE_SUBSET, Outcome, Type, Typed, unsupported};
use crate::sandbox::syntax::{Query, Select};

impl Machine {
    pub(super) fn select(&self, _: &Env, _: &Select) -> Outcome<()> {
        unsupported(OUTSIDE_SUBSET)
    }

    pub(super) fn query(&self, _: &Env, _: &Query) -> Outcome<Vec<Typed>> {
        unsupported(OUTSIDE_SUBSET)
    }

    pub(super) fn deliver_selected(&self, _: &Env, _: &Select, _: &Typed) -> Outcome<()> {
        unsupported(OUTSIDE_SUBSET)
    }

    pub(super) fn selected_type(&self, _: &Env, _: &Query, _: Option<usize>) -> Outcome<Rc<Type>> {
        unsupported(OUTSIDE_SUBSET)
    }
}
