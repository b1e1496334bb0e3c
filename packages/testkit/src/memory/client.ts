import { type ConnectContext, type Operation, retry, secret, text } from "@spindrift/core";
import { allPages, pages } from "@spindrift/core/kit";
import * as z from "zod";
import type { Account, CallName, Cloud } from "./cloud.ts";

export const settings = z.object({
  account: text.default("main").describe("The account to work in"),
  password: secret(text).describe("The account's password"),
  location: text.default("home").describe("Where machines go unless they say otherwise"),
});
export type Settings = z.output<typeof settings>;

export interface Client {
  readonly cloud: Cloud;
  readonly account: string;
  readonly location: string;
  /** One request about `name`, repeated while it fails in a passing way. */
  send<T>(
    op: CallName,
    name: string | undefined,
    operation: Operation,
    effect: (account: Account) => T,
  ): Promise<T>;
}

/** Every record of a listing, a page at a time. */
export function listAll<Item>(
  client: Client,
  operation: Operation,
  all: (account: Account) => Item[],
): Promise<Item[]> {
  const { pageSize } = client.cloud;
  return allPages(
    pages("The listing", async (next) => {
      const from = Number(next ?? 0);
      const records = await client.send("list", next && "later page", operation, (account) =>
        all(account).slice(from, from + pageSize),
      );
      return { records, next: records.length === pageSize ? from + pageSize : undefined };
    }),
  );
}

export function createClient(
  cloud: Cloud,
  { account, password, location }: Settings,
  { target, log, clock, timeoutMs, reportTime }: ConnectContext,
): Client {
  return {
    cloud,
    account,
    location,
    send(op, name, { signal }, effect) {
      log.debug(name ? `${op} ${name}` : op);
      async function attempt(): Promise<ReturnType<typeof effect>> {
        const reply = await cloud.send({ op, target, account, name }, password, signal, effect);
        if (cloud.tellsTime) reportTime?.(cloud.clock.now());
        return reply;
      }
      return retry(attempt, { clock, signal, timeoutMs, maxAttempts: 3 });
    },
  };
}
