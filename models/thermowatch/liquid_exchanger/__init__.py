"""Exchangers with no air side: plates, shells, condensers, evaporators and steam heaters."""
