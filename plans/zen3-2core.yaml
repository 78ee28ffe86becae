# Two cores of an AMD EPYC (Zen 3) virtual machine, as fmmplan calibrate measured them.
version: 1
name: AMD EPYC
nodes: 1
node:
  memory: 24102 MiB
  wake: 20 us
  link: {latency: 1 us, bandwidth: 8 GB/s}
  costs:
    task: 324.2 ns
    box: 14.02 ns
    point: 2.361 ns
    byte: 0.04164 ns
    copy: 0.1634 ns
    pair32: 0.5178 ns
    pair64: 1.222 ns
    short32: 0.3116 ns
    short64: 0.923 ns
    term32: 0.09248 ns
    term64: 0.2299 ns
    wave32: 0.2613 ns
    wave64: 0.5625 ns
    diagonal32: 0.09924 ns
    diagonal64: 0.1918 ns
    resample32: 0.02234 ns
    resample64: 0.04542 ns
    dense32: 0.01801 ns
    dense64: 0.06689 ns
  sockets:
    - cores: 2
      cpus: [0, 1]
