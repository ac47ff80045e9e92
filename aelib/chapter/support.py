"""The rule for the second answer: does a result show what it is meant to?"""

from collections.abc import Sequence

from aelib.chapter.claims import Case, Control, Rival

STRONG, WEAK, UNTESTED = "strong", "weak", "untested"
#: A control that misses its criterion by a smaller share than this tells nothing.
LEAST_MISS = 0.05


def support(
    cases: Sequence[Case], control: Control | None, rivals: Sequence[Rival]
) -> tuple[str, str]:
    """The second answer, and its reason in one sentence.

    It is weak if the control or a rival explains the result. It is strong if the result survives
    every rival, and something could have explained it. Otherwise it is untested. Only the cases
    that meet the criterion need explaining.
    """
    met = {case.name: case for case in cases if case.decided and case.holds}
    if not met:
        return UNTESTED, "No case meets the criterion, so there is no result to explain."
    unmet = {case.name for case in cases} - met.keys()
    findings = [_of_control(control, met, unmet)] if control else []
    against_rivals = [_of_rival(rival, unmet) for rival in rivals]
    findings += against_rivals
    if not findings:
        return UNTESTED, "No control and no other rival has been run."
    answers = [answer for answer, _ in findings]
    is_tied = any(each == UNTESTED for each, _ in against_rivals)
    answer = WEAK if WEAK in answers else STRONG if STRONG in answers and not is_tied else UNTESTED
    reason = "; ".join(text for each, text in findings if answer != WEAK or each == WEAK)
    scope = " Only the cases that came out were put to this test." * bool(unmet)
    return answer, f"{reason[0].upper()}{reason[1:]}.{scope}"


def _of_control(control: Control, met: dict[str, Case], unmet: set[str]) -> tuple[str, str]:
    cases = [case for case in control.cases if case.name not in unmet]
    subject = f"the control ({control.name})"
    if not cases:
        return UNTESTED, f"{subject} covers none of the cases that meet the criterion"
    if passes := [case for case in cases if case.decided and case.holds]:
        return WEAK, f"{subject} meets the criterion too{_where(passes, cases)}"
    if undefined := [case for case in cases if case.mean is None]:
        where = _where(undefined, cases)
        return UNTESTED, f"{subject} tells nothing, because its statistic is undefined{where}"
    if any(case.high is None and case.miss is None for case in cases):
        return UNTESTED, f"{subject} misses the criterion, but the run does not say by how much"
    near = [case for case in cases if not _misses_clearly(case, met.get(case.name))]
    if near:
        return (
            UNTESTED,
            f"{subject} neither meets nor clearly misses the criterion{_where(near, cases)}",
        )
    return STRONG, f"{subject} clearly misses the criterion"


def _misses_clearly(case: Case, result: Case | None) -> bool:
    if case.high is None:
        return (case.miss or 0) >= LEAST_MISS
    # A control's lead must fall far short of the lead that it would have to explain.
    lead = (result.mean or 0) if result else 0
    return case.high < lead / 2


def _of_rival(rival: Rival, unmet: set[str]) -> tuple[str, str]:
    cases = [case for case in rival.cases if case.name not in unmet]
    decided = [case for case in cases if case.decided and case.mean is not None]
    if missed := [case for case in decided if not case.holds]:
        return WEAK, f"with {rival.name}, the criterion is missed{_where(missed, cases)}"
    if not decided:
        return UNTESTED, f"with {rival.name}, no case is decided"
    rest = ", and the rest are undecided" * (len(decided) < len(cases))
    return STRONG, f"with {rival.name}, the criterion is still met{_where(decided, cases)}{rest}"


def _where(some: Sequence[Case], cases: Sequence[Case]) -> str:
    return f" in {len(some)} of {len(cases)} cases" if len(some) < len(cases) else ""
