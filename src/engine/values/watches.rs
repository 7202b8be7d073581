//! The names and expressions that are read with every step.

use std::ops::Deref;

use super::{Expression, clean_expression};
use crate::config::Level;
use crate::engine::{Engine, Error, Result};

const MAX_WATCHES: usize = 50;

#[derive(Debug, Clone, Default)]
pub struct Watches(Vec<String>);

impl Deref for Watches {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl Watches {
    pub(in crate::engine) fn restore(saved: Vec<String>) -> Self {
        Self(saved)
    }

    /// Tells whether it is now watched.
    fn toggle(&mut self, expression: String) -> Result<bool> {
        if self.0.contains(&expression) {
            self.0.retain(|known| *known != expression);
            return Ok(false);
        }
        if self.0.len() >= MAX_WATCHES {
            return Err(Error::invalid(format!("There are {MAX_WATCHES} watches already. Remove one.")));
        }
        if let Some(parsed) = Expression::parse(&expression) {
            parsed.check()?;
        }
        self.0.push(expression);
        Ok(true)
    }
}

impl Engine {
    /// Adds an expression, or removes it. Tells whether it is now watched.
    pub fn toggle_watch(&self, expression: &str) -> Result<bool> {
        self.require_level(Level::Drive, "change the watches")?;
        let expression = clean_expression(expression)?;
        let is_watched = self.change(|state| state.watches.toggle(expression))?;
        self.save();
        Ok(is_watched)
    }
}
