"""Each way in which the tests depart from running the pages just as they are written."""

# Shell commands that are not run, by how they start. test_names.py checks their names and options.
COMMANDS_NOT_RUN = {
    r"\./dev ": "it builds in the checkout, and runs these tests",
    r"pip install ": "./dev install-test installs",
    r"cmake |ctest ": "./dev test builds, and tests/install builds the examples",
    r"/tmp/examples/": "tests/install builds and runs these programs",
}

# Python blocks that are not run, by a word in them. test_names.py checks their calls of npusim.
PYTHON_NOT_RUN = {"transformers": "it is not installed, and would download a configuration"}

# Blocks that are neither commands nor input.
LANGUAGES_NOT_RUN = {
    "cpp": "excerpts; tests/install builds the whole programs in examples/",
    "cmake": "excerpts of examples/CMakeLists.txt",
    "text": "diagrams",
    "": "diagrams",
}

# Studies run with all their options, but on less: the page's text, and what replaces it.
SMALLER = {"--timing-only --draws 8": "--timing-only --draws 1 --case gpt2_decode_step"}

MEASURE = """sed 's/"measured_us": null/"measured_us": 30/'"""
MEASURED = f"head -n 2 docs/views-to-time.jsonl | {MEASURE}"

# Shell commands that stand in for what a page's reader brings. The measured times are made up.
GIVEN = {
    "accuracy.md": f"""
        {MEASURED} | tee 950_timings.jsonl > layout_timings.jsonl
        npusim run 'float16[512,512].t()' --profile-csv kernel_details.csv
    """,
    "cube-kernels.md": """
        echo '{"kind":"matmul","op":"MatMul","in":["half[84,64]","half[64,64]"],"measured_us":5}' \
            > compute_timings.jsonl
    """,
    "optimizer-study.md": f"{MEASURED} > timed.jsonl; mv timed.jsonl docs/views-to-time.jsonl",
    "sequences.md": """
        step='{"name": "step", "sequence": [{"copy": "float16[512,512].t()", "line": "m.py:1"}]}'
        echo "$step" > before.jsonl
        echo "${step/512,/256,}" > after.jsonl
    """,
}
ENVIRONMENT = {"SLURM_ARRAY_TASK_ID": "1"}
