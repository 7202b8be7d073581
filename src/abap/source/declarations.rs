//! What one source declares, and where.

mod reader;

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Kind {
    Class,
    Interface,
    /// `CLASS … IMPLEMENTATION`.
    ClassCode,
    Method,
    /// `METHOD … ENDMETHOD`.
    MethodCode,
    /// A form, a function module or a dialog module.
    Routine,
    Event,
    Parameter(Section),
    Data,
    Type,
    Macro,
}

/// The part of a signature that a parameter stands in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Section {
    Importing,
    Exporting,
    Changing,
    Returning,
    Using,
    Tables,
}

#[derive(Debug, Clone, Serialize)]
pub struct Declaration {
    /// In upper case.
    pub name: String,
    pub kind: Kind,
    /// The byte at which the name stands.
    pub offset: usize,
    /// The index of the statement that declares it.
    pub statement: usize,
    /// The index of the class, procedure or structure that it is part of.
    pub owner: Option<usize>,
    /// The bytes that a class or a procedure covers, from its name on.
    pub extent: Range<usize>,
    /// The bytes of `TYPE …`. An inline declaration has none.
    pub typing: Range<usize>,
    /// The last byte of the name that gives it its type, or a class its superclass.
    pub typed_by: Option<usize>,
    #[serde(flatten)]
    pub additions: Additions,
}

/// What a declaration says besides a name and a type.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Additions {
    /// Data with a `VALUE`.
    pub has_start_value: bool,
    /// A parameter in `VALUE( )`.
    pub is_by_value: bool,
    /// A parameter that is `OPTIONAL` or has a `DEFAULT`.
    pub is_optional: bool,
    /// The `PREFERRED PARAMETER`, which gets an argument that has no name.
    pub is_preferred: bool,
    /// A method that is a `REDEFINITION`, and so lists no parameters.
    pub is_redefinition: bool,
}

/// `ALIASES name FOR interface~member`, in upper case.
#[derive(Debug)]
pub struct Alias {
    /// The index of the class or interface that declares it.
    pub owner: usize,
    pub name: String,
    pub interface: String,
    pub member: String,
}

#[derive(Debug, Default)]
pub struct Declarations {
    /// In the order of their statements. A declaration is named by its index here.
    pub all: Vec<Declaration>,
    pub aliases: Vec<Alias>,
    /// All indexes, ordered by their owners.
    by_owner: Vec<usize>,
    /// The indexes of the classes and procedures.
    with_extent: Vec<usize>,
    /// The keywords that something other than a component is named after.
    keyword_names: FxHashSet<String>,
}

impl Declarations {
    pub fn has_keyword_as_name(&self, keyword: &str) -> bool {
        self.keyword_names.contains(keyword)
    }

    /// The indexes of what `owner` holds. With `None`, of what stands at the top.
    pub fn members(&self, owner: Option<usize>) -> impl Iterator<Item = usize> + use<'_> {
        // The top level comes first, and is asked for in every source of a scope.
        let first = owner.map_or(0, |_| self.by_owner.partition_point(|index| self.all[*index].owner < owner));
        self.by_owner[first..].iter().copied().take_while(move |index| self.all[*index].owner == owner)
    }

    /// The index of the innermost class or procedure around this byte.
    pub fn around(&self, offset: usize) -> Option<usize> {
        let begun = self.with_extent.partition_point(|index| self.all[*index].extent.start <= offset);
        let last_begun = self.with_extent[..begun].last().copied();
        let mut outwards = std::iter::successors(last_begun, |inner| self.all[*inner].owner);
        outwards.find(|index| self.all[*index].extent.contains(&offset))
    }

    /// The indexes of what a statement declares.
    pub fn in_statement(&self, statement: usize) -> Range<usize> {
        let first = self.all.partition_point(|declaration| declaration.statement < statement);
        first..self.all.partition_point(|declaration| declaration.statement <= statement)
    }
}

impl Section {
    const ALL: [Self; 6] =
        [Self::Importing, Self::Exporting, Self::Changing, Self::Returning, Self::Using, Self::Tables];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Importing => "IMPORTING",
            Self::Exporting => "EXPORTING",
            Self::Changing => "CHANGING",
            Self::Returning => "RETURNING",
            Self::Using => "USING",
            Self::Tables => "TABLES",
        }
    }
}

impl Display for Section {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(self.keyword())
    }
}
