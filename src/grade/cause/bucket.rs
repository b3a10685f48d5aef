//! The kinds of fault that a verdict tells apart.

words! {
    pub enum Bucket {
        /// The test cannot find, or single out, an element.
        SelectorNotFound = "selector-not-found",
        /// The element is there, but hidden, disabled, covered or stale.
        ElementNotInteractable = "element-not-interactable",
        Timeout = "timeout",
        Assertion = "assertion",
        Snapshot = "snapshot",
        Network = "network",
        /// An import, a build, a fixture, a hook, or the run as a whole.
        Setup = "setup",
        Exception = "exception",
        Other = "other",
    }
}
