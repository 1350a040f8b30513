"""Turns timings into a Markdown table and an SVG chart."""

from collections.abc import Callable
from statistics import geometric_mean, median
from xml.sax.saxutils import escape

# Seconds, by workload and then by simulator.
Timings = dict[str, dict[str, float]]

OURS = "bequest"
BEFORE = "before"
BASELINE = "QuEST"
SUMMARIES: dict[str, Callable[[list[float]], float]] = {"geometric mean": geometric_mean, "median": median, "worst": min}
OUR_COLOURS = ["#1f6feb", "#2da44e", "#8250df", "#1b9aaa"]
PEER_COLOURS = ["#d4a72c", "#e16f24", "#bf3989", "#cf222e"]
GREY = "#8b949e"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def ratio(value: float) -> str:
    return f"{value:.0f}×" if value >= 100 else f"{value:#.3g}×"


def simulators(timings: Timings) -> list[str]:
    return list(dict.fromkeys(name for row in timings.values() for name in row))


def rivals(timings: Timings) -> list[tuple[str, str]]:
    """Each of our modes meets QuEST and the same mode of another build. Only the fastest meets the other peers."""
    names = simulators(timings)
    ours = [name for name in names if name.startswith(OURS)]

    def meets(us: str, peer: str) -> bool:
        if peer.startswith(BEFORE):
            return peer == us.replace(OURS, BEFORE)
        return peer == BASELINE or us == fastest_fp64(timings, ours)

    return [(us, peer) for us in ours for peer in names if peer not in ours and meets(us, peer)]


def table(timings: Timings) -> str:
    """One row a workload: each simulator's time, then how many times faster we are than each rival."""
    names, pairs = simulators(timings), rivals(timings)
    gains = [{key: row[peer] / row[us] for key, row in timings.items() if {us, peer} <= {*row}} for us, peer in pairs]
    rows = [["", *names, *(f"{us} over {peer}" for us, peer in pairs)]]
    rows.append(["---"] + ["---:"] * (len(rows[0]) - 1))
    for workload, row in timings.items():
        times = [duration(row[name]) if name in row else "" for name in names]
        rows.append([f"`{workload}`", *times, *(ratio(gain[workload]) if workload in gain else "" for gain in gains)])
    for name, summary in SUMMARIES.items() if gains else []:
        rows.append([name, *[""] * len(names), *(ratio(summary(list(gain.values()))) for gain in gains)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def fastest_fp64(timings: Timings, ours: list[str]) -> str:
    return min(ours, key=lambda name: ("fp32" in name, sum(row.get(name, 0) for row in timings.values())))


def chart(timings: Timings, title: str) -> str:
    """Bars of each simulator's speed as a multiple of QuEST's, legible on light and dark pages."""
    speeds = {
        workload: {name: row[BASELINE] / seconds for name, seconds in row.items()}
        for workload, row in timings.items()
        if BASELINE in row
    }
    ours, peers = iter(OUR_COLOURS), iter(PEER_COLOURS)
    colours = {
        name: GREY if name == BASELINE else next(ours if name.startswith(OURS) else peers)
        for name in simulators(speeds)
    }
    width, left, bar = 720, 90, 14
    scale = (width - left - 60) / max(speed for row in speeds.values() for speed in row.values())

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'

    def box(x: float, y: float, length: float, name: str) -> str:
        return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="{bar - 2}" rx="2" fill="{colours[name]}"/>'

    parts, x, y = [text(left, 16, title, 'font-size="14" font-weight="bold"')], left, 54
    for name in colours:
        parts += [box(x, 28, bar - 2, name), text(x + bar + 2, 38, name)]
        x += 7 * len(name) + 26
    for workload, row in speeds.items():
        parts.append(text(left - 8, y + bar * len(row) // 2 + 3, workload, 'text-anchor="end"'))
        for name, speed in row.items():
            parts += [box(left, y, speed * scale, name), text(left + speed * scale + 5, y + 10, ratio(speed))]
            y += bar
        y += 8
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {y}" width="{width}" height="{y}" '
        'font-family="sans-serif" font-size="12" fill="#768390">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])
