//! `change.audit` and `shipgate audit`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use crate::config::Config;
use crate::grade::audit::{Comparison, Finding, FindingKind};
use crate::grade::base::stored::Base;
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::{Commit, Label};
use crate::model::text::{count, head};
use crate::ops::assess::Assessor;
use crate::ops::base::{self, FoundBase};
use crate::ops::checked_out::CheckedOut;
use crate::ops::compare::Tree;
use crate::ops::history::History;
use crate::ops::observed::Observed;
use crate::ops::workspace::Workspace;
use crate::ops::{baseline_lines, sources};
use crate::reply::page::Page;
use crate::worktree::git;

/// With these, the unread files fit in the room that a page leaves around its rows.
const MAX_UNREAD_FILES: usize = 10;
const MAX_PATH_BYTES: usize = 120;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Audit {
    /// A branch, tag or commit. By default, where this work began.
    pub base: Option<Label>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// What only the command line can ask.
#[derive(Default)]
pub struct AuditOptions<'a> {
    pub base: Option<&'a str>,
    /// In place of the worktree.
    pub head: Option<&'a str>,
    /// An exported baseline, whose acceptances count too.
    pub baseline: Option<&'a str>,
    /// Kinds that do not block this once.
    pub accept: &'a [FindingKind],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Audited {
    pub message: String,
    /// None before the first commit.
    pub base: Option<Commit>,
    pub findings: Vec<Finding>,
    pub finding_count: usize,
    pub unread_files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl Audited {
    pub fn blocks(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocking)
    }
}

/// One page of the findings.
pub fn audit(ws: &Workspace, args: Audit) -> Result<Audited> {
    let page = Page::new(args.limit, args.cursor.as_deref())?;
    let all =
        audit_all(ws, &AuditOptions { base: args.base.as_deref(), ..AuditOptions::default() })?;
    let rows = (1..).zip(all.findings).filter(|(key, _)| Some(*key) > page.after);
    let (findings, next_cursor) = page.fill(rows.map(Ok))?;
    let unread = all.unread_files.iter().take(MAX_UNREAD_FILES);
    let unread_files = unread.map(|path| head(path, MAX_PATH_BYTES).into_owned()).collect();
    Ok(Audited { findings, next_cursor, unread_files, ..all })
}

pub fn audit_all(ws: &Workspace, options: &AuditOptions) -> Result<Audited> {
    let Some(repo) = &ws.repo else {
        return Err(ErrorCode::BadArgument.with(
            "The audit compares commits, and this is not a git repository. Run it inside one.",
        ));
    };
    let mut history = match options.head {
        Some(head) => History::up_to(repo, Some(base::commit_named(&repo.root, "--head", head)?)),
        None => History::of_worktree(repo, git::history::commit_named(&repo.root, "HEAD")),
    };
    let field = ws.naming.argument("base", "--base");
    let named = options.base.map(|revision| base::named(&history, field, revision)).transpose()?;
    let remembers = options.head.is_none()
        && ws.store.path().exists()
        && ws.read(|tx| Ok(!tx.known_branches()?.is_empty()))?;
    let judged = remembers.then(|| as_a_verdict_would(ws, named.as_ref())).transpose()?.flatten();
    let (base, Comparison { mut findings, unread_files, .. }) = match judged {
        Some(judged) => judged,
        None => from_git_alone(ws, &mut history, named, options.head)?,
    };
    if let Some(path) = options.baseline {
        let accepted = Baseline::read_exported(path, &ws.base)?.accepted;
        findings.retain(|finding| !accepted.contains(&finding.id));
    }
    findings
        .iter_mut()
        .for_each(|finding| finding.blocking &= !options.accept.contains(&finding.kind));
    findings.sort_by_key(|finding| !finding.blocking);
    Ok(Audited {
        message: headline(base.as_ref(), &findings, unread_files.len()),
        base,
        finding_count: findings.len(),
        findings,
        unread_files,
        next_cursor: None,
    })
}

/// `head` names the commit that stands in place of the worktree.
fn from_git_alone(
    ws: &Workspace,
    history: &mut History,
    named: Option<Base>,
    head: Option<&str>,
) -> Result<(Option<Commit>, Comparison)> {
    let (config, tip) = (Config::load(ws.root())?, history.head().cloned());
    let found = match named {
        Some(base) => FoundBase::named(history, base)?,
        None => ws.read(|tx| {
            let branch = match head.and_then(|head| head.parse().ok()) {
                Some(name) => CheckedOut::named(
                    tx,
                    &ws.worktree_key(),
                    history.repo,
                    name,
                    tip.clone(),
                    None,
                )?,
                None => CheckedOut::glance(ws, tx)?,
            };
            FoundBase::find(tx, history, &branch, None)
        })?,
    };
    found.require_whole_history()?;
    let now = if head.is_some() {
        Tree::of_commit(tip.clone())
    } else {
        Tree::worktree(ws.root(), tip.clone())?
    };
    let tree_of = |files: &_| sources::tree_of(None, &config, tip.as_ref(), files);
    let mut compared = history.own_edits(&config, &found.files, tree_of, &now)?;
    if ws.store.path().exists() {
        let accepted = ws.read(|tx| {
            baseline_lines::accepted(tx, &CheckedOut::glance(ws, tx)?.view(tx)?, &compared.findings)
        })?;
        compared.findings.retain(|finding| !accepted.contains(&finding.id));
    }
    Ok((found.base.commit, compared))
}

/// With the person's uncommitted files, and what runs have shown. None if git cannot list the files.
fn as_a_verdict_would(
    ws: &Workspace,
    named: Option<&Base>,
) -> Result<Option<(Option<Commit>, Comparison)>> {
    let observed = Observed::here(ws, named)?;
    if observed.worktree().is_none() {
        return Ok(None);
    }
    observed.base.require_whole_history()?;
    let findings = ws.read(|tx| Assessor::here(tx, &observed)?.present_findings())?;
    Ok(Some((observed.base.base.commit, Comparison { findings, ..observed.change.tests })))
}

fn headline(base: Option<&Commit>, findings: &[Finding], unread: usize) -> String {
    let since = base.map_or_else(
        || "before the first commit".to_owned(),
        |base| format!("since {}", base.short()),
    );
    let blocking = findings.iter().filter(|finding| finding.blocking).count() as u64;
    let notes = count(findings.len() as u64 - blocking, "note");
    let found = match (findings.len(), blocking) {
        (0, _) => format!("No findings in the change {since}."),
        (_, 0) => format!("Nothing blocks the change {since}: {notes}."),
        _ => format!(
            "The change {since} is blocked: {} and {notes}.",
            count(blocking, "blocking finding")
        ),
    };
    match unread {
        0 => found,
        _ => format!(
            "{found} {} could not be read in full.",
            count(unread as u64, "changed test file")
        ),
    }
}
