"""Find the duplicates in a collection of questions, and check new questions against it."""

from pipelines.search.duplicates import Duplicates
from pipelines.search.find import find_duplicates
from pipelines.search.index import Match, QuestionIndex

__all__ = ["Duplicates", "Match", "QuestionIndex", "find_duplicates"]
