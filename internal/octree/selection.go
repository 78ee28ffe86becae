package octree

import "sort"

// Selection is a subset of some items. It numbers them anew in the same order, so
// a span that it holds stays a span.
type Selection struct {
	spans  []Span
	before []int32 // the items in earlier spans
}

// Add selects more items.
func (s *Selection) Add(spans ...Span) { s.spans = append(s.spans, spans...) }

// Settle ends the additions. The methods below need it.
func (s *Selection) Settle() {
	s.spans, s.before = Merge(s.spans), []int32{0}
	for i, span := range s.spans {
		s.before = append(s.before, s.before[i]+int32(span.Len()))
	}
}

// Spans lists the selected items by their old numbers.
func (s *Selection) Spans() []Span { return s.spans }

// Len is the number of selected items.
func (s *Selection) Len() int { return int(s.before[len(s.spans)]) }

// Find counts the selected items below one, and reports whether that is selected too.
func (s *Selection) Find(item int32) (int32, bool) {
	i := sort.Search(len(s.spans), func(i int) bool { return s.spans[i].Hi > item })
	if i == len(s.spans) || item < s.spans[i].Lo {
		return s.before[i], false
	}
	return s.before[i] + item - s.spans[i].Lo, true
}

// Span is the new place of what is selected in a span.
func (s *Selection) Span(old Span) Span {
	lo, _ := s.Find(old.Lo)
	hi, _ := s.Find(old.Hi)
	return Span{Lo: lo, Hi: hi}
}

// All yields the old number of each item.
func (s *Selection) All(yield func(int32) bool) {
	for _, span := range s.spans {
		for i := span.Lo; i < span.Hi; i++ {
			if !yield(i) {
				return
			}
		}
	}
}
