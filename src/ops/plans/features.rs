//! `feature.implement` and `feature.verify`.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sessions;
use crate::grade::bare_name;
use crate::grade::plans::Coverage;
use crate::grade::plans::session::Event;
use crate::model::case::CaseId;
use crate::model::case_set::{CaseIds, CaseSet};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::{CasePattern, CriterionId, FeatureId, Label, SessionId};
use crate::model::text::{count, quote};
use crate::ops::branch::BranchLedgers;
use crate::ops::checked_out::CheckedOut;
use crate::ops::workspace::Workspace;
use crate::reply::Reply;
use crate::reply::tool_names::Tool;
use crate::store::{Access, StoredCriterion, Tx};

const LISTED_CASES: usize = 50;
const LISTED_MATCHES: usize = 8;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Implement {
    #[schemars(required)]
    title: Option<Label>,
    /// One checkable statement each.
    acceptance_criteria: Vec<Label>,
    session_id: Option<SessionId>,
    /// Adds the criteria to this feature.
    feature_id: Option<FeatureId>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Feature {
    feature_id: FeatureId,
    acceptance_criteria: Vec<Stated>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stated {
    ac_id: CriterionId,
    text: Label,
}

pub fn implement(ws: &Workspace, args: Implement) -> Result<Reply<Feature>> {
    if args.acceptance_criteria.is_empty() {
        return Err(Error::bad_argument("acceptanceCriteria", "give at least one"));
    }
    let stands_alone =
        args.title.is_some() && args.feature_id.is_none() && args.session_id.is_none();
    ws.transact(if stands_alone { Access::Create } else { Access::Update }, |tx| {
        let feature_id = match (args.feature_id, &args.title) {
            (Some(id), _) => require_feature(ws, tx, &id).map(|()| id)?,
            (None, Some(title)) => tx.insert_feature(title)?,
            (None, None) => {
                return Err(Error::bad_argument("title", "a new feature needs one"));
            }
        };
        for text in &args.acceptance_criteria {
            tx.add_criterion(&feature_id, text)?;
        }
        let session = sessions::advance(ws, tx, args.session_id.as_ref(), Event::FeatureStarted)?;
        args.session_id.iter().try_for_each(|session| tx.add_to_session(session, &feature_id))?;
        let stated = |stored: StoredCriterion| Stated { ac_id: stored.id, text: stored.text };
        let acceptance_criteria = tx.criteria_of(&feature_id)?.into_iter().map(stated).collect();
        let message =
            "Write the code and its tests, then tie each criterion to the tests that check it.";
        Ok(Reply::new(
            ws.naming,
            message,
            Feature { feature_id, acceptance_criteria },
            &[Tool::TieCases],
        )
        .with_session(session))
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TieCases {
    feature_id: FeatureId,
    cases: Option<Vec<Tie>>,
    session_id: Option<SessionId>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Tie {
    ac_id: CriterionId,
    /// The test's name, its id as its report gives it, or a pattern with *, such as *test_tax*.
    case_id: CasePattern,
    title: Option<Label>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FeatureCoverage {
    feature_id: FeatureId,
    criteria: Vec<Covered>,
    uncovered_ac_ids: Vec<CriterionId>,
    /// The tests that may have been meant, where a name fits none or several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    near_matches: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Covered {
    #[serde(flatten)]
    stated: Stated,
    case_ids: Vec<CaseId>,
    case_count: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patterns: Vec<CasePattern>,
    status: Coverage,
}

pub fn tie_cases(ws: &Workspace, args: TieCases) -> Result<Reply<FeatureCoverage>> {
    let ties = args.cases.unwrap_or_default();
    let checked_out = ws.read(|tx| CheckedOut::glance(ws, tx))?;
    ws.transact(if ties.is_empty() { Access::Read } else { Access::Update }, |tx| {
        require_feature(ws, tx, &args.feature_id)?;
        let branch = checked_out.view(tx)?;
        let own: Vec<_> =
            tx.criteria_of(&args.feature_id)?.into_iter().map(|stored| stored.id).collect();
        let mut tying = Tying { tx, branch: &branch, known: None, near_matches: Vec::new() };
        for tie in &ties {
            if !own.contains(&tie.ac_id) {
                return Err(criterion_not_found(ws, &tie.ac_id));
            }
            tying.apply(tie)?;
        }
        let session = match &args.session_id {
            Some(id) if ties.is_empty() => sessions::require(ws, tx, id).map(|_| None)?,
            id => sessions::advance(ws, tx, id.as_ref(), Event::CasesTied)?,
        };
        if let (Some(id), Some(_)) = (&args.session_id, &session) {
            tx.add_to_session(id, &args.feature_id)?;
        }

        let criteria = coverage(ws, tx, &branch, &args.feature_id)?;
        let uncovered = criteria.iter().filter(|covered| covered.status == Coverage::Uncovered);
        let uncovered_ac_ids: Vec<_> =
            uncovered.map(|covered| covered.stated.ac_id.clone()).collect();
        let (mut message, next) = next_step(uncovered_ac_ids.len());
        let mut near_matches = tying.near_matches;
        near_matches.truncate(LISTED_MATCHES);
        if !near_matches.is_empty() {
            let near = near_matches.join(", ");
            message = format!(
                "A name fits no known test, or several. If you meant one of {near}, tie that id. \
                 {message}"
            );
        }
        let body = FeatureCoverage {
            feature_id: args.feature_id,
            criteria,
            uncovered_ac_ids,
            near_matches,
        };
        Ok(Reply::new(ws.naming, message, body, &next).with_session(session))
    })
}

fn next_step(uncovered: usize) -> (String, [Tool; 2]) {
    if uncovered == 0 {
        let message =
            "Every criterion is covered. Run the tests and import the report with this featureId.";
        return (message.to_owned(), [Tool::Import, Tool::CreateRun]);
    }
    let message = format!("Tie a test to the {} in uncoveredAcIds.", count(uncovered as u64, "id"));
    (message, [Tool::TieCases, Tool::Import])
}

struct Tying<'a> {
    tx: &'a Tx<'a>,
    branch: &'a BranchLedgers,
    /// The branch's cases, loaded when a name first needs them.
    known: Option<(CaseSet, CaseIds)>,
    near_matches: Vec<String>,
}

impl Tying<'_> {
    fn apply(&mut self, tie: &Tie) -> Result<()> {
        let (tx, id) = (self.tx, tie.case_id.literal());
        let cases = match tx.case_no(&id)? {
            None if tie.case_id.has_wildcard() => {
                return Ok(tx.tie_pattern(&tie.ac_id, &tie.case_id, Timestamp::now())?);
            }
            Some(case) if self.branch.ledgers.values().any(|ledger| ledger.seen.contains(case)) => {
                [case].into_iter().collect()
            }
            _ => self.by_name(&id)?,
        };
        for case in cases.iter() {
            if tie.title.is_some() {
                tx.annotate_case(case, tie.title.as_ref(), None)?;
            }
            tx.tie_case(&tie.ac_id, case, Timestamp::now())?;
        }
        Ok(())
    }

    /// The cases of the one test with this name. With none, it is the id of one that is yet to run.
    fn by_name(&mut self, name: &CaseId) -> Result<CaseSet> {
        let (cases, ids) = match &mut self.known {
            Some(known) => known,
            unloaded => {
                let failures = self.tx.failures_on(&self.branch.name)?;
                let cases = self.branch.all(|ledger| ledger.counted_on(&failures));
                unloaded.insert((cases.clone(), self.tx.names(&cases)?))
            }
        };
        let known = || cases.iter().filter_map(|case| Some((case, ids.get(case)?)));
        match &bare_name::tests_called(name.as_str(), known())[..] {
            [(_, cases)] => Ok(cases.clone()),
            [] => {
                if self.near_matches.len() < LISTED_MATCHES {
                    let near = bare_name::near_matches(name.as_str(), known().map(|(_, id)| id));
                    self.near_matches.extend(near.into_iter().map(quote));
                }
                Ok([self.tx.register(name)?].into_iter().collect())
            }
            several => {
                self.near_matches.extend(several.iter().map(|(id, _)| quote(id)));
                Ok(CaseSet::default())
            }
        }
    }
}

/// As of the content of this worktree's latest results.
fn coverage(
    ws: &Workspace,
    tx: &Tx,
    branch: &BranchLedgers,
    feature: &FeatureId,
) -> Result<Vec<Covered>> {
    let latest = tx.latest_run_with_results(&ws.worktree_key())?;
    let results = tx.results_of_every_suite(latest.and_then(|run| run.content))?;
    let passed = CaseSet::union(results.iter().map(|results| &results.passed));
    let failed = CaseSet::union(results.iter().map(|results| &results.failed));
    let owed = CaseSet::union(tx.failures_on(&branch.name)?.iter().map(|failure| &failure.owed));
    let owed = owed - &branch.all(|ledger| ledger.retired.clone()) - &(&passed - &failed);
    let now = Timestamp::now();
    let covered = |stored: StoredCriterion| {
        let has_ties = !stored.ties.is_empty();
        let patterns = stored.ties.iter().filter_map(|tie| tie.pattern.clone()).collect();
        let criterion = branch.criterion(stored);
        Ok(Covered {
            status: Coverage::of(&criterion, has_ties, &passed, &owed, now),
            case_ids: tx.names(&criterion.cases)?.sorted(&criterion.cases, LISTED_CASES),
            case_count: criterion.cases.len(),
            patterns,
            stated: Stated { ac_id: criterion.id, text: criterion.text },
        })
    };
    tx.criteria_of(feature)?.into_iter().map(covered).collect()
}

pub fn require_feature(ws: &Workspace, tx: &Tx, id: &FeatureId) -> Result<()> {
    tx.feature_title(id)?.map(drop).ok_or_else(|| {
        let implement = ws.naming.name(Tool::Implement);
        ErrorCode::FeatureNotFound.with(format!(
            "There is no feature {}. Use the featureId that {implement} gave.",
            quote(id)
        ))
    })
}

pub fn require_criterion(ws: &Workspace, tx: &Tx, id: &CriterionId) -> Result<StoredCriterion> {
    tx.criterion(id)?.ok_or_else(|| criterion_not_found(ws, id))
}

fn criterion_not_found(ws: &Workspace, id: &CriterionId) -> Error {
    let list = ws.naming.name(Tool::TieCases);
    ErrorCode::CriterionNotFound.with(format!(
        "There is no such criterion as {}. {list} lists a feature's acIds.",
        quote(id)
    ))
}
