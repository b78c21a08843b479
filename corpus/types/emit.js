// Prints the schema that a library emits for each type, as one object: `node emit.js zod`.
const { types, emit } = (await import(`./${process.argv[2]}.js`)).default;
const schemas = Object.entries(types).map(([name, type]) => [name, emit(type)]);
console.log(JSON.stringify(Object.fromEntries(schemas)));
