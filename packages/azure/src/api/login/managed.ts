import { DriverError, isDriverError } from "@spindrift/core";
import { statusError } from "@spindrift/http";
import { type Login, type LoginContext, readToken } from "./token.ts";

const METADATA_SERVICE = "http://169.254.169.254";
const TOKEN_PATH = "/metadata/identity/oauth2/token";

// Not MSAL's: it keeps its first caller's transport and tokens in statics, which providers would share.
export function managedLogin({ settings, context, http }: LoginContext): Login {
  const { IDENTITY_ENDPOINT: appService, IDENTITY_HEADER: proof } = context.env;
  const url = new URL(settings.metadata_endpoint ?? ((proof && appService) || METADATA_SERVICE));
  // The header is App Service's own secret, and goes nowhere else.
  const onAppService = proof && appService && url.href === new URL(appService).href;
  if (onAppService) context.conceal(proof);

  return async ({ audience }) => {
    try {
      return await http({ baseUrl: url.origin, proxy: false }).request({
        path: url.pathname === "/" ? TOKEN_PATH : url.pathname,
        query: {
          "api-version": onAppService ? "2019-08-01" : "2018-02-01",
          resource: audience,
          client_id: settings.client_id ?? context.env.AZURE_CLIENT_ID,
        },
        headers: onAppService ? { "x-identity-header": proof } : { metadata: "true" },
        signal: context.signal,
        classify(reply) {
          // The service gives these while it is being updated.
          if (reply.status === 404 || reply.status === 410)
            throw new DriverError("passing", statusError(reply).message);
          return readToken(reply, context.clock.now());
        },
      });
    } catch (cause) {
      if (!isDriverError(cause)) throw cause;
      throw new DriverError(cause.kind, `No token for a managed identity: ${cause.message}`, {
        code: cause.code,
        hint: "Outside Azure, set tenant, client_id and secret, or `auth: cli`.",
        cause,
      });
    }
  };
}
