//! Starts runs, each on a thread of its own and under the frames of a framework.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::oneshot;

use super::Server;
use super::debuggee::Debuggee;
use super::dump_text::DumpText;
use super::http::{Answer, Request, Response, not_found};
use crate::sandbox::USER;
use crate::sandbox::repository::{Repository, plain};
use crate::sandbox::runtime::{Dump, Env, Event, Machine, Observer, Outcome, Place, STACK_BYTES, Timing, Variable};
use crate::sandbox::syntax::{Argument, Expr, Role, START_OF_SELECTION};

const FRAMEWORK: &str = "CL_OO_ADT_RES_CLASSRUN";

/// What a dump does to the request that started the run.
#[derive(PartialEq)]
pub enum OnDump {
    Fail,
    CarryOn,
}

impl Server {
    pub(super) async fn run_class(self: &Arc<Self>, request: &Request, name: &str) -> Answer {
        let name = plain(name).to_uppercase();
        self.repository().program(&name).ok_or_else(|| not_found(&name))?;
        self.launch(request, OnDump::Fail, move |machine| class_main(machine, &name).map(Response::text)).await
    }

    pub(super) async fn run_program(self: &Arc<Self>, request: &Request, name: &str) -> Answer {
        let name = plain(name).to_uppercase();
        self.repository().program(&name).ok_or_else(|| not_found(&name))?;
        self.launch(request, OnDump::Fail, move |machine| {
            machine.run_report(&name, &[])?;
            Ok(Response::text(machine.output.take().text))
        })
        .await
    }

    pub(super) async fn launch(
        self: &Arc<Self>,
        request: &Request,
        on_dump: OnDump,
        work: impl FnOnce(&Machine) -> Outcome<Response> + Send + 'static,
    ) -> Answer {
        let (reply, answer) = oneshot::channel();
        let (server, request) = (self.clone(), request.clone());
        let run = move || server.run_and_reply(request, on_dump, work, reply);

        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(run)
            .map_err(|error| server_error(&error.to_string()))?;
        answer.await.map_err(|_| server_error("The sandbox's interpreter failed"))
    }

    /// The whole life of a run's thread.
    fn run_and_reply(
        self: Arc<Self>,
        request: Request,
        on_dump: OnDump,
        work: impl FnOnce(&Machine) -> Outcome<Response>,
        reply: oneshot::Sender<Response>,
    ) {
        self.shared().runs += 1;
        let user = request.user.clone();
        let profiled = self.shared().profiler.subject_of(&request);

        // Of a dump and the end of the run, only the first answers the request.
        let reply = Rc::new(Cell::new(Some(reply)));
        let send = move |response| {
            if let Some(reply) = reply.take() {
                drop(reply.send(response));
            }
        };

        let (mut debuggee, send_early) = (Debuggee::new(self.clone(), request), send.clone());
        let observer: Observer = Box::new(move |machine, event| {
            // The caller hears of a dump while the post-mortem is still open.
            debuggee.observe(machine, event, |dump| {
                if on_dump == OnDump::Fail {
                    send_early(server_error(&dump.text));
                }
            })
        });

        let response = match Machine::new(self.repository(), observer, &user) {
            Ok(machine) => {
                machine.timing.replace(profiled.as_ref().map(|_| Timing::default()));
                let outcome = push_frames(&machine, "SAPMHTTP", &[START_OF_SELECTION]).and_then(|()| work(&machine));
                if let Some((subject, timing)) = profiled.zip(machine.timing.take()) {
                    self.shared().profiler.keep(subject, &timing);
                }
                outcome.unwrap_or_else(|abort| server_error(&machine.reason(abort)))
            }
            Err(_) => server_error("The sandbox's dictionary lacks a system field"),
        };

        self.shared().runs -= 1;
        send(response);
    }
}

/// Runs code with no debugger and no trace, for what is to have happened before. Also gives its dump, if it has one.
pub fn rehearse<T: Send>(
    repository: Arc<Repository>,
    work: impl FnOnce(&Machine) -> Option<T> + Send,
) -> (Option<T>, Option<(Dump, DumpText)>) {
    let run = || {
        let dumped = Rc::new(Cell::new(None));
        let noted = dumped.clone();
        let observer: Observer = Box::new(move |machine, event| {
            if let Event::Dumped(dump) = event {
                noted.set(Some((dump.clone(), DumpText::of(machine, dump))));
            }
            Ok(())
        });
        (Machine::new(repository, observer, USER).ok().and_then(|machine| work(&machine)), dumped.take())
    };

    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run);
        thread.ok().and_then(|thread| thread.join().ok()).unwrap_or_default()
    })
}

fn server_error(text: &str) -> Response {
    Response::page(500, "Application Server Error", text)
}

fn push_frames(machine: &Machine, program: &str, procedures: &[&str]) -> Outcome<()> {
    let pool = machine.pool(program)?;
    for name in procedures {
        let found = pool.program.all_procedures().find(|procedure| *procedure.name == **name);
        if let Some(procedure) = found {
            machine.push_frame(Env::of_pool(&pool), procedure.clone(), Vec::new());
        }
    }
    Ok(())
}

/// Runs a class as ADT's console does, and gives what it has written.
pub fn class_main(machine: &Machine, name: &str) -> Outcome<String> {
    push_frames(machine, FRAMEWORK, &["POST", "EXECUTE_CLAS"])?;
    let env = Env::of_pool(&machine.pool(FRAMEWORK)?);
    let class = machine.class(&env.pool, name)?;
    if !class.is_a("IF_OO_ADT_CLASSRUN") {
        return Ok("Error: Class does not implement if_oo_adt_classrun~main method!".into());
    }

    let console = machine.instantiate(&env, &machine.class(&env.pool, FRAMEWORK)?, &[])?;
    env.locals.insert("OUT".into(), Variable::new(Place::new(console.reference()), Role::Data));

    let runnable = machine.instantiate(&env, &class, &[])?;
    let arguments = [Argument { name: None, value: Expr::Name("OUT".into()) }];
    machine.call_method(&env, &class, Some(runnable), "IF_OO_ADT_CLASSRUN~MAIN", (&arguments, &[]))?;
    Ok(machine.output.take().text)
}
