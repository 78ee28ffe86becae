package octree

import (
	"cmp"
	"slices"
)

// Span is the half-open range [Lo, Hi).
type Span struct{ Lo, Hi int32 }

// Len is the number of items in s.
func (s Span) Len() int { return int(s.Hi - s.Lo) }

// Overlaps reports whether s and t share an item.
func (s Span) Overlaps(t Span) bool { return s.Lo < t.Hi && t.Lo < s.Hi }

// Clip is the part of s within t. Its length is negative if they lie apart.
func (s Span) Clip(t Span) Span { return Span{max(s.Lo, t.Lo), min(s.Hi, t.Hi)} }

// Piece is the first of the fewest even pieces, of at most size items, that s falls into.
func (s Span) Piece(size int) Span {
	if n := s.Len(); n > size {
		s.Hi = s.Lo + int32(n/((n+size-1)/size))
	}
	return s
}

// Extend appends s to spans that are in rising order of Lo, merging it into
// the last one if they touch.
func Extend(spans []Span, s Span) []Span {
	if n := len(spans); n > 0 && spans[n-1].Lo <= s.Lo && s.Lo <= spans[n-1].Hi {
		spans[n-1].Hi = max(spans[n-1].Hi, s.Hi)
		return spans
	}
	return append(spans, s)
}

// Merge sorts spans in place and joins those that touch.
func Merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Lo, b.Lo) })
	merged := spans[:0]
	for _, s := range spans {
		merged = Extend(merged, s)
	}
	return merged
}
