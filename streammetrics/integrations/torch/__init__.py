"""Merging the ranks of `torch.distributed`, and metrics for Lightning's loops."""

import lazy_loader

# Each name is imported when it is first used, since only `to_torchmetrics` needs torchmetrics.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
