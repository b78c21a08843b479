// Builds the native library, and copies it and the licences into the package. PROFILE names a Cargo profile.

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";

const profile = process.env.PROFILE ?? "release";
const messages = execFileSync(
  "cargo",
  ["build", "--locked", "--profile", profile, "--message-format", "json-render-diagnostics"],
  { cwd: new URL(".", import.meta.url), stdio: ["ignore", "pipe", "inherit"], maxBuffer: Infinity },
);
const library = String(messages)
  .trim()
  .split("\n")
  .flatMap((line) => JSON.parse(line).filenames ?? [])
  .find((name) => /schemalect_node\.(so|dylib|dll)$/.test(name));
copyFileSync(library, new URL(`lib/schemalect.${process.platform}-${process.arch}.node`, import.meta.url));
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) {
  copyFileSync(new URL(`../../${name}`, import.meta.url), new URL(`lib/${name}`, import.meta.url));
}
