//! The demo's MCP client, and the transcript that it keeps.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::{env, fs};

use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::render::style;
use crate::reply::tool_names::Tool;

pub struct Agent {
    project: TempDir,
    server: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    last_id: u32,
    transcript: Transcript,
}

#[derive(Default, Serialize)]
pub struct Transcript {
    scenes: Vec<Scene>,
}

#[derive(Serialize)]
struct Scene {
    story: &'static str,
    calls: Vec<Call>,
}

#[derive(Serialize)]
struct Call {
    tool: &'static str,
    arguments: Value,
    reply: Value,
}

/// Without the settings that would lead it out of the scratch folder.
fn isolated(mut command: Command, project: &TempDir) -> Command {
    let is_ours = |name: &str| {
        ["SHIPGATE_", "GIT_", "MK_QA_", "QA_PROJECT_ROOT"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
    };
    for (name, _) in env::vars_os().filter(|(name, _)| is_ours(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command
        .current_dir(project)
        .env("GIT_CONFIG_GLOBAL", project.path().join("none"))
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

fn git(project: &TempDir, args: &[&str]) -> bool {
    let mut git = isolated(Command::new("git"), project);
    git.args(["-c", "user.name=demo", "-c", "user.email=demo@example.com"]).args(args);
    git.output().is_ok_and(|done| done.status.success())
}

impl Agent {
    pub fn start() -> io::Result<Self> {
        let project = tempfile::tempdir()?;
        let mut command = isolated(Command::new(env::current_exe()?), &project);
        // Without git the demo goes on, and its verdicts say what cannot be checked.
        if !git(&project, &["init"]) {
            command.env("SHIPGATE_DB", project.path().join("store.db"));
        }
        let mut server =
            command.args(["--root", "."]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, replies) =
            server.stdin.take().zip(server.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let replies = BufReader::new(replies);
        let mut agent = Self {
            project,
            server,
            requests,
            replies,
            last_id: 0,
            transcript: Transcript::default(),
        };

        let client = json!({"name": "shipgate-demo", "version": env!("CARGO_PKG_VERSION")});
        agent.request(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        )?;
        writeln!(
            agent.requests,
            "{}",
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
        )?;
        Ok(agent)
    }

    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.project.path().join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, text)
    }

    pub fn commit(&self) {
        git(&self.project, &["add", "--", ".", ":!junit.xml"]);
        git(&self.project, &["commit", "--message=Work"]);
    }

    pub fn scene(&mut self, story: &'static str) {
        self.transcript.scenes.push(Scene { story, calls: Vec::new() });
    }

    pub fn call(&mut self, tool: Tool, arguments: Value) -> io::Result<Value> {
        let tool = tool.dotted();
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let refused =
            || io::Error::other(format!("{tool} answered {}", result["content"][0]["text"]));
        let reply = result.get("structuredContent").ok_or_else(refused)?;
        if let Some(scene) = self.transcript.scenes.last_mut() {
            scene.calls.push(Call { tool, arguments, reply: reply.clone() });
        }
        Ok(reply.clone())
    }

    /// `shipgate run`, with the copy of the project in a folder that goes with it.
    pub fn run(&mut self) -> io::Result<()> {
        let (mut command, home) =
            (isolated(Command::new(env::current_exe()?), &self.project), tempfile::tempdir()?);
        command
            .args(["run", "--format=json"])
            .env("HOME", home.path())
            .env_remove("XDG_CACHE_HOME");
        let reply = serde_json::from_slice(&command.output()?.stdout)?;
        if let Some(scene) = self.transcript.scenes.last_mut() {
            scene.calls.push(Call { tool: "shipgate run", arguments: json!({}), reply });
        }
        Ok(())
    }

    fn request(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.last_id += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        self.requests.write_all(format!("{request}\n").as_bytes())?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        Ok(serde_json::from_str::<Value>(&line)?.get("result").cloned().unwrap_or_default())
    }

    pub fn finish(mut self) -> io::Result<Transcript> {
        drop(self.requests);
        self.server.wait()?;
        Ok(self.transcript)
    }
}

impl Transcript {
    pub fn followed_by(mut self, next: Self) -> Self {
        self.scenes.extend(next.scenes);
        self
    }

    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for (scene, number) in self.scenes.iter().zip(1..) {
            lines.push(style::strong(format!("{number}. {}", scene.story)));
            for call in &scene.calls {
                let mut tool = call.tool;
                for said in call.summary() {
                    lines.push(format!(
                        "   {} {said}",
                        style::faint(format!("{:18}", std::mem::take(&mut tool)))
                    ));
                }
            }
            lines.push(String::new());
        }
        lines.push(
            "To give your own agent these tools, run this in your project: shipgate init claude --hook\n".to_owned(),
        );
        lines.join("\n")
    }
}

impl Call {
    fn summary(&self) -> Vec<String> {
        let reply = &self.reply;
        let said = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let Some(message) = reply["message"].as_str() else {
            let summary = &reply["summary"];
            return vec![match reply.get("status") {
                Some(status) => format!(
                    "{}: {} of {} points.",
                    said(status),
                    summary["satisfied"],
                    summary["total"]
                ),
                None => format!("Plan {} stored.", said(&reply["plan_id"])),
            }];
        };
        let paint =
            match (reply["readiness"]["ready"].as_bool(), reply["snapshot"]["verdict"].as_str()) {
                (Some(true), _) => style::good,
                (_, Some("fail")) => style::bad,
                (_, Some(_)) => style::wary,
                _ => |text: &str| text.to_owned(),
            };
        let mut sentences = message.split_inclusive(". ").map(str::trim_end);
        let mut lines: Vec<_> =
            sentences.next().map(paint).into_iter().chain(sentences.map(str::to_owned)).collect();
        let failures = reply["snapshot"]["topFailures"].as_array().into_iter().flatten();
        lines.extend(failures.map(|top| {
            format!("{}:{}: {}", said(&top["file"]), top["line"], said(&top["excerpt"]))
        }));
        let concerns = reply["readiness"]["concerns"].as_array().into_iter().flatten();
        for finding in concerns.filter_map(|concern| concern["findings"].as_array()).flatten() {
            let [file, kind] = ["file", "kind"].map(|field| said(&finding[field]));
            lines.push(format!("{file}:{}: {kind}", finding["line"]));
            let sides = [("-", "before"), ("+", "after")].into_iter();
            lines
                .extend(sides.filter_map(|(sign, side)| {
                    Some(format!("{sign} {}", finding[side].as_str()?))
                }));
        }
        let proof = &reply["readiness"]["proof"];
        let proven_by = proof["provenBy"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|_| reply["readiness"]["ready"] == true);
        lines.extend(
            proven_by.map(|case| {
                format!("{}: {case} fails without the change.", said(&proof["status"]))
            }),
        );
        lines
    }
}
