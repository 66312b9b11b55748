"""Times whole steps in the simulator, and BERT's in PyTorch on one core.

Needs torch, torchvision and transformers, but no weights and no network.
"""

import argparse
import subprocess
import time
import timeit

import torch

from builtin_models import from_config, inference, tokens

ROUNDS = 3


def simulate(program: str, step: str) -> tuple[float, float]:
    """Seconds and MiB. GNU time starts it, or it would inherit this process's peak memory."""
    command = ["/usr/bin/time", "--format=%M", program, "run", step, "--timing-only"]
    start = time.perf_counter()
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="such as build/npusim")
    program = parser.parse_args().program
    for step in ("bert_base_step", "llama3_8b_prefill_step"):
        seconds, mib = min(simulate(program, step) for _ in range(ROUNDS))
        print(f"npusim run {step} --timing-only: {seconds:.1f} s, {mib:.0f} MiB", flush=True)
    torch.set_num_threads(1)
    # The step is in float16, which is the slowest type on most CPUs, so PyTorch gets the others.
    for dtype in (torch.float32, torch.bfloat16):
        work = inference(from_config("bert", dtype), tokens(8, 384))
        seconds = min(timeit.repeat(work, number=1, repeat=ROUNDS))
        print(f"BERT's step in PyTorch {torch.__version__}, {dtype}, one thread: {seconds:.1f} s")


if __name__ == "__main__":
    main()
