import { z } from "zod";

const Place = z.object({ city: z.string() });
const Tree = z.object({
  name: z.string(),
  get children() {
    return z.array(Tree);
  },
});
const Filter = z.lazy(() => z.union([z.object({ field: z.string() }), z.object({ all: z.array(Filter) })]));

const types = {
  contact: z.object({ name: z.string(), email: z.email().optional() }),
  patch: z.object({ title: z.string().nullable(), note: z.string().nullable().optional() }),
  ticket: z.object({ priority: z.enum(["low", "high"]).default("low") }),
  rating: z.object({ stars: z.int().min(1).max(5), weight: z.number().gt(0).max(1) }),
  voucher: z.object({ code: z.string().regex(/^[A-Z]{2}\-\d+$/), text: z.string().min(1).max(80) }),
  event: z.object({ id: z.uuid(), day: z.iso.date() }),
  tags: z.object({ tags: z.array(z.string()).min(1).max(3) }),
  point: z.object({ at: z.tuple([z.number(), z.string()]) }),
  stock: z.object({ stock: z.record(z.string(), z.int()) }),
  switches: z.object({ on: z.partialRecord(z.enum(["fan", "lamp"]), z.boolean()) }),
  shape: z.object({
    shape: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("circle"), radius: z.number() }),
      z.object({ kind: z.literal("square"), side: z.number() }),
    ]),
  }),
  key: z.object({ key: z.union([z.string(), z.int()]) }),
  tree: Tree,
  trip: z.object({ start: Place, end: Place }),
  envelope: z.object({ payload: z.unknown() }),
  places: z.array(Place),
  level: z.object({ level: z.literal([1, 2, 3]) }),
  stamped: z.intersection(Place, z.object({ year: z.int() })),
  closed: z.strictObject({ sku: z.string().describe("The stock number.") }),
  filter: z.object({ where: Filter }),
};

export default { types, emit: (type) => z.toJSONSchema(type, { io: "input", reused: "ref" }) };
