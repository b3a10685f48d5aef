//! The session's state machine.

use crate::grade::verdict::Action;
use crate::model::ids::Branch;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum State {
    Plan,
    Code,
    Author,
    Verify,
    Repair,
    Ship,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    FeatureStarted,
    CasesTied,
    RunOpened,
    /// A verdict takes the session through `VERIFY` and on, in one step.
    Graded(Action),
    /// The results pass, but something blocks.
    NotReady,
    Shipped,
}

impl Event {
    pub fn of_verdict(action: Action, is_ready: bool) -> Self {
        if action == Action::Ship && !is_ready { Self::NotReady } else { Self::Graded(action) }
    }
}

/// How far a session has got with its criteria.
pub struct Progress {
    pub state: State,
    pub criteria: u32,
    /// How many it had when they were last all met, or were given up.
    pub closed_criteria: u32,
    /// Where they were met, while that work is still part of the change.
    pub met_on: Option<Branch>,
}

impl Progress {
    /// Whether its criteria bind every judgement in its worktree, and not only calls that name it.
    pub fn is_open(&self, branch: &Branch) -> bool {
        self.state != State::Done
            && (self.criteria > self.closed_criteria || self.met_on.as_ref() == Some(branch))
    }
}

/// None where the event leaves the session alone.
pub fn transition(state: State, event: Event) -> Option<State> {
    use State::{Author, Code, Done, Plan, Repair, Ship, Verify};
    match (state, event) {
        (Done, _) | (_, Event::NotReady) => None,
        (_, Event::FeatureStarted) => Some(Code),
        (_, Event::CasesTied) => Some(Author),
        (Plan | Ship, Event::RunOpened) => Some(Code),
        (Author | Code | Repair | Verify, Event::RunOpened) => None,
        (Plan | Ship, Event::Graded(_)) => None,
        (_, Event::Graded(Action::Ship)) => Some(Ship),
        (_, Event::Graded(Action::RepairTest)) => Some(Repair),
        (_, Event::Graded(Action::RepairCode | Action::AddCoverage)) => Some(Code),
        (_, Event::Shipped) => Some(Done),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::VariantArray;

    #[test]
    fn every_transition() {
        // From:                              PLAN CODE AUTHOR VERIFY REPAIR SHIP DONE
        let table = [
            (Event::FeatureStarted, "CODE CODE CODE CODE CODE CODE -"),
            (Event::CasesTied, "AUTHOR AUTHOR AUTHOR AUTHOR AUTHOR AUTHOR -"),
            (Event::RunOpened, "CODE - - - - CODE -"),
            (Event::Graded(Action::Ship), "- SHIP SHIP SHIP SHIP - -"),
            (Event::Graded(Action::RepairTest), "- REPAIR REPAIR REPAIR REPAIR - -"),
            (Event::Graded(Action::RepairCode), "- CODE CODE CODE CODE - -"),
            (Event::Graded(Action::AddCoverage), "- CODE CODE CODE CODE - -"),
            (Event::NotReady, "- - - - - - -"),
            (Event::Shipped, "DONE DONE DONE DONE DONE DONE -"),
        ];
        for (event, expected) in table {
            let after = |&state| transition(state, event).map_or("-", <&str>::from);
            let row: Vec<_> = State::VARIANTS.iter().map(after).collect();
            assert_eq!(row.join(" "), expected, "{event:?}");
        }
    }
}
