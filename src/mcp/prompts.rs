//! Prompts for the usual jobs, which a person picks in their client.

use rmcp::ErrorData;
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};

use crate::engine::typed;

const MAX_ARGUMENT_CHARACTERS: usize = 500;
const ENDING: &str = "Say what the cause is, and which values show it. Then fix it with edit_source, changing as little as \
you can, and call run again to see that it is gone. Release a run that is still held before you edit, and when you are done.";

struct Job {
    name: &'static str,
    title: &'static str,
    /// Each has its name, whether it is required, and what it is.
    arguments: &'static [(&'static str, bool, &'static str)],
    steps: &'static str,
}

const JOBS: [Job; 3] = [
    Job {
        name: "failing_test",
        title: "Find out why an ABAP Unit test fails, and fix it",
        arguments: &[
            ("object", true, "The class, program or package with the tests"),
            ("test", false, "The test method"),
        ],
        steps: "1. Call run with `tests` and no_stops=true, and read the failure.\n\
                2. Call history with `origin` set to the failed test's name. It traces that test, and shows where the refused \
                value came from. Start with `suspects`.\n\
                3. Call read_source there. Change the test only if the test itself is wrong.",
    },
    Job {
        name: "dump",
        title: "Find the cause of a runtime error, and fix it",
        arguments: &[("dump", false, "Its id, error or program; the latest if left out")],
        steps: "1. Call dumps, then with the `id` of the one that is meant, and read_source at its location.\n\
                2. Call set_breakpoints on that line. Start the code with run, or ask me to start it and call wait. A run can \
                change business data, so ask me if you are unsure.\n\
                3. At the stop that fails, call history with origin=\"*\" to see where the statement's values came from. If it \
                has gaps, release the run and call it again with retrace=true.",
    },
    Job {
        name: "wrong_value",
        title: "Find where a wrong value comes from, and fix it",
        arguments: &[
            ("object", true, "The class or program that shows it"),
            ("variable", false, "The variable or field that is wrong"),
            ("expected", false, "What it should be"),
        ],
        steps: "1. Call read_source, and set_breakpoints on a line where the value is already wrong.\n\
                2. Call run, and check the value with variables.\n\
                3. Call history with `origin` set to the variable. If it has gaps, release the run and call it again with \
                retrace=true. Follow `from` down to the first value that is wrong although its inputs are right.",
    },
];

pub fn list() -> Vec<Prompt> {
    let argument = |(name, is_required, meaning): &(&str, bool, &str)| {
        PromptArgument::new(*name).with_description(*meaning).with_required(*is_required)
    };
    let prompt = |job: &Job| {
        Prompt::new(job.name, Some(job.title), Some(job.arguments.iter().map(argument).collect())).with_title(job.title)
    };
    JOBS.iter().map(prompt).collect()
}

pub fn get(name: &str, arguments: &JsonObject) -> Result<GetPromptResult, ErrorData> {
    let invalid = |message: String| ErrorData::invalid_params(message, None);
    let Some(job) = JOBS.iter().find(|job| job.name == name) else {
        return Err(invalid(format!("There is no such prompt. Choose from: {}.", JOBS.map(|job| job.name).join(", "))));
    };
    let mut text = format!("{}, with the abapdbg tools.\n", job.title);
    for (name, is_required, meaning) in job.arguments {
        match arguments.get(*name).and_then(|value| value.as_str()).filter(|value| !value.trim().is_empty()) {
            Some(value) => {
                let value = typed(name, value, MAX_ARGUMENT_CHARACTERS).map_err(|error| invalid(error.message))?;
                text += &format!("{name}: {value}\n");
            }
            None if *is_required => return Err(invalid(format!("This prompt needs `{name}`. {meaning}."))),
            None => {}
        }
    }
    text += &format!("\n{}\n4. {ENDING}", job.steps);
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).with_description(job.title))
}
