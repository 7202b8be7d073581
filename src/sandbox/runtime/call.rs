//! Calls of methods and function modules, and the making of objects.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::evaluate::reference_to;
use super::scope::{Class, Env, Scope, Variable};
use super::value::{Kind, Object, Place, Type, Typed, Value};
use super::{Abort, Assertion, Frame, Machine, Outcome, unsupported};
use crate::sandbox::syntax::{Argument, Call, Declaration, Item, Procedure, Receiver, Role};

const MAX_DEPTH: usize = 400;

/// The formal parameters of a procedure, and where their types have their meaning.
type Formals = (Env, Vec<Declaration>);

impl Machine {
    pub(super) fn call(&self, env: &Env, call: &Call) -> Outcome<Option<Typed>> {
        if matches!(call.receiver, Receiver::Function) {
            let (home, procedure) = self.function(&call.name)?;
            let formals = (home.clone(), procedure.parameters.clone());
            return self.invoke(env, &call.arguments, formals, Env::of_pool(&home.pool), procedure);
        }
        let (class, name) = self.static_method(env, call)?;
        let me = match &call.receiver {
            Receiver::Object(reference) => match self.evaluate(env, reference, None)?.value {
                Value::Object(object) => Some(object),
                _ => return Err(Abort::System("CX_SY_REF_IS_INITIAL")),
            },
            Receiver::Own | Receiver::Super => env.me.clone(),
            _ => None,
        };
        let class =
            me.as_ref().filter(|_| !matches!(call.receiver, Receiver::Super)).map_or(class, |me| me.class.clone());
        self.call_method(env, &class, me, &name, &call.arguments)
    }

    /// A constructor that nobody implements does nothing.
    pub fn call_method(
        &self,
        caller: &Env,
        class: &Rc<Class>,
        me: Option<Rc<Object>>,
        name: &str,
        arguments: &[Argument],
    ) -> Outcome<Option<Typed>> {
        self.start_class(class)?;
        match class.lineage().find_map(|class| Some((class, class.definition().methods.get(name)?))) {
            Some((owner, procedure)) => {
                let (formals, is_static) = signature(owner, name)?;
                self.invoke(
                    caller,
                    arguments,
                    formals,
                    Env::of_class(owner, me.filter(|_| !is_static)),
                    procedure.clone(),
                )
            }
            None if name == "CONSTRUCTOR" => Ok(None),
            None => unsupported(format!("the method {name} is not known to the sandbox")),
        }
    }

    pub(super) fn formals(&self, env: &Env, call: &Call) -> Outcome<Formals> {
        if matches!(call.receiver, Receiver::Function) {
            return self.function(&call.name).map(|(home, procedure)| (home, procedure.parameters.clone()));
        }
        let (class, name) = self.static_method(env, call)?;
        Ok(signature(&class, &name)?.0)
    }

    /// The class that the compiler would look in, and the method's name in the class that implements it.
    fn static_method(&self, env: &Env, call: &Call) -> Outcome<(Rc<Class>, String)> {
        let class = match &call.receiver {
            Receiver::Object(reference) => Some(self.static_class(&self.type_of(env, reference)?.kind)?),
            Receiver::Class(name) => Some(self.class(&env.pool, name)?),
            Receiver::Super => env.class.as_ref().and_then(|class| class.parent.clone()),
            _ => env.class.clone(),
        };
        let Some(class) = class else { return unsupported(format!("{} is not known to the sandbox", call.name)) };
        let name =
            if class.definition().is_interface { format!("{}~{}", class.name, call.name) } else { call.name.clone() };
        Ok((class, name))
    }

    fn function(&self, name: &str) -> Outcome<(Env, Arc<Procedure>)> {
        let pool = self.repository.group_of(name).map(|group| self.pool(group)).transpose()?;
        let found = pool.and_then(|pool| Some((Env::of_pool(&pool), pool.program.procedures.get(name)?.clone())));
        found.map_or_else(|| unsupported(format!("the function module {name} is unknown")), Ok)
    }

    fn invoke(
        &self,
        caller: &Env,
        arguments: &[Argument],
        (home, formals): Formals,
        env: Env,
        procedure: Arc<Procedure>,
    ) -> Outcome<Option<Typed>> {
        let importing = || formals.iter().filter(|formal| formal.role == Role::Importing);
        let preferred = importing().find(|formal| !formal.optional).or(importing().next()).map(|formal| &formal.name);
        let mut unused = arguments.len();
        let mut copy_back = Vec::new();
        for formal in &formals {
            let ty = self.resolve(&home, &formal.spec, formal.role).map_err(|abort| abort.at(&formal.spot))?;
            let actual = arguments.iter().find(|argument| argument.name.as_ref().or(preferred) == Some(&formal.name));
            unused -= usize::from(actual.is_some());
            let place = match (actual, formal.role) {
                (None, _) => Place::new(self.start_value(&home, formal)?),
                (Some(actual), Role::Importing) => Place::new(self.evaluate_as(caller, &actual.value, &ty)?),
                (Some(actual), Role::Changing | Role::Exporting) if !formal.by_value => {
                    self.place(caller, &actual.value)?
                }
                (Some(actual), role) => {
                    let outer = self.place(caller, &actual.value)?;
                    let inner = Place::new(if role == Role::Changing { outer.get()? } else { ty.initial() });
                    copy_back.push((inner.clone(), outer));
                    inner
                }
            };
            env.locals.insert(&formal.name, Variable::new(place, formal.role));
        }
        if unused > 0 {
            return unsupported(format!("{} has no such parameter", procedure.name));
        }
        self.run(env.clone(), procedure)?;
        copy_back.iter().try_for_each(|(inner, outer)| outer.assign(inner.get()?))?;
        let result = formals.iter().find(|formal| formal.role == Role::Returning);
        result.map(|formal| self.variable(&env, &formal.name)?.assigned()?.get()).transpose()
    }

    pub fn run(&self, env: Env, procedure: Arc<Procedure>) -> Outcome<()> {
        if self.is_observed() {
            return unsupported("the debugger calls no methods");
        }
        if procedure.kernel {
            return self.kernel(&env, &procedure.name);
        }
        if self.frames.borrow().len() >= MAX_DEPTH {
            return Err(Abort::Error("SYSTEM_NO_ROLL".into(), format!("Calls are nested {MAX_DEPTH} deep.")));
        }
        self.declare(&env, &env.locals, &procedure.locals)?;
        let frame = self.push_frame(env, procedure);
        let outcome = self.execute(&frame);
        self.frames.borrow_mut().pop();
        outcome.and(self.abandon_loops(&frame, 0))
    }

    pub fn push_frame(&self, env: Env, procedure: Arc<Procedure>) -> Rc<Frame> {
        let (loops, case_operand) = (RefCell::default(), RefCell::default());
        let frame = Rc::new(Frame { env, procedure, position: Cell::new(0), loops, case_operand });
        self.frames.borrow_mut().push(frame.clone());
        frame
    }

    fn kernel(&self, env: &Env, method: &str) -> Outcome<()> {
        let parameter = |name| self.variable(env, name)?.assigned()?.get();
        match method {
            "IF_OO_ADT_CLASSRUN_OUT~WRITE" => {
                let line = parameter("DATA")?.text() + "\n";
                self.output.borrow_mut().push_str(&line);
                Ok(())
            }
            "ASSERT_EQUALS" if parameter("ACT")?.compare(&parameter("EXP")?)?.is_eq() => Ok(()),
            "ASSERT_EQUALS" => {
                let [message, expected, actual] =
                    ["MSG", "EXP", "ACT"].map(|name| parameter(name).map(|value| value.text()));
                let Some(spot) = self.frames.borrow().last().map(|frame| frame.spot().clone()) else { return Ok(()) };
                Err(Abort::AssertionFailed(
                    Assertion { message: message?, expected: expected?, actual: actual?, spot }.into(),
                ))
            }
            _ => unsupported("the sandbox has no such kernel module"),
        }
    }

    pub(super) fn start_class(&self, class: &Rc<Class>) -> Outcome<()> {
        if self.is_observed() || class.started.replace(true) {
            return Ok(());
        }
        class.parent.iter().try_for_each(|parent| self.start_class(parent))?;
        let constructor = class.definition().methods.get("CLASS_CONSTRUCTOR");
        constructor.map_or(Ok(()), |procedure| self.run(Env::of_class(class, None), procedure.clone()))
    }

    /// `NEW`, for a reference of the type `ty`.
    pub(super) fn create(&self, env: &Env, ty: &Rc<Type>, arguments: &[Argument]) -> Outcome<Typed> {
        let Kind::DataRef(target) = &ty.kind else {
            return Ok(self.instantiate(env, &self.static_class(&ty.kind)?, arguments)?.reference());
        };
        let item = |Argument { name, value }: &Argument| match name {
            Some(name) => Item::Component(name.clone(), value.clone()),
            None => Item::Base(value.clone()),
        };
        Ok(reference_to(Place::new(self.construct(env, target, &arguments.iter().map(item).collect::<Vec<_>>())?)))
    }

    pub fn instantiate(&self, env: &Env, class: &Rc<Class>, arguments: &[Argument]) -> Outcome<Rc<Object>> {
        let attributes = Scope::default();
        let interfaces = class.lineage().flat_map(|class| &class.interfaces);
        for owner in class.lineage().chain(interfaces) {
            let prefix = if owner.definition().is_interface { format!("{}~", owner.name) } else { String::new() };
            for (name, member) in
                owner.members.variables.borrow().iter().filter(|(_, member)| member.role == Role::Data)
            {
                let place = Some(Place::new(member.clone().assigned()?.get()?));
                attributes.insert(&format!("{prefix}{name}"), Variable { place, ..member.clone() });
            }
        }
        let object = Rc::new(Object { number: self.objects.borrow().len() + 1, class: class.clone(), attributes });
        self.objects.borrow_mut().push(Rc::downgrade(&object));
        self.call_method(env, class, Some(object.clone()), "CONSTRUCTOR", arguments)?;
        Ok(object)
    }
}

/// Also tells whether the method is static.
fn signature(class: &Rc<Class>, method: &str) -> Outcome<(Formals, bool)> {
    let (class, name) = match method.split_once('~') {
        Some((interface, name)) => (class.interface(interface).unwrap_or(class), name),
        None => (class, method),
    };
    match class.lineage().find_map(|class| Some((class, class.definition().signatures.get(name)?))) {
        Some((owner, found)) => Ok(((Env::of_class(owner, None), found.parameters.clone()), found.is_static)),
        None => unsupported(format!("the method {method} is not known to the sandbox")),
    }
}
