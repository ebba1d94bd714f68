"""Who does the work and on which model, and what each model has cost."""

import re
from typing import NamedTuple

_MODEL_LINE = re.compile(
    r"(?:^[ \t]*+(?:[-*+] +)?|(?<=[.;)`]) +|(?<=\\n))\**Model\**:\**[ \t]*`(?P<name>[^`\n]{1,100})`\.?", re.MULTILINE
)


class Team(NamedTuple):
    """An empty model stands for the parent's."""

    worker_model: str = ""
    escalate: str = ""
    reviews: bool = False
    review_model: str = ""


class Spent(NamedTuple):
    tokens: int = 0
    credits: float = 0
    premium_requests: float = 0

    def plus(self, other: "Spent") -> "Spent":
        return Spent(
            self.tokens + other.tokens, self.credits + other.credits, self.premium_requests + other.premium_requests
        )


def model_in(description: str) -> str:
    """Return the model that a todo's description names in a ``Model: `NAME` `` line, or nothing."""
    found = _MODEL_LINE.search(description) if "Model" in description else None
    return found["name"].strip() if found else ""


def with_model(description: str, model: str) -> str:
    """Return the description with this model in place of the one that it names."""
    kept = re.sub(_MODEL_LINE.pattern + r"(?:(?<=`)[ \t]*\n(?=\S))?", _kept_of_a_line, description, flags=re.MULTILINE)
    lines = [kept.strip()]
    if model:
        lines.append(f"Model: `{model}`")
    return "\n".join(line for line in lines if line)


def _kept_of_a_line(found: re.Match[str]) -> str:
    """The line break goes too, unless other words stood before the model on that line."""
    starts_its_line = found.start() == 0 or found.string[found.start() - 1] == "\n"
    return "\n" if found[0].endswith("\n") and not starts_its_line else ""
