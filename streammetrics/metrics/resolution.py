"""The warning that a histogram's bounds are wide: which scores cause it, and what helps."""

from streammetrics.core.readings import Interval
from streammetrics.errors import ResolutionWarning
from streammetrics.states.scores.cuts import sigmoid
from streammetrics.states.scores.histograms import CrowdedCell


def resolution_warning(
    name: str, bounds: Interval, cell: CrowdedCell, max_bins: int, from_logits: bool
) -> ResolutionWarning:
    low, high = cell.low, cell.high
    digits, likeliest = _roundest(low, high)
    if from_logits:  # The default may be round as a logit, or as a probability.
        low, high = sigmoid(low), sigmoid(high)
        digits, likeliest = min((digits, sigmoid(likeliest)), _roundest(low, high))
    return ResolutionWarning(
        f"{name} is only known to lie from {bounds[0]:.4f} to {bounds[1]:.4f}, mostly because "
        f"{cell.share_of_rows:.1%} of the rows share the bin of "
        f"{'probabilities' if from_logits else 'scores'} from {low:.9g} to {high:.9g}. "
        f"If they have one default score, name it, as in cuts=[{likeliest!r}]. That number is a "
        "guess: a cut must be the exact score, which is the commonest one in a sample. If they "
        f"lie in a narrow band, pass a sample's quantiles as cuts=, or raise max_bins "
        f"from {max_bins}."
    )


def _roundest(low: float, high: float) -> tuple[int, float]:
    """The number from `low` to below `high` that has the fewest digits, and how many."""
    for digits in range(1, 17):
        for number in (float(f"{end:.{digits}g}") for end in (low, low / 2 + high / 2)):
            if low <= number < high:
                return digits, number
    return 17, low
