//! Rules for faults in the code, failed connections and timeouts.

use super::phrases::{
    CONNECTION_FAILED, EXPECTED, NO_ERROR_EXPECTED, PROGRAMMING_ERROR, STRAY_ERROR,
};
use super::rule::{Rule, rule};
use crate::classify::bucket::Bucket::*;
use crate::classify::shape::Shape;

/// What is thrown as an assertion, but compares nothing.
#[rustfmt::skip]
pub const THROWN_AS_ASSERTIONS: &[Rule] = &[
    rule(Timeout, &["
        execution timed out after | execution exceeded timeout of | conditiontimeoutexception
        asynchronous wait failed | condition never satisfied | timed out waiting `
        timeoutasserterror | rootviewwithoutfocusexception | ^error: stack_trace_error$
        timed out after waiting
    "]),
    rule(Timeout, &[
        "*assertionerror | *assertionfailederror",
        "timed out | timeout waiting | within timeout | failed: timeout (",
    ]).unless(&[EXPECTED, "retrying | should | != | not found in"]),
    // Playwright aborts the navigation of a test that has run out of time.
    rule(Timeout, &["^test timeout of", "net::err_aborted"]),
    // A check that there is no error prints the error that there was.
    rule(Network, &[STRAY_ERROR, CONNECTION_FAILED]).even_in_quotes(),
    rule(Network, &[NO_ERROR_EXPECTED, CONNECTION_FAILED]).even_in_quotes(),
    rule(Timeout, &[STRAY_ERROR, TIMED_OUT]).even_in_quotes(),
    rule(Timeout, &[NO_ERROR_EXPECTED, TIMED_OUT]).even_in_quotes(),
    // A test that catches the error and fails in its own words.
    rule(Network, &["*assertionerror | *assertionfailederror", "
        : connection refused | ] connection refused | : connection reset | ] connection reset
        connect econnrefused | getaddrinfo | max retries exceeded with url | ^caused by: java.net.*
    "]).unless(&[EXPECTED, "should | must | != | not found in"]),
    // Go's usual words for an error that the test did not ask for.
    rule(Exception, &["_test.go:", ") error = | expected no error | expected nil error"])
        .unless(&["error = <nil> | wanterr* | , want | , expected"]),
    rule(Exception, &[STRAY_ERROR]).unless(&[EXPECTED, "assertionerror:"]),
    rule(Exception, &["
        originated from your application code | panic: runtime error | ` errored because
        lost connection to the application | race detected during execution
        due to a fatal error condition | due to unexpected exception | test case threw exception
        but got an error: | test case crashed | c++ exception with description | error during test
        ^error in (
    "]),
];

/// A fault in the code, whatever its message mentions. `fetch` throws a `TypeError` too.
#[rustfmt::skip]
pub const FAULTS_IN_CODE: &[Rule] = &[
    rule(Exception, &[PROGRAMMING_ERROR]).unless(&[CONNECTION_FAILED]),
];

/// The network, then timeouts: a connection that is never made is the network's fault.
#[rustfmt::skip]
pub const NETWORK_AND_TIMEOUTS: &[Rule] = &[
    rule(Network, &[CONNECTION_FAILED]),
    rule(Timeout, &[TIMED_OUT]),
    rule(Network, &["
        request failed with status | `cy.request()` failed | `cy.visit()` failed | *httperror
        httpstatuserror | httprequestexception | httpservererrorexception*
        httpclienterrorexception* | webclientresponseexception* | clientresponseerror
        server returned http response code | urlerror | webexception | unable to load url
        400 bad request
        401 unauthorized | 403 forbidden | 404 not found | 429 too many requests | bad gateway
        500 internal server error | 503 service unavailable | client error: ` | server error: `
    "]),
    rule(Network, &["apirequestcontext.*", "^response text:"]),
    rule(Network, &[]).shaped(Shape::NetworkClass),
    // Whatever a client library throws.
    rule(Network, &["
        urllib3.exceptions | requests.exceptions | ^httpx. | http.client | faraday:: | excon::
        restclient:: | net::http* | guzzlehttp | curl error | resourceaccessexception
        httperrorresponse | statuscodeerror | responded with status | response status code
    "]).unless(&[EXPECTED]),
    rule(Network, &["
        connection | connecting | socket | network | dns | tls | ssl | handshake | request to
        certificate | certification
    ", "
        refused | closed | reset | lost | dropped | disconnected | terminated | failed | failure
        error occurred | error connecting | remote error | routines | unable to
    "]).unless(&[EXPECTED, "browser | not closed"]),
    rule(Timeout, &["not | no | didn't | never | still | failed to | waited | waiting"])
        .shaped(Shape::TimeLimit),
];

const TIMED_OUT: &str = "
    timed out | *timedout | *timeouterror | *timeoutexception | *timeoutexpired | timeout::error
    *readtimeout | *timedoutexception | timeoutcancellationexception | timeout of | timeout after
    exceeded timeout | timeout exceeded | timeout expired | timeout waiting | timeout while
    failed: timeout | ms exceeded | deadline exceeded | deadlineexceeded | deadline_exceeded
    did not complete within | didn't finish within | not invoked within | due to timeout
    execution expired | maximum execution time | execution time allowance | script timeout
    still displayed after | still existing after | appnotidleexception | testtimeoutfailure
    condition still not satisfied | aborted after | i/o timeout | deadline has elapsed
    waited more than";
