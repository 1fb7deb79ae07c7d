"""Making a report fit: in pages for the sink, and cut short for a failure or query."""

from .wire import Json, size_of

PAGE_BYTES = 1_000_000
WHOLE_REPORT_BYTES = 500_000
CUT_LIST_BYTES = 80_000
CUT_VALUE_BYTES = 1_000
MAX_MESSAGE_LENGTH = 2_000

LISTS = ("compensated", "outstanding", "committed", "unread", "operator")


def cut_text(text: str, limit: int = MAX_MESSAGE_LENGTH) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]} <cut: {len(text)} characters>"


def cut_value(value: Json, limit: int = CUT_VALUE_BYTES) -> Json:
    size = size_of(value)
    return value if size <= limit else f"<cut: {size} bytes>"


def cut_list(items: list[Json]) -> list[Json]:
    """As many of the first items as fit."""
    room = CUT_LIST_BYTES
    for count, item in enumerate(items):
        room -= size_of(item)
        if room < 0:
            return items[:count]
    return items


def with_short_values(report: Json, limit: int) -> Json:
    """Every entry, with no argument, message or payload of over `limit` bytes."""

    def short(entry: Json) -> Json:
        args = [cut_value(arg, limit) for arg in entry["args"]]
        return {**entry, "args": args, "message": cut_text(entry["message"], limit)}

    return {
        **report,
        "outstanding": [short(entry) for entry in report["outstanding"]],
        "unread": [
            {**signal, "payload": cut_value(signal["payload"], limit)}
            for signal in report["unread"]
        ],
        "result": cut_value(report["result"], CUT_LIST_BYTES),
    }


def fitted(report: Json) -> Json:
    """The report, or a shorter one whose `cut` counts what is left out."""
    if size_of(report) <= WHOLE_REPORT_BYTES:
        return report
    short = {**with_short_values(report, CUT_VALUE_BYTES), "cut": {}}
    for name in LISTS:
        if name in report:
            short[name] = cut_list(short[name])
            short["cut"][name] = len(report[name]) - len(short[name])
    return short


def pages(report: Json) -> list[Json]:
    """Reports that hold every entry between them, and each fit one payload."""
    if size_of(report) <= PAGE_BYTES:
        return [report]
    names = [name for name in LISTS if name in report]
    result = [{**report, **{name: [] for name in names}}]
    room = PAGE_BYTES - size_of(result[0])
    for name in names:
        for entry in report[name]:
            size = size_of(entry) + 1
            if size > room:
                result.append({**report, "result": None, **{n: [] for n in names}})
                room = PAGE_BYTES
            result[-1][name].append(entry)
            room -= size
    return [
        {**page, "page": number, "pages": len(result)}
        for number, page in enumerate(result, 1)
    ]
