//! An agent's turn lasts from a prompt to its stop. What changes between turns is the person's.

use jiff::{SignedDuration, Timestamp};

use super::base::stored::BranchState;
use crate::model::ids::{Commit, ContentNo, Label, WorktreeKey};

/// A turn that is this old when another stops was interrupted, and its conversation closed.
const ABANDONED_AFTER: SignedDuration = SignedDuration::from_hours(2);

/// A conversation's latest turn in one worktree.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub conversation: Label,
    pub worktree: WorktreeKey,
    pub conversation_began_at: Timestamp,
    pub began_at: Timestamp,
    /// None while it is unfinished.
    pub ended_at: Option<Timestamp>,
    /// It has been sent back, or is waiting for its tests.
    pub has_tried_to_stop: bool,
    /// The files and the commit that it began with.
    pub content: ContentNo,
    pub head: Option<Commit>,
}

/// What a client announces before its agent works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// A conversation starts or is resumed.
    Start,
    /// It starts in place of another, which is over.
    Clear,
    /// It goes on with a summary of itself.
    Compaction,
    Prompt,
    /// A prompt that the client wrote, as when a background command ends.
    Notification,
}

impl Opening {
    pub fn is_prompt(self) -> bool {
        matches!(self, Self::Prompt | Self::Notification)
    }

    /// Where no prompt has ever been seen, a start is all that shows an agent to be at work.
    pub fn opens_a_turn(self, has_seen_a_prompt: bool) -> bool {
        self.is_prompt() || !has_seen_a_prompt
    }

    /// Whether the conversation's own turn goes on, so that its stop still answers for all of it.
    pub fn continues(self, own: &Turn) -> bool {
        let is_unfinished = own.ended_at.is_none();
        match self {
            Self::Compaction => true,
            Self::Prompt => is_unfinished && own.has_tried_to_stop,
            Self::Start | Self::Clear | Self::Notification => is_unfinished,
        }
    }
}

/// A worktree at an opening.
pub struct Handover<'a> {
    pub opening: Opening,
    pub conversation: &'a Label,
    pub worktree: &'a WorktreeKey,
    /// Of every conversation and worktree.
    pub turns: &'a [Turn],
    /// As [`OpenWork`] says.
    pub has_open_work: bool,
}

impl Handover<'_> {
    /// If not, the new turn inherits the work.
    pub fn takes_in_the_persons_files(&self) -> bool {
        let may_have_worked_here = |turn: &Turn| {
            turn.ended_at.is_none()
                && (turn.worktree == *self.worktree || turn.conversation == *self.conversation)
        };
        !matches!(self.opening, Opening::Compaction | Opening::Notification)
            && !self.has_open_work
            && !self.turns.iter().any(may_have_worked_here)
    }
}

/// What shows that the change is an agent's, and unfinished.
pub struct OpenWork<'a> {
    /// The branch on which the gate last saw the worktree.
    pub last_seen: Option<&'a BranchState>,
    pub checked_out: &'a BranchState,
    /// A finding that has blocked is still there.
    pub has_blocked_finding: bool,
    /// Neither the worktree nor its branch has been seen before.
    pub is_first_sight: bool,
    /// When each commit of the change was made, in seconds.
    pub commit_times: &'a [i64],
    pub turns: &'a [Turn],
}

impl OpenWork<'_> {
    pub fn is_open(&self) -> bool {
        // What was left uncommitted on a branch went along with the last switch.
        let BranchState { has_open_work, head, base, .. } = self.checked_out;
        let has_open_commits = *has_open_work && base.as_ref().is_some_and(|it| it.commit != *head);
        let unfinished = || self.turns.iter().filter(|turn| turn.ended_at.is_none());
        let is_being_made = |&at: &i64| unfinished().any(|turn| turn.spans(at));
        self.has_blocked_finding
            || has_open_commits
            || self.last_seen.is_some_and(|branch| branch.has_open_work)
            || (self.is_first_sight && self.commit_times.iter().any(is_being_made))
    }
}

impl Turn {
    /// Whether a commit of this second may have been made in it.
    pub fn spans(&self, second: i64) -> bool {
        self.began_at.as_second() <= second
            && self.ended_at.is_none_or(|end| second <= end.as_second())
    }

    /// Whether this turn's stop ends another conversation's unfinished one. That may be at work
    /// beside it, so it does only if it is old, or if this conversation came after it and took over.
    pub fn supersedes(&self, other: &Self, has_worked: bool, now: Timestamp) -> bool {
        (has_worked && other.began_at <= self.conversation_began_at)
            || now.duration_since(other.began_at) > ABANDONED_AFTER
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grade::testing::at;

    fn turn(conversation: &str, worktree: &str, began: i64, ended: Option<i64>) -> Turn {
        Turn {
            conversation: conversation.parse().unwrap(),
            worktree: WorktreeKey(worktree.to_owned()),
            conversation_began_at: at(began),
            began_at: at(began),
            ended_at: ended.map(at),
            has_tried_to_stop: false,
            content: ContentNo(1),
            head: None,
        }
    }

    fn takes_in(opening: Opening, earlier: Turn, has_open_work: bool) -> bool {
        let Turn { conversation, worktree, .. } = &turn("one", "here", 9, None);
        Handover { opening, conversation, worktree, turns: &[earlier], has_open_work }
            .takes_in_the_persons_files()
    }

    #[test]
    fn nothing_is_taken_in_while_an_agent_may_have_made_it() {
        let finished = || turn("one", "here", 1, Some(2));
        assert!(takes_in(Opening::Prompt, finished(), false));
        assert!(takes_in(Opening::Start, turn("two", "there", 1, None), false));
        assert!(!takes_in(Opening::Prompt, finished(), true));
        assert!(!takes_in(Opening::Compaction, finished(), false));
        assert!(!takes_in(Opening::Notification, finished(), false));
        assert!(!takes_in(Opening::Clear, turn("two", "here", 1, None), false));
        assert!(!takes_in(Opening::Prompt, turn("one", "there", 1, None), false));
    }

    #[test]
    fn a_prompt_begins_a_new_turn_unless_the_agent_was_sent_back() {
        let interrupted = turn("one", "here", 1, None);
        assert!(!Opening::Prompt.continues(&interrupted));
        assert!(Opening::Prompt.continues(&Turn { has_tried_to_stop: true, ..interrupted }));
    }

    #[test]
    fn a_stop_ends_only_the_turns_that_were_abandoned() {
        let (own, earlier) = (turn("two", "here", 5, None), turn("one", "here", 1, None));
        assert!(own.supersedes(&earlier, true, at(9)));
        assert!(!own.supersedes(&earlier, false, at(9)));
        assert!(!own.supersedes(&turn("one", "here", 6, None), true, at(9)));
        assert!(own.supersedes(&earlier, false, at(9000)));
    }
}
