"""Runs on Dask, with real worker processes on loopback, and the choice of device."""

import os
from types import SimpleNamespace

import dask
import onnxruntime
import psutil
import pytest
import tifffile
from distributed import WorkerPlugin

import pyracell
from pyracell.batch.cluster import open_cluster
from pyracell.batch.job import Job, Machines
from pyracell.batch.run import run_job
from pyracell.cli import main


def listener(**methods):
    quiet = dict.fromkeys(("say", "advance", "advance_slide"), lambda *_: None)
    return SimpleNamespace(**quiet | methods)


@pytest.fixture(scope="module")
def cluster():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        open_cluster(Machines(workers=2), listener()) as own,
    ):
        yield own


@pytest.fixture
def images(tmp_path, nuclei):
    (tmp_path / "in").mkdir()
    for number in range(12):
        tifffile.imwrite(tmp_path / f"in/{number}.tif", nuclei[number * 9 :][:160, :200])
    (tmp_path / "in/broken.tif").write_bytes(b"II*\0")
    return tmp_path / "in"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".pyracell" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_local_cluster_listens_on_loopback_only(cluster):
    processes = [psutil.Process(), *map(psutil.Process, cluster._client.run(os.getpid).values())]
    listening = [c.laddr.ip for p in processes for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
    assert len(listening) >= 3
    assert set(listening) == {"127.0.0.1"}


@pytest.mark.usefixtures("small_slides")
def test_a_cluster_gives_the_same_files_though_workers_die(cluster, images, nuclei, tmp_path, monkeypatch):
    tifffile.imwrite(images / "slide.tif", nuclei[:400].repeat(2, axis=1)[:, :2600], tile=(256, 256))
    monkeypatch.chdir(tmp_path)

    class SmallSlides(WorkerPlugin):
        def setup(self, worker):
            from pyracell.readers import slide
            from pyracell.slides import survey

            slide.SLIDE_PIXELS, survey._PATCH_PX = 10**6, 192

    cluster._client.register_plugin(SmallSlides())
    killed = []

    def kill_one(done, total):
        if done == 1:
            worker = cluster._client.run(os.getpid, on_error="ignore")
            killed.append(max(worker.values()))
            psutil.Process(killed[-1]).kill()

    local = Job((images,), images.relative_to(tmp_path).with_name("local"), exports=("geojson",))
    remote = Job(
        (images,),
        local.out.with_name("dask"),
        exports=("geojson",),
        machines=Machines(None, cluster._client.scheduler.address),
    )
    with run_job(local, listener()) as results:
        assert (results.fields, results.failed) == (14, 1)
    with run_job(remote, listener(advance=kill_one, advance_slide=kill_one)):
        assert len(set(killed)) == 2
    assert contents(tmp_path / "dask") == contents(tmp_path / "local")


def test_work_that_kills_every_worker_is_given_up_alone(cluster):
    def work(number, threads):
        return os._exit(1) if number == 3 else number * 10

    assert dict(cluster.map(work, range(1, 7))) == {1: 10, 2: 20, 3: None, 4: 40, 5: 50, 6: 60}


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--workers", "0"], "1 or more"),
        (["--workers", "2", "--scheduler", "x"], "only one of them"),
        (["--device", "tpu"], "one of cpu, cuda"),
        (["--device", "cuda"], 'pip install "onnxruntime-gpu'),
        (["--workers", "2"], 'pip install ".[distributed]"'),
        (["--export", "parquet", "-o", "out"], 'pip install ".[parquet]"'),
    ],
)
def test_what_is_wrong_or_absent_is_named(images, capsys, monkeypatch, args, words):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    monkeypatch.setattr("pyracell.extras.find_spec", lambda name: None)
    with pytest.raises(SystemExit, match="2"):
        main(["count", str(images), *args])
    assert words in capsys.readouterr().err


def test_a_device_that_does_not_start_is_not_replaced_by_the_cpu(nuclei, monkeypatch):
    session = SimpleNamespace(get_providers=lambda: ["CPUExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["DmlExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_, **__: session)
    with pytest.raises(pyracell.UsageError, match="cannot be started"):
        pyracell.count(nuclei[:64, :64], device="directml")
