//! Drives the real program: in a pseudo-terminal, over MCP and over HTTP.
#![allow(clippy::unwrap_used)]

mod adt_api;
mod advice;
mod bad_input;
mod batches;
mod blanks;
mod bounds;
mod breakpoints;
mod bridge;
mod chaos;
mod classic_report;
mod clean_up;
mod diagnosis;
mod dumps;
mod faults;
mod history;
mod includes;
mod large_stops;
mod levels;
mod logon;
mod main_job;
mod nested_rows;
mod odd_answers;
mod owners;
mod owners_at_random;
mod releasing;
mod runs;
mod screen_limits;
mod snapshots;
mod support;
mod tables;
mod tools;
mod trial;
mod types;
mod values;
