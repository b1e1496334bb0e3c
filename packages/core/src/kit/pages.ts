import * as z from "zod";
import type { Operation } from "../context.ts";
import { DriverError, describeError, isDriverError } from "../errors.ts";
import type { Gap } from "../resources.ts";

const MAX_PAGES = 10_000;

export interface Page<Item> {
  readonly records: readonly Item[];
  /** The token, link or number of the next page. A page may be empty and still have one. */
  readonly next?: string | number | null | undefined;
}

/** Follows a list to its end. `what` begins a message, such as "The list of servers". */
export async function* pages<Item>(
  what: string,
  fetch: (next: string | undefined) => Promise<Page<Item>>,
): AsyncGenerator<readonly Item[]> {
  const followed = new Set<string>();
  for (let token: string | undefined; ; ) {
    const { records, next } = await fetch(token);
    yield records;
    token = String(next ?? "");
    if (token === "") return;
    if (followed.has(token) || followed.add(token).size >= MAX_PAGES)
      throw new DriverError("fatal", `${what} repeats itself or has over ${MAX_PAGES} pages`, {
        code: "bad-reply",
      });
  }
}

/** A whole list, or an error. */
export async function allPages<Item>(list: AsyncIterable<readonly Item[]>): Promise<Item[]> {
  const all: (readonly Item[])[] = [];
  for await (const page of list) all.push(page);
  return all.flat();
}

export interface RecordGap extends Gap {
  /** For a record that could not be read: its id, or "" if it has none. Otherwise the list broke off. */
  readonly id?: string;
}

const identified = z.object({ id: z.union([z.string(), z.number()]).transform(String) });

/**
 * As much of a list as can be read. A record that does not fit `schema` is a gap, and so is a failure after the first
 * page. A failure of the first page is thrown.
 */
export async function readPages<Item>(
  list: AsyncIterable<readonly unknown[]>,
  schema: z.ZodType<Item>,
  { signal }: Pick<Operation, "signal">,
): Promise<{ items: Item[]; gaps: RecordGap[] }> {
  const items: Item[] = [];
  const gaps: RecordGap[] = [];
  let started = false;
  try {
    for await (const page of list) {
      started = true;
      for (const record of page) {
        const result = schema.safeParse(record);
        if (result.success) items.push(result.data);
        else gaps.push(unreadable(record, result.error));
      }
    }
  } catch (error) {
    if (!started || !isDriverError(error) || signal.aborted) throw error;
    gaps.push({ reason: `The list broke off: ${describeError(error)}` });
  }
  return { items, gaps };
}

function unreadable(record: unknown, { issues }: z.ZodError): RecordGap {
  const id = identified.safeParse(record).data?.id ?? "";
  const faults = issues
    .slice(0, 3)
    .map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  return { id, reason: `Cannot read ${id || "a record"} (${faults.join("; ")})` };
}
