// Package costmodel describes machines and what work costs on them.
//
// A [Platform] is the description that people read and edit: nodes, sockets,
// cores, GPUs, memories and links, with a cost for each [plan.Unit] on each
// kind of device. It comes from a YAML file or hwloc's XML ([Read]), or from
// the machine at hand ([Host]). [Platform.Machine] lays a number of ranks and
// workers over it and gives what a scheduler needs: lanes, memory spaces and
// the routes between them. [Fit] turns timings of real tasks into costs, and
// [Cached] keeps the result between runs.
package costmodel
