"""How an agent network is run a step at a time, whatever its code."""
