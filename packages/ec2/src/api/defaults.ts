// Fills in what a provider leaves out, from where AWS's own tools find it.
import { resolve } from "node:path";
import type { DriverContext } from "@spindrift/core";
import type { ZodType } from "zod";
import { address, region, SALT_REGION, type Settings } from "../settings.ts";
import { fatal } from "./errors.ts";
import { profileName, readSharedConfig } from "./shared-config.ts";

export type Service = "ec2" | "sts" | "ssm";

export interface ResolvedSettings extends Settings {
  readonly ssm_endpoint?: string | undefined;
  readonly fips?: boolean;
  readonly dualStack?: boolean;
  /** Set if AWS's settings chose a `location` other than Salt's default, where machines may still be. */
  readonly movedBy?: string | undefined;
}

interface Found {
  readonly origin: string;
  readonly value: string | undefined;
}

const firstOf = (...places: readonly Found[]): Found | undefined => places.find(({ value }) => value);
const isOn = (...places: readonly Found[]): boolean => firstOf(...places)?.value?.toLowerCase() === "true";

function checked(schema: ZodType<string>, found: Found | undefined): string | undefined {
  if (!found) return undefined;
  const { data, error } = schema.safeParse(found.value);
  if (error) throw fatal(`${found.origin} cannot be used: ${error.issues[0]?.message}`);
  return data;
}

export function withAwsDefaults(settings: Settings, context: DriverContext): ResolvedSettings {
  const name = profileName(settings.aws_profile, context);
  // A provider with keys of its own is Salt's, and has nothing to do with whichever profile is at hand.
  const ownKeys = Boolean(settings.id || settings.key);
  const shared = ownKeys ? undefined : readSharedConfig(name, context);
  const variable = (origin: string): Found => ({ origin, value: context.env[origin] });
  const inProfile = (key: string, section = shared?.profile): Found => ({
    origin: `${key} in the AWS profile "${name}"`,
    value: section?.get(key),
  });
  const either = (key: string): Found[] => [variable(`AWS_${key.toUpperCase()}`), inProfile(key)];

  function endpoint(service: Service): string | undefined {
    // What the provider itself names answers for every service.
    if (settings.endpoint || settings.service_url || isOn(...either("ignore_configured_endpoint_urls")))
      return undefined;
    const found = firstOf(
      variable(`AWS_ENDPOINT_URL_${service.toUpperCase()}`),
      variable("AWS_ENDPOINT_URL"),
      inProfile(`${service}.endpoint_url`, shared?.services),
      inProfile("endpoint_url"),
    );
    return checked(address("https"), found);
  }

  const chosen =
    ownKeys || settings.hasLocation
      ? undefined
      : firstOf(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), inProfile("region"));
  const location = checked(region, chosen) ?? settings.location;
  // A login to another partition has never worked in Salt's default region.
  const moved = location !== SALT_REGION && !/^(cn|us-gov|us-iso\w*|eu-iso\w*|eusc)-/.test(location);
  const bundle = firstOf(...either("ca_bundle"))?.value;
  return {
    ...settings,
    location,
    movedBy: moved ? chosen?.origin : undefined,
    endpoint: settings.endpoint ?? endpoint("ec2"),
    sts_endpoint: settings.sts_endpoint ?? endpoint("sts"),
    ssm_endpoint: endpoint("ssm"),
    metadata_endpoint:
      settings.metadata_endpoint ??
      checked(address("http"), firstOf(variable("AWS_EC2_METADATA_SERVICE_ENDPOINT"))),
    // AWS's tools start a relative path at the working directory.
    ca_file: settings.ca_file ?? (bundle && (bundle.startsWith("~") ? bundle : resolve(bundle))),
    fips: isOn(...either("use_fips_endpoint")),
    dualStack: isOn(...either("use_dualstack_endpoint")),
  };
}
