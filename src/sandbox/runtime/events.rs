//! The events of classes: `SET HANDLER` and `RAISE EVENT`.

use std::rc::Rc;

use super::call::signature;
use super::data::{Place, Value};
use super::scope::{Class, Env, Object};
use super::variables::unknown;
use super::{Machine, Outcome, runtime_error, unsupported};
use crate::sandbox::syntax::{Argument, Call, Declaration, Expr, Name, Receiver};

#[derive(Clone)]
pub struct Registration {
    /// `None` for all instances.
    sender: Option<Rc<Object>>,
    class: Rc<Class>,
    listener: Option<Rc<Object>>,
    method: Name,
}

impl PartialEq for Registration {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.class, &other.class)
            && self.method == other.method
            && self.listener == other.listener
            && self.sender == other.sender
    }
}

impl Machine {
    fn object(&self, env: &Env, reference: &Expr) -> Outcome<Rc<Object>> {
        match self.evaluate(env, reference, None)?.value {
            Value::Object(object) => Ok(object),
            _ => runtime_error("SET_HANDLER_FOR_NULL", "SET HANDLER has an initial reference."),
        }
    }

    pub(super) fn set_handlers(
        &self,
        env: &Env,
        handlers: &[Call],
        sender: Option<&Expr>,
        activation: Option<&Expr>,
    ) -> Outcome<()> {
        let sender = sender.map(|sender| self.object(env, sender)).transpose()?;
        let is_active = match activation {
            Some(flag) => !self.text(env, flag)?.is_empty(),
            None => true,
        };

        let mut subrc = 0;
        for handler in handlers {
            let registration = self.registration(env, handler, sender.clone())?;
            let mut registered = self.handlers.borrow_mut();
            match (is_active, registered.contains(&registration)) {
                (true, false) => registered.push(registration),
                (false, true) => registered.retain(|known| *known != registration),
                (true, true) => subrc = 4,
                (false, false) => subrc = 8,
            }
        }
        self.set_system_field("SUBRC", subrc)
    }

    fn registration(&self, env: &Env, handler: &Call, sender: Option<Rc<Object>>) -> Outcome<Registration> {
        let declared = self.receiving_class(env, handler)?;
        let listener = match &handler.receiver {
            Receiver::Object(reference) => Some(self.object(env, reference)?),
            Receiver::Class(_) => None,
            _ => env.me.clone(),
        };

        let method = declared.qualified(&handler.name);
        let class = listener.as_ref().map_or(declared, |listener| listener.class.clone());
        Ok(Registration { sender, class, listener, method })
    }

    pub(super) fn raise_event(&self, env: &Env, event: &Call) -> Outcome<()> {
        let Some(raiser) = &env.class else { return unsupported("only a method raises events") };
        let full_name = raiser.unaliased(&event.name);
        let (owner, name) = match full_name.split_once('~') {
            Some((interface, name)) => (raiser.interface(interface), name),
            None => (raiser.lineage().find(|class| class.definition().events.contains_key(full_name)), full_name),
        };
        let Some((owner, formals)) = owner.and_then(|owner| Some((owner, owner.definition().events.get(name)?))) else {
            return Err(unknown(name));
        };
        let values = self.event_values(env, event, owner, formals)?;

        let sender_class = env.me.as_ref().map_or(raiser, |me| &me.class);
        let registered = self.handlers.borrow().clone();
        for Registration { sender, class, listener, method } in registered {
            let Some((_, handler)) = signature(&class, &method) else { return Err(unknown(&method)) };
            let handles_it =
                |(handled, of): &(Name, Name)| handled.rsplit('~').next() == Some(name) && sender_class.is_a(of);
            if handler.handles.as_ref().is_some_and(handles_it) && (sender.is_none() || sender == env.me) {
                let arguments: Vec<_> =
                    handler.parameters.formals.iter().map(|formal| pass_namesake(&formal.name)).collect();
                self.call_method(&values, &class, listener, &method, (&arguments, &[]))?;
            }
        }
        Ok(())
    }

    /// Works out the event's parameters once, as variables. Each handler then takes those that it names.
    fn event_values(&self, env: &Env, event: &Call, owner: &Rc<Class>, formals: &[Declaration]) -> Outcome<Env> {
        let (home, mut values) = (Env::of_class(owner, None), env.clone());
        for formal in formals {
            let start = self.start_value(&home, formal)?;
            let given = event.arguments.iter().find(|argument| argument.name.as_ref() == Some(&formal.name));
            let value = given.map_or(Ok(start.clone()), |given| self.evaluate_as(env, &given.value, &start.ty))?;
            values = values.with_helper(&formal.name, Place::new(value));
        }

        if let Some(me) = &env.me {
            values = values.with_helper(&"SENDER".into(), Place::new(me.reference()));
        }
        Ok(values)
    }
}

/// The argument `name = name`.
fn pass_namesake(name: &Name) -> Argument {
    Argument { name: Some(name.clone()), value: Expr::Name(name.clone()) }
}
