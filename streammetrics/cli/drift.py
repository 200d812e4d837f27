"""`streammetrics drift`."""

import math
import sys
from argparse import Namespace

from streammetrics.cli.drift_inputs import ONLY_IN_REFERENCE, read_samples
from streammetrics.cli.gate import Verdict
from streammetrics.cli.outputs import (
    GATE_FAILED,
    origin_of,
    prepare_outputs,
    print_data,
    print_result,
)
from streammetrics.core.files import write_atomically
from streammetrics.decisions.drift import verdict_of
from streammetrics.results.drift import ColumnDrift
from streammetrics.results.summary import as_json
from streammetrics.results.text import some_of
from streammetrics.tables.listing import storable


def drift(options: Namespace) -> int:
    inputs = [path for path in (options.reference, options.current) if path.is_file()]
    figure = prepare_outputs(options, inputs)
    reference, current, left_out = read_samples(options)
    found, by = ColumnDrift(reference, current, left_out), list(map(storable, options.by or []))
    verdict = _judged(found) if options.fail else None
    if options.save:
        current.results.accumulator.save(options.save, metadata={"scored_columns": {"by": by}})
    if options.json:
        print_data(as_json(found.summary() | ({"gate": verdict.summary()} if verdict else {})))
    elif options.csv:
        print_data(found.as_csv(by))
    else:
        print_result(found.as_table() + (f"\n\n{verdict}" if verdict else ""))
    if verdict and (options.csv or options.json):
        print(verdict, file=sys.stderr)
    if options.html:
        from streammetrics.reports.drift_page import render_drift

        origin = origin_of(options, {"by": options.by or []})
        page = render_drift(found, options.title, verdict.lines() if verdict else None, origin)
        write_atomically(options.html, page.encode())
    if figure is not None:
        from streammetrics.cli.pictures import save_panels
        from streammetrics.reports.drift_page import with_paths
        from streammetrics.reports.shifts import drift_panels

        save_panels(drift_panels(with_paths(found)), figure, options.plot)
    return GATE_FAILED if verdict and not verdict.passed else 0


def _judged(found: ColumnDrift) -> Verdict:
    """Among a thousand small samples, a few drift by chance. Those must not fail a job."""
    failures, doubtful, cautions = [], [], []
    for key, column, drift in found.flat():
        where = column + f" in {', '.join(key)}" * bool(key)
        if drift.drifted and found.is_sure(key, column):
            failures.append(f"{where}: {verdict_of(drift)}.")
        elif drift.drifted:
            doubtful.append(where)
    heading = "there is drift" if failures else "nothing could be tested"
    if any(math.isnan(drift.p_value) for drift in found.overall.drifts.values()):
        failures.append("One side has no rows.")
    if doubtful:
        cautions.append(f"Among this many tests, chance may explain: {some_of(doubtful)}.")
    if gone := [name for name, why in found.left_out.items() if why == ONLY_IN_REFERENCE]:
        cautions.append(
            f"The current rows lack these columns, which were not tested: {some_of(gone)}."
        )
    if untested := len(found.untested_groups):
        cautions.append(f"Groups that one side lacks were not tested: {untested:,}.")
    return Verdict("no drift is shown beyond chance", heading, failures, cautions)
