"""Lets all the apps of a test process share their parsed stylesheets. Textual parses them anew for each app."""

from textual.css import stylesheet


def parse_each_only_once(monkeypatch):
    parse = stylesheet.parse
    parsed = {}

    def parse_or_recall(scope, css, read_from, variable_tokens, **options):
        variables = tuple((name, tuple(tokens)) for name, tokens in variable_tokens.items())
        key = (scope, css, read_from, variables, tuple(options.items()))
        if key not in parsed:
            parsed[key] = list(parse(scope, css, read_from, variable_tokens=variable_tokens, **options))
        return parsed[key]

    monkeypatch.setattr(stylesheet, "parse", parse_or_recall)
