//! rmcp's own client, made blocking.

use std::process::Command;

use rmcp::model::{CallToolRequestParams, Tool};
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

pub struct Client {
    service: Option<RunningService<RoleClient, ()>>,
    runtime: Runtime,
}

impl Client {
    pub fn start(command: Command) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let connect = async {
            ().serve(TokioChildProcess::new(tokio::process::Command::from(command)).unwrap()).await
        };
        Self { service: Some(runtime.block_on(connect).unwrap()), runtime }
    }

    pub fn tools(&self) -> Vec<Tool> {
        self.runtime.block_on(self.service.as_ref().unwrap().list_all_tools()).unwrap()
    }

    pub fn attempt(&self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let request = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(arguments.as_object().unwrap().clone());
        let result =
            self.runtime.block_on(self.service.as_ref().unwrap().call_tool(request)).unwrap();
        let body: Value = serde_json::from_str(&result.content[0].as_text().unwrap().text).unwrap();
        if result.is_error == Some(true) {
            assert!(body["hint"].is_string() && body["retryable"].is_boolean(), "{body}");
            return Err(body);
        }
        assert_eq!(result.structured_content.as_ref(), Some(&body));
        Ok(body)
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).unwrap()
    }

    /// Returns the hint.
    #[track_caller]
    pub fn refuses(&self, code: &str, tool: &str, arguments: Value) -> String {
        let error = self.attempt(tool, arguments).unwrap_err();
        assert_eq!(error["error"], code, "{error}");
        error["hint"].as_str().unwrap().to_owned()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(service) = self.service.take() {
            let _ = self.runtime.block_on(service.cancel());
        }
    }
}
