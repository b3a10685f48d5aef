//! The environment in which tests load the copy, and leave the worktree alone.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::place::Place;

/// These would lead git to the user's index, and Python to bytecode that is out of date.
const UNSET: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "PYTHONPYCACHEPREFIX"];

pub struct Redirection {
    original: String,
    copy: String,
    /// The folder of the script that Python runs as it starts.
    python: PathBuf,
}

impl Redirection {
    pub fn new(original: &Path, place: &Place, others: &[PathBuf]) -> io::Result<Self> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let python = place.file("python");
        fs::create_dir_all(&python)?;
        fs::write(python.join("sitecustomize.py"), include_str!("../py/sitecustomize.py"))?;
        let roots = [original, &place.root].into_iter().chain(others.iter().map(PathBuf::as_path));
        fs::write(python.join("roots"), Vec::from_iter(roots.map(text)).join("\0"))?;
        fs::write(python.join("elsewhere"), "")?;
        Ok(Self { original: text(original), copy: text(&place.root), python })
    }

    /// With the copy's path wherever the worktree's stands.
    pub fn to_copy(&self, text: &str) -> String {
        let is_in_name = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
        let (mut moved, mut end) = (String::new(), 0);
        for (start, found) in text.match_indices(&self.original) {
            let (before, after) = (&text[..start], &text[start + found.len()..]);
            if !before.ends_with(is_in_name) && !after.starts_with(is_in_name) {
                moved += &text[end..start];
                moved += &self.copy;
                end = start + found.len();
            }
        }
        moved + &text[end..]
    }

    /// None stands for a variable that is unset. `line` is the suite's command.
    pub fn variables(&self, line: &str) -> Vec<(OsString, Option<OsString>)> {
        let moved = env::vars_os().filter_map(|(name, value)| {
            let is_ours = name.to_str().is_some_and(|name| name.starts_with("SHIPGATE_"));
            let moved = self.to_copy(value.to_str().filter(|_| !is_ours)?);
            (value != *moved).then(|| (name, Some(moved.into())))
        });
        let own = env::var("PYTHONPATH").ok().filter(|own| !own.is_empty());
        let own = own.iter().flat_map(|own| Vec::from_iter(env::split_paths(&self.to_copy(own))));
        let python_path = env::join_paths([self.python.clone()].into_iter().chain(own)).ok();
        let target = Path::new(&self.copy).join("target").into_os_string();
        // The user's Python environment is shared, and must not be pointed at the copy. tox and nox
        // install into environments of their own.
        let installs_apart = line.split([' ', '/', '\\']).any(|word| matches!(word, "tox" | "nox"));
        let set = [
            ("PYTHONPATH", python_path),
            ("CARGO_TARGET_DIR", Some(target.clone())),
            ("CARGO_BUILD_BUILD_DIR", Some(target)),
            ("UV_NO_SYNC", Some("1".into())),
            ("PIP_DRY_RUN", (!installs_apart).then(|| "1".into())),
            // pnpm would install everything again, as its packages seem to be another folder's.
            ("pnpm_config_verify_deps_before_run", Some("false".into())),
        ];
        let set = set.into_iter().chain(UNSET.map(|name| (name, None)));
        moved.chain(set.map(|(name, value)| (name.into(), value))).collect()
    }

    pub fn loaded_elsewhere(&self) -> Vec<PathBuf> {
        let noted = fs::read_to_string(self.python.join("elsewhere")).unwrap_or_default();
        noted.split_terminator('\0').map(PathBuf::from).collect()
    }
}
