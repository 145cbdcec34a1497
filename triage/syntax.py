"""Parsing other people's Python, without the warnings that the parser prints for it."""

import ast
import warnings


def parse(code: str) -> ast.Module:
    """Raises SyntaxError, also for a null byte or too much nesting."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(code)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error) or "too deeply nested") from None


def parsed(code: str) -> ast.Module | None:
    try:
        return parse(code)
    except SyntaxError:
        return None
