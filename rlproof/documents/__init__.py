"""Give each step of a document a verdict."""

from derive.documents.links import Document
from derive.documents.outline import read_document
from rlproof.documents.verdicts import check_document

__all__ = ["Document", "check_document", "read_document"]
