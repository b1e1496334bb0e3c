import { once } from "node:events";
import { get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scratch } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { describeOnMoto, open } from "./support.ts";

describeOnMoto(
  "over HTTPS, as salt-cloud needs it",
  (sim) => {
    const trusting = () =>
      open(sim(), { endpoint: sim().endpoint, ca_file: join(scratch({ ca: sim().ca }), "ca") });

    test("a private authority is trusted only through ca_file", async () => {
      await expect(open(sim(), { endpoint: sim().endpoint }).ping()).rejects.toThrow(/certificate/);
      expect(sim().requests).toEqual([]);
      expect(await trusting().names()).toEqual([]);
    });

    test("a request in Salt's style is understood", async () => {
      const aws = trusting();
      const { id } = await aws.create("web1");
      const query = `Action=CreateTags&Version=2016-11-15&ResourceId.1=${id}&Tag.0.Key=Name&Tag.0.Value=web2`;
      const headers = {
        authorization: "AWS4-HMAC-SHA256 Credential=FAKE/20250101/us-east-1/ec2/aws4_request",
      };
      const [response] = await once(get(`${sim().url}/?${query}`, { ca: sim().ca, headers }), "response");
      expect(await text(response)).toMatch(/<CreateTagsResponse[^>]*><requestId>/);
      expect(await aws.names()).toEqual(["web2"]);
    });
  },
  { salt: true },
);
