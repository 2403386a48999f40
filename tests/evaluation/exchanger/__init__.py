"""The figures of docs/exchanger.md."""

from tests.evaluation.exchanger import clustering, measured, simulated


def report():
    return [*clustering.report(), *simulated.report(), *measured.report()]
