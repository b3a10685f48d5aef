//! Rules for a check that saw the wrong value.

use super::phrases::{
    CONNECTION_FAILED, EXPECTED, IN_HOOK, INSTEAD, LOCATOR_NOT_FOUND, NAMED_EXCEPTION,
    NO_ERROR_EXPECTED, PROGRAMMING_ERROR, STRAY_ERROR,
};
use super::rule::{Rule, rule};
use crate::classify::bucket::Bucket::*;
use crate::classify::shape::Shape;

/// The error that is named is one that the test hoped for.
#[rustfmt::skip]
pub const EXPECTED_ERRORS: &[Rule] = &[
    rule(Assertion, &["
        did not raise | not raised | nothing was raised | nothing was thrown | did not throw
        no exception was thrown | did not panic | missing expected exception
        missing expected rejection | unexpected exception type | expected exception | to be thrown
        expecting code to raise | assert.throws* | ).tothrow( | ).tothrowerror(
        .rejects.tothrow* | exception expected, not | panic did not contain
        failed asserting that exception | instead of rejecting | did not warn
    "]).unless(&["not to be thrown | not.tothrow*"]),
    rule(Assertion, &["^expected", "got #<", "with backtrace:"]).unless(&[NO_ERROR_EXPECTED]),
    rule(Other, &["
        expected to fail, but passed | [xpass(strict)] | supposed to fail | expect test to fail
        unexpected success | to fail. no error was raised | pending test forbidden
        did not perform any assertions | but test passed | expected test to fail
    "]),
];

/// Two values were compared, and either of them may hold any wording at all.
#[rustfmt::skip]
pub const COMPARED_VALUES: &[Rule] = &[
    // But where a check wanted no error, the value that it got is the cause.
    rule(Network, &[WANTED_NOTHING, CONNECTION_FAILED]).unless(&[IN_HOOK]).even_in_quotes(),
    rule(Assertion, &["
        assertionerror: expected | assertionfailederror: expected | comparisonfailure | ^assert
        assertionerror: assert | assertion `left | assertion left | ^expecting | but was: | , want
        failed asserting that | assert.equal() | assert.areequal | xctassertequal | not equal:
        expect(received).tobe( | expect(received).toequal( | expect(received).tostrictequal(
        expect(received).tocontain* | expect(received).tomatch* | expect(element).tohave*
        expect(jest.fn()) | expected values to be | expected equality of
    "]).unless(&[IN_HOOK, STRAY_ERROR, NO_ERROR_EXPECTED, LOCATOR_NOT_FOUND, MISUSED_CHECK, "
        expected to find | to exist in the dom | to be 'visible' | could not find any node
        expected condition failed | ^element [body | component is not displayed
        crawler matches selector
    "]),
];

/// Assertions, ahead of the network and timeouts, which their values and messages may name.
#[rustfmt::skip]
pub const OTHER_CHECKS: &[Rule] = &[
    rule(Assertion, &[]).shaped(Shape::CheckClass).unless(&[MISUSED_CHECK]),
    rule(Assertion, &["
        *assertionerror | *assertionfailed* | *assertionexception | *assertionfailure
        err_assertion | *assertexception | assertfailedexception | multiplefailureserror
        *expectationnotmeterror | mockexpectationerror | xunit.sdk.* | testfailedexception
        *expectationexception | mockito.exceptions.verif* | moq.mockexception
        invalidcountexception | receivedcallsexception | specificationexception | mismatcherror
        failtest | karateexception | notequalexception | execute.failureexception
        client.verificationexception | exception\\prediction | unable to find json
        unexpected method call | not yet satisfied | unsatisfied verification | fewer than expected
        failed diff | last failure message:
        ^assert | assert.* | assert_* | *collectionassert.* | stringassert.* | xctassert*
        xctunwrap | assertion failed | failed assertion | assertion is false | assertion error
        assertion ' | assertion with == failed | assertion failure | failed asserting that
        expectation failed | failed expectation | unsatisfied expectations | condition not satisfied
        expect( | expect $( | expect $$( | ^expecting | ^expected$ | expected: function
        ) is not equal to ( | is true) failed | is false) failed | ^error trace: | ^value of:
        locator expected | page url expected | page title expected | unexpected value \"
        ms: expected | timed out retrying: expected | not enough elements found
        too many elements found | doesn't match the selected view | element should
        . current title: | . current url: | . current text:
        , want | ; want | -want | wanterr* | wanted but not invoked | argument(s) are different
        never wanted here | unexpected call to | missing call(s) to
        with expansion: | is not correct! | ^test failed at
        [quickcheck] test failed | minimal failing input | property failed after | falsified
        too few invocations | too many invocations | received unexpected message
    "]).unless(&[MISUSED_CHECK]),
    // One value set out beside another, whatever the error is called.
    rule(Assertion, &["^expected: | ^expected value: | the expected value | ^--- expected", "
        ^actual: | ^actual value: | ^received: | ^got: | ^but: | the checked value
        the actual value | ^+++ actual
    "]).unless(&[PROGRAMMING_ERROR]).even_in_quotes(),
    rule(Assertion, &["_test.go:", EXPECTED, "got"]).unless(&["timed out waiting"]),
    // The check macros of C and C++.
    rule(Assertion, &["check_* | require_* | check( | require( | ^check | : check | - check", "
        failed$ | has failed | failed: | failed [ | error: check_*
    "]).unless(&[PROGRAMMING_ERROR, NAMED_EXCEPTION]),
    rule(Assertion, &[EXPECTED, INSTEAD]).unless(&["
        *error: | *error : | *exception | timed out waiting | timed out after | panicked at
    "]),
];

/// The check itself threw, and the error names it: `TypeError: expect(…).toBe is not a function`.
const MISUSED_CHECK: &str =
    "^typeerror | ^attributeerror | ^nomethoderror | call to a member function";

const WANTED_NOTHING: &str = "
    wanterr false | want <nil> | want no error | expected nil error | expected success
    expected: <nil> | ^expected: null$ | to be null | to be undefined | to not exist | to not throw
    not to raise | not to throw | ).not.tothrow* | ).tobenull( | ).tobeundefined( | ) is none$
    .is_ok()";
