import { type CheckRequest, type Finding, isDriverError, type SpecRequest, suggest } from "@spindrift/core";
import { type Client, uncached } from "../../api/client.ts";
import { ifAnswered } from "../../api/optional.ts";
import * as wire from "../../api/wire.ts";
import { error, warning } from "../../create/findings.ts";
import { findGuest, findSame, type Guest, isFree, placesIn, readConfig } from "../../model/guests.ts";
import { FORBIDDEN_KEYS } from "../../model/parameters.ts";
import { releaseOf } from "../../model/permissions.ts";
import { parseProperties } from "../../model/properties.ts";
import { knownNames, propertyFault, requiredProperty } from "../../model/property-faults.ts";
import { findSources, type Source } from "../../model/sources.ts";
import { volumesOf } from "../../model/volumes.ts";
import { checkClone } from "./check/clone.ts";
import { checkRights } from "./check/permissions.ts";
import { checkBridges, checkPool, checkReferences } from "./check/references.ts";
import { NO_GROUPS } from "./shared/ha.ts";
import { checkNode, possibleNodes, wantedHost } from "./shared/placement.ts";
import { draftOf } from "./shared/preview.ts";
import { checkStorages } from "./shared/space.ts";
import { idleValues } from "./shared/validate.ts";
import { creationParameters, declaredConfig, type Spec } from "./spec.ts";

const DNS_LABEL = /^[a-z\d]([a-z\d-]*[a-z\d])?$/i;

/** What can be told without asking the cluster. */
export function mistakes(client: Client, { name, spec }: SpecRequest<Spec>): Finding[] {
  const { technology, clone } = spec;
  const found: Finding[] = [];
  if (name.length > 253 || !name.split(".").every((label) => DNS_LABEL.test(label))) {
    found.push(
      error(
        undefined,
        `Proxmox does not accept the name "${name}"`,
        "Use only letters, digits, hyphens and dots.",
      ),
    );
  }
  if (technology === "openvz") {
    found.push(error("technology", "OpenVZ left Proxmox VE with version 4", "Use `technology: lxc`."));
  }
  for (const key of FORBIDDEN_KEYS.filter((forbidden) => (spec.unknown[forbidden] ?? "0") !== "0")) {
    found.push(error(`create.${key}`, `\`${key}\` cannot be used to create a machine`, "Remove it."));
  }
  if (spec.blockName !== undefined && spec.blockName !== name) {
    found.push(
      error(
        clone ? "clone" : "create",
        `The guest would be named ${name}, not ${spec.blockName}`,
        "Remove the name from the block.",
      ),
    );
  }
  if (clone) {
    if (!clone.from)
      found.push(error("clone_from", "A clone needs a source", "Set `clone_from` to a template's id."));
    if (spec.hasCreateBlock)
      found.push(error("create", "A machine cannot be both created and cloned", "Keep one of the two."));
    return found;
  }
  if (!technology)
    found.push(error("technology", "The kind of guest is not set", "Set `technology` to qemu or lxc."));
  if (!wantedHost(client, spec)) {
    found.push(
      error(
        "host",
        "No node is set",
        "Set `host` to a node or to `auto`, or `default_host` on the provider.",
      ),
    );
  }
  if (technology === "lxc" && !creationParameters(spec, "lxc").ostemplate) {
    found.push(
      error(
        "image",
        "A container needs a template",
        "Set `image` to a volume such as local:vztmpl/NAME.tar.zst.",
      ),
    );
  }
  return found;
}

export async function check(shared: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const { spec, predecessor, replacing, signal } = request;
  const client = replacing ? uncached(shared) : shared;
  const found = mistakes(client, request);
  if (found.some(({ severity }) => severity === "error")) return found;

  /** A definite "no" from the cluster is a finding. Failing to ask it is not. */
  async function asking<T>(key: string, ask: () => Promise<T>): Promise<T | undefined> {
    try {
      return await ask();
    } catch (failure) {
      if (!isDriverError(failure, "not-found", "fatal")) throw failure;
      found.push(error(key, failure.message, failure.hint));
      return undefined;
    }
  }

  const host = wantedHost(client, spec);
  const nodeFaults = host && host !== "auto" ? await checkNode(client, host, signal) : [];
  const from = spec.clone?.from;
  const sources = from ? await asking("clone_from", () => clonedSources(client, request, from)) : [];
  found.push(...nodeFaults, ...(await checkId(client, request)));
  if (!sources) return found;

  const nodes = (await asking("host", () => possibleNodes(client, spec, sources, signal))) ?? [];
  // A replacement must work on whichever node `host: auto` comes to choose.
  const sure = nodeFaults.length === 0 && nodes.length > 0 && (replacing || host !== "auto");
  const old = predecessor && (await findSame(client, { ...request, machine: predecessor }));
  for (const node of sure ? nodes : [undefined]) {
    const source = sources.find((held) => held.node === node) ?? sources[0];
    found.push(...(await checkOn(client, request, { node, source, old })));
  }
  if (spec.ha && spec.haGroup !== undefined && ((await releaseOf(client, signal)) ?? 0) >= 9)
    found.push(NO_GROUPS);
  return [...new Map(found.map((finding) => [`${finding.key} ${finding.message}`, finding])).values()];
}

/** The sources, with the settings of the snapshot if one is to be cloned. */
async function clonedSources(
  client: Client,
  { spec, signal }: SpecRequest<Spec>,
  from: string,
): Promise<Source[]> {
  const sources = await findSources(client, from, signal);
  const snapshot = spec.clone?.snapname;
  if (!snapshot) return sources;
  return Promise.all(
    sources.map(async (source) => ({
      ...source,
      config: await readConfig(client, source, signal, { snapshot }),
    })),
  );
}

async function checkOn(
  client: Client,
  request: CheckRequest<Spec>,
  {
    node,
    source,
    old,
  }: {
    readonly node: string | undefined;
    readonly source: Source | undefined;
    readonly old: Guest | undefined;
  },
): Promise<Finding[]> {
  const draft = await draftOf(client, request, source, node);
  const { spec, type } = draft;
  const [rights, ...others] = await Promise.all([
    checkRights(client, draft),
    source ? checkClone(client, draft, source) : [],
    idleValues(spec, type),
    checkCloudInit(spec, type, source),
    checkProperties(spec, type, source),
    checkStorages(client, draft, old),
    checkPool(client, draft),
    checkReferences(client, draft, old),
    old ? checkBridges(client, draft, old) : [],
  ]);
  return [...others.flat(), ...rights];
}

async function checkId(
  client: Client,
  { name, spec, predecessor, signal }: CheckRequest<Spec>,
): Promise<Finding[]> {
  if (spec.vmid === undefined) return [];
  const rival = client.declaredIds.get(spec.vmid) ?? name;
  client.declaredIds.set(spec.vmid, name);
  if (String(spec.vmid) === predecessor?.id) return [];
  const place = placesIn(await client.shared("/cluster/resources", wire.rows, signal)).find(
    ({ vmid }) => vmid === spec.vmid,
  );
  const holder = place && (await findGuest(client, place, signal));
  const hint = "Choose another, or leave it out to get a free one.";
  if (holder)
    return [
      error(
        "vmid",
        `The id ${spec.vmid} belongs to ${holder.name === name ? "another " : ""}${holder.name}`,
        hint,
      ),
    ];
  if ((await ifAnswered(client, signal, isFree(client, spec.vmid, signal))) === false)
    return [
      error(
        "vmid",
        `The id ${spec.vmid} belongs to a guest that this login cannot see, or was just taken`,
        hint,
      ),
    ];
  if (rival !== name) {
    // Not an error, since the other may be from an earlier plan that was never applied.
    const message = `${rival} and ${name} both ask for the id ${spec.vmid}, and only one can have it`;
    return [warning("vmid", message, "Leave the id out, and each gets a free one.")];
  }
  return [];
}

/** Proxmox stores these, but they reach the guest only on that drive. An archive may bring its own. */
function checkCloudInit(spec: Spec, type: wire.GuestType, source: Source | undefined): Finding[] {
  const declared = declaredConfig(spec, type);
  const key = [...Object.keys(declared), ...(spec.cipassword ? ["cipassword"] : [])].find((each) =>
    /^(ci[a-z]+|sshkeys|nameserver|searchdomain|ipconfig\d+)$/.test(each),
  );
  const hasDrive = volumesOf({ ...source?.config, ...declared }).some(({ use }) => use === "cloud-init");
  if (!key || type === "lxc" || hasDrive || spec.parameters.archive) return [];
  return [error(key, `\`${key}\` does nothing without a cloud-init drive`, "Add `ide2: STORAGE:cloudinit`.")];
}

/** What is wrong with a property string for this type of guest, given what a clone inherits. */
function checkProperties(spec: Spec, type: wire.GuestType, source: Source | undefined): Finding[] {
  return Object.entries(declaredConfig(spec, type)).flatMap(([key, value]): Finding[] => {
    const malformed = propertyFault(key, value, type);
    if (malformed) return [error(key, `\`${key}\`: ${malformed}`)];
    const names = [...parseProperties(key, value).keys()];
    const known = knownNames(key, type) ?? names;
    const strange = names.filter((name) => !known.includes(name));
    const found = strange.map((name) =>
      warning(
        key,
        `Proxmox VE 9.1 has no \`${name}\` in \`${key}\`, and would refuse it`,
        suggest(name, known) ?? "Remove it, unless a later version has it.",
      ),
    );
    const [required, example] = requiredProperty(key, type) ?? [];
    // A later version's model is written as a name: MODEL=MAC.
    const mayBeNamed = required === "model" && strange.length > 0;
    if (required && !names.includes(required) && !mayBeNamed && source?.config[key] === undefined)
      found.push(error(key, `\`${key}\` has no ${required}`, `Add one, such as ${example}.`));
    return found;
  });
}
