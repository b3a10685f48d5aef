//! The transport: one JSON-RPC message, or one batch of them, a line.
//!
//! rmcp's own says nothing to a request that it cannot parse, and drops the calls that are still
//! running soon after the input ends. This one answers every request.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::thread;

use foldhash::HashMap;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorData, JsonRpcMessage,
    ProtocolVersion, RequestId, ServerJsonRpcMessage, ServerResult,
};
use rmcp::transport::Transport;
use serde::Serialize;
use serde_json::json;
use tokio::sync::mpsc;

use super::line::{Fault, Line, Unreadable};
use super::server::refusal;
use crate::worktree::git;

/// The only revision of the protocol that has batches.
const BATCH_REVISION: ProtocolVersion = ProtocolVersion::V_2025_03_26;

pub struct Stdio {
    lines: mpsc::UnboundedReceiver<Line>,
    /// Read, and not yet given to the server.
    messages: VecDeque<ClientJsonRpcMessage>,
    /// The requests that are owed an answer, each with the number of its line.
    pending: HashMap<RequestId, u64>,
    /// By the number of their line.
    batches: HashMap<u64, Batch>,
    line_count: u64,
    serves_batches: bool,
}

struct Batch {
    answers: Vec<ServerJsonRpcMessage>,
    unanswered: usize,
}

impl Stdio {
    pub fn open() -> Self {
        // Unbounded, so that a client that writes everything before it reads cannot deadlock us.
        let (sender, lines) = mpsc::unbounded_channel();
        thread::spawn(move || {
            let mut input = io::stdin().lock();
            while let Ok(Some(line)) = Line::read(&mut input)
                && sender.send(line).is_ok()
            {}
        });
        Self {
            lines,
            messages: VecDeque::new(),
            pending: HashMap::default(),
            batches: HashMap::default(),
            line_count: 0,
            serves_batches: false,
        }
    }

    fn accept(&mut self, line: Line) {
        self.line_count += 1;
        let is_served = !line.is_batch || self.serves_batches;
        let mut answers = Vec::new();
        for Unreadable { id, is_tool_call, fault } in line.unreadable {
            match id {
                Some(id) => answers.push(declined(id, is_tool_call, fault)),
                // JSON-RPC asks for a null id here, which rmcp's types would leave out.
                None => {
                    write(&json!({"jsonrpc": "2.0", "id": null, "error": protocol_error(fault)}))
                }
            }
        }
        let mut unanswered = 0;
        for message in line.messages {
            match &message {
                JsonRpcMessage::Request(request) if !is_served => {
                    let hint =
                        "This revision of the protocol has no batches. Send one message a line.";
                    answers.push(invalid(request.id.clone(), hint));
                }
                JsonRpcMessage::Request(request) if self.pending.contains_key(&request.id) => {
                    let hint = "A request with this id is not yet answered. Give each its own id.";
                    answers.push(invalid(request.id.clone(), hint));
                }
                JsonRpcMessage::Request(request) => {
                    if let ClientRequest::InitializeRequest(hello) = &request.request {
                        self.serves_batches = hello.params.protocol_version == BATCH_REVISION;
                    }
                    self.pending.insert(request.id.clone(), self.line_count);
                    unanswered += 1;
                    self.messages.push_back(message);
                }
                _ => self.messages.extend(is_served.then_some(message)),
            }
        }
        if !(line.is_batch && is_served) {
            answers.iter().for_each(write);
        } else if unanswered > 0 {
            self.batches.insert(self.line_count, Batch { answers, unanswered });
        } else if !answers.is_empty() {
            write(&answers);
        }
    }

    /// A request that was cancelled gets no `answer`.
    fn settle(&mut self, id: &RequestId, answer: Option<ServerJsonRpcMessage>) {
        let Some(line) = self.pending.remove(id) else { return };
        let Some(mut batch) = self.batches.remove(&line) else {
            return answer.iter().for_each(write);
        };
        batch.answers.extend(answer);
        batch.unanswered -= 1;
        if batch.unanswered > 0 {
            self.batches.insert(line, batch);
        } else if !batch.answers.is_empty() {
            write(&batch.answers);
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        match answered(&message).cloned() {
            Some(id) => self.settle(&id, Some(message)),
            None => write(&message),
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(message) = self.messages.pop_front() {
                if let Some(id) = cancelled(&message) {
                    self.settle(id, None);
                }
                return Some(message);
            }
            match self.lines.recv().await {
                Some(line) => self.accept(line),
                None if self.pending.is_empty() => return None,
                // To send an answer rmcp must drop this future, and it then asks again.
                None => std::future::pending().await,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn answered(message: &ServerJsonRpcMessage) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Response(response) => Some(&response.id),
        JsonRpcMessage::Error(error) => error.id.as_ref(),
        _ => None,
    }
}

fn cancelled(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let JsonRpcMessage::Notification(note) = message else { return None };
    let ClientNotification::CancelledNotification(note) = &note.notification else { return None };
    note.params.request_id.as_ref()
}

/// A tool's caller is a model, which is shown a tool's refusal more surely than a protocol error.
fn declined(id: RequestId, is_tool_call: bool, fault: Fault) -> ServerJsonRpcMessage {
    if is_tool_call {
        let result = refusal(&fault.code.with(fault.hint));
        ServerJsonRpcMessage::response(ServerResult::CallToolResult(result), id)
    } else {
        ServerJsonRpcMessage::error(protocol_error(fault), Some(id))
    }
}

fn protocol_error(Fault { is_json, hint, .. }: Fault) -> ErrorData {
    if is_json {
        ErrorData::invalid_request(hint, None)
    } else {
        ErrorData::parse_error(hint, None)
    }
}

fn invalid(id: RequestId, hint: &str) -> ServerJsonRpcMessage {
    ServerJsonRpcMessage::error(ErrorData::invalid_request(hint.to_owned(), None), Some(id))
}

fn write(message: &impl Serialize) {
    let send = || {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let mut output = io::stdout().lock();
        output.write_all(&line).and_then(|()| output.flush())
    };
    if send().is_err() {
        // The client has gone, which is an ordinary way to end.
        git::stop_and_exit();
    }
}
