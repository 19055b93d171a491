// Real programs and models for tests, fetched once into the temporary folder.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A program from conda-forge. Each package has a folder of its own, since llama.cpp and whisper.cpp conflict. */
export function condaProgram(program, name, version, build = "*") {
  const folder = join(tmpdir(), `discord-nova-${name}-${version}`);
  const command = join(folder, "bin", program);
  if (!existsSync(command)) {
    execFileSync("micromamba", ["create", "-qy", "-p", folder, "-c", "conda-forge", `${name}=${version}=${build}`]);
  }
  return command;
}

/**
 * The path of a model that `convert` makes from a Hugging Face repository. The makers of these models publish only
 * safetensors, and the usual converters need PyTorch. `convert` gets a reader of the repository's files, and gives bytes.
 */
export function convertedModel(repository, revision, convert) {
  const folder = join(tmpdir(), "discord-nova-models");
  const path = join(folder, `${repository.replace("/", "-")}-${revision.slice(0, 8)}.bin`);
  if (existsSync(path)) return path;
  mkdirSync(folder, { recursive: true });
  const draft = `${path}.part`;
  const read = (name) => {
    const url = `https://huggingface.co/${repository}/resolve/${revision}/${name}`;
    execFileSync("curl", ["--silent", "--show-error", "--fail", "--location", "--retry", "3", "--output", draft, url]);
    return name.endsWith(".json") ? JSON.parse(readFileSync(draft, "utf8")) : readFileSync(draft);
  };
  writeFileSync(draft, convert(read));
  renameSync(draft, path);
  return path;
}
