import { DriverError, describeError, isDriverError, readText, withDeadline } from "@spindrift/core";
import { INSTANCE_ROLE } from "../../settings.ts";
import type { Params } from "../params.ts";
import { profileName, sharedFiles } from "../shared-config.ts";
import type { Login } from "../transport.ts";
import { instanceRole } from "./metadata.ts";
import { type CredentialSource, type Credentials, renewing, unchanging } from "./source.ts";
import { assumeRole } from "./sts.ts";

/** What signs a provider's requests. With `role_arn`, its own keys sign nothing but AssumeRole. */
export function credentialsFor(login: Login): CredentialSource {
  const { settings, context } = login;
  const credentials = ownCredentials(login);
  if (!settings.role_arn) return credentials;
  const params = { RoleArn: settings.role_arn, ExternalId: settings.external_id };
  return renewing(context, (signal) => assumeRole(login, { credentials, signal }, params));
}

function ownCredentials(login: Login): CredentialSource {
  const { settings, context } = login;
  const { id, key, session_token, aws_profile } = settings;
  const { env } = context;
  if (id === INSTANCE_ROLE || key === INSTANCE_ROLE) {
    if (!settings.metadata_endpoint && env.AWS_EC2_METADATA_DISABLED?.toLowerCase() === "true") {
      throw new DriverError("denied", "The instance role cannot be used: AWS_EC2_METADATA_DISABLED is true", {
        hint: "Unset that variable, or give the provider other credentials.",
      });
    }
    return renewing(context, (signal) => instanceRole(login, signal));
  }
  if (id && key)
    return unchanging(context, { accessKeyId: id, secretAccessKey: key, sessionToken: session_token });

  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (!aws_profile && accessKeyId && secretAccessKey) {
    return unchanging(context, { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN });
  }
  // The default profile may be another account's.
  if (!aws_profile && accessKeyId) {
    throw new DriverError("denied", "AWS_ACCESS_KEY_ID is set, and AWS_SECRET_ACCESS_KEY is not", {
      hint: "Set both, or neither.",
    });
  }
  const { AWS_WEB_IDENTITY_TOKEN_FILE: tokenFile, AWS_ROLE_ARN: RoleArn } = env;
  if (!aws_profile && tokenFile && RoleArn) {
    return renewing(context, async (signal) => {
      const WebIdentityToken = (
        await Promise.resolve(tokenFile).then(readText).catch(refusal("AWS_WEB_IDENTITY_TOKEN_FILE"))
      ).trim();
      context.conceal(WebIdentityToken);
      const session = env.AWS_ROLE_SESSION_NAME && { RoleSessionName: env.AWS_ROLE_SESSION_NAME };
      return assumeRole(login, { signal }, { RoleArn, WebIdentityToken, ...session });
    });
  }
  return renewing(context, (signal) => fromProfile(login, signal));
}

/**
 * AWS's own reader of its config files, which knows SSO and credential_process. Its whole default
 * chain is avoided because that ends at the metadata address whether or not anyone asked.
 */
async function fromProfile(login: Login, signal: AbortSignal): Promise<Credentials> {
  const { settings, context } = login;
  const { timeoutMs } = context;
  const profile = profileName(settings.aws_profile, context);
  const files = sharedFiles(context);
  const { fromIni } = await import("@aws-sdk/credential-provider-ini");
  const load = fromIni({
    profile,
    filepath: files.credentials,
    configFilepath: files.config,
    ignoreCache: true,
    // A profile's roles go through our client, for the sake of sts_endpoint, ca_file and proxies.
    roleAssumer: (keys, params) =>
      assumeRole(login, { credentials: unchanging(context, keys), signal }, { ...params } as Params),
    roleAssumerWithWebIdentity: (params) => assumeRole(login, { signal }, { ...params } as Params),
  });
  const source = `the AWS profile "${profile}"`;
  return withDeadline(() => load().catch(refusal(source)), {
    timeoutMs,
    signal,
    expired: () =>
      new DriverError("passing", `No credentials came from ${source} within ${timeoutMs / 1000} s`),
  });
}

function refusal(source: string): (error: unknown) => never {
  return (error) => {
    if (isDriverError(error)) throw error;
    throw new DriverError("denied", `Cannot get credentials from ${source}: ${describeError(error)}`, {
      hint: `Give the provider id and key, or an aws_profile that works, or set both to ${INSTANCE_ROLE}.`,
      cause: error,
    });
  };
}
