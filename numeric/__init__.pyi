from .mdp import MDP as MDP
from .programs import trust_region as trust_region
