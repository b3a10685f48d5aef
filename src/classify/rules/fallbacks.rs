//! Rules for a message that no firmer rule has met.

use super::phrases::{CONNECTION_FAILED, EXPECTED, INSTEAD, NAMED_EXCEPTION};
use super::rule::{Rule, rule};
use crate::classify::bucket::Bucket::*;
use crate::classify::shape::Shape;

/// Everything else that was thrown, and the looser wording of each bucket.
#[rustfmt::skip]
pub const LOOSE_WORDING: &[Rule] = &[
    rule(Setup, &["failed to start | could not start | unable to start"]).unless(&[EXPECTED]),
    rule(Setup, &["
        module | package | library | plugin | class | bundle | bindings | test environment
    ", "
        cannot find | could not find | could not locate | cannot be found | there is no | be loaded
        could not load | failed to load | unable to load | could not initialize | compiled against
    "]).unless(&[EXPECTED]),
    rule(Assertion, &[EXPECTED, INSTEAD]).unless(&[NAMED_EXCEPTION]),
    // Go's tests say in their own words what is wrong with a value, whatever that value is.
    rule(Assertion, &["_test.go:", "
        ^unexpected | ^missing | ^bad | ^wrong | ^incorrect | ^too many | ^too few | ^no error
        does not contain | , expected | ; expected
    "]).unless(&[CONNECTION_FAILED, "^unexpected err* | eof | unexpected end of | too many open"]),
    rule(Network, &[CONNECTION_FAILED]).even_in_quotes(),
    rule(Timeout, &["timed out | deadline exceeded | value: elapsed("]).even_in_quotes(),
    rule(Timeout, &["timeout | time out | time limit | took too long | in time | gave up waiting"])
        .unless(&[EXPECTED, "invalid | must | should"]),
    rule(Assertion, &["error: expected | ^error: expect | ^failed: | ^error: failed:"])
        .unless(&[NAMED_EXCEPTION, "caught | errors:"]),
    rule(Assertion, &["panicked at", "should | must"]).unless(&["called ` | { | error"]),
    rule(Other, &["
        noalertpresent* | no such alert | nosuchalert* | unexpectedalert* | unhandledalert*
        modalnotfound | was cancelled | keyboardinterrupt
    "]),
    rule(Exception, &[]).shaped(Shape::ErrorClass),
    rule(Assertion, &["not equal to | did not equal | to equal | to deeply equal | is different from"])
        .unless(&[NAMED_EXCEPTION]),
    rule(Exception, &["
        *error: | *error : | *error$ | *error] | *error [ | *error) | *error was thrown
        *exception | ^** (
        ^thrown: | threw | raised | failed: caught | uncaught | unhandled | stopiteration
        systemexit | panic: | panicked | crash* | segmentation fault | segfault | sigsegv | sigabrt
        sigbus | signal: | signal 11 | exit code | exit status | exited | terminate called
        ^bad state: | sigill | sigfpe | core dumped | addresssanitizer | subprocess aborted
        stack overflow | out of memory | data race | test started and never ended
        ended before it gave its result | context was destroyed | target closed | protocol error
        is not running
    "]).unless(&["^failure/error:"]),
    // Go's tests print an error that they did not expect as they do a wrong value.
    rule(Exception, &["_test.go:"]).shaped(Shape::WrappedError)
        .unless(&[EXPECTED, "should | got | mismatch | wrong | incorrect"]),
    rule(Exception, &["_test.go:", COULD_NOT]).unless(&[EXPECTED, "should | got"]),
    rule(Exception, &["_test.go:", "
        permission denied$ | no such file or directory$ | record not found$ | ^yaml: | ^json: | ^sql:
    "]).unless(&["^expected | want | should | got"]),
    rule(Assertion, &[EXPECTED]),
    // Perl's `die` appends its place, and Go's leak detectors fail a test that has passed.
    rule(Exception, &[".pm line | .pl line | .t line | have leaked | found unexpected goroutines"])
        .unless(&["failed test"]),
    rule(Assertion, &["
        _test.go: | ^failure/error: | *assert* | should | mismatch | not equal | does not match
        did not match | doesn't match | != | !== | instead of | wrong | incorrect | failed test
        test failed:
    "]),
];

/// The grammar alone: what could not be done is an error, and what is not so is a check.
#[rustfmt::skip]
pub const GRAMMAR: &[Rule] = &[
    rule(Exception, &[COULD_NOT]).guessed(),
    rule(Assertion, &["
        is not | was not | are not | were not | does not | did not | doesn't | didn't | but
        isn't | is still | true | false | actual* | `actual* | mismatched | failed$ | ^fail
        failed on:
    "]).guessed(),
    rule(Exception, &["
        error | thrown | not found | no such | undefined | invalid | illegal | denied | null | nil
    "]).guessed(),
];

const COULD_NOT: &str = "
    failed to | could not | couldn't | cannot | can't | unable to | error creating | attempt to
    trying to | invalid syntax | invalid character | unexpected end of | eof | context canceled
    is not a subtype";
