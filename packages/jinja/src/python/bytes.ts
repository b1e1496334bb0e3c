import { isAscii, isUtf8 } from "node:buffer";
import { fail } from "../errors.ts";
import { checkItems } from "../limits.ts";
import { builtin, table } from "./signature.ts";
import { asString, Bytes, type Value } from "./values.ts";

export function bytes(data: Buffer): Bytes {
  checkItems(data.length);
  return new Bytes(data);
}

/** Text stands for its UTF-8, as in Salt's filters. */
export function asBuffer(value: Value): Buffer {
  return value instanceof Bytes ? value.data : Buffer.from(asString(value));
}

function encodingOf(name: Value): "utf8" | "ascii" | "latin1" | "utf16le" {
  const plain = asString(name).toLowerCase().replace(/[-_ ]/g, "");
  if (plain === "utf8" || plain === "ascii" || plain === "latin1" || plain === "utf16le") return plain;
  if (plain === "iso88591") return "latin1";
  return fail(`the encoding '${name}' is not supported. There are utf-8, ascii, latin-1 and utf-16-le`);
}

function substitute(errors: Value, replacement: string, problem: string): string {
  return errors === "ignore" ? "" : errors === "replace" ? replacement : fail(problem);
}

export function encode(text: string, name: Value = "utf-8", errors: Value = "strict"): Bytes {
  const encoding = encodingOf(name);
  const foreign = encoding === "ascii" ? /\P{ASCII}/gu : encoding === "latin1" ? /[^\0-\xff]/gu : /\p{Cs}/gu;
  const fitting = text.replace(foreign, () =>
    substitute(errors, "?", `the text cannot be written in ${name}`),
  );
  return bytes(Buffer.from(fitting, encoding));
}

export function decode({ data }: Bytes, name: Value = "utf-8", errors: Value = "strict"): string {
  const encoding = encodingOf(name);
  const mend = (): string => substitute(errors, "\ufffd", `the bytes are not ${name}`);
  if (encoding === "ascii" && !isAscii(data)) return data.toString("latin1").replace(/\P{ASCII}/gu, mend);
  const text = data.toString(encoding);
  return encoding === "utf8" && !isUtf8(data) ? text.replaceAll("\ufffd", mend) : text;
}

export const BYTES_METHODS = table<Bytes>({
  decode: builtin("encoding? errors?", decode),
  hex: builtin("sep?", ({ data }, separator = "") =>
    data.toString("hex").replace(/..(?!$)/g, (pair) => pair + asString(separator).slice(0, 1)),
  ),
});
