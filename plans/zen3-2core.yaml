# Two cores of an AMD EPYC (Zen 3) virtual machine, as fmmplan calibrate measured them.
version: 1
name: AMD EPYC
nodes: 1
node:
  memory: 24102 MiB
  wake: 20 us
  link: {latency: 1 us, bandwidth: 8 GB/s}
  costs:
    task: 429 ns
    box: 23.35 ns
    point: 4.521 ns
    byte: 0.01326 ns
    copy: 0.243 ns
    pair32: 0.532 ns
    pair64: 1.352 ns
    short32: 0.3323 ns
    short64: 1.345 ns
    term32: 0.08685 ns
    term64: 0.2308 ns
    wave32: 0.3204 ns
    wave64: 0.7012 ns
    diagonal32: 0.1556 ns
    diagonal64: 0.3716 ns
    resample32: 0.02559 ns
    resample64: 0.04757 ns
    dense32: 0.02069 ns
    dense64: 0.06146 ns
  sockets:
    - cores: 2
      cpus: [0, 1]
