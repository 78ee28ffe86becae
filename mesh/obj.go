package mesh

import "strings"

// readOBJ reads the v and f statements of a Wavefront file.
func readOBJ(s *scanner) (*soup, error) {
	var out soup
	var corners []int32
	highest, highestAt := 0, 0
	for s.more() {
		var fields []string
		for continued := true; continued; {
			text, _, _ := strings.Cut(s.line(), "#")
			text, continued = strings.CutSuffix(strings.TrimSpace(text), `\`)
			fields = append(fields, strings.Fields(text)...)
		}
		if len(fields) == 0 {
			continue
		}
		switch keyword := strings.ToLower(fields[0]); keyword {
		case "v", "f":
			if len(fields) < 4 {
				s.fail("%q needs at least three values, separated by spaces", keyword)
			} else if keyword == "v" {
				out.vertices = append(out.vertices, Vec{s.float(fields[1]), s.float(fields[2]), s.float(fields[3])})
			} else {
				corners = corners[:0]
				for _, field := range fields[1:] {
					text, _, _ := strings.Cut(field, "/")
					v := s.whole(s.float(text))
					if v < 0 {
						v += len(out.vertices) + 1
					}
					if v < 1 {
						s.fail("there is no vertex %s; vertices count from 1", text)
					} else if v > highest {
						highest, highestAt = v, s.mark
					}
					corners = append(corners, int32(v-1))
				}
				out.add(corners...)
			}
		case "surf":
			s.fail("free-form surfaces are not supported; export polygons")
		}
	}
	if highest > len(out.vertices) {
		s.mark = highestAt
		s.fail("there is no vertex %d; the file has %d", highest, len(out.vertices))
	}
	return &out, s.err
}
