# Mirage, the thesis's cluster (section 4.1.3.2): nodes of two Xeon X5650 and
# three Tesla M2070 on InfiniBand. It had 8 nodes, which are the first switch
# here; seven more switches like it allow up to 64. --ranks R takes the first R.
#
# The GPU's costs are those that averell-2gpu.yaml derives. A core's are
# Averell's times 16 / 10.664, the ratio of their peak GFLOP/s. The network's
# figures are assumed: QDR InfiniBand, with four cables up from each switch.
version: 1
name: Mirage
nodes: 64
network:
  - {name: leaf, ports: 8, link: {latency: 1 us, bandwidth: 32 Gbit/s}}
  - {name: spine, ports: 8, link: {latency: 500 ns, bandwidth: 128 Gbit/s}}
node:
  memory: 36 GiB
  costs:
    task: 300 ns
    box: 0 ns
    point: 8 ns
    byte: 0 ns
    copy: 0 ns
    pair32: 200.4 ns
    pair64: 400.9 ns
    short32: 200.4 ns
    short64: 400.9 ns
    term32: 5.719 ns
    term64: 11.44 ns
    wave32: 5.719 ns
    wave64: 11.44 ns
    diagonal32: 28.27 ns
    diagonal64: 56.53 ns
    resample32: 1.467 ns
    resample64: 2.935 ns
    dense32: 1.467 ns
    dense64: 2.935 ns
  sockets:
    - cores: 6
      gpus:
        - &m2070
          name: Tesla M2070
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
    - cores: 6
      gpus: [*m2070, *m2070]
