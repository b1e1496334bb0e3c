import type { Settings } from "../../settings.ts";
import { fatal } from "../errors.ts";
import { type Application, certificateLogin, secretLogin, workloadLogin } from "./application.ts";
import { cliLogin } from "./cli.ts";
import { managedLogin } from "./managed.ts";
import type { Login, LoginContext } from "./token.ts";

type CredentialKey = "tenant" | "client_id" | "secret" | "client_certificate" | "federated_token_file";

function impliedMethod({ settings, context: { env } }: LoginContext): NonNullable<Settings["auth"]> {
  if (settings.secret) return "secret";
  if (settings.client_certificate) return "certificate";
  if (settings.federated_token_file || env.AZURE_FEDERATED_TOKEN_FILE) return "workload_identity";
  // A tenant with no credential is a secret that went missing, not a wish to use the host's identity.
  return env.AZURE_CLIENT_SECRET || settings.tenant ? "secret" : "managed_identity";
}

/** Picks one way to log in, from the settings and then the environment. No other is ever tried. */
export function chooseLogin(login: LoginContext): Login {
  const { settings } = login;
  const { env } = login.context;
  const method = settings.auth ?? impliedMethod(login);

  function required(key: CredentialKey, otherwise?: string): string {
    const value = settings[key] ?? otherwise;
    if (value) return value;
    throw fatal(
      `Logging in to Azure by ${method.replace("_", " ")} needs \`${key}\``,
      "Add it to the provider, or choose another way with `auth`.",
    );
  }
  const application = (): Application => ({
    tenant: required("tenant", env.AZURE_TENANT_ID),
    clientId: required("client_id", env.AZURE_CLIENT_ID),
  });

  switch (method) {
    case "secret":
      return secretLogin(login, application(), required("secret", env.AZURE_CLIENT_SECRET));
    case "certificate":
      return certificateLogin(login, application(), required("client_certificate"));
    case "workload_identity":
      return workloadLogin(
        login,
        application(),
        required("federated_token_file", env.AZURE_FEDERATED_TOKEN_FILE),
      );
    case "managed_identity":
      return managedLogin(login);
    case "cli":
      return cliLogin(login);
  }
}
