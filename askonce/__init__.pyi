from .features import ArgumentError as ArgumentError
from .features import BasicFeatures as BasicFeatures
from .features import DataError as DataError
from .features import DownloadError as DownloadError
from .features import FuzzyFeatures as FuzzyFeatures
from .features import InputError as InputError
from .features import MissingPackageError as MissingPackageError
from .features import SemanticFeatures as SemanticFeatures
from .features import SideBySideTfidf as SideBySideTfidf
from .features import StoredFileError as StoredFileError
from .features import TfidfAgreement as TfidfAgreement
from .features import handcrafted_features as handcrafted_features
from .features import top20_selector as top20_selector
from .models import PairClassifier as PairClassifier
from .models import default_model as default_model
from .models import make_model as make_model
from .models import model_names as model_names
from .pipelines.artifacts.loading import load as load
from .pipelines.search import Changes as Changes
from .pipelines.search import Duplicates as Duplicates
from .pipelines.search import Expected as Expected
from .pipelines.search import Match as Match
from .pipelines.search import QuestionIndex as QuestionIndex
from .pipelines.search import Topics as Topics
from .pipelines.search import find_duplicates as find_duplicates
from .pipelines.search import find_topics as find_topics

__version__: str
