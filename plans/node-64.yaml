# A node of two 32-core sockets. With no costs given, its cores have the
# built-in ones, which are rough figures for Zen 3.
version: 1
name: 64 cores in two sockets
node:
  memory: 256 GiB
  sockets:
    - cores: 32
    - cores: 32
