//! Three instances start, set breakpoints and end in a seeded random order.

use crate::support::*;

/// Lines of YCL_DEMO01 that every run passes.
const LINES: [u32; 4] = [29, 30, 33, 35];
const SEEDS: u64 = 4;
const MOVES: usize = 24;

enum Instance {
    Screen(Screen),
    Core(Client),
    AdtApi(Client),
}

struct World {
    sandbox: Sandbox,
    user: User,
    instances: [Option<Instance>; 3],
    random: fastrand::Rng,
    stopped_runs: usize,
}

fn with_ids(mut arguments: Value) -> Value {
    for (name, value) in [("debuggingMode", "user"), ("terminalId", "T"), ("ideId", "I"), ("user", "DEVELOPER")] {
        arguments[name] = value.into();
    }
    arguments
}

/// A call that a change of owner has cut short says so, and is made again.
#[track_caller]
fn call(client: &mut Client, tool: &str, arguments: &Value) -> Value {
    eventually(
        || format!("an answer of {tool}"),
        || match client.attempt(tool, arguments.clone()) {
            Err(failure) if failure["error"] == "lost" || failure["kind"] == "lost" => None,
            outcome => Some(outcome.unwrap()),
        },
    )
}

impl World {
    fn has_screen(&self) -> bool {
        self.instances.iter().any(|instance| matches!(instance, Some(Instance::Screen(_))))
    }

    fn start(&mut self) -> Instance {
        match self.random.u8(..3) {
            0 if !self.has_screen() => {
                let mut screen = self.user.screen(&["--mcp-listen", "127.0.0.1:0", "ycl_demo01:32"]);
                screen.see("lv_count += 1.");
                // A run that is caught before the screen has the seat would be held in the other process.
                let mut probe = self.user.client(&["--allow", "look"]);
                eventually(|| "the seat".into(), || call(&mut probe, "status", &json!({})).get("cursor").cloned());
                probe.end();
                Instance::Screen(screen)
            }
            1 => Instance::AdtApi(self.user.client(&["--tools", "adt-api"])),
            _ => Instance::Core(self.user.client(&[])),
        }
    }

    /// The instance sets a breakpoint and says that it is armed. A run that starts elsewhere must then stop for it.
    fn arm_and_catch(&mut self, instance: &mut Instance) {
        let line = LINES[self.random.usize(..LINES.len())];
        match instance {
            Instance::Screen(screen) => {
                let toggle = format!(":b ycl_demo01:{line}\r");
                let mut probe = self.user.client(&["--allow", "look"]);
                let mut is_listed = || {
                    call(&mut probe, "status", &json!({}))["breakpoints"]
                        .to_string()
                        .contains(&format!("#start={line}\""))
                };
                if is_listed() {
                    screen.press(&toggle);
                    eventually(|| "the removal".into(), || (!is_listed()).then_some(()));
                }
                screen.see_no(&format!("● {line}")).press(&toggle).see(&format!("● {line}"));
                let run = self.sandbox.call_odata("ycl_demo01", "DEVELOPER");
                screen.see("STOPPED").press(":release\r").see_no("STOPPED");
                self.finish(run);
            }
            Instance::Core(client) => {
                let set = call(client, "set_breakpoints", &json!({"breakpoints": [{"object": DEMO, "line": line}]}));
                assert_eq!(set["breakpoints"][0]["state"], "armed");
                self.catch(client);
            }
            Instance::AdtApi(client) => {
                let set = with_ids(json!({"clientId": "C", "breakpoints": [format!("{DEMO}#start={line}")]}));
                assert!(call(client, "debuggerSetBreakpoints", &set)["result"][0]["id"].is_string());
                let listening = client.begin("debuggerListen", with_ids(json!({})));
                let mut probe = self.user.client(&["--allow", "look"]);
                eventually(|| "the listener".into(), || says_armed(&mut probe).then_some(()));
                probe.end();
                let run = self.sandbox.call_odata("ycl_demo01", "DEVELOPER");
                assert!(client.finish(listening).unwrap()["result"]["DEBUGGEE_ID"].is_string());
                client.call("dropSession", json!({}));
                self.finish(run);
            }
        }
    }

    fn catch(&mut self, client: &mut Client) {
        let run = self.sandbox.call_odata("ycl_demo01", "DEVELOPER");
        let state = eventually(
            || "a stop".into(),
            || {
                assert!(!run.is_finished(), "a breakpoint was said to be armed, and the run has not stopped");
                Some(call(client, "wait", &json!({"wait_s": 1}))).filter(|state| state["state"] == "stopped")
            },
        );
        client.call("release", json!({"stop_id": state["stop_id"]}));
        self.finish(run);
    }

    fn finish(&mut self, run: std::thread::JoinHandle<String>) {
        assert!(run.join().unwrap().contains("60.70"));
        self.stopped_runs += 1;
        self.sandbox.await_status(|status| status["runs"] == 0);
    }

    /// Every client that was told "armed" before an instance ended must be able to say so again.
    fn end(&mut self, instance: Instance) {
        let mut instances = std::mem::take(&mut self.instances);
        let mut told = Vec::new();
        for other in &mut instances {
            if let Some(Instance::Core(client)) = other
                && says_armed(client)
            {
                told.push(client);
            }
        }
        match instance {
            Instance::Screen(mut screen) => screen.quit(),
            Instance::Core(mut client) | Instance::AdtApi(mut client) => client.end(),
        }
        for client in told {
            eventually(|| "the breakpoints to be armed again".into(), || says_armed(client).then_some(()));
            self.catch(client);
        }
        self.instances = instances;
    }
}

fn says_armed(client: &mut Client) -> bool {
    let status = call(client, "status", &json!({}));
    status["breakpoints"].as_array().unwrap().iter().any(|breakpoint| breakpoint["state"] == "armed")
}

#[test]
fn whenever_one_says_armed_a_run_stops_and_nothing_is_left_at_the_end() {
    let mut stopped_runs = 0;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let sandbox = Sandbox::start(&[]);
        let user = User::of(&sandbox.url);
        let random = fastrand::Rng::with_seed(seed);
        let mut world = World { sandbox, user, instances: Default::default(), random, stopped_runs: 0 };
        for _ in 0..MOVES {
            let place = world.random.usize(..3);
            match world.instances[place].take() {
                None => world.instances[place] = Some(world.start()),
                Some(instance) if world.random.u8(..5) < 2 => world.end(instance),
                Some(mut instance) => {
                    world.arm_and_catch(&mut instance);
                    world.instances[place] = Some(instance);
                }
            }
        }
        for place in 0..3 {
            if let Some(instance) = world.instances[place].take() {
                world.end(instance);
            }
        }
        world.sandbox.await_nothing_left();
        stopped_runs += world.stopped_runs;
    }
    assert!(stopped_runs >= 30, "{stopped_runs}");
}
