"""Types that let a wrapper's annotations follow its template."""

from typing import Any, Protocol

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.generics import TypeVar
from streammetrics.core.leaf import Leaf

TemplateT = TypeVar("TemplateT", bound=Accumulator, covariant=True, default=Any)
LeafT = TypeVar("LeafT", bound=Leaf, covariant=True, default=Any)
ResultT = TypeVar("ResultT", covariant=True, default=Any)


class HasResult(Protocol[ResultT]):
    def result(self) -> ResultT: ...


class Wraps(Protocol[ResultT]):
    """As the type of `self`, it names the type of the template's result."""

    @property
    def metric(self) -> HasResult[ResultT]: ...
