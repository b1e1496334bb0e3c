// A job, as the functions that need no minion see it.
import { type Audience, type Caller, saltOpts } from "@spindrift/config";
import {
  arrayOf,
  DriverError,
  isJsonArray,
  isSecretKey,
  type JsonObject,
  MASK,
  maskSecretKeys,
  membersOf,
  overlay,
  type Typed,
} from "@spindrift/core";
import { SEALED, whyNotThisHost } from "./host.ts";
import { inTestMode, type Job } from "./job.ts";

/** What Salt would have in `opts` for this target, beside the user's files. */
export function targetOpts({ endpoint: { provider, settings } }: Job): JsonObject {
  return {
    __role: "minion",
    ...(provider ? { __cli: "salt-minion" } : { __cli: "salt-proxy", proxy: settings }),
  };
}

/** Whether a result goes to whoever made the call. Through `module.run`, a remote sender must not read what a template may. */
export function isForEyes({ depth, endpoint, inTemplate, inModule }: Job): boolean {
  return !depth || (endpoint.sealed === true && !inTemplate && !inModule);
}

/** Hides what stands under a secret's name, however short it is. */
function hidden({ table }: Job, found: Typed, path: readonly string[]): Typed {
  const setting = path[path[0] === "proxy" ? 1 : 0] ?? "";
  if (table.settingKeys.secret.has(setting) || path.some((step) => isSecretKey(step))) return { value: MASK };
  return { ...found, value: maskSecretKeys(found.value) };
}

export function callerOf(job: Job, name: string, audience: (job: Job) => Audience): Caller {
  const { session, files, endpoint, depth, signal } = job;
  const { id } = endpoint;
  const refusal = (why: string): Error => new DriverError("unsupported", `${name} is refused: ${why}`);
  const pillar = (env?: string): Promise<JsonObject> =>
    env === undefined ? endpoint.pillar() : files.pillar(endpoint, env);
  return {
    kind: !depth ? "user" : job.inTemplate && !job.inModule ? "template" : "code",
    globals: session.config,
    id,
    get opts() {
      return saltOpts(session.config, overlay(targetOpts(job), { id, test: inTestMode(job) }));
    },
    settings: endpoint.settings,
    signal,
    pillar,
    grains: (key) => endpoint.grains(key),
    async resolve(found) {
      const resolved = await files.resolve(arrayOf([{ ...found, key: 0 }]), pillar);
      return (isJsonArray(resolved) && membersOf(resolved)[0]) || found;
    },
    reveal: (found, path = []) => (isForEyes(job) ? hidden(job, found, path) : found),
    async useHost() {
      const why = await whyNotThisHost(job);
      if (why) throw refusal(why);
    },
    async render(rendering) {
      if (endpoint.sealed && isForEyes(job)) throw refusal(SEALED);
      // A template that was typed is no file of the site's, and must not be a way round test mode.
      const within = depth || rendering.file ? job : { ...job, typedTemplate: true };
      const nulls = { refuseNull: true, deviceConfig: !endpoint.provider };
      return files.renderFor({ ...audience(within), nulls }, rendering);
    },
    warn: (message) => session.report([{ severity: "warning", message }]),
    fail() {
      if (job.exit) job.exit.failed = true;
    },
  };
}
