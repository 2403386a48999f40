"""`python -m tests.evaluation [NAME...]`"""

from tests import evaluation
from tests.support.reports import print_reports

print_reports(evaluation)
