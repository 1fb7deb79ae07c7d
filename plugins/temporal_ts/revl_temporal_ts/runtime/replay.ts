/** The activity that answers a query from a closed run's history. See pinned.ts. */

import { Context } from "@temporalio/activity";
import type { WorkflowHandle } from "@temporalio/client";
import type { PayloadCodec } from "@temporalio/common";
import { Worker, type WorkflowBundleOption } from "@temporalio/worker";
import { REPLAY } from "./calls.js";
import type { Activity } from "./hosting.js";
import { parseJson } from "./json.js";

type Events = NonNullable<Awaited<ReturnType<WorkflowHandle["fetchHistory"]>>["events"]>;

// Values of `EventType`.
const [TIMED_OUT, TASK_SCHEDULED, TASK_STARTED, TASK_FAILED] = [4, 5, 6, 9];
const [SIGNALED, TERMINATED] = [26, 27];
const TASK_RESULTS = /^workflow(TaskCompleted|ExecutionUpdate(Accepted|Completed))/;

export function createReplayActivity(
  getBundle: () => Promise<WorkflowBundleOption>,
  payloadCodecs: PayloadCodec[],
): Activity {
  let bundle: WorkflowBundleOption | undefined;
  return async (workflowId: string, runId: string, query: string, page = 0) => {
    const { client } = Context.current();
    const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
    let answers: Record<string, unknown[]> = {};
    const capture = (_: unknown, text: string) => void (answers = parseJson(text));
    const options = {
      workflowBundle: (bundle ??= await getBundle()),
      replayName: REPLAY,
      dataConverter: { payloadCodecs },
      sinks: { revl: { answer: { fn: capture, callDuringReplay: true } } },
    };
    await Worker.runReplayHistory(options, { events: appendFinalTask(events ?? []) }, workflowId);
    const answer = answers[query]?.[page];
    if (!answer) throw new Error(`the replay gave no answer to ${query}`);
    return answer;
  };
}

/**
 * If the server closed the run, replace that event with a task for the events that no task has
 * taken. The signal `REPLAY` marks it as the last.
 */
function appendFinalTask(events: Events): Events {
  const { eventType, eventTime } = events.at(-1) ?? {};
  if (eventType !== TIMED_OUT && eventType !== TERMINATED) return events;
  const length = events.length - [...events].reverse().findIndex(isTaskResult);
  const isTaskEvent = (type: number) => type >= TASK_SCHEDULED && type <= TASK_FAILED;
  const pending = events.slice(length, -1).filter((e) => !isTaskEvent(Number(e.eventType)));
  const scheduledEventId = length + pending.length + 2;
  const added = [
    { eventType: SIGNALED, workflowExecutionSignaledEventAttributes: { signalName: REPLAY } },
    { eventType: TASK_SCHEDULED, workflowTaskScheduledEventAttributes: {} },
    { eventType: TASK_STARTED, workflowTaskStartedEventAttributes: { scheduledEventId } },
  ];
  const task = [...pending, ...added].map((event, index) => ({
    eventTime,
    ...event,
    eventId: length + index + 1,
  }));
  // The encoder takes a number wherever the types ask for a `Long`.
  return [...events.slice(0, length), ...(task as unknown as Events)];
}

/** Whether it completes a workflow task, or records one of that task's commands. */
function isTaskResult(event: Events[number]): boolean {
  return Object.entries(event).some(
    ([name, value]) => value && (TASK_RESULTS.test(name) || value.workflowTaskCompletedEventId),
  );
}
