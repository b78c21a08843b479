import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";

const integer = v.pipe(v.number(), v.integer());
const Place = v.object({ city: v.string() });
const Tree = v.object({ name: v.string(), children: v.array(v.lazy(() => Tree)) });
const Filter = v.union([v.object({ field: v.string() }), v.object({ all: v.array(v.lazy(() => Filter)) })]);

const types = {
  contact: v.object({ name: v.string(), email: v.optional(v.pipe(v.string(), v.email())) }),
  patch: v.object({ title: v.nullable(v.string()), note: v.nullish(v.string()) }),
  ticket: v.object({ priority: v.optional(v.picklist(["low", "high"]), "low") }),
  rating: v.object({
    stars: v.pipe(integer, v.minValue(1), v.maxValue(5)),
    weight: v.pipe(v.number(), v.gtValue(0), v.maxValue(1)),
  }),
  voucher: v.object({
    code: v.pipe(v.string(), v.regex(/^[A-Z]{2}\-\d+$/)),
    text: v.pipe(v.string(), v.minLength(1), v.maxLength(80)),
  }),
  event: v.object({ id: v.pipe(v.string(), v.uuid()), day: v.pipe(v.string(), v.isoDate()) }),
  tags: v.object({ tags: v.pipe(v.array(v.string()), v.minLength(1), v.maxLength(3)) }),
  point: v.object({ at: v.strictTuple([v.number(), v.string()]) }),
  stock: v.object({ stock: v.record(v.string(), integer) }),
  switches: v.object({ on: v.record(v.pipe(v.string(), v.regex(/^(fan|lamp)$/)), v.boolean()) }),
  shape: v.object({
    shape: v.variant("kind", [
      v.object({ kind: v.literal("circle"), radius: v.number() }),
      v.object({ kind: v.literal("square"), side: v.number() }),
    ]),
  }),
  key: v.object({ key: v.union([v.string(), integer]) }),
  tree: Tree,
  trip: v.object({ start: Place, end: Place }),
  envelope: v.object({ payload: v.unknown() }),
  places: v.array(Place),
  level: v.object({ level: v.picklist([1, 2, 3]) }),
  stamped: v.intersect([Place, v.object({ year: integer })]),
  closed: v.strictObject({ sku: v.pipe(v.string(), v.description("The stock number.")) }),
  filter: v.object({ where: Filter }),
};

export default { types, emit: (type) => toJsonSchema(type) };
