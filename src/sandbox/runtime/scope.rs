//! Where names live: procedures, objects, classes and programs, loaded as a run first needs them.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;

use super::value::{Kind, Object, Place, Type, Typed, Value, not_assigned};
use super::{Machine, Outcome, unsupported};
use crate::sandbox::syntax::{ClassDefinition, Declaration, Program, Role};

#[derive(Clone)]
pub struct Variable {
    pub declared: Rc<Type>,
    /// `None` for a field symbol that is not assigned.
    pub place: Option<Place>,
    pub role: Role,
    pub visibility: &'static str,
}

impl Variable {
    pub fn new(place: Place, role: Role) -> Self {
        Self { declared: place.ty.clone(), place: Some(place), role, visibility: "unknown" }
    }

    pub fn assigned(self) -> Outcome<Place> {
        self.place.ok_or_else(not_assigned)
    }
}

#[derive(Default)]
pub struct Scope {
    pub variables: RefCell<IndexMap<String, Variable>>,
    pub types: RefCell<HashMap<String, Rc<Type>>>,
}

impl Scope {
    pub fn variable(&self, name: &str) -> Option<Variable> {
        self.variables.borrow().get(name).cloned()
    }

    pub fn insert(&self, name: &str, variable: Variable) {
        self.variables.borrow_mut().insert(name.into(), variable);
    }
}

/// A loaded program.
pub struct Pool {
    pub program: Arc<Program>,
    pub globals: Scope,
    classes: RefCell<HashMap<String, Rc<Class>>>,
}

pub struct Class {
    pub name: String,
    pub pool: Rc<Pool>,
    pub parent: Option<Rc<Class>>,
    pub interfaces: Vec<Rc<Class>>,
    /// Types, static attributes, and the start values of instance attributes.
    pub members: Scope,
    pub started: Cell<bool>,
}

impl Class {
    pub fn definition(&self) -> &ClassDefinition {
        &self.pool.program.classes[&self.name]
    }

    /// Itself, then its superclasses.
    pub fn lineage(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Class>> {
        std::iter::successors(Some(self), |class| class.parent.as_ref())
    }

    pub fn interface(self: &Rc<Self>, name: &str) -> Option<&Rc<Class>> {
        self.lineage().flat_map(|class| &class.interfaces).find(|interface| interface.name == name)
    }

    pub fn is_a(self: &Rc<Self>, name: &str) -> bool {
        self.lineage().any(|class| class.name == name) || self.interface(name).is_some()
    }

    pub fn member(self: &Rc<Self>, name: &str) -> Option<Variable> {
        match name.split_once('~') {
            Some((interface, name)) => self.interface(interface)?.member(name),
            None => self.lineage().find_map(|class| class.members.variable(name)),
        }
    }
}

impl Object {
    pub fn label(&self) -> String {
        let Class { name, pool, .. } = &*self.class;
        let program =
            if pool.program.name == *name { String::new() } else { format!("\\PROGRAM={}", pool.program.name) };
        format!("{{O:{}*{program}\\CLASS={name}}}", self.number)
    }

    pub fn attribute(&self, name: &str) -> Option<Variable> {
        self.attributes.variable(name).or_else(|| self.class.member(name))
    }

    pub fn reference(self: &Rc<Self>) -> Typed {
        let Class { name, pool, .. } = &*self.class;
        let kind = Kind::ObjectRef { program: pool.program.name.clone(), class: name.clone() };
        Typed { ty: Type::named(name, kind), value: Value::Object(self.clone()) }
    }
}

/// What a statement can see.
#[derive(Clone)]
pub struct Env {
    pub pool: Rc<Pool>,
    pub class: Option<Rc<Class>>,
    pub me: Option<Rc<Object>>,
    pub locals: Rc<Scope>,
    /// The row that a `WHERE` or a key is being tested on.
    pub row: Option<Place>,
}

impl Env {
    pub fn of_pool(pool: &Rc<Pool>) -> Self {
        Self { pool: pool.clone(), class: None, me: None, locals: Rc::default(), row: None }
    }

    pub fn of_class(class: &Rc<Class>, me: Option<Rc<Object>>) -> Self {
        Self { class: Some(class.clone()), me, ..Self::of_pool(&class.pool) }
    }

    pub fn variable(&self, name: &str) -> Option<Variable> {
        self.locals
            .variable(name)
            .or_else(|| {
                Some(Variable::new(Place::new(self.me.as_ref().filter(|_| name == "ME")?.reference()), Role::Data))
            })
            .or_else(|| self.me.as_ref()?.attributes.variable(name))
            .or_else(|| self.class.as_ref()?.member(name))
            .or_else(|| self.pool.globals.variable(name))
    }
}

impl Machine {
    pub fn pool(&self, name: &str) -> Outcome<Rc<Pool>> {
        if let Some(pool) = self.pools.borrow().get(name) {
            return Ok(pool.clone());
        }
        let Some(program) = self.repository.program(name) else { return unsupported(format!("{name} is unknown")) };
        let pool = Rc::new(Pool { program, globals: Scope::default(), classes: RefCell::default() });
        self.pools.borrow_mut().insert(name.into(), pool.clone());
        self.declare(&Env::of_pool(&pool), &pool.globals, &pool.program.globals)?;
        Ok(pool)
    }

    /// A class or interface of `pool`, or else a global one.
    pub fn class(&self, pool: &Rc<Pool>, name: &str) -> Outcome<Rc<Class>> {
        let pool = if pool.program.classes.contains_key(name) { pool.clone() } else { self.pool(name)? };
        if let Some(class) = pool.classes.borrow().get(name) {
            return Ok(class.clone());
        }
        let Some(definition) = pool.program.classes.get(name) else {
            return unsupported(format!("{name} is no class"));
        };
        let register = |parent, interfaces| {
            let (members, started) = (Scope::default(), Cell::new(false));
            let class = Rc::new(Class { name: name.into(), pool: pool.clone(), parent, interfaces, members, started });
            pool.classes.borrow_mut().insert(name.into(), class.clone());
            class
        };
        // Registered bare first, so that a class that inherits from itself cannot recurse for ever.
        register(None, Vec::new());
        let parent = definition.parent.as_ref().map(|parent| self.class(&pool, parent)).transpose()?;
        let interfaces = definition.interfaces.iter().map(|name| self.class(&pool, name)).collect::<Outcome<_>>()?;
        let class = register(parent, interfaces);
        self.declare(&Env::of_class(&class, None), &class.members, &definition.declarations)?;
        Ok(class)
    }

    pub(super) fn declare(&self, env: &Env, scope: &Scope, declarations: &[Declaration]) -> Outcome<()> {
        for declaration in declarations {
            let Declaration { name, role, visibility, spot, .. } = declaration;
            let Typed { ty, value } = self.start_value(env, declaration).map_err(|abort| abort.at(spot))?;
            if *role == Role::Type {
                let shown = format!("Type {name} in {}", env.pool.program.name);
                scope.types.borrow_mut().insert(name.clone(), Type::named(&shown, ty.kind.clone()));
            } else {
                let place = (*role != Role::FieldSymbol).then(|| Place::new(Typed { ty: ty.clone(), value }));
                scope.insert(name, Variable { declared: ty, place, role: *role, visibility });
            }
        }
        Ok(())
    }
}
