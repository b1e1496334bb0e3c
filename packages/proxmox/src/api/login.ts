import { type ConnectContext, DriverError } from "@spindrift/core";
import { createCache } from "@spindrift/core/kit";
import type { HeaderMap, HttpRequest } from "@spindrift/http";
import type { Credentials } from "../settings.ts";
import type { Ticket } from "./wire.ts";

/** Half of a ticket's life. */
const TICKET_MS = 3_600_000;

/** What each request needs in order to carry the login: a token as it is, or a ticket for a password. */
export function authenticate(
  login: Credentials,
  context: ConnectContext,
  requestTicket: (form: Record<string, string>, signal: AbortSignal) => Promise<Ticket>,
): Pick<HttpRequest<unknown>, "prepare" | "refresh"> {
  if ("token" in login) {
    context.conceal(login.token.slice(login.token.lastIndexOf("=") + 1));
    return { prepare: () => ({ authorization: `PVEAPIToken=${login.token}` }) };
  }
  const { user: username, password } = login;
  context.conceal(password);
  const cache = createCache<HeaderMap>(context, TICKET_MS);
  let cookie: string | undefined;

  async function logIn(signal: AbortSignal): Promise<HeaderMap> {
    const { ticket, CSRFPreventionToken, NeedTFA } = await requestTicket({ username, password }, signal);
    if (NeedTFA) {
      throw new DriverError("denied", `${username} needs a second factor to log in`, {
        hint: "Use an API `token`.",
      });
    }
    context.conceal(ticket);
    context.conceal(CSRFPreventionToken);
    cookie = `PVEAuthCookie=${encodeURIComponent(ticket)}`;
    return { cookie, CSRFPreventionToken };
  }

  return {
    prepare: ({ signal }) => cache.get("ticket", signal, logIn),
    refresh({ status }, sent) {
      if (status === 401 && sent.cookie === cookie) {
        cookie = undefined;
        cache.forget();
      }
      return status === 401;
    },
  };
}
