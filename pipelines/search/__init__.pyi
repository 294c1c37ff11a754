from .find.duplicates import Duplicates as Duplicates
from .find.finder import find_duplicates as find_duplicates
from .index.question_index import Match as Match
from .index.question_index import QuestionIndex as QuestionIndex
