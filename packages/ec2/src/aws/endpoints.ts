import type { Settings } from "../settings.ts";

export type Service = "ec2" | "sts" | "ssm";

const REGIONAL = /^ec2\.([a-z]+(?:-[a-z]+)+-\d+)\.(amazonaws\.com(?:\.cn)?)$/;
const AT_AWS = /\.(amazonaws\.com(\.cn)?|api\.aws)$/;

/** The region that one of AWS's ordinary EC2 addresses names. */
export function regionOfEndpoint(endpoint: string | undefined): string | undefined {
  return endpoint && REGIONAL.exec(new URL(endpoint).host)?.[1];
}

/**
 * Someone else's `endpoint` answers for every service and region. One of AWS's own serves only EC2,
 * and an ordinary one, which many Salt files spell out, only repeats the default.
 */
export function endpointOf(settings: Settings, service: Service, region: string): URL {
  if (service === "sts" && settings.sts_endpoint) return new URL(settings.sts_endpoint);
  const given = settings.endpoint === undefined ? undefined : new URL(settings.endpoint);
  if (given && !REGIONAL.test(given.host) && (service === "ec2" || !AT_AWS.test(given.hostname)))
    return given;
  const domain = settings.service_url ?? (region.startsWith("cn-") ? "amazonaws.com.cn" : "amazonaws.com");
  return new URL(`https://${service}.${region}.${domain}`);
}
