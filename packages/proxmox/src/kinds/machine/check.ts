import { type CheckRequest, type Finding, isDriverError, type SpecRequest, suggest } from "@spindrift/core";
import { error, warning } from "@spindrift/core/kit";
import { type Client, ifAnswered, uncached } from "../../api/client.ts";
import { volumesOf } from "../../model/disks.ts";
import { findGuest, findSame, isFree, locateCached, readConfig } from "../../model/guests.ts";
import { pveVersion } from "../../model/permissions.ts";
import { familyOf, parseProperties } from "../../model/properties.ts";
import { KNOWN_NAMES, propertyFault, REQUIRED } from "../../model/property-faults.ts";
import { findSources, type Source } from "../../model/sources.ts";
import { checkClone } from "./check/clone.ts";
import { checkPermissions } from "./check/permissions.ts";
import { checkBridges, checkPool, checkReferences } from "./check/references.ts";
import { NO_GROUPS } from "./shared/ha.ts";
import { checkNode, possibleNodes, wantedHost } from "./shared/placement.ts";
import { type Preview, previewOf } from "./shared/preview.ts";
import { checkStorages } from "./shared/space.ts";
import { specErrors, unusedKeys } from "./shared/validate.ts";
import { declaredConfig, type Spec } from "./spec.ts";

export async function check(shared: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const { spec, predecessor, replacing, signal } = request;
  const client = replacing ? uncached(shared) : shared;
  const found = [...specErrors(client, request)];
  if (found.length > 0) return found;

  /** A definite "no" from the cluster is a finding. Failing to ask it is not. */
  async function asFinding<T>(key: string, ask: () => Promise<T>): Promise<T | undefined> {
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
  const sources = from ? await asFinding("clone_from", () => clonedSources(client, request, from)) : [];
  found.push(...nodeFaults, ...(await checkId(client, request)));
  if (!sources) return found;

  const nodes = (await asFinding("host", () => possibleNodes(client, { ...request, sources }))) ?? [];
  // A replacement must work on whichever node `host: auto` comes to choose.
  const sure = nodeFaults.length === 0 && nodes.length > 0 && (replacing || host !== "auto");
  const old = predecessor && (await findSame(client, { ...request, machine: predecessor }));
  for (const node of sure ? nodes : [undefined]) {
    const preview = await previewOf(client, { ...request, sources, node, old });
    found.push(...(await checkPreview(client, preview)));
  }
  if (spec.ha && spec.haGroup !== undefined && ((await pveVersion(client, signal)) ?? 0) >= 9)
    found.push(NO_GROUPS);
  return [...new Map(found.map((finding) => [`${finding.key} ${finding.message}`, finding])).values()];
}

/** The sources, with the settings of the snapshot if one is to be cloned. */
async function clonedSources(client: Client, request: SpecRequest<Spec>, from: string): Promise<Source[]> {
  const { spec, signal } = request;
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

/** Checks the create as it would go on one node. */
async function checkPreview(client: Client, preview: Preview): Promise<Finding[]> {
  const { spec, type, source } = preview;
  const [permissions, ...others] = await Promise.all([
    checkPermissions(client, preview),
    source ? checkClone(client, preview, source) : [],
    unusedKeys(spec, type),
    checkCloudInit(preview),
    checkProperties(preview),
    checkStorages(client, preview),
    checkPool(client, preview),
    checkReferences(client, preview),
    checkBridges(client, preview),
  ]);
  return [...others.flat(), ...permissions];
}

async function checkId(client: Client, request: CheckRequest<Spec>): Promise<Finding[]> {
  const { name, predecessor, signal } = request;
  const { vmid } = request.spec;
  if (vmid === undefined) return [];
  const rival = client.declaredIds.get(vmid) ?? name;
  client.declaredIds.set(vmid, name);
  if (String(vmid) === predecessor?.id) return [];
  const takenBy = (owner: string): Finding[] => [
    error("vmid", `The id ${vmid} belongs to ${owner}`, "Choose another, or leave it out to get a free one."),
  ];
  const ref = await locateCached(client, vmid, signal);
  const owner = ref && (await findGuest(client, ref, signal));
  if (owner) return takenBy(`${owner.name === name ? "another " : ""}${owner.name}`);
  if ((await ifAnswered(client, signal, isFree(client, vmid, signal))) === false)
    return takenBy("a guest that this login cannot see, or was just taken");
  if (rival === name) return [];
  // Not an error, since the other may be from an earlier plan that was never applied.
  const message = `${rival} and ${name} both ask for the id ${vmid}, and only one can have it`;
  return [warning("vmid", message, "Leave the id out, and each gets a free one.")];
}

/** Proxmox stores these, but they reach the guest only on that drive. An archive may bring its own. */
function checkCloudInit({ spec, type, source }: Preview): Finding[] {
  const declared = declaredConfig(spec, type);
  const key = [...Object.keys(declared), ...(spec.cipassword ? ["cipassword"] : [])].find((each) =>
    /^(ci[a-z]+|sshkeys|nameserver|searchdomain|ipconfig\d+)$/.test(each),
  );
  const hasDrive = volumesOf({ ...source?.config, ...declared }).some(({ use }) => use === "cloud-init");
  if (!key || type === "lxc" || hasDrive || spec.parameters.archive) return [];
  return [error(key, `\`${key}\` does nothing without a cloud-init drive`, "Add `ide2: STORAGE:cloudinit`.")];
}

/** What is wrong with a property string for this type of guest, given what a clone inherits. */
function checkProperties({ spec, type, source }: Preview): Finding[] {
  return Object.entries(declaredConfig(spec, type)).flatMap(([key, value]): Finding[] => {
    const malformed = propertyFault(key, value, type);
    if (malformed) return [error(key, `\`${key}\`: ${malformed}`)];
    const names = [...parseProperties(key, value).keys()];
    const known = KNOWN_NAMES[type][familyOf(key)] ?? names;
    const strange = names.filter((name) => !known.includes(name));
    const found = strange.map((name) =>
      warning(
        key,
        `Proxmox VE 9.1 has no \`${name}\` in \`${key}\`, and would refuse it`,
        suggest(name, known) ?? "Remove it, unless a later version has it.",
      ),
    );
    const [required, example] = REQUIRED[type][familyOf(key)] ?? [];
    // A later version's model is written as a name: MODEL=MAC.
    const mayBeNamed = required === "model" && strange.length > 0;
    if (required && !names.includes(required) && !mayBeNamed && source?.config[key] === undefined)
      found.push(error(key, `\`${key}\` has no ${required}`, `Add one, such as ${example}.`));
    return found;
  });
}
