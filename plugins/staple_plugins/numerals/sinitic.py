"""Numerals that count in ten thousands, as Japanese and Sino-Korean ones do."""

import re

from staple_plugins.numerals.system import LIMIT, evaluate, groups


class Sinitic:
    """`digits` are the characters for 0 to 9, `scales` those for 10, 100, 1,000, 10⁴ and 10⁸."""

    def __init__(self, digits: str, scales: str, bare_myriad: bool) -> None:
        self.digits = digits
        self.values = {digit: value for value, digit in enumerate(digits)}
        self.scales = dict(zip(scales, (10, 100, 1000, 10**4, 10**8), strict=True))
        self.characters = digits + scales
        self._small = {name: self.scales[name] for name in scales[:3]}
        self._large = {name: self.scales[name] for name in scales[3:]}
        self._unsaid_one = re.compile(f"^{digits[1]}(?={scales[3]})" if bare_myriad else "(?!)")
        self._optional_one = re.compile(f"{digits[1]}(?=[{scales[1:3]}])")

    def spell(self, number: int) -> str:
        text = "".join(
            "".join(
                ("" if digit == 1 and scale else self.digits[digit]) + scale
                for digit, scale in groups(count, self._small)
            )
            + myriad
            for count, myriad in groups(number, self._large)
        )
        return self._unsaid_one.sub("", text) or self.digits[0]

    def parse(self, text: str) -> int | None:
        number = evaluate(text, self.values, self.scales)
        plain = self._unsaid_one.sub("", self._optional_one.sub("", text))
        return number if number < LIMIT and self.spell(number) == plain else None

    def in_digits(self, number: int) -> list[str]:
        """As 30000, and as 3万."""
        mixed = "".join(f"{count}{myriad}" for count, myriad in groups(number, self._large))
        return [mixed, str(number)] if number >= 10**4 else [str(number)]
