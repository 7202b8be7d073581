//! Calls of methods, function modules and forms, and the making of objects.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::data::{Place, Type, Typed, Value, convert};
use super::scope::{Class, Env, Object, Scope, Variable};
use super::variables::body_name;
use super::{Abort, Frame, Machine, Outcome, STACK_BYTES, Work, fault, runtime_error, stack_position, unsupported};
use crate::sandbox::syntax::*;

const MAX_DEPTH: usize = 10_000;
/// What the deepest expression may need after the last check.
const STACK_RESERVE: usize = 64 << 20;

/// A procedure that is about to be called.
struct Callee<'a> {
    /// Where the types and defaults of the parameters have their meaning.
    home: Env,
    parameters: &'a Parameters,
    env: Env,
    procedure: Arc<Procedure>,
}

/// The class or interface that declares a method, and what it declares.
pub(super) fn signature<'a>(class: &'a Rc<Class>, method: &str) -> Option<(&'a Rc<Class>, &'a Signature)> {
    let (class, name) = match method.split_once('~') {
        Some((interface, name)) if *class.name == *interface => (class, name),
        Some((interface, name)) => (class.interface(interface)?, name),
        None => (class, method),
    };
    class.lineage().find_map(|class| Some((class, class.definition().signatures.get(name)?)))
}

/// The nearest class of the lineage that implements a method, and its code.
fn implementation<'a>(class: &'a Rc<Class>, method: &str) -> Option<(&'a Rc<Class>, &'a Arc<Procedure>)> {
    for owner in class.lineage() {
        let methods = &owner.definition().methods;
        if let Some(procedure) = methods.get(method) {
            return Some((owner, procedure));
        }

        // The method of an interface may be implemented under an alias.
        if method.contains('~')
            && let Some((_, procedure)) = methods.iter().find(|(own, _)| owner.unaliased(own) == method)
        {
            return Some((owner, procedure));
        }
    }
    None
}

/// The parameter that an argument with no name is for.
fn unnamed_parameter(parameters: &Parameters) -> Option<&Name> {
    let importing = || parameters.formals.iter().filter(|formal| formal.role == Role::Importing);
    let mandatory = importing().find(|formal| !formal.optional).map(|formal| &formal.name);
    mandatory.or(parameters.preferred.as_ref()).or(importing().next().map(|formal| &formal.name))
}

/// Makes a parameter a local variable of the callee. One of `TABLES` also gets a header line.
fn declare_parameter(
    locals: &Scope,
    formal: &Declaration,
    declared: Rc<Type>,
    place: Place,
    is_passed: bool,
) -> Outcome<()> {
    let place = if formal.role == Role::Importing && !formal.by_value { place.read_only() } else { place };

    let mut name = formal.name.clone();
    if formal.role == Role::Tables {
        locals.insert(name.clone(), Variable::new(Place::new(place.ty.row()?.initial()), formal.role));
        name = body_name(&name).into();
    }

    let is_supplied = is_passed || formal.role == Role::Returning;
    locals.insert(name, Variable { declared, is_supplied, ..Variable::new(place, formal.role) });
    Ok(())
}

fn unknown_method<T>(name: &str) -> Outcome<T> {
    unsupported(format!("the sandbox does not know the method or function {name}"))
}

impl Machine {
    pub(super) fn has_own_method(&self, env: &Env, name: &str) -> bool {
        env.class.as_ref().is_some_and(|class| signature(class, class.unaliased(name)).is_some())
    }

    pub(super) fn call(&self, env: &Env, call: &Call) -> Outcome<Option<Typed>> {
        let (class, me) = match &call.receiver {
            Receiver::Function | Receiver::Form => {
                let (home, procedure) = self.subroutine(env, call)?;
                let parameters = &procedure.parameters;
                let callee = Callee { env: Env::of_pool(&home.pool), home, parameters, procedure: procedure.clone() };
                return self.invoke(env, callee, &call.arguments, &call.exceptions);
            }
            Receiver::Object(reference) => {
                let reference = self.evaluate(env, reference, None)?;
                let Value::Object(object) = reference.value else { return Err(fault::INITIAL_REFERENCE) };
                (self.static_class(&reference.ty)?, Some(object))
            }
            Receiver::Class(_) => (self.receiving_class(env, call)?, None),
            Receiver::Own | Receiver::Super => (self.receiving_class(env, call)?, env.me.clone()),
        };

        let name = class.qualified(&call.name);
        let is_bound_early = self.is_bound_early(env, call, &class, &name, &me);
        let class = match &me {
            Some(me) if !is_bound_early || class.definition().is_interface => me.class.clone(),
            _ => class,
        };
        self.call_method(env, &class, me, &name, (&call.arguments, &call.exceptions))
    }

    /// Whether the method of the declared class runs, whatever the object's own class is. A private method cannot be
    /// redefined, and a constructor does not reach the methods of its subclasses.
    fn is_bound_early(&self, env: &Env, call: &Call, class: &Rc<Class>, name: &str, me: &Option<Rc<Object>>) -> bool {
        matches!(call.receiver, Receiver::Super)
            || signature(class, name).is_some_and(|(_, signature)| signature.visibility == "private")
            || (*me == env.me
                && self.frames.borrow().last().is_some_and(|frame| &*frame.procedure.name == "CONSTRUCTOR"))
    }

    pub fn call_method(
        &self,
        caller: &Env,
        class: &Rc<Class>,
        me: Option<Rc<Object>>,
        name: &str,
        (arguments, exceptions): (&[Argument], &[(Name, Expr)]),
    ) -> Outcome<Option<Typed>> {
        let Some((declaring, signature)) = signature(class, name) else {
            // A constructor that nobody declares does nothing.
            return if name == "CONSTRUCTOR" && arguments.is_empty() { Ok(None) } else { unknown_method(name) };
        };
        let Some((owner, procedure)) = implementation(class, name) else {
            return if signature.may_be_missing { Ok(None) } else { Err(fault::NOT_IMPLEMENTED) };
        };

        // Only the class that has a static method is started, whichever subclass names it.
        self.start_class(owner)?;
        let callee = Callee {
            home: Env::of_class(declaring, None),
            parameters: &signature.parameters,
            env: Env::of_class(owner, if signature.is_static { None } else { me }),
            procedure: procedure.clone(),
        };
        self.invoke(caller, callee, arguments, exceptions)
    }

    /// The class that the compiler would look for the method in.
    pub(super) fn receiving_class(&self, env: &Env, call: &Call) -> Outcome<Rc<Class>> {
        let class = match &call.receiver {
            Receiver::Object(reference) => Some(self.static_class(&*self.type_of(env, reference)?)?),
            Receiver::Class(name) => Some(self.class(&env.pool, name)?),
            Receiver::Super => env.class.as_ref().and_then(|class| class.parent.clone()),
            _ => env.class.clone(),
        };
        class.map_or_else(|| unknown_method(&call.name), Ok)
    }

    /// Calls a function module from outside, and gives its results. `fill` tells whether it has given a parameter a value.
    pub fn call_remotely(
        &self,
        name: &str,
        fill: impl Fn(&str, Place) -> Outcome<bool>,
    ) -> Outcome<Vec<(Name, Typed)>> {
        let pool = self.repository.group_of(name).map(|group| self.pool(group)).transpose()?;
        let found = pool.and_then(|pool| Some((Env::of_pool(&pool), pool.program.procedures.get(name)?.clone())));
        let Some((env, function)) = found else { return unknown_method(name) };

        let mut results = Vec::new();
        for formal in &function.parameters.formals {
            let start = self.start_value(&env, formal)?;
            let is_row = formal.role == Role::Tables && !start.ty.is_table();
            let place = Place::new(if is_row { Type::table_of(start.ty).initial() } else { start });
            let is_passed = fill(&formal.name, place.clone())?;
            if formal.role != Role::Importing && (is_passed || formal.role != Role::Tables) {
                results.push((formal.name.clone(), place.clone()));
            }
            declare_parameter(&env.locals, formal, place.ty.clone(), place, is_passed)?;
        }

        self.run(env, function, vec!["OTHERS".into()])?;
        results.into_iter().map(|(name, place)| Ok((name, place.get()?))).collect()
    }

    fn subroutine(&self, env: &Env, call: &Call) -> Outcome<(Env, Arc<Procedure>)> {
        let (pool, kind) = match call.receiver {
            Receiver::Form => (Some(env.pool.clone()), "form"),
            _ => (self.repository.group_of(&call.name).map(|group| self.pool(group)).transpose()?, "function module"),
        };
        let found = pool.and_then(|pool| Some((Env::of_pool(&pool), pool.program.procedures.get(&call.name)?.clone())));
        found.map_or_else(|| unsupported(format!("the {kind} {} is unknown", call.name)), Ok)
    }

    pub(super) fn parameter_type(
        &self,
        env: &Env,
        call: &Call,
        wanted: impl Fn(&Declaration) -> bool,
    ) -> Outcome<Rc<Type>> {
        let resolve = |home: &Env, formals: &[Declaration]| match formals.iter().find(|formal| wanted(formal)) {
            Some(formal) => self.resolve(home, &formal.spec, formal.role),
            None => unsupported(format!("{} has no such parameter", call.name)),
        };

        if matches!(call.receiver, Receiver::Function | Receiver::Form) {
            let (home, procedure) = self.subroutine(env, call)?;
            return resolve(&home, &procedure.parameters.formals);
        }

        let class = self.receiving_class(env, call)?;
        let Some((declaring, signature)) = signature(&class, &class.qualified(&call.name)) else {
            return unknown_method(&call.name);
        };
        resolve(&Env::of_class(declaring, None), &signature.parameters.formals)
    }

    fn invoke(
        &self,
        caller: &Env,
        callee: Callee,
        arguments: &[Argument],
        exceptions: &[(Name, Expr)],
    ) -> Outcome<Option<Typed>> {
        let copied_back = self.pass_arguments(caller, &callee, arguments)?;
        let Callee { env, procedure, parameters, .. } = callee;
        let sets_subrc = procedure.event != "FORM";
        let handled = exceptions.iter().map(|(name, _)| name.clone()).collect();

        match self.run(env.clone(), procedure, handled) {
            Ok(()) if sets_subrc => self.set_system_field("SUBRC", 0)?,
            Ok(()) => {}
            Err(Abort::Classic(raised)) => {
                let find = |wanted: &str| exceptions.iter().find(|(name, _)| **name == *wanted);
                let Some((_, number)) = find(&raised).or(find("OTHERS")) else { return Err(Abort::Classic(raised)) };
                self.system_field("SUBRC")?.assign(self.evaluate(caller, number, None)?)?;
                return Ok(None);
            }
            Err(abort) => return Err(abort),
        }

        for (inner, outer) in copied_back {
            self.store(caller, outer, inner.get()?)?;
        }
        let result = parameters.formals.iter().find(|formal| formal.role == Role::Returning);
        result.map(|formal| self.variable(&env, &formal.name)?.assigned()?.get()).transpose()
    }

    /// Gives the parameters whose values go back to the caller when the call ends well.
    fn pass_arguments<'a>(
        &self,
        caller: &Env,
        callee: &Callee,
        arguments: &'a [Argument],
    ) -> Outcome<Vec<(Place, &'a Expr)>> {
        let unnamed = unnamed_parameter(callee.parameters);
        let (mut unused, mut copied_back) = (arguments.len(), Vec::new());
        for (index, formal) in callee.parameters.formals.iter().enumerate() {
            let declared =
                self.resolve(&callee.home, &formal.spec, formal.role).map_err(|abort| abort.at(&formal.spot))?;
            let actual = match callee.procedure.event {
                "FORM" => arguments.get(index),
                _ => arguments.iter().find(|argument| argument.name.as_ref().or(unnamed) == Some(&formal.name)),
            };

            let place = match actual {
                Some(actual) => {
                    unused -= 1;
                    let (place, goes_back) = self.pass(caller, formal, &declared, &actual.value)?;
                    if goes_back {
                        copied_back.push((place.clone(), &actual.value));
                    }
                    place
                }
                None if formal.optional || matches!(formal.role, Role::Exporting | Role::Returning) => {
                    Place::new(self.start_value(&callee.home, formal)?)
                }
                None => return unsupported(format!("{} needs a value for {}", callee.procedure.name, formal.name)),
            };
            declare_parameter(&callee.env.locals, formal, declared, place, actual.is_some())?;
        }

        if unused > 0 {
            return unsupported(format!("{} has no such parameter", callee.procedure.name));
        }
        Ok(copied_back)
    }

    /// Gives the place of a formal parameter, and whether its value has to be copied back.
    fn pass(&self, caller: &Env, formal: &Declaration, ty: &Rc<Type>, actual: &Expr) -> Outcome<(Place, bool)> {
        let is_input = matches!(formal.role, Role::Importing | Role::Using);
        if is_input && (formal.by_value || !actual.is_path()) {
            return Ok((Place::new(self.evaluate_as(caller, actual, ty)?), false));
        }

        if formal.role == Role::Tables {
            return Ok((self.table_place(caller, actual)?, false));
        }
        let outer = if is_input { self.place(caller, actual)? } else { self.destination(caller, actual, ty)? };

        // A table type with no key given is generic, so only the rows have to agree.
        let has_same_rows = ty.is_table() && outer.ty.is_table() && ty.row()? == outer.ty.row()?;
        let fits = ty.is_generic() || outer.ty == *ty || has_same_rows;
        if fits && !formal.by_value {
            return Ok((outer, false));
        }

        let ty = if ty.is_generic() { &outer.ty } else { ty };
        let takes_value = is_input || formal.role == Role::Changing;
        Ok((Place::new(if takes_value { convert(outer.get()?, ty)? } else { ty.initial() }), !is_input))
    }

    pub(super) fn check_stack(&self) -> Outcome<()> {
        let depth = self.frames.borrow().len();
        if depth >= MAX_DEPTH || stack_position().abs_diff(self.stack_start) > STACK_BYTES - STACK_RESERVE {
            return runtime_error(
                "SYSTEM_NO_ROLL",
                format!("Calls are nested {depth} deep, which is the sandbox's limit."),
            );
        }
        Ok(())
    }

    /// `handled` names the classic exceptions that the caller has a number for.
    pub fn run(&self, env: Env, procedure: Arc<Procedure>, handled: Vec<Name>) -> Outcome<()> {
        if self.is_observed() {
            return unsupported("the debugger calls no methods");
        }
        if procedure.kernel {
            return self.kernel(&env, &procedure);
        }

        self.check_stack()?;
        self.declare(&env, &env.locals, &procedure.locals)?;

        let work = || {
            let words = match (&env.class, procedure.event) {
                (Some(class), _) => format!("Call M.  {}->{}", class.name, procedure.name),
                (None, "FORM") => format!("Perform  {}", procedure.name),
                (None, "FUNCTION") => format!("Call Func.  {}", procedure.name),
                (None, _) => format!("Event  {}", procedure.name),
            };
            Work::Call(words, procedure.spot.file.program())
        };
        self.timed(work, || {
            let frame = self.push_frame(env.clone(), procedure.clone(), handled);
            let outcome = self.execute(&frame);
            self.frames.borrow_mut().pop();
            outcome.and(self.leave_loops(&frame, 0))
        })
    }

    pub fn push_frame(&self, env: Env, procedure: Arc<Procedure>, handled: Vec<Name>) -> Rc<Frame> {
        let (loops, case_operand, unwinding) = (RefCell::default(), RefCell::default(), RefCell::default());
        let frame = Rc::new(Frame { env, procedure, position: Cell::new(0), handled, loops, case_operand, unwinding });
        self.frames.borrow_mut().push(frame.clone());
        frame
    }

    /// Runs the class constructors of a class and its superclasses, each once.
    pub(super) fn start_class(&self, class: &Rc<Class>) -> Outcome<()> {
        if self.is_observed() {
            return Ok(());
        }
        if let Some(refusal) = &*class.refusal.borrow() {
            return Err(Abort::Refused(refusal.clone()));
        }
        if class.started.replace(true) {
            return Ok(());
        }

        let outcome = self.run_class_constructors(class);
        if let Err(Abort::Refused(refusal)) = &outcome {
            class.refusal.replace(Some(refusal.clone()));
        }
        outcome
    }

    fn run_class_constructors(&self, class: &Rc<Class>) -> Outcome<()> {
        if let Some(parent) = &class.parent {
            self.start_class(parent)?;
        }

        let Some(procedure) = class.definition().methods.get("CLASS_CONSTRUCTOR") else { return Ok(()) };
        // The constructor runs in the middle of some statement, whose `sy-subrc` has to survive.
        let subrc = self.system_field("SUBRC")?;
        let before = subrc.value()?;
        self.run(Env::of_class(class, None), procedure.clone(), Vec::new())?;
        subrc.set(before)
    }

    pub fn instantiate(&self, env: &Env, class: &Rc<Class>, arguments: &[Argument]) -> Outcome<Rc<Object>> {
        self.start_class(class)?;

        let attributes = new_attributes(class)?;
        let object = Rc::new(Object { number: self.objects.borrow().len() + 1, class: class.clone(), attributes });
        self.objects.borrow_mut().push(Rc::downgrade(&object));
        self.call_method(env, class, Some(object.clone()), "CONSTRUCTOR", (arguments, &[]))?;
        Ok(object)
    }
}

/// The instance attributes of a new object with their start values: one scope for each class, from the root down.
fn new_attributes(class: &Rc<Class>) -> Outcome<Vec<Scope>> {
    let mut attributes = Vec::new();
    for owner in class.lineage() {
        let own = Scope::default();
        for (name, member) in owner.members.variables.borrow().iter() {
            if member.role == Role::Data {
                let place = Some(Place::new(member.clone().assigned()?.get()?));
                own.insert(name.clone(), Variable { place, ..member.clone() });
            }
        }
        attributes.insert(0, own);
    }
    Ok(attributes)
}
