import type { ExecOptions } from "../../../base/exec.js";
import { nonEmptyLines } from "../../../base/text.js";
import { isKillStuck, type Engine } from "../engine/engine.js";

const THAW = 'for state in $(find /freezer -path "*$1*" -name freezer.state); do echo THAWED >"$state"; done';

/** Only a container's own cgroups are touched. A container of its image does that, since the engine may be remote. */
async function thaw(engine: Engine, containers: string[], options: ExecOptions): Promise<void> {
  const { stdout } = await engine.tryDocker(["inspect", "--format", "{{.Id}} {{.Image}}", ...containers], options);
  const sealed = [
    "--rm",
    "--pull=never",
    "--network=none",
    "--mount=type=bind,src=/sys/fs/cgroup/freezer,dst=/freezer",
  ];
  for (const [id = "", image = ""] of nonEmptyLines(stdout).map((line) => line.split(" ")))
    await engine.tryDocker(["run", ...sealed, "--entrypoint=sh", image, "-c", THAW, "sh", id], options);
}

/**
 * Runs a command of the engine that kills containers. runc freezes a pod's cgroup for a moment, and if its node is
 * killed just then, that cgroup stays frozen. On cgroup v1 no signal ends a frozen process, so the node would stay too.
 */
export async function killing(
  engine: Engine,
  command: string[],
  containers: string[],
  options: ExecOptions,
): Promise<void> {
  try {
    await engine.docker([...command, ...containers], options);
  } catch (error) {
    if (!isKillStuck(error)) throw error;
    await thaw(engine, containers, options);
    await engine.docker([...command, ...containers], options);
  }
}
