//! The things that `init` puts into a JSON settings file: how each is added, found and taken out.

use std::time::Duration;

use jsonc_parser::cst::{CstNode, CstObject};
use serde_json::Value;

use super::edit::{Merged, Misshapen, array, input, insert, object, set};
use super::hook::{Form, Hook, Moment, Present};
use super::program::{self, NAME};

pub const SERVER: &str = "the shipgate server";
pub const PERMISSIONS: &str = "permissions";
const HOOKS: &str = "hooks";

pub enum Setting {
    /// `entry` and `rules` take the program's name.
    Server {
        section: &'static str,
        entry: fn(&str) -> Value,
    },
    Rules {
        list: &'static str,
        rules: fn(&str) -> Vec<String>,
    },
    Hook(Hook),
    HookFormat(u32),
}

/// The programs that a client's settings start.
#[derive(Default)]
pub struct Found {
    pub server: Option<String>,
    /// At a stop.
    pub hook: Option<String>,
    /// That hook's.
    pub timeout: Option<Duration>,
    /// An event has no hook, or has one as an earlier version wrote it.
    pub lacks_current_hook: bool,
    pub has_hand_written_server: bool,
    pub has_hand_written_hook: bool,
}

impl Found {
    pub fn is_nothing(&self) -> bool {
        self.server.is_none() && self.hook.is_none()
    }
}

/// One of our hooks in a file.
struct Listed {
    present: Present,
    fields: CstObject,
    /// What to remove with it: itself, or a group that holds nothing else.
    node: CstNode,
}

impl Setting {
    pub fn purpose(&self) -> &'static str {
        match self {
            Self::Server { .. } => SERVER,
            Self::Rules { .. } => PERMISSIONS,
            Self::Hook(_) | Self::HookFormat(_) => "the hook",
        }
    }

    /// Refuses a file that has one of this setting's keys twice, as clients then drop one of them.
    pub fn check_keys(&self, file: &CstObject) -> Merged {
        let keys = match *self {
            Self::Server { section, .. } => [section, NAME],
            Self::Rules { list, .. } => [PERMISSIONS, list],
            Self::Hook(hook) => [HOOKS, hook.event()],
            Self::HookFormat(_) => return Ok(()),
        };
        for (parent, key) in [Some(file.clone()), file.object_value(keys[0])].iter().zip(keys) {
            let names = parent.iter().flat_map(CstObject::properties).map(|it| it.decoded_name());
            if names.filter(|name| name.as_deref() == Some(key)).count() > 1 {
                return Err(Misshapen::Repeated(key));
            }
        }
        Ok(())
    }

    /// What `init` wrote earlier is brought up to date. What the person wrote, or placed in another
    /// list, stays as it is.
    pub fn add(&self, file: &CstObject, program: &str) -> Merged {
        match *self {
            Self::Server { section, entry } => {
                let servers = object(file, section)?;
                insert(&servers, NAME, &entry(program));
                if let Some(earlier) = written_server(&servers, entry) {
                    set(&servers, NAME, &entry(program::kept_or(&earlier, program)));
                }
            }
            Self::HookFormat(version) => insert(file, "version", &version.into()),
            Self::Hook(hook) => {
                let (list, own) = (array(&object(file, HOOKS)?, hook.event())?, listed(hook, file));
                if own.is_empty() {
                    list.append(input(&hook.entry(program)));
                }
                own.iter().for_each(|listed| listed.mend(hook, program));
            }
            Self::Rules { list, rules } => {
                let permissions = object(file, PERMISSIONS)?;
                let lists = permissions.properties().into_iter().filter_map(|it| it.array_value());
                let placed: Vec<_> =
                    lists.flat_map(|list| list.elements()).filter_map(|it| text(&it)).collect();
                for rule in rules(program).iter().filter(|rule| !placed.contains(rule)) {
                    let list = array(&permissions, list)?;
                    list.ensure_multiline();
                    list.append(rule.as_str().into());
                }
            }
        }
        Ok(())
    }

    /// Only what `init` wrote, with the lists and objects that this leaves empty. `None` if there
    /// is no such thing.
    pub fn remove(&self, file: &CstObject) -> Option<()> {
        let from_list = |section, key, own: Vec<CstNode>| {
            Some(own).filter(|own| !own.is_empty())?.into_iter().for_each(CstNode::remove);
            let parent = file.object_value(section)?;
            if parent.array_value(key)?.elements().is_empty() {
                parent.get(key)?.remove();
            }
            Some(section)
        };
        let section = match *self {
            Self::Server { section, entry } => {
                let servers = file.object_value(section)?;
                written_server(&servers, entry).and(servers.get(NAME))?.remove();
                section
            }
            Self::Hook(hook) => {
                let own = listed(hook, file).into_iter();
                let written = own.filter(|listed| listed.present.form != Form::HandWritten);
                from_list(HOOKS, hook.event(), written.map(|listed| listed.node).collect())?
            }
            Self::Rules { list, rules } => {
                let mut own = file.object_value(PERMISSIONS)?.array_value(list)?.elements();
                own.retain(|rule| {
                    text(rule).is_some_and(|rule| rules(&program_in(&rule)).contains(&rule))
                });
                from_list(PERMISSIONS, list, own)?
            }
            Self::HookFormat(_) => {
                let version = file.get("version").filter(|_| file.properties().len() == 1);
                return version.map(|it| it.remove());
            }
        };
        if file.object_value(section)?.properties().is_empty() {
            file.get(section)?.remove();
        }
        Some(())
    }

    pub fn find(&self, file: &CstObject, found: &mut Found) {
        match *self {
            Self::Server { section, entry } => {
                let Some(servers) = file.object_value(section) else { return };
                found.server = server_program(&servers);
                found.has_hand_written_server |=
                    servers.get(NAME).is_some() && written_server(&servers, entry).is_none();
            }
            Self::Hook(hook) => {
                let own = listed(hook, file);
                found.lacks_current_hook |= own.is_empty();
                for Listed { present: Present { program, form, timeout }, .. } in own {
                    found.lacks_current_hook |= form == Form::Outdated;
                    found.has_hand_written_hook |= form == Form::HandWritten;
                    if hook.moment == Moment::Stop {
                        (found.hook, found.timeout) = (Some(program), timeout);
                    }
                }
            }
            Self::Rules { .. } | Self::HookFormat(_) => {}
        }
    }
}

impl Listed {
    /// The person may have given it more time, and that stays.
    fn mend(&self, hook: Hook, current_program: &str) {
        let Present { program: earlier, form, .. } = &self.present;
        let program = program::kept_or(earlier, current_program);
        if *form == Form::HandWritten || (*form == Form::Current && program == earlier) {
            return;
        }
        if let Some(arguments) = self.fields.get("args") {
            arguments.remove();
        }
        for (key, value) in hook.fields(program).as_object().into_iter().flatten() {
            if key == "timeout" {
                insert(&self.fields, key, value);
            } else {
                set(&self.fields, key, value);
            }
        }
    }
}

fn text(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn server_program(servers: &CstObject) -> Option<String> {
    text(&servers.object_value(NAME)?.get("command")?.value()?)
}

/// The program of our server, if its entry is just as `init` writes it.
fn written_server(servers: &CstObject, entry: fn(&str) -> Value) -> Option<String> {
    let present = servers.get(NAME)?.value()?.to_serde_value()?;
    server_program(servers).filter(|program| program::is_own(program) && present == entry(program))
}

/// The spelling of this program in a rule such as `Bash(/opt/shipgate accept *)`.
fn program_in(rule: &str) -> String {
    let first = rule.strip_prefix("Bash(").and_then(|line| shlex::Shlex::new(line).next());
    first.filter(|word| program::is_own(word)).unwrap_or(NAME.to_owned())
}

fn listed(hook: Hook, file: &CstObject) -> Vec<Listed> {
    let entries = file.object_value(HOOKS).and_then(|hooks| hooks.array_value(hook.event()));
    let mut own = Vec::new();
    for entry in entries.iter().flat_map(|list| list.elements()) {
        let group = entry.as_object().and_then(|group| group.array_value(HOOKS));
        let members = group.map_or_else(|| vec![entry.clone()], |group| group.elements());
        own.extend(members.iter().filter_map(|member| {
            Some(Listed {
                present: hook.recognise(member.to_serde_value()?)?,
                fields: member.as_object()?,
                node: if members.len() == 1 { &entry } else { member }.clone(),
            })
        }));
    }
    own
}
