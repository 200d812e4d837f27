"""What the models in a comparison are called."""

from collections.abc import Sequence
from pathlib import Path

from streammetrics.errors import SettingError
from streammetrics.tables.listing import storable


def model_names(
    predictions: Sequence[str | Path], chosen: Sequence[str] | None, tables: int
) -> list[str]:
    """The chosen names, or else those of the columns or files, with folders if they need them."""
    if len(predictions) < 2 <= tables:
        raise SettingError(
            "If each file has one model, name the column that matches their rows with --id. "
            "Otherwise their rows are pooled, and each model needs a --pred, the baseline first."
        )
    if len(predictions) < 2:
        raise SettingError(
            "compare needs two or more models. Repeat --pred, --hypotheses or --run, with the "
            "baseline first."
        )
    if chosen:
        if not len(chosen) == len(set(chosen)) == len(predictions):
            raise SettingError(f"Give each of the {len(predictions)} models a --name of its own.")
        return list(map(storable, chosen))
    names = [
        storable((own.name or str(own)) if isinstance(own, Path) else own) for own in predictions
    ]
    if len(set(names)) < len(names):
        names = [storable(str(own)) for own in predictions]
    if len(set(names)) < len(names):
        names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    return names
