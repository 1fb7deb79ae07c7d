/** The sagas of shop.revl, beside a workflow of the application's own. */

import { condition } from "@temporalio/workflow";

export * from "./workflows";

export async function ownWorkflow(): Promise<void> {
  await condition(() => false);
}
