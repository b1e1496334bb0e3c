import {
  describeError,
  type Gap,
  isConfigError,
  isDriverError,
  type KnownMinion,
  type Listing,
  type ListRequest,
  type Machine,
} from "@spindrift/core";
import pLimit from "p-limit";
import type { Client } from "../../api/client.ts";
import { notedNames } from "../../api/notes.ts";
import { addressOf, type Host } from "../../model/host.ts";
import { look } from "../../model/look.ts";
import { cachedMachine, profileOf } from "../../model/machines.ts";
import { acceptedId } from "../../model/minion.ts";
import { forgetting, hostsInProfiles, isNotedAt, profileHost, wantedHost } from "../../model/whereabouts.ts";

/** Each create lists all that are still to come, which would otherwise cost a login for every pair of hosts. */
const FREE_FOR_MS = 60_000;

export async function list(client: Client, request: ListRequest): Promise<Listing> {
  const { names, declared = [], creating, signal } = request;
  const { context, hosts, scope, foundFree } = client;
  signal.throwIfAborted();
  const machines: Machine[] = [];
  const gaps: Gap[] = [];
  const covered = new Set<string>();
  const asked = new Set<string>();
  const silent: string[] = [];

  async function orGap(name: string, work: () => Promise<void>, advice = (): string => ""): Promise<void> {
    try {
      await work();
    } catch (error) {
      signal.throwIfAborted();
      if (!isDriverError(error) && !isConfigError(error)) throw error;
      const cause = describeError(error).replace(/\.$/, "");
      gaps.push({ reason: `${name} cannot be asked whether it is enrolled: ${cause}. ${advice()}`.trim() });
    }
  }

  /** A host that cannot be asked holds up nothing but its own create, which `check` reports on. */
  async function askBeforeCreate(host: Host): Promise<void> {
    const key = `${host.name} ${addressOf(host.settings)}`;
    if (context.clock.now() - (foundFree.get(key) ?? -Infinity) < FREE_FOR_MS) return;
    try {
      const { found } = await look(client, host, request);
      if (found) return void machines.push(found.machine);
    } catch (error) {
      signal.throwIfAborted();
      if (!isDriverError(error) && !isConfigError(error)) throw error;
    }
    foundFree.set(key, context.clock.now());
  }

  function ask(name: string): Promise<void> {
    let isNoted = false;
    async function work(): Promise<void> {
      const { host, note } = await wantedHost(client, name);
      if (!host) return;
      isNoted = isNotedAt(note, host);
      asked.add(addressOf(host.settings));
      for (const id of [name, acceptedId(host), note?.accepted ?? name]) covered.add(id);
      if (creating && declared.includes(name)) return askBeforeCreate(host);
      const { found } = await look(client, host, request);
      if (found) machines.push(found.machine);
    }
    return orGap(name, work, () => (isNoted ? forgetting(client, name) : ""));
  }

  /** Only one that is asked for by name is logged in to, and never at an address that it claims itself. */
  async function askMinion(minion: KnownMinion): Promise<void> {
    const host = profileHost(client, minion.id, profileOf(minion));
    if (!names) return void machines.push(cachedMachine(client, host, minion));
    const advice = `If a map gives its ssh_host, use that map. If it is gone, run \`salt-key -d ${minion.id}\`.`;
    async function work(): Promise<void> {
      const { found } = await look(client, host, request);
      if (found) machines.push(found.machine);
      else
        gaps.push({
          reason: `The master has a minion ${minion.id}, and ${addressOf(host.settings)} is not it. ${advice}`,
        });
    }
    await orGap(minion.id, work, () => advice);
  }

  async function askProfileHost(host: Host): Promise<void> {
    try {
      const { names: recorded, minion, origin } = (await look(client, host, request)).survey;
      const enrolled = recorded.length === 0 && origin && minion.id ? [minion.id] : recorded;
      for (const name of enrolled.filter((one) => !covered.has(one) && (names?.includes(one) ?? true))) {
        const { found } = await look(client, { ...host, name }, request);
        if (!found?.profile || !hosts.profiles().includes(found.profile) || covered.has(name)) continue;
        machines.push(found.machine);
        covered.add(name).add(found.minion ?? name);
      }
    } catch (error) {
      signal.throwIfAborted();
      if (!isDriverError(error) && !isConfigError(error)) throw error;
      silent.push(
        `The host of the profile "${host.directions.profile}" cannot be asked: ${describeError(error)}`,
      );
    }
  }

  const limit = pLimit(context.concurrency);
  const known = new Set([...declared, ...(await notedNames(client))]);
  await limit.map(
    [...known].filter((name) => names?.includes(name) ?? true),
    ask,
  );
  // A create asks every provider whether its name is taken, which must not wait for hosts that are switched off.
  const isOpen = !names || (!creating && names.some((name) => !covered.has(name)));
  const unasked = isOpen ? hostsInProfiles(client).filter(({ name }) => !asked.has(name)) : [];
  await limit.map(unasked, askProfileHost);
  const rest = names?.filter((name) => !covered.has(name));
  const minions = rest?.length === 0 ? [] : await hosts.minions(rest);
  await limit.map(
    minions.filter(({ id }) => !covered.has(id)),
    askMinion,
  );
  // Nothing says that such a host was ever enrolled, but it may be the machine that is being looked for.
  const isMissing = rest?.some((name) => !machines.some((machine) => machine.name === name));
  for (const reason of silent) {
    if (isMissing) gaps.push({ reason });
    else context.log.warn(reason);
  }
  return { machines: machines.sort((a, b) => a.name.localeCompare(b.name)), gaps, scope };
}
