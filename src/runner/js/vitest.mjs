// A reporter on Vitest's command line replaces those of its configuration. This one brings them
// back, and sets the JSON reporter beside them.
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

/**
 * @typedef {{ onInit?(vitest: Vitest): unknown }} Reporter
 * @typedef {string | [string, object?] | Reporter} Setting
 * @typedef {{ config: { test?: { reporters?: Setting | Setting[] } } }} Vite
 * @typedef {(path: string) => Promise<{ default: new (options: object) => Reporter }>} Load
 * @typedef {object} Vitest
 * @property {Reporter[]} reporters
 * @property {Vite} [vite] From version 3.
 * @property {Vite} server
 * @property {{ cliOptions?: object }} config
 * @property {Load} [import] From version 3.
 * @property {{ executeId: Load }} runner
 */

/**
 * A part of the copy of Vitest that is running.
 * @param {string} name
 */
function part(name) {
  return import(pathToFileURL(createRequire(realpathSync(process.argv[1])).resolve(name)).href);
}

/**
 * @param {Vitest} vitest
 * @returns {Promise<Setting | Setting[] | undefined>}
 */
async function configuredReporters(vitest) {
  const settings = (vitest.vite ?? vitest.server).config.test;
  if (settings !== vitest.config) return settings?.reporters;
  // From version 5 the command line's reporters have replaced them, so the file is read again.
  const { resolveConfig } = await part("vitest/node");
  return (await resolveConfig({ ...vitest.config.cliOptions, reporter: [] })).test.reporters;
}

export default class {
  /** @param {Vitest} vitest */
  async onInit(vitest) {
    /** @type {Setting[]} */
    const settings = [["json", { outputFile: process.env.SHIPGATE_REPORT }]];
    if (vitest.reporters.length === 1) {
      const own = [(await configuredReporters(vitest)) ?? []].flat();
      const usual = process.env.GITHUB_ACTIONS === "true" ? ["default", "github-actions"] : ["default"];
      settings.unshift(.../** @type {Setting[]} */ (own.length > 0 ? own : usual));
    }
    const builtIn = (await part("vitest/node")).ReportersMap ?? (await part("vitest/reporters")).ReportersMap;

    /** @type {(setting: Setting) => Promise<Reporter>} */
    const create = async (setting) => {
      if (typeof setting === "string") return create([setting]);
      if (!Array.isArray(setting)) return setting;
      const [name, options = {}] = setting;
      const path = name === "html" ? "@vitest/ui/reporter" : name;
      const load = () => vitest.import?.(path) ?? vitest.runner.executeId(path);
      return new (builtIn[name] ?? (await load()).default)(options);
    };
    const reporters = await Promise.all(settings.map(create));
    vitest.reporters.push(...reporters);
    await Promise.all(reporters.map((reporter) => reporter.onInit?.(vitest)));
  }
}
