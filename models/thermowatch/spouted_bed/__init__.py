"""Conical spouted beds: the Nusselt number and the heat transfer coefficient at a probe."""
