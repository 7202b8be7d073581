//! Finds the types of declarations and expressions without running anything, as ABAP's compiler does.

use std::rc::Rc;

use super::scope::{Class, Env};
use super::value::{Kind, Type, Typed, Value};
use super::{Machine, OUTSIDE_SUBSET, Outcome, convert, unsupported};
use crate::sandbox::syntax::{Call, Declaration, Expr, Role, TypeSpec};

const MAX_LENGTH: usize = 65_535;

impl Machine {
    pub(super) fn start_value(&self, env: &Env, declaration: &Declaration) -> Outcome<Typed> {
        let ty = self.resolve(env, &declaration.spec, declaration.role)?;
        if let (TypeSpec::Structure(fields), Kind::Structure(types)) = (&declaration.spec, &ty.kind) {
            let start = |(field, (_, ty)): (&Declaration, &(String, Rc<Type>))| {
                Ok(convert(self.start_value(env, field)?, ty)?.value)
            };
            let value = Value::Parts(Rc::new(fields.iter().zip(types).map(start).collect::<Outcome<_>>()?));
            return Ok(Typed { ty, value });
        }
        match &declaration.value {
            Some(value) => convert(self.evaluate(env, value, Some(&ty))?, &ty),
            None => Ok(ty.initial()),
        }
    }

    pub(super) fn resolve(&self, env: &Env, spec: &TypeSpec, role: Role) -> Outcome<Rc<Type>> {
        let inner = |spec: &TypeSpec| self.resolve(env, spec, role);
        let kind = match spec {
            TypeSpec::Named { name, length, decimals } => {
                let may_be_generic = !matches!(role, Role::Type | Role::Data | Role::ClassData | Role::Constant);
                match (name.as_str(), *length) {
                    ("C" | "N" | "P", None) if may_be_generic => Kind::Any,
                    ("C", None | Some(1..=MAX_LENGTH)) => Kind::Characters(length.unwrap_or(1)),
                    ("N", None | Some(1..=MAX_LENGTH)) => Kind::Digits(length.unwrap_or(1)),
                    ("P", None | Some(1..=16)) if *decimals <= Some(14) => {
                        Kind::Packed { length: length.unwrap_or(8), decimals: decimals.unwrap_or(0) }
                    }
                    _ => return self.named_type(env, name),
                }
            }
            TypeSpec::Like(expr) => return self.type_of(env, expr),
            TypeSpec::LineOf(table) => return inner(table)?.row(),
            TypeSpec::TableOf(row) => Kind::Table(inner(row)?),
            TypeSpec::RefTo(target) => match (&**target, inner(target)) {
                (TypeSpec::Named { name, .. }, Err(_)) => return Ok(object_ref(env, name)),
                (_, target) => Kind::DataRef(target?),
            },
            TypeSpec::Structure(fields) => {
                let field =
                    |field: &Declaration| Ok((field.name.clone(), inner(&field.spec).map_err(|a| a.at(&field.spot))?));
                Kind::Structure(fields.iter().map(field).collect::<Outcome<_>>()?)
            }
            TypeSpec::Parameter(call, name) => return self.parameter_type(env, call, |formal| formal.name == *name),
            TypeSpec::Unsupported => return unsupported(OUTSIDE_SUBSET),
        };
        Ok(Type::anonymous(kind))
    }

    pub(super) fn named_type(&self, env: &Env, name: &str) -> Outcome<Rc<Type>> {
        if let Some((structure, component)) = name.rsplit_once('-') {
            return Ok(self.named_type(env, structure)?.field(component)?.1);
        }
        let of_class =
            |class: &Rc<Class>, name| class.lineage().find_map(|c| c.members.types.borrow().get(name).cloned());
        let declared = match name.split_once("=>").or(name.split_once('~')) {
            Some((class, name)) => of_class(&self.class(&env.pool, class)?, name),
            None => (env.locals.types.borrow().get(name).cloned())
                .or_else(|| of_class(env.class.as_ref()?, name))
                .or_else(|| env.pool.globals.types.borrow().get(name).cloned()),
        };
        Ok(match (declared, name) {
            (Some(ty), _) => ty,
            (_, "I") => Type::integer(),
            (_, "STRING") => Type::string(),
            (_, "SY") => self.sy.ty.clone(),
            (_, "D") => Type::named(name, Kind::Date),
            (_, "ABAP_BOOL") => Type::named(name, Kind::Characters(1)),
            (_, "STRING_TABLE") => Type::named(name, Kind::Table(Type::string())),
            (_, "ANY" | "DATA") => Type::named(name, Kind::Any),
            _ => return unsupported(format!("the type {name} is not in the sandbox's ABAP subset")),
        })
    }

    pub(super) fn type_of(&self, env: &Env, expr: &Expr) -> Outcome<Rc<Type>> {
        let unknown = |name| super::Abort::Unsupported(format!("{name} is unknown"));
        Ok(match expr {
            Expr::Name(name) => self.variable(env, name)?.declared,
            Expr::Static(class, name) => {
                self.class(&env.pool, class)?.member(name).ok_or_else(|| unknown(name))?.declared
            }
            Expr::Field(structure, name) => self.type_of(env, structure)?.field(name)?.1,
            Expr::Attribute(reference, name) => match &self.type_of(env, reference)?.kind {
                Kind::DataRef(target) => target.field(name)?.1,
                other => self.static_class(other)?.member(name).ok_or_else(|| unknown(name))?.declared,
            },
            Expr::Dereference(reference) => match &self.type_of(env, reference)?.kind {
                Kind::DataRef(target) => target.clone(),
                _ => return unsupported("it needs a data reference"),
            },
            Expr::Row(table, _) => self.type_of(env, table)?.row()?,
            Expr::Call(call) => self.parameter_type(env, call, |formal| formal.role == Role::Returning)?,
            Expr::Lines(_) => Type::integer(),
            Expr::Concat(_) => Type::string(),
            Expr::Arithmetic(left, _, right) => {
                let packed = is_packed(&*self.type_of(env, left)?) || is_packed(&*self.type_of(env, right)?);
                // ABAP's well-known trap: an inline result of packed operands has no decimals.
                if packed { Type::anonymous(Kind::Packed { length: 8, decimals: 0 }) } else { Type::integer() }
            }
            Expr::Value(Some(name), _) => self.named_type(env, name)?,
            Expr::New(Some(name), _) => {
                self.resolve(env, &TypeSpec::RefTo(TypeSpec::named(name).into()), Role::Data)?
            }
            Expr::Ref(target) => Type::anonymous(Kind::DataRef(self.type_of(env, target)?)),
            Expr::Number(_) | Expr::Text(_) | Expr::String(_) => self.evaluate(env, expr, None)?.ty,
            _ => return unsupported("its type cannot be derived"),
        })
    }

    pub(super) fn static_class(&self, reference: &Kind) -> Outcome<Rc<Class>> {
        match reference {
            Kind::ObjectRef { program, class } => self.class(&self.pool(program)?, class),
            _ => unsupported("it needs an object reference"),
        }
    }

    fn parameter_type(&self, env: &Env, call: &Call, wanted: impl Fn(&Declaration) -> bool) -> Outcome<Rc<Type>> {
        let (home, formals) = self.formals(env, call)?;
        match formals.iter().find(|formal| wanted(formal)) {
            Some(formal) => self.resolve(&home, &formal.spec, formal.role),
            None => unsupported(format!("{} has no such parameter", call.name)),
        }
    }
}

fn object_ref(env: &Env, class: &str) -> Rc<Type> {
    Type::named(class, Kind::ObjectRef { program: env.pool.program.name.clone(), class: class.into() })
}

/// Whether an operand of this type makes a calculation packed rather than integer.
pub fn is_packed(ty: &Type) -> bool {
    matches!(ty.kind, Kind::Packed { .. } | Kind::Characters(_) | Kind::Digits(_) | Kind::String)
}
