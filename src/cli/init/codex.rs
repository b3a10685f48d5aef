//! Codex's two files that are not JSON: its servers, and its rules for commands.

use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Table, value};

use super::client::{COMMANDS_FOR_THE_PERSON, VARIABLES};
use super::edit::{Merged, Misshapen};
use super::program::{self, NAME};

const SERVERS: &str = "mcp_servers";
const FORMATS: [&str; 5] = ["text", "json", "markdown", "html", "github"];

pub fn add_server(settings: &mut DocumentMut, program: &str) -> Merged {
    let earlier = written_server(settings);
    let servers = settings.entry(SERVERS).or_insert_with(|| {
        let mut servers = Table::new();
        servers.set_implicit(true);
        servers.into()
    });
    let servers = servers.as_table_like_mut().ok_or(Misshapen::Kind(SERVERS))?;
    let own = servers.entry(NAME).or_insert(server(program).into());
    if earlier.is_some_and(|earlier| program::kept_or(&earlier, program) != earlier) {
        own["command"] = value(program);
    }
    Ok(())
}

pub fn remove_server(settings: &mut DocumentMut) {
    if written_server(settings).is_some()
        && let Some(servers) = settings[SERVERS].as_table_like_mut()
    {
        servers.remove(NAME);
    }
}

pub fn server_program(settings: &DocumentMut) -> Option<String> {
    Some(settings.get(SERVERS)?.get(NAME)?.get("command")?.as_str()?.to_owned())
}

fn server(program: &str) -> Table {
    Table::from_iter([
        ("command", value(program)),
        ("args", value(Array::from_iter(["--tool-names", "underscore"]))),
        ("env_vars", value(Array::from_iter(VARIABLES))),
    ])
}

/// The program of our server, if its table holds just what `init` writes.
pub fn written_server(settings: &DocumentMut) -> Option<String> {
    let data = |table: Table| toml_edit::de::from_document::<Value>(DocumentMut::from(table)).ok();
    let present = data(settings.get(SERVERS)?.get(NAME)?.clone().into_table().ok()?);
    server_program(settings).filter(|it| program::is_own(it) && present == data(server(it)))
}

/// A rule matches the first words of a command, and has no wildcard. So each option that may come
/// before the subcommand has a rule of its own, and `--root DIR` asks whatever follows it.
pub fn with_rules(text: &str, program: &str) -> String {
    let (program, commands) = (program::spellings(program), COMMANDS_FOR_THE_PERSON);
    let joined = FORMATS.map(|format| format!("--format={format}"));
    // A list of strings is written in Starlark as in JSON.
    let patterns = [
        json!([program, commands]),
        json!([program, "--format", FORMATS, commands]),
        json!([program, joined, commands]),
        json!([program, "--root"]),
    ];
    let rules = patterns.map(|it| format!("prefix_rule(pattern = {it}, decision = \"prompt\")\n"));
    rules.concat() + &without_rules(text)
}

pub fn without_rules(text: &str) -> String {
    let is_written = |line: &str| {
        line.starts_with(&format!("prefix_rule(pattern = [[\"{NAME}\""))
            && line.trim_end().ends_with("decision = \"prompt\")")
    };
    text.split_inclusive('\n').filter(|line| !is_written(line)).collect()
}
