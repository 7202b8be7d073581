//! Finds the types of declarations and expressions without running anything, as ABAP's compiler does.

use std::rc::Rc;

use super::data::number::Calculation;
use super::data::{Enumeration, Include, Key, KeyField, Kind, Place, TableType, Type, Typed};
use super::scope::Env;
use super::variables::{body_name, unknown};
use super::{Machine, OUTSIDE_SUBSET, Outcome, unsupported};
use crate::sandbox::dictionary::{self, Definition, Elementary};
use crate::sandbox::repository::TYPE_POOL;
use crate::sandbox::syntax::*;

const MAX_LENGTH: i64 = 262_143;
/// Types that nest in each other could otherwise ask for any amount of memory.
const MAX_STRUCTURE_BYTES: usize = 16 << 20;
const GENERIC: [&str; 9] = ["ANY", "DATA", "SIMPLE", "CLIKE", "CSEQUENCE", "XSEQUENCE", "NUMERIC", "DECFLOAT", "TABLE"];

/// The types that need no declaration. `c`, `n`, `x` and `p` have their standard lengths here.
pub fn built_in(name: &str) -> Option<Rc<Type>> {
    let kind = match name {
        "I" => return Some(Type::integer()),
        "STRING" => return Some(Type::string()),
        "INT8" => Kind::Integer(8),
        "F" => Kind::Float,
        "DECFLOAT16" => Kind::Decfloat(16),
        "DECFLOAT34" => Kind::Decfloat(34),
        "D" => Kind::Date,
        "T" => Kind::Time,
        "XSTRING" => Kind::XString,
        "C" => Kind::Characters(1),
        "N" => Kind::Digits(1),
        "X" => Kind::Bytes(1),
        "P" => Kind::Packed { length: 8, decimals: 0 },
        "SY" => return of_dictionary("SYST"),
        _ => return GENERIC.contains(&name).then(|| Type::named(name, Kind::Any)),
    };
    Some(Type::named(name, kind))
}

pub fn of_dictionary(name: &str) -> Option<Rc<Type>> {
    let kind = match dictionary::definition(name)? {
        Definition::Element(elementary) => of_elementary(elementary),
        Definition::Structure(fields) => {
            let field = |field: &dictionary::Field| Some((field.name.as_str().into(), of_dictionary(&field.element)?));
            Kind::Structure(fields.iter().map(field).collect::<Option<_>>()?)
        }
        Definition::TableType(row) => Type::table_of(built_in(row).or_else(|| of_dictionary(row))?).kind.clone(),
    };

    let has_alpha_exit = dictionary::has_alpha_exit(name);
    Some(Rc::new(Type { name: name.into(), kind, includes: Vec::new(), has_alpha_exit }))
}

fn of_elementary(Elementary { data_type, length, decimals }: Elementary) -> Kind {
    use dictionary::DataType::*;
    match data_type {
        Char | Clnt | Cuky | Unit | Lang => Kind::Characters(length),
        Numc => Kind::Digits(length),
        Dats => Kind::Date,
        Tims => Kind::Time,
        Int1 => Kind::Integer(1),
        Int2 => Kind::Integer(2),
        Int4 => Kind::Integer(4),
        Dec | Curr | Quan => Kind::Packed { length: length / 2 + 1, decimals },
        Fltp => Kind::Float,
        Raw => Kind::Bytes(length),
        Strg => Kind::String,
    }
}

fn object_ref(env: &Env, class: &Name) -> Rc<Type> {
    Type::named(class, Kind::ObjectRef { program: env.pool.program.name.clone(), class: class.clone() })
}

fn range_of(bound: Rc<Type>) -> Rc<Type> {
    let text = |length| Type::anonymous(Kind::Characters(length));
    let fields = [("SIGN", text(1)), ("OPTION", text(2)), ("LOW", bound.clone()), ("HIGH", bound)];
    Type::table_of(Type::anonymous(Kind::Structure(fields.map(|(name, ty)| (name.into(), ty)).into())))
}

/// With no length, `c`, `n`, `p` and `x` are generic in a field symbol and in any parameter but a returning one.
fn is_generic_in(role: Role, name: &str) -> bool {
    let is_complete =
        matches!(role, Role::Type | Role::Data | Role::Inline | Role::Static | Role::Constant | Role::Returning);
    !is_complete && matches!(name, "C" | "N" | "P" | "X")
}

impl Machine {
    /// The type that a declaration with this role writes as `spec`.
    pub(super) fn resolve(&self, env: &Env, spec: &TypeSpec, role: Role) -> Outcome<Rc<Type>> {
        let inner = |spec: &TypeSpec| self.resolve(env, spec, Role::Data);
        let kind = match spec {
            TypeSpec::Named { name, length: None, decimals: None } => {
                if is_generic_in(role, name) {
                    return Ok(Type::named(name, Kind::Any));
                }
                return self.named_type(env, name);
            }
            TypeSpec::Named { name, length, decimals } => {
                self.sized_kind(env, name, length.as_ref(), decimals.as_ref())?
            }
            // Before ABAP Objects, `LIKE` also named types of the dictionary.
            TypeSpec::Like(expr) => return self.type_of(env, expr).or_else(|abort| dictionary_path(expr).ok_or(abort)),
            TypeSpec::LineOf(table) => return inner(table)?.row(),
            TypeSpec::Table(table) => Kind::Table(table_type(inner(&table.row)?, &table.keys)?),
            TypeSpec::RangeOf(bound) => return Ok(range_of(inner(bound)?)),
            TypeSpec::RefTo(target) => match (&**target, inner(target)) {
                (TypeSpec::Named { name, .. }, Err(_)) => return Ok(object_ref(env, name)),
                (_, target) => Kind::DataRef(target?),
            },
            TypeSpec::Structure(components) => return self.structure_type(env, components),
            TypeSpec::Enum { base, members, .. } => Kind::Enum(self.enumeration(env, inner(base)?, members)?),
            TypeSpec::Parameter(call, name) => return self.parameter_type(env, call, |formal| formal.name == *name),
            TypeSpec::GroupKey(grouping) => return self.group_key_type(env, grouping),
            TypeSpec::Selected(query, column) => return self.selected_type(env, query, *column),
            TypeSpec::Unsupported => return unsupported(OUTSIDE_SUBSET),
        };
        Ok(Type::anonymous(kind))
    }

    /// `c`, `n`, `x` or `p` with a length or decimals.
    fn sized_kind(&self, env: &Env, name: &str, length: Option<&Expr>, decimals: Option<&Expr>) -> Outcome<Kind> {
        let decimals = self.optional_number(env, decimals)?;
        Ok(match (name, self.optional_number(env, length)?, decimals) {
            ("C", Some(length @ 1..=MAX_LENGTH), None) => Kind::Characters(length as usize),
            ("N", Some(length @ 1..=MAX_LENGTH), None) => Kind::Digits(length as usize),
            ("X", Some(length @ 1..=MAX_LENGTH), None) => Kind::Bytes(length as usize),
            ("P", length @ (None | Some(1..=16)), None | Some(0..=14)) => {
                Kind::Packed { length: length.unwrap_or(8) as usize, decimals: decimals.unwrap_or(0) }
            }
            _ => return unsupported(format!("the type {name} cannot have this length")),
        })
    }

    fn structure_type(&self, env: &Env, components: &[Declaration]) -> Outcome<Rc<Type>> {
        let (mut fields, mut includes) = (Vec::new(), Vec::new());
        for component in components {
            let ty = self.resolve(env, &component.spec, Role::Data).map_err(|abort| abort.at(&component.spot))?;
            match component.role {
                Role::Include => {
                    let first = fields.len();
                    fields.extend(ty.fields().iter().cloned());
                    includes.extend(
                        ty.includes.iter().map(|inner| Include { first: first + inner.first, ..inner.clone() }),
                    );
                    includes.push(Include { name: component.name.clone(), first, ty });
                }
                _ => fields.push((component.name.clone(), ty)),
            }
        }

        let ty = Rc::new(Type { name: String::new(), kind: Kind::Structure(fields), includes, has_alpha_exit: false });
        if ty.layout().0 > MAX_STRUCTURE_BYTES {
            return unsupported("the structure is larger than 16 MiB");
        }
        Ok(ty)
    }

    fn enumeration(&self, env: &Env, base: Rc<Type>, declared: &[Declaration]) -> Outcome<Enumeration> {
        let are_counted = declared.iter().all(|member| member.value.is_none());
        let mut members = Vec::new();
        for (index, member) in declared.iter().enumerate() {
            let value = match &member.value {
                Some(value) => self.evaluate_as(env, value, &base)?,
                None if are_counted && index > 0 => super::data::convert(Typed::count(index), &base)?,
                None => base.initial(),
            };
            members.push((member.name.clone(), value.value));
        }
        Ok(Enumeration { base, members })
    }

    pub(super) fn group_key_type(&self, env: &Env, grouping: &Grouping) -> Outcome<Rc<Type>> {
        let mut fields = Vec::new();
        for (name, part) in &grouping.key {
            let ty = if let GroupPart::Value(value) = part { self.type_of(env, value)? } else { Type::integer() };
            let Some(name) = name else { return Ok(ty) };
            fields.push((name.clone(), ty));
        }
        Ok(Type::anonymous(Kind::Structure(fields)))
    }

    pub(super) fn named_type(&self, env: &Env, name: &str) -> Outcome<Rc<Type>> {
        if let Some((structure, component)) = name.rsplit_once('-') {
            return self.named_type(env, structure)?.component(component);
        }

        let found = match name.split_once("=>") {
            Some((class, name)) => {
                let class = self.class(&env.pool, class)?;
                class.named_type(name).or_else(|| Some(class.member(name, None)?.declared))
            }
            None => (env.locals.named_type(name))
                .or_else(|| env.class.as_ref()?.named_type(name))
                .or_else(|| env.pool.globals.named_type(name))
                .or_else(|| built_in(name))
                .or_else(|| self.pool(TYPE_POOL).ok()?.globals.named_type(name))
                .or_else(|| of_dictionary(name)),
        };

        found.map_or_else(|| unsupported(format!("the sandbox does not know the type {name}")), Ok)
    }

    pub(super) fn type_of(&self, env: &Env, expr: &Expr) -> Outcome<Rc<Type>> {
        Ok(match expr {
            Expr::Name(name) => {
                let variable = self.variable(env, name)?;
                variable.place.map_or(variable.declared, |place| place.ty)
            }
            Expr::Body(table) => match &**table {
                Expr::Name(name) if let Some(body) = env.variable(&body_name(name)) => body.assigned()?.ty,
                _ => self.type_of(env, table)?,
            },
            Expr::Static(class, name) => {
                self.class(&env.pool, class)?.member(name, None).ok_or_else(|| unknown(name))?.declared
            }
            Expr::Field(structure, name) => self.type_of(env, structure)?.component(name)?,
            Expr::Attribute(reference, name) => {
                let reference = self.type_of(env, reference)?;
                match &reference.kind {
                    Kind::DataRef(target) => target.field(name)?.1,
                    _ => self.static_class(&reference)?.member(name, None).ok_or_else(|| unknown(name))?.declared,
                }
            }
            Expr::Dereference(reference) => match &self.type_of(env, reference)?.kind {
                Kind::DataRef(target) => target.clone(),
                _ => return unsupported("it needs a data reference"),
            },
            Expr::Row(table, _) => self.resolve(env, &TypeSpec::row_of(table), Role::Data)?,
            Expr::Part(whole, offset, length) => self.part_type(env, whole, offset.as_deref(), length.as_deref())?,
            Expr::Concat(_) | Expr::Template(_) => Type::string(),
            Expr::Arithmetic(..) => self.calculation_type(env, expr)?,
            Expr::Call(call) if self.numeric_function(env, call).is_some() => self.calculation_type(env, expr)?,
            Expr::Call(call) => match self.built_in_function(env, call) {
                Some(function) => function.result_type(),
                None => self.parameter_type(env, call, |formal| formal.role == Role::Returning)?,
            },
            Expr::Bits(operand, ..) | Expr::BitNot(operand) => self.type_of(env, operand)?,
            Expr::Constructor(constructor) => self.constructed_type(env, constructor)?,
            Expr::Let(lets, result) => self.type_of(&self.with_typed_helpers(env, lets)?, result)?,
            Expr::Integer(_) | Expr::LongNumber(_) | Expr::Text(_) | Expr::String(_) => {
                self.evaluate(env, expr, None)?.ty
            }
            _ => return unsupported("its type cannot be derived"),
        })
    }

    /// The type of `whole+offset(length)`. Unless the numbers are literals, the whole's type stands in for it.
    fn part_type(&self, env: &Env, whole: &Expr, offset: Option<&Expr>, length: Option<&Expr>) -> Outcome<Rc<Type>> {
        let whole = self.type_of(env, whole)?;
        let literal = |expr| if let Some(&Expr::Integer(number)) = expr { Some(i64::from(number)) } else { None };
        let is_known = literal(length).is_some() || (length.is_none() && literal(offset).is_some());
        if !is_known || !whole.is_flat() {
            return Ok(whole);
        }
        Ok(Place::new(whole.initial()).window(literal(offset).unwrap_or(0), literal(length))?.ty)
    }

    fn calculation_type(&self, env: &Env, expr: &Expr) -> Outcome<Rc<Type>> {
        let mut types = Vec::new();
        let least =
            self.visit_operands(env, expr, &mut |operand| self.type_of(env, operand).map(|ty| types.push(ty)))?;

        if types.iter().any(|ty| ty.is_generic()) {
            return Ok(Type::any());
        }
        let calculation = types.iter().map(|ty| Calculation::of(ty)).fold(least, Calculation::max);
        Ok(super::calculate::type_of_sole_operand(expr, &types).unwrap_or_else(|| calculation.inline_type()))
    }

    /// Gives the helpers initial values, which is enough to tell types.
    fn with_typed_helpers(&self, env: &Env, helpers: &[(Name, Expr)]) -> Outcome<Env> {
        let mut env = env.clone();
        for (name, value) in helpers {
            env = env.with_helper(name, Place::new(self.type_of(&env, value)?.initial()));
        }
        Ok(env)
    }

    /// The type that is written, or else the one that `#` takes from the operands.
    pub(super) fn constructed_type(&self, env: &Env, constructor: &Constructor) -> Outcome<Rc<Type>> {
        let is_reference = matches!(
            constructor.form,
            Form::New(_) | Form::Cast(_) | Form::Ref(_) | Form::Lookup { by_reference: true, .. }
        );
        match constructor.spec.clone().map(TypeSpec::from) {
            Some(spec) if is_reference => return self.resolve(env, &TypeSpec::RefTo(spec.into()), Role::Data),
            Some(spec) => return self.resolve(env, &spec, Role::Data),
            None => {}
        }

        let env = &self.with_typed_helpers(env, &constructor.lets)?;
        let operand = match &constructor.form {
            Form::Ref(operand) | Form::Conv(operand) | Form::Exact(operand) | Form::Lookup { row: operand, .. } => {
                operand
            }
            Form::Cond { branches, .. } if !branches.is_empty() => &branches[0].1,
            Form::Reduce { start, .. } => &start[0].1,
            Form::Filter { rows, .. } => &rows.table,
            Form::Corresponding { base: Some(base), .. } | Form::Value(Contents { base: Some(base), .. }) => base,
            Form::Value(Contents { items, .. }) if let [Item::Whole(row)] = &items[..] => row,
            _ => return unsupported("no type can be derived for #"),
        };

        let ty = self.type_of(env, operand)?;
        Ok(if is_reference { Type::anonymous(Kind::DataRef(ty)) } else { ty })
    }
}

fn dictionary_path(expr: &Expr) -> Option<Rc<Type>> {
    match expr {
        Expr::Name(name) => of_dictionary(name),
        Expr::Field(structure, name) => Some(dictionary_path(structure)?.field(name).ok()?.1),
        _ => None,
    }
}

fn table_type(row: Rc<Type>, specs: &[KeySpec]) -> Outcome<TableType> {
    let mut keys = Vec::new();
    for KeySpec { name, access, is_unique, fields } in specs {
        let fields = match fields {
            Some(names) => {
                let written_out = names.iter().flat_map(|name| match row.include(name) {
                    Some(include) => include.ty.fields().iter().map(|(name, _)| name).collect(),
                    None => vec![name],
                });
                written_out.map(|name| KeyField::named(&row, name)).collect::<Outcome<_>>()?
            }
            None => row.default_key(),
        };
        keys.push(Key { name: name.clone(), access: *access, is_unique: *is_unique, fields });
    }
    Ok(TableType { row, keys })
}
