"""The audit of a game that has an exact model."""

from sapper.audit.request import Request
from sapper.report import Document


def audit(request: Request) -> Document:
    raise NotImplementedError
