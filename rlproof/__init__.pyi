from .api import check as check
from .errors import InputError as InputError
from .errors import InternalError as InternalError
from .results import Result as Result
from .results import Step as Step
from .results import Verdict as Verdict
