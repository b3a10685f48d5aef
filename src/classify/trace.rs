//! Recognises stack frames and quoted source, and reads from them a failed hook or a wait's condition.

/// Not the list that reports use: adding to this one changes signatures, which are stored.
#[rustfmt::skip]
const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "cxx", "dart", "ex", "exs", "feature", "fs", "go", "groovy", "h",
    "hpp", "java", "js", "jsx", "kt", "m", "mjs", "mm", "mts", "php", "py", "rb", "rs", "scala",
    "swift", "ts", "tsx", "vue",
];

/// Frames and source lines that show only when the fault was in a fixture, a hook or an import.
#[rustfmt::skip]
const HOOK_FRAMES: &[&str] = &[
    "@pytest.fixture", "@pytest_asyncio.fixture", "request = <SubRequest", "in importtestmodule",
    ", in setUp", ", in tearDown", ", in asyncSetUp", ": in setUp", ": in setup_method",
    "def setUp(", "def setUpClass(", "def tearDown(", "def setup_method(", "def setup_class(",
    ".invokeBeforeEachMethods(", ".invokeBeforeAllMethods(", ".invokeAfterEachMethods(",
    "RunBefores.invokeMethod(", "RunAfters.invokeMethod(", ".invokeConfigurationMethod(",
    "callCircusHook (", "callSuiteHook (", ": in import_path", "(unittest.loader.",
    "Test.setUp(", "Test.tearDown(", "in `Before'", "in `After'", "in 'Before'", "in 'After'",
];

pub fn passes_through_hook(message: &str) -> bool {
    message.contains('\n') && HOOK_FRAMES.iter().any(|frame| message.contains(frame))
}

/// The source line that holds the condition of a Selenium wait in Python, whose
/// `TimeoutException` has no message.
pub fn awaited_condition(message: &str) -> Option<&str> {
    // pytest goes on to print the source of `until`, which has examples of its own.
    let callers = message.split("def until(").next()?;
    let last_with = |marks: &[&str]| {
        let mut lines = callers.lines().rev();
        lines.find(|line| marks.iter().any(|mark| line.contains(mark)))
    };
    last_with(&["EC.", "(ec.", " ec.", "expected_conditions."])
        .filter(|line| line.contains('('))
        .or_else(|| last_with(&[".until("]))
        .map(|line| line.trim_start_matches('>').trim())
}

/// Whether a trimmed line is a stack frame, or part of a listing of source.
pub fn is_frame(line: &str) -> bool {
    if let Some(place) = line.strip_prefix("at ") {
        let is_prose = ["least ", "most ", "index "].iter().any(|word| place.starts_with(word));
        return !is_prose && place.contains(['(', ':', '/', '<']);
    }
    let place = ["# ", "from ", "--> ", "❯ "].iter().find_map(|mark| line.strip_prefix(mark));
    let (word, rest) = first_word(place.unwrap_or(line));
    let is_numbered = word.strip_prefix('#').is_some_and(is_number);
    line.starts_with('❯')
        || (is_numbered && (rest.starts_with("0x") || rest.contains("): ")))
        || (is_location(word) && rest.is_empty())
        || word.strip_suffix(":in").is_some_and(|word| is_location(word) && !rest.contains("': "))
        || (word == "..." && (rest.ends_with(" more") || rest.ends_with(" omitted")))
        || is_listing(line)
}

/// `> 12 | total()`, and the carets under it.
fn is_listing(line: &str) -> bool {
    let after_gutter =
        line.trim_start_matches(|c: char| c.is_ascii_digit() || c == '>' || c == ' ');
    after_gutter.starts_with('|') || line.bytes().all(|byte| b"^~ ".contains(&byte))
}

/// `cart.py:12`, `src/cart.ts:12:5:`.
pub fn is_location(word: &str) -> bool {
    let file = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    let position = word[file.len()..].trim_end_matches(':');
    position.starts_with(':') && is_source_file(file)
}

pub fn is_source_file(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| SOURCE_EXTENSIONS.contains(&extension))
}

pub fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The first word of a trimmed line, and the rest of it.
pub fn first_word(line: &str) -> (&str, &str) {
    let end = line.bytes().position(|byte| byte.is_ascii_whitespace());
    let (word, rest) = line.split_at(end.unwrap_or(line.len()));
    (word, rest.trim_ascii_start())
}
