//! Which rules a file falls under, by its path.

use std::path::Path;

use super::files::{Role, is_code};
use super::{gate, harness, snapshots};
use crate::config::Config;

impl Role {
    /// None for a file that no rule looks at.
    pub fn of(path: &str, config: &Config) -> Option<Self> {
        let is_test = || config.is_test(Path::new(path));
        if gate::is_setting(path) {
            Some(Self::Gate)
        } else if harness::is_setting(path) {
            Some(Self::Harness)
        } else if snapshots::is_snapshot(path) {
            Some(Self::Snapshot)
        } else {
            is_code(path).then(|| if is_test() { Self::Test } else { Self::Code })
        }
    }
}
