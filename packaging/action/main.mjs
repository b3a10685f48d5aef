// The GitHub Action: `shipgate run`, and then `shipgate review`, which decides.

import { randomUUID } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";

import { acceptsFindings, fetchBase } from "./change.mjs";
import { findProgram } from "./program.mjs";
import { input, output, start, variable } from "./runner.mjs";

const COULD_NOT_GRADE = 2;
const NOT_READY = 4;

/**
 * Nothing that the tests print is taken for a command to the runner.
 * @param {string} shipgate
 * @param {string} base
 */
function runTests(shipgate, base) {
  const token = randomUUID();
  console.log(`::stop-commands::${token}`);
  try {
    return start(shipgate, ["run", "--base", base]).status;
  } finally {
    console.log(`\n::${token}::`);
  }
}

async function gate() {
  const event = JSON.parse(readFileSync(variable("GITHUB_EVENT_PATH"), "utf8"));
  process.chdir(input("directory") || ".");
  const base = fetchBase(event);
  const shipgate = await findProgram();

  const ran = runTests(shipgate, base);
  if (ran === COULD_NOT_GRADE) {
    throw new Error("The tests could not be graded. The log above says why, and what to do.");
  }
  const review = ["review", "--base", base, ...(acceptsFindings(event) ? ["--accept", "all"] : [])];
  const summary = output(shipgate, [...review, "--format", "markdown"]);
  appendFileSync(variable("GITHUB_STEP_SUMMARY"), summary.stdout);
  const reviewed = start(shipgate, [...review, "--format", "github"]).status;
  return reviewed || (ran === NOT_READY ? 0 : ran);
}

process.exitCode = await gate().catch((error) => {
  const message = String(error.message).replace(/[%\r\n]/g, encodeURIComponent);
  console.log(`::error title=Shipgate::${message}`);
  return COULD_NOT_GRADE;
});
