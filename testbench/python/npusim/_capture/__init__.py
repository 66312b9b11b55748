"""Records what an NPU would launch for whatever PyTorch runs.

`recorder` sees each call, `lowering` and the rules that it names turn it into launches, and `step`
keeps those, as a sequence and as a list of views. Only this file may be imported without PyTorch.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from npusim._errors import InputError
from npusim._workload import Workload


@contextmanager
def capture(*, sequence: bool = False) -> Iterator[Workload]:
    """Records the copies that an NPU would make, or with `sequence` the whole step as one case.

    The workload is filled when the block ends. Tensors may be on any device, `meta` included.
    If some call could not be recorded, an `InputError` follows, and the workload holds the rest.
    """
    from npusim._capture.recorder import recording
    from npusim._capture.step import Step

    workload = Workload()
    step = Step()
    try:
        with recording(step):
            yield workload
    finally:
        workload.extend(step.sequence() if sequence else step.views())
    if step.missed:
        calls = "; ".join(f"{count} of {call}" for call, count in step.missed.items())
        raise InputError(f"the workload lacks calls that capture cannot record: {calls}")
