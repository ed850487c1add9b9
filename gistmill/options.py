"""What the user asks for, and the recipe that pins it down."""

import hashlib
from enum import StrEnum
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from gistmill.checkers import CASCADE, CHECKERS, NO_CHECKER
from gistmill.checkers.entailment import pin_entailment
from gistmill.errors import SetupError
from gistmill.extractors import EXTRACTORS, WEIGHTS_FILE
from gistmill.fingerprints import code_version, fingerprint
from gistmill.generators.checkpoints import DEFAULT_MODEL, Checkpoint
from gistmill.language.detection import language_code
from gistmill.length import Budget, default_words
from gistmill.limits import MAX_WORDS


class Mode(StrEnum):
    ABSTRACTIVE = "abstractive"
    EXTRACTIVE = "extractive"


class Options(BaseModel, frozen=True, extra="forbid"):
    words: int | None = Field(None, ge=1, le=MAX_WORDS)
    sentences: int | None = Field(None, ge=1, le=MAX_WORDS)
    ratio: float | None = Field(None, gt=0, le=1)
    mode: Mode = Mode.ABSTRACTIVE
    extractor: str = "learned"
    model: str = DEFAULT_MODEL
    checker: str = CASCADE
    entailment: str | None = None
    language: str | None = None

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Raises SetupError, in words for the user."""
        try:
            return cls(**options)
        except ValidationError as error:
            problem = error.errors()[0]
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                message = f"no such option; the options are {', '.join(cls.model_fields)}"
            raise SetupError(": ".join([*map(str, problem["loc"]), message])) from None

    def budget(self, document_words: int) -> Budget:
        if self.words:
            return Budget(self.words)
        if self.sentences:
            return Budget(self.sentences, in_sentences=True)
        if self.ratio:
            return Budget(max(1, round(self.ratio * document_words)), may_stretch=True)
        return Budget(default_words(document_words), may_stretch=True, is_guide=True)

    @field_validator("extractor", "model", "entailment", mode="before")
    @classmethod
    def _accept_paths(cls, value: object) -> object:
        return str(value.absolute()) if isinstance(value, Path) else value

    @field_validator("checker")
    @classmethod
    def _know_checker(cls, name: str) -> str:
        if name != NO_CHECKER and name not in CHECKERS:
            raise ValueError(f"choose one of {', '.join([*CHECKERS, NO_CHECKER])}")
        return name

    @field_validator("language")
    @classmethod
    def _know_language(cls, name: str | None) -> str | None:
        code = None if name is None else language_code(name)
        if code is not None and not (code.isascii() and code.isalpha() and 2 <= len(code) <= 3):
            raise ValueError("give a code such as en or ar")
        return code

    @model_validator(mode="after")
    def _have_one_length(self) -> Self:
        if sum(length is not None for length in (self.words, self.sentences, self.ratio)) > 1:
            raise ValueError("give only one of words, sentences and ratio")
        return self


class Recipe(BaseModel, frozen=True):
    """Everything but the document that shapes a result."""

    options: Options
    checkpoint: Checkpoint | None
    entailment: Checkpoint | None = None
    """Only one that the user named. The others follow from `code`."""
    extractor_hash: str | None
    code: str

    @classmethod
    def pin(cls, options: Options) -> Self:
        extractor_hash = None
        if options.extractor not in EXTRACTORS:
            folder = Path(options.extractor).expanduser().resolve()
            if not (folder / WEIGHTS_FILE).is_file():
                raise SetupError(
                    f"extractor: {options.extractor} is not one of {', '.join(EXTRACTORS)}, "
                    "nor a folder made by `gistmill train extractor`"
                )
            extractor_hash = fingerprint(folder, [WEIGHTS_FILE])
            options = options.model_copy(update={"extractor": str(folder)})
        writes = options.mode is Mode.ABSTRACTIVE
        return cls(
            options=options,
            checkpoint=Checkpoint.pin(options.model) if writes else None,
            entailment=pin_entailment(options.entailment) if writes else None,
            extractor_hash=extractor_hash,
            code=code_version(),
        )

    @property
    def key(self) -> bytes:
        return hashlib.sha256(self.model_dump_json().encode()).digest()
