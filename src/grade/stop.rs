//! Whether an agent with work left is sent back, and which notes the person hears of.

use super::readiness::ConcernCode;

const MAX_BLOCKS_IN_A_ROW: u32 = 3;

/// An agent that wants to stop with work left.
#[derive(Clone, Copy, Default)]
pub struct Stopping {
    pub has_tests_running: bool,
    /// Something blocks that no run can clear: a weakened test, or settings that cannot be read.
    pub needs_an_edit: bool,
    /// It has been sent back before, for this very content and run.
    pub was_reminded: bool,
    pub blocks_in_a_row: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    SendBack,
    /// The client wakes it when the tests end, and it stops again then.
    Wait,
    /// So that an agent that is stuck can say so.
    GiveUp,
}

impl Stopping {
    pub fn ruling(self) -> Ruling {
        if self.has_tests_running && !self.needs_an_edit {
            Ruling::Wait
        } else if self.was_reminded || self.blocks_in_a_row >= MAX_BLOCKS_IN_A_ROW {
            Ruling::GiveUp
        } else {
            Ruling::SendBack
        }
    }
}

/// Something that the person is to hear once.
#[derive(Clone)]
pub struct Notice {
    /// The same whenever it is about the same thing.
    pub key: String,
    pub text: String,
    /// It is about an edit, and is news again if that is undone and made once more.
    pub is_finding: bool,
}

impl Notice {
    pub fn new(key: String, text: String) -> Self {
        Self { key, text, is_finding: false }
    }
}

/// Whether the person hears of a note after runs have ceased to show it. Those that only say what
/// is left to do are no news once it is done.
pub fn outlasts_its_run(code: ConcernCode) -> bool {
    use ConcernCode::{AlreadyFailing, NotRun, WaiverUnneeded};
    !matches!(code, AlreadyFailing | NotRun | WaiverUnneeded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_sent_back_once_for_a_state_and_three_times_in_a_row() {
        let first = Stopping::default();
        assert_eq!(Stopping { blocks_in_a_row: 2, ..first }.ruling(), Ruling::SendBack);
        assert_eq!(Stopping { blocks_in_a_row: 3, ..first }.ruling(), Ruling::GiveUp);
        assert_eq!(Stopping { was_reminded: true, ..first }.ruling(), Ruling::GiveUp);
    }

    #[test]
    fn it_may_wait_for_its_tests_unless_they_cannot_help() {
        let waiting = Stopping { has_tests_running: true, ..Stopping::default() };
        assert_eq!(waiting.ruling(), Ruling::Wait);
        assert_eq!(Stopping { needs_an_edit: true, ..waiting }.ruling(), Ruling::SendBack);
    }
}
