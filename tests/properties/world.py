from collections import Counter

from revl.engine import Rejected


class ScriptedWorld:
    """Answers each call as its first argument says, and keeps what it was asked."""

    def __init__(self):
        self.requests = []
        self.reports = []
        self.waits = []
        self._made = Counter()

    async def answer(self, request, run):
        self._made[request.step, request.direction] += 1
        made = self._made[request.step, request.direction]
        if made > 5:
            await run.end_retries(request.step)
        else:
            self.requests.append(request)
        script, number = request.args
        match script:
            case "reject":
                raise Rejected("declined")
            case "fail":
                raise RuntimeError("down")
            case "flaky" if made == 1:
                raise RuntimeError("busy")
            case "garble":
                return "not a number"
            case "cancel":
                await run.cancel()
            case "deadline":
                await run.pass_deadline()
            case "nothing":
                return None
        return (number * 7 + len(request.call)) % 101

    async def attend(self, wait, run):
        if wait.kind != "sleep":  # A sleep of zero may end before it is seen.
            self.waits.append((wait.step, wait.name, wait.fields))
        verdict = (wait.name or "").partition(".")[0]
        if verdict in ("yes", "no"):
            await run.decide(wait, approve=verdict == "yes", by="ada", note="")
            return
        if wait.name == "comes":
            await run.signal("comes", len(wait.step))
        await run.expire(wait)

    async def operate(self, hold, run):
        await run.dismiss(hold, by="ada")

    async def record_residue(self, report):
        self.reports.append(report)
