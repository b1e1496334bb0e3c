import { REGIONAL_HOST } from "../settings.ts";
import type { ResolvedSettings, Service } from "./defaults.ts";

const AT_AWS = /\.(amazonaws\.com(\.cn)?|api\.aws)$/;

/**
 * Someone else's `endpoint` answers for every service and region. One of AWS's own serves only EC2,
 * and an ordinary one, which many Salt files spell out, only repeats the default.
 */
export function endpointOf(settings: ResolvedSettings, service: Service, region: string): URL {
  const own = { ec2: undefined, sts: settings.sts_endpoint, ssm: settings.ssm_endpoint }[service];
  if (own) return new URL(own);
  const given = settings.endpoint === undefined ? undefined : new URL(settings.endpoint);
  if (given && !REGIONAL_HOST.test(given.host) && (service === "ec2" || !AT_AWS.test(given.hostname)))
    return given;
  const { fips, dualStack } = settings;
  const [usual, dual] = region.startsWith("cn-")
    ? ["amazonaws.com.cn", "api.amazonwebservices.com.cn"]
    : ["amazonaws.com", "api.aws"];
  // GovCloud's ordinary addresses are its FIPS ones.
  const suffix = fips && (dualStack || !region.startsWith("us-gov-")) ? "-fips" : "";
  const host = settings.service_url
    ? `${service}.${region}.${settings.service_url}`
    : `${service}${suffix}.${region}.${dualStack ? dual : usual}`;
  return new URL(`https://${host}`);
}
