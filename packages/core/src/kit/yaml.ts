import {
  boolCoreTag,
  CORE_SCHEMA,
  FAILSAFE_SCHEMA,
  load,
  mergeTag,
  nullCoreTag,
  YAMLException,
} from "js-yaml";
import * as z from "zod";

/**
 * A mapping or list that may still be the YAML or JSON that was typed as an argument. `1.10` and `true` stay text, for
 * `schema` to convert where it wants to. Set `typed` for data that is passed on without a schema of its own.
 * Set `booleans` where `true` and `"true"` mean different things.
 */
export function fromYaml<Schema extends z.ZodType>(
  schema: Schema,
  { secret = false, typed = false, booleans = false } = {},
): z.ZodType<z.output<Schema>> {
  return z.preprocess((value, context) => {
    if (typeof value !== "string") return value;
    try {
      const tags = typed
        ? CORE_SCHEMA
        : FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag, ...(booleans ? [boolCoreTag] : []));
      return load(value, { maxAliases: 100, schema: tags });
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
