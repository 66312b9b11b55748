"""contiguous, capture, profiler traces and view expressions, against PyTorch itself."""

import contextlib
import random

import pytest

import npusim

torch = pytest.importorskip("torch")


def encoder(device="cpu"):
    layer = torch.nn.TransformerEncoderLayer(64, 4, 128, 0.0, batch_first=True, device=device)
    return layer.eval(), torch.randn(2, 16, 64, device=device)


def test_five_lines_compare_planners_on_a_transformer():
    model = torch.nn.TransformerEncoderLayer(64, 4, batch_first=True, device="meta")
    with npusim.capture() as workload:
        model(torch.empty(2, 16, 64, device="meta"))
    rows = npusim.compare(workload, ["cann", "fused"])

    totals = {row["planner"]: row["device_us"] for row in rows if row["kind"] == "total"}
    assert totals["cann"] > 0 and totals["fused"] > 0
    assert any(case.get("matmul_operand") for case in workload)


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.no_grad, torch.inference_mode])
def test_capture_records_true_offsets_and_counts(device, mode):
    x = torch.zeros(6, 10, dtype=torch.bfloat16, device=device)
    with mode(), npusim.capture() as workload:
        x[2:5, 3:7].contiguous(), x[2:5, 3:7].reshape(-1)
        x.t()[1:].unsqueeze(0)
        x[:, 4] = torch.ones(6, device=device)
    part = {"shape": [3, 4], "strides": [10, 1], "offset": 23, "storage": 60}
    column = {"dtype": "bfloat16", "shape": [6], "strides": [10], "offset": 4, "storage": 60}
    clone, write = workload
    assert "test_torch.py:" in clone.pop("line")
    assert clone == {"name": "clone#1", "dtype": "bfloat16", **part, "count": 2}
    assert (write["dtype"], write["dst"]) == ("float32", column)


def test_capture_changes_no_result_and_sees_past_the_fast_path():
    model, x = encoder()
    with torch.inference_mode():
        with npusim.capture() as workload:
            captured = model(x)
        torch.testing.assert_close(captured, model(x))
    assert any(case["name"].startswith("clone") for case in workload)
    assert torch.backends.mha.get_fastpath_enabled()


def test_a_trace_says_that_it_may_hide_the_copy_after_attention(tmp_path):
    model, x = encoder()
    with torch.profiler.profile(record_shapes=True) as profile:
        model(x)
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    with pytest.warns(UserWarning) as caught:
        npusim.plan(tmp_path / "trace.json")
    assert any("copies of scaled_dot_product_attention;" in str(it.message) for it in caught)


def test_profiler_trace_counts_the_copies_that_capture_sees(tmp_path):
    x, weight = torch.randn(2, 8, 16, 16), torch.randn(16, 32)

    def model(x):
        y = torch.nn.functional.pixel_unshuffle((x.mT * 2 + 1).relu(), 2).roll(1, 1).flip(2)
        y[:, ::2].add_(1)
        y = torch.cat((y, y[:, :3].repeat(1, 2, 1, 1)), 1).permute(0, 2, 3, 1)[..., :32]
        return torch.nn.functional.linear(y.contiguous(), weight).swapdims(1, 2).clone()

    with npusim.capture() as workload:
        model(x)
    with torch.profiler.profile(record_shapes=True) as profile:
        model(x)
    profile.export_chrome_trace(str(tmp_path / "trace.json.gz"))
    with pytest.warns(UserWarning, match="assumed"):
        traced = npusim.run(tmp_path / "trace.json.gz")

    def totals(rows):
        return sum(r["count"] for r in rows), sum(r["count"] * r["output_bytes"] for r in rows)

    assert totals(traced) == totals(npusim.run(workload))


@pytest.mark.parametrize("dtype", [torch.bool, torch.bfloat16, torch.float8_e5m2, torch.complex64])
def test_contiguous_takes_tensors(dtype):
    x = torch.randn(4, 6, 10).relu().to(dtype)[1:, ::2].permute(2, 0, 1)
    tensor, result = npusim.contiguous(x)
    assert tensor.is_contiguous() and tensor.dtype == dtype
    assert torch.equal(tensor.view(torch.uint8), x.contiguous().view(torch.uint8))
    assert result["device_us"] > 0


def test_contiguous_takes_odd_tensors_and_refuses_meta():
    for x in (torch.randn(3, 4, dtype=torch.cfloat).mH, torch.ones(0, 3), torch.tensor(2.0)):
        assert torch.equal(npusim.contiguous(x.requires_grad_()).array, x)
    with pytest.raises(npusim.InputError, match="meta"):
        npusim.contiguous(torch.empty(2, device="meta"))


def random_call(rng, shape):
    def axis():
        return rng.randrange(-len(shape), len(shape))

    def small():
        return rng.randint(-3, 4)

    return rng.choice([
        f".permute({rng.sample(range(len(shape)), len(shape))})",
        f".transpose({axis()}, {axis()})",
        f".movedim({axis()}, {axis()})",
        f"[..., {small()}::{rng.randint(1, 3)}]",
        f"[:{small()}, None]",
        f".select({axis()}, {small()})",
        f".narrow({axis()}, {small()}, 2)",
        f".unsqueeze({axis()})",
        f".squeeze({axis()})",
        f".expand({[rng.choice([1, 2])] + [3 if n == 1 else -1 for n in shape]})",
        f".view({rng.sample([-1, 1, 2, rng.choice([1, 2, 3, 6])], 4)})",
        f".unfold({axis()}, 2, {rng.randint(1, 3)})",
        f".diagonal({small()}, {axis()}, {axis()})",
    ])  # fmt: skip


def test_view_expressions_agree_with_pytorch():
    rng = random.Random(1)
    accepted, layouts, refused = [], [], []
    for _ in range(1000):
        text, x = "int8[4,6,2,6]", torch.empty(4, 6, 2, 6)
        while x.dim() and x.numel() and rng.random() < 0.85:
            call = random_call(rng, x.shape)
            try:
                x = eval("x" + call)
                text += call
            except (RuntimeError, IndexError):
                refused.append(text + call)
        accepted.append(text)
        view = {"shape": x.shape, "strides": x.stride(), "offset": x.storage_offset()}
        layouts.append({"name": text, "dtype": "int8", "storage": 288, **view})
    assert npusim.plan(accepted, planner="as-strided") == npusim.plan(layouts, planner="as-strided")
    assert [r["name"] for r in npusim.plan(refused, keep_going=True) if r["status"] == "ok"] == []
