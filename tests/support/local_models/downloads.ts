// Real programs and models for tests, fetched once into the temporary folder.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installOnce } from "../install_once.ts";

/** A program from conda-forge. Each package has a folder of its own, since llama.cpp and whisper.cpp conflict. */
export function condaProgram(program, name, version, build = "*") {
  return installOnce(`${name}-${version}`, join("bin", program), (folder) => {
    execFileSync("micromamba", ["create", "-qy", "-p", folder, "-c", "conda-forge", `${name}=${version}=${build}`]);
  });
}

/**
 * The path of a model that `convert` makes from a Hugging Face repository. The makers of these models publish only
 * safetensors, and the usual converters need PyTorch. `convert` gets a reader of the repository's files, and gives bytes.
 */
export function convertedModel(repository, revision, convert) {
  const file = `${repository.replace("/", "-")}-${revision.slice(0, 8)}.bin`;
  return installOnce("models", file, (folder) => {
    mkdirSync(folder, { recursive: true });
    const draft = join(folder, `${file}.part`);
    const read = (name) => {
      const url = `https://huggingface.co/${repository}/resolve/${revision}/${name}`;
      execFileSync("curl", [
        "--silent",
        "--show-error",
        "--fail",
        "--location",
        "--retry",
        "3",
        "--output",
        draft,
        url,
      ]);
      return name.endsWith(".json") ? JSON.parse(readFileSync(draft, "utf8")) : readFileSync(draft);
    };
    writeFileSync(draft, convert(read));
    renameSync(draft, join(folder, file));
  });
}
