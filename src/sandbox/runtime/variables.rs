//! Declares variables, and finds the places that paths name.

use std::rc::Rc;

use super::data::{Kind, Place, Type, Typed, Value, convert};
use super::scope::{Env, Scope, Variable};
use super::{Abort, Machine, Outcome, fault, runtime_error, unsupported};
use crate::sandbox::repository::TYPE_POOL;
use crate::sandbox::syntax::{Declaration, Expr, Role, TypeSpec};

/// The name of the table that stands beside a header line.
pub fn body_name(name: &str) -> String {
    format!("{name}[]")
}

pub fn unknown(name: &str) -> Abort {
    Abort::Unsupported(format!("{name} is unknown"))
}

impl Machine {
    pub(super) fn declare(&self, env: &Env, scope: &Scope, declarations: &[Declaration]) -> Outcome<()> {
        for declaration in declarations {
            self.declare_one(env, scope, declaration).map_err(|abort| abort.at(&declaration.spot))?;
        }
        Ok(())
    }

    fn declare_one(&self, env: &Env, scope: &Scope, declaration: &Declaration) -> Outcome<()> {
        let Declaration { name, role, visibility, spec, .. } = declaration;
        let add = |name, declared, place| {
            scope.insert(name, Variable { declared, place, role: *role, visibility, is_supplied: false });
        };

        match role {
            Role::Type => self.declare_type(env, scope, declaration)?,
            // A type that cannot be told before the run gets there is that of the first value.
            Role::FieldSymbol => {
                add(name.clone(), self.resolve(env, spec, *role).unwrap_or_else(|_| Type::any()), None);
            }
            Role::Inline => match standard_type(env, spec).map_or_else(|| self.resolve(env, spec, *role), Ok) {
                Ok(ty) if !ty.is_generic() => add(name.clone(), ty.clone(), Some(Place::new(ty.initial()))),
                _ => add(name.clone(), Type::any(), None),
            },
            Role::Static if std::ptr::eq(scope, &*env.locals) => {
                scope.insert(name.clone(), self.static_variable(env, declaration)?);
            }
            Role::Constant => {
                let value = self.start_value(env, declaration)?;
                add(name.clone(), value.ty.clone(), Some(Place::new(value).read_only()));
            }
            _ => {
                let start = self.start_value(env, declaration)?;
                let mut name = name.clone();
                if declaration.has_header_line {
                    let header = start.rows()?.next().unwrap_or(start.ty.row()?.initial());
                    add(name.clone(), header.ty.clone(), Some(Place::new(header)));
                    name = body_name(&name).into();
                }
                add(name, start.ty.clone(), Some(Place::new(start)));
            }
        }
        Ok(())
    }

    fn declare_type(&self, env: &Env, scope: &Scope, declaration: &Declaration) -> Outcome<()> {
        let Declaration { name, role, spec, .. } = declaration;
        let shown = if &*env.pool.program.name == TYPE_POOL {
            name.to_string()
        } else {
            format!("Type {name} in {}", env.pool.program.name)
        };
        let ty = self.resolve(env, spec, *role)?.renamed(shown);

        declare_enum_members(scope, declaration, &ty);
        scope.types.borrow_mut().insert(name.clone(), ty);
        Ok(())
    }

    /// The variable of a `STATICS`, which the procedure's first call makes and later ones find again.
    fn static_variable(&self, env: &Env, declaration: &Declaration) -> Outcome<Variable> {
        let Declaration { name, role, .. } = declaration;
        let key = format!("{} {name}", declaration.spot.uri());
        if env.pool.statics.variable(&key).is_none() {
            let place = Place::new(self.start_value(env, declaration)?);
            env.pool.statics.insert(key.as_str().into(), Variable::new(place, *role));
        }
        env.pool.statics.variable(&key).ok_or_else(|| unknown(name))
    }

    pub(super) fn start_value(&self, env: &Env, declaration: &Declaration) -> Outcome<Typed> {
        let ty = self.resolve(env, &declaration.spec, declaration.role)?;
        if let TypeSpec::Structure(components) = &declaration.spec {
            let mut fields = Vec::new();
            for component in components {
                let start = self.start_value(env, component)?;
                match component.role {
                    Role::Include => fields.extend(start.value.fields().iter().cloned()),
                    _ => fields.push(start.value),
                }
            }
            return Ok(Typed { ty, value: Value::structure(fields) });
        }

        match &declaration.value {
            Some(value) => self.evaluate_as(env, value, &ty),
            None if ty.is_generic() => Ok(default_for_generic(&ty).initial()),
            None => Ok(ty.initial()),
        }
    }

    pub(super) fn variable(&self, env: &Env, name: &str) -> Outcome<Variable> {
        if name == "SY" || name == "SYST" {
            return Ok(Variable::new(self.sy.clone(), Role::Data));
        }
        match env.variable(name) {
            Some(variable) => Ok(variable),
            None => self.pool(TYPE_POOL)?.globals.variable(name).ok_or_else(|| unknown(name)),
        }
    }

    /// A value that is no variable gets a place of its own.
    pub fn place(&self, env: &Env, expr: &Expr) -> Outcome<Place> {
        match expr {
            Expr::Name(name) => self.variable(env, name)?.assigned(),
            Expr::Field(structure, name) => match &**structure {
                Expr::Name(sy) if &**sy == "SY" && &**name == "REPID" => {
                    Ok(Place::new(Typed::characters(&env.pool.program.name)))
                }
                _ => self.place(env, structure)?.field(name),
            },
            Expr::CurrentRow => env.row.clone().ok_or_else(|| unknown("TABLE_LINE")),
            Expr::Static(class, name) => {
                let class = self.class(&env.pool, class)?;
                let (owner, member) = class.member_with_owner(name, None).ok_or_else(|| unknown(name))?;
                if member.role != Role::Constant {
                    // Only the class that declares the attribute is started, whichever subclass names it.
                    self.start_class(owner)?;
                }
                member.assigned()
            }
            Expr::Attribute(reference, name) => self.attribute(&self.evaluate(env, reference, None)?, name),
            Expr::Dereference(reference) => dereference(&self.evaluate(env, reference, None)?),
            Expr::Body(table) => self.table_place(env, table),
            Expr::Row(table, key) => {
                let table = self.table_place(env, table)?;
                self.search(env, &table, key, false)?.row.ok_or(fault::LINE_NOT_FOUND)
            }
            Expr::Part(whole, offset, length) => {
                let offset = self.optional_number(env, offset.as_deref())?.unwrap_or(0);
                self.place(env, whole)?.window(offset, self.optional_number(env, length.as_deref())?)
            }
            _ => Ok(Place::new(self.evaluate(env, expr, None)?)),
        }
    }

    /// Where a table is meant, a name with a header line stands for the body.
    pub(super) fn table_place(&self, env: &Env, expr: &Expr) -> Outcome<Place> {
        let place = self.place(env, expr)?;
        if !place.ty.is_table()
            && let Expr::Name(name) = expr
            && let Some(body) = env.variable(&body_name(name))
        {
            return body.assigned();
        }
        Ok(place)
    }

    pub(super) fn header_line(&self, env: &Env, table: &Expr) -> Outcome<Place> {
        match table {
            Expr::Name(name) if env.variable(&body_name(name)).is_some() => self.place(env, table),
            _ => unsupported("the table has no header line, and the statement names no work area"),
        }
    }

    pub(super) fn attribute(&self, reference: &Typed, name: &str) -> Outcome<Place> {
        let object = match (&reference.value, &reference.ty.kind) {
            (_, Kind::DataRef(_)) => return dereference(reference)?.field(name),
            (Value::Object(object), _) => object,
            // Only the call of a method raises an exception that can be caught.
            (Value::Null, _) => return runtime_error("OBJECTS_OBJREF_NOT_ASSIGNED", "The reference is initial."),
            _ => return unsupported("it needs a reference"),
        };

        // The debugger, and `REF TO object`, also see what the declared class does not have.
        let declared = match self.static_class(&reference.ty) {
            Ok(class) if class.definition().is_interface => object.attribute(&class.qualified(name)),
            Ok(class) => class.member(name, Some(object)),
            Err(_) => None,
        };
        declared.or_else(|| object.attribute(name)).ok_or_else(|| unknown(name))?.assigned()
    }

    /// The place that a statement writes to. A `DATA( )` that has no type yet takes `ty`.
    pub(super) fn destination(&self, env: &Env, target: &Expr, ty: &Rc<Type>) -> Outcome<Place> {
        if let Some(place) = self.typed_destination(env, target)? {
            return Ok(place);
        }

        let place = Place::new(ty.initial());
        if let Expr::Name(name) = target {
            env.bind(name, Some(place.clone()))?;
        }
        Ok(place)
    }

    /// `None` for a `DATA( )` that has no type yet.
    pub(super) fn typed_destination(&self, env: &Env, target: &Expr) -> Outcome<Option<Place>> {
        let Expr::Name(name) = target else { return self.place(env, target).map(Some) };
        match self.variable(env, name)? {
            Variable { role: Role::Inline, place: None, .. } => Ok(None),
            Variable { role: Role::Constant, .. } => unsupported(format!("{name} is a constant")),
            variable => variable.assigned().map(Some),
        }
    }

    pub(super) fn store(&self, env: &Env, target: &Expr, value: Typed) -> Outcome<()> {
        self.destination(env, target, &value.ty)?.assign(value)
    }

    pub(super) fn assign(&self, env: &Env, target: &Expr, value: &Expr) -> Outcome<()> {
        let Some(place) = self.typed_destination(env, target)? else {
            let value = self.evaluate(env, value, None)?;
            return self.store(env, target, convert(value.clone(), &value.ty)?);
        };

        if self.build_in_target(env, &place, value)? {
            return Ok(());
        }
        place.set(self.evaluate_as(env, value, &place.ty)?.value)
    }
}

pub fn dereference(reference: &Typed) -> Outcome<Place> {
    match &reference.value {
        Value::Reference(target) => Ok(Place::clone(target).pointed_at()),
        Value::Null => runtime_error("DATREF_NOT_ASSIGNED", "The data reference is initial."),
        _ => unsupported("it needs a data reference"),
    }
}

/// The type that `DATA( )` takes from a generic operand, whatever has been passed for it.
fn standard_type(env: &Env, spec: &TypeSpec) -> Option<Rc<Type>> {
    let TypeSpec::Like(Expr::Name(name)) = spec else { return None };
    let generic = env.variable(name).map(|variable| variable.declared).filter(|declared| declared.is_generic())?;
    super::types::built_in(match generic.name.as_str() {
        "C" | "N" | "CLIKE" | "CSEQUENCE" => "STRING",
        "X" | "XSEQUENCE" => "XSTRING",
        "NUMERIC" | "DECFLOAT" => "DECFLOAT34",
        "P" => "P",
        _ => return None,
    })
}

/// The type of a generic parameter that the caller has left out.
fn default_for_generic(generic: &Type) -> Rc<Type> {
    match generic.name.as_str() {
        "TABLE" => Type::table_of(Type::flag()),
        "CSEQUENCE" => Type::string(),
        "XSEQUENCE" | "X" => Type::named("XSTRING", Kind::XString),
        "NUMERIC" | "P" => Type::anonymous(Kind::Packed { length: 8, decimals: 0 }),
        _ => Type::anonymous(Kind::Characters(4)),
    }
}

fn declare_enum_members(scope: &Scope, declaration: &Declaration, ty: &Rc<Type>) {
    let (TypeSpec::Enum { structure, .. }, Kind::Enum(enumeration)) = (&declaration.spec, &ty.kind) else { return };
    let add = |name, value| {
        let constant = Variable::new(Place::new(value), Role::Constant);
        scope.insert(name, Variable { visibility: declaration.visibility, ..constant });
    };

    let members = enumeration.members.iter().cloned();
    if let Some(structure) = structure {
        let (fields, values) = members.map(|(name, value)| ((name, ty.clone()), value)).unzip();
        return add(
            structure.clone(),
            Typed { ty: Type::anonymous(Kind::Structure(fields)), value: Value::structure(values) },
        );
    }
    for (name, value) in members {
        add(name, Typed { ty: ty.clone(), value });
    }
}
