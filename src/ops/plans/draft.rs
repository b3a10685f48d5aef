//! A plan's points as callers and plan files write them.

use std::collections::BTreeMap;

use foldhash::{HashSet, HashSetExt};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::argument::Checked;
use crate::grade::plans::{Expect, MAX_POINTS, Point};
use crate::model::error::{ErrorCode, Result};
use crate::model::text::{MAX_MESSAGE_BYTES, MAX_NAME_BYTES, quote};
use crate::model::word::Word;

/// A point as a caller writes it.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct Draft(Fields);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(expecting = "a string, or an object with a description")]
struct Fields {
    #[schemars(with = "Option<String>")]
    id: Option<Value>,
    #[schemars(required)]
    description: Option<String>,
    /// Text that the evidence must hold, such as a test's name. The description by default.
    verification_hint: Option<String>,
    expect: Option<Word<Expect>>,
    #[serde(flatten)]
    #[schemars(skip)]
    others: BTreeMap<String, IgnoredAny>,
}

impl TryFrom<Value> for Draft {
    type Error = serde_json::Error;

    fn try_from(point: Value) -> serde_json::Result<Self> {
        match point {
            Value::String(description) => {
                Ok(Self(Fields { description: Some(description), ..Fields::default() }))
            }
            other => serde_json::from_str(&other.to_string()).map(Self),
        }
    }
}

impl JsonSchema for Draft {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Draft".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, Fields::json_schema(generator)]})
    }
}

impl Draft {
    fn into_point(self, position: usize) -> std::result::Result<Point, String> {
        let Fields { id, description, verification_hint, expect, others } = self.0;
        // Other keys have always been allowed, but a misspelt one would quietly weaken the point.
        for known in ["verification_hint", "expect"] {
            if let Some(key) =
                others.keys().find(|key| strsim::levenshtein(&key.to_lowercase(), known) <= 2)
            {
                return Err(format!("`{}` is not a field; did you mean `{known}`", quote(key)));
            }
        }
        let trimmed =
            |text: Option<String>| Some(text?.trim().to_owned()).filter(|text| !text.is_empty());
        let id = match id {
            None => None,
            Some(Value::String(id)) => Some(id),
            Some(Value::Number(id)) => Some(id.to_string()),
            Some(_) => return Err("its id is not a string".to_owned()),
        };
        let description = trimmed(description).ok_or("its description is blank")?;
        Ok(Point {
            id: trimmed(id).unwrap_or_else(|| format!("CP{}", position + 1)),
            verification_hint: trimmed(verification_hint).unwrap_or_else(|| description.clone()),
            description,
            expect: expect.map(|word| word.0),
        })
    }
}

pub fn points(drafts: Vec<Checked<Draft>>) -> Result<Vec<Point>> {
    if drafts.is_empty() {
        return Err(ErrorCode::NoCriticalPoints
            .with("Give `critical_points`, a list with at least one point."));
    }
    if drafts.len() > MAX_POINTS {
        return Err(ErrorCode::TooLarge
            .with(format!("A plan holds at most {MAX_POINTS} points. Split it.")));
    }
    let mut ids = HashSet::new();
    let point = |(position, Checked(draft)): (usize, Checked<Draft>)| {
        let refuse = |code: ErrorCode, problem: String| {
            code.with(format!("`critical_points[{position}]`: {problem}."))
        };
        let point = draft.and_then(|draft| draft.into_point(position));
        let point = point.map_err(|problem| refuse(ErrorCode::BadCriticalPoints, problem))?;
        if point.id.len() > MAX_NAME_BYTES
            || point.description.len().max(point.verification_hint.len()) > MAX_MESSAGE_BYTES
        {
            return Err(refuse(
                ErrorCode::TooLarge,
                "an id takes at most 4 KB, a description or hint 16 KB".to_owned(),
            ));
        }
        if !ids.insert(point.id.clone()) {
            return Err(refuse(
                ErrorCode::BadCriticalPoints,
                format!("the id {} is taken; give each point its own", quote(&point.id)),
            ));
        }
        Ok(point)
    };
    drafts.into_iter().enumerate().map(point).collect()
}
