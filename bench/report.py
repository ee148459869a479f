"""report.py RESULTS OUT: writes OUT/performance.md, OUT/timings.md and a plot from JSON results.

Text above the marker line of an existing performance.md is kept. Each loss is listed under its
reason in losses.toml.
"""

import json
import statistics
import sys
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

Row = dict[str, Any]
Run = dict[str, Any]

MARKER = "<!-- bench/report.py writes everything below this line. -->"
NOT_PEERS = ("Upsweep", "copy", "serial STL")
LOSS = 0.95
OLDER_PATHS = ("sm_75", "sm_80")


def best_peer(row: Row) -> tuple[str, float] | None:
    peers = [(time["us"], name) for name, time in row["times"].items() if name not in NOT_PEERS]
    return min(peers)[::-1] if peers else None


def ratio(row: Row) -> float:
    peer = best_peer(row)
    assert peer
    return float(peer[1] / row["times"]["Upsweep"]["us"])


def timed(run: Run) -> list[Row]:
    return [row for row in run["rows"] if row["variant"] != "plan"]


def compared(run: Run) -> list[Row]:
    return [row for row in timed(run) if best_peer(row)]


def count_text(count: int) -> str:
    return f"2^{count.bit_length() - 1}" if count.bit_count() == 1 else f"{count:,}"


def time_text(us: float) -> str:
    return f"{us:,.0f}" if us >= 100 else f"{us:.3g}"


def table(head: list[str], lines: Iterable[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(head) - text_columns)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (head, rule, *lines))


def name_of(row: Row) -> str:
    return ", ".join(filter(None, (row["work"], row["variant"])))


def machine(run: Run) -> str:
    if not run["gpu"]:
        return f"{run['model']}, {run['processors']} threads"
    return f"{run['model']}" + f", {run['path']} code" * bool(run["path"] in OLDER_PATHS)


def title(run: Run) -> str:
    scale: float = run.get("scale", 1)
    return f"{machine(run)}, from {run['interface']}" + f", counts times {scale:g}" * (scale != 1)


def timing_table(run: Run) -> str:
    rows = timed(run)
    extras = [name for name in NOT_PEERS[1:] if any(name in row["times"] for row in rows)]
    has_scratch = run["gpu"] and any(row["times"]["Upsweep"].get("scratch") for row in rows)

    def cells(row: Row) -> list[str]:
        times, peer = row["times"], best_peer(row)
        line = [name_of(row), count_text(row["count"]), time_text(times["Upsweep"]["us"]), "", ""]
        if peer:
            inexact = "†" * (times[peer[0]].get("error", 0) > 0.01)
            line[3] = f"{peer[0]}{inexact} {time_text(peer[1])}"
            line[4] = f"**{ratio(row):.2f}**" if ratio(row) < LOSS else f"{ratio(row):.2f}"
        line += [time_text(times[name]["us"]) if name in times else "" for name in extras]
        if has_scratch:
            sizes = [times[name]["scratch"] / 1024 for name in ("Upsweep", *(peer or ())[:1])]
            line.append(" / ".join(f"{size:.0f}" for size in sizes))
        return line

    head = ["Work", "Items", "Upsweep", "Best peer", "Ratio", *extras]
    return table(head + ["Scratch KiB, ours / peer's"] * has_scratch, map(cells, rows))


def planning_table(rows: list[Row]) -> str:
    kinds = ("cold", "disk", "loaded")
    lines = ([row["work"], *(time_text(row["times"][k]["us"]) for k in kinds)] for row in rows)
    return table(["Making a plan", "Cold", "From the disk cache", "Already loaded"], lines)


def timings_page(runs: list[Run]) -> str:
    text = "# Timings\n\nEvery row of the benchmark, in microseconds, with losses in bold.\n"
    text += "[Performance](performance.md) has the method.\n"
    for run in runs:
        text += f"\n## {title(run)}\n\n{timing_table(run)}"
        if plans := [row for row in run["rows"] if row["variant"] == "plan"]:
            text += f"\n{planning_table(plans)}"
    return text


def summary_table(runs: list[Run]) -> str:
    def cells(run: Run) -> list[str]:
        ratios = [ratio(row) for row in compared(run)]
        return [
            title(run),
            str(len(ratios)),
            f"{statistics.median(ratios):.2f}",
            str(sum(gain >= 2 for gain in ratios)),
            str(sum(gain < LOSS for gain in ratios)),
            f"{min(ratios):.2f}",
        ]

    head = ["Run", "Rows with a peer", "Median ratio", "2 or more", f"Below {LOSS}", "Worst"]
    return table(head, map(cells, runs))


def explains(reason: Row, run: Run, row: Row) -> bool:
    label = f"{row['work']}/{row['variant']}/{row['count']}"
    return (
        reason["on"] == ("gpu" if run["gpu"] else "cpu")
        and run["interface"].startswith(reason.get("interface", "C"))
        and run["path"] in reason.get("paths", [run["path"]])
        and any(fnmatchcase(label, pattern) for pattern in reason["rows"])
    )


def losses_table(runs: list[Run]) -> str:
    reasons = tomllib.loads(Path(__file__).with_name("losses.toml").read_text())["loss"]
    groups: dict[tuple[str, str], list[Row]] = {}
    for run in runs:
        where = f"{'GPU' if run['gpu'] else 'CPU'}, {run['interface'].split()[0]}"
        for row in compared(run):
            if ratio(row) < LOSS:
                whys = (reason["why"] for reason in reasons if explains(reason, run, row))
                groups.setdefault((where, next(whys, "Not profiled.")), []).append(row)

    def cells(key: tuple[str, str]) -> list[str]:
        rows = sorted(groups[key], key=ratio)
        works = "; ".join(dict.fromkeys(row["work"] for row in rows))
        return [key[0], works, key[1], str(len(rows)), f"{ratio(rows[0]):.2f}"]

    worst_first = sorted(groups, key=lambda key: min(map(ratio, groups[key])))
    return table(["Where", "Work", "Why", "Rows", "Worst"], map(cells, worst_first), 3)


def plot(runs: list[Run], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "upsweep"})
    machines = list(dict.fromkeys(machine(run) for run in runs if run["path"] not in OLDER_PATHS))
    figure, axes = plt.subplots(
        1, len(machines), figsize=(4.4 * len(machines), 3.8), sharey=True, squeeze=False
    )
    for name, panel in zip(machines, axes[0], strict=True):
        for language in ("C", "Python"):
            chosen = [r for r in runs if machine(r) == name and r["interface"].startswith(language)]
            rows = [row for run in chosen for row in compared(run)]
            counts = [row["count"] for row in rows]
            panel.plot(counts, [ratio(row) for row in rows], ".", ms=3, label=f"from {language}")
        panel.axhline(1, color="gray", linewidth=0.8)
        panel.set_xscale("log")
        panel.set_yscale("log", base=2)
        panel.yaxis.set_major_formatter("{x:g}")
        panel.set_xlabel("items")
        panel.set_title(name, fontsize=10)
    axes[0][0].set_ylabel("best peer's time over ours")
    axes[0][0].legend(fontsize=8)
    figure.tight_layout()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    source, out = map(Path, sys.argv[1:])
    runs = [json.loads(path.read_text()) for path in source.glob("*.json")]
    runs.sort(key=lambda run: (not run["gpu"], -run["processors"], machine(run), title(run)))
    (out / "timings.md").write_text(timings_page(runs))

    runs = [run for run in runs if compared(run)]
    if not runs:
        return
    plot(runs, out / "ratios.svg")
    page = out / "performance.md"
    text = (page.read_text() if page.exists() else "").partition(MARKER)[0]
    text += f"{MARKER}\n\n## Results\n\n[Timings](timings.md) has every row of these runs.\n\n"
    text += f"{summary_table(runs)}\n![Every row's ratio, by its count](ratios.svg)\n"
    page.write_text(f"{text}\n## Losses\n\n{losses_table(runs)}")


if __name__ == "__main__":
    main()
