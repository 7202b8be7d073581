//! Where names live: procedures, objects, classes and programs, loaded as a run first needs them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::data::{Kind, Place, Type, Typed, Value, not_assigned};
use super::loops::Groups;
use super::{Machine, Outcome, unsupported};
use crate::sandbox::syntax::{ClassDefinition, Expr, Name, NameMap, Program, Role, Spot};

#[derive(Clone)]
pub struct Variable {
    pub declared: Rc<Type>,
    /// `None` for a field symbol that is not assigned, and for a `DATA( )` whose type only its first value tells.
    pub place: Option<Place>,
    pub role: Role,
    pub visibility: &'static str,
    /// Whether the caller has passed this parameter.
    pub is_supplied: bool,
}

impl Variable {
    pub fn new(place: Place, role: Role) -> Self {
        Self { declared: place.ty.clone(), place: Some(place), role, visibility: "unknown", is_supplied: false }
    }

    pub fn assigned(self) -> Outcome<Place> {
        self.place.ok_or_else(not_assigned)
    }
}

#[derive(Default)]
pub struct Scope {
    pub variables: RefCell<NameMap<Variable>>,
    pub types: RefCell<NameMap<Rc<Type>>>,
}

impl Scope {
    pub fn variable(&self, name: &str) -> Option<Variable> {
        self.variables.borrow().get(name).cloned()
    }

    pub fn named_type(&self, name: &str) -> Option<Rc<Type>> {
        self.types.borrow().get(name).cloned()
    }

    pub fn insert(&self, name: Name, variable: Variable) {
        self.variables.borrow_mut().insert(name, variable);
    }

    pub fn clear(&self) {
        self.variables.take();
    }
}

/// A loaded program.
pub struct Pool {
    pub program: Arc<Program>,
    pub globals: Scope,
    /// What `STATICS` declares, under the procedure's line and the name.
    pub statics: Scope,
    classes: RefCell<NameMap<Rc<Class>>>,
}

impl Pool {
    fn register_class(
        self: &Rc<Self>,
        name: &Name,
        parent: Option<Rc<Class>>,
        interfaces: Vec<Rc<Class>>,
    ) -> Rc<Class> {
        let (members, started, refusal) = (Scope::default(), Cell::new(false), RefCell::default());
        let class =
            Rc::new(Class { name: name.clone(), pool: self.clone(), parent, interfaces, members, started, refusal });
        self.classes.borrow_mut().insert(name.clone(), class.clone());
        class
    }

    pub fn clear(&self) {
        self.globals.clear();
        self.statics.clear();
        for class in self.classes.take().values() {
            class.members.clear();
        }
    }
}

pub struct Class {
    pub name: Name,
    pub pool: Rc<Pool>,
    pub parent: Option<Rc<Class>>,
    /// With those that they include.
    pub interfaces: Vec<Rc<Class>>,
    /// Types, static attributes, and the start values of instance attributes. An interface's are named `IF~NAME`.
    pub members: Scope,
    pub started: Cell<bool>,
    /// The statement that the sandbox could not run while it started the class, and why. It has left the static
    /// attributes half filled, so no later use of the class may go on.
    pub refusal: RefCell<Option<Box<(Spot, String)>>>,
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
        self.lineage().flat_map(|class| &class.interfaces).find(|interface| *interface.name == *name)
    }

    pub fn is_a(self: &Rc<Self>, name: &str) -> bool {
        name == "OBJECT" || self.lineage().any(|class| *class.name == *name) || self.interface(name).is_some()
    }

    pub fn unaliased<'a>(self: &'a Rc<Self>, name: &'a str) -> &'a str {
        self.lineage().find_map(|class| class.definition().aliases.get(name)).map_or(name, |name| name)
    }

    /// What a class that implements this interface calls one of its components.
    pub fn qualified(self: &Rc<Self>, name: &str) -> Name {
        let name = self.unaliased(name);
        if self.definition().is_interface && !name.contains('~') {
            format!("{}~{name}", self.name).into()
        } else {
            name.into()
        }
    }

    /// With an object, an instance attribute is that object's.
    pub fn member(self: &Rc<Self>, name: &str, object: Option<&Object>) -> Option<Variable> {
        self.member_with_owner(name, object).map(|(_, member)| member)
    }

    /// The owner is the class that declares the member.
    pub fn member_with_owner(self: &Rc<Self>, name: &str, object: Option<&Object>) -> Option<(&Rc<Self>, Variable)> {
        self.member_named(name, object).or_else(|| self.member_named(self.unaliased(name), object))
    }

    /// The member of exactly this name, with no alias followed.
    fn member_named(self: &Rc<Self>, name: &str, object: Option<&Object>) -> Option<(&Rc<Self>, Variable)> {
        let (owner, member) = self.lineage().find_map(|class| Some((class, class.members.variable(name)?)))?;
        match object {
            Some(object) if member.role == Role::Data => {
                Some((owner, object.attributes.get(owner.lineage().count() - 1)?.variable(name)?))
            }
            _ => Some((owner, member)),
        }
    }

    pub fn named_type(self: &Rc<Self>, name: &str) -> Option<Rc<Type>> {
        let name = self.unaliased(name);
        self.lineage().find_map(|class| class.members.named_type(name))
    }
}

pub struct Object {
    pub number: usize,
    pub class: Rc<Class>,
    /// One for each class, from the root down, since a subclass may reuse a private name.
    pub attributes: Vec<Scope>,
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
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
        self.class.member(name, Some(self))
    }

    pub fn reference(self: &Rc<Self>) -> Typed {
        self.reference_as(&self.class)
    }

    fn reference_as(self: &Rc<Self>, class: &Class) -> Typed {
        let kind = Kind::ObjectRef { program: class.pool.program.name.clone(), class: class.name.clone() };
        Typed { ty: Type::named(&class.name, kind), value: Value::Object(self.clone()) }
    }
}

/// A variable of `LET`, `FOR` or `INIT`.
struct Helper {
    name: Name,
    place: Place,
    outer: Option<Rc<Helper>>,
}

/// What a statement can see.
#[derive(Clone)]
pub struct Env {
    pub pool: Rc<Pool>,
    pub class: Option<Rc<Class>>,
    pub me: Option<Rc<Object>>,
    pub locals: Rc<Scope>,
    helpers: Option<Rc<Helper>>,
    /// The row that a `WHERE` or a key is being tested on.
    pub row: Option<Place>,
    pub groups: Rc<Groups>,
}

impl Env {
    pub fn of_pool(pool: &Rc<Pool>) -> Self {
        let (locals, groups) = (Rc::default(), Rc::default());
        Self { pool: pool.clone(), class: None, me: None, locals, helpers: None, row: None, groups }
    }

    pub fn of_class(class: &Rc<Class>, me: Option<Rc<Object>>) -> Self {
        Self { class: Some(class.clone()), me, ..Self::of_pool(&class.pool) }
    }

    pub fn with_helper(&self, name: &Name, place: Place) -> Self {
        let helper = Helper { name: name.clone(), place, outer: self.helpers.clone() };
        Self { helpers: Some(helper.into()), ..self.clone() }
    }

    pub fn with_row(&self, row: Place) -> Self {
        Self { row: Some(row), ..self.clone() }
    }

    /// Looks from the inside out: helpers, locals, the class's members, and the program's globals.
    pub fn variable(&self, name: &str) -> Option<Variable> {
        let mut next = &self.helpers;
        while let Some(helper) = next {
            if *helper.name == *name {
                return Some(Variable::new(helper.place.clone(), Role::Data));
            }
            next = &helper.outer;
        }

        if let Some(local) = self.locals.variable(name) {
            return Some(local);
        }

        if let Some(class) = &self.class {
            if let (Some(me), "ME") = (&self.me, name) {
                return Some(Variable::new(Place::new(me.reference_as(class)), Role::Data));
            }
            if let Some(member) = class.member(name, self.me.as_deref()) {
                return Some(member);
            }
        }

        self.pool.globals.variable(name)
    }

    pub fn returning(&self) -> Outcome<Expr> {
        let locals = self.locals.variables.borrow();
        let found = locals.iter().find(|(_, local)| local.role == Role::Returning);
        found.map_or_else(|| unsupported("the procedure returns no value"), |(name, _)| Ok(Expr::Name(name.clone())))
    }

    /// Points a field symbol, or a `DATA( )` that has no place yet, at a place.
    pub fn bind(&self, name: &str, place: Option<Place>) -> Outcome<()> {
        for scope in [&self.locals, &self.pool.globals] {
            if let Some(variable) = scope.variables.borrow_mut().get_mut(name) {
                variable.place = place.map(Place::pointed_at);
                return Ok(());
            }
        }
        unsupported(format!("{name} is unknown"))
    }
}

impl Machine {
    /// The loaded program of this name. The first call declares its globals.
    pub fn pool(&self, name: &str) -> Outcome<Rc<Pool>> {
        if let Some(pool) = self.pools.borrow().get(name) {
            return Ok(pool.clone());
        }

        let Some(program) = self.repository.program(name) else { return unsupported(format!("{name} is unknown")) };
        let pool = Rc::new(Pool {
            program,
            globals: Scope::default(),
            statics: Scope::default(),
            classes: RefCell::default(),
        });
        self.pools.borrow_mut().insert(name.into(), pool.clone());

        let declared = self.declare(&Env::of_pool(&pool), &pool.globals, &pool.program.globals);
        if declared.is_err() {
            // The next test has to meet the same refusal, and not half a program.
            self.pools.borrow_mut().swap_remove(name);
            pool.clear();
        }
        declared.map(|()| pool)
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

        let loaded = self.load_class(&pool, definition);
        if loaded.is_err() {
            pool.classes.borrow_mut().swap_remove(name);
        }
        loaded
    }

    fn load_class(&self, pool: &Rc<Pool>, definition: &ClassDefinition) -> Outcome<Rc<Class>> {
        // Registered bare first, so that a class that inherits from itself cannot recurse for ever.
        pool.register_class(&definition.name, None, Vec::new());
        self.check_stack()?;

        let parent = definition.parent.as_ref().map(|parent| self.class(pool, parent)).transpose()?;
        let interfaces = self.new_interfaces(pool, definition, parent.as_ref())?;
        let class = pool.register_class(&definition.name, parent, interfaces);

        for interface in &class.interfaces {
            for (name, member) in interface.members.variables.borrow().iter() {
                class.members.insert(interface.qualified(name), member.clone());
            }
            for (name, ty) in interface.members.types.borrow().iter() {
                class.members.types.borrow_mut().insert(interface.qualified(name), ty.clone());
            }
        }

        self.declare(&Env::of_class(&class, None), &class.members, &definition.declarations)?;
        Ok(class)
    }

    /// The interfaces that a class names, with those that they include, and without those that it inherits.
    fn new_interfaces(
        &self,
        pool: &Rc<Pool>,
        definition: &ClassDefinition,
        parent: Option<&Rc<Class>>,
    ) -> Outcome<Vec<Rc<Class>>> {
        let mut interfaces: Vec<Rc<Class>> = Vec::new();
        for name in &definition.interfaces {
            let named = self.class(pool, name)?;
            for interface in named.interfaces.iter().chain([&named]) {
                let is_inherited = parent.is_some_and(|parent| parent.is_a(&interface.name));
                if !is_inherited && !interfaces.iter().any(|known| known.name == interface.name) {
                    interfaces.push(interface.clone());
                }
            }
        }
        Ok(interfaces)
    }

    /// The class or interface that a reference of this type points at.
    pub(super) fn static_class(&self, reference: &Type) -> Outcome<Rc<Class>> {
        match &reference.kind {
            Kind::ObjectRef { program, class } => self.class(&self.pool(program)?, class),
            _ => unsupported("it needs an object reference"),
        }
    }
}
