"""What to do next. The advice, the label page and the sidebar only put a `Step` into words."""

from enum import Enum, auto

from kappalab.calc.calibration import Calibration
from kappalab.calc.codes import NONE, decided
from kappalab.calc.deciding.advice import Decision
from kappalab.calc.estimation.patterns import is_complete
from kappalab.report.sections.labels_alone import main_share


class Step(Enum):
    LOAD = auto()
    READ = auto()
    DEFINE = auto()
    ADD_JUDGE = auto()
    RUN = auto()  # rows are pending, whether or not a run is under way
    MEND_JUDGE = auto()  # it was asked, and gave no verdict
    LABEL = auto()
    RULE = auto()
    ADD_ROWS = auto()
    COMPARE = auto()
    REWRITE = auto()  # the criterion
    IMPROVE = auto()
    RELY = auto()


def _waits_for_judges(calibration: Calibration) -> bool:
    """Whether it is verdicts that are lacking, so that more labels would not help."""
    findings = calibration.findings
    if findings.advice.decision is not Decision.LABEL_MORE or is_complete(findings.panel):
        return False
    if not findings.random_sample or not calibration.n_to_label:
        return True
    return calibration.n_pending >= findings.advice.more_labels


def _has_no_verdict(calibration: Calibration) -> bool:
    """But for a judge that learns, whose verdicts come with more labels."""
    findings = calibration.findings
    is_untaught = any(not decided(findings.verdicts[n]).any() for n in findings.context.learners)
    return bool((findings.panel == NONE).all()) and not is_untaught


def by_the_labels(calibration: Calibration) -> Step:
    """Taking them as they stand, however little the reviewers agree."""
    if not calibration.judges:
        return Step.ADD_JUDGE if main_share(calibration) else Step.LABEL
    if _waits_for_judges(calibration):
        return Step.RUN
    if _has_no_verdict(calibration):
        return Step.MEND_JUDGE
    advice = calibration.findings.advice
    if advice.decision is not Decision.LABEL_MORE:
        return Step.RELY if advice.decision is Decision.TRUST else Step.IMPROVE
    if calibration.can_label:
        return Step.LABEL
    return Step.RULE if calibration.n_to_label else Step.ADD_ROWS


def advised(calibration: Calibration) -> Step:
    return Step.REWRITE if calibration.findings.rewrite_criterion else by_the_labels(calibration)
