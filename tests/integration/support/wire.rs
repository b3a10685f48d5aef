//! A server spoken to line by line, for what a well-behaved client would never send.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Wire {
    pub server: Child,
    pub output: BufReader<ChildStdout>,
}

impl Wire {
    pub fn open(mut command: Command) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { output: BufReader::new(server.stdout.take().unwrap()), server }
    }

    /// Returns the answer to `initialize` too.
    pub fn greet(command: Command, client: &str) -> (Self, Value) {
        let mut wire = Self::open(command);
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": client, "version": "1"}});
        let answer = wire.ask("initialize", hello);
        wire.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        (wire, answer)
    }

    pub fn send(&mut self, line: impl ToString) {
        self.server
            .stdin
            .as_ref()
            .unwrap()
            .write_all((line.to_string() + "\n").as_bytes())
            .unwrap();
    }

    pub fn request(&mut self, id: usize, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
    }

    pub fn start_call(&mut self, id: usize, tool: &str, arguments: Value) {
        self.request(id, "tools/call", json!({"name": tool, "arguments": arguments}));
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.request(0, method, params);
        self.receive()["result"].take()
    }

    /// The reply or the error in the next answer.
    pub fn reply(&mut self) -> Value {
        serde_json::from_str(self.receive()["result"]["content"][0]["text"].as_str().unwrap())
            .unwrap()
    }
}
