// The workflows' bundle loads this file by its path, and looks for this name.
import { defaultPayloadConverter, type Payload, type PayloadConverter } from "@temporalio/common";
import { upgraded } from "../upgrade.ts";

export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload: <Value>(payload: Payload) => upgraded(defaultPayloadConverter.fromPayload(payload)) as Value,
};
