# Sixteen cores and one NVIDIA H100 SXM. The GPU's figures are ESTIMATED from its
# data sheet, and none is measured: run `fmmplan calibrate` on the real machine.
#
# The estimates start from 67 TFLOP/s in float32, half of that in float64, 3.35 TB/s
# of memory and 64 GB/s each way over PCIe 5. They guess that matrix products reach a
# quarter of the peak, memory and the link three quarters, and that a pair takes 30
# instructions. The cores have the built-in costs.
version: 1
name: One H100 (estimated, not measured)
node:
  memory: 128 GiB
  sockets:
    - cores: 16
      gpus:
        - name: H100 (estimated)
          memory: 74 GiB
          link: {latency: 10 us, bandwidth: 48 GB/s}
          costs:
            task: 10 us
            box: 1 ns
            point: 10 ps
            byte: 0.4 ps
            copy: 0.5 ps
            pair32: 0.9 ps
            pair64: 4 ps
            short32: 0.9 ps
            short64: 4 ps
            term32: 0.2 ps
            term64: 0.4 ps
            wave32: 0.4 ps
            wave64: 2 ps
            diagonal32: 0.7 ps
            diagonal64: 1.4 ps
            resample32: 0.12 ps
            resample64: 0.24 ps
            dense32: 0.12 ps
            dense64: 0.24 ps
