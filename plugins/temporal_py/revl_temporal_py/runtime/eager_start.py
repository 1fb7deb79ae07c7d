"""Whether a client may hand a run's first task to a worker in its own process.

The server does not route that task by version, so it could start a run on a build that
was never made current. Only a worker that is known to be unversioned may take one.
"""

from temporalio.client import Client
from temporalio.worker import Worker

# On the connection, since each package has its own copy of this module.
_ATTRIBUTE = "_revl_eager_task_queues"


def register_worker(client: Client, worker: Worker) -> None:
    queues = vars(client.service_client).setdefault(_ATTRIBUTE, {})
    is_eager = queues.get(worker.task_queue, True) and not _is_versioned(worker)
    queues[worker.task_queue] = is_eager


def can_start_eagerly(client: Client, task_queue: str) -> bool:
    return bool(vars(client.service_client).get(_ATTRIBUTE, {}).get(task_queue))


def _is_versioned(worker: Worker) -> bool:
    config = worker.config(active_config=True)
    deployment = config.get("deployment_config")
    is_deployed = deployment and deployment.use_worker_versioning
    return bool(is_deployed or config.get("use_worker_versioning"))
