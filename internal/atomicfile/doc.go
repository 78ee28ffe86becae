// Package atomicfile writes a file completely or not at all.
//
// The new contents go to a temporary file beside the destination, which is
// renamed over it once everything is on disk. A symbolic link is followed and
// kept. Devices, pipes and descriptors such as /dev/stdout cannot be replaced,
// so they are written in place.
package atomicfile
