//! Rules for output that differs from a stored text or image.

use super::phrases::{LOCATOR_NOT_FOUND, LOCATOR_WAS_THERE, WAITS_FOR_LOCATOR};
use super::rule::{Rule, rule};
use crate::classify::bucket::Bucket::*;

/// Snapshots, which most frameworks word as assertions.
#[rustfmt::skip]
pub const SNAPSHOTS: &[Rule] = &[
    rule(SelectorNotFound, &["tohavescreenshot", WAITS_FOR_LOCATOR, "*ms exceeded"])
        .unless(&[LOCATOR_WAS_THERE, "pixels | stable screenshots"]),
    rule(Snapshot, &["
        *matchsnapshot | *inlinesnapshot | *matchingsnapshot | *filesnapshot | *imagesnapshot
        *ariasnapshot | to_match_aria_snapshot | tohavescreenshot | *matchscreenshot
        *screensnapshot | *elementsnapshot | ^snapshot name: | ^snapshot file: | snapshot assertion
        snapshot summary | [- snapshot] | == snapshot | snapshot was not written
        obsolete snapshot* | snapshot test failed | missing in snapshots | snapshots can be updated
        record mode | of all image pixels | pixel test failed | golden file | golden value
        baseline image | reference image | compare image | diff image
        no reference was found on disk | against non-existent file | verifyexception
        approvalmismatch* | failed approval | approvalexception | approvalerror | approved file
        diffsfound* | snapshotmatchexception | update_expect | files differ:
    "]).unless(&[LOCATOR_NOT_FOUND]),
    rule(Snapshot, &["golden", DIFFERS]),
    // Applications have snapshots and images too, and their tests compare those as plain values.
    rule(Snapshot, &["snapshot | snapshots | screenshot | baseline | visual", DIFFERS])
        .unless(&[LOCATOR_NOT_FOUND, PLAIN_VALUES, "matching snapshot"]),
    rule(Snapshot, &["image | images | pixels", "
        differ | differs | is different | are different | difference | comparison failed | not close
        files did not match | to match image
    "]).unless(&[LOCATOR_NOT_FOUND, PLAIN_VALUES]),
    rule(Snapshot, &[
        ".golden | /snapshots/ | *error: snapshot | error: a snapshot | ^snapshot",
        "not found | does not exist | doesn't exist",
    ]),
];

const DIFFERS: &str = "
    mismatch* | not match | doesn't match | differ* | not equal | comparison | out of date
    has changed | -update";

const PLAIN_VALUES: &str = ", want | but was: | ^got:";
