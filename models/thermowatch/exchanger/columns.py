"""One operating point of a coil is a row of numbers, so that points can be averaged, stacked and saved.

What is not measured is NaN. Heat rates are positive when the air is cooled.
"""

# At the inlets. The liquid is called water, whatever it is.
AIR_C = 0
HUMIDITY = 1  # kg/kg; with no humidity signal, too dry to condense
DEW_POINT_C = 2
AIR_KG_S = 3  # of dry air
WATER_C = 4
WATER_W_K = 5  # flow × heat capacity
PRESSURE_PA = 6
FILM_RATIO = 7  # the liquid's film coefficient over cold water's, at the same flow

# From the outlets.
WATER_HEAT_W = 8
AIR_HEAT_W = 9
HEAT_W = 10  # what is learned from: the water side, or the air side of a coil with no water outlet sensor
AIR_OUT_C = 11
DRYING = 12  # the fall in humidity ratio

SECONDS = 13  # of steady running that the point stands for
WIDTH = 14
