//! The names and expressions that are read with every step.

use std::ops::Deref;
use std::sync::Arc;

use super::{Expression, clean_expression};
use crate::config::Level;
use crate::engine::{Engine, Error, Result};

const MAX_WATCHES: usize = 50;

#[derive(Clone, Default)]
pub struct Watches {
    texts: Vec<String>,
    /// Those that are more than a name, parsed once and not at each step.
    expressions: Arc<[Expression]>,
}

impl Deref for Watches {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.texts
    }
}

impl Watches {
    pub(in crate::engine) fn new(texts: Vec<String>) -> Self {
        let expressions = texts.iter().filter_map(|text| Expression::parse(text)).collect();
        Self { texts, expressions }
    }

    pub(in crate::engine) fn expressions(&self) -> Vec<Expression> {
        self.expressions.to_vec()
    }

    /// Tells whether it is now watched.
    fn toggle(&mut self, expression: String) -> Result<bool> {
        let mut texts = self.texts.clone();
        if texts.contains(&expression) {
            texts.retain(|known| *known != expression);
            *self = Self::new(texts);
            return Ok(false);
        }
        if texts.len() >= MAX_WATCHES {
            return Err(Error::invalid(format!("There are {MAX_WATCHES} watches already. Remove one.")));
        }
        if let Some(parsed) = Expression::parse(&expression) {
            parsed.check()?;
        }
        texts.push(expression);
        *self = Self::new(texts);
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
