// Gets the program: the release of the action's own version, or else a build of the action's source.

import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { input, start, variable } from "./runner.mjs";

const SOURCE = fileURLToPath(new URL("../..", import.meta.url));
const FILE = process.platform === "win32" ? "shipgate.exe" : "shipgate";

/** @param {string} key */
function fromManifest(key) {
  const manifest = readFileSync(join(SOURCE, "Cargo.toml"), "utf8");
  return manifest.match(new RegExp(`^${key} = "(.+)"`, "m"))?.[1];
}

function platform() {
  const report = /** @type {{header: object}} */ (process.report.getReport());
  const isMusl = process.platform === "linux" && !("glibcVersionRuntime" in report.header);
  return `${process.platform}-${process.arch}${isMusl ? "-musl" : ""}`;
}

/**
 * Returns nothing if there is no such release.
 * @param {string} folder
 */
async function download(folder) {
  const repository = variable("GITHUB_ACTION_REPOSITORY");
  if (!repository) {
    return undefined;
  }
  const releases = `${variable("GITHUB_SERVER_URL")}/${repository}/releases/download`;
  const url = `${releases}/v${fromManifest("version")}/shipgate-${platform()}.tar.gz`;
  const response = await fetch(url).catch((error) => {
    throw new Error(`${url} could not be reached (${error.cause}). Run the job again.`);
  });
  if (response.status === 404) {
    return undefined;
  }
  const archive = new Uint8Array(await response.arrayBuffer());
  const options = { cwd: folder, input: archive, stdio: /** @type {const} */ ("pipe") };
  if (!response.ok || start("tar", ["-xzf", "-"], options).status !== 0) {
    throw new Error(`${url} gave no archive (status ${response.status}). Run the job again.`);
  }
  return join(folder, FILE);
}

/**
 * In its own source's folder, so that the project's toolchain and Cargo settings play no part.
 * @param {string} folder
 */
function build(folder) {
  console.log("This version has no release for this platform, so it is compiled. That takes minutes.");
  const words = ["install", "--quiet", "--locked", "--path", ".", "--root", folder];
  if (start("cargo", words, { cwd: SOURCE }).status !== 0) {
    throw new Error(
      `Shipgate could not be compiled. It needs Rust ${fromManifest("rust-version")} and a C compiler.`,
    );
  }
  return join(folder, "bin", FILE);
}

export async function findProgram() {
  if (input("program")) {
    return input("program");
  }
  const folder = mkdtempSync(join(variable("RUNNER_TEMP"), "shipgate-"));
  return (await download(folder)) ?? build(folder);
}
