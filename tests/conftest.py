import importlib
import shutil
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.data_too_large],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """A folder of public data sets with known answers, which is no part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def classic_spark(tmp_path_factory):
    """One local Spark for all tests, with a Connect server, all on loopback."""
    pytest.importorskip("pyspark", reason="Spark is not installed")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java, which is not installed")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    server = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "examples")
        with importlib.import_module("spark_shards").local_session(server) as session:
            yield session


@pytest.fixture(scope="session")
def connect_spark(classic_spark):
    pytest.importorskip("grpc_status", reason="Spark Connect is not installed")
    from pyspark.sql.connect.session import SparkSession

    port = classic_spark.conf.get("spark.connect.grpc.binding.port")
    session = SparkSession(f"sc://127.0.0.1:{port}")
    yield session
    session.client.close()


@pytest.fixture(params=["classic", "connect"])
def spark(request):
    return request.getfixturevalue(f"{request.param}_spark")
