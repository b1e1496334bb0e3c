import { DriverError, flag, text } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";
import { unsupported } from "../../api/errors.ts";

/** eos writes its timer as HH:MM:SS, and would wrap around. */
const LONGEST_MINUTES = 24 * 60 - 1;

export const loadOptions = z.object({
  test: flag.optional().describe("Load and compare, then discard"),
  commit: flag.optional().describe("False leaves the candidate for net.commit"),
  debug: flag.optional().describe("Also return the text that was loaded"),
  replace: flag.optional().describe("Replace the whole configuration instead of merging"),
  commit_in: text.optional().describe("Refused: a scheduled commit would not survive a restart"),
  commit_at: text.optional().describe("Refused, as commit_in is"),
  revert_in: text.optional().describe("Have the device revert after 5, 5m or 1h30m unless confirmed"),
  revert_at: text.optional().describe("The same, at a time of day such as 13h20 or 1:20am"),
});

export type LoadOptions = Readonly<z.output<typeof loadOptions>>;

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

export function revertMinutes({ revert_in, revert_at }: LoadOptions, now: number): number | undefined {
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
function timerFor(client: Client, options: LoadOptions): number | undefined {
  const { driver } = client.device.settings;
  if (options.commit_in || options.commit_at) {
    unsupported(
      "commit_in and commit_at are refused: a commit scheduled here would not survive a restart",
      "Run the command itself from a timer or from cron.",
    );
  }
  const minutes = revertMinutes(options, client.device.context.clock.now());
  if (minutes === undefined) return undefined;
  if (/^(nxos|iosxr)/.test(driver))
    unsupported(`NAPALM's ${driver} driver has no commit timer for revert_in`);
  if (!client.persistent && !["junos", "ios"].includes(driver)) {
    const message = `On ${driver} only the connection that made a timed commit can confirm it, and this one ends with the command`;
    unsupported(message, "Start `spindrift proxy` first.");
  }
  return minutes;
}

/** The minutes of the commit timer, if any, once everything that can be refused beforehand has been. */
export function checkOptions(client: Client, options: LoadOptions): number | undefined {
  const minutes = timerFor(client, options);
  if (options.commit !== false || client.test) return minutes;
  if (minutes) throw new DriverError("fatal", "A commit timer cannot be combined with commit=False");
  // A user's module may stage now and commit later in the same job.
  if (client.persistent || client.device.modules > 0) return undefined;
  const message = "commit=False leaves the candidate on a connection, and this one ends with the command";
  return unsupported(message, "Start `spindrift proxy` first, or use test=True.");
}
