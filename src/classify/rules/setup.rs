//! Rules for a test that could not start: its file, its hooks, or what it needs.

use super::phrases::IN_HOOK;
use super::rule::{Rule, rule};
use crate::classify::bucket::Bucket::*;
use crate::classify::shape::Shape;

/// The runner says that the test never started, whatever the message goes on to say.
#[rustfmt::skip]
pub const NEVER_STARTED: &[Rule] = &[
    rule(Setup, &["
        test suite failed to run | failed on setup with | failed on teardown with
        ^collection failure | error collecting | error at setup of | error at teardown of
        importerror while | failed to import test module | an error occurred while loading
        error preparing your test file | [build failed] | [setup failed]
        error: could not compile | error[e* | ^bail out! | ^parse failure
        no keyword with name | testngexception | invalidtestclasserror
    "]),
];

/// Hooks. They come after elements: a stale selector needs the same repair in a hook.
#[rustfmt::skip]
pub const HOOKS: &[Rule] = &[
    rule(Setup, &[IN_HOOK]),
    // The app or its driver never came up, which is worded as a timeout or a failed connection.
    rule(Setup, &["
        did not start up in time | maestrodriverstartupexception | noactivityresumedexception
        no activities found | seem to connect to the test app | failed to run application on
        failed to verify that your server | from config.webserver | failure attempting to launch
        unable to resolve activity for | specified browser connections
    "]),
    rule(Setup, &["fixture '", "' not found"]),
];

/// What the test needs is not built, installed or started.
#[rustfmt::skip]
pub const MISSING_PARTS: &[Rule] = &[
    rule(Setup, &["
        no test suite found | no test found in suite | must contain at least one test
        no tests found | no test files found | no runnable methods | initializationerror
        did not expect test | jest worker encountered | worker process exited unexpectedly
        coverage threshold | test bundle | invoking run on a nested suite
        compileerror | compilation failed | compilation error* | compilation failure
        unresolved compilation | failed to compile | could not compile | unable to compile
        linking with | module parse failed | php parse error | fatal error: declaration of
        nosuchmethoderror
        badimageformatexception | missing go.sum entry | failed to discover tests
        never began executing | never finished bootstrapping | implement with the following snippet
        build failed | error ts* | error cs* | cannot find symbol | not in scope:
        unresolved reference | ^undefined: | imported and not used | declared and not used
        undefined reference to | transform failed with | failed to parse source
        jest encountered an unexpected token | unexpected token 'export' | ^indentationerror
        syntaxerror: invalid syntax | cannot use import statement | error when mocking a module
        modulenotfounderror | importerror | loaderror | no module named | module not found
        cannot find module | cannot find package | err_module_not_found | err_require_esm
        err_unknown_file_extension | in @inc | gemnotfound | typeinitializationexception
        cannot open shared object | library not loaded | missing dependencies | cannot import
        could not import | failed to import | failed to resolve import | failed to load url
        does not provide an export named | no required module provides | import cycle not allowed
        noclassdeffounderror | classnotfoundexception | exceptionininitializererror
        unsatisfiedlinkerror | unsupportedclassversionerror | could not load file or assembly
        dllnotfoundexception | is not installed | command not found | executable file not found
        executable doesn't exist | be in path | ' in path | devtoolsactiveport
        unable to obtain driver | sessionnotcreated* | session not created
        start a new session | create a new session | ^<launching> | session could not be created
        failed to create session | failed to create a session | browsertype.launch*
        failed to launch | unable to launch | failed to load applicationcontext
        applicationcontext failure threshold | beancreationexception
        unsatisfieddependencyexception | nosuchbeandefinitionexception | improperlyconfigured
        pendingmigrationerror | valid docker environment | containerlaunchexception
        containerfetchexception | undefined step | undefinedstepexception
        stepdefinitionnotfounderror | ambiguous step | multiple step definitions
        no matching step definition | has missing steps
    "]),
    rule(Setup, &["
        chrome* | chromium | firefox | *driver | webdriveragent | browser | driver server | emulator
        simulator | environment variable
    ", "
        unable to find | cannot find | could not find | cannot start | could not start
        unable to start | failed to start | to start on | unable to create | unexpectedly exited
        binary | executable | file does not exist | missing required | is not set | must be set
    "]).unless(&["element | elements | selector | locator"]),
    rule(Setup, &["sh:", ": not found$"]),
    rule(Setup, &[]).shaped(Shape::CompilerError),
    rule(Setup, &[r#"error: class " | error: class '"#, "not found"]),
];
