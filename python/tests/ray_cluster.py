"""A Ray cluster of two nodes on loopback, of which the second declares a GPU.

It prints its address. A line on standard input kills the second node, and the input's end stops the cluster.
"""

import os
import sys
from pathlib import Path

folder = Path(sys.argv[1])
# Even with its statistics off, a head asks the clouds' metadata addresses where it runs, unless it finds this file.
(folder / "ray_bootstrap_config.yaml").write_text("{}\n")
os.environ.update(
    HOME=str(folder),
    RAY_TMPDIR=str(folder),
    RAY_USAGE_STATS_ENABLED="0",
    RAY_USAGE_STATS_REPORT_URL="nowhere",  # It would still report that they are off.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # Keeps it on loopback.
    RAY_health_check_initial_delay_ms="0",
    RAY_health_check_period_ms="500",
)

from ray.cluster_utils import Cluster

cluster = Cluster()
cluster.add_node(num_cpus=1, include_dashboard=False, node_ip_address="127.0.0.1")
os.environ["NODE"] = "second"
second = cluster.add_node(num_cpus=1, num_gpus=1, node_ip_address="127.0.0.1")
print(cluster.address, flush=True)
for _ in sys.stdin:
    cluster.remove_node(second, allow_graceful=False)
    print("killed", flush=True)
cluster.shutdown()
