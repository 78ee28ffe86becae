# Averell, the thesis's single node (section 4.1.3.1): two Xeon E5-2650 and two
# Tesla M2070.
#
# The costs are the times of tables 4.3 (one core) and 4.4 (one GPU), for the
# sphere of a million points, over the work that table 4.2a gives:
#
#   unit            table column      work                                      core     GPU
#   diagonal        translation       boxes x directions x far boxes = 2.616e9  49.29 s  0.2388 s
#   pair + term     near              12 neighbours x 1e12 / 241658  = 4.966e7  6.821 s  51.52 s
#   term, and wave  aggregation       1e6 points x 112 directions    = 1.120e8  0.4269 s 2.549 s
#   resample        Alpert + Fourier  the same as dense products     = 2.938e9  2.874 s  18.05 s
#
# The last is 2 T (T' + P) P' real multiply-adds for each box of T rings of P
# azimuths whose children have T' and P'. Shifts count as diagonal work; the
# tables make them 1.9 times dearer on a core and 4.5 times on the GPU.
# These are the speeds of the thesis's kernels, not of this project's.
#
# Assumed, since the thesis is silent: short costs as pair and dense as
# resample; float64 costs twice float32; box, byte and copy are inside the
# times above; and the figures for task, point and the PCIe 2 links.
version: 1
name: Averell with two GPUs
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
    - cores: 8
      gpus: [*m2070]
