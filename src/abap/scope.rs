//! What a name means, as far as the sources of one object can tell.

mod role;

use role::{Role, role};

use super::names::{Name, Part, interface_of, without_interface};
use super::path::{ME, RESULT};
use super::source::SourceModel;
use super::source::declarations::{Declaration, Kind, Section};

/// How many types or superclasses are followed. In broken code they can form a ring.
const MAX_STEPS: usize = 12;

/// A declaration, by the index of its unit and its index there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Id {
    pub unit: usize,
    pub index: usize,
}

/// What a name stands for.
#[derive(Debug, Clone, PartialEq)]
pub enum Meaning {
    Declared(Id),
    /// It is reached through something that the object does not declare, such as `BSID-SHKZG`.
    Foreign(Vec<String>),
    Unknown,
}

/// The fields of a structure, or of a table's rows.
pub enum Components {
    Declared(Vec<String>),
    /// Those of the dictionary's structure of this name.
    InDictionary(String),
}

/// The sources that can see each other's declarations. Each is called a unit.
pub struct Scope<'a> {
    pub units: Vec<&'a SourceModel>,
}

impl<'a> Scope<'a> {
    pub fn get(&self, id: Id) -> &'a Declaration {
        &self.units[id.unit].declarations.all[id.index]
    }

    pub fn owner(&self, id: Id) -> Option<Id> {
        Some(Id { index: self.get(id).owner?, ..id })
    }

    pub fn members(&self, owner: Id) -> impl Iterator<Item = Id> + use<'a> {
        self.units[owner.unit].declarations.members(Some(owner.index)).map(move |index| Id { index, ..owner })
    }

    /// What stands at the top of any unit.
    pub fn globals(&self) -> impl Iterator<Item = Id> + use<'_, 'a> {
        let tops = self.units.iter().enumerate();
        tops.flat_map(|(unit, top)| top.declarations.members(None).map(move |index| Id { unit, index }))
    }

    pub fn global(&self, name: &str, kinds: &[Kind]) -> Option<Id> {
        self.globals().find(|id| self.get(*id).name == name && kinds.contains(&self.get(*id).kind))
    }

    /// The code of a method that has been declared, unless it is abstract or an interface's.
    pub fn code_of(&self, method: Id) -> Option<Id> {
        self.code_in(self.owner(method)?, &self.get(method).name)
    }

    fn code_in(&self, class: Id, method: &str) -> Option<Id> {
        let code = self.global(&self.get(class).name, &[Kind::ClassCode])?;
        self.members(code).find(|id| self.get(*id).name == method)
    }

    /// The meaning of the name at this byte of a unit.
    pub fn meaning(&self, unit: usize, offset: usize) -> Meaning {
        self.resolve(unit, offset, MAX_STEPS)
    }

    /// The variable or constant that this word means at a byte of a unit.
    pub fn variable(&self, unit: usize, offset: usize, word: &str) -> Option<Id> {
        let part = Part { word: word.into(), span: offset..offset, is_call: false, is_of_interface: false };
        match self.visible(unit, &part, self.class_at(unit, offset), false, MAX_STEPS) {
            Meaning::Declared(id) if matches!(self.get(id).kind, Kind::Data | Kind::Parameter(_)) => Some(id),
            _ => None,
        }
    }

    /// The structure, class or foreign type that a declaration comes down to, through tables and references.
    pub fn type_of(&self, id: Id) -> Meaning {
        self.type_within(id, MAX_STEPS)
    }

    /// For the variable that this word means at a byte of a unit.
    pub fn components(&self, unit: usize, offset: usize, word: &str) -> Option<Components> {
        match self.type_of(self.variable(unit, offset, word)?) {
            Meaning::Declared(id) if matches!(self.get(id).kind, Kind::Data | Kind::Type) => {
                Some(Components::Declared(self.members(id).map(|field| self.get(field).name.clone()).collect()))
            }
            Meaning::Foreign(mut path) if path.len() == 1 => path.pop().map(Components::InDictionary),
            _ => None,
        }
    }

    /// Follows the names of types, at most `steps` times.
    fn type_within(&self, id: Id, steps: usize) -> Meaning {
        if steps == 0 {
            return Meaning::Unknown;
        }

        let declaration = self.get(id);
        let next = match (declaration.kind, declaration.typed_by) {
            (Kind::Class | Kind::Interface, _) => return Meaning::Declared(id),
            (Kind::Method, _) => {
                let result = self.members(id).find(|id| self.get(*id).kind == Kind::Parameter(Section::Returning));
                result.map_or(Meaning::Unknown, Meaning::Declared)
            }
            (_, Some(offset)) => self.resolve(id.unit, offset, steps - 1),
            (_, None) => return Meaning::Declared(id),
        };
        match next {
            Meaning::Declared(next) => self.type_within(next, steps - 1),
            other => other,
        }
    }

    fn resolve(&self, unit: usize, offset: usize, steps: usize) -> Meaning {
        if steps == 0 {
            return Meaning::Unknown;
        }

        let source = self.units[unit];
        let Some(name) = source.name_at(offset) else { return Meaning::Unknown };
        if let Some(index) = source.declared_at(name.last().span.start)
            && !matches!(source.declarations.all[index].kind, Kind::MethodCode | Kind::ClassCode)
        {
            return Meaning::Declared(Id { unit, index });
        }

        let mut meaning = self.first_part(unit, &name, steps);
        for (before, part) in name.parts.iter().zip(&name.parts[1..]) {
            meaning = self.next_part(meaning, before, part, steps);
        }
        meaning
    }

    /// What `part` means after the part `before`, whose own meaning is given.
    fn next_part(&self, meaning: Meaning, before: &Part, part: &Part, steps: usize) -> Meaning {
        let holder = match meaning {
            Meaning::Declared(id) => self.type_within(id, steps - 1),
            other => other,
        };
        match holder {
            Meaning::Declared(holder) => match self.member(holder, &part.word, steps) {
                // In `object->interface~member`, the interface is no member.
                Meaning::Unknown if !part.is_call => self.interface(&part.word),
                member => member,
            },
            Meaning::Foreign(mut path) if !before.is_call => {
                path.push(part.word.clone());
                Meaning::Foreign(path)
            }
            _ => Meaning::Unknown,
        }
    }

    fn interface(&self, name: &str) -> Meaning {
        self.global(name, &[Kind::Interface]).map_or(Meaning::Unknown, Meaning::Declared)
    }

    /// Also looks in a class's superclasses.
    pub fn member(&self, holder: Id, name: &str, steps: usize) -> Meaning {
        if let Some(member) = self.own_member(holder, name) {
            return Meaning::Declared(member);
        }
        match self.superclass(holder, steps) {
            Some(superclass) => self.member(superclass, name, steps - 1),
            None => Meaning::Unknown,
        }
    }

    /// An alias leads to the member of the interface.
    fn own_member(&self, holder: Id, name: &str) -> Option<Id> {
        let named = |holder, name: &str| self.members(holder).find(|id| self.get(*id).name == name);
        let mut aliases = self.units[holder.unit].declarations.aliases.iter();

        match aliases.find(|alias| alias.owner == holder.index && alias.name == name) {
            Some(alias) => named(self.global(&alias.interface, &[Kind::Interface])?, &alias.member),
            None => named(holder, name),
        }
    }

    fn superclass(&self, class: Id, steps: usize) -> Option<Id> {
        let declaration = self.get(class);
        if declaration.kind != Kind::Class || steps == 0 {
            return None;
        }
        let offset = declaration.typed_by?;
        self.global(&self.units[class.unit].name_at(offset)?.last().word, &[Kind::Class])
    }

    /// The definition of the class in whose definition or code this byte stands.
    pub fn class_at(&self, unit: usize, offset: usize) -> Option<Id> {
        let mut block = Id { unit, index: self.units[unit].declarations.around(offset)? };
        block = self.owner(block).unwrap_or(block);
        self.global(&self.get(block).name, &[Kind::Class, Kind::Interface])
    }

    /// The code that `interface~method` names in the class around this byte.
    pub fn own_code(&self, unit: usize, name: &Name) -> Option<Id> {
        let (interface, method) = match &name.parts[..] {
            [interface, method] => (interface, method),
            [me, interface, method] if me.word == ME => (interface, method),
            _ => return None,
        };
        if !method.is_of_interface {
            return None;
        }
        let class = self.class_at(unit, method.span.start)?;
        self.code_in(class, &format!("{}~{}", interface.word, method.word))
    }

    /// The declaration that has the parameters of a method's code.
    pub fn signature(&self, code: Id) -> Option<Id> {
        let method = without_interface(&self.get(code).name);
        let mut holder = match interface_of(&self.get(code).name) {
            Some(interface) => self.global(interface, &[Kind::Interface]),
            None => self.class_at(code.unit, self.get(code).offset),
        };

        // A redefinition lists no parameters, so the first declaration counts.
        let mut first = None;
        for _ in 0..MAX_STEPS {
            let Some(class) = holder else { break };
            first = self.own_member(class, method).or(first);
            holder = self.superclass(class, MAX_STEPS);
        }
        first
    }

    /// What the first word of a name means, which may depend on the words around it.
    fn first_part(&self, unit: usize, name: &Name, steps: usize) -> Meaning {
        let first = &name.parts[0];
        let class = self.class_at(unit, first.span.start);
        match &*first.word {
            RESULT => return Meaning::Unknown,
            ME => return class.map_or(Meaning::Unknown, Meaning::Declared),
            "SUPER" => {
                let superclass = class.and_then(|class| self.superclass(class, steps));
                return superclass.map_or(Meaning::Unknown, Meaning::Declared);
            }
            _ => {}
        }

        let Some(statement) = self.units[unit].statement_around(first.span.start) else { return Meaning::Unknown };
        let tokens = statement.tokens();
        let at = tokens.partition_point(|token| token.end() <= first.span.start);
        match role(&tokens, at) {
            Role::PartOf(holder) => {
                let holder = self.resolve(unit, holder, steps - 1);
                self.named_in(holder, &first.word, steps)
            }
            Role::Unknown => Meaning::Unknown,
            role => self.visible(unit, first, class, role == Role::Type, steps),
        }
    }

    /// What `name =` means in the brackets after a method, a class, a type or a table.
    fn named_in(&self, holder: Meaning, name: &str, steps: usize) -> Meaning {
        let Meaning::Declared(id) = holder else { return Meaning::Unknown };
        let holder = match self.get(id).kind {
            Kind::Method | Kind::Event => holder,
            Kind::Class => self.member(id, "CONSTRUCTOR", steps),
            _ => self.type_within(id, steps - 1),
        };
        match holder {
            Meaning::Declared(holder) => self.member(holder, name, steps),
            _ => Meaning::Unknown,
        }
    }

    /// Looks from the inside out: locals, parameters, the class, and the top.
    fn visible(&self, unit: usize, part: &Part, class: Option<Id>, is_type: bool, steps: usize) -> Meaning {
        let block = self.units[unit].declarations.around(part.span.start).map(|index| Id { unit, index });
        let mut holders: Vec<Id> = block.into_iter().collect();
        holders.extend(block.filter(|id| self.get(*id).kind == Kind::MethodCode).and_then(|id| self.signature(id)));

        let mut class = class;
        for _ in 0..steps {
            let Some(next) = class else { break };
            holders.push(next);
            class = self.superclass(next, steps);
        }

        let mut candidates = holders.into_iter().flat_map(|holder| self.members(holder)).chain(self.globals());
        let found = candidates.find(|id| can_be_meant(self.get(*id), part, is_type));
        found.map_or_else(|| Meaning::Foreign(vec![part.word.clone()]), Meaning::Declared)
    }
}

/// Types, procedures and data may share a name, so the way in which the name is used has to fit too.
fn can_be_meant(declaration: &Declaration, part: &Part, is_type: bool) -> bool {
    if declaration.name != part.word {
        return false;
    }
    match declaration.kind {
        Kind::ClassCode | Kind::MethodCode => false,
        Kind::Class | Kind::Interface => true,
        Kind::Type => is_type,
        Kind::Data | Kind::Parameter(_) => !is_type && !part.is_call,
        Kind::Method | Kind::Routine | Kind::Event | Kind::Macro => !is_type,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `‹n›` stands before a declaration, and `«n»` before a name that means it. `«-»` means nothing that is here.
    const MARKED: &str = "REPORT z.
TYPES: BEGIN OF ‹1›ty_row, ‹2›id TYPE i, ‹3›value TYPE bsid-shkzg, END OF ty_row,
       ty_rows TYPE SORTED TABLE OF «1»ty_row WITH UNIQUE KEY id.
DATA: ‹4›id TYPE i, ‹5›ty_row TYPE i.
INTERFACE lif. METHODS ‹6›price IMPORTING ‹7›!iv_id TYPE i DEFAULT c_one ‹8›iv_any TYPE any OPTIONAL. ENDINTERFACE.
CLASS base DEFINITION. PUBLIC SECTION.
  METHODS ‹9›rows IMPORTING ‹10›id TYPE i RETURNING VALUE(‹11›result) TYPE ty_rows.
  METHODS constructor IMPORTING ‹12›id TYPE i.
  DATA ‹13›mo_next TYPE REF TO base.
ENDCLASS.
CLASS ‹14›child DEFINITION INHERITING FROM base. PUBLIC SECTION.
  INTERFACES lif. METHODS rows REDEFINITION.
ENDCLASS.
CLASS child IMPLEMENTATION.
  METHOD lif~«6»price.
    DATA(‹15›lo) = NEW «14»child( «12»id = «7»iv_id + «8»iv_any ).
    LOOP AT «15»lo->«13»mo_next->«9»rows( «10»id = «4»id ) ASSIGNING FIELD-SYMBOL(<unused>). ENDLOOP.
    DATA(lt) = me->mo_next->rows( 1 ).
    LOOP AT lt INTO DATA(ls) WHERE «2»id = «4»id.
      «5»ty_row = ls-«3»value + lt[ «2»id = 1 ]-«2»id + strlen( |{ ls-«2»id }| ).
    ENDLOOP.
    IF ( «4»id = 1 ). lo->lif~«6»price( «7»iv_id = 1 ). ENDIF.
    zcl_other=>run( «-»id = COND #( WHEN «4»id = 1 THEN 2 ) ).
    CALL FUNCTION 'Z' EXPORTING «-»id = 1.
  ENDMETHOD.
  METHOD rows.
    «11»result = super->«9»rows( «10»id ).
    APPEND VALUE «1»ty_row( «2»id = «10»id ) TO «11»result.
  ENDMETHOD.
ENDCLASS.
FORM ‹16›add USING ‹17›id p_b. «17»id = 1. PERFORM «16»add USING «17»id 2. ENDFORM.";

    #[test]
    fn each_name_leads_to_its_own_declaration() {
        let (mut text, mut declared, mut used) = (String::new(), Vec::new(), Vec::new());
        for (index, piece) in MARKED.split_inclusive(['‹', '›', '«', '»']).enumerate() {
            let offset = text.len();
            let mark = if index % 2 == 1 { piece.strip_suffix(['›', '»']) } else { None };
            match mark {
                Some(mark) if piece.ends_with('›') => declared.push((mark, offset)),
                Some(mark) => used.push((mark, offset)),
                None => text += piece.trim_end_matches(['‹', '«']),
            }
        }
        let model = SourceModel::parse(text.clone());
        let scope = Scope { units: vec![&model] };
        assert!(used.len() > 30);
        for (mark, offset) in used {
            let found = match scope.meaning(0, offset) {
                Meaning::Declared(id) => declared.iter().find(|(_, at)| scope.get(id).offset.abs_diff(*at) <= 1),
                _ => Some(&("-", 0)),
            };
            assert_eq!(found.map(|(mark, _)| *mark), Some(mark), "{}", &text[offset..(offset + 20).min(text.len())]);
        }
        let Meaning::Declared(value) = scope.meaning(0, text.find("value +").unwrap()) else { panic!() };
        assert_eq!(scope.type_of(value), Meaning::Foreign(vec!["BSID".into(), "SHKZG".into()]));
    }
}
