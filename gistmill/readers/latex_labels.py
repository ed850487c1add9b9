"""The numbers that LaTeX gives to sections, floats, equations and cited works."""

import re
from collections import Counter

from gistmill.readers.marks import mark

_OPEN, _CLOSE = "\ufdd2", "\ufdd3"  # noncharacters, around a label that may be defined later
_REFERENCE = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")


class Numbering:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._sections: dict[int, int] = {}
        self._in_appendix = False
        self._labels: dict[str, tuple[str, str]] = {}
        self._works: dict[str, int] = {}
        self.current = "Section", ""
        """What a label would name here, and its number."""

    def step(self, name: str) -> None:
        self._counts[name] += 1
        self.current = name, str(self._counts[name])

    def expect(self, name: str) -> None:
        """A float takes its number only if it turns out to have a caption."""
        self.current = name, str(self._counts[name] + 1)

    def count_float(self) -> None:
        if self.current[0] not in ("Section", "Appendix"):
            self.step(self.current[0])

    def step_section(self, level: int) -> None:
        self._sections = {depth: n for depth, n in self._sections.items() if depth <= level}
        self._sections[level] = self._sections.get(level, 0) + 1
        numbers = [str(self._sections[depth]) for depth in sorted(self._sections)]
        if self._in_appendix:
            numbers[0] = chr(ord("A") + (int(numbers[0]) - 1) % 26)
        self.current = "Appendix" if self._in_appendix else "Section", ".".join(numbers)

    def start_appendix(self) -> None:
        self._sections, self._in_appendix = {}, True

    def label(self, key: str) -> None:
        self._labels[key] = self.current

    def label_equation(self, key: str) -> None:
        self._counts["Equation"] += 1
        self._labels[key] = "Equation", str(self._counts["Equation"])

    def citation(self, keys: str, *, as_noun: bool) -> str:
        """Works are numbered as they are first cited, since the bibliography is seldom at hand."""
        works = self._works
        label = ", ".join(str(works.setdefault(k.strip(), len(works) + 1)) for k in keys.split(","))
        return f"[{label}]" if as_noun else mark(label)

    def reference(self, command: str, keys: str) -> str:
        """A placeholder for `resolve`."""
        return " and ".join(f"{_OPEN}{command} {key.strip()}{_CLOSE}" for key in keys.split(","))

    def resolve(self, text: str) -> str:
        return _REFERENCE.sub(self._resolved, text)

    def _resolved(self, reference: re.Match[str]) -> str:
        command, _, key = reference[1].partition(" ")
        name, number = self._labels.get(key, ("", ""))
        if not number:
            return mark()
        if command == "\\eqref":
            return f"({number})"
        return f"{name} {number}" if command in ("\\autoref", "\\cref", "\\Cref") else number
