// The change that an event is about: where it begins, and whether a maintainer has accepted it.

import { input, output, start, variable } from "./runner.mjs";

/**
 * @typedef {object} Event
 * @property {string} [action]
 * @property {{name: string}} [label]
 * @property {{base: {ref: string}, head: {sha: string}, labels: {name: string}[]}} [pull_request]
 * @property {{base_sha: string}} [merge_group]
 * @property {{default_branch: string}} [repository]
 */

const FETCHED_BASE = "refs/shipgate/base";

/** @param {string[]} words */
function revParse(...words) {
  const { status, stdout } = output("git", ["rev-parse", ...words]);
  if (status !== 0) {
    throw new Error("There is no checkout here. Put actions/checkout first, or set `directory`.");
  }
  return stdout.trim();
}

/**
 * Otherwise the verdict, or a label, would be about other code than the pull request's.
 * @param {Event} event
 */
function checkCheckout({ pull_request }) {
  if (!pull_request) {
    return;
  }
  if (variable("GITHUB_EVENT_NAME") === "pull_request_target") {
    throw new Error(
      "pull_request_target would give a fork's tests your secrets. Use `on: pull_request`.",
    );
  }
  if (![variable("GITHUB_SHA"), pull_request.head.sha].includes(revParse("HEAD"))) {
    throw new Error(
      "The commit that is checked out is not this event's. Leave out `ref` in actions/checkout.",
    );
  }
}

/** Git's settings for one command. The empty header takes back any that the checkout has left. */
function credentials() {
  const key = `http.${variable("GITHUB_SERVER_URL")}/.extraheader`;
  const header = `Authorization: basic ${btoa(`x-access-token:${input("token")}`)}`;
  const first = Number(variable("GIT_CONFIG_COUNT"));
  const settings = ["", header].flatMap((value, at) => [
    [`GIT_CONFIG_KEY_${first + at}`, key],
    [`GIT_CONFIG_VALUE_${first + at}`, value],
  ]);
  return Object.fromEntries([...settings, ["GIT_CONFIG_COUNT", String(first + 2)]]);
}

/** @param {Event} event */
function baseOf({ pull_request, merge_group, repository }) {
  const branch = pull_request?.base.ref ?? repository?.default_branch;
  return input("base") || merge_group?.base_sha || (branch ? `refs/heads/${branch}` : "HEAD");
}

/**
 * Fetches the base, with the history that leads to it and to HEAD. Returns its commit.
 * @param {Event} event
 */
export function fetchBase(event) {
  checkCheckout(event);
  const base = baseOf(event);
  const depth = revParse("--is-shallow-repository") === "true" ? ["--unshallow"] : [];
  const options = ["--quiet", "--no-tags", "--no-recurse-submodules", ...depth];
  const wanted = [`+${base}:${FETCHED_BASE}`, revParse("HEAD")];
  const env = input("token") ? credentials() : {};
  if (start("git", ["fetch", ...options, "--", "origin", ...wanted], { env }).status !== 0) {
    throw new Error(`${base} could not be fetched. The job needs \`contents: read\`.`);
  }
  return revParse(`${FETCHED_BASE}^{commit}`);
}

/**
 * Only in the run that setting the label starts, so that it accepts nothing that is pushed later.
 * @param {Event} event
 */
export function acceptsFindings({ action, label, pull_request }) {
  const isOurs = (/** @type {{name: string}} */ it) => it.name === input("label");
  if (action === "labeled" && label && isOurs(label)) {
    return true;
  }
  if (pull_request?.labels.some(isOurs)) {
    console.log(
      "::notice title=Shipgate::The label was set before this run, so it accepts nothing here. " +
        "To accept this commit's findings, remove it and set it again.",
    );
  }
  return false;
}
