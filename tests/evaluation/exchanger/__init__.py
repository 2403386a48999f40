"""The coils' figures in docs/validation.md."""

from tests.evaluation.exchanger import building, clustering, measured, simulated


def report():
    return [*clustering.report(), *simulated.report(), *measured.report(), *building.report()]
