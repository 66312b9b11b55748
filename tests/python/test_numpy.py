"""contiguous on NumPy arrays."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import npusim

VIEWS = {
    "transposed": lambda x: x.transpose(2, 0, 1),
    "sliced": lambda x: x[1:, ::2, 3:],
    "reversed": lambda x: x[::-1, :, ::-3],
    "broadcast": lambda x: np.broadcast_to(x[:, :1], (2, 4, 5, 10)),
    "windows": lambda x: sliding_window_view(x[2], 3, axis=1),
    "fortran": np.asfortranarray,
    "dense": lambda x: x[1:],
    "scalar": lambda x: x[1, 2, 3, ...],
    "empty": lambda x: x[:, 3:3],
}


@pytest.mark.parametrize("dtype", ["bool", "float16", ">i4", "complex128"])
@pytest.mark.parametrize("view", VIEWS)
def test_gives_numpys_bytes(view, dtype):
    x = VIEWS[view](np.random.default_rng(1).integers(0, 9, (4, 6, 10)).astype(dtype))
    array, result = npusim.contiguous(x)
    assert (array.dtype, array.shape, array.tobytes()) == (x.dtype, x.shape, x.tobytes())
    assert array.flags.c_contiguous and array.flags.writeable
    assert not np.shares_memory(array, x)
    assert result["verified"] is True


def test_plans_with_the_true_offset_and_storage():
    result = npusim.contiguous(np.zeros((6, 10), "float32")[2:5, 3:7]).result
    assert result["steps"] == [{"op": "Slice", "input": [6, 10], "offsets": [2, 3], "size": [3, 4]}]
    assert result["cycles"] == npusim.run("float32[6,10][2:5, 3:7]")[0]["cycles"] > 0


def test_takes_a_view_of_another_type_at_an_odd_address():
    x = np.arange(101, dtype="uint8")[1:97].view("uint32").reshape(4, 6).T
    assert np.array_equal(npusim.contiguous(x, planner="fused").array, x)


def test_refuses_what_the_chip_cannot_take():
    with pytest.raises(npusim.InputError, match="only numbers"):
        npusim.contiguous(np.array([None, 1]))
    with pytest.raises(npusim.InputError, match="whole elements"):
        npusim.contiguous(np.zeros(4, "i1,f4")["f1"])
    with pytest.raises(npusim.InputError, match="timing_only"):
        npusim.contiguous(np.zeros(4), timing_only=True)
    with pytest.raises(TypeError, match="list"):
        npusim.contiguous([1, 2])


@pytest.mark.parametrize("planner", ["cann", "as-strided", "fused", "best-stock", "best"])
@pytest.mark.parametrize(
    "options", [{}, {"transfers": True, "check": True, "l2": "warm", "chip": "910b4", "jobs": 2}]
)
def test_every_planner_gives_the_array(planner, options):
    for view in VIEWS.values():
        x = view(np.arange(240, dtype=">f4").reshape(4, 6, 10))
        assert npusim.contiguous(x, planner=planner, **options).array.tobytes() == x.tobytes()


def test_takes_subclasses_and_foreign_memory(tmp_path):
    class Misleading(np.ndarray):
        strides = (2, 2)

    x = np.arange(24, dtype="int16").reshape(4, 6)
    np.save(tmp_path / "x.npy", x)
    for same in (
        x.view(Misleading),
        np.load(tmp_path / "x.npy", mmap_mode="r"),
        np.ndarray((4, 6), "int16", b"..." + x.tobytes(), offset=3),
        np.asarray(memoryview(x)),
    ):
        assert npusim.contiguous(same[1:, ::-2].T).array.tolist() == x[1:, ::-2].T.tolist()


REFUSED = {
    "mask": lambda: np.ma.masked_less(np.arange(4), 2),
    "only numbers": lambda: np.zeros(4, "V0"),
    "unknown dtype 'float128'": lambda: np.zeros(4, np.longdouble),
    "0 to 4 of a storage that holds 4": lambda: as_strided(np.zeros(4), (5,), (8,)),
    "-1 to 0 of a storage": lambda: as_strided(np.zeros(4), (2,), (-8,)),
    "holds 0": lambda: as_strided(np.zeros(0), (1,), (8,)),
    "holds 2": lambda: np.asarray(memoryview(as_strided(np.frombuffer(bytes(16)), (3,), (8,)))),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refuses_memory_that_is_not_the_arrays_value(cause):
    with pytest.raises(npusim.InputError, match=cause):
        npusim.contiguous(REFUSED[cause]())


def test_cannot_be_told_to_keep_going_after_wrong_bytes():
    with pytest.raises(TypeError, match="keep_going"):
        npusim.contiguous(np.zeros(4), keep_going=True)
