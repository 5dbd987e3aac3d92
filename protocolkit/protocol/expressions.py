"""The parser of `from`, `when` and `where`. It builds a syntax tree, and never calls `eval`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

MAX_TOKENS = 500
MAX_NESTING = 40
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)
    |(?P<name>[^\W\d]\w*)|"(?P<text>[^"]*)"|'(?P<single>[^']*)'|(?P<sign><>|=[<>]|\*\*|[<>=!]=|\S))""",
    re.VERBOSE,
)
_PRECEDENCE = {
    "or": 1,
    "and": 2,
    **dict.fromkeys((*COMPARISONS, "in", "not"), 4),
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "^": 8,
}
_NOT_PRECEDENCE = 3
_COMPARISON_PRECEDENCE = 4
_NEGATION_PRECEDENCE = 7
_SPELLINGS = {
    "=>": ">=",
    "=<": "<=",
    "−": "-",
    "–": "-",
    "×": "*",
    "=": "==",
    "<>": "!=",
    "≠": "!=",
    "≥": ">=",
    "≤": "<=",
    "&": "and",
    "|": "or",
    "!": "not",
    "**": "^",
}
_REMEDIES = {
    "is": "Write `missing(x)`, `not missing(x)`, or a comparison with `==`.",
    "between": "Write two comparisons, as in `x >= 1 and x <= 5`.",
    "%": "Write the number alone, in the variable's own unit.",
    "(": "A list stands in square brackets, and a product needs `*`.",
}


class ExpressionError(Exception):
    def __init__(self, message: str, remedy: str, rule: str = "expression") -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy
        self.rule = rule


@dataclass(frozen=True)
class Node:
    """A syntax tree node. `kind` is number, text, name, call or operator; `word` is its token as typed."""

    kind: str
    word: str
    operands: tuple[Node, ...] = ()

    def iter_names(self) -> Iterator[str]:
        if self.kind == "name":
            yield self.word
        for operand in self.operands:
            yield from operand.iter_names()


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Node:
    parser = _Parser(text)
    tree = parser.parse_expression()
    if parser.tokens:
        raise parser.build_syntax_error("an operator such as `and`, `+` or `>=`")
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens: list[Node] = []
        for match in _TOKEN.finditer(text.strip()):
            group = str(match.lastgroup)
            is_symbol = group == "sign" or (group == "name" and match[group] in _PRECEDENCE)
            self.tokens.append(Node("sign" if is_symbol else "text" if group == "single" else group, match[group]))
            if len(self.tokens) > MAX_TOKENS:
                raise ExpressionError(f"It has more than {MAX_TOKENS} parts.", "Split it into derived variables.")
        self.tokens.reverse()
        self.nesting = 0

    def peek_symbol(self) -> str:
        return self.tokens[-1].word if self.tokens and self.tokens[-1].kind == "sign" else ""

    def accept_symbol(self, symbol: str) -> bool:
        is_match = self.peek_symbol() == symbol
        if is_match:
            self.tokens.pop()
        return is_match

    def expect_symbol(self, symbol: str) -> None:
        if not self.accept_symbol(symbol):
            raise self.build_syntax_error(f"`{symbol}`")

    def build_syntax_error(self, expected: str) -> ExpressionError:
        if not self.tokens:
            return ExpressionError(f"It ends where {expected} should follow.", "Complete it.")
        word = self.tokens[-1].word
        if word in _SPELLINGS or word.lower() in {"and", "or", "not", "in"} - {word}:
            remedy = f"Write `{_SPELLINGS.get(word, word.lower())}`."
        elif word in "\"'“”‘’":
            remedy = "Put a level between two straight quotation marks."
        elif word in _REMEDIES:
            remedy = _REMEDIES[word]
        else:
            remedy = "Decimals take a point, and levels stand in quotes."
        return ExpressionError(f"It has `{word}` where {expected} should be.", remedy)

    def parse_expression(self, min_precedence: int = 0) -> Node:
        """Parse by precedence climbing, consuming the operators above `min_precedence`."""
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise ExpressionError(f"It is nested more than {MAX_NESTING} deep.", "Split it into derived variables.")
        left = self.parse_operand()
        while (precedence := _PRECEDENCE.get(symbol := self.peek_symbol(), 0)) > min_precedence:
            self.tokens.pop()
            if symbol in ("in", "not"):
                left = self.parse_membership(left, negated=symbol == "not")
            else:
                left = Node(
                    "operator", symbol, (left, self.parse_expression(precedence - 1 if symbol == "^" else precedence))
                )
            if precedence == _COMPARISON_PRECEDENCE == _PRECEDENCE.get(self.peek_symbol()):
                raise ExpressionError("It chains two comparisons.", "Join them with `and`, as in `1 < x and x < 5`.")
        self.nesting -= 1
        return left

    def parse_membership(self, value: Node, negated: bool) -> Node:
        if negated:
            self.expect_symbol("in")
        self.expect_symbol("[")
        test = Node("operator", "in", (value, *self.parse_arguments("]")))
        return Node("operator", "not", (test,)) if negated else test

    def parse_operand(self) -> Node:
        if self.accept_symbol("not"):
            return Node("operator", "not", (self.parse_expression(_NOT_PRECEDENCE),))
        if self.accept_symbol("-"):
            inner = self.parse_expression(_NEGATION_PRECEDENCE)
            if inner.kind == "number" and not inner.word.startswith("-"):
                return Node("number", "-" + inner.word)
            return Node("operator", "-", (Node("number", "0"), inner))
        if self.accept_symbol("("):
            inner = self.parse_expression()
            self.expect_symbol(")")
            return inner
        if not self.tokens or self.peek_symbol():
            raise self.build_syntax_error("a variable or a value")
        token = self.tokens.pop()
        return (
            Node("call", token.word, self.parse_arguments(")"))
            if token.kind == "name" and self.accept_symbol("(")
            else token
        )

    def parse_arguments(self, closing_symbol: str) -> tuple[Node, ...]:
        arguments = [self.parse_expression()]
        while self.accept_symbol(","):
            arguments.append(self.parse_expression())
        self.expect_symbol(closing_symbol)
        return tuple(arguments)
