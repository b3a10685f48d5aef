//! Rules for page elements that are missing or cannot be used.
//!
//! `selector-not-found` sends an agent to change a test, so its rules ask for evidence that the
//! element is missing. Wording that fits a hidden element just as well goes elsewhere.

use super::phrases::{
    EXPECTED, LOCATOR_NOT_FOUND, LOCATOR_WAS_THERE, NAMED_EXCEPTION, WAITS_FOR_LOCATOR,
};
use super::rule::{Rule, rule};
use crate::classify::bucket::Bucket::*;
use crate::classify::shape::Shape;

/// Page elements, in the words of the frameworks that drive them.
#[rustfmt::skip]
pub const FRAMEWORK_WORDING: &[Rule] = &[
    // Playwright.
    rule(SelectorNotFound, &[LOCATOR_NOT_FOUND]),
    rule(SelectorNotFound, &["
        while parsing css selector | while parsing selector | did not find some options
        failed to find element matching | failed to find frame for selector
    "]),
    rule(SelectorNotFound, &["resolved to 0 elements", "
        received: 0$ | actual value: 0$ | + array []$ | actual value: []$
    "]).unless(&[".not.to* | expected not to"]),
    rule(ElementNotInteractable, &["
        intercepts pointer events | element is not enabled | element is not editable
        element is not stable | element is outside of the viewport | element is not attached
        element was detached | resolved to hidden | element is not visible | element is disabled
        element is not an <input> | not a checkbox or radio button | element is not a <select>
        cannot uncheck radio button | option being selected is not | cannot be filled
    "]).unless(&["click action done | expect(element). | assertionerror | waiting until element"]),
    rule(ElementNotInteractable, &[
        r#"tobevisible | to_be_visible | expected to be visible"#, r#"unexpected value "hidden""#,
    ]),
    rule(ElementNotInteractable, &["waiting for element to be visible"])
        .unless(&["element is visible | performing | action done | taking element screenshot"]),
    rule(Other, &["did not change its state"]),
    // Older versions report an empty value for an element that they never found.
    rule(SelectorNotFound, &[WAITS_FOR_LOCATOR, r#"
        received string: ""$ | received: hidden$ | received: null$ | received:$
        actual value: none$ | actual value:$
    "#]).unless(&[LOCATOR_WAS_THERE, "closed"]),
    rule(SelectorNotFound, &[WAITS_FOR_LOCATOR, "*timeout* | timed out | exceeded | failed"])
        .unless(&[LOCATOR_WAS_THERE, "^received | actual value: | but was: | crashed | detached"]),
    // Capybara finds the element, then filters it by text or visibility.
    rule(ElementNotInteractable, &["unable to find visible", r#"also found "","#]),
    rule(Assertion, &["also found | expected not to find | expected to find text"]),
    // So do Mink and Robot Framework.
    rule(Assertion, &["
        found in the text of | found in the html of | found in the element matching
        not found anywhere in | . its text was
    "]),
    rule(SelectorNotFound, &["expected to find", "but there were no matches"]),
    // Cypress.
    rule(ElementNotInteractable, &["
        failed because this element | select is currently disabled | the center of this element
        currently animating | actionability of this element | failed because the page updated
        detached from the dom | targeted a disabled element | requires a valid typeable element
        requires a valid clearable element | can only be called on `:checkbox`
        can only be called on a `<select>` | can only be called on a valid focusable
        because it has css property | >' to be 'visible' | is not visible because
    "]),
    rule(SelectorNotFound, &["
        expected to find element: | expected to find content: | but never found it
        can only be called on a single | syntax error, unrecognized expression
        could not find a single `<option>` | ' to exist in the dom
    "]),
    // Selenium in Python, whose waits say nothing: the condition comes from the source, and a
    // stack trace from the driver means that each attempt ended in a missing element.
    rule(Timeout, &[PYTHON_WAIT, "invisibility_of* | staleness_of | until_not"]),
    rule(SelectorNotFound, &[PYTHON_WAIT, "presence_of_* | frame_to_be_available_*"]),
    rule(SelectorNotFound, &[PYTHON_WAIT, "^stacktrace:", "message:$ | .until( | ec."])
        .unless(&["text_to_be_* | alert_is_present | url_* | title_* | renderer | script timeout"]),
    rule(ElementNotInteractable, &[PYTHON_WAIT, "element_to_be_clickable | visibility_of*"]),
    // WebDriver in every binding, Appium, WebdriverIO, Selenide, Protractor and Nightwatch.
    rule(ElementNotInteractable, &["
        elementnotinteractable* | elementclickintercepted* | staleelementreference*
        stale element | elementnotvisible* | invalidelementstate* | movetargetoutofbounds*
        move target out of bounds | element not interactable | element click intercepted
        invalid element state | is not clickable at point | other element would receive the click
        not reachable by keyboard | could not be scrolled into view
        not pointer- or keyboard interactable | element is not currently visible
        did not become interactable | mouseeventfailed | may not select a disabled option
        select only works on | elementnotselectable* | no longer attached to the dom | obsoletenode
        readonlyelementerror | objectdisabledexception | element is obscured
        cannot focus element | not currently interactable | does not exist in cache
        staleobjectexception | element located, but
    "]),
    rule(SelectorNotFound, &["
        selenium.nosuchelementexception | exceptions.nosuchelementexception | nosuchelementerror
        nosuchelementexception: message: | unable to locate element
        nosuchelementexception: no such element | exception\\nosuchelementexception
        element could not be located | cannot locate an element | could not locate element
        cannot locate option | cannot locate element | invalidselector* | invalid selector:
        is not a valid selector | is not a valid xpath | nosuchframe* | no such frame
        nosuchshadowroot* | waiting for presence of | waiting for element to be located
        waiting for at least one element | because element wasn't found | still not existing after
        element not found { | ambiguous match, found | unknownobjectexception
        waiting for frame to be available | index out of bounds! $$( | unable to locate button
        unable to locate link | unreachable field | requiredpagecontentnotpresent
    "]).unless(&["java.util.nosuchelementexception | waiting for invisibility | to no longer be"]),
    rule(SelectorNotFound, &["expect $( | expect $$(", "to exist | to be existing"])
        .unless(&["not to"]),
    rule(ElementNotInteractable, &["expect $( | expect $$(", "to be displayed | to be clickable"])
        .unless(&["not to"]),
    rule(SelectorNotFound, &["error: option with | *elementerror: value", "not found"]),
    rule(SelectorNotFound, &["timed out while waiting for element", "to be present"])
        .unless(&["not be present"]),
    rule(ElementNotInteractable, &["
        still not clickable | still not displayed | still not enabled | still not stable
        waiting for element to be clickable | waiting for visibility of
        waiting until element is visible | waiting until element is enabled
        element should be visible | element should be clickable | element should be interactable
        element should be enabled
        ' should be visible, but | but got: \"not visible\"
    "]),
    // Puppeteer, Testing Library, Vue Test Utils, Enzyme and TestCafe.
    rule(ElementNotInteractable, &["
        node is either not | node is not visible | node is detached from document
        unable to perform pointer interaction | only supported on editable elements
        received element is not visible | matches the specified selector is not visible
        the action target | the action element is expected
    "]),
    rule(SelectorNotFound, &["
        unable to find an element with | unable to find an element by
        unable to find an accessible element with | unable to find role= | unable to find a label
        found multiple elements with | found multiple elements by | found a label with
        on an empty domwrapper | is meant to be run on 1 node | please provide a dom element
        on empty wrapper | no instances found with
    "]),
    rule(SelectorNotFound, &["error: unable to get", "within: <"]),
    rule(SelectorNotFound, &["must be an htmlelement | must be a node", "has value: null"])
        .unless(&[".not.to*"]),
    // Espresso, Compose, UI Automator, XCUITest, EarlGrey, Detox, Maestro and Flutter.
    rule(SelectorNotFound, &["
        nomatchingviewexception | no views in hierarchy found | ambiguousviewmatcherexception
        views in the hierarchy | uiobjectnotfoundexception
        could not find any node that satisfies | multiple matching elements found
        no elements found for “ | multiple elements found for “ | cannot find ui element
        multiple elements were matched | element not found: id matching
        element not found: text matching | no visible element found
        waiting for expectation: toexist | could not find any matching widgets
        means none were found but | nomatchingrootexception | no data found matching
        ambiguously found multiple | emptynodequeryexception
    "]),
    rule(SelectorNotFound, &["expected exactly '1' node but found"]),
    // Visual Studio and Xcode put the driver's whole sentence in quotes.
    rule(SelectorNotFound, &["
        *exception: 'an element could not be located | \"no matches found for elements
    "]).unless(&[EXPECTED]).even_in_quotes(),
    rule(SelectorNotFound, &[
        "no matches found for | multiple matches found",
        "failed to | query | from input | ui testing failure | button",
    ]),
    rule(SelectorNotFound, &["doesn't match the selected view", "got: null$ | got: was null$"]),
    rule(SelectorNotFound, &["assertion is false:", "is visible"]).unless(&["is not visible"]),
    rule(ElementNotInteractable, &["
        due to constraint(s) failure
        target view does not match one or more | not hittable | failed to scroll to visible
        any descendant has keyboard focus | computed hit point | failed to compute hit point
        view is not visible | does not pass visibility | component is not displayed
        would not hit test | with matcher 'matcherforsufficientlyvisible
        assertion 'assertwithmatcher: matcherforsufficientlyvisible
    "]),
    rule(ElementNotInteractable, &["
        'is displayed on the screen to the user' | 'view has effective visibility
        '(view has effective visibility | 'at least
    ", "doesn't match the selected view"])
        .unless(&["visibility <gone> | visibility <invisible> | visibility=gone"]),
    rule(ElementNotInteractable, &["performexception | ' on view '"]).unless(&["caused by"]),

    // Clusters have selectors and nodes too.
    rule(Exception, &["selector | selectors", FOUND_NONE]).shaped(Shape::LabelSelector)
        .unless(&[BROWSER_DRIVER, EXPECTED, "element | elements"]).guessed(),
    // Any framework that says how it looked for an element, and that it found none.
    rule(ElementNotInteractable, &["element not found in the cache | element must be displayed"]),
    rule(SelectorNotFound, &[LOOKS_UP_ELEMENT, FOUND_NONE])
        .unless(&[NOT_A_BROWSER, MISUSED_VALUE, LOCATOR_WAS_THERE, WANTED_NONE]),
    rule(SelectorNotFound, &[BROWSER_DRIVER, "element | field | link | button", FOUND_NONE])
        .unless(&[NOT_A_BROWSER, MISUSED_VALUE, WANTED_NONE, "alert text | javascript*"]),
    rule(SelectorNotFound, &["
        ^elementnotfound* | exception\\elementnotfound* | errors.elementnotfound
        capybara::elementnotfound | htmlunit.elementnotfound* | findwindows.elementnotfound*
        malformedlocator* | the current node list is empty | crawler matches selector
        nonexistent selector
    "]).unless(&[NOT_A_BROWSER]),
    rule(SelectorNotFound, &["page should have contained"])
        .unless(&["contained text ' | did contain"]),
    rule(ElementNotInteractable, &[LOOKS_UP_ELEMENT, "not visible | not displayed | not enabled"])
        .unless(&[NOT_A_BROWSER, MISUSED_VALUE, EXPECTED]),
];

/// Elements in the test's own words, where nothing suggests a list, a document or a unit test.
#[rustfmt::skip]
pub const INFORMAL_WORDING: &[Rule] = &[
    rule(ElementNotInteractable, &["
        not interactable | not clickable | not tappable | click intercepted | clickfailed
    "]),
    rule(ElementNotInteractable, &[
        "element | button | input | link | checkbox | selector | locator",
        "is disabled | a disabled | is hidden | not visible | not displayed | read-only | covered by",
    ]).unless(&[EXPECTED, "not found | waiting until"]),
    rule(SelectorNotFound, &["
        element not found | element was not found | no such element | no element found
        unable to find element | could not find element | cannot find element
    "]).unless(&[NOT_A_PAGE, NAMED_EXCEPTION]),
    rule(SelectorNotFound, &["element with", "was not found.$"])
        .unless(&[NOT_A_PAGE, NAMED_EXCEPTION]),
    rule(SelectorNotFound, &[
        "selector | locator | button | element # | element '# | data-testid | by.id | by.xpath | by.css*",
        "not found | could not find | cannot find | unable to find | did not match any | to appear",
    ]).unless(&[NOT_A_PAGE, EXPECTED, "unrecognized selector"]),
    rule(SelectorNotFound, &["
        ^nosuchelementexception$ | ^waiting for locator | ^waiting for selector | unable to find css
        unable to find visible | unable to find link | unable to find field | unable to find option
    "]).unless(&[NOT_A_PAGE, LOCATOR_WAS_THERE, "*error: | closed | crashed"]),
];

/// How frameworks name a search of the page.
const LOOKS_UP_ELEMENT: &str = "
    with locator | for locator | element locator | using locator | match locator | with selector
    for selector | specified selector | css selector | xpath selector | matches the selector
    expected selector | error: selector \" | matching css | matching xpath | with css | with xpath
    by css | by xpath | using css | using xpath | css or xpath | the css ' | the xpath '
    button with | link with title | form field with | view with id | not found by text
    web element | ui element | accessibility element | on the screen | in the dom
    element 'id= | element 'id: | element 'css* | element 'xpath* | element '// | element 'name*
    element 'class* | element 'link* | ^element [body | element {# | element {. | element {/
    element (# | element matching \" | if element < | expected element <
    css element | expected \"found\" | expected \"present\" | expected \"visible\"
    ^element . | ^element # | expected testsubject( | expected to find 1, visible";

const BROWSER_DRIVER: &str = "selenium* | webdriver* | serenitybdd | webrat";

const FOUND_NONE: &str = r#"
    not found | not match any | no element | no elements | no ui element | no node | no nodes
    no match found | unable to find | unable to locate | could not find | couldn't find
    cannot find | failed to find | did not appear | not present | does not exist in
    does not exist$ | ) to exist | did not return an element | but 0, | only 0 elements | , found 0
    but got none | seconds for selector | got: "not found" | got: "not present"
    got: "element could not be located""#;

const WANTED_NONE: &str = "should not | not to | to not be";

/// Other things that have selectors, paths and elements.
const NOT_A_BROWSER: &str = "
    _test.go: | panicked at | panic: | java.util.* | xml* | lxml* | *parseerror | pod | pods
    namespace | cluster | label selector | unrecognized selector | database | registry | schema
    list$ | array";

/// The code went on to use a value that it did not have.
const MISUSED_VALUE: &str = "
    typeerror | attributeerror | keyerror | nomethoderror | nullpointerexception
    nullreferenceexception";

const PYTHON_WAIT: &str = "timeoutexception: message:";

const NOT_A_PAGE: &str = "
    _test.go: | panicked at | panic: | java.util.* | xml* | *parseerror | *expaterror | list
    array | collection | queue | stack | tree | map | cache | sequence | config* | schema | json
    yaml | database | registry | hresult | index | pod* | service* | module | file";
