import { load, YAMLException } from "js-yaml";
import * as z from "zod";

/** A mapping or list that may still be the YAML or JSON that was typed. */
export function fromYaml<Schema extends z.ZodType>(
  schema: Schema,
  { secret = false } = {},
): z.ZodType<z.output<Schema>> {
  return z.preprocess((value, context) => {
    if (typeof value !== "string") return value;
    try {
      return load(value, { maxAliases: 100 });
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const { mark, reason } = error;
      const place = mark ? ` at line ${mark.line + 1}, column ${mark.column + 1}` : "";
      // Even the bare reason can quote the text, as it does an alias or a tag.
      context.addIssue(`is not YAML or JSON${place}${secret ? "" : `: ${reason}`}`);
      return z.NEVER;
    }
  }, schema);
}
