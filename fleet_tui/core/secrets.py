"""Keeps keys and tokens out of logs, screens and reports."""

import json
import re
from collections.abc import Mapping
from typing import Any

_SECRET_NAME = re.compile(r"(?:TOKEN|SECRET|PASSWORD|API_?KEY|ACCESS_KEY|PRIVATE_KEY)$", re.IGNORECASE)
_SECRET_SHAPE = re.compile(r"\b(?:gh[opsur]_\w{30,}|github_pat_\w{30,}|sk-[\w-]{32,})")
_URL_PASSWORD = re.compile(r"(?<=://)([^/\s:@]{1,200}):[^/\s@]{1,500}@")
SHORTEST = 8
_PLACEHOLDER = re.compile(r"[a-z]{,10}|\d{,10}")
"""Short values and single words are placeholders such as `postgres`; masking them would garble ordinary text."""
MASK = "[secret]"


def headers(text: str) -> dict[str, str]:
    """Read `Name: Value` pairs as COPILOT_PROVIDER_HEADERS holds them, parted by newlines or by a written `\\n`."""
    found = {}
    for line in text.replace("\\n", "\n").splitlines():
        name, colon, value = line.partition(":")
        if colon:
            found[name.strip()] = value.strip()
    return found


def _spellings(value: str) -> set[str]:
    """Return the forms in which a value can turn up: without blanks at its ends, and escaped as in JSON."""
    stripped = value.strip()
    return {stripped, json.dumps(stripped)[1:-1], json.dumps(stripped, ensure_ascii=False)[1:-1]}


class Secrets:
    def __init__(self, env: Mapping[str, str]) -> None:
        values = {value for name, value in env.items() if _SECRET_NAME.search(name)}
        for name, value in headers(env.get("COPILOT_PROVIDER_HEADERS", "")).items():
            if re.search("auth|key|token|secret", name, re.IGNORECASE):
                last_word = value.rpartition(" ")[2]  # A scheme such as `Bearer` may stand before it.
                values.add(last_word)
        secrets: set[str] = set()
        for value in values:
            if len(value.strip()) >= SHORTEST and not _PLACEHOLDER.fullmatch(value.strip()):
                secrets |= _spellings(value)
        # The longest comes first, because one secret may contain another.
        self.known = sorted(secrets, key=len, reverse=True)

    def mask_known(self, text: str) -> str:
        """Mask the environment's secrets. This is cheap enough for every event."""
        for value in self.known:
            text = text.replace(value, MASK)
        return text

    def mask_within(self, value: Any) -> Any:
        """Mask the environment's secrets in each text of some JSON data."""
        if isinstance(value, dict):
            return {key: self.mask_within(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.mask_within(inner) for inner in value]
        if isinstance(value, str):
            return self.mask_known(value)
        return value

    def mask(self, text: str) -> str:
        """Mask the environment's secrets and whatever has the shape of a secret, for text that is passed on."""
        text = self.mask_known(text)
        text = _SECRET_SHAPE.sub(MASK, text)
        return _URL_PASSWORD.sub(rf"\1:{MASK}@", text)
