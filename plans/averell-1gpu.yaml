# Averell with one of its two GPUs. averell-2gpu.yaml derives the costs.
version: 1
name: Averell with one GPU
node:
  memory: 64 GiB
  costs:
    task: 300 ns
    box: 0 ns
    point: 8 ns
    byte: 0 ns
    copy: 0 ns
    pair32: 133.6 ns
    pair64: 267.2 ns
    short32: 133.6 ns
    short64: 267.2 ns
    term32: 3.812 ns
    term64: 7.624 ns
    wave32: 3.812 ns
    wave64: 7.624 ns
    diagonal32: 18.84 ns
    diagonal64: 37.68 ns
    resample32: 0.978 ns
    resample64: 1.956 ns
    dense32: 0.978 ns
    dense64: 1.956 ns
  sockets:
    - cores: 8
      gpus:
        - name: Tesla M2070
          memory: 6 GiB
          link: {latency: 10 us, bandwidth: 6 GB/s}
          costs:
            task: 5 us
            box: 0 ns
            point: 8 ns
            byte: 0 ns
            copy: 0 ns
            pair32: 1015 ns
            pair64: 2030 ns
            short32: 1015 ns
            short64: 2030 ns
            term32: 22.76 ns
            term64: 45.52 ns
            wave32: 22.76 ns
            wave64: 45.52 ns
            diagonal32: 0.09128 ns
            diagonal64: 0.1826 ns
            resample32: 6.142 ns
            resample64: 12.28 ns
            dense32: 6.142 ns
            dense64: 12.28 ns
    - cores: 8
