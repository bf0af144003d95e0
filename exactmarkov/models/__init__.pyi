from .letters import classify as classify
from .simulation import Path as Path
from .simulation import simulate as simulate
