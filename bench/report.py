"""report.py RESULTS OUT: writes the tables of OUT/performance.md, and its plot, from JSON results.

Text above the marker line of an existing page is kept.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

Row = dict[str, Any]

MARKER = "<!-- bench/report.py writes everything below this line. -->"
NOT_PEERS = ("Upsweep", "copy", "serial STL")
PLOTTED = ("scan u32", "scan f32", "scan u8", "sum f32", "bounding box f32")


def best_peer(row: Row) -> tuple[str, float] | None:
    peers = [(time["us"], name) for name, time in row["times"].items() if name not in NOT_PEERS]
    return min(peers)[::-1] if peers else None


def ratio(row: Row) -> float | None:
    peer = best_peer(row)
    return peer[1] / row["times"]["Upsweep"]["us"] if peer else None


def count_text(count: int) -> str:
    return f"2^{count.bit_length() - 1}" if count.bit_count() == 1 else f"{count:,}"


def time_text(us: float) -> str:
    return f"{us:,.0f}" if us >= 100 else f"{us:.3g}"


def table(head: list[str], lines: Iterable[list[str]]) -> str:
    rows = [head, ["---"] + ["--:"] * (len(head) - 1), *lines]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


def name_of(row: Row) -> str:
    return ", ".join(filter(None, (row["work"], row["variant"])))


def timing_table(rows: list[Row], on_gpu: bool) -> str:
    extras = [name for name in NOT_PEERS[1:] if any(name in row["times"] for row in rows)]
    has_scratch = on_gpu and any(row["times"]["Upsweep"].get("scratch") for row in rows)

    def cells(row: Row) -> list[str]:
        times, peer, gain = row["times"], best_peer(row), ratio(row) or 0
        line = [name_of(row), count_text(row["count"]), time_text(times["Upsweep"]["us"]), "", ""]
        if peer:
            inexact = "†" * (times[peer[0]].get("error", 0) > 0.01)
            line[3] = f"{peer[0]}{inexact} {time_text(peer[1])}"
            line[4] = f"**{gain:.2f}**" if gain < 0.95 else f"{gain:.2f}"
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


def title(results: Row) -> str:
    where = results["model"]
    if not results["gpu"]:
        where += f", {results['processors']} threads"
    return f"{where}, from {results['interface']}"


def plot(in_c: list[Row], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "upsweep"})
    figure, axes = plt.subplots(1, len(in_c), figsize=(4.4 * len(in_c), 3.6), squeeze=False)
    for results, panel in zip(in_c, axes[0], strict=True):
        for work in PLOTTED:
            rows = [row for row in results["rows"] if name_of(row) == work and best_peer(row)]
            counts = [row["count"] for row in rows]
            panel.plot(counts, [ratio(row) for row in rows], marker=".", label=work)
        panel.axhline(1, color="gray", linewidth=0.8)
        panel.set_xscale("log", base=2)
        panel.set_yscale("log", base=2)
        panel.yaxis.set_major_formatter("{x:g}")
        panel.set(xlabel="items", ylabel="best peer's time over ours")
        panel.set_title(title(results).removesuffix(", from C"), fontsize=10)
    axes[0][0].legend(fontsize=8)
    figure.tight_layout()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    source, out = map(Path, sys.argv[1:])
    everything = [json.loads(path.read_text()) for path in sorted(source.glob("*.json"))]
    everything.sort(key=lambda results: (not results["gpu"], -results["processors"]))
    plot([results for results in everything if results["interface"] == "C"], out / "ratios.svg")

    page = out / "performance.md"
    text = (page.read_text() if page.exists() else "").partition(MARKER)[0]
    text += f"{MARKER}\n\n![The best peer's time over ours, by count](ratios.svg)\n"
    for results in everything:
        rows = [row for row in results["rows"] if row["variant"] != "plan"]
        plans = [row for row in results["rows"] if row["variant"] == "plan"]
        losses = [row for row in rows if (ratio(row) or 1) < 0.95]
        text += f"\n## {title(results)}\n\nOf {len(rows)} rows, {len(losses)} are below 0.95.\n"
        if losses:
            text += f"\n{timing_table(losses, results['gpu'])}"
        every_row = timing_table(rows, results["gpu"])
        text += f"\n<details><summary>Every row</summary>\n\n{every_row}\n</details>\n"
        if plans:
            text += f"\n{planning_table(plans)}"
    page.write_text(text)


if __name__ == "__main__":
    main()
