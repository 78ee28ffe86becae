// Package octree sorts points into an adaptive Morton octree and decides how
// each pair of boxes interacts.
//
// The tree adapts pair by pair. Two boxes of one level are summed directly,
// translated, or replaced by the pairs of their children. A small box beside a
// crowded one is therefore split along with it, and no interaction ever joins
// boxes of different sizes.
//
// Every decision is an integer or an exact floating-point comparison, so the
// same points and rules give the same lists on every machine. Plan files rely
// on that: they store the rules and not the lists.
package octree
