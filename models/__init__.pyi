from .entry import Entry as Entry
from .entry import Resources as Resources
from .pair_classifier import PairClassifier as PairClassifier
from .pretrained.default import default_model as default_model
from .registry import make_model as make_model
from .registry import model_names as model_names
