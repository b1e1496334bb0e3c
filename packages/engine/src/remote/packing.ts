// A call's arguments and results travel as JSON, which alone would turn `2.0` into 2 and a number key into text.
import { type Json, parseMembers, stringifyMembers } from "@spindrift/core";

export function packed<Message extends object>(message: Message): Message {
  return JSON.parse(stringifyMembers(message as Json));
}

/** What was never packed stays as it is. */
export function unpacked<Message extends object>(message: Message): Message {
  return parseMembers(JSON.stringify(message)) as Message;
}
