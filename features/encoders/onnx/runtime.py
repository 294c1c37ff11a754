"""The one place that loads ONNX Runtime."""

import os
from typing import Any


def open_session(network: bytes) -> Any:
    """On one thread: short texts are too little work to share, so callers share out batches."""
    # Its official builds send telemetry, unless this is set before the library loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    # For the builds that ignore the variable, and for an application that loaded it before us.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
