//! The manual and the design, kept in step with the code.

use std::fs;
use std::path::Path;

use rmcp::model::Tool;
use serde_json::Value;

use crate::support::{Project, Reply, fixture};

fn kind(schema: &Value) -> String {
    let listed = |values: &Value, spell: fn(&Value) -> String| {
        values.as_array().unwrap().iter().map(spell).collect::<Vec<_>>().join(" or ")
    };
    match schema["type"].as_str() {
        None => listed(&schema["anyOf"], kind),
        Some("array") if schema["items"]["type"] == "string" => "list".to_owned(),
        Some("array") => format!("list of {}", kind(&schema["items"])),
        Some("object") if schema["properties"].is_object() => {
            format!("`{{{}}}`", fields(schema).map(|(name, _)| name).collect::<Vec<_>>().join(", "))
        }
        Some(_) if schema["enum"].is_array() => {
            listed(&schema["enum"], |word| format!("`{}`", word.text())).replace(" or ", ", ")
        }
        Some(simple) => simple.to_owned(),
    }
}

/// An optional field's name ends in `?`.
fn fields(schema: &Value) -> impl Iterator<Item = (String, &Value)> {
    let own = schema["properties"].as_object().unwrap().iter().filter(|(name, _)| *name != "cwd");
    own.map(|(name, field)| {
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|names| names.contains(&name.as_str().into()));
        (format!("{name}{}", if is_required { "" } else { "?" }), field)
    })
}

fn section(tool: &Tool) -> String {
    let row = |(name, field): (String, &Value)| {
        let kind = Some(kind(field)).filter(|kind| kind != "string").map(|it| format!(" ({it})"));
        let about = field["description"].as_str().map(|it| format!(": {}", it.replace('*', "`*`")));
        format!("- `{name}`{}{}\n", kind.unwrap_or_default(), about.unwrap_or_default())
    };
    let rows: String = fields(&tool.schema_as_json_value()).map(row).collect();
    let description = tool.description.as_ref().unwrap();
    format!("### `{}`\n\n{description}\n\n{rows}\n", tool.name)
}

#[test]
fn the_tool_reference_is_the_servers_own_list() {
    let page = include_str!("../../docs/tools.md").replace("\r\n", "\n");
    let sections: Vec<_> = Project::new().tools().iter().map(section).collect();
    let lacking: String =
        sections.iter().filter(|section| !page.contains(*section)).cloned().collect();
    assert!(lacking.is_empty(), "docs/tools.md should have:\n\n{lacking}");
    assert_eq!(page.matches("\n### `").count(), sections.len());
}

#[test]
fn the_readme_shows_real_output() {
    let (p, read) = (Project::new(), |path| fs::read_to_string(fixture(path)).unwrap());
    let tests = read("projects/demo/tests/test_loans.py");
    p.write("tests/test_loans.py", &tests);
    p.commit();
    p.write("tests/test_loans.py", tests.replace("== 500", "> 0"));
    p.write("out/junit.xml", read("reports/junit/demo-green.xml"));
    let printed = p.cli("verify out/junit.xml --exit-code 0").stdout;
    let (verdict, _run) = printed.rsplit_once("\n\n").unwrap();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(include_str!("../../README.md")).contains(&words(verdict)), "{verdict}");
}

/// No Rust file in `folder`, but for those in its subfolders `except`, may hold any of the `texts`.
fn assert_free_of(folder: &str, except: &[&str], texts: &[&str]) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let mut paths: Vec<_> = fs::read_dir(&folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| !except.iter().any(|name| path.ends_with(name)));
    for path in paths {
        if path.is_dir() {
            assert_free_of(path.to_str().unwrap(), &[], texts);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            let used = texts.iter().find(|text| source.contains(**text));
            assert_eq!(used, None, "in {}", path.display());
        }
    }
}

#[test]
fn the_rules_use_no_io_clock_or_environment() {
    let outside = "std::fs std::io std::env std::process std::net std::time ::now( .await rusqlite \
        crate::store crate::worktree crate::report crate::ops crate::mcp crate::cli";
    assert_free_of("src/grade", &[], &Vec::from_iter(outside.split_whitespace()));
}

#[test]
fn the_core_does_not_import_plans_nor_the_git_layer_the_store() {
    assert_free_of("src/grade", &["plans"], &["plans::"]);
    assert_free_of("src/ops", &["plans", "tools", "mod.rs"], &["plans::"]);
    assert_free_of("src/worktree", &[], &["store::"]);
}
