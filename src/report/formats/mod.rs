//! One reader for each format, and the signs by which a document is given to one of them.

pub mod cargo;
mod ctrf;
mod cucumber;
pub mod foreign_json;
mod foreign_xml;
pub mod go;
mod jest;
mod json_format;
mod junit;
mod junit_dialects;
mod mocha;
mod mochawesome;
mod node_test;
mod nunit;
mod playwright;
pub mod pytest;
mod rspec;
pub mod tap;
mod tap_diagnostics;
mod tap_line;
mod trx;
mod xunit;

use self::foreign_xml::ForeignXml;
use self::json_format::{JsonFormat, MembersSeen};
use super::error::Result;
use super::results::ReportResults;
use super::syntax::json::{JsonCursor, OpenObject};
use super::syntax::xml::XmlCursor;

/// Reads an XML document if its root is a report's, and stops at the root otherwise.
pub fn read_xml(
    xml: &mut XmlCursor,
    results: &mut ReportResults,
    recognised: &mut bool,
) -> Result<()> {
    let Some(root) = xml.root()? else {
        return Ok(());
    };
    let read = match root.name() {
        "testsuites" | "testsuite" => junit::read,
        "testcase" => return junit::read_lone_case(xml, &root, results, recognised),
        "TestRun" => trx::read,
        "test-run" | "test-suite" => nunit::read,
        "assemblies" => xunit::read,
        "assembly" if xunit::is_test_assembly(&root)? => xunit::read,
        other => {
            let foreign = ForeignXml::with_root(other);
            return foreign.map_or(Ok(()), |foreign| foreign.refuse(xml, &[&root], recognised));
        }
    };
    *recognised = true;
    read(xml, &root, results)
}

/// Reads a JSON object, or each of a list of them, if it is a report, and passes over it otherwise.
pub fn read_json(
    json: &mut JsonCursor,
    results: &mut ReportResults,
    recognised: &mut bool,
) -> Result<()> {
    if json.peek()? == b'{' {
        return read_object(json, results, recognised);
    }
    json.array(|json| match json.peek()? {
        b'{' => read_object(json, results, recognised),
        _ => json.skip(),
    })
}

/// Mochawesome's signs include Mocha's, so it goes first.
const JSON_FORMATS: [JsonFormat; 9] = [
    pytest::FORMAT,
    jest::FORMAT,
    playwright::FORMAT,
    mochawesome::FORMAT,
    mocha::FORMAT,
    ctrf::FORMAT,
    rspec::FORMAT,
    cucumber::FORMAT,
    foreign_json::GOOGLETEST_FORMAT,
];

fn format_of(seen: &MembersSeen) -> Option<&'static JsonFormat> {
    JSON_FORMATS.iter().find(|format| (format.recognises)(seen))
}

/// Holds members back until they show the format, which the first or the second nearly always
/// does, so that neither their order nor their size matters.
fn read_object(
    json: &mut JsonCursor,
    results: &mut ReportResults,
    recognised: &mut bool,
) -> Result<()> {
    let mut seen = MembersSeen::default();
    let mut key = json.first_key()?;
    let format = loop {
        let Some(name) = &key else { return Ok(()) };
        if !JSON_FORMATS.iter().any(|format| format.keys.contains(&name.as_str())) {
            json.skip()?;
            key = json.next_key()?;
            continue;
        }
        seen.set(name, json.preview()?);
        if let Some(format) = format_of(&seen) {
            seen.remove(name);
            break format;
        }
        seen.set(name, json.abridged()?.to_owned());
        key = json.next_key()?;
        if let Some(format) = format_of(&seen) {
            break format;
        }
    };
    *recognised = true;
    (format.read)(OpenObject { json, early: seen.0, key }, results)
}
