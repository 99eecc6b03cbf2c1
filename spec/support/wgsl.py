"""Usage: wgsl.py SOURCE IN OUT. Runs a compute shader once with wgpu, and overwrites OUT's bytes with the results."""

import sys
from pathlib import Path

import wgpu

source, given, results = map(Path, sys.argv[1:])
device = wgpu.gpu.request_adapter_sync(force_fallback_adapter=True).request_device_sync()
module = device.create_shader_module(code=source.read_text())
pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module, "entry_point": "main"})
usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
buffers = [device.create_buffer_with_data(data=path.read_bytes(), usage=usage) for path in (given, results)]
entries = [{"binding": number, "resource": {"buffer": buffer}} for number, buffer in enumerate(buffers)]
encoder = device.create_command_encoder()
run = encoder.begin_compute_pass()
run.set_pipeline(pipeline)
run.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
run.dispatch_workgroups(1)
run.end()
device.queue.submit([encoder.finish()])
results.write_bytes(device.queue.read_buffer(buffers[1]))
