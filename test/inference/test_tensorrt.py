"""The build is real. Where a GPU is needed, a stand-in checks our own logic and no more."""

import ctypes
import ctypes.util
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from types import SimpleNamespace

import numpy as np
import onnx
import pytest

from scene_categorizer import Categorizer, SceneError
from scene_categorizer.inference import choice, compiler, cuda, library
from scene_categorizer.inference.metadata import INPUT
from scene_categorizer.inference.model import SHIPPED
from support.bags import country, town
from support.needs import require_module

no_gpu = pytest.mark.skipif(
    ctypes.util.find_library("cuda") is not None, reason="there is a GPU driver"
)


@no_gpu
@pytest.mark.full_install
@pytest.mark.parametrize("model", SHIPPED)
def test_compile_leaves_a_real_engine_with_no_gpu(cli, own_cache, model):
    require_module("tensorrt_rtx")
    assert "could not run the engine" in cli("compile", "--model", model).out
    (engine,) = (own_cache / "engines").iterdir()
    assert len(compiler.kept(engine)) > 2_000_000


@no_gpu
def test_with_no_gpu_tensorrt_is_refused_and_auto_says_why():
    with pytest.raises(SceneError, match="NVIDIA GPU and none was found"):
        Categorizer(backend="tensorrt")
    assert "No NVIDIA GPU" in Categorizer().backend.note


class Status(IntEnum):
    SUCCESS = 0
    CUDA_ERROR_NO_DEVICE = 100
    CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803
    REFUSED = 900


class StandIn:
    """The CUDA driver and TensorRT in one, over host memory and ONNX Runtime."""

    __name__, __version__ = "tensorrt", "10.3.0"
    ILogger = type("ILogger", (), {"ERROR": 1})
    CUstream_flags = SimpleNamespace(CU_STREAM_NON_BLOCKING=1)
    CUstreamCaptureMode = SimpleNamespace(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL=1)

    def __init__(self):
        self.cpu, self.memory, self.addresses, self.calls = None, [], {}, []
        self.queue, self.captures, self.loads, self.error, self.builds = [], True, True, 0.0, 0
        self.name, self.may_build = b"One\0 ", threading.Event()
        self.may_build.set()

    def __getattr__(self, name):
        return lambda *_: (Status.SUCCESS, 1)

    def build(self, compiling):
        self.cpu = compiling.reference()
        self.may_build.wait()
        self.builds += 1
        self.loads = True
        return b"plan" * 1000

    def cuDeviceGetName(self, *_):
        return Status.SUCCESS, self.name

    def cuMemAlloc(self, size, *_):
        self.memory.append(ctypes.create_string_buffer(size))
        return Status.SUCCESS, ctypes.addressof(self.memory[-1])

    def cuMemcpyHtoDAsync(self, to, source, size, _stream):
        self.queue.append(lambda: ctypes.memmove(to, source, size))
        return (Status.SUCCESS,)

    cuMemHostAlloc, cuMemcpyDtoHAsync = cuMemAlloc, cuMemcpyHtoDAsync

    def cuStreamSynchronize(self, _stream):
        while self.queue:
            self.queue.pop(0)()
        return (Status.SUCCESS,)

    def cuStreamEndCapture(self, _stream):
        graph, self.queue = self.queue, []
        return (Status.SUCCESS if self.captures else Status.REFUSED), graph

    def cuGraphInstantiate(self, graph, _flags):
        return Status.SUCCESS, graph

    def cuGraphLaunch(self, graph, _stream):
        self.queue += graph
        return (Status.SUCCESS,)

    def Runtime(self, logger):
        self.logger = logger
        return self

    def deserialize_cuda_engine(self, _plan):
        if not self.loads:
            self.logger.log(self.ILogger.ERROR, "Out of memory")
        return self if self.loads else None

    def create_execution_context(self):
        return self

    def get_tensor_shape(self, name):
        picture = np.zeros((self.cpu.metadata.height, self.cpu.metadata.width, 3), np.uint8)
        return 1, *(self.cpu.run(picture) | {INPUT: picture})[name].shape

    def set_tensor_address(self, name, address):
        self.addresses[name] = address
        return True

    def execute_async_v3(self, _stream):
        def compute():
            shape = self.cpu.metadata.height, self.cpu.metadata.width, 3
            pixels = np.frombuffer(
                ctypes.string_at(self.addresses[INPUT], int(np.prod(shape))), "u1"
            )
            for name, values in self.cpu.run(pixels.reshape(shape)).items():
                ctypes.memmove(
                    self.addresses[name], (values + np.float32(self.error)).tobytes(), values.nbytes
                )

        self.queue.append(compute)
        return True


@pytest.fixture
def gpu(monkeypatch):
    """The default model stays `fast`, which is quicker to load."""
    stand_in = StandIn()
    monkeypatch.setattr(choice, "_tensorrt_starts", lambda: False)
    monkeypatch.setattr(cuda, "load_driver", lambda: stand_in)
    monkeypatch.setattr(compiler, "load_tensorrt", lambda: stand_in)
    monkeypatch.setattr(compiler.Compiler, "build", lambda compiling: stand_in.build(compiling))
    return stand_in


@pytest.mark.parametrize(("captures", "launch"), [(True, "CUDA graph"), (False, "plain enqueue")])
def test_each_picture_goes_up_and_its_own_answer_comes_back(gpu, captures, launch):
    gpu.captures = captures
    on_gpu = Categorizer(backend="tensorrt")
    assert launch in on_gpu.backend.engine.description
    answers = [on_gpu(picture) for picture in (town(), country())]
    for observation, picture in zip(answers, (town(), country()), strict=True):
        assert (
            observation.descriptor == gpu.cpu.run(on_gpu.transform.shrink(picture))["descriptor"]
        ).all()


STARTS = choice._tensorrt_starts.__wrapped__


def test_with_no_model_named_a_working_gpu_gets_accurate_and_all_else_fast(gpu, monkeypatch):
    monkeypatch.setattr(choice, "_tensorrt_starts", STARTS)
    monkeypatch.setattr(choice, "load_tensorrt", lambda: gpu)
    on_gpu = Categorizer()
    assert (on_gpu.model.name, on_gpu.backend.engine is on_gpu.backend.cpu) == ("accurate", False)
    assert choice.chosen_model("", "onnxruntime").name == "fast"
    assert choice.chosen_model("fast", "auto").name == "fast"
    gpu.Runtime = None  # Calling it raises TypeError, as TensorRT does where CUDA can't start.
    assert choice.chosen_model("", "auto").name == "fast"


def test_the_cache_is_keyed_and_mends_itself(gpu, own_cache, tmp_path):
    def builds(model=None):
        before = gpu.builds
        assert "tensorrt" in Categorizer(model).backend.engine.description
        return gpu.builds - before

    assert [builds(), builds()] == [1, 0]
    (engine,) = (own_cache / "engines").iterdir()
    engine.write_bytes(engine.read_bytes()[:2000])
    assert [builds(), builds()] == [1, 0]
    gpu.loads = False
    assert builds() == 1
    gpu.name = b"Another"
    assert builds() == 1
    gpu.__version__ = "11.0"
    assert builds() == 1
    proto = onnx.load(SHIPPED["fast"])
    proto.doc_string = "changed"
    onnx.save(proto, tmp_path / "fast.onnx")
    assert builds(tmp_path / "fast.onnx") == 1


def test_an_unwritable_cache_is_reported_and_the_engine_still_runs(gpu, own_cache):
    own_cache.write_text("a file where the folder should be")
    backend = Categorizer(backend="tensorrt").backend
    assert "tensorrt" in backend.engine.description
    assert "can't be saved" in backend.note


def test_two_builders_at_once_leave_one_whole_engine(tmp_path):
    plans = [bytes([index]) * 3_000_000 for index in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda plan: compiler.keep(tmp_path / "e", plan), plans))
    assert compiler.kept(tmp_path / "e") in plans
    assert [path.name for path in tmp_path.iterdir()] == ["e"]


def test_the_cpu_serves_during_a_background_build(gpu):
    gpu.may_build.clear()
    before = set(threading.enumerate())
    serving = Categorizer(building="background")
    assert serving(town()).category == "urban"
    assert serving.backend.degraded
    assert "Building" in serving.backend.note
    (builder,) = set(threading.enumerate()) - before
    gpu.may_build.set()
    builder.join(30)
    assert "tensorrt" in serving.backend.engine.description


def test_building_can_be_forbidden(gpu):
    assert "run `scene-categorizer compile`" in Categorizer(building="never").backend.note
    assert gpu.builds == 0


@pytest.mark.parametrize("error", [3.0, np.nan])
def test_an_engine_that_disagrees_is_neither_used_nor_kept(gpu, own_cache, cli, error):
    gpu.error = error
    assert "ONNX Runtime" in Categorizer().backend.engine.description
    cli("compile", fails="off those of ONNX Runtime")
    assert not own_cache.exists()


def test_compile_checks_and_times_the_engine(gpu, cli):
    said = cli("compile").out
    assert "within 0.00% of ONNX Runtime" in said
    assert "Median latency" in said


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("__version__ = '8.6.2'", r"JetPack 6\.1"),
        ("raise ImportError('libnvdla_compiler.so: no such file')", "no such file.*apt install"),
        ("raise OSError('libnvinfer.so.10 is damaged')", "is damaged"),
    ],
)
def test_a_tensorrt_that_is_old_or_broken_is_refused_with_its_cause(
    monkeypatch, tmp_path, source, said
):
    (tmp_path / "tensorrt.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SceneError, match=said):
        library.load_tensorrt()
    sys.modules.pop("tensorrt", None)


def settled(building):
    """The back end once its build has ended."""
    before = set(threading.enumerate())
    backend = Categorizer(building=building).backend
    for builder in set(threading.enumerate()) - before:
        builder.join(30)
    return backend


@pytest.mark.parametrize("building", ["now", "background"])
@pytest.mark.parametrize("cached", [False, True])
def test_where_cuda_cannot_start_auto_falls_back_and_quotes_the_log(gpu, building, cached):
    def refuse(logger):
        logger.log(gpu.ILogger.ERROR, "CUDA initialization failure with error: 35")
        raise TypeError("pybind11::init(): factory function returned nullptr")

    if cached:
        Categorizer()
    gpu.Runtime = refuse
    backend = settled(building)
    assert backend.engine is backend.cpu
    assert "failure with error: 35" in backend.note
    assert "tensorrt-cu12" in backend.note
    with pytest.raises(SceneError, match="failure with error: 35"):
        Categorizer(backend="tensorrt")


@pytest.mark.parametrize("building", ["now", "background"])
@pytest.mark.parametrize("step", ["cuStreamCreate", "build", "create_execution_context"])
@pytest.mark.parametrize("kind", [TypeError, AttributeError, OSError, MemoryError])
def test_any_failure_falls_back_with_its_own_words(gpu, building, step, kind):
    def fail(*_):
        raise kind("the real cause")

    setattr(gpu, step, fail)
    backend = settled(building)
    assert backend.engine is backend.cpu
    assert backend.degraded
    assert "the real cause" in backend.note


def test_a_broken_driver_is_not_taken_for_a_missing_gpu(gpu):
    gpu.cuInit = lambda _: (Status.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,)
    assert "DRIVER_MISMATCH" in Categorizer().backend.note
    gpu.cuInit = lambda _: (Status.CUDA_ERROR_NO_DEVICE,)
    assert not Categorizer().backend.degraded


def test_a_cached_engine_that_does_not_load_is_not_called_missing(gpu):
    Categorizer()
    gpu.loads = False
    assert "Out of memory" in Categorizer(building="never").backend.note


@pytest.mark.parametrize(("capturable", "launch"), [(True, "graph"), (False, "plain enqueue")])
def test_rtx_is_asked_before_a_capture_and_its_context_goes_before_its_cache(
    gpu, capturable, launch
):
    released = []

    class Part(SimpleNamespace):
        def __del__(self):
            released.append(self.name)

    gpu.__name__ = "tensorrt_rtx"
    gpu.create_runtime_config = lambda: Part(
        name="config",
        create_runtime_cache=lambda: Part(name="cache", serialize=lambda: b"kernels"),
        set_runtime_cache=lambda _: True,
    )
    gpu.create_execution_context = lambda _: Part(
        name="context",
        set_tensor_address=gpu.set_tensor_address,
        execute_async_v3=gpu.execute_async_v3,
        is_stream_capturable=lambda _: capturable,
    )
    assert launch in Categorizer(backend="tensorrt").backend.engine.description
    assert released == ["context", "cache", "config"]


@no_gpu
@pytest.mark.full_install
def test_the_real_builder_gets_our_flags_and_its_log_is_quoted(monkeypatch, categorizer):
    require_module("tensorrt_rtx")
    building = compiler.Compiler(categorizer.model, categorizer.metadata, None)
    trt, flags = building.trt, {}
    build = trt.Builder.build_serialized_network

    def build_nothing(builder, _network, config):
        for name in ("TF32", "REQUIRE_USER_ALLOCATION"):
            flags[name] = config.get_flag(getattr(trt.BuilderFlag, name))
        return build(builder, builder.create_network(), config)

    monkeypatch.setattr(trt.Builder, "build_serialized_network", build_nothing)
    with pytest.raises(RuntimeError, match=r"could not build .*at least one output"):
        building.build()
    assert flags == {"TF32": False, "REQUIRE_USER_ALLOCATION": True}
