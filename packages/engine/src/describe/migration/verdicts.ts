// What becomes of each use of the cloud once spindrift stands in for salt-cloud.
import { CLOUD_FUNCTIONS, type CloudUse, type Config, matchesGlob, type Provider } from "@spindrift/config";
import { suggest } from "@spindrift/core";
import type { Stage } from "../../runtime/events.ts";
import { isOn } from "../../runtime/guards.ts";
import { leadsToSpindrift, type SaltInstallation } from "./installation.ts";

/** Something to install or set. */
export type Need = "extension" | "link" | "cache" | "listing";

export interface Verdict {
  /** It works as it is, it works once its `needs` are met, or it must change. */
  readonly status: "works" | "setup" | "change";
  readonly advice: string;
  readonly needs: readonly Need[];
}

export interface Circumstances {
  readonly config: Config;
  readonly salt: SaltInstallation | undefined;
  /** Those whose driver is not here. */
  readonly unusable: readonly Provider[];
  /** A schedule that lists every machine. */
  readonly listing: CloudUse | undefined;
}

export const FALSE_SUCCESS =
  "Without saltext-spindrift, Salt 3008 reports success for cloud.absent while the machine goes on running.";

const PRUNE = "Run `spindrift apply MAP --stack NAME --prune --yes`.";

const ENGINE_STAGES: Readonly<Record<Stage, true>> = {
  creating: true,
  requesting: true,
  created: true,
  destroying: true,
  destroyed: true,
  starting: true,
  stopping: true,
};
const STAGES = [...Object.keys(ENGINE_STAGES), "waiting_for_ssh", "deploying", "deploy_script"];
const CACHE_EVENTS = ["cache_node_new", "cache_node_missing", "cache_node_diff"];
/** Where a tag has a machine's name, some of Salt's drivers put one of these. */
const NOT_MACHINES =
  /^(disk|snapshot|net|subnet|firewall|address|loadbalancer|healthcheck|(block_volume|spot_request)_.*)$/;

const FOR_CACHE_EVENTS: Readonly<Record<Need, string>> = {
  cache: "update_cachedir, diff_cache_events",
  extension: "saltext-spindrift",
  link: "the link from salt-cloud",
  listing: "a schedule",
};

/** The uses that must be sure that a machine is absent, each with the argument that names one provider. */
const CONFINED_BY: ReadonlyMap<string, string> = new Map([
  ["cloud.absent", "- cloud_provider: ALIAS"],
  ["cloud.has_instance", "provider=ALIAS"],
  ["cloud.get_instance", "provider=ALIAS"],
]);

const works = (advice: string): Verdict => ({ status: "works", advice, needs: [] });
const change = (advice: string): Verdict => ({ status: "change", advice, needs: [] });
const setup = (advice: string, ...needs: Need[]): Verdict => ({ status: "setup", advice, needs });

export function judge(use: CloudUse, given: Circumstances): Verdict {
  const { kind, name } = use;
  switch (kind) {
    case "state":
    case "function":
    case "runner": {
      const fault = lacking(kind, name);
      const usual = throughExtension(use, given);
      const edit = refused(use, given);
      return fault ?? unreachable(use, given) ?? (edit ? { ...edit, needs: usual.needs } : usual);
    }
    case "roster":
    case "pillar":
      return throughExtension(use, given);
    case "command":
      return unreachable(use, given) ?? judgeCommand(use, given);
    case "event":
      return judgeTag(name, given);
    case "file":
      return works("spindrift reads what these states write. Run `check` again once they have.");
    case "python":
      return change(
        "This is Salt's own cloud code, which has only the saltify driver in 3008. Call __salt__['cloud.FUNCTION'] with saltext-spindrift installed, or run `spindrift cloud --out json`.",
      );
    case "module":
      return change(
        name === "driver"
          ? "Python cloud drivers do not run here. Use one of spindrift's, or write one: see docs/writing-a-driver.md."
          : "It hides the module of that name in saltext-spindrift. Remove or rename it.",
      );
  }
}

function lacking(kind: keyof typeof CLOUD_FUNCTIONS, name: string): Verdict | undefined {
  if (name === "cache.cloud")
    return change("Salt's cache of machines is not kept. Use the runner cloud.query.");
  const fun = name.slice("cloud.".length);
  if (!fun.includes("…") && !CLOUD_FUNCTIONS[kind].includes(fun)) {
    const slip = suggest(fun, CLOUD_FUNCTIONS[kind])?.replace('"', '"cloud.');
    const other = kind === "runner" && CLOUD_FUNCTIONS.function.includes(fun);
    const advice = other ? `It is an execution function: run it with \`salt.cmd ${name}\`.` : slip;
    return change(
      `Neither Salt nor saltext-spindrift has this ${kind}. ${advice ?? "See docs/saltext.md for those there are."}`,
    );
  }
  if (!/^(volume|network|virtual_interface)_/.test(fun)) return undefined;
  return change(
    "Only Salt's OpenStack drivers had this, and saltext-spindrift refuses it. Declare disks and interfaces in the machine's profile, or call the driver's own function with cloud.action.",
  );
}

function refused({ name, provider, flags = [] }: CloudUse, { config }: Circumstances): Verdict | undefined {
  if (name === "cloud.map_run" && flags.includes("hard")) return change(`hard=True is refused. ${PRUNE}`);
  if (name === "cloud.map_run" && flags.includes("destroy"))
    return change("destroy=True is refused. Name the machines to cloud.destroy.");
  const argument = CONFINED_BY.get(name);
  if (!argument || provider !== undefined || !config.ignored?.providers.length) return undefined;
  return change(
    `This fails when the machine is not found, since an ignored provider may have it. Add \`${argument}\`.`,
  );
}

function unreachable(
  { profile = "", provider = "" }: CloudUse,
  { config, unusable }: Circumstances,
): Verdict | undefined {
  const named = config.profiles.get(profile)?.provider;
  const lost = unusable.find(
    (each) => each === named || [each.alias, `${each.alias}:${each.driver}`].includes(provider),
  );
  const ignored = config.ignored?.why("profile", profile) ?? config.ignored?.why("provider", provider);
  const cause = lost
    ? `the provider "${lost.id}" needs the ${lost.driver} driver, which is not here`
    : ignored?.message;
  if (!cause) return undefined;
  return change(
    `It fails, since ${cause}. Move it to another provider, or to a Salt 3006 without saltext-spindrift.`,
  );
}

function throughExtension({ kind, name }: CloudUse, { salt }: Circumstances): Verdict {
  const onMaster = kind === "runner" || kind === "roster";
  const notes = [
    ...(name === "cloud.absent" ? [FALSE_SUCCESS] : []),
    ...(kind === "pillar" ? ["Only Salt's calls see it, and the `spindrift` command does not."] : []),
  ];
  if (salt?.extension) {
    const where = onMaster ? "" : " Any other minion that runs this needs it too.";
    return works([`This host's Salt has saltext-spindrift.${where}`, ...notes].join(" "));
  }
  const where = onMaster ? "the master" : "the master or minion that runs this";
  return setup([`Install saltext-spindrift on ${where}.`, ...notes].join(" "), "extension");
}

function judgeCommand({ name, flags = [] }: CloudUse, { config }: Circumstances): Verdict {
  if (flags.some((flag) => /^(-[a-zA-Z]*H|--hard$)/.test(flag))) return change(`--hard is refused. ${PRUNE}`);
  if (flags.includes("--set-password")) return change("--set-password is refused. Use an sdb:// address.");
  if (leadsToSpindrift(config.env, name))
    return works("On this host it leads to spindrift. Any other host that runs this needs the link too.");
  return name.includes("/")
    ? change("This path leads to Salt's own command. Run `spindrift-cloud` with the same arguments.")
    : setup(
        "Link salt-cloud to spindrift-cloud on the host that runs this, or write `spindrift-cloud`.",
        "link",
      );
}

function judgeTag(tag: string, given: Circumstances): Verdict {
  const { config, listing } = given;
  const pattern = tag.replaceAll("…", "*");
  const [, , name = ""] = pattern.split("/");
  const example = name.replace(/\[(.)[^\]]*\]/g, "$1").replace(/[*?]/g, "x");
  const matches = (stage: string): boolean =>
    !NOT_MACHINES.test(name) && matchesGlob(`salt/cloud/${example}/${stage}`, pattern);
  const [isSent, isCached] = [STAGES.some(matches), CACHE_EVENTS.some(matches)];
  if (!isSent && !isCached)
    return change(
      `Nothing sends this event. After salt/cloud/NAME/ there are ${[...STAGES, ...CACHE_EVENTS].join(", ")}.`,
    );
  if ((config.main.values.ipc_mode ?? config.master.values.ipc_mode) === "tcp")
    return change("No event reaches a master with `ipc_mode: tcp`. Remove that setting.");
  if (isSent) return works("spindrift sends these events when it runs on the master's host.");

  const isCaching = ["update_cachedir", "diff_cache_events"].every((key) => isOn(config.main.values[key]));
  const cache: Need[] = isCaching ? [] : ["cache"];
  const runner = { kind: "runner", name: "cloud.full_query", at: { file: "" } } as const;
  const needs: Need[] = [
    ...cache,
    ...judge(listing ?? runner, given).needs,
    ...(listing ? [] : ["listing" as const]),
  ];
  if (needs.length === 0) return works("The scheduled listing sends these events.");
  const missing = needs
    .map((need) => FOR_CACHE_EVENTS[need])
    .join(", ")
    .replace(/, (?!.*, )/, " and ");
  return setup(`A listing of every machine sends these events. It needs ${missing}.`, ...needs);
}
