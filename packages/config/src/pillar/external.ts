// The external pillars that are programs: a command, or a Python module of the site.
import { isDeepStrictEqual } from "node:util";
import {
  describeError,
  isConfigError,
  isJsonObject,
  type Json,
  type JsonObject,
  overlay,
  type PillarReply,
  type PillarRequest,
} from "@spindrift/core";
import { pillarModules } from "../devices/modules.ts";
import type { Caller } from "../functions/caller.ts";
import { callFunction } from "../functions/define.ts";
import { findFunction, TEMPLATE_FUNCTIONS } from "../functions/index.ts";
import { runCommand, splitWords } from "../functions/process.ts";
import { saltOpts } from "../opts.ts";
import { PYTHON_DRIVER } from "../salt-drivers.ts";
import { resolveData } from "../sdb/resolve.ts";
import { createSdb } from "../sdb/sdb.ts";
import { type Audience, type Listeners, templateContext } from "../sls/reader.ts";
import { refusal } from "../sls/roots.ts";
import { renderWithin } from "../template.ts";
import {
  asMeant,
  fromJson,
  fromObject,
  isNull,
  kindOf,
  type Mapping,
  type Node,
  textOf,
  toJson,
  toObject,
} from "../tree.ts";
import type { Config } from "../types.ts";
import { requireUsable } from "../unusable.ts";
import { readYaml, refuseErrors } from "../yaml/read.ts";
import type { External } from "./sources.ts";

const COMMAND_SECONDS = 120;

/** A configuration in an engine's hands, which can have a driver run Python. */
export interface WithPython extends Config {
  runPillar?(
    driver: string,
    request: Omit<PillarRequest, "context" | "signal" | "progress">,
  ): Promise<PillarReply>;
}

export interface Externals {
  /** Rejects if there is no such external pillar. */
  check(external: External): Promise<void>;
  /** `pillar` is what has been compiled so far. Gives the layers that take its place, or rejects with a `ConfigError`. */
  run(external: External, audience: Audience, pillar: Mapping): Promise<Mapping[]>;
}

const isCommand = (name: string): boolean => name === "cmd_yaml" || name === "cmd_json";

export function openExternals(config: WithPython, listeners: Listeners): Externals {
  const sdb = createSdb(config);
  const resolve: Caller["resolve"] = (found) => resolveData(found, sdb, {}, listeners.conceal);
  let modules: ReturnType<typeof pillarModules> | undefined;

  async function command({ name, value }: External, id: string): Promise<Node> {
    const written = textOf(
      value.kind === "mapping"
        ? value.entries.get("command")
        : value.kind === "list"
          ? value.items[0]
          : value,
    );
    if (written === undefined) throw new Error("it takes a command");
    if (written.includes("%s") && !/^\w[\w.:@+-]*$/.test(id))
      throw new Error("the id is not safe in a command");
    const line = written.replaceAll("%s", id);
    // As in Salt, only cmd_yaml has a shell.
    const argv = name === "cmd_yaml" ? ["/bin/sh", "-c", line] : splitWords(line);
    const { retcode, stdout, stderr } = await runCommand({
      argv,
      cwd: config.directory,
      env: config.env,
      signals: [config.signal],
      seconds: COMMAND_SECONDS,
    });
    if (retcode !== 0)
      throw new Error(`its command ended with ${retcode}. ${stderr.trim().split("\n").at(-1)}`.trim());
    if (name === "cmd_json" && stdout.trim() === "") throw new Error("its command printed nothing");
    return refuseErrors(readYaml(stdout, (line, column) => ({ file: `the output of ${name}`, line, column })))
      .root;
  }

  async function modulesFor({ name, value }: External) {
    modules ??= pillarModules(config);
    const sources = (await modules).filter(({ language }) => language === "python");
    const declares = new RegExp(`^__virtualname__\\s*=\\s*["']${name.replace(/\W/g, ".")}["']`, "m");
    const own = sources.filter(
      (each) => each.kind === "pillar" && (each.name === name || declares.test(each.text)),
    );
    if (own.length === 0) {
      throw refusal(
        `ext_pillar (${name}) is not supported, so the pillar would be incomplete`,
        `There are git, cmd_yaml, cmd_json and your own modules in _pillar. \`exclude_ext_pillar: [${name}]\` in the main file leaves it out.`,
        value.at,
      );
    }
    return { sources, own };
  }

  async function python(external: External, audience: Audience, pillar: Mapping): Promise<[Mapping, Node]> {
    const { value } = external;
    const { sources, own } = await modulesFor(external);
    if (!config.runPillar)
      throw new Error("Python runs for targets and maps, and not while providers and profiles are read");
    const usual = saltOpts(config, overlay(audience.opts, { id: audience.id }));
    // A store is asked only for the settings that the module names.
    const named = Object.keys(usual).filter((key) =>
      own.some(({ text }) => text.includes(`"${key}"`) || text.includes(`'${key}'`)),
    );
    const { value: resolved } = await resolve({
      value: Object.fromEntries(named.map((key) => [key, usual[key] ?? null])),
    });
    const opts = overlay(usual, isJsonObject(resolved) ? resolved : {});
    const soFar = toObject(pillar, asMeant);
    const caller: Caller = {
      kind: "code",
      globals: config,
      id: audience.id,
      opts,
      pillar: async () => soFar,
      grains: async (key) => audience.grains(key),
      resolve,
      reveal: (found) => found,
      useHost: async () => undefined,
      render: (rendering) =>
        renderWithin(config, { ...templateContext(audience), ...listeners }, rendering, sdb),
      warn: (message) => listeners.warn([{ severity: "warning", message, at: value.at }]),
    };
    const { given, found } = await config.runPillar(PYTHON_DRIVER, {
      sources: sources.map(({ kind, name, path, text, helper, fault }) => ({
        kind,
        path,
        text,
        ...(helper && { name }),
        ...(fault && { fault }),
      })),
      files: own.map((each) => each.name),
      id: audience.id,
      pillar: soFar,
      argument: requireUsable((await resolve({ value: toJson(value, asMeant) })).value),
      opts,
      functionNames: [...TEMPLATE_FUNCTIONS],
      async call(called: string, args: readonly Json[], kwargs: JsonObject) {
        const definition = findFunction(called);
        if (!definition) throw new Error(`${called} is not available to an external pillar`);
        return callFunction(called, definition, caller, args, kwargs);
      },
    });
    // Unchanged, it keeps the places of its keys.
    return [
      isDeepStrictEqual(given, soFar) ? pillar : fromObject(given, value.at),
      fromJson(found, value.at),
    ];
  }

  const run: Externals["run"] = async (external, audience, pillar) => {
    const { name, value } = external;
    try {
      const [given, found] = isCommand(name)
        ? [pillar, await command(external, audience.id)]
        : await python(external, audience, pillar);
      if (found.kind === "mapping") return [given, found];
      if (isNull(found)) return [given];
      throw new Error(`it gave ${kindOf(found)}, where a mapping was expected`);
    } catch (error) {
      if (isConfigError(error)) throw error;
      const hint = `Correct it, or leave it out with \`exclude_ext_pillar: [${name}]\` in the main file.`;
      throw refusal(
        `ext_pillar (${name}) failed for ${audience.id}: ${describeError(error)}`,
        hint,
        value.at,
      );
    }
  };

  return {
    run,
    async check(external) {
      if (external.name !== "git" && !isCommand(external.name)) await modulesFor(external);
    },
  };
}
