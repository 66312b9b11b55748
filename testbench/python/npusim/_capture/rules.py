"""The table of rules that turn PyTorch's operators into launches."""

from collections.abc import Callable
from typing import Any, TypeVar

# Takes the step, what the operator wrote (a tensor, or a tuple of them), and all its arguments,
# with keywords only where the schema demands them. It returns NotImplemented for a stand-in.
Rule = Callable[..., Any]
SomeRule = TypeVar("SomeRule", bound=Rule)

RULES: dict[str, Rule] = {}


def rule(names: str) -> Callable[[SomeRule], SomeRule]:
    """A rule also serves an operator's in-place, `out=` and `_foreach_` forms."""

    def register(function: SomeRule) -> SomeRule:
        RULES.update(dict.fromkeys(names.split(), function))
        return function

    return register
