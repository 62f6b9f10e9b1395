from .errors import ProgramError as ProgramError
from .quadratic import TrustRegion as TrustRegion
from .quadratic import trust_region as trust_region
from .samples import SolvedProblem as SolvedProblem
from .samples import solved_problems as solved_problems
from .surrogate import SurrogateOptimum as SurrogateOptimum
from .surrogate import constrained_surrogate as constrained_surrogate
from .surrogate import penalised_surrogate as penalised_surrogate
