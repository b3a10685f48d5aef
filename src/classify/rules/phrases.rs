//! The lists of phrases that rules in several files share.

pub const IN_HOOK: &str = r#"
    beforeeach hook | beforeall hook | aftereach hook | afterall hook | before hook | after hook
    "beforeeach" hook | "beforeall" hook | "aftereach" hook | "afterall" hook | "before each" hook
    "before all" hook | "after each" hook | "after all" hook | `before each` hook
    `before all` hook | `after each` hook | `after all` hook | `before(:suite)` hook
    `before(:context)` hook | `after(:context)` hook | for a hook | hook timed out | hook failed
    'hookfailed' | while setting up | tearing down " | thrown in afterall | in beforeall
    in beforeeach | [beforeeach] | [beforesuite] | [beforeall] | onetimesetup: | onetimeteardown
    ^setup : | ^teardown : | initialization method | testcleanup method | class fixture type
    collection fixture type | matching fixture data | thrown in setup() | in the test fixture's
    setup failed | teardown failed | scopemismatch | fixturelookuperror | has unknown parameter
    available fixtures: | fixture.before* | fixture.after* | setupclass | setupall | setup_all
    setupsuite | setupbeforeclass | ::teardown* | _beforesuite | globalsetup | @before*
    testfixturesetup | hook-error | cleanup failure
    fixture file could not be found | error detected outside of a test
    error was detected outside of a test | parameterresolutionexception"#;

pub const LOCATOR_NOT_FOUND: &str = "
    element(s) not found | : <element(s) not found> | : '<element(s) not found>
    strict mode violation";

pub const WAITS_FOR_LOCATOR: &str = "
    waiting for locator | waiting for getby* | waiting for get_by_* | waiting for selector
    waiting for framelocator | waiting for frame_locator | waiting for xpath";

/// It was found, or the test was waiting for it to go.
pub const LOCATOR_WAS_THERE: &str = "
    resolved to | unexpected value | to be hidden | to be detached | tobehidden | .not.to*
    expected not to | to disappear | locator(':root') | locator(\":root\")";

pub const NAMED_EXCEPTION: &str = "*exception | runtimeerror | lookuperror";

pub const EXPECTED: &str = "expected | expect | expects | want | wanted";

pub const INSTEAD: &str =
    "got | but | actual | received | to equal | to be | to contain | to have | to match";

/// A test passes on an error that it did not ask for.
pub const STRAY_ERROR: &str = "
    unexpected error | error is not nil | unexpected exception thrown
    rejected instead of resolved | ^error in (";

pub const NO_ERROR_EXPECTED: &str = "
    expected no error | expected no exception | did not expect any exception | want nil
    expected nil, but got | expected success, but got | promise rejected | unwanted exception
    unwanted rejection";

pub const CONNECTION_FAILED: &str = "
    econn* | enotfound | eai_again | etimedout | ehostunreach | enetunreach
    epipe | eaddrinuse | net::err_* | ns_error_connection* | ns_error_net_*
    ns_error_unknown_host | err_connection_* | about:neterror | und_err_socket | nsurlerrordomain
    connection refused | connection reset | connection aborted | connection closed
    connection timed out | connect timed out | connection failed | connection error
    connection lost | connectionrefused* | connectionreset* | *connectionerror | *connecterror
    *connectexception | *connectorerror | connecttimeout* | connectionfailed
    connectionnotestablished | remotedisconnected | serverdisconnectederror | unknownhostexception
    socketexception | socketerror | noroutetohost* | nohttpresponseexception | gaierror
    getaddrinfo | socket hang up | broken pipe | fetch failed | failed to fetch | network error
    networkerror | network request failed | network is unreachable | network level
    no route to host | no such host | could not resolve host | name or service not known
    name resolution | nodename nor servname | dns error | dns lookup | dial tcp | actively refused
    failed to connect | could not connect | couldn't connect | unable to connect | cannot connect
    can't connect | failed to open tcp | max retries exceeded with url
    communications link failure | address already in use | sslerror | sslhandshakeexception
    ssl handshake | tls handshake | certificate verify failed | self-signed certificate
    self signed certificate | x509: | certificate has expired
    unable to verify the first certificate | error sending request | code = unavailable
    statuscode.unavailable | 14 unavailable | unresolvedaddressexception | server has gone away
    unexpected end of stream | unavailable: io exception | addrinuse | nxdomain
    err_http2_* | *closedchannelexception | curl error 7 | failedconnection* | host unreachable
    \": eof | incompleteread | chunkedencodingerror | remoteprotocolerror | toomanyredirects";

/// Errors that are a fault in the code whatever their message mentions.
pub const PROGRAMMING_ERROR: &str = "
    typeerror | referenceerror | rangeerror | syntaxerror | valueerror | keyerror | indexerror
    attributeerror | nameerror | zerodivisionerror | nomethoderror | argumenterror
    *validationerror | nullpointerexception | nullreferenceexception | illegalargumentexception
    *outofboundsexception | argumentexception | argumentnullexception | *outofrangeexception
    keynotfoundexception | classcastexception | numberformatexception
    java.util.nosuchelementexception | *decodeerror | cannot read propert* | is not a function
    is not defined | undefined method | null pointer | nil pointer | index out of
    division by zero | divide by zero | `option::unwrap()` | element type is invalid";
