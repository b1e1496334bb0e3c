import { type Finding, isDriverError, type SpecRequest, suggest } from "@spindrift/core";
import { nodePath } from "../api/api.ts";
import * as wire from "../api/wire.ts";
import type { Client } from "../client.ts";
import { formatSize, resizes } from "../disks.ts";
import { findGuest, placesIn } from "../guests.ts";
import { CONFIG_KEYS, CREATE_KEYS, FORBIDDEN_KEYS } from "../parameters.ts";
import { parseProperties } from "../properties.ts";
import { knownNames, propertyFault, requiredProperty } from "../property-faults.ts";
import { creationParameters, declaredConfig, type Spec } from "../spec.ts";
import { checkPool, checkStorages } from "./homes.ts";
import { candidates, wantedHost } from "./placement.ts";
import { findSources, isLocal, type Source } from "./source.ts";

const DNS_LABEL = /^[a-z\d]([a-z\d-]*[a-z\d])?$/i;

const error = (key: string | undefined, message: string, hint?: string): Finding => ({
  severity: "error",
  key,
  message,
  hint,
});
const warning = (key: string, message: string, hint?: string): Finding => ({
  severity: "warning",
  key,
  message,
  hint,
});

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
      warning(
        clone ? "clone" : "create",
        `The guest will be named ${name}, not ${spec.blockName}`,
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

export async function check(client: Client, request: SpecRequest<Spec>): Promise<Finding[]> {
  const { spec, signal } = request;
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
  const node = host === "auto" ? undefined : host;
  const nodeFaults = node ? await checkNode(client, node, signal) : [];
  const from = spec.clone?.from;
  const sources = from ? await asking("clone_from", () => findSources(client, from, signal)) : undefined;
  const source = sources?.find((held) => held.node === node) ?? sources?.[0];
  const type = source?.type ?? (spec.technology === "lxc" ? "lxc" : "qemu");
  if (host === "auto") await asking("host", () => candidates(client, spec, sources ?? [], signal));
  found.push(...nodeFaults, ...(await checkId(client, request)));
  if (source) found.push(...(await checkClone(client, request, source, node)));
  if (source || !from) found.push(...checkKeys(spec, type, source), ...checkProperties(spec, type, source));
  if (nodeFaults.length === 0 && (source || !from)) {
    found.push(...(await checkStorages(client, request, type, [node, source?.node])));
  }
  found.push(...(await checkPool(client, request)));
  if (!from && type === "lxc" && node && nodeFaults.length === 0) {
    found.push(...((await asking("image", () => checkImage(client, request, node))) ?? []));
  }
  return found;
}

async function checkNode(client: Client, name: string, signal: AbortSignal): Promise<Finding[]> {
  const nodes = await client.shared("/nodes", wire.nodes, signal);
  const names = nodes.map(({ node }) => node).sort();
  const status = nodes.find(({ node }) => node === name)?.status;
  if (!status) return [error("host", `There is no node ${name}`, `The cluster has ${names.join(", ")}.`)];
  return status === "offline" ? [error("host", `Node ${name} is offline`)] : [];
}

async function checkId(client: Client, { name, spec, signal }: SpecRequest<Spec>): Promise<Finding[]> {
  if (spec.vmid === undefined) return [];
  const rival = client.declaredIds.get(spec.vmid) ?? name;
  client.declaredIds.set(spec.vmid, name);
  const place = placesIn(await client.shared("/cluster/resources", wire.rows, signal)).find(
    ({ vmid }) => vmid === spec.vmid,
  );
  const holder = place && (await findGuest(client, place, signal));
  // The machine itself holds the id when it is to be replaced.
  if (!holder && rival !== name) {
    // Not an error, since the other may be from an earlier plan that was never applied.
    const message = `${rival} and ${name} both ask for the id ${spec.vmid}, and only one can have it`;
    return [warning("vmid", message, "Leave the id out, and each gets a free one.")];
  }
  if (!holder || holder.name === name) return [];
  return [
    error(
      "vmid",
      `The id ${spec.vmid} belongs to ${holder.name}`,
      "Choose another, or leave it out to get a free one.",
    ),
  ];
}

async function checkImage(
  client: Client,
  { spec, signal }: SpecRequest<Spec>,
  node: string,
): Promise<Finding[]> {
  const image = creationParameters(spec, "lxc").ostemplate ?? "";
  const storage = /^([^:/]+):/.exec(image)?.[1];
  if (!storage) return [];
  const visible = await client.shared(nodePath(node, "storage"), wire.storages, signal);
  if (!visible.some((entry) => entry.storage === storage)) {
    return [
      error(
        "image",
        `${node} has no storage ${storage} that this login can see`,
        "It needs Datastore.Audit there.",
      ),
    ];
  }
  const volumes = await client.shared(nodePath(node, "storage", storage, "content"), wire.volumes, signal);
  const ids = volumes.map(({ volid }) => volid);
  if (ids.includes(image)) return [];
  return [
    error(
      "image",
      `${node} has no template ${image}`,
      suggest(image, ids) ?? "Download it there with `pveam`.",
    ),
  ];
}

async function checkClone(
  client: Client,
  { spec, signal }: SpecRequest<Spec>,
  source: Source,
  node: string | undefined,
): Promise<Finding[]> {
  const { vmid, type, config } = source;
  const found: Finding[] = [];
  if (spec.technology && spec.technology !== type) {
    found.push(error("technology", `Guest ${vmid} is ${type}, so its clone cannot be ${spec.technology}`));
  }
  if (spec.clone?.full === false) {
    if (config.template !== "1") {
      found.push(
        error(
          "clone_full",
          `Guest ${vmid} is not a template, so it cannot have a linked clone`,
          "Make a full clone.",
        ),
      );
    } else if (node && node !== source.node && (await isLocal(client, source, signal))) {
      const message = `Template ${vmid} is on storage local to ${source.node}, so a linked clone cannot run on ${node}`;
      found.push(error("clone_full", message, "Make a full clone, or keep the template on shared storage."));
    }
    if (spec.storage || spec.clone.format) {
      found.push(
        warning(
          spec.storage ? "storage" : "clone_format",
          "A linked clone keeps the storage and format of its template",
        ),
      );
    }
  }
  if (config.protection === "1" && spec.parameters.protection === undefined) {
    found.push(
      warning(
        "clone_from",
        `The clone will inherit the protection of ${vmid}, which blocks a destroy`,
        "Set `protection` to true or false.",
      ),
    );
  }
  const declared = declaredConfig(spec, type);
  for (const { slot, from, to } of resizes(config, declared, spec.diskSizes)) {
    const key = slot in declared ? slot : "disk_size";
    if (from === undefined && !(slot in declared))
      found.push(error(key, `Guest ${vmid} has no ${slot} disk to grow`));
    if (from !== undefined && from > to) {
      found.push(
        error(key, `${slot} of ${vmid} has ${formatSize(from)}, and cannot shrink to ${formatSize(to)}`),
      );
    }
  }
  return found;
}

/** Settings that would be dropped, or stored to no effect. */
function checkKeys(spec: Spec, type: wire.GuestType, source: Source | undefined): Finding[] {
  const { pubkey, cipassword, cdrom } = spec;
  const applies = (key: string): boolean =>
    CONFIG_KEYS[type].has(key) || (!source && CREATE_KEYS[type].has(key));
  const idle = [
    ...Object.keys(spec.parameters).filter((key) => !applies(key)),
    ...(pubkey && (source || type === "qemu") ? ["pubkey"] : []),
    ...(cipassword && type === "lxc" ? ["cipassword"] : []),
    ...(cdrom && type === "lxc" ? ["cdrom"] : []),
  ];
  const kind = `${type === "qemu" ? "virtual machine" : "container"}${source ? " that is cloned" : ""}`;
  const found = idle.map((key) => warning(key, `\`${key}\` has no effect on a ${kind}`));

  const declared = declaredConfig(spec, type);
  const config = { ...source?.config, ...declared };
  const cloudInit = Object.keys(declared).find((key) => /^(ci[a-z]+|sshkeys|ipconfig\d+)$/.test(key));
  if (
    cloudInit &&
    !Object.entries(config).some(
      ([key, value]) => /^(ide|sata|scsi)\d/.test(key) && value.includes("cloudinit"),
    )
  ) {
    found.push(
      warning(
        cloudInit,
        "Cloud-init settings do nothing without a cloud-init drive",
        "Add `ide2: STORAGE:cloudinit`.",
      ),
    );
  }
  return found;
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
