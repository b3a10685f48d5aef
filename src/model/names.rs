//! Paths as git spells them, and lists of names.

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Empty if it has none.
pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `list` is names with white space between them.
pub fn is_listed(name: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

/// Whether any of the folders that hold the path is in the list.
pub fn is_in_folder(path: &str, list: &str) -> bool {
    path.rsplit('/').skip(1).any(|folder| is_listed(folder, list))
}

/// Whether a test at this path is a sample, and not one of the project's own.
pub fn is_sample(path: &str) -> bool {
    is_in_folder(path, "__fixtures__ examples fixtures testdata third_party")
}
