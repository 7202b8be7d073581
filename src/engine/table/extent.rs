//! Whether a result is about all the rows that were asked for, or only about some of them.

/// A table holds only the first rows that match its query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shortfall {
    pub held: u64,
    /// How many rows match. `None` if nobody has counted them.
    pub matching: Option<u64>,
    pub cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    /// The rest has not been needed yet, and can be fetched.
    FirstLook,
    /// The query or its caller has asked for no more.
    Asked,
    /// No more fit into one answer.
    Ceiling,
}

/// What has been worked out from a table's rows. It cannot be had without learning whether those were all.
#[must_use]
#[derive(Debug, Clone)]
pub struct FromRows<T> {
    result: T,
    shortfall: Option<Shortfall>,
}

impl<T> FromRows<T> {
    pub(super) fn new(result: T, shortfall: Option<Shortfall>) -> Self {
        Self { result, shortfall }
    }

    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> FromRows<U> {
        FromRows { result: change(self.result), shortfall: self.shortfall }
    }

    pub fn open(self) -> (T, Option<Shortfall>) {
        (self.result, self.shortfall)
    }
}
