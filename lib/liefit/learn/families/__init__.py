"""What a generator may be."""

from liefit.learn.families.base import Family
from liefit.learn.families.dense import Dense
from liefit.learn.families.kernel import Kernel
from liefit.learn.families.local import Local
from liefit.learn.families.sampled import Sampled

# "auto" takes the first that suits the items and the solver.
FAMILIES: dict[str, type[Family]] = {kind.name: kind for kind in (Local, Dense, Sampled, Kernel)}
