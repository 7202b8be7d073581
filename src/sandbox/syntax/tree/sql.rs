//! ABAP SQL's `SELECT`.

use super::{Expr, Name};

#[derive(Clone)]
pub struct Select {
    pub query: Query,
    /// One work area or table, or a variable for each column. With none, the work area of `TABLES` is meant.
    pub targets: Vec<Expr>,
    pub into_table: bool,
    pub is_appending: bool,
    pub is_corresponding: bool,
}

#[derive(Clone, Default)]
pub struct Query {
    pub is_single: bool,
    pub is_distinct: bool,
    /// Whether some list is not separated by commas, as only the old syntax allows.
    pub lacks_commas: bool,
    pub columns: Vec<Column>,
    pub sources: Vec<Source>,
    pub for_all_entries: Option<Expr>,
    pub filter: Option<Sql>,
    pub group_by: Vec<Sql>,
    pub having: Option<Sql>,
    /// Each with whether it is descending.
    pub order_by: Vec<(Sql, bool)>,
    pub by_primary_key: bool,
    pub up_to: Option<Expr>,
    pub offset: Option<Expr>,
    /// The sandbox buffers no table, so this only decides whether the data preview takes the query.
    pub bypasses_buffer: bool,
}

#[derive(Clone)]
pub enum Column {
    /// `*` or `alias~*`
    All(Option<Name>),
    One(Sql, Option<Name>),
}

#[derive(Clone)]
pub struct Source {
    pub table: Name,
    pub alias: Name,
    /// SQL's words for the join. The first source has none.
    pub join: &'static str,
    pub on: Option<Sql>,
}

#[derive(Clone)]
pub enum Sql {
    /// `field` or `alias~field`. In the old syntax it may turn out to be a host variable.
    Column(Name),
    Host(Expr),
    Arithmetic(Box<Sql>, &'static str, Box<Sql>),
    Function {
        name: Name,
        is_distinct: bool,
        arguments: Vec<Sql>,
    },
    Case {
        branches: Vec<(Sql, Sql)>,
        otherwise: Option<Box<Sql>>,
    },
    Compare(Box<Sql>, &'static str, Box<Sql>),
    Like {
        value: Box<Sql>,
        pattern: Box<Sql>,
        escape: Option<Box<Sql>>,
    },
    InRange(Box<Sql>, Expr),
    InQuery(Box<Sql>, Box<Query>),
    Exists(Box<Query>),
    Subquery(Box<Query>),
    IsNull(Box<Sql>),
    IsInitial(Box<Sql>),
    Not(Box<Sql>),
    /// Conditions joined by `AND` or `OR`.
    Logical(&'static str, Vec<Sql>),
}

impl Query {
    /// Whether `COUNT( * )` is its only column.
    pub fn only_counts(&self) -> bool {
        match &self.columns[..] {
            [Column::One(Sql::Function { name, arguments, .. }, _)] => &**name == "COUNT" && arguments.is_empty(),
            _ => false,
        }
    }

    /// Whether it gives one row whatever the tables hold, and so needs no `ENDSELECT`.
    pub fn gives_one_row(&self) -> bool {
        self.is_single || (self.group_by.is_empty() && self.columns.iter().all(Column::is_aggregate))
    }
}

impl Column {
    fn is_aggregate(&self) -> bool {
        matches!(self, Self::One(Sql::Function { name, .. }, _) if AGGREGATES.contains(&&**name))
    }
}

pub const AGGREGATES: [&str; 5] = ["COUNT", "SUM", "MIN", "MAX", "AVG"];
