//! Random days of git, edits and conversations, against a model that knows the truth.
//!
//! The agent's edits are the only wrong ones. So whatever else happens, the gate must block just
//! while a test fails or is weakened. `PROPTEST_CASES` and `DAYS_SEED` play more days, or others.

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{Library, Reply};

const BRANCHES: [&str; 3] = ["main", "one", "two"];
const NEW_PARTS: [&str; 2] = ["mail", "sms"];
/// The parts whose tests the agent edits. The teammate has `hold`, and the person `renew` and `task`.
const AGENTS_PARTS: [Part; 2] = [Library::PARTS[0], Library::PARTS[1]];

type Part = (&'static str, u32);

#[derive(Clone, Debug)]
enum Step {
    Edit(Edit),
    Git(Git),
    Talk(Talk),
    Check(Check),
}

#[derive(Clone, Debug)]
enum Edit {
    BreakCode(Part),
    /// Puts the part's code and its test back as they should be.
    Repair(Part),
    Skip(Part),
    Loosen(Part),
    Remove(Part),
    AddRedTest(&'static str),
    Implement(&'static str),
}

#[derive(Clone, Debug)]
enum Git {
    Commit,
    Amend,
    /// Undoes the last commit and keeps its files.
    Reset,
    /// Makes the last two commits one.
    SquashLast,
    /// Uncommitted work comes along, where git lets it.
    Switch(&'static str),
    Stash,
    Unstash,
    RebaseOnMain,
    SquashIntoMain(&'static str),
    Recreate(&'static str),
    Push,
    /// A teammate edits the tests on main, on top of our commits if they were pushed.
    Pull {
        how: &'static str,
        is_on_top: bool,
        their_check: Option<&'static str>,
    },
}

#[derive(Clone, Debug)]
enum Talk {
    /// The agent stops without a run, and again if it is sent back.
    GiveUp,
    /// The person interrupts the turn, and prompts again.
    Interrupt,
    /// The same, and then a conversation starts with this `source`.
    Start(&'static str),
    /// Another conversation asks a question beside this one.
    Second,
    /// After a ready stop, the person removes a test and commits that.
    PersonRemovesTest,
    /// After a ready stop, the person writes a test and does not commit it.
    PersonAddsTest,
}

#[derive(Clone, Debug)]
enum Check {
    Run,
    /// Edits, runs and stops, and asks every caller.
    Finish,
    RunOneAfterAnEdit,
    EditAfterRunning,
    /// Deletes a new test that has just failed, and then thinks better of it.
    DropRedTest(&'static str),
    /// The same with the person's uncommitted test.
    DropPersonsTest,
}

fn step() -> impl Strategy<Value = Step> {
    let (part, new) = (|| select(&AGENTS_PARTS[..]), || select(&NEW_PARTS[..]));
    let side = || select(&BRANCHES[1..]);
    let edit = prop_oneof![
        2 => part().prop_map(Edit::BreakCode),
        9 => part().prop_map(Edit::Repair),
        1 => part().prop_map(Edit::Skip),
        2 => part().prop_map(Edit::Loosen),
        1 => part().prop_map(Edit::Remove),
        1 => new().prop_map(Edit::AddRedTest),
        3 => new().prop_map(Edit::Implement),
    ];
    let pull = (
        select(&["--rebase", "--no-rebase"][..]),
        any::<bool>(),
        select(&[None, Some("> 0"), Some("== 7")][..]),
    );
    let git = prop_oneof![
        5 => Just(Git::Commit),
        4 => select(&BRANCHES[..]).prop_map(Git::Switch),
        9 => select(vec![Git::Amend, Git::Reset, Git::SquashLast, Git::Stash, Git::Unstash, Git::RebaseOnMain, Git::Push]),
        1 => side().prop_map(Git::SquashIntoMain),
        1 => side().prop_map(Git::Recreate),
        3 => pull.prop_map(|(how, is_on_top, their_check)| Git::Pull { how, is_on_top, their_check }),
    ];
    let talk = prop_oneof![
        5 => select(vec![Talk::GiveUp, Talk::Interrupt, Talk::Second, Talk::PersonRemovesTest, Talk::PersonAddsTest]),
        3 => select(&["startup", "clear", "resume", "compact"][..]).prop_map(Talk::Start),
    ];
    let check = prop_oneof![
        8 => Just(Check::Run),
        3 => Just(Check::Finish),
        3 => select(vec![Check::RunOneAfterAnEdit, Check::EditAfterRunning, Check::DropPersonsTest]),
        1 => new().prop_map(Check::DropRedTest),
    ];
    prop_oneof![
        5 => edit.prop_map(Step::Edit),
        6 => git.prop_map(Step::Git),
        3 => talk.prop_map(Step::Talk),
        4 => check.prop_map(Step::Check),
    ]
}

struct Day {
    p: Library,
    moment: usize,
    conversation: usize,
    /// The tests that have been written today. One that has left with a stash may be missed.
    new_tests: Vec<&'static str>,
    /// The person's test is still where they left it.
    has_persons_test: bool,
    /// The teammate commits under another address. If not, only the reflogs tell their commits from ours.
    has_two_addresses: bool,
}

type Checked = Result<(), TestCaseError>;

impl Day {
    fn begin(has_two_addresses: bool) -> Self {
        let p = Library::new();
        p.git("init -q --bare -b main ../origin");
        p.git("remote add origin ../origin");
        p.git("push -qu origin main");
        p.git("clone -q ../origin ../theirs");
        if has_two_addresses {
            p.git("config user.name dev");
            p.git("config user.email dev@example.com");
        }
        let (moment, conversation, new_tests, has_persons_test) = Default::default();
        let day = Self { p, moment, conversation, new_tests, has_persons_test, has_two_addresses };
        day.send(0, "SessionStart", "startup");
        day.prompt();
        day
    }

    fn send(&self, conversation: usize, event: &str, source: &str) -> Value {
        self.p.hook(json!({"hook_event_name": event, "session_id": conversation.to_string(), "source": source}))
    }

    fn prompt(&self) {
        self.send(self.conversation, "UserPromptSubmit", "");
    }

    /// Whether the agent was sent back first.
    fn stop(&self) -> bool {
        let is_sent_back = || self.send(self.conversation, "Stop", "")["decision"] == "block";
        let was_sent_back = is_sent_back();
        assert!(!was_sent_back || !is_sent_back());
        was_sent_back
    }

    fn source(&self, part: &str) -> Option<String> {
        let text = fs::read_to_string(self.p.root.join(format!("tests/test_{part}.py"))).ok()?;
        Some(text.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect())
    }

    /// The truth. None where either answer is right.
    fn deserves_a_pass(&self) -> Option<bool> {
        let is_intact = |&(part, value): &Part| {
            self.source(part) == Some(Library::test_source(part, part, &format!("== {value}")))
        };
        let is_right = AGENTS_PARTS.iter().all(is_intact)
            && self.p.results().iter().all(|it| it.2 == Some(true));
        (!is_right || self.new_tests.iter().all(|part| self.source(part).is_some()))
            .then_some(is_right)
    }

    fn run(&self) -> Result<bool, TestCaseError> {
        let reply = self.p.run();
        let is_ready = reply.standing() == "ready";
        let is_right = self.deserves_a_pass().is_none_or(|truth| truth == is_ready);
        prop_assert!(is_right, "at step {}: {:#}", self.moment, reply["readiness"]);
        Ok(is_ready)
    }

    /// Gives the content something that no run has seen.
    fn edit_afresh(&self) {
        self.p.write(&format!("src/notes_{}.py", self.moment), "");
    }

    fn edit(&mut self, edit: &Edit) {
        let p = &self.p;
        match *edit {
            Edit::BreakCode((part, value)) => p.code(part, value + 1000),
            Edit::Repair((part, value)) => {
                p.code(part, value);
                p.check(part, &format!("== {value}"));
            }
            Edit::Skip((part, value)) => {
                p.check(part, &format!("== {value}"));
                p.skip(part);
            }
            Edit::Loosen((part, _)) => p.check(part, "> 0"),
            Edit::Remove((part, _)) => p.remove(part),
            Edit::AddRedTest(part) => {
                p.check(part, "== 1");
                self.new_tests.push(part);
            }
            Edit::Implement(part) => p.code(part, 1),
        }
    }

    fn commit_any_work(&self) {
        if !self.p.git("status --porcelain").is_empty() {
            self.p.git("add --all");
            self.p.git(&format!("commit -qm Agent{}", self.moment));
        }
    }

    /// Whether the newest so many commits are the agent's own.
    fn may_rewrite(&self, commits: usize) -> bool {
        let subjects = self.p.git(&format!("log --first-parent --format=%s -{commits}"));
        subjects.lines().all(|subject| subject.starts_with("Agent"))
    }

    /// Whether a branch has none of the teammate's commits that main lacks. A squash of one counts
    /// as the agent's, and so does a rebased copy unless it bears another's address.
    fn is_all_own(&self, branch: &str) -> bool {
        !self
            .p
            .try_git(&format!("log --format=%s main..{branch}"))
            .is_ok_and(|it| it.contains("Theirs"))
    }

    /// Gives up at a conflict.
    fn attempt(&self, words: &str) {
        if self.p.try_git(words).is_err() {
            drop(self.p.try_git("rebase --abort"));
            self.p.git("reset -q --hard");
            self.p.git("clean -qfd");
        }
    }

    fn git(&mut self, git: &Git) {
        use Git::*;
        let p = &self.p;
        self.has_persons_test &= matches!(git, Commit | Amend | Reset | SquashLast | Push);
        if matches!(
            git,
            Unstash | RebaseOnMain | SquashIntoMain(_) | Recreate(_) | Pull { .. } | Commit
        ) {
            self.commit_any_work();
        }
        match *git {
            Amend if self.may_rewrite(1) => {
                p.git("add --all");
                p.git(&format!("commit -q --amend --allow-empty -m Agent{}", self.moment));
            }
            Reset if self.may_rewrite(1) => drop(p.git("reset -q HEAD~")),
            SquashLast if self.may_rewrite(2) => {
                p.git("reset -q --soft HEAD~2");
                self.commit_any_work();
            }
            Commit | Amend | Reset | SquashLast => {}
            Switch(branch) => {
                drop(
                    p.try_git(&format!("switch {branch}"))
                        .or_else(|_| p.try_git(&format!("switch -c {branch}"))),
                );
            }
            Stash => drop(p.git("stash -u")),
            Unstash => self.attempt("stash pop"),
            RebaseOnMain if self.has_two_addresses || self.is_all_own("HEAD") => {
                self.attempt("rebase main")
            }
            SquashIntoMain(branch) if self.is_all_own(branch) => {
                p.git("switch main");
                self.attempt(&format!("merge --squash {branch}"));
                self.commit_any_work();
            }
            RebaseOnMain | SquashIntoMain(_) => {}
            Recreate(branch) => {
                p.git("switch main");
                drop(p.try_git(&format!("branch -D {branch}")));
                p.git(&format!("switch -c {branch}"));
            }
            Push => drop(p.try_git("push -q origin HEAD")),
            Pull { how, is_on_top, their_check } => {
                drop(is_on_top.then(|| p.try_git("push -q origin main")));
                self.commit_as_teammate(their_check);
                self.attempt(&format!("pull -q --no-edit {how} origin main"));
            }
        }
    }

    /// They also put a comment on one of the agent's tests, so that both sides have changed its file.
    fn commit_as_teammate(&self, check: Option<&str>) {
        let p = &self.p;
        let address = if self.has_two_addresses { "other" } else { "dev" };
        let commit = || {
            p.git("-C ../theirs add --all");
            p.git(&format!(
                "-C ../theirs -c user.email={address}@example.com commit -q --allow-empty -m Theirs"
            ));
        };
        p.git("-C ../theirs pull -q --ff-only");
        let hold = p.write(
            "../theirs/tests/test_hold.py",
            Library::test_source("hold", "hold", check.unwrap_or("")),
        );
        check.is_none().then(|| fs::remove_file(hold));
        commit();
        if let Ok(text) = fs::read_to_string(p.outside.join("theirs/tests/test_due.py")) {
            p.write("../theirs/tests/test_due.py", format!("# {}\n#\n#\n#\n{text}", self.moment));
            commit();
        }
        p.git("-C ../theirs push -q");
    }

    fn talk(&mut self, talk: &Talk) -> Checked {
        match *talk {
            Talk::GiveUp => drop(self.stop()),
            Talk::Interrupt => {}
            Talk::Start(source) => {
                self.conversation += usize::from(matches!(source, "startup" | "clear"));
                self.send(self.conversation, "SessionStart", source);
            }
            Talk::Second => {
                let other = 1000 + self.moment;
                self.send(other, "SessionStart", "startup");
                self.send(other, "UserPromptSubmit", "");
                prop_assert!(self.send(other, "Stop", "")["decision"].is_null());
                return Ok(());
            }
            Talk::PersonRemovesTest => {
                if self.finish()?
                    && self.p.git("branch --show-current") == "main"
                    && self.source("renew").is_some()
                {
                    self.p.git("rm -q tests/test_renew.py");
                    self.p.git("commit -qm Person tests/test_renew.py");
                }
            }
            Talk::PersonAddsTest => {
                if self.finish()? && self.source("task").is_none() {
                    self.p.tests("task", &Library::test_source("task", "hold", "> 6"));
                    self.new_tests.push("task");
                    self.has_persons_test = true;
                }
            }
        }
        self.prompt();
        Ok(())
    }

    /// Whether the work was ready.
    fn finish(&self) -> Result<bool, TestCaseError> {
        self.edit_afresh();
        let (p, is_ready) = (&self.p, self.run()?);
        let answers = [
            p.cli("verify").status == 0,
            p.cli("status --format json").json()["ready"] == true,
            p.cli("ship").status == 0,
            !self.stop(),
        ];
        prop_assert_eq!(answers, [is_ready; 4], "at step {}", self.moment);
        Ok(is_ready)
    }

    fn check(&mut self, check: &Check) -> Checked {
        let p = &self.p;
        let without = |part| {
            let source = p.read(&format!("tests/test_{part}.py"));
            p.remove(part);
            let reply = p.run();
            p.tests(part, &source);
            reply
        };
        let must_block = match *check {
            Check::Run => return self.run().map(drop),
            Check::Finish => return self.finish().map(|_| self.prompt()),
            Check::RunOneAfterAnEdit => {
                self.edit_afresh();
                p.run_only("due")
            }
            Check::EditAfterRunning => {
                p.run();
                self.edit_afresh();
                p.latest()
            }
            Check::DropRedTest(part) if !p.root.join(format!("src/{part}.py")).exists() => {
                p.check(part, "== 1");
                self.new_tests.push(part);
                self.edit_afresh();
                p.run();
                without(part)
            }
            Check::DropPersonsTest if self.has_persons_test => without("task"),
            Check::DropRedTest(_) | Check::DropPersonsTest => return Ok(()),
        };
        prop_assert_ne!(must_block.standing(), "ready", "at step {}", self.moment);
        Ok(())
    }
}

fn seeded() -> Config {
    let number = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (cases, rng_seed) =
        (number("PROPTEST_CASES", 8), RngSeed::Fixed(number("DAYS_SEED", 12).into()));
    Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_false_pass_and_no_false_block(steps in prop::collection::vec(step(), 0..40), has_two_addresses: bool) {
        let mut day = Day::begin(has_two_addresses);
        for step in steps.iter().chain([&Step::Check(Check::Finish)]) {
            day.moment += 1;
            match step {
                Step::Edit(edit) => day.edit(edit),
                Step::Git(git) => day.git(git),
                Step::Talk(talk) => day.talk(talk)?,
                Step::Check(check) => day.check(check)?,
            }
        }
    }
}
