"""`python -m tests.benchmark [NAME...]`"""

from tests import benchmark
from tests.support.reports import print_reports

print_reports(benchmark)
