import { join } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { describe, expect, test } from "vitest";
import { endpointOf } from "../../src/api/endpoints.ts";
import { DENIED, open, sent } from "../support.ts";

const KEYS = { AWS_ACCESS_KEY_ID: "AKIAENV", AWS_SECRET_ACCESS_KEY: "env-secret" };

const CONFIG = `
[default]
region = eu-north-1
[profile ops]  # a comment
region = eu-west-1
endpoint_url = http://127.0.0.1:1/profile
ca_bundle = /etc/ops.pem
services = lab
[services lab]
sts =
  endpoint_url = http://127.0.0.1:1/services
`;

export function describeDefaults(sim) {
  const keyless = (env, keys = {}) =>
    open(sim(), { id: undefined, key: undefined, ...keys }, { env: { ...KEYS, ...env } });

  describe("AWS's own settings", () => {
    test("they are found in AWS's order, after the provider's", () => {
      const AWS_CONFIG_FILE = join(scratch({ config: CONFIG }), "config");
      // Nothing is sent.
      const settings = (env, keys = {}) =>
        keyless({ AWS_CONFIG_FILE, ...env }, { endpoint: undefined, ...keys }).client.settings;
      const regions = { AWS_REGION: "ap-south-1", AWS_DEFAULT_REGION: "sa-east-1" };
      expect(
        [
          settings(regions, { location: "us-west-2" }),
          settings(regions, { id: "AKIAFAKE", key: "fake" }),
          settings(regions, { aws_profile: "ops" }),
          settings({ AWS_DEFAULT_REGION: "sa-east-1" }),
          settings({ AWS_PROFILE: "ops" }),
          settings({}),
        ].map(({ location }) => location),
      ).toEqual(["us-west-2", "us-east-1", "ap-south-1", "sa-east-1", "eu-west-1", "eu-north-1"]);
      expect(() => settings({ AWS_REGION: "a.example/" })).toThrow(/AWS_REGION/);

      const addresses = (env, keys = {}) =>
        ["ec2", "sts"].map((service) =>
          endpointOf(settings({ AWS_PROFILE: "ops", ...env }, keys), service, "us-east-2").href.replace(
            "http://127.0.0.1:1/",
            "",
          ),
        );
      const urls = {
        AWS_ENDPOINT_URL: "http://127.0.0.1:1/all",
        AWS_ENDPOINT_URL_EC2: "http://127.0.0.1:1/ec2",
      };
      expect(addresses({})).toEqual(["profile", "services"]);
      expect(addresses(urls)).toEqual(["ec2", "all"]);
      expect(addresses(urls, { endpoint: "http://127.0.0.1:1/own" })).toEqual(["own", "own"]);
      expect(
        addresses({ AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: "true", AWS_USE_FIPS_ENDPOINT: "true" })[0],
      ).toBe("https://ec2-fips.us-east-2.amazonaws.com/");
      const bundles = [{}, { AWS_CA_BUNDLE: "/etc/env.pem" }].map(
        (env) => settings(env, { aws_profile: "ops" }).ca_file,
      );
      expect(bundles).toEqual(["/etc/ops.pem", "/etc/env.pem"]);
      expect(() => settings({ AWS_SECRET_ACCESS_KEY: undefined })).toThrow(/AWS_SECRET_ACCESS_KEY/);
    });

    test("a listing names its account and region, even if it is empty", async () => {
      const aws = keyless({ AWS_REGION: "eu-west-1" });
      expect([(await aws.list()).scope, (await aws.list()).scope]).toEqual(
        Array(2).fill("123456789012/eu-west-1"),
      );
      expect((await aws.create("web1")).scope).toBe("123456789012/eu-west-1");
      await keyless({ AWS_REGION: "eu-west-1" }).list();
      expect(sent(sim(), "GetCallerIdentity")).toHaveLength(1);
    });

    test("a machine in Salt's default region is neither lost nor duplicated when AWS's settings name another", async () => {
      await open(sim()).create("web1");
      const aws = keyless({ AWS_REGION: "eu-west-1" });
      const [machine] = (await aws.list()).machines;
      await expect(aws.elsewhere(machine, {})).rejects.toThrow(/is in us-east-1.*AWS_REGION says eu-west-1/);
      expect(await aws.elsewhere(machine, { location: "us-east-1" })).toBeUndefined();
      for (const keys of [{ location: "eu-west-1" }, { subnetid: "subnet-0" }])
        expect(await aws.elsewhere(machine, keys)).toBe("us-east-1, not eu-west-1");
      sim().inject({ region: "us-east-1", effect: DENIED });
      expect(await aws.list()).toMatchObject({ machines: [], gaps: [] });
    });
  });
}
