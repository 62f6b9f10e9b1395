from .linear_programs import dual_linear_program as dual_linear_program
from .linear_programs import linear_program as linear_program
from .mdp import MDP as MDP
from .programs import trust_region as trust_region
