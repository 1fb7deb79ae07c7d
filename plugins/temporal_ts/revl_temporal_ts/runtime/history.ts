/** What an activity reads from the server about events that its run cannot order. */

import { Context } from "@temporalio/activity";

export async function countSignals(name: string, before: number): Promise<number> {
  const { events } = await getWorkflow(Context.current()).fetchHistory();
  return (events ?? []).filter(
    ({ workflowExecutionSignaledEventAttributes: signal, eventTime }) => {
      const time = Number(eventTime?.seconds) * 1_000 + Number(eventTime?.nanos ?? 0) / 1e6;
      return signal?.signalName === name && time < before;
    },
  ).length;
}

export function getWorkflow({ client, info }: Context) {
  const { workflowId = "", runId } = info.workflowExecution ?? {};
  return client.workflow.getHandle(workflowId, runId);
}
