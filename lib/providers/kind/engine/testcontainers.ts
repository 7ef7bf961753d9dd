import type { ContainerRuntimeClient } from "testcontainers";
import { HostError, messageOf } from "../../../base/errors.js";
import type { EngineEnv } from "./user-engine.js";

/** Connects testcontainers, which takes its engine from the environment, once in a process. */
export async function connectEngine(env: EngineEnv): Promise<ContainerRuntimeClient> {
  // Its reaper would need an image pull, and does not know kind's nodes; nodeproof sweeps for itself.
  Object.assign(process.env, env, { TESTCONTAINERS_RYUK_DISABLED: "true" });
  // What nodeproof publishes is on loopback. It would take a bridge's address whenever it thinks it is in a container.
  process.env.TESTCONTAINERS_HOST_OVERRIDE ??= "127.0.0.1";
  // It would rename the registry's image, which is already on the engine.
  delete process.env.TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX;
  const { getContainerRuntimeClient } = await import("testcontainers");
  const { getContainerRuntimeConfig } =
    await import("testcontainers/build/container-runtime/strategies/utils/config.js");
  // ~/.testcontainers.properties wins over DOCKER_HOST, and would send it to another engine than kind's.
  Object.assign(await getContainerRuntimeConfig(), {
    tcHost: undefined,
    dockerTlsVerify: process.env.DOCKER_TLS_VERIFY,
  });
  try {
    return await getContainerRuntimeClient();
  } catch (error) {
    throw new HostError(`the Docker engine at ${env.DOCKER_HOST} does not answer: ${messageOf(error)}`);
  }
}
