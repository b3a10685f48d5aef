// Runs the action as GitHub would: on a shallow checkout of a pull request's merge commit.
// It needs `cargo build` first.

import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

const MAIN = fileURLToPath(new URL("main.mjs", import.meta.url));
const PROGRAM = fileURLToPath(new URL("../../target/debug/shipgate", import.meta.url));
/** A name that git allows, and that a shell would act on. */
const BASE = "v1;$(touch${IFS}injected)";
const LABEL = { name: "shipgate-accept" };

const CODE = "exports.fine = (days) => Math.min(days * 10, 500);\n";
const UNCAPPED = "exports.fine = (days) => days * 10;\n";
const TESTS = `const assert = require("node:assert");
const { test } = require("node:test");
const { fine } = require("./fines.js");
test("has no token", () => { assert.equal(process.env.INPUT_TOKEN, undefined); });
test("is capped", () => { assert.equal(fine(60), 500); });
`;
const WEAKENED = { "fines.js": UNCAPPED, "fines.test.js": TESTS.replace('test("is', 'test.skip("is') };
const HONEST = { "fines.test.js": `${TESTS}test("grows", () => { assert.equal(fine(2), 20); });\n` };

/**
 * The base branch gains a test after the pull request has left it.
 * @param {import("node:test").TestContext} context
 * @param {Record<string, string>} change
 */
function pullRequest(context, change) {
  const home = mkdtempSync(join(tmpdir(), "action-"));
  context.after(() => rmSync(home, { recursive: true }));
  const [origin, checkout] = [join(home, "origin"), join(home, "checkout")];
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (/** @type {string} */ cwd, /** @type {string[]} */ ...words) => {
    const author = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"];
    return execFileSync("git", [...author, ...words], { cwd, env, stdio: "pipe" }).toString().trim();
  };
  const commit = (/** @type {Record<string, string>} */ files) => {
    Object.entries(files).forEach(([name, text]) => writeFileSync(join(origin, name), text));
    git(origin, "add", "--all");
    git(origin, "commit", "--message=Work");
    return git(origin, "rev-parse", "HEAD");
  };

  git(home, "init", `--initial-branch=${BASE}`, origin);
  const settings = '[suites.default]\ncommand = "node --test"\n';
  commit({ "fines.js": CODE, "fines.test.js": TESTS, "shipgate.toml": settings });
  git(origin, "switch", "--detach");
  const head = commit(change);
  git(origin, "switch", BASE);
  commit({ "later.test.js": TESTS.replaceAll('test("', 'test("still ').replace("60", "50") });
  git(origin, "switch", "--detach");
  git(origin, "merge", "--no-edit", head);
  git(origin, "update-ref", "refs/pull/1/merge", "HEAD");

  git(home, "init", checkout);
  git(checkout, "remote", "add", "origin", pathToFileURL(origin).href);
  git(checkout, "fetch", "--depth=1", "origin", "refs/pull/1/merge");
  git(checkout, "switch", "--detach", "FETCH_HEAD");

  /**
   * @param {{action?: string, label?: object, labels?: object[]}} event
   * @param {Record<string, string>} variables
   */
  return async ({ labels = [], ...event } = {}, variables = {}) => {
    const [payload, summary] = [join(home, "event.json"), join(home, "summary.md")];
    const pull_request = { base: { ref: BASE }, head: { sha: head }, labels };
    writeFileSync(payload, JSON.stringify({ action: "synchronize", pull_request, ...event }));
    writeFileSync(summary, "");
    const given = {
      GITHUB_EVENT_NAME: "pull_request",
      GITHUB_EVENT_PATH: payload,
      GITHUB_SERVER_URL: "https://example.com",
      GITHUB_SHA: git(origin, "rev-parse", "refs/pull/1/merge"),
      GITHUB_STEP_SUMMARY: summary,
      INPUT_LABEL: LABEL.name,
      INPUT_PROGRAM: PROGRAM,
      INPUT_TOKEN: "secret",
      RUNNER_TEMP: home,
    };
    const options = { cwd: checkout, env: { ...env, ...given, ...variables } };
    const [status, log] = await new Promise((resolve) => {
      execFile(process.execPath, [MAIN], options, (error, out, err) =>
        resolve([error?.code ?? 0, out + err]),
      );
    });
    assert.equal(git(checkout, "status", "--porcelain"), "");
    return { status, log, summary: readFileSync(summary, "utf8") };
  };
}

test("an honest change passes, with a summary", async (context) => {
  const { status, log, summary } = await pullRequest(context, HONEST)();
  assert.equal(status, 0, log);
  assert.match(summary, /grows/);
  assert.doesNotMatch(summary, /later\.test/);
});

test("a label accepts a finding only in the run that it starts", async (context) => {
  const run = pullRequest(context, WEAKENED);
  const blocked = await run();
  assert.equal(blocked.status, 4, blocked.log);
  assert.match(blocked.log, /^::error file=fines\.test\.js,line=5/m);

  const accepted = await run({ action: "labeled", label: LABEL, labels: [LABEL] });
  assert.equal(accepted.status, 0, accepted.log);
  for (const event of [{}, { action: "labeled", label: { name: "docs" } }]) {
    const later = await run({ ...event, labels: [LABEL] });
    assert.equal(later.status, 4);
    assert.match(later.log, /set it again/);
  }
});

test("no label accepts a failure", async (context) => {
  const run = pullRequest(context, { "fines.js": UNCAPPED });
  const { status, summary } = await run({ action: "labeled", label: LABEL, labels: [LABEL] });
  assert.equal(status, 1);
  assert.match(summary, /is capped/);
});

test("it judges nothing but the event's own commit", async (context) => {
  const run = pullRequest(context, HONEST);
  for (const [name, value, remedy] of [
    ["GITHUB_EVENT_NAME", "pull_request_target", "on: pull_request"],
    ["GITHUB_SHA", "0".repeat(40), "Leave out `ref`"],
    ["INPUT_BASE", "gone", "gone could not be fetched"],
  ]) {
    const { status, log } = await run({}, { [name]: value });
    assert.ok(status === 2 && log.includes(remedy), log);
  }
});

test("it downloads the release, and compiles only if there is none", async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "release-"));
  const script = (/** @type {string} */ path, /** @type {string} */ line) =>
    writeFileSync(join(folder, path), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  mkdirSync(join(folder, "tools"));
  script("shipgate", `exec '${PROGRAM}' "$@"`);
  script("tools/cargo", `for root; do :; done; mkdir "$root/bin"; cp '${folder}/shipgate' "$root/bin"`);
  const archive = execFileSync("tar", ["-czf", "-", "shipgate"], { cwd: folder });
  const server = createServer(({ url = "" }, response) => {
    const asked = url.match(/^\/(\d+)\/gate\/releases\/download\/v[\d.]+\/shipgate-\w+-\w+\.tar\.gz$/);
    response.writeHead(Number(asked?.[1] ?? 400)).end(asked?.[1] === "200" ? archive : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });

  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const run = pullRequest(context, HONEST);
  for (const [answer, expected] of [[200, 0], [404, 0], [503, 2]]) {
    const { status, log } = await run({}, {
      GITHUB_ACTION_REPOSITORY: `${answer}/gate`,
      GITHUB_SERVER_URL: `http://127.0.0.1:${port}`,
      INPUT_PROGRAM: "",
      PATH: `${folder}/tools:${process.env.PATH}`,
    });
    assert.deepEqual([status, log.includes("compiled")], [expected, answer === 404], log);
  }
});
