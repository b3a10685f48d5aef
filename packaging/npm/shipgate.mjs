#!/usr/bin/env node
// Starts the program from the platform's package, which the package manager picked and installed.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const platform = `${process.platform}-${process.arch}`;

/** @returns {string | undefined} */
function findProgram() {
  const { resolve } = createRequire(import.meta.url);
  const file = process.platform === "win32" ? "shipgate.exe" : "shipgate";
  // Older package managers install both builds for Linux. The musl one is static, so it runs on any.
  for (const name of [`${platform}-musl`, platform]) {
    try {
      return resolve(`shipgate-mcp-${name}/${file}`);
    } catch {
      continue;
    }
  }
  return undefined;
}

/**
 * @param {string} problem
 * @returns {never}
 */
function fail(problem) {
  console.error(`shipgate: ${problem}`);
  // To Claude Code, a hook's status 2 means "do not stop".
  process.exit(process.argv[2] === "hook" ? 1 : 2);
}

const program =
  findProgram() ??
  fail(
    `its package for ${platform} is not installed. Install shipgate-mcp again on this machine, with ` +
      "optional dependencies. If there is none for this platform, build Shipgate with Cargo.",
  );
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"])) {
  // Windows gives Ctrl-C to the program itself, and `kill` would end it before it could answer.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => fail(`${program} could not be started: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
