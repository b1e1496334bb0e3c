import { createHash, randomBytes } from "node:crypto";
import { DriverError, type Operation } from "@spindrift/core";
import { type Client, inTurn, invoke, notingUnsaved } from "../../api/client.ts";
import { failed } from "../results.ts";

/** eos writes its timer as HH:MM:SS, and would wrap around. */
const LONGEST_MINUTES = 24 * 60 - 1;

export interface Timers {
  readonly commit_in?: string | undefined;
  readonly commit_at?: string | undefined;
  readonly revert_in?: string | undefined;
  readonly revert_at?: string | undefined;
}

/** `5`, `5m`, `2h` or `1h30m`. */
function minutesIn(text: string): number | undefined {
  const match = /^(?:(\d+)h)?(?:(\d+)m?)?$/.exec(text);
  return match ? Number(match[1] ?? 0) * 60 + Number(match[2] ?? 0) : undefined;
}

/** Until the next `1320`, `13h20`, `13:20`, `1am` or `1:20am`, by this host's clock. */
function minutesUntil(text: string, now: number): number | undefined {
  const [, hour, minute = "0", half] = /^(\d{1,2}?)(?:[h:]?(\d\d))?\s*(am|pm)?$/i.exec(text) ?? [];
  if (hour === undefined || Number(hour) > (half ? 12 : 23) || Number(minute) > 59) return undefined;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : Number(hour);
  const then = new Date(now);
  then.setHours(hours, Number(minute), 0, 0);
  if (then.getTime() <= now) then.setDate(then.getDate() + 1);
  return Math.ceil((then.getTime() - now) / 60_000);
}

export function revertMinutes({ revert_in, revert_at }: Timers, now: number): number | undefined {
  if (!revert_in && !revert_at) return undefined;
  if (revert_in && revert_at) throw new DriverError("fatal", "Give revert_in or revert_at, not both");
  const minutes = revert_in ? minutesIn(revert_in) : minutesUntil(revert_at ?? "", now);
  if (minutes && minutes <= LONGEST_MINUTES) return minutes;
  const [key, forms] = revert_in
    ? ["revert_in", "5, 5m, 2h or 1h30m"]
    : ["revert_at", "1320, 13h20 or 1:20pm"];
  throw new DriverError("fatal", `${key} "${revert_in || revert_at}" is not a time within the next day`, {
    hint: `Write it as ${forms}.`,
  });
}

/** The minutes for the device's own timer, after refusing what could not be kept. */
export function timerFor(client: Client, timers: Timers): number | undefined {
  const { settings, context } = client.device;
  if (timers.commit_in || timers.commit_at) {
    const message =
      "commit_in and commit_at are refused: a commit scheduled here would not survive a restart";
    throw new DriverError("unsupported", message, {
      hint: "Run the command itself from a timer or from cron.",
    });
  }
  const minutes = revertMinutes(timers, context.clock.now());
  if (minutes === undefined) return undefined;
  if (/^(nxos|iosxr)/.test(settings.driver)) {
    throw new DriverError(
      "unsupported",
      `NAPALM's ${settings.driver} driver has no commit timer for revert_in`,
    );
  }
  if (!client.persistent && !confirmsFromAnywhere(client)) {
    const message = `On ${settings.driver} only the connection that made a timed commit can confirm it, and this one ends with the command`;
    throw new DriverError("unsupported", message, { hint: "Start `spindrift proxy` first." });
  }
  return minutes;
}

function confirmsFromAnywhere({ device }: Client): boolean {
  return ["junos", "ios"].includes(device.settings.driver);
}

/** It says nothing of the device or the time: the device itself knows which commit it names. */
export function newCommitId(): string {
  return `commit-${randomBytes(6).toString("hex")}`;
}

/** What the device is told. One id may be given to many devices, and is good only for those. */
export function tagOf({ device }: Client, id: string): string {
  const target = createHash("sha256").update(device.context.target).digest("hex").slice(0, 6);
  return `${id}/${target}`;
}

/** Keeps or undoes a commit that awaits confirmation. */
export function settleCommit(
  client: Client,
  operation: Operation,
  id: string,
  verb: "confirmed" | "cancelled",
): Promise<{ result: boolean; comment: string }> {
  return inTurn(client, operation, async (client) => {
    try {
      const method = verb === "confirmed" ? "confirm_commit" : "rollback";
      const found = await invoke(client, operation, method, { tag: tagOf(client, id) });
      if (!found) return { result: false, comment: `Unable to find commit #${id}.` };
      return { result: true, comment: notingUnsaved(client, `Commit #${id} ${verb}.`) };
    } catch (error) {
      return failed(error);
    }
  });
}
