// Temporal's worker loads this file by its path, and looks for these two names.
import {
  CompositePayloadConverter,
  type Payload,
  type PayloadConverter,
  UndefinedPayloadConverter,
} from "@temporalio/common";
import { parse, stringify } from "./exact-json.ts";
import { upgraded } from "./upgrade.ts";

export { failureConverter } from "./failures.ts";

const encodingType = "json/plain";

export const payloadConverter: PayloadConverter = new CompositePayloadConverter(
  new UndefinedPayloadConverter(),
  {
    encodingType,
    toPayload: (value) => ({
      metadata: { encoding: Buffer.from(encodingType) },
      data: Buffer.from(stringify(value)),
    }),
    fromPayload: <Value>({ data }: Payload) => upgraded(parse(Buffer.from(data ?? []).toString())) as Value,
  },
);
