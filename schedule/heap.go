package schedule

// An entry is an id with its key. Entries are ordered by key, then by id.
type entry struct {
	key int64
	id  int32
}

func (a entry) before(b entry) bool { return a.key < b.key || a.key == b.key && a.id < b.id }

// A heap has its least entry first. Unlike container/heap it boxes nothing.
type heap []entry

func (h *heap) push(e entry) {
	*h = append(*h, e)
	s, i := *h, len(*h)-1
	for ; i > 0 && e.before(s[(i-1)/2]); i = (i - 1) / 2 {
		s[i] = s[(i-1)/2]
	}
	s[i] = e
}

func (h *heap) pop() entry {
	s, n := *h, len(*h)-1
	top, last, i := s[0], s[n], 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && s[child+1].before(s[child]) {
			child++
		}
		if !s[child].before(last) {
			break
		}
		s[i] = s[child]
	}
	s[i] = last
	*h = s[:n]
	return top
}
