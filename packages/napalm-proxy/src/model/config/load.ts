import { createHash, randomBytes } from "node:crypto";
import { DriverError, isDriverError, type Operation } from "@spindrift/core";
import {
  type Client,
  discardOurs,
  inheritsCandidate,
  inJob,
  invoke,
  notingUnsaved,
} from "../../api/client.ts";
import { accountsRemoved, guardLogin } from "../lockout.ts";
import { readRunning } from "../read.ts";
import { failed } from "../results.ts";
import { checkOptions, type LoadOptions } from "./options.ts";

const DISCARDED = "Configuration discarded.";
const JOINED = "The commit includes what an earlier commit=False had left.";

export interface Load extends LoadOptions {
  readonly text: string;
  /** Refuse to join a candidate that an earlier `commit=False` left. */
  readonly alone?: boolean;
  /** It is one of the functions by which users finish a candidate that they began in an earlier job. */
  readonly finishes?: boolean;
  /** The caller has seen a difference. Merge diffs on ios and nxos are approximate, and may miss it. */
  readonly differs?: boolean;
}

/** What Salt returns for a load. */
export type LoadResult = {
  readonly result: boolean;
  readonly comment: string;
  readonly already_configured: boolean;
  readonly loaded_config: string;
  readonly diff: string | null;
  readonly commit_id?: string;
  readonly traceback?: string;
};

/** Load, compare, then commit or discard. A failure is a result, and leaves no candidate of ours behind. */
export function configure(client: Client, operation: Operation, load: Load): Promise<LoadResult> {
  const test = client.test || load.test === true;
  return inJob({ ...client, test }, operation, (client) =>
    client.device.configuring(async () => {
      const outcome = await attempt(client, operation, load);
      const loaded_config = load.debug ? load.text : "";
      return { result: true, comment: "", already_configured: false, loaded_config, diff: "", ...outcome };
    }),
  );
}

/** Whether a load may be added to the candidate that is pending. */
function mayJoin(client: Client, { alone, commit, finishes }: Load): boolean {
  if (alone || client.test) return false;
  return commit === false || !inheritsCandidate(client) || (finishes === true && !client.state);
}

async function attempt(client: Client, operation: Operation, load: Load): Promise<Partial<LoadResult>> {
  const { device } = client;
  let minutes: number | undefined;
  try {
    minutes = checkOptions(client, load);
    if (device.abandoned) await discardOurs(client);
    if (device.pending.candidate && !mayJoin(client, load)) {
      throw new DriverError("conflict", "An earlier load left a candidate that is still pending", {
        hint: "Run net.commit or net.discard_config first.",
      });
    }
    if (load.text.trim() === "") {
      if (load.replace) throw new DriverError("fatal", "Refusing to replace the configuration with nothing");
      return { already_configured: true, comment: "Already configured." };
    }
  } catch (error) {
    return failed(error);
  }

  let diff: string | null = "";
  let commit_id: string | undefined;
  const joined = inheritsCandidate(client) ? [JOINED] : [];
  try {
    const method = load.replace ? "load_replace_candidate" : "load_merge_candidate";
    await invoke(client, operation, method, { kwargs: { config: load.text } });
    diff = null;
    diff = String((await invoke(client, operation, "compare_config")) ?? "");
    if (client.state) await refuseLockout(client, operation, load, diff);
    const already_configured = diff === "" && !load.differs;
    if (client.test || already_configured) {
      await discardOurs(client);
      return { diff, already_configured, comment: client.test ? DISCARDED : "Already configured." };
    }
    if (load.commit === false) return { diff };
    // The id says nothing of the device or the time: the device itself knows which commit it names.
    if (minutes) commit_id = `commit-${randomBytes(6).toString("hex")}`;
    await invoke(client, operation, "commit_config", {
      kwargs: { revert_in: minutes && minutes * 60 },
      tag: commit_id && tagOf(client, commit_id),
    });
    if (!commit_id) return { diff, comment: notingUnsaved(client, joined.join("")) };
    const comment = `The commit ID is: ${commit_id}.\nThe device reverts it in ${minutes} min unless you run net.confirm_commit ${commit_id}`;
    return { diff, commit_id, comment: [...joined, comment].join("\n") };
  } catch (error) {
    const unknown = isDriverError(error, "outcome-unknown");
    const cleanup = await cleanUp(client);
    const failure = failed(error);
    // A state shows only the comment, and without the id a change that did arrive could not be kept.
    const timed =
      commit_id && `If it was committed, it reverts unless you run net.confirm_commit ${commit_id}`;
    const comment = [failure.comment, unknown ? timed : cleanup].filter(Boolean).join("\n");
    return { ...failure, comment, diff, ...(unknown && commit_id && { commit_id }) };
  }
}

/** A state runs unattended on many devices, and could never undo this. */
async function refuseLockout(client: Client, operation: Operation, load: Load, diff: string): Promise<void> {
  const { settings } = client.device;
  const running = (): Promise<string> => readRunning(client, operation);
  const staged = { text: load.text, replace: load.replace === true, diff, running };
  guardLogin(settings, await accountsRemoved(settings, staged));
}

async function cleanUp(client: Client): Promise<string | undefined> {
  const { candidate, lost } = client.device.pending;
  if (!candidate && !lost) return undefined;
  try {
    await discardOurs(client);
    return DISCARDED;
  } catch (error) {
    return `The candidate could not be discarded: ${failed(error).comment}`;
  }
}

/** What the device is told. One id may be given to many devices, and is good only for those. */
export function tagOf({ device }: Client, id: string): string {
  const target = createHash("sha256").update(device.context.target).digest("hex").slice(0, 6);
  return `${id}/${target}`;
}
