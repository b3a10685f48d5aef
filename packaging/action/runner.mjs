// What GitHub's runner gives an action, and starting programs. No shell is ever involved.

import { spawnSync } from "node:child_process";

/** @typedef {import("node:child_process").SpawnSyncOptions} Options */

/** @param {string} name */
export function variable(name) {
  return process.env[name] ?? "";
}

/** @param {string} name */
export function input(name) {
  return variable(`INPUT_${name.toUpperCase()}`).trim();
}

/**
 * Runs a program to its end. It does not get the tokens that only actions are given.
 * @param {string} program
 * @param {string[]} words
 * @param {Options} options
 */
export function start(program, words, options = {}) {
  const isShared = (/** @type {string} */ name) => !/^INPUT_|^ACTIONS_RUNTIME_TOKEN$/.test(name);
  const shared = Object.entries(process.env).filter(([name]) => isShared(name));
  const env = { ...Object.fromEntries(shared), ...options.env };
  const done = spawnSync(program, words, { stdio: "inherit", maxBuffer: Infinity, ...options, env });
  if (done.status === null) {
    throw new Error(`${program} did not run to its end: ${done.error?.message ?? done.signal}.`);
  }
  return { status: done.status, stdout: String(done.stdout ?? "") };
}

/**
 * @param {string} program
 * @param {string[]} words
 */
export function output(program, words) {
  return start(program, words, { stdio: ["ignore", "pipe", "inherit"] });
}
