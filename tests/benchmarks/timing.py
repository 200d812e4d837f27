import time
import tracemalloc


def fastest(*jobs, rounds=7):
    """Each job's best time in seconds and its last answer, from interleaved rounds."""
    times, answers = [float("inf")] * len(jobs), [None] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            answers[index] = job()
            times[index] = min(times[index], time.perf_counter() - start)
    return times, answers


def typical(first, second, rounds=11):
    """The times and answers of the round with the median ratio.

    A shared machine changes speed for seconds at a time, so two jobs' best times do not compare.
    """
    results = [fastest(first, second, rounds=1) for _ in range(rounds)]
    return sorted(results, key=lambda result: result[0][1] / result[0][0])[rounds // 2]


def compare(title, peer, ours, theirs, rows, target, agree):
    """Print a row for two jobs side by side, once `agree` has accepted their answers."""
    times, answers = typical(ours, theirs)
    agree(*answers)
    ratio = times[1] / times[0]
    verdict = f"{target}×" + (", missed" if ratio < target else "")
    shown = f"{ratio:.1f}×" if ratio >= 1.5 else f"{ratio:.2f}×"
    row(title, peer, *(duration(time / rows) for time in times), shown, verdict)


def against(is_met, target):
    return f" (target {target}{'' if is_met else ', missed'})"


def peak_bytes(job):
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def header(*titles):
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
