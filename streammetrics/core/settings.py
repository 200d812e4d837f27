"""Settings: declared once as class attributes, checked on construction, then read-only.

Knowing them all is what lets `empty`, `==`, `repr`, merging and storage be written once.
"""

import inspect
from itertools import chain
from typing import Any, ClassVar, TypeVar, dataclass_transform

from streammetrics.core.checks import Check, plain_data
from streammetrics.errors import SettingError
from streammetrics.values.scalars import UnusableValueError, quote

_REQUIRED: Any = inspect.Parameter.empty


class Setting:
    """It has no `__get__`, so that reading a setting is a plain attribute look-up."""

    def __init__(self, check: Check, default: object, kw_only: bool, added: bool = False) -> None:
        self.check, self.default, self.kw_only, self.added = check, default, kw_only, added

    def __set__(self, instance: object, value: object) -> None:
        raise AttributeError("Settings cannot change once rows may depend on them. Make a new one.")


def checked(name: str, value: object, check: Check) -> Any:
    try:
        return check(value)
    except UnusableValueError as error:
        raise SettingError(f"{name} is {quote(value)}, {error}") from None


def setting(
    check: Check, *, default: Any = _REQUIRED, kw_only: bool = True, added: bool = False
) -> Any:
    """Declares a setting. `check` returns the value to keep, or raises `UnusableValueError`.

    One that is `added` came after its class was first released. It is then stored only if it
    differs from its default, so that older replicas read the state.
    """
    return Setting(check, default, kw_only, added)


class _Signature:
    """Shows the settings to `help`, `inspect` and editors."""

    def __get__(self, instance: object, owner: "type[Configured]") -> inspect.Signature:
        kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return inspect.Signature(
            [
                inspect.Parameter(name, kinds[declared.kw_only], default=declared.default)
                for name, declared in owner._declared.items()
            ]
        )


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(setting,))
class Configured:
    """Each public, annotated attribute of a subclass is a setting."""

    __signature__: ClassVar[_Signature] = _Signature()
    _declared: ClassVar[dict[str, Setting]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()  # for `Generic`
        if "__init__" in vars(cls):
            raise TypeError(
                f"{cls.__name__} defines __init__, whose arguments could not be merged or stored. "
                "Declare each as an annotated class attribute, such as `delta: float = 1.0`."
            )
        for name, annotation in inspect.get_annotations(cls).items():
            default = vars(cls).get(name, _REQUIRED)
            is_setting = not name.startswith("_") and "ClassVar" not in str(annotation)
            if is_setting and not isinstance(default, Setting):
                setattr(cls, name, Setting(plain_data, default, kw_only=True))
        # A subclass fixes an inherited setting by giving the name a plain value.
        inherited = (vars(base).get("_declared", ()) for base in cls.__mro__[:0:-1])
        members: dict[str, Any] = {
            name: getattr(cls, name, None)
            for name in chain(*inherited, vars(cls))
            if name[0] != "_"
        }
        declared = [item for item in members.items() if isinstance(item[1], Setting)]
        cls._declared = dict(sorted(declared, key=lambda item: item[1].kw_only))

    def __init__(self, /, *positional: Any, **keywords: Any) -> None:
        try:
            given = self.__signature__.bind(*positional, **keywords)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}{self.__signature__}: {error}") from None
        given.apply_defaults()
        arguments = given.arguments.items()
        self._adopt(
            {name: checked(name, value, self._declared[name].check) for name, value in arguments}
        )
        self._check_settings()
        self._start()

    def _adopt(self, settings: dict[str, Any]) -> None:
        # A plain assignment first, and no `update`: only then do instances share their dicts'
        # keys, without which CPython looks up every method call the slow way.
        self._settings = settings
        for name, value in settings.items():
            vars(self)[name] = value

    def _check_settings(self) -> None:
        """Refuse settings that are each valid but do not go together."""

    def _start(self) -> None:
        """Set up the state of no rows."""

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting by name, defaults included."""
        return dict(self._settings)

    def _saved_settings(self) -> dict[str, Any]:
        """The settings that files and pickles hold."""
        return {
            name: value
            for name, value in self._settings.items()
            if not (self._declared[name].added and value == self._declared[name].default)
        }

    def _describe(self) -> str:
        """The call that would make this, leaving out defaults."""
        shown = [
            f"{name}={value!r}" if declared.kw_only else repr(value)
            for name, declared in self._declared.items()
            if (value := getattr(self, name)) != declared.default
        ]
        return f"{type(self).__name__}({', '.join(shown)})"


C = TypeVar("C", bound=Configured)


def with_settings(cls: type[C], settings: dict[str, Any]) -> C:
    """An instance that has these checked settings, and no state yet."""
    instance = cls.__new__(cls)
    instance._adopt(settings)
    return instance
