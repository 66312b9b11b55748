"""What capture records for PyTorch's calls, as views and as sequences."""

import contextlib
import sys
import threading
from collections import Counter

import pytest

import npusim

torch = pytest.importorskip("torch")
nn, functional = torch.nn, torch.nn.functional
pytestmark = pytest.mark.filterwarnings("error:.*captured as a stand-in")

LAYOUT_OPS = {"Transpose", "AsStrided", "Slice", "StridedSlice", "BroadcastTo", "ViewCopy"}


def views(work):
    with npusim.capture() as workload:
        work()
    return workload


def step(work):
    with npusim.capture(sequence=True) as workload:
        work()
    return workload


def entries(work):
    return [entry for case in step(work) for entry in case["sequence"]]


def names(work):
    return [it.get("stands_for", it.get("op", "copy")) for it in entries(work) if "empty" not in it]


def copies(work):
    cases = views(work)
    total = Counter()
    for case, row in zip(cases, npusim.plan(cases) if cases else [], strict=True):
        if not case.get("matmul_operand"):
            total.update([it["op"] for it in row["steps"]] * case["count"])
    return total


def launches(work):
    (row,) = npusim.run(step(work), timing_only=True)
    return [kernel["op"] for kernel in row["kernels"]]


def here(lines_on=0):
    return f"test_capture.py:{sys._getframe(1).f_lineno + lines_on}"


def heads(device="cpu", **options):
    return torch.randn(2, 24, 4, 128, device=device, **options).transpose(1, 2)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 32, 4, 4), nn.BatchNorm2d(32), nn.GroupNorm(4, 32))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(32, 2, 64, 0.0, batch_first=True) for _ in range(2)
        )
        self.norm = nn.RMSNorm(32)

    def forward(self, x):
        x = self.stem(x).roll(1, 2).flatten(2).transpose(1, 2).contiguous()
        for layer in self.layers:
            x = layer(x)
        return self.norm(x)[:, 1:].softmax(-1).square().mean()


def training(device):
    torch.manual_seed(0)
    model, x = Block().to(device), torch.randn(2, 3, 16, 16).to(device)
    optimizer = torch.optim.AdamW(model.parameters())

    def work():
        model(x).backward()
        optimizer.step()

    return model, x, work


def test_results_are_dense():
    q = heads()
    assert copies(lambda: (q * 2 + 1).relu().neg().exp()) == {"Transpose": 1}


def test_a_rotary_embedding_launches_what_a_real_chip_does():
    q, cos = heads("meta"), torch.ones(24, 128, device="meta")

    def rotary():
        return q * cos + torch.cat((-q[..., 64:], q[..., :64]), -1) * cos

    assert copies(rotary) == {"Transpose": 1, "AsStrided": 2}
    on_the_chip = ["Transpose", "Mul", "AsStrided", "Neg", "AsStrided", "ConcatD", "Mul", "Add"]
    assert launches(rotary) == on_the_chip


def test_a_growing_cache_is_charged():
    cache, new = torch.ones(2, 4, 100, 64), torch.ones(2, 4, 1, 64)
    (case,) = views(lambda: torch.cat((cache, new), 2))
    assert case["shape"] == case["dst"]["shape"] == [2, 4, 101, 64]
    assert names(lambda: torch.cat((cache, new), 2)) == ["ConcatD"]


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("dropout", [0, 0.5])
def test_attention_is_one_operator_in_both_directions(device, dropout):
    q, k, v = (heads(device).requires_grad_() for _ in "qkv")
    dy = torch.ones(q.shape, device=device)

    def work():
        result = functional.scaled_dot_product_attention(q, k, v, None, dropout, is_causal=True)
        torch.autograd.grad(result, (q, k, v), dy)

    ops = [(entry["op"], entry["causal"]) for entry in entries(work)]
    assert ops == [("FlashAttentionScore", 1), ("FlashAttentionScoreGrad", 1)]
    assert copies(work) == {"Transpose": 6}


def test_attention_keeps_its_dropout_and_its_second_derivative():
    def derivatives():
        torch.manual_seed(1)
        x = torch.randn(1, 2, 6, 8, dtype=torch.float64, requires_grad=True)
        y = functional.scaled_dot_product_attention(x, x, x, dropout_p=0.5)
        (first,) = torch.autograd.grad(y.square().sum(), x, create_graph=True)
        return y, first, torch.autograd.grad(first.square().sum(), x), torch.rand(1)

    with npusim.capture():
        captured = derivatives()
    torch.testing.assert_close(captured, derivatives())


def test_a_training_step_is_the_same_on_the_cpu_and_on_meta():
    assert step(training("cpu")[2]) == step(training("meta")[2])


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_an_lstm_shows_its_products(device, mode):
    lstm, x = nn.LSTM(16, 16, device=device), torch.ones(5, 2, 16, device=device)
    with mode():
        ran = names(lambda: lstm(x))
    assert ran.count("MatMul") > 5
    assert ran.count("Tanh") == 10
    assert torch.backends.mkldnn.enabled


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_autograd_changes_no_forward_launch(mode):
    model, x, _ = training("cpu")
    plain = names(lambda: model(x))
    with mode():
        assert names(lambda: model(x)) == plain


@pytest.mark.parametrize("mode", [contextlib.nullcontext, lambda: torch.autocast("cpu")])
def test_a_training_step_keeps_its_values(mode):
    def gradients(around):
        model, x, _ = training("cpu")
        with around:
            with mode():
                loss = model(x)
            loss.backward()
        return [loss, *(parameter.grad for parameter in model.parameters())]

    captured, plain = gradients(npusim.capture()), gradients(contextlib.nullcontext())
    torch.testing.assert_close(captured, plain)


def test_a_training_step_runs_and_its_views_are_its_copies():
    assert "StandIn" not in (ran := launches(training("meta")[2]))
    listed = copies(training("meta")[2])
    assert {op: ran.count(op) for op in LAYOUT_OPS} == {op: listed[op] for op in LAYOUT_OPS}


def test_a_saved_step_runs_with_its_values_checked(tmp_path):
    model, x, _ = training("meta")
    step(lambda: model(x)).save(tmp_path / "step.jsonl")
    (row,) = npusim.run(tmp_path / "step.jsonl")
    assert row["verified"] and 0 < row["copy_us"] < row["device_us"]


@pytest.mark.parametrize("options", [{}, {"foreach": True}, {"fused": True}])
def test_an_optimizer_launches_kernels_for_each_weight(options):
    weights = [nn.Parameter(torch.ones(8, size)) for size in (4, 6)]
    for weight in weights:
        weight.grad = torch.ones_like(weight)
    found = entries(torch.optim.AdamW(weights, **options).step)
    updates = [it["result"] for it in found if it.get("op") == "Addcdiv"]
    assert updates == ["float32[8,4]", "float32[8,6]"]
    assert {it["module"] for it in found} == {"AdamW"}


def test_a_gradient_is_not_copied_into_place():
    layer, x = nn.Linear(8, 16), torch.ones(4, 8)
    assert "copy" not in names(lambda: layer(x).tanh().sum().backward())


def test_inference_mode_writes_through_views_of_ordinary_tensors():
    x = torch.zeros(2, 3)
    with torch.inference_mode(), npusim.capture():
        x.reshape(-1).narrow(0, 1, 4).chunk(2)[1].add_(1)
    assert x.tolist() == [[0, 0, 0], [1, 1, 0]]


def test_a_write_through_a_copied_view_is_refused_where_it_would_spoil_a_gradient():
    def work(device):
        with npusim.capture() as workload:
            (torch.ones(3, 4, requires_grad=True, device=device).t() * 2).t().view(-1).mul_(3)
        return workload

    assert work("meta")
    with pytest.raises(npusim.InputError, match="gradients would be wrong"):
        work("cpu")


def test_a_view_that_only_a_cpu_allows_is_copied_and_still_shares_its_values():
    def work():
        y = torch.arange(12.0).view(3, 4).t() * 2
        flat = y.t().view(-1)
        flat[:5] += 1
        y[2] = 7
        return y, flat

    with npusim.capture() as workload:
        captured = work()
    torch.testing.assert_close(captured, work(), rtol=0, atol=0)
    assert "clone#1" in [case["name"] for case in workload]
    with npusim.capture(), pytest.raises(RuntimeError, match="invalid"):
        torch.ones(3).view(2)


@pytest.mark.parametrize(
    "write",
    [
        lambda view, x: torch.add(x, x, out=view),
        lambda view, x: view.mul_(x),
        lambda view, x: view.zero_(),
        lambda view, x: view.copy_(x),
        lambda view, x: torch._foreach_copy_([view], [x]),
        lambda view, x: torch._foreach_add_([view], [x]),
        lambda view, x: view.index_fill_(0, torch.tensor([1]), 2),
    ],
)
def test_writes_into_a_view(write):
    view, x = torch.ones(64, 96)[:, 32:], torch.ones(64, 64)
    (written,) = [case["dst"] for case in views(lambda: write(view, x)) if "dst" in case]
    assert (written["strides"], written["offset"]) == ([96, 1], 32)
    assert launches(lambda: write(view, x))[-1] == "ViewCopy"


@pytest.mark.parametrize(
    "move",
    [
        lambda x: torch.transpose_copy(x, 1, 3),
        lambda x: torch.narrow_copy(x, 2, 1, 3),
        lambda x: torch.slice_scatter(x, x[:, :2], 1, 3, 5),
        lambda x: torch.select_scatter(x, x[..., 0], 3, 2),
        lambda x: functional.pixel_shuffle(x, 2),
        lambda x: functional.pixel_unshuffle(x.mT, 2),
        lambda x: functional.channel_shuffle(x, 2),
        lambda x: x.repeat(2, 1, 3, 1, 2),
        lambda x: x.flip(1, -1),
        lambda x: x.roll((1, -8), (1, 2)),
        lambda x: x.rot90(1, (2, 3)),
        lambda x: x.rot90(3, (1, 3)),
    ],
)
def test_the_copies_for_a_rearrangement_give_its_result(move):
    np = pytest.importorskip("numpy")
    x = torch.arange(2 * 8 * 6 * 4.0).view(2, 8, 6, 4)
    result = np.zeros(move(x).numel(), "float32")

    def viewed(array, view):
        strides = [stride * array.itemsize for stride in view["strides"]]
        return np.lib.stride_tricks.as_strided(array[view["offset"] :], view["shape"], strides)

    for case in views(lambda: move(x)):
        source = viewed(x.numpy().ravel(), case)
        (viewed(result, case["dst"]) if "dst" in case else result.reshape(source.shape))[:] = source
    assert result.tolist() == move(x).flatten().tolist()
    assert set(names(lambda: move(x))) == {"copy"}


def test_indexing_touches_only_what_it_picks():
    table, rows = torch.ones(100_000, 64, device="meta"), torch.tensor([1, 5, 7], device="meta")
    (read,) = entries(lambda: functional.embedding(rows, table))
    assert (read["stands_for"], read["in"][0]) == ("embedding", "x0.as_strided((192),(1),0)")
    new = table[:3].clone()
    (write,) = entries(lambda: table.index_copy_(0, rows, new))
    assert write["into"] == "x2.as_strided((192),(1),0)"


def test_unknown_operators_and_refused_types_stand_in():
    x = torch.ones(4, 8)
    assert names(lambda: functional.interpolate(x[None, None], 3)) == ["upsample_nearest2d"]
    z = x.to(torch.complex64)
    assert names(lambda: (x.cumsum(0), z @ z.mT, x.half())) == ["cumsum", "mm", "Cast"]


def test_a_custom_operator_copies_no_cache():
    with torch.library._scoped_library("my_ops", "DEF") as library:
        library.define("store(Tensor new, Tensor(a!) cache) -> ()")
        library.impl("store", lambda new, cache: None, "CPU")
        new, cache = torch.ones(8), torch.ones(1000, 2, 8)[:, 0]
        assert views(lambda: torch.ops.my_ops.store(new, cache)) == []
        (entry,) = entries(lambda: torch.ops.my_ops.store(new, cache))
    assert (entry["stands_for"], entry["into"]) == ("my_ops::store", "x1.as_strided((8),(1),0)")


def test_experts_share_the_rows_evenly():
    rows = torch.ones(10, 16, dtype=torch.bfloat16, device="meta")
    experts, ends = rows.new_ones(4, 16, 32), rows.new_ones(4, dtype=torch.int32)
    products = entries(lambda: torch._grouped_mm(rows, experts, ends))[1:]
    assert [it["result"] for it in products] == ["bfloat16[2,3,32]", "bfloat16[2,2,32]"]


@pytest.mark.filterwarnings("ignore:flex_attention")
def test_higher_order_operators_are_recorded():
    from torch.nn.attention.flex_attention import flex_attention

    x, q = torch.ones(64, 32), heads()
    branches = lambda t: t.t().sin(), lambda t: t.t().cos()
    assert names(lambda: torch.cond(x.sum() < 0, *branches, (x,)))[-1] == "Cos"
    weight = x.clone().requires_grad_()
    with npusim.capture():
        torch.cond(x.sum() > 0, *branches, (weight,)).sum().backward()
    torch.testing.assert_close(weight.grad, x.cos())
    assert names(lambda: flex_attention(q, q, q))[-1] == "FlashAttentionScore"


def test_a_dtensor_counts_with_its_local_shape():
    from torch.distributed.tensor import DTensor, Shard, init_device_mesh
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=4, store=FakeStore())
    try:
        x = DTensor.from_local(torch.ones(8, 16), init_device_mesh("cpu", (4,)), [Shard(0)])
        assert [case["shape"] for case in views(lambda: (x.t() * 2).relu())] == [[16, 8]]
    finally:
        torch.distributed.destroy_process_group()


def test_backward_work_has_the_line_and_module_of_its_forward_operator():
    class Turn(nn.Module):
        def forward(self, x):
            y = x.t()[1:]
            return y.tanh()

    sliced, bent = here(-3), here(-2)
    model, x = nn.Sequential(nn.Identity(), Turn()), torch.ones(4, 8, requires_grad=True)
    found = [it for it in entries(lambda: model(x).sum().backward()) if it.get("module") == "1"]
    lines = {it.get("op"): it["line"].rpartition("/")[2] for it in found}
    assert (lines["Tanh"], lines["TanhGrad"], lines["Fill"]) == (bent, bent, sliced)


def test_recomputed_work_has_its_own_module():
    from torch.utils.checkpoint import checkpoint

    model, x = nn.Sequential(nn.Tanh(), nn.Sigmoid()), torch.ones(4, requires_grad=True)
    found = entries(lambda: checkpoint(model, x, use_reentrant=False).sum().backward())
    assert [it["module"] for it in found if it.get("op", "").startswith("Tanh")] == ["0"] * 3


def test_layers_share_a_view_case():
    model, x, _ = training("meta")
    cases = [case for case in views(lambda: model(x)) if case["module"].endswith("linear1")]
    assert [(case["module"], case["count"]) for case in cases] == [("layers.*.linear1", 2)]


def test_another_thread_and_later_calls_are_untouched():
    q, results = heads().requires_grad_(), []

    def attend():
        results.append(functional.scaled_dot_product_attention(q, q, q).grad_fn.name())

    attend()
    with npusim.capture() as workload:
        thread = threading.Thread(target=attend)
        thread.start()
        thread.join()
    attend()
    assert workload == [] and results == results[:1] * 3
