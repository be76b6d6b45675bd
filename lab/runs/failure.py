"""Why a run failed, in words."""

import traceback

from hubbub.broker.jobs import RobotFault
from hubbub.noise.radio.limits import Overload


def explain(failure: BaseException, now_s: float) -> str:
    # SimPy raises a copy of what a world raised, with the original as its cause.
    if type(failure.__cause__) is type(failure):
        failure = failure.__cause__ or failure
    return f"at {now_s:.9g} s of simulated time, {_cause(failure)}".rstrip()


def _cause(failure: BaseException) -> str:
    match failure:
        case RobotFault():
            return f"robot {failure.robot} {failure.what}.\n{failure.details}"
        case Overload():
            return str(failure)
        case KeyboardInterrupt():
            return "the run was interrupted."
        case OSError(strerror=str(), filename=str()):
            return f"{failure.filename}: {failure.strerror}."
        case OSError(strerror=str()):
            return f"the system refused: {failure}."
    details = "".join(traceback.format_exception(failure))
    return f"{type(failure).__name__}: {str(failure).strip()}\n{details}"
