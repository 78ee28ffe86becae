package octree

import "errors"

// Rule says what becomes of a pair of boxes at one level, given the product of
// their numbers of points.
type Rule struct {
	Expands        bool  // the level's boxes can hold fields
	SplitAbove     int64 // a pair that cannot be translated is split if it is larger
	TranslateAbove int64 // a pair that can is translated if it is larger
}

// Rules govern a traversal. What is neither split, translated nor out of range
// is summed directly. The levels that expand must be the last ones.
type Rules struct {
	Levels   []Rule  // the last level splits nothing
	Cutoff   float64 // boxes farther apart do not interact; 0 for no limit
	MaxPairs int64   // the traversal gives up beyond this many pairs of boxes
}

// ErrTooManyPairs reports a traversal that passed Rules.MaxPairs.
var ErrTooManyPairs = errors.New("the tree has too many pairs of boxes")

// Box is a box that holds a field. Its relatives are indices into the boxes of
// the same side at the levels above and below.
type Box struct {
	Centre   [3]float64
	Points   Span
	Children Span  // empty for a leaf
	Parent   int32 // -1 if the parent holds no field
	Octant   uint8 // bit i is set if the box is the lower half of its parent along axis i
}

// Leaf reports whether b's field is computed from, or evaluated at, its points.
func (b *Box) Leaf() bool { return b.Children.Len() == 0 }

// Link is one translation into a target box.
type Link struct{ Source, Offset int32 }

// Level holds the boxes of one level that need fields, in Morton order.
type Level struct {
	Sources, Targets []Box
	First            []int32 // target t's translations are Links[First[t]:First[t+1]]
	Links            []Link
	Offsets          [][3]float64 // target centre less source centre, in box edges
}

// LinksOf lists the translations into a span of the target boxes.
func (l *Level) LinksOf(s Span) []Link { return l.Links[l.First[s.Lo]:l.First[s.Hi]] }

// MaxGroup is the largest number of targets in a Group.
const MaxGroup = 64

// Group is a run of targets that sum the same sources directly.
type Group struct {
	Targets Span
	Runs    Span    // in Lists.Runs
	Sources int32   // the number of points in those runs
	Reach   float64 // no target is farther than this from any of them
}

// Lists is the outcome of a traversal. Each pair of a source and a target point
// within the cutoff is in exactly one group or under exactly one link.
type Lists struct {
	Sources, Targets *Cloud
	Levels           []Level
	Groups           []Group // they tile the targets in order
	Runs             []Span  // of source points
}
