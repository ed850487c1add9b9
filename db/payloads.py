"""What passes between the store and the stages. Importing it costs no SQLAlchemy."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from gistmill.document import Document
from gistmill.errors import DocumentError
from gistmill.results import Result
from gistmill.scaffold import Plan

_DOCUMENT = TypeAdapter(Document)


@dataclass(frozen=True, slots=True)
class Original:
    format: str
    sha256: bytes
    content: Path | bytes


@dataclass(frozen=True, slots=True)
class Output:
    """What a stage made of a job, ready to be stored."""

    body: str
    """The job's Result as JSON if it is final, else its Plan."""
    is_final: bool = True
    error_code: str | None = None
    document: bytes | None = None

    @classmethod
    def of_result(cls, result: Result) -> "Output":
        return cls(result.model_dump_json(), error_code=result.error.code if result.error else None)

    @classmethod
    def of_error(cls, error: DocumentError) -> "Output":
        return cls.of_result(Result.failed(error))

    @classmethod
    def of_plan(cls, plan: Plan, document: Document) -> "Output":
        is_final = plan.scaffold is None
        body = (plan.result if is_final else plan).model_dump_json()
        return cls(body, is_final, document=zlib.compress(_DOCUMENT.dump_json(document), level=1))


def unpack_document(stored: bytes) -> Document:
    return _DOCUMENT.validate_json(zlib.decompress(stored))
