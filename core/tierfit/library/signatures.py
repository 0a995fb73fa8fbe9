"""Gives `help` and a notebook's completion the keywords that a request's schema defines.

Static checkers read the same keywords from `keywords.py` and `analysis_methods.py`.
"""

from collections.abc import Callable
from functools import cache
from inspect import Parameter, signature
from typing import Any, TypeVar

from pydantic import BaseModel

Function = TypeVar("Function", bound=Callable[..., Any])


def takes_keys_of(schema: type[BaseModel]) -> Callable[[Function], Function]:
    """Show the schema's keys in place of a function's `**keys`, and describe each."""

    def decorate(function: Function) -> Function:
        usual = signature(function)
        *parameters, _ = usual.parameters.values()
        descriptions = [function.__doc__ or ""]
        for key, field in schema.model_fields.items():
            if key not in usual.parameters:
                default = field.get_default(call_default_factory=True)
                parameters.append(Parameter(key, Parameter.KEYWORD_ONLY, default=default))
                descriptions += [f"{key}: {field.description}"] if field.description else []
        vars(function)["__signature__"] = usual.replace(parameters=parameters)
        function.__doc__ = "\n\n".join(descriptions)
        return function

    return decorate


class AnalysisMethod:
    """The analysis of the same name, with its request's keys as keywords.

    It is made on first use, so that a plain fit does not pay for loading every schema.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, fit: object, owner: type) -> Callable[..., Any]:
        return _method(self._name).__get__(fit, owner)


@cache
def _method(name: str) -> Any:
    from tierfit.analyses import ANALYSES

    analysis = ANALYSES[name]

    def method(self: Any, /, **options: Any) -> Any:
        return self._analyse(analysis, options)

    method.__name__ = name
    method.__qualname__ = f"Fit.{name}"
    method.__doc__ = analysis.help
    method.__annotations__["return"] = analysis.result
    return takes_keys_of(analysis.request)(method)
