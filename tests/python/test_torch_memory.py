"""Tensors whose memory is not their value: contiguous refuses them, and capture hides no call."""

import pytest

import npusim

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*(prototype|deprecated)")


def turned():
    return torch.arange(32.0).view(4, 8).t()


class Plain(torch.Tensor):
    pass


class Wrapper(torch.Tensor):
    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        raise NotImplementedError


class Doubled(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        result = super().__torch_function__(function, types, args, kwargs)
        return result * 2 if function is torch.Tensor.contiguous else result


def fake():
    with torch._subclasses.FakeTensorMode():
        return turned()


def shrunk(x, size):
    x.untyped_storage().resize_(size)
    return x


def quantized():
    return torch.quantize_per_tensor(turned(), 0.5, 0, torch.quint8)


def nested(layout=torch.strided):
    return torch.nested.nested_tensor([torch.ones(2, 3, 4), torch.ones(5, 3, 4)], layout=layout)


REFUSED = {
    "FakeTensor": fake,
    "Wrapper": lambda: torch.Tensor._make_wrapper_subclass(Wrapper, (4, 8)),
    "Doubled": lambda: turned().as_subclass(Doubled),
    "UninitializedParameter": torch.nn.UninitializedParameter,
    "functionalization": lambda: torch._to_functional_tensor(turned()),
    "zero tensor": lambda: torch._efficientzerotensor((4, 8)),
    "nested": nested,
    "jagged": lambda: nested(torch.jagged),
    "quantized": quantized,
    "sparse": lambda: turned().to_sparse(),
    "no memory on the CPU": lambda: torch.empty(0).set_(
        torch._C._construct_storage_from_data_pointer(0, torch.device("cpu"), 64)
    ),
    "holds 0": lambda: shrunk(turned(), 0),
    "holds 31": lambda: shrunk(turned(), 31 * 4),
    "holds 1": lambda: shrunk(torch.ones(900, 900, dtype=torch.cfloat).mH, 8),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_contiguous_refuses(cause):
    with pytest.raises(npusim.InputError, match=cause):
        npusim.contiguous(REFUSED[cause]())


def test_contiguous_refuses_a_dtensor():
    tensors = pytest.importorskip("torch.distributed.tensor")
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
    try:
        x = tensors.DTensor.from_local(turned(), tensors.DeviceMesh("cpu", [0, 1]))
        with pytest.raises(npusim.InputError, match="DTensor"):
            npusim.contiguous(x)
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.parametrize("transform", ["vmap", "grad", "functionalize"])
def test_inside_a_transform_only_an_outside_tensor_is_copied(transform):
    outside, copies = turned(), []

    def function(x):
        with pytest.raises(npusim.InputError, match="own memory"):
            npusim.contiguous(x)
        copies.append(npusim.contiguous(outside).array)
        return x.sum()

    getattr(torch.func, transform)(function)(turned())
    assert copies[0].tolist() == outside.tolist()


def test_a_real_tensor_is_copied_under_any_mode():
    x = turned()
    for mode in (torch._subclasses.FakeTensorMode(), torch.device("meta"), torch.inference_mode()):
        with mode:
            copy = npusim.contiguous(x).array
        assert copy.tolist() == x.tolist()


def test_parameters_and_plain_subclasses_are_copied():
    for x in (torch.nn.Parameter(turned()), turned().as_subclass(Plain), turned()._neg_view()):
        assert npusim.contiguous(x).array.tolist() == x.tolist()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: torch.ones([2, 2] + [1] * 24).transpose(0, 1), "25"),
        (lambda: nested().transpose(2, 3), "nested"),
        (lambda: nested(torch.jagged).transpose(2, 3), "nested"),
    ],
)
def test_capture_raises_for_a_call_that_it_cannot_record_and_keeps_the_rest(make, cause):
    odd, x = make(), turned()
    with (
        pytest.raises(npusim.InputError, match=rf"2 of clone \(.*{cause}"),
        npusim.capture() as workload,
    ):
        odd.clone()
        odd.clone()
        x.contiguous()
    assert [case["shape"] for case in workload] == [[8, 4]]


@pytest.mark.parametrize("sequence", [False, True])
def test_capture_records_a_copy_of_a_type_that_only_moves(sequence):
    odd, x = torch.empty(4, 8, dtype=torch.bits8).t(), torch.ones(4, 8)
    with npusim.capture(sequence=sequence) as workload:
        odd.clone()
        x.to(torch.float8_e8m0fnu)
    assert npusim.run(workload)[0]["kernels"][0]["op"] == "Transpose"


def test_capture_passes_odd_tensors_that_need_no_copy():
    odd, x = torch.quantize_per_tensor(torch.ones(4), 0.5, 0, torch.quint8), nested()
    with npusim.capture() as workload:
        odd.dequantize()
        x.clone()
    assert workload == []
